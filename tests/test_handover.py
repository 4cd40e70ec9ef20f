"""Results that people can use: their own columns, workbooks, and a threshold of their choice."""

import csv
import json
import shutil
import subprocess
import tracemalloc

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import pairflow
from pairflow.cli.app import app
from pairflow.data import limits
from pairflow.data.writer import open_table
from pairflow.errors import InputError
from pairflow.scoring.files import score_file
from pairflow.scoring.match import match_file
from pairflow.scoring.scorer import Scorer

RESULTS = ["id", "label", "score", "model_version", "error"]
NOTES = ["=1+1", "#N/A", "007", " 2027-01-04 ", "+86 138", "a\x01b_x0041_", "两\n行", "'quoted"]
TICKETS = pd.DataFrame(
    {
        "id": [f"20270104123456789{n}" for n in range(len(NOTES))],
        "q1": ["怎么关闭花呗", "", *(f"第{n}笔钱怎么还" for n in range(len(NOTES) - 2))],
        "q2": "花呗如何停用",
        "label": "1",
        "Score": "high",
        "=note": NOTES,
    }
)
KEPT = ["q1", "q2", "input_label", "input_Score", "=note"]


@pytest.fixture(scope="module")
def bundle(released):
    return released / "bundles/student"


@pytest.fixture(scope="module")
def model(bundle):
    return pairflow.load(bundle)


@pytest.fixture
def tickets(tmp_path):
    TICKETS.to_csv(tmp_path / "tickets.csv", index=False)
    return tmp_path / "tickets.csv"


@pytest.fixture
def run(bundle, tmp_path):
    def run(*arguments):
        given = ["-C", tmp_path, *arguments, "--model", bundle]
        return CliRunner().invoke(app, list(map(str, given)), catch_exceptions=False).stdout

    return run


def test_kept_columns_follow_the_results_unchanged(model, tickets, tmp_path):
    plain = model.score(tickets)
    score_file(model, tickets, tmp_path / "out.parquet", keep="all")
    from_file = pd.read_parquet(tmp_path / "out.parquet")
    assert list(plain) == RESULTS and from_file[RESULTS].equals(plain)
    for rows in (from_file, model.score(tickets, keep="all"), model.score(TICKETS, keep="all")):
        assert list(rows) == RESULTS + KEPT
        assert rows[KEPT].values.tolist() == TICKETS.iloc[:, 1:].values.tolist()


def test_columns_are_chosen_by_name_or_number(run, tickets, tmp_path):
    run("score", tickets, tmp_path / "out.csv", "--keep", "6，Q2")
    rows = pd.read_csv(tmp_path / "out.csv", dtype="str")
    assert list(rows) == [*RESULTS, "'=note", "q2"] and rows["'=note"][0] == "'=1+1"


def test_a_frame_keeps_its_types_and_index_and_a_list_its_texts(model):
    frame = TICKETS.assign(day=pd.Timestamp("2027-01-04"), size=3).set_axis([7] * len(TICKETS))
    assert model.score(frame, keep=["day", "size"]).iloc[:, 5:].equals(frame[["day", "size"]])
    assert model.score([("怎么还", "如何还")], keep="all").iloc[0, 5:].tolist() == [
        "怎么还",
        "如何还",
    ]


