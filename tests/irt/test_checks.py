"""Standard errors, item fit, Q3, DIF and omega against R's mirt, MASS and survey, whose outputs checks.R stored."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from rulescore import InputError, calibrate, evaluate, simulate
from rulescore.cli.main import main

DATA = Path(__file__).with_name("checks_simulated.csv")
ROWS, ITEMS = pd.read_csv(DATA), [f"Q{number}" for number in range(1, 9)]
SCALES = ["Q7=0..1", "Q8=0..2"]
MIRT = json.loads(DATA.with_name("checks.json").read_text())


@cache
def fitted(case):
    if case == "sparse":
        blank = np.add.outer(np.arange(1, len(ROWS) + 1), np.arange(1, 9)) % 24 == 0
        return calibrate(ROWS[ITEMS].mask(blank), ITEMS)
    return calibrate(ROWS, ITEMS, model=case, by="sex", scale=SCALES)


def numbers(values):
    return np.array([value for value in values if value is not None], dtype=float)


def figure(checks, name):
    return [getattr(item, name) for item in checks.items.values()]


@pytest.mark.parametrize("case", ["graded", "gpcm", "rasch", "sparse"])
def test_errors_fit_and_dependence(case):
    checks, expected = fitted(case).checks, MIRT[case]
    for ours, theirs in zip(figure(checks, "se"), expected["errors"], strict=True):
        assert numbers([ours.slope, *ours.thresholds]) == pytest.approx(numbers(theirs), rel=0.01)
    pairs = np.triu_indices(8, 1)
    assert checks.local_dependence.q3[pairs] == pytest.approx(np.array(expected["q3"])[pairs], abs=0.001)
    assert figure(checks, "infit") == pytest.approx(expected["infit"], abs=0.001)
    assert figure(checks, "outfit") == pytest.approx(expected["outfit"], abs=0.001)
    assert checks.reliability.empirical == pytest.approx(expected["empirical"], abs=0.001)
    fits = figure(checks, "s_x2")
    assert [fit.chi2 for fit in fits] == pytest.approx(expected["s_x2"], rel=0.01)
    assert [fit.df for fit in fits] == pytest.approx(expected["df"], abs=0)


def test_s_x2_keeps_its_level_where_most_cells_are_pooled():
    """Under a model that holds, the statistic is chi-square: its p-values are uniform."""
    bank = pd.DataFrame({"item": [f"Q{at}" for at in range(25)], "a": np.linspace(1.5, 3.5, 25)})
    rules = calibrate(parameters=bank.assign(b1=0.2, b2=1, b3=1.8, b4=2.5), model="graded").rules
    fits = [figure(calibrate(simulate(rules, 700, seed=seed), "Q*").checks, "s_x2") for seed in range(8)]
    chances = np.array([fit.p for own in fits for fit in own])
    assert (chances < 0.05).mean() < 0.1 and chances.mean() == pytest.approx(0.5, abs=0.1)


def test_omega_and_the_rasch_model_s_spread():
    found, rasch = fitted("graded").checks.reliability, fitted("rasch")
    assert found.omega_ordinal == pytest.approx(MIRT["graded"]["omega_ordinal"], abs=0.001)
    assert found.omega == pytest.approx(np.ravel(MIRT["graded"]["omega"])[0], abs=0.005)  # Theirs is by simulation.
    assert 2 * rasch.trait.prior_sd * rasch.checks.prior_sd_se == pytest.approx(MIRT["rasch"]["variance"][1], rel=0.01)


def test_a_bifactor_model():
    checks, expected = calibrate(ROWS, "B*", groups=["a=B1..B4", "b=B5..B8"]).checks, MIRT["bifactor"]
    for ours, theirs in zip(figure(checks, "se"), expected["errors"], strict=True):
        assert numbers([ours.slope, ours.group_slope]) == pytest.approx(numbers(theirs[:3]), rel=0.01)
    pairs = np.triu_indices(9, 1)
    assert checks.local_dependence.q3[pairs] == pytest.approx(np.array(expected["q3"])[pairs], abs=0.002)
    found = checks.reliability
    assert (found.omega_ordinal, found.ecv) == pytest.approx((expected["omega_ordinal"], expected["ecv"]), abs=0.001)
    assert found.omega_hierarchical < found.omega < found.omega_ordinal


def test_the_planted_faults_are_found():
    found = fitted("graded")
    assert [pair.items for pair in found.checks.local_dependence.pairs] == [("Q1", "Q2")]
    assert [note.kind for note in found.notes] == ["dependent"]
    assert [name for name, item in found.checks.items.items() if item.misfits()] == ["Q4"]
    items = found.checks.dif[0].items
    assert [name for name, item in items.items() if item.flagged] == ["Q3"]
    for name, expected in zip(("Q1", "Q3", "Q8"), MIRT["dif"], strict=True):
        tests = items[name].uniform.statistic, items[name].nonuniform.statistic
        assert tests == pytest.approx(expected[:2], abs=0.02) and items[name].r2_change == pytest.approx(
            expected[2], abs=1e-5
        )


def test_a_reversed_item_and_an_unused_answer_change_no_check():
    rows = ROWS.assign(Q1=3 - ROWS.Q1, Q5=ROWS.Q5 + (ROWS.Q5 > 1))
    plain, found = fitted("graded").checks, calibrate(rows, ITEMS, scale=["Q5=0..4"]).checks
    assert found.local_dependence.pairs[0].q3 == pytest.approx(plain.local_dependence.pairs[0].q3, abs=1e-3)
    assert found.reliability.omega == pytest.approx(plain.reliability.omega, abs=1e-3)
    assert found.items["Q1"].s_x2.chi2 == pytest.approx(plain.items["Q1"].s_x2.chi2, abs=0.05)
    assert found.items["Q1"].se.thresholds[::-1] == pytest.approx(plain.items["Q1"].se.thresholds, rel=1e-2)
    assert [error is None for error in found.items["Q5"].se.thresholds] == [False, True, True, False]


def test_weights_and_clusters():
    expected = MIRT["designed"]
    found = calibrate(
        ROWS, ITEMS, scale=SCALES, by="sex", weight="w", cluster="site", diagnoses="dx", cuts="high=90:dx = 0"
    )
    for item, theirs in zip(found.trait.items, expected["parameters"], strict=True):
        assert [item.slope, *item.thresholds] == pytest.approx(theirs, abs=0.005)
    assert [se.slope for se in figure(found.checks, "se")] == pytest.approx(expected["slope_errors"], rel=0.01)
    item, (shift, error) = found.checks.dif[0].items["Q3"], expected["uniform"]
    assert (np.log(item.odds_ratios["m"].value), item.uniform.statistic**0.5) == pytest.approx(
        (shift, shift / error), rel=0.01
    )
    assert [found.odds[0].odds_ratio, *found.odds[0].interval] == pytest.approx(expected["odds"], rel=0.002)
    assert found.cuts[0].level == pytest.approx(expected["cut"], abs=0.002)
    assert found.summary()["aic"] is None


def test_copies_of_a_row_in_one_cluster_add_nothing():
    copies = pd.concat([ROWS.assign(person=range(len(ROWS)))] * 3)
    once, thrice = (
        calibrate(copies[: len(ROWS)], ITEMS, cluster="person").checks,
        calibrate(copies, ITEMS, cluster="person").checks,
    )
    assert [se.slope for se in figure(thrice, "se")] == pytest.approx(
        [se.slope for se in figure(once, "se")], rel=0.002
    )
    assert thrice.items["Q7"].s_x2.chi2 == pytest.approx(once.items["Q7"].s_x2.chi2, rel=0.2)


def test_a_diagnosis_against_the_score():
    found = calibrate(ROWS, ITEMS, diagnoses="dx")
    scored, (curve,) = found.rules.score_table(ROWS), found.diagnoses
    top = scored.nlargest(curve.bins[-1].observed.total, "trait")
    assert (curve.bins[-1].observed.value, curve.bins[-1].predicted) == pytest.approx(
        (top.dx.mean(), top.p_dx.mean()), abs=1e-4
    )
    assert curve.percentile == pytest.approx(
        stats.percentileofscore(scored.trait[ROWS.dx == 1], curve.scores, "strict")
    )
    assert evaluate(found.rules, ROWS, label="dx").training_rows == len(ROWS)


def test_the_page_and_the_json(tmp_path):
    page, rules = tmp_path / "checks.html", tmp_path / "bank.rules"
    command = [
        "calibrate",
        DATA,
        "--items",
        "Q*",
        "--dif",
        "sex",
        "--diagnosis",
        "dx",
        "--report",
        page,
        "-o",
        rules,
        "--json",
    ]
    found = json.loads(CliRunner().invoke(main, list(map(str, command))).stdout)
    assert found["items"]["Q1"]["se"]["slope"] == pytest.approx(MIRT["graded"]["errors"][0][0], rel=0.01)
    assert found["local_dependence"]["dependent"] == 1 and found["dif"][0]["items"]["Q3"]["flagged"]
    assert page.read_text().count("<svg") == 4 and "Omega" in page.read_text() and rules.exists()


@pytest.mark.parametrize("option", ["by", "weight", "cluster"])
def test_an_option_that_would_do_nothing_is_refused(option):
    with pytest.raises(InputError, match=f"--{option} "):
        calibrate(ROWS, extend=fitted("graded").rules, metric="t", **{option: "site" if option != "by" else "sex"})
