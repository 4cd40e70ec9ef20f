"""The lexicon, the pretrained teacher and the cascade, with a miniature encoder."""

import itertools
import json
import shutil
import socket
from dataclasses import replace

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from stages import prepare_data, train_here
from test_architectures import ALPHABET, ODD, SMALL, job_for, prepare, scores
from tiny_models import save_tiny_model
from workspaces import edit_params, pairflow_here

from pairflow import load
from pairflow.errors import PairflowError
from pairflow.evaluation.leaderboard import read_entries
from pairflow.features.inputs import Inputs
from pairflow.models.candidates import plan_candidates
from pairflow.models.pretrained import lexicon as distilling
from pairflow.models.pretrained.bi_encoder import BiEncoder
from pairflow.models.stored.cosine import TokenCosine
from pairflow.models.training import folds, loop
from pairflow.tasks.parts import read_examples, read_table
from pairflow.tasks.stages import embed, fingerprint
from pairflow.tasks.training import candidate as making
from pairflow.tasks.training.rounds import start_run
from pairflow.text.lexicon import Lexicon
from pairflow.text.pairs import Texts
from pairflow.text.tokenizer import Tokenizer
from pairflow.workspace import Workspace

WORDS = ["花呗", "还款", "呗还", "信用卡", "信用", "花", "呗", "被", "还", "charge"]
TINY = {name: SMALL[name] for name in ("width", "epochs", "learning_rate")}
CANDIDATES = {
    "esim": TINY | {"pretraining": 0.2, "adversarial": 0},
    "boosted_trees": {"trees": 20},
    "bi_encoder": {"trained_layers": 1, "epochs": 2, "learning_rate": 1e-4, "batch_size": 32}
    | {"average_folds": True},
    "untrained_encoder": {},
    "ensemble": {},
    "student": TINY | {"mined_pairs": 1000},
    "cascade": {"unsure": 0.25},
}


def read(text):
    index = Lexicon.of(WORDS, np.eye(len(WORDS))).index
    return index, index.read(Texts([text, "卡"], Tokenizer()).tokens("char"))[:-1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("花呗还款", ["花呗", "花呗", "还款", "还款"]),
        ("信用卡", ["信用卡"] * 3),
        ("还信用", ["还", "信用", "信用"]),  # a word does not run on into the next text
        ("charged", ["charge"]),
    ],
)
def test_a_character_gets_its_longest_word_and_then_its_commonest(text, words):
    assert [WORDS[row] for row in read(text)[1][:, 0]] == words


def test_unknown_tokens_and_numbers_look_unlike_each_other_but_homophones_sound_alike():
    lexicon = Lexicon.of(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 96)))
    vectors = lexicon.word_vectors(["👍", "👎", "200", "2000", "안녕"])
    assert np.abs(vectors @ vectors.T - np.eye(5)).max() < 0.5
    index, rows = read("呗被花")
    first, second, third = index.sounds[rows[:, 1]]
    assert first == second != third


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = prepare(tmp_path_factory.mktemp("lexicon")).folder
    edit_params(
        folder,
        embed={"encoder": "tiny"},
        augment={"contrasts": None, "shuffle_words": 0},
        train={"candidates": CANDIDATES, "folds": 2},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distilling, "_CHINESE_WORDS", 300)
        workspace = prepare_data(folder)
    train_here(workspace)
    return workspace


@pytest.fixture
def copy(workspace, tmp_path):
    return shutil.copytree(workspace.folder, tmp_path / "copy")


