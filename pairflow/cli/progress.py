"""A progress bar for long files, shown on a terminal only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def row_progress(name: str) -> Iterator[Callable[..., None]]:
    with tqdm(desc=name, unit=" pairs", unit_scale=True, disable=None, leave=False, delay=1) as bar:

        def advance(rows: int, expected: int | None = None) -> None:
            bar.total = expected and max(expected, bar.n + rows)
            bar.update(rows)

        yield advance
