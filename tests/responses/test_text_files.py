"""However a text file is saved, it gives the clean result or a message that names the cause."""

import csv
import gzip
import io
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulescore.errors import InputError
from rulescore.responses.formats import delimited
from rulescore.responses.formats.reading import read_table
from support.tables import RULES, score

PLAIN = "id,name,Q1,Q2\n007,Zoë,0,1\n008,Ann,Más de la mitad,3\n009,Bo,3,\n"
CLEAN = (
    "id,name,Q1,Q2,total,band,down,status\n007,Zoë,0,1,1,low,0,complete\n"
    "008,Ann,Más de la mitad,3,5,high,1,complete\n009,Bo,3,,,high,,incomplete\n"
)
SAVED = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "separator line": "sep=:\n" + PLAIN.replace(",", ":"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN[:-1],
    "mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "windows": PLAIN.encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode("cp1252")),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in PLAIN.splitlines()),
    "title": "Clinic survey\n\n" + PLAIN,
    "padded titles": "Clinic survey,,,\nExported,2024,,\n,,,\n" + PLAIN,
    "title with commas": "Survey of A, B, C, D, and E\n" + PLAIN,
    "title with commas over semicolons": "Survey, March\n" + PLAIN.replace(",", ";"),
    "empty rows": "\n" + PLAIN.replace("\n008", "\n\n,,,\n , ,,\n,\n008") + ",,,\n\n",
    "qualtrics": PLAIN.replace("Q2\n", "Q2\nId,Name,One,Two\n" + ",".join(['"{""ImportId"":""x""}"'] * 4) + "\n"),
}
MEASURE = "FIELD x: NUMBER\nSCORE twice = 2 * x"


@pytest.mark.parametrize("form", SAVED)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, form):
    assert score(tmp_path, SAVED[form]).text == CLEAN


@pytest.mark.parametrize("form", ["crlf", "utf-16", "empty rows", "all quoted", "windows"])
def test_where_blocks_end_changes_nothing(tmp_path, form, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 24)
    assert score(tmp_path, SAVED[form]).text == CLEAN


def test_letter_case_and_outer_spaces_are_ignored_and_kept(tmp_path):
    [row] = score(tmp_path, "id, q1 ,\xa0Q2\n1, SEVERAL days , 2.0\n").rows
    assert (row[" q1 "], row["\xa0Q2"], row["total"]) == (" SEVERAL days ", " 2.0", "3")


def test_an_accent_saved_as_two_characters_is_the_same_label(tmp_path):
    assert score(tmp_path, "Q1,Q2\nMa\u0301s de la mitad,0\n").column("total") == ["2"]


def test_standard_input_is_read(tmp_path):
    (tmp_path / "file.rules").write_text(RULES, encoding="utf-8")
    command = [sys.executable, "-m", "rulescore", "score", tmp_path / "file.rules", "-"]
    assert subprocess.run(command, input=SAVED["gzip"], capture_output=True, check=True).stdout.decode() == CLEAN


def test_a_late_value_does_not_change_how_a_column_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 1 << 14)
    content = "id,Q1,Q2\n" + "1,0,1\n" * 20_000 + "007,2.5,1\né,1,1\n"
    rows = score(tmp_path, content.encode("cp1252")).rows
    assert len(rows) == 20_002
    assert [(row["id"], row["Q1"], row["status"]) for row in rows[-2:]] == [
        ("007", "2.5", "invalid"),
        ("é", "1", "complete"),
    ]


@pytest.mark.parametrize("text", ["\u22121.8", "Ã©", "Zoë", "中", "a\u200bb", "😀"])
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path, text):
    assert score(tmp_path, f"id,Q1,Q2\n{text},0,0\n").column("id") == [text]


def test_mixed_encodings_are_refused(tmp_path):
    content = ("id,Q1,Q2\né,0,0\n" + "1,0,1\n" * 20_000).encode() + "é,1,1\n".encode("cp1252")
    assert "mixes text encodings" in score(tmp_path, content).error


