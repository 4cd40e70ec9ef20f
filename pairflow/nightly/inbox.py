"""Which of an inbox's files need scoring, divided into shards."""

import re
from dataclasses import dataclass
from pathlib import Path

from pairflow.errors import InputError
from pairflow.scoring.manifests import (
    FileManifest,
    manifest_name,
    manifests_by_output_name,
    output_name,
)
from pairflow.storage.files import fingerprint
from pairflow.storage.folders import Entry, Folder

# Hidden files, uploads under way, and what Office and Spark leave beside their files.
_NOT_AN_INPUT = re.compile(
    r"(^|/)(\.(?!\.?/)|~\$|_SUCCESS$|_temporary/)|\.(part|filepart|tmp|crdownload)$"
)
_SHARD_FILES = 200
_SHARD_BYTES = 16 << 20


@dataclass(frozen=True)
class Pending:
    entry: Entry
    outdated: list[str]
    """The manifests that its new one replaces."""


def check_folders(inbox: Folder, output: Folder) -> None:
    if output.holds(inbox.location):
        raise InputError(
            f"The inbox {inbox.location} is within the output {output.location}, where scores "
            "could overwrite inputs. Choose another output."
        )
    if not inbox.is_remote and not Path(inbox.location).is_dir():
        raise InputError(
            f"The inbox {inbox.location} is not a folder. Create it and put pair files in it, "
            "or name another with --inbox or nightly.inbox."
        )


def find_pending(
    inbox: Folder, output: Folder, rescore_with: str | None
) -> tuple[list[Pending], int]:
    """The new and changed files, and the number of others.

    Given a model's digest, also the files that failed or that another model scored.
    """
    entries = [
        entry
        for entry in inbox.entries()
        if not _NOT_AN_INPUT.search(entry.name) and not output.holds(inbox.locate(entry.name))
    ]
    manifests = manifests_by_output_name(output)
    files = [Pending(entry, manifests.get(output_name(entry.name), [])) for entry in entries]
    new = [file for file in files if len(file.outdated) != 1]
    doubtful = [
        file
        for file in files
        if len(file.outdated) == 1
        and (rescore_with or file.outdated[0] != manifest_name(file.entry.name, file.entry.stamp))
    ]
    recorded = FileManifest.read_all(output, [file.outdated[0] for file in doubtful])
    changed = [
        file
        for file, manifest in zip(doubtful, recorded, strict=True)
        if not manifest
        or (rescore_with and (manifest.failure or manifest.model_digest != rescore_with))
        or not _has_content(inbox, file.entry, manifest.etag)
    ]
    pending = sorted(new + changed, key=lambda file: file.entry.name)
    return pending, len(files) - len(pending)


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


def _has_content(inbox: Folder, entry: Entry, etag: str) -> bool:
    """A local file that was only touched or moved has a new stamp, but has not changed."""
    if inbox.is_remote:
        return entry.stamp == etag
    try:
        return fingerprint(inbox.locate(entry.name)) == etag
    except InputError:  # its shard reports why
        return False
