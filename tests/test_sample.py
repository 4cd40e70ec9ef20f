import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import pytest
from opencc import OpenCC

from pairflow.sample import NEW_PAIRS, PAIRS, generator, write_sample
from pairflow.sample.generator import Pair, Question

# Independent of the generator's own small table of traditional characters.
TO_SIMPLIFIED = OpenCC("t2s")


def normalise(text: str) -> str:
    folded = TO_SIMPLIFIED.convert(unicodedata.normalize("NFKC", text).casefold())
    return "".join(filter(str.isalnum, folded))


def read_table(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_bytes().decode("utf-8").split("\n")[:-1]]


def read_normalised_pairs(path: Path) -> list[frozenset[str]]:
    return [frozenset(map(normalise, row[1:3])) for row in read_table(path)[1:]]


@pytest.fixture(scope="module")
def pairs() -> list[Pair]:
    return generator.build_sample()[0]


def test_committed_files_equal_the_generators_output(tmp_path: Path) -> None:
    write_sample(tmp_path / "sample")
    for committed in (PAIRS, NEW_PAIRS):
        assert (tmp_path / "sample" / committed.name).read_bytes() == committed.read_bytes()


@pytest.mark.parametrize(
    ("path", "header", "count"),
    [
        (PAIRS, ["id", "text_a", "text_b", "label"], 4000),
        (NEW_PAIRS, ["id", "text_a", "text_b"], 200),
    ],
)
def test_tables_are_well_formed(path: Path, header: list[str], count: int) -> None:
    first_row, *rows = read_table(path)
    assert first_row == header
    assert len(rows) == len({row[0] for row in rows}) == count
    assert all(len(row) == len(header) and all(row) for row in rows)
    assert not set('\r"{}') & set(path.read_bytes().decode("utf-8"))


def test_wordings_are_many_and_each_belongs_to_one_intent() -> None:
    wordings = generator.read_wordings()
    wordings_per_intent = Counter(wording.intent for wording in wordings)
    assert len({wording.topic for wording in wordings}) >= 20
    assert len(wordings_per_intent) >= 130
    assert min(wordings_per_intent.values()) >= 10
    assert len({(wording.topic, wording.intent) for wording in wordings}) == len(
        wordings_per_intent
    )
    assert len({normalise(wording.template) for wording in wordings}) == len(wordings)


def test_about_a_third_of_the_pairs_are_positive() -> None:
    labels = Counter(row[3] for row in read_table(PAIRS)[1:])
    assert set(labels) == {"0", "1"}
    assert labels["1"] / labels.total() == pytest.approx(0.35, abs=0.02)


def test_no_pair_repeats_or_compares_a_question_with_itself() -> None:
    all_pairs = read_normalised_pairs(PAIRS) + read_normalised_pairs(NEW_PAIRS)
    assert all(len(pair) == 2 for pair in all_pairs)
    assert len(set(all_pairs)) == len(all_pairs)


def test_new_pairs_open_with_the_showcase() -> None:
    assert tuple(tuple(row[1:]) for row in read_table(NEW_PAIRS)[1:9]) == generator.SHOWCASE


def test_questions_fall_into_many_small_connected_groups() -> None:
    labelled = read_normalised_pairs(PAIRS)
    group_of: dict[str, frozenset[str]] = {}
    for pair in labelled:
        merged = pair.union(*(group_of.get(question, ()) for question in pair))
        group_of.update(dict.fromkeys(merged, merged))
    pairs_per_group = Counter(group_of[min(pair)] for pair in labelled)
    assert len(pairs_per_group) >= 1000
    assert max(pairs_per_group.values()) <= 15


def test_most_negatives_are_near_misses_from_one_topic(pairs: list[Pair]) -> None:
    negatives = [pair for pair in pairs if not pair.label]
    assert 0.7 < mean(p.first.wording.topic == p.second.wording.topic for p in negatives) < 0.9


@pytest.mark.parametrize(
    "has_noise",
    [
        lambda question: question.text.startswith(generator.OPENERS + generator.QUESTION_OPENERS),
        lambda question: question.text.endswith(generator.CLOSERS),
        lambda question: any(typo in question.text for _, typo in generator.HOMOPHONE_TYPOS),
        lambda question: TO_SIMPLIFIED.convert(question.text) != question.text,
    ],
    ids=["opener", "closer", "typo", "traditional"],
)
def test_noise_is_as_common_under_either_label(
    pairs: list[Pair], has_noise: Callable[[Question], bool]
) -> None:
    negative_rate, positive_rate = (
        mean(has_noise(q) for p in pairs if p.label == label for q in (p.first, p.second))
        for label in (0, 1)
    )
    assert positive_rate > 0.01
    assert positive_rate == pytest.approx(negative_rate, rel=0.1, abs=0.015)
