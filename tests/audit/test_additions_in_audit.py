"""Tables, points, withheld results, ticks and words for people in `report`, `explain`, `ask` and `diff`."""

import json
import re
from html import unescape
from pathlib import Path

import pytest

from rulescore import diff, load, parse, report, verify
from rulescore.compiler.proofs.respondents import respondents
from rulescore.documents.plain_words import condition_words, formula_words

FILE = """TITLE "Needs"
INSTRUCTIONS "About you."

# For adults.

ITEM needs "Gone without?": food POINTS 2, housing POINTS 3, "heat, light" POINTS 1 TICK ANY OR "None of these"
ITEM a: 1 "Never", 2 "Sometimes", 3 "Often"  # low mood
ITEM b: 1 "Never", 2 "Sometimes", 3 "Often"  # calm
FIELD age: 0..120
ASK needs
ASK a, b WHEN COUNT(needs) > 0 OTHERWISE 1 SAY "Think about last week."
SCORE burden "Burden" = POINTS(needs)
LET adult = age >= 18
LET raw = SUM(a, REVERSED(b)) COUNTING UP TO 1 MISSING AS 1
SCORE t "T score", se BY raw ONLY IF adult OPTIONAL
  2: 41.0, 6.2
  3..5: 49.0, 3.2
  > 5: 52.5, 2.7
SCORE bonus = IF age < 12 THEN 2 ELSE IF age < 65 THEN 0 ELSE 1
ALERT homeless "No home" IF needs HAS housing SAY "Call the shelter."
# allow: passed-over
ALERT low IF a = 3
DECIDE level "Level": fine, poor SAY "Book a visit." ONLY IF adult
IF needs HAS food AND t > 45 THEN poor
ELSE fine
TEST needs = (food, housing) EXPECT burden ABOUT 5.0
"""


def text_of(html):
    """A report's words up to its copy of the file, with a bar between a table's cells."""
    page = html[html.index("<main") : html.index('<h2 id="file">')]
    return " ".join(unescape(re.sub("<[^>]*>", "", re.sub("</t[dh]>", " | ", page))).split())


def edited(old, new):
    assert old in FILE
    return parse(FILE.replace(old, new).partition("TEST")[0])


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (
            "SUM(a, REVERSED(b)) COUNTING UP TO 1 MISSING AS 0",
            "the sum of a and (b reversed), counting up to 1 missing as 0",
        ),
        (
            "COUNT(needs) + POINTS(needs)",
            "(the number of choices ticked in needs) + (the points for the choices ticked in needs)",
        ),
        ("COUNT(a..b >= 2)", "the number that are “Sometimes” or “Often” among a and b"),
        ("2 * (IF age >= 65 THEN a ELSE -1)", "2 × (a if age is 65 or more, otherwise −1)"),
        ("POWER(LN(a), 2)", "(the natural logarithm of a) to the power of 2"),
        ("ROUND(age, -1)", "age rounded to the nearest 10"),
    ],
)
def test_numbers_in_words(written, words):
    assert formula_words(parse(f"{FILE}SCORE x = {written}").program.results[-1].expression) == words


def test_conditions_in_words():
    alert = parse(f"{FILE}ALERT x IF NOT adult OR NOT needs HAS food").program.results[-1]
    assert condition_words(alert.expression).sentence == "(adult is not met) or (“food” is not ticked in needs)"


@pytest.mark.parametrize(
    "words",
    [
        "For adults.",
        "Line | raw | T score (t) | se | 16 | 2 | 41.0 | 6.2 | 17 | 3 to 5 | 49.0 | 3.2 | 18 | above 5 | 52.5 | 2.7 |",
        "b reversed | calm | 1 “Never” → 3 2 “Sometimes” → 2 3 “Often” → 1 |",
        "age: 11 or less | 2 | age: 12 to 64 | 0 | age: 65 or more | 1 |",
        "any of “food” (2 points), “housing” (3 points), “heat, light” (1 point), or “None of these” alone",
        "Given only when adult: met",
        "Optional: the status can be complete without it.",
        "Up to 1 of its 2 terms may be missing: each then counts as 1.",
        "It then says “Call the shelter.”",
        "With poor it says “Book a visit.”",
        "First say “Think about last week.”",
        "Topic: low mood",
        "Warning that the file accepts with # allow: passed-over, line 22: a can be passed over",
        "needs = (food, housing) | burden: about 5.0",
    ],
)
def test_the_report_says_each_addition(words):
    assert words in text_of(report(parse(FILE)))


def test_the_report_of_news2_has_the_charts_rows_in_order():
    rows = re.findall(r"\| (\d+ (?:or less|to \d+|or more)) \| (\d) \|", text_of(report("news2")))
    assert rows[:5] == [("8 or less", "3"), ("9 to 11", "1"), ("12 to 20", "0"), ("21 to 24", "2"), ("25 or more", "3")]


def test_explain_shows_the_row_the_advice_and_why_a_result_is_withheld(run):
    Path("a.rules").write_text(FILE, encoding="utf-8")
    text = run("explain", "a.rules", "needs=housing,food", "a=2", "age=30").stdout
    assert text.startswith("ALERT homeless: yes  (No home)\n  Call the shelter.\n")
    assert "needs = (food, housing)" in text
    assert "As raw is 3, the table for t gives:\n    line 17: 3..5: 49.0, 3.2\n" in text
    assert "It is given only if adult is met, and that is not so." in run("explain", "a.rules", "age=9").stdout
    assert "and that is not known to be so." in run("explain", "a.rules", "a=1").stdout
    assert "needs takes any of “food”" in run("explain", "a.rules", "needs=water").stdout


