import json

import pandas as pd
import pytest

from pairflow.data.faq import read_faq
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

BILL = ["怎么查看账单", "账单在哪看", "本月要还多少"]
LOGIN = ["忘记密码怎么办", "密码想不起来了", "登不上去了"]
ANSWERS = ["点“账单”。", "点“找回密码”。"]
ENTRIES = list(zip(["F1", "F3"], [BILL, LOGIN], ANSWERS, strict=True))


def in_one_cell(mark, names=("编号", "标准问题", "相似问题", "答案")):
    return [names, *([id_, w[0], mark.join(w[1:]), answer] for id_, w, answer in ENTRIES)]


def in_rows(repeats):
    rows = [["id", "standard question", "similar question", "answer"]]
    for id_, (standard, first, second), answer in ENTRIES:
        rows += [[id_, standard, first, answer]]
        rows += [[id_, standard, second, answer] if repeats else ["", "", second, ""]]
    return rows


def in_columns(*names):
    return [["编号", *names, "答案"], *([id_, *w, answer] for id_, w, answer in ENTRIES)]


def save(folder, rows):
    pd.DataFrame(rows).to_csv(folder / "faq.csv", index=False, header=False)
    return folder / "faq.csv"


SHEETS = {
    **{f"joined by {mark!r}": in_one_cell(mark) for mark in ["|", "||", "##", "；", ";", "\n"]},
    "in English": in_one_cell(" | ", ("ID", "Question", "Alternative questions", "Answer")),
    "an unusual name": in_one_cell("|", ("编号", "客户咨询点", "扩展问法(用|分隔)", "回复内容")),
    "all in one cell": [
        ["id", "questions", "answer"],
        *([i, "||".join(w), a] for i, w, a in ENTRIES),
    ],
    "in rows": in_rows(True),
    "below merged cells": in_rows(False),
    "under one id": [["id", "问题", "答案"], *([i, w, a] for i, ws, a in ENTRIES for w in ws)],
    "in columns": in_columns("标准问题", "相似问题1", "相似问题2"),
    "under one heading": in_columns("标准问", "相似问", ""),
    "numbered": in_columns("问题1", "问题2", "问题3"),
}


@pytest.mark.parametrize("rows", SHEETS.values(), ids=SHEETS)
def test_every_layout_of_a_sheet_gives_the_same_entries(rows, tmp_path):
    for source in (save(tmp_path, rows), pd.DataFrame(rows[1:], columns=rows[0])):
        faq = read_faq(source)
        assert (faq.ids, faq.names) == (["F1", "F3"], [BILL[0], LOGIN[0]])
        assert faq.wordings == [BILL, LOGIN]
        assert faq.columns.to_dict("list") == {rows[0][-1]: ANSWERS}


def test_wordings_may_be_a_list_in_a_record(tmp_path):
    records = [{"id": i, "question": w[0], "similar": w[1:], "answer": a} for i, w, a in ENTRIES]
    (tmp_path / "faq.json").write_text(json.dumps(records))
    pd.DataFrame(records).to_parquet(tmp_path / "faq.parquet")
    for source in (records, tmp_path / "faq.json", tmp_path / "faq.parquet"):
        assert read_faq(source).wordings == [BILL, LOGIN]


@pytest.mark.parametrize(
    "names",
    [["question", "intent"], ["text", "category"], ["问题", "标签"], ["句子", "意图"], None],
)
def test_an_intent_names_its_entry_and_is_no_wording(names, tmp_path):
    intents = {"bill": BILL, "login": LOGIN}
    rows = [[wordings[at], name] for at in range(3) for name, wordings in intents.items()]
    (tmp_path / "faq.json").write_text(json.dumps(intents))
    sources = [save(tmp_path, [names, *rows])] if names else [rows, intents, tmp_path / "faq.json"]
    for faq in map(read_faq, sources):
        assert faq.ids == faq.names == [*intents]
        assert faq.wordings == [BILL, LOGIN] and faq.columns.shape == (2, 0)


@pytest.mark.parametrize(
    ("names", "label"),
    [(["用户问题", "标准问题"], []), (["text_a", "text_b", "label"], ["1"]), (None, ["same"])],
)
def test_pairs_that_match_are_an_faq(names, label, tmp_path):
    rows = [[wording, each[0], *label] for each in (BILL, LOGIN) for wording in each[1:]]
    faq = read_faq(save(tmp_path, [names, *rows]) if names else rows)
    assert faq.wordings == [BILL, LOGIN] and faq.columns.shape == (2, 0)


