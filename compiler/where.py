"""A `--where` condition as a program of its own, so that it means the same over a file and in SQL.

Each column becomes a FIELD, typed by how the condition uses it and never by what a table holds. A row is taken when
the program's one ALERT is true, so a row for which the condition is unknown is left out. A column that is
ordered against a date is a number of seconds since 1970.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from ..errors import InputError
from ..grammar import syntax
from ..grammar.diagnostics import Faults, RuleError
from ..grammar.limits import room_to_recurse
from ..grammar.parser import parse_condition
from ..grammar.source import Source, fold
from .checker import is_exact
from .frontend.resolver import resolve
from .ir.ops import MIRRORED
from .ir.program import Input, Program

# The last option of a column of text. It stands for any text that the condition does not mention.
OTHER = "(any other text)"
_DAY = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_LAST_OF_DAY = Decimal("86399.999999")


@dataclass
class Where:
    """`origin` is what messages call the condition."""

    text: str
    condition: syntax.Expression
    origin: str

    def program(self, columns: Iterable[str]) -> Program:
        """`columns` are those that the table is known to have. They never change the meaning, but may refuse it."""
        faults = Faults(Source(self.text, self.origin))
        with room_to_recurse():
            condition = deepcopy(self.condition)
            condition = self._with_seconds(condition, self._time_columns())
            declarations = self._declarations(condition, columns)
            alert = syntax.Define("ALERT", syntax.Name("--where holds"), condition)
            program = resolve(syntax.File([*declarations, alert]), faults)
            if faults or not is_exact(program, faults):
                raise RuleError(faults)
        for given in program.declared:
            given.name = given.name.removesuffix(" ")
        return program

    def parted(self) -> "tuple[Where | None, Where | None]":
        """The parts joined by AND that hold no date, and those that do, which could cut a questionnaire in two."""
        parts: tuple[list[syntax.Expression], list[syntax.Expression]] = [], []
        for part in _joined_by_and(self.condition):
            labels = (node.text.strip() for node in syntax.walk(part) if isinstance(node, syntax.Label))
            parts[any(map(_DAY.match, labels))].append(part)

        first, second = (replace(self, condition=syntax.all_of(*own)) if own else None for own in parts)
        return first, second

    @property
    def columns(self) -> list[str]:
        return [given.name for given in self.program(()).inputs]

    def times(self, program: Program) -> list[Input]:
        """The columns of `program` to read as times. One that is not a time leaves the condition unknown."""
        columns = self._time_columns()
        return [given for given in program.inputs if fold(given.name) in columns]

    def _time_columns(self) -> set[str]:
        """Those that are ordered against text, which can only be a date."""
        columns = set()
        for node in syntax.walk(self.condition):
            sides = [node.subject, node.low, node.high] if isinstance(node, syntax.Between) else []
            if isinstance(node, syntax.Compare) and node.operator not in ("=", "<>"):
                sides = [node.left, node.right]
            if any(isinstance(side, syntax.Label) for side in sides):
                columns |= {fold(side.text) for side in sides if isinstance(side, syntax.Name)}
        return columns

    def _with_seconds(self, condition: syntax.Expression, columns: set[str]) -> syntax.Expression:
        """A day without a time is the whole of that day."""

        def is_time(node: syntax.Node) -> bool:
            return isinstance(node, syntax.Name) and fold(node.text) in columns

        def end(node: syntax.Expression, last: bool) -> syntax.Expression:
            if not isinstance(node, syntax.Label):
                return node
            whole_day = last and _DAY.fullmatch(node.text.strip())
            return syntax.Number(self._seconds(node.text) + (_LAST_OF_DAY if whole_day else 0), span=node.span)

        def during(column: syntax.Expression, first: syntax.Expression, last: syntax.Expression) -> syntax.Between:
            return syntax.Between(column, end(first, False), end(last, True), span=column.span)

        def changed(node: syntax.Node) -> syntax.Node:
            if isinstance(node, syntax.Compare) and isinstance(node.left, syntax.Label) and is_time(node.right):
                node = syntax.Compare(node.right, MIRRORED[node.operator], node.left, span=node.span)
            match node:
                case syntax.Between() if is_time(node.subject):
                    return during(node.subject, node.low, node.high)
                case syntax.In() if is_time(node.subject):
                    days = tuple(during(deepcopy(node.subject), each, each) for each in node.values)
                    return syntax.Logic("OR", days, span=node.span) if len(days) > 1 else next(iter(days))
                case syntax.Compare(right=syntax.Label(), operator="=" | "<>") if is_time(node.left):
                    same = during(node.left, node.right, node.right)
                    return same if node.operator == "=" else syntax.Not(same, span=node.span)
                case syntax.Compare() if is_time(node.left):
                    node.right = end(node.right, node.operator in ("<=", ">"))
            return node

        root = syntax.Not(condition)
        for node in syntax.walk(root) if columns else ():
            for name, value in ((part.name, getattr(node, part.name)) for part in fields(node)):
                if isinstance(value, syntax.Node):
                    setattr(node, name, changed(value))
                elif type(value) is tuple:
                    setattr(node, name, tuple(map(changed, value)))
        return root.operand

    def _seconds(self, text: str) -> Decimal:
        try:
            time = datetime.fromisoformat(text.strip()) if _DAY.match(text.strip()) else None
        except ValueError:
            time = None
        if time is None:
            raise InputError(
                f'{self.origin}: text is compared with =, <> or IN, and "{text}" is not a date such as "2025-01-31"'
            )
        since = time.replace(tzinfo=time.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
        return Decimal(since // timedelta(microseconds=1)).scaleb(-6)

    def _declarations(self, condition: syntax.Expression, columns: Iterable[str]) -> list[syntax.Inputs]:
        labels, bare_words = self._labels(condition)
        nodes = list(self._nodes(condition))
        names = [node for node in nodes if isinstance(node, syntax.Name)]
        self._refuse_ambiguous(bare_words, [*columns, *(name.text for name in names)])
        asked_if_blank = {id(subject) for node in nodes for subject in _asked_if_blank(node)}
        numeric = {fold(name.text) for name in names if id(name) not in asked_if_blank} - labels.keys()
        first = {fold(name.text): name for name in reversed(names)}
        declarations = []
        for key, name in sorted(first.items(), key=lambda entry: entry[1].span):
            options = [*labels.get(key, {}).values(), syntax.Label(OTHER)]
            domain = syntax.Domain(choices=() if key in numeric else tuple(map(syntax.Choice, options)))
            declarations.append(syntax.Inputs("FIELD", (syntax.Worded(name),), domain))
        for name in names:
            if fold(name.text) == "status":  # A rule file cannot declare it, and many a table has it.
                name.text += " "
        return declarations

    def _labels(self, condition: syntax.Expression) -> tuple[dict[str, dict[str, syntax.Label]], list[str]]:
        """The labels that each column is compared with, and the bare words, which become labels in the condition."""
        labels: dict[str, dict[str, syntax.Label]] = {}
        bare_words: list[str] = []

        def as_label(node: syntax.Expression) -> syntax.Expression:
            if isinstance(node, syntax.Name) and self.text[node.span.start] != "`":
                bare_words.append(node.text)
                return syntax.Label(node.text, span=node.span)
            return node

        for node in self._nodes(condition):
            if isinstance(node, syntax.Compare) and isinstance(node.left, syntax.Label):
                node.left, node.right = node.right, node.left
            if isinstance(node, syntax.Compare) and node.operator not in ("=", "<>"):
                if isinstance(node.right, syntax.Label):
                    raise InputError(f"{self.origin}: text is compared with =, <> or IN, not with {node.operator}")
                continue
            if isinstance(node, syntax.Compare) and isinstance(node.left, syntax.Name):
                node.right = as_label(node.right)
                subject, values = node.left, [node.right]
            elif isinstance(node, syntax.In) and isinstance(node.subject, syntax.Name):
                node.values = tuple(map(as_label, node.values))
                subject, values = node.subject, node.values
            else:
                continue
            for value in values:
                if isinstance(value, syntax.Label):
                    labels.setdefault(fold(subject.text), {}).setdefault(fold(value.text.strip()), value)
        return labels, bare_words

    def _refuse_ambiguous(self, bare_words: list[str], columns: list[str]) -> None:
        """SQL is written without sight of the table, so a bare word cannot mean a column there, nor anywhere."""
        known = {fold(name.strip()) for name in columns}
        for word in bare_words:
            if fold(word) in known:
                raise InputError(
                    f'{self.origin}: {word} is also a column: write "{word}" for the label, or `{word}` for the column'
                )

    def _nodes(self, root: syntax.Node) -> Iterator[syntax.Node]:
        for node in syntax.walk(root):
            if isinstance(node, syntax.Through):
                raise InputError(f"{self.origin}: list the columns of {node.first.text}..{node.last.text} one by one")
            yield node


def parse_where(text: str, origin: str = "--where") -> Where:
    if bare := _DAY.search(re.sub(r'"[^"]*"|`[^`]*`', "", text)):  # It would be a subtraction.
        raise InputError(f'{origin}: put a date in double quotes, as in "{bare[0]}"')
    return Where(Source(text).text, parse_condition(text, origin), origin)


def _joined_by_and(condition: syntax.Expression) -> list[syntax.Expression]:
    if isinstance(condition, syntax.Logic) and condition.operator == "AND":
        return [part for operand in condition.operands for part in _joined_by_and(operand)]
    return [condition]


def _asked_if_blank(node: syntax.Node) -> Sequence[syntax.Node]:
    if isinstance(node, syntax.IsMissing):
        return [node.subject]
    return node.arguments if isinstance(node, syntax.Call) and node.function == "ANSWERED" else []
