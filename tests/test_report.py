"""What the report says. test_report_browser.py has how the page looks and behaves."""

import html
import json
import re
from pathlib import Path
from string import Formatter

import pandas as pd
import pytest
from workspaces import edit_params, pairflow_here

from pairflow import load
from pairflow.bundles.bundle import Bundle
from pairflow.cli.leaderboard import show_leaderboard
from pairflow.errors import InputError
from pairflow.evaluation.mistakes import judge_pairs
from pairflow.pair_tasks.binary import Match
from pairflow.pair_tasks.catalog import task_named
from pairflow.pair_tasks.task import Predictions
from pairflow.registry.promotion import promote
from pairflow.report.page import VALIDATION_FILE, write_report
from pairflow.report.texts import Texts, read_texts
from pairflow.report.validation import by_length, contrast_checks, marked_mistakes
from pairflow.tasks.stages import fingerprint
from pairflow.text.contrasts import KINDS
from pairflow.workspace import Workspace

TASKS = ("match", "rank", "classify", "regress")


def set_language(folder, language):
    """In a params.yaml of the first release, which has no such section."""
    with (folder / "params.yaml").open("a") as file:
        file.write(f"\nreport: {{language: {language}}}\n")


def words_of(folder):
    page = Path(write_report(Workspace(folder))).read_text(encoding="utf-8")
    body = page[page.index("<body>") : page.index("<script")]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", body)).split())


@pytest.fixture
def english(released_workspace):
    set_language(released_workspace, "en")
    return released_workspace


def test_training_writes_the_report_and_so_does_the_command(trained, tmp_path):
    pairflow_here(trained, "report", tmp_path / "page.html")
    assert "<b>正在使用：" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<b>正在使用：" in (trained / "reports" / "report.html").read_text(encoding="utf-8")


def test_the_top_names_the_model_in_use_as_the_registry_changes(english):
    assert "In use: boosted_trees, version 1. It is the best" in words_of(english)
    promote(Workspace(english), 3)
    words = words_of(english)
    assert "no longer in use. It is boosted_trees, version 1" in words
    assert "In use: tfidf, version 3." in words


def test_a_model_with_the_same_figure_at_another_threshold_is_not_the_winner(english):
    path = english / "reports" / "leaderboard.json"
    best, *others = json.loads(path.read_bytes())
    path.write_text(json.dumps([best | {"threshold": 0.5}, *others]))
    assert "The model on this page is not in use" in words_of(english)


@pytest.mark.parametrize(
    ("f1", "interval", "verdict"),
    [
        (0.6, [0.51, 0.7], "It clearly beats"),
        (0.6, [0.5, 0.7], "It does not clearly beat"),
        (0.5, [0.4, 0.6], "It does not beat"),
    ],
)
def test_the_top_compares_with_the_trivial_answer(english, f1, interval, verdict):
    path = english / "reports" / "leaderboard.json"
    entries = json.loads(path.read_bytes())
    entries[0]["valid"]["f1"], entries[0]["intervals"]["valid"]["f1"] = f1, interval
    path.write_text(json.dumps(entries))
    # 48 of the 142 pairs are the same, so always saying so has an F1 of 96 / 190.
    assert re.search(rf"{verdict} a trivial answer.*? {f1:.3f},? against 0.505", words_of(english))


@pytest.mark.parametrize(
    ("place", "within_noise", "verdict"),
    [
        (1, False, "clearly beats the untrained encoder"),
        (1, True, "does not clearly beat the untrained encoder"),
        (0, True, "No trained candidate beats the untrained encoder"),
    ],
)
def test_the_winner_is_compared_with_the_untrained_encoder(
    english, place, within_noise, verdict, capsys
):
    path = english / "reports" / "leaderboard.json"
    entries = json.loads(path.read_bytes())
    entries[place] |= {"architecture": "untrained_encoder", "within_noise": within_noise}
    path.write_text(json.dumps(entries))
    show_leaderboard(Workspace(english))
    assert verdict in words_of(english) and verdict in capsys.readouterr().out


def test_training_says_how_sure_its_figures_are(trained, capsys):
    best = json.loads((trained / "reports" / "leaderboard.json").read_bytes())[0]
    show_leaderboard(Workspace(trained))
    shown = capsys.readouterr().out
    assert f"On {best['pairs']['valid']} validation pairs" in shown and "Warning" in shown
    assert "between {:.3f} and {:.3f}".format(*best["intervals"]["valid"]["f1"]) in shown
    assert "untrained" not in shown


