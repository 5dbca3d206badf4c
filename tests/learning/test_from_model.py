"""Forests, boosters, regressions and pipelines. Each library's own `predict` is the oracle throughout."""

import itertools
import json
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.sparse import csr_matrix
from sklearn import ensemble, linear_model, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from rulescore import InputError, export, format_rules, from_model, parse
from rulescore.learning.importing.converting import terms
from rulescore.learning.importing.libraries import fitted
from support.engines import LOCAL, engine
from support.fitted_models import (
    ITEMS,
    KINDS,
    LIGHTGBM,
    SMALL,
    XGBOOST,
    assert_equal,
    fit,
    in_every_target,
    records,
    table,
)
from support.learning import run
from support.node import run_javascript

SHAPES = list(itertools.product([2, 3, 0], [False, True], [False, True]))


def fresh(*shape, rows=60):
    X = table(99, *shape, rows=rows)[0]
    return X[X[ITEMS].notna().any(axis=1)].reset_index(drop=True)


def assert_imported(model, X, new, **options):
    rules = from_model(model, X, fields=["weight"], **options)
    assert_equal(rules.score_table(new), model, new)
    return rules


@pytest.mark.parametrize(("classes", "blanks", "categories"), SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_model_equals_its_library(kind, classes, blanks, categories):
    seed = list(KINDS).index(kind) + SHAPES.index((classes, blanks, categories))
    X, y = table(seed, classes, blanks, categories)
    model, new = fit(kind, X, y), fresh(classes, blanks, categories)
    rules = from_model(model, X, fields=["weight", *["site"] * categories], probabilities=bool(classes and seed % 3))
    assert_equal(rules.score_table(new), model, new)
    if seed % 4 == 0:  # Over the kinds, each shape meets each target.
        for target, results in in_every_target(rules, new):
            assert_equal(results, model, new, target)


@pytest.mark.parametrize("name", LOCAL)
@pytest.mark.parametrize(("kind", "classes"), [("xgboost", 3), ("histogram", 2), ("linear", 3), ("forest", 0)])
def test_every_engine_equals_the_library(name, kind, classes):
    X, y = table(1, classes, True, True)
    model, new = fit(kind, X, y), fresh(classes, True, True, rows=30)
    program = from_model(model, X, fields="weight,site", probabilities=bool(classes)).program
    assert_equal(pd.DataFrame(engine(name).score(program, records(new), storage="real")), model, new)


@pytest.fixture(scope="module")
def large_forest():
    dice = np.random.default_rng(0)
    level = dice.normal(size=(1500, 1))
    X = pd.DataFrame((3 + level + dice.normal(size=(1500, 22))).round().clip(1, 5).astype(int)).add_prefix("q")
    y = np.where(level[:, 0] + dice.normal(size=1500) > 0.5, "ill", "well")
    model = ensemble.RandomForestClassifier(100, max_depth=8, random_state=0).fit(X, y)
    return model, X, from_model(model, X)


@pytest.mark.parametrize("name", LOCAL)
def test_a_forest_of_100_trees_of_depth_8_runs_on_every_engine(large_forest, name):
    model, X, rules = large_forest
    rows = [*records(X.head(20)), *records(X.head(10).assign(q3=None))]
    results = engine(name).score(rules.program, rows, storage="real")
    assert_equal(pd.DataFrame(results[:20]), model, X.head(20))
    assert results[20:] == list(map(rules.score, rows[20:]))


def test_asking_stops_once_the_class_is_certain(large_forest):
    model, X, rules = large_forest
    asked = []
    for row, expected in zip(records(X.head(40)), model.predict(X.head(40)), strict=True):
        answers = {}
        while item := rules.next_item(answers):
            assert rules.score(answers)["outcome"] is None
            answers[item] = row[item]
        assert rules.score(answers)["outcome"] == expected
        asked.append(len(answers))
    assert np.mean(asked) < 20


def test_the_item_that_matters_most_is_asked_first():
    X = table(0)[0][ITEMS]
    y = 4 * X.c + X.a * (X.b > 1) + X.d / 2 > 7
    for model in (xgboost.XGBClassifier(**XGBOOST), linear_model.LogisticRegression()):
        assert from_model(model.fit(X, y), X).next_item({}) == "c"


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", ["forest", "xgboost", "lightgbm", "linear"])
def test_a_blank_that_the_model_never_saw_is_not_guessed(kind, classes):
    X, y = table(0, classes)
    model, new = fit(kind, X, y), fresh()
    possible = np.array([model.predict(new.assign(b=code)) for code in range(4)])
    for rules in (from_model(model, X), from_model(model, domains=dict.fromkeys(ITEMS, "0..3"))):
        given = [rules.score(row)["outcome"] for row in records(new.drop(columns="b"))]
        assert all(ours is None or set(theirs) == {ours} for ours, theirs in zip(given, possible.T, strict=True))
        assert None in given and given.count(None) < 0.8 * len(given)


@pytest.mark.parametrize("kind", KINDS)
def test_a_form_with_no_answer_gets_no_class(kind):
    X, y = table(0, blanks=True)
    model = fit(kind, X, y)
    rules = from_model(model, X, fields="weight", probabilities=True)
    assert rules.score({"weight": 70}) == {"outcome": None, "p_0": None, "p_1": None, "status": "incomplete"}
    only_one = pd.DataFrame([dict.fromkeys(ITEMS, np.nan) | {"d": 1, "weight": 70}])
    assert_equal(rules.score_table(only_one), model, only_one)


def test_stumps_become_a_points_chart():
    X, y = table(0, rows=1000)
    model = ensemble.GradientBoostingClassifier(n_estimators=200, max_depth=1).fit(X[ITEMS], y)
    rules = from_model(model, X)
    assert sorted(each.keys[0].name for each in rules.program.tables) == ITEMS
    assert len(rules.text.splitlines()) < 50 and "tree_" not in rules.text and not rules.warnings
    every = pd.DataFrame(itertools.product(range(4), repeat=4), columns=ITEMS)
    assert_equal(rules.score_table(every), model, every)


@pytest.mark.parametrize("probabilities", [False, True])
@pytest.mark.parametrize("depth", [1, 3])
def test_scorers_add_up_a_chart_and_deeper_trees_around_blanks(depth, probabilities):
    dice = np.random.default_rng(0)
    X = pd.DataFrame(dice.integers(0, 4, (600, 12))).add_prefix("q").assign(weight=dice.integers(50, 90, 600))
    y = X.drop(columns="weight").sum(axis=1) + X.weight / 4 + dice.normal(size=600) > 35
    model = xgboost.XGBClassifier(n_estimators=80, max_depth=depth, n_jobs=1).fit(X, y.astype(int))
    rules = from_model(model, X, fields="weight", domains={"weight": "40..120"}, probabilities=probabilities)
    assert_equal(pd.DataFrame(map(rules.score, records(X))), model, X)
    spoilt = [{}, {"weight": 70}, *records(X[:100].mask(dice.random((100, 13)) < 0.1)), records(X)[0] | {"q3": 9}]
    in_bulk = rules.score_table(pd.DataFrame(spoilt))["outcome"]
    for only in (None, "score"):
        code = rules.compile("javascript", only=only)
        assert ("chartRange" in code) == (depth == 1) == ("makeTrees" not in code)
        whole, partial = run_javascript([(code, records(X[:100])), (code, spoilt)])
        assert_equal(pd.DataFrame(each["score"] for each in whole), model, X[:100])
        for answers, found, outcome in zip(spoilt, partial, in_bulk, strict=True):
            assert found["score"] == pytest.approx(rules.score(answers))
            assert found["score"]["outcome"] == (None if pd.isna(outcome) else outcome)
            assert only or found["next"] == rules.next_item(answers)


@pytest.mark.parametrize(("depth", "domain"), [(1, "-70..57"), (1, "-70..58"), (3, "NUMBER")])
def test_javascript_that_only_scores_adds_up_many_wide_inputs(depth, domain):
    dice = np.random.default_rng(0)
    X = pd.DataFrame(dice.integers(-70, 58, (400, 16))).add_prefix("x")
    model = ensemble.GradientBoostingRegressor(n_estimators=60, max_depth=depth).fit(X, X.sum(axis=1))
    code = from_model(model, X, domains=domain).compile("javascript", only="score")
    rows = records(X)
    odd = [dict.fromkeys(X, answer) for answer in (None, " ", "x", True, " 3 ")]
    *found, blank, spaces, word, flag, text = (each["score"] for each in run_javascript([(code, rows + odd)])[0])
    assert_equal(pd.DataFrame([*found, text]), model, pd.concat([X, X.head(1) * 0 + 3]))
    assert [each["status"] for each in (blank, spaces, word, flag)] == ["incomplete"] * 2 + ["invalid"] * 2


def test_trees_over_two_inputs_merge_into_one_table():
    X, y = table(0, categories=True)
    X = X[["a", "site"]]
    model = lightgbm.LGBMClassifier(**LIGHTGBM).fit(X, y)
    rules = from_model(model, X, probabilities=True)
    assert "BY a, site" in rules.text and "tree_" not in rules.text
    assert_equal(rules.score_table(X), model, X)


def test_the_file_is_as_fmt_writes_it():
    X, y = table(0, 3, True, True)
    text = from_model(fit("xgboost", X, y), X, probabilities=True).text
    assert format_rules(text) == text and "THEN\n        IF" in text


@pytest.mark.parametrize("classes", [2, 3])
def test_a_tie_goes_to_the_first_class(classes):
    X, y = table(0, classes)
    X = X[ITEMS]  # Equal rows with different labels give leaves such as a third.
    model = ensemble.RandomForestClassifier(4, random_state=0).fit(X, y)
    every = pd.DataFrame(itertools.product(range(4), repeat=4), columns=ITEMS)
    top = np.sort(model.predict_proba(every))[:, -2:]
    tied = every[top[:, 0] == top[:, 1]]
    assert len(tied) > 3
    assert_equal(from_model(model, X).score_table(tied), model, tied)


@pytest.mark.parametrize("kind", ["tree", "forest", "xgboost", "boosting", "linear"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: TunedThresholdClassifierCV(model, scoring="f1", cv=2),
        lambda model: FixedThresholdClassifier(model, threshold=0.25),
        lambda model: FixedThresholdClassifier(model, threshold=0.8, pos_label=0),
    ],
)
def test_a_tuned_threshold_is_honoured(kind, wrap):
    X, y = table(0)
    assert "threshold" in assert_imported(wrap(fit(kind, X, y)).fit(X, y), X, fresh(), probabilities=True).text


@pytest.mark.parametrize(
    "scaler",
    [
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.RobustScaler(),
        preprocessing.MaxAbsScaler(),
    ],
)
@pytest.mark.parametrize(
    "last", [DecisionTreeClassifier(max_depth=4), xgboost.XGBClassifier(**SMALL), linear_model.LogisticRegression()]
)
def test_a_pipeline_imputes_scales_and_selects(scaler, last):
    X, y = table(0, blanks=True)
    model = make_pipeline(SimpleImputer(strategy="median"), scaler, SelectKBest(k=3), last).fit(X, y)
    new = fresh(2, True).dropna(subset=["a", "b"], how="all")
    assert "IS MISSING" in assert_imported(model, X, new).text


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (xgboost.XGBClassifier(**SMALL, missing=0), 2),
        (xgboost.XGBClassifier(**SMALL, booster="dart", rate_drop=0.3), 3),
        (xgboost.XGBClassifier(**SMALL, tree_method="exact"), 2),
        (xgboost.XGBRFClassifier(**SMALL), 3),
        (xgboost.XGBRegressor(**SMALL, objective="count:poisson"), 0),
        (lightgbm.LGBMClassifier(**LIGHTGBM, zero_as_missing=True), 2),
        (lightgbm.LGBMClassifier(**LIGHTGBM, sigmoid=2.5), 2),
        (lightgbm.LGBMClassifier(**LIGHTGBM, objective="multiclass", num_class=2), 2),
        (lightgbm.LGBMClassifier(**LIGHTGBM, boosting_type="rf", subsample=0.7, subsample_freq=1), 3),
        (lightgbm.LGBMRegressor(**LIGHTGBM, objective="tweedie"), 0),
        (ensemble.GradientBoostingClassifier(**SMALL, loss="exponential"), 2),
        (ensemble.HistGradientBoostingRegressor(max_iter=12, loss="poisson"), 0),
        (linear_model.Lasso(0.1), 0),
        (linear_model.PoissonRegressor(), 0),
    ],
    ids=lambda each: type(each).__name__,
)
def test_each_library_s_own_settings(model, classes):
    X, y = table(0, classes)
    X, new = (each.assign(weight=(each.weight / 5).round() - 14) for each in (X, fresh()))
    assert_imported(model.fit(X, y.abs()), X, new, probabilities=bool(classes), domains={"weight": "NUMBER"})


