"""Every form scores as Python does: SurveyJS, FHIR and XLSForm on their engines, REDCap and Qualtrics on mocks."""

import random
import re
from contextlib import suppress
from fractions import Fraction
from functools import cache

import pytest

import rulescore
from rulescore.compiler.analysis.uses import whole_inputs
from rulescore.compiler.site import resolve_site
from rulescore.runtime.decoding import INVALID
from support import generate, oracle
from support.cases import CASES, INSTRUMENTS, LIBRARY
from support.forms import FILL, deep_tree

hosts = pytest.mark.parametrize("host", FILL)
pytestmark = pytest.mark.filterwarnings("ignore:there is no wording")
NEED_LOGARITHMS = ("meldna", "pce")


def coded(rules, answers):
    """A form holds codes, so each answer becomes the code that a respondent would pick, or a wrong number."""
    site = resolve_site(rules.program)

    def code_of(given):
        stored = answers.get(given.name)
        code = site.decode(given, stored)
        if given.choices and code is not None:
            ticks = [choice.tick.code for choice in given.choices if site.decode(choice, stored) == 1]
            return (*(ticks or [given.choices[0].tick.code]), INVALID) if code is INVALID else tuple(ticks)
        return None if code is INVALID and given.domain.high > 1e300 else code

    return {given.name: code_of(given) for given in whole_inputs(rules.program)}


def answers_of(rules, row, names):
    def spelt(domain, code):
        if isinstance(code, tuple):
            return [spelt(domain, tick) for tick in code]
        return code and "wrong" if code in (None, INVALID) else domain.answer(code)

    return {g.name: spelt(g.domain, row[g.name]) for g in whole_inputs(rules.program) if g.name in names}


def random_rows(rules, count):
    dice = random.Random(1)

    def draw(domain):
        if dice.random() < 0.15:
            return None
        if domain.kind == "real":
            low, high = (10, 50) if domain.low <= 10 and domain.high >= 50 else (domain.low, domain.high)
            return min(max(round(dice.uniform(low, high), 1), low), high)
        if domain.tick_any:
            return tuple(code for code in domain.values() if dice.random() < 0.4)
        return dice.choice(domain.values())

    return [{given.name: draw(given.domain) for given in whole_inputs(rules.program)} for _ in range(count)]


def interviewed(rules, answers):
    asked = {given.name: answers[given.name] for given in whole_inputs(rules.program) if not given.is_item}
    while (item := rules.next_item(asked)) is not None:
        asked[item] = answers[item]
    return asked


def same(results, expected):
    return oracle.agree(expected, dict(zip(expected, results, strict=True)))


def check(rules, row, filled):
    context = f"{rules.text}\n{row}\n{filled}"
    assert same(filled.results, rules.score(answers_of(rules, row, filled.shown))), context
    if INVALID not in [one for code in row.values() for one in (code if isinstance(code, tuple) else [code])]:
        asked = interviewed(rules, answers_of(rules, row, row))
        assert same(filled.results, rules.score(asked)), f"skipping changed a result\n{context}"
        for item in (item for ask in rules.program.asks for item in ask.items):
            assert (item.name in filled.shown) == (item.name in asked), f"WHEN was not honoured\n{context}"


@cache
def saved_files():
    return [rulescore.load(path) for path in [*CASES, *INSTRUMENTS]]


def is_refused(host, rules):
    """Whether the host names something that it is known not to have."""
    try:
        if host == "surveyjs":
            rules.compile(host)
    except rulescore.InputError as error:
        assert re.search("SurveyJS cannot compute (LN|LOG10)", str(error))
        return True
    return False


@hosts
def test_the_conformance_cases_and_instruments(host):
    files = [rules for rules in saved_files() if not is_refused(host, rules)]
    jobs = [(r, [coded(r, test.answers) for test in r.program.tests] + random_rows(r, 8)) for r in files]
    compared = 0
    for (rules, rows), outcomes in zip(jobs, FILL[host](jobs), strict=True):
        for row, filled in zip(rows, outcomes, strict=True):
            check(rules, row, filled)
        for test, row, filled in zip(rules.program.tests, rows, outcomes, strict=False):
            if all(name in filled.shown for name, code in row.items() if code is not None) and "much" not in str(
                test.answers
            ):
                results = dict(zip(rules.score({}), filled.results, strict=True))
                assert same([results[name] for name in test.expected], test.expected), (rules.text, test.answers)
                compared += 1
    assert compared > 200


