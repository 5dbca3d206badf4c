"""Why one respondent gets their results."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from ..compiler.analysis.uses import is_alert, whole_inputs
from ..compiler.analysis.working import Working
from ..compiler.ir.program import Decision, Definition, Estimate, Formula, Input, Program
from ..compiler.ir.program import Table as Lookup
from ..compiler.site import resolve_site
from ..compiler.wording.words import Words
from ..documents.answer_words import domain_words, value_words
from ..documents.document import Block, Code, Table, Text
from ..documents.plain_words import answer_lines, condition_words, formula_words
from ..errors import InputError, did_you_mean
from ..grammar.printer import print_statement
from ..grammar.source import fold
from ..rules import Rules
from ..runtime.decoding import INVALID
from ..words import counted, first_lines, listed, some

_MOST_LISTED = 12
_MOST_ROWS = 4


def by_declared_name(program: Program, pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    """Typed answers. A scorer ignores a key that it does not know, which here would hide a slip."""
    declared, answers = {fold(given.name): given.name for given in program.declared}, dict[str, object]()
    for name, answer in pairs:
        if fold(name) not in declared:
            hint = did_you_mean(name, declared.values()) or f"it has {some(declared.values())}"
            raise InputError(f"{program.source.name} has no input {name}; {hint}")
        if declared[fold(name)] in answers:
            raise InputError(f"{name} is given twice")
        answers[declared[fold(name)]] = answer
    return answers


def answers_in_table(program: Program, data: object, row: int | None = None, **options: Any) -> dict[str, object]:
    """One respondent of a table: the `row`th, from 1, or the only one that `where` leaves."""
    from ..responses.answers import decode_inputs
    from ..responses.formats.reading import read_table
    from ..responses.options import checked_for

    table = read_table(data, **checked_for(program, options))
    if row is None and len(table) != 1:
        found = (
            f"--where leaves {len(table):,} rows" if options.get("where") else f"{table.name} has {len(table):,} rows"
        )
        raise InputError(f'{found}; choose one with --row N, or with --where "COLUMN = VALUE"')
    if row is not None and not 1 <= row <= len(table):
        raise InputError(f"there is no row {row}: {table.name} has {counted(len(table), 'row')}")
    # The whole table is decoded, since one row alone cannot show that a scale is stored shifted.
    return decode_inputs(program, table).take([(row or 1) - 1]).records()[0]


def result_lines(program: Program, name: str, account: Mapping[str, Any], words: Words | None = None) -> list[str]:
    """A result's value with its caption, and then what it says. With `words`, an outcome is also given in those."""
    result, value = next(result for result in program.results if result.name == name), account["value"]
    caption, say = result.caption, result.say if isinstance(result, Formula) and value is True else None
    if isinstance(result, Decision) and value is not None:
        position = result.scored.index(value)
        say = result.says.get(position)
        if words and isinstance(value, str) and words.outcome(result, position) != value:
            caption = f"{words.caption(result)}: {words.outcome(result, position)}"
    line = f"{name}: {value_words(value, is_alert(result))}" + (f"  ({caption})" if caption else "")
    return [f"ALERT {line}" if value is True else line, *filter(None, [say])]


def _rows_taken(working: Working, table: Lookup) -> Iterator[str]:
    keys = [(key, working.number(key)) for key in table.keys if not isinstance(key, Input | Decision)]
    known = [f"{formula_words(key)} is {value_words(value)}" for key, value in keys if value is not None]
    rows = working.rows(table)
    verb = "gives" if len(rows) == 1 else "may give"
    yield f"{f'As {listed(known)}, the' if known else 'The'} table for {table.as_rules.name} {verb}:"
    yield from first_lines((f"  line {row.line}: {print_statement(row.written)}" for row in rows), _MOST_ROWS)


def _steps(working: Working, result: Definition) -> Iterator[str]:
    """The rows that a result is looked up in, and whatever is withheld from it."""
    tables = set[Lookup]()
    for step in working.steps(result):
        if isinstance(step, Definition):
            assert step.only_if is not None
            state = "not known to be" if working.truth(step.only_if) is None else "not"
            needed = condition_words(step.only_if).sentence
            yield f"{'It' if step is result else step.name} is given only if {needed}, and that is {state} so."
        elif step.table not in tables:
            tables.add(step.table)
            yield from _rows_taken(working, step.table)


