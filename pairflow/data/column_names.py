"""The usual English and Chinese names of columns."""

import re
import unicodedata

_STEMS = (
    "question|questions|sentence|sent|sen|text|query|string|str|utterance|title|content|input|q|s|t"
    "|问题|問題|问句|問句|句子|语句|語句|文本|问|問|句|问法|内容|提问"
)


def _numbered(letter: str, marks: str) -> re.Pattern[str]:
    return re.compile(f"(?:{_STEMS})(?:{letter}|{marks})|第?(?:{marks})[个個]?(?:{_STEMS})")


# Each list goes from the surest names to the loosest; the first that a file uses wins.
FIRST_TEXT = [
    _numbered("a", "1|一|甲|left|one|first"),
    re.compile(
        "a|left|first|query|question|text|sentence|premise|source|anchor|qtext|original"
        "|问题|問題|原句|原问题|原始问题|用户问题?|客户问题|用户提问"
    ),
]
SECOND_TEXT = [
    _numbered("b", "2|二|乙|right|two|second"),
    re.compile(
        "b|right|second|candidate|hypothesis|atext|textpair|similarquestion"
        "|相似问题?|相似問題?|相似句|扩展问题?|候选问题?|标准问题?|標準問題?"
    ),
]
LABEL = [
    re.compile(
        "(?:gold)?labels?|is(?:duplicate|dup|same|similar|match|paraphrase)"
        "|标签|標籤|标注|標註|标注结果|是否(?:相似|相同|匹配|同义|重复|一致)"
    ),
    re.compile(
        "duplicate|same|similar|match|paraphrase|quality|target|class|gold|y"
        "|相似|匹配|同义|标记|结果|匹配结果"
    ),
    re.compile("score|similarity|relatednessscore|相似度|得分"),
]
LABELS_BY_KIND = {
    "binary": LABEL,
    "grade": [
        LABEL[0],
        re.compile(f"{LABEL[2].pattern}|grade|rating|relatedness|分数|评分"),
        LABEL[1],
    ],
    "class": [
        LABEL[0],
        re.compile(r"entailment\w*|judge?ment|relation|category|class|类别|分类|关系"),
        *LABEL[1:],
    ],
}
ID = [
    re.compile("id|pairid"),
    re.compile("编号|編號|(?:row|test|sample|record)id|u?uid|guid"),
    re.compile("序号|序號|行号|idx|index|no|number|row|key|#"),
]
_ID_ENDING = re.compile(r"(?:[\W_]id|Id|ID|号|號)$")


def name_key(name: str) -> str:
    """A name without its case, width, spacing, punctuation or a note in brackets."""
    folded = unicodedata.normalize("NFKC", name[:200]).casefold()
    return re.sub(r"(?<=\w)\s*\([^)]{2,}\)$|[\W_]", "", folded) or folded.strip()


def columns_named(names: list[str], usual: list[re.Pattern[str]]) -> list[int]:
    """The columns that bear the surest of the usual names."""
    keys = [name_key(name) for name in names]
    for pattern in usual:
        if found := [index for index, key in enumerate(keys) if pattern.fullmatch(key)]:
            return found
    return []


def names_two_texts(names: list[str]) -> bool:
    return bool(columns_named(names, FIRST_TEXT) and columns_named(names, SECOND_TEXT))


def ends_like_an_id(name: str) -> bool:
    """As in ticket_id, ticketId or 工单号."""
    return bool(_ID_ENDING.search(name))
