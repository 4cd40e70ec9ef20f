"""Every task, by its name in params.yaml and in bundles."""

from typing import Any

from pairflow.errors import InputError
from pairflow.pair_tasks.binary import Match
from pairflow.pair_tasks.classify import Classify
from pairflow.pair_tasks.rank import FaqMatch, Rank
from pairflow.pair_tasks.regress import Regress
from pairflow.pair_tasks.task import Task
from pairflow.settings.schema import Settings

_TASKS: dict[str, type[Task]] = {
    "match": Match,
    "regress": Regress,
    "classify": Classify,
    "rank": Rank,
    "faq": FaqMatch,
}


def task_named(name: str) -> type[Task]:
    if str(name) not in _TASKS:
        raise InputError(f"Unknown task {name}. Choose from: {', '.join(_TASKS)}.")
    return _TASKS[name]


def load_task(stored: dict[str, Any]) -> Task:
    """From what `Task.to_json` gave."""
    return task_named(stored["name"])(**{k: v for k, v in stored.items() if k != "name"})


def check_task_settings(settings: Settings) -> None:
    task, train = task_named(settings.task), settings.train
    if task.goal(train) not in task.goals:
        raise InputError(
            f"params.yaml, train.select_by: {task.name} is not judged by {train.select_by}. "
            f"Choose from: {', '.join(task.goals)}."
        )
    if train.constraint and not task.is_binary:
        raise InputError(
            f"params.yaml: {task.name} has no threshold to move. "
            "Set train.wanted_precision and train.wanted_recall to null."
        )
    if settings.augment.swap and not task.symmetric:
        raise InputError(
            f"params.yaml, augment.swap: in {task.name}, swapped texts may need another label. "
            "Set it to false."
        )
