import pandas as pd
from workspaces import pairflow, pairflow_here

from pairflow.sample import NEW_PAIRS


def test_the_demo_trains_a_useful_model_and_scores_its_inbox(tmp_path):
    shown = pairflow(tmp_path / "demo", "demo").stdout
    assert all(text in shown for text in ("esim", "如何关闭花呗", "init --data", "model-labelled"))
    scores = pd.read_parquet(tmp_path / "demo/scores" / f"{NEW_PAIRS.name}.parquet")
    assert len(scores) == 200
    # The sample's new pairs start with paraphrases and near misses in turn.
    assert scores["score"][0:8:2].mean() > scores["score"][1:8:2].mean() + 0.3


def test_the_demo_leaves_a_real_workspace_alone(trained):
    assert "workspace for other data" in pairflow_here(trained, "demo", code=2).stderr
    assert not (trained / "inbox").exists()
