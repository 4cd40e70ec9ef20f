import numpy as np
import pandas as pd
import pytest

from pairflow import load
from pairflow.models.options import StudentOptions
from pairflow.sample import PAIRS
from pairflow.tasks.parts import count_labelled
from pairflow.tasks.training.distil import distillation_set
from pairflow.text.contrasts import KINDS, make_contrasts
from pairflow.text.made_up import make_up_pairs
from pairflow.text.normalise import normalise
from pairflow.text.tokenizer import Tokenizer
from pairflow.workspace import Workspace


def made(kind, *questions):
    return make_contrasts(questions, per_kind=5, seed=0).query("kind == @kind")


@pytest.mark.parametrize(
    ("kind", "question", "changed", "label"),
    [
        ("negation", "为什么门禁卡不能用", "为什么门禁卡能用", 0),
        ("negation", "我想换座位", "我不想换座位", 0),
        ("negation", "Why hasn't my parcel come?", "Why has my parcel come?", 0),
        ("negation", "My seat was changed", "My seat was not changed", 0),
        ("antonym", "怎么关闭短信提醒", "怎么开通短信提醒", 0),
        ("antonym", "How do I unlock the door?", "How do I lock the door?", 0),
        ("number", "住15天多少钱", "住35天多少钱", 0),
        ("number", "孩子三岁要票吗", "孩子六岁要票吗", 0),
        ("number", "Is it open on Monday?", "Is it open on Thursday?", 0),
        ("roles", "硬座怎么改成卧铺", "卧铺怎么改成硬座", 0),
        ("roles", "A bus from Leeds to York?", "A bus from York to Leeds?", 0),
        ("spelling", "住15天多少钱", "住十五天多少钱", 1),
        ("spelling", "晚两天到行吗", "晚2天到行吗", 1),
        ("spelling", "It is 3 days late", "It is three days late", 1),
    ],
)
def test_each_kind_makes_its_change(kind, question, changed, label):
    assert made(kind, question).to_numpy().tolist() == [[kind, question, changed, label]]


@pytest.mark.parametrize(
    ("kind", "question"),
    [
        ("negation", "门禁卡不能用吗"),  # asks the same either way
        ("negation", "能不能换座位"),
        ("negation", "我想问怎么换座位"),
        ("negation", "What do I need to bring?"),
        ("negation", "Can't I say that I want a refund?"),
        ("antonym", "开通和关闭有什么区别"),
        ("antonym", "开通以后还要再开通吗"),
        ("antonym", "What is your address?"),
        ("number", "I am 100% sure"),
        ("roles", "Move it from one account to another"),
        ("spelling", "晚两三天行吗"),
        ("spelling", "住115天多少钱"),
        ("spelling", "2号还款"),
        ("spelling", "It takes 1.5 days"),
        ("opening", "怎么还款"),  # there is no other question
    ],
)
def test_a_question_whose_label_would_be_in_doubt_is_passed_over(kind, question):
    assert made(kind, question).empty


def test_frames_are_in_the_questions_language_and_keep_it_whole():
    for kind in ("greeting", "filler"):
        for row in made(kind, "怎么换座位", "Where is {my} seat?").itertuples():
            assert row.text_a in row.text_b
            assert row.text_b.replace(row.text_a, "").isascii() == row.text_a.isascii()


def test_unknown_names_differ_in_nothing_else():
    (row,) = made("unknown", "请问门禁卡怎么办").itertuples()
    assert {row.text_a[:2], row.text_b[:2]} == {"请问"}
    assert {row.text_a[4:], row.text_b[4:]} == {"怎么办"}
    assert len({*row.text_a[2:4], *row.text_b[2:4]} - set("门禁卡")) == 4


def test_pairs_follow_the_seed_not_the_order_and_are_capped():
    questions = pd.read_csv(PAIRS, sep="\t")["text_a"].tolist()[:1500]
    pairs = make_contrasts(questions, 20, seed=1)
    assert pairs.equals(make_contrasts([*questions[::-1], " "], 20, seed=1))
    assert not pairs.equals(make_contrasts(questions, 20, seed=2))
    assert pairs["kind"].value_counts().max() == 20
    assert set(pairs["kind"]) >= set(KINDS) - {"roles"}
    assert (pairs["text_a"].map(normalise) != pairs["text_b"].map(normalise)).all()


SAMPLE = pd.read_csv(PAIRS, sep="\t")[:300]
TOKENIZER = Tokenizer()


def labels_of_changed_numbers(labelled):
    made = make_up_pairs(labelled, 1500, TOKENIZER, seed=0).query("contrast == 'number'")
    numbers = [made[side].str.findall(r"\d+") for side in ("text_a", "text_b")]
    return set(made["label"][numbers[0] != numbers[1]])


@pytest.mark.parametrize(("given", "made"), [([], {0}), ([1] * 6, {1}), ([1] * 4 + [0] * 2, set())])
def test_the_users_labels_say_whether_amounts_matter(given, made):
    rows = [
        (f"转账{n}元为什么没有到账", f"转账{n}0元为什么没有到账", y) for n, y in enumerate(given, 1)
    ]
    witnesses = pd.DataFrame(rows, columns=["text_a", "text_b", "label"])
    plain = SAMPLE[~(SAMPLE["text_a"] + SAMPLE["text_b"]).map(TOKENIZER.seen).str.contains(r"\d")]
    assert labels_of_changed_numbers(pd.concat([plain, witnesses])) == made


def test_made_up_pairs_are_new_seeded_and_of_every_kind_with_both_labels():
    made = make_up_pairs(SAMPLE, 1000, TOKENIZER, seed=3)
    assert len(made) == 1000 and made.equals(make_up_pairs(SAMPLE, 1000, TOKENIZER, seed=3))
    assert made.groupby("contrast")["label"].nunique().to_dict() == dict.fromkeys(
        ["antonym", "entity", "negation", "number", "opening", "reworded", "roles", "unknown"], 2
    )
    both = pd.concat([SAMPLE.drop_duplicates(["text_a", "text_b"]), made])[["text_a", "text_b"]]
    keys = [frozenset(map(normalise, pair)) for pair in both.to_numpy()]
    assert len(set(keys[-1000:]) - set(keys[:-1000])) == 1000


@pytest.mark.parametrize(
    "texts", [["Why was my card declined?", "where is the parcel"], ["👍", "?"], ["啊", "1"]]
)
def test_pairs_are_made_in_the_questions_language_or_not_at_all(texts):
    labelled = pd.DataFrame({"text_a": texts, "text_b": texts[::-1], "label": [0, 1]})
    made = make_up_pairs(labelled, 200, TOKENIZER, seed=0).query("contrast != 'unknown'")
    if texts[0].isascii():
        assert len(made) > 100 and all(map(str.isascii, made["text_a"] + made["text_b"]))
    assert made["source"].isin([0, 1]).all() and (made["text_a"] != made["text_b"]).all()


def test_a_student_learns_a_reworded_pair_as_its_teacher_scores_the_original(trained):
    workspace, teacher = Workspace(trained), load("champion", trained).bundle
    student = StudentOptions(architecture="student", mined_pairs=0)
    taught = distillation_set(workspace, student, teacher).targets
    real, made = np.split(taught, [count_labelled(workspace.artifacts)])
    inherited = np.isin(made, real)
    assert 0.05 < inherited.mean() < 0.5 and set(made[~inherited]) == {0.04, 0.9}
