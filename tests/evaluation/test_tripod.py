"""Probabilities, weighted kappa, subgroup differences, and figures that are not held out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics
from statsmodels.stats import inter_rater, proportion

import rulescore
from rulescore import InputError, evaluate, parse
from rulescore.cli.display import render
from rulescore.evaluation.statistics.metrics import share
from rulescore.study.design import Design
from support.learning import ITEMS, respondents

ROWS = respondents(1200)
TOTAL, ILL = ROWS[ITEMS].sum(axis=1), ROWS.diagnosis == "depressed"
HEAD = f"ITEM {', '.join(ITEMS)}: 0..3\nLET total = SUM(PHQ1..PHQ9)\n"
RISK = parse(
    HEAD + "SCORE risk = LOGISTIC(0.4 * total - 4)\nDECIDE call: well, depressed IF risk > 0.5 THEN depressed ELSE well"
)


def test_calibration_and_net_benefit():
    chances, found = expit(0.4 * TOTAL - 4), evaluate(RISK, ROWS, label="diagnosis")
    figures = found.probabilities["risk"]
    assert (found.result, figures.condition) == ("call", "depressed")
    assert found.auc == figures.auc == pytest.approx(metrics.roc_auc_score(ILL, chances))
    assert figures.brier == pytest.approx(metrics.brier_score_loss(ILL, chances))
    sloped = sm.GLM(ILL, sm.add_constant(logit(chances)), sm.families.Binomial()).fit(tol=1e-12)
    level = sm.GLM(ILL, np.ones(len(ILL)), sm.families.Binomial(), offset=logit(chances)).fit(tol=1e-12)
    for ours, fit in (
        ((figures.slope, *figures.slope_interval), sloped),
        ((figures.intercept, *figures.intercept_interval), level),
    ):
        assert ours == pytest.approx((fit.params.iloc[-1], *fit.conf_int().iloc[-1]), abs=1e-6)
    for curve, treated in ((figures.decision_curve, chances >= 0.2), (found.decision_curve, chances > 0.5)):
        assert curve.net_benefit[19] == pytest.approx((treated & ILL).mean() - (treated & ~ILL).mean() / 4)
        assert curve.treat_all[19] == pytest.approx(ILL.mean() - (~ILL).mean() / 4)
    top = chances.nlargest(figures.bins[-1].observed.total).index
    assert (figures.bins[-1].predicted, figures.bins[-1].observed.value) == pytest.approx(
        (chances[top].mean(), ILL[top].mean())
    )
    assert sum(part.observed.total for part in figures.bins) == len(ROWS)
    assert "Calibration of risk" in (page := found.to_html()) and "Decision curve for depressed" in page


def test_each_class_s_probability_is_held_against_its_own_class():
    rows = ROWS.assign(band=np.array(["low", "medium", "very high"])[np.digitize(TOTAL + ROWS.age % 7, [8, 15])])
    rules = rulescore.train(rows, items=ITEMS, label="band", method="logistic", folds=0).rules
    scored, found = rules.score_table(rows[ITEMS]), evaluate(rules, rows, label="band")
    assert sorted(one.condition for one in found.probabilities.values()) == ["low", "medium", "very high"]
    for name, one in found.probabilities.items():
        assert one.auc == pytest.approx(metrics.roc_auc_score(rows.band == one.condition, scored[name]))


def test_a_tree_s_certain_leaves_are_counted_and_a_plain_score_is_no_probability():
    tree = parse(HEAD + "DECIDE chance IF total < 5 THEN 0 ELSE IF total < 12 THEN 0.25 ELSE 0.7")
    figures = evaluate(tree, ROWS, label="diagnosis").probabilities["chance"]
    assert (figures.certain, figures.certain_wrong) == ((TOTAL < 5).sum(), ILL[TOTAL < 5].sum())
    assert [part.predicted for part in figures.bins] == pytest.approx([0, 0.25, 0.7])
    assert not evaluate(parse(HEAD + "SCORE risk = total / 9"), ROWS, label="diagnosis").probabilities


def test_weighted_kappa_needs_an_order():
    names = ["calm", "worried", "afraid"]
    rules = parse(
        HEAD + "DECIDE level: afraid, calm, worried IF PHQ1 = 0 THEN calm ELSE IF PHQ1 < 3 THEN worried ELSE afraid"
    )
    truth, called = np.digitize(TOTAL, [6, 14]), np.digitize(ROWS.PHQ1, [1, 3])
    rows = ROWS.assign(level=np.array(names)[truth])
    assert evaluate(rules, rows, label="level").weighted_kappa is None
    ordered = evaluate(rules, rows, label="level", order=names), evaluate(rules, rows, bands="calm,6,worried,14,afraid")
    for found in ordered:
        for kind, ours in found.weighted_kappa.items():
            theirs = inter_rater.cohens_kappa(metrics.confusion_matrix(truth, called), wt=kind)
            assert (ours.value, *ours.interval) == pytest.approx((theirs.kappa, theirs.kappa_low, theirs.kappa_upp))
    with pytest.raises(InputError, match="--order names each class"):
        evaluate(rules, rows, label="level", order="calm,afraid")


def test_differences_between_subgroups():
    found = evaluate(RISK, ROWS, label="diagnosis", by="sex")
    gap = next(one for one in found.differences if one.figure == "Sensitivity for depressed")
    cases = [TOTAL[ILL & (ROWS.sex == name)] > 10 for name in (gap.group, gap.reference)]
    counts = [number for group in cases for number in (group.sum(), len(group))]
    assert gap.value == pytest.approx(cases[0].mean() - cases[1].mean())
    assert gap.interval == pytest.approx(proportion.confint_proportions_2indep(*counts, method="newcomb"))
    assert {"AUC of risk", "Brier score of risk"} <= {one.figure for one in found.differences}


def is_flagged(rules, data, **options):
    return evaluate(rules, data, label="diagnosis", **options).document().title.startswith("Not held out")


def test_training_data_are_known_in_any_order_and_format(tmp_path):
    rules = rulescore.train(ROWS, items=ITEMS, label="diagnosis", folds=0).rules
    shuffled = ROWS.sample(frac=1, random_state=0).astype(dict.fromkeys(ITEMS, "float32"))
    shuffled.rename(columns={"PHQ2": "mood"}).to_parquet(tmp_path / "copy.parquet")
    assert is_flagged(rules, ROWS) and is_flagged(rules, ROWS, where="age > 40")
    assert is_flagged(rules, tmp_path / "copy.parquet", map={"PHQ2": "mood"})
    assert not is_flagged(rules, ROWS.assign(PHQ2=ROWS.PHQ2[::-1].to_numpy()))
    assert "not held out" in rulescore.report(rules, ROWS, label="diagnosis")


def test_a_filter_keeps_the_other_rows_held_out():
    rules = rulescore.train(ROWS, items=ITEMS, label="diagnosis", folds=0, where="age < 50").rules
    assert not is_flagged(rules, ROWS, where="age >= 50") and is_flagged(rules, ROWS[ROWS.age < 50])
    assert f"{(ROWS.age < 50).sum()} of the rows" in render(evaluate(rules, ROWS, label="diagnosis").document())


def visits(patients, seed):
    """Four visits a patient, whose answers hardly change and whose diagnosis does not."""
    random = np.random.default_rng(seed)
    level = random.normal(size=(patients, 1))
    usual = np.repeat(level + random.normal(size=(patients, 9)), 4, axis=0)
    answers = np.digitize(usual + 0.15 * random.normal(size=usual.shape), [-0.5, 0.5, 1.5])
    ill = np.repeat(level[:, 0] > random.logistic(size=patients), 4)
    return pd.DataFrame(answers, columns=ITEMS).assign(
        patient=np.arange(4 * patients) // 4, ill=np.where(ill, "yes", "no")
    )


def test_with_repeated_visits_held_out_figures_are_those_of_new_patients():
    rows, new = visits(250, 0).rename(columns={"patient": "who"}), visits(2000, 1)
    by_row, by_patient = (
        rulescore.train(rows, items=ITEMS, label="ill", method="c45", folds=5, cluster=cluster)
        for cluster in (None, "who")
    )
    low, high = by_patient.held_out.figures.accuracy_interval
    assert low < evaluate(by_patient.rules, new, label="ill").accuracy < high < by_row.held_out.figures.accuracy


def test_clustered_intervals_cover_the_truth():
    rules = parse(HEAD + "DECIDE call: no, yes IF total >= 10 THEN yes ELSE no")
    everyone = visits(40_000, 2)
    right = (rules.score_table(everyone[ITEMS])["call"] == everyone.ill).to_numpy(bool)
    design = Design.of(clusters=np.arange(400) // 4)
    for chosen, least, most in ((design, 0.92, 0.98), (Design(), 0, 0.8)):
        intervals = [share(part, design=chosen).interval for part in right.reshape(-1, 400)]
        assert least < np.mean([low < right.mean() < high for low, high in intervals]) < most
