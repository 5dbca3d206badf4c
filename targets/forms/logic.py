"""The lowered form, rewired to read a form's own fields and to ignore the answers that it hides.

Each question gets a state: 1 if it is shown and answered, -1 if it is shown and invalid, and otherwise 0. The terms
that read an input become the ops of the family "form", and `given` takes (default, truth, number): the number if the
truth holds, otherwise the default. For a question of ticks, `among` says whether any of its values is ticked.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from ...compiler.analysis.relevance import Relevance
from ...compiler.ir.program import Input, Program
from ...compiler.ir.terms import LARGEST, Kind, Term, Terms, rewrite
from ...compiler.lowering.lowerer import Lowering
from ...compiler.site import Stored
from .notices import warning
from .questions import Question, Text

_LONGEST_CASE = 12


class FormLogic:
    """`shown` has each question's display condition, and `outputs` each result and then the status.

    `advice` has each alert's words and condition, under the last question that it reads. `wrong` says when an answer
    is invalid, for the questions at which a host's own checks let that happen.

    Terms are made in the order of the form, so what a display condition needs has a lower index than its question.
    """

    def __init__(self, program: Program, questions: Sequence[Question]) -> None:
        lowering = Lowering(program, "general", Terms(_LONGEST_CASE), bitwise=False)
        lowering.define_all()
        relevance = Relevance(lowering, [given for q in questions for given in (q.input, *q.input.choices)])
        self.terms = Terms(_LONGEST_CASE)
        self.shown: dict[Question, Term] = {}
        self.names: dict[Term, str] = {}
        self._wired: dict[Term, Term] = {}
        self._readings: dict[Input, tuple[Term, Term]] = {}
        self.advice: dict[Question, list[tuple[Text, Term]]] = {question: [] for question in questions}
        self.wrong: dict[Question, Term] = {}
        last = {alert: q for q in questions for alert in program.alerts if q.input in alert.mentions}
        for question in questions:
            [self.shown[question]] = self._rewire([relevance.shown(question.input)])
            self.names.setdefault(self.shown[question], f"show_{question.input.name}")
            self._readings[question.input] = self._read_ticks(question) if question.ticks else self._read(question)
            if question.ticks or (question.typed and question.known):
                self.wrong[question] = self.terms.compare(self._readings[question.input][0], "=", self.terms.number(-1))
            for alert in (alert for alert in program.alerts if last.get(alert, questions[0]) is question):
                [raised] = self._rewire([lowering.truth(alert).true])
                self.advice[question].append((partial(warning, alert), raised))
        self.outputs = self._rewire(list(lowering.outputs().values()))
        for shown in self.shown.values():
            if shown.op in ("not", "compare") or shown.constant:
                self.names.pop(shown, None)
        self.names |= {self._wired[term]: name for term, name in lowering.names.items() if term in self._wired}

    @property
    def roots(self) -> list[Term]:
        raised = [term for alerts in self.advice.values() for _, term in alerts]
        return [*self.shown.values(), *raised, *self.wrong.values(), *self.outputs]

    def asks(self, question: Question) -> bool:
        """Whether any respondent would be shown it."""
        return self.shown[question] is not self.terms.false

    def _among(self, question: Question, values: Sequence[Stored]) -> Term:
        return self.terms.make("among", "truth", value=(question, *values)) if values else self.terms.false

    def _read_ticks(self, question: Question) -> tuple[Term, Term]:
        """Also reads each choice. A tick stands even beside "none of these", so that its alert is raised."""
        terms, shown = self.terms, self.shown[question]
        zero, one, invalid = terms.number(0), terms.number(1), terms.number(-1)
        some = self._among(question, [stored for stored, code, _ in question.choices if code is not None])
        declined = self._among(question, [stored for stored, code, _ in question.choices if code is None])
        nothing = self._among(question, [question.nothing])
        answered = terms.any([some, nothing])
        arms = [
            (terms.make("blank", "truth", value=question), zero),
            (declined, terms.either(answered, invalid, zero)),
            (terms.all([some, nothing]), invalid),
            (answered, one),
        ]
        state = terms.either(shown, terms.case(arms, invalid), zero)
        self.names[state] = f"{question.input.name}_state"
        for choice, code in zip(question.input.choices, question.input.domain.values(), strict=True):
            ticked = self._among(question, [stored for stored, own, _ in question.choices if own == code])
            own_state = terms.either(terms.all([shown, ticked]), one, state)
            self.names[own_state] = f"{choice.name}_state"
            self._readings[choice] = own_state, terms.either(ticked, one, zero)
        return state, zero

    def _read(self, question: Question) -> tuple[Term, Term]:
        """Its state, and its code where that is 1."""
        terms, domain = self.terms, question.input.domain
        kind: Kind = "whole" if question.whole else "real"
        convert = int if question.whole else float
        stored_for: dict[int | float | None, list[Stored]] = defaultdict(list)
        for value, code in question.known.items():
            stored_for[code].append(value)
        among = partial(self._among, question)
        blank, no_answer = terms.make("blank", "truth", value=question), among(stored_for.pop(None, []))
        code = terms.make("stored", kind, value=question, bounds=(convert(-LARGEST), convert(LARGEST)))
        if question.typed:
            ends = [] if domain.high > LARGEST else [(">=", domain.low), ("<=", domain.high)]
            tests = [terms.make(op, "truth", value=question) for op in ("numeric", "integral")[: 1 + question.whole]]
            valid = terms.all([*tests, *(terms.compare(code, sign, terms.number(convert(end))) for sign, end in ends)])
        else:
            valid = among([value for values in stored_for.values() for value in values])
            if question.blank is not None or any(values != [answer] for answer, values in stored_for.items()):
                arms = [(among(values), terms.number(convert(answer or 0))) for answer, values in stored_for.items()]
                if question.blank is not None:
                    arms.insert(0, (blank, terms.number(convert(question.blank))))
                code = terms.case(arms[:-1], arms[-1][1])
                self.names[code] = f"{question.input.name}_code"
        zero, one = terms.number(0), terms.number(1)
        arms = [(blank, zero if question.blank is None else one), (no_answer, zero), (valid, one)]
        state = terms.either(self.shown[question], terms.case(arms, terms.number(-1)), zero)
        self.names[state] = f"{question.input.name}_state"
        return state, code

    def _rewire(self, roots: list[Term]) -> list[Term]:
        rewrite(roots, self._copy, self._wired)
        return [self._wired[root] for root in roots]

    def _copy(self, term: Term, args: list[Term]) -> Term:
        terms = self.terms
        if term.op in ("given", "answered", "invalid"):
            state, code = self._readings[term.value]
            holds = terms.compare(state, "=", terms.number(-1 if term.op == "invalid" else 1))
            if term.op != "given":
                return holds
            if holds.constant:
                return code if holds.value else args[0]
            return terms.make("given", term.kind, [args[0], holds, code], bounds=(term.low, term.high))
        # With a question that is never shown, these may now fold.
        if term.op in ("and", "or", "not") or (term.op == "case" and any(test.constant for test in args[:-1:2])):
            return terms.recompute(term, args)
        # A tree's branches stay apart, as in the original: sharing them would cost a field for each.
        apart = term.op in ("case", "min", "max")
        return terms.make(term.op, term.kind, args, term.value, (term.low, term.high), unique=apart)
