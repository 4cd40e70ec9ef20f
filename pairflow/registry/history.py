"""The record of each time that an alias moved, or was kept from moving."""

import json
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from pairflow.errors import InputError
from pairflow.evaluation.gate import Decision

FORMAT_VERSION = 1
Action = Literal["promoted", "refused", "rolled back"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Event(BaseModel):
    format_version: int = FORMAT_VERSION
    time: str = Field(default_factory=now)
    action: Action
    alias: str
    version: int
    previous: int | None
    """The version that had the alias until then."""
    reason: str
    gate: Decision | None = None


def parse_event(text: str) -> Event:
    if (version := json.loads(text)["format_version"]) != FORMAT_VERSION:
        raise InputError(
            f"The registry's history has format {version}, and this pairflow reads format "
            f"{FORMAT_VERSION}. Upgrade pairflow."
        )
    return Event.model_validate_json(text)


def took_effect(events: list[Event], aliases: dict[str, int]) -> list[Event]:
    """An event is written before its alias moves. This drops those that a kill cut short."""
    after: dict[str, int | None] = dict(aliases)
    kept = []
    for event in reversed(events):
        if event.action == "refused" or after.get(event.alias) != event.previous:
            kept.append(event)
        after[event.alias] = event.previous
    return kept[::-1]


def earlier_versions(events: list[Event], alias: str) -> list[int]:
    """Those that rollbacks would return to, the next one last."""
    stack: list[int] = []
    for event in (event for event in events if event.alias == alias):
        if event.action == "promoted" and event.previous:
            stack.append(event.previous)
        elif event.action == "rolled back" and stack:
            stack.pop()
    return stack
