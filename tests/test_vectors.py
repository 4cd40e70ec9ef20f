import json

import numpy as np
import pandas as pd
import pytest
from gensim.models import FastText
from gensim.models.fasttext import save_facebook_model
from stages import prepare_data
from workspaces import edit_params, small_workspace

from pairflow import load
from pairflow.errors import InputError
from pairflow.models.options import StudentOptions
from pairflow.tasks.parts import read_pairs
from pairflow.tasks.stages import embed
from pairflow.tasks.training.distil import distillation_set
from pairflow.text.embedding import read_pretrained
from pairflow.text.vectors import Vectors
from pairflow.workspace import Workspace


@pytest.fixture(scope="module")
def outside():
    return FastText(
        [["怎么", "退款", "發票", "VIP"]], vector_size=6, min_count=1, bucket=50, workers=1
    )


SAVERS = {
    "text.txt": lambda model, path: model.wv.save_word2vec_format(path),
    "text.vec.gz": lambda model, path: model.wv.save_word2vec_format(path),
    "glove.txt": lambda model, path: model.wv.save_word2vec_format(path, write_header=False),
    "word2vec.bin": lambda model, path: model.wv.save_word2vec_format(path, binary=True),
    "fasttext.bin": save_facebook_model,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_kind_of_file_gives_the_same_vectors(name, outside, tmp_path):
    SAVERS[name](outside, str(tmp_path / name))
    found = read_pretrained(str(tmp_path / name), {"word": ["发票", "vip", "退款"]})["word"]
    np.testing.assert_allclose(found.matrix, outside.wv[["發票", "VIP", "退款"]], atol=1e-6)


@pytest.mark.parametrize("content", ["", "id\tq1\tq2\n1\t你\t好\n", "3 4\n你 1 2 3 4\n"])
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "vectors.txt").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match="not a whole word2vec or fastText file"):
        read_pretrained(str(tmp_path / "vectors.txt"), {"word": ["你"]})


def test_embed_learns_from_a_corpus_and_reports_coverage(trained_copy, outside):
    outside.wv.save_word2vec_format(str(trained_copy / "outside.txt"))
    (trained_copy / "log.txt").write_text("饕餮盛宴\n饕餮之徒\n", encoding="gbk")
    edit_params(
        trained_copy, embed={"pretrained": "outside.txt", "corpus": "log.txt", "algorithm": "cbow"}
    )
    embed.run(Workspace(trained_copy))
    coverage = json.loads((trained_copy / "reports/embed.json").read_text())["coverage"]
    assert 0.01 < coverage["pretrained-word"] < 0.2 < coverage["word2vec-word"]
    assert "饕" in Vectors.load(trained_copy / "artifacts/embed", "word2vec-char").vocabulary.tokens


def test_held_out_questions_in_the_corpus_reach_neither_vectors_nor_student(released, tmp_path):
    small_workspace(tmp_path, pairs=300)
    valid = pd.read_csv(tmp_path / "pairs.tsv", sep="\t")[:20]
    valid.assign(text_a=valid["text_a"] + "魑魅").to_csv(tmp_path / "valid.csv", index=False)
    log = [*(valid["text_a"] + "魑魅 "), "饕餮盛宴", "饕餮之徒"]
    (tmp_path / "log.txt").write_text("\n".join(log), encoding="utf-8")
    edit_params(tmp_path, data={"valid": "valid.csv"}, embed={"corpus": "log.txt"})
    workspace = prepare_data(tmp_path)
    tokens = Vectors.load(workspace.artifacts.vectors, "word2vec-char").vocabulary.tokens
    assert "饕" in tokens and "魑" not in tokens
    teacher = load(released / "bundles" / "tfidf").bundle
    taught = distillation_set(
        workspace, StudentOptions(architecture="student", mined_pairs=500), teacher
    ).inputs.pairs.texts.texts
    real = [*read_pairs(workspace.artifacts, "train", augmented=False).texts.texts, *log[-2:]]
    assert taught[: len(real)] == real  # made-up ones follow
    assert not any("魑魅" in text for text in taught)
