"""Says when the pairs being scored are unlike those that the model was validated on."""

import numpy as np

from pairflow.bundles.manifest import REFERENCE_FILE
from pairflow.evaluation.drift import Profile, Reference
from pairflow.progress import say
from pairflow.scoring.scorer import Scorer
from pairflow.text.pairs import TextPairs

# So many of a chunk's pairs show a marked shift as well as all would, at a fraction of the cost.
_WATCHED_PAIRS = 500
_IN_WORDS = {
    "score": "the scores are spread differently, with a mean of {:.2f} against {:.2f}",
    "positive_rate": "{:.0%} of pairs reach the model's own threshold, against {:.0%}",
    "length": "the lengths are spread differently, with a mean of {:.1f} tokens against {:.1f}",
    "unknown_token_rate": "{:.0%} of tokens are new to the model, against {:.0%}",
}


class Likeness:
    def __init__(self, scorer: Scorer) -> None:
        self._bundle, self._reference = (
            scorer.bundle,
            Reference.load(scorer.folder / REFERENCE_FILE),
        )
        self._profile = Profile()

    def add(self, pairs: TextPairs, scores: np.ndarray) -> None:
        step = max(1, min(len(pairs), self._bundle.chunk_pairs) // _WATCHED_PAIRS)
        # At random, since a file may alternate between kinds of rows.
        rows = np.random.default_rng(0).permutation(len(pairs))[::step]
        if len(rows):
            levels = self._bundle.task.levels(scores[rows])
            threshold = self._bundle.calibration.threshold
            seen = Profile.of(self._reference.observe(pairs.take(rows), levels, threshold))
            self._profile = Profile.total([self._profile, seen])

    def say_if_unlike(self, source: str) -> None:
        shifts = self._reference.compare(self._profile).items()
        if words := [_IN_WORDS[n].format(s.current, s.reference) for n, s in shifts if s.marked]:
            say(
                f"{source} is unlike the data that the model was trained and validated on: "
                f"{'; '.join(words)}. The figures from training may not hold for such pairs."
            )
