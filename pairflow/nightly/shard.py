"""Scoring some of an inbox's files, each into its scores and then its manifest."""

import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.data.reader import BATCH_ROWS, open_pairs
from pairflow.data.writer import table_writer
from pairflow.errors import InputError, PairflowError
from pairflow.evaluation.drift import Profile, Reference
from pairflow.nightly.inbox import Pending
from pairflow.registry.history import now
from pairflow.scoring.manifests import (
    REQUESTS_AT_ONCE,
    FileManifest,
    manifest_name,
    output_name,
    printable,
)
from pairflow.scoring.scorer import Scorer
from pairflow.settings.reading import ReadSettings
from pairflow.storage.files import fingerprint
from pairflow.storage.folders import Folder
from pairflow.storage.lease import Lease

Batch = tuple[pd.DataFrame, np.ndarray]
"""Rows of scores, and what drift observes of each."""


@dataclass(frozen=True)
class Run:
    """What all the shards of one run share."""

    name: str
    inbox: Folder
    inbox_name: str
    """Relative to the workspace where it lies inside, so that it survives a move."""
    lease: Lease
    format: str
    read: ReadSettings
    threads: int | None

    @property
    def output(self) -> Folder:
        return self.lease.folder


@dataclass
class Outcome:
    manifests: list[FileManifest] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    """Why each of these inputs is left for the next run, with no manifest."""


@dataclass(frozen=True)
class _Copy:
    """An input as it was at one moment, and what becomes of it."""

    file: Pending
    path: Path
    stamp: str
    manifest: FileManifest

    @property
    def scores(self) -> Path:
        return self.path.with_suffix(".scores")


@dataclass(frozen=True)
class ShardScorer:
    run: Run
    scorer: Scorer
    reference: Reference
    count_rows: Callable[[int], None] = lambda rows: None
    _model_turn: threading.Lock = field(default_factory=threading.Lock)
    """The model uses every core, so shards take turns in it while the others read and write."""

    def score(self, files: list[Pending], scratch: Path, *, resume: bool) -> Outcome:
        """With `resume`, passes over what an earlier attempt of this run has finished."""
        outcome = Outcome()
        with (
            tempfile.TemporaryDirectory(dir=scratch) as folder,
            ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool,
        ):
            if resume:
                files = self._unfinished(files, outcome)
            paths = [Path(folder, str(number)) for number in range(len(files))]
            copies = filter(None, pool.map(lambda f, p: self._fetch(f, p, outcome), files, paths))
            publishing = [pool.submit(self._publish, copy) for copy in self._score_copies(copies)]
            try:
                outcome.manifests += [future.result() for future in publishing]
            finally:
                pool.shutdown(cancel_futures=True)
        return outcome

    def _unfinished(self, files: list[Pending], outcome: Outcome) -> list[Pending]:
        names = [manifest_name(file.entry.name, file.entry.stamp) for file in files]
        unfinished = []
        for file, found in zip(files, FileManifest.read_all(self.run.output, names), strict=True):
            if found and found.run == self.run.name:
                outcome.manifests.append(found)
            else:
                unfinished.append(file)
        return unfinished

    def _fetch(self, file: Pending, path: Path, outcome: Outcome) -> _Copy | None:
        run, name = self.run, printable(file.entry.name)
        try:
            for earlier in filter(None, (FileManifest.read(run.output, n) for n in file.outdated)):
                if earlier.inbox != run.inbox_name:
                    raise InputError(
                        f"its scores would overwrite those of {earlier.inbox}/{name}. "
                        "Give each inbox its own output."
                    )
            state = run.inbox.fetch(file.entry.name, path)
        except InputError as error:  # mending a permission changes no ETag, so record nothing
            outcome.left[name] = printable(str(error))
            return None
        if not state:
            return None
        manifest = FileManifest(
            run=run.name,
            finished="",
            inbox=run.inbox_name,
            input=name,
            etag=state[1],
            model_version=self.scorer.version,
            model_digest=self.scorer.bundle.manifest.digest,
        )
        return _Copy(file, path, state[0], manifest)

    def _score_copies(self, copies: Iterable[_Copy]) -> Iterator[_Copy]:
        """A long file streams through alone. Short ones share batches, which is far quicker."""
        short: list[tuple[_Copy, pd.DataFrame]] = []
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

    def _read_or_stream(self, copy: _Copy) -> pd.DataFrame | None:
        """The rows of a short file. Any other is dealt with here."""
        try:
            with open_pairs(str(copy.path), self.run.read, labelled=False) as opened:
                batches = iter(opened)
                first = list(islice(batches, 2))
                if len(first) == 1:
                    return first[0]
                with self._model_turn:
                    self._write(copy, self._score_rows(chain(first, batches)))
        except InputError as error:
            copy.manifest.failure = str(error).replace(str(copy.path), copy.manifest.input)
        except (PairflowError, OSError, MemoryError):
            raise  # the machine's trouble, not the file's
        except Exception as error:
            copy.manifest.failure = printable(f"{type(error).__name__}: {error}")
        return None

    def _score_together(self, files: list[tuple[_Copy, pd.DataFrame]]) -> Iterator[_Copy]:
        joined = pd.concat([rows for _, rows in files], ignore_index=True)
        with self._model_turn:
            tables, observations = zip(*self._score_rows([joined]), strict=True)
        table, observed = pd.concat(tables), np.concatenate(observations)
        start = 0
        for copy, rows in files:
            part = slice(start, start + len(rows))
            self._write(copy, [(table.iloc[part], observed[part])])
            start = part.stop
            yield copy

    def _score_rows(self, batches: Iterable[pd.DataFrame]) -> Iterator[Batch]:
        for scored in self.scorer.score_batches(batches, self.run.threads):
            levels = self.scorer.task.levels(scored.scores)
            seen = self.reference.observe(scored.pairs, levels, self.scorer.threshold)
            observed = np.full((len(scored.table), seen.shape[1]), np.nan)
            observed[scored.table["score"].notna().to_numpy()] = seen
            self.count_rows(len(scored.table))
            yield scored.table, observed

    def _write(self, copy: _Copy, batches: Iterable[Batch]) -> None:
        rows, profiles = 0, []
        with copy.scores.open("wb") as file, closing(table_writer(self.run.format, file)) as writer:
            for table, observed in batches:
                writer.write(table)
                rows += len(table)
                profiles.append(Profile.of(observed))
            if not rows:
                writer.write(self.scorer.score([]))
        manifest = copy.manifest
        manifest.profile = Profile.total(profiles)
        manifest.rows, manifest.errors = rows, rows - manifest.profile.pairs
        manifest.drift = self.reference.compare(manifest.profile)
        manifest.scores = f"{output_name(copy.file.entry.name)}.{self.run.format}"
        manifest.checksum = fingerprint(str(copy.scores))

    def _publish(self, copy: _Copy) -> FileManifest:
        """In an order that leaves no manifest beside scores that it does not describe."""
        output, manifest = self.run.output, copy.manifest
        self.run.lease.confirm()
        for name in copy.file.outdated:
            earlier = FileManifest.read(output, name)
            output.delete(name)
            if manifest.scores and earlier and earlier.scores not in (None, manifest.scores):
                output.delete(str(earlier.scores))  # in the format that was set then
        if manifest.scores:
            output.upload(manifest.scores, copy.scores)
        manifest.finished = now()
        manifest.write(output, manifest_name(copy.file.entry.name, copy.stamp))
        return manifest
