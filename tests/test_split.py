"""Parts that share no question, keep the data's labels in proportion, and last as it grows."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairflow.errors import InputError
from pairflow.flows.setup import init_workspace
from pairflow.splitting.divide import split_pairs
from pairflow.splitting.ledger import LEFT_OUT, PARTS, STANDARD, TEST, TRAIN, VALID, Ledger
from pairflow.tasks.stages import split as stage
from pairflow.text.sequences import hash_texts
from pairflow.workspace import Workspace

PAIRS = st.lists(st.tuples(st.integers(0, 150), st.integers(0, 150)), min_size=1, max_size=120)
CUSTOMERS = 100_000
"""The first customer's number: standard questions have lower ones."""


def hashed(questions):
    questions = np.array(questions)
    return hash_texts(f"问题{each}" for each in questions.ravel()).reshape(questions.shape)


def split(pairs, ledger=None, fractions=(0.1, 0.1), seed=13):
    return split_pairs(hashed(pairs), fractions, seed, ledger or Ledger())


def assert_disjoint(pairs, parts):
    questions = [set(np.array(pairs)[parts == part].ravel()) for part in (TRAIN, VALID, TEST)]
    assert sum(map(len, questions)) == len(set().union(*questions))


def faq(random, standards, wrong=1, customers=1500, mixed_sides=False):
    """Rows of two questions and a label. Each customer's right standard question comes first."""
    rows = np.array(
        [
            (CUSTOMERS + customer, standard, place == 0)
            for customer in range(customers)
            for place, standard in enumerate(random.choice(standards, 1 + wrong, replace=False))
        ]
    )
    if mixed_sides:
        rows[:, :2] = random.permuted(rows[:, :2], axis=1)
    return rows


def topics(random, matches_first=False):
    """Wordings of one topic match, and mismatches are drawn from anywhere."""
    rows = [
        row
        for first in range(1500)
        if first % 5 < 4
        for row in [(first, first + 1, 1), (first, random.integers(1500), 0)]
    ]
    return np.array(sorted(rows, key=lambda row: -row[2] * matches_first))


