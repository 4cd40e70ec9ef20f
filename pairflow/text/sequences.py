"""The tokens of many texts, held as arrays."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np

# Part of the bundle format: tables hold n-grams by the hashes that this gives.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Sequences:
    types: list[str]
    """The distinct tokens."""
    codes: np.ndarray
    """Every text's tokens, end to end, as positions in `types`."""
    offsets: np.ndarray
    """Text i is codes[offsets[i]:offsets[i + 1]]."""

    @classmethod
    def from_tokens(cls, texts: Iterable[Iterable[str]]) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        codes, offsets = array("i"), array("q", [0])
        for tokens in texts:
            codes.extend(map(numbers.__getitem__, tokens))
            offsets.append(len(codes))
        return cls(list(numbers), np.array(codes), np.array(offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        tokens = np.array(self.types, dtype=object)
        for start, end in zip(self.offsets[:-1].tolist(), self.offsets[1:].tolist(), strict=True):
            yield tokens[self.codes[start:end]].tolist()

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> np.ndarray:
        """The text that each of `codes` belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def type_hashes(self) -> np.ndarray:
        return hash_texts(self.types)

    def ngrams(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        """Where in `codes` each run of n tokens of one text starts, and its hash."""
        tokens = self.type_hashes[self.codes]
        count = max(len(tokens) - n + 1, 0)
        rolled = tokens[:count]
        for step in range(1, n):
            rolled = rolled * _MULTIPLIER + tokens[step : step + count]
        starts = np.flatnonzero(self.owners[:count] == self.owners[n - 1 : n - 1 + count])
        return starts, rolled[starts]

    def joined(self, other: Self) -> Self:
        numbers = {
            token: code for code, token in enumerate(dict.fromkeys(self.types + other.types))
        }
        recoded = np.array([numbers[token] for token in other.types], dtype=self.codes.dtype)
        offsets = np.append(self.offsets, self.offsets[-1] + other.offsets[1:])
        return type(self)(list(numbers), np.append(self.codes, recoded[other.codes]), offsets)

    def take(self, texts: np.ndarray) -> Self:
        lengths = self.lengths[texts]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.arange(offsets[-1]) + np.repeat(self.offsets[texts] - offsets[:-1], lengths)
        used, codes = np.unique(self.codes[positions], return_inverse=True)
        return type(self)([self.types[code] for code in used.tolist()], codes, offsets)

    def places(self, texts: np.ndarray, min_length: int) -> np.ndarray:
        """Where these texts' tokens are in `codes`, as a matrix with -1 after each one's end."""
        lengths = self.lengths[texts]
        steps = np.arange(max(lengths.max(), min_length))
        return np.where(steps < lengths[:, None], self.offsets[texts, None] + steps, -1)


def hash_texts(texts: Iterable[str]) -> np.ndarray:
    """64-bit hashes that are the same in every process and release, since they are stored."""
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, dtype="<u8")
