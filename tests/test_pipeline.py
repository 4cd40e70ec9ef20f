"""The stages under real DVC, and the train flow under a real Prefect server and Dask."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from commands import SCRIPTS
from mlflow import MlflowClient
from workspaces import CANDIDATES, TINY, edit_params, pairflow, small_workspace

from pairflow.tasks.stages import STAGES, source_hash, split
from pairflow.workspace import Workspace

CHECKOUT = Path(__file__).parent.parent


def dvc(folder, *arguments):
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["dvc", *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def leaderboard(folder):
    return json.loads(pairflow(folder, "leaderboard", "--json").stdout)


def test_the_best_by_validation_f1_is_champion_and_all_are_logged(trained):
    entries = leaderboard(trained)
    assert {entry["name"] for entry in entries} == set(CANDIDATES)
    assert entries[0]["valid"]["f1"] == max(entry["valid"]["f1"] for entry in entries)
    assert all(e["train_seconds"] > 0 and e["pairs_per_second"] > 0 and e["test"] for e in entries)
    address = f"sqlite:///{trained / 'registry/mlflow.db'}"
    client = MlflowClient(address, address)
    runs = client.search_runs([client.get_experiment_by_name("pairflow").experiment_id])
    logged = {run.info.run_name: run.data.metrics["valid_f1"] for run in runs}
    assert logged == {entry["name"]: entry["valid"]["f1"] for entry in entries}
    for alias, name in (("champion", entries[0]["name"]), ("fast", "student")):
        version = client.get_model_version_by_alias("pairflow", alias)
        assert client.get_run(version.run_id).info.run_name == name


def test_each_candidate_has_its_mistakes_listed(trained):
    for entry in leaderboard(trained):
        mistakes = (trained / "reports/mistakes" / f"{entry['name']}.tsv").read_text("utf-8")
        assert mistakes.count("\tfalse_positive") == entry["false_positives"]
        assert mistakes.count("\tfalse_negative") == entry["false_negatives"]


def test_a_moved_workspace_is_up_to_date_and_works_with_dvc(trained_copy, bucket):
    ran = [line for line in dvc(trained_copy, "repro").splitlines() if line.startswith("Running")]
    assert ran == ["Running stage 'fingerprint':"]
    assert "valid.f1" in dvc(trained_copy, "metrics", "show")
    dvc(trained_copy, "plots", "show")
    assert "valid_quality" in (trained_copy / "dvc_plots/index.html").read_text("utf-8")

    dvc(trained_copy, "remote", "add", "--default", "store", f"{bucket}/dvc")
    dvc(trained_copy, "remote", "modify", "store", "endpointurl", os.environ["AWS_ENDPOINT_URL"])
    dvc(trained_copy, "push")
    for folder in ("artifacts", ".dvc/cache", "registry"):
        shutil.rmtree(trained_copy / folder)
    dvc(trained_copy, "pull")
    log = pairflow(trained_copy, "train").stderr
    assert log.count("already trained") == 3
    assert "[embed]" not in log
    pairflow(trained_copy, "compare", "怎么退款", "如何退钱")


def test_added_candidates_train_alone_and_a_failure_stops_no_other(trained_copy):
    diverging = TINY | {"architecture": "dual_cnn", "learning_rate": 1e30}
    edit_params(trained_copy, train={"candidates": {"esim": TINY, "bad": diverging, "mix": TINY}})
    done = pairflow(trained_copy, "train")
    assert "[featurize]" not in done.stderr
    assert "esim: already trained" in done.stderr
    assert "bad failed: training diverged" in done.stdout
    assert {entry["name"] for entry in leaderboard(trained_copy)} == {"esim", "mix"}


def test_a_changed_setting_reruns_its_stage_and_the_later_ones(trained_copy):
    edit_params(trained_copy, featurize={"max_ngram": 2})
    log = pairflow(trained_copy, "train", "--candidates", "boosted_trees").stderr
    assert [line for line in log.splitlines() if line.startswith("[")] == ["[featurize]", "[train]"]
    assert "boosted_trees: training" in log
    assert [entry["name"] for entry in leaderboard(trained_copy)] == ["boosted_trees"]


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("models/esim.py", {"train"}),
        ("models/layers/encoders.py", {"train"}),
        ("features/surface.py", {"featurize", "train"}),
        ("text/embedding.py", {"embed"}),
        ("cli/score.py", set()),
    ],
)
def test_changed_code_reruns_only_the_stages_that_use_it(file, stages, monkeypatch):
    def hashes():
        return {s: source_hash.hash_source(m) for s, m in STAGES.items() if s != "fingerprint"}

    before, read_text = hashes(), Path.read_text
    monkeypatch.setattr(
        Path, "read_text", lambda path, **k: read_text(path, **k) + "#" * path.match(file)
    )
    assert {stage for stage, hashed in hashes().items() if hashed != before[stage]} == stages


def test_a_later_file_adds_pairs_and_corrects_labels(tmp_path):
    small_workspace(tmp_path)
    first = pd.read_csv(tmp_path / "pairs.tsv", sep="\t").iloc[0]
    rows = f"q1,q2,label\n{first.text_b},{first.text_a},{1 - first.label}\n新的问题,另一个问题,0\n"
    (tmp_path / "more.csv").write_text(rows, encoding="utf-8")
    edit_params(tmp_path, data={"train": ["pairs.tsv", "more.csv"]})
    split.run(Workspace(tmp_path))
    pairs = pd.concat(map(pd.read_parquet, (tmp_path / "artifacts/split").glob("*.parquet")))
    assert len(pairs) == 1201
    corrected = pairs[(pairs["text_a"] == first.text_b) & (pairs["text_b"] == first.text_a)]
    assert corrected["label"].tolist() == [1 - first.label]


def test_the_checkout_is_a_workspace_with_up_to_date_generated_files(tmp_path):
    subprocess.run([SCRIPTS / "python", CHECKOUT / "docs/generate.py", tmp_path], check=True)
    for name in ("params.yaml", "dvc.yaml", "docs/settings.md"):
        assert (CHECKOUT / name).read_bytes() == (tmp_path / name).read_bytes(), "make generated"
    assert Path(Workspace(CHECKOUT).locate(Workspace(CHECKOUT).settings.data.train)).is_file()
