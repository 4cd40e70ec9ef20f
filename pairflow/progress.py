"""Telling how long work goes, in plain lines, since several jobs may report at once."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

Watch = Callable[[int, int | None], object]
"""Told how many more items are done, and about how many are left if that is known."""

_SECONDS_BETWEEN_LINES = 10


def unwatched(done: int, left: int | None) -> None:
    pass


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def say_passed_over(location: str, passed_over: list[str]) -> None:
    if passed_over:
        say(f"{location}: passed over {'; '.join(passed_over)}.")


def watched[Item](
    items: Iterable[Item], total: int, watch: Watch, size: Callable[[Item], int] = lambda item: 1
) -> Iterator[Item]:
    """The items, each reported as done once the next is asked for."""
    for item in items:
        yield item
        total -= size(item)
        watch(size(item), total)


class Progress:
    """Says nothing of work that ends within seconds."""

    def __init__(self, name: str, unit: str) -> None:
        self.remark = ""
        self._name, self._unit = name, unit
        self.done = self._first_done = 0
        self._started = self._said = 0.0

    def watch(self, more: int, left: int | None) -> None:
        self.step(self.done + more, 0 if left is None else self.done + more + left)

    def step(self, done: int, planned: int) -> None:
        """`planned` is below `done` while the whole is not known."""
        now = time.monotonic()
        if not self._started or done < self.done:  # the work has begun, or begun again
            self._started, self._said, self._first_done = now, now, done
        self.done = done
        if now - self._said < _SECONDS_BETWEEN_LINES or done == self._first_done:
            return
        self._said = now
        rate = (done - self._first_done) / (now - self._started)
        speed = f"{rate:,.{0 if rate >= 10 else 2}f} {self._unit}/s"
        if planned < done:
            say(f"{self._name}: {done:,} {self._unit}, {speed}{self.remark}")
        else:
            left = timedelta(seconds=round((planned - done) / rate))
            say(f"{self._name}: {done / planned:.0%}, {speed}, about {left} left{self.remark}")
