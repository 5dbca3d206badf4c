"""A REDCap data dictionary, as it is downloaded or as the API gives it."""

import re
from collections.abc import Iterable, Mapping

from ...errors import InputError
from .description import (
    HIDDEN,
    Calculation,
    Form,
    LeftOutError,
    Omission,
    Option,
    Question,
    bounds_in,
    one_line,
    without_markup,
)
from .host_logic import read_logic

# How each column's header starts, in letters alone.
_HEADERS = {
    "name": ("variablefieldname", "fieldname"),
    "form": ("formname",),
    "section": ("sectionheader",),
    "type": ("fieldtype",),
    "label": ("fieldlabel",),
    "choices": ("choices", "selectchoices"),
    "validation": ("textvalidationtype",),
    "min": ("textvalidationmin",),
    "max": ("textvalidationmax",),
    "identifier": ("identifier",),
    "branching": ("branchinglogic",),
    "annotation": ("fieldannotation",),
}
_FIXED_CHOICES = {"yesno": "0, No | 1, Yes", "truefalse": "0, False | 1, True"}

Row = Mapping[str, str]


def dictionary_columns(headers: Iterable[str]) -> dict[str, int] | None:
    """Where each part of a field's definition is, if these are a dictionary's headers."""
    letters = [re.sub("[^a-z]", "", header.lower()) for header in headers]
    found = {key: at for at, text in enumerate(letters) for key, starts in _HEADERS.items() if text.startswith(starts)}
    return found if {"name", "type", "label"} <= found.keys() else None


def read_dictionary(rows: Iterable[Row], name: str) -> Form:
    """`rows` have the keys that `dictionary_columns` gives."""
    form, seen = Form(name), set[str]()
    part, heading, heading_used = "", "", False
    for given in rows:
        row = {key: given.get(key, "").strip() for key in _HEADERS}
        field, kind, label = one_line(row["name"]), row["type"].lower(), without_markup(row["label"])
        if not field:
            continue
        if field in seen:
            raise InputError(f"{name} gives the name {field} to two fields")
        seen.add(field)
        if one_line(row["form"]) != part or row["section"]:
            part, heading, heading_used = one_line(row["form"]), without_markup(row["section"]), False
        shown_if = [read_logic(row["branching"])] if row["branching"] else []
        try:
            if kind == "descriptive" and label and not shown_if:
                heading, heading_used = label if heading_used else f"{heading} {label}".strip(), False
            elif kind == "calc":
                form.calculations.append(Calculation(field, label, read_logic(row["choices"]), shown_if, part))
            else:
                question = Question(field, label, shown_if=shown_if, part=part, heading=heading)
                _set_answers(question, kind, row, is_first=len(seen) == 1)
                form.questions.append(question)
                heading_used = True
        except LeftOutError as reason:
            form.left_out.append(Omission(field, str(reason), part))
    return form


def _set_answers(question: Question, kind: str, row: Row, is_first: bool) -> None:
    validation = row["validation"].lower()
    if "@CALC" in row["annotation"].upper():
        raise LeftOutError("it is calculated as text or as a date")
    if re.search(r"@HIDDEN(?:-SURVEY)?(?![\w-])", row["annotation"], re.IGNORECASE):
        question.shown_if.append(HIDDEN)
    if kind in ("radio", "dropdown", "select", "checkbox", *_FIXED_CHOICES):
        question.options = _options(_FIXED_CHOICES.get(kind, row["choices"]), row["annotation"])
        question.several = kind == "checkbox"
    elif kind == "slider":
        question.bounds, question.whole = bounds_in(row["min"] or 0, row["max"] or 100), True
    elif kind == "text" and (is_first or row["identifier"].lower() == "y"):
        raise LeftOutError("it identifies the respondent")
    elif kind == "text" and validation.startswith(("int", "number", "float")):
        question.bounds, question.whole = bounds_in(row["min"], row["max"]), validation.startswith("int")
    else:
        raise LeftOutError(f"its type is {one_line(validation if kind == 'text' and validation else kind) or 'blank'}")


def _options(choices: str, annotation: str) -> list[Option]:
    entries = [entry.partition(",") for entry in re.split(r"\||\\n|\n", choices) if entry.strip()]
    if not entries or not all(code.strip() and comma for code, comma, _ in entries):
        raise LeftOutError("its choices are not written as in 0, No | 1, Yes")
    nothing = re.search(r"@NONEOFTHEABOVE\s*=\s*['\"]?([\w,.-]+)", annotation, re.IGNORECASE)
    alone = nothing[1].split(",") if nothing else []
    labelled = [(one_line(code), without_markup(label)) for code, _, label in entries]
    return [Option(code, label or code, exclusive=code in alone) for code, label in labelled]
