"""Numbers as files store them: typed, spelt out, with a decimal comma, or declared to mean "no answer"."""

import re

import numpy as np

from ..errors import InputError
from ..runtime.decoding import stored_form
from .cells import (
    SPACES,
    Cells,
    distinct,
    each,
    from_numpy,
    is_numeric,
    is_text,
    nulls,
    pc,
    text_buffers,
    text_bytes,
    to_numpy,
    widened,
)
from .formats.redcap_export import never_opened
from .table import Stored, Table

_PLAIN = r"[+-]?[0-9]+(?:\.[0-9]+)?"
# R and pandas write 1e-05, and SPSS and Stata .5, where the number is a measurement.
_MEASURED = r"[+-]?(?:[0-9]+(?:\.[0-9]+)?(?:[eE][+-][0-9]{2,3})?|\.[0-9]+)"
_DECIMAL_COMMA = r"[+-]?[0-9]*,[0-9]+(?:[eE][+-][0-9]{2,3})?"
_DECIMAL_POINT = r"[+-]?[0-9]*\.[0-9]+"
_MOST_CHOICES = 30
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}%s[0-9]{3}"


def user_missing(column: Stored) -> np.ndarray | None:
    """The rows that hold a code which the file itself declares missing."""
    if not column.user_missing:
        return None
    spans = column.user_missing
    return each(column.cells, lambda one: any(type(one) is type(low) and low <= one <= high for low, high in spans))


def unanswered(column: Stored, table: Table) -> np.ndarray | None:
    """The rows that have no answer whatever their cell holds."""
    declared, unopened = user_missing(column), never_opened(column, table)
    return unopened if declared is None else declared if unopened is None else declared | unopened


def floats(cells: Cells) -> np.ndarray:
    """A numeric column as doubles, with NaN for null."""
    values = to_numpy(widened(cells)).astype(np.float64, copy=False)
    null = nulls(cells)
    return values if null is None else np.where(null, np.nan, values)


def with_point(value: object, table: Table) -> object:
    """A code such as `2,0` as `2.0`. Where commas divide cells, a quoted one lists ticked boxes, and is left alone."""
    if isinstance(value, str) and table.separator not in (None, "", ",") and re.fullmatch(r"\s*-?\d+,0{1,2}\s*", value):
        return value.replace(",", ".")
    return value


def measurements(column: Stored, table: Table, plain: bool = False) -> np.ndarray:
    """Each cell's number, or NaN where it does not spell one. Only a text file's cells may be other than plain."""
    cells = column.cells
    if is_numeric(cells):
        return floats(cells)
    if not is_text(cells):
        return each(cells, _number, float)
    plain = plain or not table.separator
    spelling = _PLAIN if plain else _MEASURED
    if table.separator == ";" and not plain:
        _refuse_grouping_points(column, table)
    numeric = _matches(cells, spelling)
    if (~numeric & (np.diff(text_buffers(cells)[0]) > 0)).any():
        cells = pc.utf8_trim(cells, SPACES)
        if not plain and (commas := _matches(cells, _DECIMAL_COMMA)).any():
            _refuse_ambiguous(column, cells, commas, table)
            cells = pc.replace_substring(cells, ",", ".")
        numeric = _matches(cells, spelling)
    values = np.full(len(cells), np.nan)
    values[numeric] = to_numpy(cells.filter(from_numpy(numeric)).cast("float64"))
    return values


def refuse_tick_lists(column: Stored, table: Table) -> None:
    """Where no rule file says what a column holds, 1,2 may be two ticked choices as well as 1.2."""
    if not table.separator or not is_text(column.cells) or ord(",") not in text_bytes(column.cells):
        return
    texts = [text.strip(SPACES) for text in distinct(column.cells)[0] if text]
    if not all(re.fullmatch(r"[0-9]{1,2}(?:,[0-9]{1,2})*|\D*", text) for text in texts):
        return
    lists = [[int(part) for part in text.split(",")] for text in texts if text[:1].isdigit()]
    several = [ticks for ticks in lists if len(ticks) > 1]
    rising = all(ticks == sorted(set(ticks)) and ticks[-1] <= _MOST_CHOICES for ticks in several)
    # Decimal commas are usual where cells are divided otherwise, so there a later number must be seen to be a code.
    later, first = {tick for ticks in several for tick in ticks[1:]}, {ticks[0] for ticks in lists}
    codes = table.separator == "," or (later != {5} and later & first)
    if several and ((rising and codes) or max(map(len, several)) > 2):
        raise InputError(
            f"{table.name}: in the column {column.name.strip()}, {','.join(map(str, several[0]))} seems to list ticked "
            "choices, and is no number: leave the column out, or declare it with TICK ANY in a rule file. "
            "If the comma is a decimal mark, save the numbers with a decimal point"
        )


def _number(value: object) -> float:
    if isinstance(value, str):
        return form if isinstance(form := stored_form(value), float) else np.nan
    try:
        return np.nan if isinstance(value, bool | bytes) else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _matches(cells: Cells, pattern: str) -> np.ndarray:
    found = to_numpy(pc.match_substring_regex(cells, f"^{pattern}$"))
    null = nulls(cells)
    return found if null is None else found & ~null


def _refuse_ambiguous(column: Stored, cells: Cells, commas: np.ndarray, table: Table) -> None:
    """1,234 is a little over one, or over a thousand. The separator or the rest of the column must say which."""
    unclear = _matches(cells, _THOUSANDS % ",")
    settled = (commas & ~unclear).any()
    points = _matches(cells, _DECIMAL_POINT)
    if settled:
        unclear = _matches(cells, _THOUSANDS % r"\.") | (unclear & points.any())
    elif table.separator == ";" and not points.any():
        return
    if unclear.any():
        raise _ambiguity(column, table, unclear)


def _refuse_grouping_points(column: Stored, table: Table) -> None:
    """Where other columns have decimal commas, 1.234 is more likely to be over a thousand."""
    grouped = _matches(column.cells, _THOUSANDS % r"\.")
    if grouped.any() and (grouped == _matches(column.cells, _DECIMAL_POINT)).all():
        others = (other.cells[:1000] for other in table.columns if is_text(other.cells))
        if any(_matches(cells, _DECIMAL_COMMA).any() for cells in others):
            raise _ambiguity(column, table, grouped)


def _ambiguity(column: Stored, table: Table, unclear: np.ndarray) -> InputError:
    return InputError(
        f"{table.name}: in the column {column.name.strip()}, {column.cells[int(unclear.argmax())]} may have a decimal "
        "mark or a thousands separator: save the numbers with a decimal point and no thousands separators"
    )
