import contextlib
import pickle
import re
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from rulescore import export, parse
from rulescore.errors import InputError
from rulescore.grammar.diagnostics import RuleError
from rulescore.learning.importing.distilling import distill
from rulescore.learning.importing.printed.from_printed import from_printed
from support.learning import ITEMS, outcomes, respondents, rule_lines, run

RPART = """n= 100

node), split, n, loss, yval, (yprob)
      * denotes terminal node

1) root 100 40 not ill (0.6000000 0.4000000)
  2) PHQ2< 1.5 50  5 not ill (0.9000000 0.1000000) *
  3) PHQ2>=1.5 50 15 ill (0.3000000 0.7000000)
    6) site=far north,east 20  8 not ill (0.6000000 0.4000000) *
    7) site=west 30  3 ill (0.1000000 0.9000000) *
"""
WEKA = """=== Classifier model (full training set) ===

J48 pruned tree
------------------

PHQ2 <= 1: no (50.0/5.0)
PHQ2 > 1
|   site = far north: no (20.0/8.0)
|   site = east: yes (0.0)
|   site = west
|   |   body mass <= 24.5: no (10.0)
|   |   body mass > 24.5: yes (20.0/1.0)

Number of Leaves  : \t5
"""


class Marker:
    """Loading it makes a file, which shows whether the pickle was run."""

    def __reduce__(self):
        return Path.touch, (Path("loaded"),)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("protocol", [0, 2, 5])
@pytest.mark.parametrize("name", ["model.pkl", "model.txt"])
def test_a_pickle_is_not_loaded_until_it_is_trusted(protocol, name):
    Path(name).write_bytes(pickle.dumps(Marker(), protocol))
    refused = run("export", name)
    assert refused.exit_code == 1 and "--trust" in refused.stderr and not Path("loaded").exists()
    assert "is not a fitted model" in run("export", name, "--trust").stderr and Path("loaded").exists()


def test_a_trusted_model_is_exported():
    rows = respondents()
    rows.to_csv("answers.csv", index=False)
    model = DecisionTreeClassifier(max_depth=5, random_state=0).fit(rows[[*ITEMS, "age"]], rows.diagnosis)
    joblib.dump(model, "tree.joblib", compress=3)
    done = run("export", "tree.joblib", "--trust", "--data", "answers.csv", "--fields", "age", "--scale", "age=0..120")
    assert outcomes(parse(done.stdout), rows) == model.predict(rows[[*ITEMS, "age"]]).tolist()
    assert not done.stderr and not re.search(r"[<>=] \d+\.\d", done.stdout)
    assert "--scale 0..3" in run("export", "tree.joblib", "--trust").stderr
    Path("cut.joblib").write_bytes(Path("tree.joblib").read_bytes()[:99])
    assert "could not be loaded" in run("export", "cut.joblib", "--trust").stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_tree_printed_by_rpart(encoding):
    Path("tree.txt").write_text(RPART.replace("  ", " \xa0"), encoding, newline="\r\n")
    rules = parse(run("export", "tree.txt", "--scale", "0..3", "--fields", "site").stdout)
    assert rule_lines(rules) == [
        'IF PHQ2 < 2 THEN "not ill"',
        'IF PHQ2 >= 2 AND site <> west THEN "not ill"',
        "IF PHQ2 >= 2 AND site = west THEN ill",
    ]
    assert "n = 20, purity 60.0%" in rules.text


def test_a_tree_printed_by_weka():
    assert rule_lines(from_printed(WEKA, instrument="phq9", fields=["site", "body mass"])) == [
        "IF PHQ2 < 2 THEN no",
        'IF PHQ2 >= 2 AND site = "far north" THEN no',
        "IF PHQ2 >= 2 AND site = east THEN yes",
        "IF PHQ2 >= 2 AND site = west AND `body mass` <= 24.5 THEN no",
        "IF PHQ2 >= 2 AND site = west AND `body mass` > 24.5 THEN yes",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("J48 pruned tree\n------------------\n: well (9.0/2.0)\n", ["ELSE well"]),
        ("n= 9\n\nnode), split, n, deviance, yval\n\n1) root 9 12.5 -1.5e-01 *\n", ["ELSE -0.15"]),
        ("a = x: 1 (3.0)\na != x: 0 (4.0)\n", None),
        (
            "REPTree\n============\n\na < 0.5 : 1.25 (3/0.1) [2/0.2]\na >= 0.5 : 4 (4/0) [1/0]\n",
            ["IF a < 0.5 THEN 1.25", "IF a >= 0.5 THEN 4"],
        ),
    ],
)
def test_other_printed_forms(text, expected):
    if expected is None:
        assert rule_lines(from_printed(text, domains={"a": "x, y, z"})) == ["IF a = x THEN 1", "IF a <> x THEN 0"]
        with pytest.raises(InputError, match="other levels"):
            from_printed(text)
    else:
        assert rule_lines(from_printed(text)) == expected


