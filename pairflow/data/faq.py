"""An FAQ: entries, each with one or more wordings and any other columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from pairflow.data import column_names as usual
from pairflow.data.cell_kinds import is_sentence
from pairflow.data.formats import open_rows
from pairflow.data.given import frame_table, listed, require_texts
from pairflow.data.kept import MARK, Keep
from pairflow.data.labels import usual_label
from pairflow.data.layout import Layout
from pairflow.data.limits import MAX_TEXT_CHARACTERS
from pairflow.data.lines import PADDING
from pairflow.data.reader import Batches
from pairflow.data.table import FaqColumns, Reading
from pairflow.errors import InputError
from pairflow.progress import say, say_passed_over
from pairflow.settings.reading import ReadSettings

_DEFAULTS = ReadSettings()
# What joins the wordings in one cell. A question may have one of the last two in it by chance.
_MARKS = [r"\|\|+|##+", r"[\r\n|]+", "[；;]"]


@dataclass(frozen=True)
class Faq:
    ids: list[str]
    names: list[str]
    """Each entry's standard question, or the name of its intent."""
    wordings: list[list[str]]
    """Each entry's, as they were written. A standard question comes first."""
    columns: pd.DataFrame
    """The other columns, such as the answer, with a row for each entry."""

    def __len__(self) -> int:
        return len(self.ids)


def read_faq(
    source: Any,
    settings: ReadSettings = _DEFAULTS,
    column: str | int | None = None,
    entry_column: str | int | None = None,
    wording_columns: str | Sequence[str | int] | None = None,
) -> Faq:
    """From a file, a DataFrame, a list of questions or records, or a dict of intents' wordings."""
    if isinstance(source, Faq):
        return source
    wordings = Keep.of(wording_columns, "the wording columns").wanted
    wanted = FaqColumns(_text(entry_column), None if wording_columns is None else wordings)
    frame = None if isinstance(source, str | PathLike) else faq_frame(source)
    location = fspath(source) if frame is None else "The FAQ"
    reading = Reading(location, settings, texts=1, column=_text(column), faq=wanted)
    opened = open_rows(reading) if frame is None else nullcontext(frame_table(frame, 1, True))
    with opened as table:
        batches = Batches(table, reading, Keep(None))
        parts = list(batches)
    if not parts:
        if frame is None:
            raise reading.refusal("it holds no questions. Check that the export finished.")
        return Faq([], [], [], pd.DataFrame())
    faq = _Sheet(pd.concat(parts, ignore_index=True), batches.layout, batches.kept, frame).read()
    say_passed_over(location, reading.passed_over)
    if frame is None and (count := sum(map(len, faq.wordings))) > len(faq):
        say(f"{location}: {len(faq):,} entries with {count:,} wordings, {_roles(batches.layout)}.")
    return faq


def _text(column: str | int | None) -> str | None:
    return None if column is None else str(column)


def _roles(layout: Layout) -> str:
    texts, entry = layout.columns.texts, layout.columns.entry
    found = f"from column{'s' * (len(texts) > 1)} {', '.join(str(at + 1) for at in texts)}"
    return found if entry is None else f"{found}, named by column {entry + 1}"


def faq_frame(given: Any) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given.set_axis(["question"], axis=1) if list(given.columns) == [0] else given
    if isinstance(given, Mapping):
        if not all(isinstance(each, list | tuple) for each in given.values()):
            raise InputError("In a dict, give a list of wordings under the name of each entry.")
        if usual.columns_named(list(map(str, given)), usual.IN_FAQ):  # a table, by its columns
            return pd.DataFrame({name: pd.Series(cells) for name, cells in given.items()})
        rows = [(name, wording) for name, wordings in given.items() for wording in wordings]
        return pd.DataFrame(rows, columns=["intent", "question"], dtype=object)
    items = listed(given, "questions, such as [text, text]")
    if items and any(all(isinstance(each, kind) for each in items) for kind in (dict, tuple, list)):
        return pd.DataFrame(items)
    require_texts(items)
    return pd.DataFrame({"question": items}, dtype=object)


