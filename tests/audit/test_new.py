import json
import re
from pathlib import Path

import pytest

from rulescore import InputError, load, new_rules, parse, shorten
from rulescore.compiler.ir.functions import FUNCTIONS
from rulescore.documents.highlighting import to_html
from rulescore.grammar import tokens
from support.needs import ROOT, shared_data

NAMES = ["Ann Lee", "Bo Wu", "Cy Day", "Di Fox", "Ed Orr"]
ROWS = [f"{at},{NAMES[at]},{30 + 7 * at},{at % 4},{(at + 1) % 4},{[0, 9, 3, 1, 2][at]}" for at in range(5)]


def test_the_example_and_an_instrument(run):
    assert run("new", "mine.rules").exit_code == 0 and not load("mine.rules").warnings
    assert run("new", "phq9").stdout == run("new", "--from", "PHQ-9").stdout == load("phq9").text


def test_a_file_is_never_replaced(run):
    Path("mine.rules").write_text("# my work")
    assert run("new", "phq9", "-o", "mine.rules").exit_code == run("new", "mine.rules", "--from", "phq9").exit_code == 1
    assert Path("mine.rules").read_text() == "# my work"


def test_columns_become_items_and_no_cell_is_copied(run):
    Path("a.csv").write_text("\n".join(["id,name,age,Q1,Q2,Q3", *ROWS]))
    text = run("new", "a.csv", "--missing", "9", "--fields", "age").stdout
    assert "ITEM Q1, Q2, Q3: 0..3 MISSING 9" in text and "FIELD age: NUMBER" in text
    assert not any(name in text for name in NAMES)
    assert parse(text).score({"Q1": 1, "Q2": 2, "Q3": 3}) == {"total": 6, "status": "complete"}


def test_a_stray_code_is_not_taken_for_an_answer(run):
    done = run("new", str(shared_data("nhanes_phq9.csv")))
    assert done.exit_code == 1 and "--missing 7,9" in done.stderr


def test_a_questionnaire(run):
    items = [{"linkId": link, "text": f"Is it {link}?", "type": "boolean"} for link in ("total", "b")]
    Path("q.json").write_text(json.dumps({"resourceType": "Questionnaire", "item": items}))
    rules = parse(run("new", "--from", "q.json").stdout)
    assert rules.score({"total": "Yes", "b": True}) == {"total_2": 2, "status": "complete"}


def test_the_editor_grammar_knows_every_keyword():
    grammar = json.loads((ROOT / "editors/syntaxes/rules.tmLanguage.json").read_text(encoding="utf-8"))
    patterns = [re.compile(pattern["match"]) for pattern in grammar["patterns"] if "match" in pattern]
    for text in [*(tokens.KEYWORDS.keys() - {"UP", "TO"}), "UP TO", *(f"{name}(" for name in FUNCTIONS), "≥"]:
        assert any(pattern.match(text) for pattern in patterns), text
    assert not any(pattern.search("PHQ9 iffy") for pattern in patterns)


def test_the_hooks_run_commands_that_take_files(run):
    run("new", "a.rules"), run("new", "b.rules")
    entries = re.findall(r"entry: rulescore (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    assert [run(*entry.split(), "a.rules", "b.rules").exit_code for entry in entries] == [0, 0]


def test_the_notebook_shows_the_text_as_text():
    from html import unescape

    text = 'TITLE "<b>&amp;\n</pre>" # <i>\nITEM `<u>`: 0..3\nSCORE s = ABS(`<u>`)'
    html = to_html(parse(text).program)
    assert set(re.findall(r"<(\w+)", html)) == {"pre", "span"}
    assert unescape(re.sub("<[^>]*>", "", html)) == text


@pytest.mark.parametrize("stray", ["\x00", "\x01", "\x14"])
def test_an_invisible_character_in_the_data_is_named(stray):
    table = {"q": [0, 1, 2, 3] * 30, "s": [f"a{stray}b", "c", "c", f"a{stray}b"] * 30}
    full = parse("ITEM q: 0..3 SCORE total = q")
    for make in (
        lambda: new_rules(table, items="q", fields="s"),
        lambda: shorten(full, table, label="s"),
    ):
        with pytest.raises(InputError, match=f"a b holds the invisible character U.{ord(stray):04X}"):
            make()
