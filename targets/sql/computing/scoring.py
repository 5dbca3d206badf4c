"""The layers that compute a file's results from its decoded answers.

The general form carries ranges and finds the outcomes still possible. Where speed matters more than length, as for a
tree or under --numeric, a row with every answer valid takes the plain form instead, which is the file's own rules.
Each form's steps are then null on the other's rows.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from ....compiler.ir.program import Input
from ....compiler.ir.terms import LARGEST, Term, Terms, count_uses
from ....compiler.lowering.lowerer import Lowered
from ....compiler.lowering.schedule import Step, schedule
from ..answers import Answer, Column
from ..fragments import Sql, all_of, case
from ..query import Query, Select
from . import overflow
from .arranging import arrange, merge_bounds, share_sums
from .expressions import Printer, as_flag, flag_is, weight
from .traits import add_trait
from .vectorising import vectorise

# A fence costs a copy of each row, so one is put only where a planner would otherwise repeat this many characters.
_MOST_REPEATED = 1000
_MOST_UNFENCED = 6  # Layers in a row, since merged layers add up to one deep expression.
_OFTEN = 3
_RELATIONS = {"<": "under", "<=": "at_most", ">": "over", ">=": "at_least", "=": "is", "<>": "is_not"}


class _Printed(NamedTuple):
    """`reads` counts the mentions of each step's column."""

    text: str
    reads: Counter[str]


@dataclass
class Computed:
    """Each output as an expression over the last layer: a condition as a test, and any other as a value.

    `quoted` has the remarks that stand above a step.
    """

    values: dict[str, str] = field(default_factory=dict)
    tests: dict[str, Sql] = field(default_factory=dict)
    quoted: set[str] = field(default_factory=set)


def add_terms(
    query: Query,
    columns: Mapping[Input, Column],
    terms: Terms,
    general: Lowered,
    plain: Lowered | None = None,
    inputs: Sequence[Input] = (),
) -> Computed:
    """`plain` is for the rows that answer all the `inputs`. An output that is a condition must be false on those."""
    dialect = query.dialect
    lowerings = [plain, general] if plain else [general]
    limited: set[Input] = set()
    if dialect.overflow_fails:
        limited = limited.union(*map(overflow.unbounded_inputs, lowerings))
        lowerings = [overflow.contain(each, terms, limited, dialect.underflow_fails) for each in lowerings]
    answers = {
        given: Answer(dialect, column, given.domain, overflow.LARGEST_ANSWER if given in limited else LARGEST)
        for given, column in columns.items()
    }
    lowerings = [merge_bounds(share_sums(each, terms), terms) for each in lowerings]
    if dialect.vectorised:
        lowerings = [vectorise(each, terms) for each in lowerings]
    conditions = [""]
    if plain:
        guard = query.column("all_answered")
        complete = as_flag(dialect, all_of(answers[given].answered() for given in inputs))
        remark = "Where every answer is valid the rules apply as written. Elsewhere a result is given only if certain."
        query.extend("checked", remark, {guard: complete}).fenced = True
        conditions = [flag_is(dialect, guard, holds).text for holds in (True, False)]
    forms = [_Form(query, answers, arrange(each, terms), on) for each, on in zip(lowerings, conditions, strict=True)]
    if plain and dialect.vectorised:
        _add_common_tests(query, forms)
    computed, reads = Computed(), Counter[str]()
    stages = zip_longest(*(form.layers for form in forms), fillvalue=[])
    layers = [_add_layer(query, forms, steps, computed.quoted) for steps in stages]
    for name, term in general.outputs.items():
        printer = forms[-1].printer
        if term.kind == "truth":
            printer.reads = reads
            computed.tests[name] = printer.test(forms[-1].lowered.outputs[name])
            continue
        printer.reads = forms[0].printer.reads = reads
        if plain:
            first = forms[0].applies, forms[0].printer.value(forms[0].lowered.outputs[name]).text
            computed.values[name] = printer.after(first, forms[-1].lowered.outputs[name])
        else:
            computed.values[name] = printer.value(forms[-1].lowered.outputs[name]).text
    _fence([layer for layer in layers if layer], reads)
    return computed


class _Form:
    """One lowering, cut into layers of steps. It is computed on the rows of which `applies` holds."""

    def __init__(self, query: Query, answers: Mapping[Input, Answer], lowered: Lowered, applies: str) -> None:
        dialect, roots = query.dialect, lowered.outputs.values()
        self.lowered, self.applies, self.printer = lowered, applies, Printer(dialect, answers, roots)
        steps = schedule(
            roots, lowered.names, query.column, dialect.deepest, partial(weight, dialect), lowered.sections
        )
        self.layers: list[list[Step]] = [[] for _ in range(max((step.layer for step in steps), default=0))]
        for step in steps:
            self.layers[step.layer - 1].append(step)

    def step(self, step: Step) -> _Printed:
        self.printer.reads = Counter()
        value = self.printer.value(step.term).text
        return _Printed(case([(self.applies, value)], None) if self.applies else value, self.printer.reads)


def _add_common_tests(query: Query, forms: list[_Form]) -> None:
    """Many trees make the same few tests, and the time to plan a query goes by its length."""
    tests = defaultdict[str, list[tuple[_Form, Term, int]]](list)
    for form in forms:
        for term, uses in count_uses([*form.lowered.outputs.values()]).items():
            if term.op == "compare" and term.args[0].op in ("input", "given") and term.args[1].constant:
                tests[as_flag(query.dialect, form.printer.test(term))].append((form, term, uses))
    columns = {}
    for text, own in tests.items():
        if sum(uses for _, _, uses in own) >= _OFTEN:
            printer, test = own[0][0].printer, own[0][1]
            wish = f"{test.args[0].value.name}_{_RELATIONS[test.value]}_{test.args[1].value}"
            name = query.column(f"{wish}_or_blank" if printer.holds_unanswered(test) else wish)
            columns[name] = text
            for form, term, _ in own:
                form.printer.columns[term] = name
    if columns:
        query.extend("tests", "The tests that many trees make.", columns)


def _add_layer(
    query: Query, forms: list[_Form], layers: Sequence[list[Step]], quoted: set[str]
) -> tuple[Select, dict[str, _Printed]] | None:
    steps = [(form, step) for form, layer in zip(forms, layers, strict=True) for step in layer]
    printed = {step.name: form.step(step) for form, step in steps if step.term.op != "trait"}
    select = query.extend("steps", "", {name: each.text for name, each in printed.items()}) if printed else None
    remarks = {}
    for form, step in steps:
        if step.term.op == "trait":
            form.printer.errors[step.term] = add_trait(query, step, form.printer)
        elif step.remarks:
            remarks[step.name] = [
                remark for remark in step.remarks if remark.startswith("Line") or remark not in quoted
            ]
            quoted.update(step.remarks)
        form.printer.columns[step.term] = step.name
    if select:
        select.remarks, select.fenced = remarks, len(printed) < len(steps)
    return select and (select, printed)


def _fence(layers: list[tuple[Select, dict[str, _Printed]]], copies: Counter[str]) -> None:
    """Planners copy a column's expression into each place that reads it, which across layers is exponential."""
    unfenced = 0
    for select, printed in reversed(layers):
        repeated = sum(max(copies[name] - 1, 0) * len(each.text) for name, each in printed.items())
        select.fenced |= repeated > _MOST_REPEATED or unfenced >= _MOST_UNFENCED
        unfenced = 0 if select.fenced else unfenced + 1
        for name, each in printed.items():
            times = 1 if select.fenced else copies[name]
            copies.update({read: count * times for read, count in each.reads.items()})
