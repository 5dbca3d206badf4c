"""Prints of `export_text`, partykit and the tree package, and prints behind comment marks.

The R prints have the layout of partykit 1.2 and tree 1.0, and invented numbers.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text

from rulescore import InputError, from_printed, parse
from support.learning import ITEMS, outcomes, respondents, rule_lines, run

CTREE = """
Model formula:
mood ~ naps + site

Fitted party:
[1] root
|   [2] naps <= 2: calm (n = 50, err = 10.0%)
|   [3] naps > 2
|   |   [4] site in east, far north: calm (n = 10, err = 40.0%)
|   |   [5] site in west: very tense (n = 20, err = 5.0%)

Number of inner nodes:    2
Number of terminal nodes: 3
"""
TREE = """node), split, n, deviance, yval, (yprob)
      * denotes terminal node

1) root 80 105.90 calm ( 0.62500 0.37500 )
  2) naps < 3 50  32.51 calm ( 0.90000 0.10000 ) *
  3) naps > 3 30  27.03 very tense ( 0.16667 0.83333 )
    6) site: east,far north 10  13.46 calm ( 0.60000 0.40000 ) *
    7) site: west 20   7.94 very tense ( 0.05000 0.95000 ) *
"""
RPART = """node), split, n, loss, yval, (yprob)
1) root 80 30 calm (0.625 0.375)
  2) naps< 2.5 50 5 calm (0.9 0.1) *
  3) naps>=2.5 30 5 very tense (0.2 0.8)
    6) site=east,far north 10 4 calm (0.6 0.4) *
    7) site=west 20 1 very tense (0.05 0.95) *
"""
WEKA = """naps <= 2: calm (50.0/5.0)
naps > 2
|   site = east: calm (5.0/2.0)
|   site = far north: calm (5.0/2.0)
|   site = west: very tense (20.0/1.0)
"""


@pytest.mark.parametrize("mark", ["", "    ", "# ", "#", "    ## ", "#> ", "#' ", "> ", "\t// "])
@pytest.mark.parametrize("text", [CTREE, TREE, RPART, WEKA], ids=["partykit", "tree", "rpart", "Weka"])
def test_each_program_s_print_behind_any_mark(text, mark):
    marked = "\n".join(mark + line for line in text.split("\n"))
    assert rule_lines(from_printed(marked, domains={"naps": "0..9"})) == [
        "IF naps < 3 THEN calm",
        "IF naps >= 3 AND site <> west THEN calm",
        'IF naps >= 3 AND site = west THEN "very tense"',
    ]


@pytest.mark.parametrize(
    "text",
    [
        "node), split, n, deviance, yval\n1) root 8 20 2.4\n  2) naps < 2 5 4 1.5 *\n  3) naps > 2 3 3 4.0 *",
        "[1] root\n|   [2] naps < 2: 1.500 (n = 5, err = 4.0)\n|   [3] naps >= 2: 4.000 (n = 3, err = 3.0)",
    ],
)
def test_trees_of_numbers(text):
    assert rule_lines(from_printed(text)) == ["IF naps < 2 THEN 1.5", "IF naps >= 2 THEN 4"]


@pytest.mark.parametrize("settings", [{}, {"show_weights": True}, {"spacing": 1}])
@pytest.mark.parametrize("label", ["diagnosis", "PHQ9"])
def test_export_text_equals_the_tree(settings, label):
    rows = respondents()
    X = rows[[*ITEMS[:8], "age"]]
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, rows[label])
    text = export_text(model, **settings)
    for printed in (text, "\n".join(f"## {line}" for line in text.splitlines())):
        assert outcomes(from_printed(printed, X, names=list(X)), X) == model.predict(X).tolist()


@pytest.mark.filterwarnings("ignore:The cuts on")
@pytest.mark.parametrize("decimals", [0, 2, 6, 10, 20])
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_no_answer_goes_the_wrong_way_at_a_rounded_cut(decimals, splitter):
    dice = np.random.default_rng(0)
    X = pd.DataFrame({"x": dice.normal(0, 2, 300), "bmi": dice.normal(27, 4, 300).round(1), "a": np.arange(300) % 4})
    model = DecisionTreeClassifier(max_depth=5, splitter=splitter, random_state=0).fit(X, dice.integers(0, 9, 300))
    rules = from_printed(export_text(model, feature_names=list(X), decimals=decimals), domains={"a": "0..3"})
    beside = [X]
    for node in np.flatnonzero(np.isin(model.tree_.feature, [0, 1])):
        row, cut = X[model.decision_path(X).toarray()[:, node] > 0].head(1), model.tree_.threshold[node]
        near = [cut + sign * 10.0**-power for sign in (-1, 0, 1) for power in range(1, 12)] + [round(cut, 1)]
        beside += [row.assign(**{X.columns[model.tree_.feature[node]]: answer}) for answer in near]
    rows = pd.concat(beside, ignore_index=True)
    ours = rules.score_table(rows)["outcome"]
    assert list(ours.dropna()) == list(model.predict(rows)[ours.notna()])
    assert ours[:300].notna().mean() > (0.9 if decimals else 0)
    assert ours.notna().all() or decimals < 20


def test_export_text_s_hints_are_right():
    X = pd.DataFrame({"x": np.linspace(0, 1, 40) ** 2})
    model = DecisionTreeRegressor(max_depth=3).fit(X, X.x * 8)
    with pytest.warns(UserWarning, match="decimals=20"):
        from_printed(export_text(model))
    rules = from_printed(export_text(model, feature_names=["x"], decimals=20))
    assert "near_cut" not in rules.text and outcomes(rules, X) == pytest.approx(model.predict(X))
    with pytest.raises(InputError, match="max_depth=1000"):
        from_printed(export_text(model, max_depth=1))


def rpart_cut(cut, shares="0.6250000 0.3750000"):
    return f"""node), split, n, loss, yval, (yprob)
