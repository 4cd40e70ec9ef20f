"""The stages under real DVC, and the train flow under a real Prefect server and Dask."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from commands import SCRIPTS
from mlflow import MlflowClient
from ruamel.yaml import YAML
from stages import prepare_data, train_here
from workspaces import CANDIDATES, TINY, edit_params, pairflow, pairflow_here, small_workspace

from pairflow import load
from pairflow.flows.runtime import dvc_process
from pairflow.process import environment
from pairflow.registry.refs import resolve_ref
from pairflow.tasks.stages import CHOSEN_CANDIDATES, STAGES, fingerprint, source_hash, split
from pairflow.workspace import Workspace

CHECKOUT = Path(__file__).parent.parent
FAILS_ON_A_TEXT = """
import sys

def fail(event, arguments):
    if event == "open" and str(arguments[0]).endswith("train-sparse.npz"):
        if any("multiprocessing" in word for word in sys.orig_argv):
            raise KeyError(" ".join(["my", "card", "number"]))

sys.addaudithook(fail)
"""


def dvc(folder, *arguments):
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["dvc", *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def stages_out_of_date(folder):
    """Those whose fingerprint has changed since it was last taken."""

    def prints():
        return {path.stem: path.read_bytes() for path in folder.glob("artifacts/fingerprints/*")}

    before = prints()
    source_hash._read_module.cache_clear()
    fingerprint.run(Workspace(folder))
    return {stage for stage, content in prints().items() if content != before.get(stage)}


def leaderboard(folder):
    return json.loads(pairflow_here(folder, "leaderboard", "--json").stdout)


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


def test_a_moved_workspace_is_up_to_date_and_works_with_dvc(trained_copy, bucket, prefect_api):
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
    pairflow_here(trained_copy, "compare", "怎么退款", "如何退钱")


def test_an_added_candidate_trains_alone(trained_copy, capsys):
    edit_params(trained_copy, train={"candidates": {"esim": TINY, "tfidf": {}}})
    assert set(train_here(Workspace(trained_copy))) == {"esim", "tfidf"}
    log = capsys.readouterr().err
    assert "esim: already trained" in log and "tfidf: training" in log


def test_a_changed_setting_reruns_later_stages_and_a_failure_stops_no_other(
    trained_copy, prefect_api
):
    diverging = TINY | {"architecture": "dual_cnn", "learning_rate": 1e30}
    candidates = CANDIDATES | {"bad": diverging}
    edit_params(trained_copy, featurize={"max_ngram": 2}, train={"candidates": candidates})
    done = pairflow(trained_copy, "train", "--candidates", "bad,boosted_trees")
    stages = [line for line in done.stderr.splitlines() if line.startswith("[")]
    assert stages == ["[featurize]", "[train]"]
    assert "boosted_trees: training" in done.stderr
    assert "bad failed: training diverged" in done.stdout
    assert [entry["name"] for entry in leaderboard(trained_copy)] == ["boosted_trees"]
    with environment(**{CHOSEN_CANDIDATES: "bad,boosted_trees"}):
        assert stages_out_of_date(trained_copy) == {"train"}  # so the failed one is tried again


def test_training_again_cures_a_bundle_that_is_corrupt_everywhere(trained_copy, prefect_api):
    pair = [("怎么退款", "如何退钱")]
    before = load("fast", trained_copy).score(pair)
    (resolve_ref("fast", trained_copy)[0] / "tokenizer.json").write_text("{}")
    for path in trained_copy.glob("artifacts/candidates/*/*/*"):
        is_student = b'"student"' in (path.parent / "training.json").read_bytes()
        for file in [path] if path.suffix == ".npz" else path.glob("*.onnx") if is_student else []:
            content = file.read_bytes()
            file.write_bytes(content[:-300] + bytes(8) + content[-292:])
    log = pairflow(trained_copy, "train").stderr
    assert "is corrupt" in log and "student: training" in log and "esim: already trained" in log
    assert load("fast", trained_copy).score(pair).equals(before)
    assert "Nothing has changed" in pairflow(trained_copy, "train").stderr
    shutil.rmtree(resolve_ref("champion", trained_copy)[0])
    assert "manifest.json is missing" in dvc_process._find_corrupt_bundle(Workspace(trained_copy))


def test_a_failed_run_tells_prefect_no_text_and_leaves_dvc_sound(trained_copy, monkeypatch):
    (trained_copy / "sitecustomize.py").write_text(FAILS_ON_A_TEXT)
    for variable in [name for name in os.environ if name.startswith("PREFECT_API")]:
        monkeypatch.delenv(variable)
    lock = YAML().load(trained_copy / "dvc.lock")["stages"]["train"]
    with monkeypatch.context() as patched:
        patched.setenv("PYTHONPATH", str(trained_copy))
        done = pairflow(trained_copy, "train", "--candidates", "tfidf", code=1)
    assert "tfidf: FAILED: KeyError: 'my card number'" in done.stderr
    stored = b"".join(p.read_bytes() for p in trained_copy.glob(".pairflow/**/*") if p.is_file())
    assert b"KeyError" in stored and b"my card number" not in stored
    assert YAML().load(trained_copy / "dvc.lock")["stages"]["train"] == lock
    assert "train" in json.loads(dvc(trained_copy, "status", "--json"))
    dvc(trained_copy, "checkout")
    assert {path.name for path in trained_copy.glob("artifacts/train/*")} == set(CANDIDATES)


def test_one_candidate_trains_in_the_commands_own_process(tmp_path):
    prepare_data(small_workspace(tmp_path, pairs=300))
    assert "tfidf: done" in pairflow(tmp_path, "stage", "train", "--debug", "tfidf").stderr
    assert not (tmp_path / "registry").exists() and not (tmp_path / ".pairflow/prefect").exists()


@pytest.fixture
def fingerprinted(tmp_path):
    stages_out_of_date(small_workspace(tmp_path, pairs=100))
    yield tmp_path
    source_hash._read_module.cache_clear()


@pytest.mark.parametrize(
    ("file", "addition", "stages"),
    [
        ("models/architectures/esim.py", "Esim.width = 1", {"train"}),
        ("models/layers/encoders.py", "print()", {"augment", "train"}),
        ("features/surface.py", "print()", {"featurize", "train"}),
        ("text/embedding.py", "learn_vectors = None", {"embed"}),
        ("text/embedding.py", "def unused(): pass", set()),
        ("text/normalise.py", "# from pairflow.cli.score import score", set()),
        ("settings/schedule.py", "print()", set()),
        ("settings/operations.py", "class NightlySettings: pass", set()),
        ("cli/score.py", "print()", set()),
    ],
)
def test_changed_code_reruns_only_the_stages_that_use_it(
    file, addition, stages, fingerprinted, monkeypatch
):
    assert any((CHECKOUT / folder / file).is_file() for folder in ("", "pairflow"))
    read = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda p: read(p) + addition.encode() * p.match(file))
    assert stages_out_of_date(fingerprinted) == stages


def test_docstrings_and_layout_rerun_nothing(fingerprinted, monkeypatch):
    def reworded(path, read=Path.read_bytes):
        if path.suffix != ".py":
            return read(path)
        return b"\n# A comment.\n" + re.sub(rb'(?m)^( *""")(?=[A-Z])', rb"\1Indeed. ", read(path))

    monkeypatch.setattr(Path, "read_bytes", reworded)
    assert not stages_out_of_date(fingerprinted)


