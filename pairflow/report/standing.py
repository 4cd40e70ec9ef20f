"""What became of a run's winner: where its bundle is, and whether it is the model in use."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pairflow.bundles.manifest import Manifest
from pairflow.errors import PairflowError
from pairflow.registry.history import Event
from pairflow.registry.versions import Version
from pairflow.workspace import Workspace


@dataclass(frozen=True)
class Standing:
    outcome: Literal["in_use", "refused", "replaced", "not_offered", "unknown"]
    bundle: Path | None = None
    winner: Version | None = None
    champion: Version | None = None
    event: Event | None = None
    """The last time that the winner was offered as the champion."""
    problem: str = ""
    """Why the registry could not be read."""


def read_standing(workspace: Workspace, best: dict[str, Any]) -> Standing:
    """`best` is the leaderboard's first entry. No fault of the registry keeps the page back."""
    from pairflow.registry.registry import open_registry

    bundle = workspace.artifacts.bundle(best["name"])
    digest = _digest_if_winner(bundle, best)
    try:
        with open_registry(workspace) as registry:
            versions, history = registry.versions(), registry.history()
        # A fresh clone has no artifacts, and a run in progress has other ones.
        for version in reversed(versions):
            if not digest and version.valid.items() <= best["valid"].items():
                bundle = version.bundle_folder(workspace)
                digest = _digest_if_winner(bundle, best)
    except (PairflowError, OSError) as error:
        return Standing("unknown", bundle if digest else None, problem=str(error))
    winner = next((each for each in versions if each.digest == digest), None)
    champion = next((each for each in versions if "champion" in each.aliases), None)
    offers = [e for e in history if winner and (e.alias, e.version) == ("champion", winner.number)]
    event = offers[-1] if offers else None
    standing = Standing("not_offered", bundle if digest else None, winner, champion, event)
    if winner and winner == champion:
        return replace(standing, outcome="in_use")
    if not event:
        return standing
    return replace(standing, outcome="refused" if event.action == "refused" else "replaced")


def _digest_if_winner(bundle: Path, best: dict[str, Any]) -> str | None:
    with suppress(PairflowError):
        manifest = Manifest.verify(bundle)
        found = manifest.name, manifest.valid, manifest.test, manifest.calibration["threshold"]
        if found == (best["name"], best["valid"], best["test"], best["threshold"]):
            return manifest.digest
    return None
