"""The columns that every file of an output has: its job's, the FAQ's and the inputs' own."""

import json
from collections.abc import Iterable
from typing import Literal, Self

import pandas as pd
from pydantic import BaseModel, ValidationError

from pairflow.data.column_names import columns_called
from pairflow.data.kept import MARK, Keep, kept_columns, names_apart
from pairflow.errors import InputError
from pairflow.settings.operations import JobName
from pairflow.storage.folders import Folder

COLUMNS_FILE = "_columns.json"
_FOUND = {
    "score": ["label"],
    "match": ["question", "rank", "match_id", "match", "entry", "label"],
    "group": ["question", "group", "group_size", "representative"],
}
# Inputs differ in their columns, so all of them go into one, as a JSON object.
_WHOLE_ROW = "input_row"


class Columns(BaseModel):
    """They are named by the settings and the FAQ, never by an input."""

    format_version: Literal[1] = 1
    job: JobName = "score"
    of_faq: list[str] = []
    kept: list[str] = []

    @classmethod
    def of(cls, output: Folder) -> Self:
        try:
            return cls.model_validate_json(output.read(COLUMNS_FILE) or "{}")
        except ValidationError:
            raise InputError(
                f"{output.locate(COLUMNS_FILE)} is damaged or of a newer format. Restore it, or "
                "upgrade pairflow."
            ) from None

    @property
    def results(self) -> list[str]:
        return ["id", *_FOUND[self.job], "score", "model_version", "error"]

    @property
    def names(self) -> list[str]:
        return [*self.results, "source", *self.of_faq, *self.kept]

    def widened(self, of_faq: Iterable[str], keep: Keep) -> Self:
        """None is taken away, since its inputs may be gone. A name stays with its first owner."""
        wider = self.model_copy()
        wider.of_faq = list(dict.fromkeys([*self.of_faq, *map(self.faq_name, of_faq)]))
        wider.kept = list(dict.fromkeys([*self.kept, *wider._asked_for(keep)]))
        return wider

    def faq_name(self, name: str) -> str:
        taken = {each.casefold() for each in ("source", _WHOLE_ROW, *self.kept)}
        return f"faq_{name}" if name.casefold() in taken else name

    def keeping(self, rows: pd.DataFrame, keep: Keep) -> pd.DataFrame:
        """Rows that were read with all their columns, with only those that the setting asks for."""
        if not keep:
            return rows
        names = [name.removeprefix(MARK) for name in kept_columns(rows)]
        own, chosen = rows[kept_columns(rows)].set_axis(names, axis=1), {}
        for column, wanted in self._asked_for(keep).items():
            if wanted is None:
                chosen[MARK + column] = _as_json(own)
            elif at := columns_called(names, wanted):
                chosen[MARK + column] = own.iloc[:, at[0]]
        return rows.drop(columns=kept_columns(rows)).assign(**chosen)

    def lacking(self, marked: Iterable[str], keep: Keep) -> list[str]:
        """For the manifest, so that a mistyped name does not go unseen."""
        names = [name.removeprefix(MARK) for name in marked]
        wanted = filter(None, self._asked_for(keep).values())
        absent = [name for name in wanted if not columns_called(names, name)]
        return [f"{name!r} of nightly.keep, which is no column here" for name in absent]

    def _asked_for(self, keep: Keep) -> dict[str, str | None]:
        """Each column of the output that the setting asks for, and its name in the inputs."""
        if keep.wanted is None:
            return {_WHOLE_ROW: None}
        shown = {"id", "question"} & {*self.results}
        wanted = [name for name in dict.fromkeys(keep.wanted) if name not in shown]
        taken = [*self.results, "source", *self.of_faq, _WHOLE_ROW]
        return dict(zip(names_apart(wanted, taken), wanted, strict=True))


def _as_json(rows: pd.DataFrame) -> list[str]:
    # A file with no other column has no records, though it has rows.
    records = rows.to_dict("records") or [{}] * len(rows)
    return [json.dumps(record, ensure_ascii=False) for record in records]
