"""A learned file under its instrument's skip logic, whether or not the data were collected with the skips."""

import numpy as np
import pandas as pd
import pytest

from rulescore import parse, train
from support.interviews import as_table, everybody, graded_answers, interview

METHODS = ["cart", "c45", "chaid", "logistic"]
# Everybody answered every item, as on a paper form.
ROWS = pd.DataFrame(as_table(graded_answers(5, 800)[0])).clip(upper=2)
ROWS["y"] = np.where(ROWS.Q2 + ROWS.Q4 + ROWS.Q5 >= 3, "ill", "well")
# The skip logic, and for each item that it can pass over, who is asked it.
GATES = {
    "ASK Q1\nASK Q2..Q5 WHEN Q1 >= 1{}": dict.fromkeys(["Q2", "Q3", "Q4", "Q5"], "Q1 >= 1"),
    "ASK Q1\nASK Q2, Q3 WHEN Q1 >= 1{0}\nASK Q4, Q5 WHEN Q3 >= 1{0}": {
        **dict.fromkeys(["Q2", "Q3"], "Q1 >= 1"),
        **dict.fromkeys(["Q4", "Q5"], "Q1 >= 1 and Q3 >= 1"),
    },
    "LET first = Q1 + Q3\nASK Q1, Q3\nASK Q2, Q4 WHEN first >= 2{}": dict.fromkeys(["Q2", "Q4"], "Q1 + Q3 >= 2"),
}


def full_form(asks, otherwise):
    return parse(f"ITEM Q1, Q2, Q3, Q4, Q5: 0..2\n{asks.format(otherwise)}\nSCORE total = SUM(Q1..Q5)")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("otherwise", ["", " OTHERWISE 0"])
@pytest.mark.parametrize("asks", GATES)
def test_nobody_is_asked_more_than_the_full_form_allows_or_left_without_a_result(asks, otherwise, method):
    full = full_form(asks, otherwise)
    skipping = ROWS.assign(**{name: ROWS[name].where(ROWS.eval(asked)) for name, asked in GATES[asks].items()})
    rules, from_skips = (
        train(rows, instrument=full, label="y", method=method, folds=0).rules for rows in (ROWS, skipping)
    )
    assert rules.text.partition("TITLE")[2] == from_skips.text.partition("TITLE")[2]
    for respondent in everybody(full):
        asked, results = interview(rules, respondent)
        assert all(eval(GATES[asks].get(name, "True"), dict(respondent)) for name in asked)
        in_full = {name: respondent[name] for name in interview(full, respondent)[0]}
        assert results["outcome"] and results["outcome"] == rules.score(in_full)["outcome"]


@pytest.mark.parametrize("method", METHODS)
def test_a_gate_need_not_be_among_the_items(method):
    full = full_form("ASK Q1\nASK Q2, Q4 WHEN Q1 >= 1", "")
    training = train(ROWS, instrument=full, items="Q2,Q4,Q5", label="y", method=method, folds=2)
    assert training.n == len(ROWS) and training.held_out.figures.no_result == 0
    assert "ill" in {interview(training.rules, respondent)[1]["outcome"] for respondent in everybody(full)}
