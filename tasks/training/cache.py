"""Where trained models are kept, for as long as their data, options and code stay the same."""

import hashlib
import json
import shutil
from pathlib import Path

from pairflow.errors import InputError
from pairflow.models.catalog import ARCHITECTURES, Round
from pairflow.settings.candidates import Candidate
from pairflow.storage.files import fingerprint
from pairflow.tasks.outputs import write_json
from pairflow.tasks.stages.source_hash import hash_behaviour
from pairflow.workspace import Workspace

_PREPARED = ("tokenize", "embed", "featurize")
_CHECKSUMS_FILE = "checksums.json"


def cached_folder(
    workspace: Workspace, candidate: Candidate, threads: int, lessons_key: str
) -> Path:
    architecture, outside = ARCHITECTURES[str(candidate.architecture)], []
    # Without the catalog, which names every architecture: editing one retrains only that one.
    code = hash_behaviour(
        "pairflow.tasks.training.fit", architecture.source, without=("pairflow.models.catalog",)
    )
    if architecture.round is Round.PRETRAINED:
        budget = [] if candidate.epochs else describe_machine(workspace, threads)
        outside = [*hash_model_folder(workspace, candidate.model), *budget]
    return _cache(workspace.artifacts) / _hash([candidate.model_dump(), code, outside, lessons_key])


def describe_machine(workspace: Workspace, cores: int) -> list[object]:
    """What a pretrained candidate's budget depends on. Asking PyTorch would take seconds."""
    has_gpu, processor = bool(shutil.which("nvidia-smi")), Path("/proc/cpuinfo")
    has_bfloat16 = processor.exists() and "avx512_bf16" in processor.read_text()
    return [cores, workspace.settings.compute.device, has_gpu, has_bfloat16]


def hash_model_folder(workspace: Workspace, name: str | None) -> list[str]:
    """Nothing for a Hugging Face name."""
    files = sorted(folder.glob("*")) if (folder := workspace.model_folder(name)) else []
    return [fingerprint(str(path)) for path in files if path.is_file()]


def seal(folder: Path) -> None:
    write_json(folder / _CHECKSUMS_FILE, _checksums(folder))


def drop_outdated(artifacts: Path) -> None:
    """Forgets what was trained on other data, left half written by a kill, or damaged since."""
    current = _cache(artifacts)
    current.mkdir(parents=True, exist_ok=True)
    for folder in [*current.parent.iterdir(), *current.glob(".*")]:
        if folder != current:
            shutil.rmtree(folder, ignore_errors=True)
    for folder in current.glob("*/"):
        if not _is_intact(folder):
            shutil.rmtree(folder)


def _is_intact(folder: Path) -> bool:
    try:
        return json.loads((folder / _CHECKSUMS_FILE).read_bytes()) == _checksums(folder)
    except (OSError, ValueError, InputError):
        return False


def _checksums(folder: Path) -> dict[str, str]:
    files = [folder / "training.json", *filter(Path.is_file, folder.glob("model/**/*"))]
    return {path.relative_to(folder).as_posix(): fingerprint(str(path)) for path in files}


def _cache(artifacts: Path) -> Path:
    # The test part is left out: it has no say in training.
    files = sorted(path for stage in _PREPARED for path in (artifacts / stage).rglob("*"))
    used = [path for path in files if path.is_file() and not path.name.startswith("test")]
    return artifacts / "candidates" / _hash([fingerprint(str(path)) for path in used])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
