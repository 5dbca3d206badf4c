"""The cases on which our trees are held to those of rpart, Weka's J48 and the CHAID package."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from rulescore.learning.sample.dataset import read_dataset
from support.needs import ROOT, shared_data

RECORDED = ROOT / "tests" / "learning" / "reference_trees.json"
PHQ = [f"DPQ0{number}0" for number in range(1, 10)]
GAD = [f"GAD{number}" for number in range(1, 8)]
ANHEDONIA = [f"MASQ{number:02}" for number in (1, 14, 18, 21, 23, 26, 27, 30, 33, 35, 36, 39, 40, 44, 49, 53, 58, 66)]


class Case(NamedTuple):
    data: str
    settings: dict

    def __str__(self):
        return " ".join([self.data, *(f"{name}={value}" for name, value in self.settings.items())])


CART = [
    Case(data, settings)
    for data in ("nhanes", "gaming", "masq", "promis", "promis_total", "gaming_total", "dass")
    for settings in (
        {"min_split": 20, "min_leaf": 7, "cp": 0.01},
        {"min_split": 100, "min_leaf": 50, "cp": 0.002},
        {"min_split": 60, "min_leaf": 25, "cp": 0.0, "max_depth": 4},
    )
]
# Leaves of a few rows, where splits tie.
TIED = [Case(data, {"min_split": 6, "min_leaf": 2, "cp": 0.002}) for data in ("promis", "promis_total")]
C45 = [
    Case(data, {"min_leaf": leaf, "confidence": confidence})
    for data, leaves in {
        "nhanes": (50, 25),
        "gaming": (25, 50),
        "masq": (10, 25),
        "promis": (2, 10),
        "dass": (10, 50),
        "nominal": (10, 2),
    }.items()
    for leaf, confidence in zip(leaves, (0.25, 0.1), strict=True)
]
CHAID = [
    Case(data, settings)
    for data in ("nhanes", "gaming", "masq", "promis", "dass", "nominal")
    for settings in (
        {"alpha": 0.05, "max_depth": 2, "min_split": 30, "min_leaf": 30},
        {"alpha": 0.01, "max_depth": 3, "min_split": 100, "min_leaf": 50},
    )
]


def banded(total, *cuts):
    return np.array(list("abcde"))[np.searchsorted(cuts, total, side="right")]


@cache
def frame(data):
    """Complete rows, with the target as `y`. Text columns are nominal."""
    if data == "nhanes":
        rows = pd.read_csv(shared_data("nhanes_phq9.csv"))
        rows = rows[(rows[PHQ] <= 3).all(axis=1)]
        race = "r" + rows.RIDRETH1.astype(str)
        return rows[[*PHQ, "RIDAGEYR"]].astype(int).assign(race=race, y=banded(rows[PHQ].sum(axis=1), 10, 20))
    if data in ("gaming", "gaming_total"):
        rows = pd.read_csv(shared_data("gaming_gad7.csv"))[[*GAD, "Gender", "Age"]].dropna()
        total = rows[GAD].sum(axis=1)
        return rows.assign(y=total if data == "gaming_total" else banded(total, 10, 15))
    if data in ("masq", "nominal"):
        rows = pd.read_csv(shared_data("masq_diagnosis.csv"))[[*ANHEDONIA, "Leeftijd", "GENDER", "D_DEPDYS"]].dropna()
        if data == "nominal":
            rows[ANHEDONIA[:9]] = "v" + rows[ANHEDONIA[:9]].astype(int).astype(str)
            rows = rows.drop(columns=ANHEDONIA[9:])
        return rows.assign(y=banded(rows.D_DEPDYS, 1)).drop(columns="D_DEPDYS")
    if data == "dass":
        rows = pd.read_csv(shared_data("dass42.csv"))
        rows = rows[[name for name in rows if name.endswith("D")]].dropna()
        return rows.assign(y=banded((rows - 1).sum(axis=1), 10, 14, 21, 28))
    rows = pd.read_csv(shared_data("promis_anxiety.csv")).filter(regex=r"^R\d").dropna()
    total = rows.sum(axis=1)
    return rows.assign(y=total if data == "promis_total" else banded(total, 40, 65))


def chaid_frame(data):
    """The package takes each age for a level, where we take tenths, so ages are left out."""
    return frame(data).drop(columns=["RIDAGEYR", "Age", "Leeftijd"], errors="ignore")


def sample_of(rows):
    return read_dataset(rows, items=[name for name in rows if name != "y"], label="y").sample


def folds_of(rows):
    return np.arange(len(rows)) % 10
