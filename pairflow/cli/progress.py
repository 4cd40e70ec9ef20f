"""A progress bar for long files, shown on a terminal only."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from pairflow.progress import Watch


@contextmanager
def row_progress(name: str) -> Iterator[Watch]:
    with tqdm(desc=name, unit=" pairs", unit_scale=True, disable=None, leave=False, delay=1) as bar:

        def advance(rows: int, left: int | None) -> None:
            bar.total = None if left is None else bar.n + rows + max(left, 0)
            bar.update(rows)

        yield advance
