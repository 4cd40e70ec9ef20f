"""pairflow leaderboard"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from pairflow.cli.context import JsonOption, open_workspace, print_json
from pairflow.cli.tables import print_table

if TYPE_CHECKING:
    from pairflow.evaluation.leaderboard import Entry
    from pairflow.workspace import Workspace


def leaderboard(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show the candidates of the last run, best first."""
    from pairflow.evaluation.leaderboard import read_leaderboard

    workspace = open_workspace(context)
    if as_json:
        print_json(read_leaderboard(workspace))
    else:
        show_leaderboard(workspace)


def show_leaderboard(workspace: Workspace) -> None:
    from pairflow.evaluation.leaderboard import read_entries, read_failures

    entries = read_entries(workspace)
    metric = entries[0].selected_by
    figures = [(part, name) for part, names in entries[0].intervals.items() for name in names]
    errors = ["FP:FN"] * (entries[0].threshold is not None)
    folded = [f"cross-validated {metric}"] * bool(entries[0].cross_validated)
    print_table(
        ["", "candidate", *folded, *map(" ".join, figures), *errors, "train s", "pairs/s"],
        [
            [
                "*" if place == 0 else "≈" if entry.within_noise else "",
                entry.name + ("" if entry.can_win else " †"),
                *(entry.cross_validated.get(metric) for _ in folded),
                *(getattr(entry, part)[name] for part, name in figures),
                *(f"{entry.false_positives}:{entry.false_negatives}" for _ in errors),
                f"{entry.train_seconds:,.0f}",
                f"{entry.pairs_per_second:,.0f}",
            ]
            for place, entry in enumerate(entries)
        ],
    )
    best_by = folded[0] if folded else f"validation {metric}"
    print(f"* best by {best_by}   ≈ within noise of it   pairs/s is for one core")
    if not all(entry.can_win for entry in entries):
        print("† not in the running: it is there to be compared with, or to serve another model")
    for name, cause in read_failures(workspace).items():
        print(f"{name} failed: {cause}")
    print("", *_how_sure(entries), sep="\n")


def _how_sure(entries: list[Entry]) -> Iterator[str]:
    from pairflow.evaluation.leaderboard import FEW_PAIRS, UNTRAINED

    best, metric = entries[0], entries[0].selected_by
    is_faq = best.task == "faq"
    more = "Add more wordings." if is_faq else "Label more pairs."
    parts = {"valid": "validation pairs", "reviewed": "held-out pairs from reviews"}
    for part, words in parts.items():
        if part in best.pairs and metric in best.intervals[part]:
            each = ", two for each held-out wording" * (is_faq and part == "valid")
            low, high = best.intervals[part][metric]
            yield (
                f"On {best.pairs[part]:,} {words}{each}, {best.name} has {metric} "
                f"{getattr(best, part)[metric]:.3f}. "
                f"The true figure is probably between {low:.3f} and {high:.3f} (95% interval)."
            )
    if best.cross_validated:
        yield (
            "Those are few, so the winner and its threshold were chosen by cross-validation, "
            f"over the training pairs too. There it has {metric} {best.judged[metric]:.3f}."
        )
    elif best.pairs.get("valid", FEW_PAIRS) < FEW_PAIRS:
        yield (
            f"Warning: with fewer than {FEW_PAIRS} validation pairs the figures are rough, "
            f"and the winner may have won by luck. {more}"
        )
    untrained = next((entry for entry in entries if entry.architecture == UNTRAINED), None)
    if untrained and untrained.valid[metric] >= max(entry.valid[metric] for entry in entries):
        yield f"No trained candidate beats the untrained encoder in validation. {more}"
    elif untrained:
        verdict = "does not clearly beat" if untrained.within_noise else "clearly beats"
        yield (
            f"{best.name} {verdict} the untrained encoder: "
            f"validation {metric} {best.valid[metric]:.3f} against {untrained.valid[metric]:.3f}."
        )
