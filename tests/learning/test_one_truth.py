"""Every learning command takes the same truth from a file, reads a label alike, and refuses a misnamed output."""

import numpy as np
import pandas as pd
import pytest

import rulescore
from rulescore.compiler.analysis.tree import decision_tree
from rulescore.documents.document import Tree
from rulescore.errors import InputError
from support.learning import BANDS, respondents, rule_lines, run

TWO_SCALES = rulescore.parse("""
ITEM D1, D2, D3, D4, A1, A2: 0..3
SCORE dep = 2 * SUM(D1, D2, 3 - D3, 3 - D4)
SCORE anx = SUM(A1, A2)
DECIDE dep_band: mild, severe
IF dep < 20 THEN mild
ELSE severe
DECIDE anx_band: calm, anxious
IF 2 * A1 - A2 < 2 THEN calm
ELSE anxious
""")
ROWS = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (1200, 6)), columns=["D1", "D2", "D3", "D4", "A1", "A2"])
HIGH = 2 * (ROWS.D1 + ROWS.D2 + 6 - ROWS.D3 - ROWS.D4) >= 14
EXACT = {"min_leaf": 1, "min_split": 2, "cp": 0, "prune": "none"}


@pytest.mark.parametrize("result", ["dep", "dep_band"])
def test_bands_are_of_the_result_s_own_score(result):
    options = {"result": result, "bands": "low,14,high"}
    trained = rulescore.train(ROWS, instrument=TWO_SCALES, **options, **EXACT)
    stable = rulescore.stability(ROWS, instrument=TWO_SCALES, resamples=1, **options, **EXACT)
    short = rulescore.shorten(TWO_SCALES, ROWS, exact=True, **options)
    assert [sum(row) for row in trained.held_out.figures.confusion] == [(~HIGH).sum(), HIGH.sum()]
    assert [one.name for one in trained.rules.program.declared] == ["D1", "D2", "D3", "D4"]
    assert ((trained.rules.score_table(ROWS)[result] == "high") == HIGH).all()
    assert ((stable.tree.score_table(ROWS)[result] == "high") == HIGH).mean() > 0.98
    assert ((short.rules.score_table(ROWS)["outcome"] == "high") == HIGH).all()


def test_named_items_keep_the_instrument_s_keys():
    trained = rulescore.train(ROWS, instrument=TWO_SCALES, items="D1,D3", bands="low,4,high", folds=0, **EXACT)
    assert ((trained.rules.score_table(ROWS)["outcome"] == "high") == (ROWS.D1 + 3 - ROWS.D3 >= 4)).all()


def test_bands_of_a_decision_with_no_score_are_of_its_own_sum():
    trained = rulescore.train(ROWS, instrument=TWO_SCALES, result="anx_band", bands="low,3,high", folds=0, **EXACT)
    assert ((trained.rules.score_table(ROWS)["anx_band"] == "high") == (2 * ROWS.A1 - ROWS.A2 >= 3)).all()


def test_bands_of_several_scales_need_a_result():
    with pytest.raises(InputError, match="--result"):
        rulescore.train(ROWS, instrument=rulescore.parse(TWO_SCALES.text.partition("DECIDE")[0]), bands="low,3,high")


@pytest.mark.parametrize("command", ["train", "stability", "shorten", "calibrate"])
@pytest.mark.parametrize("code, classes", [("9", ("0", "1")), ("N/A", ("no", "yes"))])
def test_a_label_s_code_for_no_answer_is_never_a_class(tmp_path, command, code, classes):
    rows = respondents(400)
    rows["dx"] = np.where(np.arange(400) < 25, code, np.where(rows.PHQ1 > 0, classes[1], classes[0]))
    rows.to_csv(data := tmp_path / "answers.csv", index=False)
    arguments = ["phq9", data] if command == "shorten" else [data, "--instrument", "phq9"]
    done = run(command, *arguments, "--diagnosis" if command == "calibrate" else "--label", "dx")
    assert done.exit_code and f"dx holds {code}" in done.stderr


def test_no_rule_text_goes_into_a_file_named_as_something_else(tmp_path):
    respondents(300).to_csv(data := tmp_path / "answers.csv", index=False)
    page, learn = tmp_path / "x.html", [data, "--instrument", "phq9", "--bands", BANDS]
    for arguments in (
        ["train", *learn, "--report", tmp_path / "report.html", "-o", page],
        ["train", *learn, "-o", tmp_path / "x.json"],
        ["train", *learn, "--report", tmp_path / "x.rules"],
        ["stability", *learn, "--tree", page],
        ["shorten", "phq9", "--exact", "-o", tmp_path / "x.htm"],
        ["calibrate", data, "--instrument", "phq9", "-o", tmp_path / "x.png"],
        ["export", data, "-o", page],
    ):
        assert run(*arguments).exit_code == 2 and list(tmp_path.iterdir()) == [data], arguments
    done = run("calibrate", data, "--instrument", "phq9", "-o", page)
    assert "<table" in page.read_text() and "TRAIT" not in page.read_text()
    assert len(rulescore.parse(done.stdout).program.traits[0].items) == 9


def test_a_drawing_s_counts_are_right_when_a_path_splits_twice_on_one_item():
    rows = pd.DataFrame({"q": np.repeat([0, 1, 2, 3], [111, 222, 333, 444]), "r": np.arange(1110) % 2})
    rows["y"] = np.where((rows.q == 1) | ((rows.q == 3) & (rows.r == 1)), "yes", "no")
    for found in (
        rulescore.train(rows, items="q,r", label="y", folds=0),
        rulescore.stability(rows, items="q,r", label="y", resamples=2, prune="none"),
    ):
        [tree] = [block for block in found.document().blocks if isinstance(block, Tree)]
        nodes = list(decision_tree(tree.program, tree.decision).walk())
        counts = tree.count([node.reached for node in nodes if node.rule])[0].tolist()
        tests = [line[3:].partition(" THEN")[0] for line in rule_lines(getattr(found, "tree", found.rules))]
        leaves = [rows.query(test.replace(" AND ", " and ").replace(" = ", " == ")).y for test in tests]
        assert len(leaves) > 4 and sum(map(len, leaves)) == len(rows)
        assert sorted(counts) == sorted([(y == "no").sum(), (y == "yes").sum()] for y in leaves)


@pytest.mark.parametrize("name", ["train", "stability", "shorten", "calibrate", "compare_with_trees", "export"])
def test_a_misspelt_keyword_is_refused(name):
    with pytest.raises(TypeError, match="lable"):
        getattr(rulescore, name)("phq9", *[ROWS] * (name == "compare_with_trees"), lable="x")
