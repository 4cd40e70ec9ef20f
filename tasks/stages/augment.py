"""The augment stage: more training rows."""

import random

import pandas as pd

from pairflow.settings.stages import AugmentSettings
from pairflow.storage.files import fresh_folder
from pairflow.tasks.parts import build_tokenizer
from pairflow.text.normalise import normalise
from pairflow.text.tokenizer import Tokenizer
from pairflow.workspace import Workspace


def run(workspace: Workspace) -> None:
    settings = workspace.settings
    pairs = pd.read_parquet(workspace.artifacts.split_part("train"))
    augmented = augment(pairs, settings.augment, build_tokenizer(workspace), settings.seed)
    fresh_folder(workspace.artifacts.augmented.parent)
    augmented.to_parquet(workspace.artifacts.augmented, index=False)


def augment(
    pairs: pd.DataFrame, settings: AugmentSettings, tokenizer: Tokenizer, seed: int
) -> pd.DataFrame:
    """The pairs, then the added ones, told apart by an `augmented` column."""
    added = []
    if settings.swap:
        added.append(pairs.assign(text_a=pairs["text_b"], text_b=pairs["text_a"]))
    if settings.shuffle_words:
        generator = random.Random(seed)

        def shuffle(text: str) -> str:
            phrases = [tokenizer.pieces(phrase) for phrase in normalise(text).split()]
            shuffled = ["".join(generator.sample(words, len(words))) for words in phrases]
            return " ".join(generator.sample(shuffled, len(shuffled)))

        chosen = pairs.sample(frac=settings.shuffle_words, random_state=seed)
        for column, rows in (("text_a", chosen[::2]), ("text_b", chosen[1::2])):
            added.append(rows.assign(**{column: rows[column].map(shuffle)}))
    tables = [pairs.assign(augmented=False), *(table.assign(augmented=True) for table in added)]
    return pd.concat(tables, ignore_index=True)
