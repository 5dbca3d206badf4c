"""The syntax tree: what a rule file says, before any name is looked up.

Learners build these nodes and `printer.print_file` turns them into text. Positions and comments take no part in
equality, so two trees are equal when they say the same.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from decimal import Decimal
from operator import attrgetter
from typing import NamedTuple, dataclass_transform


class Span(NamedTuple):
    """Character offsets into the source; `end` is exclusive."""

    start: int = 0
    end: int = 0


NOWHERE = Span()


@dataclass_transform(field_specifiers=(field,))
@dataclass(eq=False, repr=False)
class Node:
    """Each subclass is a dataclass. They share == and repr, since making those for each would slow every command."""

    span: Span = field(default=NOWHERE, compare=False, kw_only=True)

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False)
        cls._said = attrgetter(*(part.name for part in fields(cls) if part.compare), "__class__")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._said(self) == self._said(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._said(self)[:-1]}"


class Number(Node):
    """`Decimal("2")` prints as 2 and `Decimal("2.0")` as 2.0, which makes a range real-valued."""

    value: Decimal


class Name(Node):
    """A bare word or a name in backticks. The printer adds backticks where they are needed."""

    text: str


class Label(Node):
    """A label in double quotes. A bare one is a `Name` until the compiler sees its context."""

    text: str


class Through(Node):
    """`first..last` in a list: the items declared from one to the other."""

    first: Name
    last: Name


class Arithmetic(Node):
    """A run of `+` and `-`, or of `*` and `/`, with one operator between each two operands."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


class Negate(Node):
    operand: Expression


class Call(Node):
    """A function, in capitals.

    `prorate` is the n of `PRORATE UP TO n MISSING`, and `counting` the n and x of `COUNTING UP TO n MISSING AS x`.
    """

    function: str
    arguments: tuple[Expression, ...]
    prorate: Number | None = None
    counting: tuple[Number, Number] | None = None


class Conditional(Node):
    """`IF c THEN x ELSE IF d THEN y ELSE z`. There is one more value than there are conditions."""

    conditions: tuple[Expression, ...]
    values: tuple[Expression, ...]


class Compare(Node):
    """`operator` is one of `< <= = <> >= >`."""

    left: Expression
    operator: str
    right: Expression


class In(Node):
    subject: Expression
    values: tuple[Expression, ...]


class Between(Node):
    subject: Expression
    low: Expression
    high: Expression


class IsMissing(Node):
    subject: Expression
    negated: bool = False


class Has(Node):
    subject: Expression
    choice: Value


class Not(Node):
    operand: Expression


class Logic(Node):
    """Two or more conditions joined by "AND" or by "OR"."""

    operator: str
    operands: tuple[Expression, ...]


Value = Number | Name | Label
Predicate = Compare | In | Between | IsMissing | Has
Expression = Value | Through | Arithmetic | Negate | Call | Conditional | Predicate | Not | Logic


class Choice(Node):
    """An entry of a listed domain or of MISSING: a code with or without a label, an option, or a scale's name."""

    value: Value
    label: str | None = None
    points: Number | None = None


class Domain(Node):
    """`low..high`, or a list of choices, or with neither `NUMBER`. One bare name that is a scale's means that scale.

    `tick_any` is `TICK ANY`, and `none_label` the text after its `OR`.
    """

    bounds: tuple[Number, Number] | None = None
    choices: tuple[Choice, ...] = ()
    missing: tuple[Choice, ...] = ()
    tick_any: bool = False
    none_label: str | None = None


class Statement(Node):
    """`above` holds the lines before it: comments with their `#`, and "" for a blank. `beside` is a comment too."""

    above: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    beside: str = field(default="", compare=False, kw_only=True)


class Metadata(Statement):
    """`keyword` is TITLE, SOURCE, VERSION or INSTRUCTIONS."""

    keyword: str
    text: str


class Scale(Statement):
    name: Name
    domain: Domain


class Worded(NamedTuple):
    name: Name
    wording: str | None = None


