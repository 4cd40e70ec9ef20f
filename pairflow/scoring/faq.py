"""Each question's best entries in an FAQ."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from pairflow.data.faq import Faq, read_faq
from pairflow.data.given import columns_of_questions, frame_of_questions
from pairflow.data.kept import kept_columns, names_apart, with_kept
from pairflow.errors import InputError
from pairflow.features.neighbours import Spelling, distinct, places_in_rows
from pairflow.scoring.matcher import (
    Matcher,
    Prepared,
    Questions,
    number_questions,
    read_asked,
    require_count,
)
from pairflow.scoring.retrieval import Retriever
from pairflow.scoring.scorer import Scorer
from pairflow.text.pairs import number_texts

_COLUMNS = "id question rank match_id match label score model_version error entry".split()  # noqa: SIM905
_TEXT = pd.StringDtype(na_value=np.nan)


def match_faq(
    matcher: Matcher, questions: Questions, faq: Questions | Faq, top: int = 3
) -> pd.DataFrame:
    """Up to `top` rows for each question, in order, the best entry first.

    A question for which nothing is retrieved, or that cannot be scored, has one row with no match.
    """
    asked = frame_of_questions(questions, matcher.scorer.read)
    return Index(matcher, read_faq(faq, matcher.scorer.read)).match(asked, top, matcher.scorer)


class Index:
    """An FAQ, prepared for one model. Searching changes nothing, so threads may share it."""

    def __init__(self, matcher: Matcher, faq: Faq) -> None:
        if matcher.scorer.task.label_kind == "class":
            raise InputError(
                "A classify model's scores cannot order matches. Use another task's model."
            )
        self.faq, self._matcher = faq, matcher
        written = [wording for wordings in faq.wordings for wording in wordings]
        texts, numbers = number_texts(written)
        # These have an item for each wording. Two entries may have the same text.
        filled = np.flatnonzero([bool(texts[number]) for number in numbers])
        self._texts = numbers[filled]
        self._entries = np.repeat(np.arange(len(faq)), list(map(len, faq.wordings)))[filled]
        self._prepared = prepared = matcher.prepare(texts)
        self._spelling = Spelling(prepared.characters)
        vectors = None if prepared.vectors is None else prepared.vectors[self._texts]
        self._retriever = Retriever(self._spelling.bags[self._texts], vectors)
        self._in_largest = np.append(0, np.sort(np.bincount(self._entries))[::-1].cumsum())

        # Each ends in a blank, which -1 picks for a question with no match.
        self._written = np.array([*(written[at] for at in filled), None], dtype=object)
        self._ids, self._names = (np.array([*c, None], dtype=object) for c in (faq.ids, faq.names))
        names = names_apart(list(faq.columns), _COLUMNS, "faq_")
        self._own = dict(zip(names, (_nullable(c) for _, c in faq.columns.items()), strict=True))

    def __len__(self) -> int:
        return len(self.faq)

    def __repr__(self) -> str:
        return f"<pairflow index of {len(self):,} entries, for {self._matcher.scorer!r}>"

    def search(
        self,
        questions: Any,
        top: int = 3,
        threshold: float | None = None,
        *,
        column: str | None = None,
        keep: Any = None,
    ) -> pd.DataFrame:
        """The rows of `match --faq`, for one question or many. Only a Path names a file."""
        scorer = self._matcher.scorer.at_threshold(threshold)
        questions = [questions] if isinstance(questions, str) else questions
        if keep is None and isinstance(questions, list) and set(map(type, questions)) == {str}:
            return self.match(columns_of_questions(questions), top, scorer)
        return self.match(read_asked(questions, column, scorer.read, keep), top, scorer)

    def match(
        self, asked: Mapping[str, Any] | pd.DataFrame, top: int, scorer: Scorer
    ) -> pd.DataFrame:
        """`asked` has the reader's columns, and `scorer` the threshold."""
        require_count(top, "top")
        texts, numbers, errors = number_questions(asked)
        queries, wordings, scores = self._best(self._matcher.prepare(texts), min(top, len(self)))

        starts, ends = (np.searchsorted(queries, numbers, side) for side in ("left", "right"))
        counts = np.maximum(ends - starts, 1)
        rows = np.repeat(np.arange(len(numbers)), counts)
        places = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
        unmatched = (starts == ends)[rows]
        matches = np.where(unmatched, -1, starts[rows] + places)
        entries = np.append(self._entries[wordings], -1)[matches]
        labels = scorer.task.columns(scores, scorer.threshold)[0]
        columns = [
            _texts(np.asarray(asked["id"], dtype=object)[rows]),
            _texts(np.asarray(asked["question"], dtype=object)[rows]),
            pd.arrays.IntegerArray((places + 1).astype(np.int32), unmatched),
            _texts(self._ids[entries]),
            _texts(self._written[np.append(wordings, -1)[matches]]),
            labels.take(matches, allow_fill=True),
            pd.arrays.FloatingArray(np.append(scores, 0.0)[matches], unmatched.copy()),
            _texts([scorer.version] * len(rows)),
            _texts(np.array(errors, dtype=object)[rows]),
            _texts(self._names[entries]),
        ]
        own = {name: cells.take(entries, allow_fill=True) for name, cells in self._own.items()}
        found = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)) | own, copy=False)
        if isinstance(asked, pd.DataFrame):
            return with_kept(found, asked[kept_columns(asked)].iloc[rows])
        return found

    def candidates(self, asked: Prepared, top: int) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a question and a wording: its nearest, and one of each of its `top` entries."""
        size, count = len(self._entries), self._matcher.candidates
        if not size:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        # However many wordings the nearest entries have, so many reach `top` entries.
        depth = max(count, int(self._in_largest[:top][-1]) + 1)
        bags, pairs = self._spelling.bags_of(asked.characters), [np.empty(0, np.int64)]
        for chunk in self._matcher.chunks(np.arange(len(asked))):
            vectors = None if asked.vectors is None else asked.vectors[chunk]
            part = bags if len(chunk) == len(asked) else bags[chunk]
            for rows, wordings, _ in self._retriever.nearest(part, vectors, depth):
                kept = np.arange(len(rows)) - np.searchsorted(rows, rows) < count
                kept[self._first_of_entries(rows, wordings, top)] = True
                pairs.append(chunk[rows[kept]] * size + wordings[kept])
        return np.divmod(distinct(np.concatenate(pairs)), size)

    def _best(self, asked: Prepared, top: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each question's `top` entries in order, as their closest wordings, and the scores."""
        matcher, (a, b) = self._matcher, self.candidates(asked, top)
        for scorer in filter(None, (matcher.screener, matcher.scorer)):
            scores = matcher.score(scorer, asked, a, self._prepared, self._texts[b])
            order = places_in_rows(a, scores)[0]
            best = order[self._first_of_entries(a[order], b[order], top)]
            a, b, scores = a[best], b[best], scores[best]
        return a, b, scores

    def _first_of_entries(self, rows: np.ndarray, wordings: np.ndarray, top: int) -> np.ndarray:
        """Where each of a row's first `top` entries first comes. The rows are in order."""
        firsts = np.sort(np.unique(rows * len(self) + self._entries[wordings], True)[1])
        rows = rows[firsts]
        return firsts[np.arange(len(rows)) - np.searchsorted(rows, rows) < top]


def _texts(values: Any) -> ExtensionArray:
    return pd.array(values, dtype=_TEXT, copy=False)


def _nullable(column: pd.Series) -> ExtensionArray:
    """So that a question with no match turns no whole number into a float."""
    return (column.convert_dtypes() if column.dtype.kind in "iub" else column).array
