"""What the commands share: the workspace option, the consoles and JSON output."""

import json
from pathlib import Path
from typing import Annotated

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
ModelOption = Annotated[
    str,
    typer.Option("--model", metavar="REF", help="An alias, a version number or a bundle's path."),
]


def workspace_folder(context: typer.Context) -> Path:
    """The folder given with -C, or the current one."""
    return context.obj or Path.cwd()


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False))