def test_every_bundle_scores_alone_as_in_a_batch_and_as_in_training(workspace, copy):
    shutil.rmtree(copy / "tiny")
    table = read_table(workspace.artifacts, "test")
    pairs = [*zip(table["text_a"][:30], table["text_b"], strict=False), *itertools.pairwise(ODD)]
    for name in CANDIDATES:
        scorer = load(Workspace(copy).artifacts.bundle(name))
        together = scores(scorer, pairs)
        fresh = load(Workspace(copy).artifacts.bundle(name))  # it remembers no text's vector
        alone = [scores(fresh, [pair[::-1]])[0] for pair in pairs]
        np.testing.assert_allclose(together, alone, atol=1e-4, err_msg=name)
        trained = np.load(workspace.artifacts.scores(name, "test"))
        np.testing.assert_allclose(together[:30], trained[:30], atol=1e-4, err_msg=name)
    files = load("fast", copy).bundle.manifest.checksums
    assert "model/lexicon-keys.npy" in files and not [f for f in files if "subwords" in f]
    trees = load(workspace.artifacts.bundle("boosted_trees")).bundle
    assert "lexicon-word_cosine" in dict(trees.featurizer.describe(trees.prepare(["花"], ["票"])))


def test_the_cascade_asks_its_slow_model_only_about_the_unsure_pairs(workspace):
    cascade, asked = load(workspace.artifacts.bundle("cascade")).bundle.model, []

    class Spy:
        def logits(self, inputs):
            asked.append(len(inputs))
            return cascade.slow.logits(inputs)

    valid = read_examples(workspace.artifacts, "valid").inputs
    logits = replace(cascade, slow=Spy()).logits(valid)
    first = cascade.handover.fast.rescale(cascade.fast.logits(valid))
    assert 0.2 * len(valid) <= sum(asked) == (logits != first).sum() <= 0.26 * len(valid)


def test_the_encoder_is_in_int8_and_reads_each_text_once(workspace, monkeypatch):
    model = load(workspace.artifacts.bundle("bi_encoder")).bundle.model
    assert model.encoder.graph._is_quantised
    pairs, read = read_examples(workspace.artifacts, "test").inputs.pairs, []
    encode = type(model.encoder)._encode
    monkeypatch.setattr(type(model.encoder), "_encode", lambda *a: read.extend(a[1]) or encode(*a))
    for chunk in pairs.chunks(20):
        model.logits(Inputs(chunk))
    assert sorted(read) == sorted(pairs.texts.texts)


def test_few_pairs_are_ranked_by_cross_validation_and_only_quick_models_win(workspace):
    entries = {entry.name: entry for entry in read_entries(workspace)}
    heavy = {name for name, entry in entries.items() if entry.is_heavy} - {"cascade"}
    assert heavy >= {"bi_encoder", "untrained_encoder"}
    assert not any(entries[name].can_win for name in heavy)
    running = [e.cross_validated["f1"] for e in entries.values() if e.can_win and e.cross_validated]
    assert running == sorted(running, reverse=True) and next(iter(entries.values())).cross_validated
    assert not entries["student"].cross_validated
    shown = pairflow_here(workspace.folder, "leaderboard").stdout
    assert "best by cross-validated f1" in shown and "clearly beats the untrained encoder" in shown


def test_no_fold_trains_on_its_own_pairs_or_what_was_made_from_them(workspace, monkeypatch):
    table, trained_on = read_table(workspace.artifacts, "train"), []
    job = replace(job_for(workspace, "tfidf"), labelled=int((~table["augmented"]).sum()))
    job = replace(job, train=replace(job.train, targets=table["source"].to_numpy()))

    class Memory:
        def __init__(self, job):
            self.model = self
            trained_on.append(set(job.train.targets))

        def logits(self, inputs):
            return np.full(len(inputs), len(trained_on) - 1)

    monkeypatch.setattr(folds, "fit_once", Memory)
    monkeypatch.setattr(folds, "fit_model", lambda job: job)
    fold_of = folds.cross_validate(job, table["source"].to_numpy(), 3)[1]
    assert table["augmented"].any() and set(fold_of) == {0, 1, 2}
    for fold, sources in enumerate(trained_on):
        assert sources == set(np.flatnonzero(fold_of != fold))


