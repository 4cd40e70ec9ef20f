"""The output gives each input row once, whatever happens to the inbox, the settings or the run."""

import gzip
import hashlib
import json
import os
import random
import shutil
from contextlib import contextmanager, suppress
from itertools import count

import pandas as pd
import pytest
from nightly_site import HEADER, ROWS, Site, pairs_file

from pairflow.data.writer import EXTENSIONS
from pairflow.errors import InputError
from pairflow.nightly import inbox
from pairflow.nightly.inbox import Backlog, read_backlog
from pairflow.scoring.manifests import list_runs, output_name
from pairflow.storage.folders import Folder
from pairflow.tasks import nightly as steps
from pairflow.workspace import Workspace

NAMES = ["a.tsv", "a.tsv.gz", "done/a.tsv", "_backfill.tsv", "_late/b.tsv", "id=7/c.tsv"]
NAMES += ["_manifests/d.json", "_journal/e", "a.tsv.parquet/f.tsv", "'=一月 %20.tsv"]
BLANK = b"x\tonly one\t\n"


class Killed(BaseException):
    pass


@pytest.fixture(scope="module")
def models(released):
    refs = {task: f"ensemble-{task}" for task in ("regress", "classify")} | {
        "match": "boosted_trees"
    }
    workspace = Workspace(released / "workspace")
    return {t: steps.pin_model(workspace, str(released / "bundles" / r)) for t, r in refs.items()}


@pytest.fixture
def model(models):
    return models["match"]


@pytest.fixture(params=["disk", "s3"])
def root(request, tmp_path):
    on_disk = request.param == "disk"
    return Folder.at(str(tmp_path / "root") if on_disk else request.getfixturevalue("bucket"))


@pytest.fixture
def site(released, tmp_path, root):
    shutil.copy(released / "workspace/params.yaml", tmp_path)
    (tmp_path / "root/inbox").mkdir(parents=True)
    return Site(tmp_path, root)


on_disk = pytest.mark.parametrize("root", ["disk"], indirect=True)


