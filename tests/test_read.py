"""Files as people save and type them: the right rows, or a message that names the fix."""

import gzip
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest

from pairflow.data import json_records, workbook
from pairflow.data.labelled import read_labelled, write_rejects
from pairflow.data.lines import read_lines
from pairflow.data.reader import open_pairs
from pairflow.errors import InputError
from pairflow.settings.reading import ReadSettings

A, B, C, D = "运费怎么算", "邮费是多少", "能开发票吗", "可以退货吗"
PAIRS = [["1", A, B, 1], ["2", C, D, 0]]


@pytest.fixture
def save(tmp_path):
    def save(content):
        path = tmp_path / "pairs.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save


def read(location, labelled=False, stored=None, **options):
    settings = ReadSettings(**stored or {}).with_options(options)
    with open_pairs(location, settings, labelled=labelled) as batches:
        return pd.concat(batches, ignore_index=True)


def values(rows):
    return rows[["id", "text_a", "text_b", "label"]].to_numpy().tolist()


def texts(rows):
    return rows[["text_a", "text_b"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff1\t\ufeff{A}\t{B}\t1\r\n2\t{C}\t{D}\t0\r\n",
        f"1\t {A}\t{B}\u3000\t 1\r2\t{C}\xa0\t{D}\t0",
        f"{A}\t{B}\t1\n{C}\t{D}\t0\n",
        f"1\t{A}\t{B}\n0\t{C}\t{D}\n",
        f"十月的问题\n\n1,{A},{B},是\n,,,\n2,{C},{D},否\n",
        f"报表;;;\n导出于;2026-01-05;;\nID;Text 1;Text 2;Label\n1;{A};{B};1,0\n2;{C};{D};0,0",
        f"sep=;\nlabel;text_b;text_a\nTRUE;{B};{A}\nFalse;{D};{C}\n",
        f'id, q1, q2, label\n1, "{A}", "{B}", yes\n2, "{C}" , {D}, no\n',
        f"id,q1,q2,label\n1,{A},{B},1,\n2,{C},{D},-1,,\n",
        f"id,q1,q2,label,note\n1,{A},{B},1.0,看过\n2,{C},{D},0.0\n",
        f"id,q1,q2,label\n1,{A},{B},1\n\ufeffid,q1,q2,label\n2,{C},{D},0\n",
        f"id,qid1,qid2,question1,question2,is_duplicate\n1,7,8,{A},{B},1\n2,9,5,{C},{D},0\n",
        f"Quality\t#1 ID\t#2 ID\t#1 String\t#2 String\n1\t7\t8\t{A}\t{B}\n0\t9\t5\t{C}\t{D}\n",
        f",sentence1,sentence2,label\n0,{A},{B},1\n1,{C},{D},0\n",
        f"0,1,2\n{A},{B},1\n{C},{D},0\n",
        f"工单号|用户问题|标准问题|是否相似（1是0否）\n1|{A}|{B}|相似\n2|{C}|{D}|不相似\n",
        f"咨询内容,知识标题,人工判定\n{A},{B},1\n{C},{D},0\n",
        f"asked,known,verdict\n{A},{B},1\n{C},{D},0\n",
        f",1,{A},{B},1\n,2,{C},{D},0\n",
        f"1\t{A}\t{B}\t1\t2026-01-05 10:00\n2\t{C}\t{D}\t0\t2026-01-06 11:00\n",
        f'// export\n{{"q1":"{A}","q2":"{B}","label":true}}\n\n{{"label":0,"q2":"{D}","q1":"{C}"}}',
        f'["{A}", "{B}", 1]\n["{C}", "{D}", 0]\n',
        f'{{"q1": ["{A}", "{C}"], "q2": ["{B}", "{D}"], "label": [1, 0]}}',
        f'{{"0": {{"q1":"{A}","q2":"{B}","label":1}}, "1": {{"q1":"{C}","q2":"{D}","label":0}}}}',
    ],
)
def test_ordinary_files_need_no_option(save, content):
    assert values(read(save(content), labelled=True)) == PAIRS
    to_score = read(save(content))
    assert to_score["id"].tolist() == ["1", "2"]
    assert texts(to_score) == [[A, B], [C, D]]
    assert to_score["error"].isna().all()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,q1,q2\n007,null,NA\n008,nan,10086\n", [["null", "NA"], ["nan", "10086"]]),
        (f'1\t"{A}\t{B}\n2\t{C}"\t{D}\n', [[f'"{A}', B], [f'{C}"', D]]),
        (f'1\t"{A}"\t{B}\n2\t{C}\t{D}\n', [[f'"{A}"', B], [C, D]]),
        (f'1\t"{A}\t{B}"\n2\t{C}\t{D}\n', [[f'"{A}', f'{B}"'], [C, D]]),
        (f'q1,q2\n"{A},{B}\n{C},"{D},好"\n', [[f'"{A}', B], [C, f"{D},好"]]),
        (f"[表情]{A}\t{B}\n{C}\t{D}\n", [[f"[表情]{A}", B], [C, D]]),
        (f"{A},好,吗\t{B}\n{C},好,吗\t{D}\n", [[f"{A},好,吗", B], [f"{C},好,吗", D]]),
        ("1\t👍\t👍\n", [["👍", "👍"]]),
        ("1\t问题1\t问题2\n2\t问题3\t问题4\n", [["问题1", "问题2"], ["问题3", "问题4"]]),
        ('{"q1": "好\\ud83d", "q2": 1.50}', [["好?", "1.50"]]),
    ],
)
def test_text_stays_as_it_was_written(save, content, expected):
    assert texts(read(save(content))) == expected


