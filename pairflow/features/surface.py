"""Features of the two texts as written."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from rapidfuzz import distance
from rapidfuzz.process import cpdist

from pairflow.features.ngrams import PairCounts
from pairflow.text.pairs import TextPairs

Features = Iterator[tuple[str, np.ndarray | tuple[np.ndarray, np.ndarray]]]
"""Each is named, and has a value for each pair, or one for each of its two sides."""

_QUESTION_WORDS = {
    "how": re.compile(r"怎么|怎样|如何|咋|\bhow\b"),
    "why": re.compile(r"为什么|为何|为啥|\bwhy\b"),
    "when": re.compile(r"什么时候|何时|多久|几号|几天|\bwhen\b"),
    "where": re.compile(r"哪|\bwhere\b"),
    "whether": re.compile(r"吗|是否|能否|可不可以|能不能|^(?:can|is|do|does)\b"),
    "who": re.compile(r"谁|\bwho(?:m|se)?\b"),
    "amount": re.compile(r"多少|\bhow (?:many|much|long|old|far)\b"),
    "number": re.compile(r"\d"),
    "not": re.compile(r"[不没无未]|\b(?:not|no|never|nobody|none|nothing|cannot)\b|n't"),
}
_EDIT_MEASURES: dict[str, Any] = {
    "edit_distance": distance.Levenshtein.distance,
    "edit_similarity": distance.Levenshtein.normalized_similarity,
    "common_subsequence": distance.LCSseq.normalized_similarity,
    "common_prefix": distance.Prefix.similarity,
    "common_suffix": distance.Postfix.similarity,
}


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1e-9)


def overlap(name: str, counts: PairCounts) -> Features:
    """BLEU's clipped n-gram precision both ways, and how many n-grams are shared or unique."""
    a, b, shared = (side.sum(axis=1) for side in (counts.a, counts.b, counts.shared))
    yield f"{name}_bleu", (ratio(shared, a), ratio(shared, b))
    yield f"{name}_unique", (a - shared, b - shared)
    yield f"{name}_shared", shared
    yield f"{name}_jaccard", ratio(shared, a + b - shared)


def lengths(pairs: TextPairs, style: str) -> Features:
    a, b = (pairs.texts.tokens(style).lengths[side] for side in (pairs.a, pairs.b))
    yield f"{style}_length", (a, b)
    yield f"{style}_length_difference", np.abs(a - b)
    yield f"{style}_length_ratio", ratio(np.minimum(a, b), np.maximum(a, b))


def question_words(pairs: TextPairs) -> Features:
    """Whether each text starts with each kind of question word, and contains it."""
    texts = pairs.texts.seen()
    for kind, pattern in _QUESTION_WORDS.items():
        matches = map(pattern.search, texts)
        starts = np.array([match.start() if match else -1 for match in matches])
        for name, found in (("start_with", starts == 0), ("contain", starts >= 0)):
            yield f"{name}_{kind}", (found[pairs.a] * 1.0, found[pairs.b] * 1.0)


def edits(pairs: TextPairs) -> Features:
    texts = np.array(pairs.texts.seen(), dtype=object)
    a, b = texts[pairs.a].tolist(), texts[pairs.b].tolist()
    for name, measure in _EDIT_MEASURES.items():
        yield name, cpdist(a, b, scorer=measure)
