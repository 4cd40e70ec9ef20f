"""pairflow.train, pairflow.load and the model that they return."""

import json
import os
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from workspaces import edit_params
from workspaces import pairflow as command

import pairflow
from pairflow.errors import InputError
from pairflow.flows.presets import PRESETS
from pairflow.sample import PAIRS
from pairflow.workspace import Workspace

LABELLED = pd.read_csv(PAIRS, sep="\t")
FAQ = ["怎么关闭花呗", "怎么开通花呗", "如何修改登录密码"]


@pytest.fixture(scope="module")
def model(released):
    return pairflow.load("fast", released / "workspace")


def test_the_manual_s_examples_run_and_leave_the_process_as_it_was(
    tmp_path, monkeypatch, prefect_api
):
    page = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    changes, names, before = [], {}, dict(os.environ)
    watched = ["os.chdir", "os.putenv", "os.unsetenv"]
    sys.addaudithook(lambda event, given: event in watched and changes.append((event, given)))
    first, *others = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    training, rest = first.split("\nprint(", 1)
    exec(training, names)
    watched.clear()
    assert os.environ == before
    assert [change for change in changes if "KMP_" not in str(change)] == []
    for example in [f"print({rest}", *others]:
        exec(example, names)
    assert names["metrics"]["auc"] > 0.7 and len(pd.read_parquet("scores.parquet")) == 200
    again = pairflow.train(LABELLED[:1500], "my-model", candidates=["boosted_trees"])
    records = sorted(Path("my-model/.pairflow/train-runs").iterdir())
    assert [bool(json.loads(path.read_bytes())["stages"]) for path in records] == [1, 0, 0]
    assert again.version == names["model"].version == "1"


def test_a_stage_s_refusal_reaches_the_caller_and_other_data_is_taken_next(tmp_path, webhook):
    with pytest.raises(InputError, match="Both classes are needed"):
        pairflow.train([("怎么还款", "如何还钱", 0), ("怎么开通", "如何开通呢", 0)], tmp_path)
    assert [message["title"] for message in webhook] == ["pairflow: training failed"]
    edit_params(tmp_path, split={"valid_fraction": 0.2})
    with pytest.raises(InputError, match="has 0 pairs labelled same"):
        pairflow.train(LABELLED[LABELLED["label"] == 0], tmp_path, preset="quick")
    settings = Workspace(tmp_path).settings
    assert settings.split.valid_fraction == 0.2 and [*settings.train.candidates] == [
        *PRESETS["quick"]["train"]["candidates"]
    ]
    assert len(list(tmp_path.glob("data/*"))) == 2
    with pytest.raises(InputError, match="workspace for match"):
        pairflow.train(LABELLED, tmp_path, task="rank")


def test_a_frame_a_list_and_a_file_give_the_same(model, tmp_path):
    frame = LABELLED[:200].drop(columns="id")
    frame.to_csv(path := tmp_path / "pairs.csv", index=False)
    triples = list(frame.itertuples(index=False))
    for given in ([row[:2] for row in triples], path, str(path)):
        pd.testing.assert_frame_equal(model.score(given), model.score(frame))
    metrics = model.evaluate(frame)
    assert metrics == model.evaluate(triples) == model.evaluate(path)
    assert metrics == model.evaluate(frame.assign(label=1 - frame["label"]), positive_label=0)
    assert metrics["recall"] == model.score(frame)["label"][frame["label"] == 1].mean()


def test_search_and_deduplicate_give_the_rows_of_the_command(model, released, tmp_path):
    asked = ["花呗怎么关掉", "花呗怎么关掉呢", "登录密码在哪改"]
    for name, texts in {"asked.txt": asked, "faq.txt": FAQ}.items():
        (tmp_path / name).write_text("\n".join(texts), encoding="utf-8")
    files, output = (tmp_path / "asked.txt", tmp_path / "faq.txt"), tmp_path / "out.parquet"
    match = released / "workspace", "match", files[0], output, "--model", "fast"
    command(*match, "--faq", files[1], "--top", 2)
    expected = pd.read_parquet(output)
    frames = pd.DataFrame({"问题": asked}), pd.DataFrame({"question": FAQ})
    for given in ((asked, FAQ), (files[0], str(files[1])), frames, (pd.Series(asked), FAQ)):
        pd.testing.assert_frame_equal(model.search(*given, top=2), expected)
    pd.testing.assert_frame_equal(model.search(asked[0], FAQ, top=2), expected[:2])
    command(*match)
    for given in (asked, str(files[0]), frames[0]):
        pd.testing.assert_frame_equal(model.deduplicate(given), pd.read_parquet(output))


def test_a_question_never_opens_a_file(model, tmp_path):
    (secret := tmp_path / "secret").write_text("怎么关闭花呗\n", encoding="utf-8")
    assert set(model.search(str(secret), FAQ)["question"]) == {str(secret)}


def test_a_saved_model_scores_the_same_wherever_the_process_goes(released, tmp_path, monkeypatch):
    monkeypatch.chdir(released)
    model = pairflow.load("bundles/student")
    os.chdir(tmp_path)
    model.save("copy")
    pair = [("怎么还款", "如何还钱")]
    pd.testing.assert_frame_equal(pairflow.load("copy").score(pair), model.score(pair))
    assert list(model.explain(*pair[0])) == ["word", "question", "effect"]
    assert len(repr(model)) < 80


@pytest.mark.parametrize(
    "call",
    [
        "model.score(7)",
        "model.score(None)",
        "model.score('怎么还款')",
        "model.score(('怎么还款', '如何还钱'))",
        "model.score([(['怎么'], ['如何'])])",
        "model.score([('怎么还款', '如何还钱')], colums=3)",
        "model.evaluate([('怎么还款', '如何还钱')])",
        "model.evaluate(LABELLED.drop(columns='label'))",
        "model.explain('怎么还款', None)",
        "model.explain(['怎么还款'], ['如何还钱'])",
        "model.search(3, FAQ)",
        "model.search('怎么还款', None)",
        "model.search('怎么还款', '怎么关闭花呗')",
        "model.search('怎么还款', ['怎么关闭花呗', ' '])",
        "model.search('questions.csv', FAQ)",
        "model.search([('怎么', '还款')], FAQ)",
        "model.search('怎么还款', FAQ, top=0)",
        "model.search('怎么还款', FAQ, top='3')",
        "model.deduplicate('怎么还款')",
        "model.deduplicate({'a': 1})",
        "model.save(3)",
        "pairflow.load(['fast'])",
        "pairflow.train(3)",
        "pairflow.train(LABELLED, workspace=None)",
        "pairflow.train(LABELLED, task=['match'])",
        "pairflow.train(LABELLED, preset='slow')",
        "pairflow.train(LABELLED, candidates=3)",
        "pairflow.train(LABELLED, candidates=['no such'])",
    ],
)
def test_a_wrong_argument_is_an_input_error(call, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        eval(call)
