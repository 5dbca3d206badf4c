"""What a new file keeps of its instrument: the wording of its inputs, their skip logic, and every alert."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from ...compiler.analysis.uses import definitions_used, gate_inputs
from ...compiler.ir.program import Ask, Definition, Estimate, Expression, Input, Program
from ...grammar import syntax
from ...grammar.limits import room_to_recurse
from ...grammar.source import fold
from .declarations import free_name
from .skip_logic import ask_lines, bound_items, shared_words

_OWNERS: dict[type, type] = {
    syntax.Rule: syntax.Decide,
    syntax.Row: syntax.Table,
    **dict.fromkeys((syntax.TraitItem, syntax.TraitNeeds, syntax.TraitChoice), syntax.Trait),
}


@dataclass
class Carried:
    """A new file is its title, `head`, `needed`, its own statements and `tail`. `names` are all that these declare."""

    head: list[syntax.Statement]
    needed: list[syntax.Statement]
    tail: list[syntax.Statement]
    names: list[str]


def carry(
    program: Program,
    used: Iterable[str],
    results: Iterable[str] = (),
    needs: Iterable[Expression] = (),
    *,
    unasked: Iterable[str] = (),
    asked: Collection[str] = (),
    order: Sequence[str] = (),
) -> Carried:
    """The declarations and ASK lines of the `used` inputs, the definitions that `needs` read, and the alerts.

    A SCORE becomes a LET, so that it is asked for only as far as an alert needs it. A definition with the name of one
    of the new `results` is renamed: an alert keeps the meaning that it had. `unasked` inputs are only declared, and
    the new file has ASK lines of its own for those `asked`. A SUM or MEAN lists its items in the `order` given.
    """
    needs, used = list(needs), set(used)
    read = {one for one in program.declared if one.name in used}
    read = read.union(*(definition.mentions for definition in definitions_used([*needs, *program.alerts])))
    gates = gate_inputs(program, read)
    read |= gates
    bound = bound_items(program, read)
    asks = ask_lines(program, {one for one in (*gates, *bound) if one.name not in asked})
    needed = definitions_used([*needs, *(ask.when for ask in bound.values() if ask.when)])
    alerting = definitions_used(program.alerts) - needed
    wanted = {*used, *unasked, *(one.name for one in read)}
    inputs = [one for one in program.declared if one.name in wanted]
    scales = {one.domain.scale for one in inputs}
    parts = [
        _head(program, wanted, scales, read),
        _statements(program, needed, asks),
        _statements(program, alerting, {}),
    ]
    names = [*(one.name for one in inputs), *defined_names([*parts[1], *parts[2]]), *filter(None, scales)]
    every = [*results, *names, *(one.name for one in (*program.declared, *program.definitions))]
    taken = set(map(fold, results)) - set(map(fold, wanted))
    renamed = {fold(name): free_name(f"{name}_full", every) for name in names if fold(name) in taken}
    copier = Copier(program, renamed, order)
    with room_to_recurse():
        head, before, tail = ([copier.copy(statement) for statement in part] for part in parts)
    for part in (before, tail):
        if part and part[0].above[:1] != ("",):
            part[0].above = ("", *part[0].above)
    return Carried(head, before, tail, [renamed.get(fold(name), name) for name in names])


def defined_names(statements: Iterable[syntax.Statement]) -> list[str]:
    names = []
    for statement in statements:
        if isinstance(statement, syntax.Trait):
            names += [statement.name.text, f"{statement.name.text}_se"]
        elif isinstance(statement, syntax.Table):
            names += [column.name.text for column in statement.names]
        elif isinstance(statement, syntax.Define | syntax.Decide):
            names.append(statement.name.text)
    return names


def _head(program: Program, inputs: set[str], scales: set[str | None], read: set[Input]) -> list[syntax.Statement]:
    words = shared_words(program, read)
    kept: list[syntax.Statement] = [syntax.Metadata("INSTRUCTIONS", words)] if words else []
    for statement in program.tree.statements:
        match statement:
            case syntax.Metadata() if statement.keyword == "SOURCE" or (
                statement.keyword == "INSTRUCTIONS" and not words
            ):
                pass
            case syntax.Scale() if statement.name.text in scales:
                pass
            case syntax.Inputs() if names := tuple(one for one in statement.names if one.name.text in inputs):
                statement = replace(statement, names=names)
            case _:
                continue
        starts_group = type(statement) is not (type(kept[-1]) if kept else syntax.Metadata)
        kept.append(replace(statement, above=("",) * starts_group))
    # The instrument's opening comment often holds the terms on which its wording may be used.
    if kept and (notice := tuple(line for line in program.tree.statements[0].above if line)):
        kept[0].above = (*kept[0].above, *notice)
    return kept


def _statements(
    program: Program, definitions: set[Definition], asks: Mapping[Ask, syntax.Ask]
) -> list[syntax.Statement]:
    """In the instrument's order, each with its rules, rows or clauses."""
    names = {one.trait.name if isinstance(one, Estimate) else one.name for one in definitions}
    lines = {id(ask.written): line for ask, line in asks.items()}
    kept: list[syntax.Statement] = []
    keeping: dict[type, bool] = {}
    for statement in program.tree.statements:
        if isinstance(statement, syntax.Rule) and syntax.Decide not in keeping:
            keeping[syntax.Decide] = "outcome" in names
            if "outcome" in names:
                kept.append(syntax.Decide(syntax.Name("outcome")))
        if id(statement) in lines:
            kept.append(lines[id(statement)])
        elif type(statement) not in _OWNERS:
            keeping[type(statement)] = not names.isdisjoint(defined_names([statement]))
            if keeping[type(statement)]:
                kept.append(_as_let(statement))
        elif keeping[_OWNERS[type(statement)]]:
            kept.append(statement)
    return kept


