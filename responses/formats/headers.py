"""Where the respondents start in a sheet or a text file: below any title, the header and its further rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..absence import is_missing_word
from ..cells import SPACES
from ..notes import Note

ROWS_TO_LOOK_AT = 60
_NUMBER = re.compile(r"\s*[+-]?[0-9][0-9.,]*\s*")
# Qualtrics words its own columns so in its second row; its workbooks and legacy exports have no third.
_QUALTRICS_WORDING = {("startdate", "start date"), ("responseid", "response id"), ("v1", "responseid")}
# SurveyMonkey's second row has these under a question with no rows or boxes of its own.
_WHOLE_QUESTION = {"response", "open-ended response"}
_UNIT = re.compile(
    r"[(\[].+[)\]]|[01] ?(?:-|\u2013|to|\.\.) ?[0-9]+|%|(?:deg(?:rees)? ?|°)[cf]|(?:[kmµμunpcd]|mc)?(?:g|m|l|mol|eq|iu)"
    r"|\S*[a-zµμ0-9]/[a-zµμ]\S*|mm ?hg|kpa|bpm|lbs?|oz|in|ft|(?:y|yr|year|month|week|day|h|hr|hour|min|minute|sec"
    r"|second|point|pt|score|count|unit|number|integer|code)s?|m?s"
)
_NO_UNIT = re.compile(r"-+|n/a|none|units?:?|text|string|[(\[].*[)\]]|[dmy]{2,4}[-/.][dmy]{2}[-/.][dmy]{2,4}.*")

Row = Sequence[str]


class Layout(NamedTuple):
    """`table` has the table's own columns. A row with nothing in those is no respondent, whatever is beside it."""

    names: list[str]
    wordings: list[str | None]
    first_respondent: int
    table: range
    notes: tuple[Note, ...] = ()


def filled(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row) if cell.strip(SPACES)]


def has_content(row: Row) -> bool:
    return any(cell.strip(SPACES) for cell in row)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def _plain(cell: str) -> str:
    return cell.strip(SPACES).casefold()


def find_layout(rows: Sequence[Row], width: int, answers: Collection[str] = ()) -> Layout | None:
    """The layout of a table whose first rows these are and whose usual row has `width` cells; None if it is empty.

    `answers` are labels, in lower case, that show a row to be a respondent's.
    """
    used = [position for position, row in enumerate(rows) if has_content(row)]
    if not used:
        return None
    while len(used) > 1:
        header, *below = (rows[position] for position in used)
        if _is_surveymonkey(header, below) or not _is_title(header, below, width):
            break
        del used[0]
    header, *below = (rows[position] for position in used)
    names, wordings, notes = list(header), list[str | None]([None] * len(header)), ()
    if extra := _qualtrics_rows(header, below):
        wordings = wordings if _has_import_ids(below[0]) else [cell or None for cell in below[0]]
    elif _is_surveymonkey(header, below):
        extra, (names, wordings) = 1, _joined_headers(header, below[0])
        notes = (Note("The row under the header is SurveyMonkey's second header, not a respondent."),)
    elif _describes(header, below, answers):
        extra, wordings = 1, [cell or None for cell in below[0]]
        notes = (Note("The row under the header describes the columns, and is not taken for a respondent."),)
        if _names_come_second(header, below[0]):
            names, wordings = list(below[0]), [cell or None for cell in header]
            notes = (Note("The columns are named by the second header row, which is not taken for a respondent."),)
    if _gives_units(header, below[extra:], answers):
        extra += 1
        notes += (Note("The row under the header gives units, and is not taken for a respondent."),)
    return Layout(names, wordings, used[extra] + 1, _own_columns(names, below[extra:]), notes)


def _names_come_second(first: Row, second: Row) -> bool:
    """Whether names such as Q1 stand under questions, or under the headings of groups of columns."""

    def are_names(row: Row) -> bool:
        words = [_plain(cell) for cell in row]
        return len(set(words)) == len(words) and all(word and " " not in word for word in words)

    return are_names(second) and not are_names(first) and sum(bool(re.search("[0-9_]", cell)) for cell in second) > 1


def _own_columns(names: Row, respondents: Sequence[Row]) -> range:
    """From the first to the last that has a name or, as a column of ids may, a value in most rows."""
    rows = [row for row in respondents if len(row) == len(names)]
    named = filled(names)
    rows = [row for row in rows if any(row[at].strip(SPACES) for at in named)] or rows
    own = [
        at
        for at, name in enumerate(names)
        if name.strip(SPACES) or 2 * sum(bool(row[at].strip(SPACES)) for row in rows) > len(rows)
    ]
    return range(own[0], own[-1] + 1)


