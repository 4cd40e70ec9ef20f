"""Times `pairflow nightly` on MinIO, as a whole process that starts its own Prefect server.

python benchmarks/nightly.py WORKSPACE --minio PATH [--model REF] [--big PAIRS]
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import run
from pairs import read_corpus, write_pairs
from services import minio_server, use_only_s3

from pairflow.data.folders import Folder
from pairflow.data.storage import s3_client
from pairflow.sample import PAIRS

_PAIRS_PER_FILE = 50


def timed(work: str, pairs: int, *arguments: object) -> None:
    cost = run("pairflow", *arguments)
    print(f"| {work} | {cost.seconds:.1f} | {pairs / cost.seconds:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="a trained one, which is left as it is")
    parser.add_argument("--minio", required=True, help="the path of MinIO's server")
    parser.add_argument("--model", default="champion")
    parser.add_argument("--corpus", type=Path, default=PAIRS, help="to make the pairs from")
    parser.add_argument("--files", type=int, default=2000, help="how many small files")
    parser.add_argument("--big", type=int, default=5_000_000, help="pairs in the one big file")
    options = parser.parse_args()
    corpus = read_corpus(options.corpus)
    with (
        tempfile.TemporaryDirectory() as folder,
        minio_server(options.minio, Path(folder, "minio")) as endpoint,
    ):
        use_only_s3(endpoint)
        s3_client().create_bucket(Bucket="bench")
        bucket, workspace = Folder.at("s3://bench"), Path(folder, "workspace")
        shutil.copytree(options.workspace / "registry", workspace / "registry")
        shutil.copy(options.workspace / "params.yaml", workspace)

        def nightly(work: str, pairs: int, name: str) -> None:
            places = ["--inbox", bucket.locate(name), "--output", bucket.locate(f"{name}-scores")]
            timed(work, pairs, "-C", workspace, "nightly", "--model", options.model, *places)

        print("| work | seconds | pairs/s |\n|---|---|---|")
        if options.files:
            count = options.files * _PAIRS_PER_FILE
            rows = write_pairs(corpus, count, Path(folder, "small")).read_bytes().splitlines(True)
            names = [f"small/{number}.tsv" for number in range(options.files)]
            contents = (b"".join(rows[n :: options.files]) for n in range(options.files))
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(bucket.write, names, contents))
            nightly(f"{options.files:,} files of {_PAIRS_PER_FILE} pairs", count, "small")
            nightly("the same, with nothing new", 0, "small")
        if options.big:
            source, scores = Path(folder, "big.tsv"), Path(folder, "big.parquet")
            write_pairs(corpus, options.big, source)
            bucket.upload("big/pairs.tsv", source)
            nightly(f"one file of {options.big:,} pairs", options.big, "big")
            score = ["-C", workspace, "score", source, scores, "--model", options.model]
            timed("`score` on that file, from disk", options.big, *score)


if __name__ == "__main__":
    main()
