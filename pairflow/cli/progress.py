"""A progress bar for long files, shown on a terminal only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def row_progress(name: str) -> Iterator[Callable[[int], object]]:
    with tqdm(desc=name, unit=" pairs", unit_scale=True, disable=None, leave=False, delay=1) as bar:
        yield bar.update
