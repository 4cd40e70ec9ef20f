"""Made-up pairs whose label follows from how they were made, in Chinese and English.

Each maker changes a question in one way, or passes it over where the outcome would be in doubt.
"""

import random
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import pandas as pd

from pairflow.text.normalise import normalise
from pairflow.text.numerals import ENGLISH_UNIT, NUMBER_WORDS, UNIT
from pairflow.text.tokenizer import is_chinese

Pair = tuple[str, str]
Rules = list[tuple[str, str]]
"""Patterns, each with what replaces it."""

# "Can I pay?" and "Can't I pay?" ask the same, so no yes-or-no question is negated.
YES_OR_NO = re.compile(
    r"[吗嘛吧]|(?<![什怎这那多])么|[是能可]否|(.)[不没]\1|[不没]\W*$|还是"
    r"|(^|[.?!,] +)(am|is|are|was|were|do|does|did|can|could|will|would|should|has|have)(n.t)?\b"
    r"|\b(if|whether|sure|know)\b",
    re.IGNORECASE,
)
_NEGATIONS: Rules = [
    (r"(?<!怎么)(?<![不能])不(能|可以|支持|需要|想|显示|发烧|咳嗽)(?!超过)", r"\1"),
    (r"(?<!怎么)无法", "可以"),
    (r"还?没有?(收到|到账|成功|通过|开通|发货|逾期|使用|退回)", r"已经\1"),
    (r"我(想|要)(?![问知咨了请看怎如多])", r"我不\1"),
    (r"(?<=为什么)(要|会|能|可以)(?![不没])", r"不\1"),
    (r"(?<![不才功性可])(能|可以|适合)(?=[吃喝用买做](什么|哪些))", r"不\1"),
    (r"\bcan(?:not|['’]t)\b", "can"),
    (r"\bwon['’]t\b", "will"),
    (r"\b(is|are|was|were|has|have|does|did|do)(?:n['’]t| not)\b(?! only)", r"\1"),
    (r"(?<!do )(?<!will )(?<!would )\bI (want|need)\b", r"I do not \1"),
    (r"\b(is|are|was|were|will|has|have)(?= (be|been|\w{3,}ed)\b)", r"\1 not"),
]
OPPOSITES = """
    开通/关闭 提高/降低 增加/减少 最高/最低 最多/最少 绑定/解绑 成功/失败 提前/推迟 冻结/解冻
    转入/转出 买入/卖出 添加/删除 涨价/降价 之前/之后 好处/坏处 阳性/阴性 急性/慢性 偏高/偏低
    饭前/饭后 白天/夜里 男性/女性 早期/晚期 加重/减轻 左侧/右侧 过快/过慢
    increase/decrease increased/decreased enable/disable activate/deactivate before/after
    maximum/minimum highest/lowest higher/lower buy/sell bought/sold send/receive add/remove
    accepted/declined lock/unlock freeze/unfreeze rose/fell largest/smallest succeeded/failed
"""
DATES = """
    今天/昨天 今年/去年 上个月/下个月 这个月/上个月 周一/周五 周六/周三
    today/yesterday Monday/Thursday Tuesday/Friday Wednesday/Saturday January/July June/October
"""

_HAN = "\u3400-\u9fff"
_DIGITS = "零一二三四五六七八九十"
_ALONE = rf"(?<![\d.,*几百千万第两{_DIGITS}-])"  # not the end of a longer number, or of a range
_SPELLINGS = [
    *((str(n), "两" if n == 2 else _DIGITS[n]) for n in range(2, 11)),
    *((str(10 + n), f"十{_DIGITS[n]}") for n in range(1, 10)),
    *((str(10 * n), f"{_DIGITS[n]}十") for n in range(2, 10)),
    *((str(100 * n), f"{_DIGITS[n]}百") for n in range(1, 10)),
    *((str(n), word) for n, word in enumerate(NUMBER_WORDS, 2)),
]

