"""pairflow evaluate"""

from typing import TYPE_CHECKING, Annotated

import typer

from pairflow import load
from pairflow.cli.context import JsonOption, ModelOption, print_json, workspace_folder
from pairflow.cli.read_options import ThresholdOption, with_read_options
from pairflow.cli.tables import count, print_table

if TYPE_CHECKING:
    from pairflow.pair_tasks.task import Task
    from pairflow.scoring.evaluate import Figures


@with_read_options
def evaluate(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="Labelled pairs: a path or s3:// address.")],
    model: ModelOption = "champion",
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Also measure the rows of each value of this column."),
    ] = None,
    threshold: ThresholdOption = None,
    as_json: JsonOption = False,
    *,
    read: dict[str, object],
) -> None:
    """Measure a model on labelled pairs, and say how sure the figures are."""
    from pairflow.progress import Progress
    from pairflow.scoring.evaluate import evaluate_pairs
    from pairflow.workspace import read_settings

    folder = workspace_folder(context)
    settings = read_settings(folder).with_options(read)
    scorer = load(model, folder).at_threshold(threshold)
    advance = Progress(file, "pairs").watch
    evaluation = evaluate_pairs(scorer, file, settings, by=by, watch=advance)
    whole, parts = evaluation.figures(), evaluation.figures_by_value()
    if as_json:
        more: dict[str, object] = {"left_out": evaluation.left_out, "threshold": scorer.threshold}
        more |= {"by": {value: part.to_json() for value, part in parts.items()}} if parts else {}
        print_json(whole.to_json() | more)
        return
    at = "" if scorer.threshold is None else f" at the threshold {scorer.threshold:.3f}"
    print(f"{count(whole.rows, 'pair')}, scored by model {scorer.version}{at}.\n")
    _print_figures({(): whole}, [], scorer.task)
    if parts:
        named = {(value or "(blank)", f"{part.rows:,}"): part for value, part in parts.items()}
        _print_figures(named, ["value", "pairs"], scorer.task)
    print("A trivial answer is the best that is the same for every pair, whatever its texts.")


def _print_figures(parts: dict[tuple, Figures], heads: list[str], task: Task) -> None:
    """Each part's key fills the columns that `heads` names."""
    metrics, counts = [], []
    for key, part in parts.items():
        for metric, value in part.metrics.items():
            ends = " to ".join(f"{end:.3f}" for end in part.intervals.get(metric, ()))
            metrics.append([*key, metric, value, ends, part.trivial.get(metric)])
        for label, answers in (part.confusion or {}).items():
            counts.append([*key, task.verdict(label), *(f"{n:,}" for n in answers.values())])
    print_table([*heads, "metric", "model", "95% interval", "trivial answer"], metrics)
    print()
    if counts:
        called = [f"called {task.verdict(label)}" for label in task.choices]
        print_table([*heads, "true label", *called], counts)
        print()
