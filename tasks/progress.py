"""Telling how a candidate's training goes, in plain lines, since several report at once."""

import time
from datetime import timedelta

from pairflow.tasks.outputs import say

_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, name: str, unit: str = "steps") -> None:
        self.curve: list[dict[str, float]] = []
        self._name, self._unit = name, unit
        self._started = self._said = 0.0

    def step(self, done: int, planned: int) -> None:
        now = time.monotonic()
        if not self._started:
            self._started = self._said = now
        if now - self._said < _SECONDS_BETWEEN_LINES:
            return
        self._said = now
        rate = done / (now - self._started)
        left = timedelta(seconds=round((planned - done) / rate))
        quality = f", validation AUC {self.curve[-1]['valid_auc']:.3f}" if self.curve else ""
        speed = f"{rate:,.0f} {self._unit}/s, at most {left} left"
        say(f"{self._name}: {done / planned:.0%}, {speed}{quality}")
