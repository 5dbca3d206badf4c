"""FHIR QuestionnaireResponses as a table: a row for each response, a column for each linkId."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ....targets.forms import DISABLED_ITEMS, NOTHING_TICKED
from ...table import Stored, Table
from ..limits import refuse_too_wide
from .conditions import disabled_in
from .resources import Json, expecting_fhir, items_in, means_no_answer, resources, weight

_ABOUT = ("id", "subject", "authored", "questionnaire", "response_status")


@dataclass
class _Notes:
    """What the responses say about one item: its text, and the weights that they give each answer."""

    wording: str | None = None
    weights: dict[str, set[float]] = field(default_factory=lambda: defaultdict(set))

    def column(self, name: str, cells: list[Any]) -> Stored:
        if {type(cell) for cell in cells} - {type(None)} == {bool}:
            array = pa.array(cells, pa.bool_())
        elif NOTHING_TICKED in cells:
            array = np.fromiter(([] if cell == NOTHING_TICKED else cell for cell in cells), object)
        else:
            array = pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
        agreed = {label: min(weights) for label, weights in self.weights.items() if len(weights) == 1}
        return Stored.of(name, array, wording=str(self.wording) if self.wording else None, weights=agreed)


def _cell(answer: Json) -> str | bool | None:
    """A coding is read by its label, as its weight may be reversed already. Its code need not be a score at all."""
    if means_no_answer(answer):
        return None
    match next(((key, value) for key, value in answer.items() if key.startswith("value")), None):
        case None:
            return None
        case "valueCoding", coding if coding.get("code") == NOTHING_TICKED:
            return NOTHING_TICKED
        case "valueCoding", coding if coding.get("display"):
            return str(coding["display"])
        case "valueCoding", coding:
            score = weight(answer)
            return str(coding["code"] if score is None else score)
        case "valueQuantity", quantity:
            return f"{quantity.get('comparator', '')}{quantity['value']}" if "value" in quantity else None
        case _, value:
            return value if isinstance(value, bool) else json.dumps(value) if isinstance(value, dict) else str(value)


def _answers(response: Json, notes: dict[str, _Notes], questionnaires: Sequence[Json]) -> dict[str, str | bool | None]:
    """Several different answers to one item are joined, as ticks are, which makes any other item invalid."""
    given: dict[str, dict[str | bool, None]] = defaultdict(dict)
    for item in items_in(response):
        if "answer" in item or "item" not in item:
            link = str(item["linkId"])
            cells, about = given[link], notes[link]
            about.wording = about.wording or item.get("text")
            for answer in item.get("answer", ()):
                if (cell := _cell(answer)) is not None:
                    cells[cell] = None
                    if (score := weight(answer)) is not None:
                        about.weights[str(cell)].add(float(score))
    disabled = disabled_in(response, _answered_by(response, questionnaires))
    for listed in given.pop(DISABLED_ITEMS, ()):
        disabled.update(map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', str(listed))))
    for link in disabled & given.keys():
        given[link].clear()
    if response.get("status") == "entered-in-error":
        return dict.fromkeys(given)
    return {
        link: " | ".join(map(str, cells)) if len(cells) > 1 else next(iter(cells), None)
        for link, cells in given.items()
    }


def _questionnaire(response: Json) -> str:
    """Without its version. Before R4 it was a reference."""
    form = response.get("questionnaire") or ""
    return (form if isinstance(form, str) else form.get("reference", "")).partition("|")[0]


def _answered_by(response: Json, questionnaires: Sequence[Json]) -> Json:
    """The Questionnaire that it contains or that its file holds, or an empty one if there is not just one."""
    named, version = _questionnaire(response), str(response.get("questionnaire")).partition("|")[2]
    if named.startswith("#"):
        return next((one for one in response.get("contained", ()) if one.get("id") == named[1:]), {})
    found = [
        one
        for one in questionnaires
        if named in ("", one.get("url")) or f"/{named}".endswith(f"/Questionnaire/{one.get('id')}")
        if version in ("", one.get("version"))
    ]
    return found[0] if len(found) == 1 else {}


def is_about_the_response(name: str, table: Table) -> bool:
    """Whether a column is no item. Where an item has taken its name, it has `response.` in front."""
    return name.removeprefix("response.") in _ABOUT and f"response.{name}" not in table.names


def read_responses(content: bytes, name: str) -> Table:
    """A column has its item's wording and weights. A response that was entered in error has no answers."""
    with expecting_fhir(name):
        found = resources(content, name, "QuestionnaireResponse", "Questionnaire")
        responses = [one for one in found if one["resourceType"] == "QuestionnaireResponse"]
        questionnaires = [one for one in found if one["resourceType"] == "Questionnaire"]
        forms = list(map(_questionnaire, responses))
        notes: dict[str, dict[str, _Notes]] = defaultdict(lambda: defaultdict(_Notes))
        answers = [_answers(one, notes[form], questionnaires) for one, form in zip(responses, forms, strict=True)]
        users: dict[str, dict[str, None]] = defaultdict(dict)
        for form, row in zip(forms, answers, strict=True):
            for link in row:
                users[link][form] = None

        refuse_too_wide(name, sum(map(len, users.values())), len(answers), sum(map(len, answers)))
        columns: dict[str, Stored] = {}
        for link, shared in users.items():
            # Item "1" of one questionnaire is not item "1" of another, so each then gets a column of its own.
            apart = len(shared.keys() - {""}) > 1
            for owner in shared if apart else list(shared)[:1]:
                column = f"{owner}#{link}" if apart else link
                rows = zip(forms, answers, strict=True)
                cells = [None if apart and form != owner else row.get(link) for form, row in rows]
                columns[column] = notes[owner][link].column(column, cells)

        about = {
            "id": [response.get("id") for response in responses],
            "subject": [response.get("subject", {}).get("reference") for response in responses],
            "authored": [response.get("authored") for response in responses],
            "questionnaire": [form or None for form in forms],
            "response_status": [response.get("status") for response in responses],
        }
        about = {f"response.{key}" if key in columns else key: cells for key, cells in about.items() if any(cells)}
        leading = [_Notes().column(key, cells) for key, cells in about.items()]
        # A response leaves out the items that nobody answered, so an absent column is no fault here.
        return Table(name, [*leading, *columns.values()], len(responses), separator="", sparse=True)
