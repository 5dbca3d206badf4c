"""An XLSForm, as ODK, KoboToolbox and SurveyCTO take it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from .description import (
    Answer,
    Apply,
    Calculation,
    Form,
    Formula,
    LeftOutError,
    Literal,
    Omission,
    Option,
    Question,
    Unreadable,
    bounds_in,
    names_in,
    number_in,
    one_line,
    without_markup,
)
from .host_logic import read_logic

_SYNONYMS = {
    "list name": "list_name",
    "value": "name",
    "caption": "label",
    "relevance": "relevant",
    "bind::relevant": "relevant",
    "calculate": "calculation",
    "bind::calculate": "calculation",
    "bind::constraint": "constraint",
    "title": "form_title",
}
_WEIGHTS = ("score", "weight", "points", "ordinal")
_SELECT = re.compile(
    r"(?:select[ _]?(?:one|1)|(?P<several>select[ _](?:multiple|all that apply)))"
    r"(?P<outside>[ _]from[ _]file|[ _]external)?(?: from)? (?P<list>\S+)(?P<other> or[ _](?:specify )?other)?",
    re.IGNORECASE,
)

Row = Mapping[str, str]


def column_key(header: str) -> str:
    """`Label::English (en)` as `label::English (en)`."""
    first, mark, language = (part.strip() for part in re.sub(r"\s*::?\s*", "::", header).partition("::"))
    key = _SYNONYMS.get(first.lower(), first.lower()) + mark + language
    return _SYNONYMS.get(key, key)


@dataclass
class _Group:
    """What a group passes on to all inside it. `answers` is the list that the rows of a Kobo rating share.

    There is one of the `notes` for each repeat around it.
    """

    shown_if: Sequence[Formula] = ()
    notes: Sequence[str] = ()
    heading: str = ""
    heading_used: bool = False
    answers: str = ""


def read_xlsform(survey: Sequence[Row], choices: Sequence[Row], settings: Row, name: str) -> Form:
    """Each row has `column_key`s, and only its cells that are filled."""
    return _Reader(choices, settings, name).read(survey)


class _Reader:
    def __init__(self, choices: Sequence[Row], settings: Row, name: str) -> None:
        self.form = Form(name, one_line(settings.get("form_title")), version=one_line(settings.get("version")))
        self.language = settings.get("default_language", "").strip()
        self.lists: dict[str, list[Option]] = defaultdict(list)
        for row in choices:
            if code := one_line(row.get("name")):
                label, translations = self.words(row)
                weight = next((number_in(row[key]) for key in _WEIGHTS if key in row), None)
                option = Option(code, label or code, weight, translations=translations)
                self.lists[row.get("list_name", "").strip()].append(option)

    def words(self, row: Row) -> tuple[str, dict[str, str]]:
        """A row's label in the form's own language, and in each language by its code."""
        labels = {key[len("label::") :]: _plain(text) for key, text in row.items() if key.partition("::")[0] == "label"}
        own = labels.get(self.language) or labels.get("") or next(iter(labels.values()), "")
        codes = {language: re.search(r"\(([\w-]+)\)$|$", language) for language in labels if language}
        return own, {(code and code[1]) or language: labels[language] for language, code in codes.items()}

    def read(self, survey: Sequence[Row]) -> Form:
        groups, repeats_around = [_Group()], dict[str, int]()
        for row in survey:
            kind, name, group = one_line(row.get("type")), one_line(row.get("name")), groups[-1]
            if not kind or row.get("disabled", "").strip().lower() in ("yes", "true"):
                continue
            label, translations = self.words(row)
            repeats_around[name] = len(group.notes)
            shown_if = [*group.shown_if, *([read_logic(row["relevant"])] if "relevant" in row else ())]
            if re.match(r"begin[ _]", kind, re.IGNORECASE):
                once = [f"The group {name} repeats, and a rule file scores one set of answers."]
                notes = [*group.notes, *(once if re.search("repeat|loop", kind, re.IGNORECASE) else ())]
                heading = label or group.heading
                groups.append(_Group(shown_if, notes, heading, answers=row.get("kobo--score-choices", "")))
            elif re.match(r"end[ _]", kind, re.IGNORECASE):
                groups = groups[:-1] or groups
            elif kind.lower() == "note" and label and "${" not in label and "relevant" not in row:
                group.heading = label if group.heading_used else f"{group.heading} {label}".strip()
                group.heading_used = False
            elif name and "calculation" in row and "trigger" not in row:
                self.form.calculations.append(Calculation(name, label, read_logic(row["calculation"]), shown_if))
            elif name:
                question = Question(name, label, shown_if=shown_if, heading=group.heading, translations=translations)
                question.notes += group.notes
                try:
                    self.set_answers(question, f"select_one {group.answers}" if kind == "score__row" else kind, row)
                except LeftOutError as reason:
                    self.form.left_out.append(Omission(name, str(reason)))
                else:
                    self.form.questions.append(question)
                    group.heading_used = True
        for one in self.form.calculations:
            if any(repeats_around.get(name, 0) > repeats_around[one.name] for name in names_in([one.formula])):
                one.formula = one.formula._replace(logic=Unreadable("it reads every round of a group that repeats"))
        return self.form

    def set_answers(self, question: Question, kind: str, row: Row) -> None:
        if select := _SELECT.fullmatch(kind):
            question.several = bool(select["several"])
            if select["outside"] or select["list"] not in self.lists:
                question.elsewhere = select["list"]
            else:
                other = [Option("other", "Other")] if select["other"] else []
                # A list that is filtered by an earlier answer may give one name several times.
                question.options = [*{option.code: option for option in self.lists[select["list"]]}.values(), *other]
        elif kind.lower() in ("integer", "int", "decimal"):
            question.whole = kind.lower() != "decimal"
            question.bounds = _bounds(row.get("constraint", ""), question.whole)
        elif kind.lower() == "range":
            given = {"start": "1", "end": "10", "step": "1"}
            given |= re.findall(r"(start|end|step)\s*=\s*([-0-9.]+)", row.get("parameters", "").lower())
            question.bounds = bounds_in(given["start"], given["end"]) or bounds_in(given["end"], given["start"])
            question.whole = not any("." in number for number in given.values())
        else:
            raise LeftOutError(f"its type is {kind.split()[0]}")


def _plain(label: str) -> str:
    return re.sub(r"^#+ |\*\*|(?<!\w)__(?=\w)|(?<=[^\W_])__(?!\w)", "", without_markup(label))


def _bounds(constraint: str, whole: bool) -> tuple[Decimal, Decimal] | None:
    """The ends in a constraint such as `. >= 0 and . <= 30`."""
    logic, ends = read_logic(constraint).logic, {}
    for test in logic.operands if isinstance(logic, Apply) and logic.operator == "AND" else ():
        match test:
            case Apply(("<" | "<=" | ">" | ">=") as operator, (Answer("."), Literal(text))):
                if (end := number_in(text)) is not None:
                    step = int(whole and end % 1 == 0 and "=" not in operator)
                    ends[operator[0]] = end - step if operator[0] == "<" else end + step
            case _:
                pass
    return bounds_in(ends.get(">"), ends.get("<"))
