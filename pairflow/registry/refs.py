"""Finding the bundle that a REF names."""

from pathlib import Path

from pairflow.bundles.manifest import MANIFEST_FILE
from pairflow.errors import InputError
from pairflow.registry.versions import ALIASES, Version, find_version, noted_versions
from pairflow.workspace import Workspace, expand_home


def resolve_ref(ref: str | int | Path, workspace: str | Path) -> tuple[Path, int | None]:
    """The bundle's folder, and its version unless it is in no registry."""
    if path := bundle_at(ref):
        return path, None
    if ref == "base":
        from pairflow.bundles.base import base_bundle

        return base_bundle(), None
    opened = Workspace.open(workspace)
    version = find_version(list_versions(opened), str(ref))
    return version.bundle_folder(opened), version.number


def list_versions(workspace: Workspace) -> list[Version]:
    if (versions := noted_versions(workspace)) is not None:
        return versions
    from pairflow.registry.registry import open_registry

    with open_registry(workspace) as registry:
        return registry.versions()


def bundle_at(ref: str | int | Path) -> Path | None:
    """None where the REF is a name in the registry."""
    # A folder that happens to be called `champion` must not stand in for the registry's.
    if not isinstance(ref, Path) and (ref in ALIASES or str(ref).isdecimal()):
        return None
    path = expand_home(str(ref))
    if (path / MANIFEST_FILE).is_file():
        return path
    if isinstance(ref, Path) or "/" in str(ref):
        raise InputError(f"{ref} is not a bundle: it has no {MANIFEST_FILE}. Check the path.")
    return None
