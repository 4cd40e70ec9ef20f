"""Which of an inbox's files each manifest belongs to, and so which are still to be scored.

A file is known by its stamp while that stays the same, and otherwise by its content.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pairflow.data.kept import NOTHING, Keep
from pairflow.data.lines import open_unpacked
from pairflow.errors import InputError
from pairflow.scoring.manifests import (
    FileManifest,
    Listed,
    at_once,
    output_name,
    printable,
    short_hash,
)
from pairflow.storage.files import fingerprint
from pairflow.storage.folders import Entry, Folder
from pairflow.workspace import Workspace

# Hidden files, uploads under way, and what Office and Spark leave beside their files.
_NOT_AN_INPUT = re.compile(
    r"(^|/)(\.(?!\.?/)|~\$|_SUCCESS$|_temporary(/|$))|\.(part|filepart|tmp|crdownload)$"
)


@dataclass(frozen=True)
class Places:
    inbox: Folder
    output: Folder
    inbox_name: str
    """As records give it."""
    keep: Keep = NOTHING
    """The columns that go from the one to the other."""

    @classmethod
    def of(cls, workspace: Workspace, inbox: str | None = None, output: str | None = None) -> Self:
        settings = workspace.settings.nightly
        source = Folder.at(workspace.locate(inbox or settings.inbox))
        target = Folder.at(workspace.locate(output or settings.output))
        if target.holds(source.location):
            raise InputError(
                f"The inbox {source.location} is within the output {target.location}, where "
                "scores could overwrite inputs. Choose another output."
            )
        name = printable(source.location.removeprefix(f"{workspace.folder}/"))
        return cls(source, target, name, Keep.of(settings.keep, "nightly.keep"))


@dataclass(frozen=True)
class Seen:
    """A file of the inbox whose stamp no manifest has."""

    entry: Entry
    etag: str
    digests: list[str]

    @property
    def marks(self) -> list[str]:
        """Any of these in a manifest's name means this content. Format 1 knew only the etag."""
        return [short_hash(mark) for mark in (*self.digests, self.etag) if mark]


