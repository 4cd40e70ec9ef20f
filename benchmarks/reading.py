"""Peak memory and speed of reading a million and ten million pairs.

Usage: python benchmarks/reading.py FOLDER

Each file is written to FOLDER (up to 1.5 GB at a time), read in a new process, and deleted.
Linux only: the peak is the reading process's VmHWM.
"""

import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from pairflow.data.reader import open_pairs
from pairflow.data.writer import EXTENSIONS, open_table

SIZES = (1_000_000, 10_000_000)
ROWS_PER_WRITE = 1_000_000  # also the Parquet row group, as pandas would write it


def write_pairs(path: Path, rows: int) -> None:
    with open_table(str(path)) as table:
        for start in range(0, rows, ROWS_PER_WRITE):
            numbers = pd.Series(range(start, start + ROWS_PER_WRITE))
            ids = numbers.astype("str")
            texts = {
                "q1": "订单" + ids + "什么时候发货",
                "q2": "运单" + ids + "到哪里了，还要等多久",
            }
            table.write(pd.DataFrame({"id": ids, **texts, "label": numbers % 2}))


def read_pairs(path: Path) -> tuple[int, float, float]:
    """The good rows, the CPU seconds and the peak resident memory in MB."""
    started = time.process_time()
    with open_pairs(str(path), labelled=True) as batches:
        rows = sum(int(batch["error"].isna().sum()) for batch in batches)
    seconds = time.process_time() - started
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return rows, seconds, int(peak) / 1024


def measure(path: Path, rows: int) -> tuple[float, float]:
    """Rows per CPU second, and peak MB."""
    write_pairs(path, rows)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        rows_read, seconds, peak = pool.submit(read_pairs, path).result()
    path.unlink()
    if rows_read != rows:
        sys.exit(f"{path.name}: wrote {rows:,} rows and read {rows_read:,}")
    return rows / seconds, peak


def main(folder: str) -> None:
    print("| format | peak, 1M rows | peak, 10M rows | ratio | rows per CPU second |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for extension in EXTENSIONS:
            path = Path(scratch, f"pairs.{extension}")
            (_, small), (speed, large) = (measure(path, rows) for rows in SIZES)
            print(
                f"| {extension} | {small:.0f} MB | {large:.0f} MB | {large / small:.2f} "
                f"| {round(speed, -3):,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
