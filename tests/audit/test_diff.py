"""`diff` against brute force by the oracle, and on the edits that matter most."""

import itertools
import json
import math
import re
from collections import Counter
from dataclasses import replace

import pytest

from rulescore import load, parse
from rulescore.audit.diff.compare import diff
from support import generate, oracle
from support.large_tree import shuffled, tree_file, tree_rules


def kind_of_change(old, new):
    numbers = [isinstance(value, int | float) and not isinstance(value, bool) for value in (old, new)]
    if all(numbers):
        same = math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-9)
        return None if same else ("a number", "a higher number" if new > old else "a lower number")
    named = tuple("a number" if is_number else value for value, is_number in zip((old, new), numbers, strict=True))
    return None if named[0] == named[1] else named


def changes_for(old, new, answers):
    before, after = oracle.score(old, answers), oracle.score(new, answers)
    return [(name, *kind) for name in before if (kind := kind_of_change(before[name], after[name]))]


def valid(domain):
    return oracle.telling_values(domain, [])


def invalid(domain):
    return [[*ticked, "?"] for ticked in valid(domain)] if domain.ticks else ["?"]


def brute_force(old, new):
    """For each change, how many patterns show it: complete, then with blanks too, then with invalid answers too."""
    inputs = {given.name: given.domain for model in (old, new) for given in oracle.used_inputs(model)}
    counts = Counter(), Counter(), Counter()
    for pattern in itertools.product(*([*valid(domain), None, *invalid(domain)] for domain in inputs.values())):
        for change in changes_for(old, new, dict(zip(inputs, pattern, strict=True))):
            for count in counts[2 if "?" in str(pattern) else 1 if None in pattern else 0 :]:
                count[change] += 1
    return counts


def key_of(change):
    return change["result"], change["old"], change["new"]


def asked_by(model, answers):
    given = {used.name: answers[used.name] for used in oracle.used_inputs(model) if used.keyword == "FIELD"}
    while item := oracle.next_item(model, given):
        given[item] = answers[item]
    return oracle.score(model, given)


def interview_changes(old, new):
    """Every change between the two interviews' results, for respondents who answer or skip what they are asked."""
    inputs = {given.name: given.domain for model in (old, new) for given in oracle.used_inputs(model)}
    found = set()
    for pattern in itertools.product(*([*valid(domain), None] for domain in inputs.values())):
        before, after = (asked_by(model, dict(zip(inputs, pattern, strict=True))) for model in (old, new))
        found |= {(name, *kind) for name in before if (kind := kind_of_change(before[name], after[name]))}
    return found


def pairs(count, seed):
    dice = generate.seeded_dice(seed)
    files = [generate.draw_file(dice, reals=False, most_inputs=3, tests=False, ticks=True) for _ in range(count)]
    return [(model, generate.draw_edit(dice, model)) for model in files]


@pytest.mark.parametrize("budget", [10**6, 0], ids=["diagrams", "z3"])
def test_verdicts_witnesses_and_counts_equal_brute_force(budget):
    verdicts = Counter()
    for old, new in pairs(60 if budget else 30, seed=budget):
        complete, with_blanks, anyhow = brute_force(old, new)
        found = diff(parse(old.text), parse(new.text), budget=budget).to_json()
        changes = {key_of(change): change for change in found["changes"] if not change["in_interview"]}
        differs = anyhow or interview_changes(old, new)
        assert (found["verdict"], found["unproved"]) == ("different" if differs else "same", []), (old, new)
        assert changes.keys() == anyhow.keys(), (old, new)
        for key, change in changes.items():
            assert key in changes_for(old, new, change["witness"]), (old, new)
            assert change["needs"] == ("complete" if complete[key] else "blank" if with_blanks[key] else "irregular")
            if budget:
                has_ticks = any(given.domain.ticks for model in (old, new) for given in oracle.used_inputs(model))
                counts = complete[key], None if has_ticks else with_blanks[key]
                assert (change["count"], change["count_with_blanks"]) == counts, (old, new)
        verdicts[found["verdict"]] += 1
    assert min(verdicts["same"], verdicts["different"]) >= 8