@pytest.mark.parametrize(
    ("content", "option", "settled"),
    [
        (
            f"1\t{A}\t{B}\t请回电\t1\n2\t{C}\t{D}\t不着急\t0\n",
            "--text-columns",
            {"text_columns": "2,3"},
        ),
        (
            f"q1,q2,text1,text2,label\n{A},{B},x,x,1\n{C},{D},x,x,0",
            "--text-columns",
            {"text_columns": "Q1, q2"},
        ),
        (
            f"q1,q2,first_pass,vip\n{A},{B},1,0\n{C},{D},0,0\n",
            "--label-column",
            {"label_column": "first_pass"},
        ),
        (f"q1,q2,label,label\n{A},{B},1,0\n{C},{D},0,0\n", "--label-column", {"label_column": 3}),
        (f"q1,q2,label\n{A},{B},2\n{C},{D},1\n", "--positive-label", {"positive_label": "2"}),
        (f"{A}\t{B}\t一回事\n{C}\t{D}\t两回事\n", "--text-columns", {"positive_label": "一回事"}),
        (f"来电,库里,复核\n{A},{B},1\n{C},{D},0\n", "--header", {"header": True}),
        (f"{A}，{B}，1\n{C}，{D}，0\n", "--separator", {"separator": "，"}),
        (
            f"{A}\t{B}\t1\n{C}\t{D}\t0\n".encode("utf-16-le"),
            "--encoding",
            {"encoding": "utf-16-le"},
        ),
    ],
)
def test_an_unclear_file_names_the_option_that_settles_it(save, content, option, settled):
    with pytest.raises(InputError, match=option):
        read_labelled(save(content), ReadSettings())
    pairs = read_labelled(save(content), ReadSettings().with_options(settled)).pairs
    assert values(pairs) == PAIRS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{A}\n{C}\n", "two text columns are needed, and one was found"),
        ("Hi, where is it\nCancel it\nSorry, how much\n", "one was found"),
        (f"1\t{A}\t1\n2\t{C}\t0\n", "two text columns are needed, and one was found"),
        (f"id,q1,note\n1,{A},{B}\n", "two text columns are needed, and one was found"),
        (f"{A},{B};{C}\n", "--separator"),
        (f"1,{A},{B}\nid,q1,q2\n2,{C},{D}\n", "line 1: a pair comes before"),
        (f'[{{"q1": "{A}", "q2": "{B}"}}, {{"q1": "', "record 2: not valid JSON"),
        (f'{{"train": [["{A}", "{B}"]], "test": [["{C}", "{D}"]]}}', "several lists"),
        (gzip.compress(f"{A}\t{B}\n".encode() * 50)[:-9], "cut short"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"\.xls"),
        ("\n<!doctype html><p>a, b</p>", "web page"),
        ("a\t" * 1001, "1,000 columns"),
    ],
)
def test_a_file_that_is_no_table_of_pairs_is_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read(save(content))


