"""Training from an FAQ, and finding candidates by their meaning."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stages import prepare_data, train_here
from test_architectures import ALPHABET, FRAMES, TOPICS, small_task
from tiny_models import save_tiny_model
from workspaces import edit_params, pairflow_here

import pairflow
from pairflow.data.faq import read_faq
from pairflow.errors import InputError
from pairflow.flows import setup
from pairflow.flows.setup import init_workspace
from pairflow.metrics.calibration import sigmoid
from pairflow.pair_tasks.rank import FaqMatch
from pairflow.pair_tasks.task import Predictions
from pairflow.settings.candidates import TrainSettings
from pairflow.splitting import wordings as splitting
from pairflow.splitting.ledger import TRAIN, VALID, Ledger
from pairflow.tasks.parts import read_table
from pairflow.tasks.training.judged import Judged
from pairflow.workspace import Workspace

ENTRIES = {f"topic_{n}": topic for n, topic in enumerate(list(TOPICS)[:30])}
SMALL = {"small_encoder": {"width": 32, "epochs": 10, "batch_size": 32}}


def intents(frames=FRAMES):
    return {name: [frame.format(*topic) for frame in frames] for name, topic in ENTRIES.items()}


def write_intents(path, listed):
    rows = [(text, name) for name, texts in listed.items() for text in texts]
    pd.DataFrame(rows, columns=["question", "intent"]).to_csv(path, index=False)
    return str(path)


def write_pairs(path, table):
    table.to_csv(path, index=False)
    return str(path)


def texts_of(workspace, part):
    table = read_table(workspace.artifacts, part)
    return {*table["text_a"], *table["text_b"]}


def test_one_call_trains_from_a_dict_and_answers_new_wordings(tmp_path, monkeypatch):
    # Other tests go through DVC and Prefect, which take a minute and know nothing of FAQs.
    monkeypatch.setattr(setup, "reproduce", lambda made, _: train_here(prepare_data(made.folder)))
    model = pairflow.train(faq=intents(), workspace=tmp_path / "faq", preset="quick")
    asked = [f"麻烦帮我{action}{thing}吧" for thing, action in ENTRIES.values()]
    found = model.search(asked, intents(), top=1)
    assert (found["entry"] == list(ENTRIES)).mean() > 0.9
    assert model.search("今天天气好热啊", intents(), top=1)["label"].fillna(0).tolist() == [0]
    assert model.version == pairflow.load("fast", tmp_path / "faq").version
    assert "top_1" in pairflow_here(tmp_path / "faq", "leaderboard").stdout
    assert "首位命中率" in (tmp_path / "faq/reports/report.html").read_text(encoding="utf-8")


def test_a_grown_faq_keeps_its_held_out_wordings_and_passes_the_gate(tmp_path, capsys):
    faq = write_intents(tmp_path / "faq.csv", intents(FRAMES[:4]))
    test = write_intents(tmp_path / "test.csv", intents(["帮我{1}{0}吧"]) | {"other": ["天气如何"]})
    save_tiny_model(tmp_path / "tiny", "bert", ALPHABET)
    candidates = SMALL | {"tuned_encoder": {"model": "tiny", "epochs": 1}}
    init_workspace(tmp_path, faq=faq, test=test, candidates=candidates)
    workspace = prepare_data(tmp_path)
    asked = set(read_table(workspace.artifacts, "valid")["text_a"])
    assert len(asked) == 30 and not asked & texts_of(workspace, "train")
    first = train_here(workspace)
    assert list(first) == ["tuned_encoder", "small_encoder"]
    assert first["small_encoder"].test["top_1"] > 0.8
    assert len(pd.read_parquet(workspace.reports / "validation.parquet")) == 60

    write_intents(tmp_path / "faq.csv", intents())
    workspace = prepare_data(tmp_path)
    assert set(read_table(workspace.artifacts, "valid")["text_a"]) == asked
    capsys.readouterr()
    train_here(workspace)
    assert "top_1" in capsys.readouterr().err.partition("champion")[2].partition("against")[0]


def test_pairs_that_all_match_are_an_faq(tmp_path):
    rows = [(texts[0], other, 1) for texts in intents().values() for other in texts[1:]]
    data = write_pairs(tmp_path / "pairs.csv", pd.DataFrame(rows, columns=["q1", "q2", "label"]))
    pairflow_here(tmp_path, "init", "--data", data, "--preset", "quick")
    settings = Workspace(tmp_path).settings
    assert (settings.task, settings.data.train, settings.data.faq) == ("faq", None, "pairs.csv")
    assert read_table(prepare_data(tmp_path).artifacts, "valid")["id"].nunique() == 30


@pytest.mark.parametrize(("frames", "task"), [(FRAMES, "faq"), (FRAMES[:2], "match")])
def test_beside_pairs_no_held_out_question_is_trained_on(tmp_path, frames, task):
    pairs = small_task(300, 0, list(TOPICS))
    pairs["text_b"] += pairs["id"].map(" 第{}次".format)
    data = write_pairs(tmp_path / "pairs.csv", pairs)
    faq = write_intents(tmp_path / "faq.csv", intents(frames))
    workspace = init_workspace(tmp_path, data, faq=faq, candidates=SMALL)
    assert workspace.settings.task == task
    edit_params(tmp_path, augment={"contrasts": 0})
    train = read_table(prepare_data(tmp_path).artifacts, "train")
    asked = set(read_table(workspace.artifacts, "valid")["text_a"])
    assert asked and not asked & texts_of(workspace, "train")
    assert 0 < train["id"].str.startswith("topic").mean() < 1


def test_what_cannot_be_trained_on_is_refused_with_the_way_out(tmp_path):
    faq = write_intents(tmp_path / "faq.csv", intents(FRAMES[:1]))
    assert "--model base" in pairflow_here(tmp_path, "init", "--faq", faq, code=2).stderr
    assert "--faq FILE" in pairflow_here(tmp_path, "init", code=2).stderr
    faq = write_intents(tmp_path / "faq.csv", intents())
    with pytest.raises(InputError, match=r"needs a file in data\.train"):
        init_workspace(tmp_path, faq=faq, task="regress")
    assert not (tmp_path / "params.yaml").exists()


def test_a_wording_of_two_entries_is_named_and_left_out(tmp_path, capsys):
    listed = intents()
    listed["topic_1"].append(shared := listed["topic_0"][2])
    init_workspace(tmp_path, faq=write_intents(tmp_path / "faq.csv", listed), candidates=SMALL)
    workspace = prepare_data(tmp_path)
    assert "One is in topic_0 and topic_1" in capsys.readouterr().err
    assert shared not in texts_of(workspace, "train") | texts_of(workspace, "valid")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 9), min_size=2, max_size=40), st.integers(0, 9))
def test_wordings_stay_in_their_parts_and_pairs_follow_their_entries(sizes, seed):
    listed = {f"e_{e}": [f"w{n} of e{e}" for n in range(size + 1)] for e, size in enumerate(sizes)}
    every = splitting.list_wordings(read_faq(listed))
    earlier = every[every["entry"].duplicated(keep="last")].reset_index(drop=True)
    parts, ledger = splitting.place_wordings(earlier, (0.2, 0.1), seed, Ledger())
    later, grown = splitting.place_wordings(every, (0.2, 0.1), seed, ledger)
    assert (grown.look_up(earlier["key"].to_numpy()) == parts).all()
    known = every[later == TRAIN]
    assert known["entry"].nunique() == len(sizes)
    pairs = splitting.training_pairs(known, seed)
    entry_a, entry_b = (pairs[side].str.split().str[-1] for side in ("text_a", "text_b"))
    assert ((entry_a == entry_b) == pairs["label"]).all()
    mismatches = pairs[pairs["label"] == 0]
    assert {*mismatches["text_a"], *mismatches["text_b"]} == set(known["text"])


def test_in_a_large_faq_a_question_still_meets_its_own_entry(monkeypatch):
    monkeypatch.setattr(splitting, "_HELD_OUT_PAIRS", 10)
    generator = random.Random(0)
    listed = {f"e_{e}": [f"q{generator.random()}" for _ in range(4)] for e in range(200)}
    every = splitting.list_wordings(read_faq(listed))
    parts, _ = splitting.place_wordings(every, (0.1, 0), 0, Ledger())
    pairs = splitting.held_out_pairs(every[parts == VALID], every[parts == TRAIN], 0)
    assert (pairs.groupby("text_a")["label"].nunique() == 2).all()
    assert pairs["text_a"].nunique() == 80 and len(pairs) < 80 * 60


def test_a_question_is_judged_by_its_best_right_and_best_wrong_wording():
    questions, targets = np.repeat([7, 3], 4), np.array([1, 1, 0, 0, 0, 1, 0, 0.0])
    scores = np.array([0.2, 0.9, 0.8, 0.1, 0.3, 0.6, 0.6, 0.5])
    judged = Predictions(FaqMatch(), targets, questions, scores, 0.7).deciding()
    assert judged.scores.tolist() == [0.6, 0.6, 0.8, 0.9]
    assert judged.measure("top_1") == 0.5  # a tie is no hit


def test_a_student_finds_by_meaning_what_shares_no_spelling(tmp_path):
    generator, things = random.Random(0), "abcdefghijkl"
    rows = [(a, generator.choice([a, generator.choice(things)])) for a in things * 40]
    rows = [(f"{a}aa n{n}x", f"{b}bb m{n}y", int(a == b)) for n, (a, b) in enumerate(rows)]
    table = pd.DataFrame(rows, columns=["text_a", "text_b", "label"])
    valid = write_pairs(tmp_path / "1.csv", table[:100])
    train = write_pairs(tmp_path / "0.csv", table[100:])
    student = {"width": 16, "mined_pairs": 2000, "batch_size": 32}
    init_workspace(tmp_path, train, valid, candidates=SMALL | {"student": student})
    edit_params(tmp_path, train={"folds": 0}, augment={"contrasts": 0})
    train_here(prepare_data(tmp_path))
    pairflow.load(Workspace(tmp_path).artifacts.bundle("student")).save(tmp_path / "copy")
    model = pairflow.load(tmp_path / "copy")
    faq = [f"{b}bb m999y" for b in things]
    found = model.search([f"{a}aa n888x" for a in things], faq, 1, candidates=1)
    assert found["match"].tolist() == faq
    files = json.loads((tmp_path / "copy/manifest.json").read_bytes())["checksums"]
    assert "retriever/encoder.onnx" in files


def test_calibration_keeps_the_order_of_a_model_that_is_mostly_wrong():
    """Each question's right wording comes second of ten, just behind a wrong one."""
    logits = np.tile(np.linspace(2, -2, 10), 30) + np.repeat(np.linspace(0, 0.3, 30), 10)
    targets, questions = np.tile(np.arange(10) == 1, 30).astype(float), np.arange(300) // 10
    judged = Judged(FaqMatch(), targets, np.zeros(300, bool), questions, 300)
    scores = sigmoid(judged.calibrate(logits, TrainSettings()).rescale(logits))
    assert (np.diff(scores.reshape(30, 10)) < 0).all()
    assert scores.reshape(30, 10)[:, :2].mean() == pytest.approx(0.5, abs=0.02)
