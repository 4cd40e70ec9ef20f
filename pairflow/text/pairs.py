"""Pairs in the form that models read. Each distinct text is prepared once, when first needed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched, chain, count
from pathlib import Path
from typing import Self

import numpy as np

from pairflow.progress import Watch, watched
from pairflow.text.focus import SHORTEST_SHARED, focus
from pairflow.text.normalise import normalise_all
from pairflow.text.sequences import Sequences, hash_texts
from pairflow.text.tokenizer import STYLES, Tokenizer, cut_characters

_TEXTS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Texts:
    """Distinct normalised texts."""

    texts: list[str]
    tokenizer: Tokenizer
    _tokens: dict[str, Sequences] = field(default_factory=dict)

    def tokens(self, style: str, watch: Watch | None = None) -> Sequences:
        if style == "char" and style not in self._tokens:
            self._tokens[style] = cut_characters(self.seen())
        if style not in self._tokens:
            cut = self._tokenize(style)
            cut = watched(cut, len(self.texts), watch) if watch else cut
            self._tokens[style] = Sequences.from_tokens(cut)
        return self._tokens[style]

    def _tokenize(self, style: str) -> Iterable[list[str]]:
        if style == "pinyin":
            return map(self.tokenizer.pinyin, self.tokens("char"), self.tokens("word"), strict=True)
        ways = {"word": self.tokenizer.words, "start": self.tokenizer.word_starts}
        return map(ways[style], self.texts)

    def seen(self) -> list[str]:
        """As much of each text as models see."""
        return list(map(self.tokenizer.seen, self.texts))

    def extended(self, more: list[str]) -> Self:
        """These texts keep their numbers and their tokens."""
        added = type(self)(more, self.tokenizer)
        tokens = {style: had.joined(added.tokens(style)) for style, had in self._tokens.items()}
        return type(self)(self.texts + more, self.tokenizer, tokens)

    def take(self, rows: np.ndarray) -> Self:
        tokens = {style: sequences.take(rows) for style, sequences in self._tokens.items()}
        return type(self)([self.texts[row] for row in rows.tolist()], self.tokenizer, tokens)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self.texts), np.int64, len(self.texts))

    def save(self, path: Path) -> None:
        import pyarrow as pa  # only here, since a scoring machine does without it
        import pyarrow.parquet as pq

        columns = {"text": pa.array(self.texts, pa.string())}
        for style in STYLES:
            each = self.tokens(style)
            tokens = pa.array(each.types, pa.string()).take(each.codes)
            columns[style] = pa.LargeListArray.from_arrays(each.offsets, tokens)
        pq.write_table(pa.table(columns), path)

    @classmethod
    def load(cls, path: Path, tokenizer: Tokenizer) -> Self:
        import pyarrow.parquet as pq

        table, tokens = pq.read_table(path), {}
        for style in STYLES:
            lists = table[style].combine_chunks()
            flat = lists.flatten().dictionary_encode()
            types, codes = flat.dictionary.to_pylist(), flat.indices.to_numpy()
            tokens[style] = Sequences(types, codes, lists.offsets.to_numpy())
        return cls(table["text"].to_pylist(), tokenizer, tokens)


@dataclass(frozen=True)
class TextPairs:
    texts: Texts
    a: np.ndarray
    b: np.ndarray
    """Pair i is texts a[i] and b[i]. Texts that are equal after normalising share a number."""

    @classmethod
    def prepare(cls, first: list[str], second: list[str], tokenizer: Tokenizer) -> Self:
        texts, numbers = number_texts(first + second)
        return cls(Texts(texts, tokenizer), numbers[: len(first)], numbers[len(first) :])

    def __len__(self) -> int:
        return len(self.a)

    @property
    def identical(self) -> np.ndarray:
        return self.a == self.b

    @property
    def filled(self) -> np.ndarray:
        """Which pairs have no blank text."""
        return self.texts.lengths[self.a] * self.texts.lengths[self.b] > 0

    def hashes(self, *, symmetric: bool = True) -> np.ndarray:
        """One for each pair, and if `symmetric` the same in either order."""
        hashed = hash_texts(self.texts.texts)
        return hashed[self.a] + hashed[self.b] * np.uint64(1 if symmetric else 3)

    def take(self, rows: np.ndarray) -> Self:
        used, numbers = np.unique(np.concatenate([self.a[rows], self.b[rows]]), return_inverse=True)
        return type(self)(self.texts.take(used), *np.split(numbers, 2))

    def extended(self, first: list[str], second: list[str]) -> Self:
        """With more pairs, of texts that are normalised already."""
        a, b = len(self.texts.texts) + np.arange(2 * len(first)).reshape(2, -1)
        return type(self)(
            self.texts.extended(first + second), np.append(self.a, a), np.append(self.b, b)
        )

    def focused(self) -> Self:
        """The pairs as models see them: without most of what two long texts share."""
        texts, tokenizer = self.texts.texts, self.texts.tokenizer
        long = np.minimum(self.texts.lengths[self.a], self.texts.lengths[self.b]) >= SHORTEST_SHARED
        changed: dict[int, tuple[str, str]] = {}
        for row in np.flatnonzero(long & ~self.identical & (tokenizer.format_version > 1)).tolist():
            pair = texts[self.a[row]], texts[self.b[row]]
            if (shorter := focus(*pair, tokenizer.max_characters)) != pair:
                changed[row] = shorter
        if not changed:
            return self
        a, b, rows = self.a.copy(), self.b.copy(), list(changed)
        a[rows], b[rows] = len(texts) + np.arange(2 * len(rows)).reshape(-1, 2).T
        return type(self)(self.texts.extended([*chain(*changed.values())]), a, b)

    def chunks(self, size: int) -> Iterator[Self]:
        """Tokens that these pairs already have are handed on to the chunks."""
        for start in range(0, len(self), size):
            yield self.take(np.arange(start, min(start + size, len(self))))

    def count_cut(self) -> int:
        """How many of the pairs' questions are longer than models see."""
        return int(self.cut_in_each().sum())

    def cut_in_each(self) -> np.ndarray:
        """The same for each pair: 0, 1 or 2."""
        cut = (self.texts.lengths > self.texts.tokenizer.max_characters).astype(int)
        return cut[self.a] + cut[self.b]


def number_texts(texts: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct normalised texts in order of appearance, and each text's place among them."""
    distinct: dict[str, int] = defaultdict(count().__next__)
    normalised = chain.from_iterable(
        map(normalise_all, map(list, batched(texts, _TEXTS_AT_ONCE, strict=False)))
    )
    numbers = np.fromiter(map(distinct.__getitem__, normalised), np.int64, len(texts))
    return list(distinct), numbers
