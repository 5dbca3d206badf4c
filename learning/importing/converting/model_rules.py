"""A model's scores as statements: a table or a LET for each term, their sums, and the results."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from ....compiler.lowering.ensembles import FEWEST_MEMBERS
from ....grammar import limits, syntax
from ....grammar.source import fold
from ...drafting.declarations import answer_value, comment, free_name, literal, outcome_text, outcome_value
from ...drafting.rule_file import Draft, Outcomes
from ...trees.nodes import Region, TreeNode
from ...trees.tree_rules import condition
from .reading import Reading
from .terms import Score, Scores, Slope, inputs_of

_MEANING = {"logistic": "log_odds", "votes": "votes"}


def _call(function: str, *arguments: syntax.Expression) -> syntax.Call:
    return syntax.Call(function, arguments)


def _joined(operator: str, *operands: syntax.Expression) -> syntax.Arithmetic:
    return syntax.Arithmetic(operands, (operator,) * (len(operands) - 1))


def probability_name(outcome: str | float) -> str:
    return f"p_{outcome_text(outcome)}"


class Results(NamedTuple):
    """What the file is to give, and the names that it has besides."""

    name: str
    classes: Outcomes
    probabilities: bool
    taken: list[str]


class Writer:
    """`used` gathers the positions of the inputs that the statements read."""

    def __init__(self, reading: Reading, results: Results, places: int) -> None:
        self.reading, self.inputs, self.places = reading, reading.inputs, places
        self.result, self.classes, self.probabilities, others = results
        chances = map(probability_name, self.classes or ())
        self.taken = {self.result, *others, *(each.name for each in self.inputs), *chances}
        options = (each.domain for each in self.inputs if each.domain.kind == "options")
        labels = (label for domain in options for label in domain.labels if label)
        # No new name may spell a label, which would then need quotes.
        self._avoided = {fold(name) for name in (*self.taken, *labels, *map(outcome_text, self.classes or ()))}
        self.statements: list[syntax.Statement] = []
        self.used: set[int] = set()
        self._conditions: dict[tuple[int, Region], syntax.Expression] = {}
        self._rows = 0

    def draft(self) -> Draft:
        return Draft(self.statements, [self.inputs[position].name for position in sorted(self.used)])

    def _name(self, wish: str) -> syntax.Name:
        name = free_name(wish, self._avoided) if fold(wish) in self._avoided else wish
        self._avoided.add(fold(name))
        return syntax.Name(name)

    def _let(self, wish: str, value: syntax.Expression, about: str = "", spaced: bool = True) -> syntax.Name:
        name = self._name(wish)
        self.statements.append(syntax.Define("LET", name, value, above=(*[""] * spaced, *comment(about))))
        return name

    def _number(self, units: float) -> syntax.Number:
        return syntax.number(format(Decimal(int(units)).scaleb(-self.places).normalize(), "f"))

    def _input(self, position: int) -> syntax.Name:
        self.used.add(position)
        return syntax.Name(self.inputs[position].name)

    def any_answer(self, first: Sequence[int]) -> syntax.Expression | None:
        """That the form is not blank. A model that takes blanks has a result if any of its items is answered."""
        counted = [position for position, each in enumerate(self.inputs) if each.is_item] or range(len(self.inputs))
        needed = self.used.union(first)
        if needed.isdisjoint(self.reading.follows):
            counted = [position for position in counted if position in needed] or sorted(needed)
        ordered = dict.fromkeys(position for position in (*first, *counted) if position in counted)
        if not ordered:
            return None
        answered = syntax.Compare(_call("ANSWERED", *map(self._input, ordered)), ">=", syntax.number(1))
        return self._let("any_answer", answered, "A form with no answer at all gets no result.")

    def conditional(self, node: TreeNode) -> syntax.Expression:
        if not node.branches:
            return self._number(node.value)
        self.used.add(node.feature)
        branches = sorted(node.branches, key=lambda branch: not branch[0].no_values)
        conditions = []
        for at, (region, _) in enumerate(branches[:-1]):
            # The branches above have taken the lower answers, and perhaps the blank.
            blank_ahead = any(later.missing for later, _ in branches[at:])
            key = node.feature, region._replace(low=-float("inf"), missing=region.missing if blank_ahead else None)
            if key not in self._conditions:
                test = condition({key[0]: key[1]}, self.inputs, self.taken)
                self._conditions[key] = test or syntax.IsMissing(self._input(node.feature), negated=True)
            conditions.append(self._conditions[key])
        *values, last = (self.conditional(child) for _, child in branches)
        if isinstance(last, syntax.Conditional):
            return syntax.Conditional((*conditions, *last.conditions), (*values, *last.values))
        return syntax.Conditional(tuple(conditions), (*values, last))

    def _is_table(self, positions: Sequence[int]) -> bool:
        """A table has no row for a blank, and needs two long decimals for each stretch of a real number."""
        plain = (self.inputs[at].domain.kind != "real" and at not in self.reading.follows for at in positions)
        return all(plain) and self._rows < limits.RULES // 2

    def _keys(self, position: int, region: Region) -> Iterator[syntax.Key]:
        domain = self.inputs[position].domain
        if region.codes is not None or domain.kind == "options":
            codes = (code for code in domain.values() if region.codes is None or code in region.codes)
            yield from (syntax.Key("=", (answer_value(domain, code, self.taken),)) for code in codes)
            return
        low, high = max(region.low, domain.low), min(region.high - 1, domain.high)
        yield syntax.Key("=", (literal(low),)) if low == high else syntax.Key("..", (literal(low), literal(high)))

    def _cells(self, positions: Sequence[int], node: TreeNode) -> Iterator[tuple[tuple[syntax.Key, ...], float]]:
        if not positions:
            yield (), node.value
            return
        for region, child in node.branches if node.feature == positions[0] else [(Region(), node)]:
            for key in self._keys(positions[0], region):
                yield from (((key, *keys), value) for keys, value in self._cells(positions[1:], child))

    def _chart(self, root: TreeNode, suffix: str) -> syntax.Name:
        positions = inputs_of(root)
        wish = "_".join([*(self.inputs[position].name for position in positions), "points"]) + suffix
        if not self._is_table(positions):
            return self._let(wish, self.conditional(root))
        name, cells = self._name(wish), list(self._cells(positions, root))
        heading = syntax.Table("LET", (syntax.Worded(name),), tuple(map(self._input, positions)), above=("",))
        self.statements += [heading, *(syntax.Row(keys, (self._number(value),)) for keys, value in cells)]
        self._rows += len(cells)
        return name

    def _slope(self, slope: Slope, suffix: str) -> syntax.Name:
        given, is_real = self._input(slope.position), self.inputs[slope.position].domain.kind == "real"
        weight = literal(slope.weight) if is_real else self._number(round(slope.weight * 10**self.places))
        value: syntax.Expression = _joined("*", weight, given)
        if slope.blank is not None:
            if_blank = self._number(round(slope.blank * 10**self.places))
            value = syntax.Conditional((syntax.IsMissing(given),), (if_blank, value))
        return self._let(f"{given.text}_points{suffix}", value, spaced=False)

    def _terms(self, score: Score, order: Sequence[int], suffix: str) -> tuple[list[syntax.Expression], list[int]]:
        """A score's terms, tables first, and the items in the order in which its charts read them."""
        rank = {position: at for at, position in enumerate(order)}

        def place(term: TreeNode | Slope) -> tuple[bool, int]:
            positions = (term.position,) if isinstance(term, Slope) else inputs_of(term)
            return not (score.slopes or self._is_table(positions)), max(rank.get(each, len(rank)) for each in positions)

        terms: list[syntax.Expression] = [self._let(f"base{suffix}", self._number(score.base))] if score.base else []
        read = []
        for term in sorted([*score.charts.values(), *score.slopes], key=place):
            terms.append(self._slope(term, suffix) if isinstance(term, Slope) else self._chart(term, suffix))
            read += [term.position] if isinstance(term, Slope) else inputs_of(term)
        terms += [self._let(f"tree_{at}{suffix}", self.conditional(tree)) for at, tree in enumerate(score.trees, 1)]
        return terms, [position for position, _ in groupby(read) if position in rank]

    def write(self, scores: Scores, order: Sequence[int]) -> Draft:
        fitted, classes = self.reading.fitted, self.classes
        suffixes = [f"_{outcome_text(each)}" for each in classes] if classes and len(scores.each) > 1 else [""]
        written = [self._terms(score, order, suffix) for score, suffix in zip(scores.each, suffixes, strict=True)]
        trees = sum(len(score.trees) for score in scores.each)
        # A few trees ask their own paths, which is shorter than any one order.
        in_order = trees < FEWEST_MEMBERS if trees else all(read == list(order) for _, read in written)
        first: list[syntax.Expression] = []
        if len(order) > 1 and not in_order:
            about = "This adds nothing. It has the items asked in this order, which settles the result soonest."
            answered = _call("ANSWERED", *map(self._input, order))
            first.append(self._let("question_order", _joined("*", syntax.number(0), answered), about))
        stem = _MEANING.get(fitted.link, "total")
        sums = [
            self._let(stem + suffix, _call("SUM", *first, *terms) if terms else syntax.number(0), self._about(suffix))
            for (terms, _), suffix in zip(written, suffixes, strict=True)
        ]
        only_if = self.any_answer(order)
        if classes is None:
            self.score(self.result, self._output(sums[0]), only_if, spaced=True)
            return self.draft()
        self._decide(sums, scores, only_if)
        for at, outcome in enumerate(classes if self.probabilities else ()):
            self.score(probability_name(outcome), self._probability(at, sums), only_if, spaced=not at)
        return self.draft()

    def _about(self, suffix: str) -> str:
        if not self.classes or suffix:
            return ""
        last, fitted = outcome_text(self.classes[-1]), self.reading.fitted
        votes = f"Each of {fitted.divisor} trees votes with the share of {last} in its leaf."
        return {"logistic": f"The log odds of {last}.", "votes": votes}.get(fitted.link, "")

    def score(self, name: str, value: syntax.Expression, only_if: syntax.Expression | None, spaced: bool) -> None:
        self.statements.append(syntax.Define("SCORE", syntax.Name(name), value, only_if=only_if, above=("",) * spaced))

    def _output(self, total: syntax.Expression) -> syntax.Expression:
        fitted = self.reading.fitted
        if fitted.link in ("exp", "logistic"):
            return _call(fitted.link.upper(), total)
        return total if fitted.divisor == 1 else _joined("/", total, syntax.number(fitted.divisor))

    def _probability(self, at: int, sums: Sequence[syntax.Name]) -> syntax.Expression:
        fitted, one = self.reading.fitted, syntax.number(1)
        if fitted.link == "softmax":
            others = (_call("EXP", _joined("-", other, sums[at])) for other in sums if other is not sums[at])
            return _joined("/", one, _joined("+", one, *others))
        if len(self.classes or ()) != 2 or at:
            return self._output(sums[at if len(sums) > 1 else 0])
        if fitted.link == "logistic":
            return self._output(syntax.Negate(sums[0]))
        return _joined("-", one, self._output(sums[0]))

    def _decide(self, sums: Sequence[syntax.Name], scores: Scores, only_if: syntax.Expression | None) -> None:
        fitted, outcomes = self.reading.fitted, [outcome_value(each, self.taken) for each in self.classes or ()]
        above = ("",)
        if len(outcomes) == 2:
            rules = [syntax.Rule(self._second_class(sums[0]), outcomes[1]), syntax.Rule(None, outcomes[0], True)]
        else:
            slack = [self._number(fitted.divisor)] if fitted.link == "votes" and scores.rounded else []
            about_slack = " The small addition allows for rounded leaves." if slack else ""
            above += comment(f"A tie goes to the earlier class.{about_slack}")
            rules = []
            for at, own in enumerate(sums):
                raised = _joined("+", own, *slack) if slack else own
                ahead = [syntax.Compare(raised, ">=", other) for other in sums[at + 1 :]]
                rules.append(syntax.Rule(syntax.all_of(*ahead) if ahead else None, outcomes[at], bool(at) or not ahead))
        heading = syntax.Decide(syntax.Name(self.result), tuple(outcomes), only_if=only_if, above=above)
        self.statements += [heading, *rules]

    def _second_class(self, total: syntax.Name) -> syntax.Expression:
        fitted = self.reading.fitted
        if fitted.threshold is None:
            middle = fitted.divisor / 2 if fitted.link == "votes" else 0
            return syntax.Compare(total, ">=" if fitted.tie_goes_to_second else ">", literal(middle))
        value, position, raw = fitted.threshold
        limit = Decimal(repr(value)) if position else Decimal(0 if raw else 1) - Decimal(repr(value))
        left = total if raw or fitted.link == "votes" else _call("LOGISTIC", total)
        return syntax.Compare(left, ">=" if position else ">", literal(float(limit * fitted.divisor)))
