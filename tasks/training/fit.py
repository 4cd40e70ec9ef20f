"""Training one candidate and scoring the held-out pairs, unless that has been done already."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pairflow.artifacts import Artifacts
from pairflow.bundles.bundle import HEAVY_CHUNK_PAIRS
from pairflow.features.inputs import Inputs
from pairflow.models.model import Examples, Job, Model
from pairflow.models.options import Candidate
from pairflow.models.stored.kinds import save_model
from pairflow.models.training.fit import fit_model
from pairflow.models.training.folds import cross_validate
from pairflow.process import map_in_order
from pairflow.progress import Progress, say, watched
from pairflow.storage.files import atomic_write, fingerprint, fresh_folder, write_json
from pairflow.tasks.parent import open_parent
from pairflow.tasks.parts import count_labelled, read_examples, read_table, read_task
from pairflow.tasks.training.cache import cached_folder, seal
from pairflow.tasks.training.judged import count_folds
from pairflow.workspace import Workspace


def fit_candidate(
    workspace: Workspace,
    name: str,
    candidate: Candidate,
    threads: int,
    distillation_set: Callable[[], Examples] | None = None,
    teacher_key: str = "",
) -> Path:
    """The folder with its `model` and `training.json`. A student gives what it learns from."""
    artifacts = workspace.artifacts
    folds = 0 if distillation_set or candidate.is_yardstick else count_folds(workspace)
    folder = cached_folder(workspace, candidate, threads, [teacher_key, folds])
    if folder.exists():
        say(f"{name}: already trained")
        return folder
    say(f"{name}: training")
    started, cpu_started, progress = time.monotonic(), time.process_time(), Progress(name, "steps")
    task, curve = read_task(artifacts), []

    def record(point: dict[str, float]) -> None:
        curve.append(point)
        progress.remark = f", validation {task.watched} {point['valid_quality']:.3f}"

    job = Job(
        candidate,
        task,
        distillation_set() if distillation_set else read_examples(artifacts, "train"),
        read_examples(artifacts, "valid"),
        workspace,
        threads,
        workspace.settings.compute.device,
        progress.step,
        record,
        lambda message: say(f"{name}: {message}"),
        count_labelled(artifacts),
        open_parent(workspace),
    )
    staging = fresh_folder(folder.with_name(f".{name}"))
    sources = read_table(artifacts, "train")["source"].to_numpy()
    trained, out_of_fold = cross_validate(job, sources, folds) if folds else (fit_model(job), None)
    save_model(trained.model, staging / "model")
    training = {
        "out_of_fold": None if out_of_fold is None else out_of_fold.tolist(),
        "candidate": trained.candidate.model_dump(exclude={"learns_from"}),
        "train_seconds": round(time.monotonic() - started, 1),
        "train_cpu_seconds": round(time.process_time() - cpu_started, 1),
        "curve": curve,
    }
    write_json(staging / "training.json", training)
    seal(staging)
    if folder.exists():  # a twin under another name got there first
        shutil.rmtree(staging)
        return folder
    return staging.rename(folder)


def held_out_logits(
    artifacts: Artifacts, name: str, model: Model, cache: Path, threads: int
) -> dict[str, np.ndarray]:
    """They are kept beside the trained model, since a pretrained one takes minutes over them."""
    logits = {}
    for part in artifacts.held_out_parts():
        rows = fingerprint(str(artifacts.table(part)))
        path = cache / f"{part}-{rows}.npz"
        try:
            logits[part] = np.load(path)["logits"]  # the archive checks its own checksum
        except Exception:  # missing, or damaged in any of many ways
            inputs = read_examples(artifacts, part).inputs
            logits[part] = _run(model, inputs, threads, Progress(f"{name} on {part}", "pairs"))
            with atomic_write(str(path)) as file:
                np.savez(file, logits=logits[part])
    return logits


def _run(model: Model, inputs: Inputs, threads: int, progress: Progress) -> np.ndarray:
    if not model.is_heavy:
        return model.logits(inputs)
    chunks = map(Inputs, inputs.pairs.chunks(HEAVY_CHUNK_PAIRS))
    logits = map_in_order(model.logits, chunks, threads)
    return np.concatenate([*watched(logits, len(inputs), progress.watch, len)])
