"""How large a table may be. Rows have no limit, since the time and the memory for them grow in step."""

from ...errors import InputError

MOST_COLUMNS = 100_000
SMALL_AREA = 20_000_000
MOST_AREA_FOR_A_CELL = 50


def refuse_too_wide(name: str, columns: int, rows: int = 0, filled: int = 0) -> None:
    """Give the `rows` and the cells that are `filled` where each row names its own columns, and may name new ones."""
    if columns > MOST_COLUMNS:
        raise InputError(f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}")
    if columns * rows > (limit := max(SMALL_AREA, MOST_AREA_FOR_A_CELL * filled)):
        raise InputError(
            f"{name} has {rows:,} rows with {columns:,} different keys, which is beyond the limit of {limit:,} cells "
            "with its gaps: put each questionnaire's responses in a file of their own"
        )
