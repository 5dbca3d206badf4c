"""Changes that a diagram cannot reach: by z3."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ...compiler.ir.program import Input
from ...compiler.ir.terms import LARGEST, Term, Terms, reachable
from ...compiler.lowering.readings import read_known
from ...compiler.proofs.boxes import Example, Undecided
from .changes import HIGHER, LOWER, NUMBER, REMOVED, TOLERANCE, Move
from .patterns import AnswerCell, Axis, Tier


class _Output:
    """A result as terms that are never null: `kind` is a position in `kinds`, and `number` its value if it is one."""

    def __init__(self, terms: Terms, output: Term | None, kinds: list[object]) -> None:
        self.terms, self.kinds = terms, kinds
        self.kind = self._position(REMOVED) if output is None else self._leaves(output, self._kind_of, {})
        is_number = output is not None and output.kind in ("whole", "real")
        self.number = (
            self._leaves(output, lambda leaf: self._number_of(leaf, output), {}) if output and is_number else None
        )

    def _leaves(self, term: Term, change: Callable[[Term], Term], done: dict[Term, Term]) -> Term:
        if term.op != "case":
            return change(term)
        if term not in done:
            arms = [(condition, self._leaves(value, change, done)) for condition, value in term.arms]
            done[term] = self.terms.case(arms, self._leaves(term.args[-1], change, done))
        return done[term]

    def _position(self, kind: object) -> Term:
        if kind not in self.kinds:
            self.kinds.append(kind)
        return self.terms.number(self.kinds.index(kind))

    def _kind_of(self, leaf: Term) -> Term:
        return self._position(leaf.value if leaf.op in ("null", "label", "flag") else NUMBER)

    def _number_of(self, leaf: Term, output: Term) -> Term:
        leaf = self.terms.number(0) if leaf.op == "null" else leaf
        return leaf if leaf.kind == output.kind else self.terms.real(leaf)


def _exceeds(terms: Terms, one: Term, other: Term) -> Term:
    if one.kind == other.kind == "whole":
        return terms.compare(one, ">", other)
    one, other = (term if term.kind == "real" else terms.real(term) for term in (one, other))
    size = terms.greatest([terms.number(1.0), terms.absolute(one), terms.absolute(other)])
    return terms.compare(one, ">", terms.add([other, terms.multiply(terms.number(TOLERANCE), size)]))


class SolverSearch:
    def __init__(self, terms: Terms, axes: Sequence[Axis], ends: Sequence[Sequence[tuple[Term, Term]]]) -> None:
        """`ends` are as a `JointLowering` gives them."""
        from ...compiler.proofs.solver import Solver

        self.terms, self.axes, self.solver = terms, axes, Solver("exponentials")
        old, new = ends
        self.ends = [
            (low, high) for low, high in dict.fromkeys([*old, *new]) if low is not high and low.kind == "whole"
        ]
        # With the names that did not change left as any value, most changes are ruled out at a small part of the cost.
        unchanged = {end for pair in set(old) & set(new) for end in pair if end.op == "case"}
        self.rough = Solver("exponentials", unchanged) if unchanged else None

    def _find(self, conditions: Sequence[Term], deadline: float) -> Example | None:
        with suppress(Undecided):
            if self.rough and self.rough.find(conditions, (deadline - time.monotonic()) / 3) is None:
                return None
        return self.solver.find(conditions, deadline - time.monotonic())

    def _state(self, op: str, given: Input) -> Term:
        return self.terms.make(op, "truth", value=given)

    def _value(self, given: Input) -> Term:
        return read_known(self.terms, given, may_be_marked=False).value.low

    def _within(self, axis: Axis, cell: AnswerCell) -> Term:
        """That the answer is one of a class, for an input that the two files read differently."""
        terms, parts, values = self.terms, [], []
        for given, reading in zip(axis.inputs, cell.readings, strict=True):
            assert given is not None
            states = [
                (self._state("answered", given), reading.code is not None),
                (self._state("invalid", given), reading.invalid),
            ]
            parts += [state if holds else terms.negation(state) for state, holds in states]
            if reading.code is not None:
                value = self._value(given)
                values.append(value if value.kind == "real" else terms.real(value))
                low, high, is_open, _ = cell.span or (reading.code, reading.code, False, False)
                ends = [(">" if is_open else ">=", low), ("<" if is_open else "<=", high)]
                parts += [terms.compare(values[-1], way, terms.number(float(x))) for way, x in ends if math.isfinite(x)]
        return terms.all(parts + ([terms.compare(values[0], "=", values[1])] if cell.span and values[1:] else []))

    def _limit(self, axis: Axis, furthest: Tier) -> Term:
        terms, given = self.terms, axis.shared
        if given is None:
            return terms.any(self._within(axis, cell) for cell in axis.cells if cell.tier <= furthest)
        if given.tick:
            return self._state("answered", given)
        limits = [self._state("answered", given), terms.negation(self._state("invalid", given)), terms.true]
        if math.isfinite(given.domain.high):
            return limits[furthest]
        # Terms would fold this away, and z3's numbers have no end.
        finite = terms.make("compare", "truth", [terms.absolute(self._value(given)), terms.number(LARGEST)], "<=")
        return terms.all([limits[furthest], finite])

    def _answer(self, axis: Axis, example: Example) -> object:
        if (given := axis.shared) is None:
            cell = next(cell for cell in axis.cells if example.holds(self._within(axis, cell)))
            read = [one for one, seen in zip(axis.inputs, cell.readings, strict=True) if one and seen.code is not None]
            return example.values.get(read[0], cell.answer) if cell.span else cell.answer
        if example.holds(self._state("answered", given)):
            return given.domain.answer(example.values[given]) if given in example.values else axis.cells[0].answer
        if example.holds(self._state("invalid", given)):
            return next(cell.answer for cell in axis.cells if cell.readings[0].invalid)
        return None

    def moves(
        self, old: Term, new: Term | None, tiers: Sequence[Tier], found: dict[Move, Tier], deadline: float
    ) -> Iterator[tuple[Move, dict[str, object], Tier]]:
        """Each further move that z3 thinks possible, with the answers it takes. Raises Undecided if time runs out."""
        terms, kinds = self.terms, list[object]()
        before, after = _Output(terms, old, kinds), _Output(terms, new, kinds)

        def has(output: _Output, kind: object) -> Term:
            return terms.compare(output.kind, "=", terms.number(kinds.index(kind))) if kind in kinds else terms.false

        shifts = {}
        if before.number and after.number and before.number is not after.number:
            both = [has(before, NUMBER), has(after, NUMBER)]
            shifts[Move(NUMBER, HIGHER)] = terms.all([*both, _exceeds(terms, after.number, before.number)])
            shifts[Move(NUMBER, LOWER)] = terms.all([*both, _exceeds(terms, before.number, after.number)])
        differs = (
            terms.any([terms.compare(before.kind, "<>", after.kind), *shifts.values()]) if new else has(before, True)
        )

        def happens(move: Move) -> Term:
            return shifts.get(move) or terms.all([has(before, move.old), has(after, move.new)])

        known = set[Move]()
        read = set(reachable([differs]))
        used = {term.value for term in read if isinstance(term.value, Input)}
        # Without these, z3 would go through every leaf of every tree to see that a sum of their ranges is in order.
        in_order = [terms.compare(low, "<=", high) for low, high in self.ends if low in read and high in read]
        axes = [axis for axis in self.axes if used.intersection(axis.inputs)]
        for tier in tiers:
            limits = [self._limit(axis, tier) for axis in axes]
            known |= {move for move, needs in found.items() if needs <= tier}
            while True:
                fresh = [terms.negation(happens(move)) for move in known]
                example = self._find([differs, *limits, *in_order, *fresh], deadline)
                if example is None:
                    break
                sides = (next(kind for kind in kinds if example.holds(has(side, kind))) for side in (before, after))
                move = next((move for move, shift in shifts.items() if example.holds(shift)), Move(*sides))
                known.add(move)
                yield move, {axis.name: self._answer(axis, example) for axis in axes}, tier
                if time.monotonic() > deadline:
                    raise Undecided
