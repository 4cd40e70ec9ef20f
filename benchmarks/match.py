"""Matching against an FAQ and grouping duplicates, beside TF-IDF and sentence-transformers.

CORPORA holds the folders atec, bq, afqmc, medical and banking77. FOLDER holds the workspaces
atec and medical, from accuracy.py with the standard preset. Those for Banking77 are trained there.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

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
MODELS = ["champion", "fast", "base"]
PEERS = ["TF-IDF", "sentence-transformers"]

Ranking = tuple[np.ndarray, np.ndarray]
"""Each question's best entries in order, and the score of the first."""
Ranker = Callable[[pd.DataFrame, list[str], int], Ranking]
"""Takes an FAQ of `text` and `intent`, the questions, and how many entries are wanted."""


class Search(NamedTuple):
    title: str
    faq: pd.DataFrame
    asked: pd.DataFrame
    top: int = 1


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


def list_searches(corpora: Path) -> dict[str, Search]:
    few, every, test = (
        pd.read_csv(corpora / f"banking77/{name}.csv").set_axis(["text", "intent"], axis=1)
        for name in ("train-10", "train", "test")
    )
    some = few[~few["intent"].isin(sorted(set(few["intent"]))[::4])]
    medical = as_faq(read_pairs(corpora / "medical/dev.csv"), "text_a", "text_b")
    atec = as_faq(read_pairs(corpora / "atec/test.tsv"), "text_b", "text_a")
    return {
        "banking77-10": Search("Banking77, 10 wordings an intent, top-1", few, test),
        "banking77": Search("Banking77, all 10,003 wordings, top-1", every, test),
        "banking77-gaps": Search("Banking77, telling questions with no entry, AUC", some, test),
        "medical": Search(f"the medical FAQ of {len(medical[0])}, top-1", *medical),
        "atec": Search(f"ATEC's FAQ of {len(atec[0]):,}, recall at 10", *atec, top=10),
    }


def measure(search: Search, rank: Ranker) -> str:
    entries, scores = rank(search.faq, search.asked["text"].tolist(), search.top)
    if not (has_entry := search.asked["intent"].isin(search.faq["intent"])).all():
        return f"{roc_auc_score(has_entry, scores):.3f}"
    return f"{(entries == search.asked[['intent']].to_numpy(object)).any(axis=1).mean():.3f}"


def print_accuracy(corpora: Path, folder: Path, chosen: list[str]) -> None:
    def row(name: str, search: Search) -> list[str]:
        if name.startswith("banking77"):
            started = time.perf_counter()
            pairflow.train(faq=search.faq, workspace=folder / name)
            print(f"{name}: trained in {time.perf_counter() - started:.0f} s", file=sys.stderr)
        models = [pairflow.load(ref, folder / name) for ref in MODELS]
        rankers: list[Ranker] = [*(partial(by_model, m) for m in models), by_tfidf, by_encoder]
        return [search.title, *(measure(search, rank) for rank in rankers)]

    rows = (row(name, search) for name, search in list_searches(corpora).items() if name in chosen)
    print_markdown(["work", *MODELS, *PEERS], rows)


def many_questions(corpora: Path, count: int) -> list[str]:
    """Real ones as far as they go, and then the start of one joined to the end of another."""
    tables = [read_pairs(corpora / name) for name in FILES]
    everything = [text for table in tables for side in ("text_a", "text_b") for text in table[side]]
    real = number_texts(everything)[0][:count]
    drawn = np.random.default_rng(0).integers(len(real), size=(count - len(real), 2)).tolist()
    cuts = [len(text) * 2 // 3 for text in real]
    return real + [real[i][: cuts[i]] + real[j][cuts[j] :] for i, j in drawn]


def print_latency(corpora: Path, workspace: Path) -> None:
    texts = many_questions(corpora, QUESTIONS)
    asked, faq = texts[:TIMED], texts[-WORDINGS:]
    bags = tfidf(faq)
    listed = bags.transform(faq).T.tocsr()
    # A product takes as long whatever the numbers, so the peer's FAQ need not be encoded whole.
    vectors = np.resize(first := encoded(MULTILINGUAL, *faq[:50]), (WORDINGS, first.shape[1]))
    searches: list[Callable[[str], object]] = [
        pairflow.load("fast", workspace).index(faq).search,
        lambda text: (bags.transform([text]) @ listed).toarray().argmax(),
        lambda text: (vectors @ encoder(MULTILINGUAL).encode(text)).argmax(),
    ]
    medians = [f"{np.median([time_ms(search, text) for text in asked]):.1f}" for search in searches]
    row = [f"one question among {WORDINGS:,} wordings, median ms", *medians]
    print_markdown(["work", "fast", *PEERS], [row])


def time_ms(search: Callable[[str], object], text: str) -> float:
    started = time.perf_counter()
    search(text)
    return 1000 * (time.perf_counter() - started)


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


def print_scale(corpora: Path, workspace: Path, count: int, job: str) -> None:
    test = read_pairs(corpora / FILES[0])
    with tempfile.TemporaryDirectory() as folder:
        questions, faq, output = (Path(folder, f"{name}.parquet") for name in ("q", "faq", "out"))
        pd.DataFrame({"question": many_questions(corpora, count)}).to_parquet(questions)
        pd.DataFrame({"question": test.query("label == 1")["text_b"]}).to_parquet(faq)
        options = ["--model", "fast", *["--faq", faq] * (job == "answers")]
        cost = run("pairflow", "-C", workspace, "match", questions, output, *options)
        print(f"{job}: {cost.seconds:.0f} s, peak {cost.megabytes:,.0f} MB", flush=True)
        if job == "groups":
            print_group_quality(pd.read_parquet(output), test)


def main() -> None:
    searches = ["banking77-10", "banking77", "banking77-gaps", "medical", "atec"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", metavar="CORPORA", type=Path)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parts = [*searches, "latency", "groups", "answers"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--questions", type=int, default=QUESTIONS, help="for groups and answers")
    given = parser.parse_args()
    if set(searches) & set(given.only):
        print_accuracy(given.corpora, given.folder, given.only)
    if "latency" in given.only:
        print_latency(given.corpora, given.folder / "atec")
    for job in sorted({"groups", "answers"} & set(given.only)):
        print_scale(given.corpora, given.folder / "atec", given.questions, job)


if __name__ == "__main__":
    main()
