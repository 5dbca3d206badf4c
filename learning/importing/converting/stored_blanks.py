"""What stood for a blank when XGBoost was fitted: NaN, its `missing`, or the zeros of a sparse matrix.

The saved trees are the same whichever it was. But each node has the weight of the training rows that reached it, and
only one reading of the training table sends the rows there.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from ....errors import InputError
from ....responses.columns import Column
from ....study.strays import find_strays
from ....words import number_text
from ..libraries.fitted import refuse
from ..libraries.xgboost_models import take_as_blank
from .reading import Reading

_TREES = 4  # In later ones the rows' weights have drifted apart.
_MOST_CODES, _FEWEST_ROWS = 12, 100
# How near the weights must come with a value blanked, beside how near they come without.
_PROVES, _HINTS = 0.1, 0.9
_USUAL_CODES = (-9999, -999, -99, -9, -1, 9, 99, 999)
# To part blanks from answers, XGBoost cuts just past twice the highest answer, or just below 0.
_PAST_EVERY_ANSWER = {
    *(float(np.float32(2 * top) + np.float32(step)) for top in range(1, 11) for step in (1e-5, 1e-6)),
    *(float(np.float32(1) - (np.float32(1) + np.float32(step))) for step in (1e-5, 1e-6)),
}


def with_stored_blank(reading: Reading, blank: float | None, is_sparse: bool) -> Reading:
    """`blank` is what the user says stood for one. `is_sparse` says that the model was given a sparse matrix."""
    fitted = reading.fitted
    if blank is not None and (not fitted.adds_in_32_bits or fitted.as_blank):
        raise InputError("--blank is for an XGBoost model that does not itself say what stood for a blank")
    if is_sparse and fitted.as_blank and not fitted.as_blank[0] <= 0 <= fitted.as_blank[1]:
        raise refuse("This XGBoost model", "it takes both its `missing` and the zeros of a sparse matrix for blanks")
    if blank is None and fitted.unrecorded_blanks:
        blank = 0 if is_sparse else _stood_for_blank(reading)
    if blank is None or math.isnan(blank):
        return reading
    take_as_blank(fitted, blank)
    fitted.blank_untold = blank
    fitted.notes.append(f"XGBoost took {blank:g} for a blank when it was fitted, and so do these rules.")
    return replace(reading)


def _stood_for_blank(reading: Reading) -> float | None:
    """None if only NaN did. Raises where a value that the rules would take as an answer may have."""
    fitted, training = reading.fitted, reading.training
    any_value, used = fitted.unrecorded_blanks == "any", sorted({at for at, _ in fitted.cuts()})
    shows_blanks = bool(fitted.learnt_blanks) or any(cut in _PAST_EVERY_ANSWER for _, cut in fitted.cuts())
    suspects = [0.0] * _zero_may_be_blank(reading, used)
    if training is not None and len(training):
        stored = np.array([column.values for column in reading.columns.values()]).T
        rows = reading.features_of(np.where(np.isinf(training), stored, training))
        columns = [Column(f"{reading.inputs[reading.positions[at]].name}_{at}", rows[:, at]) for at in used]
        suspects += [code for codes in find_strays(columns).values() for code in codes if any_value]
        tried = list(dict.fromkeys([*suspects, *(_ends(columns) if any_value and shows_blanks else ())]))[:_MOST_CODES]
        as_given = _misfit(reading, rows)
        misfits = {value: _misfit(reading, np.where(rows == value, np.nan, rows)) for value in tried}
        for value in sorted(tried, key=lambda value: sum(misfits[value])):
            if _proves(misfits[value], as_given, len(rows)):
                return value
        if any(column.missing.any() for column in columns):  # NaN accounts for its blanks, unless another does better.
            suspects = [value for value in tried if value in suspects and sum(misfits[value]) < _HINTS * sum(as_given)]
            any_value = False
    domains = [reading.inputs[reading.positions[at]].domain for at in used]
    takes_a_code = any_value and any(domain.holds(code) for domain in domains for code in _USUAL_CODES)
    if shows_blanks and (suspects or takes_a_code):
        example = number_text(next(filter(None, suspects), -999))
        raise InputError(
            "this model was fitted with blanks, and XGBoost does not record what stood for them. "
            f"{'Give the whole training table, or say' if training is None else 'The table does not show it, so say'} "
            f"which: --blank nan, --blank 0 for a sparse matrix, or the model's `missing`, as in --blank={example}"
        )
    return None


def _proves(misfit: list[float], as_given: list[float], rows: int) -> bool:
    """Unless rows were weighted or sampled, the first tree's weights are exact. A few rows could fit by chance."""
    is_exact = rows >= _FEWEST_ROWS and misfit[0] < 1e-5 < _PROVES * as_given[0]
    return is_exact or max(sum(misfit), 1 / math.sqrt(rows)) < _PROVES * sum(as_given)


def _zero_may_be_blank(reading: Reading, used: list[int]) -> bool:
    """Whether some input can give the model a 0, and no fork has a branch that only a 0 could have taken."""
    fitted = reading.fitted
    listed = {at: reading.listed(at) for at in used if reading.is_listed(reading.positions[at])}
    if len(listed) == len(used) and not any(0 in values for values in listed.values()):
        return False
    for tree in fitted.trees:
        for node, at in enumerate(tree.feature):
            if tree.left[node] >= 0 and at in listed and 0 in listed[at]:
                values = np.append(listed[at], math.nan)
                left = fitted.sends_left(tree, node, values)
                if (values[left == left[values == 0][0]] == 0).all():
                    return False
    return True


def _ends(columns: list[Column]) -> list[float]:
    """The whole numbers that are the least or the most of a column, commonest first."""
    answered = [values for column in columns if len(values := column.values[~column.missing])]
    ends = Counter(float(end) for values in answered for end in (values.min(), values.max()) if end and end % 1 == 0)
    return [end for end, _ in ends.most_common()]


def _misfit(reading: Reading, rows: np.ndarray) -> list[float]:
    """For each of the first trees, how far its nodes' shares of the rows are from their shares of the weight."""
    misfits = []
    for tree in reading.fitted.trees[:_TREES]:
        shares = ((len(reached) / len(rows), node) for node, reached in reading.fitted.route(tree, rows))
        misfits.append(sum(abs(share - tree.cover[node] / (tree.cover[0] or 1)) for share, node in shares))
    return misfits
