"""Lowers a DECIDE: to the first rule that holds where all is known, and otherwise to the outcomes still possible."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..analysis.holding import fallback, holding
from ..ir.program import Comparison, Constant, Decision, Expression, Rule
from ..ir.terms import Term, Terms
from .forks import Fork, Remainder, Tree, leaves
from .ranges import Truth

_MOST_BITS = 30  # JavaScript's bitwise operators work on 32 bits.
_MOST_BANDS = 12  # Each is tested in turn, so a longer table is quicker as a tree.


class Choice(NamedTuple):
    """`pick` gives a term that is the decided outcome's value, or the last argument where none is decided.

    `legend` tells a reader of the generated code what its steps hold.
    """

    known: Term
    pick: Callable[[Callable[[int, int], Term], Term], Term]
    legend: str = ""

    def only_if(self, terms: Terms, given: Term) -> "Choice":
        def pick(value: Callable[[int, int], Term], undecided: Term) -> Term:
            return terms.either(given, self.pick(value, undecided), undecided)

        return Choice(terms.all([given, self.known]), pick, self.legend)


def forked_on(tree: Tree) -> set[Expression]:
    """The numbers that a tree cuts. Bands cut only one."""
    return {test.left for path, _ in leaves(tree) for test, _ in path}


def _bound(condition: Expression | None) -> tuple[Expression, bool, Fraction] | None:
    """For a number against a limit: the number, whether it must lie below, and the limit."""
    if isinstance(condition, Comparison) and isinstance(condition.right, Constant):
        if condition.operator in ("<", "<="):
            return condition.left, True, condition.right.value
        if condition.operator in (">", ">="):
            return condition.left, False, condition.right.value
    return None


def _widens(earlier: Rule, later: Rule) -> bool:
    """Whether the later rule moves the earlier one's limit outwards, as `total < 10` does that of `total < 5`."""
    first, second = _bound(earlier.condition), _bound(later.condition)
    if first is None or second is None or first[:2] != second[:2]:
        return False
    return first[2] < second[2] if first[1] else first[2] > second[2]