def test_averaged_folds_train_no_further_model(workspace, monkeypatch):
    job, networks = job_for(workspace, "bi_encoder"), []
    job = replace(job, candidate=job.candidate.with_values({"average_folds": True, "epochs": 0.3}))
    optimise = loop._optimise
    monkeypatch.setattr(
        loop, "_optimise", lambda *a, **k: networks.append(a[0]) or optimise(*a, **k)
    )
    monkeypatch.setattr(BiEncoder, "export", lambda kept, *_: networks.append(kept) or TokenCosine)
    folds.cross_validate(job, np.arange(job.labelled), 2)
    for first, second, kept in zip(*(each.parameters() for each in networks), strict=True):
        torch.testing.assert_close(kept, (first + second) / 2)
    assert not networks[0].head.by_vectors.weight.equal(networks[1].head.by_vectors.weight)


def test_a_student_that_is_too_sure_of_itself_is_calibrated_by_its_teacher(copy, monkeypatch):
    workspace, read_fitted = Workspace(copy), making._read_fitted
    before = np.load(workspace.artifacts.scores("student", "test"))

    def too_sure(*given):
        made = read_fitted(*given)
        return replace(made, logits={part: 3 * each - 1 for part, each in made.logits.items()})

    monkeypatch.setattr(making, "_read_fitted", too_sure)
    student = plan_candidates(workspace.settings)["student"]
    making.run_candidate(workspace, "student", student, list(CANDIDATES)[:5], threads=1)
    after = np.load(workspace.artifacts.scores("student", "test"))
    np.testing.assert_allclose(after, before, atol=0.01)


def test_the_general_part_is_built_once_and_again_if_damaged_or_changed(copy, monkeypatch, capsys):
    monkeypatch.setattr(distilling, "_CHINESE_WORDS", 300)
    before = Lexicon.load(Workspace(copy).artifacts.vectors)

    def builds():
        embed.run(Workspace(copy))
        return "Building the general lexicon" in capsys.readouterr().err

    assert not builds()
    for path in (distilling.cache_folder() / "lexicons").iterdir():
        path.write_bytes(path.read_bytes()[:1000])
    assert builds()
    assert (Lexicon.load(Workspace(copy).artifacts.vectors).vectors == before.vectors).all()
    save_tiny_model(copy / "tiny", "bert", ALPHABET + "新")
    assert builds()


def test_without_the_hub_the_rest_is_trained_and_the_lexicon_is_tried_again(
    copy, monkeypatch, capsys
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        template = (
            f"http://127.0.0.1:{closed.getsockname()[1]}/" + "{repo_id}/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        edit_params(copy, embed={"encoder": "auto"})
        workspace = Workspace(copy)

        def stage_print():
            fingerprint.run(workspace)
            return json.loads((workspace.artifacts.fingerprints / "embed.json").read_bytes())

        before = stage_print()
        embed.run(workspace)
    assert "goes on without the lexicon" in capsys.readouterr().err
    assert not Lexicon.load(workspace.artifacts.vectors)
    assert before != stage_print() == stage_print()
    edit_params(copy, embed={"encoder": "reports"})
    with pytest.raises(PairflowError, match="cannot be loaded"):  # a wrong folder will not mend
        embed.run(Workspace(copy))


def test_a_candidate_is_left_out_of_data_that_is_too_large_for_it(copy, capsys):
    edit_params(copy, train={"candidates": {"mix": {}, "bi_encoder": {"most_pairs": 899}}})
    assert list(start_run(Workspace(copy))) == ["mix"]
    assert "bi_encoder: left out" in capsys.readouterr().err
    edit_params(copy, train={"candidates": {"mix": {}, "bi_encoder": {"most_pairs": 900}}})
    assert len(start_run(Workspace(copy))) == 2


def test_held_out_scoring_can_be_capped(copy):
    edit_params(copy, split={"most_scored": 120}, embed={"encoder": None})
    artifacts = prepare_data(copy).artifacts
    assert [len(read_table(artifacts, part)) for part in ("valid", "test")] == [120, 120]