def _is_title(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether a row is too short to be the header. A mistake here shows as an absent column, never as a result."""
    own = filled(row)
    fitting = [other for other in below if len(other) == width]
    if len(row) > width and len(own) > 1:
        return bool(fitting) and not any(map(is_number, fitting[0]))
    start = next((at for at, other in enumerate(fitting) if len(filled(other)) > len(own)), None)
    if start is None:
        return False
    header, rest = filled(fitting[start]), fitting[start:]
    # A note beside the table makes one row wider. Below a title, most are.
    if 2 * sum(not set(filled(other)) <= set(own) for other in rest) <= len(rest):
        return False
    apart = not set(own) & set(header)
    if start > 1 and (apart or (len(own) > 2 and start > len(rest))):
        return False
    if not apart and own == header[-len(own) :] and len(header) <= 2 * len(own):
        return False  # A header whose first columns have no names.
    if len(own) == 1:
        return True
    # Of several cells, it is a title only if words alone, as in a header, come before the first respondent.
    return (len(row) < width or len(own) <= max(2, len(header) // 2)) and not any(map(is_number, fitting[start]))


def _has_import_ids(row: Row) -> bool:
    return any(re.match(r'\s*\{\s*"importid"', cell, re.IGNORECASE) for cell in row)


def _qualtrics_rows(header: Row, below: Sequence[Row]) -> int:
    """How many rows under the header are Qualtrics's."""
    below = [row for row in below[:2] if len(row) == len(header)]
    marked = [_has_import_ids(row) for row in below]
    pairs = zip(header, below[0] if below else (), strict=False)
    worded = any((_plain(name), _plain(cell)) in _QUALTRICS_WORDING for name, cell in pairs)
    return marked.index(True) + 1 if any(marked) else int(worded)


def _is_surveymonkey(header: Row, below: Sequence[Row]) -> bool:
    if not below or len(below[0]) != len(header):
        return False
    second, rest = list(map(_plain, below[0])), [row for row in below[1:] if len(row) == len(header)]
    names = [re.sub(r"[ _]", "", _plain(name)) for name in header]
    if {"respondentid", "collectorid"} <= set(names):
        return not second[names.index("respondentid")] and not second[names.index("collectorid")]
    marks = [at for at, cell in enumerate(second) if cell in _WHOLE_QUESTION]
    if any(_plain(row[at]) == second[at] for row in rest for at in marks) or any(map(is_number, second)):
        return False  # "Response" is also an outcome of treatment.
    has_no_id = not second[0] and bool(rest) and all(_plain(row[0]) for row in rest)
    if has_no_id and names[0] == "respondentid":
        return any(second[at] and _is_unnamed(name) for at, name in enumerate(header)) or bool(marks)
    return bool(marks) and (has_no_id or len(marks) == len(filled(second)) > 1 or "open-ended response" in second)


def _is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"(?:unnamed: [0-9]+)?", _plain(name)))  # As pandas fills such a gap.


def _joined_headers(header: Row, second: Row) -> tuple[list[str], list[str | None]]:
    """A question with several columns is named over the first, and each has its own words in the second row."""
    names, wordings, stem = [], [], ""
    for name, part in zip(header, second, strict=True):
        stem = stem if _is_unnamed(name) else name.strip(SPACES)
        part = "" if _plain(part) in _WHOLE_QUESTION else part.strip(SPACES)
        names.append(" - ".join(filter(None, (stem, part))) if part else name)
        wordings.append(names[-1] if part else None)
    return names, wordings


def _shape(cell: str) -> str:
    return re.sub(r"[0-9]+", "0", cell)


def _over_columns(header: Row, below: Sequence[Row]) -> Iterator[tuple[int, str, list[str]]]:
    """Each filled cell of the first row, with its position and the values under it. Nothing if no row is under it."""
    rest = [row for row in below[1:] if len(row) == len(header)]
    for at in filled(below[0]) if rest and len(below[0]) == len(header) else ():
        yield at, _plain(below[0][at]), [cell for row in rest if (cell := _plain(row[at])) not in ("", "na", ".")]


def _gives_units(header: Row, below: Sequence[Row], answers: Collection[str]) -> bool:
    """Whether the first row has units over columns of numbers, and nothing else: no id, and no answer."""
    units = 0
    for _, cell, column in _over_columns(header, below):
        if cell in answers or cell in column:
            return False
        numeric = bool(column) and 10 * sum(map(is_number, column)) >= 9 * len(column)
        if numeric and _UNIT.fullmatch(cell) and not is_missing_word(cell.strip("()[]")):
            units += 1
        elif not _NO_UNIT.fullmatch(cell):
            return False
    return units > 0


def _describes(header: Row, below: Sequence[Row], answers: Collection[str]) -> bool:
    """Whether the row under the header is words about the columns: nothing in it is like a respondent's cell."""
    signs = []
    for at, cell, column in _over_columns(header, below):
        if not any(map(str.isalpha, cell)) or cell in answers or _shape(cell) in map(_shape, column):
            return False
        numeric = column and 10 * sum(not re.search(r"[^\W\d_]{2}", other) for other in column) >= 9 * len(column)
        worded_over_choices = cell.count(" ") >= 2 and len(column) >= 2 * len(set(column)) > 0
        if numeric or worded_over_choices or cell == _plain(header[at]):
            signs.append(cell)
    # Answers repeat along a row and are short, as "Refused" is. Descriptions differ.
    if len(set(signs)) < max(2, 0.75 * len(signs)) or 2 * len(filled(below[0])) <= len(filled(header)):
        return False
    return any(" " in cell for cell in signs) or len(signs) > 2 or _names_come_second(header, below[0])
