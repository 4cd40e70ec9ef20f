"""What the commands share: the workspace option, and JSON output."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pairflow.workspace import Workspace

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
ModelOption = Annotated[
    str,
    typer.Option(
        "--model", metavar="REF", help="An alias, a version number, a bundle's path, or base."
    ),
]


def workspace_folder(context: typer.Context) -> Path:
    """The folder given with -C, or the current one."""
    return context.obj or Path.cwd()


def open_workspace(context: typer.Context) -> Workspace:
    from pairflow.workspace import Workspace

    return Workspace.open(workspace_folder(context))


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False))
