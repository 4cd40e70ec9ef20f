"""Nightly scores with the inputs' own columns stay one table, and only they hold that text."""

import json

import pytest
from nightly_site import Site

from pairflow.data.writer import EXTENSIONS
from pairflow.storage.folders import Folder
from pairflow.tasks import nightly as steps
from pairflow.workspace import Workspace

PAIR = "怎么还款,如何还钱"


@pytest.fixture(scope="module")
def model(released):
    return steps.pin_model(Workspace(released / "workspace"), str(released / "bundles/student"))


@pytest.fixture
def site(released_workspace, tmp_path):
    return Site(released_workspace, Folder.at(str(tmp_path / "root")))


def cells(site, column):
    return {row["id"]: row[column] for _, row in site.table().fillna("").iterrows() if row[column]}


@pytest.mark.parametrize("format", EXTENSIONS)
def test_the_folder_stays_one_table_as_files_and_the_setting_change(site, model, format, capsys):
    def arrive(**files):
        for name, (header, row) in files.items():
            site.inbox.write(f"{name}.csv", f"id,q1,q2{header}\n{name},{PAIR}{row}\n".encode())
        assert not site.run_steps(model).failures

    site.edit(format=format)
    arrive(a=(",dept", ",早先"))
    site.inbox.delete("a.csv")
    site.edit(keep=["dept", "source", "@by"])
    arrive(b=(",Dept,source,@by", ",机密,网页,=1+1"), c=(",private", ",机密"))
    assert "'dept' of nightly.keep" in site.manifests()["c.csv"].passed_over[0]
    site.move("b.csv", "done/b.csv")
    site.edit(keep="all")
    arrive(d=(",x", ",007"))
    site.edit(keep=None, format="parquet")
    arrive(e=(",dept", ",机密"))

    table = site.table()
    assert sorted(table["id"]) == [*"abcde"] and table["score"].notna().all()
    assert list(table)[5:] == ["source", "dept", "input_source", "@by", "input_row"]
    assert [cells(site, name) for name in ("dept", "input_source", "@by")] == [
        {"b": value} for value in ("机密", "网页", "=1+1")
    ]
    (row,) = cells(site, "input_row").values()
    assert json.loads(row) == {"q1": "怎么还款", "q2": "如何还钱", "x": "007"}
    assert all(list(site.scores(name)) == list(table) for name in site.manifests())
    records = [site.output.read(e.name) for e in site.output.entries() if e.name.startswith("_")]
    told = b"".join(records).decode() + "".join(capsys.readouterr())
    assert "机密" not in told and "private" not in told


def test_a_setting_that_stays_rewrites_nothing(site, model):
    site.edit(keep="q2")
    site.inbox.write("a.csv", f"id,q1,q2\na,{PAIR}\n".encode())
    site.run_steps(model)
    before = [entry for entry in site.output.entries() if "a.csv" in entry.name]
    site.run_steps(model)
    assert [entry for entry in site.output.entries() if "a.csv" in entry.name] == before
    assert cells(site, "q2") == {"a": "如何还钱"}
