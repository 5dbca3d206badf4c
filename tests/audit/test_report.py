import csv
import itertools
import json
import re
from collections import Counter
from html import unescape
from pathlib import Path

import pytest

from rulescore import load, parse
from rulescore.audit.report.page import report
from rulescore.audit.report.sections import Sections
from rulescore.compiler.analysis.lengths import question_range
from rulescore.documents.document import Tree
from rulescore.documents.plain_words import condition_words, formula_words
from rulescore.errors import InputError
from support import generate, oracle
from support.browser import PHONE, chromium, visiting
from support.cases import CASES
from support.large_tree import shuffled, tree_file, tree_rules
from support.needs import shared_data

HEAD = """
ITEM a "Feeling down": 0 "Never", 1 "Some", 2 "Often", 3 "Always"
ITEM b: 0..10
FIELD sex: female, male, other
FIELD bmi: 10.0..80.0
"""
TRAIT = """
ITEM a "Worry", b: 0..2
TRAIT level: GRADED
  a SLOPE 1.0 THRESHOLDS -0.5, 1.0
  b SLOPE 2.5 THRESHOLDS 0.0, 1.2
  CHOOSE BY INFORMATION UNTIL SE < 0.7
DECIDE band IF level >= 1 THEN high ELSE low
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def saved(folder, rules, *data, **options):
    (folder / "report.html").write_text(report(rules, *data, **options), encoding="utf-8")
    return folder / "report.html"


def table_rows(html, caption):
    table = re.search(f"<caption>{caption}</caption>(.*?)</table>", html, re.DOTALL)[1]
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row, re.DOTALL) for row in table.split("<tr")]
    return [[unescape(re.sub("<[^>]*>", "", cell)).strip() for cell in row] for row in rows if row]


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("a >= 2", "a: “Often” or “Always”"),
        ("2 > a", "a: “Never” or “Some”"),
        ("a > 2", "a: “Always”"),
        ("a <> 1", "a: “Never”, “Often” or “Always”"),
        ("a >= 1 AND b < 3.5 AND a < 3", "(a: “Some” or “Often”) and (b: 3 or less)"),
        ("NOT (b BETWEEN 2 AND 5)", "b: 1 or less, or 6 or more"),
        ("sex <> male OR a IS MISSING", "(sex: “female” or “other”) or (a: not answered)"),
        ("bmi > 18.5 AND bmi <= 30.1", "bmi: above 18.5 and at most 30.1"),
        ("bmi >= 30.1", "bmi: 30.1 or more"),
        ("a + b < 4", "a + b: below 4"),
        ("a < b - 1", "a: below b − 1"),
    ],
)
def test_conditions_in_words(condition, words):
    assert str(condition_words(parse(f"{HEAD} ALERT x IF {condition}").program.results[0].expression)) == words


@pytest.mark.parametrize(
    ("scale", "words"),
    [
        ('3 "Never", 2 "Rarely", 1 "Often", 0 "Always"', "“Rarely” or “Never”"),
        ('0 "Always", 1 "Often", 2 "Rarely", 3 "Never"', "“Rarely” or “Never”"),
    ],
)
def test_labels_are_listed_where_a_higher_code_means_less(scale, words):
    html = report(parse(f"ITEM E: {scale}  IF E >= 2 THEN high ELSE low  ALERT x IF E >= 2"))
    assert html.count(words) == 3 and "” or more" not in html and "” or less" not in html


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("a - (b - 1)", "a − (b − 1)"),
        ("(a + b) / 2 * bmi", "(a + b) ÷ 2 × bmi"),
        ("a / (2 * (b + 1))", "a ÷ (2 × (b + 1))"),
        ("MAX(a, b) + 1", "(the highest of a and b) + 1"),
        ("ROUND(MEAN(3 - a, b), 1)", "(the mean of (3 − a) and b) rounded to 1 decimal place"),
        ("ANSWERED(a, b)", "the number answered among a and b"),
    ],
)
def test_formulas_in_words(formula, words):
    assert formula_words(parse(f"{HEAD} SCORE x = {formula}").program.results[0].expression) == words


def test_bands_of_a_whole_number_have_their_ends_and_nothing_between():
    rules = parse(f"{HEAD} DECIDE x IF a + b <= 4 THEN low IF a + b BETWEEN 5 AND 9 THEN mid ELSE high")
    (section,) = Sections(rules.program).all()
    assert [(values, rule.outcome) for rule, values in section.bands] == [("0 to 4", 0), ("5 to 9", 1), ("10 to 13", 2)]


def test_a_shuffled_tree_is_drawn_as_a_tree_in_parts_that_fit_a_page():
    program = parse(tree_file(shuffled(tree_rules(200), within=True))).program

    def drawn(step):
        assert step.question
        for below in step.steps:
            yield below
            yield from drawn(below) if below.steps and not below.part else ()

    parts = [list(drawn(part.top)) for part in Tree(program, program.results[0]).parts()]
    assert max(map(len, parts)) <= 46
    assert Counter(step.rule for part in parts for step in part if step.rule) == Counter(program.results[0].rules)


def test_a_report_takes_a_name_or_a_path_and_refuses_what_it_would_ignore(tmp_path):
    (tmp_path / "a.rules").write_text(TRAIT)
    assert report("phq2") == report(load("phq2"))
    assert "a.rules" in report(tmp_path / "a.rules")
    with pytest.raises(TypeError, match="label"):
        report("phq2", lable="x")
    with pytest.raises(InputError, match="label needs data"):
        report("phq2", label="x")


def test_fewest_and_most_questions_equal_brute_force():
    def lengths(model, answers):
        item = oracle.next_item(model, answers)
        if item is None:
            return {sum(model.named[name].keyword == "ITEM" for name in answers)}
        return set().union(*(lengths(model, answers | {item: value}) for value in values(model.named[item])))

    def values(given):
        return oracle.telling_values(given.domain, [])

    varied = 0
    for model, _ in generate.seeded_cases(80, seed=6, rows=0, reals=False, most_inputs=4, ticks=True):
        fields = [given for given in oracle.used_inputs(model) if given.keyword == "FIELD"]
        starts = itertools.product(*([(given.name, value) for value in values(given)] for given in fields))
        expected = set().union(*(lengths(model, dict(start)) for start in starts))
        rules = parse(model.text)
        found = question_range(rules.program, rules.next_item)
        assert (found.fewest, found.most, found.tried) == (min(expected), max(expected), None), model
        varied += len(expected) > 1
    assert varied >= 15


def test_bands_of_a_long_sum_stop_early():
    names = ", ".join(f"q{number}" for number in range(20))
    rules = parse(f"ITEM {names}: 0..3 IF SUM(q0..q19) >= 10 THEN high ELSE low")
    found = question_range(rules.program, rules.next_item)
    assert (found.fewest, found.most, found.tried) == (4, 20, None)


def test_every_kind_of_file_gets_a_report_with_each_rule():
    texts = [path.read_text(encoding="utf-8") for path in CASES]
    for text in texts + [model.text for model, _ in generate.seeded_cases(40, seed=7, rows=0, ticks=True)]:
        rules = parse(text)
        html = report(rules)
        assert rules.program.source.hash in html and "rulescore.compiler" not in html
        assert html.count('<tr id="line-') == sum(len(getattr(result, "rules", ())) for result in rules.program.results)


def test_self_harm_alerts_by_outcome_in_nhanes():
    path, columns = shared_data("nhanes_phq9.csv"), {f"PHQ{number}": f"DPQ0{number}0" for number in (2, 4, 8, 9)}
    expected = Counter()
    with path.open() as stream:
        for row in csv.DictReader(stream):
            *choices, harm = (
                [int(float(x))] if (x := row[column]) and float(x) < 4 else range(4) for column in columns.values()
            )
            outcomes = {
                ("minimal" if tired < 2 else "moderate") if down < 2 else ("moderate" if slow < 2 else "severe")
                for down, tired, slow in itertools.product(*choices)
            }
            expected[
                outcomes.pop() if len(outcomes) == 1 else "no result", "unknown" if len(harm) > 1 else harm[0] > 0
            ] += 1
    html = report(load("phq9_faro"), path, map=columns, missing="7,9")
    for outcome, *counts in table_rows(html, "Respondents and alerts by severity")[:4]:
        total = sum(expected[outcome, state] for state in (True, False, "unknown"))
        assert counts == [f"{count:,}" for count in (total, expected[outcome, True], expected[outcome, "unknown"])]
    assert expected["minimal", True] > 100


def test_rules_are_counted_and_judged_and_no_row_is_shown(run):
    rows = ["0,0,0,0,minimal", "1,1,0,1,moderate", "0,1,,,", "2,0,3,0,Severe", ",3,0,0,moderate", "2,,,,severe"]
    Path("a.csv").write_text(
        "id,PHQ2,PHQ4,PHQ8,PHQ9,truth\n" + "\n".join(f"person{at},{row}" for at, row in enumerate(rows))
    )
    html = run("report", "phq9_faro", "--data", "a.csv", "--label", "truth").stdout
    table = table_rows(html, "4 rules for severity")
    assert [row[-2:] for row in table] == [
        ["3", "50.0% of 2"],
        ["0", "no one"],
        ["0", "no one"],
        ["1", "100.0% of 1"],
        ["1", ""],
        ["1", ""],
    ]
    assert "person0" not in html
    assert run("report", "phq9_faro", "--label", "truth").exit_code == 2
    assert run("report", "phq9_faro", "--data", "a.csv", "-o", "a.csv").exit_code == 1


def test_the_panel_lights_the_rule_that_decided(browser, tmp_path):
    with visiting(browser, saved(tmp_path, load("phq9_faro"))) as visit:
        page = visit.page

        def shown(name):
            return page.inner_text(f'[data-result="{name}"] b')

        def marked(style):
            return [row.inner_text() for row in page.query_selector_all(f".rules tr.{style} td:nth-child(3)")]

        assert (shown("severity"), shown("self_harm"), marked("lit")) == ("no result", "not known", [])
        page.select_option('[data-input="PHQ4"]', "3")
        page.select_option('[data-input="PHQ8"]', "0")
        assert (shown("severity"), marked("lit"), marked("open")) == ("moderate", [], ["moderate", "moderate"])
        for name, answer in {"PHQ2": "2", "PHQ8": "2", "PHQ9": "1"}.items():
            page.select_option(f'[data-input="{name}"]', answer)
        assert (shown("severity"), shown("self_harm"), marked("lit")) == ("severe", "yes", ["severe"])
        assert page.locator(".tree .lit").count() == page.locator(".alert.lit").count() == 1
        assert "hopeless (PHQ2): “More than half the days” or “Nearly every day”" in page.inner_text("tr.lit")
        assert visit.violations() == []
        page.click("button[type=reset]")
        page.wait_for_selector(".lit", state="detached")
        assert shown("self_harm") == "not known"
        assert page.pdf().startswith(b"%PDF")


def test_text_from_the_file_stays_text(browser, tmp_path):
    odd = "</script></style></title><img src=x onerror=alert(1)><!--<script>{{ 7 * 7 }}&amp;'"
    text = f"""
    TITLE "{odd}" SOURCE "{odd}" INSTRUCTIONS "{odd}"
    ITEM `{odd}` "{odd}": "{odd}", b
    FIELD constructor: 0.0..9.0
    # {odd}
    DECIDE `x{odd}` IF `{odd}` = b AND constructor > 1 THEN low ELSE "{odd}"
    ALERT `y{odd}` IF `{odd}` = b
    TEST `{odd}` = "{odd}" EXPECT `x{odd}` = "{odd}"
    """
    with visiting(browser, saved(tmp_path, parse(text)), viewport=PHONE) as visit:
        page = visit.page
        assert (page.inner_text("h1"), page.locator("img").count(), page.locator("script").count()) == (odd, 0, 2)
        page.select_option("select", odd)
        assert page.inner_text("[data-result] b") == odd
        page.select_option("select", "b")
        page.fill("input", "2.5")
        assert page.inner_text("[data-result] b") == "low"


def test_a_trait_has_its_curves_and_can_be_tried(browser, tmp_path):
    rules = parse(TRAIT)
    with visiting(browser, saved(tmp_path, rules), viewport=PHONE) as visit:
        page = visit.page
        assert (page.locator("figure svg").count(), page.locator(".curve polyline").count()) == (2, 8)
        page.select_option('[data-input="b"]', "2")
        assert float(page.inner_text('[data-result="level"] b')) == pytest.approx(rules.score({"b": 2})["level"])
        assert page.locator(".bands .lit").count() == page.locator(".rules .lit").count() == 1  # Both are on one line.
        assert not visit.scrolls_sideways()


def test_the_report_as_json_and_as_text_has_the_pages_words_and_counts(run):
    Path("a.csv").write_text("PHQ2,PHQ4,PHQ8,PHQ9,dx\n0,0,0,0,minimal\n0,1,0,1,severe\n2,0,0,0,moderate\n,,,0,severe\n")
    found = json.loads(run("report", "phq9_faro", "--data", "a.csv", "--label", "dx", "--json").stdout)
    alert, severity = found["definitions"]
    assert alert["sentences"][1].startswith("Raised when PHQ9 is “Several days”, “More than half the days” or")
    rows = severity["table"]["rows"]
    assert [row[3] for row in rows] == [2, 0, 1, 0, 1] and rows[-1][1].startswith("No result")
    assert (rows[0][4]["count"], rows[0][4]["total"]) == (1, 2)
    assert run("report", "phq9_faro", "-o", "r.txt").exit_code == 0
    assert found["source_hash"] in Path("r.txt").read_text(encoding="utf-8") and "<h1>" in report("phq9_faro")
    assert run("report", "phq9_faro", "--json", "-o", "r.html").exit_code == 2


@pytest.mark.parametrize("name", ["epds", "koosjr", "cssrs", "pce"])
def test_the_text_names_every_result_and_question(name):
    text, program = report(name, form="text"), load(name).program
    assert all(f" {one.name}" in text for one in program.results) and all(one.name in text for one in program.declared)
