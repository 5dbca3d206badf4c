"""The typed program: a rule file with every name looked up and every type known.

Nodes compare by identity. An expression holds the input or definition that it names, so there is nothing to look up.
"""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, assert_never

from ...grammar import syntax
from ...grammar.source import Source


class Missing(NamedTuple):
    """A code or text that means "no answer", with the label that forms offer for it."""

    value: int | float | str
    label: str | None = None


@dataclass(frozen=True)
class Domain:
    """The values of an input. Options are held as the codes 0, 1, 2, ... with their text as `labels`.

    `codes` is None for a plain range, whose values are those from `low` to `high` that are not in `missing`.
    `labels` runs beside `codes`, with None for a code that has none. The ends of `NUMBER` are infinite.
    `points` runs beside them too, if there are any. With `tick_any`, an answer is any number of the codes, and
    `none_label` may stand for none of them.
    """

    kind: Literal["whole", "real", "options"]
    low: int | float
    high: int | float
    codes: tuple[int, ...] | None = None
    labels: tuple[str | None, ...] = ()
    missing: tuple[Missing, ...] = ()
    scale: str | None = None
    points: tuple[Fraction, ...] = ()
    tick_any: bool = False
    none_label: str | None = None

    @cached_property
    def holes(self) -> frozenset[int | float]:
        """The missing codes that lie inside a plain range."""
        numbers = (code for code, _ in self.missing if not isinstance(code, str))
        return frozenset(code for code in numbers if self.codes is None and self.low <= code <= self.high)

    @property
    def size(self) -> int | float:
        if self.kind == "real":
            return float("inf")
        return len(self.codes) if self.codes is not None else int(self.high - self.low) + 1 - len(self.holes)

    @property
    def unbroken(self) -> bool:
        """Whether every number of its kind from `low` to `high` is a value."""
        return not self.holes and (self.codes is None or len(self.codes) == self.high - self.low + 1)

    def values(self) -> list[int]:
        """Every code of a whole or options domain, in declared order. Look at `size` first."""
        if self.codes is not None:
            return list(self.codes)
        return [code for code in range(int(self.low), int(self.high) + 1) if code not in self.holes]

    def holds(self, value: int | float | Fraction) -> bool:
        if self.codes is not None:
            return value in self.codes
        whole_enough = self.kind == "real" or value == int(value)
        return self.low <= value <= self.high and whole_enough and value not in self.holes

    def label(self, code: int | float) -> str | None:
        return self.labels[self.codes.index(int(code))] if self.codes and code in self.codes else None

    def answer(self, code: int | float) -> int | float | str:
        """A code as a respondent would give it: an option's text, otherwise the number."""
        return (self.label(code) or "") if self.kind == "options" else code


@dataclass(eq=False)
class Input:
    """An ITEM, or with `is_item` false a FIELD.

    A TICK ANY input is answered, missing or invalid as a whole, and has no number of its own. Its `choices`, one for
    each code, are inputs of 0 or 1 that are read from the same stored answer, and are never asked. Each has `tick`.
    `topic` is the comment beside its line, which says what an input with no wording is about.
    """

    name: str
    domain: Domain
    wording: str | None
    is_item: bool
    span: syntax.Span
    choices: tuple[Input, ...] = field(default=(), repr=False)
    tick: Tick | None = field(default=None, repr=False)
    topic: str = ""

    @property
    def declared(self) -> Input:
        """The input that the file declares and a respondent answers: itself, unless it is a choice."""
        return self.tick.item if self.tick else self


class Tick(NamedTuple):
    item: Input
    code: int


@dataclass(eq=False, repr=False)
class Constant:
    """A written number, or the position of an option or of a label outcome in its list."""

    value: Fraction


@dataclass(eq=False, repr=False)
class Operation:
    """A computed number. `+` and `*` take any number of operands; `-` and `/` take one, for negation and reciprocal.

    A `/` is always a later operand of a `*`, and its `option` is the divisor's sign, which the checker fills in.
    The rest are the language's functions. `option` is ROUND's places, or the n of PRORATE on SUM and MEAN. COUNT's
    operands are conditions, and `ANSWERED(a, b)` is the COUNT of `NOT a IS MISSING, NOT b IS MISSING`.
    With `stand_in`, `option` is the n of COUNTING, and a missing term counts as that value.
    `clamp` holds the first operand where a condition above has narrowed it, so that a branch not taken never fails.
    """

    operator: str
    operands: tuple[Expression, ...]
    span: syntax.Span
    option: int | None = None
    stand_in: Fraction | None = None
    clamp: Stretch | None = None


