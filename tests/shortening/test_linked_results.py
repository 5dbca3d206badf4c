"""Results of one short form that rest on one sum, or on each other, never contradict each other."""

import itertools

import numpy as np
import pandas as pd
import pytest

from rulescore import InputError, parse, shorten
from rulescore.learning.shortening.search import ordering, population
from support.interviews import as_table, graded_answers, interview


@pytest.fixture(autouse=True)
def smaller_search(monkeypatch):
    monkeypatch.setattr(population, "MOST_CHAINS", 5000)
    monkeypatch.setattr(ordering, "STAGES_TO_TRY", 200)


ROWS = pd.DataFrame(as_table(graded_answers(6, 1600)[0]))
ITEMS = "ITEM Q1, Q2, Q3, Q4, Q5, Q6: 0..3\n"
SEVERITY = (
    "SCORE total = SUM(Q1..Q6) PRORATE UP TO 2 MISSING\n"
    "DECIDE severity: mild, moderate, severe\nIF total < 4 THEN mild\nELSE IF total < 10 THEN moderate\nELSE severe\n"
)
RESULTS = ["screen", "severity"]


def form(positive, asks=""):
    return parse(
        f"{ITEMS}{asks}{SEVERITY}DECIDE screen: negative, positive\nIF {positive} THEN positive\nELSE negative"
    )


def pairs(rules, answers):
    """Of screen and severity, over every way of giving these answers."""
    scored = rules.score_table(pd.DataFrame(itertools.product(answers, repeat=6), columns=ROWS.columns))
    return set(map(tuple, scored[RESULTS].dropna().to_numpy()))


LINKS = {
    "the same cut": "total >= 4",
    "another cut": "total >= 6",
    "the sum turned round": "SUM(REVERSED(Q1..Q6)) PRORATE UP TO 2 MISSING <= 12",
    "the sum and an item": "total >= 4 AND Q6 >= 1",
    "the other result": "severity <> mild",
    "the other result and an item": "severity = severe OR Q6 = 3",
}


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("trade", [{"questions": 2.5}, {"max_questions": 4}, {"fixed": 3}], ids=str)
def test_only_outcomes_that_go_together_on_the_full_form_are_given(link, trade):
    full = form(LINKS[link])
    found = shorten(full, ROWS, result=RESULTS, **trade)
    assert pairs(found.rules, [0, 1, 2, 3, np.nan]) <= pairs(full, range(4))
    lengths = [len(interview(found.rules, row)[0]) for row in ROWS.drop(found.held_out).to_dict("records")]
    assert np.mean(lengths) <= 2.5 if "questions" in trade else max(lengths) <= max(trade.values())
    assert found.figures.error.value < 0.15


def test_joined_results_keep_skip_logic_and_have_a_curve():
    full = form("total >= 6", "ASK Q1\nASK Q2..Q6 WHEN Q1 > 0 OTHERWISE 0\n")
    found = shorten(full, ROWS, result=RESULTS, questions=2, compare=True)
    played = [interview(found.rules, row) for row in ROWS.iloc[found.held_out].to_dict("records")]
    assert {(given["screen"], given["severity"]) for _, given in played} <= pairs(full, range(4))
    assert np.mean([len(asked) for asked, _ in played]) < 2.2
    assert found.comparison.budgets[2].error.value == found.figures.error.value


def test_floors_and_limits_hold_for_each_joined_result():
    full, options = form("total >= 6"), {"result": RESULTS, "holdout": 0.5}
    plain, floored = (
        shorten(full, ROWS, questions=1.8, sensitivity=floor, **options).figures.results["screen"]
        for floor in (None, "negative=0.97")
    )
    assert plain.sensitivity["negative"].value < 0.97 < floored.sensitivity["negative"].value
    limited = shorten(full, ROWS, max_error=0.03, **options).figures
    assert all(each.error.value <= 0.03 for each in limited.results.values()) and limited.mean_questions < 4
    with pytest.raises(InputError, match=r"moderate\+=0.99"):
        shorten(full, ROWS, questions=1.2, sensitivity="moderate=0.99", **options)


def test_the_bands_of_an_estimate_are_its_bands():
    bands = "DECIDE band\nIF total <= 4 THEN low\nIF total >= 5 THEN high"
    short = shorten(parse(f"{ITEMS}SCORE total = SUM(Q1..Q6)\n{bands}"), ROWS, result=["band", "total"], fixed=3).rules
    scored = short.score_table(ROWS)
    assert len(short.program.inputs) == 3 and ((scored.total >= 5) == (scored.band == "high")).all()


@pytest.mark.parametrize(
    ("added", "options", "message"),
    [
        ("DECIDE screen\nIF severity = mild THEN no1\nELSE yes1", {"costs": "yes1=3"}, "screen follows from severity"),
        ("LET bad = severity = severe\nDECIDE screen\nIF bad THEN a\nELSE b", {}, "reads severity through bad"),
        ("SCORE screen = 2 * total", {"fixed": 3}, "could contradict the estimate of screen"),
    ],
)
def test_what_cannot_be_kept_in_step_is_refused(added, options, message):
    with pytest.raises(InputError, match=message):
        shorten(parse(ITEMS + SEVERITY + added), ROWS, result=RESULTS, **options)


def with_subscales(blanks, more=""):
    halves = "".join(
        f"DECIDE {name}: low, high\nIF SUM({items}){blanks} < 4 THEN low\nELSE high\n"
        for name, items in (("mind", "Q1, Q3, Q5"), ("body", "Q2, Q4, Q6"))
    )
    return parse(ITEMS + SEVERITY + halves + more)


@pytest.mark.parametrize("blanks", ["", " PRORATE UP TO 1 MISSING"])
@pytest.mark.parametrize("trade", [{"questions": 3}, {"max_questions": 5}, {"fixed": 4}], ids=str)
def test_a_total_is_one_that_its_subscales_can_add_up_to(blanks, trade):
    full = with_subscales(blanks, "DECIDE screen: negative, positive\nIF total >= 8 THEN positive\nELSE negative")
    results = ["severity", "screen", "mind", "body"]
    found = shorten(full, ROWS, result=results, **trade)
    everybody = pd.DataFrame(itertools.product(range(4), repeat=6), columns=ROWS.columns)
    given, possible = (set(map(tuple, each.score_table(everybody)[results].to_numpy())) for each in (found.rules, full))
    assert given <= possible and found.figures.error.value < 0.2
    lengths = [len(interview(found.rules, row)[0]) for row in ROWS.drop(found.held_out).to_dict("records")]
    assert np.mean(lengths) <= 3 if "questions" in trade else max(lengths) <= max(trade.values())


def test_a_subscale_that_is_left_open_does_not_take_the_total_with_it():
    full = with_subscales("")
    short = shorten(full, ROWS, result=["severity", "mind", "body"], questions=3).rules
    rows = ROWS[:300].astype(object).mask(np.random.default_rng(0).random((300, 6)) < 0.2, None)
    for row in rows.to_dict("records"):
        given = interview(short, row)[1]
        assert given == short.score(row) and (given["severity"] or not full.score(row)["severity"])
