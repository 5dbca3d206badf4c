"""What the report says about each part of a file."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...compiler.analysis.extents import Extents
from ...compiler.analysis.sums import Sums, widest_written_sum
from ...compiler.analysis.tree import decision_bands
from ...compiler.analysis.uses import lone_input, missing_uses, named_in, ticks_in
from ...compiler.ir.program import (
    Conditional,
    Decision,
    Definition,
    Estimate,
    Expression,
    Formula,
    Input,
    LookUp,
    Program,
    Rule,
    Table,
    parts,
)
from ...compiler.lowering.ensembles import Ensembles
from ...compiler.traits import trait_curves
from ...documents.answer_words import choice_words, domain_words, label_of, otherwise_words, value_words
from ...documents.plain_words import (
    Clause,
    Group,
    about,
    condition_words,
    description,
    formula_words,
    key_words,
    stopping_words,
    stretch_words,
    values_words,
)
from ...grammar import syntax
from ...grammar.source import fold
from ...words import counted, listed, number_text
from .large_models import LargeModel

_MOST_POINTS = 12  # A term's points are listed for this many answers.


@dataclass
class Member:
    """One term of a sum, what it is about, and the `points` for each answer where those are not its codes."""

    term: str
    about: str
    range: str
    points: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Lookup:
    """A table, with a heading for each key and each name. A row has its line, keys, numbers and comment."""

    keys: list[Clause]
    names: list[Clause]
    rows: list[tuple[int, list[str], list[str], str]]


@dataclass
class Section:
    """One definition. `kind` is LET, SCORE, ALERT, DECIDE or TRAIT, and decides which of the rest are filled.

    `working` has the LETs that lead to this result and to no other.
    """

    kind: str
    definition: Any
    line: int
    comment: str
    when_missing: list[str]
    words: str | Clause | Group = ""
    range: str = ""
    members: list[Member] = field(default_factory=list)
    branches: list[tuple[Clause | Group | None, str]] = field(default_factory=list)
    answers: str = ""
    lookup: Lookup | None = None
    bands: list[tuple[Rule, str]] = field(default_factory=list)
    curves: dict[str, Any] = field(default_factory=dict)
    working: list["Section"] = field(default_factory=list)

    @property
    def is_brief(self) -> bool:
        """Whether one row of a table says it all."""
        is_long = len(self.members) > 3 or any(member.points for member in self.members)
        return not (self.lookup or self.branches or is_long)


def comment_of(statement: syntax.Statement) -> str:
    """The comment that touches a statement; one with a blank line under it is about something else."""
    blanks = [position for position, line in enumerate(statement.above) if not line]
    lines = [*statement.above[blanks[-1] + 1 if blanks else 0 :], statement.beside]
    return " ".join(line.lstrip("#").strip() for line in lines).strip()


def worded_tests(program: Program) -> Iterator[tuple[int, list[str], list[tuple[str, str]], str]]:
    """The line, the answers, the results and the comment of each TEST."""
    inputs, alerts = {given.name: given for given in program.declared}, {alert.name for alert in program.alerts}

    def answer(name: str, value: object) -> str:
        if value is None:
            return f"{name} missing"
        label = label_of(inputs[name], value)
        return f"{name} “{label}”" if label and not isinstance(value, list) else f"{name} = {value_words(value)}"

    for test in program.tests:
        expected = [(name, value_words(value, name in alerts)) for name, value in test.expected.items()]
        line = program.source.line(test.written.span.start)
        yield line, [answer(*pair) for pair in test.answers.items()], expected, comment_of(test.written)


def shared_working(sections: list[Section]) -> list[Section]:
    """Give each LET to the one score or outcome that uses it, and return those that several use, or none."""
    users: dict[Definition, set[Definition]] = {}
    for section in reversed(sections):
        own = users.get(section.definition, set()) if section.kind == "LET" else {section.definition}
        for named in named_in(section.definition) if section.kind != "ALERT" else ():
            users[named] = set([*users.get(named, set()) | own][:2])
    by_definition, shared = {section.definition: section for section in sections}, []
    for section in (section for section in sections if section.kind == "LET"):
        own = users.get(section.definition, set())
        (by_definition[next(iter(own))].working if len(own) == 1 else shared).append(section)
    return shared


class Sections:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._comments = {
            fold(statement.name.text): comment_of(statement)
            for statement in program.tree.statements
            if isinstance(statement, syntax.Define | syntax.Decide | syntax.Trait)
        }
        self._comments |= {fold(table.as_rules.name): comment_of(table.written) for table in program.tables}
        self._models: dict[Definition, LargeModel] = {}
        self._fills_in: dict[Definition, bool] = {}
        self._order = {given: position for position, given in enumerate(program.declared)}
        self._extents = Extents(program)

    @cached_property
    def _sums(self) -> Sums:
        return Sums(self.program)

    def _range_words(self, number: Expression) -> str:
        low, high, _ = self._extents.of(number)
        if math.isinf(low) or math.isinf(high):
            return ""
        return " to ".join(number_text(round(end, 4)) for end in (low, high))

    def _in_order(self, inputs: Iterable[Input]) -> list[Input]:
        return sorted({given.declared for given in inputs}, key=self._order.__getitem__)

    def _points(self, term: Expression) -> list[tuple[str, str]]:
        """What each answer gives, for a term that is worked out from one answer and nothing else."""
        given = lone_input(term)
        if given is None or term is given or given.domain.size > _MOST_POINTS:
            return []
        total = self._sums.of(term)
        if total is None or not total.summands:
            return []
        points = {code: total.constant + total.summands[0].points(code) for code in given.domain.values()}
        return [(choice_words(given.domain, code), number_text(round(value, 6))) for code, value in points.items()]

    def _member(self, term: Expression, is_counted: bool = False) -> Member:
        written = [part for part in parts(term) if isinstance(part, Input | Definition)]
        words = "; ".join(filter(None, map(description, written)))
        if is_counted:
            return Member(f"1 if {condition_words(term).sentence}", words, "0 or 1")
        return Member(formula_words(term), words, self._range_words(term), self._points(term))

    def _members(self, formula: Formula) -> list[Member]:
        """The terms of its widest sum, mean or count, and then whatever else it names that has a description."""
        terms, is_count = widest_written_sum(formula)
        whole = self._member(formula.expression)
        if whole.points and not ticks_in(formula.expression):
            return [whole]
        covered = set(parts(*terms))
        others = [part for part in parts(formula.expression) if isinstance(part, Input) and part not in covered]
        members = [self._member(term, is_count) for term in terms] + [self._member(given) for given in others]
        return members if len(members) > 3 or any(member.about or member.points for member in members) else []

    def _lookup(self, table: Table) -> Lookup:
        names = [
            Clause(caption or name.text, "", name.text if caption else "") for name, caption in table.written.names
        ]
        rows = [
            (
                row.line,
                [key_words(subject, key) for subject, key in zip(table.keys, row.keys, strict=True)],
                [format(value.value, "f") for value in row.written.values],
                comment_of(row.written),
            )
            for row in table.rows
        ]
        return Lookup([about(key, "") for key in table.keys], names, rows)

    def _number(self, formula: Formula) -> dict[str, Any]:
        expression, span = formula.expression, self._range_words(formula)
        if formula in self._models:
            trees = self._models[formula].trees
            others = [formula_words(term) for term in widest_written_sum(formula).terms if term not in trees]
            kind = "sum" if Ensembles.divisor(expression) == 1 else "mean"
            return {"words": f"the {kind} of {listed([*others, f'the {len(trees):,} trees above'])}", "range": span}
        if isinstance(expression, LookUp) and expression.column:
            words = f"in the table for {expression.table.as_rules.name}"
            return {"words": f"{formula_words(expression)}, {words}", "range": span}
        if isinstance(expression, LookUp):
            return {"words": formula_words(expression), "range": span, "lookup": self._lookup(expression.table)}
        if isinstance(expression, Conditional):
            stretches = stretch_words(expression, self._extents.of)
            conditions = stretches or [*map(condition_words, expression.conditions), None]
            branches = list(zip(conditions, map(formula_words, expression.values), strict=True))
            words = "as follows" if stretches else "the first of these that applies"
            return {"words": words, "range": span, "branches": branches}
        terms = widest_written_sum(formula).terms
        domains = {term.domain if isinstance(term, Input) else None for term in terms}
        scale = domains.pop() if len(domains) == 1 else None
        answers = domain_words(scale) if scale and any(scale.labels) else ""
        return {
            "words": formula_words(expression),
            "range": span,
            "members": self._members(formula),
            "answers": answers,
        }

    def _bands(self, decision: Decision) -> dict[str, Any]:
        """A section's `words` and `bands`, if every rule is about one number."""
        found = decision_bands(decision, self._extents.of)
        if found is None:
            return {}
        bands = []
        for rule, run in found.runs:
            chosen = [run[0] <= position <= run[-1] for position in range(len(found.parts))]
            bands.append((rule, values_words(found.subject, found.parts, chosen, with_ends=True)))
        return {"words": about(found.subject, ""), "bands": bands}

    def _exceptions(self, definition: Definition) -> Iterator[str]:
        """Where this definition takes a missing answer as information."""
        uses = missing_uses(definition)
        filled = [(most, terms, "the mean of the others") for most, terms in uses.prorated]
        filled += [(most, terms, number_text(value)) for most, terms, value in uses.stood_in]
        for most, terms, value in filled:
            beyond = " With more missing, nothing is filled in." if most < terms else ""
            yield f"Up to {most} of its {terms} terms may be missing: each then counts as {value}.{beyond}"
        for named in filter(self._fills_in.get, uses.names):
            yield f"It uses “{named.name}”, which treats missing answers as its row says."
        trees = self._models[definition].trees if definition in self._models else ()
        if tested := {given for tree in trees for given in missing_uses(tree).tested}:
            quoted = [f"“{x.name}”" for x in self._in_order(tested)]
            yield f"Its trees have a branch for a missing {listed(quoted, 'or')}."
        if uses.tested:
            verb = "counts" if uses.tested == uses.counted else "looks at"
            yield f"It {verb} whether {listed(f'“{x.name}”' for x in self._in_order(uses.tested))} had an answer."
        for ask in self.program.asks:
            if ask.otherwise and (names := [f"“{item.name}”" for item in ask.items if item in definition.mentions]):
                verb = "count" if names[1:] else "counts"
                yield f"Where passed over, {listed(names)} {verb} as {otherwise_words(ask)}."

    def _withholding(self, definition: Definition) -> Iterator[str]:
        if definition.only_if:
            yield "It is withheld unless its “only when” is known to be met."
        if withheld := [f"“{named.name}”" for named in named_in(definition) if named.only_if]:
            yield f"Where {listed(withheld, 'or')} is withheld, it is taken to be unknown, whatever was answered."
        if definition.optional:
            yield "It is optional: the status can be complete without it."

    def _section(self, definition: Definition) -> Section:
        def section(kind: str, usual: str, **details: Any) -> Section:
            line, comment = self.program.source.line(definition.span.start), self._comments.get(fold(definition.name))
            exceptions = list(dict.fromkeys(self._exceptions(definition)))
            self._fills_in[definition] = bool(exceptions) or kind == "TRAIT"
            usual = f"Beyond that, {usual[0].lower()}{usual[1:]}" if exceptions and kind != "TRAIT" else usual
            when_missing = [*exceptions, usual, *self._withholding(definition)]
            return Section(kind, definition, line, comment or "", when_missing, **details)

        if isinstance(definition, Estimate):
            needs = counted(definition.trait.needs, "answer")
            usual = f"It is estimated from the questions answered, and has no result with fewer than {needs}."
            trait = definition.trait
            return section("TRAIT", usual, words=stopping_words(trait), curves=trait_curves(trait, 41))
        if isinstance(definition, Decision):
            usual = "An outcome is given only if it is certain whatever the missing answers would have been."
            return section("DECIDE", usual, **self._bands(definition))
        assert isinstance(definition, Formula)
        if definition.is_condition:
            no = "no" if definition.keyword == "ALERT" else "not met"
            usual = f"If a missing answer could change it, it is “not known”, which does not mean “{no}”."
            return section(definition.keyword, usual, words=condition_words(definition.expression))
        usual = "It has no value if a missing answer could change it, but later rules still use its possible range."
        return section(definition.keyword, usual, **self._number(definition))

    def all(self, models: Iterable[LargeModel] = ()) -> list[Section]:
        """In file order. A trait's standard error is in the trait's section, and a large model's trees have none."""
        self._models = {model.total: model for model in models}
        trees = {tree for model in self._models.values() for tree in model.trees}
        definitions = [
            x for x in self.program.definitions if not (x in trees or (isinstance(x, Estimate) and x.is_error))
        ]
        return [self._section(definition) for definition in sorted(definitions, key=lambda x: x.span)]
