import pandas as pd
import pytest

from pairflow.sample import PAIRS
from pairflow.text.contrasts import KINDS, make_contrasts
from pairflow.text.normalise import normalise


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
