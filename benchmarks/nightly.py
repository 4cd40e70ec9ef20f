"""Timing `pairflow nightly` on MinIO, as a whole process that starts its own Prefect server."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import run
from services import minio_server, use_only_s3

from pairflow.storage.folders import Folder
from pairflow.storage.s3 import s3_client

_FILES, _PAIRS_PER_FILE = 2_000, 50
_BIG_PAIRS = 5_000_000


def time_nightly(
    trained: Path, scratch: Path, pairs: Callable[[int], Path]
) -> Iterator[list[object]]:
    """With the `fast` model, in a copy of the workspace. `pairs` makes a file of so many."""
    if not (minio := shutil.which("minio")):
        raise SystemExit("The nightly table needs MinIO's server, `minio`, on the PATH.")
    workspace, bucket = scratch / "workspace", Folder.at("s3://bench")
    shutil.copytree(trained / "registry", workspace / "registry")
    shutil.copy(trained / "params.yaml", workspace)

    def nightly(work: str, count: int, name: str) -> list[object]:
        places = "--inbox", bucket.locate(name), "--output", bucket.locate(f"{name}-scores")
        seconds = run("pairflow", "-C", workspace, "nightly", "--model", "fast", *places).seconds
        return [work, f"{seconds:.0f}", f"{count / seconds:,.0f}" if count else ""]

    yield ["`nightly` on MinIO", "seconds", "pairs/s"]
    with minio_server(minio, scratch / "minio") as endpoint:
        use_only_s3(endpoint)
        s3_client().create_bucket(Bucket="bench")
        count = _FILES * _PAIRS_PER_FILE
        rows = pairs(count).read_bytes().splitlines(keepends=True)
        names = [f"small/{number}.tsv" for number in range(_FILES)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(bucket.write, names, (b"".join(rows[n::_FILES]) for n in range(_FILES))))
        yield nightly(f"{_FILES:,} files of {_PAIRS_PER_FILE} pairs", count, "small")
        yield nightly("the same, with nothing new", 0, "small")
        bucket.upload("big/pairs.tsv", pairs(_BIG_PAIRS))
        yield nightly(f"one file of {_BIG_PAIRS:,} pairs", _BIG_PAIRS, "big")
