"""Graded similarity, classes and ranking, in English, from the file to every command's work."""

import json
import pkgutil
import random
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from stages import prepare_data, train_here
from test_architectures import job_for
from tiny_models import save_tiny_model
from workspaces import edit_params, pairflow, pairflow_here

from pairflow import load
from pairflow.data.labelled import read_labelled
from pairflow.errors import InputError
from pairflow.flows.setup import init_workspace
from pairflow.models.candidates import plan_candidates
from pairflow.models.catalog import ARCHITECTURES
from pairflow.models.options import CosineOptions
from pairflow.models.training.export import run
from pairflow.scoring.duplicates import group_duplicates
from pairflow.scoring.explain import explain_pair
from pairflow.scoring.files import evaluate_file, score_file
from pairflow.scoring.matcher import Matcher
from pairflow.settings.reading import ReadSettings
from pairflow.tasks.parts import read_pairs, read_table
from pairflow.tasks.review import prepare_review
from pairflow.workspace import Workspace

WHO = ["man", "woman", "dog", "child", "chef", "pilot", "nurse", "farmer", "singer", "judge"]
DOES = ["runs", "sleeps", "sings", "cooks", "reads", "jumps", "waits", "paints"]
WHERE = ["park", "kitchen", "street", "garden", "office", "station"]
NETWORK = {"width": 24, "epochs": 5, "batch_size": 32, "learning_rate": 0.01}
CANDIDATES = {
    "mix": NETWORK,
    "boosted_trees": {"trees": 60},
    "random_forest": {"trees": 10},
    "bm25": {},
    "ensemble": {},
    "student": NETWORK | {"mined_pairs": 600},
}


def sentence(who, does, where=None):
    return f"A {who} {does}" + (f" in the {where}" if where else "")


def rows_for(task, generator):
    facts = [generator.choice(words) for words in (WHO, DOES, WHERE)]
    other = [
        generator.choice([fact, generator.choice(words)])
        for fact, words in zip(facts, (WHO, DOES, WHERE), strict=True)
    ]
    if task == "regress":
        shared = sum(a == b for a, b in zip(facts, other, strict=True))
        return [(sentence(*facts), sentence(*other) + " today", 10 + 30 * shared)]
    if task == "classify":
        long, short = sentence(*facts), sentence(*facts[:2])
        kinds = [
            (long, short, "Entailment"),
            (short, long, "neutral"),
            (long, f"No {short[2:]}", "=denial"),
        ]
        return [generator.choice(kinds)]
    question = f"Where is the {facts[0]} who {facts[1]} on day {generator.randrange(1000)}?"
    wrong = [sentence(who, *facts[1:]) for who in generator.sample(WHO, 3) if who != facts[0]]
    return [(question, sentence(*facts), 1), *((question, answer, 0) for answer in wrong)]


def write_pairs(path, task, count, seed):
    generator, rows = random.Random(seed), []
    while len(rows) < count:
        rows += rows_for(task, generator)
    pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]).to_csv(path, index=False)
    return str(path)


def make_workspace(folder, task, candidates=CANDIDATES):
    sizes = {"train": 700, "valid": 150, "test": 150}
    files = [write_pairs(folder / f"{p}.csv", task, n, seed=len(p) + n) for p, n in sizes.items()]
    init_workspace(folder, *files[: 1 if task == "rank" else 3], task=task, candidates=candidates)
    edit_params(folder, embed={"size": 16}, train={"folds": 0})
    return folder


@pytest.fixture(scope="module", params=["regress", "classify", "rank"])
def workspace(request, tmp_path_factory):
    return prepare_data(make_workspace(tmp_path_factory.mktemp(request.param), request.param))


@pytest.fixture(scope="module")
def results(workspace):
    return train_here(workspace)


@pytest.fixture(scope="module")
def scorer(workspace, results):
    return load("champion", workspace.folder)


def test_trees_networks_ensemble_and_student_learn_it(results):
    for name in ("mix", "boosted_trees", "random_forest", "ensemble", "student"):
        assert results[name].test[results[name].selected_by] > 0.85, name


def test_evaluate_agrees_with_the_leaderboard(workspace, results, tmp_path):
    path = tmp_path / "test.parquet"
    read_table(workspace.artifacts, "test")[["text_a", "text_b", "label"]].to_parquet(path)
    for result in results.values():
        metrics, _ = evaluate_file(load(workspace.artifacts.bundle(result.name)), str(path))
        assert metrics == pytest.approx(result.test, abs=1e-3)


