"""How the local cores are shared among the candidates."""

import pytest
from workspaces import edit_params, small_workspace

from pairflow.flows.runtime.cluster import count_threads, count_workers
from pairflow.models.candidates import complete
from pairflow.workspace import Workspace


@pytest.mark.parametrize(
    ("cores", "limit", "workers", "small", "student", "pretrained"),
    [(1, None, 1, 1, 1, 1), (2, None, 2, 1, 2, 2), (2, 1, 1, 1, 2, 1), (32, None, 8, 4, 4, 32)],
)
def test_candidates_that_train_alone_take_more_cores(
    tmp_path, monkeypatch, cores, limit, workers, small, student, pretrained
):
    monkeypatch.setattr("joblib.cpu_count", lambda: cores)
    edit_params(small_workspace(tmp_path), compute={"workers": limit})
    workspace = Workspace(tmp_path)
    plan = [complete(name, {}, workspace.settings) for name in ("esim", "student", "bi_encoder")]
    assert [count_threads(workspace, each) for each in plan] == [small, student, pretrained]
    assert count_workers(workspace, jobs=10) == workers
