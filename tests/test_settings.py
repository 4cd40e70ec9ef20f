import pytest

from pairflow.errors import InputError
from pairflow.flows.presets import PRESETS
from pairflow.models.candidates import plan_candidates
from pairflow.settings.file import load_settings, render_settings, validate_settings


def settings_with(**train):
    return validate_settings({"data": {"train": "a: #b.tsv"}, "train": train}, "params.yaml")


@pytest.mark.parametrize("preset", PRESETS)
def test_written_settings_read_back(preset, tmp_path):
    settings = settings_with(**PRESETS[preset]["train"])
    (tmp_path / "params.yaml").write_text(render_settings(settings), encoding="utf-8")
    loaded = load_settings(tmp_path / "params.yaml")
    assert loaded.model_dump() == settings.model_dump()
    assert list(plan_candidates(loaded)) == list(PRESETS[preset]["train"]["candidates"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("embed:\n  epohcs: 3", r"line 3: unknown setting embed.epohcs. Did you mean epochs\?"),
        ("train:\n  candidates:\n    esim: {widht: 8}", r"line 4: .*Did you mean width\?"),
        ("split: {valid_fraction: 2}", "line 2: split.valid_fraction: .*less than 1"),
        ("embed: [", "not valid YAML"),
        ("schedule:\n  name: 2027-13-45", r"(?s)put it in quotes.*line 3"),
        ("schedule:\n  name: 2027-01-04", r"line 3: schedule.name: .* in quotes"),
        ("seed: !!bool perhaps", r"(?s)not valid YAML.*line 2"),
        ('nightly: {output: "C:\\0day"}', "line 2: nightly.output: .*not text"),
        ("nightly: {retry_seconds: [.inf]}", "line 2: nightly.retry_seconds.0: .*finite"),
        ("embed: " + "[" * 3000, "not valid YAML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_setting_is_located(text, message, tmp_path):
    (tmp_path / "params.yaml").write_text(f"data: {{train: a}}\n{text}\n")
    with pytest.raises(InputError, match=message):
        plan_candidates(load_settings(tmp_path / "params.yaml"))


def test_a_grid_expands_only_the_options_that_apply():
    grid = [{"architecture": ["dual_cnn", "boosted_trees"], "tokens": ["char", "char+pinyin"]}]
    plan = plan_candidates(settings_with(grid=grid))
    assert list(plan) == ["dual_cnn-tokens=char", "dual_cnn-tokens=char+pinyin", "boosted_trees"]
    assert plan["dual_cnn-tokens=char+pinyin"].tokens == "char+pinyin"


def test_chosen_names_are_candidates_or_architectures():
    plan = plan_candidates(
        settings_with(candidates={"esim": {"width": 8}, "mix": None}), ["esim", "dual_cnn"]
    )
    assert {name: candidate.width for name, candidate in plan.items()} == {
        "esim": 8,
        "dual_cnn": 96,
    }


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ({"candidates": {"mine": {}}}, "mine is not an architecture"),
        (
            {"candidates": {"boosted_trees": {"pooling": "max"}}},
            "unknown setting boosted_trees.pooling",
        ),
        ({"candidates": {"dual_cnn": {"encoder": "both"}}}, "has no option encoder"),
        ({"candidates": {"esim": {"search": {"minuets": 1}}}}, "Did you mean minutes"),
        ({"candidates": {"esim": 3}}, "train.candidates.esim"),
        ({"candidates": {"esim": {"vectors": "pretrained"}}}, "embed.pretrained"),
        ({"candidates": {"../up": {"architecture": "esim"}}}, "pattern"),
        ({"candidates": {"ensemble": {}}}, "learns from other candidates"),
        ({"grid": [{"architecture": "esim", "token": ["word"]}]}, "Did you mean tokens"),
        ({}, "no train.candidates"),
    ],
)
def test_impossible_candidates_are_refused(train, message):
    with pytest.raises(InputError, match=message):
        plan_candidates(settings_with(**train))
