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


@dataclass(frozen=True)
class Sequences:
    types: list[str]
    """The distinct tokens."""
    codes: np.ndarray
    """Every text's tokens, end to end, as positions in `types`."""
    offsets: np.ndarray
    """Text i is codes[offsets[i]:offsets[i + 1]]."""

    @classmethod
    def from_tokens(cls, texts: Iterable[list[str]]) -> Self:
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

    def take(self, texts: np.ndarray) -> Self:
        lengths = self.lengths[texts]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.arange(offsets[-1]) + np.repeat(self.offsets[texts] - offsets[:-1], lengths)
        used, codes = np.unique(self.codes[positions], return_inverse=True)
        return type(self)([self.types[code] for code in used.tolist()], codes, offsets)

    def padded(self, texts: np.ndarray, min_length: int) -> np.ndarray:
        """The codes of these texts as a matrix, with -1 after each one's end."""
        lengths = self.lengths[texts]
        steps = np.arange(max(lengths.max(), min_length))
        inside = steps < lengths[:, None]
        matrix = np.full(inside.shape, -1, dtype=np.int64)
        matrix[inside] = self.codes[(self.offsets[texts, None] + steps)[inside]]
        return matrix


def hash_texts(texts: Iterable[str]) -> np.ndarray:
    """64-bit hashes that are the same in every process and release, since they are stored."""
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, dtype="<u8")
