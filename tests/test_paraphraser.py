import itertools

import numpy as np
import pandas as pd
from stages import prepare_data
from workspaces import edit_params, small_workspace

from pairflow import load
from pairflow.flows.setup import init_workspace
from pairflow.models import paraphraser
from pairflow.models.options import StudentOptions
from pairflow.tasks.parts import read_pairs, read_paraphrases, read_table
from pairflow.tasks.training.distil import distillation_set
from pairflow.text.pairs import TextPairs
from pairflow.text.tokenizer import Tokenizer


def test_it_learns_a_rewording_and_copies_what_it_has_never_seen():
    things = ["".join(pair) for pair in itertools.permutations("甲乙丙丁戊己庚辛壬癸子丑寅卯", 2)]
    first, second = [f"怎么关{thing}" for thing in things], [f"{thing}如何关" for thing in things]
    pairs = TextPairs.prepare([*first, "怎么关饕餮"], [*second, "怎么关饕餮"], Tokenizer())
    matches = TextPairs(pairs.texts, pairs.a[:-1], pairs.b[:-1])
    (wordings,) = paraphraser.paraphrase(matches, pairs.a[-1:], 2, 0, lambda *_: None)
    assert wordings[0] == "饕餮如何关"


def test_the_teacher_labels_new_wordings_of_training_questions_alone(
    released, tmp_path, monkeypatch
):
    monkeypatch.setattr(paraphraser, "_EPOCHS", 3)
    edit_params(small_workspace(tmp_path, pairs=200), augment={"paraphrases": 1, "contrasts": 0})
    workspace = prepare_data(tmp_path)
    written, real = read_paraphrases(workspace.artifacts), read_pairs(workspace.artifacts, "train")
    assert len(written) and {*written["question"]} <= {*real.texts.texts}
    assert not {*written["wording"]} & {*real.texts.texts}
    teacher, student = load(released / "bundles" / "tfidf"), StudentOptions(architecture="student")
    taught = distillation_set(workspace, student.with_values({"mined_pairs": 50}), teacher.bundle)
    wanted = teacher.task_scores(
        written.assign(text_a=written["partner"], text_b=written["wording"])
    )
    np.testing.assert_allclose(taught.targets[-len(written) :], wanted, atol=1e-6)


def test_only_an_entry_with_few_wordings_gets_more(tmp_path, monkeypatch):
    monkeypatch.setattr(paraphraser, "_EPOCHS", 10)
    words = ["card", "loan", "bill", "app", "pin", "fee", "refund", "limit"]
    rows = [(f"{way} my {word}", word) for word in words for way in ("find", "where is", "show")]
    rows += [(f"transfer {number} pounds", "transfer") for number in range(20)]
    pd.DataFrame(rows, columns=["text", "intent"]).to_csv(tmp_path / "faq.csv", index=False)
    init_workspace(tmp_path, faq=str(tmp_path / "faq.csv"), preset="quick")
    edit_params(tmp_path, augment={"paraphrases": 2}, embed={"size": 8})
    added = read_table(prepare_data(tmp_path).artifacts, "train").query("augmented")
    assert len(added) and added["label"].eq(1).all()
    assert not added["text_b"].str.contains("transfer").any()
