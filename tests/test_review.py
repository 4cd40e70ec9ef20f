import json
import random

import openpyxl
import pandas as pd
import pytest
from stages import prepare_data, train_here
from test_report import set_language, words_of
from workspaces import edit_params, small_workspace
from workspaces import pairflow as run

import pairflow
from pairflow.cli.leaderboard import show_leaderboard
from pairflow.data.labelled import read_labelled
from pairflow.data.review_workbook import write_review
from pairflow.errors import InputError
from pairflow.sample import NEW_PAIRS, PAIRS
from pairflow.settings.reading import ReadSettings
from pairflow.splitting.reviews import DRAWN
from pairflow.tasks.review import prepare_review
from pairflow.tasks.stages import split
from pairflow.text.normalise import normalise
from pairflow.workspace import Workspace

AWKWARD = [
    "=1+1",
    "+86 花呗",
    "@SUM(A1)",
    "007",
    "#N/A",
    "a\x01b\rc\nd",
    "_x0041_",
    "'引号",
    "😀&<b>",
]
OTHER_FILES_SETTINGS = ReadSettings(
    text_columns=["q", "r"],
    label_column="1",
    id_column="key",
    positive_label="相关",
    header=False,
    sheet="数据",
    encoding="big5",
    max_rejected=0,
)


@pytest.fixture(scope="module")
def champion(trained):
    return pairflow.load(workspace=trained)


def fill_in(path, labels):
    workbook = openpyxl.load_workbook(path)
    for row, label in enumerate(labels, 2):
        workbook.active[f"D{row}"] = label
    workbook.save(path)


def workbook_of(path, texts, labels):
    rows = pd.DataFrame({"id": texts, "text_a": texts, "text_b": texts[::-1], "score": 0.5})
    with path.open("wb") as file:
        write_review(file, rows, "1 = same, 0 = different", ("1", "0"))
    fill_in(path, labels)
    return str(path)


def part(folder, name):
    return pd.read_parquet(folder / "artifacts" / "split" / f"{name}.parquet")


def questions(rows):
    return set(map(normalise, [*rows["text_a"], *rows["text_b"]]))


def pair_keys(rows):
    sides = zip(rows["text_a"], rows["text_b"], strict=True)
    return [frozenset(map(normalise, pair)) for pair in sides]


def test_texts_are_never_formulas_and_come_back_unchanged(tmp_path):
    path = workbook_of(tmp_path / "review.xlsx", AWKWARD, [1] * len(AWKWARD))
    cells = [cell for row in openpyxl.load_workbook(path).active["A:C"] for cell in row]
    assert {cell.data_type for cell in cells} == {"s"}
    pairs = read_labelled(path, ReadSettings()).pairs
    assert pairs["id"].tolist() == pairs["text_a"].tolist() == AWKWARD


def test_a_partly_filled_workbook_ignores_the_settings_of_other_files(tmp_path):
    texts = [f"问题{number}怎么办" for number in range(40)]
    path = workbook_of(tmp_path / "review.xlsx", texts, [None, 0, " ", "是", "maybe"])
    read = read_labelled(path, OTHER_FILES_SETTINGS)
    assert read.pairs[["line", "label"]].to_numpy().tolist() == [[3, 0], [5, 1]]
    assert read.rejects["line"].tolist() == [6]


def test_a_workbook_with_no_label_says_so(tmp_path):
    with pytest.raises(InputError, match="no labels yet"):
        read_labelled(workbook_of(tmp_path / "review.xlsx", AWKWARD, []), ReadSettings())


def test_new_pairs_are_uncertain_unlabelled_and_not_held_out(trained, champion, tmp_path):
    output = str(tmp_path / "review.xlsx")
    review = prepare_review(Workspace(trained), champion, [str(PAIRS)] * 2, output, new=60)
    keys = set(pair_keys(review.new))
    assert len(keys) == len(review.new) == 60
    assert not keys & set(pair_keys(part(trained, "train")))
    held_out = questions(part(trained, "valid")) | questions(part(trained, "test"))
    assert not held_out & (questions(review.new) | questions(review.suspects))
    everything = champion.score(pd.read_csv(PAIRS, sep="\t", quoting=3))["score"]
    drawn, unsure = (review.new[review.new["drawn"] == kind] for kind in (True, False))
    doubt = (everything - 0.5).abs()
    assert (unsure["score"] - 0.5).abs().max() < doubt.median()
    assert (drawn["score"] - 0.5).abs().median() > doubt.quantile(0.2)
    assert (len(drawn), review.new["drawn"][:20].sum()) == (18, 6)