SKIPPING = "ITEM Q1, Q2, Q9: 0..3 {} SCORE total = Q1 + Q2 ALERT self_harm IF Q9 >= 1"


@pytest.mark.parametrize("budget", [10**6, 0], ids=["diagrams", "z3"])
@pytest.mark.parametrize(
    ("old", "new", "totals", "count"),
    [
        ("", "ASK Q1, Q2 ASK Q9 WHEN Q1 + Q2 >= 3", (0, 1, 2), 6 * 3),
        ("", "ASK Q1, Q2 ASK Q9 WHEN Q1 + Q2 >= 3 OTHERWISE 0", (0, 1, 2), 6 * 3),
        ("ASK Q1, Q2 ASK Q9 WHEN Q1 + Q2 >= 2", "ASK Q1, Q2 ASK Q9 WHEN Q1 + Q2 >= 3", (2,), 3 * 3),
    ],
)
def test_an_alert_that_is_no_longer_asked_is_lost(old, new, totals, count, budget):
    difference = diff(parse(SKIPPING.format(old)), parse(SKIPPING.format(new)), budget=budget)
    first = difference.changes[0]
    assert (difference.verdict, first.result, first.loses_alert, first.in_interview) == (
        "different", "self_harm", True, True,
    )  # fmt: skip
    assert first.witness["Q9"] >= 1 and first.witness["Q1"] + first.witness["Q2"] in totals
    assert first.count == (count if budget else None)


def test_in_data_a_change_in_one_result_hides_no_alert_that_the_interview_loses():
    new = SKIPPING.format("ASK Q1, Q2 ASK Q9 WHEN Q1 + Q2 >= 3").replace("total = ", "total = 1 + ")
    rows = {"Q1": [0, 0, 3, 1], "Q2": [0, 1, 3, 0], "Q9": [2, 1, 1, 0]}
    changed = diff(parse(SKIPPING.format("")), parse(new), rows).changed_rows
    counts = {(flow.result, flow.old, flow.new): flow.count for flow in changed.flows}
    assert counts["self_harm", "yes", "not known"] == 2 and changed.flows[0].loses_alert
    assert (counts["total", "a number", "a higher number"], changed.in_interview) == (4, 3)


def test_questions_that_swap_names_are_not_proved_the_same():
    text = 'ITEM Q1 "Sleep": 0..3 ITEM Q8 "{}": 0..3 ITEM Q9 "{}": 0..3 SCORE s = Q1 ALERT harm IF Q9 > 0 OR Q8 > 2'
    old = parse(text.format("Restless", "Self-harm"))
    swapped = diff(old, parse(text.format("Self-harm", "Restless")))
    assert (swapped.verdict, swapped.unproved) == ("unproved", ["harm"])
    assert [edit.name for edit in swapped.edits if edit.code == "moved"] == ["Q8", "Q9"]
    assert diff(old, parse(text.format("Restless", "Harming yourself"))).agree
    assert diff(old, parse(text.format("Sleep", "Self-harm"))).agree


def test_an_item_that_becomes_a_field_is_no_longer_asked():
    old = parse(SKIPPING.format(""))
    new = parse(SKIPPING.format("FIELD Q9: 0..3").replace("Q2, Q9", "Q2"))
    assert diff(old, new).changes[0].loses_alert
    assert diff(new, old).agree


@pytest.mark.parametrize("asks", ["ASK Q9, Q2", "ASK Q1 ASK Q9 WHEN Q1 >= 0"])
def test_asking_that_changes_no_result_is_the_same(asks):
    assert diff(parse(SKIPPING.format("")), parse(SKIPPING.format(asks))).agree


