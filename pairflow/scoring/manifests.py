"""What nightly scoring records beside the scores: a manifest for each input, and for each run."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Self, get_args

from pydantic import BaseModel

from pairflow.data.labels import LabelKind
from pairflow.data.writer import EXTENSIONS
from pairflow.errors import InputError
from pairflow.evaluation.drift import Profile, Shift
from pairflow.settings.operations import JobName
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

FORMAT_VERSION = 2
MANIFESTS, RUNS, LAST_RUN = "_manifests", "_runs", "last-nightly.json"
_SUFFIXES = tuple(f".{format}" for format in EXTENSIONS)
LABEL_KINDS: tuple[LabelKind, ...] = get_args(LabelKind)
"""A column of each kind can hold the labels of those before it."""
REQUESTS_AT_ONCE = 8
_IDLE, _FAILED = ".idle.json", "failed"
_LONGEST_PART_BYTES = 200
# Readers of a folder skip these beginnings, and make a column of key=value.
_UNSAFE_PART = re.compile(r"^[_.]|^$|[=\\]|~[0-9a-f]{16}$")


class Record(BaseModel):
    format_version: int = FORMAT_VERSION
    run: str = ""
    """The run's start in UTC, and a random ending."""
    finished: str = ""
    inbox: str = ""
    """Relative to the workspace where it lies inside, so that it survives a move."""
    model_version: str = ""
    model_digest: str = ""
    job: JobName = "score"
    faq: str | None = None
    """As the setting named it."""
    faq_digest: str | None = None
    """The SHA-256 of its file, or on S3 its ETag."""
    rows: int = 0
    """Of the input, however many matches each has."""
    errors: int = 0
    """Rows that could not be scored."""
    matched: int = 0
    """Questions whose best entry reaches the threshold, or that are in a group."""
    cut: int = 0
    """Questions that were longer than the model sees."""
    passed_over: list[str] = []
    profile: Profile = Profile()
    drift: dict[str, Shift] = {}

    @property
    def marked_shifts(self) -> dict[str, Shift]:
        return {name: shift for name, shift in self.drift.items() if shift.marked}

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"

    @classmethod
    def read(cls, output: Folder, name: str) -> Self | None:
        if (content := output.read(name)) is None:
            return None
        try:
            fields = json.loads(content)
            if fields["format_version"] in range(1, FORMAT_VERSION + 1):
                return cls.model_validate(fields)
        except ValueError, KeyError, TypeError:
            raise InputError(f"{output.locate(name)} is not a manifest. Delete it.") from None
        raise InputError(
            f"{output.locate(name)} has format {fields['format_version']}, and this pairflow "
            f"reads formats up to {FORMAT_VERSION}. Upgrade pairflow."
        )

    @classmethod
    def read_all(cls, output: Folder, names: Iterable[str]) -> dict[str, Self]:
        """By name, without those that are gone."""
        found = at_once(lambda name: (name, cls.read(output, name)), names)
        return {name: record for name, record in found if record}


class FileManifest(Record):
    """Of an input's scores, which are whole once it is written, or of an input's failure."""

    input: str
    etag: str = ""
    """Of the input as it was read: its ETag on S3, otherwise its SHA-256."""
    stamp: str = ""
    """What a listing of the inbox showed of it then."""
    content: str = ""
    """Its SHA-256 once unpacked, by which it is known under any name."""
    scores: str | None = None
    checksum: str | None = None
    """The SHA-256 of the scores."""
    label_kind: LabelKind | None = None
    """Of the model's labels."""
    column_kind: LabelKind | None = None
    """Of the column that holds them, which all scores of an output share."""
    failure: str | None = None
    """Why the input has no scores."""

    @property
    def name(self) -> str:
        """It holds a `Listed`, so that a run reads only the manifests that it may change."""
        state = _FAILED
        if self.scores and self.label_kind and self.column_kind:
            layout = layout_code(self.scores.rpartition(".")[2], self.column_kind)
            state = f"{LABEL_KINDS.index(self.label_kind)}{layout}"
        summary = f"{short_hash(self.inbox + self.stamp)}-{short_hash(self.content)}-{state}"
        return f"{MANIFESTS}/{output_name(self.input)}.{summary}.json"


