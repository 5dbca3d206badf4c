"""Pieces of SQL that know how tightly they bind, so that parentheses go only where they are needed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...compiler.ir.terms import WIDEST

OR, AND, TEST, SUM, PRODUCT, ATOM = range(6)
_WIDTH = 116


class Sql(NamedTuple):
    text: str
    binds: int = ATOM

    def within(self, binds: int) -> str:
        """The text as an operand of something that binds so tightly."""
        return self.text if self.binds >= binds else f"({self.text})"


TRUE, FALSE = Sql("1 = 1", TEST), Sql("1 = 0", TEST)


def indented(text: str) -> str:
    """All but the first line, which goes on where the text is put."""
    return text.replace("\n", "\n  ")


def filled(pieces: Iterable[str]) -> str:
    """Pieces with a space between them, or a line break where a line would grow long."""
    lines = [""]
    for piece in pieces:
        if lines[-1] and len(lines[-1]) + len(piece) > _WIDTH:
            lines.append(piece)
        else:
            lines[-1] += f" {piece}" if lines[-1] else piece
    return "\n".join(lines)


def listed(pieces: Iterable[str]) -> str:
    return indented(filled(f"{piece}," for piece in pieces))[:-1]


def all_of(parts: Iterable[Sql]) -> Sql:
    return _joined("AND", AND, TRUE, FALSE, parts)


def any_of(parts: Iterable[Sql]) -> Sql:
    return _joined("OR", OR, FALSE, TRUE, parts)


def _joined(word: str, binds: int, neutral: Sql, deciding: Sql, parts: Iterable[Sql]) -> Sql:
    kept = [part for part in parts if part != neutral]
    if deciding in kept:
        return deciding
    if len(kept) < 2:
        return kept[0] if kept else neutral
    while len(kept) > WIDEST:  # Engines parse a run recursively.
        kept = [_joined(word, binds, neutral, deciding, kept[at : at + WIDEST]) for at in range(0, len(kept), WIDEST)]
    # An AND inside an OR is bracketed for the reader, and a long run inside another for the parser.
    first, *others = (
        part.text if part.binds == binds and len(part.text) < 2 * _WIDTH else part.within(TEST) for part in kept
    )
    return Sql(indented(filled([first, *(f"{word} {other}" for other in others)])), binds)


def negated(condition: Sql) -> Sql:
    """Null stays null."""
    if condition in (TRUE, FALSE):
        return TRUE if condition == FALSE else FALSE
    return Sql(f"NOT ({condition.text})", TEST)


def among(subject: str, values: Sequence[str], wanted: bool = True) -> Sql:
    if len(values) == 1:
        return Sql(f"{subject} {'=' if wanted else '<>'} {values[0]}", TEST)
    # Oracle allows a thousand in a list.
    lists = [listed(values[start : start + 1000]) for start in range(0, len(values), 1000)]
    tests = [Sql(f"{subject} {'IN' if wanted else 'NOT IN'} ({each})", TEST) for each in lists]
    return any_of(tests) if wanted else all_of(tests)


def case(arms: Sequence[tuple[str, str]], default: str | None, subject: str = "", packed: bool = False) -> str:
    """On one line if it is short. Otherwise each arm has a line or, if `packed`, as many as fit share one."""
    if not arms:
        return default or "NULL"
    opening = f"CASE {subject}".rstrip()
    lines = [f"WHEN {condition} THEN {value}" for condition, value in arms]
    ending = [] if default in (None, "NULL") else [f"ELSE {default}"]
    short = " ".join([opening, *lines, *ending, "END"])
    if len(short) <= _WIDTH and "\n" not in short:
        return short
    if len(arms) == 1 and "\n" not in short and not subject:
        pieces = [f"CASE WHEN {arms[0][0]}", f"THEN {arms[0][1]}", *ending]
        return indented(filled([*pieces[:-1], f"{pieces[-1]} END"]))
    return indented("\n".join([opening, *([filled(lines)] if packed else lines), *ending])) + "\nEND"
