"""pairflow score"""

import sys
from typing import Annotated

import typer

from pairflow import load
from pairflow.cli.context import ModelOption, workspace_folder
from pairflow.cli.read_options import KeepOption, OutputArgument, ThresholdOption, with_read_options
from pairflow.cli.tables import count


@with_read_options
def score(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="INPUT", help="A path or s3:// address.")],
    output: OutputArgument,
    model: ModelOption = "champion",
    format: Annotated[
        str | None, typer.Option(help="atec writes id<TAB>label with no header.")
    ] = None,
    keep: KeepOption = None,
    threshold: ThresholdOption = None,
    *,
    read: dict[str, object],
) -> None:
    """Score a file of pairs now."""
    from pairflow.progress import Progress
    from pairflow.scoring.files import score_file
    from pairflow.workspace import read_settings

    folder = workspace_folder(context)
    settings = read_settings(folder).with_options(read)
    scorer = load(model, folder).at_threshold(threshold)
    advance = Progress(source, "pairs").watch
    summary = score_file(scorer, source, output, settings, format=format, keep=keep, watch=advance)
    remarks = [count(summary.matches, "match")] * scorer.task.is_binary
    remarks += [count(summary.errors, "error")]
    remarks += [f"{count(summary.cut, 'long question')} cut"] * bool(summary.cut)
    wrote = f"Wrote {count(summary.rows, 'row')} to {output} with model {scorer.version}"
    print(f"{wrote}: {', '.join(remarks)}.", file=sys.stderr)
