"""The tokenize stage: characters, words and pinyin for every part, and the fitted task."""

import numpy as np
import pandas as pd

from pairflow.pair_tasks.catalog import task_named
from pairflow.progress import Progress, say
from pairflow.storage.files import fresh_folder, write_json
from pairflow.tasks.parts import build_tokenizer
from pairflow.text.pairs import TextPairs
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import STYLES
from pairflow.workspace import Workspace


def run(workspace: Workspace) -> None:
    artifacts = workspace.artifacts
    fresh_folder(artifacts.tokenized)
    tokenizer = build_tokenizer(workspace)
    tokenizer.save(artifacts.tokenizer)
    labels = pd.read_parquet(artifacts.split_part("train"), columns=["label"])["label"]
    write_json(artifacts.task, task_named(workspace.settings.task).fit(labels).to_json())
    cut = 0
    for part in artifacts.parts():
        table = pd.read_parquet(
            artifacts.augmented if part == "train" else artifacts.split_part(part)
        )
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
