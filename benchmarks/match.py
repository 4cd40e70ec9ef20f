"""Matching against an FAQ and grouping duplicates, beside TF-IDF and sentence-transformers.

CORPORA holds the folders atec, bq, afqmc, medical and banking77. Each MODEL is a REF, such as
base, fast or a bundle's path. A model that was trained on one corpus is meant for that one's rows.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from commands import print_markdown, run
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

import pairflow
from pairflow.api import Model
from pairflow.data.labelled import read_labelled
from pairflow.settings.reading import ReadSettings
from pairflow.text.normalise import normalise
from pairflow.text.pairs import number_texts
from pairflow.text.tokenizer import is_chinese

QUESTIONS, WORDINGS, TIMED = 100_000, 10_000, 300
FILES = (
    "atec/test.tsv",
    "atec/valid.tsv",
    "atec/train.tsv",
    "bq/dev.csv",
    "bq/test.csv",
    "afqmc/train.csv",
)
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
PEERS = ["TF-IDF", "sentence-transformers"]

Ranking = tuple[np.ndarray, np.ndarray]
"""Each question's best entries in order, and the score of the first."""
Ranker = Callable[[pd.DataFrame, list[str], int], Ranking]
"""Takes an FAQ of `text` and `intent`, the questions, and how many entries are wanted."""


def by_model(model: Model, faq: pd.DataFrame, asked: list[str], top: int) -> Ranking:
    rows = model.search(asked, faq, top=top).astype({"id": int})
    entries = rows.fillna({"rank": 1}).pivot(index="id", columns="rank", values="entry")
    return entries.to_numpy(object), rows.groupby("id")["score"].first().fillna(0).to_numpy(float)


def by_tfidf(faq: pd.DataFrame, asked: list[str], top: int) -> Ranking:
    bags = tfidf(faq["text"].tolist())
    return ranked(faq, (bags.transform(asked) @ bags.transform(faq["text"]).T).toarray(), top)


def by_encoder(faq: pd.DataFrame, asked: list[str], top: int) -> Ranking:
    name = MULTILINGUAL if is_chinese(asked) else ENGLISH
    return ranked(faq, encoded(name, *asked) @ encoded(name, *faq["text"]).T, top)


def tfidf(texts: list[str]) -> TfidfVectorizer:
    sizes = (1, 2) if is_chinese(texts) else (2, 4)
    return TfidfVectorizer(analyzer="char", ngram_range=sizes, sublinear_tf=True).fit(texts)


