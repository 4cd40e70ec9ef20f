import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from tiny_models import save_tiny_model
from typer.testing import CliRunner

import pairflow
from pairflow.bundles import base
from pairflow.cli.app import app
from pairflow.errors import InputError
from pairflow.models.stored.cosine import Cosine
from pairflow.sample import PAIRS
from pairflow.scoring import retrieval

SAMPLE = pd.read_csv(PAIRS, sep="\t", quoting=3)
FAQ = pd.DataFrame(
    {
        "编号": ["F1", "F2", "F3"],
        "标准问题": ["怎么关闭花呗", "怎么修改密码", "快递怎么还没到"],
        "相似问题": ["|".join(f"花呗怎么关{'啊' * n}" for n in range(20)), "密码在哪改", ""],
        "答案": ["点关闭", "点修改", "请稍等"],
        "score": [5, 4, 3],
    }
)


@pytest.fixture(scope="module")
def student(released):
    return pairflow.load(released / "bundles/student")


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    """`base`, made from a miniature encoder."""
    folder = tmp_path_factory.mktemp("base")
    save_tiny_model(folder / "tiny", "bert", "".join(SAMPLE["text_a"]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAIRFLOW_CACHE", str(folder / "cache"))
        patch.setattr(base, "SOURCE", str(folder / "tiny"))
        yield pairflow.load("base")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_entries_are_ranked_and_bring_their_own_columns(student):
    rows = student.index(FAQ).search(["花呗怎么关", "xyz", " "])
    first = rows.loc[0, ["match_id", "entry", "match", "答案", "faq_score", "score"]]
    assert first.tolist() == ["F1", "怎么关闭花呗", "花呗怎么关", "点关闭", 5, 1]
    assert sorted(rows["match_id"][:3]) == ["F1", "F2", "F3"]  # though F1 has the 20 nearest
    assert rows.loc[3:, ["rank", "entry", "答案", "faq_score"]].isna().all(axis=None)
    assert rows["error"].notna().tolist() == [False] * 4 + [True]
    assert rows["faq_score"].dtype == "Int64"


def test_an_index_answers_alike_alone_in_a_batch_and_on_threads(student):
    faq, asked = SAMPLE["text_b"][:300].tolist(), SAMPLE["text_a"][:24].tolist()
    index, expected = student.index(faq), student.search(asked, faq, threshold=0.2)
    pd.testing.assert_frame_equal(index.search(asked, threshold=0.2), expected)
    with ThreadPoolExecutor(4) as pool:
        alone = pd.concat(pool.map(lambda text: index.search(text, 3, 0.2), asked))
    alone = alone.reset_index(drop=True).assign(id=expected["id"])
    pd.testing.assert_frame_equal(alone, expected, atol=1e-4)


def test_an_empty_faq_matches_nothing(student, untrained):
    for model in (student, untrained):
        assert model.index([]).search("怎么还款")["match"].isna().tolist() == [True]
        assert model.index(FAQ).search([]).empty and model.deduplicate([]).empty


def test_one_row_can_stand_for_each_group(student, tmp_path):
    asked = SAMPLE["text_a"][:200]
    asked.rename("question").to_csv(tmp_path / "in.csv", index=False)
    files = tmp_path / "in.csv", tmp_path / "out.parquet"
    said = run("match", *files, "--one-per-group", "--model", student.folder).stderr
    rows, every = pd.read_parquet(files[1]), student.deduplicate(asked)
    groups = rows.dropna(subset="group")
    assert groups["group"].tolist() == every["group"].dropna().unique().tolist()
    assert groups["question"].equals(groups["representative"])
    assert rows["group_size"].fillna(1).sum() == 200
    assert f"{every['group'].count()} of 200 questions are in {len(groups)} groups" in said


def test_base_is_made_once_and_needs_no_workspace(untrained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(base, "_build_once", None)
    SAMPLE[:30].to_csv("pairs.csv", index=False)
    FAQ.to_csv("faq.csv", index=False)
    for arguments in (
        "score pairs.csv scores.csv",
        "evaluate pairs.csv",
        "compare 怎么还款 如何还钱 --explain",
        "match pairs.csv groups.csv --column text_a",
        "match pairs.csv answers.csv --column text_a --faq faq.csv --top 1",
    ):
        assert run(*arguments.split(), "--model", "base").exit_code == 0
    assert pd.read_csv("answers.csv")["答案"].isin(FAQ["答案"]).sum() == 30
    assert run("models", "export", "base", "copy").exit_code == 0
    assert pairflow.load("copy").version == untrained.version


def test_a_scoring_machine_is_told_how_to_get_base(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRFLOW_CACHE", str(tmp_path))
    monkeypatch.setitem(sys.modules, "pairflow.models.pretrained.backbone", None)
    with pytest.raises(InputError, match="models export base"):
        pairflow.load("base")


def test_meaning_finds_what_shares_no_character_and_encodes_each_text_once(untrained, monkeypatch):
    index, encoded, encode = untrained.index(FAQ), [], Cosine.encode
    with monkeypatch.context() as patch:
        patch.setattr(Cosine, "encode", lambda c, t: encoded.extend(t.texts) or encode(c, t))
        rows = index.search("订单")
    assert encoded == ["订单"] and sorted(rows["match_id"]) == ["F1", "F2", "F3"]
    direct = untrained.score(rows[["question", "match"]].to_numpy().tolist())
    assert np.allclose(rows["score"].astype(float), direct["score"].astype(float), atol=1e-4)


@pytest.mark.parametrize("queries", [1, 60])
def test_the_shortcut_among_many_vectors_finds_the_nearest(queries, monkeypatch):
    vectors = np.random.default_rng(0).normal(size=(1000, 24)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    bags, found = csr_array(np.ones((1000, 1), np.float32)), []
    for most in (1000, 999):
        monkeypatch.setattr(retrieval, "MOST_EXACT", most)
        near = retrieval.Retriever(bags, vectors).nearest(bags[:queries], vectors[:queries], 10)[1]
        assert near.columns[::10].tolist() == [*range(queries)]
        found.append(near.rows * 1000 + near.columns)
    assert np.isin(*found).mean() >= 0.9
