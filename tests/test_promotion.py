import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from workspaces import CANDIDATES, edit_params, pairflow_here

from pairflow import load
from pairflow.bundles.manifest import Manifest
from pairflow.bundles.seen_pairs import save_trained_pairs
from pairflow.errors import InputError, PairflowError
from pairflow.evaluation.gate import decide
from pairflow.evaluation.leaderboard import Result
from pairflow.models.candidates import plan_candidates
from pairflow.pair_tasks.binary import Match
from pairflow.pair_tasks.task import Predictions
from pairflow.registry.history import Event, earlier_versions, took_effect
from pairflow.registry.promotion import promote, rollback
from pairflow.registry.refs import resolve_ref
from pairflow.registry.registry import open_registry
from pairflow.settings.candidates import TrainSettings
from pairflow.tasks.parts import read_pairs, read_table
from pairflow.tasks.training.candidate import run_candidate
from pairflow.tasks.training.register import compare_with, register_winners
from pairflow.workspace import Workspace

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(2, size=2000)
GOOD, POOR = (1 / (1 + np.exp(1 - 2 * LABELS + RANDOM.normal(0, n, 2000))) for n in (1, 3))


def said(scores, threshold):
    return Predictions(Match(), LABELS[: len(scores)], np.arange(len(scores)), scores, threshold)


def variant(workspace, ref, name, *, backwards=False, trained_on=None):
    """A new result in the workspace, made from a registered model."""
    bundle = workspace.artifacts.bundle(name)
    shutil.copytree(resolve_ref(ref, workspace.folder)[0], bundle)
    manifest = Manifest.verify(bundle)
    result = Result.read(workspace.artifacts, original := manifest.name)
    (bundle / "manifest.json").unlink()
    manifest.name = result.name = name
    if backwards:
        logits = np.load(workspace.artifacts.logits(original, "valid"))
        lowest = float(np.quantile(logits, 0.1))  # only these are called the same
        manifest.calibration = {"slope": -1.0, "intercept": lowest, "threshold": 0.5}
    if trained_on:
        save_trained_pairs(trained_on, bundle, None)
    manifest.seal(bundle)
    scores = np.load(workspace.artifacts.scores(original, "valid"))
    if backwards:
        scores = load(bundle).task_scores(read_table(workspace.artifacts, "valid"))
    np.save(workspace.artifacts.scores(name, "valid"), scores)
    result.threshold = manifest.calibration["threshold"]
    return result


def last_event(workspace):
    with open_registry(workspace) as registry:
        return registry.history()[-1]


@pytest.fixture
def workspace(trained_copy):
    return Workspace(trained_copy)


@pytest.mark.parametrize("select_by", ["f1", "accuracy", "auc"])
def test_only_a_model_that_is_no_worse_passes(select_by):
    goal = TrainSettings(select_by=select_by)
    worse = decide(said(POOR, 0.5), said(GOOD, 0.5), goal)
    assert not worse.promote and worse.comparison.metric == select_by
    assert worse.comparison.interval[1] < 0
    assert decide(said(GOOD, 0.5), said(GOOD, 0.5), goal).promote
    assert decide(said(POOR, 0.5), said(GOOD, 0.5), goal, tolerance=0.5).promote
    assert not decide(said(GOOD[:10], 0.5), said(POOR[:10], 0.5), goal).promote


@pytest.mark.parametrize(
    ("constraint", "threshold"),
    [({"wanted_precision": 0.95}, 0.85), ({"wanted_recall": 0.98}, 0.2)],
)
def test_a_constraint_outranks_f1(constraint, threshold):
    goal = TrainSettings(**constraint)
    assert not decide(said(GOOD, threshold), said(GOOD, 0.5), TrainSettings()).promote
    assert decide(said(GOOD, threshold), said(GOOD, 0.5), goal).promote
    assert not decide(said(POOR, threshold), said(GOOD, threshold), goal).promote
    assert decide(said(GOOD, threshold), said(POOR, threshold), goal).promote


