import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from rulescore import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    CHAIDClassifier,
    ForwardSelection,
    LogisticClassifier,
)
from rulescore.errors import InputError
from rulescore.learning.sample.dataset import read_dataset
from support.learning import ITEMS, outcomes, respondents

FIELDS = ["age", "sex", "site"]
LEARNERS = [
    CARTClassifier(),
    CARTRegressor(cv=3),
    C45Classifier(),
    CHAIDClassifier(min_split=5, min_leaf=2),
    LogisticClassifier(),
    ForwardSelection(C45Classifier(), cv=3),
]


def table(rows=600, seed=0):
    frame = respondents(rows, seed)
    return frame[[*ITEMS[:6], "age", "sex"]].assign(
        site=np.array(["north", "far south", "no", "east"])[frame.PHQ7]
    ), frame


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)
def test_the_checks_of_scikit_learn(learner):
    check_estimator(learner)


@pytest.mark.parametrize(
    "learner",
    [
        CARTClassifier(cp=0.001, prune="none", fields=FIELDS),
        CARTRegressor(max_questions=3, fields=FIELDS),
        C45Classifier(fields=FIELDS),
        CHAIDClassifier(min_split=10, min_leaf=5, alpha=0.2, fields=FIELDS),
        LogisticClassifier(fields=FIELDS),
        ForwardSelection(CARTRegressor(fields=FIELDS)),
        ForwardSelection(LogisticClassifier(fields=FIELDS), max_items=2),
    ],
    ids=repr,
)
def test_the_rules_equal_predict_on_new_respondents(learner):
    (X, rows), (new, _) = table(), table(seed=1)
    rules = learner.fit(X, rows.PHQ9.clip(upper=1) + rows.PHQ8.clip(upper=1)).to_rules()
    assert outcomes(rules, new) == learner.predict(new[new.columns[::-1]]).tolist()
    assert len(set(outcomes(rules, new))) > 1


def test_unpruned_cart_predicts_as_scikit_learn_does():
    rows = respondents(2000)
    X, y = rows[[*ITEMS[:4], "age"]], rows.diagnosis
    ours = CARTClassifier(max_depth=4, min_leaf=40, min_split=2, cp=0, prune="none", fields=["age"]).fit(X, y)
    assert (ours.predict(X) == DecisionTreeClassifier(max_depth=4, min_samples_leaf=40).fit(X, y).predict(X)).all()


def test_fields_and_repeated_items_are_free_under_a_question_limit():
    X = pd.DataFrame(itertools.product(range(4), range(4), range(2)), columns=["a", "b", "sex"])
    y = 10 * X.a + 3 * X.b + X.sex
    model = CARTRegressor(max_questions=1, min_split=2, prune="none", fields=["sex"]).fit(X, y)
    assert model.predict(X).tolist() == (10 * X.a + 4.5 + X.sex).tolist()
    rules = model.to_rules()
    assert rules.next_item({"sex": 0}) == "a" and rules.next_item({"sex": 0, "a": 2}) is None


def test_one_standard_error_gives_a_smaller_tree():
    rows = respondents(2000)
    fitted = [CARTRegressor(cp=0, prune=prune).fit(rows[ITEMS[1:]], rows.PHQ1) for prune in ("1se", "cv", "none")]
    steps = fitted[0].model_.steps
    best = min(steps, key=lambda step: step.loss)
    within = min(step.splits for step in steps if step.loss <= best.loss + best.loss_error)
    assert [len(list(one.model_.root.paths())) - 1 for one in fitted] == [within, best.splits, steps[-1].splits]
    assert within < best.splits < steps[-1].splits


@pytest.mark.parametrize("label", ["diagnosis", "PHQ8"])
def test_logistic_probabilities_are_those_of_statsmodels(label):
    from statsmodels.api import MNLogit, add_constant

    X, rows = table(1500)
    design = add_constant(pd.get_dummies(X, drop_first=True).astype(float))
    expected = MNLogit(rows[label], design).fit(disp=False).predict(design).to_numpy()
    model = LogisticClassifier(penalty=0, fields=FIELDS).fit(X, rows[label])
    scored = model.to_rules().score_table(X)
    assert scored[[f"p_{name}" for name in model.classes_]].to_numpy(float) == pytest.approx(expected, abs=1e-5)
    assert model.predict_proba(X) == pytest.approx(expected, abs=1e-5)


def test_the_wrapper_finds_the_inputs_that_matter():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (800, 6)), columns=[*"abcde", "site"])
    y = (X.d >= 2) & (X.b >= 1) & (X.site >= 1) | (X.d == 3)
    learner = C45Classifier(fields=["site"])
    assert sorted(ForwardSelection(learner).fit(X, y).selected_) == ["b", "d", "site"]
    assert sorted(ForwardSelection(learner, max_items=1).fit(X, y).selected_) == ["d", "site"]


@pytest.mark.parametrize(
    "learner",
    [C45Classifier(), CARTClassifier(min_leaf=25, prune="none"), CARTClassifier(cp=0.001, min_leaf=40, prune="none")],
    ids=repr,
)
def test_the_quick_cross_validation_is_the_plain_one(learner):
    X, rows = table()
    sample = read_dataset(X.assign(y=rows.PHQ8), items=ITEMS[:6], fields=FIELDS, label="y").sample
    folds = np.arange(600) % 5
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(5)]
    accuracy = cross_val_score(learner.set_params(fields=FIELDS), X, rows.PHQ8, cv=splits).mean()
    assert learner.held_out_loss(sample, folds) == round(600 * (1 - accuracy))


def test_strict_chaid_holds_every_branch_to_the_least_leaf():
    rows = respondents(2000)
    loose, strict = (CHAIDClassifier(strict=flag).fit(rows[ITEMS], rows.diagnosis).model_ for flag in (False, True))
    assert min(node.rows for node in loose.root.walk()) < 30 <= min(node.rows for node in strict.root.walk())
    assert loose.warnings and not strict.warnings and strict.root.branches


def test_an_estimator_never_writes_a_stray_code_as_an_answer():
    X = respondents()[ITEMS].replace({"PHQ1": {3: 9}})
    with pytest.raises(InputError, match="--missing 9"):
        CARTClassifier().fit(X, X.PHQ2)
    with pytest.raises(InputError, match="--missing 9"):
        CARTClassifier().fit(X.to_numpy(), X.PHQ2).to_rules()
