"""Starting from an earlier model."""

import shutil

import numpy as np
import pandas as pd
import pytest
from stages import prepare_data, train_here
from workspaces import CANDIDATES, edit_params, pairflow_here, small_workspace

from pairflow import load
from pairflow.bundles.seen_pairs import seen_by
from pairflow.errors import InputError
from pairflow.flows.setup import start_from
from pairflow.sample import PAIRS
from pairflow.tasks.parts import read_pairs
from pairflow.tasks.training.judged import count_folds
from pairflow.workspace import Workspace

NEW_WORD = "饕餮"


def department(folder, parent):
    """A few pairs that the parent has not seen, some with a word that it does not know."""
    pairs = pd.read_csv(PAIRS, sep="\t")[1200:1500]
    pairs.loc[::5, "text_a"] += NEW_WORD
    pairs[:100].to_csv(folder / "few.csv", index=False)
    pairs[100:].to_csv(folder / "valid.csv", index=False)
    files = "--data", folder / "few.csv", "--valid", folder / "valid.csv"
    pairflow_here(folder / "new", "init", *files, "--preset", "quick", "--from", parent)
    return folder / "new"


def train(folder, candidates):
    edit_params(folder, embed={"size": 16}, train={"candidates": candidates, "folds": 0})
    return train_here(prepare_data(folder))


def test_a_network_goes_on_from_the_parents_weights(trained_copy, tmp_path):
    esim = {"architecture": "esim", "width": 16, "epochs": 2, "adversarial": 0, "pretraining": 0}
    longer = esim | {"epochs": 12, "patience": 12, "learning_rate": 0.01}
    edit_params(trained_copy, train={"candidates": {"esim": longer}})
    train_here(Workspace(trained_copy))
    parent = shutil.copytree(trained_copy / "artifacts/train/esim/bundle", tmp_path / "parent")
    digest, folder = load(parent).bundle.manifest.digest, department(tmp_path, parent)
    assert "parent" in Workspace(folder).settings.train.candidates
    shutil.rmtree(parent)
    results = train(
        folder,
        {
            "still": esim | {"learning_rate": 1e-9},
            "warm": esim,
            "cold": esim | {"from_parent": False},
            "wider": esim | {"width": 18},
            "parent": {},
        },
    )
    artifacts = Workspace(folder).artifacts
    still, whole = (np.load(artifacts.logits(name, "valid")) for name in ("still", "parent"))
    np.testing.assert_allclose(still, whole, atol=1e-4)
    auc = {name: result.valid["auc"] for name, result in results.items()}
    assert auc["warm"] > max(auc["cold"], auc["wider"]) + 0.03

    heir = load(artifacts.bundle("warm"))
    assert heir.bundle.manifest.parent == digest
    assert NEW_WORD[0] in heir.bundle.model.encoding.vocabularies["char"].tokens
    assert seen_by(
        [heir.folder], read_pairs(Workspace(trained_copy).artifacts, "train", augmented=False)
    ).all()


def test_a_format_1_parent_joins_as_it_scores(released, tmp_path):
    parent = released / "bundles" / "ensemble"
    folder = department(tmp_path, parent)
    train(folder, {"parent": {}, "esim": CANDIDATES["esim"], "ensemble": {}})
    joined, valid = load(folder / "artifacts/train/parent/bundle"), tmp_path / "valid.csv"
    ours, theirs = (model.score(valid)["score"] for model in (joined, load(parent)))
    assert abs(ours.corr(theirs, method="spearman")) > 0.999
    assert "rapidfuzz" in (joined.folder / "requirements.txt").read_text()


def test_pairs_that_the_parent_trained_on_judge_nothing(trained, tmp_path):
    small_workspace(tmp_path, pairs=1500)
    params = tmp_path / "params.yaml"
    params.write_text(params.read_text("utf-8").replace("seed: 13", "seed: 14"), "utf-8")
    edit_params(tmp_path, train={"folds": 3})
    start_from(tmp_path, trained)
    workspace = prepare_data(tmp_path)
    valid = read_pairs(workspace.artifacts, "valid")
    assert 0 < len(valid) < len(pd.read_parquet(workspace.artifacts.split_part("valid")))
    assert not seen_by([workspace.parent], valid).any()
    assert count_folds(workspace) == 0


def test_a_parent_that_is_no_model_is_refused(trained_copy, tmp_path):
    said = pairflow_here(tmp_path / "new", "init", "--data", PAIRS, "--from", tmp_path, code=2)
    assert "is not a bundle" in said.stderr and not (tmp_path / "new").exists()
    edit_params(trained_copy, train={"parent": "data/gone"})
    with pytest.raises(InputError, match="there is no folder data/gone"):
        _ = Workspace(trained_copy).parent
