"""Writes the files that follow from the schema: params.yaml, dvc.yaml and docs/settings.md."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from pairflow.flows.presets import FAQ_PRESETS, PRESETS
from pairflow.flows.setup import write_workspace_files
from pairflow.models.catalog import ARCHITECTURES
from pairflow.settings.file import validate_settings
from pairflow.settings.schema import Settings
from pairflow.settings.section import Section

INTRODUCTION = """# Settings

Every setting is in the workspace's `params.yaml`, and an unknown key is an error. Credentials are
never settings: they come from boto3's usual places. `make generated` writes this page.
"""


def table(fields: dict[str, FieldInfo]) -> Iterator[str]:
    yield from ["| setting | default | meaning |", "|---|---|---|"]
    for name, field in fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            continue
        default = "" if field.default_factory or name == "architecture" else "required"
        if not (field.default_factory or field.is_required()):
            default = f"`{as_yaml(field.default)}`"
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        meaning = " ".join(str(field.description).split())
        if not all(str(choice) in meaning for choice in choices):
            meaning += f" One of: {', '.join(f'`{choice}`' for choice in choices)}."
        yield f"| `{name}` | {default} | {meaning} |"


def as_yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace('"', "")


def reference() -> Iterator[str]:
    yield from [INTRODUCTION, *table(Settings.model_fields)]
    for name, field in Settings.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from ["", f"## {name}", "", str(field.annotation.__doc__), ""]
            yield from table(field.annotation.model_fields)
    options = {
        n: f for each in ARCHITECTURES.values() for n, f in each.options.model_fields.items()
    }
    lead = (
        "A candidate is one model to train. An architecture accepts only the options that it uses."
    )
    yield from ["", "## A candidate's options", "", lead, "", *table(options)]
    yield from ["", "| architecture | options | defaults that differ |", "|---|---|---|"]
    for name, architecture in ARCHITECTURES.items():
        fields = architecture.options.model_fields
        differing = {n: f.default for n, f in fields.items() if f.default != options[n].default}
        differing |= architecture.defaults
        defaults = f"`{as_yaml(differing)}`" if differing else ""
        yield f"| `{name}` | {', '.join(architecture.choices)} | {defaults} |"
    yield from ["", "## Presets", "", "| preset | settings |", "|---|---|"]
    yield from (f"| `{name}` | `{as_yaml(sections)}` |" for name, sections in PRESETS.items())
    yield from (f"| `{n}` for `faq` | `{as_yaml(each)}` |" for n, each in FAQ_PRESETS.items())


def main(folder: Path) -> None:
    document = {
        "data": {"train": "pairflow/sample/pairs.tsv"},
        **PRESETS["standard"],
    }
    write_workspace_files(folder, validate_settings(document, "the checkout"))
    (folder / "docs").mkdir(exist_ok=True)
    (folder / "docs/settings.md").write_bytes("\n".join([*reference(), ""]).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent)
