"""What holds for every architecture. One is covered by being listed in the catalog."""

import json
import pkgutil
import random
import re
import shutil
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from stages import prepare_data
from tiny_models import save_tiny_model
from workspaces import edit_params

import pairflow
from pairflow.evaluation.leaderboard import Result
from pairflow.flows.setup import init_workspace
from pairflow.models.candidates import complete
from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.model import Examples, Job
from pairflow.models.options import DerivedOptions, FittedOptions, PretrainedOptions
from pairflow.models.stored import trees
from pairflow.models.training.class_weights import ClassWeights
from pairflow.models.training.export import run
from pairflow.models.training.fit import fit_model
from pairflow.tasks.parts import read_examples, read_table, read_task
from pairflow.tasks.training.candidate import run_candidate
from pairflow.text.sequences import hash_texts

SMALL = {"width": 16, "epochs": 4, "batch_size": 32, "learning_rate": 0.01, "trees": 40}
VARIANTS = {name: (name, {}) for name in ARCHITECTURES if name != "parent"} | {
    "k_max": ("dual_cnn", {"pooling": "k_max", "matching": "multiply", "tokens": "pinyin"}),
    "chunk_max": ("mix", {"pooling": "chunk_max", "encoder": "both", "class_weights": "fixed"}),
    "residual": ("shortcut_stacked", {"shortcuts": "residual", "class_weights": "boosted"}),
    "combined": ("esim", {"tokens": "char+pinyin", "encoder": "cnn", "vectors": "random"}),
    "frozen": ("dual_cnn", {"tokens": "word", "vectors": "fasttext", "freeze_vectors": True}),
    "memory": ("mix", {"tokens": "word", "vectors": "composed", "encoder": "memory"}),
    "lean": ("student", {"lean": True}),
    "sparse": ("dual_cnn", {"tokens": "word", "vectors": "sparse"}),
    "pretrained": ("dual_bilstm", {"tokens": "word", "vectors": "pretrained"}),
}
TEACHERS = ["boosted_trees", "dual_cnn"]
THINGS = ["花呗", "借呗", "会员", "发票", "订单", "密码", "快递", "红包", "话费", "车票"]
ACTIONS = ["开通", "关闭", "修改", "查询", "取消", "找回"]
FRAMES = ["怎么{1}{0}", "{0}如何{1}", "请问{0}在哪里{1}呢", "我想{1}一下我的{0}，帮帮忙", "{1}{0}"]
# The test part combines things and actions anew, so that memorised questions are no help there.
TOPICS = {(t, a): (i + j) % 3 for i, t in enumerate(THINGS) for j, a in enumerate(ACTIONS)}
NEW_TOPICS = [topic for topic, third in TOPICS.items() if not third]
TRAINED_TOPICS = [topic for topic, third in TOPICS.items() if third]
HELD_OUT_WORDS = ["quackery", "goosebump"]  # long enough not to occur in weights by chance
ALPHABET = "".join(THINGS + ACTIONS + FRAMES)
ODD = ["👍", "？！。", "啊", "How do I close it?", "魑魅魍魉", "饕餮", "花呗" * 400, "a\ud83d"]


def small_task(count, seed, topics, extra=""):
    """Two questions match when they name the same thing and the same action."""
    generator = random.Random(seed)
    rows = []
    for number in range(count):
        first = generator.choice(topics)
        near = [topic for topic in topics if len({*topic} & {*first}) == 1]
        second = generator.choice([first, generator.choice(near)])
        a, b = (
            frame.format(*topic)
            for frame, topic in zip(generator.sample(FRAMES, 2), (first, second), strict=True)
        )
        rows.append((number, a + extra, b + extra, int(first == second)))
    return pd.DataFrame(rows, columns=["id", "text_a", "text_b", "label"])


def prepare(folder, test_seed=2):
    folder.mkdir(exist_ok=True)
    parts = {
        "train": small_task(900, 0, TRAINED_TOPICS),
        "valid": small_task(200, 1, TRAINED_TOPICS, HELD_OUT_WORDS[0]),
        "test": small_task(200, test_seed, NEW_TOPICS, HELD_OUT_WORDS[1]),
    }
    for part, table in parts.items():
        table.to_csv(folder / f"{part}.csv", index=False)
    vectors = np.random.default_rng(0).normal(size=(len(THINGS), 10))
    pd.DataFrame(vectors, THINGS).to_csv(folder / "vectors.txt", sep=" ", header=False)
    init_workspace(folder, *(str(folder / f"{part}.csv") for part in parts))
    edit_params(
        folder,
        embed={"size": 16, "pretrained": "vectors.txt", "encoder": None}
        | {"composed": True, "sparse": True},
        augment={"shuffle_words": 0.1, "contrasts": 0},
        train={"folds": 0},
    )
    save_tiny_model(folder / "tiny", "bert", ALPHABET)
    return prepare_data(folder)


