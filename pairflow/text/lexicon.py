"""The lexicon: what a pretrained sentence encoder makes of each common word and character.

Words are found without cutting the text, which would take longer than the student does to score.
Each character gets the longest word that covers it, and of equally long ones the commonest.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pairflow.text.sequences import Sequences, hash_texts
from pairflow.text.tokenizer import sound_of, split_characters

LONGEST_WORD = 4
CHARACTER_SHARE = 0.4
"""How much a character's own vector counts, beside that of its word."""
_STAND_INS = 2048
_SHORTEST_STEM = 4
_KEYS_FILE, _SOUNDS_FILE = "lexicon-keys.npy", "lexicon-sounds.npy"
_VECTORS_FILE = "lexicon-vectors.npy"


@dataclass(frozen=True)
class LexiconIndex:
    keys: np.ndarray
    """Each word's hash, the commonest word first. The rows after theirs are the stand-ins'."""
    sounds: np.ndarray
    """For each row, the first row that is pronounced like it."""

    @cached_property
    def _rows(self) -> pd.Index:
        rows = pd.Index(self.keys)
        rows.get_indexer(self.keys[:1])  # builds its table, which threads must not do at once
        return rows

    def read(self, characters: Sequences) -> np.ndarray:
        """[tokens, 2]: the row of each character's word, and its own."""
        sizes = range(2, LONGEST_WORD + 1)
        places, hashes = zip(*map(characters.ngrams, sizes), strict=True)
        # In one call, since for a single question each costs more than its look-ups.
        found = self._rows.get_indexer(np.concatenate([*hashes, characters.type_hashes]))
        *of_sizes, of_types = np.split(found, np.cumsum(list(map(len, hashes))))
        own = self._with_unknown(of_types, characters)[characters.codes]
        words = own.copy()
        for size, every, listed in zip(sizes, places, of_sizes, strict=True):
            starts, rows = every[listed >= 0], listed[listed >= 0]
            best = np.full(len(own), len(self.keys))
            for step in range(size):
                best[starts + step] = np.minimum(best[starts + step], rows)
            words = np.where(best < len(self.keys), best, words)
        return np.column_stack([words, own])

    def read_words(self, words: list[str]) -> np.ndarray:
        """[words, 2]: each word's row twice, or else the rows of its first and last parts."""
        characters = _as_characters(words)
        ends = np.column_stack([characters.offsets[:-1], characters.offsets[1:] - 1])
        return self.read(characters)[ends, 0]

    def _with_unknown(self, rows: np.ndarray, characters: Sequences) -> np.ndarray:
        """An unknown English word goes by its longest known beginning. Any other unknown token
        gets a stand-in by its hash, so that two of them do not look alike."""
        unknown = np.flatnonzero(rows < 0)
        rows[unknown] = len(self.keys) + characters.type_hashes[unknown] % _STAND_INS
        stems = [
            (number, token[:size])
            for number in unknown.tolist()
            if (token := characters.types[number]).isascii() and token.isalpha()
            for size in range(max(_SHORTEST_STEM, len(token) - 4), len(token))
        ]
        if stems:
            found = self._rows.get_indexer(hash_texts(stem for _, stem in stems))
            for (number, _), row in zip(stems, found.tolist(), strict=True):
                rows[number] = rows[number] if row < 0 else row
        return rows

    def save(self, folder: Path) -> None:
        np.save(folder / _KEYS_FILE, self.keys)
        np.save(folder / _SOUNDS_FILE, self.sounds)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (folder / _KEYS_FILE).exists():
            return None
        return cls(np.load(folder / _KEYS_FILE), np.load(folder / _SOUNDS_FILE))


@dataclass(frozen=True)
class Lexicon:
    index: LexiconIndex
    vectors: np.ndarray
    """Whole numbers from -127 to 127, a row for each word and stand-in, all of one length."""

    @classmethod
    def of(cls, words: list[str], vectors: np.ndarray) -> Self:
        stand_ins = np.random.default_rng(0).normal(size=(_STAND_INS, vectors.shape[1]))
        every = _unit(np.concatenate([vectors, stand_ins], dtype=np.float32))
        # A part of a unit vector is seldom four times as large as the typical one.
        whole = (every * 32 * vectors.shape[1] ** 0.5).round().clip(-127, 127).astype(np.int8)
        sounds, first = np.arange(len(every), dtype=np.int32), dict[str, int]()
        for row, word in enumerate(words):
            if len(word) == 1:
                sounds[row] = first.setdefault(sound_of(word), row)
        return cls(LexiconIndex(_word_keys(words), sounds), whole)

    def word_vectors(self, words: list[str]) -> np.ndarray:
        """Of unit length."""
        return _unit(self.vectors[self.index.read_words(words)].sum(axis=1, dtype=np.float32))

    def save(self, folder: Path) -> None:
        self.index.save(folder)
        np.save(folder / _VECTORS_FILE, self.vectors)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        index = LexiconIndex.load(folder)
        return cls(index, np.load(folder / _VECTORS_FILE)) if index else None


def can_be_listed(word: str) -> bool:
    """Numbers are not, since an encoder gives 200 and 2000 nearly one vector."""
    parts = split_characters(word)
    is_one_word = len(parts) == 1 or (len(parts) <= LONGEST_WORD and parts == list(word))
    return word.isalpha() and is_one_word


def _word_keys(words: Iterable[str]) -> np.ndarray:
    characters = _as_characters(words)
    keys = np.zeros(len(characters), dtype=np.uint64)
    for size in range(1, LONGEST_WORD + 1):
        rows = np.flatnonzero(characters.lengths == size)
        keys[rows] = characters.take(rows).ngrams(size)[1]
    return keys


def _as_characters(words: Iterable[str]) -> Sequences:
    return Sequences.from_tokens(split_characters(word) or [word] for word in words)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
