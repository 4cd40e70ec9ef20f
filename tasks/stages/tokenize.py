"""The tokenize stage: characters, words and pinyin for every part, and the fitted task."""

from pathlib import Path

import numpy as np
import pandas as pd

from pairflow.bundles.seen_pairs import seen_by
from pairflow.errors import InputError
from pairflow.pair_tasks.catalog import task_named
from pairflow.pair_tasks.task import Task
from pairflow.progress import Progress, say
from pairflow.storage.files import fresh_folder, write_json
from pairflow.tasks.parts import build_tokenizer
from pairflow.text.pairs import TextPairs
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import STYLES, Tokenizer
from pairflow.workspace import Workspace


def run(workspace: Workspace) -> None:
    artifacts = workspace.artifacts
    fresh_folder(artifacts.tokenized)
    tokenizer = build_tokenizer(workspace)
    tokenizer.save(artifacts.tokenizer)
    labels = pd.read_parquet(artifacts.split_part("train"), columns=["label"])["label"]
    task = task_named(workspace.settings.task).fit(labels)
    write_json(artifacts.task, task.to_json())
    cut = 0
    for part in artifacts.parts():
        table = pd.read_parquet(
            artifacts.augmented if part == "train" else artifacts.split_part(part)
        )
        if part != "train" and workspace.parent:
            table = _unseen_by_parent(workspace.parent, table, part, task, tokenizer)
        if part != "train" and (most := workspace.settings.split.most_scored) and len(table) > most:
            say(f"Only {most:,} of the {len(table):,} {part} pairs are scored: split.most_scored")
            # In the order of the first texts' hashes, so that a question keeps its answers.
            draws = hash_texts(table["text_a"])
            table = table.iloc[np.sort(np.argsort(draws, kind="stable")[:most])]
        pairs = TextPairs.prepare(table["text_a"].tolist(), table["text_b"].tolist(), tokenizer)
        table.assign(a=pairs.a, b=pairs.b).to_parquet(artifacts.table(part), index=False)
        for style in STYLES:
            pairs.texts.tokens(style, Progress(f"{part}, {style} tokens", "texts").watch)
        pairs.texts.save(artifacts.texts(part))
        cut += pairs.count_cut()
    if cut:
        say(f"{cut:,} questions are cut to tokenize.max_characters ({tokenizer.max_characters})")


def _unseen_by_parent(
    parent: Path, table: pd.DataFrame, part: str, task: Task, tokenizer: Tokenizer
) -> pd.DataFrame:
    """The pairs that it trained on would flatter every model that starts from it."""
    pairs = TextPairs.prepare(table["text_a"].tolist(), table["text_b"].tolist(), tokenizer)
    seen = seen_by([parent], pairs)
    seen = np.isin(pairs.a, pairs.a[seen]) if task.held_out_by_question else seen
    if table["label"][~seen].nunique() < min(2, table["label"].nunique()):
        raise InputError(
            f"The parent trained on {seen.sum():,} of the {len(table):,} {part} pairs, which "
            "leaves too few to judge by. Add new pairs, or set train.parent to null."
        )
    if seen.any():
        say(f"{seen.sum():,} {part} pairs are left out, since the parent trained on them")
    return table[~seen]
