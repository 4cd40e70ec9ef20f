"""One holder at a time, and no wait that is endless or silent."""

# ruff: noqa: F811 - the fixtures are imported

import json
import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from s3_imitations import CEPH, COS, NEVER_MATCHING, OSS, moto_app, store  # noqa: F401
from services import wait_for

from pairflow.errors import PairflowError
from pairflow.storage import lease
from pairflow.storage.folders import Folder
from pairflow.storage.lease import hold_lease, hold_lock

HOLDER = rf"held by process {os.getpid()} on {re.escape(socket.gethostname())} since \d{{4}}-"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(lease, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr(lease, "_SETTLE_SECONDS", 0)


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    return Folder.at(request.getfixturevalue("bucket") if request.param == "s3" else str(tmp_path))


def test_a_wait_names_the_holder_and_ends(folder, tmp_path, monkeypatch):
    lines = []

    def say(line):
        lines.append(line)
        if len(lines) == 3:
            monkeypatch.setattr(lease, "WAIT_SECONDS", 0)

    monkeypatch.setattr(lease, "say", say)
    monkeypatch.setattr(lease, "_REMIND_SECONDS", 0)
    with hold_lease(folder, tmp_path / "first") as first:
        with (
            pytest.raises(PairflowError, match=f"Gave up .*_lock, {HOLDER}"),
            hold_lease(folder, tmp_path / "second"),
        ):
            pass
        first.confirm()
    assert [bool(re.search(f"60 more minutes .* {HOLDER}", line)) for line in lines] == [True] * 3
    with hold_lease(folder, tmp_path / "second"):  # it is free at once
        pass


def test_a_caller_may_refuse_to_wait(tmp_path, capsys):
    path = tmp_path / "a.lock"
    with hold_lock(path), pytest.raises(ZeroDivisionError), hold_lock(path, lambda: 1 / 0):
        pass
    assert not capsys.readouterr().err and not list(tmp_path.glob("*.holder"))


def test_a_lock_of_the_first_release_is_respected_until_it_expires(bucket, tmp_path, monkeypatch):
    folder, held = Folder.at(bucket), {"format_version": 1, "time": 0, "owner": "a", "token": "b"}
    folder.write("_lock", json.dumps(held).encode())
    with monkeypatch.context() as patch:
        patch.setattr(lease, "WAIT_SECONDS", 0)
        with pytest.raises(PairflowError, match="another run"), hold_lease(folder, tmp_path):
            pass
    monkeypatch.setattr(lease, "LEASE_SECONDS", -9)
    with hold_lease(folder, tmp_path) as taken:
        taken.confirm()


def race(folder, tmp_path, monkeypatch):
    """Two machines both read the lock as free. One must wait, and then have its turn."""
    both_have_read, this_machine = threading.Barrier(2), threading.local()
    waiting, entered, written = [], [], []
    put, outlasts_rivals = lease._Claim._put, lease._Claim._outlasts_rivals

    def put_together(*arguments, **options):
        if not vars(this_machine):
            this_machine.place = both_have_read.wait(60)
        return put(*arguments, **options)

    def settle(claim):  # stands for the pause, however slow this machine is
        written.append(claim)
        wait_for(lambda: len(written) > 1, "the rival's write", 20)
        return outlasts_rivals(claim)

    def machine(name):
        with hold_lease(folder, tmp_path / name, lambda: waiting.append(name)) as held:
            entered.append(name)
            wait_for(lambda: waiting or len(entered) == 2, "the rival")
            held.confirm()

    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(lease._Claim, "_put", put_together)
        patch.setattr(lease._Claim, "_outlasts_rivals", settle)
        list(pool.map(machine, "ab"))
    assert waiting == entered[1:]
    return bool(written)


def test_a_race_has_one_winner_and_needs_no_pause(bucket, tmp_path, monkeypatch):
    for _ in ("to create the lock", "to overwrite it"):
        assert not race(Folder.at(bucket), tmp_path, monkeypatch)


@pytest.mark.parametrize("store", [OSS, COS, CEPH], indirect=True)
def test_a_race_has_one_winner_on_other_stores(store, tmp_path, monkeypatch):
    for _ in ("to create the lock", "to overwrite it"):
        assert race(store.folder, tmp_path, monkeypatch) == (store.host != CEPH)


@pytest.mark.parametrize("store", [OSS, COS, CEPH, NEVER_MATCHING], indirect=True)
def test_a_lock_is_renewed_and_released_on_other_stores(store, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "_RENEW_SECONDS", 0.02)
    store.folder.write("_lock", b"{}")
    with hold_lease(store.folder, tmp_path) as held:
        first = store.folder.read("_lock")
        wait_for(lambda: store.folder.read("_lock") != first, "a renewal")
        held.confirm()
    assert b"owner" not in store.folder.read("_lock")
