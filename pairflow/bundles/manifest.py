"""A bundle's files, and its manifest: what the model is, what it came from, and their checksums."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict

from pydantic import BaseModel, ValidationError

from pairflow.errors import InputError, PairflowError
from pairflow.storage.files import fingerprint

FORMAT_VERSION = 2
"""Format 1 is read too. It has no `libraries`, `probes` or `parent`."""

MANIFEST_FILE = "manifest.json"
CARD_FILE = "MODEL_CARD.md"
TOKENIZER_FILE = "tokenizer.json"
MODEL_FOLDER = "model"
RETRIEVER_FOLDER = "retriever"
FEATURES_FOLDER = "features"
REFERENCE_FILE = "reference.json"
TRAINED_FILE = "trained-pairs.npy"
CROSS_FITTED_FILE = "cross-fitted.npy"
# For other tools. They are written anew for each copy, and have no part in the digest.
MLFLOW_FILE = "MLmodel"
REQUIREMENTS_FILE = "requirements.txt"


class CorruptBundleError(PairflowError):
    def __init__(self, folder: Path | str, cause: str) -> None:
        super().__init__(folder, cause)
        self.folder, self.cause = folder, cause

    def __str__(self) -> str:
        return (
            f"The bundle {self.folder} is corrupt: {self.cause}. "
            "Run `pairflow train`, restore it from a copy, or use another version."
        )


class CalibrationRecord(TypedDict):
    slope: float
    intercept: float
    threshold: float | None


class Probe(BaseModel):
    text_a: str
    text_b: str
    scores: list[float]
    """One, or one for each class."""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    architecture: str
    options: dict[str, Any]
    parameters: dict[str, Any]
    """The settings of the data stages."""
    parent: str | None = None
    """The digest of the model that its workspace started from."""
    data_hashes: dict[str, str]
    pairs: dict[str, int]
    task: dict[str, Any]
    """Its name, and the fields of that task's class: what it learned of the labels."""
    calibration: CalibrationRecord
    selected_by: str
    valid: dict[str, float]
    test: dict[str, float]
    libraries: dict[str, str] = {}
    """The versions of pairflow and of the libraries that can change a score."""
    probes: list[Probe] = []
    checksums: dict[str, str] = {}
    digest: str = ""
    """Names the sealed bundle. It is kept as stored, so a field added later renames none."""

    if TYPE_CHECKING:  # its parts may be given as plain dicts, which pydantic checks

        def __init__(self, **parts: Any) -> None: ...

    def seal(self, folder: Path, probes: Sequence[Probe] = ()) -> None:
        """Writes the manifest, with the checksums of the folder's files and of itself."""
        self.format_version, self.probes = FORMAT_VERSION, list(probes)
        self.checksums = {name: fingerprint(str(folder / name)) for name in sealed_files(folder)}
        self.digest = _digest(self.model_dump(exclude={"digest"}))
        sealed = json.dumps(self.model_dump(), ensure_ascii=False, indent=2)
        (folder / MANIFEST_FILE).write_bytes(sealed.encode())

    def version_name(self, number: int | None) -> str:
        """What scores call this model: its number in the registry, or else its digest."""
        return str(number or self.digest[:12])

    @classmethod
    def verify(cls, folder: Path) -> Self:
        """The manifest of a bundle whose every file is as it was written."""
        try:
            content = json.loads((folder / MANIFEST_FILE).read_bytes())
            version, digest = content["format_version"], content.pop("digest")
        except FileNotFoundError:
            raise CorruptBundleError(folder, f"{MANIFEST_FILE} is missing") from None
        except ValueError, KeyError, TypeError:
            raise CorruptBundleError(folder, f"{MANIFEST_FILE} cannot be read") from None
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{folder} has bundle format {version}, and this pairflow reads up to format "
                f"{FORMAT_VERSION}. Upgrade pairflow."
            )
        if digest != _digest(content):
            raise CorruptBundleError(folder, f"{MANIFEST_FILE} does not match its checksum")
        try:
            manifest = cls.model_validate(content | {"digest": digest})
        except ValidationError:
            raise CorruptBundleError(folder, f"{MANIFEST_FILE} lacks a part") from None
        for name, checksum in manifest.checksums.items():
            if not (folder / name).is_file():
                raise CorruptBundleError(folder, f"{name} is missing")
            if fingerprint(str(folder / name)) != checksum:
                raise CorruptBundleError(folder, f"{name} does not match its checksum")
        return manifest


def sealed_files(folder: Path) -> list[str]:
    names = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    return sorted(names - {MANIFEST_FILE, MLFLOW_FILE, REQUIREMENTS_FILE})


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
