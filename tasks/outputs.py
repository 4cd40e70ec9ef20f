"""Writing a stage's outputs."""

import json
import shutil
from pathlib import Path

from pairflow.storage.files import atomic_write


def fresh_folder(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def write_json(path: Path, value: object) -> None:
    with atomic_write(str(path)) as file:
        file.write(json.dumps(value, ensure_ascii=False, indent=2).encode() + b"\n")
