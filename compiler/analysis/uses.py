"""What a program's parts are, and what each one reads."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..ir.functions import FUNCTIONS
from ..ir.program import (
    Ask,
    Comparison,
    Conditional,
    Decision,
    Definition,
    Estimate,
    Expression,
    Formula,
    Input,
    IsMissing,
    Logic,
    Operation,
    Program,
    operands,
    parts,
)


def is_alert(definition: object) -> bool:
    return isinstance(definition, Formula) and definition.keyword == "ALERT"


def decisions(program: Program) -> list[Decision]:
    return [definition for definition in program.definitions if isinstance(definition, Decision)]


def decisions_and_tables(program: Program) -> list[Decision]:
    """A table stands as rules, one for each row."""
    return [*decisions(program), *(table.as_rules for table in program.tables)]


def written_in(statement: Ask | Definition) -> list[Expression]:
    """The expressions of one statement. A trait's are its items. An ONLY IF comes first, as it is asked first."""
    first = [statement.only_if] if isinstance(statement, Definition) and statement.only_if else []
    return [*first, *_body(statement)]


def _body(statement: Ask | Definition) -> list[Expression]:
    match statement:
        case Formula():
            return [statement.expression]
        case Decision():
            return [rule.condition for rule in statement.rules if rule.condition is not None]
        case Estimate():
            return [item.input for item in statement.trait.items]
        case Ask():
            return [] if statement.when is None else [statement.when]
    raise TypeError(statement)


def named_in(statement: Ask | Definition) -> list[Definition]:
    """The definitions that a statement names itself."""
    return [part for part in parts(*written_in(statement)) if isinstance(part, Definition)]


def below(expression: Expression) -> Sequence[Expression]:
    """An expression's parts, or what a name stands for."""
    return written_in(expression) if isinstance(expression, Definition) else operands(expression)


def written_in_program(program: Program) -> list[Expression]:
    return [expression for step in (*program.definitions, *program.asks) for expression in written_in(step)]


def reading_order(roots: Iterable[Expression], through: type[Definition] = Definition) -> list[Expression]:
    """Each part once, from left to right and a whole before its parts, following names of the kind `through`."""
    seen: dict[Expression, None] = {}
    waiting = list(roots)[::-1]
    while waiting:
        part = waiting.pop()
        if part not in seen:
            seen[part] = None
            waiting += reversed(written_in(part) if isinstance(part, through) else operands(part))
    return list(seen)


def definitions_used(roots: Iterable[Expression]) -> set[Definition]:
    """The definitions among `roots`, and all that they use."""
    return {part for part in reading_order(roots) if isinstance(part, Definition)}


def inputs_read(roots: Iterable[Expression]) -> list[Input]:
    """In reading order, through formulas but not through a DECIDE or a trait, which asks for its own.

    To read a choice of a tick-all item is to read that item, which comes just before it.
    """
    read = (part for part in reading_order(roots, Formula) if isinstance(part, Input))
    return list(dict.fromkeys(given for part in read for given in (part.declared, part)))


def whole_inputs(program: Program) -> list[Input]:
    """The inputs that a respondent answers, so not the choices of a tick-all item."""
    return [given for given in program.inputs if not given.tick]


def gate_inputs(program: Program, inputs: Iterable[Input]) -> set[Input]:
    """The inputs that decide whether any of these is asked, and those that decide it for them."""
    inputs, gates = set(inputs), set[Input]()
    for ask in reversed(program.asks):
        if not (inputs | gates).isdisjoint(ask.items):
            gates |= ask.mentions
    return gates


def inputs_behind(program: Program, definitions: Iterable[Definition]) -> list[Input]:
    """The inputs that the definitions use, and those that decide whether these are asked, in declared order."""
    found = set[Input]().union(*(definition.mentions for definition in definitions))
    found |= gate_inputs(program, found)
    return [given for given in program.inputs if given in found]


def lone_input(expression: Expression) -> Input | None:
    """The input of an expression that is worked out from one answer, with no other name and no test for a blank."""
    read = [part for part in parts(expression) if isinstance(part, Input | Definition | IsMissing)]
    return read[0] if len(read) == 1 and isinstance(read[0], Input) else None


def missing_test(condition: Expression) -> tuple[Input, bool] | None:
    """The input of `a IS MISSING` with True, or of `a IS NOT MISSING` with False."""
    match condition:
        case IsMissing(given):
            return given, True
        case Logic("NOT", (IsMissing(given),)):
            return given, False
    return None


def answered_inputs(expression: Expression) -> list[Input]:
    """The inputs of an `ANSWERED(...)`, and none for anything else."""
    if not (isinstance(expression, Operation) and expression.operator == "COUNT"):
        return []
    tests = [missing_test(operand) for operand in expression.operands]
    inputs = [test[0] for test in tests if test and not test[1]]
    return inputs if len(inputs) == len(tests) else []


def ticks_in(expression: Expression) -> Input | None:
    """The tick-all item of `COUNT(needs)` or `POINTS(needs)`, which arrive with a term for each choice."""
    if not (isinstance(expression, Operation) and expression.operator in ("COUNT", "SUM")):
        return None
    choices = []
    for term in expression.operands:
        points = [getattr(value, "value", None) for value in term.values] if isinstance(term, Conditional) else None
        test = term.conditions[0] if isinstance(term, Conditional) else term
        if not (isinstance(test, Comparison) and isinstance(test.left, Input) and (tick := test.left.tick)):
            return None
        domain = tick.item.domain
        if points and points != [dict(zip(domain.values(), domain.points, strict=False)).get(tick.code), 0]:
            return None
        choices.append(test.left)
    return choices[0].declared if tuple(choices) == choices[0].declared.choices else None


def prorated_for(expression: Expression) -> int:
    """The n of `PRORATE UP TO n MISSING`, and 0 for anything else."""
    if isinstance(expression, Operation) and expression.operator in FUNCTIONS and expression.stand_in is None:
        return (expression.option or 0) if FUNCTIONS[expression.operator].prorates else 0
    return 0


def counted_as(expression: Expression) -> tuple[int, Fraction] | None:
    """The n and x of `COUNTING UP TO n MISSING AS x`."""
    if isinstance(expression, Operation) and expression.stand_in is not None:
        return expression.option or 0, expression.stand_in
    return None


class MissingUses(NamedTuple):
    """Where a definition, as written, takes a missing answer as information, and the `names` that may do so for it.

    `prorated` has, for each prorated list, how many terms may be missing and how many it has. `stood_in` has the same
    for each list with `COUNTING`, and then the value. `tested` are the inputs of `IS MISSING` and `ANSWERED`, and
    `counted` those of `ANSWERED`.
    """

    prorated: list[tuple[int, int]]
    stood_in: list[tuple[int, int, Fraction]]
    tested: set[Input]
    counted: set[Input]
    names: list[Definition]


def missing_uses(definition: Definition) -> MissingUses:
    written = parts(*written_in(definition))
    return MissingUses(
        [(most, len(operands(part))) for part in written if (most := prorated_for(part))],
        [(rule[0], len(operands(part)), rule[1]) for part in written if (rule := counted_as(part)) and rule[0]],
        {part.input for part in written if isinstance(part, IsMissing)},
        {given for part in written for given in answered_inputs(part)},
        named_in(definition),
    )
