"""The place on S3 through which a run's files reach workers on other machines, and return."""

import hashlib
import os
import socket
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from pairflow.errors import InputError, PairflowError
from pairflow.storage.files import atomic_write, is_remote, open_binary
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace


@dataclass(frozen=True)
class Machine:
    """What a worker lends to a job."""

    folder: Path
    threads: int


@contextmanager
def open_exchange(
    workspace: Workspace, purpose: str, output: Folder | None = None
) -> Iterator[Folder]:
    """An empty prefix. It is cleared afterwards, with what this workspace's killed runs left."""
    home = ascii((socket.gethostname(), str(workspace.folder), purpose))
    name = f"{purpose}-{hashlib.sha256(home.encode()).hexdigest()[:12]}"
    ours = Folder.at(_root(workspace, output)) / name
    try:
        yield ours / uuid.uuid4().hex
    finally:
        with suppress(PairflowError):  # the next run clears it
            for entry in ours.entries():
                ours.delete(entry.name)


def send(location: str, paths: Mapping[str, Path]) -> None:
    """Files and folders, under these names, as one object: it arrives whole or not at all."""
    with atomic_write(location) as file, ZipFile(file, "w", strict_timestamps=False) as archive:
        for name, path in paths.items():
            archive.write(path, name)
            for parent, folders, files in os.walk(path, followlinks=True):
                for member in (Path(parent, child) for child in folders + files):
                    archive.write(member, name / member.relative_to(path))


def receive(location: str, folder: Path) -> None:
    """Unlike tarfile, zipfile never makes a link, sets a mode or writes outside the folder."""
    with open_binary(location) as file, ZipFile(file) as archive:
        archive.extractall(folder)


def _root(workspace: Workspace, output: Folder | None) -> str:
    settings = workspace.settings
    if settings.compute.exchange:
        return settings.compute.exchange
    for prefix in (
        settings.registry.bundles,
        output.location if output else settings.nightly.output,
    ):
        if prefix and is_remote(prefix):
            return Folder.at(prefix).locate("_exchange")
    raise InputError(
        "The workers of compute.scheduler get their data through S3. "
        "Set compute.exchange to an s3:// prefix."
    )
