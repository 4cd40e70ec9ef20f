"""Finding the bundle that a REF names."""

import sqlite3
from contextlib import closing
from pathlib import Path

from pairflow.bundles.manifest import MANIFEST_FILE
from pairflow.errors import InputError
from pairflow.workspace import Workspace

ALIASES = ("champion", "fast")
DATABASE_FILE = "mlflow.db"
BUNDLES = "bundles"
_LOOK_UP = f"""
    SELECT source, version FROM model_versions
    WHERE name = :name AND source LIKE '{BUNDLES}/%' AND (CAST(version AS TEXT) = :ref OR version IN
        (SELECT version FROM registered_model_aliases WHERE name = :name AND alias = :ref))
"""


def resolve_ref(ref: str | int | Path, workspace: str | Path) -> tuple[Path, int | None]:
    """The bundle's folder, and its version unless it was named by its path."""
    if path := bundle_at(ref):
        return path, None
    opened = Workspace.open(workspace)
    if found := _look_up_locally(str(ref), opened):
        return found
    from pairflow.registry.registry import open_registry

    with open_registry(opened) as registry:
        version = registry.find(str(ref))
        return registry.bundle_folder(version), version.number


def bundle_at(ref: str | int | Path) -> Path | None:
    """None where the REF is a name in the registry."""
    # A folder that happens to be called `champion` must not stand in for the registry's.
    if not isinstance(ref, Path) and (ref in ALIASES or str(ref).isdecimal()):
        return None
    path = Path(str(ref)).expanduser()
    if (path / MANIFEST_FILE).is_file():
        return path
    if isinstance(ref, Path) or "/" in str(ref):
        raise InputError(f"{ref} is not a bundle: it has no {MANIFEST_FILE}. Check the path.")
    return None


def _look_up_locally(ref: str, workspace: Workspace) -> tuple[Path, int] | None:
    """Reads MLflow's SQLite file directly, which spares the seconds that its client takes to load.

    Whatever this does not find is left to the client.
    """
    settings, database = workspace.settings.registry, workspace.registry / DATABASE_FILE
    if settings.tracking_uri or not database.is_file():
        return None
    try:
        with closing(sqlite3.connect(database)) as store:
            found = store.execute(_LOOK_UP, {"name": settings.model_name, "ref": ref}).fetchone()
    except sqlite3.Error:
        return None
    return found and (workspace.registry / found[0], found[1])
