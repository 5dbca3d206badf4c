"""Files as survey tools, databases and spreadsheets export them. Every respondent here is invented."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import struct

import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from pyarrow import parquet

import rulescore
from rulescore.errors import InputError
from rulescore.files import zipped
from rulescore.responses.formats import delimited, json_records
from rulescore.responses.formats.reading import read_table
from support.tables import RULES, score

INTEREST, DOWN = "Little interest or pleasure", "Feeling down, depressed, or hopeless"


def sheet(path, rows, **cells):
    """A workbook of these rows from A1, and of further cells by their places."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(path)
    return path


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


HEADED = {
    "surveymonkey": [
        ["Respondent ID", "Collector ID", "How often?", None, None, None, None, None, "Remarks"],
        [None, None, INTEREST, DOWN, "Sleep", "Food", "Work", "Play", "Open-Ended Response"],
        [11, 5, "Several days", "Nearly every day", None, None, None, None, None],
        [12, 5, "Not at all", "Not at all", None, None, None, None, "fine"],
    ],
    "surveymonkey without its ids": [["Q1", "Q2"], ["Response", "Response"], [1, 3], [0, 0]],
    "descriptions": [
        ["collection_id", "subjectkey", "Q1", "Q2"],
        ["collection_id", "The subject's key", "First question", "Second question"],
        [7, "KEY_A1", 1, 3],
        [7, "KEY_B2", 0, 0],
    ],
    "descriptions that find the columns": [["id", "v1", "v2"], ["Person", DOWN, INTEREST], [1, 3, 1], [2, 0, 0]],
    "questions over names": [["Who?", "First question", "Second question"], ["id", "Q1", "Q2"], [1, 1, 3], [2, 0, 0]],
    "groups over names": [["Person", "Mood", None], ["id", "Q1", "Q2"], [1, 1, 3], [2, 0, 0]],
    "descriptions below a title": [["mood", "01"], ["id", "Q1", "Q2"], ["Its id", "One", "Two"], [1, 1, 3], [2, 0, 0]],
}


@pytest.mark.parametrize("form", HEADED)
def test_a_second_header_row_is_no_respondent(tmp_path, form):
    for data in (as_csv(HEADED[form]), sheet(tmp_path / "a.xlsx", HEADED[form])):
        scored = score(tmp_path, data)
        assert scored.column("total") == ["4", "0"]
        assert "respondent." in scored.said or form == "groups over names"  # Those are a title.


@pytest.mark.parametrize(
    "content",
    [
        "Q1,Q2\nSeveral days,Nearly every day\n0,0\n1,1\n",
        "id,Q1,Q2\nP01,No idea,Will not say\nP02,0,0\nP03,1,1\n",
        "Q1,Q2,own words\nRefused,Skipped,none\n0,0,fine\n1,1,so so\n",
        "Q1,Q2\nRefused,Refused\n0,0\n1,1\n",
        "Q1,Q2\nNA,NA\n0,0\n1,1\n",
        "outcome,Q1,Q2\nResponse,Several days,Several days\nNone,Not at all,Not at all\nNone,0,0\n",
        "Respondent ID,Q1,Q2\n,Several days,Several days\n2,0,0\n3,0,0\n",
    ],
)
def test_an_unusual_first_respondent_is_kept(tmp_path, content):
    assert len(score(tmp_path, content).rows) == 3


@pytest.mark.parametrize(
    "cell", ["1 - Several days", "Several days (1)", "1. several DAYS", "(1) Several days", "1=Several days"]
)
def test_a_code_with_its_label_is_an_answer(tmp_path, cell):
    assert score(tmp_path, f"Q1,Q2\n{cell},2\n").column("total") == ["3"]


def test_a_code_and_a_label_must_agree(tmp_path):
    content = "Q1,Q2\n2 - Several days,0\n1 - Sometimes,0\n1-1,0\n9 - Refused,0\n"
    assert score(tmp_path, content, "--missing", "9").column("status") == ["invalid"] * 3 + ["incomplete"]
    assert score(tmp_path, "a\n2 - 4 times\n", rules="ITEM a: 0..4 SCORE s = a").column("status") == ["invalid"]
    shifted = "Q1,Q2\n2 - Several days,4 - Nearly every day\n"
    assert score(tmp_path, shifted, "--codes", "frequency:1=0,2=1,3=2,4=3").column("total") == ["4"]