def results_text(rules: Rules, answers: Mapping[str, object], words: Words | None = None) -> str:
    """Each result and the status, with no reasons."""
    accounts = rules.explain(answers)
    results = [result_lines(rules.program, one.name, accounts[one.name], words) for one in rules.program.results]
    return "".join("\n  ".join(lines) + "\n" for lines in [*results, [f"status: {accounts['status']}"]])


def _rules_on(decision: Decision, lines: set[int]) -> Iterator[str]:
    for line, rules in groupby(decision.rules, lambda rule: rule.line):
        if line in lines:
            yield f"line {line}: {' '.join(print_statement(rule.written) for rule in rules)}"


def _reasons(result: Definition, account: Mapping[str, Any]) -> Iterator[str]:
    if isinstance(result, Decision) and (account["value"] is None or len(account["lines"]) > 1):
        if account["invalid"] or not account["lines"]:
            return
        if account["value"] is None:
            yield "These rules are still possible:"
        else:
            yield "No one rule is known to hold, but all those still possible give this outcome:"
        yield from first_lines(_rules_on(result, set(account["lines"])), _MOST_LISTED)
    elif isinstance(result, Estimate) and account["value"] is None and not account["invalid"]:
        yield f"It needs {counted(result.trait.needs, 'answer')}."
    elif not isinstance(result, Estimate):
        yield f"line {account['line']}: {account['rule']}"


def _trace(name: str, steps: list[dict[str, Any]], inputs: Mapping[str, Input]) -> Table:
    rows = [
        [step["item"], str(step["answer"]), step["mean"], step["se"], inputs[step["item"]].wording or ""]
        for step in steps
    ]
    return Table(["Item", "Answer", name, "Standard error", "Question"], rows, "The estimate after each answer:")


def explanation(rules: Rules, answers: Mapping[str, object]) -> list[Block]:
    """`Rules.explain`, set out for a reader. A raised alert comes first."""
    program, accounts = rules.program, rules.explain(answers)
    inputs, site = {given.name: given for given in whole_inputs(program)}, resolve_site(program)
    decoded = {given: site.decode(given, answers.get(given.declared.name)) for given in program.inputs}
    codes = {name: decoded[given] for name, given in inputs.items()}
    working = Working(program, decoded) if program.tables or program.withholds else None
    unanswered = [name for name, code in codes.items() if code is None]
    blocks: list[Block] = []
    for result in sorted(program.results, key=lambda result: accounts[result.name]["value"] is not True):
        account = accounts[result.name]
        lines = [*result_lines(program, result.name, account), *_reasons(result, account)]
        if not isinstance(result, Estimate):
            lines += answer_lines([(inputs[name], answer) for name, answer in account["answers"].items()])
            if filled := [name for name in account["answers"] if codes[name] is None]:
                lines.append(f"Passed over, and given the OTHERWISE value: {some(filled)}.")
        lines += _steps(working, result) if working and not account["invalid"] else []
        blank = [name for name in unanswered if inputs[name] in result.mentions and name not in account["answers"]]
        if account["missing"]:
            lines.append(f"Missing: {some(account['missing'])}.")
        elif blank and not isinstance(result, Decision | Estimate) and account["value"] is not None:
            lines.append(f"Worked out without {some(blank)}.")
        if account["invalid"]:
            lines.append(f"Invalid: {some(account['invalid'])}.")
        if result.optional and account["value"] is None:
            lines.append("It is optional.")
        blocks.append(Code("\n  ".join(lines)))
        if account.get("trace") and not (isinstance(result, Estimate) and result.is_error):
            blocks.append(_trace(result.name, account["trace"], inputs))
    wrong = [
        f"\n  {name} takes {domain_words(inputs[name].domain)}." for name, code in codes.items() if code is INVALID
    ]
    blocks.append(Code(f"status: {accounts['status']}{''.join(wrong[:_MOST_LISTED])}"))
    if (following := rules.next_item(answers)) and accounts["status"] != "complete":
        blocks.append(Text(f"The interview would ask {following} next."))
    return blocks