@dataclass
class Survey:
    """The inbox beside the manifests. Making one changes nothing."""

    places: Places
    files: dict[str, Entry] = field(default_factory=dict)
    """By `output_name`."""
    unreadable: dict[str, str] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)
    listed: list[Listed] = field(default_factory=list)
    found_again: dict[Listed, Seen] = field(default_factory=dict)
    """The manifests whose input was touched, moved or packed."""
    spare: set[Listed] = field(default_factory=set)
    manifests: dict[Listed, FileManifest] = field(default_factory=dict)
    """Those that have been read."""

    @classmethod
    def take(cls, places: Places, *, download: bool = True) -> Self:
        survey = cls(places)
        survey._list_inbox()
        survey.list_manifests()
        survey._match(download)
        return survey

    def list_manifests(self) -> None:
        listed = Listed.all_in(self.places.output)
        self.listed = [each for each in listed if each.state]
        for old, manifest in self.read(each for each in listed if not each.state).items():
            manifest.content = manifest.etag
            if manifest.failure:  # format 1 quoted the file
                manifest.failure = re.sub(r"(?s)['\"].*", "…", manifest.failure)
            key, state = output_name(manifest.input), "failed" if manifest.failure else ""
            self.listed.append(Listed(old.name, key, "", short_hash(manifest.etag), state))
            self.manifests[self.listed[-1]] = self.manifests.pop(old)

    def read(self, listed: Iterable[Listed]) -> dict[Listed, FileManifest]:
        listed = list(listed)
        unread = {each.name: each for each in listed if each not in self.manifests}
        found = FileManifest.read_all(self.places.output, unread)
        self.manifests |= {unread[name]: manifest for name, manifest in found.items()}
        return {each: self.manifests[each] for each in listed if each in self.manifests}

    def current(self) -> set[Listed]:
        """The manifests of files that are as they were."""
        inbox = self.places.inbox_name
        stamps = {(key, short_hash(inbox + entry.stamp)) for key, entry in self.files.items()}
        return {each for each in self.listed if (each.key, each.stamp) in stamps}

    def _list_inbox(self) -> None:
        inbox, output = self.places.inbox, self.places.output
        if not inbox.is_remote and not Path(inbox.location).is_dir():
            raise InputError(
                f"The inbox {inbox.location} is not a folder. Create it and put the files in "
                "it, or name another with --inbox or nightly.inbox."
            )

        def is_input(name: str) -> bool:
            return not _NOT_AN_INPUT.search(name) and not output.holds(inbox.locate(name))

        def report(name: str, cause: str) -> None:
            if name.rpartition("/")[2] == "lost+found":  # on every ext4 mount, and only root's
                self.passed_over.append(f"the folder {printable(name)}, which cannot be listed")
            elif is_input(name):
                self.unreadable[printable(name)] = f"it cannot be listed: {cause}."

        self.files = {output_name(e.name): e for e in inbox.entries(report) if is_input(e.name)}

    def _match(self, download: bool) -> None:
        current = self.current()
        if not (loose := [each for each in self.listed if each not in current]):
            return
        keys = sorted(self.files.keys() - {each.key for each in current})
        seen = dict(zip(keys, at_once(lambda key: self._look(key, download), keys), strict=True))
        marks = {mark for file in seen.values() for mark in file.marks}
        scored = {each.content for each in current if not each.failed}
        wanted = marks | scored
        near = self.read(m for m in loose if m.failed or m.key in seen or m.content in wanted)
        found = self.found_again
        found |= {m: seen[m.key] for m in near if m.key in seen and m.content in seen[m.key].marks}
        foreign = {m for m, manifest in near.items() if manifest.inbox != self.places.inbox_name}
        unclaimed = [each for each in near if each not in found and each not in foreign]
        by_content = defaultdict(list)
        for each in reversed(unclaimed):
            by_content[each.content, each.failed].append(each)
        taken = {each.key for each in (*found, *foreign)}
        for file in (file for key, file in seen.items() if key not in taken):
            for failed in (False, True):
                if same := next(filter(None, (by_content[m, failed] for m in file.marks)), None):
                    found[same.pop()] = file
        holders = [file for each, file in found.items() if not each.failed]
        scored |= {mark for file in holders for mark in file.marks}
        overwritten = {output_name(file.entry.name) for file in holders}
        # A move may be a copy, a run and then a deletion, so the copy's scores are enough.
        self.spare = {
            each
            for each in unclaimed
            if each not in found
            and (each.failed or each.content in scored or each.key in overwritten)
        }

    def _look(self, key: str, download: bool) -> Seen:
        inbox, entry = self.places.inbox, self.files[key]
        location, etag = inbox.locate(entry.name), entry.stamp if inbox.is_remote else ""
        with suppress(InputError):  # scoring it reports why
            etag = etag or fingerprint(location)
            if download or not inbox.is_remote:
                return Seen(entry, etag, content_digests(location))
        return Seen(entry, etag, [])


@dataclass(frozen=True)
class Backlog:
    waiting: list[str]
    """The files that the next run will score."""
    failed: dict[str, str]
    """Why each of these files has no scores, or each of these folders cannot be listed."""


def read_backlog(workspace: Workspace) -> Backlog:
    """Takes no lock and downloads no input, so one that was gzipped on S3 counts as waiting."""
    survey = Survey.take(Places.of(workspace), download=False)
    holders = {each: survey.files[each.key] for each in survey.current()}
    holders |= {each: file.entry for each, file in survey.found_again.items()}
    failures = survey.read(each for each in holders if each.failed)
    failed = {printable(holders[each].name): str(m.failure) for each, m in failures.items()}
    waiting = set(survey.files.values()) - set(holders.values())
    return Backlog(
        sorted(printable(entry.name) for entry in waiting),
        dict(sorted((failed | survey.unreadable).items())),
    )


def content_digests(location: str) -> list[str]:
    """Of the unpacked bytes: the SHA-256, and the MD5, which is the usual ETag on S3."""
    digests = [hashlib.sha256(), hashlib.md5(usedforsecurity=False)]
    with open_unpacked(location) as file:
        while block := file.read(1 << 20):
            for digest in digests:
                digest.update(block)
    return [digest.hexdigest() for digest in digests]
