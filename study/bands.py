"""Bands of a sum, as `--bands minimal,10,moderate,20,severe` gives them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..grammar.source import fold
from ..words import read_number

EXAMPLE = "as in minimal,10,moderate,20,severe"


@dataclass(frozen=True)
class Bands:
    """A cut starts the band above it."""

    labels: tuple[str, ...]
    cuts: tuple[float, ...]

    def classify(self, totals: ArrayLike) -> np.ndarray:
        """Each total's place in `labels`, or -1 for NaN."""
        totals = np.asarray(totals, dtype=float)
        # Rounding lets 0.1 + 0.7 reach a cut at 0.8, as it does on paper.
        return np.where(np.isnan(totals), -1, np.searchsorted(self.cuts, totals.round(9), side="right"))

    def __str__(self) -> str:
        upper = (f"{cut:.15g},{label}" for cut, label in zip(self.cuts, self.labels[1:], strict=True))
        return ",".join([self.labels[0], *upper])


def parse_bands(bands: str | Sequence[str | float] | Bands) -> Bands:
    if isinstance(bands, Bands):
        return bands
    parts = [str(part).strip() for part in (bands.split(",") if isinstance(bands, str) else bands)]
    if len(parts) < 3 or len(parts) % 2 == 0 or not all(parts):
        raise InputError(f"--bands takes labels with a cut between each two, {EXAMPLE}")
    labels, cuts = tuple(parts[::2]), tuple(cut_value(part) for part in parts[1::2])
    if any(low >= high for low, high in pairwise(cuts)):
        raise InputError(f"the cuts of --bands must rise, {EXAMPLE}")
    folded = [fold(label) for label in labels]
    for place, label in enumerate(labels):
        if folded.index(folded[place]) < place:
            raise InputError(f"--bands names {label} twice")
    return Bands(labels, cuts)


def cut_value(text: str) -> float:
    if not math.isfinite(cut := read_number(text)):
        raise InputError(f"--bands has {text} where a cut should be: put a number between each two labels, {EXAMPLE}")
    return cut
