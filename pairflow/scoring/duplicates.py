"""Groups of questions that mean the same.

Every question of a group matches the group's representative. Following chains of matches instead
would join most of a support log into one group.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pairflow.data.kept import with_kept
from pairflow.errors import InputError
from pairflow.features.neighbours import places_in_rows, spread_out
from pairflow.pair_tasks.binary import Match, says_yes
from pairflow.scoring.matcher import Matcher, Questions, number_questions

# A question sees only a few neighbours, so a big group is found in pieces that later rounds merge.
_ROUNDS = 3
_COLUMNS = ["id", "question", "group", "group_size", "representative", "score", "model_version"]


def group_duplicates(matcher: Matcher, questions: Questions) -> pd.DataFrame:
    """A row for each question: the largest group first, and last those that are in none."""
    if not isinstance(task := matcher.scorer.task, Match):
        raise InputError(
            f"Groups of duplicates need a match model, and this is a {task.name} model."
        )
    texts, (table,) = number_questions(matcher.scorer, questions)
    leaders, scores = _find_leaders(matcher, texts)
    table = table.reset_index(drop=True)
    good = table[table["text"] >= 0]
    good = good.assign(leader=leaders[good["text"]], score=scores[good["text"]])
    wordings = good.drop_duplicates("text").set_index("text")["question"]
    grouped = good.assign(
        group_size=good.groupby("leader")["text"].transform("size"),
        representative=wordings[good["leader"]].array,
    ).query("group_size > 1")
    grouped = grouped.sort_values(["group_size", "leader", "score"], ascending=[False, True, False])
    grouped["group"] = pd.factorize(grouped["leader"])[0] + 1
    rows = pd.concat([grouped, table.drop(grouped.index)], ignore_index=True)
    rows = rows.astype({"group": "Int64", "group_size": "Int64", "score": "Float64"})
    rows = rows.assign(model_version=matcher.scorer.version)
    return with_kept(rows[[*_COLUMNS, "error"]], rows)


def _find_leaders(matcher: Matcher, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The text that represents each text, and the score of the two."""
    bags, scorer = matcher.index(texts), matcher.first_scorer
    everyone = changed = np.arange(len(texts))
    leaders, scores = everyone.copy(), np.ones(len(texts))
    for _ in range(_ROUNDS):
        # One more than wanted, since a text finds itself.
        a, b = matcher.retrieve(bags, changed, np.unique(leaders), matcher.candidates + 1)
        a, b = np.unique(np.sort([a[a != b], b[a != b]], axis=0), axis=1)
        pair_scores = matcher.score(scorer, texts, a, b)
        same = says_yes(pair_scores, scorer.threshold)
        if not same.any():
            break
        links = csr_array((pair_scores[same], (a[same], b[same])), shape=(len(texts),) * 2)
        proposed = _join_centres(links + links.T, np.bincount(leaders, minlength=len(texts)))
        moved = np.flatnonzero(proposed[leaders] != leaders)
        leaders = proposed[leaders]
        scores[moved] = matcher.score(scorer, texts, moved, leaders[moved])
        leaders = np.where(says_yes(scores, scorer.threshold), leaders, everyone)
        scores[leaders == everyone] = 1
        changed = np.unique(leaders[moved])
    if matcher.screener:
        members = np.flatnonzero(leaders != everyone)
        scores[members] = matcher.score(matcher.scorer, texts, members, leaders[members])
        leaders = np.where(says_yes(scores, matcher.scorer.threshold), leaders, everyone)
    return leaders, np.where(leaders == everyone, 1, scores)


def _join_centres(links: csr_array, sizes: np.ndarray) -> np.ndarray:
    """Each text's best-matching centre. Texts that reach the most others become centres first."""
    centres = spread_out(np.argsort(-(sizes + links @ sizes), kind="stable"), links)
    to_centres = links[:, centres].tocoo()
    order, places = places_in_rows(to_centres.row, to_centres.data)
    best = order[places == 0]
    joined = np.arange(len(sizes))
    joined[to_centres.row[best]] = centres[to_centres.col[best]]
    return joined