class Decider:
    def __init__(self, terms: Terms, truth: Callable[[Expression], Truth], decision: Decision, tree: Tree) -> None:
        self.terms, self.truth, self.decision, self.tree = terms, truth, decision, tree
        self.fallback = fallback(decision)

    def _holds(self, remainder: Remainder) -> Term:
        return self.terms.all([self.truth(condition).true for condition in remainder.conditions])

    def _may_hold(self, remainder: Remainder) -> Term:
        return self.terms.all([self.terms.negation(self.truth(condition).false) for condition in remainder.conditions])

    def first_match(self) -> Choice:
        """With no gap and no conflict proved, the first rule that holds decides, and the last needs no test."""
        terms = self.terms

        def walk(tree: Tree, value: Callable[[int, int], Term]) -> Term:
            if isinstance(tree, Fork):
                return terms.either(
                    self.truth(tree.test).true, walk(tree.yes, value), walk(tree.no, value), unique=True
                )
            last = self.fallback or tree[-1].rule
            arms = [
                (self._holds(part), value(part.rule.outcome, part.rule.line)) for part in tree if part.rule is not last
            ]
            return terms.case(arms, value(last.outcome, last.line), unique=True)

        return Choice(terms.true, lambda value, undecided: walk(self.tree, value))

    def by_elimination(self, bitwise: bool) -> Choice:
        """An outcome is decided when one of its rules is true, or when it is the only one still possible."""
        if self._is_banded():
            return self._by_bands()
        terms, count = self.terms, len(self.decision.outcomes)
        masked = bitwise and count <= _MOST_BITS
        codes = [terms.number(1 << position if masked else position + 1) for position in range(count)]
        nothing = terms.number(0)
        if masked:
            chosen = self._possible(codes, nothing, terms.union)
        else:
            lowest = self._possible(codes, terms.number(count + 1), terms.least).called(f"{self.decision.name}_lowest")
            chosen = terms.either(
                terms.compare(lowest, "=", self._possible(codes, nothing, terms.greatest)), lowest, nothing
            )
        if not self._truth_eliminates():
            certain = self._certain(self.tree, codes, nothing).called(f"{self.decision.name}_certain")
            chosen = terms.either(terms.compare(certain, ">", nothing), certain, chosen)
        chosen.called(f"{self.decision.name}_possible")
        matches = [terms.compare(chosen, "=", code) for code in codes]

        def pick(value: Callable[[int, int], Term], undecided: Term) -> Term:
            return terms.case([(match, value(position, 0)) for position, match in enumerate(matches)], undecided)

        known = terms.any(matches) if masked else terms.compare(chosen, ">", nothing)
        return Choice(known.called(f"{self.decision.name}_known"), pick, self._legend(masked))

    def _legend(self, masked: bool) -> str:
        if not masked:
            return "Outcomes are numbered from 1. One is given if the lowest and the highest still possible are equal."
        outcomes = [each if isinstance(each, str) else f"{float(each):.15g}" for each in self.decision.outcomes]
        bits = ", ".join(f"{1 << position} is {outcome}" for position, outcome in enumerate(outcomes))
        return f"Each possible outcome sets a bit, and a lone bit decides: {bits}."

    def _is_banded(self) -> bool:
        """Whether an outcome is the only one possible just when its one rule is true, so that no mask is needed.

        A final ELSE is possible until some rule is true. Without one, the rules must cut one number's range in parts.
        """
        rules = self.decision.rules
        if len(rules) > _MOST_BANDS or len({rule.outcome for rule in rules}) < len(rules):
            return False
        if self.fallback:
            return True
        parted = all(len(leaf) == 1 and self._holds(leaf[0]) is self.terms.true for _, leaf in leaves(self.tree))
        return parted and len(forked_on(self.tree)) == 1

    def _by_bands(self) -> Choice:
        """For `IF t < 5 THEN x ELSE IF t < 10 THEN y`, y is `t_low >= 5 and t_high < 10`."""
        terms, rules = self.terms, self.decision.rules
        tests: list[Term] = []
        above_fail: list[Term] = []
        for position, rule in enumerate(rules):
            own = Truth(terms.true, terms.false) if rule.condition is None else self.truth(rule.condition)
            test = terms.all([*above_fail, own.true]) if rule.otherwise else own.true
            outcome = self.decision.outcomes[rule.outcome]
            tests.append(test.called(f"{self.decision.name}_is_{outcome}"))
            if position and _widens(rules[position - 1], rule):
                above_fail.pop()
            above_fail.append(own.false)

        def pick(value: Callable[[int, int], Term], undecided: Term) -> Term:
            return terms.case(zip(tests, [value(rule.outcome, rule.line) for rule in rules], strict=True), undecided)

        return Choice(terms.any(tests).called(f"{self.decision.name}_known"), pick)

    def _truth_eliminates(self) -> bool:
        """Whether a true rule always makes those for other outcomes false, as in a full tree or a chain of ELSE IFs."""
        if isinstance(self.tree, list) and all(rule.otherwise for rule in self.decision.rules[1:]):
            return True
        parted = all(len({part.rule.outcome for part in leaf}) == 1 for _, leaf in leaves(self.tree))
        return parted and not self.fallback

    def _first(self, holds: Sequence[Term]) -> Term:
        number = self.terms.number
        return self.terms.case([(term, number(position)) for position, term in enumerate(holds)], number(len(holds)))

    def _unless_earlier(self, rules: Sequence[Rule], own: Sequence[Term], blocking: Sequence[Term]) -> list[Term]:
        """Each rule's own term and, for an ELSE, that no blocking term above it holds."""
        terms = self.terms
        if not any(rule.otherwise for rule in rules):
            return list(own)
        first = self._first(blocking).called("first_rule")
        none_above = ([terms.compare(first, ">=", terms.number(position))] for position in range(len(rules)))
        return holding(rules, own, none_above, terms.all)

    def _possible(self, codes: list[Term], nothing: Term, merge: Callable[..., Term]) -> Term:
        """The codes of the rules that are not false, merged. At an unknown test, both branches are taken."""
        terms = self.terms

        def walk(tree: Tree) -> Term:
            if isinstance(tree, Fork):
                test = self.truth(tree.test)
                sides = [(terms.negation(test.false), walk(tree.yes)), (terms.negation(test.true), walk(tree.no))]
                if sides[0][1] is sides[1][1]:  # One branch at least is taken.
                    return sides[0][1]
            elif len(tree) == 1 and not tree[0].conditions and tree is not self.tree:
                return codes[tree[0].rule.outcome]
            else:
                rules, own = [part.rule for part in tree], [self._may_hold(part) for part in tree]
                if self.fallback and tree is self.tree:
                    rules, own = [*rules, self.fallback], [*own, terms.true]
                reached = self._unless_earlier(rules, own, [self._holds(part) for part in tree])
                sides = [(term, codes[rule.outcome]) for rule, term in zip(rules, reached, strict=True)]
            return merge([terms.either(reached, code, nothing, unique=True) for reached, code in sides], unique=True)

        if self.fallback and isinstance(self.tree, Fork):  # Where a true rule rules it out, `_certain` decides.
            return merge([walk(self.tree), codes[self.fallback.outcome]])
        return walk(self.tree)

    def _certain(self, tree: Tree, codes: list[Term], nothing: Term) -> Term:
        """The code of a rule that is true. A true final ELSE needs no test, since all the others are then false."""
        terms = self.terms
        if isinstance(tree, Fork):
            test = self.truth(tree.test)
            arms = [
                (test.true, self._certain(tree.yes, codes, nothing)),
                (test.false, self._certain(tree.no, codes, nothing)),
            ]
        else:
            rules = [part.rule for part in tree]
            true = self._unless_earlier(rules, [*map(self._holds, tree)], [*map(self._may_hold, tree)])
            arms = [(term, codes[rule.outcome]) for rule, term in zip(rules, true, strict=True)]
        return terms.case(arms, nothing, unique=True)
