import bz2
import gzip
import json
import tempfile

import fasttext
import numpy as np
import pandas as pd
import pytest
from stages import prepare_data
from workspaces import edit_params, small_workspace

from pairflow import load
from pairflow.errors import InputError
from pairflow.models.options import StudentOptions
from pairflow.tasks.parts import read_pairs
from pairflow.tasks.stages import embed
from pairflow.tasks.training.distil import distillation_set
from pairflow.text.composed import compose_with_characters
from pairflow.text.sequences import Sequences
from pairflow.text.sparse_codes import from_sparse_codes
from pairflow.text.vector_files import read_pretrained
from pairflow.text.vectors import Vectors, Vocabulary
from pairflow.workspace import Workspace

WORDS = ["怎么", "退款", "發票", "VIP"]


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    text = tmp_path_factory.mktemp("outside") / "text.txt"
    text.write_text(" ".join(WORDS) + "\n", encoding="utf-8")
    return fasttext.train_unsupervised(str(text), dim=6, minCount=1, bucket=50, thread=1, verbose=0)


def as_text(model, header=b"4 6\n", end="\n"):
    rows = (" ".join([word, *map(str, model[word])]) + end for word in WORDS)
    return header + "".join(rows).encode()


def as_binary(model, end=b""):
    return b"4 6\n" + b"".join(f"{word} ".encode() + model[word].tobytes() + end for word in WORDS)


def as_fasttext(model):
    with tempfile.NamedTemporaryFile() as file:
        model.save_model(file.name)
        return file.read()


FILES = {
    "text.txt": as_text,
    "windows.vec": lambda model: as_text(model, end=" \r\n"),
    "text.vec.gz": lambda model: gzip.compress(as_text(model)),
    "text.txt.bz2": lambda model: bz2.compress(as_text(model)),
    "glove.txt": lambda model: as_text(model, header=b""),
    "word2vec.bin": as_binary,
    "lines.bin": lambda model: as_binary(model, end=b"\n"),
    "fasttext.bin": as_fasttext,
    "fasttext.bin.gz": lambda model: gzip.compress(as_fasttext(model)),
}


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_gives_the_same_vectors(name, outside, tmp_path):
    (tmp_path / name).write_bytes(FILES[name](outside))
    found = read_pretrained(str(tmp_path / name), {"word": ["发票", "vip", "退款"]})["word"]
    expected = [outside[word] for word in ("發票", "VIP", "退款")]
    np.testing.assert_allclose(found.matrix, expected, atol=1e-6)


@pytest.mark.parametrize("name", [name for name in FILES if name != "glove.txt"])
def test_a_file_that_is_cut_short_is_refused(name, outside, tmp_path):
    whole = FILES[name](outside)
    (tmp_path / name).write_bytes(whole[: min(len(whole) // 2, 110)])
    with pytest.raises(InputError, match="not a whole word2vec or fastText file"):
        read_pretrained(str(tmp_path / name), {"word": ["怎么"]})


@pytest.mark.parametrize("content", ["", "id\tq1\tq2\n1\t你\t好\n", "3 4\n你 1 2 3 4\n"])
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "vectors.txt").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match="not a whole word2vec or fastText file"):
        read_pretrained(str(tmp_path / "vectors.txt"), {"word": ["你"]})


def test_embed_learns_from_a_corpus_and_reports_coverage(trained_copy, outside):
    (trained_copy / "outside.txt").write_bytes(as_text(outside))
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


def test_a_rare_word_is_composed_from_what_its_characters_mean_in_others():
    known = Vectors(Vocabulary(["退款", "退货", "发票", "票据"]), np.repeat(np.eye(2), 2, axis=0))
    sentences = Sequences.from_tokens([[*known.vocabulary.tokens, "退钱", "票根"]])
    vectors = compose_with_characters(known, sentences).matrix
    assert vectors[4] @ vectors[0] > 0.9 > 0 > vectors[4] @ vectors[2]
    assert vectors[5] @ vectors[2] > 0.9


def test_sparse_codes_keep_common_words_and_come_close_to_rare_ones():
    matrix = np.random.default_rng(0).normal(size=(400, 24))
    matrix -= matrix.mean(axis=0)
    coded = from_sparse_codes(Vectors(Vocabulary([*map(str, range(400))]), matrix)).matrix
    errors = np.linalg.norm(coded - matrix, axis=1) / np.linalg.norm(matrix, axis=1)
    assert errors[:100].max() < 1e-6 < errors[100:].min() and errors.max() < 0.5
