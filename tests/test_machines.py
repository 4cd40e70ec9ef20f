"""Training and scoring on different machines, which here are folders that share only servers."""

import io
import json
import shutil

import pandas as pd
import pytest
from services import dask_cluster, free_port, mlflow_server
from workspaces import edit_params, pairflow

from pairflow import load
from pairflow.errors import InputError, PairflowError
from pairflow.nightly.pieces import SpreadScorer
from pairflow.registry.refs import resolve_ref
from pairflow.sample import NEW_PAIRS
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace


def test_workers_train_and_score_through_s3(
    trained_copy, bucket, prefect_api, tmp_path, monkeypatch
):
    from pairflow.flows.nightly import nightly_flow

    store, scoring = Folder.at(bucket), tmp_path / "scoring"
    for number in range(4):
        store.upload(f"in/{number}.tsv", NEW_PAIRS)
    with mlflow_server(tmp_path / "mlflow") as server, dask_cluster(tmp_path / "dask") as cluster:
        edit_params(
            trained_copy,
            train={
                "candidates": {"boosted_trees": {"trees": 9}, "features_only": {"epochs": 1}}
                | {"ensemble": {}}
            },
            compute={"scheduler": cluster.address},
            registry={"tracking_uri": server, "bundles": f"{bucket}/models"},
            nightly={"inbox": f"{bucket}/in", "output": f"{bucket}/out"},
        )
        assert "champion is" in pairflow(trained_copy, "train").stderr
        assert len(json.loads((trained_copy / "reports/leaderboard.json").read_text())) == 3
        for worker in (0, 1):
            assert ": training" in (tmp_path / f"dask/worker-{worker}/log").read_text()

        scoring.mkdir()
        shutil.copy(trained_copy / "params.yaml", scoring)
        shutil.rmtree(trained_copy)
        run = nightly_flow(str(scoring))
        assert (run.files, run.rows, run.model_version) == (4, 800, "1")
        assert list(tmp_path.glob(f"dask/worker-*/**/bundles/{run.model_digest}"))
        assert not (store / "models/_exchange").entries()

        monkeypatch.setattr("pairflow.flows.nightly.SHARD_BYTES", 0)  # every file is now large
        monkeypatch.setattr("pairflow.data.reader.BATCH_ROWS", 15)
        pieces, score = [], SpreadScorer._score_elsewhere
        monkeypatch.setattr(
            SpreadScorer, "_score_elsewhere", lambda *given: pieces.append(1) or score(*given)
        )
        store.write("in/large.tsv", NEW_PAIRS.read_bytes() + b"last\tblank\t \n")
        assert nightly_flow(str(scoring)).profile.pairs == 200 and len(pieces) > 2
        whole, spread = (
            pd.read_parquet(io.BytesIO(store.read(f"out/{name}.tsv.parquet"))).drop(
                columns="source"
            )
            for name in ("0", "large")
        )
        pd.testing.assert_frame_equal(spread[:200], whole, atol=1e-6)
        assert "blank" in spread["error"][200] and not (store / "models/_exchange").entries()

        cached = resolve_ref("champion", scoring)[0] / "tokenizer.json"
        cached.write_text("{}")
        assert load(workspace=scoring).version == "1"  # fetched again
        cached.unlink()
        store.write(f"models/{run.model_digest}/tokenizer.json", b"{}")
        with pytest.raises(PairflowError, match=r"s3://.* is corrupt: tokenizer"):
            load(workspace=scoring)


def test_servers_that_are_down_get_a_clear_message(trained_copy, monkeypatch):
    from pairflow.flows.runtime import remote

    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setattr(remote, "_CONNECT_SECONDS", 0.5)
    address = f"127.0.0.1:{free_port()}"
    edit_params(trained_copy, registry={"tracking_uri": f"http://{address}", "bundles": "s3://b"})
    with pytest.raises(PairflowError, match=r"MLflow server .* could not be reached"):
        load(workspace=trained_copy)
    with pytest.raises(PairflowError, match="could not be reached"), remote.remote_workers(address):
        pass


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"registry": {"tracking_uri": "http://me:hunter2@host"}}, "MLFLOW_TRACKING_PASSWORD"),
        ({"registry": {"tracking_uri": "http://host"}}, "set bundles"),
        ({"schedule": {"nightly": "at two"}}, "cron expression"),
        ({"schedule": {"timezone": "Beijing"}}, "Asia/Shanghai"),
    ],
)
def test_wrong_settings_are_refused(section, message, trained, tmp_path):
    shutil.copy(trained / "params.yaml", tmp_path)
    edit_params(tmp_path, **section)
    with pytest.raises(InputError, match=message) as refusal:
        _ = Workspace(tmp_path).settings
    assert "hunter2" not in str(refusal.value)
