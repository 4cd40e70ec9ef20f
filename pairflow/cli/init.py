"""pairflow init"""

import shlex
from typing import Annotated

import typer

from pairflow.cli.context import workspace_folder
from pairflow.cli.read_options import with_read_options


@with_read_options
def init(
    context: typer.Context,
    data: Annotated[
        str, typer.Option(metavar="FILE", help="Labelled pairs: a path, s3:// or https:// address.")
    ],
    valid: Annotated[str | None, typer.Option(metavar="FILE", help="Validation pairs.")] = None,
    test: Annotated[str | None, typer.Option(metavar="FILE", help="Test pairs.")] = None,
    task: Annotated[str, typer.Option(help="match, regress, classify or rank.")] = "match",
    preset: Annotated[str, typer.Option(help="quick, standard or best.")] = "standard",
    *,
    read: dict[str, object],
) -> None:
    """Make a workspace for your labelled pairs."""
    from pairflow.flows.setup import init_workspace

    folder = workspace_folder(context)
    workspace = init_workspace(folder, data, valid, test, task=task, preset=preset, read=read)
    option = f" -C {shlex.quote(str(context.obj))}" if context.obj else ""
    print(f"Wrote params.yaml and dvc.yaml in {workspace.folder}.\nNext: pairflow{option} train")
