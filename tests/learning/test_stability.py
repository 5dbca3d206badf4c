import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

from rulescore import CARTClassifier, load, parse
from rulescore.errors import InputError
from rulescore.learning.sample.dataset import read_dataset
from rulescore.learning.stability.resampling import Resampler
from rulescore.learning.stability.stability import stability
from rulescore.learning.trees.tree_rules import TreeModel
from support.learning import BANDS, ITEMS, respondents, rule_lines, run
from support.needs import ROOT

ROWS = respondents(2000).assign(site=lambda rows: np.array(list("pqrs"))[rows.PHQ7], mass=lambda rows: rows.age / 4)
OPTIONS = {"items": ITEMS[:4], "fields": "site,mass", "label": "PHQ6"}


@pytest.mark.parametrize("prune", ["depth", "cv", "none"])
@pytest.mark.parametrize("blank", [0, 0.05])
def test_trees_grown_together_are_those_grown_alone(prune, blank):
    rows = ROWS.assign(**ROWS[ITEMS[:4]].mask(np.random.default_rng(0).random((len(ROWS), 4)) < blank))
    sample, sets = read_dataset(rows, blanks=True, **OPTIONS).sample, [[0, 1, 2, 3], [0, 2, 4, 5]]
    learners = [CARTClassifier(min_leaf=leaf, cp=0.001, prune=prune) for leaf in (40, 90)]
    resampler = Resampler(sample, learners, sets, 0.3, 5)
    assert resampler.counted and sample.complete == (not blank)
    for number in range(2):
        fold_of, together = resampler.folds(number), iter(resampler.run(number))
        rest, folds, values = (
            sample.take(fold_of >= 0),
            fold_of[fold_of >= 0],
            sample.values[sample.answered.all(axis=1)],
        )
        for features in sets:
            for learner in learners:
                alone = CARTClassifier(**{**learner.get_params(), "cv": folds}).learn(rest.select(features))
                assert (next(together).root.predict(values) == alone.predict(values[:, features])).all()


@pytest.mark.parametrize("design", [{}, {"weight": "mass", "cluster": "age"}])
def test_each_rule_s_figures_are_those_of_scikit_learn_on_the_running_rule(design):
    found = stability(ROWS, items=ITEMS, bands=BANDS, resamples=1, min_leaf=50, seed=3, **design)
    dataset = found.dataset
    resampler = Resampler(
        dataset.sample, [CARTClassifier(min_leaf=50, prune="depth", random_state=3)], [range(9)], 0.3, 3
    )
    held, (measured,) = resampler.folds(0) < 0, resampler.run(0)
    weights = ROWS.mass[held] if design else None
    assert not design or set(ROWS.age[held]).isdisjoint(ROWS.age[~held])
    tested, truth = dataset.sample.take(held), np.array(dataset.class_names)[dataset.sample.target[held]]
    shares = TreeModel(measured.root).probabilities(tested.values)
    assert len(found.rules) > 3 and measured.importance.sum() == pytest.approx(1)
    for rule in found.rules:
        holds = parse(f"ITEM {', '.join(ITEMS)}: 0..3 ALERT holds IF {rule.rule}").score_table(ROWS[held])["holds"]
        case, holds = truth == rule.outcome, holds.to_numpy(bool)
        expected = [
            np.average(case == holds, weights=weights),
            recall_score(case, holds, sample_weight=weights),
            recall_score(~case, ~holds, sample_weight=weights),
            precision_score(case, holds, sample_weight=weights),
            f1_score(case, holds, sample_weight=weights),
            roc_auc_score(case, shares[:, dataset.class_names.index(rule.outcome)], sample_weight=weights),
        ]
        ours = [rule.accuracy, rule.sensitivity, rule.specificity, rule.precision, rule.f1, rule.auc]
        assert [spread.mean for spread in ours] == pytest.approx(expected)
        assert np.trapezoid(*measured.roc(dataset.class_names.index(rule.outcome)).T[::-1]) == pytest.approx(
            expected[-1]
        )
    right = found.tree.score_table(ROWS[held])["outcome"] == truth
    assert found.tree_accuracy.mean == pytest.approx(np.average(right, weights=weights))


