import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar

from rulescore import parse
from rulescore.cli.main import main
from rulescore.errors import InputError
from rulescore.evaluation.accuracy.evaluate import evaluate
from rulescore.study.bands import parse_bands
from support.needs import shared_data

ITEMS = "ITEM q1, q2, q3: 0..3\n"
TREE = ITEMS + "DECIDE state: well, ill  IF q1 < 2 THEN well  IF q1 >= 2 AND q2 < 1 THEN well  ELSE ill"
FULL = ITEMS + "SCORE total = SUM(q1..q3)  DECIDE state IF total < 5 THEN well ELSE ill  ALERT risk IF q3 = 3"
BANK = ITEMS + "TRAIT t: GRADED\n" + "".join(f"q{n} SLOPE {4 - n} THRESHOLDS -1, 0, 1\n" for n in (1, 2, 3))


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    level = random.normal(size=400)
    frame = pd.DataFrame({f"q{n}": np.digitize(level + random.normal(size=400), [-1, 0.3, 1.3]) for n in (1, 2, 3)})
    return frame.assign(level=level, dx=np.where(level > 0.4, "ill", "well"), sex=random.choice(["f", "m"], 400))


def called_ill(frame):
    return (frame.q1 >= 2) & (frame.q2 >= 1)


@pytest.mark.parametrize(
    "file, data, options, table",
    [
        (
            "phq9_faro",
            "nhanes_phq9.csv",
            ["--items=DPQ*", "--bands=minimal,10,moderate,20,severe", "--missing=7,9"]
            + [f"--map=PHQ{n}=DPQ0{n}0" for n in (2, 4, 8, 9)],
            [[24_953, 3_507, 22], [285, 1_799, 330], [0, 95, 200]],
        ),
        (
            "gad7_faro",
            "gaming_gad7.csv",
            ["--against=gad7", "--merge=mild=minimal"],
            [[6_326, 794, 9], [115, 774, 115], [0, 169, 344]],
        ),
    ],
)
def test_the_published_rules_on_real_answers(file, data, options, table):
    found = json.loads(CliRunner().invoke(main, ["evaluate", file, str(shared_data(data)), *options, "--json"]).stdout)
    assert (found["confusion"], found["n"]) == (table, np.sum(table))
    assert found["accuracy"] == pytest.approx(np.trace(table) / np.sum(table))
    assert found["mean_questions"] == (3 if file == "phq9_faro" else 2)


def test_a_tree_against_a_diagnosis(frame):
    found, ill, called = evaluate(parse(TREE), frame, label="dx", prevalence=0.1), frame.dx == "ill", called_ill(frame)
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(ill, called))
    assert (found.positive, found.sensitivity, found.ppv) == ("ill", called[ill].mean(), ill[called].mean())
    assert found.mean_questions == pytest.approx(1 + (frame.q1 >= 2).mean())
    assert found.questions.item_use == {"q1": 1, "q2": (frame.q1 >= 2).mean()}
    assert [rule.n for rule in found.rules] == [(frame.q1 < 2).sum(), ((frame.q1 >= 2) & ~called).sum(), called.sum()]
    assert found.rules[0].rates.sensitivity.value == (frame.q1 < 2)[~ill].mean()
    assert found.bayes.p_positive == pytest.approx(0.1 * called[ill].mean() + 0.9 * called[~ill].mean())


def test_every_row_is_accounted_for():
    data = {
        "q1": [0, 3, None, 0, 0, 3, 2],
        "q2": [0, 3, 3, 8, None, 3, 0],
        "dx": ["well", "ill", "ill", "well", "well", None, "ill"],
    }
    found = evaluate(parse(TREE), data, label="dx")
    assert (found.rows, found.no_truth, found.no_result, found.invalid, found.n) == (7, 1, 2, 1, 4)
    assert (found.accuracy, found.accuracy_counting_no_result, found.no_result_by_class) == (0.75, 0.5, [1, 1])
    assert "(no result)" in found.to_html()


