"""A form's conditions and calculations in the rule language.

In each host a comparison with no answer is false, and `<>` true. Here it would be unknown, so that is spelt out.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from ...grammar import limits, syntax
from ...grammar.source import fold
from .description import Answer, Apply, LeftOutError, Literal, Logic, Unreadable, levels, number_in
from .domains import Answers

_TURNED = {"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OF_A_LIST = {"sum": "SUM", "mean": "MEAN", "min": "MIN", "max": "MAX"}
_FUNCTIONS = {
    ("abs", 1): "ABS",
    ("sqrt", 1): "SQRT",
    ("exp", 1): "EXP",
    ("log", 1): "LN",
    ("log10", 1): "LOG10",
    ("pow", 2): "POWER",
    ("round", 1): "ROUND",
    ("round", 2): "ROUND",
}


class Known(NamedTuple):
    """A name in the rule file. A calculation has no `answers`."""

    name: syntax.Name
    answers: Answers | None = None


class Translator:
    """`known` goes by the form's own names. A test `in_score` is left unknown by a blank, which is not a no."""

    def __init__(self, known: Mapping[str, Known], in_score: bool = False) -> None:
        self.known, self.in_score = known, in_score

    def conditions(self, logic: Logic) -> list[syntax.Expression]:
        """Conditions that must all hold."""
        return self._all(self._shallow(logic))

    def value(self, logic: Logic) -> syntax.Expression:
        return self._number(self._shallow(logic))

    def _shallow(self, logic: Logic) -> Logic:
        if len(list(levels(logic))) > limits.NESTING + 1:
            raise LeftOutError(f"it nests over {limits.NESTING} levels deep")
        return logic

    def _find(self, name: str) -> Known:
        if name not in self.known:
            raise LeftOutError(f"it depends on {name}, which is not an item above it")
        return self.known[name]

    def _one(self, logic: Logic) -> syntax.Expression:
        return syntax.all_of(*self._all(logic))

    def _all(self, logic: Logic) -> list[syntax.Expression]:
        match logic:
            case Apply("AND", operands):
                parts = [part for operand in operands for part in self._all(operand)]
                return list({repr(part): part for part in parts}.values())
            case Apply("OR", operands):
                return [_either([self._all(operand) for operand in operands])]
            case Apply("NOT", (operand,)):
                return [syntax.Not(self._one(operand))]
            case Apply("ticked", (Answer(name), Literal(code))):
                return self._answer_is(self._find(name), "=", code)
            case Apply(operator, (left, right)) if operator in _TURNED:
                if isinstance(left, Literal):
                    left, operator, right = right, _TURNED[operator], left
                return self._comparison(left, operator, right)
            case _:
                raise _cannot(logic)

    def _comparison(self, left: Logic, operator: str, right: Logic) -> list[syntax.Expression]:
        match left, operator, right:
            case Apply("ticked"), "=" | "<>", Literal("0" | "1" as state):
                ticked = self._all(left)
                return ticked if (operator == "=") == (state == "1") else [syntax.Not(syntax.all_of(*ticked))]
            case Answer(name), "=" | "<>", Literal(code) if code and (ticked := self._ticked_alone(name, code)):
                return ticked if operator == "=" else [syntax.Not(syntax.all_of(*ticked))]
            case Answer(name), _, Literal(code) if self._find(name).answers:
                return self._answer_is(self._find(name), operator, code)
            case _:
                return [syntax.Compare(self._number(left), operator, self._number(right))]

    def _ticked_alone(self, name: str, code: str) -> list[syntax.Expression]:
        """Ticks equal a code only if no other is ticked. Empty for what holds no ticks."""
        known = self._find(name)
        if not (known.answers and known.answers.domain.tick_any):
            return []
        alone = [] if code == known.answers.nothing else [_count_is(known.name, 1)]
        return [*self._answer_is(known, "=", code), *alone]

    def _answer_is(self, known: Known, operator: str, code: str) -> list[syntax.Expression]:
        name, answers = known
        if answers is None or (not code and operator not in ("=", "<>")):
            raise LeftOutError(f"it tests {name.text} in a way that the rule language cannot")
        if not code:
            return [syntax.IsMissing(name, negated=operator == "<>")]
        answered = [] if self.in_score else [syntax.IsMissing(name, negated=True)]
        number = number_in(code)
        same = (value for own, value in answers.values.items() if _same_code(own, code))
        value = next(same, None)
        is_equality = operator in ("=", "<>")
        if answers.domain.tick_any and is_equality and (value or code == answers.nothing):
            return [*answered, syntax.Has(name, value) if value else _count_is(name, 0)]
        if number is not None and (not answers.values or (value is None and not is_equality)):
            value = syntax.Number(number)
        if value is None or answers.domain.tick_any or not (is_equality or answers.number == "itself"):
            raise LeftOutError(f"it tests {name.text} {operator} {code}, which is not among its scored answers")
        compared = syntax.Compare(name, operator, value)
        if operator == "<>" and answered:
            return [syntax.any_of(syntax.IsMissing(name), compared)]
        return [*answered, compared]

    def _number(self, logic: Logic) -> syntax.Expression:
        match logic:
            case Literal(text) if (number := number_in(text)) is not None:
                return syntax.Number(number)
            case Answer(name):
                own, answers = self._find(name)
                if answers and (answers.number is None or answers.domain.tick_any):
                    raise LeftOutError(f"the answers of {name} are not numbers")
                return syntax.Call("POINTS", (own,)) if answers and answers.number == "points" else own
            case Apply("+" | "-" | "*" | "/" as operator, operands):
                return syntax.Arithmetic(tuple(map(self._number, operands)), (operator,) * (len(operands) - 1))
            case Apply("if", (condition, then, otherwise)):
                return self._conditional(condition, then, otherwise)
            case Apply("ticked"):
                return syntax.Call("COUNT", (self._in_score(logic),))
            case Apply("count-selected", (Answer(name),)) if (answers := self._find(name).answers) and (
                answers.domain.tick_any and answers.nothing is None
            ):
                return syntax.Call("COUNT", (self._find(name).name,))
            case Apply("number", (operand,)) | Apply("coalesce", (operand, Literal("0"))):
                return self._number(operand)
            case Apply("int", (Answer(name) as operand,)) if (answers := self._find(name).answers) and (
                answers.values and answers.number == "itself"
            ):
                return self._number(operand)
            case Apply(function, operands) if operands and function in _OF_A_LIST:
                return syntax.Call(_OF_A_LIST[function], tuple(map(self._number, operands)))
            case Apply(function, operands) if (function, len(operands)) in _FUNCTIONS:
                return syntax.Call(_FUNCTIONS[function, len(operands)], tuple(map(self._number, operands)))
            case _:
                raise _cannot(logic)

    def _conditional(self, condition: Logic, then: Logic, otherwise: Logic) -> syntax.Expression:
        test, value, rest = self._in_score(condition), self._number(then), self._number(otherwise)
        if isinstance(rest, syntax.Conditional):
            return syntax.Conditional((test, *rest.conditions), (value, *rest.values))
        return syntax.Conditional((test,), (value, rest))

    def _in_score(self, condition: Logic) -> syntax.Expression:
        return Translator(self.known, in_score=True)._one(condition)


