"""Training one candidate, unless the same data, options and code have trained it already."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from pairflow.data.storage import fingerprint
from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.fit import fit_model
from pairflow.models.model import Examples, Job
from pairflow.models.stored import save_model
from pairflow.settings.candidates import Candidate
from pairflow.tasks.examples import read_examples
from pairflow.tasks.outputs import fresh_folder, say, write_json
from pairflow.tasks.progress import Progress
from pairflow.tasks.source_hash import hash_source
from pairflow.workspace import Workspace

PREPARED = ("tokenize", "embed", "featurize")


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
    folder = _cache(artifacts) / _hash([candidate.model_dump(), _hash_code(candidate), lessons_key])
    if folder.exists():
        say(f"{name}: already trained")
        return folder
    say(f"{name}: training")
    started, cpu_started, progress = time.monotonic(), time.process_time(), Progress(name)
    job = Job(
        candidate,
        lessons() if lessons else read_examples(artifacts, "train"),
        read_examples(artifacts, "valid"),
        artifacts / "embed",
        int(candidate.seed or 0),
        threads,
        workspace.settings.compute.device,
        progress.step,
        progress.curve.append,
    )
    staging = fresh_folder(folder.with_name(f".{name}"))
    save_model(fit_model(job), staging / "model")
    training = {
        "train_seconds": round(time.monotonic() - started, 1),
        "train_cpu_seconds": round(time.process_time() - cpu_started, 1),
        "curve": progress.curve,
    }
    write_json(staging / "training.json", training)
    if folder.exists():  # a twin under another name got there first
        shutil.rmtree(staging)
        return folder
    return staging.rename(folder)


def drop_outdated(artifacts: Path) -> None:
    """Forgets what was trained on other data, and what a killed run left half written."""
    current = _cache(artifacts)
    current.mkdir(parents=True, exist_ok=True)
    for folder in [*current.parent.iterdir(), *current.glob(".*")]:
        if folder != current:
            shutil.rmtree(folder, ignore_errors=True)


def _cache(artifacts: Path) -> Path:
    # The test part is left out: it has no say in training.
    files = sorted(path for stage in PREPARED for path in (artifacts / stage).rglob("*"))
    used = [path for path in files if path.is_file() and not path.name.startswith("test")]
    return artifacts / "candidates" / _hash([fingerprint(str(path)) for path in used])


def _hash_code(candidate: Candidate) -> str:
    # Without the catalog, which names every architecture: editing one retrains only that one.
    module = ARCHITECTURES[str(candidate.architecture)].source.partition(":")[0]
    return hash_source(__name__, module, without=("pairflow.models.catalog",))


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