def test_codes_with_labels_become_a_scale_in_a_new_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("A1,A2\n" + "0 - No,1 - Some\n2 - Much,0 - No\n1 - Some,2 - Much\n" * 3)
    text = rulescore.new_rules(path)
    assert '0 "No", 1 "Some", 2 "Much"' in text
    assert score(tmp_path, path, rules=text).column("total")[:3] == ["1", "2", "3"]


def test_the_usual_words_for_a_blank_are_blanks_in_a_text_file_alone(tmp_path):
    content = "Q1,Q2\n0,NA\n0,NaN\n0,NULL\n0,.\n0,N/A\n"
    scored = score(tmp_path, content)
    assert scored.column("status") == ["incomplete"] * 4 + ["invalid"]
    assert scored.column("Q2") == ["NA", "NaN", "NULL", ".", "N/A"]
    assert score(tmp_path, '{"Q1": 0, "Q2": "NA"}', name="a.jsonl").column("status") == ["invalid"]
    assert rulescore.parse(RULES).score({"Q1": 0, "Q2": "NA"})["status"] == "invalid"
    assert score(tmp_path, "at\nNA\nEU\n.\n", rules="FIELD at: NA, EU ALERT far IF at = NA").column("far") == [
        "1",
        "0",
        "",
    ]
    assert score(tmp_path, "x\nNA\n1.5\n", rules="FIELD x: NUMBER SCORE y = x").column("status")[0] == "incomplete"


BOXES = "record_id,age,intake_complete,ache___1,ache___2,remark,aches_complete\n"
BOXES += "1,30,2,1,1,,0\n2,31,2,0,0,,2\n3,32,2,0,0,,0\n4,33,2,0,0,later,0\n"


@pytest.mark.parametrize(
    "rules",
    [
        "ITEM ache___1, ache___2: 0..1 SCORE n = ache___1 + ache___2",
        'ITEM ache: 1 "Head", 2 "Back" TICK ANY SCORE n = COUNT(ache)',
    ],
)
def test_a_redcap_form_that_was_never_opened_is_blank(tmp_path, rules):
    scored = score(tmp_path, BOXES, rules=rules)
    assert (scored.column("n"), scored.column("ache___1")) == (["2", "0", "", "0"], ["1", "0", "0", "0"])


def test_so_it_is_in_an_export_of_labels(tmp_path):
    content = "Record ID,Aches (choice=Head),Complete?\n1,Unchecked,Complete\n2,Unchecked,Incomplete\n"
    rules = 'ITEM `Aches (choice=Head)`: 0 "Unchecked", 1 "Checked" SCORE n = `Aches (choice=Head)`'
    assert score(tmp_path, content, rules=rules).column("n") == ["0", ""]


