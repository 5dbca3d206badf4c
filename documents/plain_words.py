"""Conditions and formulas in plain words, with the questions' wording and the answers' labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from ..compiler.analysis.intervals import (
    ANY_NUMBER,
    Interval,
    Reach,
    as_cut,
    conjuncts,
    cuts_of,
    holds_at,
    is_real_input,
    parts_of,
    subject_of,
)
from ..compiler.analysis.uses import answered_inputs, counted_as, is_alert, ticks_in
from ..compiler.ir import program
from ..compiler.ir.functions import FUNCTIONS
from ..compiler.ir.program import (
    Comparison,
    Conditional,
    Constant,
    Decision,
    Definition,
    Expression,
    Formula,
    Input,
    IsMissing,
    Logic,
    LookUp,
    Operation,
    Stretch,
    Trait,
)
from ..words import counted, listed, number_text, shortened
from .answer_words import (
    answer_words,
    label_of,
    otherwise_words,
    outcome_words,
    value_words,
)

_REMEMBERED = 4096  # A tree's rules repeat the same few conditions.
_RELATIONS = {"<": "below", "<=": "at most", "=": "equal to", "<>": "other than", ">=": "at least", ">": "above"}


@dataclass(frozen=True)
class Clause:
    """What must be so of one thing: its `subject` is a question's wording, a caption, a name or a formula."""

    subject: str
    predicate: str
    name: str = ""  # Its name, where the subject is a wording or a caption.
    topic: str = ""  # Where the subject is the name of an input that has no wording.

    def __str__(self) -> str:
        return f"{self.name or self.subject}: {self.predicate}"

    @property
    def sentence(self) -> str:
        return f"{self.name or self.subject} is {self.predicate}"


class TickClause(Clause):
    """Its predicate names the choice, and is a sentence itself."""

    @property
    def sentence(self) -> str:
        return f"{self.predicate} in {self.name or self.subject}"


@dataclass(frozen=True)
class Group:
    operator: str
    parts: tuple["Clause | Group", ...]

    def __str__(self) -> str:
        if self.operator == "NOT":
            return f"not ({self.parts[0]})"
        return f" {self.operator.lower()} ".join(f"({part})" for part in self.parts)

    @property
    def sentence(self) -> str:
        parts = [f"({part.sentence})" for part in self.parts]
        return f"it is not so that {parts[0]}" if self.operator == "NOT" else f" {self.operator.lower()} ".join(parts)


def _operand(node: Expression, tight: bool = True) -> str:
    """A formula, in parentheses where words or a looser sign would run on."""
    is_loose = isinstance(node, Operation) and (tight or node.operator not in ("*", "-", "/"))
    return f"({formula_words(node)})" if is_loose or isinstance(node, Conditional) else formula_words(node)


def _list_words(operands: Sequence[Expression]) -> str:
    """The members of a list. One that only takes an answer's points needs no parentheses."""
    functions = [getattr(operand, "operator", None) for operand in operands]
    if set(functions) == {"POINTS"}:
        names = (formula_words(*program.operands(operand)) for operand in operands)
        return FUNCTIONS["POINTS"].words.format(listed(names))
    return listed(
        formula_words(operand) if function == "POINTS" else _operand(operand)
        for operand, function in zip(operands, functions, strict=True)
    )


def _count_words(conditions: Sequence[Expression]) -> str:
    clauses = [condition_words(condition) for condition in conditions]
    subjects = [subject_of(condition) for condition in conditions]
    predicates = {clause.predicate for clause in clauses if isinstance(clause, Clause)}
    if len(clauses) > 1 and len(predicates) == 1 and all(isinstance(subject, Input) for subject in subjects):
        return f"the number that are {predicates.pop()} among {listed(map(formula_words, filter(None, subjects)))}"
    return FUNCTIONS["COUNT"].words.format(listed(f"({clause})" for clause in clauses))


def _call_words(call: Operation) -> str:
    function = FUNCTIONS[call.operator]
    if function.arguments:
        return function.words.format(*map(_operand, call.operands))
    words = function.words.format(_list_words(call.operands))
    if rule := counted_as(call):
        return f"{words}, counting up to {rule[0]} missing as {number_text(rule[1])}"
    return f"{words}, prorated for up to {call.option} missing" if function.prorates and call.option else words


def _run(operands: Sequence[Expression], sign: str, inverse: str, inverse_sign: str) -> str:
    words = [_operand(operands[0], sign == "×")]
    for operand in operands[1:]:
        if isinstance(operand, Operation) and operand.operator == inverse:
            words += [inverse_sign, _operand(operand.operands[0], sign == "×")]
        elif isinstance(operand, Constant) and operand.value < 0 and sign == "+":
            words += [inverse_sign, number_text(-operand.value)]
        else:
            words += [sign, _operand(operand, sign == "×")]
    return " ".join(words)


