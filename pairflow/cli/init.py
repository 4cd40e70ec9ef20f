"""pairflow init"""

import shlex
from typing import Annotated

import typer

from pairflow.cli.context import workspace_folder
from pairflow.cli.read_options import (
    FaqColumnOption,
    FaqEntryColumnOption,
    FaqOption,
    FaqWordingColumnsOption,
    with_read_options,
)


@with_read_options
def init(
    context: typer.Context,
    data: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Labelled pairs: a path, s3:// or https:// address."),
    ] = None,
    faq: FaqOption = None,
    valid: Annotated[str | None, typer.Option(metavar="FILE", help="Validation pairs.")] = None,
    test: Annotated[str | None, typer.Option(metavar="FILE", help="Test pairs.")] = None,
    task: Annotated[
        str | None,
        typer.Option(help="match, regress, classify, rank or faq. Default: match, or faq."),
    ] = None,
    preset: Annotated[str, typer.Option(help="quick, standard or best.")] = "standard",
    parent: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="REF", help="Start from this bundle, or workspace's champion."
        ),
    ] = None,
    faq_column: FaqColumnOption = None,
    faq_entry_column: FaqEntryColumnOption = None,
    faq_wording_columns: FaqWordingColumnsOption = None,
    *,
    read: dict[str, object],
) -> None:
    """Make a workspace for your labelled pairs or your FAQ."""
    from pairflow.flows.setup import init_workspace

    columns = {
        "faq_column": faq_column,
        "faq_entry_column": faq_entry_column,
        "faq_wording_columns": faq_wording_columns,
    }
    workspace = init_workspace(
        workspace_folder(context),
        data,
        valid,
        test,
        faq=faq,
        faq_columns=columns,
        task=task,
        preset=preset,
        read=read,
        parent=parent,
    )
    option = f" -C {shlex.quote(str(context.obj))}" if context.obj else ""
    print(f"Wrote params.yaml and dvc.yaml in {workspace.folder}.\nNext: pairflow{option} train")
