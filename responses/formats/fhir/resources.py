"""The resources in a file, and the parts that Questionnaires and their responses have in common."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ....errors import InputError
from ....files import decode_text
from ..json_text import json_fault, whole_characters

Json = dict[str, Any]

_NOT_SPACE = re.compile(r"\S")
_WEIGHTS = ("/ordinalValue", "/itemWeight", "/questionnaire-ordinalValue", "/valueset-ordinalValue")
_NO_ANSWER = ("/data-absent-reason", "/v3-NullFlavor")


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


def items_in(parent: Json) -> Iterator[Json]:
    """Of a Questionnaire or a response, at any depth."""
    for item in parent.get("item", ()):
        yield item
        for child in (item, *item.get("answer", ())):
            yield from items_in(child)