def formula_words(node: Expression) -> str:
    match node:
        case Constant(value):
            return number_text(value) if value >= 0 else f"−{number_text(-value)}"
        case Input() | Definition():
            return node.name
        case Operation("+", operands):
            return _run(operands, "+", "-", "−")
        case Operation("*", operands):
            return _run(operands, "×", "/", "÷")
        case Operation("-", (Operation("*", (Constant(factor), *_)) as product,)) if factor > 0:
            return f"−{formula_words(product)}"
        case Operation("-" | "/" as sign, (operand,)):
            return ("−" if sign == "-" else "1 ÷ ") + _operand(operand)
        case Operation("ROUND", (operand,), option=places) if places:
            unit = counted(places, "decimal place") if places > 0 else f"the nearest {10**-places:,}"
            return f"{_operand(operand)} rounded to {unit}"
        case Operation(name) if item := ticks_in(node):
            return f"the {'number of' if name == 'COUNT' else 'points for the'} choices ticked in {item.name}"
        case Operation("COUNT", operands):
            if inputs := answered_inputs(node):
                return FUNCTIONS["ANSWERED"].words.format(listed(given.name for given in inputs))
            return _count_words(operands)
        case Operation():
            return _call_words(node)
        case Conditional(conditions, values):
            arms = zip(values, map(condition_words, conditions), strict=False)
            taken = [f"{_operand(value, tight=False)} if {words.sentence}" for value, words in arms]
            return ", otherwise ".join([*taken, _operand(values[-1], tight=False)])
        case LookUp(table):
            return f"looked up by {listed(map(_operand, table.keys))}"
    return str(condition_words(node))


def _interval_words(part: Interval, is_first: bool, is_last: bool) -> str:
    low, high = (number_text(end) for end in part[:2])
    above = f"above {low}" if part.low_open else f"{low} or more"
    below = f"below {high}" if part.high_open else f"{high} or less"
    if part.low == part.high:
        return low
    if is_first or is_last:
        return "any value" if is_first and is_last else below if is_first else above
    if part.low_open or part.high_open:
        return f"{above if part.low_open else f'at least {low}'} and {below if part.high_open else f'at most {high}'}"
    return f"{low} to {high}"


def values_words(subject: Expression, parts: list[Interval], chosen: list[bool], with_ends: bool = False) -> str:
    """Some of a subject's values. `with_ends` gives "0 to 4" in place of "4 or less".

    Labels are always listed: a higher code may mean less, as in 3 "Never", and “Rarely” or more would then mislead.
    """
    taken = [int(part.low) for part, is_chosen in zip(parts, chosen, strict=True) if is_chosen and not part.low_open]
    if not any(chosen):
        return "no possible value"
    if isinstance(subject, Decision) and not subject.numeric:
        return listed((f"“{outcome_words(subject, position)}”" for position in taken), "or")
    if isinstance(subject, Input) and any(subject.domain.labels):
        return "any answer" if all(chosen) else listed((answer_words(subject.domain, code) for code in taken), "or")
    runs = [list(run) for is_chosen, run in groupby(range(len(parts)), chosen.__getitem__) if is_chosen]
    outer = (None, None) if with_ends and not (parts[0].low_open or parts[-1].high_open) else (0, len(parts) - 1)
    return ", or ".join(
        _interval_words(parts[run[0]].until(parts[run[-1]]), run[0] == outer[0], run[-1] == outer[1]) for run in runs
    )


def key_words(subject: Expression, stretches: Sequence[Stretch]) -> str:
    """The values that one key of a table's row takes."""
    intervals = [
        Interval(-math.inf if low is None else low, math.inf if high is None else high, *opens)
        for low, high, *opens in stretches
    ]
    is_labelled = any(subject.domain.labels) if isinstance(subject, Input) else isinstance(subject, Decision)
    if is_labelled and not (isinstance(subject, Decision) and subject.numeric):
        parts = parts_of(subject, [])
        return values_words(subject, parts, [any(each.holds(part.low) for each in intervals) for part in parts])
    return ", or ".join(_interval_words(each, each.low == -math.inf, each.high == math.inf) for each in intervals)


def description(named: Expression) -> str:
    """An input's wording or else its topic, or a definition's caption, if it has one."""
    if isinstance(named, Input):
        return named.wording or named.topic
    return named.caption or "" if isinstance(named, Definition) else ""


def about(subject: Expression, predicate: str) -> Clause:
    if isinstance(subject, Input) and not subject.wording:
        return Clause(subject.name, predicate, topic=subject.topic)
    if words := description(subject):
        return Clause(words, predicate, formula_words(subject))
    return Clause(formula_words(subject), predicate)


def _named_condition(formula: Formula, holds: bool) -> Clause:
    if not is_alert(formula):
        return about(formula, "met" if holds else "not met")
    raised = "raised" if holds else "not raised"
    if formula.caption:
        return Clause(f"the alert “{formula.caption}”", raised, formula.name)
    return Clause(f"the alert {formula.name}", raised)


