"""Characters, words and pinyin of normalised text."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from pairflow.text.code_points import CharacterTable, Joined
from pairflow.text.normalise import normalise
from pairflow.text.numerals import in_digits
from pairflow.text.sequences import Sequences

STYLES = ("char", "word", "pinyin")

_HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
_KANA = "\u3040-\u30ff"
# Scripts that are written with spaces keep their words whole, and so do numbers.
_CHARACTER = re.compile(rf"[{_HAN}{_KANA}]|[^\W\d_{_HAN}{_KANA}]+|\d+|\S")
_PIECE = re.compile(f"{_CHARACTER.pattern}| ")
_HAN_RUN = re.compile(f"[{_HAN}]+")
# pypinyin reads 还 as "still" (hai) even where it means "repay" (huan).
_REPAYING = re.compile("还(?=款|钱|清|贷|息|花呗|借呗|信用卡|进去|[了上完]|不[了上起进])")
# Far above any word that could compete for the same characters.
_WHOLE_WORD_FREQUENCY = 200_000
_CHINESE_SHARE = 0.3
_TEXTS_WORTH_ARRAYS = 30
_ENGLISH_WORD = re.compile(r"\b(?:the|is|are|to|my|of|what|how|why|and|you|can)\b", re.IGNORECASE)

_SPACE, _ALONE, _LETTER, _DIGIT = range(1, 5)

split_characters = _CHARACTER.findall


def _kind(character: str) -> int:
    run = _DIGIT if character.isdecimal() else _LETTER
    return [_SPACE, run, _ALONE][len(split_characters(2 * character))]


_KINDS = CharacterTable(_kind)


def cut_characters(texts: list[str]) -> Sequences:
    """`split_characters` of each text."""
    if len(texts) < _TEXTS_WORTH_ARRAYS:
        return Sequences.from_tokens(map(split_characters, texts))
    joined = Joined.of(texts)
    kinds = _KINDS[joined.points]
    borders = np.flatnonzero((kinds != np.roll(kinds, 1)) | (kinds <= _ALONE))
    tokens = np.flatnonzero(kinds[borders] != _SPACE)
    starts, ends = borders[tokens], borders[tokens + 1]
    # A single character goes by its code point, and a longer token by a number below zero.
    keys, long = joined.points[starts].astype(np.int32), np.flatnonzero(ends - starts > 1)
    spans = map(slice, starts[long].tolist(), ends[long].tolist(), strict=True)
    words = Sequences.from_tokens([map(joined.text.__getitem__, spans)])
    keys[long] = ~words.codes
    codes, distinct = pd.factorize(keys)
    types = [chr(key) if key >= 0 else words.types[~key] for key in distinct.tolist()]
    return Sequences(types, codes.astype(np.int32), np.append(0, starts.searchsorted(joined.ends)))


@dataclass(frozen=True)
class Tokenizer:
    max_characters: int = 256
    dictionary: dict[str, int] = field(default_factory=dict)
    """Word to frequency, added to jieba's own dictionary."""
    format_version: int = 2
    """Format 1 leaves numerals as they are spelled, and reads a long pair from its start."""

    def seen(self, text: str) -> str:
        """The text as models see it."""
        text = text[: self.max_characters]
        return in_digits(text) if self.format_version > 1 else text

    def words(self, text: str) -> list[str]:
        """English words are cut to their stems."""
        pieces = self.pieces(self.seen(text))
        return [_stem(word) if word.isascii() else word for word in pieces if word != " "]

    def pieces(self, text: str) -> list[str]:
        """The words as written, and the spaces between them."""
        return self._jieba.lcut(text) if _HAN_RUN.search(text) else _PIECE.findall(text)

    def word_starts(self, text: str) -> list[str]:
        """For each character token: `start` if a word starts with it, else `inside`."""
        text = self.seen(text)
        starts = {0, *accumulate(map(len, self.pieces(text)))}
        found = _CHARACTER.finditer(text)
        return ["start" if character.start() in starts else "inside" for character in found]

    def pinyin(self, characters: list[str], words: list[str]) -> list[str]:
        """One token for each of `characters`. The words settle which reading a character has."""
        syllables = (syllable for word in words for syllable in _syllables(word))
        tokens = [next(syllables) if _HAN_RUN.match(token) else token for token in characters]
        for position, token in enumerate(characters):
            if token == "还" and _REPAYING.match("".join(characters[position : position + 4])):
                tokens[position] = "huan"
        return tokens

    def save(self, path: Path) -> None:
        path.write_bytes(json.dumps(asdict(self), ensure_ascii=False).encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**{"format_version": 1} | json.loads(path.read_bytes()))

    @cached_property
    def _jieba(self) -> Any:
        return _segmenter(tuple(self.dictionary.items()))


@lru_cache(maxsize=2)
def _segmenter(dictionary: tuple[tuple[str, int], ...]) -> Any:
    """Building one takes a second, so the bundles of a run share theirs."""
    import jieba

    # Built by hand, since jieba would trust any cache file in the shared temporary folder.
    segmenter = jieba.Tokenizer()
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    total = segmenter.total
    for word, frequency in dictionary:
        segmenter.add_word(word, frequency)
    segmenter.total = total  # or a long dictionary would make every other word look rare
    return segmenter


def parse_dictionary(lines: Iterable[str]) -> dict[str, int]:
    """Lines of jieba's format: a word, then an optional frequency and part of speech."""
    dictionary = {}
    for word, *rest in filter(None, (normalise(line).split() for line in lines)):
        frequency = int(rest[0]) if rest and rest[0].isdecimal() else _WHOLE_WORD_FREQUENCY
        dictionary[word] = max(frequency, 1)
    return dictionary


def is_chinese(texts: list[str]) -> bool:
    """Whether Chinese characters occur in more than a few of the texts."""
    return sum(bool(_HAN_RUN.search(text)) for text in texts) > _CHINESE_SHARE * len(texts)


def sound_of(character: str) -> str:
    """Its commonest pinyin, or itself if it has none."""
    return (_syllables(character) or (character,))[0]


def is_english(texts: list[str]) -> bool:
    return 2 * sum(bool(_ENGLISH_WORD.search(text)) for text in texts) > len(texts)


@cache
def dictionary_words() -> dict[str, str]:
    """jieba's words, the commonest first, each with its part of speech."""
    import jieba

    with jieba.Tokenizer().get_dict_file() as file:
        entries = [line.decode().split() for line in file]
    return {word: part for word, _, part in sorted(entries, key=lambda entry: -int(entry[1]))}


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer

    return EnglishStemmer().stemWord(word)  # a new one, since threads cannot share its state


@lru_cache(maxsize=100_000)
def _syllables(word: str) -> tuple[str, ...]:
    from pypinyin import lazy_pinyin

    # `errors=list` gives each character that has no reading a token of its own.
    runs = [lazy_pinyin(run, errors=list) for run in _HAN_RUN.findall(word)]
    return tuple(syllable for run in runs for syllable in run)
