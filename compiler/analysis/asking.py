"""What the interview asks, as far as that is known before anyone answers."""

from collections import defaultdict
from collections.abc import Container, Iterator

from ..ir.program import Ask, Decision, Definition, Expression, Formula, Input, Program, Trait
from ..lowering.decisions import forked_on
from ..lowering.forks import Fork, Tree, forester
from .sums import Sums
from .uses import counted_as, inputs_behind, inputs_read, missing_test, prorated_for, reading_order, written_in


def gates(program: Program) -> dict[Input, Ask]:
    """The items that a WHEN can pass over, with their ASK lines."""
    return {item: ask for ask in program.asks if ask.when is not None for item in ask.items}


def always_asked(program: Program) -> set[Input]:
    """Items that no answer can spare: those of a plain ASK, and of a SCORE that is a sum."""
    asked, sums = {item for ask in program.asks for item in ask.items}, Sums(program)
    for result in program.results:
        if isinstance(result, Formula) and not result.may_be_withheld and (total := sums.of(result)):
            asked.update(summand.input.declared for summand in total.summands if len(set(summand.samples)) > 1)
    return {given for given in asked if given.is_item} - gates(program).keys()


def fields_awaited(program: Program, result: Definition) -> list[Input]:
    """The fields that a form must have asked before it trusts a result: to a scorer, those to come are missing."""
    behind = inputs_behind(program, [result])
    conditions = [ask.when for item, ask in gates(program).items() if item in behind and ask.when]
    written = reading_order([result, *conditions])
    if not any(missing_test(part) or prorated_for(part) or counted_as(part) for part in written):
        return []
    return [given for given in behind if not given.is_item and not given.tick]


def own_items(program: Program, trait: Trait) -> set[Input]:
    """The items that are asked only if this trait chooses them."""
    elsewhere = {item for ask in program.asks for item in ask.items}
    elsewhere.update(item.input for other in program.traits if other is not trait for item in other.items)
    for result in program.results:
        elsewhere.update(inputs_read(written_in(result) if isinstance(result, Decision) else [result]))
    return {item.input for item in trait.items} - elsewhere


def spared_by_traits(program: Program) -> int:
    """How many items the traits' stopping rules are sure to leave out, if nothing is skipped."""
    return sum(
        max(0, len(own_items(program, trait)) - max(trait.until_asked, trait.needs))
        for trait in program.traits
        if trait.until_asked is not None
    )


def fixed_order(program: Program) -> list[Input]:
    """Fields, then the ASK lines' items, then those of each result: a tree's by depth, and others as they are read."""
    order = [given for given in program.inputs if not given.declared.is_item]
    for member in program.members:
        order += [item for ask in member.asks for item in ask.items]
        for result in member.results:
            if isinstance(result, Decision):
                order += inputs_read([*filter(None, [result.only_if]), *_by_depth(forester(program).tree(result))])
            else:
                order += inputs_read([result])
        order += member.inputs
    whole = dict.fromkeys(given.declared for given in [*order, *program.inputs])
    return [given for declared in whole for given in (declared, *declared.choices)]


def _by_depth(tree: Tree) -> Iterator[Expression]:
    level = [tree]
    while level:
        for node in level:
            yield from [node.test] if isinstance(node, Fork) else [c for part in node for c in part.conditions]
        level = [branch for node in level if isinstance(node, Fork) for branch in (node.yes, node.no)]


def asked_together(program: Program, blank_is_an_answer: Container[str]) -> list[list[Input]]:
    """The inputs of each file that a long table has rows for alike, by the condition on which they are asked.

    A tree or an adaptive test may seldom reach an item, and an unticked box or a blank that is an answer has no row.
    """
    gated, groups = gates(program), defaultdict[object, list[Input]](list)
    chosen = {item for trait in program.traits if trait.until_asked is not None for item in own_items(program, trait)}
    for member in program.members:
        trees = [r for r in member.results if isinstance(r, Decision) and len(forked_on(forester(program).tree(r))) > 1]
        always = [result for result in member.results if result not in trees and not result.only_if]
        due = {*inputs_behind(program, always), *(item for ask in member.asks for item in ask.items)} - chosen
        for given in member.inputs:
            if given in due and not given.declared.choices and given.name not in blank_is_an_answer:
                when = gated[given].written.when if given in gated else None
                groups[member.stem, when and program.source.text[slice(*when.span)]].append(given)
    return list(groups.values())
