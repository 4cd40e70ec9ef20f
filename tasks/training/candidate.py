"""One candidate, from the prepared data to its result folder."""

import json
import time

import numpy as np
from threadpoolctl import threadpool_limits

from pairflow.bundles.bundle import Bundle
from pairflow.errors import PairflowError
from pairflow.models.candidates import round_of
from pairflow.models.catalog import Round
from pairflow.models.stored.ensemble import Ensemble
from pairflow.models.stored.kinds import load_model
from pairflow.settings.candidates import Candidate
from pairflow.tasks.examples import read_examples
from pairflow.tasks.parts import held_out_parts, held_out_texts, read_task
from pairflow.tasks.training.distil import lessons_key, make_lessons
from pairflow.tasks.training.fit import fit_candidate
from pairflow.tasks.training.held_out import held_out_logits
from pairflow.tasks.training.package import package_model
from pairflow.tasks.training.results import Result
from pairflow.text.sequences import hash_texts
from pairflow.workspace import Workspace


def run_candidate(
    workspace: Workspace, name: str, candidate: Candidate, earlier: list[str], threads: int
) -> None:
    """`earlier` names the finished candidates, which an ensemble or a student learns from."""
    artifacts, round = workspace.artifacts, round_of(candidate)
    sources = [other for other in earlier if other in (candidate.learns_from or earlier)]
    if round >= Round.ENSEMBLE and not sources:
        raise PairflowError("none of the candidates that it learns from was trained.")
    results = [Result.read(artifacts, other) for other in sources]
    with threadpool_limits(1, user_api="blas"):
        if round is Round.ENSEMBLE:
            _run_ensemble(workspace, name, candidate, results)
            return
        if round is Round.STUDENT:
            watched = read_task(artifacts).watched
            best = max(results, key=lambda result: result.valid[watched])
            teacher = Bundle.load(best.folder(artifacts) / "bundle")
            folder = fit_candidate(
                workspace,
                name,
                # The teacher decides what it learns, whichever list the teacher was picked from.
                candidate.model_copy(update={"learns_from": None}),
                threads,
                lambda: make_lessons(workspace, candidate, teacher),
                lessons_key(teacher),
            )
        else:
            folder = fit_candidate(workspace, name, candidate, threads)
        training = json.loads((folder / "training.json").read_bytes())
        model = load_model(folder / "model")
        settled = Candidate.model_validate(training.pop("candidate"))
        settled = settled.where_null(learns_from=candidate.learns_from)
        logits = held_out_logits(artifacts, name, model, folder, threads)
        package_model(workspace, name, settled, model, training, logits)


def _run_ensemble(
    workspace: Workspace, name: str, candidate: Candidate, results: list[Result]
) -> None:
    from pairflow.models.training.blending import blend

    artifacts, started = workspace.artifacts, time.monotonic()
    given = {
        part: {result.name: result.logits(artifacts, part) for result in results}
        for part in held_out_parts(artifacts)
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
    models = {m.name: load_model(m.folder(artifacts) / "bundle" / "model") for m in members}
    ensemble = Ensemble(models, list(chosen.weights.values()), chosen.intercept)
    logits = {part: ensemble.combine(given[part]) for part in given} | {"valid": chosen.held_out}
    training = {
        "train_seconds": round(blending + sum(member.train_seconds for member in members), 1),
        "train_cpu_seconds": round(blending + sum(m.train_cpu_seconds for m in members), 1),
        "curve": [],
    }
    package_model(workspace, name, candidate, ensemble, training, logits, cross_fitted=True)