def test_the_zeros_of_a_sparse_matrix_are_blanks_to_xgboost():
    X, y = table(0, categories=True)
    encode = make_column_transformer(
        (preprocessing.OneHotEncoder(), ["site"]), remainder="passthrough", sparse_threshold=1
    )
    model = make_pipeline(encode, xgboost.XGBClassifier(**SMALL)).fit(X, y)
    assert "MISSING" not in assert_imported(model, X, fresh(2, False, True), probabilities=True).text


def stored_as(blank, **settings):
    """A model that was fitted with this for a blank, its table, and the probabilities that it gives."""
    X, y = table(0, blanks=blank != 0)
    X = X.fillna(blank).to_numpy()
    given = csr_matrix(X) if blank == 0 else X
    model = xgboost.XGBClassifier(**SMALL, **settings, missing=blank or np.nan).fit(given, y)
    return model, X, model.predict_proba(given)[:, 1]


def chances(rules, X):
    return rules.score_table(pd.DataFrame(X).add_prefix("x"))["p_1"].astype(float)


@pytest.mark.filterwarnings("error:.*beyond a gap")
@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("blank", [0, -999, 9, np.nan])
def test_the_training_table_shows_what_xgboost_took_for_a_blank(blank, method, tmp_path):
    model, X, expected = stored_as(blank, tree_method=method)
    model.save_model(tmp_path / "model.json")
    for form in (tmp_path / "model.json", model.get_booster(), model):
        np.testing.assert_allclose(chances(from_model(form, X, probabilities=True), X), expected, 0, 1e-6)


