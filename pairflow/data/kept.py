"""The user's own columns, which travel with the rows and come back beside the results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from numbers import Integral
from typing import Self

import pandas as pd

from pairflow.data.column_names import columns_called
from pairflow.data.layout import Layout
from pairflow.errors import InputError

# Starts the name of a kept column on its way, so that it meets none of the reader's.
MARK = "kept:"


@dataclass(frozen=True)
class Keep:
    wanted: tuple[str, ...] | None = ()
    """Names or numbers from 1. None stands for every column."""
    option: str = ""
    """How the user gave them."""

    @classmethod
    def of(cls, given: object, option: str) -> Self:
        """From all, none, names with commas between them, or a list of names."""
        if isinstance(given, str):
            if given == "all":
                return cls(None, option)
            given = [] if given == "none" else filter(None, given.replace("，", ",").split(","))
        names = [] if given is None else list(given) if isinstance(given, Iterable) else [None]
        if not all(isinstance(name, str | Integral) for name in names):
            raise InputError(f"For {option}, give all, none or the names of columns.")
        return cls(tuple(str(name).strip() for name in names), option)

    def __bool__(self) -> bool:
        return self.wanted != ()

    def places(self, layout: Layout) -> dict[str, int]:
        """Where each kept column is, by its marked name."""
        names, places = _names(layout), dict[str, int]()
        chosen = [at for name in self.wanted or () for at in self._find(name, names, layout)]
        if self.wanted is None:  # the results have these two already, under the same names
            shown = {(layout.columns.id, "id")}
            shown |= {(layout.columns.texts[0], "question")} if layout.reading.texts == 1 else set()
            chosen = [at for at, name in enumerate(names) if (at, name) not in shown]
        for at in dict.fromkeys(chosen):
            places[_unused(MARK + names[at], places)] = at
        return places

    def _find(self, wanted: str, names: list[str], layout: Layout) -> list[int]:
        if found := columns_called(names, wanted):
            return found
        if wanted.isdecimal() and 0 < int(wanted) <= len(names):
            return [int(wanted) - 1]
        if not names:  # an empty file
            return []
        cause = f"there is no column {wanted!r}. Check {self.option}."
        raise layout.reading.refusal(cause, note=f"The columns are: {', '.join(names[:20])}.")


NOTHING = Keep()


def kept_columns(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows.columns if name.startswith(MARK)]


def with_kept(results: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The results, and after them the columns that were kept in the same rows."""
    if not (marked := kept_columns(rows)):
        return results
    names = names_apart([name.removeprefix(MARK) for name in marked], results.columns)
    return pd.concat(
        [results, rows[marked].set_axis(names, axis=1).set_axis(results.index)], axis=1
    )


def names_apart(own: Sequence[str], results: Iterable[str], prefix: str = "input_") -> list[str]:
    """The user's names, with the prefix before those that the results have too."""
    taken, names = {name.casefold() for name in results}, list[str]()
    for name in own:
        names.append(_unused(prefix + name, [*own, *names]) if name.casefold() in taken else name)
    return names


def _names(layout: Layout) -> list[str]:
    """A column that has no name is called after its role, or else its number."""
    texts, id_column, label, *_ = layout.columns
    roles, is_pairs = {id_column: "id", label: "label"}, layout.reading.texts == 2
    roles |= zip(texts, ["text_a", "text_b"] if is_pairs else ["question"], strict=False)
    names = layout.body.names or [""] * len(layout.body.cells)
    return [name or roles.get(at, f"column_{at + 1}") for at, name in enumerate(names)]


def _unused(name: str, taken: Iterable[str]) -> str:
    """Excel and most databases do not tell names apart by case."""
    folded = {each.casefold() for each in taken}
    tried = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(each for each in tried if each.casefold() not in folded)