@contextmanager
def killed_at(step):
    """From that write or deletion on, none happens. Yields a list that is filled if so."""
    steps_taken, kills = count(), []

    def mortal(method):
        def call(*arguments):
            if next(steps_taken) >= step:
                kills.append(step)
                raise Killed
            return method(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in ("write", "delete"):
            patch.setattr(Folder, name, mortal(getattr(Folder, name)))
        yield kills


def rows_of(name, start, stop):
    return sorted((name, row.split(b"\t")[0].decode()) for row in ROWS[start:stop])


class Inbox:
    """Does random things to an inbox, and knows without manifests what the output must hold."""

    def __init__(self, site, seed):
        self.site, self.chance, self.serial = site, random.Random(seed), count()
        self.files, self.scored = {}, {}  # from a name to a file's number, which is None if bad

    def put(self, name, number):
        texts = ROWS[0].split(b"\t", 1)[1]
        content = HEADER + (BLANK if number is None else b"%d\t%s" % (number, texts))
        self.site.inbox.write(
            name, gzip.compress(content) if self.chance.random() < 0.3 else content
        )
        self.files[name] = number

    def remove(self, name):
        self.site.inbox.delete(name)
        return self.files.pop(name)

    def disturb(self):
        action = self.chance.choice(["new", "new", "bad", "move", "move", "copy", "swap", "delete"])
        other = self.chance.choice(NAMES)
        if action in ("new", "bad") or not self.files:
            return self.put(other, None if action == "bad" else next(self.serial))
        name = self.chance.choice(sorted(self.files))
        number = self.files[name] if action == "copy" else self.remove(name)
        if action == "swap" and other in self.files:
            self.put(name, self.files[other])
        return action == "delete" or self.put(other, number)

    def expected(self):
        """Each good file's rows, and the last rows under any other name unless a file has them."""
        good = {name: number for name, number in self.files.items() if number is not None}
        self.scored = {k: n for k, n in self.scored.items() if n not in good.values()} | good
        return sorted((name, str(number)) for name, number in self.scored.items())


@pytest.mark.parametrize(
    ("root", "seed"), [("disk", 0), ("disk", 1), ("disk", 2), ("s3", 3)], indirect=["root"]
)
def test_random_histories_give_each_row_once(site, model, seed):
    history = Inbox(site, seed)
    for _ in range(12 if site.inbox.is_remote else 25):
        for _ in range(history.chance.randint(1, 4)):
            history.disturb()
        if history.chance.random() < 0.2:
            site.edit(format=history.chance.choice(EXTENSIONS))
        expected, known = history.expected(), {(m, n) for m, n in site.rows()}
        if history.chance.random() < 0.5:
            with killed_at(history.chance.randrange(2, 14)):
                site.run_steps(model)
            assert set(site.rows()) <= known | set(expected)
        site.run_steps(model)
        assert site.rows() == expected
        bad = {name for name, number in history.files.items() if number is None}
        backlog = read_backlog(site.workspace)
        assert (backlog.waiting, set(backlog.failed)) == ([], bad)


def test_moved_and_packed_files_are_read_once_and_not_scored(site, model, monkeypatch):
    for number, name in enumerate("abcd"):
        site.inbox.write(name, pairs_file(number * 2, number * 2 + 2))
    site.run_steps(model)
    before = site.table().set_index("id").drop(columns="source").sort_index()
    site.move("a", "done/a.gz", gzip.compress)
    site.move("b", "_b")
    site.move("c", "b")
    site.inbox.write("d", site.inbox.read("d"))
    assert (site.run_steps(model).files, set(site.manifests())) == (
        0,
        {"done/a.gz", "_b", "b", "d"},
    )
    assert site.table().set_index("id").drop(columns="source").sort_index().equals(before)
    assert site.scores("done/a.gz")["source"].tolist() == ["done/a.gz"] * 2

    site.inbox.delete("d")
    monkeypatch.setattr(inbox, "open_unpacked", None)
    monkeypatch.setattr(Folder, "fetch", None)
    assert (site.run_steps(model).unchanged, len(site.rows())) == (3, 8)


@on_disk
def test_a_kill_at_any_step_and_then_a_move_doubles_and_loses_nothing(site, model):
    for step in count():
        shutil.rmtree(site.output.location, ignore_errors=True)
        for entry in site.inbox.entries():
            site.inbox.delete(entry.name)
        site.inbox.write("a", pairs_file(0, 2))
        site.inbox.write("b", pairs_file(2, 4))
        site.run_steps(model)
        site.inbox.write("a", pairs_file(2, 4))
        site.inbox.write("b", pairs_file(0, 2))
        site.inbox.write("c", pairs_file(4, 6))
        with killed_at(step) as kills:
            site.run_steps(model)
        assert site.table()["id"].is_unique
        assert all(len(site.scores(name)) == 2 for name in site.manifests())
        site.move("c", "done/c")
        site.run_steps(model)
        assert site.rows() == rows_of("a", 2, 4) + rows_of("b", 0, 2) + rows_of("done/c", 4, 6)
        if not kills:
            break
    assert step > 10


@on_disk
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"", "a.tsv"),
        (HEADER, "no pairs"),
        (pairs_file(0, 1) + BLANK * 2, "2 of its 3 rows cannot be scored. Line 3: the second"),
        (gzip.compress(pairs_file(0, 50), mtime=0)[:-50], "cut short"),
    ],
    ids=["empty", "header only", "mostly bad rows", "cut short"],
)
def test_a_bad_file_fails_once_and_keeps_the_earlier_scores(site, model, bad, cause):
    site.inbox.write("a.tsv", pairs_file(0, 10))
    site.run_steps(model)
    site.inbox.write("a.tsv", bad)
    assert read_backlog(site.workspace) == Backlog(["a.tsv"], {})
    assert cause in site.run_steps(model).failures["a.tsv"]
    assert cause in site.manifests()["a.tsv"].failure
    assert cause in read_backlog(site.workspace).failed["a.tsv"]
    site.edit(format="csv")
    assert (site.run_steps(model).failures, site.rows()) == ({}, rows_of("a.tsv", 0, 10))
    site.inbox.write("a.tsv", pairs_file(10, 13))
    assert (site.run_steps(model).files, site.rows()) == (1, rows_of("a.tsv", 10, 13))
    assert read_backlog(site.workspace) == Backlog([], {})


@on_disk
def test_a_failure_in_a_killed_run_is_told_by_the_next(site, model):
    site.inbox.write("a.tsv", b"")
    with killed_at(3):  # after the run's two records and its journal
        site.run_steps(model)
    assert [list(site.run_steps(model).failures) for _ in range(2)] == [["a.tsv"], []]


