"""A FHIR Questionnaire: R4 and R5, and the older spellings of STU3."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...errors import InputError
from ...responses.formats.fhir.resources import Json, expecting_fhir, extension, means_no_answer, resources, weight
from .description import (
    HIDDEN,
    Answer,
    Apply,
    Form,
    Formula,
    LeftOutError,
    Literal,
    Logic,
    Omission,
    Option,
    Question,
    Unreadable,
    bounds_in,
    number_in,
    one_line,
)

_OPERATORS = {"=": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_STU3_KEYS = {"option", "options", "hasAnswer"}


def read_questionnaire(content: bytes, name: str) -> Form:
    """Its value sets may be inside it, or beside it in a Bundle."""
    with expecting_fhir(name):
        found = resources(content, name, "Questionnaire", "ValueSet", "CodeSystem")
        forms = [resource for resource in found if resource["resourceType"] == "Questionnaire"]
        if len(forms) > 1:
            raise InputError(f"{name} holds {len(forms)} Questionnaires: save the one that you want in its own file")
        return _Reader(forms[0], [*forms[0].get("contained", ()), *found], name).form


def _value(element: Json, prefix: str) -> object:
    return next((value for key, value in element.items() if key.startswith(prefix)), None)


def _code(element: Json, prefix: str) -> str:
    value = _value(element, prefix)
    if isinstance(value, dict):
        value = value.get("code", value.get("display", value.get("value")))
    return one_line(str(int(value) if isinstance(value, bool) else "" if value is None else value))


def _concepts(parent: Json, key: str) -> Iterator[Json]:
    for concept in parent.get(key, ()):
        if "code" in concept and not concept.get("abstract"):
            yield concept
        yield from _concepts(concept, key)


def _translations(element: Json, key: str) -> dict[str, str]:
    """From the extensions of a text, or from a concept's designations."""
    found = {entry.get("language"): entry.get("value") for entry in element.get("designation", ())}
    for entry in element.get(f"_{key}", {}).get("extension", ()):
        if entry["url"].endswith("/translation"):
            found[extension(entry, "lang")] = extension(entry, "content")
    return {one_line(language): one_line(text) for language, text in found.items() if language and text}


def _is_stu3(parent: Json) -> bool:
    parts = [*parent.get("item", ()), *parent.get("enableWhen", ())]
    return bool(_STU3_KEYS & parent.keys()) or any(map(_is_stu3, parts))


def _option(answer: Json) -> Option:
    coding, code, score = answer.get("valueCoding", {}), _code(answer, "value"), weight(answer)
    if not code:
        raise LeftOutError("one of its answers has no value")
    if score is not None and number_in(score) is None:
        raise LeftOutError(f"the weight of its answer {code} is not a number")
    return Option(
        code,
        one_line(coding.get("display")) or code,
        number_in(score),
        means_no_answer(answer),
        bool(extension(answer, "-optionExclusive")),
        _translations(coding, "display") or _translations(answer, "valueString"),
    )


