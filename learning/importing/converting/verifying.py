"""Runs an imported file against its model: on the training rows, on both sides of every cut, and on random rows."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....compiler.ir.program import Domain, Program
from ....errors import InputError
from ....responses.answers import Answers
from ....responses.scoring.results import score_answers
from ...trees.nodes import ANYTHING, Region, TreeNode
from ..libraries.fitted import narrowed
from ..libraries.models import SavedModel, predictions
from ..libraries.pipelines import layers
from ..libraries.sklearn_models import is_single_tree
from ..model_table import ModelTable
from .model_rules import Results, probability_name
from .reading import Reading

TOLERANCE = 1e-6
_RANDOM_ROWS = 200


def random_rows(reading: Reading) -> np.ndarray:
    """Rows of the inputs' codes, with some blanks where the model takes them."""
    dice, training, columns = np.random.default_rng(0), reading.training, []
    for position, given in enumerate(reading.inputs):
        if reading.is_listed(position):
            pool = np.array(given.domain.values(), float)
        elif training is None or not len(pool := training[np.isfinite(training[:, position]), position]):
            pool = np.array([_answer_in(Region(low=each), given.domain) for each in range(-3, 9)], float)
        columns.append(pool[dice.integers(0, len(pool), _RANDOM_ROWS)])
        if position in reading.follows:
            columns[-1][dice.random(_RANDOM_ROWS) < 0.1] = np.nan
    return np.column_stack(columns) if columns else np.empty((_RANDOM_ROWS, 0))


def _answer_in(region: Region, domain: Domain, highest: bool = False) -> float:
    """The answer at one end of a region."""
    if domain.kind == "real":
        answer = math.nextafter(region.high, -math.inf) if highest else region.low
        return min(max(answer, domain.low, -1e38), domain.high, 1e38)
    answer = math.ceil(min(region.high, domain.high + 1)) - 1 if highest else math.ceil(max(region.low, domain.low))
    while domain.low < answer < domain.high and not domain.holds(answer):
        answer += -1 if highest else 1
    return min(max(answer, domain.low), domain.high)


def _edges(region: Region, own: Region, domain: Domain) -> list[float]:
    """The answers of a region that lie beside a cut of its `own` fork, or each one that it lists, and its blank."""
    if region.no_values or region.codes is not None:
        answers = sorted(region.codes or ())
    else:
        ends = [highest for highest in (False, True) if math.isfinite(own.high if highest else own.low)]
        ends = ends or [region.low == -math.inf and domain.kind != "real"]
        answers = [_answer_in(region, domain, highest) for highest in ends]
        answers = [0.0 if abs(answer) == 1e38 and region.low <= 0 < region.high else answer for answer in answers]
    return [*answers, *[math.nan] * bool(region.missing)]


def _rows_at_cuts(reading: Reading, grown: Sequence[TreeNode], starts: np.ndarray) -> Iterator[list[float]]:
    """For each branch of each fork, rows that reach the fork and only just take that branch."""
    known: dict[tuple[int, Region, Region], tuple[Region, list[float]]] = {}
    for at, root in enumerate(grown):
        pending: list[tuple[TreeNode, list[float], dict[int, Region]]] = [(root, starts[at % len(starts)].tolist(), {})]
        while pending:
            node, row, path = pending.pop()
            position, so_far = node.feature, path.get(node.feature, ANYTHING)
            for own, child in node.branches:
                if (key := (position, so_far, own)) not in known:
                    region = so_far.meet(own).fitted(reading.inputs[position].domain)
                    known[key] = region, _edges(region, own, reading.inputs[position].domain)
                region, answers = known[key]
                rows = [[*row[:position], answer, *row[position + 1 :]] for answer in answers]
                yield from rows
                if child.branches:
                    pending.append((child, rows[0], {**path, position: region}))


