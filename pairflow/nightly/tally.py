"""A line of progress now and then, for a run whose shards work at once."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta

from pairflow.nightly.inbox import Pending

_SECONDS_BETWEEN_LINES = 10


class Tally:
    def __init__(self, files: list[Pending], say: Callable[[str], None]) -> None:
        self._files, self._bytes = len(files), sum(file.entry.size for file in files)
        self._done_files = self._done_bytes = self._pairs = 0
        self._started = self._said = self._last_done = time.monotonic()
        self._say, self._lock = say, threading.Lock()
        self._closed = False

    def close(self) -> None:
        """Shards that are still at work stop at their next batch."""
        self._closed = True

    def add_files(self, files: list[Pending]) -> None:
        self._done_files += len(files)
        self._done_bytes += sum(file.entry.size for file in files)
        self._last_done = time.monotonic()
        self.add_pairs(0)

    def add_pairs(self, count: int) -> None:
        if self._closed:
            raise InterruptedError("The run has ended.")
        with self._lock:
            self._pairs += count
            now = time.monotonic()
            if now - self._said < _SECONDS_BETWEEN_LINES:
                return
            self._said = now
        line = (
            f"nightly: {self._done_files:,} of {self._files:,} files, {self._pairs:,} pairs, "
            f"{self._pairs / (now - self._started):,.0f} pairs/s"
        )
        if self._done_bytes * 10 > self._bytes:  # a few small files say little of the rest
            whole = (self._last_done - self._started) * self._bytes / self._done_bytes
            line += f", about {timedelta(seconds=max(round(self._started + whole - now), 0))} left"
        self._say(line)