def candidate_for(workspace, variant):
    architecture, options = VARIANTS[variant]
    small = {
        key: value for key, value in SMALL.items() if key in ARCHITECTURES[architecture].choices
    }
    if architecture == "student":
        small["mined_pairs"] = 1000
    if architecture == "echo_state":
        small["width"] = 64
    if "model" in ARCHITECTURES[architecture].choices:
        small["model"] = "tiny"
    if issubclass(ARCHITECTURES[architecture].options, PretrainedOptions):
        small["learning_rate"] = 1e-4
    return complete(variant, {"architecture": architecture} | small | options, workspace.settings)


def train(workspace, variant):
    candidate = candidate_for(workspace, variant)
    earlier = TEACHERS if isinstance(candidate, DerivedOptions) else []
    earlier = [*earlier, "student"] if variant == "cascade" else earlier
    for teacher in earlier:
        train(workspace, teacher)
    run_candidate(workspace, variant, candidate, earlier, threads=1)
    return Result.read(workspace.artifacts, variant)


def job_for(workspace, variant, record=lambda point: None):
    train, valid = (read_examples(workspace.artifacts, part) for part in ("train", "valid"))
    given = candidate_for(workspace, variant), read_task(workspace.artifacts), train, valid
    return Job(*given, workspace, 1, "cpu", lambda *_: None, record, print, len(train.targets))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("architectures"))


@pytest.fixture(scope="module")
def other_test_part(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("other"), test_seed=3)


@pytest.fixture(scope="module", params=VARIANTS)
def result(request, workspace):
    return train(workspace, request.param)


@pytest.fixture(scope="module")
def scorer(result, workspace, tmp_path_factory):
    """Loaded from a copy of the bundle, away from the workspace."""
    copy = tmp_path_factory.mktemp("bundle") / "copy"
    return pairflow.load(shutil.copytree(workspace.artifacts.bundle(result.name), copy))


@pytest.fixture(scope="module")
def pairs(workspace):
    table = read_table(workspace.artifacts, "test")[:25]
    odd = [(a, b) for a in ODD for b in ("怎么开通花呗", ODD[4]) if a != b]
    return [*zip(table["text_a"], table["text_b"], strict=True), *odd]


def scores(scorer, pairs):
    return scorer.score(pairs)["score"].to_numpy(float)


def test_it_learns_a_rule_that_holds_for_new_questions(result):
    only_a_line_is_fitted = {"bm25": 0.6, "tfidf": 0.6, "untrained_encoder": 0.6, "echo_state": 0.8}
    only_a_line_is_fitted["skip_thought"] = 0.65  # it never sees a mismatch
    assert result.test["auc"] > only_a_line_is_fitted.get(result.name, 0.9)


def test_the_saved_bundle_scores_raw_text_as_training_did(result, scorer, workspace):
    table = read_table(workspace.artifacts, "test")
    expected = np.load(workspace.artifacts.scores(result.name, "test"))
    np.testing.assert_allclose(scores(scorer, table[["text_a", "text_b"]]), expected, atol=1e-4)


def test_a_score_does_not_depend_on_its_batch(scorer, pairs):
    alone = [scores(scorer, [pair])[0] for pair in pairs]
    np.testing.assert_allclose(scores(scorer, pairs), alone, atol=1e-4)


def test_the_order_of_the_questions_does_not_matter(scorer, pairs):
    swapped = [(b, a) for a, b in pairs]
    np.testing.assert_allclose(scores(scorer, pairs), scores(scorer, swapped), atol=1e-5)


def test_the_model_itself_sees_no_difference_that_normalising_removes(scorer):
    """Against a third text, since two equal ones match by rule and never show the model's score."""
    others = ["怎么取消发票", "订单如何查询", "vip发票如何取消"]
    plain, dressed = (
        scores(scorer, [(text, other) for other in others])
        for text in ("vip发票如何取消?", " ＶＩＰ發票如何\u200b取消？")
    )
    np.testing.assert_allclose(plain, dressed, atol=1e-6)
    assert np.ptp(plain) > 0.01


def test_equal_texts_match_even_where_the_model_says_otherwise(workspace):
    bundle = pairflow.load(workspace.artifacts.bundle(train(workspace, "tfidf").name)).bundle
    contrary = replace(bundle, model=replace(bundle.model, line=[0.0, -50.0]))
    texts = contrary.prepare(["ＶＩＰ發票？", "vip发票?"], [" vip发票?", "vip发票"])
    assert contrary.scores(texts).tolist() == [1, 0]


def test_unknown_texts_with_nothing_in_common_do_not_match(result, scorer):
    # An encoder with random weights gives a one-piece text little but its markers' vector.
    is_encoder = result.name in ("bi_encoder", "tuned_encoder", "untrained_encoder")
    emoji = ("👍🎉🐱", "🙏🌧🚗") if is_encoder else ("👍", "🙏")
    assert scorer.score([("魑魅魍魉", "饕餮貔貅"), emoji])["label"].tolist() == [0, 0]


def test_scores_are_calibrated_probabilities_that_decide_the_label(scorer, pairs, workspace):
    scored = scorer.score(pairs)
    assert scored["score"].notna().all()
    assert scored["score"].between(0, 1).all()
    assert (scored["label"] == (scored["score"] >= scorer.threshold)).all()
    valid = read_table(workspace.artifacts, "valid")
    predictions = scorer.predict_labelled(valid)
    chance = np.sqrt(10 * np.mean(predictions.scores * (1 - predictions.scores)) / len(valid))
    assert predictions.measure("calibration_error") < 0.06 + chance  # over its ten bins


