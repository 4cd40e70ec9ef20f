"""Scoring pairs with a bundle."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pairflow.bundles.bundle import Bundle
from pairflow.data.given import frame_of_pairs
from pairflow.data.kept import NOTHING, Keep, with_kept
from pairflow.errors import InputError
from pairflow.pair_tasks.task import Predictions, Task
from pairflow.process import map_in_order, usable_cores
from pairflow.progress import Watch, unwatched
from pairflow.registry.refs import resolve_ref
from pairflow.settings.reading import ReadSettings
from pairflow.text.pairs import TextPairs
from pairflow.workspace import expand_home, read_settings


@dataclass(frozen=True)
class Scored:
    table: pd.DataFrame
    """id, label, score, model_version, error, and what was kept"""
    pairs: TextPairs
    """The rows that have a score, as the model saw them."""
    scores: np.ndarray
    """Theirs, in the task's own form."""


@dataclass(frozen=True)
class Scorer:
    bundle: Bundle
    folder: Path
    version: str
    """The registry's version number, or the digest of a bundle that was loaded by its path."""
    read: ReadSettings = field(default_factory=ReadSettings)
    """The `read:` settings of the workspace that the model was loaded from."""
    champion_of: Path | None = None
    """That workspace, if the model was asked for as its champion."""
    chosen_threshold: float | None = None
    """In place of the bundle's."""

    @classmethod
    def load(cls, ref: str | int | Path, workspace: str | Path) -> Self:
        if not isinstance(ref, str | Integral | PathLike) or not isinstance(
            workspace, str | PathLike
        ):
            raise InputError("Name the model by alias, version or path, and the workspace by path.")
        folder, version = resolve_ref(ref, workspace)
        bundle, home = Bundle.load(folder), expand_home(workspace).resolve()
        # A bundle's path needs no workspace, and the current folder's params.yaml may be anybody's.
        read = ReadSettings() if version is None and workspace == "." else read_settings(home)
        name = bundle.manifest.version_name(version)
        return cls(bundle, folder.resolve(), name, read, home if ref == "champion" else None)

    def __repr__(self) -> str:
        return f"<pairflow {self.task.name} model {self.version}: {self.bundle.manifest.name}>"

    @property
    def task(self) -> Task:
        return self.bundle.task

    @property
    def threshold(self) -> float | None:
        """None unless the labels are yes or no."""
        chosen = self.chosen_threshold
        return self.bundle.calibration.threshold if chosen is None else chosen

    def at_threshold(self, threshold: float | None) -> Self:
        """The same model, saying yes from this score up. None leaves it as it is."""
        if threshold is None:
            return self
        if not self.task.is_binary:
            raise InputError(f"A {self.task.name} model has no threshold. Leave it out.")
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise InputError(f"The threshold must be a number from 0 to 1, not {threshold!r}.")
        return replace(self, chosen_threshold=float(threshold))

    def score_given(
        self,
        pairs: Iterable[Sequence[str]] | pd.DataFrame,
        settings: ReadSettings | None = None,
        keep: Keep = NOTHING,
    ) -> pd.DataFrame:
        """One row for each pair, in order: id, label, score, model_version and error."""
        rows = frame_of_pairs(pairs, settings or self.read, keep)
        if len(rows) <= self.bundle.chunk_pairs:
            table = self.score_rows(rows).table
        else:
            table = pd.concat(scored.table for scored in self.score_batches([rows]))
        table.index = pairs.index if isinstance(pairs, pd.DataFrame) else pd.RangeIndex(len(table))
        return table

    def score_batches(
        self, batches: Iterable[pd.DataFrame], threads: int | None = None
    ) -> Iterator[Scored]:
        """In order, on every core, and reading only a little ahead."""
        size = self.bundle.chunk_pairs
        chunks = (rows[at : at + size] for rows in batches for at in range(0, len(rows), size))
        return map_in_order(self.score_rows, chunks, usable_cores(threads))

    def predict_labelled(self, labelled: pd.DataFrame, watch: Watch = unwatched) -> Predictions:
        """For those rows of text_a, text_b and label in which no text is blank."""
        return self.predict_prepared(self.prepare(labelled), labelled["label"], watch)

    def predict_prepared(self, pairs: TextPairs, labels: pd.Series, watch: Watch) -> Predictions:
        filled = np.flatnonzero(pairs.filled)
        scores = self.bundle.scores_in_chunks(pairs.take(filled), usable_cores(), watch)
        targets = self.task.targets(labels.iloc[filled])
        return Predictions(self.task, targets, pairs.a[filled], scores, self.threshold)

    def task_scores(self, rows: pd.DataFrame) -> np.ndarray:
        """Of rows with text_a and text_b, in the task's own form."""
        return self.bundle.scores_in_chunks(self.prepare(rows), usable_cores(), unwatched)

    def prepare(self, rows: pd.DataFrame) -> TextPairs:
        return self.bundle.prepare(rows["text_a"].tolist(), rows["text_b"].tolist())

    def score_rows(self, rows: pd.DataFrame) -> Scored:
        """`rows` has the reader's columns: id, text_a, text_b and error."""
        errors = rows["error"].to_numpy(object, copy=True, na_value=None)
        good = np.flatnonzero(np.equal(errors, None))
        first, second = (
            rows[side].to_numpy(object)[good].tolist() for side in ("text_a", "text_b")
        )
        pairs = self.bundle.prepare(first, second)
        for which, side in (("second", pairs.b), ("first", pairs.a)):
            errors[good[pairs.texts.lengths[side] == 0]] = f"the {which} question is blank"
        filled = pairs.filled
        pairs = TextPairs(pairs.texts, pairs.a[filled], pairs.b[filled])
        scores = self.bundle.scores(pairs)
        labels, shown = self.task.columns(scores, self.threshold)
        places = np.full(len(rows), -1)
        places[good[filled]] = np.arange(len(pairs))
        table = {
            "id": rows["id"].array,
            "label": labels.take(places, allow_fill=True),
            "score": pd.array(shown, dtype="Float64").take(places, allow_fill=True),
            "model_version": pd.array([self.version] * len(rows), dtype="str"),
            "error": pd.array(errors, dtype="str"),
        }
        return Scored(with_kept(pd.DataFrame(table, copy=False), rows), pairs, scores)
