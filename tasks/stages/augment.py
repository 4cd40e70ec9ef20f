"""The augment stage: more training rows."""

import random

import pandas as pd

from pairflow.settings.stages import AugmentSettings
from pairflow.storage.files import fresh_folder
from pairflow.tasks.parts import build_tokenizer
from pairflow.text.made_up import make_up_pairs
from pairflow.text.normalise import normalise
from pairflow.text.tokenizer import Tokenizer
from pairflow.workspace import Workspace

# More cost accuracy where labels are few. The student, with its many mined pairs, gets more.
_CONTRASTS_SHARE = 0.1


def run(workspace: Workspace) -> None:
    settings = workspace.settings
    pairs = pd.read_parquet(workspace.artifacts.split_part("train"))
    wanted = settings.augment
    if settings.task != "match":  # only there does an edit settle the label
        wanted = wanted.model_copy(update={"contrasts": 0})
    tokenizer = build_tokenizer(workspace)
    augmented = augment(pairs, wanted, tokenizer, settings.seed)
    fresh_folder(workspace.artifacts.augmented.parent)
    if wanted.paraphrases:
        from pairflow.tasks.stages.paraphrases import as_matches, write_paraphrases

        written = write_paraphrases(workspace, pairs, tokenizer)
        if settings.task == "faq":  # it has no teacher to label them
            augmented = pd.concat([augmented, as_matches(written, augmented)], ignore_index=True)
    augmented.to_parquet(workspace.artifacts.augmented, index=False)


def augment(
    pairs: pd.DataFrame, settings: AugmentSettings, tokenizer: Tokenizer, seed: int
) -> pd.DataFrame:
    """The pairs, then the added ones, told apart by an `augmented` column.

    `source` is the row that each one is, or was made from, and `contrast` a made-up pair's kind.
    """
    pairs, added = pairs.assign(source=range(len(pairs)), contrast=""), []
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
    count = settings.contrasts
    if count is None:
        count = round(_CONTRASTS_SHARE * len(pairs))
    if count:
        made = make_up_pairs(pairs, count, tokenizer, seed)
        columns = {
            name: made[name].to_numpy() for name in ("contrast", "text_a", "text_b", "label")
        }
        added.append(pairs.iloc[made["source"]].assign(**columns).astype(pairs.dtypes))
    tables = [pairs.assign(augmented=False), *(table.assign(augmented=True) for table in added)]
    return pd.concat(tables, ignore_index=True)
