"""Where trained models are kept, for as long as their data, options and code stay the same."""

import hashlib
import json
import shutil
from pathlib import Path

from pairflow.artifacts import Artifacts
from pairflow.bundles.manifest import Manifest
from pairflow.errors import InputError
from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.options import (
    Candidate,
    ParentOptions,
    PretrainedOptions,
    TextOptions,
    UntrainedOptions,
)
from pairflow.storage.files import fingerprint, write_json
from pairflow.tasks.stages.source_hash import hash_behaviour
from pairflow.workspace import Workspace

_CHECKSUMS_FILE = "checksums.json"


def cached_folder(workspace: Workspace, candidate: Candidate, threads: int, given: object) -> Path:
    """`given` is whatever else the fit depends on, such as a teacher."""
    # Without the catalog, which names every architecture: editing one retrains only that one.
    roots = (
        "pairflow.tasks.training.fit:fit_candidate",
        ARCHITECTURES[candidate.architecture].source,
    )
    code = hash_behaviour(*roots, without=("pairflow.models.catalog",))
    outside = outside_inputs(workspace, candidate, threads)
    # The teacher decides what a student learns, whichever list the teacher was picked from.
    options = candidate.model_dump(exclude={"learns_from"})
    parent = isinstance(candidate, TextOptions | ParentOptions) and parent_digest(workspace)
    return _cache(workspace.artifacts) / _hash([options, code, outside, given, parent or None])


def outside_inputs(workspace: Workspace, candidate: Candidate, cores: int) -> list[object]:
    """A pretrained model's files, and the machine that its budget depends on."""
    if not isinstance(candidate, PretrainedOptions | UntrainedOptions):
        return []
    name = candidate.model or workspace.settings.embed.encoder
    files = [name, *hash_model_folder(workspace, name)]
    if not isinstance(candidate, PretrainedOptions) or candidate.epochs:
        return [*files]
    has_gpu, processor = bool(shutil.which("nvidia-smi")), Path("/proc/cpuinfo")  # PyTorch is slow
    has_bfloat16 = processor.exists() and "avx512_bf16" in processor.read_text()
    machine = [cores, workspace.settings.compute.device, has_gpu, has_bfloat16]
    return [*files, *machine]


def parent_digest(workspace: Workspace) -> str | None:
    return Manifest.verify(workspace.parent).digest if workspace.parent else None


def hash_model_folder(workspace: Workspace, name: str | None) -> list[str]:
    """Nothing for a Hugging Face name."""
    files = sorted(folder.glob("*")) if (folder := workspace.model_folder(name)) else []
    return [fingerprint(str(path)) for path in files if path.is_file()]


def seal(folder: Path) -> None:
    write_json(folder / _CHECKSUMS_FILE, _checksums(folder))


def drop_outdated(artifacts: Artifacts) -> None:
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
    except OSError, ValueError, InputError:
        return False


def _checksums(folder: Path) -> dict[str, str]:
    files = [folder / "training.json", *filter(Path.is_file, folder.glob("model/**/*"))]
    return {path.relative_to(folder).as_posix(): fingerprint(str(path)) for path in files}


def _cache(artifacts: Artifacts) -> Path:
    return artifacts.cache / _hash([fingerprint(str(path)) for path in artifacts.training_inputs()])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
