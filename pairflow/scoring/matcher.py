"""What matching loose questions is made of: preparing them once, and scoring pairs of them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from pairflow.bundles.bundle import Bundle
from pairflow.data.given import frame_of_questions
from pairflow.data.kept import Keep
from pairflow.data.reader import read_questions
from pairflow.errors import InputError
from pairflow.features.neighbours import CHUNK_QUERIES
from pairflow.models.stored.cosine import cosine_logits
from pairflow.process import map_in_order, usable_cores
from pairflow.progress import Watch, say_passed_over, unwatched, watched
from pairflow.scoring.scorer import Scorer
from pairflow.settings.reading import ReadSettings
from pairflow.text.normalise import normalise
from pairflow.text.pairs import TextPairs, Texts
from pairflow.text.sequences import Sequences

type Questions = Iterable[str] | pd.DataFrame
"""Texts, or a table of them."""


@dataclass(frozen=True)
class Prepared:
    """Distinct normalised texts, as they are retrieved."""

    texts: Texts
    vectors: np.ndarray | None

    def __len__(self) -> int:
        return len(self.texts.texts)

    @property
    def characters(self) -> Sequences:
        return self.texts.tokens("char")


@dataclass(frozen=True)
class Matcher:
    scorer: Scorer
    """Gives every score that is reported."""
    screener: Scorer | None = None
    """A faster model that sifts the candidates first."""
    candidates: int = 10
    """How many are retrieved for each question."""
    watch: Watch = unwatched
    """Told of the pairs of each step: encoding, retrieving, screening and scoring."""

    @property
    def first_scorer(self) -> Scorer:
        return self.screener or self.scorer

    def prepare(self, normalised: list[str]) -> Prepared:
        bundle = self.first_scorer.bundle
        texts, encoder = Texts(normalised, bundle.tokenizer), bundle.encoder
        if not (encoder and normalised):
            return Prepared(texts, None)
        chunks = _split(np.arange(len(normalised)), bundle.chunk_pairs)
        pieces = map(texts.take, chunks) if chunks[1:] else [texts]  # which then keeps its tokens
        parts = map_in_order(encoder.encode, pieces, _threads(chunks))
        vectors = np.empty((0, 0), np.float32)
        for chunk, part in zip(self._watched(chunks), parts, strict=True):
            if not len(vectors):  # filled in place, since joining the parts would hold them twice
                vectors = np.empty((len(normalised), part.shape[1]), np.float32)
            vectors[chunk] = part
        return Prepared(texts, vectors)

    def chunks(self, queries: np.ndarray) -> Iterator[np.ndarray]:
        """As many as are retrieved for at one time."""
        return self._watched(_split(queries, CHUNK_QUERIES))

    def _watched(self, chunks: list[np.ndarray]) -> Iterator[np.ndarray]:
        pairs = sum(map(len, chunks)) * self.candidates
        return watched(chunks, pairs, self.watch, lambda chunk: len(chunk) * self.candidates)

    def score(
        self, scorer: Scorer, first: Prepared, a: np.ndarray, second: Prepared, b: np.ndarray
    ) -> np.ndarray:
        """The scores of the texts first[a] and second[b], on every core."""
        bundle = scorer.bundle
        # The vectors that found the candidates are all that such a model would work out.
        by_vectors = bundle is self.first_scorer.bundle and bundle.is_encoder

        def score_chunk(rows: np.ndarray) -> np.ndarray:
            pairs = _pairs(bundle, first.texts, a[rows], second.texts, b[rows])
            if not by_vectors or first.vectors is None or second.vectors is None:
                return bundle.scores(pairs)
            logits = cosine_logits(first.vectors[a[rows]], second.vectors[b[rows]])
            return bundle.task.scores(logits, pairs.identical, bundle.calibration)

        chunks = _split(np.arange(len(a)), bundle.chunk_pairs)
        scores = map_in_order(score_chunk, chunks, _threads(chunks))
        return np.concatenate([np.empty(0), *watched(scores, len(a), self.watch, len)])


def _pairs(bundle: Bundle, first: Texts, a: np.ndarray, second: Texts, b: np.ndarray) -> TextPairs:
    if first is second and first.tokenizer is bundle.tokenizer:  # hands on their tokens
        return TextPairs(first, a, b).take(np.arange(len(a)))
    numbers: dict[str, int] = {}
    a, b = (
        np.array([numbers.setdefault(texts[row], len(numbers)) for row in rows.tolist()])
        for texts, rows in ((first.texts, a), (second.texts, b))
    )
    return TextPairs(Texts(list(numbers), bundle.tokenizer), a, b)


def _split(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _threads(chunks: list[np.ndarray]) -> int:
    return usable_cores() if chunks[1:] else 1


def number_questions(
    table: Mapping[str, Any] | pd.DataFrame,
) -> tuple[list[str], np.ndarray, list[str | None]]:
    """The distinct normalised texts, each row's number among them or else -1, and its error."""
    numbers: dict[str, int] = {}
    places, errors = [], list[str | None]()
    columns = (np.asarray(table[name], dtype=object) for name in ("question", "error"))
    for question, error in zip(*columns, strict=True):
        text = "" if isinstance(error, str) else normalise(question)
        places.append(numbers.setdefault(text, len(numbers)) if text else -1)
        errors.append(
            None if text else error if isinstance(error, str) else "the question is blank"
        )
    return list(numbers), np.array(places, dtype=np.int64), errors


def read_asked(given: Any, column: str | None, settings: ReadSettings, keep: Any) -> pd.DataFrame:
    """The questions of a file, a DataFrame or a list."""
    column, kept = None if column is None else str(column), Keep.of(keep, settings.argument("keep"))
    if not isinstance(given, str | os.PathLike):
        return frame_of_questions(given, settings, column, kept)
    location = os.fspath(given)
    rows, passed_over = read_questions(location, column, settings, kept)
    say_passed_over(location, passed_over)
    return rows


def require_count(number: object, name: str) -> None:
    if not (isinstance(number, Integral) and int(number) > 0):
        raise InputError(f"{name} must be a whole number from 1 up.")