@pytest.mark.parametrize(
    ("row", "error"),
    [
        (f"2,,{D},0", "first question (column 2) is blank"),
        (f"2,{C},\u3000,0", "second question (column 3) is blank"),
        (f"2,{C},好吗,{D},0", "expected 4 columns, found 5"),
        (f"2,{C},好吗,{D},", "expected 4 columns, found 5"),
        (f"2,{C} {D},0", "expected 4 columns, found 3"),
        (f"2,{C},{D * 2001},0", "limit of 10,000 characters"),
    ],
    ids=range(6),
)
def test_a_bad_row_carries_its_error_and_line(save, row, error):
    rows = read(save(f'id,q1,q2,label\n1,"{A}\n{A}",{B},1\n{row}\n3,{A},{B},1\n'))
    assert rows["id"].tolist() == ["1", "2", "3"]
    assert rows["line"].tolist() == [2, 4, 5]
    assert rows["error"].isna().tolist() == [True, False, True]
    assert error in rows["error"][1]


def test_a_broken_json_line_is_one_bad_row(save):
    good = f'{{"id": 12345678901234567890, "q1": "{A}", "q2": "{B}"}}\n'
    rows = read(save(good + '{"id": 2, "q1\n' + "[" * 5000 + "\n" + good))
    assert rows["error"].fillna("").tolist() == ["", "not valid JSON", "not valid JSON", ""]
    assert rows["id"][3] == "12345678901234567890"


def test_damaged_bytes_spoil_only_their_row(save):
    content = f"1\t{A}\t{B}\n2\t".encode() + b"\xff" + f"{C}\t{D}\n".encode()
    errors = read(save(content), encoding="utf-8")["error"]
    assert errors.isna()[0] and "not valid utf-8" in errors[1]


def test_bad_labels_do_not_stop_scoring(save):
    rows = read(save(f"id,q1,q2,label\n1,{A},{B},maybe\n2,{C},{D}\n"))
    assert rows["error"].isna().all() and rows["label"].isna().all()
    assert len(read(save(f"{A}\t{B}\tmaybe\n{C}\t{D}\t0\n"))) == 2


@pytest.mark.parametrize(
    ("stored", "content"),
    [
        ({"text_columns": ["来电", "库里"], "label_column": "复核"}, f"库里,备注,来电\n{B},无,{A}"),
        ({"text_columns": ["来电", "库里"], "id_column": "单"}, f"q1,q2\n{A},{B}\n"),
        ({"text_columns": [1, 2], "label_column": 3}, f"1\t{A}\t{B}\n"),
        ({"id_column": 1, "header": False}, f"q1,q2\n{A},{B}\n"),
        ({"separator": "#", "header": True}, f"1\t{A}\t{B}\n"),
        ({"separator": "#", "encoding": "big5"}, f"{A}#{B}\n"),
    ],
)
def test_stored_settings_apply_to_a_file_to_score_where_they_fit(save, stored, content):
    rows = read(save(content), stored=stored)
    assert (rows["id"].tolist(), texts(rows)) == (["1"], [[A, B]])


def test_a_typed_option_or_a_labelled_file_must_fit(save):
    location = save(f"q1,q2,label\n{A},{B},1\n")
    with pytest.raises(InputError, match=r"(?s)no column 'ticket'.*1 'q1', 2 'q2', 3 'label'"):
        read(location, id_column="ticket")
    with pytest.raises(InputError, match="no column 'verdict'"):
        read(location, labelled=True, stored={"label_column": "verdict"})


