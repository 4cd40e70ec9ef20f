"""pairflow compare"""

from typing import Annotated

import typer

from pairflow import load
from pairflow.cli.context import JsonOption, ModelOption, print_json
from pairflow.cli.read_options import ThresholdOption
from pairflow.cli.tables import print_table
from pairflow.errors import InputError


def compare(
    context: typer.Context,
    first: Annotated[str, typer.Argument(metavar="TEXT")],
    second: Annotated[str, typer.Argument(metavar="TEXT")],
    model: ModelOption = "champion",
    threshold: ThresholdOption = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show which words moved the score.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Score one pair."""
    from pairflow.scoring.explain import explain_pair

    scorer = load(model, context.obj or ".").at_threshold(threshold)
    (row,) = scorer.score([(first, second)]).to_dict("records")
    if isinstance(row["error"], str):
        raise InputError(f"The pair cannot be scored: {row['error']}.")
    result = {name: row[name] for name in ("label", "score", "model_version")}
    effects = explain_pair(scorer.bundle, first, second) if explain else []
    if as_json:
        explanation = {"explanation": [effect._asdict() for effect in effects]} if explain else {}
        print_json(result | {"threshold": scorer.threshold} | explanation)
        return
    against = "" if scorer.threshold is None else f", threshold {scorer.threshold:.3f}"
    verdict = scorer.task.verdict(row["label"])
    print(f"{verdict}: score {row['score']:.3f}{against}, model {scorer.version}")
    if explain:
        rows = [(effect.word, effect.question, f"{effect.effect:+.3f}") for effect in effects]
        print_table(["word", "question", "effect on the score"], rows)
