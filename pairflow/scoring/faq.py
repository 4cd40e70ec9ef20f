"""Each question's best matches in an FAQ."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pairflow.data.kept import with_kept
from pairflow.errors import InputError
from pairflow.features.neighbours import places_in_rows
from pairflow.scoring.matcher import Matcher, Questions, number_questions

_COLUMNS = ["id", "question", "rank", "match_id", "match", "label", "score", "model_version"]


def match_faq(matcher: Matcher, questions: Questions, faq: Questions, top: int = 3) -> pd.DataFrame:
    """Up to `top` rows for each question, in order, the best match first.

    A question that shares nothing with the FAQ, or cannot be scored, has one row with no match.
    """
    if matcher.scorer.task.label_kind == "class":
        raise InputError(
            "A classify model's scores cannot order matches. Use another task's model."
        )
    texts, (asked, entries) = number_questions(matcher.scorer, questions, faq)
    entries = entries[entries["text"] >= 0].drop_duplicates("text")
    queries = np.unique(asked.loc[asked["text"] >= 0, "text"])
    count = max(matcher.candidates, top)
    a, b = matcher.retrieve(matcher.index(texts), queries, entries["text"].to_numpy(), count)
    for scorer in filter(None, (matcher.screener, matcher.scorer)):
        scores = matcher.score(scorer, texts, a, b)
        order, places = places_in_rows(a, scores)
        a, b, scores = (values[order[places < top]] for values in (a, b, scores))

    matched = entries.set_index("text").loc[b]
    matches = pd.DataFrame(
        {
            "text": a,
            "rank": pd.array(places[places < top] + 1, dtype="Int32"),
            "match_id": matched["id"].array,
            "match": matched["question"].array,
            "label": matcher.scorer.task.columns(scores, matcher.scorer.threshold)[0],
            "score": pd.array(scores, dtype="Float64"),
        }
    )
    rows = asked.merge(matches, how="left", on="text").assign(model_version=matcher.scorer.version)
    return with_kept(rows[[*_COLUMNS, "error"]], rows)


@dataclass(frozen=True)
class Index:
    matcher: Matcher
    entries: pd.DataFrame

    def __len__(self) -> int:
        return len(self.entries)

    def search(self, questions: Any, top: int = 3, threshold: float | None = None) -> pd.DataFrame:
        """The rows of `match --faq`, for one question or many."""
        matcher = replace(self.matcher, scorer=self.matcher.scorer.at_threshold(threshold))
        asked = [questions] if isinstance(questions, str) else questions
        return match_faq(matcher, asked, self.entries, top)
