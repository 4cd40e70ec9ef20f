import io
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pandas as pd
import pytest
from nightly_site import ROWS, Site, pairs_file
from services import free_port, wait_for
from workspaces import edit_params, pairflow

from pairflow import load
from pairflow.bundles.transfer import upload_bundle
from pairflow.data import reader
from pairflow.errors import InputError, PairflowError
from pairflow.flows.status import read_status
from pairflow.nightly import pairs, runs, shard
from pairflow.nightly.inbox import Places, Survey
from pairflow.sample import PAIRS
from pairflow.scoring.manifests import (
    FileManifest,
    RunManifest,
    last_run,
    list_manifests,
    list_runs,
)
from pairflow.scoring.scorer import Scorer
from pairflow.storage import lease
from pairflow.storage.folders import Folder
from pairflow.tasks import nightly as steps
from pairflow.tasks.exchange import Machine
from pairflow.workspace import Workspace

_NEWEST = {"sort": "TIMESTAMP_DESC", "limit": 20}


@pytest.fixture
def local(released_workspace, tmp_path, prefect_api):
    return Site(released_workspace, Folder.at(str(tmp_path)))


@pytest.fixture
def on_s3(released_workspace, bucket, prefect_api):
    return Site(released_workspace, Folder.at(bucket))


@pytest.fixture(params=["local", "on_s3"])
def site(request):
    return request.getfixturevalue(request.param)


def test_each_new_or_changed_file_is_scored_once(site):
    files = {
        "a/same.tsv": pairs_file(0, 5),
        "b/same.tsv": pairs_file(5, 12) + b"x\t\t\n",
        "b/same.csv": "text_a,text_b\n怎么还款,如何还款\n".encode(),
        "一月/问题 +%.tsv": pairs_file(12, 15),
    }
    for name, content in (files | {".hidden": b"x", "up.tsv.part": b"x", "_SUCCESS": b""}).items():
        site.inbox.write(name, content)
    inputs = site.inbox.entries()
    run = site.run()
    assert (run.files, run.rows, run.errors) == (4, 17, 1)
    assert site.inbox.entries() == inputs
    assert set(site.manifests()) == set(files)
    given = pd.read_csv(io.BytesIO(files["b/same.tsv"]), sep="\t", dtype=str)
    expected, scores = load(workspace=site.folder).score(given), site.scores("b/same.tsv")
    assert scores["id"].tolist() == given["id"].tolist()
    assert scores["score"][:-1].tolist() == pytest.approx(expected["score"][:-1].tolist(), abs=1e-4)

    site.inbox.write("b/same.csv", files["b/same.csv"])  # touched, not changed
    assert site.run().files == 0

    for content in (pairs_file(20, 22), files["a/same.tsv"]):  # changed, and changed back
        site.inbox.write("a/same.tsv", content)
        assert site.run().files == 1
        assert len(site.scores("a/same.tsv")) == content.count(b"\n") - 1
    assert len(list_manifests(Workspace(site.folder))) == 4
    assert [run.rows for run in list_runs(Workspace(site.folder))] == [17, 0, 2, 5]
    assert [run.rows for run in list_runs(site.workspace, last=3, idle=False)] == [17, 2, 5]
    assert list_runs(site.workspace, last=1) == [last_run(site.workspace)]


def test_a_bad_file_fails_one_run_and_holds_up_no_other(local, webhook):
    local.inbox.write("bad.tsv", b"%PDF-1.7")
    local.inbox.write("good.tsv", pairs_file(0, 5))
    done = pairflow(local.folder, "nightly", "--json", code=1)
    assert "bad.tsv: this is a PDF" in done.stderr
    assert json.loads(done.stdout)["files"] == 1
    assert "PDF" in local.manifests()["bad.tsv"].failure
    assert local.run().unchanged == 2
    local.inbox.write("bad.tsv", pairs_file(5, 8))
    assert local.run().rows == 3
    (message,) = webhook
    assert "files failed" in message["title"] and "bad.tsv: this is a PDF" in message["message"]


def test_a_long_file_streams_and_a_broken_one_leaves_no_scores(local, monkeypatch):
    import gzip

    monkeypatch.setattr(reader, "BATCH_ROWS", 64)
    local.inbox.write("long.tsv", pairs_file(0, 200))
    local.inbox.write("cut.gz", gzip.compress(PAIRS.read_bytes())[:-100])
    with pytest.raises(PairflowError, match=r"cut\.gz"):
        local.run()
    assert local.scores("long.tsv")["id"].tolist() == [r.split(b"\t")[0].decode() for r in ROWS]
    assert len(pd.read_parquet(local.output.location)) == 200


