"""Files as people save and type them: the right rows, or a message that names the fix."""

import gzip
import hashlib
import io
import json
import traceback
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest

from pairflow.data import json_records, workbook
from pairflow.data.given import frame_of_pairs
from pairflow.data.labelled import read_labelled, write_rejects
from pairflow.data.lines import read_lines
from pairflow.data.reader import open_pairs, read_questions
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
        (f'id,q1,q2\n1,{A},"{B}\n2,{C},{D}"\n', [[A, f'"{B}'], [C, f'{D}"']]),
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
        (
            f"{A}\t{B}\t一回事\n{C}\t{D}\t两回事\n",
            "--text-columns",
            {"text_columns": "1,2", "positive_label": "一回事"},
        ),
        (f"来电,库里,复核\n{A},{B},1\n{C},{D},0\n", "--header", {"header": True}),
        (f"{A}，{B}，1\n{C}，{D}，0\n", "--separator", {"separator": "，"}),
    ],
)
def test_an_unclear_file_names_the_option_that_settles_it(save, content, option, settled):
    with pytest.raises(InputError, match=option):
        read_labelled(save(content), ReadSettings().with_options({}))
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
        pytest.param('{"a":' * 5000 + "1" + "}" * 5000, "Check the export", id="nested"),
        ('{"error": "Server Error", "message": "Timed out"}', "holds no pairs"),
        ('{"status": "failed", "detail": {"code": "late", "why": "Timed out"}}', "holds no pairs"),
        ('{"errors": [{"title": "Server Error", "detail": "Timed out"}]}', "holds no pairs"),
        (f"单号,渠道,问题\nT1,app,{A}\nT2,web,{B}\nT3,app,{C}\n", "column 2 holds only a few"),
        (f'[{{"q1": "{A}", "q2": "{B}"}}, {{"q1": "', "record 2 is not valid JSON"),
        (f'{{"train": [["{A}", "{B}"]], "test": [["{C}", "{D}"]]}}', "several lists"),
        (gzip.compress(f"{A}\t{B}\n".encode() * 50)[:-9], "cut short"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "damaged, has a password"),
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
    good = ("id\tq1\tq2\n" + f"1\t{A}\t{B}\n" * 5).encode()
    errors = read(save(good + b"2\t" + C.encode()[:-1] + f"\t{D}\n".encode()))["error"]
    assert errors.count() == 1 and "not valid utf-8" in errors[5]


def test_damaged_gbk_is_never_taken_for_western_text(save):
    content = ("id\tq1\tq2\n" + f"1\t{A}\t{B}\n" * 5).encode("gbk") + b"2\t\xc4\t" + D.encode("gbk")
    rows = read(save(content))
    assert set(rows["text_a"][rows["error"].isna()]) <= {A}
    assert read(save(content), encoding="gbk")["error"].count() == 1


@pytest.mark.parametrize(
    ("encoding", "pair"),
    [
        ("shift_jis", ["注文を取り消したいです", "キャンセルの方法を教えてください"]),
        ("big5", ["運費怎麼計算", "請問郵費是多少錢"]),
        ("euc-kr", ["주문을 취소하고 싶어요", "배송비는 얼마인가요"]),
        ("cp1252", ["Where’s my café order?", "It hasn’t arrived"]),
        ("euc_jp", ["注文を取り消したいです", "キャンセルの方法を教えてください"]),
        ("cp1251", ["Как вернуть товар", "Где мой заказ сейчас"]),
        ("utf-16-le", [A, B]),
    ],
)
def test_other_encodings_need_no_option(save, encoding, pair):
    content = "id,q1,q2\n1,{},{}\n".format(*pair).encode(encoding)
    assert texts(read(save(content))) == [pair]
    assert texts(read(save(content), stored={"encoding": encoding})) == [pair]


def test_a_long_ascii_start_is_utf_8(save):
    rows = read(save("1,where is my order,has it left\n" * 10_000 + f"2,{A},{B}\n"))
    assert texts(rows)[-1] == [A, B]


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
    book.active.append(["说明：请看下一页"])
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
    assert read(path)["text_a"].tolist() == ["10086", "", A, ""]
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
    # Digests, so that even the gzipped file is far larger than what Python reads ahead.
    digests = numbers.map(lambda number: hashlib.sha256(number.encode()).hexdigest())
    table = pd.DataFrame({"q1": "订单" + numbers, "q2": "快递" + digests})
    path = tmp_path / name
    table.to_parquet(path) if name.endswith("parquet") else table.to_csv(
        path, sep="\t", index=False
    )
    with open_pairs(str(path), labelled=False) as batches:
        next(iter(batches))
        assert batches.rows_left(0) == pytest.approx(200_000, rel=0.2)


def passed_over(location):
    with open_pairs(location, labelled=False) as batches:
        return pd.concat(batches)["id"].tolist(), batches.passed_over


