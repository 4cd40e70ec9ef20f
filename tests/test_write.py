import os

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairflow.data.writer import open_table
from pairflow.errors import InputError

TYPES = {"id": "str", "label": "Int8", "score": "Float64", "error": "str"}
AS_TEXT = {"dtype": TYPES, "keep_default_na": False, "na_values": [""]}
READERS = {
    "tsv": lambda path: pd.read_csv(path, sep="\t", **AS_TEXT),
    "csv": lambda path: pd.read_csv(path, **AS_TEXT),
    "jsonl": lambda path: pd.read_json(path, lines=True, dtype=False).astype(TYPES),
    "parquet": pd.read_parquet,
}


def scores(*rows):
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)


def write(path, *frames, **options):
    with open_table(str(path), **options) as table:
        for frame in frames:
            table.write(frame)
    return path


@pytest.mark.parametrize("extension", READERS)
@settings(derandomize=True, deadline=None, database=None, max_examples=15)
@given(ids=st.lists(st.text('07a单,;"\t\n ').map("0{}".format), min_size=1, max_size=5))
def test_batches_read_back_as_one_table(tmp_path_factory, extension, ids):
    batches = [scores(*((id, 1, 0.1234567, None) for id in ids)), scores(("NA", None, None, "空"))]
    path = write(tmp_path_factory.mktemp("out") / "new" / f"scores.{extension}", *batches)
    pd.testing.assert_frame_equal(READERS[extension](path), pd.concat(batches, ignore_index=True))


def test_no_rows(tmp_path):
    assert write(tmp_path / "a.csv", scores()).read_text() == "id,label,score,error\n"
    assert write(tmp_path / "a.jsonl", scores()).read_text() == ""
    assert list(pd.read_parquet(write(tmp_path / "a.parquet", scores()))) == list(TYPES)


def test_parquet_takes_text_in_a_column_that_began_empty(tmp_path):
    batches = pd.DataFrame({"error": [None]}), pd.DataFrame({"error": ["blank"]})
    assert pd.read_parquet(write(tmp_path / "a.parquet", *batches))["error"][1] == "blank"


def test_atec_has_ids_and_labels_only(tmp_path):
    frame = scores(("007", 1, 0.9, None), ("=008", None, None, "blank"))
    assert write(tmp_path / "out", frame, format="atec").read_text() == "007\t1\n=008\t\n"


@pytest.mark.parametrize("extension", ["csv", "tsv"])
def test_no_cell_can_act_as_a_formula(tmp_path, extension):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1"]
    frame = scores(*((id, 0, -0.5, None) for id in [*formulas, "-5", "a=b", "a\r=1"]))
    written = READERS[extension](write(tmp_path / f"a.{extension}", frame))
    assert written["id"].tolist() == [*(f"'{id}" for id in formulas), "-5", "a=b", "a\n=1"]
    assert set(written["score"]) == {-0.5} and frame["id"][0] == "=1+1"


@pytest.mark.parametrize("extension", READERS)
def test_a_failure_leaves_the_old_file(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), open_table(str(path)) as table:
        table.write(scores(("1", 1, 0.9, None)))
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_is_never_the_output(tmp_path, link):
    source = tmp_path / "pairs.csv"
    source.write_text("pairs")
    link(source, tmp_path / "link.csv")
    for name in ("pairs.csv", "link.csv", "missing/../pairs.csv"):
        with pytest.raises(InputError, match="is the input"):
            write(tmp_path / name, scores(), source=str(source))
    assert source.read_text() == "pairs"


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.tsv, \.csv, \.jsonl, \.parquet"):
        write(tmp_path / "scores.doc")
    with pytest.raises(InputError, match="Choose atec"):
        write(tmp_path / "scores.csv", format="atek")
