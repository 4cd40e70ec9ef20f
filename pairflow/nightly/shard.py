"""Scoring some of an inbox's files, and publishing their scores and manifests as one change."""

import re
import tempfile
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from pairflow.errors import InputError, PairflowError, describe_unexpected
from pairflow.nightly.inbox import Places, Survey, content_digests
from pairflow.nightly.job import Job
from pairflow.nightly.journal import Change, finish_changes
from pairflow.nightly.layout import Layout
from pairflow.registry.history import now
from pairflow.scoring.manifests import (
    REQUESTS_AT_ONCE,
    FileManifest,
    Listed,
    Record,
    output_name,
    printable,
    short_hash,
)
from pairflow.scoring.scorer import Scorer
from pairflow.storage.folders import Entry
from pairflow.storage.lease import Lease

_SHARD_FILES = 200
SHARD_BYTES = 16 << 20


@dataclass(frozen=True)
class Run:
    """What all the shards of one run share."""

    name: str
    places: Places
    lease: Lease
    layout: Layout
    job: Job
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


def find_pending(survey: Survey, rescore_with: Record | None = None) -> list[Pending]:
    """The new and changed files, in an output that has been aligned.

    Given a run's record, also the files that failed, or that had another model or FAQ.
    """
    current, by_key = survey.current(), defaultdict(list)
    for each in survey.listed:
        by_key[each.key].append(each)
    again = set()
    if rescore_with:
        used = rescore_with.model_digest, rescore_with.faq_digest
        for each, manifest in survey.read(current).items():
            if manifest.failure or (manifest.model_digest, manifest.faq_digest) != used:
                again.add(each.key)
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
        if not shards or len(shards[-1]) == most_files or size + file.entry.size > SHARD_BYTES:
            shards.append([])
            size = 0
        shards[-1].append(file)
        size += file.entry.size
    return shards


def shard_name(files: list[Pending]) -> str:
    return short_hash(printable(files[0].entry.name))


@dataclass
class Copy:
    """An input as it was at one moment, and what becomes of it."""

    file: Pending
    path: Path
    scores: Path
    unscored: FileManifest
    manifest: FileManifest
    first_fault: str = ""

    def note_fault(self, rows: pd.DataFrame) -> pd.DataFrame:
        if not self.first_fault and (at := rows["error"].first_valid_index()) is not None:
            cause = re.sub(r"(?s) \(column .*\)", "", rows["error"][at])  # it quotes a header
            self.first_fault = f" Line {rows['line'][at]}: {cause}."
        return rows

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        """An error that is the file's own fails only the file."""
        try:
            yield
        except InputError as error:
            self.fail(str(error))
        except PairflowError, OSError, MemoryError:
            raise  # the machine's trouble
        except Exception as error:
            self.fail(describe_unexpected(error))

    def fail_if_mostly_bad(self) -> None:
        if (manifest := self.manifest).errors > manifest.rows / 2:
            share = f"{manifest.errors:,} of its {manifest.rows:,} rows"
            self.fail(f"{manifest.input}: {share} cannot be scored.{self.first_fault}")

    def fail(self, cause: str) -> None:
        cause = printable(cause.replace(str(self.path), self.manifest.input))
        self.manifest = self.unscored.model_copy(update={"failure": cause})


@dataclass(frozen=True)
class ShardScorer(ABC):
    run: Run
    scorer: Scorer
    count_rows: Callable[[int], None] = lambda rows: None
    model_turn: threading.Lock = field(default_factory=threading.Lock)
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
            for copy in self.score_copies(copies):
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

    def _fetch(self, file: Pending, change: Change, outcome: Outcome) -> Copy | None:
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
        self.run.job.sign(manifest)
        with suppress(InputError):  # reading it reports why
            manifest.content = content_digests(str(path))[0]
        return Copy(file, path, change.new_file(), manifest, manifest.model_copy())

    @abstractmethod
    def score_copies(self, copies: Iterable[Copy]) -> Iterator[Copy]:
        """Each copy, once its scores are written or it has failed."""
