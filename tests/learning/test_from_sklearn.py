"""scikit-learn's `predict` is the oracle throughout."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.impute import KNNImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

from rulescore import from_sklearn
from rulescore.errors import InputError
from support.engines import engine
from support.learning import ITEMS, outcomes, respondents, rule_lines
from support.node import run_javascript


def tree(**settings):
    return DecisionTreeClassifier(random_state=0, **settings)


def assert_equal_in_every_target(rules, model, probes):
    """A form with no answer at all gets no result."""
    answered = probes.drop(columns="age", errors="ignore").notna().any(axis=1)
    expected = [each if given else None for each, given in zip(model.predict(probes).tolist(), answered, strict=True)]
    rows = [
        {name: None if pd.isna(value) else value for name, value in row.items()} for row in probes.to_dict("records")
    ]
    assert outcomes(rules, probes) == expected
    assert [row["score"]["outcome"] for row in run_javascript([(rules.compile("javascript"), rows)])[0]] == expected
    for name in ("sqlite", "duckdb"):
        assert [row["outcome"] for row in engine(name).score(rules.program, rows, storage="real")] == expected


def test_rules_read_as_a_person_would_write_them():
    X = pd.DataFrame(itertools.product(range(4), repeat=2), columns=["a", "b"])
    y = np.where(X.a < 1, "low", np.where((X.a < 3) & (X.b < 2), "middle", "high"))
    rules = from_sklearn(tree().fit(X, y), X)
    assert rules.text.splitlines()[-4:] == [
        "IF a < 1 THEN low  # n = 4, purity 100.0%",
        "IF a >= 1 AND a < 3 AND b < 2 THEN middle  # n = 4, purity 100.0%",
        "IF a >= 3 AND b < 2 THEN high  # n = 2, purity 100.0%",
        "IF a >= 1 AND b >= 2 THEN high  # n = 6, purity 100.0%",
    ]
    assert not rules.warnings


def test_sibling_leaves_with_one_outcome_are_merged():
    X = pd.DataFrame({"a": [0] * 4 + [1] * 4 + [2] * 4})
    model = tree().fit(X, list("nnnnnnnyyyyy"))
    assert model.get_n_leaves() == 3
    assert "IF a < 2 THEN n  # n = 8, purity 87.5%" in from_sklearn(model, X).text


def test_a_value_that_float32_rounds_across_the_threshold():
    X = pd.DataFrame({"x": [4.0, 4.2]})
    model = tree().fit(X, ["low", "high"])
    assert_equal_in_every_target(from_sklearn(model, X), model, pd.DataFrame({"x": [4.0, 4.1, 4.1000002, 4.2]}))


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, ExtraTreeClassifier, DecisionTreeRegressor])
def test_values_at_and_around_every_threshold(kind):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=60) * 10.0 ** random.integers(-3, 8, 60)})
    model = kind(random_state=0).fit(X, random.integers(0, 3, 60))
    probes = []
    for threshold in model.tree_.threshold[model.tree_.feature >= 0]:
        near = np.float32(threshold)
        singles = [float(np.nextafter(near, -np.inf)), float(near), float(np.nextafter(near, np.inf))]
        for value in (threshold, *singles, (singles[0] + singles[1]) / 2, (singles[1] + singles[2]) / 2):
            probes += [math.nextafter(value, -math.inf), value, math.nextafter(value, math.inf)]
    assert_equal_in_every_target(from_sklearn(model, X), model, pd.DataFrame({"x": probes}))


def test_a_whole_value_equal_to_a_threshold():
    X = pd.DataFrame({"x": [0, 2]})
    rules = from_sklearn(tree().fit(X, ["low", "high"]), X)
    assert rule_lines(rules) == ["IF x < 2 THEN low", "IF x >= 2 THEN high"]


def test_an_infinite_threshold_tests_for_a_blank():
    X = pd.DataFrame({"x": [0, 1, 2, 3, np.nan, np.nan]})
    model = tree().fit(X, [0, 0, 0, 0, 1, 1])
    for rules in (from_sklearn(model, X), from_sklearn(model)):
        assert rule_lines(rules) == ["IF x IS NOT MISSING THEN 0", "IF x IS MISSING THEN 1"]
        assert_equal_in_every_target(rules, model, X)


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, ExtraTreeClassifier, DecisionTreeRegressor])
def test_a_tree_fitted_with_blanks_keeps_their_direction(kind):
    rows = respondents()
    X = rows[["PHQ1", "PHQ2", "age"]].mask(np.random.default_rng(1).random((600, 3)) < 0.15)
    model = kind(max_depth=6, random_state=0).fit(X, rows.PHQ6)
    answers = [0, 1, 2, 3, np.nan]
    probes = pd.DataFrame(itertools.product(answers, answers, [17, 30.5, 44, 61, 99, np.nan]), columns=X.columns)
    assert_equal_in_every_target(from_sklearn(model, X, fields=["age"]), model, probes)


def test_an_input_fitted_without_blanks_is_never_guessed():
    X = pd.DataFrame({"a": [0, 0, 0, 1, 1] * 4, "b": [0, 1, np.nan, 0, 1] * 4})
    model = tree().fit(X, list("nyyzz") * 4)
    for rules in (from_sklearn(model, X), from_sklearn(model, domains="0..1")):
        assert rules.score({"b": 1}) == {"outcome": None, "status": "incomplete"}
    assert from_sklearn(model, X).score({"a": 0})["outcome"] == "y"


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, ExtraTreeClassifier])
def test_blanks_in_rows_that_were_dropped_before_fitting_do_not_count(kind):
    rows = respondents()
    X = rows[ITEMS].mask(np.random.default_rng(1).random((600, 9)) < 0.02)
    model = kind(random_state=0).fit(X.dropna(), rows.diagnosis[X.dropna().index])
    assert "MISSING" not in from_sklearn(model, X).text


def test_a_single_leaf_always_gives_its_outcome():
    X = respondents(20)[ITEMS]
    rules = from_sklearn(tree().fit(X, ["well"] * 20), X)
    assert rules.score({}) == {"outcome": "well", "status": "complete"}
    assert from_sklearn(DecisionTreeRegressor().fit(X, [2.5] * 20), X).score({"PHQ1": 3})["outcome"] == 2.5


def test_columns_in_another_order_are_matched_by_name():
    rows = respondents()
    model = tree(max_depth=5).fit(rows[["age", *ITEMS]], rows.diagnosis)
    backwards = rows[rows.columns[::-1]]
    assert outcomes(from_sklearn(model, backwards), backwards) == model.predict(rows[["age", *ITEMS]]).tolist()


def test_awkward_names_and_classes_work_in_every_target():
    names = ["PHQ 2", "phq-2", "größe", "pt's mood", "select", "IF", "a`b"]
    X = respondents()[ITEMS[:7]].set_axis(names, axis=1)
    y = np.array(["select", 'said "no"', "ELSE", "2", "unknown", "# 1"])[X.sum(axis=1) // 4]
    model = tree(max_depth=5).fit(X, y)
    assert_equal_in_every_target(from_sklearn(model, X), model, X.head(150))


def test_a_tree_over_a_hundred_deep():
    X = pd.DataFrame(np.eye(120, dtype=int)).add_prefix("q")
    X = pd.concat([X, X.head(1) * 0])
    chain = pd.DataFrame({"x": np.arange(1500)})
    deep = tree().fit(chain, chain.x % 2)
    assert deep.get_depth() > 1000
    assert outcomes(from_sklearn(deep, chain), chain) == (chain.x % 2).tolist()
    model = DecisionTreeRegressor(random_state=0).fit(X, 1.1 ** np.arange(121, 0, -1) * (-1) ** np.arange(121))
    assert model.get_depth() > 100
    assert_equal_in_every_target(from_sklearn(model, X), model, X)


@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(),
        OneHotEncoder(drop="first", sparse_output=False),
        OneHotEncoder(min_frequency=110, handle_unknown="infrequent_if_exist"),
        OrdinalEncoder(),
        make_pipeline(OrdinalEncoder(), OneHotEncoder(drop="if_binary")),
    ],
)
def test_a_searched_pipeline_of_encoders(encoder):
    rows = respondents()
    X = rows[["sex", "PHQ2", "PHQ4", "id"]].assign(site=np.array(["north", "far south", "no", "east"])[rows.PHQ1])
    columns = ColumnTransformer([("codes", encoder, ["sex", "site", "PHQ2"]), ("plain", "passthrough", ["PHQ4"])])
    search = GridSearchCV(make_pipeline(columns, tree()), {"decisiontreeclassifier__max_depth": [6, 8]}, cv=2)
    search.fit(X, rows.PHQ6)
    every = pd.DataFrame(itertools.product(["female", "male"], range(4), range(4), [0], set(X.site)), columns=X.columns)
    rules = from_sklearn(search, X, fields="sex,site")
    assert outcomes(rules, every) == search.predict(every).tolist()
    assert rules.score({**every.iloc[0], "site": "west"})["status"] == "invalid"


@pytest.mark.parametrize("encoder", [OneHotEncoder(sparse_output=False), OrdinalEncoder()])
def test_a_blank_that_was_a_category(encoder):
    X = pd.DataFrame({"site": np.array(["a", "b", "c", np.nan] * 3, dtype=object), "x": np.repeat([0, 1, 2], 4)})
    model = make_pipeline(make_column_transformer((encoder, [0]), remainder="passthrough"), tree())
    model.fit(X, list("pqqrpqrrqqpq"))
    assert outcomes(from_sklearn(model, X), X) == model.predict(X).tolist()


def test_a_wider_domain_than_the_encoder_knows():
    X = pd.DataFrame({"a": [0, 1, 2]})
    lenient = make_pipeline(OneHotEncoder(handle_unknown="ignore"), tree()).fit(X, list("xyz"))
    every = pd.DataFrame({"a": range(4)})
    assert outcomes(from_sklearn(lenient, X, domains={"a": range(4)}), every) == lenient.predict(every).tolist()
    with pytest.raises(InputError, match="never saw a = 3"):
        from_sklearn(make_pipeline(OneHotEncoder(), tree()).fit(X, list("xyz")), X, domains={"a": "0..3"})


def test_weights_arrays_and_boolean_classes():
    rows = respondents()
    X = rows[ITEMS].to_numpy()
    model = tree(max_depth=4, class_weight="balanced").fit(X, rows.diagnosis == "depressed")
    rules = from_sklearn(model, X, names=ITEMS)
    assert outcomes(rules, rows) == model.predict(X).tolist()
    assert "weighted" in rules.text
    assert "x1" in from_sklearn(model, X).text


def test_an_instrument_lends_its_wording_and_alert():
    rows = respondents()
    X = rows[["PHQ1", "PHQ2"]].set_axis(["interest", "PHQ2"], axis=1)
    rules = from_sklearn(tree(max_depth=2).fit(X, rows.diagnosis), instrument="phq9", map={"PHQ1": "interest"})
    assert rules.score({"PHQ1": "Not at all", "PHQ2": 0, "PHQ9": 1}) == {
        "outcome": "well",
        "self_harm": True,
        "status": "complete",
    }


def test_a_model_fitted_on_other_codes_than_the_instrument_s_is_refused():
    X = respondents()[["PHQ1", "PHQ2"]] + 1
    with pytest.raises(InputError, match="PHQ1 outside the instrument's scale"):
        from_sklearn(tree().fit(X, X.PHQ1 == 4), instrument="phq9")
    with pytest.raises(InputError, match="PHQ1, PHQ2 outside the instrument's scale"):
        from_sklearn(tree().fit(X, X.PHQ1 > 2), X, instrument="phq9")
    with pytest.warns(UserWarning, match="take as invalid"):
        from_sklearn(tree().fit(X, X.PHQ1 > 2), X, domains="0..3")


def test_a_table_of_lists_with_text_and_numbers():
    X = [["a", 0], ["b", 0], ["a", 1], ["b", 1]]
    model = make_pipeline(make_column_transformer((OneHotEncoder(), [0]), remainder="passthrough"), tree())
    rules = from_sklearn(model.fit(X, list("nnny")), X, names=["site", "q"])
    assert [rules.score({"site": site, "q": q})["outcome"] for site, q in X] == list("nnny")


def test_a_stray_code_in_the_training_table_is_pointed_out():
    X = pd.DataFrame({"a": [0, 1, 2, 3, 9]})
    with pytest.warns(UserWarning, match="a has 9 beyond a gap"):
        from_sklearn(tree().fit(X, [0, 0, 1, 1, 1]), X)


class Inverted(DecisionTreeClassifier):
    def predict(self, X):
        return 1 - super().predict(X)


@pytest.mark.parametrize(
    ("model", "names", "y", "message"),
    [
        (AdaBoostClassifier(n_estimators=2), "ab", [0, 1], "AdaBoostClassifier cannot be exported exactly"),
        (make_pipeline(Normalizer(), tree()), "ab", [0, 1], "Normalizer cannot be exported exactly"),
        (make_pipeline(KNNImputer(), tree()), "ab", [0, 1], "KNNImputer cannot"),
        (Inverted(), "ab", [0, 1], "Inverted cannot"),
        (tree(), "ab", [[0, 1], [1, 0]], "2 outputs"),
        (tree(), "ab", None, "not fitted"),
        (tree(), "ab", ["Yes", "yes"], "'Yes' and 'yes'"),
        (tree(), "ab", ["", "yes"], "cannot be a label"),
        (tree(), "aA", [0, 1], "a and A would be one name"),
        (tree(), ["status", "b"], [0, 1], "cannot be named status"),
        (tree(), ["Outcome", "b"], [0, 1], "give another with --result"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(model, names, y, message):
    X = pd.DataFrame([[0, 0], [1, 0]], columns=list(names))
    with pytest.raises(InputError, match=message):
        from_sklearn(model if y is None else model.fit(X, y), X)