@on_disk
def test_every_format_gives_back_the_same_table(site, models):
    ids = ["007", "=1+1", "NA", "'quoted", 'a,"b"', "2027-01-04"]
    pairs = pd.DataFrame({"id": ids, "text_a": "怎么还款", "text_b": ["", *"一二三四五"]})
    site.inbox.write("-a.csv", pairs.to_csv(index=False).encode())
    site.run_steps(models["regress"])
    site.inbox.delete("-a.csv")
    before = site.table()
    for format in ("csv", "jsonl", "tsv", "parquet"):
        site.edit(format=format)
        site.run_steps(models["regress"])
        assert site.manifests()["-a.csv"].scores == f"-a.csv.{format}"
    assert before["id"].tolist() == ids
    pd.testing.assert_frame_equal(site.table(), before, atol=1e-12, rtol=0)


@on_disk
def test_labels_of_several_tasks_share_a_column_for_as_long_as_needed(site, models):
    labels = []
    for number, task in enumerate(["match", "regress", "classify"]):
        site.inbox.write(f"{number}.tsv", pairs_file(number * 3, number * 3 + 3))
        site.run_steps(models[task])
        labels += site.scores(f"{number}.tsv")["label"].tolist()
        assert site.table()["label"].tolist() == [str(x) if number == 2 else x for x in labels]
    site.inbox.delete("0.tsv")
    assert site.run_steps(models["match"], rescore=True).files == 2
    site.run_steps(models["match"])
    assert (site.table()["label"].dtype, site.table()["label"][:3].tolist()) == ("Int8", labels[:3])


@on_disk
def test_a_deleted_manifest_has_its_file_scored_again_and_deleted_scores_do_not(site, model):
    site.inbox.write("a", pairs_file(0, 2))
    site.inbox.write("b", pairs_file(2, 4))
    site.run_steps(model)
    site.output.delete(site.manifests()["a"].name)
    site.output.delete("b.parquet")
    site.output.write("_notes/all.csv", b"id\nours")
    site.edit(format="tsv")
    assert (site.run_steps(model).files, site.rows()) == (1, rows_of("a", 0, 2))
    assert site.output.read("_notes/all.csv") == b"id\nours"


@on_disk
def test_what_cannot_be_listed_or_fetched_holds_up_no_other_file(site, model, monkeypatch, capsys):
    for number, name in enumerate(["archived", "good", "closed/x", "lost+found/x"]):
        site.inbox.write(name, pairs_file(number, number + 1))
    scandir, fetch = os.scandir, Folder.fetch

    def refuse_listing(path):
        if str(path).endswith(("closed", "lost+found")):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    def refuse_fetching(folder, name, target):
        if name == "archived":
            raise InputError("It is archived.")
        return fetch(folder, name, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse_listing)
        patch.setattr(Folder, "fetch", refuse_fetching)
        run = site.run_steps(model)
        assert set(read_backlog(site.workspace).failed) == {"closed"}
    assert set(run.failures) == {"archived", "closed"}
    assert "lost+found" in run.passed_over[0] and run.passed_over[0] in capsys.readouterr().err
    assert site.rows() == rows_of("good", 1, 2)
    assert site.run_steps(model).files == 3


@on_disk
def test_files_move_and_change_in_a_renamed_inbox_as_in_any_other(site, model, tmp_path):
    site.inbox.write("a", pairs_file(0, 2))
    site.inbox.write("b", pairs_file(2, 4))
    site.run_steps(model)
    site.inbox = Folder(str((tmp_path / "root/inbox").rename(tmp_path / "root/incoming")))
    site.edit(inbox=site.inbox.location)
    assert site.run_steps(model).files == 0
    site.move("a", "done/a")
    site.inbox.write("b", pairs_file(4, 6))
    assert not site.run_steps(model).failures
    assert site.rows() == rows_of("b", 4, 6) + rows_of("done/a", 0, 2)


@on_disk
def test_a_manifest_counts_cut_texts_and_says_what_was_passed_over(site, model):
    site.inbox.write("long.tsv", pairs_file(0, 3) + f"x\t{'长' * 900}\t{'短' * 900}\n".encode())
    site.inbox.write("joined.tsv", pairs_file(0, 3) + pairs_file(3, 6))
    assert site.run_steps(model).cut == 2
    found = {name: (each.cut, len(each.passed_over)) for name, each in site.manifests().items()}
    assert found == {"long.tsv": (2, 0), "joined.tsv": (0, 1)}