def test_a_level_that_the_print_does_not_place_is_not_guessed():
    domains = {"site": ["far north", "east", "west", "south"]}
    with pytest.raises(InputError, match="no branch for site = south"):
        from_printed(RPART, domains=domains)
    rules = from_printed(RPART, domains=domains, unseen_to_larger=True)
    assert rules.score({"PHQ2": 3, "site": "south"})["outcome"] == "ill"


@pytest.mark.parametrize(("text", "lines"), [(RPART, range(5, 10)), (WEKA, (5, 6, 9, 10, 11, 7, 8))])
def test_a_printed_tree_that_lost_a_line_is_refused(text, lines):
    for lost in lines:
        with pytest.raises(InputError):
            from_printed("\n".join(line for at, line in enumerate(text.split("\n")) if at != lost))


@settings(max_examples=400)
@given(
    st.sampled_from([RPART, WEKA]),
    st.integers(0, 330),
    st.integers(0, 12),
    st.text('0123456789 \n|:()<=>!,*.e-"`a', max_size=5),
)
def test_a_damaged_print_gives_rules_or_a_message_about_the_print(text, start, length, inserted):
    with contextlib.suppress(InputError):
        try:
            assert from_printed(text[:start] + inserted + text[start + length :]).program.results
        except RuleError as error:
            pytest.fail(str(error))


def test_a_forest_is_distilled():
    rows = respondents(1500)
    rows.to_csv("answers.csv", index=False)
    encode = make_column_transformer((OneHotEncoder(), ["sex"]), remainder=StandardScaler())
    forest = make_pipeline(encode, RandomForestClassifier(20, max_depth=4, random_state=0))
    joblib.dump(forest.fit(rows[[*ITEMS, "sex"]], rows.diagnosis), "forest.joblib")
    rules = parse(run("export", "forest.joblib", "answers.csv", "--trust", "--distill", "--fields", "sex").stdout)
    new = respondents(1500, seed=1)
    agreement = (forest.predict(new[[*ITEMS, "sex"]]) == outcomes(rules, new)).mean()
    stated = float(re.search(r"Held out \(30% of the rows\): agreement ([\d.]+)%", rules.text)[1]) / 100
    assert agreement > 0.9 and stated == pytest.approx(agreement, abs=0.03)


def test_a_model_of_a_number_is_distilled():
    X = respondents()[["PHQ1", "PHQ2"]].to_numpy()
    training = distill(LinearRegression().fit(X, X @ [1, 10]), X, names=["a", "b"], min_leaf=1)
    assert training.rules.score({"a": 1, "b": 2})["outcome"] == 21 and training.held_out.figures.rmse < 0.1


def test_distilling_takes_weights_and_clusters():
    rows = respondents().assign(w=lambda rows: 1 + 9 * (rows.PHQ3 > 1), home=np.arange(600) // 3)
    rows.to_csv("answers.csv", index=False)
    forest = RandomForestClassifier(10, random_state=0).fit(rows[ITEMS], rows.diagnosis)
    training = distill(forest, rows, max_depth=1, weight="w", cluster="home")
    held = ~np.isnan(training.held_out.results)
    assert set(rows.home[held]).isdisjoint(rows.home[~held])
    agrees = forest.predict(rows[ITEMS]) == outcomes(training.rules, rows)
    assert training.held_out.figures.accuracy == pytest.approx(np.average(agrees[held], weights=rows.w[held]))
    joblib.dump(forest, "forest.joblib")
    arguments = ["export", "forest.joblib", "answers.csv", "--trust", "--weight", "w"]
    assert "weighted by w" in run(*arguments, "--distill").stdout
    with pytest.raises(InputError, match="--weight goes with --distill"):
        export("forest.joblib", rows, trust=True, weight="w")