class Inputs(Statement):
    """`keyword` is ITEM or FIELD."""

    keyword: str
    names: tuple[Worded, ...]
    domain: Domain


class Ask(Statement):
    items: tuple[Name | Through, ...]
    when: Expression | None = None
    otherwise: Value | None = None
    say: str | None = None


class Withholding(Statement):
    """A statement that may end with `ONLY IF` and `OPTIONAL`."""

    only_if: Expression | None = field(default=None, kw_only=True)
    optional: bool = field(default=False, kw_only=True)


class Define(Withholding):
    """`keyword` is LET, SCORE or ALERT. Only an alert has `say`."""

    keyword: str
    name: Name
    expression: Expression
    caption: str | None = None
    say: str | None = None


class Table(Withholding):
    """`SCORE t, se BY raw`, or the same with LET. Each name may have a caption. Its rows follow as statements."""

    keyword: str
    names: tuple[Worded, ...]
    keys: tuple[Expression, ...]


class Key(Node):
    """`operator` is a comparison with one value, of which "=" is not written, or ".." between two."""

    operator: str
    values: tuple[Value, ...]


class Row(Statement):
    keys: tuple[Key, ...]
    values: tuple[Number, ...]


class Decide(Withholding):
    """`says` is empty, or runs beside `outcomes`."""

    name: Name
    outcomes: tuple[Value, ...] = ()
    caption: str | None = None
    says: tuple[str | None, ...] = ()


class Rule(Statement):
    """`IF c THEN x`; with `otherwise`, `ELSE IF c THEN x`, or `ELSE x` if there is no condition."""

    condition: Expression | None
    outcome: Value
    otherwise: bool = False


class Ticked(Node):
    """`(food, housing)` in a TEST."""

    choices: tuple[Value, ...]


class Setting(NamedTuple):
    """`name = value`, or with `about`, `name ABOUT value`."""

    name: Name
    value: Value | Ticked
    about: bool = False


class Test(Statement):
    answers: tuple[Setting, ...]
    expected: tuple[Setting, ...]


class Trait(Statement):
    """`TRAIT name: GRADED` or `PARTIAL CREDIT`, then perhaps `PRIOR MEAN m SD s`. Its clauses follow as statements."""

    name: Name
    model: str
    prior: tuple[Number, Number] | None = None


class TraitItem(Statement):
    """`A2 SLOPE 1.9 THRESHOLDS -0.2, 0.6`, then perhaps `GROUP somatic SLOPE 0.8`."""

    name: Name
    slope: Number
    thresholds: tuple[Number, ...]
    group: tuple[Name, Number] | None = None


class TraitNeeds(Statement):
    """`NEEDS 4 ANSWERS`."""

    answers: Number


class TraitChoice(Statement):
    """`CHOOSE BY INFORMATION` or `VARIANCE`, then perhaps `UNTIL SE < 0.3 OR 12 ASKED OR INFORMATION < 0.1`.

    Each of `until` is "SE", "ASKED" or "INFORMATION" with its number.
    """

    criterion: str
    until: tuple[tuple[str, Number], ...] = ()


class Broken(Statement):
    """Text that did not parse. Its words keep the checker from reporting faults that only follow from it."""

    words: tuple[str, ...]


@dataclass
class File:
    """`below` holds the comment lines after the last statement."""

    statements: list[Statement]
    below: tuple[str, ...] = field(default=(), compare=False)


def walk(root: Node) -> Iterator[Node]:
    """Parents before children, so that a child replaced on the way is the one visited."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        for value in (getattr(node, part.name) for part in reversed(fields(node))):
            waiting += [part for part in reversed(value if type(value) is tuple else [value]) if isinstance(part, Node)]


def number(value: int | float | str | Decimal) -> Number:
    """A literal for a Python number; a float is written with the fewest digits that read back as itself."""
    return Number(Decimal(str(value)))


def all_of(*conditions: Expression) -> Expression:
    return conditions[0] if len(conditions) == 1 else Logic("AND", conditions)


def any_of(*conditions: Expression) -> Expression:
    return conditions[0] if len(conditions) == 1 else Logic("OR", conditions)
