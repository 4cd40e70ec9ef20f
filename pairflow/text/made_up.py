"""Contrast pairs to train on, which teach what a user's labels seldom show.

Each harmful edit has a harmless one beside it, so that no edit gives its label away.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import NamedTuple

import pandas as pd

from pairflow.text.contrasts import KINDS, OPPOSITES, YES_OR_NO, Pair
from pairflow.text.edits import NEGATION, OPPOSITE_CHARACTERS, Editor
from pairflow.text.normalise import normalise
from pairflow.text.tokenizer import Tokenizer, split_characters

_MOST_SOURCES = 20_000
_LONGEST_SOURCE = 120
_TRIES = 8
# This many labelled pairs with a kind of difference, and little else, say whether it matters.
_FEWEST_WITNESSES = 5
_MOST_DIFFERENT_SHARE = 0.25
_OPPOSED = [*OPPOSITE_CHARACTERS, *(each.split("/") for each in OPPOSITES.split())]


class _Labelled(NamedTuple):
    source: int
    a: str
    b: str
    label: int


class _MadeUp(NamedTuple):
    contrast: str
    """Its kind."""
    text_a: str
    text_b: str
    label: int
    source: int
    """The row that it was made from."""
    inherits: bool
    """Whether the label is the source's own, and not one that follows from the edit."""


def _other_numbers(a: str, b: str) -> bool:
    first, second = (set(re.findall(r"\d+", text)) for text in (a, b))
    return bool(first - second and second - first)


def _one_negated(a: str, b: str) -> bool:
    asks_either_way = YES_OR_NO.search(a) or YES_OR_NO.search(b)
    return not asks_either_way and bool(NEGATION.search(a)) != bool(NEGATION.search(b))


def _opposed(a: str, b: str) -> bool:
    def has(one: str, other: str) -> bool:
        return one in a and one not in b and other in b and other not in a

    return any(has(one, other) or has(other, one) for one, other in _OPPOSED)


_SHOWS: dict[str, Callable[[str, str], bool]] = {
    "number": _other_numbers,
    "negation": _one_negated,
    "antonym": _opposed,
}


def make_up_pairs(
    labelled: pd.DataFrame, count: int, tokenizer: Tokenizer, seed: int
) -> pd.DataFrame:
    """Up to `count` rows, with the columns of `_MadeUp`."""
    sample = labelled.reset_index(drop=True)
    sample = sample.sample(min(len(sample), _MOST_SOURCES), random_state=seed)
    rows = [
        _Labelled(source, tokenizer.seen(normalise(a)), tokenizer.seen(normalise(b)), int(label))
        for source, a, b, label in sample[["text_a", "text_b", "label"]].itertuples()
    ]
    made = _make(rows, tokenizer, random.Random(seed), tries=_TRIES * count)
    taken = {frozenset((row.a, row.b)) for row in rows}
    new = (row for row in made if _is_new(frozenset((row.text_a, row.text_b)), taken))
    return pd.DataFrame(islice(new, count), columns=list(_MadeUp._fields))


def _is_new(pair: frozenset, taken: set[frozenset]) -> bool:
    is_new = len(pair) == 2 and pair not in taken
    taken.add(pair)
    return is_new


def _make(
    rows: list[_Labelled], tokenizer: Tokenizer, draw: random.Random, tries: int
) -> Iterator[_MadeUp]:
    labels, swappable = _labels_of_kinds(rows), _swapped_in_matches(rows)
    rows = [row for row in rows if 0 < min(len(row.a), len(row.b)) <= _LONGEST_SOURCE]
    questions = [text for row in rows[:3000] for text in (row.a, row.b)]
    editor = Editor(questions, tokenizer, draw)
    kinds = [*editor.changes, "opening", "reworded"]
    for source, a, b, label in islice(cycle(rows), tries):
        a, b = draw.sample([a, b], 2)
        kind = draw.choice(kinds)
        made: list[tuple[str, str, int | None]] = []
        if kind == "reworded":
            made = [(editor.reword(a), b, None), (editor.reword(a), a, 1)]
        elif kind == "opening":
            opening = draw.choice(questions)[-draw.randint(6, 19) :] + draw.choice(",:. ")
            made = [(opening + a, opening + b, None)]
        elif (pair := _change(kind, a, editor, draw)) and labels.get(kind, 0) is not None:
            if kind == "entity" and _differences(*pair) in swappable:
                continue
            old, new = draw.sample(pair, 2)
            made = [(draw.choice([old, editor.reword(old)]), new, labels.get(kind) or 0)]
            made += [(editor.reword(new), new, 1)] * (draw.random() < 0.5)
        for x, y, same in made:
            given = label if same is None else same
            yield _MadeUp(kind, normalise(x), normalise(y), given, source, inherits=same is None)


def _change(kind: str, text: str, editor: Editor, draw: random.Random) -> Pair | None:
    """Half the time by a rule, which gives a more natural question where one fits."""
    by_rule = kind in KINDS and draw.random() < 0.5 and KINDS[kind][1](text, text, draw)
    return by_rule or editor.changes[kind](text)


def _labels_of_kinds(rows: list[_Labelled]) -> dict[str, int | None]:
    """The label that the user gives each kind of difference, or None where they give both."""
    close = [row for row in rows if _is_close(row.a, row.b)]
    labels: dict[str, int | None] = {}
    for kind, shows in _SHOWS.items():
        given = [label for _, a, b, label in close if shows(a, b)]
        if len(given) >= _FEWEST_WITNESSES and (same := sum(given) / len(given)) > 0.6:
            labels[kind] = 1 if same >= 0.8 else None
    return labels


def _swapped_in_matches(rows: list[_Labelled]) -> set[frozenset[str]]:
    return {_differences(a, b) for _, a, b, label in rows if label}


def _differences(a: str, b: str) -> frozenset[str]:
    return frozenset(split_characters(a)) ^ frozenset(split_characters(b))


def _is_close(a: str, b: str) -> bool:
    first, second = Counter(split_characters(a)), Counter(split_characters(b))
    different = (first - second).total() + (second - first).total()
    return different <= _MOST_DIFFERENT_SHARE * (first.total() + second.total())