def test_no_change_between_two_interviews_is_missed():
    dice, seen = generate.seeded_dice(9), 0
    for _ in range(70):
        old = generate.draw_file(dice, reals=False, most_inputs=3, tests=False, ticks=True)
        if not any(ask.when for ask in old.asks):
            continue
        new = replace(old, asks=tuple(replace(ask, when=None, otherwise=None) for ask in old.asks))
        found = diff(parse(old.text), parse(new.text)).to_json()
        expected = interview_changes(old, new)
        assert expected <= set(map(key_of, found["changes"])) and not found["unproved"], old
        assert {key_of(change) for change in found["changes"] if change["in_interview"]} <= expected, old
        seen += any(change["in_interview"] for change in found["changes"])
    assert seen >= 3


def test_with_real_inputs_no_change_that_a_respondent_shows_is_missed():
    dice, seen = generate.seeded_dice(5), 0
    for old, respondents in generate.seeded_cases(45, seed=5, rows=25, tests=False):
        if not any(given.domain.is_real for given in oracle.used_inputs(old)):
            continue
        new = generate.draw_edit(dice, old)
        found = diff(parse(old.text), parse(new.text), seconds=2).to_json()
        listed = {(change["result"], change["old"], change["new"]) for change in found["changes"]}
        for answers in respondents:
            for change in generate.attempt(changes_for, old, new, answers) or ():
                assert change in listed or change[0] in found["unproved"], (old, new, answers)
                seen += 1
    assert seen


def test_spelling_means_nothing():
    for model, _ in generate.seeded_cases(25, seed=2, rows=0):
        assert diff(parse(model.text), parse(replace(model, spelling=model.spelling + 1).text)).agree


@pytest.mark.parametrize("within", [False, True])
def test_a_tree_equals_its_shuffled_self(within):
    rules = tree_rules(200)
    assert diff(parse(tree_file(rules)), parse(tree_file(shuffled(rules, within=within)))).agree


def test_a_tree_equals_itself_shuffled_and_respelled():
    rules = tree_rules(200)
    respelled = [rule.replace("< 2", "<= 1") for rule in shuffled(rules, within=True)]
    assert diff(parse(tree_file(rules)), parse(tree_file(respelled))).agree


def edited(name, *replacements):
    text = load(name).text.split("\nTEST")[0]
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return parse(text)


def test_a_moved_cut_point_is_counted_exactly():
    tens = sum(sum(pattern) == 10 for pattern in itertools.product(range(4), repeat=9))
    difference = diff(load("phq9"), edited("phq9", ("total < 10", "total < 11")))
    first = difference.changes[0]
    assert (first.result, first.move, first.count, difference.patterns) == (
        "severity",
        ("moderate", "mild"),
        tens,
        4**9,
    )
    assert sum(first.witness.values()) == 10


def test_a_lost_alert_comes_first():
    new = edited("phq9_faro", ("PHQ8 < 2", "PHQ8 < 1"), ("PHQ8 >= 2", "PHQ8 >= 1"), ("PHQ9 >= 1", "PHQ9 >= 2"))
    first = diff(load("phq9_faro"), new).changes[0]
    assert (first.result, first.move, first.witness["PHQ9"]) == ("self_harm", (True, False), 1)


def test_a_removed_alert_is_a_lost_alert():
    alert = re.search(r'ALERT self_harm.*\n +SAY ".*"', load("phq9_faro").text)[0]
    difference = diff(load("phq9_faro"), edited("phq9_faro", (alert, "")))
    assert difference.changes[0].loses_alert and difference.witness["PHQ9"] >= 1
    assert [edit.code for edit in difference.edits] == ["alert-removed", "input-removed"]


def test_rewording_is_listed_and_changes_no_result():
    difference = diff(load("phq9"), edited("phq9", ("Poor appetite", "Bad appetite")))
    assert difference.agree
    assert [(edit.code, edit.name) for edit in difference.edits] == [("wording", "PHQ5")]


