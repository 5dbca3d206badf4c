"""The search on arrays: optimal where that can be checked, cautious where data are thin, and ahead of the baselines."""

import csv
import itertools

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rulescore import InputError
from rulescore.learning.logistic_fit import fit_logistic
from rulescore.learning.priorities import read_priorities
from rulescore.learning.shortening.measuring.baselines import (
    curtailment_curve,
    error_at,
    full_sum_error,
    measure,
    tree_curve,
)
from rulescore.learning.shortening.search.induction import Chain, StagePlan, Tallies
from rulescore.learning.shortening.search.one_result import Search
from rulescore.learning.shortening.search.policy import GO_ON, Policy
from rulescore.learning.shortening.search.population import Population, redraw
from rulescore.learning.shortening.search.problem import Problem
from rulescore.learning.shortening.search.trade import Trade
from support.interviews import graded_answers
from support.needs import shared_data


def banded(answers, cuts, top=3):
    bands = np.digitize(np.arange(top * answers.shape[1] + 1), cuts)
    points = [np.arange(top + 1)] * answers.shape[1]
    return Problem(points, answers.astype(np.int8), bands[answers.sum(axis=1)], len(cuts) + 1, bands)


def diagnosed(rows, seed):
    answers, trait = graded_answers(12, rows, seed=seed)
    ill = trait + np.random.default_rng(seed + 100).normal(0, 0.8, rows) > 0.6
    return Problem([np.arange(4)] * 12, answers.astype(np.int8), ill.astype(int), 2)


TRAIN, TEST = (banded(graded_answers(9, rows, seed=rows)[0], [8, 17]) for rows in (1500, 30_000))


@pytest.fixture(scope="module")
def search():
    return Search(TRAIN, Trade())


@pytest.mark.parametrize("price", [0.01, 0.05, 0.15])
def test_induction_finds_the_best_of_all_staged_policies(price):
    """Independent items make the running sum all that matters, so the chain is exact."""
    patterns = np.array(list(itertools.product((0, 1), repeat=4)) * 5)  # Enough rows that no band is in doubt.
    chances = np.where(patterns, [0.5, 0.3, 0.2, 0.1], [0.5, 0.7, 0.8, 0.9]).prod(axis=1) / 5
    problem = banded(patterns, [2], top=1)

    def cost(actions):
        called, questions = Policy(problem, (0, 1, 2, 3), actions).run(problem)
        return chances @ ((called != problem.truth) + price * questions)

    least = min(
        cost([np.array([GO_ON]), *np.split(np.array(choice), [2, 5]), problem.bands])
        for choice in itertools.product(
            *[(GO_ON, int(total >= 2), 1)[: 2 + (total == 1)] for total in (0, 1, 0, 1, 2, 0, 1, 2, 3)]
        )
    )
    population = Population(problem.levels.T, problem.scored, problem.truth, chances, patterns.sum(axis=1))
    solution = Chain(Tallies(problem, population), StagePlan((0, 1, 2, 3), 1, 4)).solve(
        1 - np.eye(2), np.array([price])
    )
    assert cost([stage[0] for stage in solution.actions]) == pytest.approx(least)


def test_logistic_fit_agrees_with_scikit_learn():
    problem = diagnosed(500, 0)
    features = np.column_stack([np.ones(500), problem.levels])
    ours = fit_logistic(features, np.array([1 - problem.truth, problem.truth]), np.full(13, 2.0)).weights
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10, max_iter=1000).fit(features, problem.truth)
    assert ours == pytest.approx(theirs.coef_, abs=1e-4)


def test_simulated_respondents_resemble_the_population():
    simulated = redraw(TRAIN.levels, [4] * 9, np.arange(15_000) % 1500, np.random.default_rng(0))
    assert simulated.mean(axis=0) == pytest.approx(TRAIN.levels.mean(axis=0), abs=0.04)
    assert np.corrcoef(simulated.T) == pytest.approx(np.corrcoef(TEST.levels.T), abs=0.08)
    assert len(np.unique(simulated, axis=0)) > 5 * len(np.unique(TRAIN.levels, axis=0))


@pytest.mark.parametrize("budget", [2, 3, 3.7, 4.5])
def test_the_budget_is_kept_and_used(search, budget):
    assert 0.9 * budget < measure(search.best(Trade(questions=budget)).policy, TRAIN).questions <= budget


def test_error_falls_to_nothing_as_the_budget_grows(search):
    errors = [measure(search.best(Trade(questions=budget)).policy, TEST).error for budget in (1, 2, 3, 4, 5, 9)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] == 0


@pytest.mark.parametrize("limit", [0, 0.01, 0.05])
def test_a_limit_on_error_holds_for_new_respondents(search, limit):
    assert limit / 4 <= measure(search.best(Trade(max_error=limit)).policy, TEST).error <= limit


