"""A bundle's manifest: what the model is, what it came from, and the checksum of each file."""

import hashlib
import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from pairflow.errors import InputError, PairflowError
from pairflow.storage.files import fingerprint

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"


class CorruptBundleError(PairflowError):
    def __init__(self, folder: Path | str, cause: str) -> None:
        super().__init__(folder, cause)
        self.folder, self.cause = folder, cause

    def __str__(self) -> str:
        return (
            f"The bundle {self.folder} is corrupt: {self.cause}. "
            "Restore it from a copy, or use another version."
        )


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    architecture: str
    options: dict[str, Any]
    parameters: dict[str, Any]
    """The settings of the data stages."""
    data_hashes: dict[str, str]
    pairs: dict[str, int]
    task: dict[str, Any]
    """Its name, and what it learned of the labels."""
    calibration: dict[str, Any]
    selected_by: str
    valid: dict[str, float]
    test: dict[str, float]
    checksums: dict[str, str] = {}
    digest: str = ""
    """Names the sealed bundle. It is kept as stored, so a field added later renames none."""

    def seal(self, folder: Path) -> None:
        """Writes the manifest, with the checksums of the folder's files and of itself."""
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        checksums = {path.relative_to(folder).as_posix(): fingerprint(str(path)) for path in files}
        content = self.model_dump(exclude={"digest"}) | {"checksums": checksums}
        sealed = json.dumps(content | {"digest": _digest(content)}, ensure_ascii=False, indent=2)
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
        except (ValueError, KeyError, TypeError):
            raise CorruptBundleError(folder, f"{MANIFEST_FILE} cannot be read") from None
        if version != FORMAT_VERSION:
            raise InputError(
                f"{folder} has bundle format {version}, and this pairflow reads format "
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


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
