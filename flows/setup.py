"""Making a workspace."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from pairflow.data.labels import LabelKind
from pairflow.data.reader import open_pairs
from pairflow.errors import InputError
from pairflow.flows.pipeline import prepare_dvc
from pairflow.flows.presets import PRESETS
from pairflow.models.candidates import plan_candidates
from pairflow.pair_tasks.catalog import task_named
from pairflow.settings.file import render_settings, validate_settings
from pairflow.settings.reading import ReadSettings
from pairflow.settings.schema import Settings
from pairflow.storage.files import download, is_remote
from pairflow.workspace import PARAMS_FILE, Workspace, expand_home


def init_workspace(
    folder: Path,
    data: str,
    valid: str | None = None,
    test: str | None = None,
    *,
    task: str = "match",
    preset: str = "standard",
    read: Mapping[str, object] | None = None,
    candidates: dict[str, dict[str, Any]] | None = None,
) -> Workspace:
    """Writes params.yaml and dvc.yaml, once the files have been seen to open as labelled pairs."""
    folder = expand_home(folder).resolve()
    for name in (PARAMS_FILE, "dvc.yaml"):
        if (folder / name).exists():
            raise InputError(
                f"{folder} already has a {name}. Edit it, or choose another folder: "
                "pairflow -C FOLDER init --data FILE"
            )
    if preset not in PRESETS:
        raise InputError(f"Unknown preset {preset}. Choose from: {', '.join(PRESETS)}.")
    kind = task_named(task).label_kind
    reading = ReadSettings().with_options(read or {})
    given = {"train": data, "valid": valid, "test": test}
    document = {
        "task": task,
        "data": {
            part: _keep(file, part, folder, reading, kind) for part, file in given.items() if file
        },
        "read": reading.model_dump(),
        "train": {"candidates": candidates or PRESETS[preset]},
    }
    settings = validate_settings(document, "init")
    plan_candidates(settings)  # a preset may need an extra
    try:
        write_workspace_files(folder, settings)
        Workspace(folder).keep_text_out_of_git()
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    prepare_dvc(Workspace(folder))
    return Workspace(folder)


def write_workspace_files(folder: Path, settings: Settings) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "dvc.yaml").write_bytes(files("pairflow").joinpath("pipeline.yaml").read_bytes())
    (folder / PARAMS_FILE).write_bytes(render_settings(settings).encode())


def _keep(location: str, part: str, folder: Path, reading: ReadSettings, kind: LabelKind) -> str:
    """The location as params.yaml holds it. A file stays where it is, so that it can grow."""
    if location.startswith("https://"):
        name = PurePosixPath(unquote(urlsplit(location).path)).name
        copy = folder / "data" / f"{part}-{name}"
        download(location, copy)
        location = str(copy)
    with open_pairs(location, reading, labelled=True, kind=kind):
        pass
    if is_remote(location):
        return location
    path = expand_home(location)
    path = path.parent.resolve() / path.name  # a link such as latest.tsv stays a link
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
