"""Nightly runs over files of questions: matched against an FAQ, or grouped, exactly once."""

import hashlib
import pickle

import pandas as pd
import pytest
from nightly_site import Site, pairs_file

from pairflow import load
from pairflow.bundles.transfer import upload_bundle
from pairflow.data.writer import EXTENSIONS
from pairflow.errors import InputError, PairflowError
from pairflow.flows.status import read_status
from pairflow.nightly.inbox import Places
from pairflow.scoring.manifests import RunManifest, last_run
from pairflow.storage.folders import Folder
from pairflow.tasks import nightly as steps
from pairflow.tasks.exchange import Machine
from pairflow.workspace import Workspace

FAQ = "id,question,answer\n01,怎么关闭花呗,在设置里关闭\n02,如何修改登录密码,在安全中心\n"
ASKED = (
    "id,question,dept\nx,怎么关闭花呗,机密\nx,如何修改登录密码,\ny, ,机密\nz,怎么关闭花呗,网页\n"
)


@pytest.fixture(scope="module")
def model(released):
    return steps.pin_model(Workspace(released / "workspace"), str(released / "bundles/student"))


@pytest.fixture
def site(released_workspace, tmp_path):
    site = Site(released_workspace, Folder.at(str(tmp_path / "root")))
    site.edit(job="match", faq="faq.csv")
    write_faq(site, FAQ)
    site.inbox.write("a.csv", ASKED.encode())
    return site


def write_faq(site, text):
    (site.folder / "faq.csv").write_bytes(text.encode())
    return hashlib.sha256(text.encode()).hexdigest()


def cells(site, name, column):
    return site.scores(name)[column].fillna("").tolist()


def test_the_flow_gives_the_rows_of_match_once(site, prefect_api):
    site.edit(top=2, model="fast")
    site.inbox.write("empty.csv", b"")
    with pytest.raises(PairflowError, match=r"empty\.csv: it holds no questions"):
        site.run()
    run = last_run(site.workspace)
    assert (run.job, run.faq, run.files) == ("match", "faq.csv", 1)
    assert (run.rows, run.errors, run.matched) == (4, 1, 3)
    asked = site.folder.parent / "root/inbox/a.csv"
    expected = load("fast", site.folder).search(asked, site.folder / "faq.csv", top=2)
    pd.testing.assert_frame_equal(site.table()[expected.columns], expected)
    site.inbox.delete("empty.csv")
    again = site.run_steps(steps.pin_model(site.workspace, "fast"))
    assert (again.files, again.unchanged) == (0, 1) and read_status(site.workspace).healthy


def test_an_edited_faq_is_for_new_files_until_a_rescore(site, model):
    site.edit(keep=["dept", "answer"])
    first = site.run_steps(model).faq_digest
    second = write_faq(site, "id,question,answer,dept,source\n01,怎么关闭花呗,找客服,金融,手册\n")
    site.inbox.write("b.txt", "怎么关闭花呗\n".encode())
    assert site.run_steps(model).files == 1
    assert [each.faq_digest for each in site.manifests().values()] == [first, second]
    assert cells(site, "a.csv", "answer") == ["在设置里关闭", "在安全中心", "", "在设置里关闭"]
    assert cells(site, "a.csv", "dept") == ["机密", "", "机密", "网页"]
    (new,) = site.table().query("source == 'b.txt'").to_dict("records")
    assert (new["answer"], new["faq_dept"], new["faq_source"]) == ("找客服", "金融", "手册")
    assert pd.isna(new["dept"]) and pd.isna(new["input_answer"])

    assert [site.run_steps(model, rescore=True).files for _ in range(2)] == [1, 0]
    assert cells(site, "a.csv", "answer")[0] == "找客服" and len(site.table()) == 5
    records = [site.output.read(e.name) for e in site.output.entries() if e.name.startswith("_")]
    assert not any(text in b"".join(records).decode() for text in ("机密", "花呗", "找客服"))


@pytest.mark.parametrize("job", ["match", "group"])
def test_results_survive_moves_and_every_format(job, site, model):
    site.edit(job=job, faq="faq.csv" if job == "match" else None, keep="all", top=2)
    site.inbox.write("b.txt", "发票\n".encode())
    first = site.run_steps(model)
    before = site.table()
    assert (first.rows, first.errors, first.matched) == (5, 1, 3 if job == "match" else 2)
    if job == "group":
        assert before.query("group == 1")["id"].tolist() == ["x", "z"]
        assert before["input_row"].tolist()[:2] == ['{"dept": "机密"}', '{"dept": "网页"}']
    site.move("a.csv", "a2.csv")
    for format in EXTENSIONS:
        site.edit(format=format)
        assert site.run_steps(model).files == 0
    after = site.table().drop(columns="source")
    pd.testing.assert_frame_equal(
        after.fillna({"answer": ""}), before[after.columns].fillna({"answer": ""})
    )
    moved = site.manifests()["a2.csv"]
    assert (moved.rows, moved.errors, moved.matched) == (4, 1, first.matched)


def test_a_bad_faq_or_an_unfit_model_blames_no_file(site, model, released):
    write_faq(site, "")
    with pytest.raises(InputError, match=r"faq\.csv: it holds no questions"):
        site.run_steps(model)
    site.edit(job="group", faq=None)
    grades = steps.pin_model(site.workspace, str(released / "bundles/esim-regress"))
    with pytest.raises(InputError, match="need a match model"):
        site.run_steps(grades)
    assert not site.manifests() and site.run_steps(model).files == 1
    site.edit(job="match")
    with pytest.raises(InputError, match="together"):
        _ = site.workspace.settings


def test_an_output_holds_one_job(site, model):
    site.inbox.write("a.csv", "怎么关闭花呗\n如何关闭花呗\n".encode())
    site.edit(job="score", faq=None)
    assert list(site.run_steps(model).failures) == ["a.csv"]
    site.edit(job="group")
    run = site.run_steps(model)
    assert (run.files, run.failures, len(site.table())) == (1, {}, 2)
    site.inbox.write("pairs.tsv", pairs_file(0, 3))
    site.edit(job="score")
    with pytest.raises(InputError, match="results of the job group"):
        site.run_steps(model)
    site.edit(job="group", output="scores")  # which is of format 1
    with pytest.raises(InputError, match="results of the job score"):
        site.run_steps(model)


def test_a_worker_gets_the_runs_own_faq(released_workspace, bucket, model, tmp_path):
    site = Site(released_workspace, Folder.at(bucket))
    site.edit(job="match", faq="faq.csv")
    write_faq(site, FAQ)
    site.inbox.write("a.csv", ASKED.encode())
    upload_bundle(model.folder, exchange := site.output / "_exchange")
    with steps.start_run(site.workspace, Places.of(site.workspace)) as run:
        run, files = steps.plan_run(site.workspace, run, model, False, RunManifest())
        (site.folder / "faq.csv").unlink()
        sent = pickle.loads(pickle.dumps(run))
        steps.score_on_worker(Machine(tmp_path, 1), sent, model, exchange, files)
    assert cells(site, "a.csv", "match_id") == ["01", "02", "", "01"]
