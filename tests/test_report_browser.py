"""The report in Chromium, at a desk and on a phone."""

import json
import re
import shutil

import pandas as pd
import pytest
from chromium import visit  # noqa: F401
from stages import prepare_data, train_here
from test_report import set_language
from test_review import fill_in
from test_tasks import make_workspace, write_pairs
from workspaces import edit_params

from pairflow.data.review_workbook import write_review
from pairflow.evaluation.drift import Shift
from pairflow.evaluation.leaderboard import read_leaderboard
from pairflow.report.page import VALIDATION_FILE, write_report
from pairflow.scoring.manifests import RunManifest
from pairflow.splitting.reviews import DRAWN
from pairflow.storage.folders import Folder
from pairflow.workspace import Workspace

# ruff: noqa: F811

MARKUP = '</script><img src="x" onerror="document.title=1">{{ 7*7 }}花呗'
COPIES = 45
LAYOUT_FAULTS = """() => {
  for (const each of document.querySelectorAll("details")) each.open = true;
  const box = (each) => each.getBoundingClientRect(), faults = [];
  const shown = (query, root = document) =>
    [...root.querySelectorAll(query)].filter((each) => box(each).width);
  for (const each of shown("html, .scroll, th, td, pre, .figures")) {
    if (each.scrollWidth > each.clientWidth + 1) faults.push(`cut: ${each.innerText.slice(0, 40)}`);
  }
  for (const group of shown(".js-plotly-plot, .figures")) {
    const labels = shown(".xtick, .ytick, .annotation, .g-xtitle, .g-ytitle, output", group);
    labels.forEach((one, place) => {
      for (const other of labels.slice(place + 1)) {
        const [a, b] = [box(one), box(other)];
        if (a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2) {
          faults.push(`overlap: ${one.textContent}, ${other.textContent}`);
        }
      }
    });
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def eventful(released, tmp_path_factory):
    """Twelve candidates, 2,205 mistakes, nightly runs, and markup wherever users' text goes."""
    folder = shutil.copytree(released / "workspace", tmp_path_factory.mktemp("report") / "w")
    reports, entries = folder / "reports", read_leaderboard(Workspace(folder))
    pairs = pd.concat([pd.read_parquet(reports / VALIDATION_FILE)] * COPIES, ignore_index=True)
    pairs.loc[pairs["gap"].idxmax(), ["id", "text_a"]] = MARKUP
    for width in range(8):
        name = f"hierarchical_attention+tokens=word+width={width}"
        entries.append(entries[3] | {"name": name})
        pairs[f"score:{name}"] = pairs["score:student"]
    pairs.to_parquet(reports / VALIDATION_FILE)
    (reports / "leaderboard.json").write_text(json.dumps(entries))
    (reports / "failures.json").write_text(json.dumps({"mix": MARKUP}))
    shutil.rmtree(folder / "scores")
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
    write_report(Workspace(folder), str(folder / "zh.html"))
    set_language(folder, "en")
    write_report(Workspace(folder), str(folder / "en.html"))
    return folder


@pytest.fixture
def page(eventful, visit):
    return visit(eventful / "en.html")


@pytest.fixture(scope="module")
def outdone(released, tmp_path_factory):
    """The released workspace, after a run of candidates that are worse than its champion."""
    folder = shutil.copytree(released / "workspace", tmp_path_factory.mktemp("report") / "w")
    train = {"candidates": {"bm25": {}, "tfidf": {}}, "folds": 0}
    edit_params(folder, train=train, augment={"contrasts": 0})
    set_language(folder, "en")
    train_here(prepare_data(folder))
    return folder


def counts(page):
    return [int(text.replace(",", "")) for text in page.locator("[data-count]").all_inner_texts()]


