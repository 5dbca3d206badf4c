"""What stood for a blank when XGBoost was fitted: NaN, its `missing`, or the zeros of a sparse matrix.

The saved trees are the same whichever it was. But each node has the weight of the training rows that reached it, and
only one reading of the training table sends the rows there.
"""

import math
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from ....compiler.ir.program import Missing
from ....errors import InputError
from ....grammar.syntax import NOWHERE
from ....responses.columns import Column
from ....study.strays import find_strays
from ....words import number_text
from ...sample.domains import NUMBER
from ..libraries.fitted import Fitted, refuse
from ..libraries.xgboost_models import take_as_blank
from .reading import Reading

_TREES = 4  # In later ones the rows' weights have drifted apart.
_MOST_CODES, _FEWEST_ROWS = 12, 100
# How near the weights must come with a value blanked, beside how near they come without.
_PROVES, _HINTS = 0.1, 0.9
_NEVER_ANSWERS = (-9999, -999, -99)
_MANY_BLANKS = 0.25  # Zeros are often this common, and blanks seldom.
_LONGEST_SCALE = 11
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
        if reading.training is None and fitted.unrecorded_blanks == "any" and fitted.learnt_blanks:
            return _with_usual_codes(reading)
    if blank is None or math.isnan(blank):
        return reading
    take_as_blank(fitted, blank)
    fitted.blank_untold = blank
    fitted.notes.append(f"XGBoost took {blank:g} for a blank when it was fitted, and so do these rules.")
    return replace(reading)


def _with_usual_codes(reading: Reading) -> Reading:
    """With no table, a code such as -999 is made a blank, which it is whether or not the model was told so."""
    fitted, codes = reading.fitted, tuple(Missing(code) for code in _NEVER_ANSWERS)
    far_below = {reading.features[at].source for at, cut in fitted.cuts() if cut < -10}
    coded = {
        source: replace(given, domain=replace(NUMBER, missing=codes))
        for source, given in reading.of_source.items()
        if given.domain == NUMBER and given.span == NOWHERE and source not in far_below
    }
    fitted.notes.append("XGBoost does not record its `missing`. If this model had one, export it with --blank.")
    return replace(reading, of_source={**reading.of_source, **coded})


def _stood_for_blank(reading: Reading) -> float | None:
    """None if only NaN did. Raises where there are signs of another value, but no proof."""
    fitted, training = reading.fitted, reading.training
    any_value, used = fitted.unrecorded_blanks == "any", sorted({at for at, _ in fitted.cuts()})
    shares = _shares_of_blanks(fitted)
    shows_blanks = bool(fitted.learnt_blanks or shares)
    scales = (reading.listed(at) for at in used if reading.inputs[reading.positions[at]].domain.size <= _LONGEST_SCALE)
    expects_zero = any(0 in values for values in scales)
    if training is None or not len(training):
        has_many_blanks = len(shares) > 1 and np.median(shares) > _MANY_BLANKS
        suspects = [0.0] if (expects_zero or has_many_blanks) and not _saw_zero(fitted) else []
    else:
        stored = np.array([column.values for column in reading.columns.values()]).T
        rows = reading.features_of(np.where(np.isinf(training), stored, training))
        columns = [Column(f"{reading.inputs[reading.positions[at]].name}_{at}", rows[:, at]) for at in used]
        suspects = [0.0] if (expects_zero or 0 in rows[:, used]) and not _saw_zero(fitted) else []
        suspects += [code for codes in find_strays(columns).values() for code in codes if any_value]
        tried = list(dict.fromkeys([*suspects, *(_ends(columns) if any_value and shows_blanks else ())]))[:_MOST_CODES]
        as_given = _misfit(reading, rows)
        misfits = {value: _misfit(reading, np.where(rows == value, np.nan, rows)) for value in tried}
        for value in sorted(tried, key=lambda value: sum(misfits[value])):
            if _proves(misfits[value], as_given, len(rows)):
                return value
        if any(column.missing.any() for column in columns):  # NaN accounts for its blanks, unless another does better.
            suspects = [value for value in tried if value in suspects and sum(misfits[value]) < _HINTS * sum(as_given)]
    if shows_blanks and suspects:
        value = number_text(suspects[-1])
        how = "a sparse matrix or missing=0" if value == "0" else f"missing={value}"
        raise InputError(
            f"this model may have taken {value} for a blank, which XGBoost does not record. If it was fitted with "
            f"{how}, add --blank={value}, and if only NaN was blank, add --blank=nan"
        )
    return None


def _proves(misfit: list[float], as_given: list[float], rows: int) -> bool:
    """Unless rows were weighted or sampled, the first tree's weights are exact. A few rows could fit by chance."""
    is_exact = rows >= _FEWEST_ROWS and misfit[0] < 1e-5 < _PROVES * as_given[0]
    return is_exact or max(sum(misfit), 1 / math.sqrt(rows)) < _PROVES * sum(as_given)


def _saw_zero(fitted: Fitted) -> bool:
    """Whether some feature has whole values from 0. A cut is at a value, or by the exact method halfway below one."""
    cuts: dict[int, list[float]] = defaultdict(list)
    for at, cut in fitted.cuts():
        cuts[at] += [cut] * (cut not in _PAST_EVERY_ANSWER)
    whole = (own for own in cuts.values() if len({cut % 1 for cut in own}) == 1)
    return any(0 in own or min(own) in (0.5, 1) for own in whole)


def _shares_of_blanks(fitted: Fitted) -> list[float]:
    """For each fork that parts blanks from all answers, the share of its weight that the blanks have."""
    return [
        tree.cover[(tree.left if tree.blank_left[node] else tree.right)[node]] / (tree.cover[node] or 1)
        for tree in fitted.trees
        for node in tree.forks
        if tree.threshold[node] in _PAST_EVERY_ANSWER
    ]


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
