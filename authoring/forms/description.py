"""A form as its host defines it, in terms that belong to no host."""

import html
import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

LARGEST_FILE = 20_000_000
MOST_ENTRIES = 20_000
MOST_OPTIONS = 1_000

_TAG = re.compile(r"</?(?P<name>[A-Za-z][A-Za-z0-9]*)(?:\s+[\w:-]+\s*=[^<>]*|\s*/?)>")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]{1,15}(?:\.[0-9]{1,20})?|\.[0-9]{1,20})\s*")
_INLINE_TAGS = {"a", "b", "em", "font", "i", "span", "strong", "sub", "sup", "u"}


class LeftOutError(Exception):
    """Why the rule language cannot say what a question, a condition or a calculation does."""


class Answer(NamedTuple):
    """What a question or a calculation holds."""

    name: str


class Literal(NamedTuple):
    """A number or a code. The empty text stands for no answer."""

    text: str


class Apply(NamedTuple):
    """An operator as the rule language spells it, a function in lower case, or `ticked` of an answer and a code."""

    operator: str
    operands: tuple["Logic", ...]


class Unreadable(NamedTuple):
    reason: str


Logic = Answer | Literal | Apply | Unreadable


def levels(logic: Logic) -> Iterator[list[Logic]]:
    """Its parts from the top down, with no recursion, as it may nest deeply."""
    level = [logic]
    while level:
        yield level
        level = [operand for node in level if isinstance(node, Apply) for operand in node.operands]


class Formula(NamedTuple):
    """`written` is the host's own text, to show where it cannot be carried over."""

    logic: Logic
    written: str = ""


HIDDEN = Formula(Unreadable("the form hides it from respondents"))


def names_in(formulas: Iterable[Formula]) -> set[str]:
    nodes = (node for formula in formulas for level in levels(formula.logic) for node in level)
    return {node.name for node in nodes if isinstance(node, Answer)}


@dataclass(frozen=True)
class Option:
    """An `exclusive` one, such as "None of these", cannot be ticked with another. `translations` go by language."""

    code: str
    label: str
    weight: Decimal | None = None
    means_no_answer: bool = False
    exclusive: bool = False
    translations: dict[str, str] = field(default_factory=dict, compare=False)


@dataclass
class Question:
    """It has `options`, or takes them from the list `elsewhere`, or else takes a number.

    `part` names its instrument in a form of several. `heading` has the words above it and its neighbours.
    """

    name: str
    wording: str = ""
    options: list[Option] = field(default_factory=list)
    several: bool = False
    elsewhere: str | None = None
    bounds: tuple[Decimal, Decimal] | None = None
    whole: bool = False
    shown_if: list[Formula] = field(default_factory=list)
    part: str = ""
    heading: str = ""
    notes: list[str] = field(default_factory=list)
    translations: dict[str, str] = field(default_factory=dict)

    @property
    def listing(self) -> Hashable:
        """What is equal for questions that offer the same answers."""
        return tuple(self.options), self.several, self.elsewhere


@dataclass
class Calculation:
    name: str
    caption: str
    formula: Formula
    shown_if: list[Formula] = field(default_factory=list)
    part: str = ""


class Omission(NamedTuple):
    name: str
    reason: str
    part: str = ""


@dataclass
class Form:
    """`name` is its file's. Its answers are exported as their codes, unless they are `read_by_label`."""

    name: str
    title: str = ""
    source: str = ""
    version: str = ""
    copyright: str = ""
    read_by_label: bool = False
    questions: list[Question] = field(default_factory=list)
    calculations: list[Calculation] = field(default_factory=list)
    left_out: list[Omission] = field(default_factory=list)


def one_line(text: object) -> str:
    return " ".join(_CONTROL.sub(" ", str(text or "")).split())


def without_markup(text: str) -> str:
    return one_line(html.unescape(_TAG.sub(lambda tag: "" if tag["name"].lower() in _INLINE_TAGS else " ", text)))


def number_in(text: object) -> Decimal | None:
    found = _NUMBER.fullmatch(str(text))
    return Decimal(found[0]) if found else None


def bounds_in(low: object, high: object) -> tuple[Decimal, Decimal] | None:
    least, most = number_in(low), number_in(high)
    return (least, most) if least is not None and most is not None and least <= most else None