def test_nobody_with_a_result_gives_no_figure():
    found = evaluate([parse(TREE), parse(TREE)], {"q1": [None], "q2": [None], "dx": ["ill"]}, label="dx")
    assert [(one.n, one.no_result, one.accuracy) for one in found.evaluations] == [(0, 1, None)] * 2
    assert json.dumps(found.to_json(), allow_nan=False) and found.to_html()


def test_files_cutoffs_and_groups_side_by_side(frame):
    found = evaluate({"tree": parse(TREE), "full": parse(FULL)}, frame, label="dx", cutoffs="5,6", by="sex").to_json()
    total = frame.q1 + frame.q2 + frame.q3
    right = [called == (frame.dx == "ill") for called in (called_ill(frame), total >= 5, total >= 5, total >= 6)]
    assert [one["accuracy"] for one in found["evaluations"] + found["baselines"]] == [one.mean() for one in right]
    assert found["comparisons"][0]["mcnemar"]["p"] == pytest.approx(
        mcnemar(pd.crosstab(*right[:2]), exact=False).pvalue
    )
    assert found["groups"]["m"]["evaluations"][0]["accuracy"] == right[0][frame.sex == "m"].mean()


def test_a_score_against_a_diagnosis_gives_the_roc(frame):
    found = evaluate(parse(FULL), frame, label="dx", result="TOTAL")
    assert found.auc == pytest.approx(metrics.roc_auc_score(frame.dx == "ill", frame.q1 + frame.q2 + frame.q3))
    bands = evaluate(parse(ITEMS + "SCORE s = q1"), frame, bands="a,3,b,6,c").roc
    assert list(bands) == ["b or above", "c"]
    assert bands["c"].auc == pytest.approx(metrics.roc_auc_score(frame.q1 + frame.q2 + frame.q3 >= 6, frame.q1))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_score_is_cut_on_the_side_of_the_condition_and_alike_in_every_group(frame, sign):
    frame = frame.assign(q3=np.where(frame.sex == "f", 3, 0))  # So each sex has another best cut-off.
    rules, total = parse(f"{ITEMS} SCORE s = {sign} * SUM(q1..q3)"), frame.q1 + frame.q2 + frame.q3
    found = evaluate(rules, frame, label="dx", by="sex", prevalence=0.1)
    false, true, cuts = metrics.roc_curve(frame.dx == "ill", total, drop_intermediate=False)
    best, curve = cuts[np.argmax(true - false)], found.roc["ill"]
    assert (curve.best_cutoff, curve.at_or_below) == (sign * best, sign < 0)
    assert found.auc == pytest.approx(metrics.roc_auc_score(frame.dx == "ill", sign * total))
    assert metrics.auc(*curve.curve()) == pytest.approx(found.auc)
    assert f"at or {'below' if sign < 0 else 'above'} one is positive" in found.to_html()
    for sex, group in found.data_sets[0].groups.items():
        cases = total[(frame.sex == sex) & (frame.dx == "ill")]
        assert group.evaluations[0].bayes.sensitivity == pytest.approx((cases >= best).mean())


def test_a_cutoff_on_a_scale_of_well_being_calls_low_sums_positive(frame):
    rules, total = parse(ITEMS + "SCORE s = 9 - q1 - q2 - q3"), 9 - frame.q1 - frame.q2 - frame.q3
    (baseline,) = evaluate(rules, frame, label="dx", cutoffs=4).data_sets[0].whole.baselines
    assert (baseline.file, baseline.sensitivity) == ("sum <= 4", pytest.approx((total[frame.dx == "ill"] <= 4).mean()))
    coded = frame.assign(dx=1 + (frame.dx == "ill"))
    assert "Lower results go with 2 here" in evaluate(rules, coded, label="dx").to_html()


def test_numbers_against_a_number(frame):
    files = [parse(ITEMS + "SCORE s = q1 / 2"), parse(ITEMS + "IF q1 < 2 THEN -0.5 ELSE 0.75")]
    errors = [frame.q1 / 2 - frame.level, np.where(frame.q1 < 2, -0.5, 0.75) - frame.level]
    found = evaluate(files, frame, label="level")
    assert [one.mae for one in found.evaluations] == pytest.approx([error.abs().mean() for error in errors])
    expected = stats.wilcoxon(errors[0] ** 2, errors[1] ** 2).pvalue
    assert found.data_sets[0].whole.comparisons[0].wilcoxon.p == pytest.approx(expected)