@hosts
def test_the_library_passes_its_tests_or_is_refused_by_name(host):
    jobs = []
    for path in (path for path in LIBRARY if path not in INSTRUMENTS):
        rules = rulescore.load(path)
        if host == "surveyjs" and path.stem in NEED_LOGARITHMS:
            with pytest.raises(rulescore.InputError, match="SurveyJS cannot compute LN"):
                rules.compile(host)
        else:
            jobs.append((rules, [coded(rules, test.answers) for test in rules.program.tests]))
    for (rules, rows), outcomes in zip(jobs, FILL[host](jobs), strict=True):
        for row, filled in zip(rows, outcomes, strict=True):
            check(rules, row, filled)


@hosts
def test_cuts_and_curves_on_real_numbers(host):
    logarithm = "SQRT" if host == "surveyjs" else "LN"
    cases = {
        "FIELD kg: 20.0..300.0 FIELD m: 1.0..2.5 LET bmi = kg / (m * m) ALERT over IF bmi >= 25 SCORE s = FLOOR(bmi)": [
            ({"kg": 64, "m": 1.6}, [True, 25]),
            ({"kg": 63.9999, "m": 1.6}, [False, 24]),
        ],
        "FIELD x: NUMBER SCORE down = FLOOR(x * 10) SCORE up = CEILING(x * 10) SCORE near = ROUND(x * 10)": [
            ({"x": -0.25}, [-3, -2, -3]),
            ({"x": -0.7}, [-7, -7, -7]),
            ({"x": 0.31}, [3, 4, 3]),
        ],
        f"FIELD x: 0.0..9.0 SCORE f = IF x > 0 THEN {logarithm}(x) ELSE 5 SCORE r = 2 / x ONLY IF x > 0 OPTIONAL": [
            ({"x": 0}, [5, None]),
            ({"x": 1}, [int(host == "surveyjs"), 2]),
        ],
    }
    jobs = [(rulescore.parse(text), [row for row, _ in rows]) for text, rows in cases.items()]
    for rows, outcomes in zip(cases.values(), FILL[host](jobs), strict=True):
        assert [filled.results for filled in outcomes] == [[*results, "complete"] for _, results in rows]


@hosts
def test_ticks(host):
    rules = rulescore.parse(
        'ITEM needs: food, "heat, light", housing TICK ANY OR "None of these" ITEM nights: 0..7 '
        "ASK needs ASK nights WHEN needs HAS housing SCORE unmet = COUNT(needs) ALERT homeless IF needs HAS housing"
    )
    rows = [{"needs": ticks, "nights": 1} for ticks in [(0, 2), (1,), (), None, (2, INVALID), (0, INVALID)]]
    [outcomes] = FILL[host]([(rules, rows)])
    assert [("nights" in filled.shown, *filled.results) for filled in outcomes] == [
        (True, 2, True, "complete"),
        (False, 1, False, "complete"),
        (False, 0, False, "complete"),
        (True, None, None, "incomplete"),
        (True, None, True, "invalid"),
        (True, None, None, "invalid"),
    ]


@hosts
def test_generated_files_against_the_oracle(host):
    cases = generate.seeded_cases(40, seed=5, rows=6) + generate.seeded_cases(15, seed=6, rows=6, ticks=True)
    cases = [case for case in cases if not is_refused(host, rulescore.parse(case[0].text))]
    files = [rulescore.parse(model.text) for model, _ in cases]
    jobs = [(rules, [coded(rules, row) for row in rows]) for rules, (_, rows) in zip(files, cases, strict=True)]
    for (model, _), (rules, rows), outcomes in zip(cases, jobs, FILL[host](jobs), strict=True):
        for row, filled in zip(rows, outcomes, strict=True):
            with suppress(oracle.TooClose):
                expected = oracle.score(model, answers_of(rules, row, filled.shown))
                assert same(filled.results, expected), f"{rules.text}\n{row}\n{filled}"
                check(rules, row, filled)


@hosts
def test_a_tree_of_depth_eight(host):
    rules = deep_tree()
    rows = random_rows(rules, 25)
    [outcomes] = FILL[host]([(rules, rows)])
    for row, filled in zip(rows, outcomes, strict=True):
        check(rules, row, filled)
    assert host == "qualtrics" or min(len(filled.shown) for filled in outcomes) < len(rules.program.inputs)


@pytest.mark.parametrize("host", ["surveyjs", "fhir", "redcap", "xlsform"])
def test_a_short_form_skips_what_it_does_not_need_and_never_the_alert(host):
    staged = rulescore.parse(
        "ITEM a, b, c, harm: 0..3 IF a = 0 THEN low ELSE IF a + b >= 5 THEN high ELSE IF a + b + c >= 6 THEN high "
        "ELSE low ALERT danger IF harm >= 1"
    )
    faro = [{"PHQ2": first, "PHQ4": 3, "PHQ8": 3, "PHQ9": 1} for first in (0, 3, None)]
    stages = [{"a": a, "b": b, "c": 3, "harm": 0} for a, b in [(0, 3), (3, 2), (2, 1)]]
    tree, chain = FILL[host]([(rulescore.load("phq9_faro"), faro), (staged, stages)])
    assert [sorted(filled.shown - {"PHQ2", "PHQ9"}) for filled in tree] == [["PHQ4"], ["PHQ8"], ["PHQ4", "PHQ8"]]
    assert [filled.results[:2] for filled in tree] == [["moderate", True], ["severe", True], [None, True]]
    assert ["".join(sorted(filled.shown)) for filled in chain] == ["aharm", "abharm", "abcharm"]