class Stretch(NamedTuple):
    """The numbers between two ends. An end that is None is infinite, and an open one is left out."""

    low: Fraction | None
    high: Fraction | None
    low_open: bool = False
    high_open: bool = False


@dataclass(eq=False, repr=False)
class Conditional:
    """`IF c THEN x ELSE IF d THEN y ELSE z`. There is one more value than there are conditions."""

    conditions: tuple[Expression, ...]
    values: tuple[Expression, ...]


class Row(NamedTuple):
    """For each key, the stretches that the row takes: one, or two for `<>`. A label is its code or position."""

    keys: tuple[tuple[Stretch, ...], ...]
    values: tuple[Fraction, ...]
    line: int
    written: syntax.Row


@dataclass(eq=False, repr=False)
class Table:
    """`as_rules` has a rule and an outcome for each row, so that a table is proved as a DECIDE is."""

    keys: tuple[Expression, ...]
    rows: list[Row]
    as_rules: Decision
    written: syntax.Table


@dataclass(eq=False, repr=False)
class LookUp:
    """One of a table's columns of values."""

    table: Table
    column: int


@dataclass(eq=False, repr=False)
class Comparison:
    """`IN` and `BETWEEN` arrive as OR and AND of these."""

    left: Expression
    operator: str
    right: Expression


@dataclass(eq=False, repr=False)
class IsMissing:
    input: Input


@dataclass(eq=False, repr=False)
class Logic:
    """`operator` is "AND", "OR" or, with one operand, "NOT"."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(eq=False, repr=False)
class Definition:
    """A name for something computed. `mentions` has every input that it uses, directly or through names.

    Unless `only_if` is true the value is withheld. `may_be_withheld` says that it has one, or uses a name that has.
    """

    name: str
    span: syntax.Span
    mentions: frozenset[Input]
    _: KW_ONLY
    caption: str | None = None
    only_if: Expression | None = None
    optional: bool = False
    may_be_withheld: bool = False


@dataclass(eq=False, repr=False)
class Formula(Definition):
    """An ALERT is a condition, and a LET may be one. Only an ALERT has words to `say`."""

    keyword: Literal["LET", "SCORE", "ALERT"]
    expression: Expression
    written: syntax.Define | syntax.Table
    say: str | None = None

    def __post_init__(self) -> None:
        self.is_condition = is_condition(self.expression)


@dataclass(eq=False, repr=False)
class Rule:
    """`condition` is the rule's own, and None for a final ELSE. `outcome` is a position in its decision's list."""

    condition: Expression | None
    outcome: int
    otherwise: bool
    line: int
    written: syntax.Rule


@dataclass(eq=False, repr=False)
class Decision(Definition):
    outcomes: list[str] | list[Fraction]
    rules: list[Rule]
    says: dict[int, str] = field(default_factory=dict)  # By the outcome's position.

    @property
    def numeric(self) -> bool:
        return bool(self.outcomes) and not isinstance(self.outcomes[0], str)

    @property
    def scored(self) -> list[str | float]:
        """The outcomes as a scorer gives them."""
        return [outcome if isinstance(outcome, str) else float(outcome) for outcome in self.outcomes]


class TraitItem(NamedTuple):
    input: Input
    slope: float
    thresholds: tuple[float, ...]
    group: str | None = None
    group_slope: float = 0.0


@dataclass(eq=False, repr=False)
class Trait:
    """An item response model. With no `criterion` the interview asks its items in order, and all of them."""

    name: str
    span: syntax.Span
    model: Literal["GRADED", "PARTIAL CREDIT"]
    items: list[TraitItem]
    prior_mean: float = 0.0
    prior_sd: float = 1.0
    needs: int = 1
    criterion: Literal["INFORMATION", "VARIANCE"] | None = None
    until_se: float | None = None
    until_asked: int | None = None
    until_information: float | None = None


@dataclass(eq=False, repr=False)
class Estimate(Definition):
    """One of a trait's two results: its posterior mean, or with `is_error` its standard error."""

    trait: Trait
    is_error: bool


Expression = Constant | Operation | Conditional | LookUp | Comparison | IsMissing | Logic | Input | Definition


def is_condition(expression: object) -> bool:
    if isinstance(expression, Formula):
        return expression.is_condition
    return isinstance(expression, Comparison | IsMissing | Logic)


