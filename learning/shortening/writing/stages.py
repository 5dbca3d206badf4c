"""One result's policy as statements: its running sums, and a rule for each stop.

A blank must not leave a stop unknown, or the result would be unknown too, however much more was asked. So where the
full form takes blanks, a stop is for those who have answered enough of its items, which `answered3 >= 2` tests.
Elsewhere a stop must hold with every blank at its lowest answer (`least3`) and at its highest (`most3`).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal

from ....grammar import syntax
from ...drafting.declarations import literal, plus, times
from ..form.summands import Blanks, KeyedItem
from ..search.policy import Policy, Reliance, Stop

FRESH_SUM_EVERY = 40  # Each sum names the one before, and names may nest only so deep.

# The last stage decides for all ("sum"), leaves some to the full form's rules ("both"), or is those rules ("full").
Ending = Literal["sum", "both", "full"]


@dataclass(frozen=True)
class WrittenHint:
    """The stops are on `weight * sum + name`, and `start` is the least that the name can be."""

    name: syntax.Name
    weight: int
    start: Fraction


@dataclass(eq=False)
class Stages:
    """`namer` gives a free name like the one wanted. With `spelt_out`, no stop is left for later rules to imply.

    `countable` says that the language can count a blank as a value in every term.
    """

    policy: Policy
    summands: Sequence[KeyedItem]
    namer: Callable[[str], str]
    ending: Ending = "sum"
    blanks: Blanks = field(default_factory=Blanks)
    hint: WrittenHint | None = None
    spelt_out: bool = False
    countable: bool = False

    @cached_property
    def order(self) -> list[KeyedItem]:
        """Fields come first, and the items that everybody is asked are in the full form's order."""
        items, first = self.policy.order[self.hinted :], self.policy.first_stop - self.hinted
        opening = sorted(items[:first], key=lambda item: (self.summands[item].input.is_item, item))
        return [self.summands[item] for item in (*opening, *items[first:])]

    @property
    def hinted(self) -> int:
        """A hint takes the policy's first stage."""
        return int(self.hint is not None)

    @property
    def bounded(self) -> bool:
        return self.ending != "sum" and not self.blanks.most and self.countable

    @property
    def guarded(self) -> bool:
        return not self.bounded and (self.ending != "sum" or self.blanks.most > 0)

    @cached_property
    def stops(self) -> dict[int, list[Stop]]:
        """By the number of terms in their sum."""
        reliance: Reliance = "plain" if not self.guarded else "certain" if self.ending == "both" else "guarded"
        stops: dict[int, list[Stop]] = {}
        for stop in self.policy.stops("nothing" if self.spelt_out else reliance):
            stops.setdefault(stop.stage - self.hinted, []).append(stop)
        if self.ending == "full" and not self.policy.hands_over:
            del stops[len(self.order)]
        return stops

    def name(self, kind: str, terms: int) -> syntax.Name:
        return syntax.Name(self.namer(f"{kind}{sum(each.input.declared.is_item for each in self.order[:terms])}"))

    def decides_all(self, terms: int) -> bool:
        return self.ending == "sum" and terms == len(self.order)

    def may_miss(self, terms: int) -> int:
        if self.decides_all(terms):
            return self.blanks.last(terms, len(self.summands))
        # With every item asked, the full form's own rules deal with blanks.
        return 0 if terms == len(self.summands) else self.blanks.early(terms)

    def paragraphs(self) -> dict[str, dict[int, syntax.Define]]:
        """Each series of LET lines by the stages that read them, under its comment."""
        if self.bounded:
            return {
                "Running sums, in the order of asking, with a blank as the lowest answer.": self.bound("least", 0),
                "The same with a blank as the highest answer.": self.bound("most", -1),
            }
        return {"Running sums, in the order of asking.": self.sums(), "A stop needs enough answers.": self.counts()}

    def series(
        self, kind: str, stages: Iterable[int], added: Callable[[int, int], list[syntax.Expression]]
    ) -> dict[int, syntax.Define]:
        """A LET for each stage, which is the one before and what is `added` between the two."""
        lets = {}
        for before, terms in pairwise([0, *stages]):
            fills_blanks = kind == "sum" and (self.may_miss(before) or self.may_miss(terms))
            chained = len(lets) % FRESH_SUM_EVERY and not fills_blanks
            total = [self.name(kind, before), *added(before, terms)] if chained else added(0, terms)
            lets[terms] = syntax.Define("LET", self.name(kind, terms), plus(total))
        return lets

    def bound(self, kind: str, end: int) -> dict[int, syntax.Define]:
        """Only for the stages whose stops read it."""
        ranges = [(low, low + each.unit * each.points[-1]) for low, each in zip(self.starts, self.order, strict=True)]

        def added(start: int, stop: int) -> list[syntax.Expression]:
            runs = [
                (ends[end], [self.terms[at] for at in run])
                for ends, run in groupby(range(start, stop), ranges.__getitem__)
            ]
            return [Blanks(len(run), stand_in).total(run, len(run)) for stand_in, run in runs]

        read = [terms for terms, stops in self.stops.items() if any(self.sides(stop)[end] for stop in stops)]
        return self.series(kind, read, added)

    def sides(self, stop: Stop) -> tuple[bool, bool]:
        """Whether a stop has a lower and an upper limit."""
        return stop.low > 0, stop.low == 0 or stop.high < len(self.policy.actions[stop.stage]) - 1

    def sums(self) -> dict[int, syntax.Define]:
        def added(start: int, stop: int) -> list[syntax.Expression]:
            terms, most = self.terms[start:stop], self.may_miss(stop)
            return [self.blanks.total(terms, most)] if most else terms

        return self.series("sum", self.stops, added)

    def counts(self) -> dict[int, syntax.Define]:
        """How many of each sum's terms were answered."""
        names = tuple(syntax.Name(summand.input.declared.name) for summand in self.order)
        guarded = [terms for terms in self.stops if self.guarded and not self.decides_all(terms)]
        return self.series("answered", guarded, lambda start, stop: [syntax.Call("ANSWERED", names[start:stop])])

    def conditions(self, terms: int) -> list[syntax.Expression | None]:
        """One for each stop of a stage. None stands for ELSE."""
        stops = self.stops[terms]
        if not self.decides_all(terms):
            return [syntax.all_of(self.within(terms, stop), *self.guard(terms)) for stop in stops]
        # A prorated sum may fall between two bands. With every item in it, it takes the lower, as `total < 10` does.
        whole = self.may_miss(terms) and terms == len(self.summands)
        operator, beyond = ("<", 1) if whole else ("<=", 0)
        total = self.name("sum", terms)
        return [*(syntax.Compare(total, operator, self.value(terms, stop.high + beyond)) for stop in stops[:-1]), None]

    def settled(self, terms: int) -> syntax.Expression:
        """That some stop of this stage holds."""
        return syntax.all_of(
            syntax.any_of(*(self.within(terms, stop) for stop in self.stops[terms])), *self.guard(terms)
        )

    def rules(self, outcomes: Sequence[syntax.Value]) -> list[syntax.Rule]:
        pairs = [
            pair for terms, stops in self.stops.items() for pair in zip(self.conditions(terms), stops, strict=True)
        ]
        return [
            syntax.Rule(condition, outcomes[stop.outcome], at > 0 or condition is None)
            for at, (condition, stop) in enumerate(pairs)
        ]

    def guard(self, terms: int) -> list[syntax.Expression]:
        if not self.guarded:
            return []
        most = self.may_miss(terms)
        return [syntax.Compare(self.name("answered", terms), ">=" if most else "=", syntax.number(terms - most))]

    def given(self, name: syntax.Name) -> list[syntax.Statement]:
        """Defines `name`: that a stop or the full form's rules give an outcome. No blank leaves it unknown."""
        count, last = len(self.summands), self.order if self.ending == "sum" else self.summands
        stages = [terms for terms in self.stops if terms < len(last)]
        early = [syntax.Define("LET", self.name("stop", terms), self.settled(terms)) for terms in stages]
        answered = syntax.Call("ANSWERED", tuple(syntax.Name(each.input.name) for each in last))
        enough = syntax.Compare(answered, ">=", syntax.number(len(last) - self.blanks.last(len(last), count)))
        return [*early, syntax.Define("LET", name, syntax.any_of(*(each.name for each in early), enough))]

    def within(self, terms: int, stop: Stop) -> syntax.Expression:
        low, high, (floored, capped) = self.value(terms, stop.low), self.value(terms, stop.high), self.sides(stop)
        if self.bounded:
            above = [syntax.Compare(self.index("least", terms), ">=", low)] if floored else []
            return syntax.all_of(*above, *([syntax.Compare(self.index("most", terms), "<=", high)] if capped else []))
        total = self.index("sum", terms)
        if stop.low == stop.high:
            return syntax.Compare(total, "=", low)
        if not floored:
            return syntax.Compare(total, "<=", high)
        return syntax.Between(total, low, high) if capped else syntax.Compare(total, ">=", low)

    def index(self, kind: str, terms: int) -> syntax.Expression:
        total = self.name(kind, terms)
        return plus([times(self.hint.weight, total), self.hint.name]) if self.hint else total

    def value(self, terms: int, points: int) -> syntax.Number:
        """A policy's running sum in the units that are written."""
        start = sum(self.starts[:terms])
        if self.hint:
            start = self.hint.weight * start + self.hint.start
        return literal(float(start + points * self.order[0].unit))

    @cached_property
    def starts(self) -> list[Fraction]:
        return [summand.written()[1] for summand in self.order]

    @cached_property
    def terms(self) -> list[syntax.Expression]:
        return [summand.written()[0] for summand in self.order]
