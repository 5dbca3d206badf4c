"""A published table of item parameters, one item a row, as mirt, PROsetta and most papers lay it out."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...compiler.ir.program import Domain, Input, Trait, TraitItem
from ...errors import InputError
from ...grammar.source import fold
from ...grammar.syntax import NOWHERE
from ...responses.columns import read_column, read_numbers
from ...responses.formats.reading import read_table
from ...responses.table import Table
from ...words import some
from ..sample.study_inputs import choose
from .fitting import thresholds_of
from .likelihood import Floats

_NAMES = ("item", "itemid", "itemname", "name", "id", "variable", "")
_WORDINGS = ("wording", "text", "itemtext", "stem", "question")


def read_parameters(
    source: Any,
    model: str,
    name: str,
    wanted: Sequence[str],
    inputs_for: Callable[[list[Input]], list[Input]],
    **options: Any,
) -> Trait:
    """`inputs_for` is given each item with codes from 0, and returns the inputs as the rule file will declare them."""
    table = read_table(source, **options)
    sheet = _Sheet(read_table(table, missing=[*table.options.missing, "NA", "NaN", "n/a", "-", "."]), wanted)
    graded = model in ("graded", "bifactor")
    slopes, groups, group_slopes = sheet.slopes(model)
    steps = sheet.thresholds(graded, slopes)
    wordings = sheet.texts(_WORDINGS) or [None] * len(steps)
    plain = [
        Input(item, Domain("whole", 0, len(thresholds)), wording, True, NOWHERE)
        for item, thresholds, wording in zip(sheet.items, steps, wordings, strict=True)
    ]
    items = list(map(TraitItem, inputs_for(plain), slopes.tolist(), steps, groups, group_slopes.tolist()))
    variance, sd = sheet.constant("latentvar|latentvariance|variance"), sheet.constant("priorsd|latentsd")
    if sd is None:
        sd = 1.0 if variance is None else round(max(variance, 0) ** 0.5, 6)
    mean = sheet.constant("priormean|latentmean") or 0.0
    return Trait(name, NOWHERE, "GRADED" if graded else "PARTIAL CREDIT", items, mean, sd)


class _Sheet:
    """The wanted rows. A header is matched without its case, spaces, dots, dashes and underscores."""

    def __init__(self, table: Table, wanted: Sequence[str]) -> None:
        self.table = table
        self.keys = {name: re.sub(r"[\s._-]", "", name).casefold() for name in table.names}
        if not len(table):
            raise self.fault("has no rows of parameters" + (" that --where takes" if table.left_out else ""))
        names = self.texts(_NAMES)
        if names is None or not all(names):
            raise self.fault("needs a column `item` with a name in every row")
        self.items = [str(name) for name in names]
        if twice := [item for item, rows in Counter(map(fold, self.items)).items() if rows > 1]:
            raise self.fault(f"has more than one row for {some(twice)}: choose the rows with --where")
        if wanted:
            chosen = choose(self.items, wanted, f"the list of items in {table.name}")
            self.table, self.items = table.take([self.items.index(item) for item in chosen]), chosen
        if not wanted and len(set(self.texts(["scale"]) or ())) > 1:
            raise self.fault("holds several scales: choose one with --items or --where")
        for pattern, usual in (("c|g|guess|guessing", 0), ("u", 1)):
            if (np.nan_to_num(self.numbers(pattern), nan=usual) != usual).any():
                raise self.fault("has guessing or ceiling parameters, which a TRAIT cannot state")

    def fault(self, message: str) -> InputError:
        return InputError(f"{self.table.name} {message}")

    def texts(self, keys: Sequence[str]) -> list[str | None] | None:
        for key in keys:
            for name, found in self.keys.items():
                if found == key:
                    return read_column(self.table, name).texts().tolist()
        return None

    def numbers(self, pattern: str) -> Floats:
        """The columns that fit, in the order of the numbers that end their names."""
        names = [name for name, key in self.keys.items() if re.fullmatch(pattern, key)]
        names.sort(key=lambda name: int(re.sub(r"\D", "", name) or 0))
        if len({re.sub(r"\D", "", name) for name in names}) < len(names) or (
            len({re.sub(r"\d", "", self.keys[name]) for name in names}) > 1
        ):
            raise self.fault(f"has columns that could mean the same ({some(names)}): keep one set")
        ends = [int(re.sub(r"\D", "", name) or 0) for name in names]
        if ends and ends[-1] - ends[0] >= len(ends):
            raise self.fault(f"skips a number in its columns {some(names)}")
        return read_numbers(self.table, names, item=False)

    def constant(self, pattern: str) -> float | None:
        values = self.numbers(pattern)
        values = np.unique(values[~np.isnan(values)])
        if len(values) > 1:
            raise self.fault("holds several scales, each with its own prior: choose one with --items or --where")
        return float(values[0]) if len(values) else None

    def slopes(self, model: str) -> tuple[Floats, list[str | None], Floats]:
        """Each item's slope, group and group slope."""
        slopes = self.numbers("a1?|slope|discrimination")
        if not slopes.size and model == "rasch":
            slopes = np.ones((len(self.items), 1))
        if not slopes.size or np.isnan(slopes).any() or not slopes.all():
            raise self.fault("needs a column `slope` or `a` with a number other than 0 in every row")
        if model == "rasch" and np.ptp(np.abs(slopes)):
            raise self.fault("has slopes that differ, so it is not a Rasch model: use --model gpcm or graded")
        others = np.nan_to_num(self.numbers(r"a(?:[2-9]|[1-9]\d+)|groupslope"))
        if others.any() != (model == "bifactor"):
            has = "has group slopes: use --model bifactor"
            raise self.fault(has if others.any() else "has no group slopes: add `group` and `group_slope`, or a2, a3")
        if (many := (others != 0).sum(axis=1) > 1).any():
            raise self.fault(f"puts {self.items[many.argmax()]} in two groups, and a bifactor model allows one")
        names = self.texts(["group"]) if "groupslope" in self.keys.values() else None
        if "groupslope" in self.keys.values() and others.any() and not (names and all(np.array(names)[others.any(1)])):
            raise self.fault("needs a `group` in every row that has a group slope")
        names = names or [f"group{np.abs(row).argmax() + 1}" if row.any() else "" for row in others]
        groups = [name if row.any() else None for name, row in zip(names, others, strict=True)]
        return slopes[:, 0], groups, others.sum(axis=1)

    def thresholds(self, graded: bool, slopes: Floats) -> list[tuple[float, ...]]:
        # A table may give a lone `b` or `d` for its yes/no items, beside numbered ones for the rest.
        levels = self._steps("b|cb|threshold|step|difficulty")
        intercepts = self._steps("d|intercept")
        if bool(levels.size) == bool(intercepts.size):
            raise self.fault("needs either thresholds (b1, b2, ...) or intercepts (d1, d2, ...), and not both")
        if intercepts.size and not graded and not {"d0", "intercept1"} & set(self.keys.values()):
            raise self.fault("has d1, d2, ..., which could be steps or intercepts: rename them step1 or intercept1")
        steps = []
        for item, row, slope in zip(self.items, levels if levels.size else intercepts, slopes.tolist(), strict=True):
            given = row[~np.isnan(row)].tolist()
            if not given or np.isnan(row[: len(given)]).any():
                raise self.fault(f"lacks a threshold of {item}: only its last ones may be blank")
            steps.append(tuple(given if levels.size else (round(at, 8) for at in thresholds_of(graded, slope, given))))
        for item, given, stated in zip(self.items, steps, self.numbers("ncat").ravel(), strict=False):
            if stated == stated and stated != len(given) + 1:
                raise self.fault(f"says that {item} has {stated:g} categories, but gives {len(given)} thresholds")
        return steps

    def _steps(self, stems: str) -> Floats:
        lone, numbered = self.numbers(stems), self.numbers(rf"(?:{stems})[1-9]\d*")
        if not lone.size or not numbered.size:
            return numbered if numbered.size else lone
        if (~np.isnan(lone[:, 0]) & ~np.isnan(numbered[:, 0])).any():
            raise self.fault("gives a location and steps from it: add the location to each step and remove it")
        return np.column_stack([np.fmax(lone[:, 0], numbered[:, 0]), numbered[:, 1:]])