# Chinese has no spaces, so a name is taken to be a run of characters between grammatical ones.
_GRAMMAR = (
    "的了吗呢吧啊呀么嘛我你您他她这那哪是在有会能可以不没怎什为啥何如把被从用要想请问"
    "还和与或到转成给比引起导致都也就才再又很太多少几一去里得好只该吃无刚别"
)
_NAME = rf"(?<![^\W{_GRAMMAR}])([^\W\d_a-zA-Z{_GRAMMAR}]{{2,7}})(?![^\W{_GRAMMAR}])"
_MAY = "(?:会不会|能不能|会|能|可以|怎么|如何)"
_THING = r"((?!one |another)(?:my |the |an? )?[$€£]?\w+(?:\.\d+)?(?: percent| account| card)?)"
_THING_ENDS = r"(?=[?,]|\.?$| (?:in|on|at|and|but)\b)"
_ROLES: Rules = [
    (rf"{_NAME}({_MAY}?(?:引起|导致|转到|转给|转成|改成|换成)){_NAME}(?![的得])", r"\3\2\1"),
    (rf"{_NAME}((?:能不能|能|可以)还(?![款钱清进上完最])){_NAME}(?=[吗么嘛？?]|$)", r"\3\2\1"),
    (rf"\b(from|convert|exchange) {_THING} (to|into) {_THING}{_THING_ENDS}", r"\1 \4 \3 \2"),
]

# By whether the question is in Chinese.
GREETINGS = {
    True: ["你好，{}", "您好，{}", "早上好，{}", "客服你好 {}"],
    False: ["Hello! {}", "Hi there. {}", "Good morning. {}"],
}
FILLERS = {
    True: ["嗯，{}", "那个，{}", "是这样的，{}", "{} 麻烦了", "{} 多谢"],
    False: ["Um... {}", "Okay, so. {}", "{} Many thanks."],
}
_OPENINGS = {
    True: [
        "打扰了，我是你们多年的老用户，平时很少来问问题，这次自己找了半天也没弄明白，"
        "身边的朋友也都说不清楚，只好来麻烦你们，我的问题是：{}",
        "实在不好意思这么晚还来留言，白天一直在忙，抽不出空，网上的说法又各不相同，"
        "想来想去还是直接问你们最放心，情况是这样：{}",
    ],
    False: [
        "Sorry to trouble you. I have been with you for years and rarely write in, but I looked "
        "everywhere and asked my friends, and nobody could tell me. Here it is: {}",
        "I hope that this reaches the right person, as I have been busy all week and only now "
        "found a quiet moment to sit down and write to you about the following. {}",
    ],
}
_MOST_IN_COMMON = 0.1


def make_contrasts(questions: Iterable[str], per_kind: int, seed: int) -> pd.DataFrame:
    """Up to `per_kind` rows of each kind: kind, text_a, text_b and label (1 for the same)."""
    pool = sorted({question.strip() for question in questions} - {""})
    rows = [
        (kind, *pair, label)
        for kind, (label, make) in KINDS.items()
        for pair in islice(_pairs(make, pool, random.Random(f"{seed} {kind}")), per_kind)
    ]
    return pd.DataFrame(rows, columns=["kind", "text_a", "text_b", "label"])


Maker = Callable[[str, str, random.Random], Pair | None]
"""From a question, and another one drawn at random."""


def _pairs(make: Maker, pool: list[str], generator: random.Random) -> Iterator[Pair]:
    for question in generator.sample(pool, len(pool)):
        pair = make(question, generator.choice(pool), generator)
        if pair and normalise(pair[0]) != normalise(pair[1]):
            yield pair


def _rewrite(text: str, rules: Rules, generator: random.Random) -> Pair | None:
    """By one of the rules that fit in exactly one place, so that no copy keeps the old sense."""
    fitting = [rule for rule in rules if len(re.findall(rule[0], text)) == 1]
    return (text, re.sub(*generator.choice(fitting), text)) if fitting else None


