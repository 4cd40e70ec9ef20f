"""The format and the column types that all scores of an output share, so that they read as one."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from pairflow.data.labels import LABEL_DTYPES, LabelKind
from pairflow.data.writer import defuse_formulas, table_writer
from pairflow.nightly.kept import RESULTS
from pairflow.scoring.manifests import LABEL_KINDS, FileManifest, output_name
from pairflow.storage.files import fingerprint

_BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Layout:
    format: str
    column_kind: LabelKind = "binary"
    kept: tuple[str, ...] = ()
    """The columns after the results. They are text, and null where an input gave none."""

    def name_scores(self, manifest: FileManifest) -> None:
        manifest.scores = f"{output_name(manifest.input)}.{self.format}"
        manifest.column_kind = self.column_kind

    def write(self, tables: Iterable[pd.DataFrame], path: Path, manifest: FileManifest) -> None:
        """The scores of the manifest's input, which then describes them."""
        texts = dict.fromkeys(["id", "model_version", "error", *self.kept], "str")
        manifest.rows = manifest.errors = 0
        with path.open("wb") as file, closing(table_writer(self.format, file)) as writer:
            for table in tables:
                label = _typed(_typed(table["label"], manifest.label_kind), self.column_kind)
                score = _typed(table["score"], "grade")
                source = pd.Series(manifest.input, table.index, "str")
                table = table.reindex(columns=[*RESULTS, *self.kept])
                writer.write(table.astype(texts).assign(label=label, score=score, source=source))
                manifest.rows += len(table)
                manifest.errors += int(score.isna().sum())
        self.name_scores(manifest)
        manifest.checksum = fingerprint(str(path))


def read_scores(path: Path, format: str) -> Iterator[pd.DataFrame]:
    """In batches, of which there is at least one."""
    batches = _read_batches(path, format)
    yield next(batches, pd.DataFrame(columns=RESULTS))
    yield from batches


def label_kind_of(tables: Iterable[pd.DataFrame]) -> LabelKind:
    """The narrowest kind that gives these labels back as they are written."""
    kinds: set[LabelKind] = {"binary"}
    for table in tables:
        labels = table["label"].dropna().astype("str")
        if not labels.isin(["0", "1"]).all():
            kinds.add("grade" if labels.str.fullmatch(r"-?\d+[.e][-+e\d]+").all() else "class")
    return max(kinds, key=LABEL_KINDS.index)


def _typed(column: pd.Series, kind: LabelKind | None) -> pd.Series:
    if kind is None or column.dtype == LABEL_DTYPES[kind]:
        return column
    return (column if kind == "class" else column.astype("float64")).astype(LABEL_DTYPES[kind])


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
                na_values={name: [""] for name in ("label", "score", "error")},
                chunksize=_BATCH_ROWS,
            ):
                table.columns = _as_before_defusing(pd.Series(table.columns)).tolist()
                yield table.apply(_as_before_defusing) if len(table) else table


def _as_before_defusing(column: pd.Series) -> pd.Series:
    bare = column.str.removeprefix("'")
    return column.mask(defuse_formulas(bare) == column, bare)