class _Reader:
    def __init__(self, questionnaire: Json, others: Sequence[Json], name: str) -> None:
        title, url, version, rights = (one_line(questionnaire.get(k)) for k in ("title", "url", "version", "copyright"))
        self.form = Form(name, title or one_line(questionnaire.get("name")), url, version, rights, read_by_label=True)
        self.others = {key: other for other in others for key in (f"#{other.get('id')}", other.get("url")) if key}
        self.is_stu3, self.links, self.repeating = _is_stu3(questionnaire), set[str](), set[str]()
        self.lists: dict[str, list[Option]] = {}
        self.read(questionnaire, Question(""))

    def read(self, parent: Json, outer: Question) -> None:
        """`outer` has what the items inherit: conditions, notes and a heading."""
        heading, asked_before = outer.heading, len(self.form.questions)
        for item in parent.get("item", ()):
            link, text, kind = one_line(item.get("linkId")), one_line(item.get("text")), item.get("type")
            if not link and kind not in ("group", "display"):
                raise InputError(f"{self.form.name} is not valid FHIR R4: a question has no linkId")
            conditions = self.conditions(item)
            inner = Question(link, text, shown_if=outer.shown_if + conditions, heading=heading, notes=[*outer.notes])
            if kind == "display" and text and not conditions and parent.get("type") in (None, "group"):
                heading = f"{heading} {text}".strip() if asked_before == len(self.form.questions) else text
                asked_before = len(self.form.questions)
            elif kind == "group":
                inner.heading = text or heading
                if item.get("repeats"):
                    inner.notes.append(f"The group {link} repeats, and a rule file scores one set of answers.")
            elif link in self.links and kind != "display":
                raise InputError(f"{self.form.name} gives the linkId {link} to two items")
            else:
                self.links.add(link)
                question = replace(inner, notes=[*inner.notes], translations=_translations(item, "text"))
                try:
                    self.set_answers(question, item)
                    self.form.questions.append(question)
                except LeftOutError as reason:
                    self.form.left_out.append(Omission(link or "a text with no linkId", str(reason)))
            self.read(item, inner)

    def set_answers(self, question: Question, item: Json) -> None:
        kind, listed = item.get("type"), item.get("answerOption") or item.get("option")
        address = item.get("answerValueSet") or item.get("options", {}).get("reference")
        if formula := extension(item, "-calculatedExpression", "/cqf-expression"):
            raise LeftOutError(f"it is calculated by {one_line(formula.get('expression'))}")
        if extension(item, "/questionnaire-hidden"):
            question.shown_if = [*question.shown_if, HIDDEN]
        if item.get("repeats"):
            question.several = True
            self.repeating.add(question.name)
        if listed or address or kind in ("choice", "open-choice", "coding"):
            if (key := repr(listed or address)) not in self.lists:  # Most of an instrument's items share theirs.
                self.lists[key] = list(map(_option, listed or self.value_set(address or "")))
            question.options = self.lists[key]
            question.elsewhere = None if question.options else one_line(address) or f"the list of {question.name}"
        elif kind not in ("boolean", "integer", "decimal", "quantity"):
            raise LeftOutError(f"its type is {one_line(kind) or 'not given'} and it lists no answers")
        elif item.get("readOnly"):
            raise LeftOutError("it is read-only, as a result is")
        elif question.several:
            raise LeftOutError("it takes several answers and lists none")
        elif kind == "boolean":
            question.options = [Option("0", "No"), Option("1", "Yes")]
        else:
            question.bounds = bounds_in(extension(item, "/minValue"), extension(item, "/maxValue"))
            question.whole = kind == "integer"

    def value_set(self, address: str) -> list[Json]:
        """Its concepts as answer options, or none if the file does not hold them all."""
        found = self.others.get(address.partition("|")[0], {})
        compose, concepts = found.get("compose", {}), list(_concepts(found.get("expansion", {}), "contains"))
        for part in compose.get("include", ()) if not concepts and "exclude" not in compose else ():
            system = {entry["code"]: entry for entry in _concepts(self.others.get(part.get("system"), {}), "concept")}
            own = [system.get(entry["code"], {}) | entry for entry in _concepts(part, "concept")]
            if "filter" in part or "valueSet" in part or not (own or system):
                return []
            concepts += [{"system": part.get("system", "")} | entry for entry in own or system.values()]
        return [{"valueCoding": concept, "extension": _weight_property(concept)} for concept in concepts]

    def conditions(self, item: Json) -> list[Formula]:
        if formula := extension(item, "-enableWhenExpression"):
            return [Formula(Unreadable("an expression enables it"), one_line(formula.get("expression")))]
        tests = tuple(map(self.condition, item.get("enableWhen", ())))
        if len(tests) > 1 and item.get("enableBehavior", "any" if self.is_stu3 else "all") == "any":
            return [Formula(Apply("OR", tests))]
        return list(map(Formula, tests))

    def condition(self, test: Json) -> Logic:
        operator = test.get("operator") or (self.is_stu3 and ("exists" if "hasAnswer" in test else "="))
        subject, code = Answer(one_line(test.get("question"))), _code(test, "answer") or _code(test, "hasAnswer")
        if not subject.name or not operator:
            return Unreadable(f"its enableWhen has no {'operator' if subject.name else 'question'}")
        if operator == "exists":
            return Apply("=" if code == "0" else "<>", (subject, Literal("")))
        if operator not in _OPERATORS or not code:
            return Unreadable(f"its enableWhen has {f'the operator {one_line(operator)}' if code else 'no answer'}")
        if operator in ("=", "!=") and subject.name in self.repeating:  # Any of its answers may be the one.
            ticked = Apply("ticked", (subject, Literal(code)))
            return ticked if operator == "=" else Apply("NOT", (ticked,))
        return Apply(_OPERATORS[operator], (subject, Literal(code)))


def _weight_property(concept: Json) -> list[Json]:
    """R5 gives a concept's weight as a property, where R4 has an extension."""
    return [{"url": "/itemWeight"} | entry for entry in concept.get("property", ()) if entry["code"] == "itemWeight"]
