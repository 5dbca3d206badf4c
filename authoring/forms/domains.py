"""A question's answers as a domain, so that the form's own export is scored as it comes."""

import math
import re
from dataclasses import dataclass, field
from decimal import Decimal

from ...grammar import syntax
from ...grammar.printer import label_node
from ...grammar.source import fold
from ...words import option_text, some
from .description import MOST_OPTIONS, LeftOutError, Option, Question, number_in

_LARGEST_SCORE = 9999  # In FHIR, longer numbers are concept identifiers.
_NO_ANSWER = re.compile(
    r"\W*(?:i )?(?:refuse|decline|(?:would )?(?:prefer|rather|choose) not|do(?:n.?t| not|es not) (?:know|apply|w\w+ to)"
    r"|not (?:applicable|answered|asked|sure|known)|no (?:answer|response)|unknown|unsure|missing|skip|n/?a\b|dk\b)",
    re.IGNORECASE,
)


@dataclass
class Answers:
    """`values` has what stands for each of the form's codes in a condition, and `nothing` the code of the OR label.

    `number` says how the item gives the number that its host calculates with: as "itself", as "points", or not at all.
    """

    domain: syntax.Domain
    values: dict[str, syntax.Value] = field(default_factory=dict)
    nothing: str | None = None
    number: str | None = "itself"
    weighted: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def has_points(self) -> bool:
        return any(choice.points for choice in self.domain.choices)


def answers_of(question: Question, by_label: bool) -> Answers:
    if question.options:
        return _listed(question, by_label)
    if question.bounds is None:
        return Answers(syntax.Domain())
    low, high = question.bounds
    if question.whole:
        return Answers(syntax.Domain((syntax.number(math.ceil(low)), syntax.number(math.floor(high)))))
    return Answers(syntax.Domain((syntax.Number(low + Decimal("0.0")), syntax.Number(high + Decimal("0.0")))))


def _whole(number: Decimal | None) -> int | None:
    return int(number) if number is not None and number % 1 == 0 else None


def _distinct_wholes(numbers: list[Decimal | None], largest: float = math.inf) -> list[int] | None:
    wholes = [whole for whole in map(_whole, numbers) if whole is not None and abs(whole) <= largest]
    return wholes if len(set(wholes)) == len(numbers) else None


def _non_answers(options: list[Option]) -> list[Option]:
    """Those so marked, those with no weight among weighted ones, and such as `99, Refused` apart from the others."""
    if any(option.weight is not None for option in options):
        return [option for option in options if option.means_no_answer or option.weight is None]
    codes = [_whole(number_in(option.code)) for option in options if not _NO_ANSWER.match(option.label)]
    run = [code for code in codes if code is not None]

    def is_apart(option: Option) -> bool:
        code = _whole(number_in(option.code))
        is_numbered = code is not None and len(run) == len(codes) > 1
        return code is not None and is_numbered and (code > max(run) + 1 or code < min(0, *run))

    return [option for option in options if option.means_no_answer or is_apart(option)]


def _listed(question: Question, by_label: bool) -> Answers:
    if len(question.options) > MOST_OPTIONS:
        raise LeftOutError(f"it has over {MOST_OPTIONS:,} answers")
    exclusive = [option for option in question.options if option.exclusive and not _NO_ANSWER.match(option.label)]
    nothing = exclusive[0] if question.several and len(exclusive) == 1 and not exclusive[0].weight else None
    options = [option for option in question.options if option is not nothing]
    absent = [option for option in options if option.means_no_answer] if question.several else _non_answers(options)
    options = [option for option in options if option not in absent]
    if not options or len({fold(option.code) for option in question.options}) < len(question.options):
        raise LeftOutError("its answers cannot be told apart")

    weighted = any(option.weight is not None for option in options)
    answers = (_by_label if by_label else _by_code)(question, options, absent, weighted)
    answers.weighted = weighted
    answers.domain.tick_any = question.several
    if nothing:
        answers.domain.none_label, answers.nothing = nothing.label, nothing.code
    if absent:
        answers.notes.append(f"Taken to mean no answer: {some([option.label for option in absent])}.")
    doubtful = [option.label for option in options if _NO_ANSWER.match(option.label)]
    if doubtful and not question.several and not answers.weighted and answers.number:
        answers.notes.append(f"If {some(doubtful)} is not to be scored, move it after MISSING.")
    return answers


