"""Respondents drawn from a rule file's traits."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from ...compiler.ir.program import Program, Trait, TraitItem
from ...errors import InputError, did_you_mean
from ...grammar.source import fold
from ...rules import RulesLike, as_rules
from .likelihood import Floats

if TYPE_CHECKING:
    import pyarrow

MAX_CELLS = 100_000_000


def find_trait(program: Program, name: str | None, option: str) -> Trait:
    """The named trait, or the only one. `option` is how the user would choose."""
    names = [trait.name for trait in program.traits]
    if not names:
        raise InputError("the rule file has no TRAIT: make one with `rulescore calibrate`")
    if name is None and len(names) > 1:
        raise InputError(f"the rule file has the traits {', '.join(names)}: choose one with {option}")
    for trait in program.traits:
        if name is None or fold(trait.name) == fold(name):
            return trait
    raise InputError(f"there is no trait {name}; {did_you_mean(name or '', names) or 'it has ' + ', '.join(names)}")


def simulate(
    rules: RulesLike,
    rows: int = 1000,
    *,
    trait: str | None = None,
    mean: float | None = None,
    sd: float | None = None,
    correlation: float = 0.0,
    blank: float = 0.0,
    seed: int = 0,
) -> pyarrow.Table:
    """An `id`, every input of the file, and `true_NAME` for each trait. An input that no trait models is blank.

    Levels come from each trait's prior, unless `mean` or `sd` says otherwise. `blank` is the share of answers left out.
    """
    import pyarrow as pa

    program = as_rules(rules).program
    traits = program.traits if program.traits and trait is None else [find_trait(program, trait, "--trait")]
    most = MAX_CELLS // max(len(program.inputs), 10)
    if not 1 <= rows <= most:
        raise InputError(f"--rows must be from 1 to {most:,} for this file")
    if not (abs(mean or 0) <= 1e6 and 0 <= (sd or 0) <= 1e6):
        raise InputError("--mean must be a number within a million of 0, and --sd from 0 to a million")
    if not (0 <= blank < 1 and 0 <= correlation <= 1):
        raise InputError("--blank must be from 0 to under 1, and --correlation from 0 to 1")
    name, times = Counter(item.input.name for trait in traits for item in trait.items).most_common(1)[0]
    if times > 1:
        raise InputError(f"{name} is in more than one trait: choose which to draw from with --trait")
    random = np.random.default_rng(seed)
    columns: dict[str, Any] = {given.name: pa.nulls(rows, pa.int64()) for given in program.inputs if not given.tick}
    common = random.standard_normal(rows) * correlation**0.5
    for drawn in traits:
        standard = common + random.standard_normal(rows) * (1 - correlation) ** 0.5
        levels = (drawn.prior_mean if mean is None else mean) + (drawn.prior_sd if sd is None else sd) * standard
        factors = {group: random.standard_normal(rows) for group in dict.fromkeys(item.group for item in drawn.items)}
        for item in drawn.items:
            domain = item.input.domain
            answers = pa.array([domain.answer(code) for code in sorted(domain.values())])
            categories = _draw(drawn.model, item, levels, factors[item.group], random)
            columns[item.input.name] = answers.take(pa.array(categories, mask=random.random(rows) < blank))
        columns[_free_name(f"true_{drawn.name}", columns)] = levels.round(6)
    return pa.table({_free_name("id", columns): np.arange(1, rows + 1), **columns})


def _draw(model: str, item: TraitItem, levels: Floats, factor: Floats, random: np.random.Generator) -> np.ndarray:
    logits = item.slope * (levels - np.array(item.thresholds)[:, None])
    if model == "GRADED":
        return (logits + item.group_slope * factor > random.logistic(size=len(levels))).sum(axis=0)
    # The largest of the log-odds plus Gumbel noise falls in each category with its probability.
    logs = np.vstack([np.zeros(len(levels)), logits.cumsum(axis=0)])
    return (logs + random.gumbel(size=logs.shape)).argmax(axis=0)


def _free_name(name: str, taken: dict[str, Any]) -> str:
    return _free_name(f"{name}_", taken) if fold(name) in map(fold, taken) else name