class Listed(NamedTuple):
    """What a manifest's name says of it. In format 1 it says nothing past the stamp."""

    name: str
    key: str
    """The input's `output_name`."""
    stamp: str
    """It covers the inbox's name, so that the files of a renamed inbox are recognised anew."""
    content: str = ""
    state: str = ""

    @classmethod
    def all_in(cls, output: Folder) -> list[Self]:
        names = _list_json(output, MANIFESTS)
        parts = (name.removeprefix(f"{MANIFESTS}/").rsplit(".", 2) for name in names)
        return [cls(n, p[0], *p[1].split("-")[:3]) for n, p in zip(names, parts, strict=True)]

    @property
    def failed(self) -> bool:
        return self.state == _FAILED

    @property
    def label_kind(self) -> LabelKind | None:
        return LABEL_KINDS[int(self.state[0])] if self.layout else None

    @property
    def layout(self) -> str:
        return "" if self.failed else self.state[1:]


class RunManifest(Record):
    """The totals of a run."""

    output: str = ""
    files: int = 0
    """Those that this run scored."""
    unchanged: int = 0
    failures: dict[str, str] = {}
    """Each failed input's reason."""
    error: str | None = None
    """Why the run failed as a whole."""
    last_arrival: str | None = None
    """When a run last took a new or changed file."""
    quiet_since: str | None = None
    """The last arrival or, if there was none, the first run."""
    silent: bool = False
    """Whether that is longer ago than nightly.silence_hours."""

    @property
    def name(self) -> str:
        is_idle = not (self.files or self.failures or self.error)
        return f"{RUNS}/{self.run}{_IDLE if is_idle else '.json'}"


def list_runs(
    workspace: Workspace, output: str | None = None, *, last: int | None = None, idle: bool = True
) -> list[RunManifest]:
    """The runs' records, oldest first. Only those that are asked for are read."""
    folder = _output_folder(workspace, output)
    names = [name for name in _list_json(folder, RUNS) if idle or not name.endswith(_IDLE)]
    return list(RunManifest.read_all(folder, names[::-1][:last][::-1]).values())


def last_run(workspace: Workspace) -> RunManifest | None:
    """The workspace's own copy, which is there even if the run could not reach its output."""
    return RunManifest.read(Folder(str(workspace.runtime)), LAST_RUN)


def list_manifests(workspace: Workspace, output: str | None = None) -> list[FileManifest]:
    """The manifest of each input, by name: that of its failure if it has earlier scores too."""
    folder = _output_folder(workspace, output)
    listed = sorted(Listed.all_in(folder), key=lambda each: each.failed)
    names = {each.key: each.name for each in listed}.values()
    return sorted(FileManifest.read_all(folder, names).values(), key=lambda each: each.input)


def output_name(input_name: str) -> str:
    """The input's own name, unless that is too long, leaves the folder or misleads readers."""
    *folders, file = printable(input_name).split("/")
    # A folder called a.parquet could stand where the scores of a belong.
    parts = [_safe_part(part, part.endswith(_SUFFIXES)) for part in folders]
    return "/".join([*parts, _safe_part(file)])


def layout_code(format: str, column_kind: LabelKind) -> str:
    return f"{LABEL_KINDS.index(column_kind)}{format}"


def printable(name: str) -> str:
    """Local file names need not be valid UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def at_once[Item, Result](request: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(request, items))


def _safe_part(part: str, is_unsafe: bool = False) -> str:
    if is_unsafe or _UNSAFE_PART.search(part) or len(part.encode()) > _LONGEST_PART_BYTES:
        kept = re.sub(r"[^\w.]", "-", part).lstrip("_.")[:40]
        return f"{kept}~{short_hash(part)}"
    return part


def _output_folder(workspace: Workspace, output: str | None) -> Folder:
    return Folder.at(output or workspace.locate(workspace.settings.nightly.output))


def _list_json(output: Folder, subfolder: str) -> list[str]:
    names = (entry.name for entry in (output / subfolder).entries())
    return [f"{subfolder}/{name}" for name in names if name.endswith(".json")]
