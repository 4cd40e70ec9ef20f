"""The workspace that the fault run disturbs, and what must hold after each fault."""

import copy
import gzip
import hashlib
import io
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Self

import pandas as pd
import psutil
from commands import SCRIPTS
from ruamel.yaml import YAML
from services import Served, running, wait_for

import pairflow
from pairflow.flows.setup import init_workspace
from pairflow.registry.registry import open_registry
from pairflow.sample import NEW_PAIRS, PAIRS
from pairflow.scoring.manifests import FileManifest, list_manifests
from pairflow.storage.folders import Entry, Folder
from pairflow.workspace import Workspace

_MARK, _THIS_RUN = "PAIRFLOW_FAULT_RUN", uuid.uuid4().hex
_PAIRS = pd.read_csv(NEW_PAIRS, sep="\t")[:20]


@dataclass
class Rig:
    folder: Path
    logs: Path
    ids: dict[str, list[str]] = field(default_factory=dict)
    """Of each input's rows. No two rows have the same."""
    scores_before: list[Entry] = field(default_factory=list)

    @classmethod
    def create(cls, folder: Path) -> Self:
        folder.mkdir()
        (folder / "pairs.tsv").write_bytes(b"".join(PAIRS.read_bytes().splitlines(True)[:1201]))
        init_workspace(folder, str(folder / "pairs.tsv"), candidates={"boosted_trees": {}})
        rig = cls(folder, folder.parent / "logs" / folder.name)
        rig.edit(embed={"size": 16}, train={"folds": 0}, nightly={"retry_seconds": [1, 3]})
        rig.run("train")
        return rig

    def copy(self, folder: Path) -> Self:
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("cache"))
        twin = copy.copy(self)
        twin.folder, twin.logs = folder, self.logs.with_name(folder.name)
        return twin

    def edit(self, **settings: object) -> None:
        yaml, path = YAML(), self.folder / "params.yaml"
        params = yaml.load(path)
        for name, value in settings.items():
            params[name] = {**params[name], **value} if isinstance(value, Mapping) else value
        yaml.dump(params, path)
        nightly = params["nightly"]
        self.inbox, self.output = Folder.at(nightly["inbox"]), Folder.at(nightly["output"])

    @property
    def log(self) -> str:
        return (self.logs / "log").read_text()

    def new_inbox(self, root: Folder, files: int) -> None:
        """With an empty output."""
        place = root / uuid.uuid4().hex
        self.edit(nightly={"inbox": place.locate("in"), "output": place.locate("out")})
        self.ids, self.scores_before = {}, []
        for number in range(files):
            self._write(f"第{number}天/pairs.tsv")

    def score_and_rearrange(self) -> None:
        """Scores the inbox. Then its files are moved, gzipped, changed or joined by new ones."""
        self._score()
        self.scores_before = self._scores()
        for number, name in enumerate(list(self.ids)):
            content = self.inbox.read(name) or b""
            if number % 4 == 0:
                self.inbox.write(f"done/{name}", content)
                self.inbox.delete(name)
            elif number % 4 == 1:
                self.inbox.write(f"{name}.gz", gzip.compress(content))
                self.inbox.delete(name)
            else:
                self._write(name if number % 4 == 2 else f"later/{name}")

    @contextmanager
    def start(self, *arguments: object, own_server: bool = False) -> Iterator[subprocess.Popen]:
        (self.logs / "log").unlink(missing_ok=True)
        variables = {_MARK: _THIS_RUN, **Served.POLL_OFTEN}
        variables |= {"PREFECT_API_URL": ""} if own_server else {}
        command = [SCRIPTS / "pairflow", "-C", self.folder, *arguments]
        with running(command, self.logs, variables) as process:
            yield process

    def expect(self, process: subprocess.Popen, *codes: int) -> None:
        assert process.wait(600) in codes and "Traceback" not in self.log, self.log

    def run(self, *arguments: object, own_server: bool = False) -> None:
        with self.start(*arguments, own_server=own_server) as process:
            self.expect(process, 0)

    def has_published(self) -> bool:
        return self._scores() != self.scores_before

    def check_registry(self) -> None:
        """No process is left, and the champion loads and agrees with the history."""
        wait_for(lambda: not _marked_processes(), "every process to end", 30)
        champion = pairflow.load(workspace=self.folder)
        assert champion.score([("怎么还款", "如何还钱")])["score"].notna().all()
        with open_registry(Workspace(self.folder)) as registry:
            moves = [event for event in registry.history() if event.action != "refused"]
        assert str(moves[-1].version) == champion.version, "the history misses the champion"

    def check(self) -> None:
        """Also that a rerun keeps what was finished, and leaves each row scored exactly once."""
        self.check_registry()
        finished = [] if self.scores_before else self._sound_manifests()
        self._score()
        manifests = self.check_scores()
        assert all(manifest in manifests for manifest in finished), "a file was scored twice"

    def check_scores(self) -> list[FileManifest]:
        """Reads the output as its users do."""
        with tempfile.TemporaryDirectory() as synced:
            for entry in self._scores() if self.output.is_remote else []:
                Folder(synced).write(entry.name, self._read(entry.name))
            scores = pd.read_parquet(synced if self.output.is_remote else self.output.location)
        expected = sorted(chain.from_iterable(self.ids.values()))
        assert sorted(scores["id"]) == expected, f"{len(scores)} rows for {len(expected)}"
        assert scores["score"].notna().all()
        manifests = self._sound_manifests()
        assert {each.scores for each in manifests} == {each.name for each in self._scores()}
        return manifests

    def _write(self, name: str) -> None:
        self.ids[name] = ids = [uuid.uuid4().hex + "r" for _ in range(len(_PAIRS))]
        self.inbox.write(name, _PAIRS.assign(id=ids).to_csv(sep="\t", index=False).encode())

    def _score(self) -> None:
        from pairflow.flows.nightly import nightly_flow

        with redirect_stderr(io.StringIO()):  # so few pairs always seem to have drifted
            nightly_flow(str(self.folder))

    def _scores(self) -> list[Entry]:
        """What readers of the folder see."""
        return [each for each in self.output.entries() if not re.search(r"(^|/)[_.]", each.name)]

    def _sound_manifests(self) -> list[FileManifest]:
        manifests = list_manifests(Workspace(self.folder))
        for manifest in manifests:
            assert manifest.scores, manifest.failure
            assert hashlib.sha256(self._read(manifest.scores)).hexdigest() == manifest.checksum
        return manifests

    def _read(self, name: str) -> bytes:
        return self.output.read(name) or b""


def _marked_processes() -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get(_MARK) == _THIS_RUN:
                found.append(process)
    return found
