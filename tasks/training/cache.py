"""Where trained models are kept, for as long as their data, options and code stay the same."""

import hashlib
import json
import shutil
from pathlib import Path

from pairflow.models.candidates import round_of
from pairflow.models.catalog import ARCHITECTURES, Round
from pairflow.settings.candidates import Candidate
from pairflow.storage.files import fingerprint
from pairflow.tasks.stages.source_hash import hash_source
from pairflow.workspace import Workspace

_PREPARED = ("tokenize", "embed", "featurize")


def cached_folder(
    workspace: Workspace, candidate: Candidate, threads: int, lessons_key: str
) -> Path:
    # Without the catalog, which names every architecture: editing one retrains only that one.
    module = ARCHITECTURES[str(candidate.architecture)].source.partition(":")[0]
    code = hash_source("pairflow.tasks.training.fit", module, without=("pairflow.models.catalog",))
    outside = outside_inputs(workspace, candidate, threads)
    return _cache(workspace.artifacts) / _hash([candidate.model_dump(), code, outside, lessons_key])


def outside_inputs(workspace: Workspace, candidate: Candidate, cores: int) -> list[object]:
    """What a pretrained candidate depends on besides: its model's files, and the machine."""
    if round_of(candidate) is not Round.PRETRAINED:
        return []
    has_gpu = bool(shutil.which("nvidia-smi"))  # asking PyTorch would slow every run by seconds
    machine = [] if candidate.epochs else [cores, workspace.settings.compute.device, has_gpu]
    return [*hash_model_folder(workspace, candidate.model), *machine]


def hash_model_folder(workspace: Workspace, name: str | None) -> list[str]:
    """Nothing for a Hugging Face name."""
    files = sorted(folder.glob("*")) if (folder := workspace.model_folder(name)) else []
    return [fingerprint(str(path)) for path in files if path.is_file()]


def drop_outdated(artifacts: Path) -> None:
    """Forgets what was trained on other data, and what a killed run left half written."""
    current = _cache(artifacts)
    current.mkdir(parents=True, exist_ok=True)
    for folder in [*current.parent.iterdir(), *current.glob(".*")]:
        if folder != current:
            shutil.rmtree(folder, ignore_errors=True)


def _cache(artifacts: Path) -> Path:
    # The test part is left out: it has no say in training.
    files = sorted(path for stage in _PREPARED for path in (artifacts / stage).rglob("*"))
    used = [path for path in files if path.is_file() and not path.name.startswith("test")]
    return artifacts / "candidates" / _hash([fingerprint(str(path)) for path in used])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
