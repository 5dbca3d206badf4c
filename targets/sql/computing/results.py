"""The last layers: each result under its statement, the status, and with --why the inputs that are to blame."""

from collections.abc import Mapping
from typing import NamedTuple

from ....compiler.analysis.uses import decisions
from ....compiler.ir.program import Input, Member, Program
from ....compiler.ir.terms import Term, Terms
from ....compiler.lowering.ensembles import ensembles
from ....compiler.lowering.lowerer import Lowering, lower
from ....compiler.lowering.schedule import Namer, Section
from .. import quoting
from ..answers import Column
from ..dialect import Dialect
from ..fragments import FALSE, TEST, Sql, all_of, case
from ..query import Query, Select
from ..settings import Settings
from .duplicates import EachRecorded, Recorded
from .expressions import as_flag, flag_is
from .scoring import Computed, add_terms

REASONS = ("missing_inputs", "invalid_inputs")
_MOST_REPEATED = 400  # Characters of results, which the status reads again.


class _Status(NamedTuple):
    """Complete if the `results` have values and the output called `rest` holds, unless that called `invalid` does."""

    invalid: str
    results: list[str]
    rest: str


class Results:
    """`outputs` are the names of the query's results, and `recorded` what a long table must give for its alerts."""

    def __init__(self, program: Program, settings: Settings) -> None:
        self.program, self.terms, dialect = program, Terms(), settings.engine
        self.outputs = [*program.outputs, *(REASONS if settings.why else ())]
        lowering = Lowering(program, "general", self.terms, dialect.bitwise)
        self.general = lowering.lowered()
        has_tree = any(lowering.choice(decision).legend for decision in decisions(program))
        # A trait costs the same whatever is missing. On vectors, parting the rows costs more than the plain form saves.
        hurried = (has_tree or settings.numeric) and program.inputs and not program.traits and not dialect.vectorised
        hurried = hurried or (ensembles(program).of_sum and not program.traits)  # There it saves most of the work.
        self.plain = lower(program, "complete", terms=self.terms) if hurried else None
        self.recorded: list[Recorded] = self._with_duplicates(lowering) if settings.long else []
        self.statuses: dict[str, _Status] = {}
        for member in () if has_tree else program.members:
            self._status_from_results(lowering, member)
        self.reasons = self._reasons(lowering) if settings.why else {}

    def _with_duplicates(self, lowering: Lowering) -> list[Recorded]:
        terms, outputs, each = self.terms, self.general.outputs, EachRecorded(lowering)
        sections = list(self.general.sections)
        for alert in self.program.alerts:
            fires = each.fires(alert, alert.name)
            if fires is not lowering.truth(alert).true:
                outputs[alert.name] = terms.either(fires, terms.flag(True), outputs[alert.name])
                remark = f"The alert {alert.name} again, for duplicates that differ. It fires if it holds for each."
                sections.append(Section(f"{alert.name}_for_each", [remark], [fires]))
        self.general = self.general._replace(sections=sections)
        return each.recorded(list(outputs.values()))

    def _status_from_results(self, lowering: Lowering, member: Member) -> None:
        """With no invalid input, a result is settled just when it is not null. That is far shorter to say."""
        terms, outputs = self.terms, self.general.outputs
        status = outputs[member.status]
        if status.op != "case" or [value.value for _, value in status.arms] != ["invalid", "complete"]:
            return
        settled = {lowering.settled(result): result.name for result in member.results}
        results, rest, waiting = [], [], [status.arms[1][0]]
        while waiting:
            part = waiting.pop()
            if part in settled:
                results.append(settled[part])
            elif part.op == "and":
                waiting += reversed(part.args)
            else:
                rest.append(part)
        if rest and self.plain:  # The general form's steps are null on a complete row.
            return
        del outputs[member.status]
        if self.plain:
            del self.plain.outputs[member.status]
        named = _Status(f"\0{member.stem or 'any'}_invalid", results, f"\0{member.stem}_others_settled")
        outputs |= {named.invalid: status.arms[0][0], named.rest: terms.all(rest)}
        self.statuses[member.status] = named

    def _reasons(self, lowering: Lowering) -> dict[str, dict[str, str]]:
        """For each reason, each input's name with that of the output which says whether it applies."""
        terms, reasons = self.terms, {reason: dict[str, str]() for reason in REASONS}
        for given in (given for given in self.program.inputs if not given.tick):
            reading = lowering.reading(given)
            tests: list[Term] = [terms.all([reading.missing.true, terms.negation(reading.passed)]), reading.invalid]
            if given.choices:  # Its own reading knows nothing of an OTHERWISE.
                tests[0] = terms.all([tests[0], lowering.reading(given.choices[0]).missing.true])
            for reason, test in zip(REASONS, tests, strict=True):
                reasons[reason][given.name] = f"\0{reason} {given.name}"
                self.general.outputs[reasons[reason][given.name]] = test
        return reasons

    def select(
        self, query: Query, columns: Mapping[Input, Column], keys: list[str], names: Mapping[str, str]
    ) -> Select:
        """Add the layers, and give the SELECT of the `keys` and of each output under its quoted name in `names`."""
        dialect = query.dialect
        computed = add_terms(query, columns, self.terms, self.general, self.plain, self.program.inputs)
        values = computed.values | {
            reason: _joined(dialect, {name: computed.tests[test] for name, test in tests.items()})
            for reason, tests in self.reasons.items()
        }
        passed = {key: key for key in keys}
        own = {names[name]: values[name] for name in self.outputs if name in values}
        results = Select(passed | own, query.last, remarks=self._remarks(computed, names))
        if not self.statuses:
            return results
        namer, statuses = Namer(name[1:-1] for name in [*keys, *names.values()]), {}

        def as_column(output: str) -> Sql:
            test = computed.tests[output]
            if test.text in ("1 = 1", "1 = 0"):
                return test
            name = quoting.identifier(dialect, namer(output))
            step = test.text.removesuffix(" = 1")
            results.columns[name] = step if step == name else as_flag(dialect, test)
            return flag_is(dialect, name, True)

        for name, status in self.statuses.items():
            invalid = as_column(status.invalid)
            present = [Sql(f"{names[result]} IS NOT NULL", TEST) for result in status.results]
            arms = [(invalid.text, "invalid"), (all_of([*present, as_column(status.rest)]).text, "complete")]
            labels = [(test, quoting.string(dialect, label)) for test, label in arms]
            statuses[name] = case(labels, quoting.string(dialect, "incomplete"))
        results.fenced = sum(map(len, own.values())) > _MOST_REPEATED
        query.start(
            "results", "A result is given only if it is the same for every value that a blank could have.", results
        )
        return Select(passed | {names[name]: statuses.get(name, names[name]) for name in self.outputs}, query.last)

    def _remarks(self, computed: Computed, names: Mapping[str, str]) -> dict[str, list[str]]:
        """The statements that stand above no step."""
        sections = {section.name: section.remarks for section in self.general.sections}
        return {
            names[result.name]: [remark for remark in sections.get(result.name, ()) if remark not in computed.quoted]
            for result in self.program.results
        }


def _joined(dialect: Dialect, tests: Mapping[str, Sql]) -> str:
    """The names whose tests hold, with commas between them, or null."""
    nothing = quoting.string(dialect, "")
    pieces = [
        case([(test.text, quoting.string(dialect, f",{name}"))], nothing)
        for name, test in tests.items()
        if test != FALSE
    ]
    if not pieces:
        return f"CAST(NULL AS {dialect.text_type})"
    names = quoting.concatenated(dialect, pieces, "\n  ")
    return f"NULLIF({dialect.substring}({names}, 2, 1000000), {nothing})"
