"""Two files lowered over the same inputs, so that whatever they compute alike is one term."""

from ...compiler.analysis.asking import own_items
from ...compiler.frontend.resolver import resolve
from ...compiler.ir.program import Decision, Input, Program, Rule, Trait, is_condition
from ...compiler.ir.terms import Term, Terms, rewrite
from ...compiler.lowering.lowerer import Lowering
from ...compiler.site import make_reader
from ...grammar import syntax
from ...grammar.diagnostics import Faults
from ...grammar.printer import print_expression, print_statement
from .ticks import spellings, tied_to_item

_UNORDERED = ("and", "or", "min", "max")


def read_alike(old: Input, new: Input) -> bool:
    """Whether every stored value is the same answer to both."""
    if old.choices or new.choices:
        return bool(old.choices and new.choices) and spellings(old) == spellings(new)
    return old.domain.kind == new.domain.kind and make_reader(old.domain, "") == make_reader(new.domain, "")


def trait_model(trait: Trait) -> object:
    """All that a trait's estimate depends on, given its items' codes."""
    items = [(item.input.name, sorted(item.input.domain.values()), *item[1:]) for item in trait.items]
    return trait.model, trait.prior_mean, trait.prior_sd, trait.needs, items


def no_longer_items(old: Program, new: Program) -> list[Input]:
    items = {given.name for given in old.inputs if given.is_item}
    return [given for given in new.inputs if not given.is_item and given.name in items]


def traits_asked_differently(old: Program, new: Program) -> list[Trait]:
    """The old file's traits whose estimates may rest on other answers in the new file's interview."""

    def asking(program: Program, trait: Trait) -> object:
        if trait.criterion is None:
            return None
        stopping = trait.criterion, trait.until_se, trait.until_asked, trait.until_information
        if len(own_items(program, trait)) == len(trait.items):
            return stopping, trait_model(trait)
        # Anything that asks one of its items, or spares one, can change the estimate.
        inert = syntax.Metadata | syntax.Test | syntax.Scale | syntax.Inputs
        return [print_statement(line) for line in program.tree.statements if not isinstance(line, inert)]

    later = {trait.name: asking(new, trait) for trait in new.traits}
    return [trait for trait in old.traits if trait.name in later and asking(old, trait) != later[trait.name]]


def _content(rules: list[Rule]) -> frozenset[tuple[frozenset[str], str]] | None:
    """What some IF rules say, whatever their order and that of their conditions."""
    said = set()
    for rule in rules:
        condition = rule.written.condition
        if rule.otherwise or condition is None:
            return None
        parts = (
            condition.operands if isinstance(condition, syntax.Logic) and condition.operator == "AND" else [condition]
        )
        said.add((frozenset(map(print_expression, parts)), print_expression(rule.written.outcome)))
    return frozenset(said)


def _reordered_like(old: Program, new: Program) -> Program:
    """`new`, with each DECIDE that only shuffles the old one's rules put back in the old order."""
    earlier = {result.name: result.rules for result in old.results if isinstance(result, Decision)}
    swaps: dict[int, syntax.Rule] = {}
    for result in new.results:
        if isinstance(result, Decision) and len(before := earlier.get(result.name, [])) == len(result.rules):
            written = [[rule.written for rule in rules] for rules in (before, result.rules)]
            if written[0] != written[1] and (content := _content(before)) and content == _content(result.rules):
                swaps |= {id(now): was for was, now in zip(*written, strict=True)}
    if not swaps:
        return new
    faults = Faults(new.source)
    reordered = resolve(syntax.File([swaps.get(id(x), x) for x in new.tree.statements]), faults)
    return new if faults.failed else reordered  # A rule may have moved above a name that it uses.


class JointLowering:
    """`inputs` pairs the old and the new input of each name; they are one object if they are read alike.

    `in_interview` takes away each answer that its file would not ask for: an item that a WHEN passes over, and one that
    has become a FIELD. The other items that an interview leaves out cannot change a result, a trait's aside.
    With `lookups`, a large table is one op, which a diagram takes in one step and z3 does not know.
    `ends` has, for each file, the low and the high end of each name's range.
    """

    def __init__(self, old: Program, new: Program, in_interview: bool, lookups: bool) -> None:
        self.terms, new = Terms(), _reordered_like(old, new)
        before, after = ({given.name: given for given in program.inputs} for program in (old, new))
        self._same: dict[object, object] = {
            given: before[name] for name, given in after.items() if name in before and read_alike(before[name], given)
        }
        self._same |= {b: a for a in old.traits for b in new.traits if trait_model(a) == trait_model(b)}
        self.inputs: dict[str, tuple[Input | None, Input | None]] = {
            name: (before.get(name), before[name] if after.get(name) in self._same else after.get(name))
            for name in before | after
        }
        self._in_interview, self._lookups = in_interview, lookups
        self._unasked: dict[Input, Term] = {}
        self.ends: list[list[tuple[Term, Term]]] = []
        self.old = self._outputs(old, [])
        self.new = self._outputs(new, no_longer_items(old, new) if in_interview else [])

    def pair(self, name: str) -> tuple[Term, Term | None]:
        """An old result, and the new one of its name."""
        return self.old[name], self.new.get(name)

    def roots(self, names: list[str]) -> list[Term]:
        return [term for name in names for term in self.pair(name) if term]

    def _outputs(self, program: Program, never_asked: list[Input]) -> dict[str, Term]:
        lowering, made = Lowering(program, "general", Terms(), bitwise=False, lookups=self._lookups), dict[Term, Term]()
        outputs = lowering.lowered().outputs
        self._unasked = dict.fromkeys(never_asked, self.terms.true)
        for ask, passed in lowering.passed.items():
            if self._in_interview and ask.when:
                self._unasked |= dict.fromkeys(ask.items, rewrite([passed], self._as_asked, made)[passed])
        rewrite(outputs.values(), self._as_asked, made)
        numbers = (lowering.number(each)[:2] for each in program.definitions if not is_condition(each))
        self.ends.append([(made[low], made[high]) for low, high in numbers if low in made and high in made])
        return {name: made[term] for name, term in outputs.items()}

    def _as_asked(self, term: Term, arguments: list[Term]) -> Term:
        shared = self._shared(term, arguments)
        unasked = self._unasked.get(term.value.declared) if isinstance(term.value, Input) else None
        if unasked is None:
            return shared
        if term.op == "given":
            return self.terms.either(unasked, arguments[0], shared)
        return self.terms.all([self.terms.negation(unasked), shared])

    def _shared(self, term: Term, arguments: list[Term]) -> Term:
        if term.op == "estimated":
            return self._has_enough_answers(arguments[0])
        if term.op in _UNORDERED or (term.op, term.kind) == ("add", "whole"):
            arguments.sort(key=lambda argument: argument.index)
        value = self._same.get(term.value, term.value)
        if isinstance(value, Input) and value.tick:
            item = self._same.get(term.value.declared, term.value.declared)
            assert isinstance(item, Input)
            return tied_to_item(self.terms, term.op, value, item, arguments)
        return self.terms.make(term.op, term.kind, arguments, value, (term.low, term.high))

    def _has_enough_answers(self, trait: Term) -> Term:
        """Spelled out, so that whether a trait has a value can be proved although its value cannot."""
        terms = self.terms
        known = [
            code.args[0] if code.op == "case" and code.args[-1].op == "null" else terms.true for code in trait.args
        ]
        return terms.compare(terms.count(known), ">=", terms.number(trait.value.needs))
