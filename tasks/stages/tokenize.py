"""The tokenize stage: characters, words and pinyin for every part, and the fitted task."""

import pandas as pd

from pairflow.pair_tasks.catalog import task_named
from pairflow.progress import Progress, say
from pairflow.tasks.corpus import build_tokenizer
from pairflow.tasks.outputs import fresh_folder, write_json
from pairflow.text.pairs import TextPairs
from pairflow.text.tokenizer import STYLES
from pairflow.workspace import Workspace


def run(workspace: Workspace) -> None:
    artifacts = workspace.artifacts
    folder = fresh_folder(artifacts / "tokenize")
    tokenizer = build_tokenizer(workspace)
    tokenizer.save(folder / "tokenizer.json")
    labels = pd.read_parquet(artifacts / "split" / "train.parquet", columns=["label"])["label"]
    write_json(folder / "task.json", task_named(workspace.settings.task).fit(labels).to_json())
    sources = {path.name: path for path in (artifacts / "split").glob("*.parquet")}
    sources["train.parquet"] = artifacts / "augment" / "train.parquet"
    cut = 0
    for name, path in sources.items():
        table = pd.read_parquet(path)
        pairs = TextPairs.prepare(table["text_a"].tolist(), table["text_b"].tolist(), tokenizer)
        table.assign(a=pairs.a, b=pairs.b).to_parquet(folder / name, index=False)
        for style in STYLES:
            pairs.texts.tokens(style, Progress(f"{path.stem}, {style} tokens", "texts").watch)
        pairs.texts.save(folder / f"{path.stem}-texts.parquet")
        cut += pairs.count_cut()
    if cut:
        say(f"{cut:,} questions are cut to tokenize.max_characters ({tokenizer.max_characters})")