@pytest.mark.parametrize("block", [16, 1 << 20])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,Q1,Q2\n1,0,1\n2,0,1\n3,0\n", "line 4: 2 cells where the header has 3"),
        ("id,Q1,Q2\r\n1,0,1\r\n\r\n2,0,1,1\r\n3,1,1\r\n", "line 4: 4 cells where the header has 3"),
        ('id,Q1,Q2\n"a\nb",0,1\n2,0,1\n3\n', "line 5: 1 cell where"),
        ("id,Q1,Q2\n1,0,1,\n2,0,1,\n", "line 2: 4 cells"),
        ('Q1,Q2,note\n0,1,fine\n0,1,"oops\n3,3,lost\n', "line 3: a quote"),
        ('Q1,Q2,note\n0,1,"oops\n3,3,lost\n0,0,"again\n', "line 2: a quote"),
    ],
)
def test_a_broken_line_is_refused_with_its_number(tmp_path, content, message, block, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", block)
    assert message in score(tmp_path, content).error


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("Q1,Q2\n0,1\n".encode("utf-16-le"), "UTF-16"),
        (gzip.compress(PLAIN.encode())[:-9], "cut short"),
        ("Q1 Q2\n0 1\n", "--separator"),
        ("0,1\n1,2\n", "header row"),
    ],
)
def test_what_is_no_table_is_refused_by_its_cause(tmp_path, content, message):
    assert message in score(tmp_path, content).error


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 100)
    monkeypatch.setattr(delimited, "LONGEST_ROW", 1000)
    assert "limit" in score(tmp_path, "Q1,Q2\n0," + "1" * 2000).error


def test_a_header_alone_gives_a_header(tmp_path):
    assert score(tmp_path, "Q1,Q2\n").text == "Q1,Q2,total,band,down,status\n"


def test_another_separator_can_be_named(tmp_path):
    assert score(tmp_path, "Q1 Q2\n2 1\n", "--separator", "space").column("total") == ["3"]


def test_a_respondent_who_answered_nothing_is_kept_and_an_empty_row_is_counted(tmp_path):
    scored = score(tmp_path, "id,Q1,Q2\n1,,\n,,\n")
    assert (scored.column("status"), "1 empty row" in scored.said) == (["incomplete"], True)


def test_qualtrics_without_its_third_row(tmp_path):
    content = "StartDate,A,B\nStart Date,Often... - Little interest or pleasure,x\n2026-01-01,1,2\n"
    assert score(tmp_path, content, "--map", "Q2=B").column("total") == ["3"]


@pytest.mark.parametrize(
    ("content", "twice"),
    [
        ("id;x\n1;1,5\n2;-0,25\n3;1,234\n", ["3", "-0.5", "2.468"]),
        ("id;x\n1;1,234\n", ["2.468"]),
        ("id;x\n1;1.234\n", ["2.468"]),
        ("id\tx\n1\t70,5\n", ["141"]),
        ('id,x\n1,"70,5"\n', ["141"]),
        ("id,x\n1,1e-05\n2,.5\n3,1e5\n4,inf\n", ["0.00002", "1", "", ""]),
    ],
)
def test_measurements_as_programs_write_them(tmp_path, content, twice):
    assert score(tmp_path, content, rules=MEASURE).column("twice") == twice


@pytest.mark.parametrize("content", ['id,x\n1,"1,234"\n2,5\n', "id;x\n1;1.234\n2;2,5\n", "y;x\n1,5;1.234\n2;950\n"])
def test_a_mark_that_may_group_thousands_is_refused(tmp_path, content):
    assert "thousands" in score(tmp_path, content, rules=MEASURE).error


def test_a_code_may_have_a_decimal_comma_but_a_list_of_ticks_is_no_code(tmp_path):
    assert score(tmp_path, "Q1;Q2\n2,0;1,00\n2,5;1\n").column("total") == ["3", ""]
    assert score(tmp_path, 'Q1,Q2\n"2,0",1\n').column("status") == ["invalid"]


@settings(max_examples=150)
@given(
    rows=st.lists(st.lists(st.text('ab1 ,;"\r\né€中😀', max_size=5), min_size=2, max_size=2), max_size=6),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    block=st.sampled_from([12, 1000]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, encoding, block):
    rows = [[str(number), *row] for number, row in enumerate(rows)]
    text, path = io.StringIO(newline=""), tmp_path_factory.getbasetemp() / "written.csv"
    csv.writer(text, delimiter=separator).writerows([["id", "a", "b"], *rows])
    path.write_bytes(text.getvalue().encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", block)
        assert [list(row.values()) for row in read_table(path).to_arrow().to_pylist()] == rows


@settings(max_examples=300)
@given(st.one_of(st.binary(max_size=40), st.text('a1,;\t"\r\n {}[:', max_size=30).map(str.encode)))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content)
    try:
        table = read_table(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert all(len(column.cells) == len(table) for column in table.columns)


@pytest.mark.parametrize(("last", "cut"), [("9,0,3", "9,0,"), ("9,0,Several days", "9,0,Sev")])
def test_a_file_that_a_full_disk_cut_in_its_last_cell_is_refused(tmp_path, last, cut):
    rows = "id,Q1,Q2\n" + f"{last}\n" * 20
    assert "line 22: the file seems to be cut short" in score(tmp_path, (rows + cut).rjust(4096)).error
    for whole in (rows + cut, (rows + last).rjust(4096), (rows + cut).rjust(4096) + "\n"):
        assert len(score(tmp_path, whole).rows) == 21
