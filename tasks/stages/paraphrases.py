"""The augment stage's new wordings of the training questions."""

import numpy as np
import pandas as pd

from pairflow.models.paraphraser import paraphrase
from pairflow.progress import Progress
from pairflow.splitting.groups import connect
from pairflow.text.pairs import TextPairs
from pairflow.text.tokenizer import Tokenizer
from pairflow.workspace import Workspace

_MOST_QUESTIONS = 10_000
_FEW_WORDINGS = 5


def write_paraphrases(
    workspace: Workspace, table: pd.DataFrame, tokenizer: Tokenizer
) -> pd.DataFrame:
    settings = workspace.settings
    pairs = TextPairs.prepare(table["text_a"].tolist(), table["text_b"].tolist(), tokenizer)
    match, texts = table["label"].to_numpy(bool), np.array(pairs.texts.texts, dtype=object)
    both = pd.DataFrame({"question": [*pairs.a, *pairs.b], "partner": [*pairs.b, *pairs.a]})
    both["source"] = [*range(len(pairs))] * 2
    if settings.task == "faq":
        entries = connect(np.column_stack([pairs.a, pairs.b])[match], len(texts))
        has_few = np.bincount(entries)[entries] <= _FEW_WORDINGS
        both = both[np.tile(match, 2) & has_few[both["question"]]]
    chosen = both.sample(frac=1, random_state=settings.seed).drop_duplicates("question")
    chosen = chosen[:_MOST_QUESTIONS]
    wordings = paraphrase(
        TextPairs(pairs.texts, pairs.a[match], pairs.b[match]),
        chosen["question"].to_numpy(),
        settings.augment.paraphrases,
        settings.seed,
        Progress("paraphraser", "steps").step,
    )
    named = {column: texts[chosen[column]] for column in ("question", "partner")}
    written = chosen.assign(**named, wording=pd.Series(wordings, chosen.index, object))
    written = written.explode("wording").dropna()
    written.to_parquet(workspace.artifacts.paraphrases, index=False)
    return written


def as_matches(written: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A wording that came out for several questions may belong to any of their entries."""
    written = written.drop_duplicates("wording", keep=False)
    texts = {"text_a": written["wording"].to_numpy(), "text_b": written["partner"].to_numpy()}
    return table.iloc[written["source"]].assign(**texts, augmented=True).astype(table.dtypes)