def test_standard_questions_are_not_off_limits(released, tmp_path):
    sample = pd.read_csv(PAIRS, sep="\t", quoting=3)
    asked = sample["text_a"].drop_duplicates().tolist()
    standards, customers = asked[:5], asked[5:400]
    rows = [
        (customer, standards[(number + wrong) % 5], 1 - wrong)
        for number, customer in enumerate(customers)
        for wrong in (0, 1)
    ]
    small_workspace(tmp_path)
    pd.DataFrame(rows[:600], columns=["q1", "q2", "label"]).to_csv(
        tmp_path / "faq.csv", index=False
    )
    new = pd.DataFrame([(customer, standards[0]) for customer in customers], columns=["q1", "q2"])
    new.to_csv(tmp_path / "new.csv", index=False)
    edit_params(tmp_path, data={"train": "faq.csv"})
    workspace, model = prepare_data(tmp_path), pairflow.load(released / "bundles" / "tfidf")
    offered = prepare_review(workspace, model, [str(tmp_path / "new.csv")], suspects=0).new
    assert len(offered) > 200
    assert not set(offered["text_a"]) & set(part(tmp_path, "valid")["text_a"])


def test_near_copies_do_not_crowd_out_other_pairs(trained, champion, tmp_path):
    copies = [(f"花呗的额度要怎么才能提高{mark}", "借呗的额度怎么提高") for mark in "。！？…"]
    others = [(chr(code) * 5, chr(code + 100) * 5) for code in range(0x4E00, 0x4E14)]
    pd.DataFrame(copies + others, columns=["q1", "q2"]).to_csv(tmp_path / "new.csv", index=False)
    files, output = [str(tmp_path / "new.csv")], str(tmp_path / "review.xlsx")
    review = prepare_review(Workspace(trained), champion, files, output, new=21, suspects=0)
    assert review.new.query("not drawn")["text_a"].str.startswith("花呗").sum() <= 1


def test_flipped_labels_become_suspects(trained_copy, champion):
    path = trained_copy / "artifacts" / "tokenize" / "train.parquet"
    table = pd.read_parquet(path)
    flipped = table.index % 20 == 0
    table.assign(label=table["label"] ^ flipped).to_parquet(path)
    suspects = prepare_review(Workspace(trained_copy), champion, suspects=20).suspects
    assert suspects["id"].isin(table.loc[flipped, "id"]).mean() > 0.3


def test_a_filled_in_review_joins_training_and_is_not_asked_again(trained_copy, champion):
    done = run(trained_copy, "review", NEW_PAIRS, "--new", 60, "--suspects", 5)
    files = ["pairs.tsv", "reviews/review-1.xlsx"]
    assert '["pairs.tsv", "reviews/review-1.xlsx"]' in done.stdout
    before = {name: part(trained_copy, name) for name in ("train", "valid", "test")}
    suspect = pd.read_excel(trained_copy / files[1], dtype=str, engine="openpyxl")["id"][60]
    corrected = 1 - before["train"].set_index("id")["label"][suspect]
    fill_in(trained_copy / files[1], [1, 0] * 25 + [None] * 10 + [corrected])
    edit_params(trained_copy, data={"train": files}, read={"text_columns": [2, 3], "id_column": 1})

    workspace = Workspace(trained_copy)
    split.run(workspace)
    training = part(trained_copy, "train")
    reviewed = part(trained_copy, "reviewed")
    assert len(training) + len(reviewed) == len(before["train"]) + 50
    assert len(reviewed) == 15
    assert training.set_index("id")["label"][suspect] == corrected
    assert all(part(trained_copy, name).equals(before[name]) for name in ("valid", "test"))

    second = prepare_review(workspace, champion, [str(NEW_PAIRS)])
    assert second.path.name == "review-2.xlsx"
    assert not set(second.new["id"]) & {*training["id"], *reviewed["id"]}
    assert not questions(second.new) & (questions(reviewed) - questions(training))
    assert suspect not in set(second.suspects["id"])


