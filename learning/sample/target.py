"""What is learnt: which result or sum, each row's truth, and that as classes or a number."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...compiler.analysis.sums import Sums
from ...compiler.analysis.uses import counted_as, is_alert, reading_order
from ...compiler.ir.program import Definition, Input, Program
from ...errors import InputError
from ...grammar.source import fold
from ...study import truth as truths
from ...study.answers import values_of
from ...study.bands import Bands
from ...study.scores import keyed_values, own_score
from ...study.study import Study
from ...study.truth import Truth
from ...words import some
from ..drafting.declarations import refuse_merged_labels
from ..drafting.rule_file import Outcomes
from .study_inputs import number_behind


def source_result(program: Program, result: str | None, bands: Bands | None, items: Sequence[str]) -> Definition | None:
    """The instrument's result to learn or to cut into bands. None where the bands are of a sum of other items."""
    if bands is None:
        return truths.pick_result(program, result)
    if named := [one for one in program.results if fold(one.name) == fold(result or "")]:
        return number_behind(program, named[0])
    if items:
        numbers = [one for one in program.results if truths.labels_of(one) is None]
        return next((one for one in numbers if {used.name for used in one.mentions} == set(items)), None)
    scales = [result for result, _ in Sums(program).scales() if not is_alert(result)]
    return own_score(program) or (scales[0] if len(scales) == 1 else None)


def truth_from_answers(
    study: Study, program: Program | None, source: Definition | None, bands: Bands | None, items: Sequence[Input]
) -> Truth:
    """The instrument's result `source` or bands of it, or else bands of the sum of the `items`."""
    if program and source and bands and truths.labels_of(source):
        return _bands_behind(bands, study, program, source)
    if program and source:
        return truths.truth_from_rules(program, study.recorded, source, "the instrument", bands)
    assert bands
    return _bands_of_sum(bands, study, program, items)


def _bands_behind(bands: Bands, study: Study, program: Program, decision: Definition) -> Truth:
    """For a decision on a sum that is not a SCORE."""
    sums = Sums(program).read_by(decision).sums
    if len(sums) != 1:
        raise InputError(f"--bands cuts a number, and {decision.name} is not one: name a SCORE with --result")
    [totals] = values_of(program, study.recorded, [sums[0].expression])
    return truths.banded(bands, totals, f"the sum behind {decision.name}")


def _bands_of_sum(bands: Bands, study: Study, program: Program | None, items: Sequence[Input]) -> Truth:
    if worded := [one.name for one in items if one.domain.kind == "options"]:
        raise InputError(f"--bands sums the items, but {some(worded, 5)} holds text: give its numbers with --codes")
    values = keyed_values(program, items, study.values(items)) if program else study.values(items)
    # With a blank, the band is known if the lowest and the highest answer give the same one.
    ends = [one.domain.low for one in items], [one.domain.high for one in items]
    lowest, highest = (np.where(np.isnan(values), end, values) for end in ends)
    truth = truths.banded(bands, lowest.sum(axis=1), f"the sum of {some(one.name for one in items)}")
    return replace(truth, values=np.where(truth.values == bands.classify(highest.sum(axis=1)), truth.values, -1))


def measurable_rows(
    study: Study, program: Program | None, source: Definition | None, items: Sequence[Input]
) -> np.ndarray:
    """Not those with a truth only because no answer to their blanks could change it."""
    total = Sums(program).behind(source) if program and source else None
    if source and (total is None or total.may_miss or any(map(counted_as, reading_order([source])))):
        return np.ones(len(study), dtype=bool)
    complete = ~np.isnan(study.values(total.inputs if total else items).sum(axis=1))
    return complete if complete.any() else ~complete


def coded_target(truth: Truth, task: str | None) -> tuple[np.ndarray, Outcomes]:
    if task not in (None, "classes", "number"):
        raise InputError(f"the task is classes or number, not {task}")
    if truth.classes is None:
        numbers, positions = np.unique(truth.values, return_inverse=True)
        few = len(numbers) <= truths.MOST_NUMBERED_CLASSES and not (numbers % 1).any()
        if task == "number" or (task is None and not few):
            return truth.values, None
        classes = numbers.tolist()
    elif task == "number":
        raise InputError(f"{truth.description} gives classes, not a number")
    else:
        present, positions = np.unique(truth.values, return_inverse=True)
        classes = [truth.classes[at] for at in present]
        refuse_merged_labels(classes, "the classes")
    if len(classes) > truths.MOST_CLASSES:
        raise InputError(f"{truth.description} has {len(classes):,} classes, over the limit of {truths.MOST_CLASSES}")
    return positions, classes