@hosts
def test_a_threshold_is_kept_to_its_last_digit(host):
    rules = rulescore.parse("FIELD x: NUMBER IF x <= 4.099999999999 THEN low ELSE high")
    [outcomes] = FILL[host]([(rules, [{"x": 4.1}, {"x": 4.099999999999}, {"x": -1e12}, {"x": 0}])])
    assert [filled.results[0] for filled in outcomes] == ["high", "low", "low", "low"]


TINY = """FIELD x, y: -9.0..9.0
LET product = x * y
LET total = x + y
ALERT positive IF product > 0
ALERT over IF 2.5 * product >= 0.00000025
ALERT above_one IF total > 1 OR total < -1
ALERT apart IF ABS(x - y) > 0.00000012
ALERT larger IF product > total
SCORE scaled = product * 1000000000000 - total
SCORE faint = 1000000000000 * (0.00000003 * x + 0.00000007)"""


@hosts
def test_tiny_reals_are_not_rounded_away(host):
    pairs = [(1e-3, 1e-4), (1e-5, 2e-5), (1.0, 5e-10), (-1.0, -5e-10), (1.5e-7, 0.0), (1e-7, 2.5), (3e-9, -1e-9)]
    [outcomes] = FILL[host]([(rulescore.parse(TINY), [{"x": x, "y": y} for x, y in pairs])])
    for (x, y), filled in zip(pairs, outcomes, strict=True):
        x, y = Fraction(str(x)), Fraction(str(y))
        alerts = [x * y > 0, x * y * 10**7 >= 1, abs(x + y) > 1, abs(x - y) * 10**8 > 12, x * y > x + y]
        assert filled.results[:5] == alerts, (x, y)
        assert filled.results[5:7] == pytest.approx([x * y * 10**12 - x - y, 30000 * x + 70000], rel=1e-9)


def test_xlsform_refuses_a_result_too_small_to_store():
    with pytest.raises(rulescore.InputError, match="cannot store dose, which is always under 0.001"):
        rulescore.parse("FIELD x: 0.0..9.0 SCORE dose = x / 1000000000").compile("xlsform")


@hosts
def test_a_sites_names_and_codes(host):
    rules = rulescore.load("phq9_faro")
    options = {"map": {"PHQ2": "mood"}, "codes": ["frequency:1=0,2=1,3=2,4=3", "PHQ9:n=0,s=1,m=2,e=3"], "prefix": "p_"}
    rows = random_rows(rules, 20)
    [outcomes] = FILL[host]([(rules, rows)], missing="9", **options)
    for row, filled in zip(rows, outcomes, strict=True):
        check(rules, row, filled)


@hosts
def test_a_blank_can_be_a_sites_code(host):
    rules = rulescore.parse('ITEM smokes: 0 "No", 1 "Yes" SCORE total = smokes')
    [outcomes] = FILL[host]([(rules, [{"smokes": 1}, {"smokes": None}])], codes="smokes:Y=1,=0")
    assert [filled.results for filled in outcomes] == [[1, "complete"], [0, "complete"]]


@hosts
def test_outcomes_that_a_host_would_rewrite(host):
    labels = ["a => b", "<> equals", "x\\", "true", "10", "0-4", "low or none", "'q'", "{a} [a]", "<5", ">5", "😀\\"]
    lines = [f'IF a = {code} THEN "{label}"' for code, label in enumerate(labels)]
    rules = rulescore.parse("\n".join(["ITEM a: 0..11", *lines]))
    [outcomes] = FILL[host]([(rules, [{"a": code} for code in range(12)])])
    assert [filled.results[0] for filled in outcomes] == labels


@hosts
def test_options_that_a_host_would_rewrite(host):
    options = ["a => b", "a >= b", "x\\", "true", "1", "1,5", "1.5", "p|q", "p", "two  spaces", "'q'", "{a} [a]", "0"]
    listed = ", ".join(f'"{option}"' for option in options)
    lines = [f'IF a = "{option}" THEN {code}' for code, option in enumerate(options)]
    rules = rulescore.parse("\n".join([f"ITEM a: {listed}", *lines]))
    [outcomes] = FILL[host]([(rules, [{"a": code} for code in range(len(options))])])
    assert [filled.results[0] for filled in outcomes] == list(range(len(options)))
