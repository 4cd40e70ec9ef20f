"""Making a workspace, and bringing it in line with a call of `pairflow.train`."""

import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from itertools import chain
from os import PathLike, fspath
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import pandas as pd
from ruamel.yaml import YAML

from pairflow.bundles.manifest import Manifest
from pairflow.data.faq import faq_frame, read_faq
from pairflow.data.given import frame_table, labelled_frame, location_of
from pairflow.data.labels import LabelKind
from pairflow.data.reader import open_pairs
from pairflow.errors import InputError, disk_errors
from pairflow.flows.pipeline import prepare_workspace, reproduce
from pairflow.flows.presets import Sections, preset_named
from pairflow.models.candidates import plan_candidates
from pairflow.pair_tasks.catalog import task_named
from pairflow.progress import say
from pairflow.settings.file import render_settings, validate_settings
from pairflow.settings.reading import ReadSettings
from pairflow.settings.schema import Settings
from pairflow.storage.files import atomic_write, download, is_remote
from pairflow.storage.folders import Folder
from pairflow.tasks.parent import find_parent, keep_parent
from pairflow.tasks.stages import split_names
from pairflow.tasks.stages.split_faq import count_further_wordings, require_wordings
from pairflow.workspace import PARAMS_FILE, Workspace, expand_home

type Source = str | pd.DataFrame
# Beside labelled pairs, an FAQ with fewer has too few to hold out, so the pairs pick the model.
_WORDINGS_TO_JUDGE_BY = 100
_FAQ_COLUMNS = ("faq_column", "faq_entry_column", "faq_wording_columns")


def init_workspace(
    folder: Path,
    data: Source | None = None,
    valid: str | None = None,
    test: str | None = None,
    *,
    faq: Source | None = None,
    faq_columns: Mapping[str, Any] | None = None,
    task: str | None = None,
    preset: str = "standard",
    read: Mapping[str, object] | ReadSettings | None = None,
    candidates: Mapping[str, Mapping[str, Any]] | None = None,
    parent: str | int | Path | None = None,
) -> Workspace:
    """Writes params.yaml and dvc.yaml, once the files have been seen to open."""
    folder = expand_home(folder).resolve()
    for name in (PARAMS_FILE, "dvc.yaml"):
        if (folder / name).exists():
            raise InputError(
                f"{folder} already has a {name}. Edit it, or choose another folder: "
                "pairflow -C FOLDER init --data FILE"
            )
    if data is None and faq is None:
        raise InputError("Give labelled pairs (--data FILE), an FAQ (--faq FILE), or both.")
    preset_named(preset)  # a wrong name is refused before any download
    earlier = None if parent is None else find_parent(parent, Path())
    kind, columns = task_named(task or "match").label_kind, dict(faq_columns or {})
    reading = read if isinstance(read, ReadSettings) else ReadSettings().with_options(read or {})
    given = {"train": data, "valid": valid, "test": test, "faq": faq}
    sources = {p: _fetch(file, p, folder) for p, file in given.items() if file is not None}
    task = _settle_task(sources, task, reading, columns)
    kept = {
        part: _keep(source, part, folder, reading, None if _is_sheet(part, task) else kind)
        for part, source in sources.items()
    }
    sections: Sections = (
        {"train": {"candidates": candidates}} if candidates else preset_named(preset, task)
    )
    if earlier:
        sections["train"] |= {"parent": keep_parent(earlier, folder)}
        # Other tasks' scores have a form that follows from the labels.
        if not candidates and Manifest.verify(earlier).task["name"] == task in ("match", "rank"):
            sections["train"]["candidates"] |= {"parent": {}}
    document = {"task": task, "data": kept | columns, "read": reading.model_dump(), **sections}
    settings = validate_settings(document, "init")
    plan_candidates(settings)
    with disk_errors(str(folder)):
        write_workspace_files(folder, settings)
        prepare_workspace(Workspace(folder))
    return Workspace(folder)


