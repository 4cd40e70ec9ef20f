import json
import shutil

import pandas as pd
import pytest
from workspaces import edit_params, pairflow

from pairflow.errors import InputError
from pairflow.evaluation.drift import Shift
from pairflow.evaluation.leaderboard import read_leaderboard
from pairflow.evaluation.mistakes import judge_pairs
from pairflow.pair_tasks.match import Match
from pairflow.pair_tasks.task import Predictions
from pairflow.report.page import VALIDATION_FILE, write_report
from pairflow.report.validation import by_length, marked_mistakes
from pairflow.scoring.manifests import RunManifest
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

MARKUP = '</script><img src="x" onerror="document.title=1">{{ 7*7 }}花呗'


@pytest.fixture(scope="module")
def eventful(trained, tmp_path_factory):
    """A workspace with markup in every place that users' text reaches, and some nightly runs."""
    folder = tmp_path_factory.mktemp("report")
    shutil.copy(trained / "params.yaml", folder)
    reports = shutil.copytree(trained / "reports", folder / "reports")
    pairs = pd.read_parquet(reports / VALIDATION_FILE)
    best = f"score:{read_leaderboard(Workspace(folder))[0]['name']}"
    wrong = (pairs["label"] - pairs[best]).abs().idxmax()
    pairs.loc[wrong, ["id", "text_a"]] = MARKUP
    pairs.to_parquet(reports / VALIDATION_FILE)
    (reports / "failures.json").write_text(json.dumps({"mix": MARKUP}))
    for day, drift in ((1, {}), (2, {"positive_rate": (0.3, 0.9)})):
        run = RunManifest(
            run=str(day),
            finished=f"2030-01-0{day}T02:00:00+00:00",
            inbox=MARKUP,
            output=MARKUP,
            model_version="1",
            model_digest="",
            rows=1234 * day,
            files=1,
            unchanged=0,
            failures={MARKUP: MARKUP},
            drift={
                name: Shift(reference=then, current=now, distance=now - then, marked=True)
                for name, (then, now) in drift.items()
            },
        )
        Folder.at(str(folder / "scores")).write(run.name, run.to_bytes())
    for run in (
        RunManifest(run="0", finished="2029-12-31T02:00:00+00:00", error=f"No model. {MARKUP}"),
        RunManifest(run="3", finished="2030-01-03T02:00:00+00:00"),
    ):
        Folder.at(str(folder / "scores")).write(run.name, run.to_bytes())
    return Workspace(folder)


@pytest.fixture(scope="module")
def page(eventful, browser):
    """The report in a browser. It must log nothing, and request nothing but itself."""
    address = (eventful.folder / write_report(eventful)).as_uri()
    page, events = browser.new_page(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("request", lambda request: events.append(request.url))
    page.goto(address)
    yield page
    assert events == [address]


def test_every_chart_is_drawn(page):
    charts = page.locator("[id^=chart-]").all()
    assert len(charts) == 10
    assert all(chart.locator(".trace path").count() for chart in charts)


def test_the_slider_starts_at_the_models_threshold_and_moves_the_matrix(page, eventful):
    def counts():
        return [int(text) for text in page.locator("[data-count]").all_inner_texts()]

    best = read_leaderboard(eventful)[0]
    hits, misses, false_alarms, rejections = start = counts()
    assert (false_alarms, misses) == (best["false_positives"], best["false_negatives"])
    page.press("#slider", "Home")
    assert counts() == [hits + misses, 0, false_alarms + rejections, 0]
    page.click("#reset")
    assert counts() == start


def test_wrong_pairs_can_be_searched_and_their_text_stays_text(page):
    rows = page.locator("#mistakes tbody tr:visible")
    assert rows.count() > 1
    page.fill("#search", "ONERROR 花呗")
    assert rows.count() == 1
    assert rows.locator("td").all_inner_texts()[:2] == [MARKUP, MARKUP]
    assert page.locator("img").count() == 0


def test_nightly_runs_show_their_volume_and_marked_drift(page):
    latest = page.locator("#nightly tbody tr").first
    assert "2,468" in latest.inner_text()
    assert latest.locator(".bad").last.inner_text().split() == ["90.0%", "30.0%"]
    assert "No model." in page.locator("#nightly tbody tr").last.inner_text()


def test_training_writes_the_report_and_so_does_the_command(trained, tmp_path):
    pairflow(trained, "report", tmp_path / "page.html")
    for path in (trained / "reports" / "report.html", tmp_path / "page.html"):
        assert "The best candidate is" in path.read_text(encoding="utf-8")


def test_a_bucket_that_cannot_be_read_is_a_note_on_the_page(trained_copy, bucket):
    edit_params(trained_copy, nightly={"output": f"{bucket}-missing/scores"})
    written = trained_copy / write_report(Workspace(trained_copy))
    assert "The runs could not be read" in written.read_text(encoding="utf-8")


def test_refusals_say_what_to_do(trained, tmp_path):
    with pytest.raises(InputError, match=r"ends in \.html"):
        write_report(Workspace(trained), str(tmp_path / "pairs.tsv"))
    with pytest.raises(InputError, match="pairflow train"):
        write_report(Workspace(tmp_path))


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
