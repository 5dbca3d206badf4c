"""A form as the start of a rule file. Items keep the form's names, and comments name whatever is left out."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from ...errors import DataWarning, InputError
from ...grammar import limits, syntax
from ...grammar.diagnostics import RuleError
from ...grammar.parser import parse_file
from ...grammar.printer import print_file
from ...grammar.source import fold
from ...learning.drafting.declarations import Columns, comment, free_name
from ...learning.sample.study_inputs import choose
from ...rules import parse
from ...words import option_text, shortened, some
from ..placeholders import outcome_hints, placeholder
from .description import Calculation, Form, Formula, LeftOutError, Omission, Question, names_in
from .domains import Answers, answers_of, codes_option
from .translating import Known, Translator

_NEEDS_WHEN = "Needs a WHEN:"
_LONGEST_FORMULA_SHOWN = 400
_MOST_ROUNDS = 12

# What the checker refused, with its reason: ("item" | "when" | "score", the form's name for it).
Refused = dict[tuple[str, str], str]


def draft_rules(form: Form, items: str | Sequence[str] = (), fields: str | Sequence[str] = ()) -> str:
    """Text that passes `check`. `items` may name questions, or the instruments of a REDCap project."""
    form, facts = _chosen(form, items, fields)
    if len(form.questions) > limits.INPUTS:
        raise InputError(
            f"{form.name} has {len(form.questions):,} questions, and a rule file may have {limits.INPUTS:,}: "
            f"choose some with --items{_parts_hint(form)}"
        )
    refused: Refused = {}
    # The checker alone knows all that the language forbids, such as a divisor that may be zero.
    for _ in range(_MOST_ROUNDS):
        draft = _Draft(form, facts, refused)
        text = print_file(draft.file)
        try:
            parse(text, "the new file")
        except RuleError as error:
            found = draft.blame(text, error)
            if found.keys() <= refused.keys():
                raise
            refused |= found
            continue
        lacking = [item.question.name for item in draft.items if any(_NEEDS_WHEN in note for note in item.notes)]
        if lacking:
            message = f"the skip logic of {some(lacking)} could not be written, so a form of this file asks everyone"
            warnings.warn(f'{message}: see its comments "{_NEEDS_WHEN}"', DataWarning, stacklevel=3)
        return text
    raise InputError(f"{form.name} has too much logic that a rule file cannot hold: choose less with --items")


def _parts_hint(form: Form) -> str:
    parts = [*dict.fromkeys(question.part for question in form.questions if question.part)]
    return f", which also takes an instrument's name: {some(parts)}" if len(parts) > 1 else ""


def _chosen(form: Form, items: str | Sequence[str], fields: str | Sequence[str]) -> tuple[Form, set[str]]:
    """The form with only the questions asked for, and the names of those that are fields."""
    names = [question.name for question in form.questions]
    facts = set(choose(names, fields, form.name)) if fields and names else set[str]()
    if not items or not names:
        return form, facts
    parts = [question.part for question in form.questions if question.part]
    wanted = set(choose([*names, *parts], items, form.name))
    whole_parts = wanted - set(names)
    asked = {one.name: one for one in form.questions if one.name in wanted or one.part in whole_parts}
    # The export holds a question that skip logic tests, so one that is not to be asked is a field.
    facts |= _tested_by(one for one in asked.values() if one.name not in facts).intersection(names) - asked.keys()
    kept = [one for one in form.questions if one.name in asked or one.name in facts]
    touched, taken = {one.part for one in kept if one.name not in facts}, {one.name for one in kept}
    others = [
        Omission(one.name, "--items does not name it", one.part) for one in form.questions if one.name not in taken
    ]
    left_out = [entry for entry in form.left_out + others if entry.part in touched]
    left_out += [Omission(part, "--items does not name it") for part in dict.fromkeys(parts) if part not in touched]
    calculations = [one for one in form.calculations if one.part in touched]
    return replace(form, questions=kept, calculations=calculations, left_out=left_out), facts


def _tested_by(questions: Iterable[Question]) -> set[str]:
    return names_in(formula for question in questions for formula in question.shown_if)


def _comments(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(line for text in texts for line in comment(text))


def _with_formula(reason: object, formula: Formula) -> str:
    return f"{reason}: {shortened(formula.written, _LONGEST_FORMULA_SHOWN)}" if formula.written else f"{reason}"


@dataclass(eq=False)
class _Item:
    question: Question
    name: syntax.Name
    answers: Answers
    is_field: bool
    when: list[syntax.Expression] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Draft:
    def __init__(self, form: Form, facts: set[str], refused: Refused) -> None:
        self.form, self.refused, self.left_out = form, refused, list(form.left_out)
        self.taken = {"status"}
        self.answers: dict[Hashable, Answers] = {}
        self.origins: dict[int, list[tuple[str, str]]] = {}  # By the id of a statement.
        self.items = [item for question in form.questions if (item := self.item(question, question.name in facts))]
        if not self.items:
            reasons = "".join(f"; {entry.name} is left out, as {entry.reason}" for entry in self.left_out[:3])
            raise InputError(f"{form.name} has no question with listed or numeric answers{reasons}")
        self.known = {item.question.name: Known(item.name, item.answers) for item in self.items}
        self.reads: dict[str, set[str]] = {name: {name} for name in self.known}
        self.tested = _tested_by(item.question for item in self.items)
        scores = self.scores()
        self.set_conditions()
        scales, inputs = self.declarations()
        asks, totals = self.asks(), self.placeholders()
        parts = [list[syntax.Statement](part) for part in (self.heading(), scales, inputs, scores, asks) if part]
        for part in parts[1:]:
            part[0].above = ("", *part[0].above)
        parts[0][0].above = (*comment(form.copyright), *parts[0][0].above)
        statements = [*(statement for part in parts for statement in part), *totals]
        result = next(define.name.text for define in (*totals, *scores) if define.keyword == "SCORE")
        self.file = syntax.File(statements, (*outcome_hints(result), *self.omissions()))

    def blame(self, text: str, error: RuleError) -> Refused:
        """The parts of the form behind the statements that have faults."""
        starts = [statement.span.start for statement in parse_file(text).statements]
        found: Refused = {}
        for fault in error.diagnostics:
            before = [one for one, start in zip(self.file.statements, starts, strict=True) if start <= fault.offset]
            for origin in self.origins.get(id(before[-1]), ()) if before and fault.severity == "error" else ():
                found.setdefault(origin, fault.message)
        return found

    def unused_name(self, wanted: str) -> syntax.Name:
        while fold(wanted) in self.taken:
            wanted += "_"
        self.taken.add(fold(wanted))
        return syntax.Name(wanted)

    def refuse_again(self, kind: str, name: str) -> None:
        if (kind, name) in self.refused:
            raise LeftOutError(self.refused[kind, name])

    def item(self, question: Question, is_field: bool) -> _Item | None:
        try:
            self.refuse_again("item", question.name)
            key = question.listing, question.bounds, question.whole
            answers = self.answers[key] = self.answers.get(key) or answers_of(question, self.form.read_by_label)
        except LeftOutError as reason:
            self.left_out.append(Omission(question.name, str(reason), question.part))
            return None
        item = _Item(question, self.unused_name(question.name), answers, is_field, notes=[*question.notes])
        if item.name.text != question.name:
            option = option_text("--map", f"{item.name.text}={question.name}")
            item.notes += ["Its own name is taken, so score with:", Columns(option)]
        return item

    def scores(self) -> list[syntax.Define]:
        """A host calculates in any order, and a rule file from the top."""
        calculations = {one.name: one for one in self.form.calculations if one.name not in self.known}
        needs = {name: sorted(names_in([one.formula]) & calculations.keys()) for name, one in calculations.items()}
        order, seen = list(calculations), set[str]()
        if any(seen.add(name) or not seen.issuperset(needs[name]) for name in order):
            with suppress(CycleError):
                order = list(TopologicalSorter(needs).static_order())
        defines = [define for name in order if (define := self.score(calculations[name]))]
        if defines:
            text = "The form's own calculations. Where it would skip a blank or count it as 0, these give no result: "
            defines[0].above = comment(text + "add PRORATE or COUNTING if the manual allows that.")
        return defines

    def score(self, calculation: Calculation) -> syntax.Define | None:
        name, translator = calculation.name, Translator(self.known)
        try:
            self.refuse_again("score", name)
            expression = translator.value(calculation.formula.logic)
            conditions = [part for formula in calculation.shown_if for part in translator.conditions(formula.logic)]
        except LeftOutError as reason:
            return self.as_field(calculation, _with_formula(reason, calculation.formula))
        used = names_in([calculation.formula, *calculation.shown_if])
        self.reads[name] = {read for each in used for read in self.reads[each]}
        self.known[name] = Known(self.unused_name(name))
        define = syntax.Define("SCORE" if self.reads[name] else "LET", self.known[name].name, expression)
        if self.reads[name]:
            define.caption = calculation.caption or None
            define.only_if, define.optional = syntax.all_of(*conditions) if conditions else None, bool(conditions)
        self.origins[id(define)] = [("score", name)]
        return define

    def as_field(self, calculation: Calculation, reason: str) -> None:
        """An export holds each calculation, so one that skip logic needs, such as an age, can be read from there."""
        name = calculation.name
        question = Question(name, calculation.caption, part=calculation.part)
        question.notes.append(f"The form's own value is read, as {reason}")
        if name in self.tested and (item := self.item(question, is_field=True)):
            self.items.append(item)
            self.known[name], self.reads[name] = Known(item.name, item.answers), {name}
        else:
            self.left_out.append(Omission(name, reason, calculation.part))

    def set_conditions(self) -> None:
        """An item whose condition cannot be carried over has no WHEN for it, which changes no score of an export."""
        above = {item.question.name for item in self.items if item.is_field}
        for item in self.items:
            name = item.question.name
            for formula in () if item.is_field else item.question.shown_if:
                usable = {used for used in names_in([formula]) if self.reads.get(used, {used}) <= above}
                try:
                    self.refuse_again("when", name)
                    item.when += Translator({used: self.known[used] for used in usable}).conditions(formula.logic)
                except LeftOutError as reason:
                    item.notes.append(f"{_NEEDS_WHEN} {_with_formula(reason, formula)}")
            item.when = list({repr(part): part for part in item.when}.values())
            above.add(name)

    def heading(self) -> list[syntax.Metadata]:
        texts = {"TITLE": self.form.title, "SOURCE": self.form.source, "VERSION": self.form.version}
        headings = {item.question.heading for item in self.items if not item.is_field}
        texts["INSTRUCTIONS"] = headings.pop() if len(headings) == 1 else ""
        return [syntax.Metadata(keyword, text) for keyword, text in texts.items() if text]

    def declarations(self) -> tuple[list[syntax.Scale], list[syntax.Inputs]]:
        keys = [item.question.listing for item in self.items]
        uses, scales, inputs = Counter(keys), dict[Hashable, syntax.Scale](), list[syntax.Inputs]()
        for at, (item, key) in enumerate(zip(self.items, keys, strict=True)):
            domain, notes, question = item.answers.domain, item.notes, item.question
            if question.elsewhere or (domain.choices and uses[key] > 1):
                if key not in scales:
                    name = self.unused_name(f"answers{len(scales) + 1}" if scales else "answers")
                    scales[key] = syntax.Scale(name, domain, above=_comments(self.domain_notes(name.text, item)))
                self.origins.setdefault(id(scales[key]), []).append(("item", question.name))
                domain = syntax.Domain(choices=(syntax.Choice(scales[key].name),))
            else:
                notes = notes + self.domain_notes(item.name.text, item)
            worded = (syntax.Worded(item.name, question.wording or None),)
            inputs.append(syntax.Inputs("FIELD" if item.is_field else "ITEM", worded, domain, above=_comments(notes)))
            if at and question.part != self.items[at - 1].question.part:
                inputs[-1].above = ("", *inputs[-1].above)
            self.origins[id(inputs[-1])] = [("item", question.name)]
        return list(scales.values()), inputs

    def domain_notes(self, name: str, item: _Item) -> list[str]:
        question = item.question
        if question.elsewhere:
            example = "food, housing TICK ANY" if question.several else '0 "Never", 1 "Often"'
            return [f"Fill in the answers of {question.elsewhere}, which are not in the file, as in {example}."]
        option = self.form.read_by_label and codes_option(name, question, item.answers)
        return [
            *item.answers.notes,
            *(("For responses that give codes and no labels:", Columns(option)) if option else ()),
        ]

    def asks(self) -> list[syntax.Ask]:
        """Neighbours that share a condition and a heading share a line. With neither, there is no need for any."""
        asked = [item for item in self.items if not item.is_field]
        one_heading = len({item.question.heading for item in asked}) == 1
        asks: list[syntax.Ask] = []
        for item in asked:
            when = syntax.all_of(*item.when) if item.when else None
            say = None if one_heading else item.question.heading or None
            if asks and (asks[-1].when, asks[-1].say) == (when, say):
                asks[-1].items += (item.name,)
            else:
                asks.append(syntax.Ask((item.name,), when, say=say))
            self.origins.setdefault(id(asks[-1]), []).append(("when", item.question.name))
        return asks if any(ask.when or ask.say for ask in asks) else []

    def placeholders(self) -> list[syntax.Define]:
        """A sum for each instrument of the form, unless one of its own calculations has come over that reads it."""
        parts: dict[str, list[_Item]] = defaultdict(list)
        for item in [item for item in self.items if not item.is_field] or self.items:
            parts[item.question.part].append(item)
        calculated = {read for name, known in self.known.items() if not known.answers for read in self.reads[name]}
        order, totals = [item.name.text for item in self.items if not item.is_field], list[syntax.Define]()
        groups = {part: _summed(items) for part, items in parts.items()}
        groups = {part: members for part, members in groups.items() if members}
        groups = {part: members for part, members in groups.items() if len(members) > 1} or groups
        for part, members in groups.items():
            if not calculated.intersection(member.question.name for member in members):
                name = self.unused_name(free_name(f"{part}_total" if len(groups) > 1 else "total", self.taken))
                terms = [(member.name.text, _function(member.answers)) for member in members]
                summed = set(members)
                others = [item.name.text for item in parts[part] if item not in summed]
                totals.append(placeholder(name.text, terms, order, others, summed=True))
        if not totals and not calculated:
            terms = [(item.name.text, None) for items in parts.values() for item in items]
            totals.append(placeholder(free_name("answered", self.taken), terms, order, (), summed=False))
        return totals

    def omissions(self) -> list[str]:
        names: dict[str, list[str]] = defaultdict(list)
        for entry in self.left_out:
            names[entry.reason].append(entry.name)
        lines = _comments(
            f"Left out: {', '.join(these)}{', each' if len(these) > 1 else ','} as {reason}."
            for reason, these in names.items()
        )
        return ["", *lines] if lines else []


def _function(answers: Answers) -> str | None:
    return "POINTS" if answers.has_points else "COUNT" if answers.domain.tick_any else None


def _summed(items: list[_Item]) -> list[_Item]:
    """Every weighted item; else the most items with like codes, whatever their labels; else boxes to tick."""
    unlisted = [item for item in items if item.question.elsewhere and not item.question.several]
    if any(item.answers.weighted for item in items):
        return [item for item in items if item.answers.weighted]
    alike: dict[object, list[_Item]] = defaultdict(list)
    for item in items:
        domain = item.answers.domain
        if item.answers.number and domain.choices and not domain.tick_any:
            alike[frozenset(repr(choice.points or choice.value) for choice in domain.choices)].append(item)
        elif domain.bounds and item.question.whole:
            alike[repr(domain.bounds)].append(item)
    for item in unlisted:
        alike[item.question.elsewhere].append(item)
    return max(alike.values(), key=len, default=None) or [item for item in items if item.answers.domain.tick_any]
