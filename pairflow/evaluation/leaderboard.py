"""The outcome of a workspace's last training run."""

import json
from typing import Any, Self

from pydantic import BaseModel

from pairflow.artifacts import Artifacts
from pairflow.errors import InputError
from pairflow.settings.candidates import TrainSettings
from pairflow.workspace import Workspace

UNTRAINED = "untrained_encoder"
"""The architecture that shows what a pretrained encoder does without the user's labels."""
FEW_PAIRS = 300
"""On fewer validation pairs, the choice of a winner and of its threshold is largely luck."""


class Result(BaseModel):
    """What a run knows of one finished candidate."""

    name: str
    architecture: str
    selected_by: str
    options: dict[str, Any]
    valid: dict[str, float]
    test: dict[str, float]
    threshold: float | None
    usual_threshold: float | None = None
    """What it is without train.wanted_precision and train.wanted_recall."""
    false_positives: int | None
    false_negatives: int | None
    """All three are None unless the labels are yes or no."""
    pairs_per_second: float
    train_seconds: float
    train_cpu_seconds: float
    curve: list[dict[str, float]] = []
    cross_validated: dict[str, float] = {}
    """Where validation pairs are few: the figures over them and the training pairs' folds."""
    is_heavy: bool = False
    """Whether it holds a pretrained transformer."""
    can_win: bool = True
    """A yardstick cannot, nor the teachers that have their say through a cascade."""

    @property
    def judged(self) -> dict[str, float]:
        """The figures that rank it."""
        return self.cross_validated or self.valid

    @classmethod
    def read(cls, artifacts: Artifacts, name: str) -> Self:
        return cls.model_validate_json(artifacts.result(name).read_bytes())


class Entry(Result):
    """A row of the leaderboard."""

    task: str
    reviewed: dict[str, float] = {}
    """The figures on the held-out reviewed pairs, if there are any."""
    pairs: dict[str, int] = {}
    """The size of each held-out part."""
    intervals: dict[str, dict[str, tuple[float, float]]]
    """For each held-out part and headline metric, the 95% interval."""
    within_noise: bool
    """Of the winner."""


def best_first(results: list[Result], settings: TrainSettings, tie_break: str) -> list[Result]:
    """Any that are too slow to win come last."""

    def merit(result: Result) -> tuple[bool, bool, bool, float, float]:
        fast_enough = result.pairs_per_second >= settings.min_pairs_per_second
        figures = result.judged[result.selected_by], result.judged[tie_break]
        return fast_enough, result.can_win, bool(result.cross_validated), *figures

    return sorted(results, key=merit, reverse=True)


def read_entries(workspace: Workspace) -> list[Entry]:
    return [Entry(**entry) for entry in read_leaderboard(workspace)]


def read_leaderboard(workspace: Workspace) -> list[dict[str, Any]]:
    """The finished candidates, best first, as the JSON of each `Entry`."""
    return _read(workspace, "leaderboard.json")


def read_failures(workspace: Workspace) -> dict[str, str]:
    """Each failed candidate's cause."""
    return _read(workspace, "failures.json")


def _read(workspace: Workspace, name: str) -> Any:
    try:
        return json.loads((workspace.reports / name).read_bytes())
    except FileNotFoundError:
        raise InputError("Nothing has been trained here yet. Run `pairflow train` first.") from None
