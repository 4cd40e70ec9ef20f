"""What flows share while they run: submitting their tasks, and telling how they ended."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from prefect import Flow
from prefect.client.schemas import FlowRun, State
from prefect.futures import PrefectFuture, as_completed

from pairflow.progress import say
from pairflow.registry.history import now


def submit_each[Item](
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


def tell_outcome(flow: Flow, flow_run: FlowRun, state: State) -> None:
    """One line for each scheduled run, since Prefect's own log is kept quiet."""
    if flow_run.deployment_id:
        cause = "" if state.is_completed() else f": {state.message}"
        say(f"{now()} {flow.name} {str(state.name).lower()}{cause}")
