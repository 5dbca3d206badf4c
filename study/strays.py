"""Codes such as 7, 9, 99 and -1 that stand among an item's answers and mean "no answer"."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ..compiler.runs import as_run
from ..errors import InputError
from ..responses.absence import is_missing_number
from ..responses.columns import Column
from ..words import number_text, option_text, some
from .end_codes import end_codes, labelled_as_no_answer

MOST_SCALE_VALUES = 15
SMALLEST_FAMILY = 3
FEWEST_TO_JUDGE = 30


def families(columns: Sequence[Column]) -> dict[str, list[Column]]:
    """For each column, those that are likely to share its scale: GAD1 to GAD7, or failing such names all of them."""
    named = defaultdict(list)
    for column in columns:
        named[re.split(r"\d", column.name)[0].lower()].append(column)
    every = list(columns)
    return {
        column.name: family if len(family) >= SMALLEST_FAMILY else every
        for family in named.values()
        for column in family
    }


def find_strays(items: Sequence[Column]) -> dict[str, list[float]]:
    """The values of each numeric item that lie beyond a gap in its scale."""
    numeric = [item for item in items if item.labels is None]
    tallies = {item.name: _tally(item) for item in numeric}
    seen: dict[int, Counter[float]] = {}
    strays = {}
    for name, family in families(numeric).items():
        tally, key = tallies[name], id(family)
        if key not in seen:
            seen[key] = Counter(
                value for item in family if _is_scale(tallies[item.name]) for value in tallies[item.name]
            )
        found = _off_scale(tally, seen[key]) if _is_scale(tally) else _far_codes(tally)
        if found:
            strays[name] = found
    return strays


def lone_codes(column: Column) -> list[str]:
    """The usual codes for no answer that stand apart from the other values of a field or a label."""
    if len(column.values) < FEWEST_TO_JUDGE:
        return []
    return [number_text(code) for code in find_strays([column]).get(column.name, []) if is_missing_number(code)]


def refuse_strays(items: Sequence[Column], missing: Sequence[str] = (), one_scale: bool = False) -> None:
    """Stop at a code among items with no given scale. `one_scale` says that --scale cannot name an item."""
    if strays := find_strays(items):
        advice = "if they are answers, give the range, as in --scale 0..10"
        raise InputError(f"{stray_text(strays, 'beyond a gap in the scale', items, missing)}; {advice}")
    judged = [item for item in items if item.labels is None and not item.recoded and _is_scale(_tally(item))]
    for family in dict.fromkeys(map(tuple, families(judged).values())):
        codes = sorted({code for item in family for code in labelled_as_no_answer(item)})
        reason = "labelled as no answer"
        if not codes and len(family) >= SMALLEST_FAMILY:
            codes, reason = end_codes(family), "from too few or the wrong people to be the end of the scale"
        if strays := {item.name: codes for item in family if codes and np.isin(item.values, codes).any()}:
            scaled = items if one_scale else family
            low, high = min(min(_tally(item)) for item in scaled), max(max(_tally(item)) for item in scaled)
            subjects = [""] if len(scaled) == len(items) else [f"{name}=" for name in strays]
            scale = " ".join(option_text("--scale", f"{subject}{low:g}..{high:g}") for subject in subjects)
            raise InputError(f"{stray_text(strays, reason, items, missing)}; if they are answers, add {scale}")


def stray_text(
    strays: Mapping[str, Sequence[float | str]], reason: str, items: Sequence[Column], missing: Sequence[str]
) -> str:
    """What is wrong, and how to blank it. A new --missing must repeat the codes that are `missing` already."""
    found = sorted(set().union(*strays.values()), key=lambda code: (isinstance(code, str), code))
    codes = [code if isinstance(code, str) else number_text(code) for code in found[:8]]
    option = option_text("--missing", ",".join([*codes, *missing]))
    numbers = [code for code in found if not isinstance(code, str)]
    if any(item.name not in strays and not item.labels and np.isin(item.values, numbers).any() for item in items):
        # --missing would also blank that item's answers.
        pairs = blanking_pairs([item for item in items if item.name in strays], numbers)
        subjects = [run] if (run := as_run(list(strays))) else strays
        option = " ".join(option_text("--codes", f"{subject}:{pairs}") for subject in subjects)
    holds = f"{some(list(strays), 5)} {'holds' if len(strays) == 1 else 'hold'} {','.join(codes)}"
    return f"{holds}, {reason}. If such codes mean no answer, add {option}"


def blanking_pairs(columns: Sequence[Column], codes: Sequence[float]) -> str:
    """What --codes takes to blank the `codes` and keep the other values."""
    held = sorted({value for column in columns for value in _tally(column)})
    return ",".join(f"{number_text(value)}=" + ("" if value in codes else number_text(value)) for value in held)


def _tally(column: Column) -> dict[float, int]:
    values, counts = np.unique(column.values[~column.missing], return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _is_scale(tally: dict[float, int]) -> bool:
    """Whether there are a few whole numbers, most of them small."""
    answers = [value for value in tally if not is_missing_number(value)]
    small = sum(value <= 10 for value in answers)
    return 0 < len(tally) <= MOST_SCALE_VALUES and all(map(float.is_integer, tally)) and 2 * small >= len(answers)


def _main_run(values: Sequence[float]) -> set[float]:
    """The unbroken run with the most values that are not usual codes. Row counts mislead: most may hold "skipped"."""
    ordered = np.array(sorted(values))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    run = set(max(runs, key=lambda run: (sum(not is_missing_number(value) for value in run), len(run))).tolist())
    bipolar = bool(run) and min(run) <= -2 and min(run) == -max(run)
    return run if bipolar else {value for value in run if value >= 0}


def _off_scale(tally: dict[float, int], holders: Counter[float]) -> list[float]:
    """`holders` counts the items of the family that hold each value: they can fill a gap that a small sample leaves."""
    values = sorted(tally)
    if values[0] == 0 and not is_missing_number(values[min(len(values) - 1, 1)]) and len(set(np.diff(values))) == 1:
        return []  # Scored in steps, as 0, 5, 10.
    own, pooled = _main_run(values), _main_run(list(holders))
    common = _main_run([value for value, items in holders.items() if 3 * items >= max(holders.values())])

    def belongs(value: float) -> bool:
        if not is_missing_number(value):
            return value in pooled
        # Many answers at the top and then none: a short scale among longer ones.
        top = max((other for other in values if other in own or not is_missing_number(other)), default=0)
        return value in common and not (value - top > 3 and tally.get(top, 0) >= 10)

    return [value for value in values if value not in own and not belongs(value)]


def _far_codes(tally: dict[float, int]) -> list[float]:
    """On a long or real-valued scale 7 or 99 is an answer, unless it lies far beyond the others."""
    codes = {value for value in tally if is_missing_number(value)}
    answers = [value for value in tally if value not in codes]
    if not answers:
        return []
    low, high = min(answers), max(answers)
    reach = max(high - low, 1) / 2
    negative = [code for code in codes if code < 0]
    # A signed scale has more below zero than a few codes.
    floor = 0 if low >= 0 and len(negative) <= 3 else min(low - reach, -high - reach)
    return sorted(code for code in codes if code < floor or code > high + reach)
