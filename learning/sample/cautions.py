"""What a researcher should be told about the columns that a model learns from."""

from collections.abc import Iterator, Sequence

from ...grammar.source import fold
from ...responses.cells import distinct
from ...responses.columns import read_column
from ...responses.matching import find_column
from ...responses.table import Table
from ...study.strays import lone_codes


def doubtful_codes(table: Table, fields: Sequence[str]) -> Iterator[str]:
    """`--missing` is for items. In a field 9 may be a real value, so it is only pointed out."""
    for name in fields:
        if codes := lone_codes(read_column(table, name)):
            advice = "If that means no answer, leave those rows out with --where."
            yield f"{name} holds {', '.join(codes)}, apart from its other values. {advice}"


def merged_spellings(table: Table, name: str, labels: Sequence[str | None]) -> Iterator[str]:
    """A rule file ignores case, so "Yes" and "yes" have been read as one label."""
    read_as = {fold(text): text for text in labels if text}
    cells = distinct(find_column(table, name).cells)[0] if read_as else []
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    if other := min((text for text in texts if read_as.get(fold(text), text) != text), default=None):
        advice = "If they differ in meaning, rename one."
        yield f"In {name}, {other!r} was read as {read_as[fold(other)]!r}: case is ignored. {advice}"
