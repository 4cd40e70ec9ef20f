"""Which columns hold the texts, the id and the label."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pairflow.data import column_names as usual
from pairflow.data.cell_kinds import Kind, column_kind, is_category
from pairflow.data.column_names import columns_called, columns_named
from pairflow.data.labels import LabelError, NoLabelsError
from pairflow.data.table import Reading
from pairflow.errors import InputError


class Columns(NamedTuple):
    """Positions, counted from 0."""

    texts: list[int]
    id: int | None = None
    label: int | None = None
    entry: int | None = None
    """In an FAQ, the intent's name."""
    answers: tuple[int, ...] = ()


@dataclass
class ColumnFinder:
    """Goes by the settings, then by the usual names, then by what the first rows hold."""

    reading: Reading
    names: list[str]
    cells: list[list[str]]
    is_delimited: bool

    def find(self) -> Columns:
        settings, is_pairs = self.reading.settings, self.reading.texts == 2
        id_column = self._given(settings.id_column, "id_column")
        label = self._given(settings.label_column, "label_column") if is_pairs else None
        found = [self._given(name, "text_columns") for name in self.reading.text_columns]
        texts = [index for index in found if index is not None and None not in found]
        texts = texts or self._named_texts() or self._guess_texts(id_column, label)
        if len({*texts, label}) <= len(texts):
            raise self._unclear_texts("one column cannot have two roles")
        others = [index for index in range(len(self.cells)) if index not in (*texts, id_column)]
        if label is None and is_pairs:
            label = self._find_label(others, texts)
        if id_column is None:
            id_column = self._find_id([index for index in others if index != label])
        return Columns(texts, id_column, label)

    @cached_property
    def _kinds(self) -> list[Kind]:
        return [column_kind(cells) for cells in self.cells]

    def _given(self, wanted: str | None, setting: str) -> int | None:
        if wanted is None:
            return None
        binds, wanted, is_text = self.reading.binds(setting), wanted.strip(), "text" in setting
        found = columns_called(self.names, wanted)
        if not found and wanted.isdecimal() and 0 <= (index := int(wanted) - 1) < len(self.cells):
            return index if binds or (self._kinds[index] is Kind.TEXT) == is_text else None
        if len(found) > 1 or (binds and not found):
            option = self.reading.text_option if is_text else self.reading.option(setting)
            raise self._refusal(
                f"there is {'more than one' if found else 'no'} column {wanted!r}. Check {option}.",
                NoLabelsError if setting == "label_column" and not found else InputError,
            )
        return found[0] if found else None

    def _named_texts(self) -> list[int]:
        roles = usual.TEXTS[self.reading.texts]
        named = [columns_named(self.names, role) for role in roles]
        if all(named) and max(map(len, named)) > 1:
            raise self._unclear_texts("too many columns are named as texts")
        if not all(named) and columns_named(self.names, [role[0] for role in roles]):
            raise self._unclear_texts("two text columns are needed, and one was found")
        return [index for (index,) in named] if all(named) else []

    def _guess_texts(self, *taken: int | None) -> list[int]:
        for names in (usual.ID, usual.LABEL[:1], usual.ERROR):
            taken += tuple(columns_named(self.names, names))
        free, needed = [i for i in range(len(self.cells)) if i not in taken], self.reading.texts
        if len(self.cells) == needed == 1:
            return [0]
        # A named table with no column to spare may well have a blank one.
        kinds = {Kind.TEXT, Kind.BLANK} if self.names and len(free) == needed else {Kind.TEXT}
        texts = [index for index in free if self._kinds[index] in kinds]
        texts = texts or [index for index in free if self._kinds[index] is Kind.CODE]
        if len(texts) > needed == 2 and is_category(self.cells[texts[-1]]):
            texts.pop()  # labels in unusual words
        if len(texts) > needed == 2 and self._holds_ids(texts[0]):
            texts.pop(0)
        if len(texts) != needed:
            wanted = "two text columns are" if needed == 2 else "one text column is"
            count = {0: "none was", 1: "one was"}.get(len(texts), f"{len(texts)} were")
            raise self._unclear_texts(f"{wanted} needed, and {count} found")
        first = columns_named(self.names, usual.FIRST_TEXT)
        if few := [i for i in texts if i not in first and is_category(self.cells[i])]:
            raise self._unclear_texts(f"column {few[0] + 1} holds only a few short values")
        # As in answer, question: the order matters to directional tasks.
        return sorted(texts, key=lambda index: index not in first)

    def _find_label(self, others: list[int], texts: list[int]) -> int | None:
        names = usual.LABELS_BY_KIND[self.reading.kind]
        named = [index for index in columns_named(self.names, names) if index in others]
        found = named or self._guess_labels(others, texts)
        if len(found) != 1 and self.reading.labelled:
            cause = "several columns could hold the labels" if found else "no labels were found"
            raise self._refusal(
                f"{cause}. Name the column with {self.reading.settings.option('label_column')}.",
                LabelError if found else NoLabelsError,
            )
        return found[0] if len(found) == 1 else None

    def _guess_labels(self, others: list[int], texts: list[int]) -> list[int]:
        ids = columns_named(self.names, usual.ID) + self._ending_like_ids(others)
        filled = [i for i in others if i not in ids and self._kinds[i] is not Kind.BLANK]
        after = [index for index in filled if index > max(texts)]
        likely = [index for index in filled if self._kinds[index] is Kind.LABEL]
        if self.names:  # among other columns, one of 0 and 1 could be any flag
            told = self.reading.settings.positive_label is not None or self.reading.kind != "binary"
            return filled if (likely or told) and len(filled) == 1 else []
        if likely and likely[0] == 0 and self.cells[0] in (["0"], ["1"], ["0", "1"]):
            likely = likely[1:] if after or not self.reading.labelled else likely  # the first ids
        return likely or (after if len(after) == 1 else [])

    def _find_id(self, others: list[int]) -> int | None:
        if not self.names:
            first = next((i for i, kind in enumerate(self._kinds) if kind is not Kind.BLANK), 0)
            return first if first in others and self._holds_ids(first) else None
        named = [index for index in columns_named(self.names, usual.ID) if index in others]
        endings = self._ending_like_ids(others)
        own = [index for index in endings if not usual.OTHER_ID.search(self.names[index])]
        distinct = [i for i in own if len(set(self.cells[i])) == len(self.cells[i])]
        return next(iter(named or distinct), 0 if [0] in (endings, own) else None)

    def _ending_like_ids(self, among: list[int]) -> list[int]:
        return [i for i in among if self.names and usual.ID_ENDING.search(self.names[i])]

    def _holds_ids(self, index: int) -> bool:
        """Numbers, codes, or distinct words such as abc or 工单17."""
        words = {c for c in self.cells[index] if " " not in c and (c.isascii() or c[-1].isdigit())}
        return self._kinds[index] is not Kind.TEXT or len(words) == len(self.cells[index])

    def _unclear_texts(self, cause: str) -> InputError:
        advice = f"Say where the text is with {self.reading.text_option}."
        if self.is_delimited:
            advice += f" If it is split wrongly, give {self.reading.settings.option('separator')}."
        return self._refusal(f"{cause}. {advice}", InputError)

    def _refusal(self, cause: str, error: type[InputError]) -> InputError:
        shown = self.names or [cells[0] if cells else "" for cells in self.cells]
        listed = ", ".join(f"{n} {name[:20]!r}" for n, name in enumerate(shown[:20], 1))
        note = f"The columns {'are' if self.names else 'begin'}: {listed}."
        return self.reading.refusal(cause, note=note, error=error)
