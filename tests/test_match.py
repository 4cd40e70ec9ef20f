import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner
from workspaces import pairflow as run

import pairflow
from pairflow.cli.app import app
from pairflow.data.reader import read_questions
from pairflow.errors import InputError
from pairflow.features.neighbours import BagIndex, nearest, ngram_bags
from pairflow.sample import PAIRS
from pairflow.scoring.duplicates import group_duplicates
from pairflow.scoring.faq import match_faq
from pairflow.scoring.match import match_file
from pairflow.scoring.matcher import Matcher
from pairflow.text.pairs import Texts, number_texts
from pairflow.text.tokenizer import Tokenizer

SAMPLE = pd.read_csv(PAIRS, sep="\t", quoting=3)
FAQ = ["怎么关闭花呗", "如何修改登录密码", "快递什么时候到"]


@pytest.fixture(scope="module")
def workspace(released):
    return released / "workspace"


@pytest.fixture(scope="module")
def champion(workspace):
    return pairflow.load(workspace=workspace)


@pytest.fixture(scope="module", params=["alone", "screened"])
def matcher(request, workspace, champion):
    return Matcher(champion, pairflow.load("fast", workspace) if request.param != "alone" else None)


def write(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return str(folder / name)


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        ("怎么还款\n\nnull\n", None, {"1": "怎么还款", "2": "null"}),
        ("hi, how do I pay\nok, thanks\n", None, {"1": "hi, how do I pay", "2": "ok, thanks"}),
        ("question\n你好,怎么还款\n", None, {"1": "你好,怎么还款"}),
        ("007\t怎么还款\n008\t怎么关闭\n", None, {"007": "怎么还款", "008": "怎么关闭"}),
        ('答案,标准问题,编号\n点还款,"你好,怎么还",007\n', None, {"007": "你好,怎么还"}),
        ("咨询\t回复\n怎么还款\t点还款\n", "咨询", {"1": "怎么还款"}),
        ("点还款\t怎么还款\n", "2", {"1": "怎么还款"}),
        (
            '{"id": "a", "text": "还款\\ud83d"}\n{"id": "b", "text": "好"}',
            None,
            {"a": "还款?", "b": "好"},
        ),
    ],
)
def test_questions_are_read_from_lists_and_tables(tmp_path, content, column, expected):
    rows, _ = read_questions(write(tmp_path, "file", content), column)
    assert dict(zip(rows["id"], rows["question"], strict=True)) == expected
    assert rows["error"].isna().all()


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("", None, "holds no questions"),
        ('问题\n"你好\n怎么还款"\n', None, "line 2: a quote mark.*read.quoting"),
        ("怎么还款\t怎么关闭\n", None, "argument column"),
        ("怎么还款,点还款\n" * 6, None, "argument column"),
        ("id,question\n1,怎么还款\n", "title", "no.* column 'title'"),
        ("怎么还款\n", "title", "no.* column 'title'"),
    ],
)
def test_unclear_question_files_are_refused(tmp_path, content, column, message):
    with pytest.raises(InputError, match=message):
        read_questions(write(tmp_path, "file", content), column)


def test_retrieval_agrees_with_exhaustive_search():
    bags = ngram_bags(
        Texts(number_texts(SAMPLE["text_a"][:1500].tolist())[0], Tokenizer()).tokens("char")
    )
    exhaustive = -np.sort(-(bags @ bags.T).toarray(), axis=1)[:, :3]
    for limit, share in ((len(exhaustive), 1), (50, 0.9)):
        found = -np.sort(-nearest(bags, bags, 3, 2, limit).toarray(), axis=1)[:, :3]
        assert np.isclose(found, exhaustive).mean() >= share
    hurried = BagIndex(bags, 50).nearest(bags, 3, most_visits=200).similarities
    assert np.isclose(hurried.reshape(-1, 3), exhaustive).mean() >= 0.8


def test_faq_matches_are_ranked_by_the_models_own_scores(matcher, champion):
    rows = match_faq(matcher, SAMPLE["text_a"][:40], SAMPLE["text_b"][:200], top=2)
    assert rows["id"].astype(int).tolist() == np.arange(1, 41).repeat(2).tolist()
    assert rows["rank"].tolist() == [1, 2] * 40
    assert (rows["score"][::2].to_numpy() >= rows["score"][1::2].to_numpy()).all()
    direct = champion.score(rows[["question", "match"]].to_numpy().tolist())
    assert np.allclose(rows["score"].astype(float), direct["score"].astype(float), atol=1e-4)
    assert rows["label"].tolist() == direct["label"].tolist()


