"""pairflow leaderboard"""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from pairflow.cli.context import JsonOption, open_workspace, print_json
from pairflow.cli.tables import print_table

if TYPE_CHECKING:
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
    print_table(
        ["", "candidate", *map(" ".join, figures), *errors, "train s", "pairs/s"],
        [
            [
                "*" if place == 0 else "≈" if entry.within_noise else "",
                entry.name,
                *(getattr(entry, part)[name] for part, name in figures),
                *(f"{entry.false_positives}:{entry.false_negatives}" for _ in errors),
                f"{entry.train_seconds:,.0f}",
                f"{entry.pairs_per_second:,.0f}",
            ]
            for place, entry in enumerate(entries)
        ],
    )
    print(f"* best by validation {metric}   ≈ within noise of it   pairs/s is for one core")
    for name, cause in read_failures(workspace).items():
        print(f"{name} failed: {cause}")