def test_an_adaptive_test_against_its_whole_bank(frame):
    found = evaluate(parse(BANK + "CHOOSE BY INFORMATION UNTIL 1 ASKED"), frame)
    rules, records = parse(BANK), frame.to_dict("records")
    whole, short = np.array([[rules.score(one)["t"], rules.score({"q1": one["q1"]})["t"]] for one in records]).T
    assert (found.mean_questions, found.questions.item_use) == (1, {"q1": 1})
    assert (found.r, found.rmse) == pytest.approx(
        (np.corrcoef(whole, short)[0, 1], np.mean((whole - short) ** 2) ** 0.5)
    )
    assert found.mean_se == pytest.approx(np.mean([rules.score({"q1": one["q1"]})["t_se"] for one in records]))


def test_alerts_that_a_short_form_drops_are_counted(frame):
    assert evaluate(parse(TREE), frame, against=parse(FULL)).alerts["risk"].missed == (frame.q3 == 3).sum()
    assert evaluate(parse(FULL), frame, against=parse(FULL)).alerts["risk"].missed == 0


@pytest.mark.parametrize(
    "rules, spelling, options",
    [
        (TREE, {"ill": " ILL", "well": "Well"}, {}),
        (TREE, {"ill": "case", "well": "other"}, {"positive": "case,ill"}),
        (TREE, {"ill": 2, "well": 1}, {"merge": {1: "well", 2: "ill"}}),
        (TREE.replace("well", "0").replace("ill", "1"), {"ill": 1, "well": 0}, {}),
        (TREE.replace("well", "0").replace("ill", "1"), {"ill": "yes", "well": "no"}, {"positive": "yes"}),
        (TREE.replace("well", "negative").replace("ill", "positive"), {"ill": True, "well": False}, {}),
        (ITEMS + "ALERT a IF q1 >= 2 AND q2 >= 1", {"ill": 1, "well": 0}, {}),
        (ITEMS + "ALERT a IF q1 >= 2 AND q2 >= 1", {"ill": "depressed", "well": "not depressed"}, {}),
        (ITEMS + "ALERT a IF q1 >= 2 AND q2 >= 1", {"ill": 1, "well": 2}, {"positive": 1}),
    ],
)
def test_outcomes_meet_the_truth_however_it_is_spelt(frame, rules, spelling, options):
    found = evaluate(parse(rules), frame.assign(dx=frame.dx.map(spelling)), label="dx", **options)
    assert found.sensitivity == called_ill(frame)[frame.dx == "ill"].mean()
    assert found.specificity == (~called_ill(frame))[frame.dx == "well"].mean()


def test_one_and_two_are_not_guessed_to_be_no_and_yes(frame):
    coded = frame.assign(dx=frame.dx.map({"ill": 1, "well": 2}))
    with pytest.raises(InputError, match="--positive"):
        evaluate(parse(ITEMS + "ALERT a IF q1 >= 2"), coded, label="dx")
    with pytest.raises(InputError, match="--positive"):
        evaluate(parse(ITEMS + "SCORE s = q1"), coded, label="dx", cutoffs=5)


