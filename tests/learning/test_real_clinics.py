"""`train` with blanks, skip logic, floors, weights and repeated visits."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rulescore import CARTClassifier, CARTRegressor, calibrate, evaluate, load, parse, shorten, train
from rulescore.errors import InputError
from rulescore.learning.sample.coded_rows import CodedRows
from rulescore.study.design import Design
from support.interviews import as_table, everybody, graded_answers, interview
from support.learning import ITEMS, outcomes, respondents, run

TREES = ["cart", "c45", "chaid"]
GATED = """ITEM Q1, Q2, Q3, Q4, Q5: 0..3
ASK Q1
ASK Q2..Q5 WHEN Q1 >= 1 OTHERWISE 0
SCORE total = SUM(Q1..Q5)
DECIDE band "Your result": low, high SAY "Please book a visit."
IF total < 6 THEN low
ELSE high
ALERT risk IF Q5 >= 2
"""
FIVE = pd.DataFrame(as_table(graded_answers(5, 600)[0]))
SKIPPING = FIVE.assign(**{name: FIVE[name].where(FIVE.Q1 > 0) for name in FIVE.columns[1:]})


def blanked(frame, columns, share=0.05):
    holes = np.random.default_rng(1).random((len(frame), len(columns))) < share
    return frame.assign(**dict(frame[columns].mask(holes).items()))


def records(frame):
    return [
        {name: None if pd.isna(value) else value for name, value in row.items()} for row in frame.to_dict("records")
    ]


@pytest.mark.parametrize("method", TREES)
def test_rows_with_blanks_are_used_and_the_file_never_guesses(method):
    rows = blanked(respondents(), ITEMS, 0.1)
    training = train(rows, items=ITEMS, label="diagnosis", method=method, holdout=0.3)
    assert training.n == 600 and "MISSING" not in training.rules.text
    figures = training.held_out.figures
    assert figures.n + figures.no_result == 180 and figures.no_result and figures.accuracy > 0.75
    assert f"leaves out {figures.no_result} of 180 rows" in training.held_out.summary()
    for row in records(rows[ITEMS])[:150]:
        blanks = [name for name, answer in row.items() if answer is None]
        fills = itertools.product(range(4), repeat=len(blanks))
        possible = {training.rules.score(row | dict(zip(blanks, fill, strict=True)))["outcome"] for fill in fills}
        assert training.rules.score(row)["outcome"] == (possible.pop() if len(possible) == 1 else None)


@pytest.mark.parametrize("method", [*TREES, "logistic"])
def test_an_item_that_is_mostly_blank_costs_no_rows_under_selection(method):
    rows = respondents().assign(PHQ1=lambda frame: frame.PHQ1.where(frame.index % 30 == 0))
    training = train(rows, items=ITEMS[:4], label="diagnosis", method=method, select=True, folds=2)
    assert training.n == 600 and training.held_out.figures.n > 550


@pytest.mark.parametrize("label", ["diagnosis", "age"])
def test_weighted_splits_on_items_and_real_numbers_are_scikit_learns(label):
    random = np.random.default_rng(0)
    rows, weights = respondents(1500), random.uniform(0.5, 1.5, 1500)
    X = rows[ITEMS[:6]].assign(mass=(rows.PHQ7 + random.normal(size=1500)).round(3))
    ours = CARTRegressor if label == "age" else CARTClassifier
    theirs = DecisionTreeRegressor if label == "age" else DecisionTreeClassifier
    ours = ours(cp=0, min_leaf=40, min_split=2, prune="none").fit(X, rows[label], weights).predict(X)
    theirs = theirs(min_weight_fraction_leaf=39.5 / weights.sum()).fit(X, rows[label], weights).predict(X)
    assert list(ours) == (pytest.approx(theirs, abs=0.001) if label == "age" else list(theirs))


def test_a_band_that_no_answer_could_change_is_learnt_from_but_does_not_flatter_the_figures():
    rows = blanked(respondents(), ITEMS)
    lowest, highest = (rows[ITEMS].fillna(end).sum(axis=1) >= 10 for end in (0, 3))
    training = train(rows, items=ITEMS, bands="low,10,high", folds=2)
    assert (training.n, training.held_out.figures.n) == ((lowest == highest).sum(), len(rows[ITEMS].dropna()))


@pytest.mark.parametrize("method", [*TREES, "logistic"])
def test_skip_logic_and_words_are_carried(method):
    full = parse(GATED)
    training = train(SKIPPING, instrument=full, method=method, folds=2)
    assert None not in outcomes(training.rules, SKIPPING, "band") and training.held_out.figures.no_result == 0
    for respondent in everybody(full):
        asked, results = interview(training.rules, respondent)
        assert (asked == ["Q1"]) == (respondent["Q1"] == 0)
        assert results["band"] and results["risk"] == interview(full, respondent)[1]["risk"]
    decision = next(result for result in training.rules.program.results if result.name == "band")
    assert (decision.caption, decision.says) == ("Your result", {1: "Please book a visit."})


def test_calibrate_carries_skip_logic():
    rules = calibrate(SKIPPING, instrument=parse(GATED)).rules
    asked, results = interview(rules, dict.fromkeys(FIVE, 0))
    assert asked == ["Q1"] and results["status"] == "complete"


@pytest.mark.parametrize("method", TREES)
def test_an_item_with_no_otherwise_value_is_used_only_below_its_gate(method):
    full = parse(GATED.replace(" OTHERWISE 0", ""))
    rows = SKIPPING.assign(y=np.where(SKIPPING.Q2 >= 2, "ill", "well"))
    rules = train(rows, instrument=full, label="y", method=method, folds=0).rules
    assert None not in outcomes(rules, rows) and np.mean(outcomes(rules, rows) == rows.y) > 0.9


def test_whom_a_result_is_for_is_kept_and_so_are_tables():
    full = parse(
        "FIELD age: 0..99\nITEM Q1, Q2, Q3, Q4, Q5: 0..3\nLET raw = SUM(REVERSED(Q1..Q2), Q3) ONLY IF age >= 18\n"
        'SCORE t "T score" BY Q5\n  0..1: 40\n  2..3: 60\nDECIDE band: low, high ONLY IF ANSWERED(Q1..Q3) >= 2\n'
        "IF raw < 6 THEN low\nELSE high\nALERT risk IF t > 50 AND COUNT(Q3..Q4 >= 1) > 0\n"
    )
    rules = train(FIVE.assign(age=np.arange(600) % 60), instrument=full, folds=0).rules
    answers = dict.fromkeys(FIVE, 3)
    assert [rules.score(answers | {"age": age})["band"] is None for age in (17, 18)] == [True, False]
    assert rules.score(answers)["risk"] is True and "ANSWERED" not in rules.text


def test_the_words_that_introduce_items_are_kept():
    text = 'ITEM Q1, Q2, Q3, Q4, Q5: 0..3\nASK Q1..Q3 SAY "Last week"\nASK Q4, Q5 SAY "Ever"\nSCORE total = SUM(Q1..Q5)'
    rows = FIVE.assign(early=FIVE.Q1 + FIVE.Q2 > 1, both=FIVE.Q1 + FIVE.Q5 > 1)
    early, both = (
        train(rows, instrument=parse(text), label=label, folds=0).rules.program for label in ("early", "both")
    )
    assert (early.metadata["INSTRUCTIONS"], early.asks) == ("Last week", [])
    assert [([item.name for item in ask.items], ask.say) for ask in both.asks] == [
        (["Q1"], "Last week"),
        (["Q5"], "Ever"),
    ]


def banded(rows, seed):
    frame = pd.DataFrame(as_table(graded_answers(9, rows, seed=seed)[0], "PHQ"))
    return frame.assign(band=np.array(["well", "moderate", "bad"])[np.digitize(frame.sum(axis=1), [10, 18])])


@pytest.mark.parametrize("method", [*TREES, "logistic"])
def test_a_floor_holds_for_new_people_and_the_worst_are_not_called_milder(method):
    rows, new = banded(6000, 0).iloc[:3000], banded(6000, 0).iloc[3000:]
    options = {"items": ITEMS[:5], "label": "band", "method": method, "folds": 0}
    plain, floored = (
        np.array(outcomes(train(rows, sensitivity=floor, **options).rules, new)) for floor in (None, "moderate+=0.95")
    )
    found = [np.mean(called[new.band != "well"] != "well") for called in (plain, floored)]
    assert found[0] < 0.92 and found[1] > 0.94 and np.mean(floored[new.band == "well"] == "well") > 0.7
    assert np.mean(floored[new.band == "bad"] == "bad") > np.mean(plain[new.band == "bad"] == "bad") - 0.05


def test_a_floor_that_needs_worse_cases_called_milder_is_refused():
    with pytest.raises(InputError, match=r"calling worse cases milder.*moderate\+=0.97"):
        train(banded(2000, 0), items=ITEMS[:3], label="band", sensitivity="moderate=0.97", folds=0)


@pytest.mark.parametrize("method", [*TREES, "logistic"])
def test_a_cost_moves_the_call_to_where_the_expected_cost_is_least(method):
    ill = {0: 5, 1: 30, 2: 80}  # Of 100. At 4 to 1, a chance over 20% is worth calling.
    rows = pd.DataFrame([(q, "ill" if at < ill[q] else "well") for q in ill for at in range(100)], columns=["q", "y"])
    for costs, expected in ((None, ["well", "well", "ill"]), ("ill=4", ["well", "ill", "ill"])):
        rules = train(rows, items="q", label="y", method=method, costs=costs, folds=0).rules
        assert [rules.score({"q": q})["outcome"] for q in ill] == expected


def test_the_header_names_the_rates_of_two_classes():
    rows = respondents()
    training = train(rows, items=ITEMS, label="diagnosis", holdout=0.3)
    held = rows[~np.isnan(training.held_out.results)]
    has, called = held.diagnosis == "depressed", np.array(outcomes(training.rules, held)) == "depressed"
    counts = {"sensitivity": (has & called, has), "specificity": (~has & ~called, ~has)}
    counts |= {"PPV": (has & called, called), "NPV": (~has & ~called, ~called)}
    for name, (right, among) in counts.items():
        [line] = [line for line in training.rules.text.splitlines() if f"{name} for depressed:" in line]
        assert line.endswith(f", {right.sum()} of {among.sum()}")


def test_repeated_visits_are_held_out_together():
    people = respondents(3000)
    visits, new = pd.concat([people[:300]] * 4), people[300:]
    options = {"items": ITEMS, "fields": "age", "label": "diagnosis", "method": "c45", "folds": 5}
    leaky, honest = (train(visits.rename(columns={"id": "who"}), cluster=by, **options) for by in (None, "who"))
    true = np.mean(outcomes(honest.rules, new) == new.diagnosis)
    low, high = honest.held_out.figures.accuracy_interval
    assert low - 0.02 < true < high + 0.02 < leaky.held_out.figures.accuracy


@pytest.mark.parametrize("name", ["id", "Patient ID", "record_id", "subject"])
def test_a_column_that_names_people_keeps_their_visits_together_unasked(name):
    visits = pd.concat([respondents(100)] * 3).rename(columns={"id": name})
    options = {"items": ITEMS, "label": "diagnosis", "folds": 2}
    assert train(visits, **options).rules.text == train(visits, cluster=name, **options).rules.text
    unnamed = train(visits.assign(**{name: visits[name].where(visits[name] > 10)}), **options)
    assert unnamed.n == 300 and f"in 120 clusters by {name}" in unnamed.dataset.study.summary()
    assert "cluster" not in train(visits[:100], **options).rules.text


def test_inner_folds_keep_a_cluster_whole():
    clusters = np.arange(200) % 40
    sample = CodedRows([], np.zeros((200, 0)), np.arange(200) % 3, "abc", [], Design.of(None, clusters))
    assert pd.Series(sample.folds(5, 0)).groupby(clusters).nunique().max() == 1


@pytest.mark.parametrize("method", [*TREES, "logistic"])
def test_weights_decide_the_rules_and_the_figures(method):
    rows = pd.DataFrame({"q": [0] * 100 + [1] * 100, "y": ["well"] * 140 + ["ill"] * 60})
    rows["w"] = np.where((rows.q == 1) & (rows.y == "well"), 30_000, 10_000)
    plain, weighted = (train(rows, items="q", label="y", method=method, weight=w, folds=2) for w in (None, "w"))
    assert [each.rules.score({"q": 1})["outcome"] for each in (plain, weighted)] == ["ill", "well"]
    assert weighted.held_out.figures.accuracy == pytest.approx(220 / 280)


def test_evaluate_knows_the_training_data(tmp_path):
    rows = respondents()
    rules = train(rows, items=ITEMS, label="diagnosis", folds=0).rules
    pages = [evaluate(rules, data, label="diagnosis").to_html() for data in (rows, respondents(seed=1))]
    assert ["not held out" in page.lower() for page in pages] == [True, False]


def test_cutoffs_are_compared_on_the_same_held_out_rows(tmp_path):
    from statsmodels.stats.contingency_tables import mcnemar

    rows = respondents()
    rows.to_csv(tmp_path / "rows.csv", index=False)
    done = run(
        "train", tmp_path / "rows.csv", "--items", "PHQ*", "--label", "diagnosis", "--cutoff", "6,best", "--json"
    )
    held_out = json.loads(done.stdout)["held_out"]
    ours, fixed, best = held_out["cutoffs"]["models"]
    has, called = rows.diagnosis == "depressed", rows[ITEMS].sum(axis=1) >= 6
    assert fixed["rates"]["sensitivity"]["value"] == pytest.approx(called[has].mean())
    assert ours["rates"]["accuracy"]["value"] == held_out["figures"]["accuracy"] and "best" in best["name"]
    right = (train(rows, items=ITEMS, label="diagnosis").held_out.results == 0) == has
    assert fixed["p"] == pytest.approx(mcnemar(pd.crosstab(right, called == has), exact=False).pvalue)


@pytest.mark.parametrize("module", ["trees.c45_kernel", "stability.stability"])
def test_compiled_loops_need_no_cache_folder(module):
    code = f"import numba.core.caching as c; c.CacheImpl._locator_classes = []; import rulescore.learning.{module}"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_shipped_instrument_keeps_its_skips():
    full = load("crafft")
    names = [item.name for item in full.program.inputs]
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, len(names))), columns=names)
    rules = train(rows, instrument=full, folds=0).rules
    nothing = dict.fromkeys(names, 0)
    assert set(interview(rules, nothing)[0]) <= set(interview(full, nothing)[0])


@pytest.mark.parametrize("asks", ["ASK Q2..Q5 WHEN Q1 >= 1 OTHERWISE 0", "ASK Q2, Q3 WHEN Q1 >= 1 OTHERWISE 0"])
@pytest.mark.parametrize("limit", [1, 2, 3])
def test_ask_lines_do_not_take_a_tree_past_its_limit(asks, limit):
    full = parse(GATED.replace("ASK Q2..Q5 WHEN Q1 >= 1 OTHERWISE 0", asks).replace("ALERT risk IF Q5 >= 2", ""))
    rows = FIVE.where(SKIPPING.notna(), 0)
    training = train(rows, instrument=full, max_questions=limit, min_leaf=2, prune="none", folds=2)
    assert max(len(interview(training.rules, one)[0]) for one in everybody(full)) <= limit
    assert training.held_out.most_questions <= limit and training.held_out.figures.accuracy > 0.75


def test_a_gated_alert_item_counts_towards_the_limit():
    rows = SKIPPING.fillna(0)
    rules = train(
        rows.assign(y=rows.Q2 + rows.Q3 > 2), instrument=parse(GATED), label="y", max_questions=3, folds=0
    ).rules
    assert max(len(interview(rules, one)[0]) for one in everybody(parse(GATED))) == 3


def test_a_limit_does_not_cost_a_tree_the_items_that_are_asked_anyway():
    rows = SKIPPING.fillna(0)
    rules = train(rows.assign(y=rows.Q5 >= 2), instrument=parse(GATED), label="y", max_questions=1, folds=0).rules
    assert np.array_equal(outcomes(rules, rows), rows.Q5 >= 2)


def test_the_header_says_when_an_alert_passes_the_limit():
    full = parse("ITEM Q1, Q2, Q3, Q4, Q5: 0..3\nALERT risk IF Q5 >= 2")
    options = {"items": "Q1..Q5", "label": "y", "max_questions": 1, "folds": 0}
    rules = train(FIVE.assign(y=FIVE.Q1 > 1), instrument=full, **options).rules
    assert "alerts also need Q5, so some are asked 2 questions" in rules.text


def test_an_adaptive_test_is_refused_a_limit_that_its_ask_lines_break():
    with pytest.raises(InputError, match="--max-questions 3 cannot hold.*up to 5 questions"):
        calibrate(SKIPPING, instrument=parse(GATED), max_questions=3)
    assert "can stop, only after them" in calibrate(SKIPPING, instrument=parse(GATED), until_se=0.5).rules.text


def test_a_floor_is_not_met_by_calling_nearly_everybody_ill():
    rows = FIVE.assign(y=np.where(FIVE.sum(axis=1) + np.random.default_rng(0).normal(0, 6, 600) > 6, "ill", "well"))
    options = {"items": list(FIVE), "label": "y", "max_questions": 1, "folds": 0}
    with pytest.raises(InputError, match="giving ill to over 80% of the others"):
        train(rows, sensitivity="ill=0.99", **options)
    with pytest.raises(InputError, match="giving ill to over 80% of the others"):
        shorten(parse(GATED.replace("ALERT", "#")), rows, label="y", max_questions=1, sensitivity="ill=0.99")
    assert set(outcomes(train(rows, sensitivity=["ill=0.99", "well=0"], **options).rules, rows)) == {"ill"}
