import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from rulescore.learning.shortening.search import population
from rulescore.learning.shortening.staged_classifier import StagedClassifier
from support.interviews import as_table, everybody, graded_answers, interview

ANSWERS, TRAIT = graded_answers(5, 600)
FRAME = pd.DataFrame(as_table(ANSWERS + 1))
BANDS = np.array(["low", "very high", "sum3"])[np.digitize(ANSWERS.sum(axis=1), [4, 9])]


@pytest.mark.parametrize("trade", [{"questions": 1.5}, {"questions": 3}, {"max_questions": 3}, {"fixed": 2}], ids=str)
@pytest.mark.parametrize("kind", ["bands", "diagnosis"])
def test_the_rules_ask_and_predict_as_the_model_does_for_every_pattern(trade, kind):
    frame, y = (FRAME, BANDS) if kind == "bands" else (FRAME.assign(Q2=5 - FRAME.Q2), (TRAIT > 0.5).astype(int))
    model = pickle.loads(pickle.dumps(StagedClassifier(**trade).fit(frame, y)))
    assert model.banded_ == (kind == "bands")
    assert model.reversed_.tolist() == [False, kind != "bands", False, False, False]
    rules = model.to_rules()
    patterns = pd.DataFrame(everybody(rules)).reindex(columns=frame.columns, fill_value=1)
    interviews = [interview(rules, respondent) for respondent in patterns.to_dict("records")]
    assert [results["outcome"] for _, results in interviews] == model.predict(patterns).tolist()
    assert [len(asked) for asked, _ in interviews] == model.count_questions(patterns).tolist()


def test_a_weight_of_two_is_two_rows():
    weights = np.arange(600) % 3
    weighted = StagedClassifier(questions=2.5).fit(FRAME[::-1], BANDS[::-1], weights[::-1])
    repeated = StagedClassifier(questions=2.5).fit(FRAME.loc[FRAME.index.repeat(weights)], BANDS.repeat(weights))
    assert weighted.to_rules().text == repeated.to_rules().text


def test_it_cross_validates():
    assert cross_val_score(StagedClassifier(questions=3.5), FRAME, BANDS, cv=3).min() > 0.93


def test_it_refuses_few_rows_and_answers_off_the_scale():
    with pytest.raises(ValueError, match="minimum of 100"):
        StagedClassifier().fit(FRAME[:99], BANDS[:99])
    model = StagedClassifier().fit(FRAME, BANDS)
    for wrong in (0, 5, 1.5):
        with pytest.raises(ValueError, match="whole numbers from 1 to 4"):
            model.predict(FRAME.assign(Q3=wrong))


def test_scikit_learns_own_checks(monkeypatch):
    monkeypatch.setattr(population, "MOST_CHAINS", 300)
    fractional = "check_positive_only_tag_during_fit", "check_sample_weight_equivalence_on_dense_data"
    excused = dict.fromkeys(fractional, "it fits fractions, and answers are whole numbers")
    model = StagedClassifier(fixed=1, min_rows=2, scale=(0, 20))
    checks = check_estimator(model, expected_failed_checks=excused, on_skip=None)
    assert sum(check["status"] == "passed" for check in checks) > 45
