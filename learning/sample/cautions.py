"""What a researcher should be told about the columns that a model learns from."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import InputError
from ...grammar.printer import print_expression
from ...grammar.source import fold
from ...grammar.syntax import Name
from ...responses.cells import distinct
from ...responses.columns import read_column
from ...responses.matching import find_column
from ...responses.table import Table
from ...study.strays import MOST_SCALE_VALUES, blanking_pairs, lone_codes
from ...words import option_text


def refuse_field_codes(table: Table, fields: Sequence[str]) -> None:
    """A 9 for "refused" would be learnt as the highest education. `--missing` is for items, so it is not the advice."""
    for column in (read_column(table, name) for name in fields):
        is_short = len(np.unique(column.values)) <= MOST_SCALE_VALUES
        # Among ages, a lone 77 or 88 is as likely to be one.
        codes = [code for code in lone_codes(column) if is_short or not 10 < float(code) < 99]
        if column.recoded or not codes:
            continue
        if is_short:
            pairs = blanking_pairs([column], list(map(float, codes)))
            advice = f"add {option_text('--codes', f'{column.name}:{pairs}')}"
        else:
            tests = [f"{print_expression(Name(column.name))} <> {code}" for code in codes]
            condition = " AND ".join([*([f"({table.where})"] if table.where else []), *tests])
            advice = f"leave those rows out with {option_text('--where', condition)}"
        raise InputError(
            f"{column.name} holds {', '.join(codes)}, apart from its other values. If that means no answer, {advice}; "
            f"if it is a value, add {option_text('--scale', f'{column.name}=NUMBER')}"
        )


def merged_spellings(table: Table, name: str, labels: Sequence[str | None]) -> Iterator[str]:
    """A rule file ignores case, so "Yes" and "yes" have been read as one label."""
    read_as = {fold(text): text for text in labels if text}
    cells = distinct(find_column(table, name).cells)[0] if read_as else []
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    if other := min((text for text in texts if read_as.get(fold(text), text) != text), default=None):
        advice = "If they differ in meaning, rename one."
        yield f"In {name}, {other!r} was read as {read_as[fold(other)]!r}: case is ignored. {advice}"