@cache
def encoder(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(name, device="cpu")


@cache
def encoded(name: str, *texts: str) -> np.ndarray:
    return encoder(name).encode(list(texts), normalize_embeddings=True)


def ranked(faq: pd.DataFrame, similarities: np.ndarray, top: int) -> Ranking:
    best = np.argsort(-similarities, kind="stable")[:, :top]
    return faq["intent"].to_numpy(object)[best], similarities.max(axis=1)


def read_pairs(path: Path) -> pd.DataFrame:
    return read_labelled(str(path), ReadSettings()).pairs


def as_faq(pairs: pd.DataFrame, entries: str, questions: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One side's distinct texts as entries, and the other side of the pairs that match."""
    numbers = pd.Series(number_texts(pairs[entries].tolist())[1], pairs.index)
    pairs = pairs.assign(intent="entry_" + numbers.astype(str))
    faq, asked = pairs.drop_duplicates("intent"), pairs[pairs["label"] == 1]
    return (
        faq[[entries, "intent"]].set_axis(["text", "intent"], axis=1),
        asked[[questions, "intent"]].set_axis(["text", "intent"], axis=1),
    )


def print_accuracy(corpora: Path, models: dict[str, Model]) -> None:
    rankers: list[Ranker] = [*(partial(by_model, m) for m in models.values()), by_tfidf, by_encoder]
    few, every, test = (
        pd.read_csv(corpora / f"banking77/{name}.csv").set_axis(["text", "intent"], axis=1)
        for name in ("train-10", "train", "test")
    )
    some = few[~few["intent"].isin(sorted(set(few["intent"]))[::4])]
    medical = as_faq(read_pairs(corpora / "medical/dev.csv"), "text_a", "text_b")
    atec = as_faq(read_pairs(corpora / "atec/test.tsv"), "text_b", "text_a")

    def hits(name: str, faq: pd.DataFrame, asked: pd.DataFrame, top: int = 1) -> list[str]:
        right = asked[["intent"]].to_numpy(object)
        found = (rank(faq, asked["text"].tolist(), top)[0] == right for rank in rankers)
        return [name, *(f"{each.any(axis=1).mean():.3f}" for each in found)]

    def declining(name: str) -> list[str]:
        scores = (rank(some, test["text"].tolist(), 1)[1] for rank in rankers)
        has_entry = test["intent"].isin(some["intent"])
        return [name, *(f"{roc_auc_score(has_entry, each):.3f}" for each in scores)]

    rows = [
        hits("Banking77, 10 wordings an intent, top-1", few, test),
        hits("Banking77, all 10,003 wordings, top-1", every, test),
        declining("Banking77, telling questions whose intent was left out, AUC"),
        hits(f"the medical FAQ of {len(medical[0])}, top-1", *medical),
        hits(f"ATEC's FAQ of {len(atec[0]):,}, recall at 10", *atec, top=10),
    ]
    print_markdown(["work", *models, *PEERS], rows)


def many_questions(corpora: Path) -> list[str]:
    tables = [read_pairs(corpora / name) for name in FILES]
    everything = [text for table in tables for side in ("text_a", "text_b") for text in table[side]]
    return number_texts(everything)[0][:QUESTIONS]


def print_latency(corpora: Path, models: dict[str, Model]) -> None:
    texts = many_questions(corpora)
    asked, faq = texts[:TIMED], texts[-WORDINGS:]
    bags = tfidf(faq)
    listed = bags.transform(faq).T.tocsr()
    # A product takes as long whatever the numbers, so the peer's FAQ need not be encoded whole.
    vectors = np.resize(first := encoded(MULTILINGUAL, *faq[:50]), (WORDINGS, first.shape[1]))
    searches: list[Callable[[str], object]] = [
        *(model.index(faq).search for model in models.values()),
        lambda text: (bags.transform([text]) @ listed).toarray().argmax(),
        lambda text: (vectors @ encoder(MULTILINGUAL).encode(text)).argmax(),
    ]
    medians = [f"{np.median([cpu_ms(search, text) for text in asked]):.1f}" for search in searches]
    row = [f"one question among {WORDINGS:,} wordings, median CPU ms", *medians]
    print_markdown(["work", *models, *PEERS], [row])


def cpu_ms(search: Callable[[str], object], text: str) -> float:
    started = time.process_time()
    search(text)
    return 1000 * (time.process_time() - started)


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


def print_scale(corpora: Path, workspace: str, ref: str) -> None:
    test = read_pairs(corpora / FILES[0])
    with tempfile.TemporaryDirectory() as folder:
        questions, faq, output = (Path(folder, f"{name}.parquet") for name in ("q", "faq", "out"))
        pd.DataFrame({"question": many_questions(corpora)}).to_parquet(questions)
        pd.DataFrame({"question": test.query("label == 1")["text_b"]}).to_parquet(faq)
        for options in ([], ["--faq", faq]):
            command = ["-C", workspace, "match", questions, output, "--model", ref, *options]
            before, cost = sum(os.times()[2:4]), run("pairflow", *command)
            seconds = f"{cost.seconds:.0f} s, {sum(os.times()[2:4]) - before:.0f} CPU s"
            print(f"{ref}: {seconds}, peak {cost.megabytes:,.0f} MB", flush=True)
            if not options:
                print_group_quality(pd.read_parquet(output), test)


def main() -> None:
    parts = ["accuracy", "latency", "scale"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", metavar="CORPORA", type=Path)
    parser.add_argument("models", metavar="MODEL", nargs="+")
    parser.add_argument("--workspace", default=".")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    models = {ref: pairflow.load(ref, given.workspace) for ref in given.models}
    if "accuracy" in given.only:
        print_accuracy(given.corpora, models)
    if "latency" in given.only:
        print_latency(given.corpora, models)
    for ref in models if "scale" in given.only else ():
        print_scale(given.corpora, given.workspace, ref)


if __name__ == "__main__":
    main()