@dataclass
class Verifier:
    model: Any
    table: ModelTable
    reading: Reading
    results: Results
    program: Program

    def __post_init__(self) -> None:
        self.steps, _, last = layers(self.model)
        self.fitted, self.exact = self.reading.fitted, is_single_tree(last)  # Then only a probability may differ.

    def verify(self, grown: Sequence[TreeNode], made_up: np.ndarray) -> None:
        if self.reading.training is not None:
            as_given = self.table.given if self.fitted.blank_untold is None else None
            self._check(self.reading.training, "training rows", as_given)
        probes = np.array([*made_up.tolist(), *_rows_at_cuts(self.reading, grown, made_up)])
        self._check(probes, "rows made up to lie beside its cuts")

    def _check(self, codes: np.ndarray, where: str, as_given: Any = None) -> None:
        """Raises if the file differs on rows of codes. `as_given` has them as the user does."""
        kept = self._comparable(codes)
        if not kept.all():
            codes, as_given = codes[kept], None if as_given is None else as_given[kept]
        if not len(codes):
            return
        fitted, classes, program = self.fitted, self.results.classes, self.program
        # A tree's code for complete rows takes a third of the time to make.
        is_complete = self.exact and not self.reading.follows and not program.asks and not program.alerts
        answers = Answers(self.reading.inputs, np.asfortranarray(codes))
        found = score_answers(program, answers, "complete" if is_complete else "general")
        expected, chances = self._expected(codes, as_given)
        ours, tolerance = found[self.results.name], 0 if self.exact else self._tolerance()
        if classes is None:
            wrong = ~(np.abs(ours.values - expected) <= tolerance * np.maximum(1, np.abs(expected)))
            wrong &= np.isfinite(expected)
        else:
            labels = list(ours.labels or ())
            values = [(labels.index(each) if each in labels else -1) if labels else each for each in classes]
            wrong = ours.values != np.array(values)[expected]
            if wrong.any() and tolerance:
                wrong[wrong] = fitted.decided(fitted.scores(self.reading.features_of(codes[wrong])))[1] > tolerance
            for outcome, chance in zip(classes, () if chances is None else chances.T, strict=False):
                wrong |= ~(np.abs(found[probability_name(outcome)].values - chance) <= max(tolerance, TOLERANCE))
        if wrong.any():
            raise InputError(
                f"the rules differ from the model on {wrong.sum():,} of {len(wrong):,} {where}, so they were not "
                "written. Check that the table is the one that the model was fitted on, with its categories as they "
                "were then. Otherwise the model does something that cannot be exported: try --distill"
            )

    def _comparable(self, codes: np.ndarray) -> Any:
        """Leaves out a row that is invalid, that has a blank which the model would guess at, or that has no answer."""
        reading, blank = self.reading, np.isnan(codes)
        guessed = [position for position in range(len(reading.inputs)) if position not in reading.follows]
        items = [position for position, each in enumerate(reading.inputs) if each.is_item] or slice(None)
        return ~(np.isinf(codes).any(axis=1) | blank[:, guessed].any(axis=1) | blank[:, items].all(axis=1))

    def _tolerance(self) -> float:
        """XGBoost rounds its running total to 32 bits after each tree, so it strays from the exact sum by itself."""
        if not self.fitted.adds_in_32_bits:
            return TOLERANCE
        size = self.fitted.size if self.results.classes is None else 1
        return TOLERANCE + 2**-23 * math.sqrt(len(self.fitted.trees) + 1) * size

    def _expected(self, codes: np.ndarray, as_given: Any) -> tuple[np.ndarray, np.ndarray | None]:
        fitted, probabilities = self.fitted, self.results.probabilities
        if isinstance(self.model, SavedModel):
            scores = fitted.scores(self.reading.features_of(codes))
            if fitted.classes is None:
                return fitted.outputs(scores)[:, 0], None
            return fitted.decided(scores)[0], fitted.outputs(scores) if probabilities else None
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # About column names, and about unknown categories.
                rows = self._rows(codes) if as_given is None else as_given
                if self.exact and not self.steps and hasattr(rows, "iloc"):  # A tree takes an array far sooner.
                    rows = rows.to_numpy(float, na_value=np.nan)
                return predictions(self.model, rows, fitted, probabilities)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            reason = (str(error).splitlines() or [type(error).__name__])[0]
            raise InputError(f"the rules could not be checked, as the model would not predict: {reason}") from None

    def _rows(self, codes: np.ndarray) -> Any:
        """Rows of codes as the model takes them. With no steps before it, a scikit-learn model needs no frame."""
        reading, fitted, narrow = self.reading, self.fitted, self.table.narrow
        columns = [self._column(codes, source) for source in range(len(self.table.stored))]
        columns = [column.astype(np.float32) if at in narrow else column for at, column in enumerate(columns)]
        if not (self.table.own if self.steps else fitted.names or fitted.categories):
            return np.column_stack(columns)
        frame = self.table.as_frame(columns)
        for at, categories in fitted.categories.items():
            if not (feature := reading.features[at]).takes_blank and reading.categories[feature.source] is categories:
                name = frame.columns[feature.source]
                frame[name] = frame[name].astype(object).astype("category").cat.set_categories(categories)
        return frame

    def _column(self, codes: np.ndarray, source: int) -> np.ndarray:
        reading, categories = self.reading, self.reading.categories.get(source)
        if (position := reading.position_of.get(source)) is None:  # It is dropped, so any value that is accepted does.
            return np.full(len(codes), categories[0], object) if categories else np.zeros(len(codes))
        column = codes[:, position]
        if categories is not None:
            values = [reading.stored(position)[code] for code in (*reading.codes(position), None)]
            is_text = any(isinstance(value, str) for value in values)
            return np.array(values, object if is_text else float)[np.searchsorted(reading.codes(position), column)]
        if self.fitted.blank_untold is None:
            return column
        feature = reading.features[reading.positions.index(position)].convert(column)
        return np.where(narrowed(feature) == narrowed(self.fitted.blank_untold), np.nan, column)
