"""What each kind of request is answered with."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pairflow.errors import InputError
from pairflow.serving.following import Follower, InUse
from pairflow.serving.forms import Rerank, Score, Search

Json = dict[str, Any]
_NOT_OF_A_MATCH = {"id", "question", "model_version", "error"}


def score(in_use: InUse, asked: Score) -> Json:
    scorer = in_use.scorer.at_threshold(asked.threshold)
    rows = scorer.score_given(asked.pairs)[["label", "score", "error"]]
    return {"results": _records(rows), "model_version": scorer.version}


def search(in_use: InUse, asked: Sequence[Search]) -> list[Json | InputError]:
    """Several at once, which have the same options."""
    if in_use.index is None or in_use.faq is None:
        raise InputError("This server has no FAQ. Start it with --faq FILE.")
    rows = in_use.index.search([each.query for each in asked], **asked[0].options)
    used = {"model_version": in_use.scorer.version, "faq_digest": in_use.faq.digest}
    matches, errors = defaultdict(list), {}
    for row in _records(rows):
        if row["error"]:
            errors[int(row["id"])] = InputError(f"query: {row['error']}.")
        elif row["rank"]:
            matches[int(row["id"])].append({k: row[k] for k in row if k not in _NOT_OF_A_MATCH})
    return [errors.get(n) or {"results": matches[n], **used} for n in range(1, len(asked) + 1)]


def rerank(in_use: InUse, asked: Rerank) -> Json:
    scorer, texts = in_use.scorer, asked.texts()
    if scorer.task.label_kind == "class":
        raise InputError("A classify model's scores cannot order documents. Serve another task's.")
    if not asked.query.strip():
        raise InputError("query: the question is blank.")
    scores = scorer.score_given([(asked.query, text) for text in texts])["score"]
    # Clients want a number from 0 to 1 for every document, also a blank one.
    levels = np.nan_to_num(scorer.task.levels(scores.to_numpy(float, na_value=np.nan))).clip(0, 1)
    results = []
    for at in np.argsort(-levels, kind="stable")[: asked.top_n or None].tolist():
        results.append({"index": at, "relevance_score": float(levels[at])})
        if asked.return_documents:
            given = asked.documents[at]
            whole = {"text": given} if isinstance(given, str) else {"text": texts[at]} | given
            results[-1]["document"] = whole
    return {"id": str(uuid.uuid4()), "results": results, "model_version": scorer.version}


def health(follower: Follower) -> Json:
    in_use, problems = follower.in_use, follower.problems
    faq = in_use.faq and {
        "file": in_use.faq.name,
        "digest": in_use.faq.digest,
        "entries": len(in_use.faq.entries),
    }
    return {
        "status": "stale" if problems else "ok",
        "problems": problems,
        "model_version": in_use.scorer.version,
        "task": in_use.scorer.task.name,
        "faq": faq,
    }


def _records(rows: pd.DataFrame) -> list[Json]:
    names, cells = rows.columns.tolist(), rows.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = None
    return [dict(zip(names, row, strict=True)) for row in cells.tolist()]
