"""Simulated flowsheets, and an oracle for long tables that shares no code with the product.

    rows = flowsheet(seed=1)                 # dicts of COLUMNS, in no order
    expected(rows, when=True, latest=True)   # what RULES gives with OPTIONS, --when recorded, --latest entered, --why

The rows have several forms a visit, corrections, forms that cross midnight, equal times, gaps of just 60 minutes and of
a second more, times that are null or unreadable, other instruments' rows, and rows that name nobody.
"""

import random
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import product

RULES = """
SCALE often: 0 "Never", 1 "Some days", 2 "Most days", 3 "Always" MISSING 9
ITEM A, B, C: often
FIELD sex: female, male
SCORE total = A + B + C
ALERT risk IF C >= 1
ALERT odd IF B IN (1, 3)
ALERT heavy IF A + B >= 4
ALERT man IF sex = male
"""
COLUMNS = ["person", "visit", "item", "value", "recorded", "entered", "gender"]
IDS = {"101": "A", "111": "A", "102": "B", "103": "C"}
OPTIONS = {
    "keep": ["person", "visit"],
    "long": ["item", "value"],
    "map": {"A": ["101", "111"], "B": "102", "C": "103"},
    "column": {"sex": "gender"},
}

_JUNK = "junk"
_LABELS = ["Never", "Some days", "Most days", "Always"]
_ANSWERS = {
    text: code for code, label in enumerate(_LABELS) for text in (str(code), f" {code}.0", label, label.upper())
}
_ANSWERS |= dict.fromkeys([None, "", "9"])
_SEXES = {"female": 0, "male": 1, "Male": 1, None: None, "": None}
_ALERTS = {
    "risk": lambda a: a["C"] >= 1,
    "odd": lambda a: a["B"] in (1, 3),
    "heavy": lambda a: a["A"] + a["B"] >= 4,
    "man": lambda a: a["sex"] == 1,
}
_DOMAINS = {"A": range(4), "B": range(4), "C": range(4), "sex": range(2)}


def flowsheet(seed, people=40, unreadable_times=True):
    """Without `unreadable_times`, `recorded` fits a column of timestamps."""
    dice, rows = random.Random(seed), []
    names = [f"R_{letters}{number}" for number in range(people // 2) for letters in ("aB", "Ab")]
    for person, visit in [(None, None), (None, 1), *product(names, (None, 1))]:
        time = datetime(2024, 2, 28, 23, 59, 50) + timedelta(days=dice.randrange(3), hours=dice.choice([0, 0, 9]))
        gender = dice.choice(["female", "male", "Male", None])
        for _ in range(dice.randint(1, 3)):
            items = [item for item in (dice.choice(["101", "111"]), "102", "103", "5") if dice.random() < 0.93]
            for item in items + dice.sample(items, min(len(items), dice.choice([0, 0, 1, 2]))):
                time += timedelta(seconds=dice.choice([0, 0, 4, 7, 20, 20, 300, 3600]))
                recorded = time.isoformat(dice.choice(" T") if unreadable_times else " ")
                if dice.random() < 0.02:
                    recorded = dice.choice([None, "9/30/2025", "2025-02-30 10:00:00"]) if unreadable_times else None
                value = dice.choice([*_ANSWERS, "declined", "4"])
                entered = dice.choice([len(rows) + 1] * 12 + [0, 0, None])
                own = dice.choice([gender] * 40 + [None, "female", "x"])
                rows.append(dict(zip(COLUMNS, (person, visit, item, value, recorded, entered, own), strict=True)))
            time += timedelta(seconds=dice.choice([3601, 3601, 7200, 19 * 86400]))
    dice.shuffle(rows)
    return rows


def time_of(stored):
    try:
        return stored if isinstance(stored, datetime) else datetime.fromisoformat(stored)
    except (TypeError, ValueError):
        return None


def in_order(results):
    """Results from any source, sorted, with times as datetimes and alerts as 0 or 1."""
    plain = [{name: int(v) if isinstance(v, bool) else v for name, v in each.items()} for each in results]
    plain = [each | ({"assessed_at": time_of(each["assessed_at"])} if "assessed_at" in each else {}) for each in plain]
    return sorted(plain, key=lambda each: [str(each.get(name)) for name in ("person", "visit", "assessed_at")])


def expected(rows, when=False, minutes=60, latest=False):
    groups, results = defaultdict(list), []
    for row in rows:
        if row["item"] in IDS:
            groups[row["person"], row["visit"]].append(row)
    for (person, visit), own in groups.items():
        untimed = [row for row in own if when and not time_of(row["recorded"])]
        for form in _forms([row for row in own if row not in untimed], minutes) if when else [own]:
            last = {"assessed_at": time_of(form[-1]["recorded"]) if form else None} if when else {}
            recorded = {name: _recorded(form, name, latest) for name in "ABC"}
            unplaced = {name: _recorded(untimed, name, latest) for name in "ABC"}
            recorded = {name: recorded[name] | unplaced[name] for name in "ABC"}
            recorded["sex"] = {_SEXES.get(row["gender"], _JUNK) for row in form or untimed} - {None}
            if person is None and visit is None:
                recorded = {name: {_JUNK} for name in recorded}
            invalid = [name for name, each in recorded.items() if len(each) > 1 or _JUNK in each or unplaced.get(name)]
            results.append({"person": person, "visit": visit} | last | _scored(recorded, invalid))
    return in_order(results)


def _forms(timed, minutes):
    forms = [[]]
    for row in sorted(timed, key=lambda row: time_of(row["recorded"])):
        if forms[-1] and time_of(row["recorded"]) - time_of(forms[-1][-1]["recorded"]) > timedelta(minutes=minutes):
            forms.append([])
        forms[-1].append(row)
    return forms


def _recorded(rows, name, latest):
    rows = [row for row in rows if IDS[row["item"]] == name]
    if latest:
        last = max((row["entered"] for row in rows if row["entered"] is not None), default=None)
        rows = [row for row in rows if row["entered"] in (last, None)]
    return {_ANSWERS.get(row["value"], _JUNK) for row in rows} - {None}


def _verdicts(holds, choices):
    return {holds(dict(zip(choices, codes, strict=True))) for codes in product(*choices.values())}


def _scored(recorded, invalid):
    missing = [name for name, each in recorded.items() if not each]
    known = {name: _DOMAINS[name] if name in invalid + missing else each for name, each in recorded.items()}
    candidates = {name: each if each and _JUNK not in each else _DOMAINS[name] for name, each in recorded.items()}
    answered = not set("ABC") & set(invalid + missing)
    results = {"total": sum(min(recorded[name]) for name in "ABC") if answered else None}
    for alert, holds in _ALERTS.items():
        fires, silent = _verdicts(holds, candidates) == {True}, _verdicts(holds, known) == {False}
        results[alert] = 1 if fires else 0 if silent else None
    status = "invalid" if invalid else "incomplete" if None in results.values() else "complete"
    why = {"missing_inputs": ",".join(missing) or None, "invalid_inputs": ",".join(invalid) or None}
    return results | {"status": status} | why