1) root 80 30 calm ({shares})
  2) x< {cut} 50 5 calm ({shares}) *
  3) x>={cut} 30 5 tense ({shares}) *"""


@pytest.mark.filterwarnings("ignore:The cuts on")
@pytest.mark.parametrize(
    ("text", "calm", "unknown", "tense"),
    [
        (rpart_cut("0.3333333"), 0.3333332, [0.33333331, 0.33333328], 0.3333334),
        (rpart_cut("27.3", "0.9 0.1"), 27.2999999, [], 27.3),
        ("x < 45 : calm (5/0)\nx >= 45 : tense (5/0)", 44, [44.998, 45.002], 45),
        ("x < 0 : calm (5/0)\nx >= 0 : tense (5/0)", -1, [0], 1),
        (rpart_cut("27.3"), 27.2999999, [], 27.3),
        (rpart_cut("27.3", "0.625 0.375"), 27.2, [27.27, 27.3, 27.34], 27.4),
        (rpart_cut("1230", "0.625 0.375"), 1220, [1226, 1234], 1240),
        (rpart_cut("5.98e+06", "0.625 0.375"), 5970000, [5976000, 5984000], 5990000),
        (rpart_cut("0.33333333333333331"), 0.3333333333333332, [], 1 / 3),
        ("x <= 0.333333: calm (5.0)\nx > 0.333333: tense (5.0)", 0.33333, [1 / 3], 0.33334),
        ("x <= 27.3: calm (5.0)\nx > 27.3: tense (5.0)", 27.3, [], 27.3000001),
        ("x < 0.12 : calm (5/0)\nx >= 0.12 : tense (5/0)", 0.11, [0.118, 0.124], 0.13),
        (
            "[1] root\n|   [2] x <= 0.66667: calm (n = 5, err = 0.0%)\n|   [3] x > 0.66667: tense (n = 5, err = 0.0%)",
            0.6666,
            [0.666668],
            0.6667,
        ),
    ],
)
def test_an_answer_within_a_cut_s_rounding_gets_no_result(text, calm, unknown, tense):
    found = [from_printed(text).score({"x": answer})["outcome"] for answer in (calm, *unknown, tense)]
    assert found == ["calm", *[None] * len(unknown), "tense"]


def test_the_training_table_has_the_digits_of_a_cut_that_is_one_of_its_values():
    rules = from_printed("x <= 0.333333: calm (5.0)\nx > 0.333333: tense (5.0)", {"x": [0, 1 / 3, 2 / 3]})
    assert [rules.score({"x": answer})["outcome"] for answer in (1 / 3, 0.3333334)] == ["calm", "tense"]


def test_a_print_that_lost_a_line_is_refused():
    text = export_text(DecisionTreeClassifier().fit([[0], [1], [2]], list("xyz")))
    for whole, lines in ((text, range(7)), (CTREE, range(5, 10)), (TREE, range(3, 8))):
        for lost in lines:
            with pytest.raises(InputError):
                from_printed("\n".join(line for at, line in enumerate(whole.split("\n")) if at != lost))


@pytest.mark.parametrize(
    "text", ["a,b\n1,2\n", "class\nof 1999\n", '{"trees": []}', "booster[0]:\n0:[f0<1] yes=1,no=2\n"]
)
def test_text_never_draws_advice_about_pickles(text, tmp_path):
    (tmp_path / "model.txt").write_text(text)
    for trust in ([], ["--trust"]):
        done = run("export", tmp_path / "model.txt", *trust)
        assert done.exit_code == 1 and "is text" in done.stderr
        assert "pickle" not in done.stderr.replace(str(tmp_path), "") and "--trust" not in done.stderr
    (tmp_path / "model.txt").write_text(
        "|--- naps <= 2.50\n|   |--- class: calm\n|--- naps >  2.50\n|   |--- class: tense\n"
    )
    assert parse(run("export", tmp_path / "model.txt").stdout).score({"naps": 3})["outcome"] == "tense"