def test_the_same_seed_gives_the_same_model_whatever_the_test_part(result, scorer, other_test_part):
    again = train(other_test_part, result.name)
    twin = pairflow.load(other_test_part.artifacts.bundle(again.name)).bundle.manifest
    manifest = scorer.bundle.manifest
    assert twin.data_hashes["test"] != manifest.data_hashes["test"]
    assert twin.calibration == manifest.calibration
    assert twin.checksums | {"MODEL_CARD.md": ""} == manifest.checksums | {"MODEL_CARD.md": ""}


def test_a_bundle_holds_no_pickle_and_no_held_out_text(result, workspace):
    bundle = workspace.artifacts.bundle(result.name)
    files = [path for path in bundle.rglob("*") if path.is_file()]
    assert not [path for path in files if re.match(rb"\x80[\x02-\x05]|PK", path.read_bytes())]
    arrays = [np.load(path, allow_pickle=False) for path in files if path.suffix == ".npy"]
    everything = b"".join(path.read_bytes() for path in files)

    def holds(token):
        """As text, or as the hash by which tables of n-grams know it."""
        spellings = token.encode(), token.encode("utf-32-le"), json.dumps(token).encode()
        (hashed,) = hash_texts([token])
        tables = [array for array in arrays if array.dtype == np.uint64]
        return any(s in everything for s in spellings) or any(hashed in t for t in tables)

    assert holds("发票") or holds("票") or holds("piao")
    assert not any(map(holds, HELD_OUT_WORDS))


def test_only_training_rows_are_augmented(workspace):
    sizes = [len(read_table(workspace.artifacts, part)) for part in ("train", "valid", "test")]
    assert sizes == [990, 200, 200]


@pytest.mark.parametrize(
    "variant", [v for v, (name, _) in VARIANTS.items() if "epochs" in ARCHITECTURES[name].choices]
)
def test_gradients_reach_every_trained_parameter(variant, workspace):
    job = job_for(workspace, variant)
    kind = pkgutil.resolve_name(ARCHITECTURES[job.candidate.architecture].source)
    network, encoding = kind.build(job)
    batch = encoding.batcher(job.train.inputs, kind.input_names()).batch(np.arange(32))
    run(network, batch).exp().sum().backward()
    trained = {name: p for name, p in network.named_parameters() if p.requires_grad}
    assert [name for name, p in trained.items() if p.grad is None or not p.grad.any()] == []
    if getattr(job.candidate, "freeze_vectors", False):
        assert not any("tables" in name for name in trained)
    if variant == "echo_state":
        assert list(trained) == ["read_out.weight", "read_out.bias"]


def test_training_stops_early_and_keeps_the_best_epoch(workspace):
    curve = []
    job = job_for(workspace, "dual_cnn", curve.append)
    # With the validation labels reversed, each epoch of learning looks worse than the last.
    valid = Examples(job.valid.inputs, 1 - job.valid.targets)
    options = job.candidate.model_copy(update={"epochs": 30, "patience": 2})
    job = replace(job, valid=valid, candidate=options)
    model = fit_model(job).model
    assert len(curve) == 3
    kept = job.quality(model.logits(valid.inputs))
    assert kept == pytest.approx(curve[0]["valid_quality"], abs=1e-3)
    assert kept > curve[-1]["valid_quality"] + 0.01


def test_on_macos_lightgbm_trains_and_scores_the_same_in_another_process(workspace, monkeypatch):
    def trained():
        curve = []
        job = job_for(workspace, "boosted_trees", curve.append)
        job = replace(job, candidate=job.candidate.model_copy(update={"trees": 60}))
        return fit_model(job).model.logits(job.valid.inputs).tolist(), curve

    here = trained()
    monkeypatch.setattr(trees, "_IN_ITS_OWN_PROCESS", True)
    monkeypatch.setitem(sys.modules, "lightgbm", None)  # importing it here would now fail
    assert trained() == here and here[1]


def test_a_student_is_kept_while_its_teacher_is_the_same(workspace, capsys):
    train(workspace, "student")
    listed = candidate_for(workspace, "student").model_copy(update={"learns_from": TEACHERS})
    run_candidate(workspace, "listed", listed, TEACHERS, threads=1)
    assert "listed: already trained" in capsys.readouterr().err
    assert Result.read(workspace.artifacts, "listed").options["learns_from"] == TEACHERS


def test_boosting_raises_the_weight_of_the_worse_label_smoothly_up_to_a_cap():
    labels = np.array([0, 0, 0, 1])
    assert (
        ClassWeights(FittedOptions(architecture="esim", class_weights="fixed"), labels).positive
        == 3
    )
    weights, history = (
        ClassWeights(FittedOptions(architecture="esim", class_weights="boosted"), labels),
        [],
    )
    for _ in range(3):
        weights.update(labels, np.full(4, -1.0))
        history.append(weights.positive)
    assert history == [2, 3, 3]
