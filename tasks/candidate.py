"""One candidate, from the prepared data to its result folder."""

import json
import time

from threadpoolctl import threadpool_limits

from pairflow.models.ensemble import blend
from pairflow.models.stored import load_model
from pairflow.registry.bundle import Bundle
from pairflow.settings.candidates import Candidate
from pairflow.tasks.distil import make_lessons
from pairflow.tasks.examples import read_examples
from pairflow.tasks.fit import fit_candidate
from pairflow.tasks.package import package_model
from pairflow.tasks.results import Result
from pairflow.tasks.source_hash import hash_source
from pairflow.workspace import Workspace


def run_candidate(
    workspace: Workspace, name: str, candidate: Candidate, earlier: list[str], threads: int
) -> None:
    """`earlier` names the finished candidates that an ensemble or a student learns from."""
    results = [Result.read(workspace.artifacts, other) for other in earlier]
    with threadpool_limits(1, user_api="blas"):
        if candidate.architecture == "ensemble":
            _run_ensemble(workspace, name, candidate, results)
            return
        if candidate.architecture == "student":
            best = max(results, key=lambda result: result.valid["auc"])
            teacher = Bundle.load(best.folder(workspace.artifacts) / "bundle")
            folder = fit_candidate(
                workspace,
                name,
                candidate,
                threads,
                lambda: make_lessons(workspace, candidate, teacher),
                _lessons_key(teacher),
            )
        else:
            folder = fit_candidate(workspace, name, candidate, threads)
        training = json.loads((folder / "training.json").read_bytes())
        package_model(workspace, name, candidate, load_model(folder / "model"), training)


def _lessons_key(teacher: Bundle) -> str:
    """The teacher's weights, but not its threshold, which a student never sees."""
    weights = {k: v for k, v in teacher.manifest.checksums.items() if k.startswith("model/")}
    return json.dumps([weights, hash_source(make_lessons.__module__)])


def _run_ensemble(
    workspace: Workspace, name: str, candidate: Candidate, results: list[Result]
) -> None:
    artifacts, started = workspace.artifacts, time.monotonic()
    models = {r.name: load_model(r.folder(artifacts) / "bundle" / "model") for r in results}
    ensemble, held_out = blend(models, read_examples(artifacts, "valid"), candidate.members)
    blending = time.monotonic() - started
    members = [result for result in results if result.name in ensemble.members]
    training = {
        "train_seconds": round(blending + sum(member.train_seconds for member in members), 1),
        "train_cpu_seconds": round(blending + sum(m.train_cpu_seconds for m in members), 1),
        "curve": [],
    }
    package_model(workspace, name, candidate, ensemble, training, held_out)