def test_an_added_result_is_a_difference():
    difference = diff(parse("ITEM a: 0..3 SCORE x = a"), parse("ITEM a: 0..3 SCORE x = a SCORE y = 2 * a"))
    assert (difference.verdict, difference.witness, difference.edits[0].code) == ("different", {"a": 0}, "result-added")


@pytest.mark.parametrize("budget", [10**6, 0], ids=["diagrams", "z3"])
@pytest.mark.parametrize(
    ("old", "new", "answers"),
    [
        ("0..3", "0..4", [4]),
        ("0..3", "0..3 MISSING 9", [9]),
        ("0..3", "0..3 MISSING 3", [3]),
        ('0 "No", 1 "Yes", 2 "Very"', '0 "Yes", 1 "No", 2 "Very"', ["No", "Yes"]),
        ('0 "No", 1 "Yes", 2 "Very"', "0..2", ["No", "Yes", "Very"]),
        ("0..1", "0.0..1.0", [0.5, False, True]),
        ("0..100000", "0..100001", [100001]),
    ],
)
def test_a_changed_domain_is_shown_by_an_answer_that_the_files_read_differently(old, new, answers, budget):
    difference = diff(*(parse(f"ITEM a: {domain} ALERT high IF a >= 1") for domain in (old, new)), budget=budget)
    assert [edit.code for edit in difference.edits] == ["domain"]
    assert difference.changes and not difference.unproved
    assert all(change.witness["a"] in answers for change in difference.changes)


@pytest.mark.parametrize("budget", [10**6, 0], ids=["diagrams", "z3"])
def test_the_order_of_options_and_outcomes_means_nothing(budget):
    text = "ITEM sex: {} DECIDE x: {} IF sex = female THEN low ELSE high"
    files = parse(text.format("female, male", "low, high")), parse(text.format("male, female", "high, low"))
    assert diff(*files, budget=budget).agree


def test_a_real_boundary_is_found():
    files = [parse(f"FIELD bmi: 10.0..80.0 ALERT high IF bmi {sign} 30.1") for sign in (">=", ">")]
    (change,) = diff(*files).changes
    assert (change.witness, change.count) == ({"bmi": 30.1}, None)


def test_real_arithmetic_is_proved():
    files = [
        parse(f"FIELD x, y: 0.0..9.0 SCORE s = {formula}") for formula in ("0.1 * (3 * x + y)", "0.3 * x + y / 10")
    ]
    assert diff(*files).agree


def test_an_edited_rule_is_found_with_no_time_for_proof():
    rules = tree_rules(200)
    changed = [rules[0].replace("minimal", "severe"), *rules[1:]]
    difference = diff(parse(tree_file(rules)), parse(tree_file(changed)), budget=0, seconds=0)
    assert (difference.verdict, difference.changes[0].move) == ("different", ("minimal", "severe"))


def test_an_edit_that_shows_only_with_a_blank():
    found = diff(load("phq9"), edited("phq9", ("UP TO 2", "UP TO 1"))).to_json()
    lost = next(change for change in found["changes"] if change["result"] == "total")
    assert (lost["new"], lost["count"], lost["count_with_blanks"]) == (None, 0, math.comb(9, 2) * 4**7)


TRAIT = """
ITEM a, b, c: 0..2
TRAIT level: GRADED
  a SLOPE 2.0 THRESHOLDS -0.5, 1.0
  b SLOPE 1.5 THRESHOLDS 0.0, 1.2
  c SLOPE 1.1 THRESHOLDS -1.0, 0.4
  CHOOSE BY INFORMATION UNTIL SE < 0.5
ALERT high IF level >= 0.5
"""