def test_a_registry_that_cannot_be_read_is_a_note_on_the_page(english):
    (english / "registry" / "mlflow.db").write_bytes(b"no database" * 100)
    words = words_of(english)
    assert "Which model is in use is not known" in words and "Restore mlflow.db" in words
    assert "The checks could not be run" in words


def test_a_bucket_that_cannot_be_read_is_a_note_on_the_page(english, bucket):
    edit_params(english, nightly={"output": f"{bucket}-missing/scores"})
    assert "The runs could not be read" in words_of(english)


def test_refusals_say_what_to_do(released_workspace, tmp_path):
    with pytest.raises(InputError, match=r"ends in \.html"):
        write_report(Workspace(released_workspace), str(tmp_path / "pairs.tsv"))
    with pytest.raises(InputError, match="pairflow train"):
        write_report(Workspace(tmp_path))


def test_the_language_follows_the_data_and_its_setting_reruns_no_stage(released_workspace):
    def fingerprints():
        fingerprint.run(Workspace(released_workspace))
        return {path: path.read_bytes() for path in released_workspace.glob("*/fingerprints/*")}

    reports = released_workspace / "reports"
    chinese, before = words_of(released_workspace), fingerprints()
    assert "正在使用" in chinese and not re.search("[a-z]{3,} [a-z]+ [a-z]{3,}", chinese)
    pairs = pd.read_parquet(reports / VALIDATION_FILE)
    pairs.assign(text_a="Where is it?", text_b="How?").to_parquet(reports / VALIDATION_FILE)
    assert not re.search("[一-鿿]", words_of(released_workspace))
    set_language(released_workspace, "zh")
    assert "正在使用" in words_of(released_workspace)
    assert fingerprints() == before != {}


@pytest.mark.parametrize("task", TASKS)
def test_neither_language_lacks_a_text_or_a_value_in_one(task):
    def blanks(language):
        texts = {
            key: text.get(task, text.get("other")) if isinstance(text, dict) else text
            for key, text in read_texts(language).items()
        }
        return {
            key: {part[1:3] for part in Formatter().parse(text) if part[1]}
            for key, text in texts.items()
            if text
        }

    assert blanks("en") == blanks("zh")
    metrics = set(task_named(task).metrics) - {"calibration_error"}
    named = [*metrics, *(f"meaning {m}" for m in metrics), *(f"contrast {k}" for k in KINDS)]
    assert [key for key in named if key not in Texts("zh", task)] == []


def test_contrast_checks_count_what_the_model_says_and_spare_a_heavy_one(released):
    pairs = pd.read_parquet(released / "workspace" / "reports" / VALIDATION_FILE)
    light, heavy = (released / "bundles" / name for name in ("tfidf", "cross_encoder"))
    checks = {check["kind"]: check for check in contrast_checks(pairs, Bundle.load(light))}
    # Counting shared characters overlooks a greeting, and a negation too.
    assert (checks["greeting"]["right"], checks["greeting"]["pairs"]) == (50, 50)
    assert checks["negation"]["right"] == 0 < checks["negation"]["pairs"]
    example = checks["negation"]["examples"][0]
    scored = load(light).score([(example["text_a"], example["text_b"])])
    assert scored["score"][0] == pytest.approx(example["score"])
    assert max(check["pairs"] for check in contrast_checks(pairs, Bundle.load(heavy))) == 10


def scored(*pairs):
    table = pd.DataFrame(pairs, columns=["text_a", "text_b", "label", "score"])
    labels, scores = table["label"].to_numpy(), table["score"].to_numpy()
    return judge_pairs(table, Predictions(Match(), labels, table.index, scores, 0.5))


def test_marks_ignore_what_normalising_ignores():
    (row,) = marked_mistakes(scored(("怎麼關閉 ＡＰＰ", "app怎么开通", 0, 0.9)), 10)
    assert row["a"] == [("怎麼", False), ("關閉", True), (" ＡＰＰ", False)]
    assert row["b"] == [("app怎么", False), ("开通", True)]


def test_a_slice_with_no_matching_pair_has_no_metrics():
    short, long = by_length(scored(("还款", "还钱", 1, 0.9), ("怎么还款", "怎么借钱", 0, 0.1)), 0.5)
    assert (short["range"], short["f1"]) == ("2", 1)
    assert "f1" not in long