@pytest.mark.parametrize("blank", [-999, np.nan])
def test_a_saved_xgboost_model_with_blanks_needs_no_table(blank, tmp_path):
    model, X, expected = stored_as(blank)
    model.save_model(tmp_path / "model.json")
    ours = chances(parse(run("export", tmp_path / "model.json", "--probabilities").stdout), X)
    assert ours.notna().mean() > 0.8
    np.testing.assert_allclose(ours.dropna(), expected[ours.notna()], 0, 1e-6)


@pytest.mark.parametrize("scale", [[], ["--scale", "0..3", "--fields", "x4"]])
def test_a_saved_model_with_signs_of_a_sparse_matrix_must_be_told(scale, tmp_path):
    X, y = table(0)
    sparse = csr_matrix(X.assign(**{name: (X[name] - 1).clip(0) for name in ITEMS}).to_numpy())
    model = xgboost.XGBClassifier(**SMALL).fit(sparse, y)
    model.save_model(tmp_path / "model.json")
    refused = run("export", tmp_path / "model.json", *scale)
    assert refused.exit_code == 1 and "--blank=0" in refused.stderr
    rules = parse(run("export", tmp_path / "model.json", *scale, "--blank=0", "--probabilities").stdout)
    np.testing.assert_allclose(chances(rules, sparse.toarray()), model.predict_proba(sparse)[:, 1], 0, 1e-6)


