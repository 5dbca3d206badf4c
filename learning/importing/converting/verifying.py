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
from ...drafting.rule_file import Outcomes
from ...trees.nodes import ANYTHING, Region, TreeNode
from ..libraries.fitted import narrowed
from ..libraries.models import SavedModel, predictions
from .model_rules import probability_name
from .reading import Reading

TOLERANCE = 1e-6
_RANDOM_ROWS = 200


def random_rows(reading: Reading, training: np.ndarray | None) -> np.ndarray:
    """Rows of the inputs' codes, with some blanks where the model takes them."""
    dice, columns = np.random.default_rng(0), []
    for position, given in enumerate(reading.inputs):
        domain = given.domain
        if reading.is_listed(position):
            pool = np.array(domain.values(), float)
        else:
            pool = np.empty(0) if training is None else training[np.isfinite(training[:, position]), position]
            pool = (
                pool if len(pool) else np.array([_answer_in(Region(low=each), domain) for each in range(-3, 9)], float)
            )
        columns.append(pool[dice.integers(0, len(pool), _RANDOM_ROWS)])
        if position in reading.follows:
            columns[-1][dice.random(_RANDOM_ROWS) < 0.1] = np.nan
    return np.column_stack(columns) if columns else np.empty((_RANDOM_ROWS, 0))


def _answer_in(region: Region, domain: Domain, highest: bool = False) -> float:
    """The answer at one end of a region."""
    if domain.kind == "real":
        answer = math.nextafter(region.high, -math.inf) if highest else region.low
        return min(max(answer, domain.low, -1e38), domain.high, 1e38)
    answer, step = (
        (math.ceil(min(region.high, domain.high + 1)) - 1, -1)
        if highest
        else (math.ceil(max(region.low, domain.low)), 1)
    )
    while domain.low < answer < domain.high and not domain.holds(answer):
        answer += step
    return min(max(answer, domain.low), domain.high)


def _edges(region: Region, own: Region, domain: Domain) -> list[float]:
    """The answers of a region that lie beside a cut of its `own` fork, or each one that it lists, and its blank."""
    if region.no_values or region.codes is not None:
        answers = sorted(region.codes or ())
    else:
        ends = [highest for highest in (False, True) if math.isfinite(own.high if highest else own.low)]
        answers = [
            _answer_in(region, domain, highest)
            for highest in ends or [region.low == -math.inf and domain.kind != "real"]
        ]
        answers = [0.0 if abs(answer) == 1e38 and region.low <= 0 < region.high else answer for answer in answers]
    return [*answers, *[math.nan] * bool(region.missing)]


