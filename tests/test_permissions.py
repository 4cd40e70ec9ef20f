"""Nothing that pairflow makes can be changed by every user of the machine."""

import os
import shutil
import stat

import pytest
from workspaces import pairflow, small_workspace


@pytest.fixture
def umask():
    before = os.umask(0o002)  # lets through all that the usual 022 does, and more
    yield
    os.umask(before)


def test_commands_make_nothing_world_writable(umask, tmp_path, prefect_api, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    folder = small_workspace(tmp_path / "workspace", 400, {"boosted_trees": {"trees": 5}})
    (folder / "inbox").mkdir(exist_ok=True)
    shutil.copyfile(folder / "pairs.tsv", folder / "inbox/pairs.tsv")
    pairflow(folder, "train")
    pairflow(folder, "nightly")
    pairflow(folder, "models", "export", "champion", tmp_path / "exported")
    made = [path for path in tmp_path.rglob("*") if not path.is_symlink()]
    assert {"_lock", "train.lock", "exported"} <= {path.name for path in made}
    assert [path for path in made if path.stat().st_mode & stat.S_IWOTH] == []
