"""All the features of a pair, from tables that are fitted on training text alone."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from pairflow.features import semantic, surface
from pairflow.features.differences import Differences
from pairflow.features.ngrams import count_ngrams
from pairflow.settings.stages import FeaturizeSettings
from pairflow.text.pairs import TextPairs
from pairflow.text.vectors import Vectors

VECTOR_TABLES = {"char": ["word2vec-char"], "word": ["word2vec-word", "fasttext-word"]}
_LONGER_NGRAMS = [("char", 2), ("char", 3), ("char", 4), ("word", 2), ("pinyin", 1), ("pinyin", 2)]
_CHUNK_PAIRS = 5_000


@dataclass(frozen=True)
class Featurizer:
    rarities: dict[str, semantic.Rarity]
    vectors: dict[str, Vectors]
    differences: Differences

    @classmethod
    def fit(cls, pairs: TextPairs, vectors_folder: Path, settings: FeaturizeSettings) -> Self:
        rarities = {
            style: semantic.Rarity.fit(pairs.texts.tokens(style)) for style in VECTOR_TABLES
        }
        differences = Differences.fit(_chunks(pairs), settings)
        return cls(rarities, _load_vectors(vectors_folder), differences)

    def describe(self, pairs: TextPairs) -> surface.Features:
        """Each dense feature's name and values."""
        for style, tables in VECTOR_TABLES.items():
            sequences = pairs.texts.tokens(style)
            counts = count_ngrams(pairs, style, 1)
            weights = self.rarities[style].of(sequences.types)
            yield from surface.lengths(pairs, style)
            yield from surface.overlap(f"{style}1", counts)
            yield from semantic.tfidf(style, counts, weights)
            for name in tables:
                vectors = self.vectors[name]
                yield from semantic.vector_distances(name, counts, weights, sequences, vectors)
        for style, n in _LONGER_NGRAMS:
            yield from surface.overlap(f"{style}{n}", count_ngrams(pairs, style, n))
        yield from surface.question_words(pairs)
        yield from surface.edits(pairs)

    def dense(self, pairs: TextPairs) -> np.ndarray:
        def matrix(chunk: TextPairs) -> np.ndarray:
            columns = np.column_stack([values for _, values in self.describe(chunk)])
            # Sums differ in their last bits from batch to batch, which could flip a tree's split.
            return columns.round(5).astype(np.float32)

        return np.concatenate([matrix(chunk) for chunk in _chunks(pairs)])

    def sparse(self, pairs: TextPairs) -> csr_array:
        return vstack([self.differences.transform(chunk) for chunk in _chunks(pairs)], format="csr")

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for style, rarity in self.rarities.items():
            rarity.save(folder, f"idf-{style}")
        for name, vectors in self.vectors.items():
            vectors.save(folder, name)
        np.save(folder / "ngrams.npy", self.differences.keys)
        (folder / "ngrams.json").write_text(json.dumps({"max_ngram": self.differences.max_ngram}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        rarities = {style: semantic.Rarity.load(folder, f"idf-{style}") for style in VECTOR_TABLES}
        max_ngram = json.loads((folder / "ngrams.json").read_bytes())["max_ngram"]
        differences = Differences(max_ngram, np.load(folder / "ngrams.npy"))
        return cls(rarities, _load_vectors(folder), differences)


def _load_vectors(folder: Path) -> dict[str, Vectors]:
    return {name: Vectors.load(folder, name) for names in VECTOR_TABLES.values() for name in names}


def _chunks(pairs: TextPairs) -> Iterator[TextPairs]:
    """Pieces small enough that their n-gram counts take little memory."""
    if len(pairs) <= _CHUNK_PAIRS:
        yield pairs
        return
    pairs.texts.tokens("pinyin")  # tokenise once, for all the chunks
    yield from pairs.chunks(_CHUNK_PAIRS)
