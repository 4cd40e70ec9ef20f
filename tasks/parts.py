"""What the stages hand on: the train, validation and test parts, and the user's own text."""

import json
from itertools import compress

import numpy as np
import pandas as pd
from scipy.sparse import load_npz

from pairflow.artifacts import Artifacts
from pairflow.data.lines import read_lines
from pairflow.features.inputs import Inputs
from pairflow.models.model import Examples
from pairflow.pair_tasks.catalog import load_task
from pairflow.pair_tasks.task import Task
from pairflow.text.pairs import TextPairs, Texts, number_texts
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import Tokenizer, parse_dictionary
from pairflow.workspace import Workspace


def read_table(artifacts: Artifacts, part: str) -> pd.DataFrame:
    """A part's rows, where `a` and `b` number their tokenised texts."""
    return pd.read_parquet(artifacts.table(part))


def count_labelled(artifacts: Artifacts) -> int:
    """The user's own training pairs, which come before the added ones."""
    return int((~pd.read_parquet(artifacts.table("train"), columns=["augmented"])).sum().item())


def read_tokenizer(artifacts: Artifacts) -> Tokenizer:
    return Tokenizer.load(artifacts.tokenizer)


def read_task(artifacts: Artifacts) -> Task:
    return load_task(json.loads(artifacts.task.read_bytes()))


def read_pairs(artifacts: Artifacts, part: str, *, augmented: bool = True) -> TextPairs:
    table = read_table(artifacts, part)
    texts = Texts.load(artifacts.texts(part), read_tokenizer(artifacts))
    pairs = TextPairs(texts, table["a"].to_numpy(), table["b"].to_numpy())
    return pairs if augmented else pairs.take(np.flatnonzero(~table["augmented"]))


def read_paraphrases(artifacts: Artifacts) -> pd.DataFrame:
    """Each new `wording`, the `question` that it rewords, and a `partner` of that question."""
    if artifacts.paraphrases.exists():
        return pd.read_parquet(artifacts.paraphrases)
    return pd.DataFrame(columns=["wording"])


def held_out_texts(artifacts: Artifacts) -> np.ndarray:
    """The hashes of the texts that training has not seen, and must not: no standard question."""

    def hashes(part: str) -> np.ndarray:
        return hash_texts(pd.read_parquet(artifacts.texts(part), columns=["text"])["text"])

    held_out = [*map(hashes, artifacts.held_out_parts())]
    if (path := artifacts.split_part("reviewed")).exists():
        reviewed = pd.read_parquet(path)
        held_out.append(hash_texts(number_texts([*reviewed["text_a"], *reviewed["text_b"]])[0]))
    return np.setdiff1d(np.concatenate(held_out), hashes("train"))


def read_examples(artifacts: Artifacts, part: str) -> Examples:
    inputs = Inputs(
        read_pairs(artifacts, part),
        dense=np.load(artifacts.dense(part), mmap_mode="r"),
        sparse=load_npz(artifacts.sparse(part)),
    )
    return Examples(inputs, read_task(artifacts).targets(read_table(artifacts, part)["label"]))


def build_tokenizer(workspace: Workspace) -> Tokenizer:
    settings = workspace.settings.tokenize
    lines = read_lines(workspace.locate(settings.dictionary)) if settings.dictionary else []
    return Tokenizer(settings.max_characters, parse_dictionary([*lines, *settings.words]))


def with_corpus(workspace: Workspace, texts: Texts) -> Texts:
    """The training texts, which keep their numbers, then those of embed.corpus not held out."""
    if not (corpus := workspace.settings.embed.corpus):
        return texts
    everything, _ = number_texts([*texts.texts, *read_lines(workspace.locate(corpus))])
    is_free = ~np.isin(hash_texts(everything), held_out_texts(workspace.artifacts))
    return Texts(list(compress(everything, is_free)), texts.tokenizer)