TABLES = {
    "codes": [["id", "Q1", "Q2"], [1, 1, 3], [2, 0, 0]],
    "words": [["id", "Q1", "Q2"], ["a", "Several days", "Nearly every day"], ["b", "Not at all", "Not at all"]],
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("places", ["H1", "H2", "H3", "H9", "D6", "H9 I9 J9 K9", "H6 H7 H8"])
def test_a_note_beside_the_table_is_neither_header_nor_respondent(tmp_path, table, places):
    path = sheet(tmp_path / "a.xlsx", TABLES[table], **dict.fromkeys(places.split(), "ask again"))
    assert score(tmp_path, path).column("total") == ["4", "0"]
    saved = pd.read_excel(path, header=None, dtype=object, engine="openpyxl").to_csv(index=False, header=False)
    assert score(tmp_path, saved).column("total") == ["4", "0"]


def test_notes_above_and_before_the_table(tmp_path):
    rows = [[], *([None, None, *row] for row in TABLES["words"])]
    assert score(tmp_path, sheet(tmp_path / "a.xlsx", rows, H1="draft", A9="old")).column("total") == ["4", "0"]


def test_a_far_cell_is_refused_before_it_takes_memory(tmp_path):
    assert (
        "column XFD and row 900,000" in score(tmp_path, sheet(tmp_path / "a.xlsx", TABLES["codes"], XFD900000=1)).error
    )
    assert score(tmp_path, sheet(tmp_path / "b.xlsx", TABLES["codes"], Z9000="x")).column("total") == ["4", "0"]


def test_so_it_is_in_the_binary_formats(tmp_path):
    xls = b"\xd0\xcf\x11\xe0" + struct.pack("<HHIIHHH", 0x200, 14, 0, 65536, 0, 256, 0)
    xlsb = zipped({"xl/worksheets/sheet1.bin": b"\x94\x01\x10" + struct.pack("<4I", 0, 8999, 0, 16383)})
    assert "column IV and row 65,536" in score(tmp_path, xls).error
    assert "column XFD and row 9,000" in score(tmp_path, xlsb).error


def open_document(rows):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    names = (f'<table:table-cell office:value-type="string"><text:p>Q{n}</text:p></table:table-cell>' for n in (1, 2))
    table = f'<table:table table:name="s"><table:table-row>{"".join(names)}</table:table-row>{rows}</table:table>'
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    return zipped(parts | {"content.xml": f"<office:document-content {spaces}>{body}</office:document-content>"})


def test_an_open_document_sheet_has_the_same_guards(tmp_path):
    one = '<table:table-cell office:value-type="float" office:value="1"/>'
    rows = (
        f'<table:table-row>{one * 2}</table:table-row><table:table-row>{one}<table:table-cell table:formula="of:=2"/>'
    )
    assert score(tmp_path, open_document(rows + "</table:table-row>")).column("status") == ["complete", "invalid"]
    gap = '<table:table-row table:number-rows-repeated="9000"><table:table-cell/></table:table-row><table:table-row>'
    far = f'{gap}<table:table-cell table:number-columns-repeated="9000"/>{one}</table:table-row>'
    assert "limit" in score(tmp_path, open_document(far)).error


def test_a_formula_with_no_stored_value_is_invalid_and_kept(tmp_path):
    scored = score(tmp_path, sheet(tmp_path / "a.xlsx", [["Q1", "Q2"], [1, "=1+1"], [1, 1], ["=A3", "=B3"]]), "--exact")
    assert (scored.column("status"), scored.column("Q2")) == (["invalid", "complete", "invalid"], ["=1+1", "1", "=B3"])
    assert "3 formulas with no stored value" in scored.said


@pytest.mark.parametrize(("values", "totals"), [([(), ()], ["", ""]), ([(None, 2), (None, 0)], ["3", "1"])])
def test_a_stored_value_counts_unless_it_is_the_writers_zero(tmp_path, values, totals):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        cells = book.add_worksheet()
        cells.write_row(0, 0, ["Q1", "Q2"])
        for row, value in enumerate(values, 1):
            cells.write(row, 0, 1)
            cells.write_formula(row, 1, "=C9", *value)
    assert score(tmp_path, path).column("total") == totals


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1250", "Małgorzata Wiśniewska"), ("cp1250", "Jiří Dvořák"), ("cp1251", "Ольга"), ("cp1253", "Γιώργος"),
     ("cp1254", "Yılmaz Çelik"), ("cp1257", "Jānis Bērziņš"), ("cp932", "山田太郎")],
)  # fmt: skip
def test_another_code_page_is_refused_with_the_option_that_reads_it(tmp_path, encoding, name):
    content = ("Q1,Q2,name\n" + "0,0,x\n" * 100 + f"1,1,{name}\n").encode(encoding)
    hint = re.search(r"--encoding [\w-]+", score(tmp_path, content).error)[0]
    assert score(tmp_path, content, *hint.split()).column("name")[-1] == name


@pytest.mark.parametrize(
    "name", ["José Muñoz", "Søren", "Müller", "François", "São João", "it\u2019s 5 € or £4", "5 µg", "½", "37 °C"]
)
def test_western_letters_need_no_option(tmp_path, name):
    assert score(tmp_path, f"Q1,Q2,name\n1,1,{name}\n".encode("cp1252")).column("name") == [name]


