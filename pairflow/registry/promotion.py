"""Moving an alias by hand: forward to any version, or back to the one before."""

from pathlib import Path

from pairflow.bundles.bundle import Bundle
from pairflow.errors import InputError
from pairflow.registry.history import Action, Event, earlier_versions
from pairflow.registry.refs import bundle_at
from pairflow.registry.registry import Registry, open_registry
from pairflow.registry.versions import ALIASES, Version
from pairflow.workspace import Workspace


def promote(workspace: Workspace, ref: str | int | Path, alias: str = "champion") -> Event | None:
    """Without the gate. A bundle's path is registered first. None if it has the alias already."""
    _check_alias(alias)
    with open_registry(workspace) as registry, registry.locked():
        path = bundle_at(ref)
        version = registry.register(path) if path else registry.find(str(ref))
        event = _move(registry, alias, version, "promoted")
        return None if alias in version.aliases else event


def rollback(workspace: Workspace, alias: str = "champion") -> Event:
    """Undoes the alias's last promotion. Each further call goes one further back."""
    _check_alias(alias)
    with open_registry(workspace) as registry, registry.locked():
        present = registry.find(alias)
        earlier = earlier_versions(registry.history(), alias)
        if not earlier or earlier[-1] == present.number:
            raise InputError(
                f"{alias} has no version before {present.number} to return to. "
                "Choose one with `pairflow models promote VERSION`."
            )
        return _move(registry, alias, registry.find(str(earlier[-1])), "rolled back")


def _move(registry: Registry, alias: str, version: Version, action: Action) -> Event:
    Bundle.load(registry.bundle_folder(version))
    previous = present.number if (present := registry.holder(alias)) else None
    event = Event(
        action=action, alias=alias, version=version.number, previous=previous, reason="by hand"
    )
    if previous != version.number:
        registry.record(event)
    return event


def _check_alias(alias: str) -> None:
    if alias not in ALIASES:
        raise InputError(f"Unknown alias {alias}. Choose from: {', '.join(ALIASES)}.")