def test_traits():
    old = parse(TRAIT)
    sooner = diff(old, parse(TRAIT.replace("SE < 0.5", "SE < 0.8")))
    assert sooner.changes[0].loses_alert and sooner.changes[0].in_interview
    assert [edit.code for edit in sooner.edits] == ["asking"]
    assert not diff(old, parse(TRAIT.replace("SE < 0.5", "SE < 0.51"))).agree
    assert diff(old, parse(TRAIT.replace("level >= 0.5", "2 * level >= 1"))).agree
    slope = diff(old, parse(TRAIT.replace("SLOPE 1.5", "SLOPE 1.6")))
    assert slope.edits[0].code == "trait" and "level" in [change.result for change in slope.changes]
    assert "status" not in slope.unproved
    cut = diff(old, parse(TRAIT.replace(">= 0.5", ">= 0.9")))
    assert cut.changes[0].loses_alert and 0.5 <= old.score(cut.witness)["level"] < 0.9


def test_asking_an_adaptive_traits_item_anyway_changes_its_estimate():
    short = TRAIT.replace("SE < 0.5", "SE < 0.8")
    assert "level" in [change.result for change in diff(parse(short), parse(short + "ASK c")).changes]


def test_what_cannot_be_proved_is_never_called_the_same():
    files = [parse(f"FIELD x: 0.0..1.0 SCORE s = {formula}") for formula in ("EXP(x) * EXP(x)", "EXP(2 * x)")]
    difference = diff(*files)
    assert difference.verdict == "unproved" and "s" in difference.unproved


def test_the_command_with_data(run, tmp_path):
    edited("phq9_faro", ("PHQ9 >= 1", "PHQ9 >= 2"), ("PHQ8 < 2", "PHQ8 < 3"), ("PHQ8 >= 2", "PHQ8 >= 3")).save(
        "new.rules"
    )
    rows = ["id,PHQ2,PHQ4,PHQ8,PHQ9", "zed,0,0,0,1", "b,2,0,2,0", "c,3,1,2,1", "d,0,0,0,0", "e,2,0,3,"]
    (tmp_path / "answers.csv").write_text("\n".join(rows))
    arguments = ["diff", "phq9_faro", "new.rules", "--data", "answers.csv"]
    done = run(*arguments, "--json", "--moved", "moved.csv")
    data = json.loads(done.stdout)["data"]
    assert (done.exit_code, data["n"], data["moved"]) == (1, 5, 3)
    assert [list(flow.values())[:4] for flow in data["flows"]] == [
        ["self_harm", "yes", "no", 2],
        ["severity", "severe", "moderate", 2],
    ]
    assert [line.split(",")[0] for line in (tmp_path / "moved.csv").read_text().split()[1:]] == ["zed", "b", "c"]
    text = run(*arguments).stdout
    assert text.index("LOST ALERT") < text.index("severity") and "zed" not in text
    assert run("diff", "phq9", "phq9").exit_code == 0
    assert run(*arguments, "--moved", "answers.csv").exit_code == 1
    assert (tmp_path / "answers.csv").read_text() == "\n".join(rows)


def test_shares_are_the_populations_under_weights(run, tmp_path):
    for name, cut in (("old", 1), ("new", 2)):
        (tmp_path / f"{name}.rules").write_text(f"ITEM A: 0..3\nALERT risk IF A >= {cut}")
    (tmp_path / "answers.csv").write_text("A,w,home\n1,6,a\n0,1,a\n2,2,b\n3,1,c\n1,,c\n")
    arguments = ["diff", "old.rules", "new.rules", "--data", "answers.csv", "--weight", "w", "--cluster", "home"]
    data = json.loads(run(*arguments, "--json").stdout)["data"]
    assert (data["n"], data["moved"], data["design"]["clusters"]) == (4, 1, 3)
    assert data["share"]["value"] == data["flows"][0]["share"]["value"] == pytest.approx(0.6)
    text = " ".join(run(*arguments).stdout.split())
    assert "changes for 60.0%" in text and "1 row with no weight" in text
    assert run(*arguments[:3], "--weight", "w").exit_code == 2
