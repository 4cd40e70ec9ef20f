"""Searching a candidate's options with Optuna, within a time budget."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import optuna

from pairflow.models.candidates import search_space
from pairflow.models.model import Job, Trained
from pairflow.models.options import Range

# Few trials fit in a budget, so the sampler and the pruner start to learn early.
_RANDOM_TRIALS = 4


def search(job: Job, fit: Callable[[Job], Trained]) -> Trained:
    """The best trial's model. Only its learning curve is recorded."""
    budget = job.candidate.search
    assert budget
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=job.seed),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=_RANDOM_TRIALS, n_warmup_steps=2),
    )
    trials = _Trials(job, fit, time.monotonic() + 60 * budget.minutes)
    study.optimize(trials.run, n_trials=budget.trials, timeout=60 * budget.minutes)
    assert trials.best
    for point in trials.curve:
        job.record(point)
    return trials.best


@dataclass
class _Trials:
    job: Job
    fit: Callable[[Job], Trained]
    deadline: float
    best: Trained | None = None
    best_quality: float = float("-inf")
    curve: list[dict[str, float]] = field(default_factory=list)

    def run(self, trial: optuna.Trial) -> float:
        job, curve = self.job, []
        space = search_space(job.candidate) if trial.number else {}
        options = {name: _suggest(trial, name, values) for name, values in space.items()}

        def progress(done: int, planned: int) -> None:
            if trial.number and time.monotonic() > self.deadline:
                raise optuna.TrialPruned
            job.progress(done, planned)

        def record(point: dict[str, float]) -> None:
            curve.append(point)
            trial.report(point["valid_quality"], int(point["epoch"]))
            if trial.should_prune():
                raise optuna.TrialPruned

        candidate = job.candidate.with_values(options)
        try:
            trained = self.fit(replace(job, candidate=candidate, progress=progress, record=record))
        except optuna.TrialPruned:
            raise
        except Exception as error:  # such as two choices that do not go together
            if not trial.number:
                raise
            job.say(f"trial {trial.number + 1} failed: {error}")
            raise optuna.TrialPruned from None
        quality = job.quality(job.task.link(trained.model.logits(job.valid.inputs)))
        shown = ", ".join(f"{name} {value}" for name, value in options.items()) or "as given"
        job.say(f"trial {trial.number + 1}, validation {job.task.watched} {quality:.4f}: {shown}")
        if quality > self.best_quality:
            self.best, self.best_quality, self.curve = trained, quality, curve
        return quality


def _suggest(trial: optuna.Trial, name: str, values: Range | list[Any]) -> Any:
    if isinstance(values, list):
        return trial.suggest_categorical(name, values)
    low, high = values.low, values.high
    is_wide = 0 < 10 * low <= high
    if isinstance(low, int) and isinstance(high, int):
        return trial.suggest_int(name, low, high, log=is_wide)
    return float(f"{trial.suggest_float(name, low, high, log=is_wide):.3g}")