def train_workspace(
    data: Any,
    faq: Any,
    place: str | Path,
    task: str | None,
    preset: str | None,
    candidates: Any,
    parent: Any,
    keywords: Mapping[str, object],
) -> Path:
    """In a workspace that exists, what is given replaces what params.yaml says."""
    folder = expand_home(location_of(place, "workspace")).resolve()
    sources: dict[str, Source] = {
        part: fspath(given) if isinstance(given, str | PathLike) else as_frame(given)
        for part, given, as_frame in (("train", data, labelled_frame), ("faq", faq, faq_frame))
        if given is not None
    }
    if not sources:
        raise InputError("Give labelled pairs as `data`, an FAQ as `faq`, or both.")
    columns = {name: value for name, value in keywords.items() if name in _FAQ_COLUMNS}
    read = {name: value for name, value in keywords.items() if name not in columns}
    defined = candidates if isinstance(candidates, Mapping) else None
    chosen = [] if isinstance(candidates, Mapping | None) else candidates
    chosen = split_names(chosen) if isinstance(chosen, str) else chosen
    if not isinstance(chosen, list | tuple) or not all(isinstance(name, str) for name in chosen):
        raise InputError("Give the candidates as a list of names, or a dict of their options.")
    if not (path := folder / PARAMS_FILE).exists():
        init_workspace(
            folder,
            sources.get("train"),
            faq=sources.get("faq"),
            faq_columns=columns,
            task=task,
            preset="standard" if preset is None else preset,
            read=ReadSettings().with_keywords(read),
            candidates=defined,
            parent=parent,
        )
    else:
        settings, params = Workspace(folder).settings, YAML().load(path)
        if task not in (None, settings.task):
            raise InputError(f"{folder} is a workspace for {settings.task}. Choose another folder.")
        reading, kind = settings.read.with_keywords(read), task_named(settings.task).label_kind
        sources = {part: _fetch(source, part, folder) for part, source in sources.items()}
        if settings.task == "faq" and [*sources] == ["train"] and _all_match(sources, reading):
            sources = {"faq": sources["train"]}
        for part, source in sources.items():
            file = _keep(source, part, folder, reading, None if part == "faq" else kind)
            if file not in (files := settings.data.files(part)):
                say(
                    f"{path} now trains on {file}"
                    + "".join(f", in place of {f}" for f in files[:1])
                )
                # The later ones are reviews and corrections, which still hold.
                params["data"][part] = [file, *files[1:]] if files[1:] else file
        params["data"].update(columns)
        params.setdefault("read", {}).update(read)
        sections = {} if preset is None else preset_named(preset, settings.task)
        for section, values in (
            sections | ({"train": {"candidates": defined}} if defined else {})
        ).items():
            params.setdefault(section, {}).update(values)
        plan_candidates(validate_settings(params, "train"), list(chosen))
        with atomic_write(str(path)) as written:
            YAML().dump(params, written)
        if parent is not None:
            start_from(folder, parent)
    reproduce(Workspace(folder), chosen)
    return folder


def start_from(folder: Path, ref: str | int | Path) -> None:
    params = YAML().load(folder / PARAMS_FILE)
    params.setdefault("train", {})["parent"] = keep_parent(find_parent(ref, folder), folder)
    with atomic_write(str(folder / PARAMS_FILE)) as written:
        YAML().dump(params, written)


def write_workspace_files(folder: Path, settings: Settings) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "dvc.yaml").write_bytes(files("pairflow").joinpath("pipeline.yaml").read_bytes())
    (folder / PARAMS_FILE).write_bytes(render_settings(settings).encode())


def _settle_task(
    sources: dict[str, Source], task: str | None, reading: ReadSettings, columns: dict[str, Any]
) -> str:
    """Moves the data to `faq` among the sources, if that is what it is."""
    if [*sources] == ["train"] and (task == "faq" or (not task and _all_match(sources, reading))):
        say("The data is read as an FAQ: questions that are linked are wordings of one entry.")
        sources["faq"] = sources.pop("train")
    if (source := sources.get("faq")) is None:
        return task or "match"
    faq = read_faq(source, reading, *map(columns.get, _FAQ_COLUMNS))
    by_pairs = len(sources) > 2 or count_further_wordings(faq) < _WORDINGS_TO_JUDGE_BY
    task = task or ("match" if "train" in sources and by_pairs else "faq")
    if task == "faq":
        require_wordings(faq, source if isinstance(source, str) else "The FAQ")
    return task


def _all_match(sources: dict[str, Source], reading: ReadSettings) -> bool:
    with open_pairs(sources["train"], reading, labelled=True, kind="binary") as batches:
        if batches.layout.is_review:
            return False
        labels = (batch["label"] for batch in batches)
        first = next(labels, None)
        return first is not None and all(
            each.eq(1).fillna(False).all() for each in chain([first], labels)
        )


def _is_sheet(part: str, task: str) -> bool:
    return part == "faq" or (task == "faq" and part != "train")


def _fetch(source: Source, part: str, folder: Path) -> Source:
    if not (isinstance(source, str) and source.startswith("https://")):
        return source
    name = PurePosixPath(unquote(urlsplit(source).path)).name
    download(source, copy := folder / "data" / f"{part}-{name}")
    return str(copy)


def _keep(
    location: Source, part: str, folder: Path, reading: ReadSettings, kind: LabelKind | None
) -> str:
    """The location as params.yaml holds it. A file stays where it is, so that it can grow.

    An FAQ has no `kind` of label.
    """
    if kind:
        with open_pairs(location, reading, labelled=True, kind=kind):
            pass
    elif part != "faq":
        read_faq(location, reading)
    if isinstance(location, pd.DataFrame):  # named by its content, so that it replaces no other
        table = frame_table(location) if kind else frame_table(location, 1, True)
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
