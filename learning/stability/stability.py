"""`stability`: which rules keep coming back when trees are grown on many resamples (Faro, Tejada and Al-Delaimy)."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from itertools import product
from typing import Any, Unpack

import numpy as np

from ...errors import InputError, refuse_unknown_keywords
from ...grammar.limits import collector_paused
from ...study.provenance import training_notes
from ...words import percent
from ..drafting.rule_file import names_in
from ..learner import require
from ..methods import make_learner, method_name, settings_in
from ..sample.dataset import Dataset, predictor_names, read_dataset
from ..sample.study_inputs import Names
from ..training import TrainOptions, write_rules
from ..trees.nodes import TreeNode
from ..trees.tree_rules import draft_tree
from .findings import GridPoint, Importance, Stability
from .resampling import Measured, Resampler
from .tally import Tally

MOST_TREES = 1_000_000
RESAMPLES_A_TASK = 10
# A counted tree takes about a millisecond, and any other some fifty times as long.
TREES_WORTH_PROCESSES = 20_000


def stability(
    data: Any,
    *,
    resamples: int = 100,
    predictors: Sequence[Names] = (),
    holdout: float = 0.3,
    method: str = "cart",
    select: bool = False,
    max_items: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    title: str | None = None,
    advance: Callable[[int], object] | None = None,
    **options: Unpack[TrainOptions],
) -> Stability:
    """Takes the options of `train`. A setting may be a list, and every combination is grown on every resample.

    Each of `predictors` is a set of columns to grow trees on, in which the word `items` stands for all the items.
    CART's depth is chosen by cross-validation, unless `prune` says otherwise.
    """
    refuse_unknown_keywords(stability, options, TrainOptions.__annotations__)
    require("resamples", resamples, 1)
    require("seed", seed, 0)
    require("jobs", jobs, 1, optional=True)
    given = settings_in(options)
    if method_name(method) == "cart":
        given.setdefault("prune", "depth")
    lists = [
        [value] if name == "cv" or np.isscalar(value) else list(dict.fromkeys(value)) for name, value in given.items()
    ]
    grid = [dict(zip(given, values, strict=True)) for values in product(*lists)]
    predictors = [predictors] if isinstance(predictors, str) else predictors
    dataset = read_dataset(data, predictors, blanks=True, **options)
    sets = [_features(dataset, wanted) for wanted in predictors] or [range(len(dataset.sample.inputs))]
    sample, trees = dataset.sample, resamples * len(grid) * len(sets)
    if sample.classes is None:
        raise InputError("stability counts rules for classes, and the label is a number: use --bands or --task classes")
    if trees > MOST_TREES:
        raise InputError(f"that is {trees:,} trees, over the limit of {MOST_TREES:,}: use fewer resamples or settings")
    learners = [make_learner(method, False, seed, select, max_items, **settings) for settings in grid]
    resampler = Resampler(sample, learners, sets, holdout, seed, dataset.measurable)
    step = RESAMPLES_A_TASK * (5 if resampler.counted else 1)
    tasks = [range(resamples)[start : start + step] for start in range(0, resamples, step)]
    slow = trees * (1 if resampler.counted else 50) >= TREES_WORTH_PROCESSES
    batches = _batches(resampler, tasks, jobs or (None if slow else 1))
    tally = Tally()
    # Counted trees make no cycles, and looking for some among their many nodes would take a fifth of the time.
    with collector_paused() if resampler.counted else nullcontext():
        for batch in batches:
            tally.add(batch)
            if advance:
                advance(len(batch))

    names, cells = [one.name for one in sample.inputs], list(product(sets, grid))
    offered = np.array([[at in features for at in range(len(names))] for features, _ in cells]).sum(axis=0) * resamples
    importance = [
        Importance(name, gain / count, used / count)
        for name, gain, used, count in zip(names, *tally.importance.tolist(), offered.tolist(), strict=True)
        if count
    ]
    commonest = max(tally.roots, key=tally.trees.count)
    root, times, accuracy = tally.roots[commonest], tally.trees.count(commonest), tally.trees.spreads(commonest)[0]
    notes = [
        f"The most frequent of {trees:,} trees grown to predict {dataset.target}: it came {times:,} times.",
        f"Its mean accuracy on the {holdout * 100:g}% of rows held out was {percent(accuracy.mean)}. "
        f"The figures beside each rule are from all {len(sample):,} rows.",
    ]
    draft = draft_tree(
        _recounted(root, dataset), sample.inputs, sample.classes, dataset.result, names_in(dataset.instrument)
    )
    notes += [dataset.study.design.summary(), *training_notes(dataset.study, draft.used)]
    return Stability(
        trees,
        resamples,
        len(sample),
        dataset.study.dropped,
        tally.stable_rules(dataset, trees),
        sorted(importance, key=lambda one: -one.gain),
        [
            GridPoint([names[at] for at in features], settings, *tally.cells.spreads(cell))
            for cell, (features, settings) in enumerate(cells)
        ],
        write_rules(draft, dataset, title or "Most frequent tree", notes),
        times,
        accuracy,
        dataset,
    )


def _batches(resampler: Resampler, tasks: Sequence[range], jobs: int | None) -> Iterable[Any]:
    """With no number of `jobs`, on every core."""
    if jobs == 1:
        return (_run(resampler, task) for task in tasks)
    from joblib import Parallel, cpu_count, delayed

    parallel = Parallel(min(jobs or cpu_count(), len(tasks)), return_as="generator")
    return parallel(delayed(_run)(resampler, task) for task in tasks)


def _run(resampler: Resampler, numbers: Iterable[int]) -> list[list[Measured]]:
    return [resampler.run(number) for number in numbers]


def _features(dataset: Dataset, wanted: Names) -> list[int]:
    items = [one.name for one in dataset.sample.inputs if one.is_item]
    names = predictor_names(dataset.study.table, dataset.instrument, items, wanted)
    return [at for at, one in enumerate(dataset.sample.inputs) if one.name in names]


def _recounted(root: TreeNode, dataset: Dataset) -> TreeNode:
    sample = dataset.sample
    for node, rows in root.route(sample.values):
        counts = sample.class_weights(rows)
        node.rows, node.error, node.counts = counts.sum().item(), (counts.sum() - counts[int(node.value)]).item(), None
    return root