def test_limits_that_cannot_all_hold_are_refused(search):
    with pytest.raises(InputError, match="loosen one"):
        search.best(Trade(questions=2, max_error=0.001))


def test_a_floor_or_a_cost_raises_sensitivity():
    train, test = diagnosed(1500, 1), diagnosed(20_000, 2)
    plain, floor, costly = (
        Search(train, trade).best(trade).policy.run(test)[0][test.truth == 1].mean()
        for trade in (
            Trade(3),
            *(
                Trade(3, priorities=read_priorities(*given, ["well", "ill"]))
                for given in (("ill=0.9", None), (None, "ill=4"))
            ),
        )
    )
    assert plain < 0.75
    assert 0.9 <= floor < 0.97
    assert costly > plain + 0.15


def test_a_pattern_never_seen_leads_to_more_questions():
    answers = graded_answers(9, 3000)[0]
    calm = banded(answers[answers.sum(axis=1) < 11][:300], [8, 17])
    policy = Search(calm, Trade()).best(Trade(questions=2.5)).policy
    called, questions = policy.run(banded(np.full((1, 9), 3), [8, 17]))
    assert called[0] == 2
    assert questions[0] >= 5


def test_a_fixed_form_is_close_to_the_best_of_all_subsets():
    def error(items):
        sums = TEST.levels[:, list(items)].sum(axis=1)
        counts = np.bincount(sums * 3 + TEST.truth, minlength=30).reshape(10, 3)
        return 1 - counts.max(axis=1).sum() / counts.sum()

    policy = Search(TRAIN, Trade(fixed=3)).best(Trade(fixed=3)).policy
    assert set(policy.run(TEST)[1]) == {3}
    assert measure(policy, TEST).error < 1.1 * min(map(error, itertools.combinations(range(9), 3)))


def test_the_baselines_on_a_case_worked_by_hand():
    """The band is a + b >= 2 on yes/no items. A no settles it; one question alone errs in a quarter."""
    problem = banded(np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 50), [2], top=1)
    for curve in (tree_curve(problem, problem), curtailment_curve(problem, problem)):
        assert error_at(curve, 1.5) == 0
        assert min(point.questions for point in curve if point.error == 0) == 1.5
        assert max(point.error for point in curve) == 0.25


def real_answers(file, names):
    with shared_data(file).open() as stream:
        return np.array([[float(row[name] or "nan") for name in names] for row in csv.DictReader(stream)])


def test_half_the_phq9_beats_both_baselines_with_a_thousand_rows():
    answers = real_answers("nhanes_phq9.csv", [f"DPQ0{item}0" for item in range(1, 10)])
    problem, errors = banded(answers[(answers <= 3).all(axis=1)].astype(int), [10, 20]), []
    for seed in range(6):
        rows = np.random.default_rng(seed).permutation(len(problem.truth))
        train, test = problem.take(rows[:1000]), problem.take(rows[1000:])
        ours = [measure(each.policy, test) for each in Search(train, Trade()).frontier]
        errors.append(
            [error_at(curve, 4.5) for curve in (ours, tree_curve(train, test), curtailment_curve(train, test))]
        )
    ours, tree, curtailment = np.mean(errors, axis=0)
    assert ours <= tree / 3
    assert ours <= 0.8 * curtailment


def test_four_questions_match_the_masq_sum_and_more_do_no_harm():
    items = (1, 14, 18, 21, 23, 26, 27, 30, 33, 35, 36, 39, 40, 44, 49, 53, 58, 66, 72, 78, 86, 89)
    table = real_answers("masq_diagnosis.csv", [*(f"MASQ{item:02}" for item in items), "D_DEPDYS"])
    table = table[~np.isnan(table).any(axis=1)].astype(np.int8)
    problem, errors = Problem([np.arange(5)] * 22, table[:, :-1] - 1, table[:, -1].astype(int), 2), []
    for seed in range(4):
        rows = np.random.default_rng(seed).permutation(len(table))
        train, test = problem.take(rows[:2400]), problem.take(rows[2400:])
        search = Search(train, Trade())
        ours = [measure(search.best(Trade(questions=budget)).policy, test).error for budget in (4, 22)]
        errors.append([*ours, full_sum_error(train, test)])
    four, unlimited, full = np.mean(errors, axis=0)
    assert four <= full + 0.01
    assert unlimited <= four + 0.005


@pytest.mark.parametrize("seed", range(4))
def test_a_band_that_nobody_was_in_is_not_ruled_out(seed):
    answers = graded_answers(9, 3000, seed=seed + 1)[0]
    calm = banded(answers[answers.sum(axis=1) < 14][:200], [8, 17])
    called, _ = Search(calm, Trade()).best(Trade(questions=2)).policy.run(banded(np.full((1, 9), 3), [8, 17]))
    assert called[0] == 2