def test_scores_come_in_the_form_of_the_labels(workspace, scorer, tmp_path):
    long, short = sentence("dog", "runs", "park"), sentence("dog", "runs")
    source, output = tmp_path / "new.csv", tmp_path / "scores.parquet"
    source.write_text(f"a,b\n{long},{short}\n{short},{long}\n{long},\n{long},{long}\n")
    assert score_file(scorer, str(source), str(output)).errors == 1
    scores = pd.read_parquet(output)
    assert list(scores) == ["id", "label", "score", "model_version", "error"]
    assert scores["label"].isna().tolist() == [False, False, True, False]
    if workspace.settings.task == "regress":
        assert scores["score"][0] == pytest.approx(scores["score"][1], abs=1e-3)
        assert 10 < scores["score"][0] < scores["score"][3] == 100
    elif workspace.settings.task == "classify":
        assert scores["label"][:2].tolist() == ["Entailment", "neutral"]
    else:
        repeated = scorer.task.scores(
            np.array([-50.0]), np.array([True]), scorer.bundle.calibration
        )
        assert repeated < 0.5  # repeating the question is no answer by rule
    assert list(scorer.score([])) == list(scores)
    assert {effect.word for effect in explain_pair(scorer.bundle, long, short)} >= {"dog", "park"}


def test_every_network_fits_the_task_and_is_symmetric_only_if_it_is(workspace):
    save_tiny_model(workspace.folder / "tiny", "gpt2", " ".join(WHO + DOES + WHERE))
    networks = {name: each for name, each in ARCHITECTURES.items() if "epochs" in each.choices}
    for name in (
        name for name, each in networks.items() if not issubclass(each.options, CosineOptions)
    ):
        job = job_for(workspace, name)
        kind = pkgutil.resolve_name(ARCHITECTURES[name].source)
        network, encoding = kind.build(replace(job, candidate=kind.settle(job)))
        pairs, inputs, rows = job.train.inputs.pairs, job.train.inputs, np.arange(8)
        swapped = type(inputs)(replace(pairs, a=pairs.b, b=pairs.a), dense=inputs.dense)
        ahead, behind = (
            run(network.eval(), encoding.batcher(each, kind.input_names()).batch(rows))
            for each in (inputs, swapped)
        )
        assert ahead.shape == job.train.targets[rows].shape, name
        reads_a_distance = name in ("malstm", "siamese_cbow", "scqa", "features_only", "bi_encoder")
        assert ahead.allclose(behind, atol=1e-6) == (job.task.symmetric or reads_a_distance), name


def test_a_filled_review_reads_back_as_labels(workspace, scorer, tmp_path):
    task = workspace.settings.task
    new = tmp_path / "new.csv"
    pd.read_csv(write_pairs(new, task, 40, 9)).iloc[:, :2].add(" again").to_csv(new, index=False)
    review = prepare_review(workspace, scorer, [str(new)], str(tmp_path / "r.xlsx"), new=20)
    label = {"regress": 42.5, "classify": "neutral", "rank": 1}[task]
    workbook = openpyxl.load_workbook(review.path)
    workbook["review"]["D2"] = label
    workbook.save(review.path)
    filled = read_labelled(str(review.path), ReadSettings(), scorer.task.label_kind)
    assert len(review.new) == 20 and filled.pairs["label"].tolist() == [label]
    drawn, unsure = (review.new["text_a"][review.new["drawn"] == kind] for kind in (True, False))
    assert len(drawn) == 6
    if task == "rank":  # a question comes with its answers
        assert drawn.nunique() == 2 and not set(drawn) & set(unsure)