def save_sheets(save, *sheets, merged=(), hidden=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet()
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.remove(book.worksheets[0])
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(file)
    return save(file.getvalue())


def test_what_is_passed_over_is_said_and_is_never_a_pair(save):
    content = f"十月\n导出于,2026-01-05,\nT1,{A},{B}\nid,q1,q2\n" + f"T2,{C},{D}\nid,q1,q2\n" * 6
    assert passed_over(save(content)) == (
        ["T1"] + ["T2"] * 6,
        ["a title on line 1, 2", "the column names on line 4, 6, 8, 10, 12 and 2 more"],
    )


@pytest.mark.parametrize(
    "first", ["来电,库里", "User message,Bot reply", "客户说了什么,回复", "花呗还款,归还花呗"]
)
def test_a_first_row_that_may_be_a_header_is_asked_about(save, first):
    location = save(f"{first}\n{A},{B}\n{C},{D}\n")
    with pytest.raises(InputError, match=r"line 1: .* --header or --no-header"):
        read(location)
    with pytest.raises(InputError, match=r"read\.header"):  # as in nightly, which has no options
        passed_over(location)
    for header, count in ((True, 2), (False, 3)):
        assert len(read(location, header=header)) == count
        assert len(read(location, stored={"header": header})) == count


def test_stray_quotes_around_rows_of_text_alone_are_asked_about(save):
    location = save(f'q1,q2\n{A},"{B}\n{A},{D}\n{C},{D}"\n')
    with pytest.raises(InputError, match=r"line 2: .* --quoting or --no-quoting"):
        read(location)
    assert (len(read(location, quoting=False)), len(read(location, quoting=True))) == (3, 1)
    prose = read(save(f'q1,q2\n"Hello, there\nwhere is it",{B}\n{C},{D}\n'))
    assert prose["text_a"].tolist() == ["Hello, there\nwhere is it", C]


def test_every_visible_sheet_is_read_or_the_workbook_is_refused(save):
    first, more = [["id", "q1", "q2"], [1, A, B]], [[2, C, D]]
    location = save_sheets(save, first, more, more, [["请勿修改"]], hidden=[3])
    assert passed_over(location) == (["1", "2"], ["hidden sheet 3", "sheet 4"])
    for other in ([["id", "q2", "q1"], [2, C, D]], [[C, D, 1]], [["合计", 2]]):
        with pytest.raises(InputError, match="--sheet"):
            read(save_sheets(save, first, other))
        assert len(read(save_sheets(save, first, other), sheet=1)) == 1
    lists = save_sheets(save, [["问题"], [A]], [["问题"], [C]], [[D]])
    assert read_questions(lists)[0]["question"].tolist() == [A, C, D]


def test_a_merged_cell_holds_for_all_its_rows(save):
    rows = [["十月"], ["q1", "q2"], [A, B], [None, C], [], [None, D]]
    location = save_sheets(save, rows, merged=["A1:B1", "A3:A5"])
    assert texts(read(location)) == [[A, B], [A, C], ["", D]]


def test_ids_keep_their_digits(save):
    table = pd.DataFrame({"id": [202701040001.0, 2.02701041234567e17], "q1": A, "q2": B})
    ids = ["202701040001", "202701041234567000"]
    assert read(save(table.to_parquet()))["id"].tolist() == ids
    assert frame_of_pairs(table, ReadSettings())["id"].tolist() == ids
    location = save_sheets(save, [list(table), *table.to_numpy().tolist()])
    assert read(location)["id"].tolist() == ids
    with zipfile.ZipFile(location) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():  # as programs write it that hold the id as an integer
            new.writestr(name, old.read(name).replace(b"202701040001", b"202701041234567891"))
    assert read(save(file.getvalue()))["id"][0] == "202701041234567891"


@pytest.mark.parametrize(
    "columns",
    [
        {"id": ["T1", "T2"], "answer": [B, D], "question": [A, C]},
        {"user_id": ["u1", "u2"], "ticket_id": ["T1", "T2"], "query": [A, C], "b": [B, D]},
        {"工单号": ["T1", "T2"], "标准问": [B, D], "问题": [A, C], "渠道": ["app", "app"]},
    ],
)
def test_files_frames_and_lists_of_questions_agree_on_the_columns(save, columns):
    table = pd.DataFrame(columns)
    location = save(table.to_csv(index=False))
    for rows in (read(location), frame_of_pairs(table, ReadSettings())):
        assert (rows["id"].tolist(), texts(rows)) == (["T1", "T2"], [[A, B], [C, D]])
    questions, _ = read_questions(save(table.drop(columns="标准问", errors="ignore").to_csv()))
    assert questions[["id", "question"]].to_numpy().tolist() == [["T1", A], ["T2", C]]


def test_a_list_written_by_python_may_hold_nan(save):
    records = [{"q1": f'{A}": NaN, ', "q2": B, "note": float("nan")}] * 3000
    assert texts(read(save(json.dumps(records)))) == [[f'{A}": NaN,', B]] * 3000


@pytest.mark.parametrize(
    "content",
    [
        "机密甲,机密乙\n机密丙,机密丁\n",
        "机密甲\t机密乙吗\t机密丙\t1\n",
        "q1,q2,label\n甲,乙,机密\n",
        "机密,question,label\n,甲,1\n",
        '{"机密": "机密"}',
        '{"机密甲": [["甲", "乙"]], "机密乙": [["甲", "乙"]]}',
        '[{"q1": "甲", "q2": "乙", "label": 1}, {"机密" 机密}]',
    ],
)
def test_only_the_note_of_an_error_quotes_the_file(save, content):
    with pytest.raises(InputError) as raised:
        read_labelled(save(content), ReadSettings())
    raised.value.__notes__ = []
    shown = "".join(traceback.format_exception(raised.value))
    assert "机密" not in shown and "--" not in str(raised.value).split("pairs.txt")[-1]


def numbered(count, start=0):
    return [f"T{n},{A}{n},{B}{n}" for n in range(start, start + count)]


@pytest.mark.parametrize("above", [250, 1200])
def test_column_names_far_down_are_never_a_pair(save, above):
    rows = read(save("\n".join([*numbered(above), "编号,问题1,问题2", *numbered(5, above)])))
    assert rows["id"].tolist() == [f"T{n}" for n in range(above + 5)]


def test_hundreds_of_notes_above_the_table_are_passed_over(save):
    notes = [f"说明 第{n}条" for n in range(250)]
    assert len(read(save("\n".join([*notes, "id,q1,q2", *numbered(5)])))) == 5


def test_a_joined_export_may_respell_its_names_but_not_reorder_them(save):
    lines = ["id,q1,q2", *numbered(2), "ID,Question 1,Question 2", "T2,short", *numbered(1, 3)]
    rows = read(save("\n".join(lines)))
    assert rows["line"].tolist() == [2, 3, 5, 6] and rows["error"].first_valid_index() == 2
    with open_pairs(save("id,q1,q2\nID,Q1,Q2"), labelled=False) as batches:
        assert not list(batches)
    with pytest.raises(InputError, match="line 4: a table with another order"):
        read(save("\n".join(["id,q1,q2", *numbered(2), "id,q2,q1", *numbered(2)])))


@pytest.mark.parametrize(
    "lines",
    [
        [f'T8,{A},"{B}', f"T9,{A},{B}", f'T10,{A}",{B}'],
        [f'T8,"{A},{B}', f'T9,{A}",{B},{C}'],
    ],
)
def test_stray_quotes_swallow_no_row_whatever_their_columns(save, lines):
    assert len(read(save("\n".join(["id,q1,q2", *numbered(4), *lines])))) == 4 + len(lines)


@pytest.mark.parametrize(
    "message",
    [
        [{"message": "Too many calls", "hint": "Try again later"}],
        {"detail": [{"msg": "field required", "type": "value error"}]},
        {"error": {"details": [{"reason": "no quota", "domain": f"area {n}"} for n in (1, 2)]}},
    ],
)
def test_a_wrapped_error_message_is_no_pair(save, message):
    with pytest.raises(InputError, match=r"holds no pairs.*--text-columns"):
        read(save(json.dumps(message)))


def test_a_lone_record_is_read_once_its_texts_are_named(save):
    assert texts(read(save(json.dumps([{"x": A, "y": B}])), text_columns="1,2")) == [[A, B]]


def test_a_short_first_pair_is_told_from_two_names(save):
    assert len(read(save(f"花呗分期手续费\t花呗分期利息\n{A}\t{B}\n"))) == 2
    with pytest.raises(InputError, match="--header"):
        read(save(f"改写前的说法\t改写后的说法\n{A}\t{B}\n"))


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_a_few_chinese_rows_among_many_english_ones_keep_their_text(encoding, tmp_path):
    english = [(f"Where is my card number {n}?", "When will my card arrive?") for n in range(300)]
    chinese = {
        "gbk": ("请问怎么修改我的登录密码", "登录密码在哪里可以更改"),
        "big5": ("請問怎麼修改我的登入密碼", "登入密碼在哪裡可以更改"),
    }
    rows = [*english, chinese[encoding]]
    path = tmp_path / "pairs.csv"
    pd.DataFrame(rows, columns=["q1", "q2"]).to_csv(path, index=False, encoding=encoding)
    with open_pairs(str(path), labelled=False) as batches:
        read = pd.concat(batches)
    assert list(zip(read["text_a"], read["text_b"], strict=True)) == rows