@pytest.mark.parametrize(
    ("old", "reviewed", "promoted", "reason"),
    [
        ("slightly worse", "better", True, "clearly better on the reviewed"),
        ("slightly worse", "slightly better", False, "it is worse"),
        ("slightly worse", "better, on few", False, "it is worse"),
        ("worse", "better", False, "it is worse"),
        ("better", "worse", False, "clearly worse on the reviewed"),
        ("better", "slightly worse", True, "no worse"),
    ],
)
def test_the_gate_sees_old_and_reviewed_pairs(old, reviewed, promoted, reason):
    slipped = GOOD.copy()
    slipped[np.flatnonzero(LABELS & (GOOD > 0.5))[:2]] = 0
    scores = {
        "better": (GOOD, POOR),
        "better, on few": (GOOD[:19], 1 - GOOD[:19]),
        "worse": (POOR, GOOD),
        "slightly better": (GOOD, slipped),
        "slightly worse": (slipped, GOOD),
    }
    on_old, on_reviewed = ([said(each, 0.5) for each in scores[key]] for key in (old, reviewed))
    decision = decide(*on_old, TrainSettings(), reviewed=on_reviewed)
    assert decision.promote == promoted and reason in decision.reason


def test_a_worse_model_is_registered_but_not_promoted(workspace, webhook):
    from mlflow import MlflowClient

    before = {alias: load(alias, workspace.folder).version for alias in ("champion", "fast")}
    worse = [variant(workspace, alias, f"worse-{alias}", backwards=True) for alias in before]
    worse[0].architecture = "esim"
    for _ in range(2):  # the same refusal is no news
        register_winners(workspace, worse)
    assert [message["title"] for message in webhook] == [
        "pairflow: version 3 was refused as champion",
        "pairflow: version 4 was refused as fast",
    ]
    assert {alias: load(alias, workspace.folder).version for alias in before} == before
    events = json.loads(pairflow_here(workspace.folder, "models", "history", "--json").stdout)
    assert [event["action"] for event in events] == ["promoted"] * 2 + ["refused"] * 2
    address = f"sqlite:///{workspace.registry / 'mlflow.db'}"
    stored = MlflowClient(address, address).get_model_version("pairflow", events[2]["version"])
    low, high = json.loads(stored.tags["gate.champion"])["gate"]["comparison"]["interval"]
    assert low < high < 0


def test_pairs_that_the_champion_trained_on_are_left_out(workspace):
    valid = read_pairs(workspace.artifacts, "valid")
    for seen in (30, len(valid)):
        name = f"saw-{seen}"
        variant(workspace, "1", name, trained_on=valid.take(np.arange(seen)))
        promote(workspace, workspace.artifacts.bundle(name))
        register_winners(workspace, [variant(workspace, "1", f"after-{seen}")])
        gate = last_event(workspace).gate
        assert gate.promote == (seen == 30)
        assert (gate.comparison.pairs if gate.promote else 0) == len(valid) - seen


def test_an_ensemble_is_judged_on_its_cross_fitted_scores(workspace, webhook):
    result = Result.read(workspace.artifacts, "ensemble")
    bundle = workspace.artifacts.bundle(result.name)
    goal = replace(workspace)
    edit_params(goal.folder, train={"select_by": "auc"}, registry={"tolerance": 1})
    comparison = compare_with(goal, result, bundle, check_speed=False).comparison
    fitted = load(bundle).predict_labelled(read_table(workspace.artifacts, "valid")).measure("auc")
    assert comparison.new == comparison.present == round(result.valid["auc"], 6) != round(fitted, 6)
    register_winners(goal, [variant(workspace, bundle, "blend")])
    (message,) = webhook
    assert "promoted as champion" in message["title"]
    assert f"auc {result.valid['auc']:.3f} against" in message["message"]


def test_a_winner_for_another_task_waits_to_be_promoted_by_hand(workspace, released, capsys):
    promote(workspace, released / "bundles" / "esim-regress")
    register_winners(workspace, [variant(workspace, "1", "matcher")])
    assert load(workspace=workspace.folder).task.name == "regress"
    said = capsys.readouterr().err
    assert "another task, regress" in said and "pairflow models promote 4" in said


