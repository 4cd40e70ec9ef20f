"""Scoring a shard's files of pairs, and noting how they differ from the model's own."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd

from pairflow.data.kept import Keep
from pairflow.data.reader import BATCH_ROWS, open_pairs
from pairflow.evaluation.drift import Profile, Reference
from pairflow.nightly.shard import Copy, ShardScorer

Batch = tuple[pd.DataFrame, np.ndarray]
"""Rows of scores and, for each, what drift observes and then how many of its texts were cut."""


@dataclass(frozen=True, kw_only=True)
class PairScorer(ShardScorer):
    reference: Reference

    def score_copies(self, copies: Iterable[Copy]) -> Iterator[Copy]:
        """A long file streams through alone. Short ones share batches, which is far quicker."""
        short: list[tuple[Copy, pd.DataFrame]] = []
        for copy in copies:
            if (rows := self._read_or_stream(copy)) is None:
                yield copy
                continue
            short.append((copy, rows))
            if sum(len(rows) for _, rows in short) >= BATCH_ROWS:
                yield from self._score_together(short)
                short = []
        if short:
            yield from self._score_together(short)

    def _read_or_stream(self, copy: Copy) -> pd.DataFrame | None:
        """The rows of a short file. Any other is dealt with here."""
        keep, columns = self.run.places.keep, self.run.layout.columns
        read = Keep(None) if keep else keep
        with (
            copy.failing_alone(),
            open_pairs(str(copy.path), self.run.job.read, labelled=False, keep=read) as opened,
        ):
            batches = (copy.note_fault(columns.keeping(rows, keep)) for rows in opened)
            if len(first := list(islice(batches, 2))) != 1:
                with self.model_turn:
                    self._write(copy, self.score_rows(chain(first, batches)))
            copy.manifest.passed_over = [*opened.passed_over, *columns.lacking(opened.kept, keep)]
            return first[0] if len(first) == 1 else None
        return None

    def _score_together(self, files: list[tuple[Copy, pd.DataFrame]]) -> Iterator[Copy]:
        joined = pd.concat([rows for _, rows in files], ignore_index=True)
        with self.model_turn:
            tables, observations = zip(*self.score_rows([joined]), strict=True)
        table, observed = pd.concat(tables), np.concatenate(observations)
        start = 0
        for copy, rows in files:
            part = slice(start, start + len(rows))
            self._write(copy, [(table.iloc[part], observed[part])])
            start = part.stop
            yield copy

    def score_rows(self, batches: Iterable[pd.DataFrame]) -> Iterator[Batch]:
        for scored in self.scorer.score_batches(batches, self.run.threads):
            levels = self.scorer.task.levels(scored.scores)
            seen = self.reference.observe(scored.pairs, levels, self.scorer.threshold)
            seen = np.column_stack([seen, scored.pairs.cut_in_each()])
            observed = np.full((len(scored.table), seen.shape[1]), np.nan)
            observed[scored.table["score"].notna().to_numpy()] = seen
            self.count_rows(len(scored.table))
            yield scored.table, observed

    def _write(self, copy: Copy, batches: Iterable[Batch]) -> None:
        manifest = copy.manifest

        def tables() -> Iterator[pd.DataFrame]:
            for table, observed in batches:
                manifest.profile = Profile.total([manifest.profile, Profile.of(observed[:, :-1])])
                manifest.cut += int(np.nansum(observed[:, -1]))
                yield table

        self.run.layout.write(tables(), copy.scores, manifest)
        manifest.drift = self.reference.compare(manifest.profile)
        if not manifest.rows:
            copy.fail(f"{manifest.input} holds no pairs.")
        else:
            copy.fail_if_mostly_bad()
