"""What users stored with the first release opens whole, and scores as it did."""

import json
import zipfile

import pandas as pd
import pytest
from format_1 import ARCHIVE
from workspaces import pairflow, pairflow_here

from pairflow import load
from pairflow.scoring.files import score_file
from pairflow.scoring.manifests import list_manifests, list_runs
from pairflow.workspace import Workspace

BUNDLES = sorted(path.name for path in zipfile.Path(ARCHIVE, "bundles/").iterdir())


def assert_scores_as_released(model, released, name, output):
    score_file(model, str(released / "pairs.tsv"), str(output))
    expected, got = (
        pd.read_json(path, lines=True, dtype={"id": str, "model_version": str})
        for path in (released / "expected" / f"{name}.jsonl", output)
    )
    assert expected["score"].std() > 0.01  # or any model would pass
    pd.testing.assert_frame_equal(got, expected, check_exact=False, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", BUNDLES)
def test_a_bundle_keeps_its_scores_and_its_name(name, released, tmp_path):
    model = load(released / "bundles" / name)
    assert_scores_as_released(model, released, name, tmp_path / "scores.jsonl")


@pytest.mark.parametrize("alias", ["champion", "fast"])
def test_an_alias_keeps_its_model(alias, released, released_workspace, tmp_path):
    model = load(alias, released_workspace)
    assert_scores_as_released(model, released, alias, tmp_path / "scores.jsonl")


def test_the_history_is_whole_and_a_stored_bundle_is_not_registered_again(released_workspace):
    def listed(what):
        return json.loads(pairflow_here(released_workspace, "models", what, "--json").stdout)

    assert [(event["action"], event["alias"], event["version"]) for event in listed("history")] == [
        ("promoted", "champion", 1),
        ("promoted", "fast", 2),
        ("refused", "champion", 3),
        ("promoted", "champion", 3),
        ("rolled back", "champion", 1),
    ]
    second = released_workspace / "registry" / listed("list")[1]["source"]
    assert "version 2" in pairflow_here(released_workspace, "models", "promote", second).stderr


def test_scored_files_are_not_scored_again(released_workspace, prefect_api):
    workspace, scores = Workspace.open(released_workspace), released_workspace / "scores"

    def records():
        return {m.input: (m.run, m.rows, m.errors) for m in list_manifests(workspace)}

    before, rows = records(), pd.read_parquet(scores).set_index("id")
    assert [(run.files, run.rows) for run in list_runs(workspace)] == [(3, 150), (0, 0)]
    run = json.loads(pairflow(released_workspace, "nightly", "--json").stdout)
    assert (run["files"], run["unchanged"]) == (0, 4)
    assert records() == before
    after = pd.read_parquet(scores).set_index("id")
    pd.testing.assert_frame_equal(after.loc[rows.index, rows.columns], rows)
    # The model's digest is the stored one, so only the file that failed is taken again.
    run = json.loads(pairflow(released_workspace, "nightly", "--rescore", "--json", code=1).stdout)
    assert (run["files"], list(run["failures"])) == (0, ["one-column.txt"])


def test_the_workspace_reports_and_trains_on_in_the_same_parts(released_workspace, prefect_api):
    board = json.loads(pairflow_here(released_workspace, "leaderboard", "--json").stdout)
    assert {entry["name"] for entry in board} == {"esim", "boosted_trees", "ensemble", "student"}
    pairflow_here(released_workspace, "report")
    (ledger,) = (released_workspace / "artifacts" / "ledger").iterdir()
    questions = pd.read_parquet(ledger)["part"]
    pairs = json.loads((released_workspace / "reports" / "split.json").read_bytes())["pairs"]
    pairflow(released_workspace, "train", "--candidates", "boosted_trees")
    assert pd.read_parquet(ledger)["part"].equals(questions)
    now = json.loads((released_workspace / "reports" / "split.json").read_bytes())["pairs"]
    assert now == pairs
