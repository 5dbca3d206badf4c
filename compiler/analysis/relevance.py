"""When a form with a fixed order has to show each item.

An interview can ask a tree's items in a different order on each path, and a host's display logic cannot. So an item is
shown if it could still matter, given only the questions above it. Hiding the others changes no result.
"""

from collections.abc import Sequence

from ..ir.program import Conditional, Decision, Definition, Expression, Formula, Input, Logic, mentions, operands, parts
from ..ir.terms import Term
from ..lowering.forks import Fork, Remainder, Tree, forester
from ..lowering.lowerer import Lowering
from ..lowering.ranges import Truth
from .holding import all_fail, holding
from .uses import inputs_read, written_in

_MOST_WORK = 200_000  # Rules times items. Past it a DECIDE's items are all shown, since the logic would swamp a host.


class Relevance:
    def __init__(self, lowering: Lowering, order: Sequence[Input]) -> None:
        self.lowering, self.terms, self.program = lowering, lowering.terms, lowering.program
        self._rank = {given: position for position, given in enumerate(order)}
        self._ask_of = {item: ask for ask in self.program.asks for item in ask.items}
        self._facts: dict[Expression, tuple[int, frozenset[Input]]] = {}
        results = self.program.results
        self._decisions = [result for result in results if isinstance(result, Decision)]
        self._reads: dict[int, frozenset[Input]] = {}  # By the id of a tree or a branch.
        self._others = [result for result in results if not isinstance(result, Decision)]
        self._formulas = [each for each in self.program.definitions if isinstance(each, Formula)]
        self._written = parts(*(part for formula in self._formulas for part in written_in(formula)))
        branches = self.program.withholds or any(isinstance(part, Conditional) for part in self._written)
        if not branches or len(self._written) * len(order) > _MOST_WORK:
            self._formulas = []
        self._always = set(
            inputs_read(each for each in self._others if not (self._formulas and isinstance(each, Formula)))
        )
        for decision in self._decisions:
            self._always.update(inputs_read([decision.only_if] if decision.only_if else []))
            if len(decision.rules) * len(decision.mentions) > _MOST_WORK:
                self._always |= decision.mentions

    def shown(self, given: Input) -> Term:
        """A truth that uses only the inputs above this one."""
        terms = self.terms
        if given in self._ask_of:
            return terms.negation(self.lowering.passed[self._ask_of[given]])
        if not given.is_item or given in self._always:
            return terms.true
        needed = [
            terms.all([self._may_apply(decision, given), self._in_tree(forester(self.program).tree(decision), given)])
            for decision in self._decisions
            if given in decision.mentions
        ]
        return terms.any([*needed, self._in_formulas(given)])

    def _may_apply(self, definition: Definition, item: Input) -> Term:
        only_if = definition.only_if
        return self.terms.negation(self._so_far(only_if, item).false) if only_if else self.terms.true

    def _in_formulas(self, item: Input) -> Term:
        """Whether a SCORE or an ALERT reads the item, other than in a branch or under an ONLY IF that is ruled out."""
        terms = self.terms
        live: dict[Expression, Term] = dict.fromkeys((item, *item.choices), terms.true)

        def of(part: Expression) -> Term:
            return live.get(part, terms.false)

        def in_branches(conditional: Conditional) -> Term:
            rest = of(conditional.values[-1])
            for condition, value in reversed(list(zip(conditional.conditions, conditional.values, strict=False))):
                truth = self._so_far(condition, item)
                taken = [
                    terms.all([terms.negation(truth.false), of(value)]),
                    terms.all([terms.negation(truth.true), rest]),
                ]
                rest = terms.any([of(condition), *([rest] if rest is of(value) else taken)])
            return rest

        for formula in (each for each in self._formulas if item in each.mentions):
            for part in parts(*written_in(formula)):
                if part not in live:
                    live[part] = (
                        in_branches(part) if isinstance(part, Conditional) else terms.any(map(of, operands(part)))
                    )
            in_body = terms.all([self._may_apply(formula, item), of(formula.expression)])
            live[formula] = terms.any([of(formula.only_if) if formula.only_if else terms.false, in_body])
        return terms.any(map(of, self._others))

    def _about(self, condition: Expression) -> tuple[int, frozenset[Input]]:
        """The place of the last input that a condition depends on, and the inputs that it reads itself."""
        if condition not in self._facts:
            last = max((self._rank[given] for given in mentions(condition)), default=-1)
            self._facts[condition] = last, frozenset(inputs_read([condition]))
        return self._facts[condition]

    def _so_far(self, condition: Expression, item: Input) -> Truth:
        terms = self.terms
        if self._about(condition)[0] < self._rank[item]:
            return self.lowering.truth(condition)
        if not isinstance(condition, Logic):
            return Truth(terms.false, terms.false)
        if condition.operator == "NOT":
            return self._so_far(condition.operands[0], item).negated()
        return self._joined(condition.operator, condition.operands, item)

    def _joined(self, operator: str, conditions: Sequence[Expression], item: Input) -> Truth:
        truths = [self._so_far(condition, item) for condition in conditions]
        every, some = (self.terms.all, self.terms.any) if operator == "AND" else (self.terms.any, self.terms.all)
        return Truth(every(truth.true for truth in truths), some(truth.false for truth in truths))

    def _in_conditions(self, operator: str, conditions: Sequence[Expression], item: Input) -> Term:
        """Whether the item is in one of the conditions, with nothing around it already settled."""
        terms = self.terms
        live = terms.any(
            self._in_conditions(part.operator, part.operands, item) if isinstance(part, Logic) else terms.true
            for part in conditions
            if item in self._about(part)[1]
        )
        if live is terms.false or len(conditions) == 1:
            return live
        truth = self._joined(operator, conditions, item)
        return terms.all([terms.negation(truth.false if operator == "AND" else truth.true), live])

    def _read_in(self, tree: Tree) -> frozenset[Input]:
        if id(tree) not in self._reads:
            if isinstance(tree, Fork):
                reads = [self._about(tree.test)[1], self._read_in(tree.yes), self._read_in(tree.no)]
            else:
                reads = [self._about(condition)[1] for part in tree for condition in part.conditions]
            self._reads[id(tree)] = frozenset[Input]().union(*reads)
        return self._reads[id(tree)]

    def _in_tree(self, tree: Tree, item: Input) -> Term:
        terms = self.terms
        if item not in self._read_in(tree):
            return terms.false
        if not isinstance(tree, Fork):
            return self._in_rules(tree, item)
        if item in self._about(tree.test)[1]:
            return terms.true
        test, yes, no = self._so_far(tree.test, item), self._in_tree(tree.yes, item), self._in_tree(tree.no, item)
        if yes is no:
            return yes
        return terms.any([terms.all([terms.negation(test.false), yes]), terms.all([terms.negation(test.true), no])])

    def _in_rules(self, rules: list[Remainder], item: Input) -> Term:
        """A true IF settles the outcome, and any true condition rules out each ELSE below it."""
        terms = self.terms
        live = [self._in_conditions("AND", part.conditions, item) for part in rules]
        true = [self._joined("AND", part.conditions, item).true for part in rules]
        none_above = all_fail(map(terms.negation, true), terms.all, longest=2)
        reached = holding([part.rule for part in rules], live, none_above, terms.all)
        deciding = [term for part, term in zip(rules, true, strict=True) if not part.rule.otherwise]
        return terms.all([terms.negation(terms.any(deciding)), terms.any(reached)])
