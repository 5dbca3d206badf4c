"""FHIR QuestionnaireResponses as a table: a row for each response, a column for each linkId."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import InputError
from ...files import decode_text
from ...targets.forms import DISABLED_ITEMS, NOTHING_TICKED
from ..table import Stored, Table
from .fhir_conditions import Json, disabled_in, items_in
from .json_text import json_fault, whole_characters
from .limits import refuse_too_wide

_NOT_SPACE = re.compile(r"\S")
_WEIGHTS = ("/ordinalValue", "/itemWeight", "/questionnaire-ordinalValue", "/valueset-ordinalValue")
_NO_ANSWER = ("/data-absent-reason", "/v3-NullFlavor")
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


@contextmanager
def expecting_fhir(name: str) -> Iterator[None]:
    """Turn JSON of the wrong shape, wherever the walk meets it, into one message."""
    try:
        yield
    except json.JSONDecodeError as error:
        cause = json_fault(error)
        raise InputError(f"{name}, line {error.lineno}: not FHIR in JSON form: {cause}") from error
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{name} is not valid FHIR R4: an element is missing or of the wrong type") from error


def resources(content: bytes, name: str, kind: str, *also: str) -> list[Json]:
    """The resources of these types in a file that holds one, a list, a Bundle or NDJSON. Decimals stay as written."""
    text, decoder = whole_characters(decode_text(content, name)), json.JSONDecoder(parse_float=str)
    found, others, position = [], set[str](), 0
    while start := _NOT_SPACE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        for resource in _unbundled(value):
            if resource.get("resourceType") in (kind, *also):
                found.append(resource)
            if resource.get("resourceType") != kind:
                others.add(resource.get("resourceType") or "JSON with no resourceType")
    if any("group" in resource for resource in found):
        raise InputError(f"{name} is FHIR DSTU2, which is not read: export it as STU3, R4 or R5")
    if not any(resource["resourceType"] == kind for resource in found):
        raise InputError(f"{name} holds no FHIR {kind}" + (f", only {', '.join(sorted(others))}" if others else ""))
    return found


def _unbundled(value: Any) -> Iterator[Json]:
    if isinstance(value, list):
        for member in value:
            yield from _unbundled(member)
    elif value.get("resourceType") == "Bundle":
        yield from _unbundled([entry["resource"] for entry in value.get("entry", ()) if "resource" in entry])
    else:
        yield value


def extension(element: Json, *endings: str) -> Any:
    """The value of the element's first extension whose address has one of these endings, or None."""
    for entry in element.get("extension", ()):
        if entry["url"].endswith(endings):
            return next((value for key, value in entry.items() if key.startswith("value")), None)
    return None


def weight(answer: Json) -> Any:
    """The score of an answer or an answer option, which may sit on it or on its coding."""
    own = extension(answer, *_WEIGHTS)
    return extension(answer.get("valueCoding", {}), *_WEIGHTS) if own is None else own


def means_no_answer(answer: Json) -> bool:
    return answer.get("valueCoding", {}).get("system", "").endswith(_NO_ANSWER)


def _cell(answer: Json) -> str | bool | None:
    """A coding is read by its label, as its weight may be reversed already. Its code need not be a score at all."""
    if means_no_answer(answer):
        return None
    match next(((key, value) for key, value in answer.items() if key.startswith("value")), None):
        case None:
            return None
        case "valueCoding", coding if coding.get("code") == NOTHING_TICKED:
            return NOTHING_TICKED
        case "valueCoding", coding:
            score = weight(answer)
            return str(coding.get("display") or (coding["code"] if score is None else score))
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
