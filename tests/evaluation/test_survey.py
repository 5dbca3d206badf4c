"""Weighted and clustered figures against R's survey package, whose outputs survey.R stored."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import rulescore
from rulescore import InputError
from rulescore.cli.main import main
from rulescore.responses.formats.reading import read_table
from rulescore.study.design import read_design
from rulescore.study.splits import Resamples, assign_folds, hold_out

DATA = Path(__file__).with_name("survey_simulated.csv")
ROWS = pd.read_csv(DATA)
SURVEY = json.loads(DATA.with_name("survey.json").read_text())
DESIGNS = {"weight": {"weight": "w"}, "cluster": {"cluster": "clinic"}, "both": {"weight": "w", "cluster": "clinic"}}
TEXT = """ITEM Q1, Q2, Q3, Q4, Q5, Q6: 0..3
SCORE total = SUM(Q1..Q6)
SCORE p_dx = LOGISTIC(0.25 * total - 2.5)
DECIDE screen: no, yes
IF total >= 8 THEN yes
ELSE no
DECIDE band: low, medium, high
IF Q1 + Q2 + Q3 < 3 THEN low
ELSE IF Q1 + Q2 + Q3 < 6 THEN medium
ELSE high
"""
RULES = rulescore.parse(TEXT)
each_design = pytest.mark.parametrize("design", DESIGNS)


def exactly(expected):
    return pytest.approx(expected, abs=1e-7)


def ends(figure):
    return [figure.value, *figure.interval]


def standard_error(interval, design):
    return (interval[1] - interval[0]) / 2 / stats.t.ppf(0.975, SURVEY[design]["df"])


@each_design
def test_a_test_s_rates_groups_and_probability(design):
    expected = SURVEY[design]
    found = rulescore.evaluate(
        RULES, DATA, label="dx", result="screen", by="sex", cutoffs=11, items="Q*", **DESIGNS[design]
    )
    assert [found.accuracy, *found.accuracy_interval] == exactly(expected["accuracy"])
    assert ends(found.condition.sensitivity) == exactly(expected["sensitivity"])
    assert ends(found.condition.npv) == exactly(expected["npv"])
    assert ends(found.rules[0].rates.sensitivity) == exactly(expected["sensitivity"])
    data_set = found.data_sets[0]
    men = data_set.groups["m"].evaluations[0]
    assert [men.accuracy, *men.accuracy_interval] == exactly(expected["male_accuracy"])
    assert ends(found.differences[0]) == exactly(expected["accuracy_gap"])
    assert ends(found.differences[1]) == exactly(expected["sensitivity_gap"])
    assert data_set.whole.comparisons[0].mcnemar.statistic == exactly(expected["paired_t"])

    chance = found.probabilities["p_dx"]
    assert [chance.brier, *chance.brier_interval] == exactly(expected["brier"])
    assert [chance.slope, *chance.slope_interval] == exactly(expected["slope"])
    assert [chance.intercept, *chance.intercept_interval] == exactly(expected["intercept"])
    assert chance.decision_curve.net_benefit[29] == exactly(expected["net_benefit"])
    assert chance.auc == exactly(expected["auc"][0])
    assert standard_error(chance.auc_interval, design) == pytest.approx(expected["auc"][1], rel=0.03)  # A jackknife's.


@each_design
def test_kappas_and_numbers(design):
    expected = SURVEY[design]
    bands = rulescore.evaluate(RULES, DATA, bands="low,5,medium,11,high", items="Q*", result="band", **DESIGNS[design])
    assert [bands.kappa, *bands.kappa_interval] == exactly(expected["kappa"])
    quadratic, (value, error) = bands.weighted_kappa["quadratic"], expected["quadratic_kappa"]
    assert quadratic.value == exactly(value)
    assert standard_error(quadratic.interval, design) == pytest.approx(error, rel=0.03)
    found = rulescore.evaluate(RULES, DATA, label="rating", result="total", **DESIGNS[design])
    for name in ("r", "mae", "bias"):
        assert [getattr(found, name), *getattr(found, f"{name}_interval")] == exactly(expected[name])


@each_design
def test_describe(design):
    expected, found = SURVEY[design], rulescore.describe(DATA, "Q1..Q6", by="sex", **DESIGNS[design])
    item = found.items["Q1"]
    assert [item.mean, *item.mean_interval, item.sd] == exactly([*expected["item_mean"], expected["item_sd"]])
    assert [item.endorsed_share, *item.endorsed_interval] == exactly(expected["endorsed"])
    assert item.shares["0"] == exactly(1 - expected["endorsed"][0])
    assert [found.alpha, *found.alpha_interval] == exactly(expected["alpha"])
    assert found.alpha == exactly(expected["cronbach"])
    assert [found.total_mean, *found.total_interval] == exactly(expected["total"])
    assert found.differences[0].mean.statistic == exactly(expected["item_t"])
    assert "intervals under the design" in found.to_html()


@each_design
def test_invariance(design):
    found = rulescore.invariance(DATA, "Q1..Q6", group="region", **DESIGNS[design])
    for level, expected in SURVEY[design]["factors"].items():
        fit = found.models[level]
        assert [fit.chi2, fit.cfi, fit.rmsea] == pytest.approx(expected, rel=1e-3, abs=1e-4)


@each_design
def test_invariance_allows_for_clusters_with_rows_in_two_groups(design):
    found = rulescore.invariance(DATA, "Q1..Q6", group="sex", **DESIGNS[design])
    assert found.models["scalar"].scaling == pytest.approx(SURVEY[design]["scaling_by_sex"], rel=1e-4)


def test_the_audit_report_weighs_its_shares():
    page = rulescore.report(RULES, DATA, label="dx", result="screen", weight="w", cluster="clinic")
    assert "{:.1%} ({:.1%}, {:.1%})".format(*SURVEY["both"]["npv"]) in page
    assert "mean {:.3f} ({:.3f}, {:.3f})".format(*SURVEY["both"]["total"]) in page


def test_rows_without_a_weight_or_a_cluster_are_left_out_and_counted():
    extra = ROWS[:6].assign(w=[0, 0, None, 1, 1, 1], clinic=["c1", "c1", "c1", None, " ", None], dx=1)
    rows = pd.concat([extra, ROWS.assign(w=1000 * ROWS.w, clinic=np.where(ROWS.dx, ROWS.clinic, ROWS.clinic + " "))])
    found = rulescore.evaluate(RULES, rows, label="dx", result="screen", **DESIGNS["both"])
    assert [found.accuracy, *found.accuracy_interval] == exactly(SURVEY["both"]["accuracy"])
    assert found.to_json()["dropped"] == {"with no weight": 1, "with a weight of 0": 2, "with no cluster": 3}
    assert rulescore.describe(rows, "Q1..Q6", **DESIGNS["both"]).alpha == exactly(SURVEY["both"]["cronbach"])


def test_several_columns_make_a_cluster_and_long_identifiers_stay_apart():
    table = read_table({"stratum": [1, 1, 2, 2], "unit": [1, 2, 1, 1], "id": [2**60, 2**60 + 1, 2**60, 7]})
    assert read_design(table, None, "stratum,unit").clusters.tolist() == [0, 1, 2, 2]
    assert read_design(table, None, "id").units == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [({"weight": "sex"}, "needs numbers"), ({"weight": "rating"}, "negative"), ({"cluster": "one"}, "two clusters")],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        rulescore.evaluate(RULES, ROWS.assign(one=1), label="dx", **options)


def test_splits_keep_a_cluster_whole():
    clusters, classes = pd.factorize(ROWS.clinic)[0], ROWS.dx.to_numpy()
    resamples = Resamples(len(ROWS), 0.3, 5, classes, clusters)
    splits = [assign_folds(len(ROWS), 5, 0, classes, clusters), hold_out(len(ROWS), 0.3, 0, classes, clusters)]
    for split, sizes in zip([*splits, resamples.draw(0)], ([12] * 5, [18, 42], [8, 8, 8, 9, 9, 18]), strict=True):
        by_cluster = pd.Series(split).groupby(clusters)
        assert (by_cluster.nunique() == 1).all() and sorted(by_cluster.first().value_counts()) == sizes
    assert (resamples.draw(0) != resamples.draw(1)).any()


@pytest.mark.parametrize(
    "command",
    [
        "evaluate form.rules DATA --label dx",
        "report form.rules --data DATA",
        "describe DATA --items Q1..Q6",
        "invariance DATA --items Q1..Q6",
        "calibrate DATA --items Q1..Q6 --json",
        "stability DATA --items Q1..Q6 --label dx --resamples 2",
    ],
)
def test_each_command_heeds_both_options_and_names_its_data(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("form.rules").write_text(TEXT)
    figures = set()
    for options in ("", "--weight w", "--cluster clinic"):
        words = [str(DATA) if word == "DATA" else word for word in f"{command} {options}".split()]
        done = CliRunner().invoke(main, [*words, "--where", "Q1 < 9"])
        assert done.exit_code == 0, done.output
        assert DATA.name in done.stdout and str(DATA.parent) not in done.stdout
        assert "Q1 < 9" in done.stdout or "Q1 &lt; 9" in done.stdout
        figures.add("".join(line for line in done.stdout.splitlines() if not ("luster" in line or "eight" in line)))
    assert len(figures) == 3