@pytest.mark.parametrize(
    "options",
    [{"encoding": "klingon"}, {"encoding": "hex"}, {"separator": "::"}, {"text_columns": "q1"}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        ReadSettings().with_options(options)


def test_rejects_are_written_with_their_lines(save, tmp_path):
    rows = [f"{A},{B},1", f"{C},{D},0"] * 5 + [f"{A},{D},-1", "=1+1,,1"]
    data = read_labelled(save("\n".join(["q1,q2,label", *rows])), ReadSettings())
    assert len(data.pairs) == 10 and data.pairs["label"].dtype == "int8"
    write_rejects(str(tmp_path / "rejects.csv"), {"pairs.txt": data.rejects})
    written = pd.read_csv(tmp_path / "rejects.csv")
    assert written[["file", "line"]].to_numpy().tolist() == [["pairs.txt", 12], ["pairs.txt", 13]]
    assert "label" in written["error"][0] and written["text_a"][1] == "'=1+1"


def test_many_bad_rows_stop_training_unless_allowed(save):
    location = save(f"{A}\t{B}\t1\n" * 40 + f"{C}\t{D}\t3.5\n" * 10)
    with pytest.raises(InputError, match=r"(?s)10 of 50 rows.*line 41: the label means"):
        read_labelled(location, ReadSettings())
    assert len(read_labelled(location, ReadSettings(max_rejected=0.2)).rejects) == 10


def test_labels_that_cannot_be_trusted_stop_training(save):
    with pytest.raises(InputError, match="holds no pairs"):
        read_labelled(save(""), ReadSettings())
    with pytest.raises(InputError, match="no row has the label 'ok'"):
        read_labelled(save(f"{A}\t{B}\t1\n"), ReadSettings(positive_label="ok"))
    with pytest.raises(InputError, match="both -1 and 0"):
        read_labelled(save(f"{A}\t{B}\t-1\n" * 20_000 + f"{C}\t{D}\t0\n"), ReadSettings())


@pytest.mark.parametrize("start", [f"{A}\t{B}\n", '[{"q1": "', '{"q1": "a", "q2": "b"}\n{"q1": "'])
def test_an_endless_line_is_refused_in_bounded_memory(save, start):
    location = save(gzip.compress(start.encode()) + gzip.compress(b"x" * 10**6) * 300)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit of 1,000,000 characters"):
            read(location)
        assert tracemalloc.get_traced_memory()[1] < 60 * 10**6
    finally:
        tracemalloc.stop()


def test_files_that_are_read_whole_have_a_limit(save, tmp_path, monkeypatch):
    monkeypatch.setattr(json_records, "MAX_JSON_OBJECT_CHARACTERS", 10)
    with pytest.raises(InputError, match="JSON Lines"):
        read(save(f'{{"data": [["{A}", "{B}"]]}}'))
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 10)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "x" * 11)
    with pytest.raises(InputError, match="unpacks to more"):
        read(str(tmp_path / "big.xlsx"))


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book, path = openpyxl.Workbook(), str(tmp_path / "pairs.xlsx")
    book.active.append(["说明", "请看下一页"])
    sheet = book.create_sheet("一月")
    for row in [["id", "q1", "q2"], [7, 10086.0, B], [8, "#NAME?", D]]:
        sheet.append(row)
    sheet["A2"].number_format = "000"
    book.save(path)
    rows = read(path)
    assert (rows["id"].tolist(), texts(rows)) == (["007", "8"], [["10086", B], ["", D]])

    book.copy_worksheet(sheet).title = "二月"
    book["二月"]["B2"] = A
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read(path)
    assert read(path, sheet="二月")["text_a"][0] == A


def test_parquet_columns_of_any_type(tmp_path):
    columns = {"id": [1.0, 2.0], "q1": [A, None], "q2": [B.encode(), D.encode()], "tags": [[1], []]}
    table = pd.DataFrame(columns | {"label": [True, False]}).astype({"q1": "category"})
    table.to_parquet(tmp_path / "pairs.parquet")
    rows = read(str(tmp_path / "pairs.parquet"), labelled=True)
    assert values(rows) == [["1", A, B, 1], ["2", "", D, 0]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_plain_lines(save, encoding):
    assert list(read_lines(save(f" {A}\r\n\r\n{B}\u3000".encode(encoding)))) == [A, B]


@pytest.mark.parametrize("name", ["pairs.tsv", "pairs.tsv.gz", "pairs.parquet"])
def test_the_first_batch_tells_about_how_many_rows_there_are(name, tmp_path):
    numbers = pd.Series(range(100_000, 300_000)).sample(frac=1, random_state=0).astype(str)
    table = pd.DataFrame({"q1": "订单" + numbers, "q2": "快递" + numbers})
    path = tmp_path / name
    table.to_parquet(path) if name.endswith("parquet") else table.to_csv(
        path, sep="\t", index=False
    )
    with open_pairs(str(path), labelled=False) as batches:
        next(iter(batches))
        assert batches.rows_left(0) == pytest.approx(200_000, rel=0.2)
