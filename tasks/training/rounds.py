"""A run from its plan to the registry, wherever its candidates are trained."""

from collections.abc import Callable

from pairflow.errors import PairflowError
from pairflow.evaluation.leaderboard import Result, best_first
from pairflow.models.candidates import Plan, plan_candidates
from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.options import CascadeOptions, StudentOptions
from pairflow.pair_tasks.task import Task
from pairflow.progress import say
from pairflow.report.page import write_report
from pairflow.settings.candidates import TrainSettings
from pairflow.storage.files import fresh_folder
from pairflow.tasks.parts import count_labelled, read_task
from pairflow.tasks.training.cache import drop_outdated
from pairflow.tasks.training.publish import publish_reports
from pairflow.tasks.training.register import register_winners
from pairflow.workspace import Workspace

TrainRound = Callable[[Workspace, Plan, list[str]], dict[str, str]]
"""Given a round's candidates and those finished earlier, returns why each failed one failed."""


def start_run(workspace: Workspace, chosen: list[str] | None = None) -> Plan:
    """Clears the last run's results, and gives the candidates that suit this much data."""
    plan, pairs = plan_candidates(workspace.settings, chosen), count_labelled(workspace.artifacts)
    drop_outdated(workspace.artifacts)
    fresh_folder(workspace.artifacts.results)
    for name, candidate in list(plan.items()):
        if (most := getattr(candidate, "most_pairs", None)) and pairs > most and not chosen:
            say(
                f"{name}: left out, since there are more than its most_pairs ({most:,}) to train on"
            )
            del plan[name]
    return plan


def in_this_process(workspace: Workspace, candidates: Plan, earlier: list[str]) -> dict[str, str]:
    """One after another. An error is not caught, so that a debugger stops at it."""
    from pairflow.tasks.training.candidate import run_candidate

    for name, candidate in candidates.items():
        run_candidate(workspace, name, candidate, earlier, threads=1)
    return {}


def train_rounds(
    workspace: Workspace, plan: Plan, train_round: TrainRound = in_this_process
) -> dict[str, str]:
    """Returns why each failed candidate failed."""
    finished: list[str] = []
    failures: dict[str, str] = {}
    for round in sorted({candidate.round for candidate in plan.values()}):
        current = {name: each for name, each in plan.items() if each.round is round}
        failures |= train_round(workspace, current, finished)
        finished = finished + [name for name in current if name not in failures]
    return failures


def conclude(workspace: Workspace, plan: Plan, failures: dict[str, str]) -> list[Result]:
    """Ranks the finished candidates, writes the reports and offers the best to the gate."""
    in_rounds = sorted(plan, key=lambda name: plan[name].round)
    finished = [name for name in in_rounds if name not in failures]
    if not finished:
        raise PairflowError("Every candidate failed. The causes are above.")
    results = [Result.read(workspace.artifacts, name) for name in finished]
    ranked = rank(results, workspace.settings.train, read_task(workspace.artifacts))
    publish_reports(workspace, ranked, failures)
    register_winners(workspace, ranked)
    write_report(workspace)  # last, since it says what the gate decided
    return ranked


def rank(results: list[Result], settings: TrainSettings, task: Task) -> list[Result]:
    """The best first, after which come any that are too slow to win."""
    families = {result.name: ARCHITECTURES[result.architecture].options for result in results}

    contenders = [result for result in results if not families[result.name].is_yardstick]

    def can_win(result: Result) -> bool:
        # In matching, only the student has seen enough contrast pairs to be right on the obvious.
        if CascadeOptions in families.values() and (result.is_heavy or task.name == "match"):
            return families[result.name] in (CascadeOptions, StudentOptions)
        # An FAQ has few wordings to hold out, on which a small model could win by luck.
        if task.name == "faq" and any(each.is_heavy for each in contenders):
            return result in contenders and result.is_heavy
        return result in contenders

    marked = [result.model_copy(update={"can_win": can_win(result)}) for result in results]
    ranked = best_first(marked, settings, task.watched)
    if ranked[0].pairs_per_second < settings.min_pairs_per_second:
        fastest = max(result.pairs_per_second for result in results)
        raise PairflowError(
            f"No candidate meets train.min_pairs_per_second: the fastest scores {fastest:,.0f}. "
            "Lower the setting, or add the student candidate."
        )
    return ranked
