"""The usual English and Chinese names of columns."""

import re
import unicodedata

_STEMS = (
    "question|questions|sentence|sent|sen|text|query|string|str|utterance|title|content|input|q|s|t"
    "|问题|問題|问句|問句|句子|语句|語句|文本|问|問|句|问法|内容|提问"
)


def _numbered(letter: str, marks: str) -> re.Pattern[str]:
    return re.compile(f"(?:{_STEMS})[ _]?(?:{letter}|{marks})|第?(?:{marks})[个個]?(?:{_STEMS})")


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
QUESTION = [
    re.compile("questions?|query|问题|問題|问句|問句|(?:用户|客户|标准)(?:问题?|提问)|標準問題?"),
    re.compile("q|text|sentence|utterance|title|content|句子|文本|问法|标题|内容|提问"),
]
ANY_TEXT = "(?:{})".format("|".join(pattern.pattern for pattern in FIRST_TEXT + SECOND_TEXT))
TEXTS = {1: [QUESTION], 2: [FIRST_TEXT, SECOND_TEXT]}

# The columns of an FAQ.
_WORDING = "问题?|問題?|问法|問法|问句|問句|句子?|说法|說法|语料|語料"
_WORDING_IN_ENGLISH = (
    "(?:question|wording|phrasing|phrase|sentence|utterance|text|q)s?|query|queries"
)
_COUNT = "(?:[0-9]+|[一二三四五六七八九十]+|列表|list)?"
STANDARD = [
    re.compile(
        f"(?:标准|標準|主|知识|知識|常见|faq)(?:{_WORDING})|知识点|知识标题"
        "|(?:standard|std|canonical|main|primary|faq)(?:question|query|q)"
    )
]
SIMILAR = re.compile(
    f"(?:(?:相似|相近|类似|類似|扩展|擴展|扩写|其他|其它|更多|同义|同義|近义|泛化|变体)(?:{_WORDING})"
    f"|(?:similar|alt|alternate|alternative|other|extra|extended|example|sample|training)"
    f"(?:{_WORDING_IN_ENGLISH})|similars?|alternatives?|aliases|synonyms"
    f"|(?:paraphrase|variant|variation|example|pattern|wording|phrasing)s?|utterances"
    f"|例句|示例|语料|語料|说法){_COUNT}"
    "|(?:question|q|query|sentence|utterance|句子|问题|問題|问法|問法|问句)(?:[0-9]+|[一二三四五六七八九十]+)"
)
UTTERANCE = re.compile("text|sentence|utterance|query|句子|文本|问法|問法|用户(?:问法|说法)")
ASKED = re.compile(f"{QUESTION[0].pattern}|(?:user|customer)(?:question|query)")
FAQ_QUESTION = [
    ASKED,
    re.compile("q|title|(?:问题)?标题|標題|提问|问"),
    UTTERANCE,
]
NUMBERED = [FIRST_TEXT[0], SECOND_TEXT[0]]
ANSWER = [
    re.compile(
        "(?:标准|標準|参考|默认|客服|机器人|文本|问题)?(?:答案|回答|回复|回覆|答复|解答|解决方案)(?:内容)?[0-9]*"
        "|(?:standard|faq|bot|default)?(?:answer|response|reply|solution)s?(?:text)?[0-9]*"
    ),
    re.compile("a|atext|答|content|body|内容|正文"),
]
INTENT = [re.compile("intents?(?:name|label)?|label(?:text|name)|entry|意[图圖](?:名称?|名稱)?")]
ENTRY_ID = [re.compile("(?:faq|entry|intent|(?:standard)?question|知识|(?:标准)?问题?)(?:id|编号)")]
TOPIC = [
    re.compile("label|tag|intentid|标签|標籤"),
    re.compile("category|class|topic|类别|類別|分类|分類|类目"),
]
IN_FAQ = [*STANDARD, *FAQ_QUESTION, *QUESTION, SIMILAR, *NUMBERED, ANSWER[0], *INTENT]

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
_GRADE = re.compile(f"{LABEL[2].pattern}|grade|rating|relatedness|分数|评分")
_CLASS = re.compile(r"entailment\w*|judge?ment|relation|category|class|类别|分类|关系")
LABELS_BY_KIND = {
    "binary": LABEL,
    "grade": [LABEL[0], _GRADE, LABEL[1]],
    "class": [LABEL[0], _CLASS, *LABEL[1:]],
}
ID = [
    re.compile("id|pairid"),
    re.compile("编号|編號|(?:row|test|sample|record)id|u?uid|guid"),
    re.compile("序号|序號|行号|idx|index|no|number|row|key|#"),
]
ID_ENDING = re.compile(r"(?:(?i:(?:[\W_]|ticket|case|order)(?:id|no\.?))|Id|ID|号|號)$")
# Ids of one of the texts or of a person, and so not of the row.
OTHER_ID = re.compile(r"\d|user|customer|agent|用户|客户|客服|会员|手机|[账帐工]号", re.IGNORECASE)
ERROR = [re.compile("errors?|err(?:or)?(?:msg|message|code)|exception|错误信息")]
DESCRIPTION = [
    re.compile(
        r"(?:是否|客户|用户|机器人|知识库|标准)\w{1,12}|"
        r"\w{0,6}(?:问题|问句|[问说]法|语句|句子|描述|内容|标题|文本|标签|结果|判定)"
        r"|[a-z]{0,12}(?:question|query|text|sentence|message|reply|title|label|verdict)s?"
    )
]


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


def columns_called(names: list[str], wanted: str) -> list[int]:
    """The columns with exactly this name, or else with it in another spelling."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [i for i, name in enumerate(names) if name_key(name) == name_key(wanted)]