def _swaps(listed: str) -> Rules:
    """Each word for its partner, in a text that has it once and lacks the partner."""
    pairs, whole = [each.split("/") for each in listed.split()], "(?<![a-zA-Z]){}(?![a-zA-Z-])"
    return [
        (rf"(?s)^(?!.*{whole.format(new)}|.*{old}.*{old})(.*?){whole.format(old)}", rf"\g<1>{new}")
        for pair in pairs
        for old, new in (pair, pair[::-1])
    ]


def _by_rules(rules: Rules) -> Maker:
    return lambda text, _, generator: _rewrite(text, rules, generator)


def _framed(frames: dict[bool, list[str]]) -> Maker:
    return lambda text, _, generator: (
        text,
        generator.choice(frames[is_chinese([text])]).format(text),
    )


def _negate(text: str, _: str, generator: random.Random) -> Pair | None:
    return None if YES_OR_NO.search(text) else _rewrite(text, _NEGATIONS, generator)


def _quantity(spelled: str, like: str) -> str:
    """A pattern for a number before a unit, in the language of the number word `like`."""
    return rf"{_ALONE}\b{spelled}{ENGLISH_UNIT}" if like.isascii() else _ALONE + spelled + UNIT


def _other_numbers() -> Rules:
    first_digit = r"(?<![\d.,*a-zA-Z])(?!100%){}(?=\d*(?![\da-zA-Z]))"
    by_digits = [(first_digit.format(n), str(n % 8 + 2)) for n in range(1, 10)]
    words = [*zip("两三四五六七八九", "五六七八九三四五", strict=True)]
    words += zip(NUMBER_WORDS, NUMBER_WORDS[3:] + NUMBER_WORDS[:3], strict=True)
    return by_digits + [(_quantity(old, old), new) for old, new in words] + _swaps(DATES)


def _respellings() -> Rules:
    return [
        (_quantity(old, word) + "(?!号)" * (word == "两"), new)
        for digits, word in _SPELLINGS
        for old, new in ((digits, word), (word, digits))
    ]


def _unknown_names(text: str, _: str, generator: random.Random) -> Pair | None:
    """The longest name gives way to two that no model has seen."""
    if is_chinese([text]):
        names = re.findall(_NAME, text)
        letters, size = [chr(code) for code in range(0x3400, 0x4DB0)], 2
    else:
        names = re.findall(r"(?:(?<=\bmy )|(?<=\bthe )|(?<=\ba ))[a-z]{4,}", text)
        letters, size = [a + b for a in "kqvxz" for b in "aeiou"], 3
    if not names:
        return None
    name, drawn = max(names, key=len), generator.sample(letters, 2 * size)
    return text.replace(name, "".join(drawn[:size])), text.replace(name, "".join(drawn[size:]))


def _behind_one_opening(text: str, other: str, generator: random.Random) -> Pair | None:
    """Two questions with next to nothing in common are taken to differ."""
    first, second = (set(re.findall(f"[{_HAN}]|[a-z]+", normalise(t))) for t in (text, other))
    if len(first & second) >= _MOST_IN_COMMON * len(first | second):
        return None
    opening = generator.choice(_OPENINGS[is_chinese([text])])
    return opening.format(text), opening.format(other)


KINDS: dict[str, tuple[int, Maker]] = {
    "negation": (0, _negate),
    "antonym": (0, _by_rules(_swaps(OPPOSITES))),
    "number": (0, _by_rules(_other_numbers())),
    "roles": (0, _by_rules(_ROLES)),
    "unknown": (0, _unknown_names),
    "opening": (0, _behind_one_opening),
    "greeting": (1, _framed(GREETINGS)),
    "filler": (1, _framed(FILLERS)),
    "spelling": (1, _by_rules(_respellings())),
}
"""Each kind's label and maker."""
