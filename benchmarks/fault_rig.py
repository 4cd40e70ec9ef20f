"""The workspace that the fault run disturbs, and what must hold after each fault."""

import hashlib
import io
import os
import shutil
import subprocess
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd
import psutil
from commands import SCRIPTS
from ruamel.yaml import YAML
from services import running, wait_for

import pairflow
from pairflow.flows.setup import init_workspace
from pairflow.registry.registry import open_registry
from pairflow.sample import NEW_PAIRS, PAIRS
from pairflow.scoring.manifests import FileManifest, list_manifests
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

_MARK, _THIS_RUN = "PAIRFLOW_FAULT_RUN", uuid.uuid4().hex
_ROWS_PER_FILE = 40


@dataclass
class Rig:
    folder: Path
    logs: Path
    expected_ids: list[str]

    @classmethod
    def create(cls, folder: Path) -> Self:
        folder.mkdir()
        (folder / "pairs.tsv").write_bytes(b"".join(PAIRS.read_bytes().splitlines(True)[:1201]))
        init_workspace(folder, str(folder / "pairs.tsv"), candidates={"boosted_trees": {}})
        rig = cls(folder, folder.parent / "logs" / folder.name, [])
        rig.edit(embed={"size": 16}, nightly={"retry_seconds": [1, 3]})
        rig.run("train")
        return rig

    def copy(self, folder: Path) -> Self:
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("cache"))
        return type(self)(folder, self.logs.with_name(folder.name), self.expected_ids)

    def edit(self, **settings: object) -> None:
        yaml, path = YAML(), self.folder / "params.yaml"
        params = yaml.load(path)
        for name, value in settings.items():
            params[name] = {**params[name], **value} if isinstance(value, Mapping) else value
        yaml.dump(params, path)

    @property
    def output(self) -> Folder:
        return Folder.at(Workspace(self.folder).settings.nightly.output)

    @property
    def log(self) -> str:
        return (self.logs / "log").read_text()

    def new_inbox(self, root: Folder, files: int) -> None:
        """Files whose rows all have different ids, and an empty output."""
        place = root / uuid.uuid4().hex
        self.edit(nightly={"inbox": place.locate("in"), "output": place.locate("out")})
        pairs = pd.read_csv(NEW_PAIRS, sep="\t")[:_ROWS_PER_FILE]
        self.expected_ids = []
        for number in range(files):
            ids = [f"f{number}r{row}" for row in range(len(pairs))]
            text = pairs.assign(id=ids).to_csv(sep="\t", index=False)
            place.write(f"in/第{number}天/pairs.tsv", text.encode())
            self.expected_ids += ids

    @contextmanager
    def start(self, *arguments: object, own_server: bool = False) -> Iterator[subprocess.Popen]:
        (self.logs / "log").unlink(missing_ok=True)
        variables = {_MARK: _THIS_RUN} | ({"PREFECT_API_URL": ""} if own_server else {})
        command = [SCRIPTS / "pairflow", "-C", self.folder, *arguments]
        with running(command, self.logs, variables) as process:
            yield process

    def expect(self, process: subprocess.Popen, *codes: int) -> None:
        assert process.wait(600) in codes and "Traceback" not in self.log, self.log

    def run(self, *arguments: object, own_server: bool = False) -> None:
        with self.start(*arguments, own_server=own_server) as process:
            self.expect(process, 0)

    def has_published(self) -> bool:
        return bool((self.output / "_manifests").entries())

    def check(self) -> None:
        """No process is left, the champion loads, and a rerun gives each row exactly once."""
        from pairflow.flows.nightly import nightly_flow

        wait_for(lambda: not _marked_processes(), "every process to end", 30)
        champion = pairflow.load(workspace=self.folder)
        assert champion.score([("怎么还款", "如何还钱")])["score"].notna().all()
        with open_registry(Workspace(self.folder)) as registry:
            moves = [event for event in registry.history() if event.action != "refused"]
        assert str(moves[-1].version) == champion.version, "the history misses the champion"
        finished = self._sound_manifests()
        nightly_flow(str(self.folder))
        manifests = self._sound_manifests()
        assert all(manifest in manifests for manifest in finished), "a file was scored twice"
        names = [entry.name for entry in self.output.entries() if not entry.name.startswith("_")]
        assert sorted(names) == sorted(str(manifest.scores) for manifest in manifests), names
        scores = pd.concat(pd.read_parquet(io.BytesIO(self._read(name))) for name in names)
        assert sorted(scores["id"]) == sorted(self.expected_ids) and scores["score"].notna().all()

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
