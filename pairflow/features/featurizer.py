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
from pairflow.features.sentence_encoder import SentenceEncoder
from pairflow.process import map_in_order
from pairflow.progress import Watch, unwatched, watched
from pairflow.settings.stages import FeaturizeSettings
from pairflow.text.lexicon import Lexicon
from pairflow.text.pairs import TextPairs
from pairflow.text.vectors import Vectors

VECTOR_TABLES = {"char": ["word2vec-char"], "word": ["word2vec-word", "fasttext-word"]}
_LONGER_NGRAMS = [("char", 2), ("char", 3), ("char", 4), ("word", 2), ("pinyin", 1), ("pinyin", 2)]
_CHUNK_PAIRS = 5_000
BM25_COLUMN = 0


@dataclass(frozen=True)
class Featurizer:
    idfs: dict[str, semantic.Idf]
    vectors: dict[str, Vectors]
    differences: Differences
    encoder: SentenceEncoder | None
    lexicon: Lexicon | None

    @classmethod
    def fit(
        cls,
        pairs: TextPairs,
        vectors_folder: Path,
        settings: FeaturizeSettings,
        symmetric: bool,
        encoder: SentenceEncoder | None = None,
    ) -> Self:
        idfs = {style: semantic.Idf.fit(pairs.texts.tokens(style)) for style in VECTOR_TABLES}
        differences = Differences.fit(_chunks(pairs), settings, symmetric)
        vectors, lexicon = _load_vectors(vectors_folder), Lexicon.load(vectors_folder)
        return cls(idfs, vectors, differences, encoder, lexicon)

    def describe(self, pairs: TextPairs) -> Iterator[tuple[str, np.ndarray]]:
        """Each dense feature's name and values. A symmetric task is not told the sides apart."""
        for name, values in self._measure(pairs.focused()):
            if not isinstance(values, tuple):
                yield name, values
            elif self.differences.symmetric:
                yield f"{name}_min", np.minimum(*values)
                yield f"{name}_max", np.maximum(*values)
            else:
                yield f"{name}_a", values[0]
                yield f"{name}_b", values[1]

    def _measure(self, pairs: TextPairs) -> surface.Features:
        weighed = {style: idf.weigh(pairs, style) for style, idf in self.idfs.items()}
        length, symmetric = self.idfs["word"].length, self.differences.symmetric
        yield "bm25", semantic.lexical_similarity("bm25", *weighed["word"], length, symmetric)
        for style, tables in VECTOR_TABLES.items():
            sequences = pairs.texts.tokens(style)
            counts, weights = weighed[style]
            yield from surface.lengths(pairs, style)
            yield from surface.overlap(f"{style}1", counts)
            yield from semantic.tfidf(style, counts, weights)
            for name in tables:
                vectors = semantic.look_up(self.vectors[name], sequences)
                yield from semantic.vector_distances(name, counts, weights, vectors)
            if self.lexicon:
                vectors = self.lexicon.word_vectors(sequences.types)
                yield from semantic.vector_distances(f"lexicon-{style}", counts, weights, vectors)
        for style, n in _LONGER_NGRAMS:
            yield from surface.overlap(f"{style}{n}", count_ngrams(pairs, style, n))
        yield from surface.question_words(pairs)
        yield from surface.edits(pairs)
        if self.encoder:
            encoded = self.encoder.encode(pairs.texts.seen())
            yield from semantic.distances("encoder", encoded[pairs.a], encoded[pairs.b])

    def dense(self, pairs: TextPairs, threads: int = 1, watch: Watch = unwatched) -> np.ndarray:
        def matrix(chunk: TextPairs) -> np.ndarray:
            columns = np.column_stack([values for _, values in self.describe(chunk)])
            # Sums differ in their last bits from batch to batch, which could flip a tree's split.
            return columns.round(5).astype(np.float32)

        return np.concatenate(list(map_in_order(matrix, _chunks(pairs, watch), threads)))

    def sparse(self, pairs: TextPairs, watch: Watch = unwatched) -> csr_array:
        return vstack(
            [self.differences.transform(chunk.focused()) for chunk in _chunks(pairs, watch)],
            format="csr",
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for style, idf in self.idfs.items():
            idf.save(folder, f"idf-{style}")
        for name, vectors in self.vectors.items():
            vectors.save(folder, name)
        np.save(folder / "ngrams.npy", self.differences.keys)
        rules = {"max_ngram": self.differences.max_ngram, "symmetric": self.differences.symmetric}
        (folder / "ngrams.json").write_text(json.dumps(rules))
        if self.lexicon:
            self.lexicon.save(folder)
        if self.encoder:
            self.encoder.save(folder / "encoder")

    @classmethod
    def load(cls, folder: Path) -> Self:
        idfs = {style: semantic.Idf.load(folder, f"idf-{style}") for style in VECTOR_TABLES}
        rules = json.loads((folder / "ngrams.json").read_bytes())
        differences = Differences(**rules, keys=np.load(folder / "ngrams.npy"))
        encoder = (
            SentenceEncoder.load(folder / "encoder") if (folder / "encoder").exists() else None
        )
        return cls(idfs, _load_vectors(folder), differences, encoder, Lexicon.load(folder))


def _load_vectors(folder: Path) -> dict[str, Vectors]:
    return {name: Vectors.load(folder, name) for names in VECTOR_TABLES.values() for name in names}


def _chunks(pairs: TextPairs, watch: Watch = unwatched) -> Iterator[TextPairs]:
    """Pieces small enough that their n-gram counts take little memory."""
    if len(pairs) <= _CHUNK_PAIRS:
        yield pairs
        return
    pairs.texts.tokens("pinyin")  # tokenise once, for all the chunks
    yield from watched(pairs.chunks(_CHUNK_PAIRS), len(pairs), watch, len)
