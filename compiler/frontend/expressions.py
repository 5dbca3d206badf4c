"""Written names and conditions to typed ones. numbers.py adds arithmetic.

A method gives None after reporting a fault, and goes on to find the others.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeVar

from ...grammar import limits, syntax
from ...grammar.printer import label_node, print_expression, print_name
from ...runtime.decoding import stored_form
from ..ir.program import (
    Comparison,
    Constant,
    Decision,
    Domain,
    Expression,
    Input,
    IsMissing,
    Logic,
    Program,
    is_condition,
)
from .domains import code_of, code_of_label, describe, nearest_label
from .scope import Scope

Built = TypeVar("Built")


def labels_of(expression: object) -> Domain | None:
    """The labels that a value may be compared with: an input's, or a decision's as if they were options."""
    if isinstance(expression, Decision) and not expression.numeric:
        codes = tuple(range(len(expression.outcomes)))
        return Domain("options", 0, len(codes) - 1, codes, tuple(map(str, expression.outcomes)))
    return expression.domain if isinstance(expression, Input) else None


def kind_of(expression: object) -> str:
    if is_condition(expression):
        return "condition"
    if isinstance(expression, Domain):
        return "scale"
    if isinstance(expression, Input):
        return "list of ticks" if expression.choices else "label" if expression.domain.kind == "options" else "number"
    return "label" if isinstance(expression, Decision) and not expression.numeric else "number"


class Typer:
    def __init__(self, program: Program, scope: Scope) -> None:
        self.program, self.scope, self.faults = program, scope, scope.faults
        self.deciding: Decision | None = None
        self._made: dict[tuple[object, ...], Any] = {}
        self._spelt_out = 0
        self._cuts_on_inputs: dict[tuple[object, ...], Comparison] = {}
        # The same by identity, for the nodes that a tree's rules share. Keeping a node keeps its id its own.
        self._seen: dict[int, tuple[Comparison, syntax.Node]] = {}

    def _once(self, kind: type[Built], *fields: Any) -> Built:
        """What is written twice is one node, so that it is computed once and proofs see that it is the same."""
        key = (kind, *[field for field in fields if type(field) is not syntax.Span])
        if key not in self._made:
            self._made[key] = kind(*fields)
        return self._made[key]

    def _constant(self, value: Any) -> Constant:
        if value not in self._made:
            self._made[value] = self._once(Constant, Fraction(value))
        return self._made[value]

    def _fault(self, code: str, node: syntax.Node, message: str, hint: str = "") -> None:
        self.faults.error(code, node.span, message, hint)

    def typed(self, node: syntax.Expression, wanted: str) -> Expression | None:
        """`wanted` is "number" or "condition"."""
        match node:
            case syntax.Compare(syntax.Name(name), operator, syntax.Number(value)) if wanted == "condition":
                # A large tree repeats a few cuts on its inputs, and what they mean cannot change.
                known = self._cuts_on_inputs.get((name, operator, value)) or self.resolve(node)
                if isinstance(known, Comparison) and isinstance(known.left, Input):
                    self._cuts_on_inputs[name, operator, value] = known
                    self._seen[id(node)] = known, node
                return known
        return self.expect(self.resolve(node), node, wanted)

    def expect(self, expression: Expression | None, node: syntax.Expression, wanted: str) -> Expression | None:
        if expression is None or kind_of(expression) == wanted:
            return expression
        found, text = kind_of(expression), print_expression(node)[:60]
        hints = {
            ("number", "condition"): f"compare it with something: {text} >= 1",
            ("condition", "number"): f"COUNT({text}) is 1 where it holds and 0 where it does not",
        }
        hint = hints.get((found, wanted), "options and label outcomes take =, <> and IN")
        if isinstance(expression, Input) and expression.choices:
            first = expression.domain.answer(expression.domain.values()[0])
            choice = print_expression(label_node(first)) if isinstance(first, str) else first
            hint = f"write {print_name(expression.name)} HAS {choice}, or COUNT({print_name(expression.name)})"
        return self._fault("type", node, f"{text} is a {found}, but a {wanted} belongs here", hint)

    def _each(self, nodes: Sequence[syntax.Expression], wanted: str) -> tuple[Expression, ...] | None:
        seen = self._seen if wanted == "condition" else {}
        found = [seen[id(node)][0] if id(node) in seen else self.typed(node, wanted) for node in nodes]
        return None if None in found else tuple(filter(None, found))

    def inputs(self, nodes: Sequence[syntax.Expression]) -> list[Input] | None:
        """The inputs that a list names, with `a..b` spelt out."""
        found: list[Input | None] = []
        for node in nodes:
            if not isinstance(node, syntax.Through):
                found.append(self._input(node))
                continue
            first, last = self._input(node.first), self._input(node.last)
            if not (first and last):
                found.append(None)
            elif not (first.is_item and last.is_item):
                found.append(self._fault("type", node, "a..b runs from one ITEM to another", "list fields by name"))
            elif self.program.declared.index(first) > self.program.declared.index(last):
                hint = f"write {print_name(last.name)}..{print_name(first.name)}"
                found.append(self._fault("type", node, f"{last.name} is declared before {first.name}", hint))
            else:
                found += self._spell_out(node, first, last)
        return None if None in found else list(filter(None, found))

    def _spell_out(self, node: syntax.Through, first: Input, last: Input) -> Sequence[Input | None]:
        if self._spelt_out > limits.SPELT_OUT:
            return [None]
        declared = self.program.declared
        members = [given for given in declared[declared.index(first) : declared.index(last) + 1] if given.is_item]
        self._spelt_out += len(members)
        if self._spelt_out > limits.SPELT_OUT:
            message = f"the file's ranges stand for more than the limit of {limits.SPELT_OUT:,} items"
            return [self._fault("limit", node, message, "name a sum once with LET, and use the name")]
        return members

    def _input(self, node: syntax.Expression) -> Input | None:
        meaning = self.resolve(node)
        if meaning is None or isinstance(meaning, Input):
            return meaning
        return self._fault("type", node, f"{print_expression(node)[:60]} is not an ITEM or a FIELD")

    def resolve(self, node: syntax.Expression) -> Expression | None:
        match node:
            case syntax.Name():
                return self._named(node)
            case syntax.Number():
                return self._constant(node.value)
            case syntax.Compare():
                return self.compare(node.left, node.operator, node.right)
            case syntax.Logic():
                return self.logic(node.operator, self._each(node.operands, "condition"))
            case syntax.Not():
                return self.logic("NOT", self._each([node.operand], "condition"))
            case syntax.In():
                tests = [self.compare(node.subject, "=", value) for value in node.values if self.resolve(node.subject)]
                return self.logic("OR", tests or None)
            case syntax.Between():
                low = self.compare(node.subject, ">=", node.low)
                return self.logic("AND", [low, low and self.compare(node.subject, "<=", node.high)])
            case syntax.IsMissing():
                given = self._input(node.subject)
                missing = given and self._once(IsMissing, given)
                return self.logic("NOT", [missing]) if node.negated else missing
            case syntax.Has():
                return self._has(node)
            case syntax.Through():
                hint = f"it stands in a list: SUM({print_expression(node)}), or COUNT({print_expression(node)} >= 1)"
                return self._fault(
                    "type", node, f"{print_expression(node)} is several items, but one value belongs here", hint
                )
        hint = "a label is compared with an input or a DECIDE that has it; a name with spaces takes `backticks`"
        return self._fault("type", node, f"{print_expression(node)[:60]} cannot stand here", hint)

    def _named(self, node: syntax.Name) -> Expression | None:
        meaning = self.scope.find(node)
        if isinstance(meaning, Domain):
            return self._fault("type", node, f"{node.text} is a scale, not a value", "name an ITEM that uses it")
        if meaning is not None and meaning is self.deciding:
            return self._fault("order", node, f"{node.text} is used before its last rule", "move this below its rules")
        return meaning

    def logic(self, operator: str, operands: Sequence[Expression | None] | None) -> Expression | None:
        if operands is None or None in operands:
            return None
        return operands[0] if len(operands) == 1 and operator != "NOT" else self._once(Logic, operator, tuple(operands))

    def names_a_number(self, node: syntax.Value) -> bool:
        """Reports a bare label that could be read as a value."""
        meaning = self.scope.peek(node.text) if isinstance(node, syntax.Name) else None
        if meaning is None or meaning is self.deciding or kind_of(meaning) != "number":
            return False
        text = print_expression(node)
        hint = f'write "{text}" if the label is meant; a rule gives a label or a written number, not a computed one'
        self._fault("type", node, f"{text} is the name of a number, so it cannot be a bare label", hint)
        return True

    def _is_label(self, node: syntax.Expression, other: syntax.Expression) -> bool:
        if not isinstance(node, syntax.Name):
            return isinstance(node, syntax.Label)
        if not isinstance(other, syntax.Name):
            return False
        if not self.scope.knows(node.text) and self.scope.peek(other.text) is None:
            return node.span > other.span  # Only the first of two unknown words is reported.
        domain = labels_of(self.scope.peek(other.text))
        if domain is None or not any(domain.labels):
            return False
        unknown_option = domain.kind == "options" and not self.scope.knows(node.text)
        return unknown_option or code_of_label(domain, node.text) is not None

    def compare(self, first: syntax.Expression, operator: str, second: syntax.Expression) -> Expression | None:
        if self._is_label(second, first):
            left = self.resolve(first)
            right = left and self._code(left, second)
        elif self._is_label(first, second):
            right = self.resolve(second)
            left = right and self._code(right, first)
        else:
            left, right = self.resolve(first), self.resolve(second)
            if not (left and right):
                return None
            if not (kind_of(left) == kind_of(right) == "label" and _same_labels(left, right)):
                left, right = self.expect(left, first, "number"), self.expect(right, second, "number")
            if operator in ("=", "<>") and not (self._within(left, right, second) and self._within(right, left, first)):
                return None
        if not (left and right):
            return None
        if operator not in ("=", "<>") and "label" in (kind_of(left), kind_of(right)):
            return self._fault(
                "type", first, f"labels have no order, so {operator} cannot compare them", "use IN (...)"
            )
        return self._once(Comparison, left, operator, right)

    def _code(self, subject: Expression, node: Any) -> Expression | None:
        domain = labels_of(subject)
        if isinstance(subject, Input) and subject.choices:
            hint = f"write {print_name(subject.name)} HAS {print_expression(node)}"
            return self._fault("type", node, f"several answers to {subject.name} can be ticked", hint)
        if domain is None or not any(domain.labels):
            return self._fault("type", node, f'"{node.text}" is a label, but it is compared with a value that has none')
        code = code_of_label(domain, node.text)
        if code is None:
            name = getattr(subject, "name", "")
            return self._fault(
                "domain", node, f"{node.text} is not a value of {name}", nearest_label(domain, node.text)
            )
        return None if self.names_a_number(node) else self._constant(code)

    def _within(self, subject: Expression | None, value: Expression | None, node: syntax.Expression) -> bool:
        if not (isinstance(value, Constant) and isinstance(subject, Input | Decision)):
            return True
        if isinstance(subject, Decision):
            inside, hint = value.value in subject.outcomes, "it is not among its outcomes"
        else:
            inside = subject.domain.holds(float(value.value) if subject.domain.kind == "real" else value.value)
            hint = f"its values are {describe(subject.domain)}"
            if any(code == value.value for code, _ in subject.domain.missing):
                hint = f"that code means no answer: write {print_name(subject.name)} IS MISSING"
        if not inside:
            self._fault("domain", node, f"{print_expression(node)} is not a value of {subject.name}", hint)
        return inside

    def _has(self, node: syntax.Has) -> Expression | None:
        given, text = self._input(node.subject), print_expression(node.choice)
        if given is None:
            return None
        if not given.choices:
            hint = f"write {print_name(given.name)} = {text}, or end its domain with TICK ANY"
            return self._fault("type", node, f"{given.name} takes one answer, so it cannot have HAS", hint)
        code = code_of(given.domain, node.choice)
        if code is None:
            hint = nearest_label(given.domain, text.strip('"'))
            if stored_form(text.strip('"')) == stored_form(given.domain.none_label or ""):
                hint = f"write COUNT({print_name(given.name)}) = 0"
            return self._fault("domain", node.choice, f"{text} is not a choice of {given.name}", hint)
        return self._ticked(given.choices[given.domain.values().index(int(code))])

    def _ticked(self, choice: Input) -> Expression:
        return self._once(Comparison, choice, "=", self._constant(1))

    def _negation(self, condition: Expression) -> Expression:
        return self._once(Logic, "NOT", (condition,))

    def whole(self, node: syntax.Expression, least: int, most: int, what: str, code: str = "type") -> int | None:
        if isinstance(node, syntax.Number) and least <= node.value <= most and node.value == int(node.value):
            return int(node.value)
        return self._fault(code, node, f"{what} must be a whole number from {least} to {most}")


def _same_labels(left: Expression, right: Expression) -> bool:
    one, other = labels_of(left), labels_of(right)
    return one is not None and other is not None and one.labels == other.labels
