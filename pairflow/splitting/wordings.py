"""An FAQ as labelled pairs. Whole wordings are held out, and then asked as if they were new.

Each function takes a table of wordings, with the columns `entry` (a number), `id`, `text` and `key`
(the hash of the normalised text).
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from pairflow.data.faq import Faq
from pairflow.features.neighbours import nearest, ngram_bags
from pairflow.splitting.ledger import TEST, TRAIN, UNPLACED, VALID, Ledger
from pairflow.text.normalise import normalise
from pairflow.text.pairs import Texts
from pairflow.text.sequences import hash_texts
from pairflow.text.tokenizer import Tokenizer

_FEWEST_HELD_OUT, _MOST_HELD_OUT = 30, 500
_MATCHES_FOR_EACH_WORDING = 4
_NEIGHBOURS = 30
_HELD_OUT_PAIRS = 30_000
_DRAWN_FOR_EACH_QUESTION = 10


def list_wordings(faq: Faq) -> pd.DataFrame:
    """In the FAQ's order. Those of one entry that differ only until normalised come once."""
    entries = np.repeat(np.arange(len(faq)), list(map(len, faq.wordings)))
    return _table(faq, entries, [text for texts in faq.wordings for text in texts])


def list_names(faq: Faq) -> pd.DataFrame:
    """The names of intents that are made of words, such as card_arrival, as more wordings."""
    texts = pd.Series(faq.names, dtype=object).str.replace(r"[_\-./]+", " ", regex=True).str.strip()
    in_words = np.flatnonzero((texts.str.len() > 1) & ~texts.str.contains(r"\d"))
    return _table(faq, in_words, texts[in_words].tolist())


def _table(faq: Faq, entries: np.ndarray, texts: list[str]) -> pd.DataFrame:
    normalised = [normalise(text) for text in texts]
    ids = [faq.ids[entry] for entry in entries]
    columns = {"entry": entries, "id": ids, "text": texts, "key": hash_texts(normalised)}
    filled = np.array(list(map(bool, normalised)), dtype=bool)
    return pd.DataFrame(columns)[filled].drop_duplicates(["entry", "key"], ignore_index=True)


def place_wordings(
    wordings: pd.DataFrame, fractions: tuple[float, float], seed: int, ledger: Ledger
) -> tuple[np.ndarray, Ledger]:
    """Each wording's part, and the new ledger. Every entry keeps a wording to train on."""
    keys, entries = wordings["key"].to_numpy(), wordings["entry"]
    parts = ledger.look_up(keys)
    is_first = ~entries.duplicated().to_numpy()
    parts[is_first & ((parts == UNPLACED) | ~entries.isin(entries[parts == TRAIN]))] = TRAIN
    # Each entry gives up about the same share of its wordings.
    draws = pd.Series(pd.util.hash_array(keys + np.uint64(seed)), entries.index)[~is_first]
    turns = draws.groupby(entries).rank() / entries.map(entries.value_counts())[~is_first]
    order = np.flatnonzero(~is_first)[np.lexsort((draws, turns))]
    for part, fraction in zip((VALID, TEST), fractions, strict=True):
        fewest = min(_FEWEST_HELD_OUT, len(order) // 3) if fraction else 0
        wanted = int(np.clip(round(fraction * len(keys)), fewest, _MOST_HELD_OUT))
        parts[order[parts[order] == UNPLACED][: max(wanted - (parts == part).sum(), 0)]] = part
    parts[parts == UNPLACED] = TRAIN
    return parts, replace(ledger, parts=ledger.with_parts(keys, parts))


def training_pairs(wordings: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each wording with a few of its entry's, and with the likest of any other entry."""
    wordings = wordings.sort_values(["entry", "key"], ignore_index=True)
    entries, rows = wordings["entry"].to_numpy(), np.arange(len(wordings))
    starts, ends = (np.searchsorted(entries, entries, side) for side in ("left", "right"))
    steps = np.arange(1, _MATCHES_FOR_EACH_WORDING + 1)[:, None]
    own = (starts + (rows - starts + steps) % (ends - starts)).ravel()
    near = _nearest(wordings, wordings, _NEIGHBOURS)
    drawn = np.random.default_rng(seed).integers(len(rows) - (ends - starts))
    rivals = np.concatenate([near, np.column_stack([rows, (ends + drawn) % len(rows)])])
    rivals = rivals[entries[rivals[:, 0]] != entries[rivals[:, 1]]]
    rivals = rivals[np.unique(rivals[:, 0], return_index=True)[1]]
    links = np.concatenate([np.column_stack([np.tile(rows, len(steps)), own]), rivals])
    links = links[np.unique(np.sort(links), axis=0, return_index=True)[1]]
    return _pairs(wordings, wordings, links[links[:, 0] != links[:, 1]])


def held_out_pairs(asked: pd.DataFrame, wordings: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each question with all the wordings, or in a large FAQ with those that could win."""
    rows, depth = np.arange(len(asked)), max(_HELD_OUT_PAIRS // len(asked), _NEIGHBOURS)
    if depth >= len(wordings):
        return _pairs(asked, wordings, np.indices((len(asked), len(wordings))).reshape(2, -1).T)
    generator = np.random.default_rng(seed)
    drawn = generator.integers(len(wordings), size=len(rows) * _DRAWN_FOR_EACH_QUESTION)
    some = wordings.assign(row=range(len(wordings))).sample(frac=1, random_state=seed)
    some = some.groupby("entry").head(_DRAWN_FOR_EACH_QUESTION)
    own = asked.assign(question=rows).merge(some, on="entry")[["question", "row"]].to_numpy()
    others = np.column_stack([rows.repeat(_DRAWN_FOR_EACH_QUESTION), drawn])
    links = np.concatenate([_nearest(asked, wordings, depth), own, others])
    return _pairs(asked, wordings, np.unique(links, axis=0))


def _nearest(asked: pd.DataFrame, wordings: pd.DataFrame, count: int) -> np.ndarray:
    """Rows of a question's number and a wording's, by spelling and the likest first."""
    texts = Texts([normalise(text) for text in [*asked["text"], *wordings["text"]]], Tokenizer())
    bags = ngram_bags(texts.tokens("char"))
    found = nearest(bags[: len(asked)], bags[len(asked) :], count)
    return np.column_stack([found.row, found.col])


def _pairs(asked: pd.DataFrame, wordings: pd.DataFrame, links: np.ndarray) -> pd.DataFrame:
    a, b = asked.iloc[links[:, 0]], wordings.iloc[links[:, 1]]
    label = (a["entry"].to_numpy() == b["entry"].to_numpy()).astype(np.int8)
    texts = {"id": a["id"].array, "text_a": a["text"].array, "text_b": b["text"].array}
    return pd.DataFrame(texts, dtype="str").assign(label=label, line=0)
