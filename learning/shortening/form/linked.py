"""Results that would contradict each other if each stopped by itself.

Those that cut one sum get one set of stops, each of which gives outcomes that go together on the full form. One whose
rules read another result follows that one, and has no stops.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ....compiler.analysis.uses import definitions_used
from ....compiler.ir.program import Definition, Input, mentions, parts
from ....errors import InputError
from ....responses.answers import Answers
from ....words import some
from ...drafting.withholding import OnlyIf
from ..search.problem import Array
from .summands import Blanks, running_sum
from .target import Target, tabulate

MOST_JOINT_OUTCOMES = 120


@dataclass(frozen=True, eq=False, kw_only=True)
class JointTarget(Target):
    """Its outcomes are all the combinations of its members' outcomes. Its sum is the first member's."""

    joined: list[Target]

    @property
    def members(self) -> list[Target]:
        return self.joined

    def combined(self, outcomes: Sequence[Array]) -> Array:
        """From each member's outcomes, with -1 for none."""
        joint = np.ravel_multi_index(tuple(outcomes), [len(each.outcomes) for each in self.joined], mode="clip")
        return np.where(np.min(outcomes, axis=0) < 0, -1, joint)

    def truth(self, answers: Answers) -> Array:
        return self.combined([replace(each, program=self.program).truth(answers) for each in self.joined])


def scales_of(targets: Sequence[Target]) -> list[Target]:
    """The results, with those that read the same sum joined."""
    if len(targets) == 1:
        return list(targets)
    groups: list[list[Target]] = []
    keys = {target: sum_key(target) for target in targets}
    for target in sorted(targets, key=lambda each: -len(each.summed)):
        for group in groups:
            if keys[target] and keys[target] == keys[group[0]] and set(target.summed) <= set(group[0].summed):
                group.append(target)
                break
        else:
            groups.append([target])
    groups.sort(key=lambda group: min(map(targets.index, group)))
    return [scale for group in groups for scale in joined(group)]


def sum_key(target: Target) -> frozenset[object] | None:
    """What is alike in two sums that fix each other, whichever way they run."""
    own = running_sum(target.program, target.result)
    if len(own.summands) < 2 and not own.single:
        return None
    terms = [(each, *answer) for each in own.summands for answer in zip(each.codes, each.points, strict=True)]
    rising = frozenset((each.input, code, points) for each, code, points in terms)
    return frozenset([rising, frozenset((each.input, code, each.points[-1] - points) for each, code, points in terms)])


def joined(group: list[Target]) -> list[Target]:
    """Scores have no stops to share."""
    scores = [each.name for each in group if not each.outcomes]
    if len(group) == 1 or len(scores) == len(group):
        return group
    names = [each.name for each in group if each.outcomes]
    if scores:
        raise InputError(
            f"{some(names)} could contradict the estimate of {scores[0]}, which rests on the same sum: "
            f"leave out --result {scores[0]}, or write those rules on {scores[0]}"
        )
    if math.prod(len(each.outcomes) for each in group) > MOST_JOINT_OUTCOMES:
        raise InputError(f"{some(names)} cut one sum, and over {MOST_JOINT_OUTCOMES} ways together: leave one out")
    first = group[0]
    joint = JointTarget(
        first.summands,
        listed=all(each.listed for each in group),
        blanks=first.blanks if all(each.blanks == first.blanks for each in group) else Blanks(),
        program=first.program,
        result=first.result,
        name=first.name,
        outcomes=[" and ".join(texts) for texts in product(*(each.outcome_texts for each in group))],
        joined=group,
    )
    return [replace(joint, bands=tabulate(joint)) if all(each.bands is not None for each in group) else joint]


class Follower(NamedTuple):
    """A DECIDE that reads the results in `leaders`, and beside them `needs`. Of its ONLY IF it keeps `conditions`."""

    target: Target
    leaders: list[str]
    conditions: list[OnlyIf]
    needs: list[Definition | Input]

    @property
    def inputs(self) -> set[Input]:
        return set[Input]().union(*map(mentions, self.needs))


def followers_among(targets: Sequence[Target]) -> list[Follower]:
    """In the file's order, in which each comes after those that it reads."""
    results, found = {target.result for target in targets}, []
    for target in targets if len(targets) > 1 else ():
        if not target.outcomes:
            continue
        conditions = [each for each in target.whom_for if each.owner is target.result]
        rules = [each for each in target.own_needs if each is not target.result.only_if]
        named = parts(*rules, *(each.expression for each in conditions))
        needs = [each for each in named if isinstance(each, Definition | Input) and each not in results]
        leaders = [each.name for each in targets if each.result in named]
        for between in needs:
            if behind := sorted(each.name for each in definitions_used([between]) & results):
                raise InputError(
                    f"{target.name} reads {behind[0]} through {between.name}, and could contradict it in a short form: "
                    f"leave out --result {target.name}, or have its rules name {behind[0]} itself"
                )
        if leaders:
            found.append(Follower(target, leaders, conditions, needs))
    return sorted(found, key=lambda each: each.target.program.definitions.index(each.target.result))
