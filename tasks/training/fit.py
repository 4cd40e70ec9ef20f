"""Training one candidate, unless the same data, options and code have trained it already."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

from pairflow.models.model import Examples, Job
from pairflow.models.stored.kinds import save_model
from pairflow.models.training.fit import fit_model
from pairflow.progress import Progress, say
from pairflow.settings.candidates import Candidate
from pairflow.tasks.examples import read_examples
from pairflow.tasks.outputs import fresh_folder, write_json
from pairflow.tasks.parts import read_task
from pairflow.tasks.training.cache import cached_folder, seal
from pairflow.workspace import Workspace


def fit_candidate(
    workspace: Workspace,
    name: str,
    candidate: Candidate,
    threads: int,
    lessons: Callable[[], Examples] | None = None,
    lessons_key: str = "",
) -> Path:
    """The folder with its `model` and `training.json`. `lessons` replace the training part."""
    artifacts = workspace.artifacts
    folder = cached_folder(workspace, candidate, threads, lessons_key)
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
        lessons() if lessons else read_examples(artifacts, "train"),
        read_examples(artifacts, "valid"),
        artifacts / "embed",
        workspace,
        int(candidate.seed or 0),
        threads,
        workspace.settings.compute.device,
        progress.step,
        record,
        lambda message: say(f"{name}: {message}"),
    )
    staging = fresh_folder(folder.with_name(f".{name}"))
    trained = fit_model(job)
    save_model(trained.model, staging / "model")
    training = {
        "candidate": trained.candidate.model_dump(),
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
