"""What an interview already knows of a result from its other scales.

Somebody found severely depressed is likely to be anxious too, so the same answers to three anxiety items call for a
higher band. A hint adds up the ranks of the bands decided so far and the first answer to each scale still to come. The
result then stops on `weight * running sum + hint`, and whoever never stops is handed to its own rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .induction import StagePlan
from .problem import Array, Hint, HintSource, Problem

MOST_WEIGHT = 12
MOST_HINT = 31
MOST_STATES = 1500


def band_sources(problem: Problem, called: Array) -> list[HintSource]:
    """Both ways round, since two scales may run in opposite directions."""
    ranks = np.zeros(problem.outcomes, dtype=int)
    ranks[problem.ranking] = np.arange(len(problem.ranking))
    return [HintSource(problem.result, None, tuple(way.tolist()), way[called]) for way in (ranks, ranks.max() - ranks)]


def item_source(problem: Problem, item: int) -> HintSource:
    return HintSource(problem.result, item, tuple(problem.points[item].tolist()), problem.scored[item])


def find_hint(problem: Problem, asked: Sequence[int], sources: Sequence[HintSource]) -> Hint | None:
    """The sources that predict the total beyond the sum of the items `asked`, and that sum's worth beside them."""
    total, running, root = problem.scored.sum(axis=0), problem.scored[list(asked)].sum(axis=0), np.sqrt(problem.weights)

    def worth(values: Array) -> float:
        slopes = np.linalg.lstsq(np.column_stack([root, running * root, values * root]), total * root)[0]
        return float(slopes[2] / slopes[1]) if slopes[1] > 0 else 0.0

    chosen: list[HintSource] = []
    for source in sources:
        if worth(source.values) * MOST_WEIGHT > 1 and sum(max(each.ranks) for each in (*chosen, source)) <= MOST_HINT:
            chosen.append(source)
    together = worth(np.sum([source.values for source in chosen], axis=0)) if chosen else 0
    if together * MOST_WEIGHT < 1:
        return None
    weight = max(round(1 / together), 1)
    return Hint(chosen, weight) if weight * problem.span(range(problem.items)) <= MOST_STATES else None


def with_hint(problem: Problem, plan: StagePlan, hint: Hint) -> tuple[Problem, StagePlan]:
    """The hint as one more field, after the items. The problem must have bands, and no field or skip logic."""
    bands, count = problem.bands, problem.items
    assert bands is not None
    values = np.sum([source.values for source in hint.sources], axis=0)
    needs = np.zeros(problem.levels.shape, dtype=bool) if problem.alert_needs is None else problem.alert_needs
    needs = np.insert(needs, count, False, axis=1)
    opening: tuple[int, ...] = (count, *plan.order[: plan.earliest])
    hinted = replace(
        problem,
        points=[
            *(hint.weight * points for points in problem.points),
            np.arange(sum(max(each.ranks) for each in hint.sources) + 1),
        ],
        levels=np.column_stack([problem.levels, values]).astype(np.int8),
        bands=None,
        judge=lambda levels, _: bands[problem.score(levels[:, :count]).sum(axis=0)],
        opening=opening,
        free=1,
        alert_needs=needs,
        judge_needs=needs | (np.arange(len(needs.T)) < count),
        names=(*problem.names[:count], "", *problem.names[count:]),
        hint=hint,
    )
    return hinted, StagePlan((count, *plan.order), len(opening), count, hands_over=True)
