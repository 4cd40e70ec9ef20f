"""Ranking a run's candidates on validation data."""

from pairflow.errors import PairflowError
from pairflow.pair_tasks.task import Task
from pairflow.settings.candidates import TrainSettings
from pairflow.tasks.training.results import Result


def rank(results: list[Result], settings: TrainSettings, task: Task) -> list[Result]:
    """The best first, after which come any that are too slow to win."""

    def merit(result: Result) -> tuple[bool, float, float]:
        fast_enough = result.pairs_per_second >= settings.min_pairs_per_second
        return fast_enough, result.valid[result.selected_by], result.valid[task.watched]

    ranked = sorted(results, key=merit, reverse=True)
    if ranked[0].pairs_per_second < settings.min_pairs_per_second:
        fastest = max(result.pairs_per_second for result in results)
        raise PairflowError(
            f"No candidate meets train.min_pairs_per_second: the fastest scores {fastest:,.0f}. "
            "Lower the setting, or add the student candidate."
        )
    return ranked
