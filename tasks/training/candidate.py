"""One candidate, from the prepared data to its result folder."""

import json
import time
from functools import partial, singledispatch
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pairflow.bundles.bundle import Bundle
from pairflow.bundles.manifest import MODEL_FOLDER
from pairflow.errors import PairflowError
from pairflow.evaluation.leaderboard import Result
from pairflow.models.options import Candidate, DerivedOptions, EnsembleOptions, StudentOptions
from pairflow.models.stored.kinds import Ensemble, load_model
from pairflow.tasks.parts import held_out_texts, read_examples, read_task
from pairflow.tasks.training.distil import distillation_set, teacher_key
from pairflow.tasks.training.fit import fit_candidate, held_out_logits
from pairflow.tasks.training.package import Made, package_model
from pairflow.text.sequences import hash_texts
from pairflow.workspace import Workspace


def run_candidate(
    workspace: Workspace, name: str, candidate: Candidate, earlier: list[str], threads: int
) -> None:
    """`earlier` names the finished candidates, which an ensemble or a student learns from."""
    with threadpool_limits(1, user_api="blas"):
        package_model(workspace, name, _make(candidate, workspace, name, earlier, threads))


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
    watched = read_task(workspace.artifacts).watched
    best = max(_sources(candidate, workspace, earlier), key=lambda result: result.valid[watched])
    teacher = Bundle.load(workspace.artifacts.bundle(best.name))
    examples = partial(distillation_set, workspace, candidate, teacher)
    folder = fit_candidate(workspace, name, candidate, threads, examples, teacher_key(teacher))
    return _read_fitted(folder, workspace, name, candidate, threads)


@_make.register
def _blend(
    candidate: EnsembleOptions, workspace: Workspace, name: str, earlier: list[str], threads: int
) -> Made:
    from pairflow.models.training.blending import blend

    artifacts, started = workspace.artifacts, time.monotonic()
    results = _sources(candidate, workspace, earlier)
    given = {
        part: {result.name: np.load(artifacts.logits(result.name, part)) for result in results}
        for part in artifacts.held_out_parts()
    }
    valid = read_examples(artifacts, "valid")
    pairs = valid.inputs.pairs
    is_held_out = np.isin(hash_texts(pairs.texts.texts), held_out_texts(artifacts))
    questions = np.where(is_held_out[pairs.a], pairs.a, pairs.b)  # not the standard question
    task = read_task(artifacts)
    by = None if task.held_out_by_question else questions
    chosen = blend(task, given["valid"], valid, candidate.members, by)
    blending = time.monotonic() - started
    by_name = {result.name: result for result in results}
    members = [by_name[member] for member in chosen.weights]
    models = {m.name: load_model(artifacts.bundle(m.name) / MODEL_FOLDER) for m in members}
    ensemble = Ensemble(models, list(chosen.weights.values()), chosen.intercept)
    logits = {part: ensemble.combine(given[part]) for part in given} | {"valid": chosen.held_out}
    seconds = blending + sum(member.train_seconds for member in members)
    cpu_seconds = blending + sum(member.train_cpu_seconds for member in members)
    return Made(candidate, ensemble, logits, seconds, cpu_seconds, [], is_cross_fitted=True)


def _sources(candidate: DerivedOptions, workspace: Workspace, earlier: list[str]) -> list[Result]:
    if not (names := [name for name in earlier if name in (candidate.learns_from or earlier)]):
        raise PairflowError("none of the candidates that it learns from was trained.")
    return [Result.read(workspace.artifacts, name) for name in names]


def _read_fitted(
    folder: Path, workspace: Workspace, name: str, candidate: Candidate, threads: int
) -> Made:
    training = json.loads((folder / "training.json").read_bytes())
    model, settled = load_model(folder / "model"), candidate.with_values(training.pop("candidate"))
    logits = held_out_logits(workspace.artifacts, name, model, folder, threads)
    return Made(settled, model, logits, **training)