def _count_is(name: syntax.Name, count: int) -> syntax.Expression:
    return syntax.Compare(syntax.Call("COUNT", (name,)), "=", syntax.number(count))


def _either(branches: list[list[syntax.Expression]]) -> syntax.Expression:
    """Several answers to one item are listed together."""
    tests = [branch[-1] for branch in branches if len(branch) == 2 and branch[0] == branches[0][0]]
    guard = branches[0][0]
    equal = [test for test in tests if isinstance(test, syntax.Compare) and test.operator == "="]
    if isinstance(guard, syntax.IsMissing) and [test.left for test in equal] == [guard.subject] * len(branches):
        return syntax.all_of(guard, syntax.In(guard.subject, tuple(test.right for test in equal)))
    return syntax.any_of(*(syntax.all_of(*branch) for branch in branches))


def _same_code(own: str, code: str) -> bool:
    number: Decimal | None = number_in(own)
    return fold(own) == fold(code) or (number is not None and number == number_in(code))


def _cannot(logic: Logic) -> LeftOutError:
    match logic:
        case Unreadable(reason):
            return LeftOutError(reason)
        case Apply(operator) if operator[0].islower():
            return LeftOutError(f"it uses {operator}()")
        case Literal(text):
            return LeftOutError("it gives a text" if text else "it gives or tests a blank")
        case _:
            return LeftOutError("it mixes numbers and conditions")
