"""The wording table: writing it, reading it as people save it, and its words in scorers, data, `ask` and the report."""

import csv
import datetime
import io
import json
import re
import sqlite3
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

import rulescore
from rulescore import InputError
from rulescore.cli.main import main
from rulescore.compiler.wording.table import MOST_BYTES, read_wording
from rulescore.compiler.wording.words import WordingWarning, languages_of, words_in
from support.respondent import CLINIC
from support.translating import save_rows, table_rows, translated, write_table

BARE = """# Code 0 is printed last.
ITEM Q1: 0..2  # sleep
ITEM Q2: 0..2  # appetite
SCORE total = Q1 + Q2
ALERT poor IF total = 4
"""
SPANISH = {"item.Q1": "¿Duerme mal?", "item.Q2": "¿Come mal?"} | {
    f"label.{item}.{code}": label for item in ("Q1", "Q2") for code, label in enumerate(["No", "A veces", "Sí, mucho"])
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bare.rules").write_text(BARE)
    return lambda *arguments, input=None: CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)


def test_a_bare_instrument_warns_and_the_advice_mends_it(run):
    warning = run("compile", "bare.rules", "--target", "html").stderr
    assert "no wording for 2 questions" in warning and "--wording words.csv" in warning
    assert run(*re.search("`rulescore (.*?)`", warning)[1].split()).exit_code == 0
    rows = list(csv.reader(io.StringIO(Path("words.csv").read_text(encoding="utf-8"))))
    assert rows[0] == ["key", "text"] and ["item.Q2 # appetite", ""] in rows and ["say.poor", ""] in rows
    assert ["label.Q1.0 # Code 0 is printed last.", ""] in rows
    save_rows("words.csv", [[key, SPANISH.get(key.split()[0], text)] for key, text in rows])
    done = run("compile", "bare.rules", "--target", "html", "--wording", "words.csv", "-o", "form.html")
    assert (done.exit_code, done.stderr) == (0, "") and "A veces" in Path("form.html").read_text(encoding="utf-8")
    assert "already there" in run("wording", "bare.rules", "-o", "words.csv").stderr
    assert run("compile", "bare.rules", "-t", "html", "--wording", "words.csv", "-o", "words.csv").exit_code == 1
    Path("words.csv").unlink()
    assert run("verify", "bare.rules", "form.html").stdout.startswith("matches")
    with pytest.warns(WordingWarning, match="Q1, Q2"):
        rulescore.parse(BARE).compile("html")


def test_every_instrument_has_a_table_that_reads_back_and_makes_a_page(tmp_path):
    for name in ("phq9_faro", "cssrs", "news2", "epic26", "promisgh"):
        page = rulescore.load(name).compile("html", wording=write_table(tmp_path / "w.csv", name, "ar"), language="ar")
        assert '<html lang="ar" dir="rtl">' in page


@pytest.mark.parametrize(
    ("encoding", "delimiter", "opening"),
    [("utf-8-sig", ",", ""), ("cp1252", ";", "sep=;\r\n"), ("utf-16", "\t", ""), ("utf-8", ",", "Our words,,\n\n")],
)
def test_a_table_is_read_as_spreadsheets_save_it(tmp_path, encoding, delimiter, opening):
    text = io.StringIO()
    rows = [[f" {key} ", "", f"{words} ", "checked", ""] for key, words in SPANISH.items()]
    csv.writer(text, delimiter=delimiter).writerows([["Key", "Text ", "ES_mx", "Notes", ""], *rows, [""] * 5])
    (tmp_path / "w.csv").write_bytes((opening + text.getvalue()).encode(encoding))
    assert read_wording(tmp_path / "w.csv").columns == {"text": dict.fromkeys(SPANISH, ""), "es-MX": SPANISH}


