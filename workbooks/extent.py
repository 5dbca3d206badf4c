"""The library keeps a sheet as a full rectangle, so one stray cell far away would take gigabytes."""

from ..errors import InputError

SMALL_AREA = 4_000_000  # About 160 MB as a rectangle.
MOST_AREA_FOR_A_CELL = 50


def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def refuse_far_cell(name: str, title: str | None, height: int, width: int, filled: int) -> None:
    """Stop at a sheet that is nearly all gaps. `filled` counts its cells."""
    limit, sheet = max(SMALL_AREA, MOST_AREA_FOR_A_CELL * filled), f"the sheet {title}" if title else "a sheet"
    if height * width > limit:
        raise InputError(
            f"{name}: {sheet} reaches to column {column_letters(width)} and row {height:,}, which is beyond "
            f"the limit of {limit:,} cells with its gaps: delete what lies far from the table, or save it as CSV"
        )
