"""A registry's versions, and a note of them that spares readers from loading MLflow."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from pairflow.bundles.transfer import cached_bundle
from pairflow.errors import InputError, PairflowError
from pairflow.storage.files import is_remote
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

ALIASES = ("champion", "fast")
NO_MODEL = "The registry has no model yet. Run `pairflow train` first."
DATABASE_FILE = "mlflow.db"
BUNDLES = "bundles"
_NOTE_FILE = "versions.json"


@dataclass(frozen=True)
class Version:
    number: int
    candidate: str | None
    valid: dict[str, float]
    """The validation metric by which it was selected."""
    aliases: list[str]
    created: str
    digest: str
    source: str
    """An s3:// address, or a path that starts at the registry's folder."""

    @property
    def figures(self) -> str:
        return " ".join(f"{name} {value:.3f}" for name, value in self.valid.items())

    def bundle_folder(self, workspace: Workspace) -> Path:
        local = workspace.registry / BUNDLES
        if is_remote(self.source):
            return cached_bundle(Folder.at(self.source), self.digest, local)
        return local / self.digest


def find_version(versions: list[Version], ref: str) -> Version:
    if not versions:
        raise InputError(NO_MODEL)
    for version in versions:
        if ref in (str(version.number), *version.aliases):
            return version
    aliases = ", ".join(alias for version in versions for alias in version.aliases)
    raise InputError(
        f"The registry has no model {ref}. Give an alias ({aliases or 'none is set'}), a "
        "version from `pairflow models list`, or the path of a bundle."
    )


class _Note(BaseModel):
    format_version: Literal[1] = 1
    state: str
    versions: list[Version]


def noted_versions(workspace: Workspace) -> list[Version] | None:
    """None unless the database is, byte for byte, the one that they were read from."""
    with suppress(OSError, ValueError):
        note = _Note.model_validate_json((workspace.registry / _NOTE_FILE).read_bytes())
        if note.state == _state(workspace):
            return note.versions
    return None


def note_versions(workspace: Workspace, read: Callable[[], list[Version]]) -> None:
    with suppress(OSError, PairflowError):  # a read-only workspace does without
        if noted_versions(workspace) is None and (state := _state(workspace)):
            note = _Note(state=state, versions=read())
            if state == _state(workspace):
                Folder(str(workspace.registry)).write(_NOTE_FILE, note.model_dump_json().encode())


def _state(workspace: Workspace) -> str | None:
    """Of the database with any journal beside it. A server's cannot be known from here."""
    settings = workspace.settings.registry
    if settings.tracking_uri:
        return None
    state = hashlib.sha256(settings.model_name.encode())
    for path in sorted(workspace.registry.glob(f"{DATABASE_FILE}*")):
        state.update(path.read_bytes())
    return state.hexdigest()