def test_a_wording_table_in_another_code_page_is_refused(tmp_path):
    (path := tmp_path / "words.csv").write_bytes("key,pl\nitem.Q1,Mało przyjemności\n".encode("cp1250"))
    assert "save it as UTF-8" in score(tmp_path, "Q1,Q2\n0,0\n", "--wording", path).error


def test_a_stray_byte_does_not_make_utf8_another_encoding(tmp_path):
    assert "mixes text encodings" in score(tmp_path, "Q1,Q2,name\n1,1,Zoë\n1,1,José".encode()[:-1]).error


def test_an_encoding_must_exist_and_fit(tmp_path):
    assert "--encoding takes" in score(tmp_path, "Q1,Q2\n", "--encoding", "hex").error
    assert "not text in utf-8" in score(tmp_path, b"Q1,Q2,\xff\n", "--encoding", "utf-8").error
    assert score(tmp_path, "Q1,Q2\n1,2\n".encode("utf-16-le"), "--encoding", "UTF-16LE").column("total") == ["3"]
    line = '{"Q1": 1, "Q2": 1, "name": "Я"}'.encode("cp1251")
    assert score(tmp_path, line, "--encoding", "cp1251").column("name") == ["Я"]


STATISTICS = {"dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav}


@pytest.mark.parametrize("suffix", STATISTICS)
def test_a_bad_byte_in_a_statistics_file_spoils_nothing_else(tmp_path, suffix):
    frame = pd.DataFrame({"Q1": ["Más de la mitad"], "Q2": [1.0], "name": ["MZller"]})
    STATISTICS[suffix](frame, path := tmp_path / f"a.{suffix}")
    content = path.read_bytes().replace(b"MZller", b"M\xfcller")
    [row] = score(tmp_path, content).rows
    assert (row["total"], row["name"]) == ("3", "Müller")
    assert score(tmp_path, content, "--encoding", "cp1251").column("name") == ["M\u044cller"]


@pytest.mark.parametrize("suffix", [*STATISTICS, "por", "zsav", "v5.xpt", "old.dta"])
def test_wherever_a_statistics_file_is_cut_no_row_is_lost_unseen(tmp_path, suffix):
    frame = pd.DataFrame({"Q1": [1.0, 2.0] * 30, "Q2": 3.0, "NAME": "abcde"})
    writers = STATISTICS | {
        "por": pyreadstat.write_por,
        "zsav": lambda *to: pyreadstat.write_sav(*to, compress=True),
        "v5.xpt": lambda *to: pyreadstat.write_xport(*to, file_format_version=5),
        "old.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=114),
    }
    writers[suffix](frame, path := tmp_path / f"a.{suffix}")
    content = path.read_bytes()
    assert len(read_table(path)) == 60
    for size in {*range(600, len(content), 37), *range(len(content) // 80 * 80, max(600, len(content) - 1000), -80)}:
        path.write_bytes(content[:size])
        try:
            assert len(read_table(path)) == 60, size
        except InputError as error:
            assert "cut short" in str(error)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.rda", bz2.compress(b"RDX3\nX\n"), "R data, packed with bzip2"),
        ("a.RData", gzip.compress(b"RDX3\nX\n\0\0\0\3"), "is R data"),
        ("a", gzip.compress(b"X\n\0\0\0\3\0\4"), "is R data"),
        ("a.csv.xz", lzma.compress(b"Q1,Q2\n"), "packed with xz"),
        ("a.db", b"SQLite format 3\0\x10\0", "SQLite"),
        ("a.xls", b"<html><table><tr><td>Q1", "web page"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.json", b'[{"Q1": 1}, {"Q1"', "cut short"),
        ("a.csv", b"Q1,Q2,id\n0,1,a\n0,1", "cut short"),
    ],
    ids=range(9),
)
def test_a_refusal_names_the_true_cause(tmp_path, name, content, cause):
    assert cause in score(tmp_path, content, name=name).error


def test_dates_that_end_an_open_period_are_kept_in_every_format(tmp_path):
    last = 253402300799 * 10**6
    columns = {
        "day": pa.array([2**31 - 1, -(2**31) + 1, 0], pa.date32()),
        "moment": pa.array([2**63 - 1, None, 0], pa.timestamp("us")),
        "local": pa.array([last, last, 0], pa.timestamp("us", "Asia/Tokyo")),
    }
    parquet.write_table(pa.table({"Q1": [1] * 3, "Q2": [1] * 3} | columns), path := tmp_path / "a.parquet")
    for name in ("b.csv", "b.xlsx", "b.jsonl", "b.parquet"):
        assert score(tmp_path, path, "-o", tmp_path / name).code == 0
        scored = score(tmp_path, tmp_path / name, "--exact")
        assert [day.lstrip("'") for day in scored.column("day")] == ["infinity", "-infinity", "1970-01-01"]
        assert scored.column("moment")[:2] == ["infinity", ""]
        assert scored.column("local")[0].startswith("10000-01-01 08:59:59")


def test_half_an_emoji_is_written_in_every_format(tmp_path):
    content = r'{"Q1": 1, "Q2": 1, "\udc00": ["\ud83d"], "said": "\ud83d\ude00 \\ud83d \ud83d"}'
    for name in ("b.csv", "b.xlsx", "b.jsonl", "b.parquet"):
        assert score(tmp_path, content, "-o", tmp_path / name, name="a.jsonl").code == 0
        assert score(tmp_path, tmp_path / name).column("said") == ["😀 \\ud83d \ufffd"]


@pytest.mark.parametrize("lines_before", [0, 1, 50])
def test_json_lines_has_the_line_limit_and_a_list_has_not(tmp_path, monkeypatch, lines_before):
    monkeypatch.setattr(delimited, "BLOCK", 100)
    monkeypatch.setattr(delimited, "LONGEST_ROW", 1000)
    records = [{"Q1": 1, "Q2": 1}] * lines_before + [{"Q1": 1, "Q2": 1, "said": "x" * 2000}]
    assert "limit" in score(tmp_path, "\n".join(map(json.dumps, records))).error
    assert len(score(tmp_path, json.dumps(records)).rows) == len(records)


@pytest.mark.parametrize(
    "late",
    [{}, {"n": 1.5}, {"n": "7"}, {"x": 2**60 + 1}, {"n": 2**70}, {"new": 1}, {"n": [1]}, {"on": 1}, {"day": None}],
)
def test_whatever_comes_late_in_json_lines_comes_back_as_it_was(tmp_path, monkeypatch, late):
    monkeypatch.setattr(json_records, "_LINES_TO_LOOK_AT", 3)
    usual = {"Q1": 1, "Q2": 2, "n": 7, "x": 0.1, "on": True, "day": "2024-01-02", "none": None}
    records = [usual] * 5 + [usual | late]
    text = score(tmp_path, "\n".join(map(json.dumps, records)), "--format", "jsonl").text
    assert all(one.items() <= json.loads(line).items() for one, line in zip(records, text.splitlines(), strict=True))


@pytest.mark.parametrize(("line", "message"), [('{"Q1": 1, "Q1": 2}', "twice"), ('{"Q1": 1,', "line 6"), ("null", "6")])
def test_a_late_fault_in_json_lines_is_found(tmp_path, monkeypatch, line, message):
    monkeypatch.setattr(json_records, "_LINES_TO_LOOK_AT", 3)
    assert message in score(tmp_path, '{"Q1": 1, "Q2": 1}\n' * 5 + line).error


@pytest.mark.parametrize("odd", ["é", 'a"b', "a\\b", "a\nb", None])
def test_many_different_texts_are_written_as_json(tmp_path, odd):
    ids = [*(f"P{number}" for number in range(400)), odd]
    content = "\n".join(json.dumps({"id": one, "Q1": 1, "Q2": 1}) for one in ids)
    assert [json.loads(line)["id"] for line in score(tmp_path, content, "--format", "jsonl").text.splitlines()] == ids


@pytest.mark.parametrize("title", ["", "Clinic\n", "Clinic, north\nMarch, 2024\n"])
@pytest.mark.parametrize("cells", [[",,,;,,"] * 3, ['"a,b\n,,\n,,\n,,";x'] * 3, ["1,5;2,5"] * 3])
def test_commas_in_cells_never_override_a_clear_header(tmp_path, title, cells):
    (path := tmp_path / "a.csv").write_text(title + "id;a;b\n" + "".join(f"{n};{row}\n" for n, row in enumerate(cells)))
    assert (read_table(path).names, len(read_table(path))) == (["id", "a", "b"], 3)


def response(**answers):
    items = [
        {
            "linkId": link,
            "text": text,
            "answer": [{"valueCoding": {"display": value}} if isinstance(value, str) else value],
        }
        for link, (text, value) in answers.items()
    ]
    return {"resourceType": "QuestionnaireResponse", "item": items}


FIRST = (INTEREST, "Not at all")


@pytest.mark.parametrize(
    "other",
    [
        ("Feeling low", "Nearly every day"),
        ("Feeling down or depressed or hopeless", "Almost daily"),
        (None, {"valueCoding": {"code": "LA6571-9"}}),
    ],
)
def test_a_fhir_item_that_is_answered_and_unmatched_is_not_skipped(tmp_path, other):
    content = json.dumps(response(a=FIRST, b=other))
    assert "no column for Q2, while b is answered" in score(tmp_path, content).error
    assert "no column for Q2" in score(tmp_path, content, "--map", "Q2=misspelt").error
    assert score(tmp_path, content, "--map", "Q2=b").column("status") != ["incomplete"]
    assert score(tmp_path, content, "--map", "Q2=unanswered").column("status") == ["incomplete"]


def test_nor_is_it_where_other_responses_have_the_item(tmp_path):
    both = [response(Q1=FIRST, Q2=(DOWN, "Several days")), response(Q1=FIRST, second=("Low", "Nearly every day"))]
    assert "some responses have no Q2, while second is answered" in score(tmp_path, json.dumps(both)).error


def test_an_item_is_skipped_where_nothing_unused_could_be_it(tmp_path):
    others = {
        "sum": ("Total", {"valueInteger": 2}),
        "hard": ("How hard was it?", "Very"),
        "Q3": ("Sleep", "Not at all"),
    }
    content = response(Q1=FIRST, **others) | {"id": "1", "questionnaire": {"reference": "Questionnaire/stu3"}}
    [row] = score(tmp_path, json.dumps(content)).rows
    assert (row["status"], row["questionnaire"]) == ("incomplete", "Questionnaire/stu3")


@pytest.mark.parametrize("units", [",0-3,0-3,kg", ",(points),,", "units,score,score,mg/dL", "-,,,[years]"])
def test_a_row_of_units_is_no_respondent(tmp_path, units):
    rows = ["id,Q1,Q2,size", units, "1,1,2,70", "2,0,0,81.5"]
    assert score(tmp_path, "\n".join(rows)).column("total") == ["3", "0"]
    assert score(tmp_path, sheet(tmp_path / "a.xlsx", [row.split(",") for row in rows])).column("total") == ["3", "0"]


@pytest.mark.parametrize("first", ["0,,,kg", "x7,0-3,,", ",n/a,n/a,", ",(blank),,", ",1,2,kg"])
def test_a_first_respondent_is_not_taken_for_units(tmp_path, first):
    assert len(score(tmp_path, f"id,Q1,Q2,size\n{first}\n1,1,2,70\n2,0,0,81.5\n").rows) == 3


def test_a_formula_with_no_value_in_an_xls_file_is_invalid(tmp_path):
    book = xlwt.Workbook()
    book.add_sheet("Empty")
    answers = book.add_sheet("Données")
    for row, cells in enumerate([["Q1", "Q2"], [1, xlwt.Formula("1+1")], [1, 2]], 2):
        for column, cell in enumerate(cells, 1):
            answers.write(row, column, cell)
    book.save(tmp_path / "a.xls")
    scored = score(tmp_path, tmp_path / "a.xls")
    assert scored.column("status") == ["invalid", "complete"] and "1 formula with no stored value" in scored.said
    calculated = (tmp_path / "a.xls").read_bytes().replace(b"\x03\0\0\0\0\0\xff\xff", struct.pack("<d", 2))
    assert score(tmp_path, calculated).column("total") == ["3", "3"]


@pytest.mark.parametrize(("result", "flags", "refused"), [(0, 1, True), (2, 1, False), (0, 0, False)])
def test_an_xlsb_file_that_was_never_calculated_is_refused(tmp_path, result, flags, refused):
    parts = {
        "xl/workbook.bin": b"\x9d\x01\x1a" + bytes(24) + struct.pack("<H", flags),
        "xl/worksheets/sheet1.bin": b"\x09\x12" + bytes(8) + struct.pack("<dH", result, 0),
    }
    assert ("no stored value" in score(tmp_path, zipped(parts)).error) == refused


def test_an_xlsb_column_with_no_result_is_refused_beside_a_calculated_one(tmp_path):
    cells = (b"\x09\x12" + struct.pack("<IIdH", column, 0, result, 0) for column, result in enumerate([2, 0]))
    parts = {"xl/workbook.bin": b"\x9d\x01\x1a" + bytes(24) + b"\1\0", "xl/worksheets/sheet1.bin": b"".join(cells)}
    assert "no stored value" in score(tmp_path, zipped(parts)).error


@pytest.mark.parametrize(("flags", "totals"), [((0, 2), ["3", ""]), ((2, 2), ["3", "1"]), ((0, 0), ["3", "1"])])
def test_a_formula_added_to_a_calculated_xls_file_is_invalid(tmp_path, flags, totals):
    """The flag 2 asks for a formula to be calculated on opening. LibreOffice sets it on all, with their results."""
    book = xlwt.Workbook()
    answers = book.add_sheet("Answers")
    for row, cells in enumerate([["Q1", "Q2"], [1, xlwt.Formula("1+1")], [1, xlwt.Formula("C9")]]):
        for column, cell in enumerate(cells):
            answers.write(row, column, cell)
    book.save(content := io.BytesIO())
    content = content.getvalue()
    for result, flag in zip((2, 0), flags, strict=True):
        content = content.replace(b"\x03\0\0\0\0\0\xff\xff\0\0", struct.pack("<dH", result, flag), 1)
    assert score(tmp_path, content).column("total") == totals


@pytest.mark.parametrize("is_contained", [False, True])
@pytest.mark.parametrize(
    ("condition", "total"),
    [
        ({"operator": ">", "answerInteger": 1}, ""),
        ({"operator": ">=", "answerDecimal": 1.0}, "4"),
        ({"operator": "!=", "answerInteger": 1}, ""),
        ({"operator": "exists", "answerBoolean": True}, "4"),
        ({"hasAnswer": False}, ""),
        ({"question": "closed", "operator": "=", "answerCoding": {"code": "yes"}}, ""),
        ({"operator": "<", "answerDate": "2020-01-01"}, "4"),
    ],
)
def test_the_answer_to_a_disabled_fhir_item_does_not_count(tmp_path, condition, total, is_contained):
    closed = {"linkId": "closed", "enableWhen": [{"question": "Q1", "operator": "=", "answerInteger": 3}]}
    group = {"linkId": "more", "enableWhen": [{"question": "Q1"} | condition], "item": [{"linkId": "Q2"}]}
    form = {"resourceType": "Questionnaire", "id": "q", "item": [group, {"linkId": "Q1"}, closed]}
    answers = {"Q1": {"valueInteger": 1}, "Q2": {"valueInteger": 3}, "closed": {"valueCoding": {"code": "yes"}}}
    own = response(**{link: (None, answer) for link, answer in answers.items()})
    contained = own | {"questionnaire": "#q", "contained": [form]}
    content = contained if is_contained else [form, own | {"questionnaire": "Questionnaire/q"}]
    assert score(tmp_path, json.dumps(content)).column("total") == [total]


def test_a_table_past_a_limit_is_refused(tmp_path):
    assert "limit is 100,000" in score(tmp_path, "Q1,Q2" + ",x" * 100_000).error
    own_keys = [{"Q1": 0, "Q2": 0, f"k{number}": 0} for number in range(5000)]
    answered = [response(**dict.fromkeys(record, FIRST)) for record in own_keys]
    for records in (own_keys, answered):
        assert "limit of 20,000,000 cells" in score(tmp_path, json.dumps(records)).error