class _Sheet:
    """The rows of an FAQ on their way to being entries."""

    def __init__(
        self, rows: pd.DataFrame, layout: Layout, kept: dict[str, int], frame: pd.DataFrame | None
    ) -> None:
        self._rows, self._layout, self._frame = rows, layout, frame
        self._columns = columns = layout.columns
        self._names = {at: name for name, at in kept.items()}
        self._cells = {at: rows[name].str.strip(PADDING).tolist() for name, at in kept.items()}
        self._cells[columns.texts[0]] = rows["text_a"].tolist()
        self._ids = rows["id"].tolist()
        if columns.id is not None:
            self._cells[columns.id] = self._ids

    def read(self) -> Faq:
        columns = self._columns
        wordings = self._wordings()
        self._check(wordings)
        by_intent = columns.entry is not None
        if columns.entry is not None:
            names = self._cells[columns.entry]
        elif self._is_pairs():
            names = _commonest_of_linked(wordings)
        else:
            standard = zip(self._cells[columns.texts[0]], wordings, strict=True)
            names = [each[0] if cell else "" for cell, each in standard]
        entries = self._rows_of_entries(names)

        titles = [names[rows[0]] or wordings[rows[0]][0] for rows in entries]
        ids = [self._ids[rows[0]] for rows in entries]
        has_own_ids = columns.id is not None and all(
            {self._ids[row] for row in rows} <= {self._ids[rows[0]], ""} for rows in entries
        )
        if by_intent and not has_own_ids and len(set(titles)) == len(titles):
            ids = titles
        # The name of an intent is no question, but a standard question under that heading is.
        is_asked = not by_intent or 2 * sum(map(is_sentence, titles)) > len(titles)
        is_asked &= not (by_intent and any("_" in title for title in titles))
        joined = [
            list(dict.fromkeys([title] * is_asked + [w for row in rows for w in wordings[row]]))
            for title, rows in zip(titles, entries, strict=True)
        ]
        return Faq(ids, titles, joined, self._other_columns(entries))

    def _wordings(self) -> list[list[str]]:
        """Of each row."""
        (main, *more), names = self._columns.texts, self._layout.body.names
        asked = self._cells[self._columns.entry if self._columns.entry is not None else main]
        is_row_an_entry = len(set(asked) - {""}) == len(asked)
        is_similar = bool(usual.columns_named(names[main : main + 1], [usual.SIMILAR]))
        # The only column for an entry's further wordings has to hold them all.
        further = more or [main] * is_similar
        for_all = further if is_row_an_entry and len(further) == 1 else []
        found: list[list[str]] = [[] for _ in asked]
        for at in self._columns.texts:
            cells, marks = self._cells[at], _MARKS if at in more or is_similar else _MARKS[:2]
            marks = marks if len(self._cells) > 1 else []  # a plain list is read as it is
            joint = _joint([cell for cell in cells if cell], marks, at in for_all)
            for wordings, cell in zip(found, cells, strict=True):
                parts = joint.split(cell) if joint else [cell]
                wordings += filter(None, (part.strip(PADDING) for part in parts))
        return found

    def _check(self, wordings: list[list[str]]) -> None:
        """A bad entry has no row in the output to tell of it, and would silently never match."""
        label, refusal = self._columns.label, self._layout.reading.refusal
        errors = self._rows["error"].fillna("").tolist()
        for row, line in enumerate(self._rows["line"].tolist()):
            fault = "" if errors[row].endswith("is blank") and wordings[row] else errors[row]
            if not wordings[row]:
                fault = fault or "the question is blank"
            elif max(map(len, wordings[row])) > MAX_TEXT_CHARACTERS:
                fault = f"a wording is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
            elif any("\ufffd" in wording for wording in wordings[row][1:]):
                option = self._layout.reading.option("encoding")
                fault = fault or f"a wording has a character that cannot be read; check {option}"
            if fault:
                raise refusal(f"{fault}. Every entry must be usable.", line)
            if label is not None and usual_label(self._cells[label][row]) != 1:
                raise refusal(
                    "this pair is not labelled as the same, so it cannot be two wordings of one "
                    "entry. Keep only the pairs that match, or search one column with "
                    f"{self._layout.reading.text_option}.",
                    line,
                )

    def _is_pairs(self) -> bool:
        """Whether neither of two texts is the standard one."""
        columns, names = self._columns, self._layout.body.names
        is_even = not names or usual.columns_named([names[columns.texts[0]]], usual.NUMBERED)
        return len(columns.texts) == 2 and bool(is_even)

    def _rows_of_entries(self, names: list[str]) -> list[list[int]]:
        """Rows with one name are one entry, unless they give different answers."""
        columns, header = self._columns, self._layout.body.names
        ids = [""] * len(names) if columns.id is None else self._ids
        is_personal = (
            columns.id is not None and header and usual.OTHER_ID.search(header[columns.id])
        )
        by_id = columns.entry is None and not is_personal
        entries: list[list[int]] = []
        by_name: dict[str, dict[str, list[int]]] = {}
        answers: dict[str, list[int]] = {}
        rows: list[int] = []
        for row, name in enumerate(names):
            same_id = bool(rows and ids[row]) and ids[row] == ids[rows[0]]
            # As below merged cells: a row with no name of its own goes on with the entry above.
            goes_on = not name and (same_id or not ids[row] or columns.entry is not None)
            if not (goes_on or (by_id and same_id)):
                key = unicodedata.normalize("NFKC", name).casefold()
                answers = by_name.setdefault(key, {}) if key else {}
            answer = "".join(self._cells[at][row] for at in columns.answers)
            if answer and "" in answers:
                answers[answer] = answers.pop("")
            elif not answer:
                answer = next(reversed(answers), "")
            if not (rows := answers.setdefault(answer, [])):
                entries.append(rows)
            rows.append(row)
        return entries

    def _other_columns(self, entries: list[list[int]]) -> pd.DataFrame:
        """Each entry's first cell that is not blank. A DataFrame's keep their types."""
        texts, id_column, label, entry, _ = self._columns
        found = {}
        for at, name in self._names.items():
            cells = self._cells[at]
            is_filled = any(cells) or any(self._layout.body.names[at : at + 1])
            if at in (*texts, id_column, label, entry) or not is_filled:
                continue
            first = [next((row for row in rows if cells[row]), rows[0]) for rows in entries]
            if self._frame is None:
                values = self._rows[name].array.take(first)
            else:
                values = self._frame.iloc[self._rows["line"].to_numpy()[first] - 1, at].array
            found[name.removeprefix(MARK)] = values
        return pd.DataFrame(found, index=pd.RangeIndex(len(entries)))


def _joint(cells: list[str], marks: list[str], holds_all: bool) -> re.Pattern[str] | None:
    """What joins the wordings in a column's cells, if anything does."""
    used: list[str] = []
    for mark in marks:
        count = sum(map(bool, map(re.compile(mark).search, cells)))
        is_usual = 2 * count > len(cells)
        if count and (mark == _MARKS[0] or is_usual or holds_all):
            used += [mark] if mark != _MARKS[-1] or not used else []
    return re.compile("|".join(used)) if used else None


def _commonest_of_linked(pairs: list[list[str]]) -> list[str]:
    """For each pair, the text that occurs most among all that a chain of pairs links it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    numbers, texts = pd.factorize(np.array([(p[0], p[-1]) for p in pairs], dtype=object).ravel())
    links = coo_array((np.ones(len(pairs)), (numbers[::2], numbers[1::2])), (len(texts),) * 2)
    parts = connected_components(links, directed=False)[1]
    order = np.argsort(-np.bincount(numbers), kind="stable")
    commonest = order[np.unique(parts[order], return_index=True)[1]]
    return texts[commonest[parts[numbers[::2]]]].tolist()
