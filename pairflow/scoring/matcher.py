"""What matching loose questions is made of: retrieving likely pairs, and scoring them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pairflow.data.given import frame_of_questions
from pairflow.features.neighbours import nearest, ngram_bags
from pairflow.process import usable_cores
from pairflow.progress import Watch, unwatched
from pairflow.scoring.scorer import Scorer
from pairflow.text.normalise import normalise
from pairflow.text.pairs import TextPairs, Texts

Questions: TypeAlias = Iterable[str] | pd.DataFrame
"""Texts, or a table of them."""


@dataclass(frozen=True)
class Matcher:
    scorer: Scorer
    """Gives every score that is reported."""
    screener: Scorer | None = None
    """A faster model that sifts the candidates first."""
    candidates: int = 10
    """How many are retrieved for each question."""
    watch: Watch = unwatched
    """Told of the pairs of each step: retrieving, screening and scoring."""

    @property
    def first_scorer(self) -> Scorer:
        return self.screener or self.scorer

    def index(self, texts: list[str]) -> csr_array:
        return ngram_bags(Texts(texts, self.scorer.bundle.tokenizer).tokens("char"))

    def retrieve(
        self, bags: csr_array, queries: np.ndarray, targets: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of text numbers: each query, with the targets that are spelled most like it."""
        found = nearest(bags[queries], bags[targets], count, usable_cores(), watch=self.watch)
        return queries[found.row], targets[found.col]

    def score(self, scorer: Scorer, texts: list[str], a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The scores of pairs of text numbers, on every core."""
        pairs = TextPairs(Texts(texts, scorer.bundle.tokenizer), a, b).take(np.arange(len(a)))
        pairs.texts.tokens("char")  # tokenise once, for all the chunks
        return scorer.bundle.scores_in_chunks(pairs, usable_cores(), self.watch)


def number_questions(scorer: Scorer, *given: Questions) -> tuple[list[str], list[pd.DataFrame]]:
    """The distinct normalised texts, and the tables with a `text` number: -1 for a bad row."""
    numbers: dict[str, int] = {}
    tables = []
    for questions in given:
        table = frame_of_questions(questions, scorer.read)
        texts = [normalise(question) for question in table["question"]]
        blank = np.array([not text for text in texts], dtype=bool)
        errors = table["error"].mask(blank & table["error"].isna(), "the question is blank")
        numbered = [
            -1 if bad else numbers.setdefault(text, len(numbers))
            for text, bad in zip(texts, errors.notna(), strict=True)
        ]
        tables.append(table.assign(error=errors, text=np.array(numbered, dtype=np.int64)))
    return list(numbers), tables
