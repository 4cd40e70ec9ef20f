"""pairflow evaluate"""

from typing import Annotated

import typer

from pairflow import load
from pairflow.cli.context import JsonOption, ModelOption, print_json, workspace_folder
from pairflow.cli.read_options import with_read_options
from pairflow.cli.tables import print_table


@with_read_options
def evaluate(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="Labelled pairs: a path or s3:// address.")],
    model: ModelOption = "champion",
    as_json: JsonOption = False,
    *,
    read: dict[str, object],
) -> None:
    """Measure a model on labelled pairs, at the model's own threshold."""
    from pairflow.cli.progress import row_progress
    from pairflow.scoring.files import evaluate_file
    from pairflow.workspace import read_settings

    folder = workspace_folder(context)
    settings = read_settings(folder).with_options(read)
    with row_progress(file) as advance:
        metrics, _ = evaluate_file(load(model, folder), file, settings, watch=advance)
    if as_json:
        print_json(metrics)
    else:
        print_table(["metric", "value"], metrics.items())
