"""Features of the two texts as written. Each is the same when the questions are swapped."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from rapidfuzz import distance
from rapidfuzz.process import cpdist

from pairflow.features.ngrams import PairCounts
from pairflow.text.pairs import TextPairs

Features = Iterator[tuple[str, np.ndarray]]

_QUESTION_WORDS = {
    "how": re.compile(r"怎么|怎样|如何|咋|\bhow\b"),
    "why": re.compile(r"为什么|为何|为啥|\bwhy\b"),
    "when": re.compile(r"什么时候|何时|多久|几号|几天|\bwhen\b"),
    "where": re.compile(r"哪|\bwhere\b"),
    "whether": re.compile(r"吗|是否|能否|可不可以|能不能|^(?:can|is|do|does)\b"),
    "not": re.compile(r"[不没无未]|\b(?:not|no|never)\b|n't"),
}
_EDIT_MEASURES: dict[str, Any] = {
    "edit_distance": distance.Levenshtein.distance,
    "edit_similarity": distance.Levenshtein.normalized_similarity,
    "common_subsequence": distance.LCSseq.normalized_similarity,
    "common_prefix": distance.Prefix.similarity,
    "common_suffix": distance.Postfix.similarity,
}


def unordered(name: str, a: np.ndarray, b: np.ndarray) -> Features:
    yield f"{name}_min", np.minimum(a, b)
    yield f"{name}_max", np.maximum(a, b)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1e-9)


def overlap(name: str, counts: PairCounts) -> Features:
    """BLEU's clipped n-gram precision both ways, and how many n-grams are shared or unique."""
    a, b, shared = (side.sum(axis=1) for side in (counts.a, counts.b, counts.shared))
    yield from unordered(f"{name}_bleu", ratio(shared, a), ratio(shared, b))
    yield from unordered(f"{name}_unique", a - shared, b - shared)
    yield f"{name}_shared", shared
    yield f"{name}_jaccard", ratio(shared, a + b - shared)


def lengths(pairs: TextPairs, style: str) -> Features:
    a, b = (pairs.texts.tokens(style).lengths[side] for side in (pairs.a, pairs.b))
    yield from unordered(f"{style}_length", a, b)
    yield f"{style}_length_difference", np.abs(a - b)
    yield f"{style}_length_ratio", ratio(np.minimum(a, b), np.maximum(a, b))


def question_words(pairs: TextPairs) -> Features:
    """How many of the two questions start with each kind of question word, and contain it."""
    for kind, pattern in _QUESTION_WORDS.items():
        matches = map(pattern.search, _seen_by_models(pairs))
        starts = np.array([match.start() if match else -1 for match in matches])
        for name, found in (("start_with", starts == 0), ("contain", starts >= 0)):
            yield f"{name}_{kind}", found[pairs.a].astype(np.int8) + found[pairs.b]


def edits(pairs: TextPairs) -> Features:
    texts = np.array(_seen_by_models(pairs), dtype=object)
    a, b = texts[pairs.a].tolist(), texts[pairs.b].tolist()
    for name, measure in _EDIT_MEASURES.items():
        yield name, cpdist(a, b, scorer=measure)


def _seen_by_models(pairs: TextPairs) -> list[str]:
    limit = pairs.texts.tokenizer.max_characters
    return [text[:limit] for text in pairs.texts.texts]
