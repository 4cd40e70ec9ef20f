"""One candidate, from the prepared data to its result folder."""

import json
import time
from dataclasses import replace
from functools import partial, singledispatch
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pairflow.artifacts import Artifacts
from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import CROSS_FITTED_FILE, MODEL_FOLDER
from pairflow.errors import PairflowError
from pairflow.evaluation.leaderboard import Result
from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.options import (
    Candidate,
    CascadeOptions,
    DerivedOptions,
    EnsembleOptions,
    StudentOptions,
)
from pairflow.models.stored.cascade import Cascade, Handover
from pairflow.models.stored.cosine import TokenCosine
from pairflow.models.stored.kinds import Ensemble, load_model
from pairflow.settings.candidates import TrainSettings
from pairflow.tasks.parts import read_task
from pairflow.tasks.training.distil import distillation_set, teacher_key
from pairflow.tasks.training.fit import fit_candidate, held_out_logits
from pairflow.tasks.training.judged import Judged, stack
from pairflow.tasks.training.package import Made, package_model
from pairflow.workspace import Workspace

# A pretrained candidate this close to the best is sure of a place in the ensemble.
_CLOSE_BEHIND = 0.05
_UNSURE, _UNSURE_WITH_A_TRANSFORMER = 0.8, 0.4


def run_candidate(
    workspace: Workspace, name: str, candidate: Candidate, earlier: list[str], threads: int
) -> None:
    """`earlier` names the finished candidates, which an ensemble or a student learns from."""
    with threadpool_limits(1, user_api="blas"):
        made = _make(candidate, workspace, name, earlier, threads)
        is_derived = isinstance(candidate, DerivedOptions)
        package_model(workspace, name, made, _retriever(workspace, earlier) if is_derived else None)


def _retriever(workspace: Workspace, earlier: list[str]) -> TokenCosine | None:
    """The first small encoder, with which a model that reads pairs finds its candidates."""
    for name in earlier:
        if Result.read(workspace.artifacts, name).architecture == "small_encoder":
            return TokenCosine.load(workspace.artifacts.bundle(name) / MODEL_FOLDER)
    return None


@singledispatch
def _make(
    candidate: Candidate, workspace: Workspace, name: str, earlier: list[str], threads: int
) -> Made:
    """Each family of options has its way. Most learn from the labels."""
    folder = fit_candidate(workspace, name, candidate, threads)
    return _read_fitted(folder, workspace, name, candidate, threads)


@_make.register
def _distil(
    candidate: StudentOptions, workspace: Workspace, name: str, earlier: list[str], threads: int
) -> Made:
    best = _best_first(candidate, workspace, earlier)[0]
    teacher = Bundle.load(workspace.artifacts.bundle(best.name))
    examples = partial(distillation_set, workspace, candidate, teacher)
    folder = fit_candidate(
        workspace, name, candidate, threads, examples, teacher_key(workspace, teacher)
    )
    made = _read_fitted(folder, workspace, name, candidate, threads)
    if not best.cross_validated:
        return made
    # Its teacher's folds stand in for its own. On new questions it is too sure of itself, and the
    # teacher's scores of a few such pairs show by how much far better than their labels do.
    given = _read_logits(workspace.artifacts, best)
    valid, train = (teacher.calibration.rescale(given[part]) for part in ("valid", "train"))
    task, goal = teacher.task, TrainSettings()
    line = task.calibrate(made.logits["valid"], np.zeros(len(valid), bool), task.link(valid), goal)
    logits = (train - line.intercept) / line.slope
    return replace(made, logits=made.logits | {"train": logits}, is_cross_validated=False)


