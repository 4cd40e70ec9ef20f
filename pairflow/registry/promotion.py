"""Moving an alias by hand: forward to any version, or back to the one before."""

from pathlib import Path

from pairflow.bundles.bundle import Bundle
from pairflow.errors import InputError
from pairflow.registry.history import Event, earlier_versions
from pairflow.registry.refs import bundle_at
from pairflow.registry.registry import open_registry
from pairflow.registry.versions import ALIASES
from pairflow.workspace import Workspace


def promote(workspace: Workspace, ref: str | int | Path, alias: str = "champion") -> Event | None:
    """Without the gate. A bundle's path is registered first. None if it has the alias already."""
    _check_alias(alias)
    with open_registry(workspace) as registry, registry.locked():
        path = bundle_at(ref)
        version = registry.register(path) if path else registry.find(str(ref))
        Bundle.load(registry.bundle_folder(version))
        if alias in version.aliases:
            return None
        present = registry.holder(alias)
        event = Event(
            action="promoted",
            alias=alias,
            version=version.number,
            previous=present.number if present else None,
            reason="by hand",
        )
        registry.record(event)
        return event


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
        version = registry.find(str(earlier[-1]))
        Bundle.load(registry.bundle_folder(version))
        event = Event(
            action="rolled back",
            alias=alias,
            version=version.number,
            previous=present.number,
            reason="by hand",
        )
        registry.record(event)
        return event


def _check_alias(alias: str) -> None:
    if alias not in ALIASES:
        raise InputError(f"Unknown alias {alias}. Choose from: {', '.join(ALIASES)}.")