def branch_words(subject: Expression, condition: Expression, reach: Reach = ANY_NUMBER) -> str:
    """The values that meet a condition which is about `subject` alone."""
    written, real = program.parts(condition), is_real_input(subject)
    parts = parts_of(subject, [cut.value for cut in map(as_cut, written) if cut], reach)
    chosen = [holds_at(condition, part.sample, real) for part in parts]
    takes_missing = all(holds_at(condition, part.sample, real, missing=True) for part in parts)
    if takes_missing and any(isinstance(part, IsMissing) and part.input is subject for part in written):
        return f"{values_words(subject, parts, chosen)}, or not answered" if any(chosen) else "not answered"
    return values_words(subject, parts, chosen)


def stretch_words(conditional: Conditional, reach: Callable[[Expression], Reach]) -> list[Clause]:
    """The values that take each branch, if every condition is about the same one thing."""
    tests = Logic("OR", conditional.conditions)
    if (subject := subject_of(tests)) is None:
        return []
    parts, real = parts_of(subject, [cut.value for cut in cuts_of(tests) or ()], reach(subject)), is_real_input(subject)
    taken = [[*(holds_at(test, part.sample, real) for test in tests.operands), True].index(True) for part in parts]
    branches = ([position == branch for position in taken] for branch in range(len(conditional.values)))
    return [about(subject, values_words(subject, parts, chosen)) for chosen in branches]


def _merged(conditions: Sequence[Expression], operator: str) -> list[Expression]:
    """Conditions on the same subject are put together: `a >= 1 AND b = 0 AND a < 3` says two things, not three."""
    groups: dict[Expression, list[Expression]] = {}
    for condition in dict.fromkeys(conditions):
        groups.setdefault(subject_of(condition) or condition, []).append(condition)
    return [_joined(operator, tuple(group)) for group in groups.values()]


@lru_cache(maxsize=_REMEMBERED)
def _joined(operator: str, conditions: tuple[Expression, ...]) -> Expression:
    """The same object each time, so that its words are remembered."""
    return conditions[0] if len(conditions) == 1 else Logic(operator, conditions)


@lru_cache(maxsize=_REMEMBERED)
def condition_words(condition: Expression) -> Clause | Group:
    subject = subject_of(condition)
    if isinstance(subject, Input) and subject.tick and holds_at(condition, 0) != holds_at(condition, 1):
        item, choice = about(subject.tick.item, ""), answer_words(subject.tick.item.domain, subject.tick.code)
        predicate = f"{choice} is {'ticked' if holds_at(condition, 1) else 'not ticked'}"
        return TickClause(item.subject, predicate, item.name, item.topic)
    if subject:
        return about(subject, branch_words(subject, condition))
    match condition:
        case IsMissing(given):
            return about(given, "not answered")
        case Logic("NOT", (IsMissing(given),)):
            return about(given, "answered")
        case Formula():
            return _named_condition(condition, True)
        case Logic("NOT", (Formula() as named,)):
            return _named_condition(named, False)
        case Logic(operator, operands):
            members = _merged(conjuncts(condition) if operator == "AND" else operands, operator)
            return Group(operator, tuple(map(condition_words, operands if operator == "NOT" else members)))
        case Comparison(left, sign, right):
            return about(left, f"{_RELATIONS[sign]} {formula_words(right)}")
    raise TypeError(condition)


def ask_words(ask: program.Ask) -> str:
    when = f" when {condition_words(ask.when)}" if ask.when else ""
    otherwise = f", otherwise {otherwise_words(ask)}" if ask.otherwise else ""
    return listed(item.name for item in ask.items) + when + otherwise


def stopping_words(trait: Trait) -> str:
    if trait.criterion is None:
        return "All its questions are asked, in order."
    choice = {"INFORMATION": "tells most at the current estimate", "VARIANCE": "should narrow the estimate most"}
    stops = [
        trait.until_se and f"the standard error is below {trait.until_se:g}",
        trait.until_asked and f"{counted(trait.until_asked, 'question')} have been asked",
        trait.until_information and f"no question left has information of {trait.until_information:g}",
        "no question is left",
    ]
    return f"Each next question is the one that {choice[trait.criterion]}, until {listed(filter(None, stops), 'or')}."


def answer_lines(answers: list[tuple[Input, object]]) -> list[str]:
    """Each answer beside its label and its question's wording."""
    shown = [(given.name, value_words(answer) if isinstance(answer, list) else answer) for given, answer in answers]
    said = [f"{name} is missing" if answer is None else f"{name} = {answer}" for name, answer in shown]
    labels = [label_of(given, answer) for given, answer in answers]
    wordings = [shortened(description(given), 71) for given, _ in answers]
    columns = [_padded(column) for column in (said, labels) if any(column)]
    return ["  " + "  ".join(row) for row in zip(*columns, wordings, strict=True)]


def _padded(column: list[str]) -> list[str]:
    width = max(map(len, column))
    return [text.ljust(width) for text in column]