def test_only_drawn_pairs_with_a_question_of_their_own_are_held_out(released_workspace):
    """In a workspace of the first release, whose ledger has format 1."""
    folder, old = released_workspace, Workspace(released_workspace).settings.data.train
    split.run(Workspace(folder))
    before = {name: part(folder, name) for name in ("train", "valid", "test")}
    first, second = before["train"].loc[0, ["text_a", "text_b"]]
    rows = [("甲", "乙"), ("丙", first), (first, second), ("丁", "戊"), ("丁", "己"), ("戊", "庚")]
    table = pd.DataFrame(rows, columns=["text_a", "text_b"]).assign(id=list("abcdef"))
    with (folder / "review.xlsx").open("wb") as file:
        write_review(file, table.assign(reason=[DRAWN] * 4 + ["unsure"] * 2), "1 or 0", ())
    fill_in(folder / "review.xlsx", [1] * len(rows))
    later = pd.DataFrame([("乙", "甲", 0), ("甲", second, 0)], columns=["q1", "q2", "label"])
    later.to_csv(folder / "later.csv", index=False)

    edit_params(folder, data={"train": [old, "review.xlsx"]})
    split.run(Workspace(folder))
    assert part(folder, "reviewed")["id"].tolist() == ["a", "b"]
    assert part(folder, "train")["id"][-4:].tolist() == list("cdef")
    edit_params(folder, data={"train": [old, "review.xlsx", "later.csv"]})
    split.run(Workspace(folder))
    assert part(folder, "reviewed")[["text_a", "label"]].to_numpy().tolist() == [
        ["丙", 1],
        ["乙", 0],
    ]
    assert not {"甲", "乙", "丙"} & questions(part(folder, "train"))
    assert all(part(folder, name).equals(before[name]) for name in ("valid", "test"))


def test_a_gain_on_new_data_is_shown_apart_and_reaches_the_gate(released_workspace, capsys):
    """In the new department, one word decides the label, and the old model cannot know it."""
    folder, generator = released_workspace, random.Random(0)
    old = Workspace(folder).settings.data.train

    def noise():
        return "".join(chr(generator.randrange(0x5000, 0x5200)) for _ in range(4))

    rows = [(f"报销{noise()}", generator.choice(["照旧", "另外"]) + noise()) for _ in range(300)]
    pd.DataFrame(rows, columns=["q1", "q2"]).to_csv(folder / "new.csv", index=False)
    trees = {"candidates": {"boosted_trees": {"trees": 60}}, "folds": 0}
    edit_params(folder, train=trees, augment={"contrasts": 0})
    workspace, model = prepare_data(folder), pairflow.load(workspace=folder)
    review = prepare_review(workspace, model, [str(folder / "new.csv")], new=200, suspects=0)
    fill_in(review.path, review.new["text_b"].str.startswith("照旧").astype(int))
    edit_params(folder, data={"train": [old, str(review.path)]})
    train_here(prepare_data(folder))
    show_leaderboard(workspace)

    (entry,) = json.loads((folder / "reports/leaderboard.json").read_bytes())
    assert (entry["pairs"]["valid"], entry["pairs"]["reviewed"]) == (142, 60)
    assert entry["reviewed"]["f1"] > 0.9
    figure, (shown, said) = f"{entry['reviewed']['f1']:.3f}", capsys.readouterr()
    assert "reviewed f1" in shown and f"from reviews, boosted_trees has f1 {figure}" in shown
    assert "in place of version 1" in said and f"reviewed: f1 {figure} against" in said
    assert f"60 对复核样本上，新模型的成绩（F1 值）为 {figure}" in words_of(folder)
    set_language(folder, "en")
    assert f"On 60 reviewed pairs of new data, its F1 was {figure}" in words_of(folder)


def test_refusals_leave_files_alone(trained, champion, tmp_path):
    (tmp_path / "mine.xlsx").write_text("labels")
    for name, message in (("mine.xlsx", "exists"), ("a.csv", r"\.xlsx"), ("a.xlsx", "nothing")):
        with pytest.raises(InputError, match=message):
            prepare_review(Workspace(trained), champion, [], str(tmp_path / name), suspects=0)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["labels"]