SHAPES = {
    "5 standard questions": lambda random: faq(random, 5),
    "50, on the first side": lambda random: faq(random, 50)[:, [1, 0, 2]],
    "400, on either side": lambda random: faq(random, 400, mixed_sides=True),
    "more than there are customers": lambda random: faq(random, 2500),
    "four wrong ones each": lambda random: faq(random, 60, wrong=4, customers=800),
    "a chain": lambda random: np.array([(n, n + 1, n % 2) for n in range(3000)]),
    "topics": topics,
    "topics, matches first": lambda random: topics(random, matches_first=True),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_growth_keeps_the_label_balance_and_the_parts(shape, seed):
    random = np.random.default_rng(seed)
    rows, ledger, before = SHAPES[shape](random), Ledger(), np.empty(0)
    for size in [*sorted(random.integers(50, len(rows) // 2, size=2)), len(rows)]:
        standards = (ledger.parts == STANDARD).sum()
        parts, ledger = split(rows[:size, :2], ledger, seed=seed)
        is_same_way = standards == (ledger.parts == STANDARD).sum()
        kept = np.flatnonzero(before != LEFT_OUT if is_same_way else before == TRAIN)
        assert (parts[kept] == before[kept]).all()
        before = parts
    for part in (VALID, TEST):
        held_out = rows[parts == part]
        assert 0.02 <= len(held_out) / len(rows) < 0.25
        noise = max(0.09, len(held_out) ** -0.5)  # two standard errors, in a small part
        assert held_out[:, 2].mean() == pytest.approx(rows[:, 2].mean(), abs=noise)
        assert not np.isin(held_out[:, :2], rows[parts == TRAIN, :2]).all(axis=1).any()


@pytest.mark.parametrize("shape", SHAPES)
def test_a_part_does_not_depend_on_the_order_of_rows_or_sides(shape):
    random = np.random.default_rng(0)
    pairs = SHAPES[shape](random)[:, :2]
    _, ledger = split(pairs[:300])
    assert split(random.permutation(pairs[:300]))[1].parts.equals(ledger.parts)
    order = random.permutation(len(pairs))
    shuffled = random.permuted(pairs[order], axis=1)
    assert (split(shuffled, ledger)[0] == split(pairs, ledger)[0][order]).all()


@settings(derandomize=True, deadline=None, max_examples=100)
@given(PAIRS, PAIRS)
def test_a_trained_pair_is_never_held_out_later(old, new):
    before, ledger = split(old, fractions=(0.3, 0.3))
    after, ledger = split(old + new, ledger, fractions=(0.3, 0.3))
    assert (after[: len(old)][before == TRAIN] == TRAIN).all()
    if not ledger.entangled and STANDARD not in ledger.parts.array:
        assert_disjoint(old + new, after)
        assert (after[: len(old)] == before).all()


def test_separate_pairs_are_split_in_proportion_and_stably_without_a_ledger():
    pairs = [(2 * n, 2 * n + 1) for n in range(10_000)]
    parts, _ = split(pairs)
    np.testing.assert_allclose(np.bincount(parts) / 10_000, [0.8, 0.1, 0.1], atol=0.015)
    assert (split(pairs[:4000])[0] == parts[:4000]).all()


def test_a_big_group_goes_to_training():
    star = [(0, n) for n in range(1, 700)]
    parts, _ = split(star + [(1000 + 2 * n, 1001 + 2 * n) for n in range(3000)])
    assert (parts[:699] == TRAIN).all()
    assert LEFT_OUT not in parts


def test_one_giant_group_is_cut_where_few_pairs_are_lost():
    generator = np.random.default_rng(0)
    groups = [generator.integers(0, 10, (30, 2)) + 10 * topic for topic in range(200)]
    pairs = np.concatenate([*groups, generator.integers(0, 2000, (600, 2))])
    parts, _ = split(pairs)
    assert_disjoint(pairs, parts)
    assert (parts == LEFT_OUT).mean() < 0.06
    assert 0.04 < (parts == VALID).mean() < 0.16
    assert 0.04 < (parts == TEST).mean() < 0.16


def ledger_path(folder):
    return folder / "artifacts" / "ledger" / "0.1-0.1-13.parquet"


def run_stage(folder, rows):
    """Each row's part."""
    folder.mkdir(exist_ok=True)
    lines = [f"问题{first},问题{second},{label}" for first, second, label in rows]
    (folder / "pairs.csv").write_text("\n".join(["q1,q2,label", *lines]), encoding="utf-8")
    if not (folder / "params.yaml").exists():
        init_workspace(folder, str(folder / "pairs.csv"))
    stage.run(Workspace(folder))
    parts = np.full(len(rows), LEFT_OUT)
    for number, part in enumerate(PARTS):
        parts[pd.read_parquet(folder / f"artifacts/split/{part}.parquet")["line"] - 2] = number
    return parts


def write_format_1(folder, part_of):
    ledger_path(folder).parent.mkdir(parents=True)
    index = pd.Index(hashed(list(part_of)), name="question")
    table = pd.DataFrame({"part": np.int8(list(part_of.values()))}, index=index)
    table.sort_index().to_parquet(ledger_path(folder))


def parts_in_format_1(rows, part_of):
    first, second = (np.array([part_of[question] for question in side]) for side in rows.T[:2])
    return np.where(first == second, first, LEFT_OUT)


@pytest.fixture(scope="module")
def rows():
    return faq(np.random.default_rng(0), 20, customers=1000)


def test_few_standard_questions_split_by_the_customers_whatever_the_labels(rows, tmp_path):
    parts = run_stage(tmp_path / "one", rows)
    assert LEFT_OUT not in parts
    assert_disjoint(rows[:, [0, 0]], parts)
    relabelled = np.column_stack([rows[:, :2], np.random.default_rng(0).permutation(rows[:, 2])])
    assert (run_stage(tmp_path / "other", relabelled) == parts).all()


def test_a_refused_run_leaves_no_ledger(rows, tmp_path):
    with pytest.raises(InputError, match="Label more pairs"):
        run_stage(tmp_path, rows[:12])
    assert not ledger_path(tmp_path).exists()


@pytest.mark.parametrize("part", [TRAIN, VALID])
def test_a_format_1_ledger_that_leaves_a_part_empty_is_dropped(part, rows, tmp_path):
    write_format_1(tmp_path / "old", dict.fromkeys(rows[:, :2].ravel(), part))
    assert (run_stage(tmp_path / "old", rows) == run_stage(tmp_path / "new", rows)).all()


@pytest.mark.parametrize("skewed", [True, False])
def test_a_format_1_ledger_is_repaired_only_if_skewed(skewed, rows, tmp_path, capsys):
    part_of = {standard: [VALID, TEST, *[TRAIN] * 8][standard % 10] for standard in range(20)}
    for customer in range(1000):  # the first release followed a customer's first row
        first, standard, _ = rows[2 * customer + (0 if skewed else customer % 2)]
        part_of[first] = part_of[standard]
    write_format_1(tmp_path, part_of)
    before, after = parts_in_format_1(rows, part_of), run_stage(tmp_path, rows)
    assert (rows[before == VALID, 2].mean() > 0.8) == skewed
    assert ("repaired" in capsys.readouterr().err) == skewed
    assert rows[after == VALID, 2].mean() == 0.5
    kept = before == TRAIN if skewed else before != LEFT_OUT
    assert (after[kept] == before[kept]).all()
    assert set(rows[(after == TRAIN) & (rows[:, 2] == 1), 1]) == set(range(20))
    assert Ledger.load(ledger_path(tmp_path)).format_version == 2
    assert (run_stage(tmp_path, rows) == after).all()
    assert json.loads((tmp_path / "reports/split.json").read_bytes())["pairs"]["left_out"] == 0


def test_a_damaged_or_newer_ledger_is_refused(tmp_path):
    table = pd.DataFrame({"part": [0]})
    table.attrs = {"format_version": 3}
    table.to_parquet(tmp_path / "newer")
    (tmp_path / "damaged").write_text("PAR1")
    for name, message in (("newer", "Upgrade pairflow"), ("damaged", "is damaged")):
        with pytest.raises(InputError, match=message):
            Ledger.load(tmp_path / name)