def test_rows_with_blanks_are_used_and_those_without_a_result_are_counted():
    rows = ROWS.assign(PHQ2=ROWS.PHQ2.mask(ROWS.index % 10 == 0))
    found = stability(rows, items="PHQ2,PHQ4", label="diagnosis", resamples=1, cp=0, min_leaf=100, prune="none")
    held = Resampler(found.dataset.sample, [CARTClassifier()], [range(2)], 0.3, 0).folds(0) < 0
    outcomes = found.tree.score_table(rows[held])["outcome"]
    assert found.n == len(rows) and found.grid[0].no_result.mean == pytest.approx(outcomes.isna().mean(), abs=0.03)
    assert found.grid[0].no_result.mean > 0


def test_means_and_deviations_are_over_the_trees_with_the_rule():
    sample = read_dataset(ROWS, **OPTIONS).sample
    resampler = Resampler(sample, [CARTClassifier(max_depth=1, prune="depth")], [range(6)], 0.3, 0)
    accuracies = [
        (resampler.run(number)[0].root.predict(sample.values) == sample.target)[resampler.folds(number) < 0].mean()
        for number in range(8)
    ]
    found = stability(ROWS, **OPTIONS, max_depth=1, resamples=8)
    assert found.grid[0].accuracy == pytest.approx((np.mean(accuracies), np.std(accuracies, ddof=1)))
    assert sum(rule.count for rule in found.rules) == 16


@pytest.mark.parametrize(
    "method",
    [{"method": "cart"}, {"method": "c45", "select": True}, {"method": "chaid", "alpha": 1e-6, "strict": True}],
)
def test_a_planted_rule_is_found_every_time(method):
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (2000, 9)), columns=ITEMS)
    rows["y"] = np.where((rows.PHQ2 >= 1) & (rows.PHQ4 >= 2), "case", "other")
    found = stability(rows, items=ITEMS, label="y", resamples=4, **method)
    (rule,) = [rule for rule in found.rules if rule.outcome == "case"]
    assert (sorted(rule.rule.split(" AND ")), rule.frequency, rule.f1.mean) == (["PHQ2 >= 1", "PHQ4 >= 2"], 1, 1)
    assert {one.name for one in found.importance if one.used} == {"PHQ2", "PHQ4"}
    assert len(rule_lines(found.tree)) == 3


def test_the_grid_and_the_same_result_on_any_number_of_cores(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    command = ["stability", tmp_path / "rows.csv", "--items", "PHQ*", "--bands", BANDS, "--resamples", 60, "--json"]
    command += ["--min-leaf", "50,100", "--max-depth", "2,3", "--predictors", "items", "--predictors", "PHQ1,age,sex"]
    one = run(*command, "--jobs", 1, "--tree", tmp_path / "tree.rules", "-o", tmp_path / "report.html").stdout
    assert one == run(*command, "--jobs", 2).stdout
    found = json.loads(one)
    assert found["trees"] == 480 and len(found["grid"]) == 8 and set(found["rules"][0]["auc"]) == {"mean", "sd"}
    assert load(tmp_path / "tree.rules").text == found["tree"]
    assert (tmp_path / "report.html").read_text().count("<svg") >= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "age"}, "the label is a number"),
        ({"label": "diagnosis", "method": "logistic"}, "rules of trees"),
        ({"label": "diagnosis", "resamples": 10**7}, "over the limit"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        stability(ROWS, items=ITEMS, **options)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("faro_rule_stability.py --resamples 2", "54 trees from 2 resamples"),
        ("colledani_c45_selection.py", "McNemar p"),
    ],
)
def test_the_papers_examples_run(script, expected):
    done = subprocess.run([sys.executable, *script.split()], cwd=ROOT / "examples", capture_output=True, text=True)
    assert expected in done.stdout, done.stderr