def test_a_student_is_the_same_version_whichever_list_its_teacher_came_from(workspace):
    listed = CANDIDATES | {"student": CANDIDATES["student"] | {"learns_from": [*CANDIDATES][:3]}}
    edit_params(workspace.folder, train={"candidates": listed})
    student = plan_candidates(workspace.settings)["student"]
    run_candidate(workspace, "student", student, [*CANDIDATES][:3], threads=1)
    digest = Manifest.verify(workspace.artifacts.bundle("student")).digest
    assert digest == load("fast", workspace.folder).bundle.manifest.digest


def test_a_champion_that_is_too_slow_or_corrupt_gives_way(workspace):
    edit_params(workspace.folder, train={"min_pairs_per_second": 1e9})
    register_winners(replace(workspace), [variant(workspace, "1", "quick", backwards=True)])
    assert "slower" in last_event(workspace).reason
    (resolve_ref("champion", workspace.folder)[0] / "tokenizer.json").write_text("{}")
    register_winners(workspace, [variant(workspace, "1", "sound")])
    assert load(workspace=workspace.folder).bundle.manifest.name == "sound"


def test_a_rollback_restores_the_scores_and_lasts(workspace):
    pairs = read_table(workspace.artifacts, "valid")[["text_a", "text_b"]]
    before = load(workspace=workspace.folder).score(pairs)
    twin = variant(workspace, "1", "twin")
    register_winners(workspace, [twin])
    variant(workspace, "1", "worse", backwards=True)
    pairflow_here(workspace.folder, "models", "promote", workspace.artifacts.bundle("worse"))
    assert not load(workspace=workspace.folder).score(pairs)["score"].equals(before["score"])
    pairflow_here(workspace.folder, "models", "rollback")
    assert load(workspace=workspace.folder).bundle.manifest.name == "twin"
    rollback(workspace)
    register_winners(workspace, [twin])
    assert load(workspace=workspace.folder).score(pairs).equals(before)
    with pytest.raises(InputError, match="no version before 1"):
        rollback(workspace)


def test_a_corrupt_bundle_is_not_promoted(workspace):
    variant(workspace, "1", "broken")
    promote(workspace, workspace.artifacts.bundle("broken"), "fast")
    (resolve_ref("fast", workspace.folder)[0] / "tokenizer.json").write_text("{}")
    with pytest.raises(PairflowError, match="checksum"):
        promote(workspace, "fast")
    assert load(workspace=workspace.folder).version == "1"


def test_an_exported_bundle_scores_without_a_workspace(trained, tmp_path):
    pairflow_here(trained, "models", "export", "champion", tmp_path / "out")
    pair = [("怎么还款", "如何还钱")]
    assert load(tmp_path / "out").score(pair)["score"][0] == load("1", trained).score(pair).score[0]
    assert "not empty" in pairflow_here(trained, "models", "export", "1", tmp_path, code=2).stderr


def test_the_list_names_each_version_or_says_that_there_is_none(workspace):
    first = json.loads(pairflow_here(workspace.folder, "models", "list", "--json").stdout)[0]
    manifest = load(workspace=workspace.folder).bundle.manifest
    assert (first["version"], first["candidate"]) == (1, manifest.name)
    assert first["valid"] == {"f1": manifest.valid["f1"]} and "champion" in first["aliases"]
    shutil.rmtree(workspace.registry)
    assert "pairflow train" in pairflow_here(workspace.folder, "models", "list", code=2).stderr
    assert json.loads(pairflow_here(workspace.folder, "models", "list", "--json").stdout) == []


def test_a_promotion_that_a_kill_cut_short_is_not_history():
    events = [
        Event(action="promoted", alias="champion", version=new, previous=old, reason="")
        for new, old in [(1, None), (2, 1), (3, 1), (4, 3)]
    ]
    kept = took_effect(events, {"champion": 3})
    assert [event.version for event in kept] == [1, 3]
    assert earlier_versions(kept, "champion") == [1]
