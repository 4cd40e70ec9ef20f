"""The split stage's work on an FAQ, whose wordings become labelled pairs."""

import numpy as np
import pandas as pd

from pairflow.data.faq import Faq, read_faq
from pairflow.errors import InputError
from pairflow.progress import say
from pairflow.splitting.ledger import PARTS, TRAIN, Ledger
from pairflow.splitting.wordings import (
    held_out_pairs,
    list_names,
    list_wordings,
    place_wordings,
    training_pairs,
)
from pairflow.text.normalise import normalise
from pairflow.text.sequences import hash_texts
from pairflow.workspace import Workspace

Tables = dict[str, pd.DataFrame]
_FEWEST_FURTHER_WORDINGS = 9


def count_further_wordings(faq: Faq) -> int:
    """Those beyond each entry's first."""
    return sum(map(len, faq.wordings)) - len(faq)


def require_wordings(faq: Faq, location: str) -> None:
    if len(faq) < 2 or count_further_wordings(faq) < _FEWEST_FURTHER_WORDINGS:
        raise InputError(
            f"{location} has {len(faq):,} entries and {count_further_wordings(faq):,} further "
            f"wordings of them. Training needs 2 and {_FEWEST_FURTHER_WORDINGS}. Add wordings, or "
            "match without training: pairflow match QUESTIONS OUTPUT --faq FILE --model base"
        )


def add_faq(workspace: Workspace, tables: Tables) -> Tables:
    """More training pairs for the task match. None has a question that is held out."""
    faq = _read(workspace)
    wordings = _unshared(faq)
    held_out = [_keys(table) for part, table in tables.items() if part != "train"]
    wordings = wordings[~wordings["key"].isin(np.concatenate(held_out, axis=None))]
    if wordings["entry"].nunique() < 2:
        return tables
    made = training_pairs(wordings, workspace.settings.seed)
    return tables | {"train": _joined(made, tables["train"])}


def split_faq(workspace: Workspace, tables: Tables, ledger: Ledger) -> tuple[Tables, Ledger]:
    """For the task faq. `tables` has the labelled pairs, if there are any."""
    settings, faq = workspace.settings, _read(workspace)
    require_wordings(faq, str(settings.data.faq))
    wordings = _unshared(faq)
    parts, ledger = place_wordings(wordings, settings.held_out_fractions, settings.seed, ledger)
    asked = {part: wordings[parts == number] for number, part in enumerate(PARTS) if number}
    asked |= {
        part: _read_questions(workspace, file, faq)
        for part in asked
        for file in settings.data.files(part)
    }
    held_out = np.concatenate([each["key"] for each in asked.values()])
    known = wordings[(parts == TRAIN) & ~wordings["key"].isin(held_out)]
    if known["entry"].nunique() < 2 or asked["valid"].empty:
        raise InputError(
            f"{settings.data.faq} has too few wordings of its own to train on and to hold out. "
            "Add new wordings to its entries."
        )
    names = list_names(faq)
    names = names[~names["key"].isin([*wordings["key"], *held_out])]
    names = names.drop_duplicates("key", keep=False)
    made = {"train": training_pairs(pd.concat([known, names]), settings.seed)}
    if "train" in tables:
        is_free = ~np.isin(_keys(tables["train"]), held_out).any(axis=1)
        made["train"] = _joined(made["train"], tables["train"][is_free])
    for part, questions in asked.items():
        is_empty = questions.empty
        made[part] = (
            made["train"][:0] if is_empty else held_out_pairs(questions, known, settings.seed)
        )
    sizes = {"train": len(known)} | {part: len(each) for part, each in asked.items()}
    say("Wordings: " + ", ".join(f"{size:,} {part}" for part, size in sizes.items()))
    return tables | made, ledger


def _read(workspace: Workspace) -> Faq:
    data = workspace.settings.data
    columns = data.faq_column, data.faq_entry_column, data.faq_wording_columns
    return read_faq(workspace.locate(str(data.faq)), workspace.settings.read, *columns)


def _unshared(faq: Faq) -> pd.DataFrame:
    wordings = list_wordings(faq)
    if (shared := wordings["key"].duplicated(keep=False)).any():
        ids = wordings["id"][wordings["key"] == wordings["key"][shared].iloc[0]]
        say(
            f"{wordings['key'][shared].nunique():,} wordings are in more than one entry, and are "
            f"not trained on. One is in {' and '.join(ids[:2])}"
        )
    return wordings[~shared].reset_index(drop=True)


def _read_questions(workspace: Workspace, file: str, faq: Faq) -> pd.DataFrame:
    """A list of questions under the names of their entries. One that the FAQ lacks gets -1."""
    listed = read_faq(workspace.locate(file), workspace.settings.read)
    numbers = {normalise(name): number for number, name in enumerate(faq.names)}
    entries = np.array([numbers.get(normalise(name), -1) for name in listed.names])
    if (entries < 0).all():
        raise InputError(
            f"{file} names none of the FAQ's entries. Give each question its entry's name."
        )
    questions = list_wordings(listed).drop_duplicates("key")
    # A standard question stands in such a list only as its entry's name.
    questions = questions[~questions["key"].isin(hash_texts(numbers))]
    return questions.assign(entry=entries[questions["entry"]])


def _keys(pairs: pd.DataFrame) -> np.ndarray:
    sides = [hash_texts(map(normalise, pairs[side])) for side in ("text_a", "text_b")]
    return np.column_stack(sides)


def _joined(made: pd.DataFrame, labelled: pd.DataFrame) -> pd.DataFrame:
    """Where both have a pair, the user's label holds."""
    is_new = ~np.isin(_keys(made).sum(axis=1), _keys(labelled).sum(axis=1))
    return pd.concat([labelled, made[is_new]], ignore_index=True)
