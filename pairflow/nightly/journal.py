"""Changing many files of the output as one: after a kill, the next run finishes the change."""

import json
import tempfile
import uuid
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from pairflow.errors import InputError
from pairflow.scoring.manifests import FORMAT_VERSION, FileManifest, at_once
from pairflow.storage.lease import Lease

_JOURNAL, _STEPS = "_journal", "steps.json"


@dataclass
class Change:
    """Its new files wait in `folder`, which holds nothing else."""

    folder: Path
    _deletions: list[list[str]] = field(default_factory=list)
    _uploads: list[list[tuple[str, str]]] = field(default_factory=list)

    def new_file(self) -> Path:
        return self.folder / uuid.uuid4().hex

    def delete(self, *names: str | None) -> None:
        """In this order, and before any upload, so that no row is ever there twice."""
        self._deletions.append(list(filter(None, names)))

    def add(self, manifest: FileManifest, scores: Path | None) -> None:
        (path := self.new_file()).write_bytes(manifest.to_bytes())
        first = [(manifest.scores, scores.name)] if manifest.scores and scores else []
        self._uploads.append([*first, (manifest.name, path.name)])

    def write(self, name: str, content: bytes) -> None:
        (path := self.new_file()).write_bytes(content)
        self._uploads.append([(name, path.name)])

    def commit(self, lease: Lease, name: str) -> None:
        """The whole change goes into the journal as one file, and is then carried out."""
        if not self._deletions and not self._uploads:
            return
        steps = {"delete": self._deletions, "upload": self._uploads}
        with zipfile.ZipFile(packed := self.new_file(), "w") as archive:
            archive.writestr(_STEPS, json.dumps(steps | {"format_version": FORMAT_VERSION}))
            for _, file in (upload for group in self._uploads for upload in group):
                archive.write(self.folder / file, file)
        lease.confirm()
        lease.folder.upload(f"{_JOURNAL}/{name}", packed)
        _carry_out(lease, name, self.folder, steps)


def finish_changes(lease: Lease, scratch: Path, name: str | None = None) -> None:
    """The named one, or else all that the journal holds."""
    journal = lease.folder / _JOURNAL
    for each in [name] if name else [entry.name for entry in journal.entries()]:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            if each.startswith(".") or not journal.fetch(each, packed := Path(folder, "packed")):
                continue
            with zipfile.ZipFile(packed) as archive:
                archive.extractall(folder)
            steps = json.loads(Path(folder, _STEPS).read_bytes())
            if steps["format_version"] != FORMAT_VERSION:
                raise InputError(f"{journal.locate(each)} is of a newer format. Upgrade pairflow.")
            _carry_out(lease, each, Path(folder), steps)


def _carry_out(lease: Lease, name: str, folder: Path, steps: dict) -> None:
    """It can be repeated from the start, however far it got."""

    def delete(names: list[str]) -> None:
        for target in names:
            lease.confirm()
            lease.folder.delete(target)

    def upload(files: list[tuple[str, str]]) -> None:
        for target, file in files:
            lease.confirm()
            lease.folder.upload(target, folder / file)

    at_once(delete, steps["delete"])
    at_once(upload, steps["upload"])
    delete([f"{_JOURNAL}/{name}"])
