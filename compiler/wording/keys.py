"""Each text of a rule file, under its key in the wording table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...grammar import syntax
from ...words import number_text
from ..ir.program import Ask, Decision, Definition, Formula, Input, Member, Program
from .own_words import OWN_WORDS

MOST_BUTTONS = 12  # A longer range with no labels is typed.
NONE_TICKED = "()"


class Text(NamedTuple):
    """`text` is "" where the file has none. A table that is written has a row for each that is `offered`."""

    text: str
    note: str = ""
    offered: bool = True


_OWN_TEXTS = {f"form.{name}": Text(text) for name, text in OWN_WORDS.items()}


class Label(NamedTuple):
    """`value` names it in a key. `code` is None for a kind of "no answer", and for the label of no tick."""

    value: str
    code: int | None
    text: str


def readable(name: str) -> str:
    """A result's name as a heading."""
    return name[:1].upper() + name[1:].replace("_", " ")


def value_key(value: int | float | str) -> str:
    return value if isinstance(value, str) else number_text(value)


def labels_of(given: Input) -> list[Label]:
    """Every answer that a form offers by name, with those codes that have no label yet."""
    domain = given.domain
    codes = domain.values() if domain.codes is not None or domain.size <= MOST_BUTTONS else []
    return [
        *(Label(value_key(domain.answer(code)), code, domain.label(code) or "") for code in codes),
        *([Label(NONE_TICKED, None, domain.none_label)] if domain.none_label else []),
        *(Label(value_key(value), None, label) for value, label in domain.missing if label),
    ]


def item_key(given: Input) -> str:
    return f"item.{given.name}"


def label_keys(given: Input, value: str) -> list[str]:
    """The input's own key, which comes first, and then its scale's."""
    scale = given.domain.scale
    return [f"label.{given.name}.{value}", *([f"scale.{scale}.{value}"] if scale else [])]


def ask_key(ask: Ask) -> str:
    return f"say.{ask.items[0].name}"


def heading_key(kind: str, member: Member) -> str:
    """`kind` is title, instructions or source."""
    return f"{kind}.{member.stem}" if member.stem else kind


def result_key(kind: str, result: Definition, position: int | None = None) -> str:
    """`kind` is caption, outcome or say. `position` is that of one of a decision's outcomes."""
    if isinstance(result, Decision) and position is not None:
        outcome = result.outcomes[position]
        return f"{kind}.{result.name}.{outcome if isinstance(outcome, str) else number_text(outcome)}"
    return f"{kind}.{result.name}"


def texts_of(program: Program) -> dict[str, Text]:
    """In the order of the table: each file's headings, questions and results, and then the forms' own words."""
    texts: dict[str, Text] = {}
    remarks = _remarks(program)
    for member in program.members:
        for kind in ("title", "instructions", "source"):
            text = member.metadata.get(kind.upper(), "")
            texts[heading_key(kind, member)] = Text(text, offered=bool(text) or kind != "source")
        asks, earlier = {ask.items[0]: ask for ask in member.asks}, set(texts)
        for given in member.inputs:
            if given.tick or item_key(given) in texts:
                continue
            if ask := asks.get(given):
                texts[ask_key(ask)] = Text(ask.say or "", offered=ask.say is not None)
            texts[item_key(given)] = Text(given.wording or "", "" if given.wording else given.topic)
            for at, label in enumerate(labels_of(given)):
                own, *shared = label_keys(given, label.value)
                remark = remarks.get(given.name) or remarks.get(given.domain.scale or "", "")
                text = Text(label.text, "" if label.text or at else remark)
                # Another item may label a scale's missing code otherwise, and another file may reuse a scale's name.
                is_shared = bool(shared) and texts.setdefault(shared[0], text).text == label.text
                is_shared = is_shared and (bool(label.text) or shared[0] not in earlier)
                texts[own] = Text("", offered=False) if is_shared else text
        for result in member.results:
            texts.update(_result_texts(result, member))
    return texts | _OWN_TEXTS


def _remarks(program: Program) -> dict[str, str]:
    """The comment above each scale and input. It may say which way the codes run."""
    remarks = {}
    for statement in program.tree.statements:
        remark = " ".join(line.lstrip("# ") for line in statement.above if line)
        if isinstance(statement, syntax.Scale):
            remarks[statement.name.text] = remark
        elif isinstance(statement, syntax.Inputs):
            remarks |= {worded.name.text: remark for worded in statement.names}
    return remarks


def _result_texts(result: Definition, member: Member) -> Iterator[tuple[str, Text]]:
    name = result.name.removeprefix(f"{member.stem}_") if member.stem else result.name
    yield result_key("caption", result), Text(result.caption or readable(name))
    if isinstance(result, Formula) and result.keyword == "ALERT":
        yield result_key("say", result), Text(result.say or "")
    if isinstance(result, Decision):
        for position, outcome in enumerate(result.outcomes):
            if isinstance(outcome, str):
                yield result_key("outcome", result, position), Text(outcome)
            say = result.says.get(position, "")
            yield result_key("say", result, position), Text(say, offered=bool(say))