def rows_at_cuts(reading: Reading, grown: Sequence[TreeNode], starts: np.ndarray) -> Iterator[list[float]]:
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
    """`columns` are the names of all the model's columns, and `named` says that it wants them in a frame.

    The `narrow` ones are 32-bit floats. With `exact`, nothing but a probability may differ at all. The model is
    given NaN in place of `blank`, as it may not know that number for one.
    """

    model: Any
    reading: Reading
    columns: list[str]
    named: bool
    classes: Outcomes
    result: str
    probabilities: bool
    exact: bool
    narrow: set[int]
    blank: float | None

    def check(self, program: Program, codes: np.ndarray, where: str, as_given: Any = None) -> None:
        """Raises if the file differs on rows of codes. `as_given` has them as the user does."""
        kept = self._comparable(codes)
        if not kept.all():
            codes, as_given = codes[kept], None if as_given is None else as_given[kept]
        if not len(codes):
            return
        fitted = self.reading.fitted
        # A tree's code for complete rows takes a third of the time to make.
        is_complete = self.exact and not self.reading.follows and not program.asks and not program.alerts
        answers = Answers(self.reading.inputs, np.asfortranarray(codes))
        results = score_answers(program, answers, "complete" if is_complete else "general")
        expected, chances = self._expected(codes, as_given)
        ours, tolerance = results[self.result], 0 if self.exact else self._tolerance()
        if self.classes is None:
            wrong = ~(np.abs(ours.values - expected) <= tolerance * np.maximum(1, np.abs(expected)))
            wrong &= np.isfinite(expected)
        else:
            labels = list(ours.labels or ())
            values = [(labels.index(each) if each in labels else -1) if labels else each for each in self.classes]
            wrong = ours.values != np.array(values)[expected]
            if wrong.any() and tolerance:
                wrong[wrong] = fitted.decided(fitted.scores(self.reading.features_of(codes[wrong])))[1] > tolerance
            for at, outcome in enumerate(self.classes if chances is not None else ()):
                assert chances is not None
                wrong |= ~(
                    np.abs(results[probability_name(outcome)].values - chances[:, at]) <= max(tolerance, TOLERANCE)
                )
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
        items = [position for position, each in enumerate(reading.inputs) if each.is_item] or list(
            range(codes.shape[1])
        )
        return ~(np.isinf(codes).any(axis=1) | blank[:, guessed].any(axis=1) | blank[:, items].all(axis=1))

    def _tolerance(self) -> float:
        """XGBoost rounds its running total to 32 bits after each tree, so it strays from the exact sum by itself."""
        fitted = self.reading.fitted
        if not fitted.adds_in_32_bits:
            return TOLERANCE
        size = max(map(abs, fitted.base)) + sum(
            np.abs(tree.values[np.array(tree.left) < 0]).max() for tree in fitted.trees
        )
        return TOLERANCE + 2**-23 * math.sqrt(len(fitted.trees) + 1) * (size if self.classes is None else 1)

    def _expected(self, codes: np.ndarray, as_given: Any) -> tuple[np.ndarray, np.ndarray | None]:
        fitted = self.reading.fitted
        if isinstance(self.model, SavedModel):
            scores = fitted.scores(self.reading.features_of(codes))
            if self.classes is None:
                return fitted.outputs(scores)[:, 0], None
            return fitted.decided(scores)[0], fitted.outputs(scores) if self.probabilities else None
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # About column names, and about unknown categories.
                return predictions(
                    self.model, self._table(codes) if as_given is None else as_given, fitted, self.probabilities
                )
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            reason = (str(error).splitlines() or [type(error).__name__])[0]
            raise InputError(f"the rules could not be checked, as the model would not predict: {reason}") from None

    def _table(self, codes: np.ndarray) -> Any:
        """Rows of codes as the model takes them. A column that it drops gets any value that its steps accept."""
        reading, columns = self.reading, []
        for source in range(len(self.columns)):
            if source not in reading.position_of:
                columns.append(
                    np.full(
                        len(codes),
                        reading.categories.get(source, [0.0])[0],
                        object if source in reading.categories else float,
                    )
                )
                continue
            position = reading.position_of[source]
            columns.append(codes[:, position])
            if self.blank is not None and source not in reading.categories:
                feature = reading.features[reading.positions.index(position)].convert(columns[-1])
                columns[-1] = np.where(narrowed(feature) == narrowed(self.blank), np.nan, columns[-1])
            if source in reading.categories:
                ordered, stored = sorted(reading.inputs[position].domain.values()), reading.stored(position)
                values = [stored[code] for code in (*ordered, None)]
                is_text = any(isinstance(value, str) for value in values)
                columns[-1] = np.array(values, object if is_text else float)[np.searchsorted(ordered, columns[-1])]
        columns = [column.astype(np.float32) if at in self.narrow else column for at, column in enumerate(columns)]
        if not self.named:
            return np.column_stack(columns)
        try:
            import pandas  # pyright: ignore[reportMissingImports]
        except ImportError:
            raise InputError(
                "this model was fitted on a data frame: install pandas, so that the rules can be checked"
            ) from None
        frame = pandas.DataFrame(dict(zip(self.columns, columns, strict=True)))
        for at, categories in reading.fitted.categories.items():
            if not (feature := reading.features[at]).takes_blank and reading.categories[feature.source] is categories:
                name = self.columns[feature.source]
                frame[name] = pandas.Categorical.from_codes(
                    pandas.Index(categories).get_indexer(columns[feature.source]), categories
                )
        return frame
