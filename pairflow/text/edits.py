"""Small edits of any question, in Chinese and English: some change its meaning, and some do not.

Unlike the rules of `contrasts`, these plant their own words, so they also teach what a user's few
questions never mention. The sentences may be odd, which is why they serve only for training.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import islice

from pairflow.text.contrasts import DATES, FILLERS, GREETINGS, OPPOSITES, YES_OR_NO, Pair
from pairflow.text.tokenizer import Tokenizer, dictionary_words, is_chinese, sound_of

OPPOSITE_CHARACTERS = """
    高低 大小 多少 上下 前后 左右 男女 开关 入出 进出 增减 加减 快慢 早晚 升降 涨跌 买卖 内外 长短
    新旧 冷热 好坏 真假 轻重 收付 存取 借还 胖瘦 干湿 阴阳 急慢 正负 强弱 远近 父母 东西 南北
""".split()  # noqa: SIM905
NEGATION = re.compile(r"[不没无未别非]|\b(?:not|no|never|cannot)\b|n't")
_COMMON_WORDS = 40_000
_UNITS = {
    True: ["元", "块", "块钱", "天", "个月", "期", "岁", "号", "次", "年", "小时", "月", "万"],
    False: [" dollars", " euros", " days", " months", " times", " hours", "%"],
}
_LINKS = {
    True: "还 转到 转给 转入 换成 改成 变成 引起 导致 传给 可以还 怎么还 怎么转到 充值到 比 给 到",
    False: "to into before for causes after",
}
_STRANGE_LETTERS = [(0x3400, 0x4DB0), (0xAC00, 0xD7A3), (0x1F400, 0x1F64F), (0x430, 0x44F)]
_OPENERS = {
    True: "你好 您好 请问 请问一下 问一下 我想问下 咨询一下 麻烦问下 在吗 亲 喂 哈喽 老师 帮我看看",
    False: "hi hello hey please sorry well so",
}
_CLOSERS = {
    True: "啊 呀 呢 哦 哈 谢谢 谢了 感谢 急 拜托了 求解答 ? ?? ! 。 ... ~",
    False: "please thanks ? ?? ! ...",
}
_ENGLISH_NOUN = re.compile(r"(?:(?<=\bmy )|(?<=\bthe )|(?<=\ba ))[a-z]{3,}")
_ENGLISH_VERB = re.compile(r"\b(?:is|are|was|were|will|has|have|does|did|do|can|could)\b")


class Editor:
    """Each edit takes a normalised question, and gives None where it does not apply."""

    def __init__(
        self, questions: list[str], tokenizer: Tokenizer, generator: random.Random
    ) -> None:
        self._tokenizer, self._random = tokenizer, generator
        self._chinese = is_chinese(questions)
        self._nouns = sorted({text[a:b] for text in questions for a, b in self._spans(text, "n")})
        self.changes: dict[str, Callable[[str], Pair | None]] = {
            "negation": self._negate,
            "antonym": self._oppose,
            "number": self._quantify,
            "entity": self._rename,
            "roles": self._swap_roles,
            "unknown": self._estrange,
        }

    def reword(self, text: str) -> str:
        """With a greeting, a filler or a typo."""
        choose, chinese = self._random.choice, self._chinese
        gap = choose(["", "", ",", " "] if chinese else [" ", ", "])
        opener, closer = choose(_OPENERS[chinese].split()), choose(_CLOSERS[chinese].split())
        frame = choose(GREETINGS[chinese] + FILLERS[chinese])
        framed = [opener + gap + text, text + gap + closer, opener + gap + text + gap + closer]
        return choose([*framed, frame.format(text), self._mistype(text), self._mistype(text)])

    def _mistype(self, text: str) -> str:
        """A character of the same sound within a word, or an English word that lacks a letter."""
        if not self._chinese:
            places = [found.end() - 2 for found in re.finditer("[a-z]{6,}", text)]
            return (
                self._put(text, (at := self._random.choice(places), at + 1), "") if places else text
            )
        if not (spans := [span for span in self._spans(text, "") if span[1] - span[0] > 1]):
            return text
        start, end = self._random.choice(spans)
        at = self._random.randrange(start, end)
        typed = self._put(text, (at, at + 1), self._random.choice(_homophones(text[at])))
        return text if typed[start:end] in dictionary_words() else typed

    def _negate(self, text: str) -> Pair | None:
        if NEGATION.search(text) or YES_OR_NO.search(text) or not (verbs := self._spans(text, "v")):
            return None
        start, end = self._random.choice(verbs)
        if not self._chinese:
            return text, self._put(text, (end, end), " not")
        is_modal = text[start:end] in ("能", "可以", "会", "要", "想", "是", "需要")
        words = (
            ["不"] if is_modal else ["不", "不", "没", "没有", "不能", "无法", "不想", "未", "不要"]
        )
        return text, self._put(text, (start, start), self._random.choice(words))

    def _oppose(self, text: str) -> Pair | None:
        opposites = _opposites(self._chinese)
        if own := [(a, b) for a, b in self._spans(text, "") if text[a:b] in opposites]:
            span = self._random.choice(own)
            if self._random.random() < 0.5:
                return text, self._put(text, span, opposites[text[slice(*span)]])
        word = self._random.choice(_opposed_words(self._chinese))
        return self._plant(text, word, opposites[word])

    def _quantify(self, text: str) -> Pair | None:
        draw = self._random
        if draw.random() < 0.25:
            dates = [each for each in DATES.lower().split() if each.isascii() != self._chinese]
            first, second = draw.choice(dates).split("/")
        else:
            unit, scale = draw.choice(_UNITS[self._chinese]), draw.choice([1, 1, 10, 100, 1000])
            one, other = (scale * number for number in draw.sample(range(1, 31), 2))
            first, second = f"{one}{unit}", f"{draw.choice([other, other, 10 * one])}{unit}"
        if not (spans := self._spans(text, "n") + self._spans(text, "v")):
            return None
        at, gap = draw.choice(draw.choice(spans)), "" if self._chinese else " "
        return self._both(text, (at, at), gap + first + gap, gap + second + gap)

    def _rename(self, text: str) -> Pair | None:
        if not (spans := self._spans(text, "n")):
            return None
        span = self._random.choice(spans)
        own = text[slice(*span)]
        first, second = self._random.choice([own, self._noun()]), self._noun()
        is_part = first in second or second in text
        return None if is_part else self._both(text, span, first, second)

    def _swap_roles(self, text: str) -> Pair | None:
        link, gap = self._random.choice(_LINKS[self._chinese].split()), "" if self._chinese else " "
        if len(own := self._spans(text, "n")) < 1:
            return None
        nouns = [text[slice(*span)] for span in own]
        one, other = self._random.choice(nouns), self._noun()
        span = own[nouns.index(one)]
        return self._both(text, span, gap.join([one, link, other]), gap.join([other, link, one]))

    def _estrange(self, text: str) -> Pair | None:
        """Words that no model knows, as a name or as the whole question."""
        draw = self._random
        low, high = draw.choice([*_STRANGE_LETTERS, (ord("a"), ord("z"))])
        size = draw.randint(1, 3) if high - low > 100 else draw.randint(4, 7)

        def word() -> str:
            return "".join(chr(draw.randint(low, high)) for _ in range(size))

        if draw.random() < 0.6:
            return self._plant(text, word(), word())
        first, second, shared = ([word() for _ in range(draw.randint(n, 3))] for n in (1, 1, 0))
        return " ".join(first + shared[1:]), " ".join(second + shared[1:])

    def _noun(self) -> str:
        """The user's own are drawn more often than the dictionary's."""
        is_own = self._nouns and (not self._chinese or self._random.random() < 0.7)
        return self._random.choice(self._nouns if is_own else _common_nouns())

    def _plant(self, text: str, first: str, second: str) -> Pair | None:
        spans = self._spans(text, "n") + (self._spans(text, "v") if self._chinese else [])
        return self._both(text, self._random.choice(spans), first, second) if spans else None

    def _spans(self, text: str, part: str) -> list[tuple[int, int]]:
        """Where the nouns (n), the verbs (v) or all the words are."""
        if not self._chinese:
            pattern = {"n": _ENGLISH_NOUN, "v": _ENGLISH_VERB}.get(part, re.compile("[a-z]+"))
            return [found.span() for found in pattern.finditer(text)]
        spans, end = [], 0
        for word in self._tokenizer.pieces(text):
            end += len(word)
            own = "n" if word in self._tokenizer.dictionary else dictionary_words().get(word, "x")
            if own.startswith(part) and word.isalpha() and (part != "n" or len(word) > 1):
                spans.append((end - len(word), end))
        return spans

    def _both(self, text: str, span: tuple[int, int], first: str, second: str) -> Pair:
        return self._put(text, span, first), self._put(text, span, second)

    @staticmethod
    def _put(text: str, span: tuple[int, int], word: str) -> str:
        return text[: span[0]] + word + text[span[1] :]


@cache
def _common_words() -> list[str]:
    return list(islice(dictionary_words(), _COMMON_WORDS))


@cache
def _common_nouns() -> list[str]:
    return [w for w in _common_words() if len(w) > 1 and dictionary_words()[w].startswith("n")]


@cache
def _opposites(chinese: bool) -> dict[str, str]:
    """The listed ones, and common words that differ only in one of two opposite characters."""
    listed = [each.split("/") for each in OPPOSITES.split() if each.isascii() != chinese]
    if chinese:
        common = set(_common_words())
        listed += [
            [word, other]
            for word in _common_words()
            for one, two in map(list, OPPOSITE_CHARACTERS)
            if one in word and word[1:] and (other := word.replace(one, two, 1)) in common
        ]
    return {a: b for pair in reversed(listed) for a, b in (pair, pair[::-1])}


@cache
def _opposed_words(chinese: bool) -> list[str]:
    return list(_opposites(chinese))


@cache
def _homophones(character: str) -> list[str]:
    alike = _by_sound().get(sound_of(character), [])
    return [other for other in alike if other != character][:5] or [character]


@cache
def _by_sound() -> dict[str, list[str]]:
    characters = defaultdict(list)
    for character in dict.fromkeys("".join(_common_words()[:10_000])):
        characters[sound_of(character)].append(character)
    return characters