def test_every_question_keeps_a_row(matcher):
    rows = match_faq(matcher, ["怎麼關閉花唄", "\u200b", "xyz", None], FAQ, top=1)
    assert rows.loc[0, ["match_id", "match", "score"]].tolist() == ["1", FAQ[0], 1]
    assert rows["match"].isna().tolist() == [False, True, True, True]
    assert rows["error"].notna().tolist() == [False, True, False, True]


@pytest.mark.parametrize("questions", [[], [""], ["怎么关闭花呗"], ["花呗", "xyz"]])
def test_too_few_questions_give_no_group_and_no_match(matcher, questions):
    groups, matches = group_duplicates(matcher, questions), match_faq(matcher, questions, ["abc"])
    assert len(groups) == len(matches) == len(questions)
    assert groups["group"].count() == matches["match"].count() == 0


def test_each_member_of_a_group_matches_its_representative(matcher, champion):
    rows = group_duplicates(matcher, SAMPLE["text_a"][:400])
    assert sorted(rows["id"].astype(int)) == list(range(1, 401))
    grouped = rows.dropna(subset="group")
    assert 1 < grouped["group"].nunique() < len(grouped) / 2 + 1
    assert grouped["group_size"].is_monotonic_decreasing
    assert (grouped.groupby("group")["id"].transform("size") == grouped["group_size"]).all()
    assert (
        grouped["representative"] == grouped.groupby("group")["question"].transform("first")
    ).all()
    direct = champion.score(grouped[["question", "representative"]])
    assert direct["label"].all()
    assert np.allclose(grouped["score"].astype(float), direct["score"].astype(float), atol=1e-4)


def test_the_command_groups_equal_texts_and_defuses_formulas(workspace, tmp_path):
    source = write(tmp_path, "log.txt", "xyz\n=怎么关闭花呗\n=怎麼關閉花唄\n")
    done = run(workspace, "match", source, tmp_path / "groups.csv")
    assert "2 of 3 questions are in 1 group" in done.stderr
    rows = pd.read_csv(tmp_path / "groups.csv")
    assert rows["id"].tolist() == [2, 3, 1]
    assert rows["representative"][0] == "'=怎么关闭花呗"


def test_inputs_are_never_overwritten_and_bad_entries_are_named(workspace, tmp_path):
    source = write(tmp_path, "new.csv", "怎么关闭花呗\n")
    faq = write(tmp_path, "faq.csv", "id,question\na,怎么还款\nb,你好,怎么关闭\n")
    for output, message in ((source, "input file"), (faq, "is the FAQ")):
        with pytest.raises(InputError, match=message):
            match_file(source, output, faq, workspace=workspace)
    with pytest.raises(InputError, match="line 3: expected 2 columns"):
        match_file(source, str(tmp_path / "out.csv"), faq, workspace=workspace)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["faq.csv", "new.csv"]


def test_the_faq_has_options_of_its_own_and_errors_name_them(released_workspace, tmp_path):
    source = write(tmp_path, "new.txt", "怎么关闭花呗\n")
    faq = write(tmp_path, "faq.csv", "客户原话\n花呗如何关掉\n")
    arguments = ["-C", released_workspace, "match", source, tmp_path / "out.csv", "--faq", faq]

    def match(*options):
        CliRunner().invoke(app, [*map(str, arguments), *options], catch_exceptions=False)

    with pytest.raises(InputError, match="--faq-header or --no-faq-header"):
        match("--no-header")
    for option, entry in (("--faq-header", 1), ("--no-faq-header", 2)):
        match(option)
        assert pd.read_csv(tmp_path / "out.csv")["match_id"][0] == entry


def test_python_takes_a_table_of_questions_and_no_bare_text(released_workspace):
    matcher = Matcher(pairflow.load(workspace=released_workspace))
    faq = pd.DataFrame({"答案": ["点关闭"], "标准问题": FAQ[:1], "编号": ["F1"]})
    assert match_faq(matcher, ["花呗如何关掉"], faq)["match_id"].tolist() == ["F1"]
    for wrong in ("花呗如何关掉", 7, None):
        with pytest.raises(InputError, match="a list of questions"):
            match_faq(matcher, wrong, faq)
