"""Making a workspace, and bringing it in line with a call of `pairflow.train`."""

import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from os import PathLike, fspath
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import pandas as pd
from ruamel.yaml import YAML

from pairflow.data.given import frame_table, labelled_frame, location_of
from pairflow.data.labels import LabelKind
from pairflow.data.reader import open_pairs
from pairflow.errors import InputError, disk_errors
from pairflow.flows.pipeline import prepare_workspace, reproduce
from pairflow.flows.presets import preset_named
from pairflow.models.candidates import plan_candidates
from pairflow.pair_tasks.catalog import task_named
from pairflow.progress import say
from pairflow.settings.file import render_settings, validate_settings
from pairflow.settings.reading import ReadSettings
from pairflow.settings.schema import Settings
from pairflow.storage.files import atomic_write, download, is_remote
from pairflow.storage.folders import Folder
from pairflow.tasks.stages import split_names
from pairflow.workspace import PARAMS_FILE, Workspace, expand_home


def init_workspace(
    folder: Path,
    data: str | pd.DataFrame,
    valid: str | None = None,
    test: str | None = None,
    *,
    task: str = "match",
    preset: str = "standard",
    read: Mapping[str, object] | ReadSettings | None = None,
    candidates: Mapping[str, Mapping[str, Any]] | None = None,
) -> Workspace:
    """Writes params.yaml and dvc.yaml, once the files have been seen to open as labelled pairs."""
    folder = expand_home(folder).resolve()
    for name in (PARAMS_FILE, "dvc.yaml"):
        if (folder / name).exists():
            raise InputError(
                f"{folder} already has a {name}. Edit it, or choose another folder: "
                "pairflow -C FOLDER init --data FILE"
            )
    sections = {"train": {"candidates": candidates}} if candidates else preset_named(preset)
    kind = task_named(task).label_kind
    reading = read if isinstance(read, ReadSettings) else ReadSettings().with_options(read or {})
    given = {"train": data} | {p: file for p, file in (("valid", valid), ("test", test)) if file}
    document = {
        "task": task,
        "data": {part: _keep(file, part, folder, reading, kind) for part, file in given.items()},
        "read": reading.model_dump(),
        **sections,
    }
    settings = validate_settings(document, "init")
    plan_candidates(settings)
    with disk_errors(str(folder)):
        write_workspace_files(folder, settings)
        prepare_workspace(Workspace(folder))
    return Workspace(folder)


def train_workspace(
    data: Any,
    place: str | Path,
    task: str | None,
    preset: str | None,
    candidates: Any,
    read: Mapping[str, object],
) -> Path:
    """In a workspace that exists, what is given replaces what params.yaml says."""
    folder = expand_home(location_of(place, "workspace")).resolve()
    source = fspath(data) if isinstance(data, str | PathLike) else labelled_frame(data)
    defined = candidates if isinstance(candidates, Mapping) else None
    chosen = [] if isinstance(candidates, Mapping | None) else candidates
    chosen = split_names(chosen) if isinstance(chosen, str) else chosen
    if not isinstance(chosen, list | tuple) or not all(isinstance(name, str) for name in chosen):
        raise InputError("Give the candidates as a list of names, or a dict of their options.")
    if not (path := folder / PARAMS_FILE).exists():
        reading = ReadSettings().with_keywords(read)
        task, preset = task or "match", "standard" if preset is None else preset
        init_workspace(folder, source, task=task, preset=preset, read=reading, candidates=defined)
    else:
        settings, params = Workspace(folder).settings, YAML().load(path)
        if task not in (None, settings.task):
            raise InputError(f"{folder} is a workspace for {settings.task}. Choose another folder.")
        kind, files = task_named(settings.task).label_kind, settings.data.files("train")
        file = _keep(source, "train", folder, settings.read.with_keywords(read), kind)
        if file not in files:  # the later ones are reviews and corrections, which still hold
            say(f"{path} now trains on {file}, in place of {files[0]}.")
            params["data"]["train"] = [file, *files[1:]] if files[1:] else file
        params.setdefault("read", {}).update(read)
        sections = {} if preset is None else preset_named(preset)
        for section, values in (
            sections | ({"train": {"candidates": defined}} if defined else {})
        ).items():
            params.setdefault(section, {}).update(values)
        plan_candidates(validate_settings(params, "train"), list(chosen))
        with atomic_write(str(path)) as written:
            YAML().dump(params, written)
    reproduce(Workspace(folder), chosen)
    return folder


def write_workspace_files(folder: Path, settings: Settings) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "dvc.yaml").write_bytes(files("pairflow").joinpath("pipeline.yaml").read_bytes())
    (folder / PARAMS_FILE).write_bytes(render_settings(settings).encode())


def _keep(
    location: str | pd.DataFrame, part: str, folder: Path, reading: ReadSettings, kind: LabelKind
) -> str:
    """The location as params.yaml holds it. A file stays where it is, so that it can grow."""
    if isinstance(location, str) and location.startswith("https://"):
        name = PurePosixPath(unquote(urlsplit(location).path)).name
        download(location, copy := folder / "data" / f"{part}-{name}")
        location = str(copy)
    with open_pairs(location, reading, labelled=True, kind=kind):
        pass
    if isinstance(location, pd.DataFrame):  # named by its content, so that it replaces no other
        table = frame_table(location)
        names = table.names or []
        is_named = any(names) and len(set(names)) == len(names)
        records = (dict(zip(names, row, strict=True)) if is_named else row for _, row in table.rows)
        content = "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)
        stored = content.encode(errors="replace")
        name = f"data/{part}-{hashlib.sha256(stored).hexdigest()[:12]}.jsonl"
        Folder(str(folder)).write(name, stored)
        return name
    if is_remote(location):
        return location
    path = expand_home(location)
    path = path.parent.resolve() / path.name  # a link such as latest.tsv stays a link
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