def test_rescoring_takes_what_another_model_scored(local):
    local.inbox.write("a.tsv", pairs_file(0, 5))
    first = local.run()
    assert local.run(rescore=True).files == local.run(model="fast").files == 0
    edit_params(local.folder, nightly={"format": "csv"})
    assert local.run(model="fast", rescore=True).files == 1
    assert local.manifests()["a.tsv"].model_version != first.model_version
    assert [e.name for e in local.output.entries() if e.name[0] != "_"] == ["a.tsv.csv"]


def test_rescoring_for_another_task_gives_that_tasks_labels(local, released):
    local.inbox.write("a.tsv", pairs_file(0, 5))
    local.run(model=str(released / "bundles/ensemble-classify"))
    assert (local.run(rescore=True).files, local.table()["label"].dtype) == (1, "Int8")


def test_a_file_replaced_during_a_run_is_scored_as_it_was_read(site, monkeypatch):
    site.inbox.write("a.tsv", pairs_file(0, 2))
    fetch = Folder.fetch

    def replace_around(folder, name, target):
        folder.write(name, pairs_file(0, 3))
        state = fetch(folder, name, target)
        folder.write(name, pairs_file(0, 4))
        return state

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "fetch", replace_around)
        assert site.run().rows == 3
    assert (site.run().rows, len(site.scores("a.tsv"))) == (4, 4)


def test_a_transient_error_is_retried_without_scoring_twice(on_s3, monkeypatch):
    for number in range(6):
        on_s3.inbox.write(f"{number}.tsv", pairs_file(number, number + 1))
    upload, failures = Folder.upload, ["2.tsv.parquet"]
    score_rows, scored = Scorer.score_rows, []

    def flaky(folder, name, source):
        if name in failures:
            raise PairflowError(failures.pop())
        upload(folder, name, source)

    def counted(scorer, rows):
        scored.extend(rows["id"])
        return score_rows(scorer, rows)

    monkeypatch.setattr(Folder, "upload", flaky)
    monkeypatch.setattr(Scorer, "score_rows", counted)
    assert on_s3.run().files == len(scored) == len(on_s3.rows()) == 6
    assert not failures


def test_a_worker_passes_over_what_a_dead_one_finished(on_s3, tmp_path, monkeypatch):
    on_s3.inbox.write("a.tsv", pairs_file(0, 2))
    workspace, exchange = on_s3.workspace, on_s3.output / "_exchange"
    model = steps.pin_model(workspace, "fast")
    upload_bundle(model.folder, exchange)
    with steps.start_run(workspace, Places.of(workspace)) as run:
        run, files = steps.plan_run(workspace, run, model, False, RunManifest())
        job = Machine(tmp_path, 1), run, model, exchange, files
        first = steps.score_on_worker(*job)
        monkeypatch.setattr(Scorer, "score_rows", None)
        assert (steps.score_on_worker(*job), first.manifests[0].rows) == (first, 2)


def test_wrong_places_fail_at_once_and_are_recorded(on_s3, monkeypatch, capsys, webhook):
    for options, message in [
        ({"inbox": "s3://no-such-bucket/in"}, "bucket does not exist"),
        ({"output": "s3://no-such-bucket"}, "bucket does not exist"),
        ({"inbox": "nowhere"}, "is not a folder"),
        ({"inbox": on_s3.output.location}, "within the output"),
        ({"model": "99"}, "no model 99"),
    ]:
        with pytest.raises(InputError, match=message):
            on_s3.run(**options)
        assert message in last_run(on_s3.workspace).error and message in webhook.pop()["message"]
    assert [bool(run.error) for run in list_runs(on_s3.workspace)] == [True] * 3
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(InputError, match="credentials"):
        on_s3.run()
    assert "warning" not in capsys.readouterr().err


def test_the_wait_for_a_lock_is_not_repeated(local, monkeypatch, capsys):
    monkeypatch.setattr(lease, "WAIT_SECONDS", 0)
    held = lease.hold_lease(local.output, local.workspace.runtime)
    with held, pytest.raises(PairflowError, match="Gave up"):
        local.run()
    assert capsys.readouterr().err.count("Waiting for another") == 1


