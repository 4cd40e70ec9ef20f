"""Finding the bundle that a REF names."""

from pathlib import Path

from pairflow.errors import InputError
from pairflow.registry.manifest import MANIFEST_FILE
from pairflow.workspace import Workspace


def resolve_ref(ref: str | int | Path, workspace: str | Path) -> tuple[Path, int | None]:
    """The bundle's folder, and its version unless it was named by its path."""
    path = Path(str(ref)).expanduser()
    is_bundle = (path / MANIFEST_FILE).is_file()
    # A folder that happens to be called `champion` must not stand in for the registry's.
    is_name = isinstance(ref, int) or ref in ("champion", "fast") or str(ref).isdecimal()
    if is_bundle and (isinstance(ref, Path) or not is_name):
        return path, None
    if isinstance(ref, Path) or "/" in str(ref):
        raise InputError(f"{ref} is not a bundle: it has no {MANIFEST_FILE}. Check the path.")
    from pairflow.registry.registry import Registry

    registry = Registry(Workspace.open(workspace))
    version = registry.find(str(ref))
    return registry.bundle_folder(version), version.number
