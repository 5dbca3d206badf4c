"""The lines that every learned file has: its inputs, its labels and its comments."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from textwrap import wrap

from ...compiler.ir.program import Domain, Input
from ...errors import InputError
from ...grammar import syntax
from ...grammar.printer import WIDTH, label_node
from ...grammar.source import fold
from ...words import number_text


def declare(inputs: Sequence[Input], taken: Iterable[str] = ()) -> list[syntax.Statement]:
    """SCALE lines for labelled domains that inputs share, then ITEM and FIELD lines. No scale gets a `taken` name."""
    names = {fold(name) for name in (*taken, *(declared.name for declared in inputs))}
    shared = Counter(declared.domain for declared in inputs if any(declared.domain.labels))
    scales: dict[Domain, syntax.Name] = {}
    for domain in (domain for domain, users in shared.items() if users > 1):
        scales[domain] = syntax.Name(free_name(domain.scale or "answers", names))
        names.add(fold(scales[domain].text))
    statements: list[syntax.Statement] = [
        syntax.Scale(name, _written(domain, names)) for domain, name in scales.items()
    ]
    # An input with wording gets a line to itself.
    for (is_item, domain, _), run in groupby(inputs, lambda one: (one.is_item, one.domain, one.wording and one.name)):
        written = (
            syntax.Domain(choices=(syntax.Choice(scales[domain]),)) if domain in scales else _written(domain, names)
        )
        worded = tuple(
            syntax.Worded(syntax.Name(one.name), one.wording and " ".join(one.wording.split())) for one in run
        )
        statements.append(syntax.Inputs("ITEM" if is_item else "FIELD", worded, written))
    for first in (*statements[:1], *statements[len(scales) :][:1]):
        first.above = ("",)
    return statements


def label(text: str, taken: Iterable[str] = ()) -> syntax.Name | syntax.Label:
    """Bare, unless it could be read as a keyword or as one of the `taken` names."""
    return syntax.Label(text) if fold(text) in map(fold, taken) else label_node(text)


def literal(value: float, places: int | None = None) -> syntax.Number:
    """Whole where it can be; otherwise exact, or rounded to `places`."""
    if value == int(value) and abs(value) < 1e15:
        return syntax.number(int(value))
    return syntax.number(float(value) if places is None else f"{value:z.{places}f}")


def times(factor: float, expression: syntax.Expression) -> syntax.Expression:
    return expression if factor == 1 else syntax.Arithmetic((literal(factor), expression), ("*",))


def plus(parts: Sequence[syntax.Expression]) -> syntax.Expression:
    return parts[0] if len(parts) == 1 else syntax.Arithmetic(tuple(parts), ("+",) * (len(parts) - 1))


def outcome_value(outcome: str | float, taken: Iterable[str]) -> syntax.Value:
    return label(outcome, taken) if isinstance(outcome, str) else literal(outcome)


def outcome_text(outcome: object) -> str:
    return number_text(outcome, 15) if isinstance(outcome, int | float) else str(outcome)


def answer_value(domain: Domain, code: int, taken: Iterable[str]) -> syntax.Value:
    return label(domain.label(code) or "", taken) if domain.kind == "options" else syntax.number(code)


def ticked(choice: Input, taken: Iterable[str]) -> syntax.Has:
    """That one choice of a TICK ANY item is ticked."""
    assert choice.tick
    item, code = choice.tick
    return syntax.Has(syntax.Name(item.name), answer_value(item.domain, code, taken))


class Columns(str):
    """A line of a table in a comment. It is indented, and never wrapped."""


def comment(text: str) -> tuple[str, ...]:
    if isinstance(text, Columns):
        return (f"#   {text}",)
    return tuple(f"# {line}" for line in wrap(text, WIDTH - 2, break_long_words=False, break_on_hyphens=False))


def free_name(wanted: str, taken: Iterable[str]) -> str:
    used = {"status", *map(fold, taken)}
    numbered = (f"{wanted}_{number}" for number in range(2, len(used) + 3))
    return next(name for name in (wanted, *numbered) if fold(name) not in used)


def refuse_collisions(inputs: Iterable[str], results: Iterable[str] = (), option: str = "--result") -> None:
    """Stop at names that a rule file cannot tell apart, or cannot hold."""
    seen: dict[str, str] = {}
    for name in inputs:
        if not name.strip() or not name.isprintable():
            raise InputError(f"an input cannot be named {name!r}: rename the column, or add --map NEW_NAME=COLUMN")
        if fold(name) == "status":
            raise InputError(f"an input cannot be named {name}, as every scorer has that result: rename the column, "
                             f"or use --map NEW_NAME={name}")  # fmt: skip
        if fold(name) in seen:
            raise InputError(f"the inputs {seen[fold(name)]} and {name} would be one name in a rule file: rename one")
        seen[fold(name)] = name
    for name in results:
        if fold(name) in (*seen, "status") or not name.strip() or not name.isprintable():
            raise InputError(f"the name {name} is taken, so the result cannot have it: give another with {option}")
        seen[fold(name)] = name


def refuse_merged_labels(labels: Iterable[str], owner: str) -> None:
    """Stop at texts that a rule file would take for one label, or for no answer."""
    seen: dict[str, str] = {}
    for text in labels:
        key = fold(text.strip())
        if not key or not text.strip().isprintable():
            raise InputError(f"{owner} include {text!r}, which cannot be a label: rename it and fit again")
        if key in seen:
            raise InputError(
                f"{owner} include {seen[key]!r} and {text!r}, which a rule file cannot tell apart, as it ignores case "
                "and outer spaces: spell them alike or differently, and fit again"
            )
        seen[key] = text


def _written(domain: Domain, taken: Iterable[str]) -> syntax.Domain:
    missing = tuple(
        syntax.Choice(syntax.Label(code) if isinstance(code, str) else syntax.number(code))
        for code, _ in domain.missing
    )
    if domain.kind == "options":
        # A lone bare word would be read as the name of a scale.
        values = [label(str(text), taken) if domain.size > 1 else syntax.Label(str(text)) for text in domain.labels]
        return syntax.Domain(choices=tuple(map(syntax.Choice, values)), missing=missing)
    if domain.codes is not None:
        choices = tuple(syntax.Choice(syntax.number(code), domain.label(code)) for code in domain.codes)
        return syntax.Domain(choices=choices, missing=missing)
    if domain.high == float("inf"):
        return syntax.Domain(missing=missing)
    kind = int if domain.kind == "whole" else float
    return syntax.Domain((syntax.number(kind(domain.low)), syntax.number(kind(domain.high))), missing=missing)
