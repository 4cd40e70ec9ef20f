"""Scoring some of an inbox's files, and publishing their scores and manifests as one change."""

import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.data.kept import Keep
from pairflow.data.reader import BATCH_ROWS, open_pairs
from pairflow.errors import InputError, PairflowError, describe_unexpected
from pairflow.evaluation.drift import Profile, Reference
from pairflow.nightly.inbox import Places, Survey, content_digests
from pairflow.nightly.journal import Change, finish_changes
from pairflow.nightly.kept import keeping, lacking
from pairflow.nightly.layout import Layout
from pairflow.registry.history import now
from pairflow.scoring.manifests import (
    REQUESTS_AT_ONCE,
    FileManifest,
    Listed,
    output_name,
    printable,
    short_hash,
)
from pairflow.scoring.scorer import Scorer
from pairflow.settings.reading import ReadSettings
from pairflow.storage.folders import Entry
from pairflow.storage.lease import Lease

Batch = tuple[pd.DataFrame, np.ndarray]
"""Rows of scores and, for each, what drift observes and then how many of its texts were cut."""

_SHARD_FILES = 200
_SHARD_BYTES = 16 << 20


@dataclass(frozen=True)
class Run:
    """What all the shards of one run share."""

    name: str
    places: Places
    lease: Lease
    layout: Layout
    read: ReadSettings
    threads: int | None


@dataclass(frozen=True)
class Pending:
    entry: Entry
    earlier: list[Listed]
    """The manifests under its name."""
    is_new: bool


@dataclass
class Outcome:
    manifests: list[FileManifest] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    """Why each of these inputs is left for the next run, with no manifest."""


def find_pending(survey: Survey, rescore_with: str | None) -> list[Pending]:
    """The new and changed files, in an output that has been aligned.

    Given a model's digest, also the files that failed or that another model scored.
    """
    current, by_key = survey.current(), defaultdict(list)
    for each in survey.listed:
        by_key[each.key].append(each)
    manifests = survey.read(current if rescore_with else [])
    again = {
        each.key for each, m in manifests.items() if m.failure or m.model_digest != rescore_with
    }
    done = {each.key for each in current}
    return [
        Pending(entry, by_key[key], key not in done)
        for key, entry in survey.files.items()
        if key in again or key not in done
    ]


def into_shards(files: list[Pending], workers: int) -> list[list[Pending]]:
    """Large enough that small files share batches, and enough of them for every worker."""
    most_files = min(_SHARD_FILES, -(-len(files) // workers))
    shards: list[list[Pending]] = []
    size = 0
    for file in files:
        if not shards or len(shards[-1]) == most_files or size + file.entry.size > _SHARD_BYTES:
            shards.append([])
            size = 0
        shards[-1].append(file)
        size += file.entry.size
    return shards


def shard_name(files: list[Pending]) -> str:
    return short_hash(printable(files[0].entry.name))


@dataclass
class _Copy:
    """An input as it was at one moment, and what becomes of it."""

    file: Pending
    path: Path
    scores: Path
    unscored: FileManifest
    manifest: FileManifest
    first_fault: str = ""

    def noting_faults(self, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for rows in batches:
            if not self.first_fault and (at := rows["error"].first_valid_index()) is not None:
                cause = re.sub(r"(?s) \(column .*\)", "", rows["error"][at])  # it quotes a header
                self.first_fault = f" Line {rows['line'][at]}: {cause}."
            yield rows

    def fail(self, cause: str) -> None:
        cause = printable(cause.replace(str(self.path), self.manifest.input))
        self.manifest = self.unscored.model_copy(update={"failure": cause})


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
        outcome, name = Outcome(), shard_name(files)
        if resume:
            finish_changes(self.run.lease, scratch, name)
            files = self._unfinished(files, outcome)
        with (
            tempfile.TemporaryDirectory(dir=scratch) as folder,
            ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool,
        ):
            change = Change(Path(folder))
            copies = filter(None, pool.map(lambda file: self._fetch(file, change, outcome), files))
            for copy in self._score_copies(copies):
                manifest = copy.manifest
                manifest.finished = now()
                # A failure replaces only a failure, so the earlier scores stay.
                change.delete(*(m.name for m in copy.file.earlier if manifest.scores or m.failed))
                change.add(manifest, copy.scores)
                outcome.manifests.append(manifest)
            change.commit(self.run.lease, name)
        return outcome

    def _unfinished(self, files: list[Pending], outcome: Outcome) -> list[Pending]:
        output, keys = self.run.places.output, {output_name(file.entry.name) for file in files}
        names = [each.name for each in Listed.all_in(output) if each.key in keys]
        found = FileManifest.read_all(output, names).values()
        outcome.manifests += [manifest for manifest in found if manifest.run == self.run.name]
        finished = {manifest.input for manifest in outcome.manifests}
        return [file for file in files if printable(file.entry.name) not in finished]

    def _fetch(self, file: Pending, change: Change, outcome: Outcome) -> _Copy | None:
        places, name, path = self.run.places, printable(file.entry.name), change.new_file()
        try:
            for each in file.earlier:
                earlier = FileManifest.read(places.output, each.name)
                if earlier and earlier.inbox != places.inbox_name:
                    raise InputError(
                        f"its scores would overwrite those of {earlier.inbox}/{name}. "
                        "Give each inbox its own output."
                    )
            state = places.inbox.fetch(file.entry.name, path)
        except InputError as error:  # mending a permission changes no ETag, so record nothing
            outcome.left[name] = printable(str(error))
            return None
        if not state:
            return None
        manifest = FileManifest(
            run=self.run.name,
            inbox=places.inbox_name,
            input=name,
            stamp=state[0],
            etag=state[1],
            content=state[1],
            label_kind=self.scorer.task.label_kind,
            model_version=self.scorer.version,
            model_digest=self.scorer.bundle.manifest.digest,
        )
        with suppress(InputError):  # reading it reports why
            manifest.content = content_digests(str(path))[0]
        return _Copy(file, path, change.new_file(), manifest, manifest.model_copy())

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
        keep = self.run.places.keep
        read = Keep(None) if keep else keep
        try:
            with open_pairs(str(copy.path), self.run.read, labelled=False, keep=read) as opened:
                batches = copy.noting_faults(keeping(opened, keep))
                if len(first := list(islice(batches, 2))) != 1:
                    with self._model_turn:
                        self._write(copy, self._score_rows(chain(first, batches)))
                copy.manifest.passed_over = [*opened.passed_over, *lacking(opened, keep)]
                return first[0] if len(first) == 1 else None
        except InputError as error:
            copy.fail(str(error))
        except (PairflowError, OSError, MemoryError):
            raise  # the machine's trouble, not the file's
        except Exception as error:
            copy.fail(describe_unexpected(error))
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
            seen = np.column_stack([seen, scored.pairs.cut_in_each()])
            observed = np.full((len(scored.table), seen.shape[1]), np.nan)
            observed[scored.table["score"].notna().to_numpy()] = seen
            self.count_rows(len(scored.table))
            yield scored.table, observed

    def _write(self, copy: _Copy, batches: Iterable[Batch]) -> None:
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
        elif manifest.errors > manifest.rows / 2:
            share = f"{manifest.errors:,} of its {manifest.rows:,} rows"
            copy.fail(f"{manifest.input}: {share} cannot be scored.{copy.first_fault}")
