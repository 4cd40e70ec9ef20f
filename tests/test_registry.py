"""The workspace's own registry: in odd folders, across MLflow's versions, and seen from MLflow."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import mlflow
import pandas as pd
import pytest
from mlflow import MlflowClient
from services import mlflow_server
from workspaces import edit_params

from pairflow import load
from pairflow.bundles.manifest import CorruptBundleError, Manifest
from pairflow.errors import InputError, PairflowError
from pairflow.registry import store
from pairflow.registry.promotion import promote
from pairflow.registry.refs import resolve_ref
from pairflow.registry.registry import open_registry
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

PAIRS = pd.DataFrame({"text_a": ["怎么还款", "取消订单"], "text_b": ["如何还钱", "发票在哪"]})
DATABASE = "registry/mlflow.db"


def address(folder):
    return f"sqlite:///{quote(str(folder / DATABASE))}"


def champion(folder):
    return resolve_ref("champion", folder)[1]


def assert_mlflow_loads_the_champion(folder, uri, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    got = mlflow.pyfunc.load_model("models:/pairflow@champion").predict(PAIRS)
    assert got["score"].tolist() == load(workspace=folder).score(PAIRS)["score"].tolist()


def test_any_folder_name_holds_the_registry(released, released_workspace, tmp_path, monkeypatch):
    folder = released_workspace
    for number, name in enumerate(["a%20b", "why?x=1", "c# 100% 工作区"]):
        folder = folder.rename(tmp_path / name)
        if not number:
            assert promote(Workspace(folder), released / "bundles/student").version == 2
            assert promote(Workspace(folder), released / "bundles/esim").version == 4
        assert champion(folder) == 4
        assert_mlflow_loads_the_champion(folder, address(folder), monkeypatch)
        with open_registry(Workspace(folder)) as registry:
            assert len(registry.versions()) == 4
        assert list(tmp_path.iterdir()) == [folder]


def test_a_new_registry_stays_inside_its_workspace(released, tmp_path):
    folder = tmp_path / "a%20b ?#工作区"
    folder.mkdir()
    shutil.copy(released / "workspace/params.yaml", folder)
    promote(Workspace(folder), released / "bundles/bm25")
    assert champion(folder) == 1
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(("name", "place"), [("a%20b", f"a b/{DATABASE}"), ("why?", "why")])
def test_a_misplaced_registry_is_named(name, place, released_workspace, tmp_path):
    folder, stray = released_workspace.rename(tmp_path / name), tmp_path / place
    stray.parent.mkdir(parents=True, exist_ok=True)
    (folder / DATABASE).rename(stray)
    with pytest.raises(InputError, match=f"in {stray}. Move"):
        champion(folder)
    assert not (folder / DATABASE).exists()
    stray.rename(folder / DATABASE)
    assert champion(folder) == 1


def test_an_alias_is_read_without_mlflow_and_is_never_stale(released_workspace, tmp_path):
    folder = released_workspace
    before = shutil.copy(folder / DATABASE, tmp_path / "before.db")
    assert champion(folder) == 1
    code = (
        "import sys; sys.modules.update(mlflow=None, sqlite3=None);"
        "from pairflow.registry.refs import resolve_ref; print(resolve_ref('fast', '.')[1])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder).strip() == b"2"
    MlflowClient(address(folder), address(folder)).set_registered_model_alias(
        "pairflow", "champion", "3"
    )
    assert champion(folder) == 3
    Path(before).replace(folder / DATABASE)
    assert champion(folder) == 1
    (folder / "registry/versions.json").write_text("{")
    assert champion(folder) == 1
    edit_params(folder, registry={"model_name": "other"})
    with pytest.raises(InputError, match="no model yet"):
        champion(folder)


def test_a_read_only_registry_is_read(released_workspace):
    for path in [released_workspace, *released_workspace.rglob("*")]:
        path.chmod(0o555)
    # Root ignores a file's mode unless it gives up that right.
    plain = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*plain, Path(sys.executable).with_name("pairflow"), "models", "list", "--json"]
    assert len(json.loads(subprocess.check_output(command, cwd=released_workspace))) == 3
    assert not (released_workspace / "registry/versions.json").exists()


def test_a_deleted_experiment_is_restored(released, released_workspace):
    client = MlflowClient(address(released_workspace), address(released_workspace))
    client.delete_experiment(client.get_experiment_by_name("pairflow").experiment_id)
    with open_registry(Workspace(released_workspace)) as registry:
        run = registry.log_run(Manifest.verify(released / "bundles/esim"), {}, [])
    assert client.get_run(run).info.status == "FINISHED"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE alembic_version SET version_num = 'later'", "newer MLflow"),
        (b"", "holds no registry. Restore"),
        (b"not SQLite" * 100, "not a database. Restore"),
    ],
    ids=["newer", "empty", "garbled"],
)
def test_a_registry_that_cannot_be_read_is_left_alone(damage, message, released_workspace):
    database = released_workspace / DATABASE
    if isinstance(damage, bytes):
        database.write_bytes(damage)
    else:
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.execute(damage)
    before = database.read_bytes()
    with pytest.raises(PairflowError, match=message) as refusal:
        champion(released_workspace)
    assert "space" not in str(refusal.value).replace(str(released_workspace), "")
    assert database.read_bytes() == before


def test_an_older_registry_is_copied_and_upgraded(released_workspace):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    assert champion(released_workspace) == 1
    older = store._known_schemas()[2]
    command.downgrade(_get_alembic_config(address(released_workspace)), older)
    before = (released_workspace / DATABASE).read_bytes()
    with open_registry(Workspace(released_workspace)) as registry:
        assert len(registry.history()) == 5
    assert (released_workspace / f"registry/mlflow-{older}.db").read_bytes() == before


def test_a_bundle_on_s3_is_downloaded_for_a_check_only_once_it_has_changed(
    released, released_workspace, bucket, monkeypatch
):
    edit_params(released_workspace, registry={"bundles": bucket, "model_name": "other"})
    bundle = released / "bundles/boosted_trees"
    with open_registry(Workspace(released_workspace)) as registry:
        stored = Folder((version := registry.register(bundle)).source)
        for _ in range(2):
            with monkeypatch.context() as patch:
                patch.setattr(Folder, "fetch", None)
                registry.verify(version)
            name = next(iter(Manifest.verify(bundle).checksums))
            stored.write(name, stored.read(name)[::-1])
            with pytest.raises(CorruptBundleError):
                registry.verify(version)
            registry.register(bundle)


def test_mlflow_loads_from_a_server_and_s3(released, released_workspace, bucket, monkeypatch):
    with mlflow_server(released_workspace / "server") as server:
        edit_params(released_workspace, registry={"tracking_uri": server, "bundles": f"{bucket}/m"})
        promote(Workspace(released_workspace), released / "bundles/student")
        assert_mlflow_loads_the_champion(released_workspace, server, monkeypatch)
