"""One budget of questions, shared among several results."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, permutations

import numpy as np

from ....errors import InputError
from .frontiers import efficient_sums
from .hints import band_sources, find_hint, item_source, with_hint
from .one_result import Candidate, Search, TooShort
from .policy import Policy
from .problem import Array, HintSource, Problem
from .trade import Trade

SECOND_ATTEMPTS = 3
MOST_SEQUENCES = 6
LEAST_GAIN = 0.02  # Hints make a file harder to read, so they must cut its error by this share.


class SharedSearch:
    """A search for each result. All have the same rows. Only the `hintable` ones may give or take hints."""

    def __init__(self, problems: Sequence[Problem], trades: Sequence[Trade], seed: int, hintable: bool = False) -> None:
        self.searches = [Search(replace(each, result=at), trades[at], seed) for at, each in enumerate(problems)]
        self.trades, self.seed = list(trades), seed
        limited = any(
            trade.limit or trade.exact or trade.max_error is not None or trade.priorities.floors for trade in trades
        )
        self.hintable = hintable and not limited and len(problems) > 1

    def choose(self, questions: float | None) -> list[Candidate]:
        """In the order of asking, within this mean number of questions in all."""
        chosen = self.unhinted(questions, self.trades)
        if not self.hintable:
            return chosen
        hinted = HintSearch(self, chosen, questions or length(chosen)).run()
        return hinted if hinted and self.cost(hinted) < (1 - LEAST_GAIN) * self.cost(chosen) else chosen

    def unhinted(self, questions: float | None, trades: Sequence[Trade]) -> list[Candidate]:
        if questions is None or len(trades) == 1:
            return [self.best(at, trade, questions) for at, trade in enumerate(trades)]
        chosen = self.shared_out(questions, trades)
        # What is left over goes to each result in turn. This is also where floors come in.
        for at, trade in enumerate(trades):
            chosen[at] = self.best(at, trade, chosen[at].measured.questions)
        for at, trade in enumerate(trades):
            if (spare := questions - length(chosen)) > 0.01 * questions:
                longer = [*chosen[:at], self.best(at, trade, chosen[at].measured.questions + spare), *chosen[at + 1 :]]
                chosen = longer if length(longer) <= questions else chosen
        return chosen

    def best(self, result: int, trade: Trade, questions: float | None) -> Candidate:
        return self.searches[result].best(replace(trade, questions=questions))

    def shared_out(self, questions: float, trades: Sequence[Trade]) -> list[Candidate]:
        """The least costly of the efficient combinations that fits, counting once an item that two results ask."""
        options = []
        for search, trade in zip(self.searches, trades, strict=True):
            trade = replace(trade.unfloored, questions=None)
            allowed = [each for each in search.frontier if search.allowed(each, trade)]
            options.append(allowed or [search.best(trade)])
        combinations = self.combinations(options)
        fitting = bisect_right(combinations, questions, key=length)
        if not fitting:
            shortest = length(combinations[0])
            if any(trade.max_error is not None for trade in trades):
                raise InputError(f"keeping each result within --max-error takes {shortest:.2f} questions: loosen one")
            raise TooShort(shortest)
        return combinations[fitting - 1]

    def combinations(self, options: Sequence[Sequence[Candidate]]) -> list[list[Candidate]]:
        """One of each list of options, from the shortest combination up, for as long as each costs less."""
        points = (np.array([(each.measured.questions, self.cost([each])) for each in own]) for own in options)
        return [[own[at] for own, at in zip(options, places, strict=True)] for places in efficient_sums(points)[0]]

    def cost(self, choices: Sequence[Candidate]) -> float:
        """Half by the model and half by the real rows: the one is smooth, and the other true."""
        cost = 0.0
        for choice in choices:
            counts, loss = choice.measured.counts, self.searches[choice.problem.result].loss
            cost += float(((choice.confusion + counts / counts.sum()) * loss).sum())
        return cost / 2

    def extent(self, trades: Sequence[Trade]) -> tuple[float, float]:
        """The mean questions of the shortest interview, and of the most accurate."""
        shortest = [self.best(at, trade, self.searches[at].shortest()) for at, trade in enumerate(trades)]
        return length(shortest), length([self.best(at, trade, np.inf) for at, trade in enumerate(trades)])


class HintSearch:
    """Each result in turn, given the policies before it. It keeps the order of items that it had without hints.

    A result's share of the questions depends on how the later ones will do, which depends on its policy in turn. So
    their `outlook` is taken from an earlier attempt.
    """

    def __init__(self, shared: SharedSearch, unhinted: list[Candidate], questions: float) -> None:
        self.shared, self.unhinted, self.questions = shared, unhinted, questions
        self.known: dict[tuple[int, tuple[Candidate, ...]], Search] = {}
        self.counted_twice = separate_lengths(unhinted) - length(unhinted)

    def run(self) -> list[Candidate] | None:
        """Several orders of the results are tried, and the best few again with their own outlook."""
        sequences = islice(permutations(range(len(self.unhinted))), MOST_SEQUENCES)
        outlook = dict(enumerate(self.shared.searches))
        attempts = list(filter(None, (self.attempt(sequence, outlook) for sequence in sequences)))
        for chosen in sorted(attempts, key=self.shared.cost)[:SECOND_ATTEMPTS]:
            sequence = [each.problem.result for each in chosen]
            outlook = {result: self.hinted(result, tuple(chosen[:at])) for at, result in enumerate(sequence)}
            attempts += filter(None, [self.attempt(sequence, outlook)])
        return min(attempts, key=self.shared.cost, default=None)

    def attempt(self, sequence: Sequence[int], outlook: Mapping[int, Search]) -> list[Candidate] | None:
        chosen: list[Candidate] = []
        for at, result in enumerate(sequence):
            search = self.hinted(result, tuple(chosen))
            room = self.questions + self.counted_twice - separate_lengths(chosen)
            if later := [outlook[each].frontier for each in sequence[at + 1 :]]:
                combinations = self.shared.combinations([search.frontier, *later])
                best = next((each[0] for each in reversed(combinations) if separate_lengths(each) <= room), None)
            else:
                best = search.least_costly(search.candidates, replace(search.trade, questions=room), search.loss)
            if best is None:
                return None
            chosen.append(best)
        return chosen if length(chosen) <= self.questions + 1e-9 else None

    def hinted(self, result: int, earlier: tuple[Candidate, ...]) -> Search:
        """A result's search under its hint."""
        if (result, earlier) not in self.known:
            own = self.unhinted[result]
            problem, plan = own.problem, own.chain.plan
            usually_asked = plan.order[: max(round(1.1 * own.questions), 1)]
            if hint := find_hint(problem, usually_asked, self.sources(result, earlier)):
                problem, plan = with_hint(problem, plan, hint)
            self.known[result, earlier] = Search(problem, self.shared.trades[result], self.shared.seed, plan)
        return self.known[result, earlier]

    def sources(self, result: int, earlier: Sequence[Candidate]) -> list[HintSource]:
        sources, decided = [], {result}
        for choice in earlier:
            called, _ = choice.policy.run(choice.problem)
            sources += band_sources(self.unhinted[choice.problem.result].problem, called)
            decided.add(choice.problem.result)
        later = [choice for at, choice in enumerate(self.unhinted) if at not in decided]
        return sources + [item_source(choice.problem, choice.policy.order[0]) for choice in later]


def separate_lengths(choices: Sequence[Candidate]) -> float:
    return sum(choice.measured.questions for choice in choices)


def length(choices: Sequence[Candidate]) -> float:
    """The mean questions of the whole interview, among the training rows."""
    if len(choices) == 1:
        return choices[0].measured.questions
    return choices[0].problem.mean(together([(choice.policy, choice.problem) for choice in choices]))


def together(policies: Sequence[tuple[Policy, Problem]]) -> Array:
    """Each respondent's number of questions. No item is asked twice."""
    asked = {}
    for policy, problem in policies:
        for name, column in zip(problem.names, policy.interviews(problem)[1].T, strict=True):
            asked[name] = column | asked.get(name, False)
    return np.sum(list(asked.values()), axis=0)
