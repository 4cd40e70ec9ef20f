"""Whether new pairs still look like those that a model was validated on."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from pairflow.text.pairs import TextPairs

_SCORE_EDGES = np.arange(1, 10) / 10
_LENGTH_EDGES = np.array([5, 8, 11, 14, 18, 24, 32, 64, 128])
_BINS = 10
_FEWEST_PAIRS = 100
# A shift is marked when it exceeds these, and chance would explain it under once in 1,000 runs.
_MARKED_INSTABILITY = 0.25
_MARKED_POSITIVE_RATE = 0.1
_MARKED_UNKNOWN_RATE = 0.03
_CHANCE_CHI_SQUARED = 27.9  # with nine degrees of freedom
_CHANCE_STANDARD_ERRORS = 3.3


class Profile(BaseModel):
    """Counts over some scored pairs. Those of several files add up."""

    pairs: int = 0
    matches: int = 0
    """Pairs labelled 1, where the task has a threshold."""
    score_sum: float = 0
    tokens: int = 0
    unknown_tokens: int = 0
    score_bins: list[int] = [0] * _BINS
    length_bins: list[int] = [0] * _BINS

    @classmethod
    def of(cls, observed: np.ndarray) -> Self:
        """From rows of `Reference.observe`."""
        scores, labels, first, second, unknown = observed[~np.isnan(observed[:, 0])].T
        return cls(
            pairs=len(scores),
            matches=int(labels.sum()),
            score_sum=scores.sum(),
            tokens=int(first.sum() + second.sum()),
            unknown_tokens=int(unknown.sum()),
            score_bins=_histogram(scores, _SCORE_EDGES),
            length_bins=_histogram(np.append(first, second), _LENGTH_EDGES),
        )

    @classmethod
    def total(cls, profiles: Iterable[Self]) -> Self:
        counts = [profile.model_dump() for profile in (cls(), *profiles)]
        return cls(**{name: np.sum([c[name] for c in counts], 0).tolist() for name in counts[0]})


class Shift(BaseModel):
    reference: float
    current: float
    distance: float
    """The population stability index of scores and lengths, or the difference of two rates."""
    marked: bool


class Reference(BaseModel):
    """The tokens that a model was trained on, and what it saw on the validation pairs."""

    tokens: list[str]
    profile: Profile = Profile()

    @classmethod
    def fit(
        cls, train: TextPairs, valid: TextPairs, levels: np.ndarray, threshold: float | None
    ) -> Self:
        tokens = sorted(train.texts.tokens("char").types)
        observed = cls(tokens=tokens).observe(valid, levels, threshold)
        return cls(tokens=tokens, profile=Profile.of(observed))

    @classmethod
    def load(cls, path: Path) -> Self:
        """A bundle without one gives an empty reference, against which nothing shifts."""
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls(tokens=[])

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.tokens)

    def observe(self, pairs: TextPairs, levels: np.ndarray, threshold: float | None) -> np.ndarray:
        """A row for each pair: level, label, both lengths, and how many tokens are unknown."""
        labels = np.zeros(len(levels)) if threshold is None else levels >= threshold
        texts = pairs.texts.tokens("char")
        new_types = np.array([token not in self._known for token in texts.types], dtype=bool)
        unknown = np.bincount(texts.owners[new_types[texts.codes]], minlength=len(texts))
        lengths = texts.lengths[pairs.a], texts.lengths[pairs.b]
        return np.column_stack([levels, labels, *lengths, unknown[pairs.a] + unknown[pairs.b]])

    def compare(self, now: Profile) -> dict[str, Shift]:
        then = self.profile
        if not now.tokens or not then.tokens:
            return {}
        sampling = 1 / then.pairs + 1 / now.pairs

        def shift(before: float, after: float, distance: float, limit: float) -> Shift:
            marked = bool(now.pairs >= _FEWEST_PAIRS and distance > limit)
            before, after, distance = (round(value, 4) for value in (before, after, distance))
            return Shift(reference=before, current=after, distance=distance, marked=marked)

        def rate(before: float, after: float, marked: float) -> Shift:
            pooled = (before * then.pairs + after * now.pairs) / (then.pairs + now.pairs)
            chance = _CHANCE_STANDARD_ERRORS * (pooled * (1 - pooled) * sampling) ** 0.5
            return shift(before, after, abs(after - before), max(marked, chance))

        unstable = max(_MARKED_INSTABILITY, _CHANCE_CHI_SQUARED * sampling)
        shifts = {
            "score": shift(
                then.score_sum / then.pairs,
                now.score_sum / now.pairs,
                _instability(then.score_bins, now.score_bins),
                unstable,
            ),
            "positive_rate": rate(
                then.matches / then.pairs, now.matches / now.pairs, _MARKED_POSITIVE_RATE
            ),
            "length": shift(
                then.tokens / then.pairs / 2,
                now.tokens / now.pairs / 2,
                _instability(then.length_bins, now.length_bins),
                unstable,
            ),
            "unknown_token_rate": rate(
                then.unknown_tokens / then.tokens,
                now.unknown_tokens / now.tokens,
                _MARKED_UNKNOWN_RATE,
            ),
        }
        if not (then.matches or now.matches):  # as with grades and classes
            del shifts["positive_rate"]
        return shifts


def _histogram(values: np.ndarray, edges: np.ndarray) -> list[int]:
    return np.bincount(np.searchsorted(edges, values, "right"), minlength=_BINS).tolist()


def _instability(first: list[int], second: list[int]) -> float:
    # The floor keeps an empty bin from counting as an infinite change.
    p, q = (np.maximum(np.array(counts) / sum(counts), 0.005) for counts in (first, second))
    return float(((p - q) * np.log(p / q)).sum())
