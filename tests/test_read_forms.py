"""Any table, saved in any supported form, reads back the same."""

import csv
import gzip
import io
import json
import random
import re

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pairflow.data import reader
from pairflow.data.reader import open_pairs
from pairflow.errors import InputError

NAMES = ["id", "q1", "q2", "label"]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=25)

words = st.sampled_from(["运费怎么算", "能开发票吗", "可以退货吗", "how much", "null", "NA", "007"])
marks = st.sampled_from(
    [",", ";", '"', '""', "|", " ", "\t", "\n", "，", "👍", "'", "\\", "{", "["]
)


def texts(pieces):
    return st.lists(pieces, max_size=4).map(lambda parts: f"{''.join(parts)}请问在哪里办理".strip())


def tables(text):
    rows = st.lists(st.tuples(text, text, st.integers(0, 1)), min_size=1, max_size=8)
    return rows.map(lambda rows: [[f"{n:03}", *row] for n, row in enumerate(rows, 7)])


def delimited(rows, separator, encoding="utf-8", names=NAMES, **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **style).writerows([names, *rows] if names else rows)
    return text.getvalue().encode(encoding)


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["客服问题"], [], NAMES, *rows]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def frame(rows):
    return pd.DataFrame(rows, columns=NAMES)


def records(rows):
    return frame(rows).to_dict("records")