def test_a_killed_run_leaves_a_record_which_status_and_the_next_run_tell(local, webhook):
    def problems(workspace=local.workspace):
        return read_status(workspace).problems

    local.inbox.write("a.tsv", pairs_file(0, 2))
    arrival = local.run().last_arrival
    with steps.start_run(local.workspace, places := Places.of(local.workspace)) as run:
        runs.record_start(local.workspace, places, RunManifest(run=run.name))
        assert not problems()
    assert "was killed" in problems()[0]
    elsewhere = shutil.copytree(local.folder, local.folder.parent / "elsewhere")
    shutil.rmtree(elsewhere / ".pairflow")
    assert not problems(Workspace(elsewhere))  # from there it may still be running
    assert (local.run().last_arrival, problems()) == (arrival, [])
    local.run()
    assert [bool(run.error) for run in list_runs(local.workspace)] == [False, True, False, False]
    assert [message["title"] for message in webhook] == ["pairflow: nightly crashed"]


def test_a_prefect_server_that_is_down_is_named_without_its_password(
    released_workspace, monkeypatch
):
    monkeypatch.setenv("PREFECT_API_URL", f"http://me:hunter2@127.0.0.1:{free_port()}/api")
    said = pairflow(released_workspace, "nightly", code=1).stderr
    assert "did not answer" in said and "hunter2" not in said
    assert list_runs(Workspace(released_workspace))[-1].error in said


def test_odd_names_stay_inside_the_output(on_s3, local):
    on_s3.inbox.write(f"{'长' * 80}.tsv", pairs_file(0, 1))
    local.inbox.write(os.fsdecode("问题.tsv".encode("gbk")), pairs_file(1, 2))
    assert local.run().files == local.run(inbox=on_s3.inbox.location).files == 1
    assert (local.run().files, len(local.table())) == (0, 2)


def test_two_inboxes_cannot_overwrite_each_other(local, tmp_path):
    local.inbox.write("a.tsv", pairs_file(0, 2))
    Folder.at(str(tmp_path / "other")).write("a.tsv", pairs_file(0, 3))
    local.run()
    with pytest.raises(PairflowError, match="own output"):
        local.run(inbox=str(tmp_path / "other"))
    assert len(local.scores("a.tsv")) == 2


def test_more_keys_than_one_listing_holds(bucket):
    inbox, output = Folder.at(f"{bucket}/in"), Folder.at(f"{bucket}/in/out")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: inbox.write(f"{number:04}", b""), range(1003)))
    done = FileManifest(inbox="in", input="1001", stamp=inbox.entries()[1001].stamp)
    output.write(done.name, done.to_bytes())
    pending = shard.find_pending(Survey.take(Places(inbox, output, "in")), None)
    assert [len(pending), pending[-1].entry.name] == [1002, "1002"]


def test_a_moved_workspace_scores_only_what_is_new(released_workspace, prefect_api, tmp_path):
    from pairflow.flows.nightly import nightly_flow

    Folder.at(str(released_workspace)).write("inbox/a.tsv", pairs_file(0, 5))
    nightly_flow(str(released_workspace))
    moved = shutil.copytree(released_workspace, tmp_path / "别处")
    shutil.rmtree(released_workspace)
    (moved / "inbox/b.tsv").write_bytes(pairs_file(5, 8))
    run = nightly_flow(str(moved))
    assert (run.rows, run.unchanged) == (3, 5)


def test_marked_drift_is_a_warning_an_artifact_an_event_and_a_message(
    local, prefect_api, capsys, webhook
):
    local.inbox.write("usual.tsv", b"".join(PAIRS.read_bytes().splitlines(True)[:1201]))
    assert len((run := local.run()).drift) == 4 and not run.marked_shifts
    foreign = "".join(f"鲸鱼{n}\t{'蝴蝶翩翩起舞' * 9}\n" for n in range(150))
    local.inbox.write("foreign.tsv", f"text_a\ttext_b\n{foreign}".encode())
    run = local.run()
    assert {"length", "unknown_token_rate"} <= set(run.marked_shifts)
    assert local.manifests()["foreign.tsv"].drift == run.drift
    assert "differ markedly" in capsys.readouterr().err
    assert ["unknown_token_rate" in message["message"] for message in webhook] == [True]
    artifact = httpx.get(f"{prefect_api}/artifacts/pairflow-drift/latest").json()
    assert str(run.drift["length"].current) in artifact["data"]

    def emitted():
        query = {"filter": {"event": {"name": ["pairflow.drift.detected"]}}}
        events = httpx.post(f"{prefect_api}/events/filter", json=query).json()["events"]
        return run.run in [event["payload"]["run"] for event in events]

    wait_for(emitted, "the drift event", 60)


