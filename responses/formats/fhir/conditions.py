"""The items that a Questionnaire's enableWhen disables. Some hosts export their answers, which FHIR says to ignore."""

import operator
from collections.abc import Mapping, Sequence

from .resources import Json, items_in

_COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}


def disabled_in(response: Json, questionnaire: Json) -> set[str]:
    """Their linkIds. A disabled item counts as unanswered, which may disable others."""
    answers: dict[str, list[Json]] = {}
    for item in items_in(response) if questionnaire else ():
        answers.setdefault(item.get("linkId", ""), []).extend(item.get("answer", ()))
    conditional = [item for item in items_in(questionnaire) if item.get("enableWhen")]
    disabled = set[str]()
    for _ in conditional:
        standing = {link: given for link, given in answers.items() if link not in disabled}
        closed = (item for item in conditional if not _is_enabled(item, standing))
        before, disabled = disabled, {one["linkId"] for item in closed for one in (item, *items_in(item))}
        if disabled == before:
            break
    return disabled


def _is_enabled(item: Json, answers: Mapping[str, Sequence[Json]]) -> bool:
    holding = (_holds(condition, answers.get(condition["question"], ())) for condition in item["enableWhen"])
    return all(holding) if item.get("enableBehavior") == "all" else any(holding)


def _holds(condition: Json, answers: Sequence[Json]) -> bool:
    """One that cannot be judged holds, so that no answer is dropped on a guess."""
    relation = condition.get("operator", "=")  # STU3 has none, and has `hasAnswer` for "exists".
    if relation == "exists" or "hasAnswer" in condition:
        return bool(answers) == condition.get("hasAnswer", condition.get("answerBoolean", True))
    if not answers:
        return relation == "!="
    wanted = _comparable(condition, "answer")
    given = [_comparable(answer, "value") for answer in answers]
    if wanted is None or any(type(one) is not type(wanted) for one in given):
        return True
    is_ordered = isinstance(wanted, float)
    return not (is_ordered or relation in ("=", "!=")) or any(_COMPARE[relation](one, wanted) for one in given)


def _comparable(element: Json, prefix: str) -> bool | float | str | None:
    match next(((key.removeprefix(prefix), own) for key, own in element.items() if key.startswith(prefix)), None):
        case "Boolean" | "String", value:
            return value
        case "Integer" | "Decimal", number:
            return float(number)
        case "Coding", coding:
            return coding.get("code")
        case _:
            return None
