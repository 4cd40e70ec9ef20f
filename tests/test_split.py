import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from pairflow.splitting import LEFT_OUT, TEST, TRAIN, VALID, split_pairs
from pairflow.text.sequences import hash_texts

NO_LEDGER = pd.Series([], index=pd.Index([], dtype=np.uint64), dtype=np.int8)
PAIRS = st.lists(st.tuples(st.integers(0, 150), st.integers(0, 150)), min_size=1, max_size=120)


def split(pairs, ledger=NO_LEDGER, fractions=(0.1, 0.1)):
    questions, ends = np.unique(np.array(pairs), return_inverse=True)
    return split_pairs(ends, hash_texts(map(str, questions)), fractions, 13, ledger)


def assert_disjoint(pairs, parts):
    questions = [set(np.array(pairs)[parts == part].ravel()) for part in (TRAIN, VALID, TEST)]
    assert sum(map(len, questions)) == len(set().union(*questions))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(PAIRS, PAIRS, st.randoms())
def test_pairs_keep_their_parts_however_the_data_grows(old, new, random):
    before, ledger = split(old, fractions=(0.3, 0.3))
    grown = random.sample(old + new, len(old + new))
    after, _ = split(grown, ledger, fractions=(0.3, 0.3))
    assert_disjoint(old, before)
    assert_disjoint(grown, after)
    assert [after[grown.index(pair)] for pair in old] == before.tolist()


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
    topics = [generator.integers(0, 10, (30, 2)) + 10 * topic for topic in range(200)]
    pairs = np.concatenate([*topics, generator.integers(0, 2000, (600, 2))])
    parts, _ = split(pairs)
    assert_disjoint(pairs, parts)
    assert (parts == LEFT_OUT).mean() < 0.06
    assert 0.04 < (parts == VALID).mean() < 0.16
    assert 0.04 < (parts == TEST).mean() < 0.16
