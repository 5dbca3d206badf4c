"""A column of the table as the truth."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..grammar.printer import print_expression
from ..grammar.source import fold
from ..grammar.syntax import Name
from ..responses.absence import USUAL_MISSING
from ..responses.columns import Column, read_column
from ..responses.table import Table
from ..words import number_text, option_text
from .strays import lone_codes
from .truth import Truth


def truth_from_column(table: Table, name: str, meant: Sequence[str] = ()) -> Truth:
    """Classes for text, or numbers. NA, or a 9 beside 0 and 1, is refused unless --codes lists it or it is `meant`."""
    column = read_column(table, name)
    if fold(column.name) not in map(fold, table.options.recodes):
        refuse_no_answer_codes(column, {fold(word) for word in meant})
    if column.labels is None:
        spellings = {number_text(code): label for code, label in column.value_labels.items()}
        return Truth(column.values, None, column.name, spellings=spellings)
    return Truth(np.where(column.missing, -1, column.values).astype(int), list(column.labels), column.name)


def refuse_no_answer_codes(column: Column, meant: set[str]) -> None:
    """They would otherwise be a class that a learner learns, and that every file gets wrong."""
    otherwise = "if it is a class, list the column's values with --codes"
    for label in column.labels or ():
        if fold(label) in USUAL_MISSING - {"none", "-"} - meant:
            raise InputError(
                f"{column.name} holds {label}. If that means no answer, add {option_text('--missing', label)}; "
                f"{otherwise}"
            )
    for code in lone_codes(column):
        if code not in meant:
            raise InputError(
                f"{column.name} holds {code}, apart from its other values. If that means no answer, leave it out with "
                f"{option_text('--where', f'{print_expression(Name(column.name))} <> {code}')}; {otherwise}"
            )
