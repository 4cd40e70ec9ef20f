"""The time that `pairflow match` takes on 100,000 questions, and the recall of its retrieval.

Usage: python benchmarks/match.py CORPORA WORKSPACE

CORPORA holds the folders atec, bq and afqmc. WORKSPACE has been trained on ATEC.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from commands import run

from pairflow.data.labelled import read_labelled
from pairflow.features.neighbours import TEXTS_PER_NGRAM, nearest, ngram_bags
from pairflow.settings.reading import ReadSettings
from pairflow.text.normalise import normalise
from pairflow.text.pairs import Texts, number_texts
from pairflow.text.tokenizer import Tokenizer

QUESTIONS = 100_000
FILES = (
    "atec/test.tsv",
    "atec/valid.tsv",
    "atec/train.tsv",
    "bq/dev.csv",
    "bq/test.csv",
    "afqmc/train.csv",
)
DEPTHS = (1, 10, 50)


def recall(texts: list[str], positives: pd.DataFrame, among: list[str], limit: int) -> str:
    """How often a pair's second question is among those retrieved for its first."""
    numbers = pd.Index(texts)
    a, b = (numbers.get_indexer(positives[side].map(normalise)) for side in ("text_a", "text_b"))
    targets = numbers.get_indexer(among)
    bags = ngram_bags(Texts(texts, Tokenizer()).tokens("char"))
    shares = []
    for depth in DEPTHS:
        # As in `match`, a question that is searched among its own file also finds itself.
        found = nearest(bags[a], bags[targets], depth + (among is texts), texts_per_ngram=limit)
        shares.append(f"{(targets[found.col] == b[found.row]).sum() / len(a):.3f}")
    return " | ".join(shares)


def print_recall(texts: list[str], test: pd.DataFrame) -> None:
    positives = test[test["label"] == 1]
    print(f"Recall on {len(positives)} positive pairs:")
    print(f"| searched among | top {' | top '.join(map(str, DEPTHS))} |")
    print("|---" * (len(DEPTHS) + 1) + "|")
    for pairs in (positives[:100], positives, test):
        faq = number_texts(pairs["text_b"].tolist())[0]
        both = number_texts([*faq, *pairs["text_a"]])[0]
        found = recall(both, pairs[pairs["label"] == 1], faq, TEXTS_PER_NGRAM)
        print(f"| an FAQ of {len(faq):,} | {found} |")
    print(f"| {len(texts):,} questions | {recall(texts, positives, texts, TEXTS_PER_NGRAM)} |")
    print(f"| the same, by exhaustive search | {recall(texts, positives, texts, len(texts))} |\n")


def time_match(workspace: str, *arguments: str | Path) -> None:
    cost = run("pairflow", "-C", workspace, "match", *arguments)
    print(f"{cost.seconds:.0f} s, peak {cost.megabytes:,.0f} MB", flush=True)


def print_group_quality(rows: pd.DataFrame, test: pd.DataFrame) -> None:
    groups = rows.set_index("question")["group"].astype(float)
    together = test["text_a"].map(normalise).map(groups) == test["text_b"].map(normalise).map(
        groups
    )
    print(
        f"{together[test['label'] == 1].mean():.0%} of the positive pairs are in one group, and "
        f"{test['label'][together].mean():.0%} of the pairs in one group are positive.",
        flush=True,
    )


def main(corpora: str, workspace: str) -> None:
    tables = [read_labelled(str(Path(corpora, name)), ReadSettings()).pairs for name in FILES]
    everything = [text for table in tables for side in ("text_a", "text_b") for text in table[side]]
    texts = number_texts(everything)[0][:QUESTIONS]
    print_recall(texts, tables[0])
    with tempfile.TemporaryDirectory() as folder:
        questions, faq, output = (Path(folder, f"{name}.parquet") for name in ("q", "faq", "out"))
        pd.DataFrame({"question": texts}).to_parquet(questions)
        pd.DataFrame({"question": tables[0].query("label == 1")["text_b"]}).to_parquet(faq)
        time_match(workspace, questions, output)
        print_group_quality(pd.read_parquet(output), tables[0])
        time_match(workspace, questions, output, "--faq", faq)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