def test_a_silent_inbox_is_announced_once_in_each_period(local, webhook, monkeypatch):
    def run_after(hours):
        later = datetime.now(UTC) + timedelta(hours=hours)
        monkeypatch.setattr(runs, "now", lambda: later.isoformat(timespec="seconds"))
        return local.run(rescore=True).silent, len(webhook)

    os.mkdir(local.inbox.location)  # noqa: PTH102
    seen = [run_after(hours) for hours in (-200, -150, -130, -110, -70)]
    assert seen == [(False, 0), (False, 0), (True, 1), (True, 1), (True, 2)]
    assert "no new file" in webhook[0]["message"] and not last_run(local.workspace).last_arrival
    local.inbox.write("a.tsv", pairs_file(0, 2))
    assert run_after(0) == (False, 2)
    shutil.rmtree(local.workspace.runtime)  # as on a machine that is new each night
    assert run_after(61) == (True, 3)
    assert last_run(local.workspace).last_arrival == local.manifests()["a.tsv"].finished
    local.edit(silence_hours=None)
    assert run_after(500) == (False, 3)


def test_users_text_reaches_no_record_log_or_message(
    local, prefect_variables, tmp_path_factory, webhook, monkeypatch, capfd, caplog
):
    secret = "S3cr" + "etWord"  # apart, or a traceback's source line could hold it
    for name, text in {
        "good.csv": f"text_a,text_b\n{secret},{secret}\n",
        "one-column.txt": f"{secret}\n{secret} again\n",
        "blank.csv": f"id,text_a,text_b,{secret}\n1,{secret},,x\n",
        "unnamed.csv": f"{secret} 1,{secret} 2,{secret} 3,{secret} 4\n" * 3,
        "broken.json": f'[{{"text_a": "{secret}", {secret}',
        "crash.csv": f"text_a,text_b\n{secret},crash\n",
    }.items():
        local.inbox.write(name, text.encode())
    open_pairs = pairs.open_pairs

    def crash(*arguments):
        raise KeyError(secret)

    def open_or_crash(path, *arguments, **options):
        return (
            crash()
            if b"crash" in Folder("").read(path)
            else open_pairs(path, *arguments, **options)
        )

    monkeypatch.setattr(pairs, "open_pairs", open_or_crash)
    with monkeypatch.context() as patch, pytest.raises(PairflowError, match="unexpected KeyError"):
        patch.setattr(Scorer, "score_rows", crash)
        local.run()
    with pytest.raises(PairflowError):
        local.run()
    assert {"crash.csv", "one-column.txt", "blank.csv"} <= set(last_run(local.workspace).failures)

    def logged():
        logs = httpx.post(f"{prefect_variables['PREFECT_API_URL']}/logs/filter", json=_NEWEST)
        return "crash.csv" in logs.text

    wait_for(logged, "Prefect's log of the failure", 60)
    stores = [*tmp_path_factory.getbasetemp().glob("prefect*/.pairflow"), local.workspace.runtime]
    files = [path for folder in stores for path in folder.rglob("*") if path.is_file()]
    assert any(b"unexpected KeyError" in path.read_bytes() for path in files if ".db" in path.name)
    assert not [path for path in files if secret.encode() in path.read_bytes()]
    assert not [e for e in local.output.entries() if secret.encode() in local.output.read(e.name)]
    assert secret not in f"{webhook}{capfd.readouterr()}{caplog.text}"


def test_one_machine_at_a_time_holds_a_prefix(bucket, tmp_path, monkeypatch):
    folder, turns = Folder.at(bucket), []

    def second_machine():
        with lease.hold_lease(folder, tmp_path / "second", lambda: turns.append("waits")):
            turns.append("second")

    with ThreadPoolExecutor() as pool, lease.hold_lease(folder, tmp_path / "first"):
        pool.submit(second_machine)
        wait_for(lambda: turns, "the second machine")
        turns.append("first")
    assert turns == ["waits", "first", "second"]

    monkeypatch.setattr(lease, "LEASE_SECONDS", 0)
    with lease.hold_lease(folder, tmp_path / "first") as stalled:
        second_machine()
        with pytest.raises(lease.LeaseLostError):
            stalled.confirm()