def test_a_new_library_reruns_the_stages_that_use_it(fingerprinted, monkeypatch):
    version = source_hash.library_version
    for library in source_hash._reach(tuple(STAGES.values()), ())[1]:
        assert version(library), f"Add the distribution of {library} to _DISTRIBUTIONS"
    monkeypatch.setattr(source_hash, "library_version", lambda n: n != "fasttext" and version(n))
    assert stages_out_of_date(fingerprinted) == {"embed"}


def test_settings_and_files_rerun_only_what_they_bear_on(fingerprinted):
    edit_params(fingerprinted, nightly={"output": "elsewhere"})
    assert not stages_out_of_date(fingerprinted)
    (fingerprinted / "log.txt").write_text("a question\n")
    edit_params(fingerprinted, embed={"corpus": "log.txt"})
    assert stages_out_of_date(fingerprinted) == {"embed", "train"}
    edit_params(fingerprinted, data={"valid": "log.txt"})  # which the corpus must not hold
    assert stages_out_of_date(fingerprinted) == {"split", "embed"}


def test_the_fingerprint_stage_loads_no_heavy_library(fingerprinted):
    command = [sys.executable, "-X", "importtime", SCRIPTS / "pairflow", "stage", "fingerprint"]
    log = subprocess.run(command, cwd=fingerprinted, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in log.stderr.splitlines()}
    assert "pydantic" in imported and not imported & {"pandas", "torch", "mlflow"}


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