def _can_label(options: list[Option], codes: list[int]) -> bool:
    """Whether each label has one meaning. One that spells a number must spell its own code, or none in use."""
    clashes = (number_in(option.label) in set(codes) - {code} for option, code in zip(options, codes, strict=True))
    return len({fold(option.label) for option in options}) == len(options) and not any(clashes)


def _coded(options: list[Option], codes: list[int], labelled: bool, points: bool) -> Answers:
    values: dict[str, syntax.Value] = {o.code: syntax.number(code) for o, code in zip(options, codes, strict=True)}
    choices = [
        syntax.Choice(
            values[option.code],
            option.label if labelled and option.label != str(code) else None,
            syntax.Number(option.weight or Decimal(0)) if points else None,
        )
        for option, code in zip(options, codes, strict=True)
    ]
    return Answers(syntax.Domain(choices=tuple(choices)), values)


def _worded(options: list[Option], texts: list[str], points: list[Decimal | None]) -> Answers:
    any_points = any(number is not None for number in points)
    nodes = [label_node(text) if len(texts) > 1 else syntax.Label(text) for text in texts]  # One bare word is a scale.
    choices = [
        syntax.Choice(node, points=syntax.Number(number or Decimal(0)) if any_points else None)
        for node, number in zip(nodes, points, strict=True)
    ]
    values = {option.code: syntax.Label(text) for option, text in zip(options, texts, strict=True)}
    return Answers(syntax.Domain(choices=tuple(choices)), dict(values), number=None)


def _by_code(question: Question, options: list[Option], absent: list[Option], weighted: bool) -> Answers:
    """REDCap and ODK export codes, so those are the values."""
    numbers, weights = [number_in(option.code) for option in options], [option.weight for option in options]
    if every := _distinct_wholes(numbers + [number_in(option.code) for option in absent]):
        labelled = _can_label(options + absent, every)
        has_points = weighted and (weights != numbers or question.several)
        answers = _coded(options, every[: len(options)], labelled, has_points)
        answers.domain.missing = _coded(absent, every[len(options) :], labelled, False).domain.choices
    else:
        labelled = all(fold(option.code) == fold(option.label) for option in options)
        as_points = not weighted and None not in numbers
        texts = [option.label if labelled else option.code for option in options]
        answers = _worded(options, texts, numbers if as_points else weights)
        answers.number = "points" if as_points else None
        answers.domain.missing = tuple(syntax.Choice(syntax.Label(option.code)) for option in absent)
    if not labelled:
        answers.notes.append("Shown as: " + "; ".join(f"{option.code} = {option.label}" for option in options))
    return answers


def _by_label(question: Question, options: list[Option], absent: list[Option], weighted: bool) -> Answers:
    """FHIR responses are read by their labels, so weights can be the codes, unless its own codes clash."""
    if len({fold(option.label) for option in options + absent}) < len(options + absent):
        raise LeftOutError("its answers cannot be told apart")
    numbers, weights = [number_in(option.code) for option in options], [option.weight for option in options]
    codes = _distinct_wholes(weights if weighted else numbers, _LARGEST_SCORE)
    misleading = codes and any(number in codes and number != code for number, code in zip(numbers, codes, strict=True))
    if codes and _can_label(options, codes) and not misleading and not (weighted and question.several):
        answers = _coded(options, codes, labelled=True, points=False)
    else:
        answers = _worded(options, [option.label for option in options], weights)
    answers.domain.missing = tuple(syntax.Choice(syntax.Label(option.label)) for option in absent)
    return answers


def codes_option(name: str, question: Question, answers: Answers) -> str | None:
    """The `--codes` for responses that give an answer's code and not its label, where the two differ."""
    pairs = [
        (option.code, str(value.value) if isinstance(value, syntax.Number) else value.text)
        for option in question.options
        if (value := answers.values.get(option.code))
    ]
    if all(fold(code) == fold(answer) for code, answer in pairs) or any(re.search('[,="]', a + b) for a, b in pairs):
        return None
    return option_text("--codes", f"{name}:" + ",".join(f"{code}={answer}" for code, answer in pairs))
