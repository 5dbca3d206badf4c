"""Codes for no answer that follow straight on from a scale, as 4 for "refused" does after 0..3.

No gap gives them away, so they are known by a file's own label, by their rarity, or by who gave them. People with the
highest answer to one item answer high on the others too. People who refused it answer like everybody else.
"""

from collections.abc import Sequence

import numpy as np

from ..responses.absence import is_missing_word
from ..responses.columns import Column

# A large table is thinned, while that leaves this many rows and this many answers with the code.
ENOUGH_ROWS, ENOUGH_SUSPECTS = 2_000, 300
# Beside the answers to the items that hold it. Anything commoner is part of the scale.
LARGEST_SHARE = 0.15
# How many times rarer a code is than the next answer would be, if the counts went on falling as they do before it.
CLIFF = 30
FEWEST_AT_THE_TOP = 20
# As z scores on the other items: where those with the top answer stand, and how far above those with the next.
HIGH_LEVEL, CLEAR_RISE = 0.7, 0.35
CERTAIN_Z = 4


def labelled_as_no_answer(item: Column) -> list[float]:
    """By the value labels of an SPSS or Stata file, or in cells such as "4 - Refused".

    A "Don't know" between two answers is the middle of its scale.
    """
    codes = [code for code, text in item.value_labels.items() if is_missing_word(text) and (item.values == code).any()]
    answers = [code for code in item.value_labels if not is_missing_word(item.value_labels[code])]
    return [code for code in codes if not min(answers, default=code) < code < max(answers, default=code)]


def end_codes(family: Sequence[Column]) -> list[float]:
    """Among items that share a scale: one or two codes above it, and a 0 below it."""
    values = np.array([item.values for item in family])
    low, high = np.nanmin(values), np.nanmax(values)
    below = [0.0] if low == 0 and high >= 4 and _is_code(-values, 0, edge=-1) else []
    for above in ([high - 1, high], [high]):
        if above[0] - 1 > low and all(_is_code(values, code, edge=above[0] - 1) for code in above):
            return [*below, *map(float, above)]
    return below


def _is_code(values: np.ndarray, code: float, edge: float) -> bool:
    """Whether `code` is no answer on a scale that ends at `edge`. `values` has a row for each item."""
    step = min(values.shape[1] // ENOUGH_ROWS, np.count_nonzero(values == code) // ENOUGH_SUSPECTS)
    values = values[:, :: max(step, 1)].copy()
    suspects = values == code
    holders = suspects.any(axis=1, keepdims=True)
    answered = holders & (values <= edge)
    if suspects.sum() > LARGEST_SHARE * answered.sum():
        return False
    levels = _levels_on_other_items(np.where(values > edge, np.nan, values))
    answers, known = values[answered & np.isfinite(levels)], levels[answered & np.isfinite(levels)]
    if len(answers) < FEWEST_AT_THE_TOP:
        return False
    top = np.partition(answers, -FEWEST_AT_THE_TOP)[-FEWEST_AT_THE_TOP]
    highest, lower = known[answers >= top], known[answers == top - 1]
    if len(lower) < FEWEST_AT_THE_TOP or (highest.mean() < HIGH_LEVEL and highest.mean() - lower.mean() < CLEAR_RISE):
        return False  # The items have too little in common to tell by.
    at_edge, before = (np.count_nonzero(answers == answer) for answer in (edge, edge - 1))
    # Somebody who refused the whole form is no sign of a scale's top, and somebody who refused much of it counts once.
    suspects &= np.isfinite(levels)
    people = suspects.any(axis=0)
    theirs = np.mean(levels[:, people], axis=0, where=suspects[:, people])
    too_rare = CLIFF * max(suspects.sum(), 1) < at_edge * min(at_edge / max(before, 1), 1)
    if not len(theirs):
        return too_rare
    shortfall = highest.mean() - theirs.mean()
    error = highest.std() * np.sqrt(1 / len(theirs) + 1 / len(highest))
    return shortfall > 0 if too_rare else shortfall > max(CERTAIN_Z * error, 2 / 3 * highest.mean())


def _levels_on_other_items(values: np.ndarray) -> np.ndarray:
    """For each item and person, a z score of their other answers, keyed as that item is. NaN if there are none."""
    answered = np.isfinite(values)
    scores = np.nan_to_num(_standardised(values))
    loadings = np.linalg.eigh(scores @ scores.T)[1][:, -1:]
    parts, weights = loadings * scores, np.abs(loadings) * answered
    others = np.where(answered.sum(axis=0) > answered, weights.sum(axis=0) - weights, np.nan)
    return _standardised(np.sign(loadings) * (parts.sum(axis=0) - parts) / np.maximum(others, 1e-9))


def _standardised(values: np.ndarray) -> np.ndarray:
    counts = np.maximum(np.isfinite(values).sum(axis=1, keepdims=True), 1)
    deviations = values - np.nansum(values, axis=1, keepdims=True) / counts
    return deviations / np.maximum(np.sqrt(np.nansum(deviations**2, axis=1, keepdims=True) / counts), 1e-9)
