"""Policies from the shortest interview to the most accurate, and the choice of one for the user's trade."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....errors import InputError
from ....evaluation.statistics.metrics import confusion
from ...priorities import Floor, margin
from .frontiers import efficient
from .induction import Chain, PlanCosts, Solution, StagePlan, Tallies
from .ordering import describe_cuts, greedy_order, polish, sharpen
from .policy import Policy
from .population import model_population
from .problem import Array, Problem
from .trade import JointPriorities, Trade

PRICES = np.concatenate([[0], np.geomspace(1e-5, 0.25, 90), [1000]])
MOST_FLOOR_STEPS = 22
FORM_WORTH = 0.05  # The recommended trade: a fifth of the full form is worth one point of error.
MOST_ROWS = 100_000
STAGES_TO_KEEP = 3
ORDERS_BY_ITEMS = 100
MOST_ITEMS = 200
MOST_CELLS = 3_000_000


class TooShort(InputError):
    def __init__(self, shortest: float) -> None:
        super().__init__(f"no interview is that short: the shortest asks {shortest:.2f} on average")


class Measured(NamedTuple):
    """The mean questions and the counts of [true, called] outcomes among the real rows."""

    questions: float
    counts: Array


@dataclass(eq=False)
class Candidate:
    """The policy at one position in the list of prices. An `exact` one never errs."""

    chain: Chain
    loss: Array
    solution: Solution
    price: int
    exact: bool

    @property
    def questions(self) -> float:
        return self.solution.questions[self.price]

    @property
    def confusion(self) -> Array:
        return self.solution.confusion[self.price]

    @property
    def problem(self) -> Problem:
        return self.chain.problem

    def risk(self, loss: Array) -> float:
        return float((self.confusion * loss).sum())

    @cached_property
    def policy(self) -> Policy:
        plan, actions = self.chain.plan, [stage[self.price] for stage in self.solution.actions]
        return Policy(self.problem, plan.order[: plan.horizon], actions).settled(plan.earliest)

    @cached_property
    def measured(self) -> Measured:
        problem = self.problem
        called, questions = self.policy.run(problem)
        return Measured(problem.mean(questions), confusion(problem.truth, called, problem.outcomes, problem.weights))


class Search:
    """Policies for a range of prices and orders, under the trade's costs and its limit on the longest interview."""

    def __init__(self, problem: Problem, trade: Trade, seed: int | None = 0, plan: StagePlan | None = None) -> None:
        """With a `plan`, no other order is tried."""
        refuse_too_large(problem)
        random = np.random.default_rng(seed)
        if len(problem.levels) > MOST_ROWS:
            problem = problem.take(random.choice(len(problem.levels), MOST_ROWS, replace=False))
        self.problem, self.trade, self.loss = problem, trade, trade.priorities.costs(problem.outcomes)
        tallies = Tallies(problem, model_population(problem, random))
        self.chains = [Chain(tallies, each) for each in ([plan] if plan else self.plans(tallies))]
        self.prices = PRICES[:1] if trade.exact or trade.fixed else PRICES
        self.candidates = [each for chain in self.chains for each in self.solve(chain, self.loss)]

    def solve(self, chain: Chain, loss: Array, settled: Sequence[Array] = ()) -> list[Candidate]:
        plan, problem, prices = chain.plan, self.problem, self.prices
        if loss is not self.loss:  # A floor's costs: many are tried, at fewer prices that keep pace with them.
            prices = np.append(prices[:-1:2], prices[-1]) * problem.mean(loss.max(axis=1)[problem.truth])
        solution = chain.solve(loss, prices, settled)
        can_be_exact = plan.hands_over or (problem.bands is not None and plan.horizon == problem.items)
        return [
            Candidate(chain, loss, solution, at, can_be_exact and not settled and price == 0)
            for at, price in enumerate(prices)
            if at == 0 or solution.questions[at] != solution.questions[at - 1]
        ]

    def plans(self, tallies: Tallies) -> list[StagePlan]:
        """An order for each of a few lengths of interview."""
        problem, trade = self.problem, self.trade
        cuts, opening = describe_cuts(problem, tallies.population), len(problem.opening)
        outside = 0 if problem.alert_needs is None else problem.alert_needs.shape[1] - problem.items
        horizon = min(problem.items, trade.limit + problem.free - outside) if trade.limit else problem.items
        hands_over = problem.judge_needs is not None
        whole = StagePlan(greedy_order(problem, cuts), horizon if trade.fixed else max(opening, 1), horizon, hands_over)
        plans = []
        if hands_over:
            plans.append(whole._replace(earliest=opening, horizon=opening))
        elif problem.bands is not None and horizon == problem.items and not trade.fixed:
            cost_of = PlanCosts(tallies, self.loss, None)
            plans.append(polish(cost_of, cuts, min(self.exact_starts(whole), key=cost_of), horizon))
        if trade.exact:
            return plans
        # Orders are cheap for a short form, where each item's place also matters most.
        count = max(4, min(10, ORDERS_BY_ITEMS // problem.items))
        lengths = [horizon] if trade.fixed else np.geomspace(min(opening + 1.5, horizon), 0.6 * horizon + 0.4, count)
        for length in lengths:
            plan = whole
            if problem.bands is None and not trade.fixed:
                # No number of answers makes such an outcome certain; a long tail of stages would only add rules.
                plan = plan._replace(
                    horizon=min(horizon, max(plan.earliest, round((1.5 if hands_over else 3) * length)))
                )
            plan = sharpen(cuts, plan, opening, length)
            rough = PRICES[1::6]
            price = rough[np.abs(Chain(tallies, plan).solve(self.loss, rough).questions - length).argmin()]
            plans.append(polish(PlanCosts(tallies, self.loss, price), cuts, plan, length))
        return list(dict.fromkeys(plans))

    def exact_starts(self, plan: StagePlan) -> list[StagePlan]:
        """Certainty comes soonest from answers near an end of their range, which need not be the informative ones."""
        problem = self.problem
        means, spans = problem.scored.mean(axis=1), np.array([points[-1] for points in problem.points])
        rest = plan.order[len(problem.opening) :]
        orders = [problem.opening + tuple(sorted(rest, key=key.__getitem__)) for key in (-means, means - spans, -spans)]
        return [plan._replace(order=order) for order in orders]

    def best(self, trade: Trade) -> Candidate:
        """The least costly policy within the limits; or, with a limit on error and none on length, the shortest."""
        best = self.least_costly(self.candidates, trade.unfloored, self.loss)
        if best and trade.priorities.floors:
            best = self.within_floors(best, trade)
        if best is None:
            raise self.why_not(trade)
        return best

    def within_floors(self, unfloored: Candidate, trade: Trade) -> Candidate | None:
        """A floor is one more cost, on the mistakes that break it, which rises until the floor holds.

        Floors and their guards must hold both in the model and among the real rows.
        """
        floors = [each.with_margin(self.problem.effective_size(each.outcomes)) for each in trade.priorities.floors]
        in_model, in_rows = (
            [*floors, *trade.priorities.guards(counts)] for counts in (unfloored.confusion, unfloored.measured.counts)
        )

        def broken(candidate: Candidate) -> Array:
            return short_of(in_model, candidate.confusion) | short_of(in_rows, candidate.measured.counts)

        def holds(candidate: Candidate) -> bool:
            return candidate.exact or not (short_of(in_model, candidate.confusion).any() or broken(candidate).any())

        misses = np.array([floor.misses(self.problem.outcomes) for floor in in_model])
        extra, found, latest = np.zeros(len(misses)), list(self.candidates), unfloored

        def attempt(extra: Array) -> Candidate | None:
            loss = self.loss + np.tensordot(extra, misses, axes=1)
            solved = [each for chain in self.chains for each in self.solve(chain, loss)]
            best = self.least_costly(solved, trade.unfloored, loss)
            found.extend([*solved, *filter(None, [best])])
            return best

        for _ in range(MOST_FLOOR_STEPS):
            if latest is None or holds(latest):
                break
            extra = np.where(broken(latest), 1.35 * extra + 0.35, extra)
            latest = attempt(extra)
        # A cost that rose early may no longer be needed, now that the others have risen.
        for at in np.repeat(np.flatnonzero(extra), 2) if np.count_nonzero(extra) > 1 else ():
            lower = np.where(np.arange(len(extra)) == at, extra / 3, extra)
            if (best := attempt(lower)) and holds(best):
                extra = lower
        return self.least_costly(found, trade, self.loss, holds)

    def least_costly(
        self, candidates: list[Candidate], trade: Trade, loss: Array, holds: Callable[[Candidate], bool] = bool
    ) -> Candidate | None:
        price = FORM_WORTH / self.problem.items
        if trade.max_error is not None and trade.questions is None:
            price = 10
        elif trade.questions is not None:
            price /= 1000
        elif trade.max_questions is not None:
            price /= 10

        def best_of(candidates: list[Candidate]) -> Candidate | None:
            ranked = sorted(candidates, key=lambda each: each.risk(loss) + price * each.questions)
            return next((each for each in ranked if self.allowed(each, trade) and holds(each)), None)

        # No estimate of a tiny error is as good as certainty, if the budget stretches to it.
        certain = [each for each in candidates if each.exact and trade.questions is not None]
        best = best_of(certain) or best_of(candidates)
        if best and trade.questions is not None and best.measured.questions < 0.97 * trade.questions and not best.exact:
            best = best_of([best, *self.between(best, candidates, trade.questions)])
        return best

    @cached_property
    def frontier(self) -> list[Candidate]:
        """Those that cost less than every shorter one."""
        points = np.array([(each.questions, each.risk(self.loss)) for each in self.candidates])
        return [self.candidates[at] for at in efficient(points)]

    def between(self, best: Candidate, candidates: list[Candidate], questions: float) -> list[Candidate]:
        """Policies for the lengths that no price gives, because one early stop takes many respondents at once.

        They keep the first stops of the policy on either side of the gap, and take the later stops at every price.
        """
        longer = [each for each in candidates if each.questions > questions and each.loss is best.loss]
        longer = [each for each in longer if each.questions < 2 * questions + 2]
        if not longer:
            return []

        def slope(candidate: Candidate) -> float:
            change = ((candidate.confusion - best.confusion) * best.loss).sum()
            return float(change / max(candidate.questions - best.questions, 1e-9))

        found = []
        for side in (best, min(longer, key=slope)):
            plan = side.chain.plan
            for stages in range(plan.earliest + 1, min(plan.earliest + STAGES_TO_KEEP, plan.horizon) + 1):
                found += self.solve(
                    side.chain, side.loss, [each[side.price] for each in side.solution.actions[:stages]]
                )
        return found

    def allowed(self, candidate: Candidate, trade: Trade) -> bool:
        """By the model, which is quick to ask, and then by the real rows. Those have the last word on length."""
        budget = np.inf if trade.questions is None else trade.questions
        return (
            candidate.questions <= 1.1 * budget + 0.2
            and (candidate.exact or self.accurate(trade, candidate.confusion))
            and candidate.measured.questions <= budget + 1e-9
            and (candidate.exact or self.accurate(trade, candidate.measured.counts))
        )

    def accurate(self, trade: Trade, counts: Array) -> bool:
        """Whether the limit on error holds with a margin for chance."""
        limit = trade.error_limit
        return limit is None or self.problem.error(counts) <= limit - margin(limit, self.size) + 1e-12

    @cached_property
    def size(self) -> float:
        return self.problem.effective_size()

    def shortest(self) -> float:
        return min(each.measured.questions for each in sorted(self.candidates, key=lambda each: each.questions)[:5])

    def why_not(self, trade: Trade) -> InputError:
        if trade.questions is not None and trade.questions < self.shortest():
            return TooShort(self.shortest())
        reason = f"no interview keeps those limits with a margin for chance on {len(self.problem.truth):,} rows"
        priorities = trade.priorities.floored if isinstance(trade.priorities, JointPriorities) else trade.priorities
        if trade.priorities.floors and (len(priorities.order) > 2 or priorities.unprotected):
            reason += f" without {priorities.guarded_against()}"
        loosest = replace(trade.unfloored, max_error=None, questions=trade.questions or np.inf)
        error = self.problem.error(self.best(loosest).measured.counts)
        return InputError(f"{reason} (the least error is about {error:.1%}): {priorities.advice()}")


def short_of(floors: Sequence[Floor], counts: Array) -> Array:
    return np.array([floor.reached(counts) < floor.share - 1e-12 for floor in floors])


def refuse_too_large(problem: Problem) -> None:
    if problem.items > MOST_ITEMS:
        raise InputError(f"the result has {problem.items} items, and shorten takes at most {MOST_ITEMS}")
    answers, span = sum(len(points) for points in problem.points), problem.span(range(problem.items))
    if answers * span * problem.outcomes > MOST_CELLS:
        raise InputError(
            f"too large to shorten: {answers:,} possible answers x a sum of up to {span:,} x {problem.outcomes} "
            f"outcomes is over the limit of {MOST_CELLS:,}"
        )