@pytest.mark.parametrize(
    ("typed", "ticked"),
    [
        ("3, 1", ["food", "heat, light"]),
        ("2", ["housing"]),
        ("heat, light; housing", ["housing", "heat, light"]),
        ("1, 4\n1", ["food"]),
        ("-", []),
        ("none of these", []),
        ("", None),
    ],
)
def test_ask_takes_ticks(run, typed, ticked):
    Path("a.rules").write_text(FILE, encoding="utf-8")
    done = run("ask", "a.rules", "age=40", "--json", input=f"{typed}\n2\n1\n")
    assert json.loads(done.stdout)["answers"]["needs"] == ticked
    assert done.stderr.count("Think about last week.") == (ticked != [])


def test_ask_gives_captions_and_advice(run):
    Path("a.rules").write_text(FILE, encoding="utf-8")
    done = run("ask", "a.rules", input="40\n1\n2\n1\n")
    assert "level: poor  (Level)\n  Book a visit.\n" in done.stdout and "a (low mood)" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ('"No home"', '"Housing"', ["homeless"]),
        ("Call the", "Ring the", ["homeless"]),
        ("Book a visit", "Come in", ["level"]),
        ("last week", "today", ["a", "b"]),
    ],
)
def test_a_changed_caption_or_say_is_wording(old, new, names):
    difference = diff(parse(FILE), edited(old, new))
    assert difference.agree
    assert [(edit.code, edit.name) for edit in difference.edits] == [("wording", name) for name in names]


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("food POINTS 2", "food POINTS 4", "burden"),
        ("HAS housing", "HAS food", "homeless"),
        ("REVERSED(b)", "b", "t"),
        ("MISSING AS 1", "MISSING AS 2", "t"),
        ("age >= 18", "age > 18", "level"),
        ("age < 65", "age <= 65", "bonus"),
        ("ELSE fine", "ELSE fine\nSCORE more = age ONLY IF age < 100", "status"),
    ],
)
def test_diff_proves_each_edit_with_a_witness(old, new, result):
    before, after = parse(FILE), edited(old, new)
    difference = diff(before, after)
    witness = next(change.witness for change in difference.changes if change.result == result)
    assert before.score(witness)[result] != after.score(witness)[result]
    assert not difference.unproved


def test_diff_of_a_tick_all_items_choices():
    assert diff(parse(FILE), edited("food POINTS 2, housing POINTS 3", "housing POINTS 3, food POINTS 2")).agree
    added = diff(parse(FILE), edited("POINTS 1 TICK", "POINTS 1, water POINTS 1 TICK"))
    assert added.verdict == "different" and "water" in added.witness["needs"]
    single = "ITEM n: a, b ALERT x IF n = a"
    assert diff(parse(single), parse("ITEM n: a, b TICK ANY ALERT x IF n HAS a")).verdict == "different"


@pytest.mark.parametrize("key", ["ITEM raw: 0..999", "ITEM a: 0..9 ITEM b: 0..99 LET raw = 100 * a + b"])
def test_one_edited_row_of_a_thousand_is_found_without_the_solver(key, monkeypatch):
    monkeypatch.setattr("rulescore.audit.diff.search.SolverSearch", None)
    text = f"{key}\nSCORE t BY raw\n" + "".join(f"{raw}: {raw * 37 % 101}\n" for raw in range(1000))
    difference = diff(parse(text), parse(text.replace("\n617: 3\n", "\n617: 4\n")))
    assert [(change.values, change.count) for change in difference.changes] == [((3, 4), 1)]
    assert [edit.message for edit in difference.edits] == ["In the table for t, the row 617: 3 is now 617: 4."]


def test_a_change_that_no_proof_reaches_is_found_near_the_files_tests():
    old = load("fib4")
    assert diff(old, parse(old.text.partition("\nTEST")[0].replace("age >= 65", "age >= 66"))).verdict == "different"


def test_respondents_reach_each_row_and_tick_as_people_can():
    program = parse(FILE).program
    found = list(respondents(program))
    assert {"line 16", "line 17", "line 18", "ONLY IF of level false"} <= {about for about, _ in found}
    item = program.inputs[0]
    assert all(len({codes[given] is None for given in (item, *item.choices)}) == 1 for _, codes in found)


@pytest.mark.parametrize("target", ["python", "javascript", "typescript", "sql", "html"])
def test_verify_knows_a_file_with_every_addition(target, tmp_path):
    (tmp_path / "code").write_text(parse(FILE).compile(target), encoding="utf-8")
    assert verify(parse(FILE), tmp_path / "code").matches
    assert verify(edited("49.0", "49.5"), tmp_path / "code").verdict == "rules-changed"


def test_the_declarations_take_a_list_of_ticks_and_no_choice_by_itself():
    declarations = parse(FILE).compile("typescript")
    assert '"needs"?: Answer | ReadonlyArray<number | string>;' in declarations and "HAS" not in declarations


def test_a_notebook_shows_the_new_keywords_in_bold():
    bold = set(re.findall(r'<span style="font-weight:bold[^"]*">(\w+)<', parse(FILE)._repr_html_()))
    assert bold >= set("POINTS TICK ANY SAY REVERSED COUNTING AS BY ONLY OPTIONAL HAS ABOUT".split())
