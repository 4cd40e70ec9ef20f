"""Beyond the shared test: each kind of transformer, the frozen encoder, and failures to load."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from stages import prepare_data, train_here
from test_architectures import ALPHABET, job_for, prepare, scores
from tiny_models import save_tiny_model
from workspaces import edit_params

from pairflow import load
from pairflow.errors import PairflowError
from pairflow.models.pretrained.backbone import Backbone
from pairflow.models.pretrained.cross_encoder import CrossEncoder
from pairflow.models.pretrained.loading import load_subwords
from pairflow.models.training.fit import fit_model

PAIRS_TO_SCORE = [("怎么开通花呗", "花呗如何开通"), ("取消订单", "请问发票在哪里修改呢" * 20)]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("pretrained"))


@pytest.mark.parametrize("kind", ["albert", "gpt2"])
def test_other_kinds_train_cut_to_their_first_layer(workspace, kind):
    save_tiny_model(workspace.folder / kind, kind, ALPHABET)
    job = job_for(workspace, "cross_encoder")
    options = job.candidate.model_copy(update={"model": kind, "layers": 1, "epochs": 3})
    job = replace(job, candidate=options)
    assert CrossEncoder.build(job)[0].backbone.transformer.config.num_hidden_layers == 1
    assert job.quality(fit_model(job).model.logits(job.valid.inputs)) > 0.65


@pytest.mark.parametrize("kind", ["bert", "gpt2", "albert"])
def test_lower_layers_learn_more_slowly_unless_all_share_their_weights(kind, tmp_path):
    save_tiny_model(tmp_path, kind, ALPHABET)
    backbone = Backbone(str(tmp_path))
    names = [name for name, _ in backbone.named_parameters() if re.search("query.w|c_attn.w", name)]
    shares = [backbone.rate_share(name) for name in names]
    assert shares == pytest.approx([1] if kind == "albert" else [0.92, 1.08], abs=0.01)


def test_a_bundle_scores_without_the_model_or_its_libraries(tmp_path):
    folder = prepare(tmp_path / "workspace").folder
    candidates = {
        "cross_encoder": {"model": str(folder / "tiny"), "epochs": 0.2},
        "mix": {"epochs": 1},
    }
    edit_params(folder, featurize={"encoder": "tiny"}, train={"candidates": candidates})
    workspace = prepare_data(folder)
    bundles = [workspace.artifacts.bundle(r.name) for r in train_here(workspace).values()]
    shutil.rmtree(folder / "tiny")
    for bundle in bundles:
        assert str(folder) not in (bundle / "manifest.json").read_text("utf-8")
        scorer = load(bundle)
        alone = [scores(scorer, [pair])[0] for pair in PAIRS_TO_SCORE]
        np.testing.assert_allclose(scores(scorer, PAIRS_TO_SCORE), alone, atol=1e-4)
    mix = load(workspace.artifacts.bundle("mix")).bundle
    assert "encoder_cosine" in dict(mix.featurizer.describe(mix.prepare(["花呗"], ["借呗"])))
    code = (
        "import sys, pairflow; sys.modules.update(torch=None, transformers=None);"
        "[pairflow.load(path).score([('a', 'b')]) for path in sys.argv[1:]]"
    )
    subprocess.run([sys.executable, "-c", code, *bundles], check=True)


def test_the_work_shrinks_with_the_machine_but_keeps_the_depth(workspace, monkeypatch):
    monkeypatch.setattr("pairflow.models.pretrained.fine_tuned._WORK_FOR_EACH_CORE", 40)
    job = job_for(workspace, "cross_encoder")
    job = replace(job, candidate=job.candidate.model_copy(update={"epochs": None}))

    def settled(threads, bfloat16):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": bfloat16})
        return CrossEncoder.settle(replace(job, threads=threads, device="cpu"))

    plain, one, many = settled(1, False), settled(1, True), settled(64, True)
    assert plain.epochs < one.epochs < 1 < many.epochs
    assert plain.layers == one.layers == many.layers == 2


def test_markers_and_unknown_characters_stay_text(workspace):
    subwords = load_subwords(str(workspace.folder / "tiny"))
    first, second, marker = subwords.pad([["👍"], ["🙏"], ["[SEP]"]])["pieces"]
    assert first[1] != second[1]
    assert list(marker).count(first[2]) == 1


def test_a_folder_that_holds_no_model_is_explained(workspace):
    job = job_for(workspace, "bi_encoder")
    with pytest.raises(PairflowError, match="cannot be loaded"):
        fit_model(replace(job, candidate=job.candidate.model_copy(update={"model": "reports"})))