FORMS = {
    "csv": lambda rows: delimited(rows, ","),
    "csv, no header": lambda rows: delimited(rows, ",", names=None),
    "csv, all quoted": lambda rows: delimited(rows, ",", "utf-8-sig", quoting=csv.QUOTE_ALL),
    "csv, gbk": lambda rows: delimited(rows, ",", "gb18030", ["编号", "问题一", "问题二", "标签"]),
    "csv, reversed": lambda rows: delimited([row[::-1] for row in rows], ",", names=NAMES[::-1]),
    "semicolons": lambda rows: delimited(rows, ";"),
    "tsv": lambda rows: delimited(rows, "\t", lineterminator="\n"),
    "tsv, all quoted": lambda rows: delimited(rows, "\t", quoting=csv.QUOTE_NONNUMERIC),
    "tsv, utf-16": lambda rows: delimited(rows, "\t", "utf-16"),
    "jsonl": lambda rows: "\n".join(map(json.dumps, records(rows))).encode(),
    "json list": lambda rows: json.dumps(records(rows), indent=2, ensure_ascii=False).encode(),
    "json wrapped": lambda rows: json.dumps({"code": 0, "data": {"rows": records(rows)}}).encode(),
    "json columns": lambda rows: frame(rows).to_json().encode(),
    "json split": lambda rows: frame(rows).to_json(orient="split").encode(),
    "json values": lambda rows: frame(rows).to_json(orient="values").encode(),
    "parquet": lambda rows: frame(rows).to_parquet(),
    "xlsx": workbook,
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("forms") / "pairs.data"


def read_rows(path, content, labelled=True):
    path.write_bytes(content)
    with open_pairs(str(path), labelled=labelled) as batches:
        return [
            row
            for batch in batches
            for row in batch[["id", "text_a", "text_b", "label"]].values.tolist()
        ]


@pytest.mark.parametrize("form", FORMS)
@settings(seeded, max_examples=15)
@given(rows=tables(texts(words | marks)), packed=st.booleans())
def test_a_table_reads_back_the_same(path, form, rows, packed):
    if form == "csv, no header":  # with tabs in its texts, it is as good a TSV
        rows = [[id, a.replace("\t", ""), b.replace("\t", ""), label] for id, a, b, label in rows]
    content = FORMS[form](rows)
    assert read_rows(path, gzip.compress(content) if packed else content) == rows


@seeded
@given(rows=tables(texts(words | st.sampled_from(['"', ",", ";", " "]))))
def test_quote_marks_in_unquoted_tsv_are_text(path, rows):
    assert read_rows(path, "\n".join("\t".join(map(str, row)) for row in rows).encode()) == rows


@seeded
@given(
    separator=st.sampled_from("\t,"),
    rows=st.lists(st.lists(words | st.just("") | words.map('"{}'.format), max_size=6), max_size=9),
)
def test_every_row_comes_out_however_broken(path, separator, rows):
    lines = [NAMES, *([str(number), *cells] for number, cells in enumerate(rows))]
    content = "\n".join(map(separator.join, lines)).encode()
    ids = [row[0] for row in read_rows(path, content, labelled=False)]
    assert ids == [str(number) for number in range(len(rows))]


@settings(seeded, max_examples=150)
@given(
    form=st.sampled_from(list(FORMS)),
    at=st.floats(0, 1),
    junk=st.binary(max_size=4),
    cut=st.booleans(),
)
def test_a_damaged_file_is_read_or_refused_by_name(path, form, at, junk, cut):
    content = FORMS[form](
        [["1", "运费怎么算", "邮费是多少", 1], ["2", "能开发票吗", "可以退货吗", 0]]
    )
    position = int(at * len(content))
    try:
        rows = read_rows(
            path, content[:position] + junk + (b"" if cut else content[position + 1 :])
        )
    except InputError as error:
        assert path.name in str(error)
    else:
        assert all(isinstance(cell, str) for row in rows for cell in row[:3])


@pytest.mark.parametrize("form", ["tsv, utf-16", "csv, gbk", "jsonl", "json list", "parquet"])
def test_a_file_longer_than_every_sample_and_batch(path, form):
    rows = [
        [str(n), f"上门取件第{n}天😊还没有人来", "快递员什么时候上门", n % 2] for n in range(21_000)
    ]
    assert read_rows(path, FORMS[form](rows)) == rows


def test_batches_of_long_texts_are_small_and_numbered_through(path):
    path.write_text(f"{'long text ' * 900}\t{'more text ' * 900}\n" * 500)
    with open_pairs(str(path), labelled=False) as batches:
        frames = list(batches)
    assert max(map(len, frames)) <= reader.BATCH_CHARACTERS // 18_000 + 1
    assert pd.concat(frames)["id"].tolist() == [str(n) for n in range(1, 501)]


def untidy_file(rng):
    """Its content, the pairs in it, and whether it leaves no room for doubt."""
    questions = ["运费怎么算", "能开发票吗", "可以退货吗", "how do I pay", "花呗还款", "发票抬头"]
    form = rng.choice([",", "\t", ";", "xlsx"])
    has_ids, has_labels = rng.random() < 0.7, rng.random() < 0.5
    names = rng.choice([["id", "q1", "q2", "label"], ["单子", "来电", "库里", "复核"], None])
    rows = [
        [f"T{n:03}", f"{rng.choice(questions)}{n}", f"{n}号{rng.choice(questions)}", str(n % 2)]
        for n in range(rng.randint(6, 40))
    ]
    for row in rng.sample(rows[1:], rng.choice([0, 0, 1])):
        row[rng.choice([1, 2])] = ""
    if form != "xlsx" and rng.random() < 0.4:
        opens, closes = sorted(rng.sample(range(len(rows)), 2))
        rows[opens][2], rows[closes][2] = f'"甲{rows[opens][2]}', f'{rows[closes][2]}乙"'
    lines = [*rows]
    if names:
        first = rng.randrange(len(rows)) if names[0] == "id" and rng.random() < 0.3 else 0
        for at in sorted({first, rng.choice([first, len(rows) - 1])}, reverse=True):
            lines.insert(at, names)
    lines = [line[(not has_ids) : 3 + has_labels] for line in lines]
    lines = [["客服问题"]] * (rng.random() < 0.3) + lines
    lines.insert(rng.randrange(len(lines)), [])
    if form == "xlsx":
        book, file, split = openpyxl.Workbook(), io.BytesIO(), rng.choice([5, 99])
        for sheet, part in ((book.active, lines[:split]), (book.create_sheet(), lines[split:])):
            for line in part:
                sheet.append(line)
        book.save(file)
        content = file.getvalue()
    else:
        content = "\n".join(map(form.join, lines)).encode(rng.choice(["utf-8", "gbk", "utf-16"]))
    return content, [row[1:3] for row in rows], has_ids and "来电" not in (names or [])


def test_rows_in_equal_rows_out_or_the_user_is_asked(path):
    for seed in range(200):
        content, pairs, is_clear = untidy_file(random.Random(seed))
        try:
            assert [row[1:3] for row in read_rows(path, content, labelled=False)] == pairs, seed
        except InputError as error:
            assert not is_clear and re.search(r"read\.(header|quoting|sheet)", str(error)), seed