@pytest.mark.parametrize(
    ("content", "names", "last"),
    [
        ("7\t怎么还\t如何还\t1\t10:00", ["text_a", "text_b", "input_label", "column_5"], "10:00"),
        (
            "q1,q2,x,X,error,input_error\n怎么还,如何还,1,2,3,4",
            ["X_2", "input_error_2", "input_error"],
            "4",
        ),
        ("q1,q2\n怎么还,如何还\n怎么还,如何,还", ["q1", "q2"], "如何,还"),
        ("q1,q2,note\n", ["q1", "q2", "note"], None),
    ],
)
def test_no_kept_column_or_cell_is_lost(model, tmp_path, content, names, last):
    (tmp_path / "in.txt").write_text(content, encoding="utf-8")
    rows = model.score(tmp_path / "in.txt", keep="all")
    assert list(rows)[-len(names) :] == names
    assert (rows.iloc[-1, -1] if len(rows) else None) == last


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": "dept"}, "no column 'dept'. Check the argument keep"),
        ({"keep": 1.5}, "names of columns"),
        ({"keep": "all", "format": "atec"}, "only ids and labels"),
        ({"threshold": 70}, "from 0 to 1"),
        ({"threshold": float("nan")}, "from 0 to 1"),
    ],
)
def test_a_wrong_request_writes_nothing(model, tickets, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        score_file(model, tickets, tmp_path / "out.csv", **options)
    assert list(tmp_path.iterdir()) == [tickets]


def test_a_workbook_keeps_all_as_text_below_a_frozen_filter(model, tickets, tmp_path):
    score_file(model, tickets, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet[1]] == RESULTS + KEPT
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", f"A1:J{len(NOTES) + 1}")
    assert {cell.data_type for column in "AJ" for cell in sheet[column]} == {"s"}
    assert sheet["C2"].value == model.score(tickets)["score"][0] and sheet["C3"].value is None
    score_file(model, tickets, tmp_path / "bare.xlsx", keep="none")
    assert list(pd.read_excel(tmp_path / "bare.xlsx", engine="openpyxl")) == RESULTS


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_shows_every_cell_as_it_was_given(model, tickets, tmp_path):
    score_file(model, tickets, tmp_path / "out.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_utf8_csv = "csv:Text - txt - csv (StarCalc):44,34,76"
    command = ["soffice", profile, "--headless", "--convert-to", as_utf8_csv, "out.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == RESULTS + KEPT
    assert [[row[0], *row[5:]] for row in rows] == TICKETS.values.tolist()


def test_too_many_rows_for_excel_are_refused_before_scoring(bundle, model, tickets, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXCEL_ROWS", len(TICKETS) - 1)
    monkeypatch.setattr(Scorer, "score_rows", None)
    monkeypatch.setattr("pairflow.scoring.match.match_faq", None)
    output, few = tickets.with_name("out.xlsx"), tickets.with_name("few.txt")
    few.write_text("怎么关闭花呗\n怎么开通花呗\n如何修改密码\n", encoding="utf-8")
    with pytest.raises(InputError, match="rows that Excel holds"):
        score_file(model, tickets, output)
    with pytest.raises(InputError, match="rows that Excel holds"):
        match_file(few, output, few, model=bundle)
    assert not output.exists()


def test_a_workbook_is_written_in_flat_memory_and_a_cut_cell_is_told(tmp_path, capsys):
    with open_table(str(tmp_path / "out.xlsx")) as table:
        table.write(pd.DataFrame({"text": ["长" * 40_000]}))
        tracemalloc.start()
        for batch in range(40):
            table.write(pd.DataFrame({"text": [f"{batch} {n} {'x' * 5000}" for n in range(20)]}))
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert held < 1_000_000 and "32,767 characters: 1." in capsys.readouterr().err


def test_match_keeps_the_columns_of_the_questions(run, model, tmp_path):
    asked = pd.DataFrame(
        {"question": ["登录密码", "怎么关闭花呗", "怎么关闭花呗"], "rank": [*"abc"]}
    )
    asked.to_csv(tmp_path / "asked.csv", index=False)
    (tmp_path / "faq.txt").write_text("如何关闭花呗\n怎么开通花呗\n", encoding="utf-8")
    faq = ["--faq", tmp_path / "faq.txt", "--threshold", 0]
    run("match", tmp_path / "asked.csv", tmp_path / "out.xlsx", *faq)
    rows = pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")
    assert list(rows)[-2:] == ["entry", "input_rank"] and set(rows["label"].dropna()) == {1}
    assert rows["input_rank"].tolist() == [*"abbcc"]
    assert model.deduplicate(asked, keep="rank")["rank"].tolist() == [*"bca"]


def test_a_threshold_moves_labels_and_no_score(run, model, released, tmp_path):
    source = released / "pairs.tsv"
    own = model.score(source)
    middle = own["score"].median()
    run("score", source, tmp_path / "out.parquet", "--threshold", middle)
    for rows in (pd.read_parquet(tmp_path / "out.parquet"), model.score(source, threshold=middle)):
        assert rows["score"].equals(own["score"])
        assert rows["label"].equals((own["score"] >= middle).astype("Int8"))
    for threshold in (0, 1):
        said = json.loads(
            run("compare", "怎么还款", "如何还钱", "--threshold", threshold, "--json")
        )
        assert (said["threshold"], said["label"]) == (threshold, 1 - threshold)
    with pytest.raises(InputError, match="regress model has no threshold"):
        pairflow.load(released / "bundles/esim-regress").score([], threshold=0.5)