def test_every_chart_is_drawn_and_each_of_many_candidates_looks_different(page):
    charts = page.locator("[id^=chart-]").all()
    assert len(charts) == 10
    assert all(chart.locator(".trace path").count() for chart in charts)
    looks = page.locator("#chart-speed .scatterlayer .point").evaluate_all(
        "(points) => points.map((point) => point.style.fill + point.getAttribute('d'))"
    )
    assert len(set(looks)) == page.locator("#leaderboard tbody tr").count() == 12
    lines = page.locator("#chart-precision-recall .scatterlayer .trace")
    assert lines.count() == 8
    page.locator("#chart-precision-recall .legendtoggle").last.click()
    lines.nth(8).wait_for(state="attached")


def test_the_slider_starts_at_the_models_threshold_and_moves_the_matrix(page, eventful):
    best = read_leaderboard(Workspace(eventful))[0]
    hits, misses, false_alarms, _ = start = counts(page)
    assert false_alarms == COPIES * best["false_positives"]
    assert misses == COPIES * best["false_negatives"]
    assert page.inner_text("#confusion tr:last-child .bad small") == "wrongly called the same"
    page.press("#slider", "Home")
    assert counts(page)[:2] == [hits + misses, 0] and page.is_visible("#recipe")
    page.click("#reset")
    assert counts(page) == start and not page.is_visible("#recipe")


def test_the_worst_wrong_pairs_can_be_searched_and_their_text_stays_text(page):
    assert re.search("on 2,205 of 6,390 .* the worst 2,000", page.inner_text("#mistakes p"))
    rows = page.locator("#mistakes tbody tr:not([hidden])")
    assert rows.count() == 2000
    page.select_option("#kind", label="wrongly called different")
    assert page.inner_text("#shown") == str(rows.count()) == str(14 * COPIES)
    page.fill("#search", "ONERROR 花呗")
    assert rows.locator("th, td").all_inner_texts()[:2] == [MARKUP, MARKUP]
    assert (rows.count(), page.locator("img").count()) == (1, 0)


def test_nightly_runs_show_their_volume_and_marked_drift(page):
    latest = page.locator("#nightly tbody tr").first
    assert "2,468" in latest.inner_text()
    assert latest.locator(".bad").last.inner_text().split() == ["90.0%", "30.0%"]
    assert "No model." in page.locator("#nightly tbody tr").last.inner_text()
    drawn = "(chart) => chart.data[0].y"
    assert page.locator("#chart-volume").evaluate(drawn) == [0, 1234, 2468]
    assert page.locator("#chart-drift").evaluate(drawn) == [0.9]


def test_controls_and_results_agree_after_going_back(page):
    page.press("#slider", "Home")
    page.fill("#search", "onerror")
    page.select_option("#kind", "false_negative")
    page.goto("about:blank")
    page.go_back()
    results = "() => [...document.querySelectorAll('output')].map((each) => each.value)"
    shown = page.evaluate(results)
    for control in ("#slider", "#search"):
        page.dispatch_event(control, "input")
    assert page.evaluate(results) == shown


@pytest.mark.parametrize(("language", "width"), [("en", 320), ("zh", 390), ("en", 1000)])
def test_nothing_is_cut_off_or_overlaps(eventful, visit, language, width):
    assert visit(eventful / f"{language}.html", width).evaluate(LAYOUT_FAULTS) == []


def test_on_a_phone_cells_name_their_column_and_a_swipe_over_a_chart_scrolls(eventful, visit):
    page = visit(eventful / "en.html", 390)
    named = "(cell) => getComputedStyle(cell, '::before').content"
    assert page.locator("#leaderboard td").first.evaluate(named) == '"validation F1"'
    chart = page.locator("#chart-calibration")
    chart.evaluate("(chart) => chart.scrollIntoView({block: 'center'})")
    axes = "(chart) => [chart.layout.xaxis.range, chart.layout.yaxis.range]"
    top, before = page.evaluate("scrollY"), chart.evaluate(axes)
    screen = page.context.new_cdp_session(page)
    for step, event in enumerate(["touchStart", *["touchMove"] * 6, "touchEnd"]):
        fingers = [{"x": 200 + 5 * step, "y": 470 - 20 * step}] * (event != "touchEnd")
        screen.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": fingers})
    page.wait_for_function("(top) => scrollY > top + 50", arg=top)
    assert chart.evaluate(axes) == before


