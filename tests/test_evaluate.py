"""What `evaluate` says beside its metrics, and the warning about unlike files."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import pairflow
from pairflow.cli.app import app
from pairflow.errors import InputError
from pairflow.pair_tasks.binary import Match
from pairflow.pair_tasks.task import Predictions
from pairflow.sample import PAIRS
from pairflow.scoring import evaluate
from pairflow.scoring.evaluate import Figures, evaluate_pairs
from pairflow.scoring.files import score_file

LABELLED = pd.read_csv(PAIRS, sep="\t")[-200:].assign(
    dept=["售后"] * 120 + ["物流"] * 75 + [""] * 5
)


@pytest.fixture(scope="module")
def model(released):
    return pairflow.load(released / "bundles/student")


def test_the_command_gives_every_figure_for_the_file_and_for_each_value(model, tmp_path):
    LABELLED.to_csv(path := tmp_path / "test.csv", index=False)
    command = ["-C", tmp_path, "evaluate", path, "--model", model.folder, "--by", "dept"]
    command = list(map(str, command))
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert list(found["by"]) == ["售后", "物流", ""] and found["by"][""]["intervals"] == {}
    for figures, rows in [(found, LABELLED), (found["by"]["物流"], LABELLED[120:195])]:
        assert model.evaluate(rows).items() <= figures.items() and figures["rows"] == len(rows)
        counts = pd.crosstab(rows["label"].astype(str), model.score(rows)["label"].astype(str))
        assert figures["confusion"] == counts.to_dict("index")
        assert figures["trivial"]["accuracy"] == rows["label"].value_counts().max() / len(rows)
        assert figures["intervals"]["f1"][0] < figures["f1"] < figures["intervals"]["f1"][1]
    shown = CliRunner().invoke(app, command).stdout
    for words in ("200 pairs", "95% interval", "trivial answer", "called same", "物流", "(blank)"):
        assert words in shown


@pytest.mark.parametrize(
    ("task", "labels", "confusion"),
    [("regress", [0.5, 4.0], None), ("rank", [1, 0], ["1", "0"]), ("classify", None, "(other)")],
)
def test_every_task_has_its_figures(released, task, labels, confusion):
    model = pairflow.load(released / f"bundles/esim-{task}")
    labels = labels or [*model.task.choices, "unheard of"]
    rows = LABELLED[:80].assign(label=np.resize(labels, 80), dept=[*"aabb"] * 19 + [*"aabc"])
    rows["text_a"] = rows["text_a"].iloc[::2].repeat(2).array
    evaluation = evaluate_pairs(model, rows, model.read, by="dept")
    whole, parts = evaluation.figures(), evaluation.figures_by_value()
    json.dumps([each.to_json() for each in (whole, *parts.values())], allow_nan=False)
    assert whole.intervals and [part.rows for part in parts.values()] == [40, 39, 1]
    if task == "classify":
        confusion = [*model.task.choices, confusion]
    assert (whole.confusion and list(whole.confusion)) == confusion
    assert not confusion or sum(sum(row.values()) for row in whole.confusion.values()) == 80


def test_a_part_of_many_pairs_gives_the_interval_of_them_all(monkeypatch):
    monkeypatch.setattr(evaluate, "_MOST_RESAMPLED", 1000)
    scores = np.random.default_rng(1).random(count := 40_000).round(2)
    figures = Figures.of(Predictions(Match(), np.ones(count), np.arange(count), scores, 0.5))
    low, high = figures.intervals["accuracy"]
    assert high - low == pytest.approx(2 * 1.96 * (0.25 / count) ** 0.5, rel=0.15)


@pytest.mark.parametrize(("by", "cause"), [("team", "no column 'team'"), ("id", "limit is 200")])
def test_a_column_that_gives_no_groups_is_refused(model, by, cause):
    with pytest.raises(InputError, match=cause):
        evaluate_pairs(model, pd.read_csv(PAIRS, sep="\t")[:300], model.read, by=by)


def test_only_an_unlike_file_is_remarked_on(model, tmp_path, capsys):
    foreign = LABELLED.assign(text_a="头晕恶心挂哪个科室", text_b="胃溃疡患者饮食禁忌")
    for rows, remarks in ((LABELLED, 0), (foreign, 2)):
        rows.to_csv(tmp_path / "in.csv", index=False)
        score_file(model, tmp_path / "in.csv", tmp_path / "out.csv", threshold=0.01)
        model.evaluate(rows)
        said = capsys.readouterr().err
        assert said.count("is unlike the data") == said.count("new to the model") == remarks