def test_no_text_runs_as_a_formula_and_each_comes_back(run):
    texts = ["=1+1", "+ or -", "-5 or less", "@home", "'=quoted", "a;=1+1", "1-2"]
    labels = ", ".join(f'{code} "{text}"' for code, text in enumerate(texts))
    Path("odd.rules").write_text(f'ITEM a "=A1": {labels}\nSCORE total = a')
    for name in ("w.csv", "w.xlsx"):
        run("wording", "odd.rules", "-o", name)
        assert [read_wording(name).columns["text"][f"label.a.{code}"] for code in range(7)] == texts
    written = Path("w.csv").read_text(encoding="utf-8")
    assert not [cell for row in csv.reader(io.StringIO(written)) for cell in row if cell.startswith(tuple("=+-@"))]
    assert '"a;=1+1"' in written
    assert {cell.data_type for row in openpyxl.load_workbook("w.xlsx").active for cell in row} == {"s"}


@pytest.mark.parametrize(
    ("rows", "language", "message"),
    [
        ("key,text,es\nitem.Q1,Sleep,Dormir\nitem.Q2,Food,", "es", "no es text for item.Q2"),
        ("key,text,es\nlabel.Q1.0,,No\nlabel.Q1.1,,\nlabel.Q1.2,,Mucho", "es", "no es text for label.Q1.1"),
        ("key,text,es\nform.next,Next,", "es", "no es text for form.next"),
        ("key,text,es\nitem.Q1,,Dormir", "fr", "no column for the language fr; it has es"),
        ("key,text,Spanish\nitem.Q1,,Dormir", None, "column Spanish: name a language's column by its code"),
        ("key,text,es\nitem.Q1,,Mal, o bien", None, "row 2: a cell is under no heading"),
        ('key,text\nitem.Q1,"Sleep\nitem.Q2,Food', None, "row 2: a quote opens a cell"),
        ("key,text,ar\nitem.Q1,,??? ????", None, 'row 2: the spreadsheet lost a text.*"CSV UTF-8"'),
        ("key,text\nitem.Q1,Sleep\nitem.Q1,Food", None, "row 3: item.Q1 has a row above"),
        ("key,text\nitem.GAD1,Nerves", None, "is for another rule file"),
        ("key,text\nitem.Q1,Sleep\nitem.q2,Food", None, "did you mean item.Q2"),
        ("key,text\nlabel.Q1.0,No\nlabel.Q1.1,no", None, "label of Q1 = 1, also means 0"),
        ("key,text\nlabel.Q1.0,1", None, "label of Q1 = 0, also means 1"),
        ("key,text,sv,pl\nlabel.Q1.0,,Tak,\nlabel.Q1.1,,,Tak", None, "also means 0.*--language"),
        ("key,text\nform.position,Pregunta {número}", None, "must hold {number} and {count}"),
        ("id,Q1\n1,2", None, "not a wording table"),
        ("key,text\n" + "x" * MOST_BYTES, None, "over the limit of 10 MB"),
        ("key,text\nitem.Q1," + "x" * 20_001, None, "item.Q1 is over the limit of 20,000 characters"),
        ("key,text\nitem.Q1," + "x" * 200_000, None, "row 2: a cell is over the limit of 20,000 characters"),
        ("key," + ",".join(f"es-{n}" for n in range(100, 201)), None, "over the limit of 100 languages"),
        ("key,text" + "," * 999 + "\nsay.x" * 1000, None, "over the limit of 1,000,000 cells"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, rows, language, message):
    (tmp_path / "w.csv").write_text(rows, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        rulescore.parse(BARE).compile("python", wording=tmp_path / "w.csv", language=language)


@pytest.mark.parametrize(
    ("languages", "rows", "length", "limit"),
    [(101, 1, 1, "100 languages"), (1, 1, 20_001, "20,000 characters"), (1, 501, 20_000, "10 MB")],
)
def test_a_dict_has_the_limits_of_a_table(languages, rows, length, limit):
    cells = dict.fromkeys((f"say.x{row}" for row in range(rows)), "x" * length)
    with pytest.raises(InputError, match=f"over the limit of {limit}"):
        rulescore.parse(BARE).compile("python", wording={f"es-{100 + n}": cells for n in range(languages)})


@pytest.mark.parametrize(
    ("place", "cell", "message"),
    [
        ("XFD1048576", "stray", "delete what lies far from the table"),
        ("B2", datetime.date(2025, 1, 2), "made a date of a text"),
        ("B2", "#NAME?", "the spreadsheet lost a text"),
        ("B2", "=A1", "a formula with no stored value"),
    ],
)
def test_a_faulty_workbook_is_refused_with_its_cause(tmp_path, place, cell, message):
    book = openpyxl.Workbook()
    book.active.append(["key", "text"])
    book.active.append(["item.Q1", "Sleep"])
    book.active[place] = cell
    book.save(tmp_path / "w.xlsx")
    with pytest.raises(InputError, match=message):
        read_wording(tmp_path / "w.xlsx")


def test_a_form_needs_every_row_and_takes_an_items_own_label_before_its_scales():
    with pytest.raises(InputError, match="no es text for caption.total.*adds the rows"):
        rulescore.parse(BARE).compile("html", wording={"es": SPANISH})
    harm, low = CLINIC.program.inputs[1:3]
    words = words_in(CLINIC.program, {"text": {"scale.frequency.0": "Never", "label.low.0": "Not low"}})
    assert (words.label(harm, 0), words.label(low, 0), words.label(low, 1)) == ("Never", "Not low", "Several days")
    assert [one.language for one in languages_of(rulescore.parse(BARE).program, {"es": SPANISH})] == ["es"]


def test_translated_labels_are_answers_and_wording_finds_columns(run):
    rules, wording = rulescore.parse(BARE), {"es": SPANISH}
    module = {}
    exec(rules.compile("python", wording=wording), module)
    assert module["score"]({"Q1": "sí, mucho", "Q2": 1}) == {"total": 3, "poor": False, "status": "complete"}
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE answers AS SELECT 'A veces' AS Q1, 'Sí, mucho' AS Q2")
    assert database.execute(rules.compile("sql", wording=wording)).fetchall() == [(3, 0, "complete")]

    Path("site").mkdir()
    save_rows("site/words.csv", [["key", "es"], *SPANISH.items()])
    Path("site/site.toml").write_text('wording = "words.csv"')
    save_rows("data.csv", [["¿Come mal?", "¿DUERME MAL?"], ["Sí, mucho", "Sí, mucho"], ["No", "A veces"]])
    for options in (["--wording", "site/words.csv", "--language", "es"], ["--site", "site/site.toml"]):
        scored = csv.DictReader(io.StringIO(run("score", "bare.rules", "data.csv", *options).stdout))
        assert [(row["total"], row["poor"]) for row in scored] == [("4", "1"), ("1", "0")]


def test_ask_and_the_report_speak_the_language(run):
    Path("clinic.rules").write_text(CLINIC.text)
    options = ["--wording", str(write_table("w.csv", CLINIC, "ru")), "--language", "ru"]
    typed = f"70\n?\n{translated('Most days', 'ru')}\n1\n1,2\n"
    done = run("ask", "clinic.rules", *options, input=typed)
    assert not re.search("[A-Za-z]", done.stderr)
    assert f"level: marked  ({translated('Symptoms: marked', 'ru')})" in done.stdout
    assert translated("If you are in danger now", "ru") in done.stdout
    answers = json.loads(run("ask", "clinic.rules", *options, "--json", input=typed).stdout)["answers"]
    assert answers == {"weight": 70, "harm": 2, "low": 1, "needs": ["food", "housing"]}

    save_rows(
        "data.csv", [["weight", "harm", "low", "needs"], [70, "Most days", translated("Most days", "ru"), "food"]]
    )
    above_the_file = run("report", "clinic.rules", "--data", "data.csv", *options).stdout.partition('id="file"')[0]
    assert "1 complete" in above_the_file
    for key, text, russian in table_rows(CLINIC, "ru")[1:]:
        if not key.startswith("form."):
            assert russian in above_the_file, key
            assert text not in above_the_file or " " not in text, key
