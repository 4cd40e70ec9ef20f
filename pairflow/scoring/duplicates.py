"""Groups of questions that mean the same.

Every question of a group matches the group's representative. Following chains of matches instead
would join most of a support log into one group.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pairflow.data.given import frame_of_questions
from pairflow.data.kept import with_kept
from pairflow.errors import InputError
from pairflow.features.neighbours import distinct, ngram_bags, places_in_rows, spread_out
from pairflow.pair_tasks.binary import Match, says_yes
from pairflow.scoring.matcher import Matcher, Prepared, Questions, number_questions
from pairflow.scoring.retrieval import Retriever

# A question sees only a few neighbours, so a big group is found in pieces that later rounds merge.
_ROUNDS = 3
_COLUMNS = ["id", "question", "group", "group_size", "representative", "score", "model_version"]


def group_duplicates(
    matcher: Matcher, questions: Questions, one_per_group: bool = False
) -> pd.DataFrame:
    """A row for each question: the largest group first, and last those that are in none.

    With `one_per_group`, only its representative's row stands for a group.
    """
    if not isinstance(task := matcher.scorer.task, Match):
        raise InputError(
            f"Groups of duplicates need a match model, and this is a {task.name} model."
        )
    table = frame_of_questions(questions, matcher.scorer.read).reset_index(drop=True)
    texts, numbers, errors = number_questions(table)
    table = table.assign(text=numbers, error=pd.array(errors, dtype="str"))
    leaders, scores = _find_leaders(matcher, matcher.prepare(texts))
    good = table[table["text"] >= 0]
    good = good.assign(leader=leaders[good["text"]], score=scores[good["text"]])
    wordings = good.drop_duplicates("text").set_index("text")["question"]
    grouped = good.assign(
        group_size=good.groupby("leader")["text"].transform("size"),
        representative=wordings[good["leader"]].array,
    ).query("group_size > 1")
    grouped = grouped.assign(follows=grouped["text"] != grouped["leader"]).sort_values(
        ["group_size", "leader", "follows", "score"], ascending=[False, True, True, False]
    )
    grouped["group"] = pd.factorize(grouped["leader"])[0] + 1
    shown = grouped.drop_duplicates("group") if one_per_group else grouped
    rows = pd.concat([shown, table.drop(grouped.index)], ignore_index=True)
    rows = rows.astype({"group": "Int64", "group_size": "Int64", "score": "Float64"})
    rows = rows.assign(model_version=matcher.scorer.version)
    return with_kept(rows[[*_COLUMNS, "error"]], rows)


def _find_leaders(matcher: Matcher, texts: Prepared) -> tuple[np.ndarray, np.ndarray]:
    """The text that represents each text, and the score of the two."""
    bags, scorer = ngram_bags(texts.characters), matcher.first_scorer
    everyone = changed = np.arange(len(texts))
    leaders, scores = everyone.copy(), np.ones(len(texts))
    for _ in range(_ROUNDS):
        a, b = _likely_pairs(matcher, texts, bags, changed, distinct(leaders))
        pair_scores = matcher.score(scorer, texts, a, texts, b)
        same = says_yes(pair_scores, scorer.threshold)
        if not same.any():
            break
        links = csr_array((pair_scores[same], (a[same], b[same])), shape=(len(texts),) * 2)
        proposed = _join_centres(links + links.T, np.bincount(leaders, minlength=len(texts)))
        moved = np.flatnonzero(proposed[leaders] != leaders)
        leaders = proposed[leaders]
        scores[moved] = matcher.score(scorer, texts, moved, texts, leaders[moved])
        leaders = np.where(says_yes(scores, scorer.threshold), leaders, everyone)
        scores[leaders == everyone] = 1
        changed = distinct(leaders[moved])
    if matcher.screener:
        members = np.flatnonzero(leaders != everyone)
        scores[members] = matcher.score(matcher.scorer, texts, members, texts, leaders[members])
        leaders = np.where(says_yes(scores, matcher.scorer.threshold), leaders, everyone)
    return leaders, np.where(leaders == everyone, 1, scores)


def _likely_pairs(
    matcher: Matcher, texts: Prepared, bags: csr_array, queries: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each query with its nearest targets. A pair comes once, with its lower number first."""
    vectors, is_all = texts.vectors, len(targets) == len(texts)
    rows = slice(None) if is_all else targets  # a slice copies no vectors
    retriever = Retriever(
        bags if is_all else bags[rows], None if vectors is None else vectors[rows]
    )
    # Spelling and meaning share the candidates, and a text also finds itself.
    count = -(-matcher.candidates // (1 if vectors is None else 2)) + 1
    pairs = [np.empty(0, np.int64)]
    for chunk in matcher.chunks(queries):
        chunk_vectors = None if vectors is None else vectors[chunk]
        for found in retriever.nearest(bags[chunk], chunk_vectors, count):
            a, b = chunk[found.rows], targets[found.columns]
            pairs.append((np.minimum(a, b) * len(texts) + np.maximum(a, b))[a != b])
    return np.divmod(distinct(np.concatenate(pairs)), max(len(texts), 1))


def _join_centres(links: csr_array, sizes: np.ndarray) -> np.ndarray:
    """Each text's best-matching centre. Texts that reach the most others become centres first."""
    centres = spread_out(np.argsort(-(sizes + links @ sizes), kind="stable"), links)
    to_centres = links[:, centres].tocoo()
    order, places = places_in_rows(to_centres.row, to_centres.data)
    best = order[places == 0]
    joined = np.arange(len(sizes))
    joined[to_centres.row[best]] = centres[to_centres.col[best]]
    return joined
