"""What two files declare differently: results, inputs, wording and the order of asking."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...compiler.analysis.uses import is_alert, whole_inputs
from ...compiler.ir.program import Decision, Definition, Formula, Input, Program, Table, Trait
from ...documents.answer_words import domain_words, missing_words, outcome_words
from ...documents.plain_words import ask_words, stopping_words
from ...grammar.printer import print_statement
from ...words import first_lines, listed
from .joint_lowering import read_alike, trait_model

_MOST_ROWS = 8


@dataclass(frozen=True)
class Edit:
    code: str
    name: str
    message: str


def _kind(result: object) -> str:
    return "alert" if is_alert(result) else "result"


def _results(old: Program, new: Program) -> Iterator[Edit]:
    before, after = ({result.name: result for result in program.results} for program in (old, new))
    for name, result in before.items():
        other = after.get(name)
        if other is None or (_kind(result), _kind(other)) == ("alert", "result"):
            yield Edit(f"{_kind(result)}-removed", name, f"The {_kind(result)} {name} is removed.")
        elif isinstance(result, Decision) and isinstance(other, Decision) and not result.numeric:
            was, now = ([outcome_words(x, at) for at in range(len(x.outcomes))] for x in (result, other))
            if set(was) != set(now):
                yield Edit("outcomes", name, f"The outcomes of {name} were {listed(was)}, and are now {listed(now)}.")
        if other is not None and other.optional != result.optional:
            yield Edit("optional", name, f"{name} is {'now' if other.optional else 'no longer'} optional.")
    for name, result in after.items():
        if name not in before:
            yield Edit(f"{_kind(result)}-added", name, f"The {_kind(result)} {name} is added.")


def _texts_of(result: Definition) -> Iterator[tuple[str, str | None]]:
    yield f"The caption of {result.name}", result.caption
    if isinstance(result, Formula):
        yield f"What {result.name} says", result.say
    if isinstance(result, Decision):
        for position in range(len(result.outcomes)):
            yield f"What {result.name} says with {outcome_words(result, position)}", result.says.get(position)


def _texts(program: Program) -> dict[tuple[str, str], str | None]:
    """Each caption and SAY, by the name that it belongs to and the words for its place."""
    texts = {(result.name, place): text for result in program.results for place, text in _texts_of(result)}
    said = {item: ask.say for ask in program.asks for item in ask.items}
    items = (given for given in program.inputs if given.is_item)
    return texts | {(item.name, f"What is said before {item.name}"): said.get(item) for item in items}


def _rewordings(old: Program, new: Program) -> Iterator[Edit]:
    after = _texts(new)
    for (name, place), text in _texts(old).items():
        if after.get((name, place), text) != text:
            was, now = (f"“{each}”" if each else "nothing" for each in (text, after[name, place]))
            yield Edit("wording", name, f"{place} is reworded from {was} to {now}.")


def _rows(old: Table, new: Table) -> Iterator[Edit]:
    before, after = ({print_statement(row.written): row.keys for row in table.rows} for table in (old, new))
    added = {keys: text for text, keys in after.items() if text not in before}
    lines = [
        f"{text} is now {added.pop(keys)}" if keys in added else f"{text} is removed"
        for text, keys in before.items()
        if text not in after
    ]
    if lines := first_lines([*lines, *(f"{text} is added" for text in added.values())], _MOST_ROWS):
        yield Edit("table", old.as_rules.name, f"In the table for {old.as_rules.name}, the row {'; '.join(lines)}.")


def _takes(given: Input) -> str:
    missing = f" (no answer: {missing_words(given.domain)})" if given.domain.missing else ""
    return domain_words(given.domain, with_points=True) + missing


def _points(given: Input) -> dict[object, object]:
    return dict(zip(map(given.domain.answer, given.domain.codes or ()), given.domain.points, strict=False))


def _inputs(old: Program, new: Program) -> Iterator[Edit]:
    before, after = ({given.name: given for given in whole_inputs(program)} for program in (old, new))
    domains: dict[tuple[str, str], list[str]] = {}
    for name, given in before.items():
        other = after.get(name)
        if other is None:
            yield Edit("input-removed", name, f"{name} is no longer used.")
            continue
        if not read_alike(given, other) or _points(given) != _points(other):
            domains.setdefault((_takes(given), _takes(other)), []).append(name)
        if given.wording != other.wording:
            was, now = (f"“{x.wording}”" if x.wording else "no wording" for x in (given, other))
            yield Edit("wording", name, f"{name} is reworded from {was} to {now}.")
        if given.is_item != other.is_item:
            yield Edit("asking", name, f"{name} is now {'asked' if other.is_item else 'known beforehand, not asked'}.")
    for (was, now), names in domains.items():
        yield Edit("domain", ", ".join(names), f"The answers to {listed(names)} were {was}, and are now {now}.")
    yield from (Edit("input-added", name, f"{name} is now used.") for name in after if name not in before)


def moved_questions(old: Program, new: Program) -> dict[str, str]:
    """Each input that loses its wording to another, with that one's name, as when questions are renumbered."""
    before, after = ({given.name: given.wording for given in whole_inputs(program)} for program in (old, new))
    gained = {wording: name for name, wording in after.items() if wording and wording != before.get(name)}
    return {name: gained[was] for name, was in before.items() if was in gained and after.get(name, was) != was}


def _asking(program: Program) -> str:
    return "; then ".join(map(ask_words, program.asks)) or "whatever the results need"


def _trait(old: Trait, new: Trait) -> Iterator[Edit]:
    if trait_model(old) != trait_model(new):
        before, after = ({item.input.name: item[1:] for item in trait.items} for trait in (old, new))
        settings = {"model": "model", "prior_mean": "prior mean", "prior_sd": "prior SD", "needs": "answers needed"}
        changed = [words for key, words in settings.items() if getattr(old, key) != getattr(new, key)]
        changed += [name for name in before | after if before.get(name) != after.get(name)]
        if len(changed) > 8:
            changed[8:] = [f"{len(changed) - 8} more items"]
        yield Edit(
            "trait", old.name, f"The trait {old.name} changes in: {listed(changed) or 'its items’ order or codes'}."
        )
    if stopping_words(old) != stopping_words(new):
        yield Edit(
            "asking",
            old.name,
            f"{old.name} is asked differently. Was: {stopping_words(old)} Now: {stopping_words(new)}",
        )


def list_edits(old: Program, new: Program) -> list[Edit]:
    edits = [*_results(old, new), *_inputs(old, new), *_rewordings(old, new)]
    edits += [
        Edit("moved", was, f"The question of {was} is now that of {now}, so its answer reaches other rules.")
        for was, now in moved_questions(old, new).items()
    ]
    tables = {table.as_rules.name: table for table in new.tables}
    edits += [edit for table in old.tables for edit in _rows(table, tables.get(table.as_rules.name, table))]
    edits += [
        edit
        for before in old.traits
        for after in new.traits
        if before.name == after.name
        for edit in _trait(before, after)
    ]
    if _asking(old) != _asking(new):
        edits.append(Edit("asking", "ASK", f"The interview asked {_asking(old)}. It now asks {_asking(new)}."))
    for keyword in old.metadata | new.metadata:
        was, now = (f"“{x.metadata[keyword]}”" if keyword in x.metadata else "nothing" for x in (old, new))
        if was != now:
            edits.append(Edit("metadata", keyword, f"{keyword} goes from {was} to {now}."))
    return sorted(edits, key=lambda edit: edit.code != "alert-removed")
