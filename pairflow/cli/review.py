"""pairflow review"""

import json
from typing import Annotated

import typer

from pairflow import load
from pairflow.cli.context import ModelOption, open_workspace
from pairflow.cli.read_options import with_read_options


@with_read_options
def review(
    context: typer.Context,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Unlabelled pairs: paths or s3:// addresses."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(metavar="FILE.xlsx", help="Default: the next reviews/review-N.xlsx."),
    ] = None,
    new: Annotated[
        int, typer.Option(min=0, max=100_000, help="The most unlabelled pairs to choose.")
    ] = 500,
    suspects: Annotated[
        int, typer.Option(min=0, max=100_000, help="The most training labels to question.")
    ] = 100,
    model: ModelOption = "champion",
    *,
    read: dict[str, object],
) -> None:
    """Write a workbook of the pairs most worth labelling, and of the labels most likely wrong."""
    from pairflow.progress import Progress
    from pairflow.tasks.review import prepare_review

    workspace = open_workspace(context)
    advance = Progress("choosing", "pairs").watch
    made = prepare_review(
        workspace,
        load(model, workspace.folder),
        files or [],
        output,
        new=new,
        suspects=suspects,
        settings=workspace.settings.read.with_options(read),
        watch=advance,
    )
    path = made.path.resolve()
    entry = path.relative_to(workspace.folder) if path.is_relative_to(workspace.folder) else path
    training = [*workspace.settings.data.files("train"), entry.as_posix()]
    print(
        f"Wrote {made.path}: {len(made.new):,} new pairs and {len(made.suspects):,} suspect labels."
        f"\nOf the new pairs, {sum(made.new.get('drawn', [])):,} are drawn at random. They will "
        "measure models on the new data, and not be trained on."
        "\nFill in as much of the label column as you can, then train with this in params.yaml:"
        f"\n  data:\n    train: {json.dumps(training, ensure_ascii=False)}"
    )