@_make.register
def _blend(
    candidate: EnsembleOptions, workspace: Workspace, name: str, earlier: list[str], threads: int
) -> Made:
    from pairflow.models.training.blending import blend

    artifacts, started = workspace.artifacts, time.monotonic()
    results = {result.name: result for result in _best_first(candidate, workspace, earlier)}
    given = {name: _read_logits(artifacts, result) for name, result in results.items()}
    best, *_ = results.values()
    judged = Judged.read(artifacts, cross_validated=bool(best.cross_validated))
    least = best.judged[judged.task.watched] - _CLOSE_BEHIND
    anchors = [
        n for n, r in results.items() if r.is_heavy and r.judged[judged.task.watched] > least
    ]
    chosen = blend(
        judged.task,
        {name: stack(logits) for name, logits in given.items()},
        judged.targets,
        judged.questions,
        candidate.members,
        next(iter(anchors), None),
    )
    models = {name: load_model(artifacts.bundle(name) / MODEL_FOLDER) for name in chosen.weights}
    ensemble = Ensemble(models, list(chosen.weights.values()), chosen.intercept)
    logits = {
        part: ensemble.combine({name: given[name][part] for name in models})
        for part in given[best.name]
    }
    members = [results[name] for name in models]
    seconds = _seconds(members, time.monotonic() - started)
    logits |= judged.split(chosen.held_out)
    return Made(candidate, ensemble, logits, *seconds, [], is_cross_fitted=True)


@_make.register
def _cascade(
    candidate: CascadeOptions, workspace: Workspace, name: str, earlier: list[str], threads: int
) -> Made:
    artifacts, results = workspace.artifacts, _best_first(candidate, workspace, earlier)
    students = [r for r in results if ARCHITECTURES[r.architecture].options is StudentOptions]
    others = [result for result in results if result not in students]
    if not (students and others):
        raise PairflowError("it needs a student and a slower candidate, and one was not trained.")
    stages = students[0], others[0]
    fast, slow = (Bundle.load(artifacts.bundle(result.name)) for result in stages)
    first, second = (_read_logits(artifacts, result) for result in stages)
    threshold = fast.calibration.threshold
    centre = float(np.log(threshold / (1 - threshold))) if threshold and threshold < 1 else 0.0
    handover = Handover(fast.calibration, slow.calibration, centre, band=0)
    # Grades have no threshold near which the student's errors gather.
    is_sparing = slow.is_heavy and slow.task.label_kind != "grade"
    unsure = candidate.unsure or (_UNSURE_WITH_A_TRANSFORMER if is_sparing else _UNSURE)
    candidate = candidate.where_null(unsure=unsure)
    handover = replace(handover, band=float(np.quantile(handover.margins(first["valid"]), unsure)))
    logits = {part: handover.combine(first[part], second[part]) for part in first}
    is_cross_fitted = (artifacts.bundle(stages[1].name) / CROSS_FITTED_FILE).exists()
    cascade = Cascade(fast.model, slow.model, handover)
    return Made(candidate, cascade, logits, *_seconds(list(stages)), [], is_cross_fitted)


def _best_first(
    candidate: DerivedOptions, workspace: Workspace, earlier: list[str]
) -> list[Result]:
    """The results that it may learn from."""
    names = [name for name in earlier if name in (candidate.learns_from or earlier)]
    results = [Result.read(workspace.artifacts, name) for name in names]
    usable = [r for r in results if not ARCHITECTURES[r.architecture].options.is_yardstick]
    if not usable:
        raise PairflowError("none of the candidates that it learns from was trained.")
    watched = read_task(workspace.artifacts).watched
    return sorted(usable, key=lambda result: -result.judged[watched])


def _seconds(members: list[Result], own: float = 0) -> tuple[float, float]:
    """By the clock, and of the processor."""
    clock = sum(member.train_seconds for member in members)
    return own + clock, own + sum(member.train_cpu_seconds for member in members)


def _read_logits(artifacts: Artifacts, result: Result) -> dict[str, np.ndarray]:
    paths = {part: artifacts.logits(result.name, part) for part in artifacts.parts()}
    return {part: np.load(path) for part, path in paths.items() if path.exists()}


def _read_fitted(
    folder: Path, workspace: Workspace, name: str, candidate: Candidate, threads: int
) -> Made:
    training = json.loads((folder / "training.json").read_bytes())
    model, settled = load_model(folder / "model"), candidate.with_values(training.pop("candidate"))
    logits = held_out_logits(workspace.artifacts, name, model, folder, threads)
    if out_of_fold := training.pop("out_of_fold"):
        logits["train"] = np.array(out_of_fold)
    return Made(settled, model, logits, **training)
