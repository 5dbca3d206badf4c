"""A difference between two files, set out for a reader."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...compiler.analysis.uses import whole_inputs
from ...compiler.ir.program import Program
from ...documents.answer_words import value_words
from ...documents.document import Block, Code, Heading, Table, Text
from ...documents.plain_words import answer_lines
from ...words import first_lines, listed, percent, percent_with_interval
from .changes import NUMBER, Change
from .compare import Difference
from .patterns import Tier

if TYPE_CHECKING:
    from .changed_rows import ChangedRows

_MOST_CHANGES = 30
_MOST_ANSWERS = 20
_ONLY = {
    Tier.COMPLETE: "",
    Tier.BLANK: "Only when an answer is missing. ",
    Tier.IRREGULAR: "Only when an answer is invalid, or is a code or text that the files read differently. ",
}


def _patterns(count: int) -> str:
    digits = str(count)  # It may be too large for a float.
    return f"{count:,}" if len(digits) <= 15 else f"about {digits[0]}.{digits[1]}e{len(digits) - 1}"


def _share(count: int, total: int) -> str:
    return f"{_patterns(count)} of {_patterns(total)} ({percent(max(count / total, 1e-9))})"


def _flagged(result: str, loses_alert: bool) -> str:
    return f"LOST ALERT {result}" if loses_alert else result


def _change(change: Change, difference: Difference, old: Program, new: Program) -> Iterator[Block]:
    is_alert = any(alert.name == change.result for alert in (*old.alerts, *new.alerts))
    was, now = (value_words(value, is_alert) for value in change.move)
    lines = [f"{_flagged(change.result, change.loses_alert)}: {was} → {now}"]
    if change.in_interview:
        lines.append("Because the interview asks other questions. The example has the answers that someone would give.")
    counts = []
    if change.count and difference.patterns:
        counts.append(f"Complete answer patterns: {_share(change.count, difference.patterns)}.")
    if change.count_with_blanks and difference.patterns_with_blanks:
        counts.append(f"With blanks allowed: {_share(change.count_with_blanks, difference.patterns_with_blanks)}.")
    if extent := _ONLY[change.tier] + " ".join(counts):
        lines.append(extent)
    results = [result for program in (old, new) for result in program.results if result.name == change.result]
    relevant = {given.name for result in results for given in result.mentions}
    for ask in reversed([*old.asks, *new.asks] * 2):
        if relevant.intersection(item.name for item in ask.items):
            relevant.update(given.name for given in ask.mentions)
    declared = (*whole_inputs(old), *whole_inputs(new))
    inputs = {given.name: given for given in declared if given.name in relevant or not results}
    answers = answer_lines([(given, change.witness[name]) for name, given in inputs.items()])
    values = " → ".join(value_words(value, is_alert) for value in change.values)
    lines.append(f"For example, {values} for:" if NUMBER in change.move else "For example:")
    lines += first_lines(answers, _MOST_ANSWERS, "--json gives them all") or ["  anyone"]
    yield Code("\n  ".join(lines))


def _changed_rows(changed: "ChangedRows") -> Iterator[Block]:
    total = len(changed.moved)
    yield Heading("Respondents who move")
    yield Text(changed.summary())
    if changed.flows:
        rows = []
        for flow in changed.flows:
            share = flow.share
            shown = percent_with_interval(share.value, share.interval) if share else percent(flow.count / total)
            rows.append([_flagged(flow.result, flow.loses_alert), flow.old, flow.new, flow.count, shown])
        yield Table(["Result", "Old", "New", "Respondents", "Share"], rows)
    yield from (Text(f"The largest change in {name} is {shift:.6g}.") for name, shift in changed.largest_shifts.items())


def summarise(difference: Difference, old: Program, new: Program) -> list[Block]:
    names = f"{old.source.name} and {new.source.name}"
    verdicts = {
        "same": f"Proved: {names} give the same results and status for all answers, missing and invalid ones included, "
        "and their interviews end in the same results.",
        "different": f"{names} differ.",
        "unproved": f"No difference was found between {names}, but it could not be proved that there is none.",
    }
    blocks: list[Block] = [Text(verdicts[difference.verdict])]
    shown = difference.changes[:_MOST_CHANGES]
    blocks += [block for change in shown if change.loses_alert for block in _change(change, difference, old, new)]
    if difference.edits:
        blocks.append(Code("\n".join(f"- {edit.message}" for edit in difference.edits)))
    blocks += [block for change in shown if not change.loses_alert for block in _change(change, difference, old, new)]
    if len(difference.changes) > len(shown):
        blocks.append(Text(f"There are {len(difference.changes) - len(shown):,} more changes; --json gives them all."))
    if difference.unproved:
        reason = (
            "That happens with traits, with exponentials, logarithms and powers of real numbers, "
            "where a tick-all item's choices change or a question moves to another name, and past --seconds"
        )
        blocks.append(
            Text(f"{'More' if shown else 'Some'} changes to {listed(difference.unproved)} are not ruled out. {reason}.")
        )
    return blocks + (list(_changed_rows(difference.changed_rows)) if difference.changed_rows else [])