def test_two_kinds_of_blank_are_refused():
    X, y = table(0)
    sparse = csr_matrix(X.to_numpy())
    with pytest.raises(InputError, match="both its `missing` and the zeros"):
        from_model(xgboost.XGBClassifier(**SMALL, missing=3).fit(sparse, y), sparse)


def test_a_few_rows_do_not_settle_whether_zeros_were_blanks():
    model, X, _ = stored_as(0)
    with pytest.raises(InputError, match="sparse matrix or missing=0, add --blank=0"):
        from_model(model, X[:2], domains=dict.fromkeys(["x0", "x1", "x2", "x3"], "0..3"))


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(**SMALL),
        make_pipeline(preprocessing.MaxAbsScaler(), xgboost.XGBClassifier(**SMALL)),
        lightgbm.LGBMClassifier(**LIGHTGBM),
        lightgbm.LGBMClassifier(**LIGHTGBM, zero_as_missing=True),
        ensemble.RandomForestClassifier(**SMALL),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_model_that_was_fitted_on_a_sparse_matrix(model):
    X, y = table(0)
    sparse = csr_matrix(X.to_numpy())
    rules = from_model(model.fit(sparse, y), sparse, probabilities=True)
    np.testing.assert_allclose(chances(rules, X.to_numpy()), model.predict_proba(sparse)[:, 1], 0, 1e-6)