def operands(expression: Expression) -> tuple[Expression, ...]:
    """An expression's parts, from left to right. A name has none."""
    match expression:
        case Input() | Constant() | Definition():
            return ()
        case Operation() | Logic():
            return expression.operands
        case Comparison():
            return expression.left, expression.right
        case IsMissing():
            return (expression.input,)
        case Conditional():
            arms = zip(expression.conditions, expression.values, strict=False)
            return *(part for arm in arms for part in arm), expression.values[-1]
        case LookUp():
            return expression.table.keys
        case _:
            assert_never(expression)


def parts(*expressions: Expression) -> list[Expression]:
    """The expressions and everything written in them, once each, with each part before its whole."""
    found: dict[Expression, None] = {}
    waiting = [(expression, False) for expression in reversed(expressions)]
    while waiting:
        expression, opened = waiting.pop()
        if opened:
            found[expression] = None
        elif expression not in found:
            waiting.append((expression, True))
            waiting += [(operand, False) for operand in reversed(operands(expression)) if operand not in found]
    return list(found)


def mentions(*expressions: Expression) -> frozenset[Input]:
    """The inputs that expressions use, directly or through names."""
    written = parts(*expressions)
    inputs = frozenset(given for part in written if isinstance(part, Input) for given in (part, part.declared))
    named = sorted((part.mentions for part in written if isinstance(part, Definition)), key=len)
    whole = inputs.union(*named[:-1])
    # Thousands of lines may use one long sum, and they share its set.
    return whole if not named else named[-1] if whole <= named[-1] else whole | named[-1]


def may_be_withheld(*expressions: Expression) -> bool:
    """Whether expressions use a name that can be withheld, and so can be unknown with every answer given."""
    return any(isinstance(part, Definition) and part.may_be_withheld for part in parts(*expressions))


@dataclass(eq=False, repr=False)
class Ask:
    """`otherwise` has each item's code for the OTHERWISE value, or is None. `mentions` are the inputs of `when`.

    For a TICK ANY item, that code is of the one choice ticked, or is none of its codes if nothing applies.
    """

    items: tuple[Input, ...]
    when: Expression | None
    otherwise: tuple[int | float, ...] | None
    mentions: frozenset[Input]
    written: syntax.Ask
    say: str | None = None


@dataclass(eq=False, repr=False)
class Test:
    """Answers as `score` takes them and results as it gives them, by their declared names."""

    answers: dict[str, object]
    expected: dict[str, object]
    written: syntax.Test


class Member(NamedTuple):
    """One file of a program. Its `asks` leave out the items that an earlier file asks. A lone file has no `stem`."""

    stem: str
    metadata: dict[str, str]
    inputs: list[Input]
    asks: list[Ask]
    results: list[Definition]

    @property
    def status(self) -> str:
        return f"{self.stem}_status" if self.stem else "status"


@dataclass(eq=False, repr=False)
class Program:
    """`definitions` are in an order in which they can be computed, and `results` in file order.

    `metadata` maps "TITLE", "SOURCE", "VERSION" and "INSTRUCTIONS" to their text.
    """

    source: Source
    tree: syntax.File
    metadata: dict[str, str] = field(default_factory=dict)
    declared: list[Input] = field(default_factory=list)
    asks: list[Ask] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    results: list[Definition] = field(default_factory=list)
    traits: list[Trait] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    joined: list[Member] = field(default_factory=list)

    @property
    def members(self) -> list[Member]:
        """The files that were joined, or else the one file."""
        return self.joined or [Member("", self.metadata, self.inputs, self.asks, self.results)]

    @property
    def outputs(self) -> list[str]:
        """The names that `score` gives: each file's results, and then its status."""
        return [
            name for member in self.members for name in (*(result.name for result in member.results), member.status)
        ]

    @cached_property
    def inputs(self) -> list[Input]:
        """The declared inputs that something in the file uses, each before its choices. A scorer ignores the others."""
        used = set[Input]().union(
            *{definition.mentions for definition in self.definitions},
            *(ask.mentions.union(ask.items) for ask in self.asks),
        )
        return [given for declared in self.declared if declared in used for given in (declared, *declared.choices)]

    @cached_property
    def withholds(self) -> bool:
        return any(definition.may_be_withheld for definition in self.definitions)

    @property
    def alerts(self) -> list[Formula]:
        return [result for result in self.results if isinstance(result, Formula) and result.keyword == "ALERT"]
