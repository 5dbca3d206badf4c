"""Every command bands the same score, and judges a file on the answers that it asks for."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rulescore import describe, evaluate, invariance, parse, report, shorten
from rulescore.errors import InputError
from rulescore.responses.formats.reading import read_table
from rulescore.study.splits import assign_folds, hold_out
from rulescore.study.study import Study

ITEMS = "ITEM q1, q2, q3, q4: 0..3\n"
KEYED = ITEMS + "SCORE total = SUM(q1, q2, 3 - q3, 3 - q4)\n"
TREE = ITEMS + "IF q1 < 2 THEN low ELSE high"
SUBSCALES = ITEMS + "SCORE worry = q1 + q2  SCORE gloom = 6 - q3 - q4\n"
GATED = "ITEM q1, q2: 0..3  ASK q1  ASK q2 WHEN q1 > 0 OTHERWISE 0\n"
FIVE = "minimal,3,mild,5,moderate,8,marked,10,severe"
BANK = (
    ITEMS
    + "TRAIT t: GRADED\n"
    + "".join(f"q{n} SLOPE {5 - n} THRESHOLDS -1, 0, 1\n" for n in (1, 2, 3, 4))
    + "CHOOSE BY INFORMATION UNTIL 1 ASKED\nDECIDE band IF t >= 0.3 THEN high ELSE low\nALERT risk IF q1 = 2"
)


def shares_right(page):
    return re.findall(r'"number">([\d.]+% of \d+)<', page)


@pytest.fixture(scope="module")
def frame():
    """q3 and q4 are worded the other way round."""
    random = np.random.default_rng(0)
    level = random.normal(size=600)
    signs = {"q1": 1, "q2": 1, "q3": -1, "q4": -1}
    answers = {name: np.digitize(sign * level + random.normal(size=600), [-1, 0, 1]) for name, sign in signs.items()}
    return pd.DataFrame(answers).assign(sex=random.choice(["f", "m"], 600))


def keyed(frame):
    return frame[["q1", "q2"]].join(3 - frame[["q3", "q4"]])


def alpha(items):
    return items.shape[1] / (items.shape[1] - 1) * (1 - items.var().sum() / items.sum(axis=1).var())


@pytest.mark.parametrize(
    "rules, options",
    [
        (KEYED + "IF q1 < 2 THEN low ELSE high", {}),
        (KEYED + "IF q1 < 2 THEN low ELSE high", {"items": "q1..q4"}),
        (TREE, {"against": parse(KEYED)}),
        (TREE, {"against": parse(KEYED + "SCORE other = q1"), "against_result": "total"}),
    ],
)
def test_bands_cut_the_files_own_score(frame, rules, options):
    right = (keyed(frame).sum(axis=1) >= 6) == (frame.q1 >= 2)
    assert evaluate(parse(rules), frame, bands="low,6,high", **options).accuracy == right.mean()
    page = report(parse(rules), frame, bands="low,6,high", **options)
    assert shares_right(page)[0] == f"{right[frame.q1 < 2].mean():.1%} of {(frame.q1 < 2).sum()}"


def test_evaluate_agrees_with_shorten_on_a_reverse_keyed_scale(frame):
    short = shorten(parse(KEYED), bands="low,6,high", exact=True).rules
    found = evaluate(short, frame, bands="low,6,high")
    high = int((keyed(frame).sum(axis=1) >= 6).sum())
    assert found.confusion == [[600 - high, 0], [0, high]]


def test_a_subscale_is_banded_and_cut_off_alone(frame):
    rules = parse(SUBSCALES + "DECIDE a IF worry < 3 THEN low ELSE high  DECIDE b IF gloom < 4 THEN low ELSE high")
    gloom = 6 - frame.q3 - frame.q4
    found = evaluate(rules, frame, bands="low,3,high", result="b", cutoffs=5).to_json()
    assert found["accuracy"] == (gloom != 3).mean()
    assert (found["baselines"][0]["accuracy"], found["baselines"][0]["mean_questions"]) == (
        (~gloom.isin([3, 4])).mean(),
        2,
    )


@pytest.mark.parametrize(
    "rules, options, message",
    [
        (TREE, {}, "q1, q2, q3, q4 fall as the others rise"),
        ("ITEM q1, q3: 0..3  IF q1 + (3 - q3) < 3 THEN low ELSE high", {"items": "q1..q4"}, "how q2, q4 count"),
        (TREE, {"against": parse(SUBSCALES)}, "worry, gloom: name one with --against-result"),
        (TREE, {"against": parse(TREE)}, "--bands cuts a number"),
    ],
)
def test_a_score_is_not_guessed(frame, rules, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(parse(rules), frame, bands="low,6,high", **options)


def test_alpha_follows_the_files_keys(frame):
    found = describe(frame, instrument=parse(KEYED))
    assert (found.alpha, found.total_mean) == pytest.approx((alpha(keyed(frame)), keyed(frame).sum(axis=1).mean()))
    assert (found.reversed, found.items["q3"].mean) == (["q3", "q4"], frame.q3.mean())
    assert min(invariance(frame, instrument=parse(KEYED)).loadings.values()) > 0.5


def test_a_factor_is_fitted_to_one_scale(frame):
    rules = ITEMS + "SCORE worry = q1 + q2 + 3 - q3  ALERT low IF q4 = 0\n"
    assert list(invariance(frame, instrument=parse(rules)).loadings) == ["q1", "q2", "q3"]
    two = parse(rules + "SCORE gloom = 6 - q3 - q4")
    with pytest.raises(InputError, match=r"several scales \(worry, gloom\).*--result worry,"):
        invariance(frame, instrument=two)
    assert list(invariance(frame, instrument=two, result="worry").loadings) == ["q1", "q2", "q3"]


def test_each_subscale_has_its_own_alpha(frame):
    found = describe(frame, instrument=parse(SUBSCALES), by="sex")
    expected = {"worry": alpha(frame[["q1", "q2"]]), "gloom": alpha(frame[["q3", "q4"]])}
    assert {name: scale.alpha for name, scale in found.scales.items()} == pytest.approx(expected)
    assert (found.alpha, found.items["q1"].rest_r) == (None, pytest.approx(frame.q1.corr(frame.q2)))
    gloom = 6 - frame.q3 - frame.q4
    test = stats.ttest_ind(gloom[frame.sex == "m"], gloom[frame.sex == "f"], equal_var=False)
    assert (found.differences[-1].scale, found.differences[-1].mean.statistic) == ("gloom", pytest.approx(test[0]))
    assert "(gloom)" in found.to_html()
    assert describe(frame, instrument=parse(SUBSCALES), result="gloom").alpha == pytest.approx(expected["gloom"])


@pytest.mark.parametrize(
    "score, items", [("SCORE total = q1 + q2\n", ()), ("ALERT risk IF q2 = 3\n", ()), ("", "q1,q2")]
)
def test_rows_that_otherwise_fills_have_a_truth(score, items):
    data = {"q1": [0, 0, 1, 3, 2], "q2": [None, None, 3, 3, None]}
    found = evaluate(parse(GATED + score + "IF q1 < 2 THEN low ELSE high"), data, bands="low,4,high", items=items)
    assert (found.no_truth, found.confusion) == (1, [[2, 0], [1, 1]])


@pytest.mark.parametrize("classes, odd, message", [((0, 1), 9, "dx <> 9"), (("no", "yes"), "NA", "--missing NA")])
def test_the_report_refuses_a_label_that_means_no_answer(frame, classes, odd, message):
    data = frame.assign(dx=[odd, *np.where(frame.q2[1:] < 2, *classes).tolist()])
    with pytest.raises(InputError, match=message):
        report(parse(ITEMS + "IF q1 < 2 THEN negative ELSE positive"), data, label="dx")


def test_an_adaptive_test_is_counted_on_what_it_asks(frame):
    rules, data = parse(BANK), frame.assign(dx=np.where(frame.q2 >= 2, "high", "low"))
    high = np.array([rules.score({"q1": answer})["band"] == "high" for answer in range(4)])[frame.q1]
    whole_bank = [rules.score(row)["band"] == "high" for row in frame.to_dict("records")]
    assert high.sum() != sum(whole_bank)
    found = evaluate(rules, data, label="dx")
    assert [rule.n for rule in found.rules] == [high.sum(), (~high).sum()]
    assert found.rules[0].rates.sensitivity.value == found.sensitivity == high[data.dx == "high"].mean()
    counts = re.search(r'<td>high</td><td class="number">(\d+)</td><td class="number">(\d+)<', report(rules, data))
    assert [*map(int, counts.groups())] == [high.sum(), (high & (frame.q1 == 2)).sum()]


def three_outcomes(first, second):
    return parse(KEYED + f"IF total < {first} THEN minimal ELSE IF total < {second} THEN moderate ELSE severe")


def test_bands_that_nest_are_merged(frame):
    sizes = np.bincount(np.digitize(keyed(frame).sum(axis=1), [5, 10]))
    found = evaluate(three_outcomes(5, 10), frame, bands=FIVE)
    assert found.confusion == np.diag(sizes).tolist() and "mild=minimal, marked=moderate" in found.notes[0]
    assert evaluate(three_outcomes(3, 10), frame, bands=FIVE).accuracy == 1
    assert shares_right(report(three_outcomes(5, 10), frame, bands=FIVE)) == [f"100.0% of {size}" for size in sizes]


@pytest.mark.parametrize("command", [evaluate, report])
def test_bands_that_do_not_nest_need_merge(frame, command):
    with pytest.raises(InputError, match="never gives mild, marked") as refusal:
        command(three_outcomes(4, 10), frame, bands=FIVE)
    merged, as_errors = (shlex.split(hint)[0].rstrip(",") for hint in str(refusal.value).split("--merge ")[1:])
    totals = keyed(frame).sum(axis=1)
    assert evaluate(three_outcomes(4, 10), frame, bands=FIVE, merge=merged).accuracy == (totals != 4).mean()
    wrong = totals.isin([3, 4, 8, 9])
    assert evaluate(three_outcomes(4, 10), frame, bands=FIVE, merge=as_errors).accuracy == (~wrong).mean()


@pytest.mark.parametrize("command", [evaluate, report])
def test_outcomes_finer_than_the_truth_are_not_taken_for_errors(frame, command):
    rules, totals, bands = three_outcomes(5, 10), keyed(frame).sum(axis=1), "minimal,6,moderate"
    with pytest.raises(InputError, match="gives severe, which the truth cannot be") as refusal:
        command(rules, frame, bands=bands)
    merged, as_errors = (shlex.split(hint)[0].rstrip(",") for hint in str(refusal.value).split("--merge ")[1:])
    assert evaluate(rules, frame, bands=bands, merge=merged).accuracy == (totals != 5).mean()
    assert evaluate(rules, frame, bands=bands, merge=as_errors).accuracy == ((totals != 5) & (totals < 10)).mean()
    assert "The truth is never severe." in report(rules, frame, bands=bands, merge=as_errors)


@pytest.mark.parametrize("rows", [600, 1])
@pytest.mark.parametrize("bands", ["minimal,5,moderate", "minimal,10,severe"])
def test_finer_outcomes_whose_cuts_nest_are_merged_unasked(frame, bands, rows):
    rules, data = three_outcomes(5, 10), frame[:rows]
    found = evaluate(rules, data, bands=bands)
    assert (found.accuracy, list(found.classes)) == (1, bands.split(",")[::2])
    page = report(rules, data, bands=bands)
    assert "nest with the truth" in page and {text[:6] for text in shares_right(page)} == {"100.0%"}


def test_merging_the_truth_merges_a_files_outcomes_too(frame):
    rules = three_outcomes(5, 10)
    assert evaluate(rules, frame, against=rules, merge="severe=moderate").accuracy == 1


def test_a_study_counts_each_dropped_row_once():
    program = parse(GATED + "SCORE total = q1 + q2").program
    table = read_table(
        {"q1": [0, 1, None, 8, 2, 3], "q2": [None, None, None, None, 2, 3], "n": range(6)}, where="n < 5"
    )
    study = Study.read(table, program).complete(program.inputs)
    assert (study.rows.tolist(), study.answers.values.tolist()) == ([0, 4], [[0, 0], [2, 2]])
    assert list(study.dropped.values()) == [1, 1, 1, 1] and study.summary().startswith("Used 2 of 6 rows")


def test_splits_spread_every_class():
    classes = np.repeat([0, 1, 2], [70, 28, 2])
    table = pd.crosstab(assign_folds(100, 5, 0, classes), classes)
    assert (table.max() - table.min()).max() == 1 and set(table.sum(axis=1)) == {20}
    assert np.bincount(classes[hold_out(100, 0.5, 0, classes)]).tolist() == [35, 14, 1]


@pytest.mark.parametrize("command", [evaluate, describe, invariance])
def test_a_misspelt_keyword_fails(frame, command):
    with pytest.raises(TypeError, match="did you mean where"):
        command("phq9", frame, wher="q1 > 0")
