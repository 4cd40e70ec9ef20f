"""The augment stage: more training rows."""

import pandas as pd

from pairflow.tasks.corpus import build_tokenizer
from pairflow.tasks.outputs import fresh_folder
from pairflow.text.augment import augment
from pairflow.workspace import Workspace


def run(workspace: Workspace) -> None:
    settings = workspace.settings
    pairs = pd.read_parquet(workspace.artifacts / "split" / "train.parquet")
    augmented = augment(pairs, settings.augment, build_tokenizer(workspace), settings.seed)
    folder = fresh_folder(workspace.artifacts / "augment")
    augmented.to_parquet(folder / "train.parquet", index=False)
