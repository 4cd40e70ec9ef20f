"""Which columns hold the two texts, the id and the label."""

from dataclasses import dataclass
from functools import cached_property

from pairflow.data import column_names as usual
from pairflow.data.cell_kinds import Kind, column_kind, has_few_values
from pairflow.data.column_names import columns_named, ends_like_an_id, name_key
from pairflow.data.labels import LabelError, LabelKind, NoLabelsError, is_spelled
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings


@dataclass(frozen=True)
class Columns:
    """Positions, counted from 0."""

    text_a: int
    text_b: int
    id: int | None
    label: int | None


@dataclass
class ColumnFinder:
    """Goes by the settings, then by the usual names, then by what the first rows hold."""

    location: str
    names: list[str]
    """Empty if the table has no header."""
    cells: list[list[str]]
    """The first cells of each column."""
    settings: ReadSettings
    labelled: bool
    kind: LabelKind

    def find(self) -> Columns:
        try:
            return self._find()
        except InputError as error:
            error.add_note(self._listing())
            raise

    def _find(self) -> Columns:
        id_column, label = self._given("id_column"), self._given("label_column")
        texts = self._given_texts() or self._named_texts() or self._guess_texts(id_column, label)
        if texts[0] == texts[1] or label in texts:
            raise InputError(
                f"{self.location}: one column cannot have two roles. "
                f"Check --text-columns and --label-column."
            )
        others = [index for index in range(len(self.cells)) if index not in (*texts, id_column)]
        if label is None:
            label = self._find_label(others, texts)
        if id_column is None:
            id_column = self._find_id([index for index in others if index != label])
        return Columns(texts[0], texts[1], id_column, label)

    @cached_property
    def _kinds(self) -> list[Kind]:
        return [column_kind(cells) for cells in self.cells]

    def _given(self, setting: str) -> int | None:
        wanted = getattr(self.settings, setting)
        return None if wanted is None else self._locate(wanted, setting)

    def _given_texts(self) -> list[int] | None:
        found = [self._locate(name, "text_columns") for name in self.settings.text_columns or ()]
        return None if None in found else [index for index in found if index is not None]

    def _locate(self, wanted: str, setting: str) -> int | None:
        option, wanted = "--" + setting.replace("_", "-"), wanted.strip()
        binds = self.settings.binds(setting, labelled=self.labelled)
        found = [index for index, name in enumerate(self.names) if name == wanted] or [
            index for index, name in enumerate(self.names) if name_key(name) == name_key(wanted)
        ]
        if len(found) > 1:
            raise InputError(
                f"{self.location} has {len(found)} columns named {wanted!r}. "
                f"Give {option} a number."
            )
        if found:
            return found[0]
        if wanted.isdecimal() and 0 <= (index := int(wanted) - 1) < len(self.cells):
            holds_text = self._kinds[index] is Kind.TEXT
            if binds or holds_text == (setting == "text_columns"):
                return index
        if binds:
            failure = NoLabelsError if setting == "label_column" else InputError
            raise failure(f"{self.location} has no column {wanted!r} ({option}).")
        return None

    def _named_texts(self) -> list[int] | None:
        first = columns_named(self.names, usual.FIRST_TEXT)
        second = columns_named(self.names, usual.SECOND_TEXT)
        if len(first) == len(second) == 1:
            return first + second
        if first and second:
            raise self._unclear_texts("more than two columns are named as texts")
        if columns_named(self.names, [usual.FIRST_TEXT[0], usual.SECOND_TEXT[0]]):
            raise self._unclear_texts("two text columns are needed, and one was found")
        return None

    def _guess_texts(self, id_column: int | None, label: int | None) -> list[int]:
        named = columns_named(self.names, usual.ID) + columns_named(self.names, usual.LABEL[:1])
        free = [i for i in range(len(self.cells)) if i not in (id_column, label, *named)]
        if self.names and len(free) == 2 and not any(self.cells):
            return free
        texts = [index for index in free if self._kinds[index] is Kind.TEXT]
        texts = texts or [index for index in free if self._kinds[index] is Kind.CODE]
        if len(texts) > 2 and self._is_category(texts[-1]):
            texts.pop()
        if len(texts) > 2 and self._holds_names_of_rows(texts[0]):
            texts.pop(0)
        if len(texts) < 2:
            count = "one was" if texts else "none was"
            raise self._unclear_texts(f"two text columns are needed, and {count} found")
        if len(texts) > 2:
            raise self._unclear_texts(f"{len(texts)} columns hold text")
        # As in answer, question: the order matters to directional tasks.
        return texts[::-1] if columns_named(self.names, usual.FIRST_TEXT) == texts[1:] else texts

    def _is_category(self, index: int) -> bool:
        cells, positive = self.cells[index], self.settings.positive_label
        if positive is not None and any(is_spelled(cell, positive) for cell in cells):
            return True
        return has_few_values(cells) or any(column_kind([cell]) is Kind.LABEL for cell in cells[:3])

    def _holds_names_of_rows(self, index: int) -> bool:
        """Ids such as abc or 工单17."""
        cells = self.cells[index]
        return len(set(cells)) == len(cells) and all(
            " " not in cell and (cell.isascii() or cell[-1].isdigit()) for cell in cells
        )

    def _find_label(self, others: list[int], texts: list[int]) -> int | None:
        names = usual.LABELS_BY_KIND[self.kind]
        named = [index for index in columns_named(self.names, names) if index in others]
        found = named or self._guess_labels(others, texts)
        if len(found) == 1:
            return found[0]
        if self.labelled:
            cause = "several columns could hold the labels" if found else "no labels were found"
            raise (LabelError if found else NoLabelsError)(
                f"{self.location}: {cause}. Name the column with --label-column."
            )
        return None

    def _guess_labels(self, others: list[int], texts: list[int]) -> list[int]:
        ids = columns_named(self.names, usual.ID)
        ids += [index for index, name in enumerate(self.names) if ends_like_an_id(name)]
        filled = [i for i in others if self._kinds[i] is not Kind.BLANK and i not in ids]
        after = [index for index in filled if index > max(texts)]
        likely = [index for index in filled if self._kinds[index] is Kind.LABEL]
        if self.names:  # among other columns, one of 0 and 1 could be any flag
            plausible = likely or self.settings.positive_label is not None or self.kind != "binary"
            return filled if plausible and len(filled) == 1 else []
        if likely and likely[0] == 0 and self.cells[0] in (["0"], ["1"], ["0", "1"]):
            likely = likely[1:] if after or not self.labelled else likely  # the first ids
        return likely or (after if len(after) == 1 else [])

    def _find_id(self, others: list[int]) -> int | None:
        if not self.names:
            first = next((i for i, kind in enumerate(self._kinds) if kind is not Kind.BLANK), None)
            return first if first in others else None
        if named := [index for index in columns_named(self.names, usual.ID) if index in others]:
            return named[0]
        endings = [index for index in others if ends_like_an_id(self.names[index])]
        return 0 if endings == [0] else None

    def _unclear_texts(self, cause: str) -> InputError:
        return InputError(
            f"{self.location}: {cause}. Name the two with --text-columns A,B, or give "
            f"--separator if the columns were split wrongly."
        )

    def _listing(self) -> str:
        shown = self.names or [cells[0] if cells else "" for cells in self.cells]
        listed = ", ".join(f"{n} {name[:20]!r}" for n, name in enumerate(shown[:20], 1))
        return f"The columns {'are' if self.names else 'begin'}: {listed}."
