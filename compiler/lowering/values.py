"""Each input, expression and definition as terms. With the modules beside it, this is what the language means."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from typing import Literal

from ..analysis.intervals import conjuncts
from ..ir.functions import FUNCTIONS
from ..ir.program import (
    Ask,
    Comparison,
    Conditional,
    Constant,
    Decision,
    Definition,
    Estimate,
    Expression,
    Formula,
    Input,
    IsMissing,
    Logic,
    LookUp,
    Operation,
    Program,
    Stretch,
    Trait,
    is_condition,
    may_be_withheld,
    mentions,
)
from ..ir.terms import Term, Terms
from .branches import Branching, branch, withhold
from .comparisons import compare, is_computed_real
from .curves import Curves
from .decisions import Choice, Decider
from .ensembles import Ensemble, Ensembles, ensembles
from .forks import forester
from .lookups import Key, look_up
from .ranges import Range, Truth
from .readings import Reading, count_blanks_as, prorate, read_any, read_blank, read_known, reversed_answer

# complete: every input is answered.          general: any may be missing or invalid.
# interview: and may be still to ask.         proof: each has a value, and a missing mark beside it.
# unmarked: a proof with no mark set.         blank: nothing is known, so every range is two constants.
Mode = Literal["complete", "general", "interview", "proof", "unmarked", "blank"]
_ALL_KNOWN = ("complete", "proof", "unmarked")


class Values:
    """Without `withholding`, as in a proof, a name has its value whatever its ONLY IF says."""

    def __init__(
        self,
        program: Program,
        mode: Mode,
        terms: Terms,
        bitwise: bool = True,
        lookups: bool = False,
        withholding: bool = True,
    ) -> None:
        self.program, self.mode, self.terms, self.bitwise, self.lookups = program, mode, terms, bitwise, lookups
        self.withholding = withholding and mode in ("complete", "general", "interview")
        self.arithmetic = Curves(terms, proving=mode in ("proof", "unmarked"))
        self.forester = forester(program)
        self.long_sums = ensembles(program).of_sum if lookups else {}
        self.held = ensembles(program).held if lookups else set()
        self.names: dict[Term, str] = {}
        self.passed: dict[Ask, Term] = {}
        self._ask_of = {given: ask for ask in program.asks for item in ask.items for given in (item, *item.choices)}
        self._skips = any(ask.when for ask in program.asks)
        self._readings: dict[Input, Reading] = {}
        self._numbers: dict[Expression, Range] = {}
        self._truths: dict[Expression, Truth] = {}
        self._any_invalid: dict[frozenset[Input], Term] = {}
        self._choices: dict[Decision, Choice] = {}
        self._blank: Values | None = None

    def extent(self, number: Expression) -> Range:
        """The range with nothing known."""
        if self.mode == "blank":
            return self.number(number)
        if self._blank is None:
            self._blank = Values(self.program, "blank", self.terms, lookups=self.lookups)
            self._blank.define_all()
        return self._blank.number(number)

    def steps(self) -> list[Ask | Definition]:
        """Each WHEN and each definition after those that it needs, so that no long chain of names recurses."""
        rank = {ask: position for position, ask in enumerate(self.program.asks)}

        @cache
        def last_ask(inputs: frozenset[Input]) -> int:
            return max((rank[self._ask_of[i]] for i in inputs if i in self._ask_of), default=-1)

        steps: list[tuple[int, Ask | Definition]] = [(position, ask) for ask, position in rank.items()]
        steps += [(last_ask(each.mentions), each) for each in self.program.definitions if each not in self.held]
        return [step for _, step in sorted(steps, key=lambda step: step[0])]

    def take(self, step: Ask | Definition) -> None:
        if isinstance(step, Ask):
            self.passed[step] = self._passed_over(step)
        else:
            self.define(step)

    def define_all(self) -> None:
        for step in self.steps():
            self.take(step)

    def _two_valued(self, *conditions: Expression) -> bool:
        """Whether the conditions are never unknown. Ask once they are lowered, which shows what can overflow."""
        if self.mode not in _ALL_KNOWN or self.arithmetic.may_overflow:
            return False
        return not (self.withholding and self.program.withholds and may_be_withheld(*conditions))

    def given(self, definition: Definition) -> Term:
        """Whether a definition's ONLY IF lets it have a value."""
        if definition.only_if is None or not self.withholding:
            return self.terms.true
        return self.truth(definition.only_if).true.called(f"{definition.name}_applies")

    def define(self, definition: Definition) -> None:
        if isinstance(definition, Decision):
            # A tree's rules are lowered as its forks, so only their parts are needed.
            for part in dict.fromkeys(part for rule in definition.rules for part in conjuncts(rule.condition)):
                self.truth(part)
        elif is_condition(definition):
            truth = self.truth(definition)
            if isinstance(definition, Formula) and definition.keyword == "LET":
                self.names.setdefault(truth.true, definition.name)
                truth.false.called(f"{definition.name}_is_false")
        else:
            self.forester.whole(definition)
            number = self.number(definition)
            for end, suffix in [(number.low, "" if number.low is number.high else "_low"), (number.high, "_high")]:
                self.names.setdefault(
                    end, definition.name + suffix + ("" if number.whole or number.real else "_scaled")
                )

    def choice(self, decision: Decision) -> Choice:
        if decision not in self._choices:
            decider = Decider(self.terms, self.truth, decision, self.forester.tree(decision))
            certain = self._two_valued(*(rule.condition for rule in decision.rules if rule.condition))
            choice = decider.first_match() if certain else decider.by_elimination(self.bitwise)
            self._choices[decision] = choice.only_if(self.terms, self.given(decision))
        return self._choices[decision]

    def _passed_over(self, ask: Ask) -> Term:
        terms = self.terms
        if ask.when is None or self.mode not in ("general", "interview"):
            return terms.false
        when = self.truth(ask.when)
        unknowable = terms.all([terms.negation(when.true), self._only_passed_over(ask.mentions)])
        any_passable = any(self.reading(given).passed is not terms.false for given in ask.mentions)
        passed = terms.any([when.false, unknowable]) if any_passable else when.false
        self.names.setdefault(passed, f"{ask.items[0].name}_passed_over")
        return passed

    def _in_order(self, inputs: frozenset[Input]) -> list[Reading]:
        return [self.reading(given) for given in sorted(inputs, key=lambda given: given.span)]

    def _only_passed_over(self, inputs: frozenset[Input]) -> Term:
        """Whether some of the inputs have no value, and all of those were passed over."""
        terms = self.terms
        if not self._skips:
            return terms.false
        readings = self._in_order(inputs)
        excused = [terms.all([reading.passed, reading.missing.true]) for reading in readings]
        each = [terms.any([reading.missing.false, excuse]) for reading, excuse in zip(readings, excused, strict=True)]
        return terms.all([terms.any(excused), *each])

    def reading(self, given: Input) -> Reading:
        if given not in self._readings:
            self._readings[given] = self._read(given)
        return self._readings[given]

    def _read(self, given: Input) -> Reading:
        if self.mode in _ALL_KNOWN:
            return read_known(self.terms, given, may_be_marked=self.mode == "proof")
        if self.mode == "blank":
            return read_blank(self.terms, given)
        ask = self._ask_of.get(given)
        otherwise = ask.otherwise[ask.items.index(given.declared)] if ask and ask.otherwise else None
        if otherwise is not None and given.tick:
            otherwise = int(otherwise == given.tick.code)
        passed = self.passed[ask] if ask else self.terms.false
        return read_any(self.terms, given, passed, otherwise, interview=self.mode == "interview")

    def truth(self, condition: Expression) -> Truth:
        if condition not in self._truths:
            self._truths[condition] = self._truth(condition)
        return self._truths[condition]

    def _truth(self, condition: Expression) -> Truth:
        terms = self.terms
        match condition:
            case Comparison():
                return compare(self.arithmetic, self.number, condition.left, condition.operator, condition.right)
            case Logic(operator="NOT"):
                return self.truth(condition.operands[0]).negated()
            case Logic():
                trues, falses = zip(*[self.truth(operand) for operand in condition.operands], strict=True)
                if condition.operator == "AND":
                    return Truth(terms.all(trues), terms.any(falses))
                return Truth(terms.any(trues), terms.all(falses))
            case IsMissing():
                return self.reading(condition.input).missing
            case Formula():
                truth, given = self.truth(condition.expression), self.given(condition)
                if self.mode == "blank" and condition.only_if:
                    return Truth(terms.false, terms.false)
                return Truth(terms.all([given, truth.true]), terms.all([given, truth.false]))
        raise TypeError(condition)

    def number(self, expression: Expression) -> Range:
        if expression not in self._numbers:
            self._numbers[expression] = self._number(expression)
        return self._numbers[expression]

    def _number(self, expression: Expression) -> Range:
        match expression:
            case Constant():
                return self.arithmetic.constant(expression.value)
            case Input():
                return self.reading(expression).value
            case Formula():
                return self._formula(expression)
            case Conditional():
                return branch(self.arithmetic, self._branching(expression))
            case LookUp():
                return self._look_up(expression)
            case Operation():
                return self._operation(expression)
            case Decision():
                return self._outcome(expression)
            case Estimate():
                return self._estimate(expression)
        raise TypeError(expression)

    def _formula(self, formula: Formula) -> Range:
        number, given = self.number(formula.expression), self.given(formula)
        if given is self.terms.true:
            return number
        return withhold(self.arithmetic, given, number, self.extent(formula.expression))

    def _branching(self, conditional: Conditional) -> Branching:
        truths = [self.truth(condition) for condition in conditional.conditions]
        values = [
            self._branching(each) if isinstance(each, Conditional) else self.number(each) for each in conditional.values
        ]
        return Branching(truths, values, self._two_valued(*conditional.conditions))

    def _key(self, key: Expression) -> Key:
        number, (least, _) = self.number(key), self.extent(key).extremes
        return Key(number, is_computed_real(key, number), least)

    def _look_up(self, column: LookUp) -> Range:
        table = column.table
        cells = [(keys, row.values[column.column]) for row in table.rows for keys in product(*row.keys)]
        name = table.written.names[column.column].name.text
        return look_up(self.arithmetic, name, [self._key(key) for key in table.keys], cells, self.lookups)

    def _points(self, given: Input) -> Range:
        codes = map(Fraction, given.domain.values())
        cells = [([Stretch(code, code)], points) for code, points in zip(codes, given.domain.points, strict=True)]
        return look_up(
            self.arithmetic, f"{given.domain.scale or given.name}_points", [self._key(given)], cells, self.lookups
        )

    def _operation(self, operation: Operation) -> Range:
        arithmetic, operator, operands = self.arithmetic, operation.operator, operation.operands
        if operator == "*":
            return reduce(self._times, operands[1:], self.number(operands[0]))
        if operator == "-":
            return arithmetic.negate(self.number(operands[0]))
        function = FUNCTIONS["SUM" if operator == "+" else operator]
        if function.takes == "answer":
            (given,) = operands
            assert isinstance(given, Input)
            return (
                self._points(given) if operator == "POINTS" else reversed_answer(arithmetic, given, self.number(given))
            )
        if operation in self.long_sums:
            addends = self.long_sums[operation]
            total = arithmetic.sum(
                [self._trees(each) if isinstance(each, Ensemble) else self.number(each) for each in addends]
            )
            return arithmetic.divide(total, arithmetic.constant(Ensembles.divisor(operation)))
        rule = getattr(arithmetic, function.rule)
        if function.takes == "condition":
            return rule([self.truth(operand) for operand in operands], self._two_valued(*operands))
        numbers = [self._first_operand(operation), *map(self.number, operands[1:])]
        if function.arguments is not None:
            number = rule(*numbers, operation.option) if operation.option else rule(*numbers)
            return self._within_extent(operation, number) if numbers[0].divisors and number.whole else number
        if not operation.option:
            return rule(numbers)
        readings = [self.reading(*mentions(operand)) for operand in operands]
        if operation.stand_in is None:
            total = prorate(arithmetic, numbers, readings, operation.option)
        else:
            total = count_blanks_as(arithmetic, numbers, readings, operation.option, operation.stand_in)
        return arithmetic.divide(total, arithmetic.constant(len(numbers) if operator == "MEAN" else 1))

    def trees_range(self, ensemble: Ensemble) -> Term:
        return self.terms.make("trees range", "trait", value=ensemble).called("range")

    def _trees(self, ensemble: Ensemble) -> Range:
        make, bounds = self.terms.make, ensemble.bounds
        if self.mode == "blank":
            low, high = map(self.terms.number, bounds)
        elif self.mode in _ALL_KNOWN:
            low = high = make("trees", "whole", value=ensemble, bounds=bounds).called("trees")
        else:
            ends = ("trees low", "trees high")
            low, high = (make(end, "whole", [self.trees_range(ensemble)], ensemble, bounds) for end in ends)
        return self.arithmetic.between(low, high, ensemble.scale)

    def _first_operand(self, operation: Operation) -> Range:
        number = self.number(operation.operands[0])
        return self.arithmetic.clamped(number, operation.clamp) if operation.clamp else number

    def _within_extent(self, operation: Operation, number: Range) -> Range:
        """A rounded quotient's bounds take its top and its divisor apart. Tight ones spare a proof the division."""
        extent = self.extent(operation)
        for end in number[:2] if extent.whole else ():
            end.low, end.high = max(end.low, extent.low.low), min(end.high, extent.high.high)
        return number

    def _times(self, total: Range, factor: Expression) -> Range:
        arithmetic = self.arithmetic
        if not (isinstance(factor, Operation) and factor.operator == "/"):
            return arithmetic.multiply(total, self.number(factor))
        divisor = self._first_operand(factor)
        if factor.option == -1:
            total, divisor = arithmetic.negate(total), arithmetic.negate(divisor)
        return arithmetic.divide(total, divisor)

    def _outcome(self, decision: Decision) -> Range:
        """A label is its position. An undecided outcome stands for any of them."""
        terms, choice = self.terms, self.choice(decision)
        values = [Fraction(at if isinstance(value, str) else value) for at, value in enumerate(decision.outcomes)]
        scale = math.lcm(*(value.denominator for value in values))
        tops = [int(value * scale) for value in values]
        if self.mode == "blank" and decision.only_if:
            return self.arithmetic.between(terms.number(min(tops)), terms.number(max(tops)), scale)
        low = choice.pick(lambda position, line: terms.number(tops[position]), terms.number(min(tops)))
        high = terms.either(choice.known, low, terms.number(max(tops)))
        self.names.setdefault(low, decision.name + ("_position" if low is high else "_low"))
        return self.arithmetic.between(low, high, scale)

    def _codes(self, trait: Trait) -> list[Term]:
        readings = [self.reading(item.input) for item in trait.items]
        return [self.terms.either(reading.missing.false, reading.value.low, self.terms.null) for reading in readings]

    def next_of(self, trait: Trait) -> Term:
        terms, readings = self.terms, [self.reading(item.input) for item in trait.items]
        pending = [reading.pending for reading in readings]
        skipped = terms.count(terms.all([reading.missing.true, terms.negation(reading.passed)]) for reading in readings)
        return terms.make("choose", "whole", [*self._codes(trait), *pending, skipped], trait, (-1, len(pending) - 1))

    def _estimate(self, estimate: Estimate) -> Range:
        terms, trait = self.terms, estimate.trait
        fitted = terms.make("trait", "trait", self._codes(trait), trait)
        self.names.setdefault(fitted, f"{trait.name}_estimate")
        known = terms.truth(self.mode != "blank")
        if self.mode in ("general", "interview"):
            known = terms.all([terms.make("estimated", "truth", [fitted]), terms.negation(self._invalid(estimate))])
        if self.mode == "interview":
            known = terms.all([terms.compare(self.next_of(trait), "<", terms.number(0)), known])
        op, least = ("error", 0.0) if estimate.is_error else ("mean", -1e6)
        value = terms.either(known, terms.make(op, "real", [fitted], bounds=(least, 1e6)), terms.number(0.0))
        unknown = terms.negation(known)
        return Range(value, value, terms.false if estimate.is_error else unknown, unknown)

    def _invalid(self, definition: Definition) -> Term:
        inputs = definition.mentions
        if inputs not in self._any_invalid:
            self._any_invalid[inputs] = self.terms.any(reading.invalid for reading in self._in_order(inputs))
        return self._any_invalid[inputs].called(f"{definition.name}_invalid")
