"""The record of each time that an alias moved, or was kept from moving."""

from datetime import UTC, datetime


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
