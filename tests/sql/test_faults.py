"""Faults that other tools' SQL has, each with its right result on every local engine."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from rulescore import from_sklearn, load, parse
from support.engines import LOCAL, engine
from support.stored_values import INVALID, SCALE, readings

pytestmark = pytest.mark.parametrize("name", LOCAL)
PHQ9 = load("phq9")


def phq9(name, *answers, **options):
    [row] = engine(name).score(PHQ9.program, [{f"PHQ{at}": each for at, each in enumerate(answers, 1)}], **options)
    return row["total"], row["severity"], row["self_harm"], row["status"]


def outcomes(name, rules, answers, **options):
    return [row["outcome"] for row in engine(name).score(rules.program, answers, "real", **options)]


def test_every_answer_blank(name):
    assert (
        phq9(name)
        == phq9(name, *[""] * 9)
        == phq9(name, storage="integer", numeric=True)
        == (None, None, None, "incomplete")
    )


def test_one_answer_blank_gives_the_band_where_it_is_certain(name):
    frame = pd.DataFrame(itertools.product(range(4), repeat=3), columns=["a", "b", "c"])
    tree = DecisionTreeClassifier(random_state=0).fit(frame, np.where(frame.sum(axis=1) >= 5, "high", "low"))
    answers = [{"a": a, "c": c} for a in range(4) for c in range(4)]
    certain = ["high" if a + c >= 5 else "low" if a + c < 2 else None for a in range(4) for c in range(4)]
    assert outcomes(name, from_sklearn(tree, frame), answers) == certain


@pytest.mark.parametrize("stray", [7, 9, 99, -1])
def test_a_stray_code_is_invalid_unless_declared_missing(name, stray):
    for options in ({}, {"storage": "integer", "numeric": True}):
        assert phq9(name, stray, *[1] * 7, 0, **options) == (None, None, False, "invalid")
        assert phq9(name, stray, *[1] * 8, missing=[stray], **options) == (9, "mild", True, "complete")


def test_a_scale_stored_from_one_shows_as_invalid_at_its_top_and_is_mended_by_codes(name):
    assert phq9(name, 4, *[1] * 8)[3] == "invalid"
    assert phq9(name, 4, *[1] * 8, codes="frequency:1=0,2=1,3=2,4=3") == (3, "minimal", False, "complete")


def test_an_invalid_answer_does_not_silence_an_alert(name):
    assert phq9(name, "abc", *[0] * 7, 2) == (None, None, True, "invalid")


def test_text_answers(name):
    expected = {"2": 2, "": None, "abc": INVALID, "Nearly every day": 3}
    assert readings(engine(name), SCALE, expected) == expected


def test_values_at_and_beside_a_threshold_equal_predict(name):
    frame = pd.DataFrame({"x": [4.0, 4.2]})
    tree = DecisionTreeClassifier().fit(frame, ["low", "high"])
    cut = tree.tree_.threshold[0]
    values = [4.1, cut, *(math.nextafter(cut, end) for end in (0, 9)), *(cut + step * 6e-8 for step in range(-9, 10))]
    expected = list(tree.predict(pd.DataFrame({"x": values})))
    for numeric in (False, True):
        assert outcomes(name, from_sklearn(tree, frame), [{"x": x} for x in values], numeric=numeric) == expected


def test_a_tree_fitted_with_blanks_keeps_their_direction(name):
    frame = pd.DataFrame({"x": [0, 1, 2, 3, np.nan, np.nan], "other": [0, 1] * 3})
    tree = DecisionTreeClassifier().fit(frame, ["no"] * 4 + ["yes"] * 2)
    # A form with no answer at all gets no class.
    assert outcomes(name, from_sklearn(tree, frame), [{"x": 3}, {"other": 0}, {}]) == ["no", "yes", None]


def test_a_tree_of_one_leaf(name):
    frame = pd.DataFrame({"x": [0, 1]})
    rules = from_sklearn(DecisionTreeClassifier().fit(frame, ["same"] * 2), frame)
    assert outcomes(name, rules, [{"x": 0}, {}]) == ["same"] * 2


def test_columns_are_matched_by_name_whatever_their_order_and_spelling(name):
    names = ["PHQ 2", "phq-2", "größe", "pt's mood", "select"]
    weighted = " + ".join(f"{10**at} * `{each}`" for at, each in enumerate(names))
    rules = parse(f"ITEM {', '.join(f'`{each}`' for each in names)}: 0..9 SCORE digits = {weighted}")
    engine(name).load("answers", dict.fromkeys(reversed(names), "integer"), [(5, 4, 3, 2, 1)])
    assert engine(name).query(rules.compile("sql", dialect=name)) == [{"digits": 54321, "status": "complete"}]


def test_two_hundred_conditions_joined_by_or(name):
    rules = parse(f"ITEM a: 0..999 IF {' OR '.join(f'a = {5 * at}' for at in range(200))} THEN yes ELSE no")
    assert outcomes(name, rules, [{"a": 995}, {"a": 996}, {}]) == ["yes", "no", None]


def test_a_prorated_half_rounds_up(name):
    items = [f"q{at}" for at in range(9)]
    rules = parse(f"ITEM {', '.join(items)}: 0..3 SCORE outcome = ROUND(SUM(q0..q8) PRORATE UP TO 2 MISSING)")
    assert outcomes(name, rules, [dict(zip(items, [1, 1, 1, 1, 0, 0, 0, 0, None], strict=True))]) == [5]