@pytest.mark.parametrize(
    "rules, options, message",
    [
        (TREE, {}, "give one truth"),
        (TREE, {"label": "sex"}, "gives well, ill where sex has f, m"),
        (FULL.replace("ill", "il"), {"label": "dx"}, "gives il where dx has ill"),
        (TREE + " ALERT risk IF q3 = 3", {"bands": "low,5,high"}, "gives well, ill where"),
        (TREE, {"label": "level"}, "needs classes"),
        (TREE, {"label": "dx", "result": "stat"}, "did you mean state"),
        (TREE, {"label": "dx", "positive": "sick"}, "--positive names sick"),
        (TREE, {"label": "dx", "merge": "sick=ill"}, "--merge takes"),
        (TREE, {"label": "dx", "cutoffs": "ten"}, "--cutoff takes numbers"),
        (TREE, {"label": "dx", "where": "q1 > 5"}, "no rows that --where takes"),
        (TREE, {"label": "dx", "map": "q11=q2"}, "q11"),
        (TREE, {"bands": "well,10,ill"}, "cannot reach 10"),
        (TREE.replace(", q3", ""), {"bands": "well,3,ill"}, "also has q3"),
        (ITEMS + "SCORE s = q1", {"label": "level", "prevalence": 0.1}, "--prevalence needs a condition"),
    ],
)
def test_what_would_mislead_is_refused(frame, rules, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(parse(rules), frame, **options)


@pytest.mark.parametrize(
    "spelling, odd, message, fix",
    [
        ({"ill": 1, "well": 0}, 9, '--where "dx <> 9"', {"where": "dx <> 9"}),
        ({"ill": "yes", "well": "no"}, "NA", "--missing NA", {"missing": "NA"}),
        ({"ill": "yes", "well": "no"}, "yes.", "has no, yes, yes.", {"where": 'dx <> "yes."'}),
    ],
)
def test_an_odd_value_in_the_truth_is_not_taken_for_a_class(frame, spelling, odd, message, fix):
    rules = parse(FULL.replace("well", "negative").replace("ill", "positive"))
    frame = frame.assign(dx=[odd, *frame.dx.map(spelling)[1:]])
    with pytest.raises(InputError, match=message):
        evaluate(rules, frame, label="dx")
    found = evaluate(rules, frame, label="dx", **fix)
    assert (found.result, found.n) == ("state", 399)


def test_an_item_that_the_file_leaves_out_is_read_on_its_scale():
    rules = parse("ITEM q1: 0..3 MISSING 9  IF q1 < 2 THEN low ELSE high")
    found = evaluate(rules, {"q1": [0, 0, 3], "q2": [0, 9, 3]}, bands="low,4,high", items="q1,q2")
    assert (found.n, found.no_truth, found.accuracy) == (2, 1, 1)


def test_an_item_on_a_longer_scale_still_counts_in_the_sum():
    rules = parse("ITEM q1: 0..3  IF q1 < 2 THEN low ELSE high")
    found = evaluate(rules, {"q1": [0, 1, 2, 3, 0], "q2": [1, 2, 3, 4, 5]}, bands="low,4,high", items="q1,q2")
    assert (found.n, found.accuracy) == (5, 0.8)


def test_a_cut_starts_the_upper_band():
    assert parse_bands("a,0.8,b,10,c").classify([0, 0.1 + 0.7, 9.9, 10, np.nan]).tolist() == [0, 1, 1, 2, -1]


@pytest.mark.parametrize("bands", ["", "a", "a,1", "a,b,c", "a,2,b,1,c", "a,1,A", "a,nan,b", "a,1,"])
def test_bad_bands_are_refused(bands):
    with pytest.raises(InputError, match="--bands"):
        parse_bands(bands)


def test_data_sets_with_their_own_column_names(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tree.rules").write_text(TREE)
    frame[:100].to_csv("a.csv", index=False)
    frame[100:].rename(columns={"q1": "first"}).to_csv("b.csv", index=False)
    found = json.loads(
        CliRunner().invoke(main, "evaluate tree.rules a.csv b.csv --label dx --map q1=first --json").stdout
    )
    right = called_ill(frame) == (frame.dx == "ill")
    assert [one["accuracy"] for one in found["data_sets"]] == [right[:100].mean(), right[100:].mean()]


def test_an_adaptive_test_beside_trees(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bank.rules").write_text(BANK)
    frame.to_csv("a.csv", index=False)
    ran = CliRunner().invoke(main, "evaluate bank.rules a.csv --beside-trees --lengths 2 --fields sex")
    assert ran.exit_code == 0 and "tree" in ran.stdout.lower() and "RMSE" in ran.stdout
    for misuse in ("--beside-trees --label dx", "--lengths 2", "--beside-trees --lengths two"):
        assert CliRunner().invoke(main, f"evaluate bank.rules a.csv {misuse}").exit_code == 2
