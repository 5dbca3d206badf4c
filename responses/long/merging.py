"""One answer for each questionnaire, from however many rows of a long table hold it."""

from collections import Counter

import numpy as np

from ...errors import InputError
from ...runtime.decoding import stored_form
from ...targets.numpy.column_runtime import Given, pack, unpack
from ...words import counted
from ..cells import Cells, distinct, distinct_rows, is_blank, spell, take
from ..formats.spellings import spells_blank
from ..table import Records, Table

# Counted among the invalid values.
CAUSES = "answers that differ", "an answer that may be of another form", "no --keep values"
DIFFERING, UNTIMED, NAMELESS = CAUSES


def merge(records: Records, each: Given, blank: float | None) -> tuple[Given, Counter[str]]:
    """An answer wins over a blank beside it, and answers that differ are invalid. With no row it is the `blank`."""
    owners, count = records.owners, len(records.nameless)
    is_answer, is_junk = unpack(each.answered, len(owners)), unpack(each.invalid, len(owners))
    codes, answered, invalid = np.zeros(count, each.codes.dtype), np.zeros(count, bool), records.nameless.copy()
    if blank is not None:
        codes[:], answered[:] = blank, True
        answered[owners] = False
    theirs, answers = owners[is_answer], each.codes[is_answer]
    codes[theirs], answered[theirs] = answers, True
    differing = np.unique(theirs[codes[theirs] != answers])
    untimed = np.unique(owners[records.spoilt & is_answer])
    invalid[owners[is_junk]] = invalid[differing] = invalid[untimed] = True
    causes = Counter({DIFFERING: len(differing), UNTIMED: len(untimed), NAMELESS: int(records.nameless.sum())})
    return Given(codes, pack(answered & ~invalid), pack(invalid)), +causes


def merge_ticks(records: Records, marks: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`marks` has a column for each choice, and then for "nothing applies", for junk and for any answer.

    A `whole` row lists several ticks or says that nothing applies, which shows that a later row replaces an earlier.
    Where each tick has a row, one that is not among the latest may stand or not.
    """
    owners, count = records.owners, len(records.nameless)

    def gathered(rows: np.ndarray) -> np.ndarray:
        together, (cells, kinds) = np.zeros((count, marks.shape[1]), bool), np.nonzero(marks & rows[:, None])
        together[owners[cells], kinds] = True
        return together

    earlier = np.zeros(len(owners), bool) if records.earlier is None else records.earlier
    standing = ~earlier | ~np.isin(owners, owners[whole])
    merged = gathered(standing)
    merged[:, -2] |= (merged > gathered(~earlier)).any(axis=1)
    merged[owners[records.spoilt & standing & marks[:, -1]], -2] = True
    merged[records.nameless] = np.arange(marks.shape[1]) == marks.shape[1] - 2
    return merged


def rivals(records: Records, each: Given, merged: Given) -> tuple[np.ndarray, np.ndarray]:
    """Where an input is invalid and yet each of its rows is an answer: those questionnaires in order, and answers."""
    owners = records.owners
    open_to_doubt = unpack(merged.invalid, len(records.nameless)) & ~records.nameless
    open_to_doubt[owners[unpack(each.invalid, len(owners))]] = False
    rows = np.flatnonzero(unpack(each.answered, len(owners)) & open_to_doubt[owners])
    rows = rows[np.sort(distinct_rows(np.column_stack([owners[rows], each.codes[rows]]))[0])]
    return owners[rows], each.codes[rows]


def one_cell(records: Records, table: Table) -> Cells:
    """As they are stored, with a null where a questionnaire has no answer, or no one answer."""
    chosen, differing, untimed = _agreed(records, table)
    chosen[differing] = chosen[untimed] = -1
    return take(records.column.cells, chosen, chosen < 0)


def refuse_unsettled(records: Records, table: Table, name: str) -> None:
    """For a column that no rule file declares, and that therefore has no way to be invalid."""
    _, differing, untimed = _agreed(records, table)
    if len(untimed):
        raise InputError(f"{table.name}: some rows of {name} have no time for --when: leave them out with --where")
    if len(differing):
        raise InputError(
            f"{table.name}: {name} has answers that differ in {counted(len(differing), 'questionnaire')}: tell the "
            "questionnaires apart with more of --keep or with --when, or take the last answer with --latest"
        )


def _agreed(records: Records, table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A filled cell of each questionnaire, or -1; those whose cells differ; and those with a cell of no time."""
    values, positions = distinct(records.column.cells)
    seen: dict[object, int] = {}
    forms = [None if is_blank(value) or spells_blank(value, table) else stored_form(spell(value)) for value in values]
    kinds = np.array([-1 if form is None else seen.setdefault(form, len(seen)) for form in forms], int)[positions]
    filled = np.flatnonzero((kinds >= 0) & ~records.nameless[records.owners])
    chosen, owners = np.full(len(records.nameless), -1), records.owners[filled]
    chosen[owners] = filled
    return chosen, np.unique(owners[kinds[chosen[owners]] != kinds[filled]]), owners[records.spoilt[filled]]
