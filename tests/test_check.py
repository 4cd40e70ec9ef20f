import json

import pytest
from typer.testing import CliRunner

from pairflow.cli.app import app
from pairflow.errors import InputError

TRAIN = """\
q1,q2,label
运费怎么算,邮费是多少,1
郵費是多少,運費怎麼算,0
能开发票吗,可以退货吗,0
VIP怎么买,ｖｉｐ怎么买,0
,缺了一句,1
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(*arguments, **files):
        for name, content in files.items():
            (tmp_path / name).write_text(content, encoding="utf-8")
        result = CliRunner().invoke(app, ["check", *arguments], catch_exceptions=False)
        assert result.exit_code == 0
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return check


def lines_by_problem(report):
    return {(each["part"], each["kind"]): each["lines"] for each in report["problems"]}


def test_problems_within_and_between_files(check):
    test = "7\t可以退货吗\t能开发票吗\t0\n7\t运费怎么算\t几点发货\t1\n"
    report = check("train", "--test", "test", "--json", train=TRAIN, test=test)
    assert report["rows"] == 5
    assert report["files"]["train"]["labels"] == {"same": 1, "different": 3}
    assert report["files"]["train"]["lengths"]["max"] == 6
    assert lines_by_problem(report) == {
        ("train", "bad_rows"): [6],
        ("train", "repeated_pairs"): [3],
        ("train", "conflicting_labels"): [2, 3],
        ("train", "equal_but_different"): [5],
        ("test", "repeated_ids"): [2],
        ("test", "overlapping_pairs"): [1],
        ("test", "overlapping_questions"): [2],
    }


def test_a_file_to_be_scored_has_no_problem_with_labels(check):
    output = check("pairs", pairs="id;q1;q2;channel\n1;运费怎么算;邮费是多少;app\n")
    assert "separated by ';', texts in columns q1 and q2, no labels, ids in column id" in output
    assert "No problems found." in output


def test_graded_labels_are_a_finding(check):
    report = check("pairs", "--json", pairs="q1\tq2\tscore\nA dog\tA cat\t2.5\nA car\tA van\t4.1\n")
    assert (report["rows"], report["files"]["data"]["bad_rows"]) == (2, 0)
    assert "--positive-label" in report["problems"][0]["message"]


def test_empty_and_one_sided_files(check):
    assert "holds no pairs" in check("empty", empty="")
    assert "0 of 1 pairs are labelled different" in check("same", same="运费\t邮费\t1\n")


def test_options_reach_the_reader(check):
    options = ["--separator", "#", "--no-header", "--text-columns", "3,1", "--json"]
    layout = check("pairs", *options, pairs="运费#备注#邮费\n")["files"]["data"]["layout"]
    assert layout["columns"] == {"text_a": "3", "text_b": "1", "id": None, "label": None}
    with pytest.raises(InputError, match="no column 'verdict'"):
        check("train", "--label-column", "verdict", train=TRAIN)
