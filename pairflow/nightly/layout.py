"""The format and the column types that all scores of an output share, so that they read as one."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from pairflow.data.labels import LABEL_DTYPES, LabelKind
from pairflow.data.writer import defuse_formulas, table_writer
from pairflow.nightly.columns import Columns
from pairflow.scoring.manifests import LABEL_KINDS, FileManifest, output_name
from pairflow.storage.files import fingerprint

_BATCH_ROWS = 100_000
_NUMBERS = {"score": "Float64", "rank": "Int32", "group": "Int64", "group_size": "Int64"}
_NULL_IF_EMPTY = ["label", "error", "match_id", "match", "entry", "representative", *_NUMBERS]


@dataclass(frozen=True)
class Layout:
    format: str
    column_kind: LabelKind = "binary"
    columns: Columns = field(default_factory=Columns)

    def name_scores(self, manifest: FileManifest) -> None:
        manifest.scores = f"{output_name(manifest.input)}.{self.format}"
        manifest.column_kind = self.column_kind

    def write(self, tables: Iterable[pd.DataFrame], path: Path, manifest: FileManifest) -> None:
        """The scores of the manifest's input, which then describes them."""
        kind, results = manifest.label_kind or self.column_kind, self.columns.results
        own = _NUMBERS | {"label": LABEL_DTYPES[kind]}
        dtypes = dict.fromkeys(self.columns.names, "str") | {n: own[n] for n in results if n in own}
        manifest.rows = manifest.errors = manifest.matched = 0
        with path.open("wb") as file, closing(table_writer(self.format, file)) as writer:
            for table in tables:
                table = table.reindex(columns=[*dtypes]).assign(source=manifest.input)
                table = table.assign(**{n: _typed(table[n], dtype) for n, dtype in dtypes.items()})
                self._count(table, manifest)
                if "label" in results:
                    table["label"] = _typed(table["label"], LABEL_DTYPES[self.column_kind])
                writer.write(table)
        self.name_scores(manifest)
        manifest.checksum = fingerprint(str(path))

    def _count(self, table: pd.DataFrame, manifest: FileManifest) -> None:
        if self.columns.job == "match":
            table = table[table["rank"].fillna(1) == 1]
            if manifest.label_kind == "binary":
                manifest.matched += int(table["label"].sum())
        elif self.columns.job == "group":
            manifest.matched += int(table["group"].count())
        manifest.rows += len(table)
        manifest.errors += int(table["error"].count())


def read_scores(path: Path, format: str) -> Iterator[pd.DataFrame]:
    """In batches, of which there is at least one."""
    batches = _read_batches(path, format)
    yield next(batches, pd.DataFrame(columns=["label"]))
    yield from batches


def label_kind_of(tables: Iterable[pd.DataFrame]) -> LabelKind:
    """The narrowest kind that gives these labels back as they are written."""
    kinds: set[LabelKind] = {"binary"}
    for table in tables:
        labels = table["label"].dropna().astype("str")
        if not labels.isin(["0", "1"]).all():
            kinds.add("grade" if labels.str.fullmatch(r"-?\d+[.e][-+e\d]+").all() else "class")
    return max(kinds, key=LABEL_KINDS.index)


def _typed(column: pd.Series, dtype: str) -> pd.Series:
    if column.dtype == dtype:
        return column
    return (column if dtype == "str" else column.astype("float64")).astype(dtype)


def _read_batches(path: Path, format: str) -> Iterator[pd.DataFrame]:
    with path.open("rb") as file:
        if format == "parquet":
            yield from (rows.to_pandas() for rows in pq.ParquetFile(file).iter_batches(_BATCH_ROWS))
        elif format == "jsonl":
            while lines := list(islice(file, _BATCH_ROWS)):
                yield pd.DataFrame(list(map(json.loads, lines)), dtype=object)
        else:
            for table in pd.read_csv(
                file,
                sep="," if format == "csv" else "\t",
                dtype="str",
                keep_default_na=False,
                na_values={name: [""] for name in _NULL_IF_EMPTY},
                chunksize=_BATCH_ROWS,
            ):
                table.columns = _as_before_defusing(pd.Series(table.columns)).tolist()
                yield table.apply(_as_before_defusing) if len(table) else table


def _as_before_defusing(column: pd.Series) -> pd.Series:
    bare = column.str.removeprefix("'")
    return column.mask(defuse_formulas(bare) == column, bare)
