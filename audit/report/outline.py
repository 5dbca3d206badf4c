"""The audit report's words and counts, for a terminal or a program. The drawings and the sign-off are the page's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...compiler.ir.program import Decision, Estimate, Formula, Program, Rule
from ...documents.answer_words import domain_words, outcome_words
from ...documents.document import Block, Document, Heading, Report, Table, Text
from ...documents.plain_words import ask_words, condition_words, description
from ...documents.terminal import render
from ...rules import Rules
from .sections import Section, worded_tests

if TYPE_CHECKING:
    from .counts import RespondentCounts, RuleTally


@dataclass
class Entry:
    """One definition. Its `table` has its rules, terms, branches, rows or items."""

    name: str
    kind: str
    line: int
    caption: str | None
    sentences: list[str]
    table: Table | None
    when_missing: list[str]

    def blocks(self) -> list[Block]:
        heading = f"{self.kind} {self.name}{f' ({self.caption})' if self.caption else ''}, line {self.line}"
        table = [self.table] if self.table else []
        return [Heading(heading, 3), *map(Text, self.sentences), *table, Text(" ".join(self.when_missing))]


@dataclass
class Outline(Report):
    """Alerts come first among the `definitions`. `tables` have the respondents' results, the inputs and the tests."""

    title: str
    file: str
    source_hash: str
    asks: str
    warnings: list[str]
    respondents: str | None
    definitions: list[Entry]
    tables: list[Table]

    def document(self) -> Document:
        facts = [f"File: {self.file}, with source hash {self.source_hash}.", f"It asks {self.asks}.", *self.warnings]
        facts += [f"Counts are of {self.respondents}"] if self.respondents else []
        entries = [block for entry in self.definitions for block in entry.blocks()]
        return Document(self.title, [*map(Text, facts), *entries, *self.tables])

    def to_text(self) -> str:
        return render(self.document())


def outline(
    rules: Rules, title: str, file: str, asks: str, sections: list[Section], sample: RespondentCounts | None
) -> Outline:
    warnings = [f"Warning, line {one.line}: {one.message}" for one in (*rules.accepted_warnings, *rules.warnings)]
    entries = [_entry(one, sample) for one in sorted(sections, key=lambda one: one.kind != "ALERT")]
    tables = [*(sample.tables if sample else ()), *_tables(rules.program)]
    return Outline(
        title, file, rules.program.source.hash, asks, warnings, sample and sample.description, entries, tables
    )


def _tables(program: Program) -> Iterator[Table]:
    rows = [[given.name, description(given), domain_words(given.domain, True)] for given in program.declared]
    yield Table(["Name", "Question", "Answers"], rows, "Questions and fields")
    if program.asks:
        yield Table(["Ask"], [[ask_words(ask)] for ask in program.asks], "Order of asking")
    rows = [
        [line, ", ".join(answers) or "none", "; ".join(map(": ".join, expected))]
        for line, answers, expected, _ in worded_tests(program)
    ]
    yield Table(["Line", "Answers", "Results"], rows, "Tests, all passed" if rows else "No tests")


def _entry(section: Section, sample: RespondentCounts | None) -> Entry:
    defined, sentences = section.definition, [section.comment] if section.comment else []
    if defined.only_if:
        sentences.append(f"Given only when {condition_words(defined.only_if).sentence}.")
    if isinstance(defined, Decision):
        tally = sample.rules.get(defined) if sample else None
        sentences += [f"With {outcome_words(defined, at)} it says “{say}”" for at, say in defined.says.items()]
        sentences += [f"“Right” is agreement with {tally.truth}.", *tally.notes] if tally and tally.right else []
        table = _rules(defined, tally)
    elif isinstance(defined, Estimate):
        sentences.append(f"It is estimated by a {defined.trait.model.lower()} item response model. {section.words}")
        rows = [[item.input.name, item.slope, ", ".join(map(str, item.thresholds))] for item in defined.trait.items]
        table = Table(["Question", "Slope", "Thresholds"], rows)
    else:
        sentences += _formula_sentences(defined, section)
        table = _formula_table(section)
    return Entry(defined.name, section.kind, section.line, defined.caption, sentences, table, section.when_missing)


def _when(rule: Rule, is_first: bool) -> str:
    if not rule.condition:
        return "always" if is_first else "none of the above"
    return ("none of the above, and " if rule.otherwise and not is_first else "") + str(condition_words(rule.condition))


def _rules(decision: Decision, tally: RuleTally | None) -> Table:
    columns = ["Line", "When", "Outcome"]
    rows: list[list[object]] = [
        [rule.line, _when(rule, not at), outcome_words(decision, rule.outcome)]
        for at, rule in enumerate(decision.rules)
    ]
    if tally:
        columns += ["Respondents", "Right"] if tally.right else ["Respondents"]
        for row, rule in zip(rows, decision.rules, strict=True):
            row += [tally.taken[rule], tally.right[rule]] if tally.right else [tally.taken[rule]]
        rows += [[None, words, None, count, None][: len(columns)] for words, count in tally.under_no_rule.items()]
    return Table(columns, rows)


def _formula_sentences(formula: Formula, section: Section) -> list[str]:
    if isinstance(section.words, str):
        return [f"It is {section.words}." + (f" It lies within {section.range}." if section.range else "")]
    holds = f"{'Raised' if section.kind == 'ALERT' else 'Met'} when {section.words.sentence}."
    return [holds, f"It then says “{formula.say}”"] if formula.say else [holds]


def _formula_table(section: Section) -> Table | None:
    if lookup := section.lookup:
        columns = [clause.name or clause.subject for clause in (*lookup.keys, *lookup.names)]
        return Table(["Line", *columns], [[line, *keys, *values] for line, keys, values, _ in lookup.rows])
    if section.branches:
        return Table(["When", "Value"], [[str(when or "none of the above"), value] for when, value in section.branches])
    rows = [[one.term, one.about, ", ".join(map(" → ".join, one.points)) or one.range] for one in section.members]
    return Table(["Term", "Question", "Points or range"], rows) if rows else None
