"""The file as plain data, which the runtime walks to choose a question or to explain a result.

Every input, condition and name is a part. `facts` runs beside the parts and says what is known of each, as lowered
terms, so the runtime computes nothing of the language itself. runtime/interview.py describes the parts.
"""

from typing import Any

from ...grammar import syntax
from ...grammar.printer import print_expression, print_rule
from ..ir.program import (
    Comparison,
    Conditional,
    Constant,
    Decision,
    Definition,
    Estimate,
    Expression,
    Formula,
    Input,
    IsMissing,
    Logic,
    LookUp,
    Operation,
    Program,
    Rule,
    operands,
    parts,
)
from ..ir.terms import Term, Terms
from .ensembles import Ensemble, is_if
from .lowerer import Lowering
from .ranges import Truth


class Plan:
    """`results` and `asked_for` are positions among the `parts`."""

    def __init__(self, program: Program, terms: Terms) -> None:
        self.program, self.terms = program, terms
        self.lowering = Lowering(program, "interview", terms, lookups=True)
        self.lowering.define_all()
        self.parts: list[dict[str, Any]] = []
        self.facts: list[Term] = []
        self._position: dict[Expression, int] = {}
        self._printed: dict[tuple[Expression, str, bool], str] = {}
        for given in program.inputs:
            position = self._input(given)
            self._position[given] = self._position[given.declared] if given.tick else position
        for definition in program.definitions:
            if not (definition in self.lowering.held and is_if(definition)):
                self._position[definition] = self._definition(definition)
        self.results = [self._result(result) for result in program.results]
        self.asked_for: list[int] = []
        of_result = dict(zip(program.results, self.results, strict=True))
        for member in program.members:
            self.asked_for += [self._position[item] for ask in member.asks for item in ask.items]
            self.asked_for += [of_result[result] for result in member.results]

    def _add(self, kind: str, fact: Term, **fields: Any) -> int:
        self.parts.append({"part": len(self.parts), "kind": kind, **fields})
        self.facts.append(fact)
        return len(self.parts) - 1

    def _settled(self, definition: Definition) -> Term:
        return self._flag(self.lowering.settled(definition))

    def _flag(self, settled: Term) -> Term:
        return self.terms.either(settled, self.terms.flag(True), self.terms.null)

    def _input(self, given: Input) -> int:
        reading = self.lowering.reading(given)
        fact = self.lowering.verdict(Truth(reading.missing.false, reading.pending))
        if given.tick:
            return self._add("tick", self.terms.null, name=given.name)
        options: dict[str, Any] = {"options": given.domain.labels} if given.domain.kind == "options" else {}
        if given.choices:
            options = {"ticks": [given.domain.answer(code) for code in given.domain.values()]}
        return self._add("item" if given.is_item else "field", fact, name=given.name, **options)

    def _expression(self, expression: Expression) -> int:
        if isinstance(expression, Constant):
            return self._add("number", self.terms.null, of=[])
        if expression not in self._position:
            for part in parts(expression):
                if part not in self._position and not isinstance(part, Constant) and part not in self.lowering.held:
                    self._position[part] = self._part(part)
        return self._position[expression]

    def _places(self, operand: Expression | Ensemble) -> list[int]:
        """An ensemble's tables are parts like any other, and all its IFs are one part."""
        if not isinstance(operand, Ensemble):
            return [] if isinstance(operand, Constant) else [self._position[operand]]
        places = [at for table in operand.members[: operand.tables] for at in self._places(table)]
        if operand.asked:
            awaited = self.terms.make("trees awaited", "trait", [self.lowering.trees_range(operand)], operand)
            places.append(
                self._add("trees", self.terms.null, of=operand.asked, choice=self._add("choice", awaited, of=[]))
            )
        return places

    def _part(self, part: Expression) -> int:
        inner = [at for operand in self.lowering.long_sums.get(part, operands(part)) for at in self._places(operand)]
        match part:
            case Comparison() | IsMissing() | Logic():
                return self._add("condition", self.lowering.verdict(self.lowering.truth(part)), of=inner)
            case Operation():
                return self._add("number", self.terms.null, of=inner)
            case LookUp():
                return self._add(
                    "number", self._flag(self.lowering.arithmetic.settled(self.lowering.number(part))), of=inner
                )
            case Conditional():
                arms = [None if isinstance(each, Constant) else self._position[each] for each in operands(part)]
                return self._add("if", self.terms.null, of=inner, arms=arms)
        raise TypeError(part)

    def _definition(self, definition: Definition) -> int:
        match definition:
            case Formula(only_if=None):
                return self._expression(definition.expression)
            case Formula(only_if=condition) if condition:
                only_if, value = self._expression(condition), self._expression(definition.expression)
                fact = (
                    self.lowering.verdict(self.lowering.truth(definition))
                    if definition.is_condition
                    else self.terms.null
                )
                return self._add("withheld", fact, name=definition.name, of=[only_if, value], only_if=only_if)
            case Decision():
                fields: dict[str, Any] = {"only_if": self._expression(definition.only_if)} if definition.only_if else {}
                if definition.says:
                    outcomes = definition.scored
                    fields["say"] = [[outcomes[position], text] for position, text in definition.says.items()]
                rules = [self._rule(rule) for rule in definition.rules]
                return self._add("decide", self._settled(definition), name=definition.name, **fields, rules=rules)
            case Estimate():
                trait = definition.trait
                choice = self._add("choice", self.lowering.next_of(trait), of=[])
                items = [self._position[item.input] for item in trait.items]
                fields = {"of": items, "choice": choice, "trait": self.program.traits.index(trait)}
                return self._add("trait", self._settled(definition), name=definition.name, **fields)
        raise TypeError(definition)

    def _rule(self, rule: Rule) -> dict[str, Any]:
        condition, written = rule.condition, rule.written.condition
        if condition is None or written is None:
            texts = []
        elif isinstance(written, syntax.Logic) and written.operator == "AND":
            texts = [
                self._words(*pair, joined=True) for pair in zip(operands(condition), written.operands, strict=True)
            ]
        else:
            texts = [self._words(condition, written, joined=False)]
        return {"line": rule.line, "else": rule.otherwise, "if": texts, "then": print_expression(rule.written.outcome)}

    def _words(self, condition: Expression, written: syntax.Expression, joined: bool) -> str:
        """The words by which a rule names a condition. A tree's rules share most, so each is printed once."""
        key = (condition, self.program.source.text[written.span.start : written.span.end], joined)
        if key not in self._printed:
            text = print_expression(written)
            text = self._printed[key] = f"({text})" if joined and isinstance(written, syntax.Logic) else text
            known = self.parts[self._expression(condition)].setdefault("written", [])
            if text not in known:
                known.append(text)
        return self._printed[key]

    def _result(self, result: Definition) -> int:
        if not isinstance(result, Formula):
            return self._position[result]
        line = self.program.source.line(result.written.span.start)
        fields = {"of": [self._position[result]], "line": line, "text": print_rule(result.written)}
        if result.say is not None:
            fields["say"] = [[True, result.say]]
        return self._add("formula", self._settled(result), name=result.name, **fields)
