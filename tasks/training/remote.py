"""Training a candidate on another machine, in a copy of the workspace made for that one job."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from pairflow.models.options import Candidate
from pairflow.storage.files import fresh_folder, is_remote
from pairflow.storage.folders import Folder
from pairflow.tasks.exchange import Machine, receive, send
from pairflow.workspace import PARAMS_FILE, Workspace

_INPUTS = "inputs.zip"


def send_inputs(workspace: Workspace, exchange: Folder, candidates: Iterable[Candidate]) -> None:
    settings = workspace.settings.model_dump(exclude_unset=True)
    paths = {
        (artifacts := workspace.artifacts.folder).name: artifacts,
        PARAMS_FILE: workspace.runtime / "remote.yaml",
    }
    if (corpus := workspace.settings.embed.corpus) and not is_remote(corpus):
        settings["embed"]["corpus"] = "corpus"
        paths["corpus"] = Path(workspace.locate(corpus))
    models = [getattr(candidate, "model", None) for candidate in candidates]
    for name in filter(None, [*models, workspace.settings.embed.encoder]):
        is_inside = not Path(name).is_absolute() and ".." not in Path(name).parts
        if is_inside and (folder := workspace.model_folder(name)):
            paths[name] = folder
    if workspace.parent:
        settings["train"]["parent"], paths["parent"] = "parent", workspace.parent
    paths[PARAMS_FILE].write_bytes(json.dumps(settings, ensure_ascii=False).encode())
    send(exchange.locate(_INPUTS), paths)


def train_on_worker(
    machine: Machine, exchange: Folder, name: str, candidate: Candidate, earlier: list[str]
) -> None:
    from pairflow.tasks.training.candidate import run_candidate

    with tempfile.TemporaryDirectory(dir=machine.folder) as temporary:
        folder = Path(temporary)
        for archive in [_INPUTS, *map(_archive, earlier)]:
            receive(exchange.locate(archive), folder)
        given = _results(folder)
        run_candidate(Workspace(folder), name, candidate, earlier, machine.threads)
        made = {place: folder / place for place in _results(folder) - given}
        send(exchange.locate(_archive(name)), made)


def receive_result(workspace: Workspace, exchange: Folder, name: str) -> None:
    staging = fresh_folder(workspace.runtime / "received" / name)
    receive(exchange.locate(_archive(name)), staging)
    for place in _results(staging):
        if not (target := workspace.folder / place).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staging / place, target)


def _archive(name: str) -> str:
    return f"results/{name}.zip"


def _results(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in Workspace(folder).artifacts.finished()}
