"""A workspace: its settings, and where things are kept inside it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pairflow.artifacts import Artifacts
from pairflow.errors import InputError
from pairflow.settings.file import load_settings
from pairflow.settings.reading import ReadSettings
from pairflow.settings.schema import Settings

PARAMS_FILE = "params.yaml"
# All that pairflow writes, but for the figures that DVC compares between commits.
_KEPT_OUT_OF_GIT = """
    /.dvc/cache/ /.dvc/config.local /.dvc/tmp/ /.pairflow/ /artifacts/ /registry/
    /data/train-* /data/valid-* /data/test-* /data/faq-* /data/parent-* /inbox/ /reviews/ /scores/
    /reports/* !/reports/metrics.json !/reports/split.json !/reports/embed.json !/reports/plots/
"""


def expand_home(location: str | Path) -> Path:
    """`~$book.xlsx` is a file's name, but `~nobody/scores` is a mistake."""
    path = Path(os.path.expanduser(location))  # noqa: PTH111 - Path's raises on both
    if len(path.parts) > 1 and path.parts[0].startswith("~") and not str(location).startswith("."):
        raise InputError(
            f"{location}: there is no user {path.parts[0][1:]} whose home folder this could be. "
            "Write the whole path, or start it with ./"
        )
    return path


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @classmethod
    def open(cls, folder: str | Path = ".") -> Self:
        folder = expand_home(folder).resolve()
        if not (folder / PARAMS_FILE).is_file():
            raise InputError(
                f"{folder} is not a workspace: it has no {PARAMS_FILE}. "
                "Make one with `pairflow init --data FILE`, or name one with `pairflow -C FOLDER`."
            )
        return cls(folder)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.folder / PARAMS_FILE)

    def locate(self, location: str) -> str:
        """A location from params.yaml, where relative paths start at the workspace."""
        return location if "://" in location else str(self.folder / expand_home(location))

    def model_folder(self, name: str | None) -> Path | None:
        """None where a pretrained model's name is no folder, and so is a Hugging Face name."""
        return folder if name and (folder := Path(self.locate(name))).is_dir() else None

    def locate_model(self, name: str) -> str:
        return str(self.model_folder(name) or name)

    @property
    def parent(self) -> Path | None:
        """The bundle of the earlier model that training starts from."""
        if not (name := self.settings.train.parent):
            return None
        if not (folder := self.model_folder(name)):
            raise InputError(
                f"params.yaml, train.parent: there is no folder {name}. Restore it, name the "
                "model again with `pairflow train --from REF`, or set train.parent to null."
            )
        return folder

    def keep_text_out_of_git(self) -> None:
        """Adds the rules that the workspace's .gitignore lacks."""
        path = self.folder / ".gitignore"
        present = path.read_bytes() if path.exists() else b""
        if missing := [r for r in _KEPT_OUT_OF_GIT.encode().split() if r not in present.split()]:
            with path.open("ab") as file:
                file.write(b"\n".join([b"\n# pairflow's files quote your text", *missing, b""]))

    @property
    def artifacts(self) -> Artifacts:
        return Artifacts(self.folder / "artifacts")

    @property
    def reports(self) -> Path:
        return self.folder / "reports"

    @property
    def registry(self) -> Path:
        """Never a DVC output: DVC deletes those before it runs a stage."""
        return self.folder / "registry"

    @property
    def runtime(self) -> Path:
        """Locks, logs and Prefect's own files."""
        return self.folder / ".pairflow"


def read_settings(folder: Path) -> ReadSettings:
    """The workspace's way of reading files, or the default outside a workspace."""
    return Workspace(folder).settings.read if (folder / PARAMS_FILE).is_file() else ReadSettings()


def task_name(folder: Path) -> str:
    """The workspace's task, or the default outside a workspace."""
    return Workspace(folder).settings.task if (folder / PARAMS_FILE).is_file() else "match"
