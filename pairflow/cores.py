"""Sharing out the machine's cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")


def usable_cores(limit: int | None = None) -> int:
    """Those that affinity and a container's quota leave to this process, up to a limit."""
    from joblib import cpu_count

    return min(cpu_count(), limit or cpu_count())


def map_in_order(
    work: Callable[[Item], Made], items: Iterable[Item], threads: int
) -> Iterator[Made]:
    """On several threads, taking items only a little ahead so that memory stays flat."""
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Made]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