@pytest.mark.parametrize("settings", [{"zero_as_missing": True}, {"use_missing": False}])
@pytest.mark.parametrize("dumped", [False, True])
def test_lightgbm_s_files_record_what_is_blank(settings, dumped, tmp_path):
    X, y = table(0, blanks=True)
    model, path, new = lightgbm.LGBMClassifier(**LIGHTGBM, **settings).fit(X, y), tmp_path / "model", fresh(2, True)
    path.write_text(json.dumps(model.booster_.dump_model()) if dumped else model.booster_.model_to_string())
    assert_equal(from_model(path, X, probabilities=True).score_table(new), model, new)
    assert_equal(from_model(path, probabilities=True).score_table(new.dropna()), model, new.dropna())


def stopped_early(library, X, y, new):
    labels = np.arange(len(new)) % 2
    if library == "xgboost":
        model = xgboost.XGBClassifier(**XGBOOST, early_stopping_rounds=5).fit(
            X, y, eval_set=[(new, labels)], verbose=False
        )
        assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
        return model
    return lightgbm.LGBMClassifier(**LIGHTGBM).fit(
        X, y, eval_set=[(new, labels)], callbacks=[lightgbm.early_stopping(5, verbose=False)]
    )


@pytest.mark.parametrize(
    "form", ["xgboost json", "xgboost booster", "lightgbm text", "lightgbm json", "lightgbm booster"]
)
@pytest.mark.parametrize("early", [False, True])
def test_saved_files_and_bare_boosters(form, early, tmp_path):
    library, kind = form.split()
    (X, y), new, path = table(0, 2 if early else 3, True, True), fresh(2, True, True), tmp_path / "model.json"
    model = stopped_early(library, X, y, new) if early else fit(library, X, y)
    booster = model.get_booster() if library == "xgboost" else model.booster_
    booster.save_model(path)
    if form == "lightgbm json":
        path.write_text(json.dumps(booster.dump_model()))
    X.to_csv(tmp_path / "answers.csv", index=False)
    if kind == "booster":
        rules = from_model(booster, X, probabilities=True)
    else:
        rules = parse(run("export", path, tmp_path / "answers.csv", "--probabilities").stdout)
    assert_equal(rules.score_table(new), model, new)


