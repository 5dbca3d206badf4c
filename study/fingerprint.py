"""A fingerprint by which a table is known again after some edits, and that holds none of its rows.

Each of its marks is a mean over all the rows, of a wave that gives unlike answers unrelated heights. The means of two
samples differ by their sampling error. Those of two tables that share most of their rows differ by much less. A mark
is rounded to a step of about that error, which is more than one row can move it, and keeps only its last digit.
"""

import string

import numpy as np

from ..responses.cells import distinct_rows

DIGITS = string.digits + string.ascii_lowercase
MOST_MARKS = 64
# Fewer marks than rows, so that they cannot be solved for the rows.
ROWS_A_MARK = 3
STEP = 0.5
# How much likelier the marks must be for a copy than for another sample. So few others are mistaken for one.
ODDS = 1_000


def fingerprint(values: np.ndarray) -> str:
    """`values` has a row for each respondent, in any order."""
    heights, shares = _waves(values, min(MOST_MARKS, len(values) // ROWS_A_MARK))
    marks = np.rint(shares @ heights / _step(len(values))).astype(int)
    return "".join(DIGITS[mark % len(DIGITS)] for mark in marks)


def shared_rows(values: np.ndarray, marks: str, rows: int) -> int:
    """About how many of these rows are among the `rows` whose fingerprint is `marks`, or 0 if that is not clear."""
    if len(values) == rows and fingerprint(values) == marks:
        return rows
    marks, step, half = marks[: min(MOST_MARKS, len(values) // ROWS_A_MARK)], _step(rows), len(DIGITS) / 2
    if not marks:
        return 0
    heights, shares = _waves(values, len(marks))
    means = shares @ heights
    gaps = ((means / step - [DIGITS.index(mark) for mark in marks] + half) % len(DIGITS) - half) * step
    # Few distinct answers make the waves move together, so the gaps are taken along independent directions.
    variances, directions = np.linalg.eigh((heights - means).T * shares @ (heights - means))
    shared = np.rint(np.linspace(0, min(rows, len(values)), 21))
    apart = (rows + len(values) - 2 * shared) / (rows * len(values))
    expected = np.outer(apart, variances) + step**2 / 12  # The last is from rounding.
    likelihoods = -(np.log(expected) + (gaps @ directions) ** 2 / expected).sum(axis=1) / 2
    return int(shared[likelihoods.argmax()]) if likelihoods.max() - likelihoods[0] > np.log(ODDS) else 0


def _step(rows: int) -> float:
    return STEP / np.sqrt(rows)


def _waves(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The height of each wave at each distinct row, and each row's share of the table."""
    first, _, counts = distinct_rows(values)
    cells = np.nan_to_num(values[first].clip(-1e6, 1e6), nan=-99)
    # Saved files rest on these numbers. Unlike numpy's newer generators, this one will never change.
    angles = np.random.RandomState(0).uniform(0, 2 * np.pi, (values.shape[1] + 1, MOST_MARKS))[:, :count]
    return np.cos(angles[0] + cells @ angles[1:]), counts / len(values)
