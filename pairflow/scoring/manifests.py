"""What nightly scoring records beside the scores: a manifest for each input, and for each run."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from pydantic import BaseModel

from pairflow.errors import InputError
from pairflow.evaluation.drift import Profile, Shift
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

FORMAT_VERSION = 1
# Readers of Parquet folders pass over names that start with an underscore.
MANIFESTS, RUNS = "_manifests", "_runs"
REQUESTS_AT_ONCE = 8
_LONGEST_PART_BYTES = 200


class Record(BaseModel):
    format_version: int = FORMAT_VERSION
    run: str
    """The run's start in UTC, and a random ending."""
    finished: str
    inbox: str
    model_version: str
    model_digest: str
    rows: int = 0
    errors: int = 0
    """Rows that have no score."""
    profile: Profile = Profile()
    drift: dict[str, Shift] = {}

    @property
    def marked_shifts(self) -> dict[str, Shift]:
        return {name: shift for name, shift in self.drift.items() if shift.marked}

    def write(self, output: Folder, name: str) -> None:
        output.write(name, self.model_dump_json(indent=2).encode() + b"\n")

    @classmethod
    def read(cls, output: Folder, name: str) -> Self | None:
        if (content := output.read(name)) is None:
            return None
        try:
            fields = json.loads(content)
            if fields["format_version"] == FORMAT_VERSION:
                return cls.model_validate(fields)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{output.locate(name)} is not a manifest. Delete it.") from None
        raise InputError(
            f"{output.locate(name)} has format {fields['format_version']}, and this pairflow "
            f"reads format {FORMAT_VERSION}. Upgrade pairflow."
        )

    @classmethod
    def read_all(cls, output: Folder, names: list[str]) -> list[Self | None]:
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            return list(pool.map(lambda name: cls.read(output, name), names))


class FileManifest(Record):
    """Written last: the scores that it names are whole."""

    input: str
    etag: str
    """Of the input as it was read: its ETag on S3, otherwise its SHA-256."""
    scores: str | None = None
    checksum: str | None = None
    """The SHA-256 of the scores."""
    failure: str | None = None
    """Why the input has no scores."""


class RunManifest(Record):
    """The totals of a run that had work to do."""

    output: str
    files: int
    """Those that this run scored."""
    unchanged: int
    failures: dict[str, str]
    """Each failed input's reason."""


def list_runs(workspace: Workspace, output: str | None = None) -> list[RunManifest]:
    """Each nightly run's volume and drift, oldest first."""
    folder = Folder.at(output or workspace.locate(workspace.settings.nightly.output))
    return list(filter(None, RunManifest.read_all(folder, _list_json(folder, RUNS))))


def list_manifests(workspace: Workspace, output: str | None = None) -> list[FileManifest]:
    """The manifest of each input, by name."""
    folder = Folder.at(output or workspace.locate(workspace.settings.nightly.output))
    return list(filter(None, FileManifest.read_all(folder, _list_json(folder, MANIFESTS))))


def manifest_name(input_name: str, stamp: str) -> str:
    """With the input's stamp in the name, one listing shows which inputs are done."""
    return f"{MANIFESTS}/{output_name(input_name)}.{_short_hash(stamp)}.json"


def manifests_by_output_name(output: Folder) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in _list_json(output, MANIFESTS):
        found.setdefault(name.removeprefix(f"{MANIFESTS}/").rsplit(".", 2)[0], []).append(name)
    return found


def output_name(input_name: str) -> str:
    """The input's own name, unless that would be too long or would lead out of the folder."""
    return "/".join(map(_safe_part, input_name.split("/")))


def printable(name: str) -> str:
    """Local file names need not be valid UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def _safe_part(part: str) -> str:
    fits = printable(part) == part and len(part.encode()) <= _LONGEST_PART_BYTES
    if fits and part not in ("", ".", "..") and "\\" not in part:
        return part
    kept = "".join(character for character in part if character.isalnum())[:40]
    return f"{kept}~{_short_hash(part)}"


def _short_hash(text: str) -> str:
    return hashlib.sha256(printable(text).encode()).hexdigest()[:16]


def _list_json(output: Folder, subfolder: str) -> list[str]:
    names = (entry.name for entry in (output / subfolder).entries())
    return [f"{subfolder}/{name}" for name in names if name.endswith(".json")]