def test_a_refused_winner_is_the_first_thing_on_the_page(outdone, visit):
    page = visit(write_report(Workspace(outdone)), 390)
    standing = " ".join(page.inner_text("#standing").split())
    assert standing.startswith("The new model was refused, and is not in use.")
    assert "In use: boosted_trees, version 1." in standing
    assert re.search(r"it is worse\. On 142 pairs .* against 0\.581 .* promote 4\. In", standing)
    assert page.locator("#contrasts details").count() >= 7


@pytest.mark.parametrize(("goal", "by_recall"), [("f1", False), ("accuracy", True)])
def test_pasting_the_lines_gives_the_threshold_that_the_page_showed(
    outdone, visit, tmp_path, goal, by_recall
):
    folder = shutil.copytree(outdone, tmp_path / "copy")
    edit_params(folder, train={"select_by": goal})
    train_here(Workspace(folder))
    before = (folder / "params.yaml").read_text(encoding="utf-8")
    page, promises = visit(write_report(Workspace(folder))), {}
    winner = read_leaderboard(Workspace(folder))[0]["name"]
    for stop in range(int(page.get_attribute("#slider", "max")) + 1):
        page.fill("#slider", str(stop))
        if lines := page.text_content("#lines"):
            notes = page.locator("[data-stop]:visible").all_inner_texts()
            promised = winner, page.inner_text("[data-figure=threshold]")
            if notes:
                promised = re.search(r"lines (\w+) .* threshold ([\d.]+),", notes[0]).groups()
            promises["precision: null" in lines, bool(notes)] = lines, promised
    assert set(promises) == {(by_recall, False), (by_recall, True)}  # without a rival, and with
    for lines, promised in promises.values():
        params = re.sub(r"(?s)  wanted_precision:.*  wanted_recall:[^\n]*", lines, before)
        (folder / "params.yaml").write_text(params, encoding="utf-8")
        first = next(iter(train_here(Workspace(folder)).values()))
        assert (first.name, f"{first.threshold:.3f}") == promised


@pytest.mark.parametrize(
    ("task", "own_part", "words"),
    [
        ("rank", "#slider", "wrongly called right"),
        ("classify", "#classes", "always the commonest class"),
        ("regress", "#chart-calibration", "always the mean grade"),
    ],
)
def test_each_task_has_its_own_page_in_both_languages(task, own_part, words, visit, tmp_path):
    make_workspace(tmp_path, task, {"boosted_trees": {"trees": 3, "leaves": 3}})
    new = pd.read_csv(write_pairs(tmp_path / "new.csv", task, 30, 9))
    new = new.assign(text_a=new["sentence1"] + " again", text_b=new["sentence2"], reason=DRAWN)
    with (tmp_path / "review.xlsx").open("wb") as file:
        write_review(file, new.drop(columns="label").assign(id=new.index), "any", ())
    fill_in(tmp_path / "review.xlsx", new["label"])
    edit_params(tmp_path, data={"train": ["train.csv", "review.xlsx"]})
    train_here(prepare_data(tmp_path))
    page = visit(write_report(Workspace(tmp_path)), 320)
    assert page.inner_text("#standing").startswith("In use: boosted_trees, version 1.")
    assert words in page.inner_text("body") and page.is_visible(own_part)
    assert page.locator("#contrasts").count() == 0
    assert re.search(r"The \d\d reviewed pairs", page.inner_text("#summary"))
    assert page.evaluate(LAYOUT_FAULTS) == []
    edit_params(tmp_path, report={"language": "zh"})
    page = visit(write_report(Workspace(tmp_path)))
    assert "盲答" in page.inner_text("#lead") and "None" not in page.inner_text("body")
