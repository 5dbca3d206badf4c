"""Files that are large, deep or explosive run, or are refused by the limit's name, under a cap on memory and time."""

import random
import resource
import subprocess
import sys

import pytest

from rulescore import RuleError, parse
from rulescore.grammar.diagnostics import Faults
from rulescore.grammar.parser import parse as parse_tree
from rulescore.grammar.source import Source
from support.node import run_javascript


def items(count):
    return f"ITEM {', '.join(f'q{at}' for at in range(count))}: 0..3\n"


def chain(count, line):
    return "".join(line.format(this=at + 1, last=at) + "\n" for at in range(count))


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


PAST_A_LIMIT = {
    "10 MB": "# padding\n" * 1_000_001,
    "20,000 rules": items(1) + "IF q0 > 1 THEN x\n" * 20_001,
    "2,000 inputs": items(2001),
    "100 levels": items(1) + "SCORE s = " + "(" * 100_000 + "q0" + ")" * 100_000,
    "100 levels ": items(1) + "ALERT s IF " + "NOT " * 100_000 + "q0 > 1",
    "100 digits": items(1) + "SCORE s = " + "9" * 1_000_000,
    "1e308": items(1) + "SCORE s = 1e999999999",
    "200,000 items": items(2000) + chain(5000, "SCORE s{this} = SUM(q0..q1999)"),
    "2^53": items(1) + "LET x0 = q0\n" + chain(500, "LET x{this} = x{last} * x{last}") + "SCORE s = x500",
    "2^53 ": "LET x0 = 0.7\n" + chain(500, "LET x{this} = x{last} * x{last}") + "SCORE s = x500",
    " 2^53": "ITEM a: 0..1e300\nSCORE s = a",
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_by_name(limit, tmp_path):
    (tmp_path / "big.rules").write_text(PAST_A_LIMIT[limit])
    command = [sys.executable, "-m", "rulescore", "check", tmp_path / "big.rules"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped)
    assert done.returncode == 1
    assert limit.strip() in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert len(done.stdout) < 10_000


@pytest.mark.parametrize(("limit", "most"), [("PROOF_WORK", 1_000_000), ("PROOF_SECONDS", 0.3)])
def test_a_proof_that_needs_too_much_work_is_an_error(limit, most, monkeypatch):
    monkeypatch.setattr("rulescore.grammar.limits.PROOF_WORK", 2**32 - 1)
    monkeypatch.setattr(f"rulescore.grammar.limits.{limit}", most)
    # Thirteen pigeons in twelve holes: true, and slow for any solver to show.
    pairs = " OR ".join(f"p{one} = p{other}" for one in range(13) for other in range(one))
    with pytest.raises(RuleError, match="could not be proved sound within the limit"):
        parse(f"ITEM {', '.join(f'p{at}' for at in range(13))}: 1..12\nIF {pairs} THEN shared")


LARGE = {
    "names that double": (
        items(1) + "LET x0 = q0\n" + chain(45, "LET x{this} = x{last} + x{last}") + "SCORE s = x45",
        {"q0": 3},
        3 * 2**45,
    ),
    "a long chain of names": (
        items(2) + "LET x0 = q0\n" + chain(1500, "LET x{this} = MAX(x{last}, q1)") + "SCORE s = x1500",
        {"q0": 3},
        3,
    ),
    "conditions that double": (
        items(2)
        + "ALERT x0 IF q0 > 1\n"
        + chain(1200, "ALERT x{this} IF (x{last} AND q1 > 1) OR (NOT x{last} AND q1 > 9)")
        + "DECIDE s IF x1200 THEN 1 IF NOT x1200 THEN 2",
        {"q0": 2, "q1": 2},
        1,
    ),
    "nesting at the limit": (items(1) + "SCORE s = " + "ABS(1 - " * 100 + "q0" + ")" * 100, {"q0": 3}, 1),
    "a huge domain": (
        "ITEM a: -1000000000000000..1000000000000000\nDECIDE s IF a > 5 THEN 1 IF a < 6 THEN 2",
        {"a": 10**15},
        1,
    ),
    "a long table": ("ITEM a: 0..999\nDECIDE s\n" + chain(1000, "IF a = {last} THEN {this}"), {"a": 700}, 701),
    "a long ELSE chain": (
        "ITEM a: 0..999\nDECIDE s\n" + chain(300, "ELSE IF a < {this} THEN {this}") + "ELSE 0",
        {"a": 250},
        251,
    ),
    "a prorated sum of 431": (
        items(431) + "LET t = SUM(q0..q430) PRORATE UP TO 40 MISSING\nDECIDE s IF t < 431 THEN 1 IF t >= 431 THEN 2",
        {f"q{at}": 1 for at in range(400)},
        2,
    ),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_file_runs_and_its_code_stays_in_proportion(name):
    text, answers, expected = LARGE[name]
    rules = parse(text)
    code = rules.compile("javascript")
    ((reply,),) = run_javascript([(code, [answers])])
    assert rules.score(answers)["s"] == reply["score"]["s"] == expected
    assert rules.next_item(answers) == reply["next"]
    assert max(len(code), len(rules.compile("python"))) < 20_000 + 120 * len(text)


def random_tree(dice, leaves):
    """Each leaf's bounds on each of six items."""
    boxes = [{}]
    while len(boxes) < leaves:
        box, item = boxes.pop(dice.randrange(len(boxes))), f"q{dice.randrange(6)}"
        low, high = box.get(item, (0, 3))
        cut = dice.randint(low, high)
        boxes += [box | {item: (low, cut - 1)}, box | {item: (cut, high)}] if cut > low else [box]
    return boxes


@pytest.mark.parametrize("outcomes", [3, 40])
@pytest.mark.parametrize("with_else", [False, True])
def test_a_large_tree_gives_every_outcome_that_its_leaves_make_certain(outcomes, with_else):
    dice = random.Random(outcomes)
    leaves = [(box, f"o{dice.randrange(outcomes)}") for box in random_tree(dice, 120)]
    written = [leaf for leaf in leaves if not (with_else and leaf[1] == "o0")]

    def condition(item, low, high):
        return f"{item} = {low}" if low == high else f"{item} >= {low} AND {item} <= {high}"

    lines = [
        f"IF {' AND '.join(condition(item, *ends) for item, ends in box.items())} THEN {label}"
        for box, label in written
    ]
    rules = parse(items(6) + "\n".join(lines + ["ELSE o0"] * with_else))
    rows = [{f"q{at}": dice.randrange(4) for at in range(6) if dice.random() < 0.85} for _ in range(400)]
    for row, reply in zip(rows, run_javascript([(rules.compile("javascript"), rows)])[0], strict=True):
        reached = [
            (box, label)
            for box, label in written
            if all(low <= row.get(item, low) <= high for item, (low, high) in box.items())
        ]
        certain = {label for box, label in reached if all(item in row or ends == (0, 3) for item, ends in box.items())}
        possible = certain or {label for _, label in reached} | ({"o0"} if with_else else set())
        assert (
            rules.score(row)["outcome"] == reply["score"]["outcome"] == (min(possible) if len(possible) == 1 else None)
        )
        assert (rules.next_item(row), rules.explain(row)) == (reply["next"], reply["explain"])


SHARED_CUTS = """ITEM a, ANDY, b: 0..3
DECIDE d
IF a < 1 AND ANDY < 1 THEN 1  # first
IF a < 1 AND ANDY >= 1
    AND b = 2 THEN -2.5
IF a < 1 AND ANDY >= 1 AND b <> 2 THEN 3
IF a = 1 THEN 4 # next
IF a > 1
    THEN 5
IF a > 1 THEN 5
"""


def test_rules_that_share_their_cuts_parse_as_they_do_one_by_one():
    shared, plain = (parse_tree(Faults(Source(SHARED_CUTS)), sharing) for sharing in (True, False))
    assert shared == plain
    assert [(one.span, one.beside) for one in shared.statements] == [(one.span, one.beside) for one in plain.statements]
    assert shared.statements[2].condition.operands[0] is shared.statements[3].condition.operands[0]


def test_a_fault_in_a_shared_cut_is_shown_wherever_it_is_written():
    text = "ITEM a, b: 0..3\nDECIDE d\nIF a = 7 AND b < 1 THEN x\nIF a = 7 AND b >= 1 THEN y\nIF a < 7 THEN z\n"
    with pytest.raises(RuleError) as raised:
        parse(text)
    assert [fault.line for fault in raised.value.diagnostics] == [3, 4]
