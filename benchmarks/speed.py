"""The speed tables of docs/benchmarks.md. Run it on a quiet machine.

Usage: python benchmarks/speed.py CORPORA WORKSPACE [TABLE...]

A TABLE is scoring, repeats, nightly, memory, latency or stages.
CORPORA holds the folder atec. WORKSPACE has been trained on it with the standard preset.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import peers
from commands import ask, print_markdown, run
from nightly import time_nightly
from pairs import read_corpus, write_pairs

import pairflow
from pairflow.artifacts import Artifacts
from pairflow.data.reader import open_pairs
from pairflow.features.featurizer import Featurizer
from pairflow.tasks.parts import read_tokenizer
from pairflow.text.pairs import TextPairs

Rows = Iterator[list[object]]


@dataclass(frozen=True)
class Bench:
    atec: Path
    workspace: Path
    scratch: Path

    def pairs(self, count: int, labelled: bool = False) -> Path:
        path = self.scratch / f"{count}-{labelled}.tsv"
        corpus = read_corpus(self.atec / "train.tsv")
        return path if path.exists() else write_pairs(corpus, count, path, labelled=labelled)

    def table(self, count: int) -> pd.DataFrame:
        with open_pairs(str(self.pairs(count)), labelled=False) as batches:
            return pd.concat(batches)


def scoring(bench: Bench) -> Rows:
    yield ["scorer", "pairs", "pairs/s", "times BERT-base", "ATEC test F1"]
    sample = bench.table(1_000)
    bert = peers.pairs_per_second(peers.cross_encoder(), sample)
    yield ["BERT-base `CrossEncoder`", "1,000", f"{bert:,.0f}", 1, peers.CROSS_ENCODER_PUBLISHED]
    held_out = [read_corpus(bench.atec / f"{part}.tsv") for part in ("valid", "test")]
    for name, cosines, count in (
        ("MiniLM bi-encoder", peers.bi_encoder(), 1_000),
        ("model2vec", peers.static_vectors(), 100_000),
    ):
        rate, f1 = (
            peers.pairs_per_second(cosines, bench.table(count)),
            peers.measure("f1", cosines, *held_out),
        )
        yield [name, f"{count:,}", f"{rate:,.0f}", f"{rate / bert:,.0f}", f"{f1:.3f}"]
    for model, counts in (("fast", (1_000, 1_000_000)), ("champion", (1_000, 50_000))):
        f1 = ask(bench.workspace, "evaluate", bench.atec / "test.tsv", "--model", model)["f1"]
        scorer = pairflow.load(model, bench.workspace)
        for count in counts:
            output = bench.scratch / "scores.parquet"
            command = "score", bench.pairs(count), output, "--model", model
            rates = {
                f"`score --model {model}`": count
                / run("pairflow", "-C", bench.workspace, *command).seconds,
                f'`load("{model}").score`': peers.pairs_per_second(
                    scorer.score, bench.table(count)
                ),
            }
            for name, rate in rates.items():
                yield [name, f"{count:,}", f"{rate:,.0f}", f"{rate / bert:,.0f}", f"{f1:.3f}"]


def repeats(bench: Bench) -> Rows:
    yield ["`score --model fast`, 1,000,000 pairs", "pairs/s"]
    table, path = bench.table(50_000), bench.scratch / "repeats.tsv"
    rows = np.arange(1_000_000)
    first, second = (table[side].to_numpy(object) for side in ("text_a", "text_b"))
    pairs = {"text_a": first[rows // 20], "text_b": second[(rows // 20 + rows % 20) % len(table)]}
    pd.DataFrame(pairs).to_csv(path, sep="\t", index=False)
    command = "score", path, bench.scratch / "scores.parquet", "--model", "fast"
    rate = len(rows) / run("pairflow", "-C", bench.workspace, *command).seconds
    yield ["each question meets 20 others", f"{rate:,.0f}"]


def nightly(bench: Bench) -> Rows:
    return time_nightly(bench.workspace, bench.scratch, bench.pairs)


def memory(bench: Bench) -> Rows:
    yield ["`score --model fast`", "pairs/s", "peak MB"]
    for count in (1_000_000, 10_000_000):
        files = bench.pairs(count), bench.scratch / "scores.parquet"
        cost = run("pairflow", "-C", bench.workspace, "score", *files, "--model", "fast")
        yield [f"{count:,} pairs", f"{count / cost.seconds:,.0f}", f"{cost.megabytes:,.0f}"]


def latency(bench: Bench) -> Rows:
    yield ["work", "median"]
    pairs = bench.table(1_000)[["text_a", "text_b"]].to_numpy().tolist()
    for model in ("fast", "champion"):
        scorer = pairflow.load(model, bench.workspace)
        seconds = median(_seconds(scorer.score, [pair]) for pair in pairs[:300])
        yield [f"one pair through a loaded `{model}`", f"{seconds * 1000:.2f} ms"]
    commands = {
        "`pairflow --help`": ["pairflow", "--help"],
        "`compare --model fast` from cold": ["pairflow", "compare", *pairs[0], "--model", "fast"],
        "`compare` from cold": ["pairflow", "compare", *pairs[0]],
        "`dvc repro` with nothing to do": ["dvc", "repro"],
    }
    for name, command in commands.items():
        seconds = median(run(*command, cwd=bench.workspace).seconds for _ in range(5))
        yield [name, f"{seconds:.2f} s"]


def stages(bench: Bench) -> Rows:
    yield ["work", "time", "peak MB"]
    atec = bench.atec / "atec_nlp_sim_train.csv"
    count = len(read_corpus(atec))
    for size, data in ((count, atec), (10 * count, bench.pairs(10 * count, labelled=True))):
        folder = bench.scratch / f"stages-{size}"
        run("pairflow", "-C", folder, "init", "--data", data)
        cost = run("dvc", "repro", "featurize", cwd=folder)
        yield [
            f"the data stages, {size:,} pairs",
            f"{cost.seconds:.0f} s",
            f"{cost.megabytes:,.0f}",
        ]
    artifacts, table = Artifacts(bench.workspace / "artifacts"), bench.table(50_000)
    featurizer = Featurizer.load(artifacts.feature_tables)
    started = time.process_time()
    texts = table["text_a"].tolist(), table["text_b"].tolist()
    featurizer.dense(TextPairs.prepare(*texts, read_tokenizer(artifacts)))
    rate = len(table) / (time.process_time() - started)
    yield ["the dense features, from raw text", f"{rate:,.0f} pairs per CPU second", ""]


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def main(corpora: str, workspace: str, *chosen: str) -> None:
    tables = {
        table.__name__: table for table in (scoring, repeats, nightly, memory, latency, stages)
    }
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(corpora, "atec").resolve(), Path(workspace).resolve(), Path(scratch))
        for name in chosen or tables:
            columns, *rows = tables[name](bench)
            print_markdown(list(map(str, columns)), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