def _as_let(statement: syntax.Statement) -> syntax.Statement:
    """Captions and OPTIONAL are for results."""
    if isinstance(statement, syntax.Define) and statement.keyword == "SCORE":
        return replace(statement, keyword="LET", caption=None, optional=False)
    if isinstance(statement, syntax.Table):
        columns = tuple(syntax.Worded(column.name) for column in statement.names)
        return replace(statement, keyword="LET", names=columns, optional=False)
    return statement


class Copier:
    """Copies syntax with new names, and with `a..b` spelt out, since other items may come to be declared between."""

    def __init__(self, program: Program, renamed: Mapping[str, str], order: Sequence[str] = ()) -> None:
        self.renamed = renamed
        self.items = [one.name for one in program.declared if one.is_item]
        self.places = {fold(name): place for place, name in enumerate(self.items)}
        self.ranks: dict[str, float] = {fold(name): order.index(name) for name in order}
        for definition in program.definitions if order else ():
            ranks = (self.ranks.get(fold(one.name), math.inf) for one in definition.mentions)
            self.ranks[fold(definition.name)] = min(ranks, default=math.inf)

    def copy(self, node: Any) -> Any:
        if isinstance(node, syntax.Name):
            return syntax.Name(self.renamed.get(fold(node.text), node.text))
        if isinstance(node, syntax.Worded):
            return node._replace(name=self.copy(node.name))
        if isinstance(node, syntax.Call) and node.function in ("SUM", "MEAN") and self.ranks:
            terms = [term for entry in node.arguments for term in self._spelt_out(entry)]
            node = replace(node, arguments=tuple(sorted(terms, key=self._rank)))
        if isinstance(node, tuple):
            return tuple(self.copy(part) for entry in node for part in self._spelt_out(entry))
        if is_dataclass(node) and not isinstance(node, type):
            return replace(
                node, **{part.name: self.copy(getattr(node, part.name)) for part in fields(node) if part.compare}
            )
        return node

    def _spelt_out(self, entry: Any) -> list[Any]:
        """A run may also stand in `REVERSED(a..b)`, `POINTS(a..b)` and `a..b >= 2`."""
        match entry:
            case syntax.Through(first, last):
                return list(
                    map(syntax.Name, self.items[self.places[fold(first.text)] : self.places[fold(last.text)] + 1])
                )
            case syntax.Call("REVERSED" | "POINTS", (syntax.Through() as run,)):
                return [replace(entry, arguments=(name,)) for name in self._spelt_out(run)]
            case syntax.Compare(syntax.Through() as run):
                return [replace(entry, left=name) for name in self._spelt_out(run)]
            case (
                syntax.In(syntax.Through() as run)
                | syntax.Between(syntax.Through() as run)
                | syntax.IsMissing(syntax.Through() as run)
            ):
                return [replace(entry, subject=name) for name in self._spelt_out(run)]
        return [entry]

    def _rank(self, term: syntax.Node) -> float:
        names = (fold(part.text) for part in syntax.walk(term) if isinstance(part, syntax.Name))
        return min((self.ranks.get(name, math.inf) for name in names), default=math.inf)