def test_no_name_leads_out_of_the_output_or_onto_another():
    names = ["../..//a", "长" * 100, "长" * 101, "_a", "a", "a=b/c", "a-b/c", os.fsdecode(b"\xce")]
    names += [output_name(name) for name in names[:4]]
    parts = [output_name(name).split("/") for name in names]
    assert len(set(map(tuple, parts))) == len(names)
    assert all(part[0] not in "._" and len(part.encode()) <= 200 for path in parts for part in path)


@pytest.fixture
def format_1(released, site):
    """Puts back the first release's inbox and output, with the ETags that they would have on S3."""

    def restore():
        source = Folder(str(released / "workspace"))
        for place, folder in (("inbox", site.inbox), ("scores", site.output)):
            for entry in folder.entries():
                folder.delete(entry.name)
            for entry in (source / place).entries():
                content = source.read(f"{place}/{entry.name}")
                if entry.name.endswith(".json"):
                    fields = json.loads(content) | {
                        "inbox": inbox.Places.of(site.workspace).inbox_name
                    }
                    if folder.is_remote and "etag" in fields:
                        fields["etag"] = hashlib.md5(site.inbox.read(fields["input"])).hexdigest()
                    content = json.dumps(fields).encode()
                if entry.name != "_lock":
                    folder.write(entry.name, content)

    restore()
    return restore


@pytest.fixture(scope="module")
def format_1_rows(released):
    files = (released / "workspace/scores").rglob("*.parquet")
    return pd.concat(map(pd.read_parquet, files)).set_index("id").sort_index()


def assert_whole(site, rows):
    table = site.table().set_index("id").sort_index()
    pd.testing.assert_frame_equal(table.drop(columns="source"), rows)
    return table["source"].value_counts().to_dict()


def test_format_1_comes_out_whole_and_is_not_scored_again(site, model, format_1, format_1_rows):
    backlog = read_backlog(site.workspace)
    assert (backlog.waiting, list(backlog.failed)) == ([], ["one-column.txt"])
    site.move("2027/一月.csv", "done/一月.csv.gz", gzip.compress)
    site.inbox.delete("one-blank.csv")
    run = site.run_steps(model)
    assert (run.files, run.unchanged, run.failures) == (0, 3, {})
    assert run.last_arrival == list_runs(site.workspace)[1].finished
    sources = {"done/一月.csv.gz": 120, "_backfill.tsv": 10, "one-blank.csv": 20}
    assert assert_whole(site, format_1_rows) == sources
    manifests = site.manifests()
    assert {each.format_version for each in manifests.values()} == {2}
    assert "怎么还款" not in manifests["one-column.txt"].failure


@on_disk
def test_a_kill_at_any_step_of_the_migration_loses_nothing(site, model, format_1, format_1_rows):
    for step in count():
        format_1()
        with killed_at(step) as kills:
            site.run_steps(model)
        assert len(site.table()) >= 140 and site.table()["id"].is_unique
        assert site.run_steps(model).files == 0
        assert len(assert_whole(site, format_1_rows)) == 3
        if not kills:
            break
    assert step > 10


@on_disk
def test_format_1_scores_behind_a_failure_are_kept(site, model, format_1, format_1_rows):
    (name,) = (e.name for e in site.output.entries() if e.name.startswith("_manifests/one-blank"))
    site.output.delete(name)
    site.inbox.delete("one-blank.csv")
    scores = pd.read_parquet(site.output.locate("one-blank.csv.parquet"))
    site.output.write("one-column.txt.csv", scores.to_csv(index=False).encode())
    site.output.delete("one-blank.csv.parquet")
    assert site.run_steps(model).files == 0
    assert assert_whole(site, format_1_rows)["one-column.txt"] == 20


@on_disk
def test_format_1_scores_with_no_rows_fit_in(site, model, format_1, format_1_rows):
    path = site.output.locate("2027/一月.csv.parquet")
    emptied = pd.read_parquet(path)
    emptied[:0].to_parquet(path)
    for format in ("csv", "jsonl", "parquet"):
        site.edit(format=format)
        site.run_steps(model)
    assert len(assert_whole(site, format_1_rows.drop(emptied["id"]))) == 2
