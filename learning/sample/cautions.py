"""What a researcher should be told about the columns that a model learns from."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import InputError
from ...grammar.printer import print_expression
from ...grammar.source import fold
from ...grammar.syntax import Name
from ...responses.cells import distinct
from ...responses.columns import Column, read_column
from ...responses.matching import find_column
from ...responses.table import Table
from ...study.strays import MOST_SCALE_VALUES, blanking_pairs, lone_codes
from ...words import listed, option_text, read_number


def named_codes(table: Table, field: Column) -> list[int]:
    """The codes of --missing that stand apart in a field. One among its values, as an age of 9 is, is a value."""
    named = set(map(read_number, table.options.no_answer))
    return [int(code) for code in lone_codes(field) if int(code) in named and not field.recoded]


def doubtful_codes(table: Table, fields: Sequence[str]) -> Iterator[str]:
    """A 9 for "refused" would be learnt as the highest education, so it is refused. A likely value is a warning."""
    for column in (read_column(table, name) for name in fields):
        codes, named = lone_codes(column), named_codes(table, column)
        unnamed = [int(code) for code in codes if int(code) not in named]
        if column.recoded or not unnamed:
            continue
        text = (
            f"{column.name} holds {listed(map(str, unnamed))}, apart from its other values. If that means no answer, "
        )
        text += _leaving_out(table, column, codes)
        if not all(_is_likely_value(column.values, code) for code in unnamed):
            raise InputError(f"{text}; if it is a value, add {option_text('--scale', f'{column.name}=NUMBER')}")
        yield f"{text}."


def _is_likely_value(values: np.ndarray, code: float) -> bool:
    """As is a common -1 beside 0 and 1, or a 7 or a 77 after the thin tail of a count or an age."""
    if code < 0:
        return bool(code == -1 and np.nanmax(values) == 1 and np.mean(values == code) > 0.1)
    below = values[values < code]
    return code < 99 and bool(np.sum(below == below.max(initial=0)) < 10)


def _leaving_out(table: Table, column: Column, codes: Sequence[str]) -> str:
    """Not with --missing, which would also blank any item that has the code for an answer."""
    if len(np.unique(column.values)) <= MOST_SCALE_VALUES:
        return "add " + option_text("--codes", f"{column.name}:{blanking_pairs([column], list(map(float, codes)))}")
    tests = [f"{print_expression(Name(column.name))} <> {code}" for code in codes]
    condition = " AND ".join([f"({table.where})", *tests] if table.where else tests)
    return f"leave those rows out with {option_text('--where', condition)}"


def merged_spellings(table: Table, name: str, labels: Sequence[str | None]) -> Iterator[str]:
    """A rule file ignores case, so "Yes" and "yes" have been read as one label."""
    read_as = {fold(text): text for text in labels if text}
    cells = distinct(find_column(table, name).cells)[0] if read_as else []
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    if other := min((text for text in texts if read_as.get(fold(text), text) != text), default=None):
        advice = "If they differ in meaning, rename one."
        yield f"In {name}, {other!r} was read as {read_as[fold(other)]!r}: case is ignored. {advice}"
