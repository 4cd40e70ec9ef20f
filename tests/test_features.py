import numpy as np
import pytest

from pairflow.features.featurizer import Featurizer
from pairflow.features.mining import mine_pairs
from pairflow.tasks.parts import read_pairs, read_tokenizer
from pairflow.text.pairs import TextPairs
from pairflow.workspace import Workspace


@pytest.fixture(scope="module")
def describe(trained):
    featurizer = Featurizer.load(trained / "artifacts/featurize/tables")
    tokenizer = read_tokenizer(Workspace(trained).artifacts)

    def describe(first, second):
        pairs = TextPairs.prepare([first], [second], tokenizer)
        return {name: float(values[0]) for name, values in featurizer.describe(pairs)}

    return describe


def test_features_match_values_worked_by_hand(describe):
    features = describe("怎么关闭花呗", "为什么花呗关闭了")
    expected = {
        "char1_shared": 5,
        "char1_bleu_min": 5 / 8,
        "char1_bleu_max": 5 / 6,
        "char2_shared": 2,
        "char3_shared": 0,
        "char_length_difference": 2,
        "word1_shared": 2,
        "word1_unique_max": 2,
        "start_with_how_max": 1,
        "start_with_why_min": 0,
        "start_with_when_max": 0,
        "edit_distance": 6,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected)
    for distance in ("cosine", "manhattan", "canberra", "minkowski", "euclidean"):
        assert features[f"word2vec-word_{distance}"] != features[f"fasttext-word_{distance}"]


def test_different_unknown_texts_do_not_look_alike(describe):
    features = describe("魑魅", "饕餮")
    assert features["char1_shared"] == 0
    assert features["word2vec-char_cosine"] < 0.9
    assert features["word2vec-word_euclidean"] > 0


def test_mined_pairs_are_distinct_and_alike(trained):
    texts = read_pairs(Workspace(trained).artifacts, "train").texts
    mined = mine_pairs(texts.tokens("char"), 2000, seed=0)
    assert len({frozenset(pair) for pair in mined.tolist() if pair[0] != pair[1]}) == 2000

    def shared(pairs):
        return np.mean([len(set(texts.texts[a]) & set(texts.texts[b])) for a, b in pairs])

    assert shared(mined) > 2 * shared(zip(mined[:, 0], mined[::-1, 1], strict=True))
