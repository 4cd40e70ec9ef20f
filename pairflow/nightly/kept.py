"""The inputs' own columns in nightly scores, where every file must have the same columns."""

import json
from collections.abc import Iterator
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ValidationError

from pairflow.data.column_names import columns_called
from pairflow.data.kept import MARK, Keep, kept_columns, names_apart
from pairflow.data.reader import Batches
from pairflow.errors import InputError
from pairflow.storage.folders import Folder

RESULTS = ["id", "label", "score", "model_version", "error", "source"]
COLUMNS_FILE = "_columns.json"
# Inputs differ in their columns, so all of them go into one, as a JSON object.
_WHOLE_ROW = "input_row"


class KeptColumns(BaseModel):
    """Those that all scores of an output have. They are named by the setting, never by a file."""

    format_version: Literal[1] = 1
    names: list[str] = []

    @classmethod
    def of(cls, output: Folder) -> list[str]:
        try:
            return cls.model_validate_json(output.read(COLUMNS_FILE) or "{}").names
        except ValidationError:
            raise InputError(
                f"{output.locate(COLUMNS_FILE)} is damaged or of a newer format. Restore it, or "
                "upgrade pairflow."
            ) from None


def output_columns(keep: Keep) -> dict[str, str | None]:
    """Each column of the output that the setting asks for, and its name in the inputs."""
    if keep.wanted is None:
        return {_WHOLE_ROW: None}
    wanted = [name for name in dict.fromkeys(keep.wanted) if name != "id"]  # a result already
    return dict(zip(names_apart(wanted, [*RESULTS, _WHOLE_ROW]), wanted, strict=True))


def keeping(batches: Batches, keep: Keep) -> Iterator[pd.DataFrame]:
    """Batches that were read with all their columns, with only those that the setting asks for."""
    names = [marked.removeprefix(MARK) for marked in batches.kept]
    found = {
        column: None if wanted is None else columns_called(names, wanted)
        for column, wanted in output_columns(keep).items()
    }
    for rows in batches:
        own = rows[kept_columns(rows)].set_axis(names, axis=1)
        chosen = {
            MARK + column: _as_json(own) if at is None else own.iloc[:, at[0]]
            for column, at in found.items()
            if at != []
        }
        yield rows.drop(columns=kept_columns(rows)).assign(**chosen) if keep else rows


def lacking(batches: Batches, keep: Keep) -> list[str]:
    """For the manifest, so that a mistyped name does not go unseen."""
    names = [marked.removeprefix(MARK) for marked in batches.kept]
    wanted = filter(None, output_columns(keep).values())
    absent = [name for name in wanted if not columns_called(names, name)]
    return [f"{name!r} of nightly.keep, which is no column here" for name in absent]


def _as_json(rows: pd.DataFrame) -> list[str]:
    return [json.dumps(row, ensure_ascii=False) for row in rows.to_dict("records")]