def test_the_report_draws_without_an_error(workspace, results, browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((workspace.reports / "report.html").as_uri())
    assert page.locator("[id^=chart-]").count() == page.locator(".js-plotly-plot").count() >= 6
    assert page.locator("#slider").count() == (workspace.settings.task == "rank")
    assert not errors


def test_only_a_match_model_groups_duplicates(scorer):
    with pytest.raises(InputError, match="need a match model"):
        group_duplicates(Matcher(scorer), ["a dog runs", "a dog sleeps"])


def test_rank_keeps_a_question_in_one_part_though_answers_recur(tmp_path):
    artifacts = prepare_data(make_workspace(tmp_path, "rank")).artifacts
    train, valid = (read_table(artifacts, part) for part in ("train", "valid"))
    assert not set(train["text_a"]) & set(valid["text_a"])
    assert set(train["text_b"]) & set(valid["text_b"])
    assert json.loads((tmp_path / "reports/split.json").read_bytes())["pairs"]["left_out"] == 0
    assert "run" in read_pairs(artifacts, "train").texts.tokens("word").types  # from "runs"


def test_grades_that_crowd_one_end_of_the_scale_are_reported_on(tmp_path):
    make_workspace(tmp_path, "regress", {"bm25": {}})
    with (tmp_path / "train.csv").open("a") as file:
        file.write("A typo,A slip,1000\n")
    assert train_here(prepare_data(tmp_path))["bm25"].valid["pearson"] > 0.5


def test_classes_that_are_spelled_otherwise_in_another_file(tmp_path):
    valid = make_workspace(tmp_path, "classify") / "valid.csv"
    table = pd.read_csv(valid)
    table.assign(label=table["label"].str.upper()).to_csv(valid, index=False)
    labels = read_table(prepare_data(tmp_path).artifacts, "valid")["label"]
    assert labels.tolist() == table["label"].tolist()
    table.assign(label=pd.factorize(table["label"])[0]).to_csv(valid, index=False)
    with pytest.raises(InputError, match="a label that training lacks"):
        prepare_data(tmp_path)


def test_classes_through_the_commands(tmp_path, prefect_api):
    folder = make_workspace(tmp_path, "classify", {"boosted_trees": {"trees": 30}})
    train_here(prepare_data(folder))
    assert "valid macro_f1" in pairflow_here(folder, "leaderboard").stdout
    verdict = pairflow_here(folder, "compare", "A dog runs", "No dog runs").stdout
    assert verdict.startswith("=denial")
    (folder / "inbox").mkdir()
    write_pairs(folder / "inbox/new.csv", "classify", 120, 5)
    night = json.loads(pairflow(folder, "nightly", "--json").stdout)
    assert night["rows"] == 120 and not night["drift"]["score"]["marked"]
    assert set(pd.read_parquet(folder / "scores")["label"]) == {"Entailment", "neutral", "=denial"}
    grades = write_pairs(folder / "grades.csv", "regress", 20, 0)
    assert "none of the model's classes" in pairflow_here(folder, "evaluate", grades, code=2).stderr


@pytest.mark.parametrize(
    ("task", "sections", "message"),
    [
        ("classify", {"augment": {"swap": True}}, "swapped texts may need another label"),
        ("regress", {"train": {"select_by": "f1"}}, "Choose from: pearson, spearman"),
        ("regress", {"train": {"wanted_recall": 0.9}}, "has no threshold"),
        ("classify", {"train": {"candidates": {"mix": {"class_weights": "fixed"}}}}, "yes-or-no"),
    ],
)
def test_settings_that_do_not_fit_the_task_are_refused(tmp_path, task, sections, message):
    edit_params(make_workspace(tmp_path, task), **sections)
    with pytest.raises(InputError, match=message):
        plan_candidates(Workspace(tmp_path).settings)


@pytest.mark.parametrize(
    ("kind", "content", "labels"),
    [
        ("grade", "a;b;score\nx y;y z;3,5\nx;z;４\nx;w;80%\n", [3.5, 4, 0.8]),
        ("grade", "one two\tthree four\t0.25\nfive six\tseven\t-1\n", [0.25, -1]),
        ("grade", "s1,s2,relatedness_score,entailment_judgment\nx,y,4.5,NEUTRAL\n", [4.5]),
        ("class", "s1,s2,relatedness_score,entailment_judgment\nx,y,4.5,NEUTRAL\n", ["NEUTRAL"]),
        ("class", "premise,hypothesis,verdict\nx,y,蕴含\nx,z,None\n", ["蕴含", "None"]),
        ("binary", "answer,question,label\nHere it is.,Where is it?,relevant\n", [1]),
    ],
)
def test_labels_of_each_kind_are_found_and_read(tmp_path, kind, content, labels):
    (tmp_path / "pairs.csv").write_text(content, encoding="utf-8")
    pairs = read_labelled(str(tmp_path / "pairs.csv"), ReadSettings(), kind).pairs
    assert pairs["label"].tolist() == labels
    assert pairs["text_a"][0] != "Here it is."