def test_a_saved_model_needs_no_library_and_its_classes_can_be_named(tmp_path):
    X, y = table(0)
    X = X.rename(columns={"a": "a b"})
    X.to_csv(tmp_path / "answers.csv", index=False)
    models = {"model.json": fit("xgboost", X, y), "model.txt": fit("lightgbm", X, y)}
    models["model.json"].save_model(tmp_path / "model.json")
    models["model.txt"].booster_.save_model(tmp_path / "model.txt")
    script = f"""import sys, rulescore
sys.modules["xgboost"] = sys.modules["lightgbm"] = None
for name in {list(models)}:
    rulescore.export(name, "answers.csv", classes=["well", "ill"]).save(name + ".rules")"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for name, model in models.items():
        ours = parse((tmp_path / f"{name}.rules").read_text()).score_table(X)["outcome"]
        assert list(ours) == [["well", "ill"][each] for each in model.predict(X)]


def test_categories_given_as_codes_and_in_other_alphabets():
    X, y = table(0, categories=True)
    coded = X.assign(site=X.site.cat.codes * 7)
    assert_imported(lightgbm.LGBMClassifier(**LIGHTGBM).fit(coded, y, categorical_feature=["site"]), coded, coded)
    X["site"] = X.site.cat.rename_categories({"east": "öst"})
    model = fit("xgboost", X, y)
    assert_imported(model, X, X)
    with pytest.raises(InputError, match="not all ASCII"):
        from_model(model)


@pytest.mark.parametrize("kind", ["forest", "lightgbm"])
def test_rules_that_differ_from_the_model_are_not_given(kind, monkeypatch):
    X, y = table(0, 0)
    honest = terms._rounded
    monkeypatch.setattr(terms, "_rounded", lambda exact, reading: honest(exact, reading) // 1000 * 1000)
    with pytest.raises(InputError, match="differ from the model on .* training rows"):
        from_model(fit(kind, X, y), X)


def test_a_cut_that_is_out_by_one_double_is_caught(monkeypatch, tmp_path):
    X, y = table(0, 0)
    monkeypatch.setattr(fitted, "narrowed", lambda value: np.asarray(value, float))
    with pytest.raises(InputError, match="beside its cuts"):
        from_model(fit("forest", X, y))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVC(), "SVC cannot"),
        (ensemble.BaggingClassifier(n_estimators=2), "BaggingClassifier cannot"),
        (ensemble.GradientBoostingClassifier(**SMALL, init=linear_model.LogisticRegression()), "`init`"),
        (make_pipeline(preprocessing.PolynomialFeatures(), DecisionTreeClassifier()), "PolynomialFeatures cannot"),
        (make_pipeline(SimpleImputer(missing_values=9), DecisionTreeClassifier()), "takes 9 for a blank"),
        (xgboost.XGBClassifier(n_estimators=2, booster="gblinear"), "gblinear"),
        (xgboost.XGBClassifier(n_estimators=2, objective="binary:hinge"), "binary:hinge"),
        (lightgbm.LGBMClassifier(**LIGHTGBM, linear_tree=True), "linear_tree"),
    ],
)
def test_the_rest_is_refused_by_name(model, message):
    X, y = table(0)
    with pytest.raises(InputError, match=message):
        from_model(model.fit(X[ITEMS], y), X)


@pytest.mark.parametrize("kind", ["forest", "boosting", "histogram", "xgboost", "lightgbm"])
def test_a_model_past_the_limit_is_refused(kind, monkeypatch):
    X, y = table(0)
    monkeypatch.setattr(fitted, "MOST_LEAVES", 20)
    with pytest.raises(InputError, match="leaves, over the limit of 20"):
        from_model(fit(kind, X, y), X)


@pytest.mark.parametrize(
    ("model", "columns", "classes", "message"),
    [
        (DecisionTreeClassifier(max_depth=1), 20_001, 2, "20,001 columns, over the limit of 20,000"),
        (linear_model.RidgeClassifier(), 2, 101, "101 classes, over the limit of 100"),
        (xgboost.XGBClassifier(n_estimators=1), 2, 101, "101 classes, over the limit of 100"),
        (linear_model.RidgeClassifier(), 101, 50, "5,050 weights, over the limit of 5,000"),
        (linear_model.RidgeClassifier(), 2001, 2, "over the limit of 2,000 inputs: fit it on fewer"),
    ],
)
def test_a_model_that_is_too_wide_is_refused(model, columns, classes, message):
    X = np.random.default_rng(0).random((3 * classes, columns))
    with pytest.raises(InputError, match=message):
        from_model(model.fit(X, np.arange(len(X)) % classes))


def test_a_damaged_file_gives_a_message(tmp_path):
    X, y = table(0, 2, True, True)
    model, path, dice = fit("xgboost", X, y), tmp_path / "model", np.random.default_rng(0)
    model.save_model(tmp_path / "model.ubj")
    with pytest.raises(InputError, match="binary formats"):
        export(tmp_path / "model.ubj")
    for text in (model.get_booster()[:2].save_raw("json").decode(), fit("lightgbm", X, y).booster_.model_to_string(2)):
        path.write_text(text[:1500])
        blank = {"blank": np.nan} if text.startswith("{") else {}
        with pytest.raises(InputError, match="not a whole"):
            export(path)
        for place in dice.integers(0, 2200, 60):
            path.write_text(text[:place] + str(dice.choice(list("09-,e"))) + text[place + 1 :])
            try:
                assert export(path, **blank).program.results
            except InputError as error:
                assert "--trust" not in str(error) and "<learned>" not in str(error)


@pytest.mark.parametrize(
    "scaler",
    ["passthrough", preprocessing.StandardScaler(), preprocessing.MinMaxScaler(), preprocessing.RobustScaler()],
)
@pytest.mark.parametrize("kind", ["xgboost", "histogram", "linear"])
def test_a_table_of_32_bit_floats(kind, scaler):
    X, y = table(0, blanks=True)
    X, last = X.dropna(subset=ITEMS, how="all").astype("float32"), KINDS[kind][0](**KINDS[kind][2])
    assert_imported(make_pipeline(SimpleImputer(), scaler, last).fit(X, y[X.index]), X, X)


def test_a_column_of_booleans_beside_a_scale():
    X, y = table(0)
    X = X.assign(heavy=X.weight > 70, weight=70)
    assert_imported(fit("forest", X, y), X, X)
