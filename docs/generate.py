"""Writes the files that follow from the schema: params.yaml, dvc.yaml and docs/settings.md."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pairflow.flows.setup import PRESETS, write_workspace_files
from pairflow.models.catalog import ARCHITECTURES
from pairflow.settings.candidates import Candidate
from pairflow.settings.file import validate_settings
from pairflow.settings.schema import Settings
from pairflow.settings.section import Section

INTRODUCTION = """# Settings

Every setting is in the workspace's `params.yaml`, and an unknown key is an error. Credentials are
never settings: they come from boto3's usual places. `make generated` writes this page.
"""


def table(section: type[Section]) -> Iterator[str]:
    yield from ["| setting | default | meaning |", "|---|---|---|"]
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            continue
        default = "required" if field.is_required() else f"`{as_yaml(field.default)}`"
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        meaning = " ".join(str(field.description).split())
        if not all(str(choice) in meaning for choice in choices):
            meaning += f" One of: {', '.join(f'`{choice}`' for choice in choices)}."
        yield f"| `{name}` | {default} | {meaning} |"


def as_yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace('"', "")


def reference() -> Iterator[str]:
    yield from [INTRODUCTION, *table(Settings)]
    for name, field in Settings.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from ["", f"## {name}", "", str(field.annotation.__doc__), ""]
            yield from table(field.annotation)
    yield from ["", "## A candidate's options", "", str(Candidate.__doc__), "", *table(Candidate)]
    yield from ["", "| architecture | options | defaults that differ |", "|---|---|---|"]
    for name, architecture in ARCHITECTURES.items():
        defaults = f"`{as_yaml(architecture.defaults)}`" if architecture.defaults else ""
        yield f"| `{name}` | {', '.join(sorted(architecture.options))} | {defaults} |"
    yield from ["", "## Presets", "", "| preset | candidates |", "|---|---|"]
    yield from (f"| `{name}` | `{as_yaml(candidates)}` |" for name, candidates in PRESETS.items())


def main(folder: Path) -> None:
    document = {
        "data": {"train": "pairflow/sample/pairs.tsv"},
        "train": {"candidates": PRESETS["standard"]},
    }
    write_workspace_files(folder, validate_settings(document, "the checkout"))
    (folder / "docs").mkdir(exist_ok=True)
    (folder / "docs/settings.md").write_bytes("\n".join([*reference(), ""]).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent)
