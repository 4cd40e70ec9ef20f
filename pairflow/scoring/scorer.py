"""Scoring pairs with a bundle."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.cores import usable_cores
from pairflow.registry.bundle import CHUNK_PAIRS, Bundle
from pairflow.registry.refs import resolve_ref
from pairflow.scoring.given_pairs import frame_of_pairs
from pairflow.text.pairs import TextPairs


@dataclass(frozen=True)
class Scored:
    table: pd.DataFrame
    """id, label, score, model_version, error"""
    pairs: TextPairs
    """The rows that reached the model, as it saw them."""


@dataclass(frozen=True)
class Scorer:
    bundle: Bundle
    version: str
    """The registry's version number, or the digest of a bundle that was loaded by its path."""

    @property
    def threshold(self) -> float:
        return self.bundle.calibration.threshold

    def score(self, pairs: Iterable[Sequence[str]] | pd.DataFrame) -> pd.DataFrame:
        """One row for each pair, in order: id, label, score, model_version and error."""
        rows = frame_of_pairs(pairs)
        if len(rows) <= CHUNK_PAIRS:
            table = self.score_rows(rows).table
        else:
            table = pd.concat(scored.table for scored in self.score_batches([rows]))
        table.index = pairs.index if isinstance(pairs, pd.DataFrame) else pd.RangeIndex(len(table))
        return table

    def score_batches(
        self, batches: Iterable[pd.DataFrame], threads: int | None = None
    ) -> Iterator[Scored]:
        """In order, on every core, and reading only a little ahead."""
        threads = usable_cores(threads)
        pending: deque[Future[Scored]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for batch in batches:
                for start in range(0, len(batch), CHUNK_PAIRS):
                    pending.append(pool.submit(self.score_rows, batch[start : start + CHUNK_PAIRS]))
                    if len(pending) > 2 * threads:
                        yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def score_rows(self, rows: pd.DataFrame) -> Scored:
        """`rows` has the reader's columns: id, text_a, text_b and error."""
        errors = rows["error"].to_numpy(object, copy=True, na_value=None)
        good = np.flatnonzero(np.equal(errors, None))  # type: ignore[call-overload]
        first, second = (
            rows[side].to_numpy(object)[good].tolist() for side in ("text_a", "text_b")
        )
        pairs = self.bundle.prepare(first, second)
        scores = np.full(len(rows), np.nan)
        scores[good] = self.bundle.scores(pairs)
        for which, side in (("second", pairs.b), ("first", pairs.a)):
            blank = good[pairs.texts.lengths[side] == 0]
            errors[blank], scores[blank] = f"the {which} question is blank", np.nan
        missing = np.isnan(scores)
        table = {
            "id": rows["id"].array,
            "label": pd.arrays.IntegerArray((scores >= self.threshold).astype(np.int8), missing),
            "score": pd.arrays.FloatingArray(scores, missing),
            "model_version": pd.array([self.version] * len(rows), dtype="str"),
            "error": pd.array(errors, dtype="str"),
        }
        return Scored(pd.DataFrame(table, copy=False), pairs)


def load_scorer(ref: str | int | Path, workspace: str | Path) -> Scorer:
    folder, version = resolve_ref(ref, workspace)
    bundle = Bundle.load(folder)
    return Scorer(bundle, str(version or bundle.manifest.digest[:12]))