@pytest.mark.parametrize(
    "rows",
    [
        [["问题", "分类"], [BILL[0], "账户"], [LOGIN[0], "账户"]],
        [["text", "category", "answer"], [BILL[0], "a", "b"], [LOGIN[0], "a", "b"]],
        [["title", "content"], [BILL[0], BILL[1]], [LOGIN[0], LOGIN[1]]],
        [["Q", "A"], [BILL[0], BILL[1]], [LOGIN[0], LOGIN[1]]],
        [["咨询", "回复"], [BILL[0], BILL[1]], [LOGIN[0], LOGIN[1]]],
        [["问题", "相似问题数", "相关问题"], [BILL[0], "2", LOGIN[1]], [LOGIN[0], "3", BILL[1]]],
    ],
)
def test_topics_and_answers_are_neither_entries_nor_wordings(rows, tmp_path):
    faq = read_faq(save(tmp_path, rows))
    assert (faq.ids, faq.wordings) == (["1", "2"], [BILL[:1], LOGIN[:1]])
    assert list(faq.columns) == rows[0][1:]


def test_a_mark_inside_a_question_joins_nothing(tmp_path):
    odd = "我还了；怎么还扣钱"
    assert read_faq([odd, "A|B 是什么"]).wordings == [[odd], ["A|B 是什么"]]
    rows = in_rows(True)
    rows[1][2] = odd
    assert read_faq(save(tmp_path, rows)).wordings[0] == [BILL[0], odd, BILL[2]]


def test_one_question_with_two_answers_is_two_entries():
    faq = read_faq({"问题": ["怎么退票"] * 3, "答案": ["机票页", "火车票页", "机票页"]})
    assert faq.columns["答案"].tolist() == ["机票页", "火车票页"]


def test_a_number_may_name_an_intent_but_a_person_or_a_flag_does_not():
    asked = [*BILL, *LOGIN]
    assert read_faq({"text": asked, "label": [0, 0, 1, 1, 2, 2]}).ids == ["0", "1", "2"]
    assert len(read_faq({"text": asked, "label": [0, 0, 0, 1, 1, 1]})) == 6
    assert len(read_faq({"user_id": [7] * 6, "question": asked})) == 6


def test_the_user_can_name_each_role(tmp_path):
    rows = [["甲", "乙", "丙"], *([i, w[0], "|".join(w[1:])] for i, w, _ in ENTRIES)]
    assert read_faq(save(tmp_path, rows), column="乙", wording_columns="丙").wordings == [
        BILL,
        LOGIN,
    ]
    frame = pd.DataFrame({"question": BILL, "category": ["bill"] * 3})
    assert read_faq(frame, entry_column="category").wordings == [BILL]
    assert len(read_faq(frame.rename(columns={"category": "intent"}), entry_column="none")) == 3


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([BILL[:2], LOGIN[:2]] * 3, {}, "no name tells a wording from an answer.*--faq-column"),
        ([["q1", "q2", "label"], [*BILL[:2], 1], [BILL[0], LOGIN[0], 0]], {}, "line 3: this pair"),
        ([["问题", "答案"], [BILL[0], "点"], ["", "点这里"]], {}, "line 3: .* is blank"),
        (in_rows(True), {"entry_column": "topic"}, "no column 'topic'. Check --faq-entry-column"),
        ([["问题1", "答案1", "问题2", "答案2"], [*BILL, "点"]], {}, "each with its own answer"),
        ([["问题", "答案"]], {}, "holds no questions"),
    ],
)
def test_what_is_unclear_or_broken_is_refused(rows, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_faq(save(tmp_path, rows), ReadSettings().with_options({}, "faq-"), **options)


@pytest.mark.parametrize("around", ["{}", "```csv\n{}```\n", "```\nquestion,intent\n{}```"])
def test_a_short_list_of_intents_as_a_chat_gives_it(tmp_path, around):
    rows = "how do I pay,pay_bill\nwhere can I pay,pay_bill\nI lost my card,lost_card\n"
    (tmp_path / "faq.csv").write_text(around.format(rows))
    faq = read_faq(tmp_path / "faq.csv")
    assert faq.names == ["pay_bill", "lost_card"]
    assert faq.wordings == [["how do I pay", "where can I pay"], ["I lost my card"]]
