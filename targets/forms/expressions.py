"""Prints a form's logic in a host's expression language, cut into named steps."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...compiler.ir.ops import COMPARE
from ...compiler.ir.terms import Term, reachable
from ...compiler.lowering.schedule import schedule
from ...compiler.site import Stored
from ...errors import InputError
from ..printing import AND, ATOM, CASE, COMPARISON, NEGATION, NOT, OR, PRODUCT, SUM, Form, Printer
from .logic import FormLogic
from .notices import Line, Value
from .questions import Question, decimal
from .setup import Setup

MOST_STEPS = 5000
_LARGEST_STEP = 400  # Terms. It keeps each expression well within REDCap's 64 KB.
_SHARED = 5  # A shared term is either a step already or about this small.

# What the hosts spell alike. A form for an op that reads a question has that question's reference as its argument.
COMMON = {
    "stored": Form("{0}"),
    "multiply": Form(" * ", PRODUCT, NEGATION),
    "divide": Form(" / ", PRODUCT, NEGATION),
    "negate": Form("0 - {0}", SUM, PRODUCT),
    "real": Form("{0}", NEGATION, NEGATION),
    "min": Form("min({all})"),
    "max": Form("max({all})"),
    "and": Form(" and ", AND, NOT),
    "or": Form(" or ", OR, NOT),
}
# REDCap and XLSForms store only numbers and text.
WITHOUT_TRUTHS = COMMON | {"store truth": Form("if({0}, 1, 0)"), "null": Form("''"), "case": Form("if({0}, {1}, {2})")}


class Expressions(Printer):
    """A host gives its `forms`, with "case" and "step" (a reference to a name), and the limits of its arithmetic."""

    host: str
    relations: Mapping[str, str] = {"<>": "!="}
    truths = ("false", "true")
    largest_whole = 2**53

    def __init__(self, setup: Setup, namer: Callable[[str], str], variables: Sequence[str] = ()) -> None:
        """`namer` names the steps. The `variables` hold the answers, on a host whose questions themselves do not."""
        self.logic = logic = FormLogic(setup.program, setup.questions)
        holders = variables or [question.name for question in setup.questions]
        self.references = dict(zip(setup.questions, map(self.forms["step"].text.format, holders), strict=True))
        self._texts: dict[Term, tuple[str, int]] = {}
        roots = logic.roots
        self.terms = reachable(roots)
        for term in self.terms:
            self.refuse_if_beyond(term)
        names = dict.fromkeys(self._too_long_or_repeated(), "step") | logic.names
        for output in logic.outputs:
            names.pop(output, None)
        self.plan = schedule(roots, names, namer, weight=_weight)
        if len(self.plan) > MOST_STEPS:
            raise InputError(
                f"{self.host} would need {len(self.plan):,} calculated fields, and the limit is {MOST_STEPS:,}: "
                "use --target html or javascript"
            )
        super().__init__({}, (), self.plan)

    def refuse_if_beyond(self, term: Term) -> None:
        if term.kind == "whole" and term.op != "stored" and max(-term.low, term.high) > self.largest_whole:
            raise InputError(
                f"{self.host} cannot compute this file exactly, as that takes whole numbers above "
                f"{self.largest_whole:,}: write fewer decimals, or use --target html or javascript"
            )

    def form_for(self, term: Term) -> Form | None:
        """Most hosts can only drop a number's fraction, which rounds down only if it is not negative."""
        signed = term.op == "floor" and term.args[0].low < 0
        return self.forms.get("signed floor" if signed else term.op)

    def _too_long_or_repeated(self) -> Iterator[Term]:
        size: dict[Term, int] = {}
        uses = Counter(argument for term in self.terms for argument in term.args)
        for term in self.terms:
            if (form := self.form_for(term)) and "{0}" in form.text:
                yield from (argument for at, argument in enumerate(term.args) if form.text.count(f"{{{at}}}") > 1)
            total = 1 + sum(map(size.__getitem__, term.args))
            for argument in sorted(term.args, key=size.__getitem__, reverse=True) if total > _LARGEST_STEP else ():
                if total > _LARGEST_STEP and size[argument] > _SHARED:
                    total -= size[argument]
                    yield argument
            size[term] = total if uses[term] == 1 else min(total, _SHARED)

    def text(self, text: str) -> str:
        raise NotImplementedError

    def among(self, question: Question, values: list[Stored]) -> tuple[str, int]:
        raise NotImplementedError

    def has_value(self, reference: str, value: Value) -> str:
        """Whether a result that is not blank has this value."""
        return f"{reference} = {self.literal(value)}"

    def when(self, condition: Term) -> str:
        """The condition on which to show something, or "" for always."""
        return "" if condition is self.logic.terms.true else self.expression(condition)

    def says(self, line: Line, name: str) -> str:
        """When to show a line about the result of this name."""
        reference = self.forms["step"].text.format(name)
        blank = self.forms["blank"].text.format(reference)
        if line.value is None and line.kind != "number":
            return blank
        given = self.forms["not"].text.format(blank)
        return given if line.kind == "number" else f"{given} and {self.has_value(reference, line.value)}"

    def literal(self, value: object) -> str:
        if isinstance(value, bool):
            return self.truths[value]
        if isinstance(value, int | float):
            text = decimal(value)
            return f"{text}.0" if abs(value) >= 2**31 and "." not in text else text
        return self.forms["null"].text if value is None else self.text(str(value))

    def expression(self, term: Term, context: int = CASE) -> str:
        if term not in self._texts:  # A tree repeats its tests many times.
            self._texts[term] = self._reference(term) if term in self.steps else self.spell(term)
        text, binds = self._texts[term]
        return f"({text})" if binds < context else text

    def _reference(self, step: Term) -> tuple[str, int]:
        form = self.forms.get(f"{self.stored_as(step)} step", self.forms["step"])
        return form.text.format(self.steps[step]), form.binds

    def spell(self, term: Term) -> tuple[str, int]:
        if term.op == "among":
            return self.among(term.value[0], list(term.value[1:]))
        if isinstance(term.value, Question):
            form = self.form_for(term) or self.forms[term.op]
            return form.text.format(self.references[term.value]), form.binds
        if term.op == "compare":
            return self._comparison(term)
        if term.op in ("case", "given"):
            arms, default = (term.arms, term.args[-1]) if term.op == "case" else ([term.args[1:]], term.args[0])
            text = self.expression(default)
            for condition, value in reversed(arms):
                text = self.forms["case"].text.format(self.expression(condition), self.expression(value), text)
            return text, ATOM
        form = self.form_for(term)
        return self._fill(form, term) if form and form is not self.forms[term.op] else super().spell(term)

    def relate(self, left: Term, relation: str, right: Term) -> str:
        return f"{self.expression(left, SUM)} {self.relations.get(relation, relation)} {self.expression(right, SUM)}"

    def _comparison(self, term: Term) -> tuple[str, int]:
        left, right = term.args
        if left.op != "given" or left in self.steps or not (left.args[0].constant and right.constant):
            return self.relate(left, term.value, right), COMPARISON
        default, answered, code = left.args
        state, one = answered.args
        if COMPARE[term.value](default.value, right.value):
            return f"{self.relate(state, '<>', one)} or {self.relate(code, term.value, right)}", OR
        return f"{self.relate(state, '=', one)} and {self.relate(code, term.value, right)}", AND

    def definition(self, step: Term) -> str:
        """A step's own text. A host that cannot store its kind as it is has a form for that."""
        return self.forms.get(f"store {self.stored_as(step)}", Form("{0}")).text.format(self.spell(step)[0])

    def stored_as(self, step: Term) -> str:
        return step.kind


def any_of(tests: list[str]) -> tuple[str, int]:
    return " or ".join(tests), COMPARISON if len(tests) == 1 else OR


def places_shown(output: Term) -> int:
    """The decimals with which to show a result. A share or a risk gets more."""
    return 4 if max(-output.low, output.high) <= 1 else 2


def _weight(term: Term) -> int:
    return len(term.arms) if term.op == "case" else 1
