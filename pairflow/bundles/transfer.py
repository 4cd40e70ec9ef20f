"""Copying bundles between folders and S3."""

import json
import tempfile
from pathlib import Path

from pairflow.bundles.card import files_for_tools
from pairflow.bundles.manifest import MANIFEST_FILE, CorruptBundleError, Manifest
from pairflow.errors import InputError
from pairflow.storage.folders import Folder


def upload_bundle(bundle: Path, target: Folder) -> None:
    """The manifest goes last, so that half a copy is no bundle."""
    manifest = Manifest.verify(bundle)
    for name, text in files_for_tools(manifest).items():
        target.write(name, text.encode())
    for name in [*manifest.checksums, MANIFEST_FILE]:
        target.upload(name, bundle / name)


def holds_bundle(folder: Path, digest: str) -> bool:
    try:
        return Manifest.verify(folder).digest == digest
    except CorruptBundleError:
        return False


def cached_bundle(source: Folder, digest: str, cache: Path) -> Path:
    """A sound local copy of a bundle on S3, which is fetched only if there is none."""
    target = cache / digest
    if holds_bundle(target, digest):
        return target
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=cache) as staging:
        for name in [MANIFEST_FILE, *_listed_files(source)]:
            path = Path(staging, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            source.fetch(name, path)
        try:
            found = Manifest.verify(Path(staging)).digest
        except CorruptBundleError as error:
            raise CorruptBundleError(source.location, error.cause) from None
        if found != digest:
            raise CorruptBundleError(source.location, "it is not the one that was registered")
        upload_bundle(Path(staging), Folder(str(target)))
    return target


def export_bundle(bundle: Path, location: str) -> Folder:
    target = Folder.at(location)
    if target.entries():
        raise InputError(f"{location} is not empty. Choose a new folder.")
    upload_bundle(bundle, target)
    return target


def _listed_files(source: Folder) -> list[str]:
    """Those that stay inside the bundle. Verifying then finds whatever is wrong or missing."""
    try:
        paths = [Path(name) for name in json.loads(source.read(MANIFEST_FILE) or "")["checksums"]]
    except ValueError, KeyError, TypeError:
        return []
    return [path.as_posix() for path in paths if not path.anchor and ".." not in path.parts]
