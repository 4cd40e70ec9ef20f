"""Running many tasks, a few at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from prefect.futures import PrefectFuture, as_completed

Item = TypeVar("Item")


def submit_each(
    submit: Callable[[Item], PrefectFuture], items: Iterable[Item], at_once: int
) -> Iterator[tuple[Item, PrefectFuture]]:
    """Yields each item with its finished future.

    No more are submitted than can run: Dask would blame a dead worker on the tasks queued there
    too, and a run that fails should not work through a queue first.
    """
    waiting = iter(items)
    running: dict[PrefectFuture, Item] = {}
    while True:
        running |= {submit(item): item for item in islice(waiting, at_once - len(running))}
        if not running:
            return
        future = next(as_completed(list(running)))
        yield running.pop(future), future
