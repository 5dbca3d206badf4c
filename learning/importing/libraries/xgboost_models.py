"""XGBoost's JSON, read without XGBoost. A live model is saved to it first."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ....errors import InputError
from ....grammar import limits
from .fitted import Fitted, Link, Tree, furthest_narrowed_to, narrowed, refuse, refuse_too_large

_NUMBERS = "squarederror linear squaredlogerror pseudohubererror absoluteerror quantileerror".split()
_LINKS: dict[str, Link] = {
    **{f"reg:{name}": "identity" for name in _NUMBERS},
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], "exp"),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], "logistic"),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], "softmax"),
}


def _below(value: Any, threshold: Any) -> Any:
    return narrowed(value) < threshold


def read_xgboost(document: Mapping[str, Any], frame_categories: Mapping[int, list[Any]]) -> Fitted:
    """`frame_categories` are those of the training frame, for a model that does not hold its own."""
    learner = document["learner"]
    booster, settings = learner["gradient_booster"], learner["learner_model_param"]
    objective = learner["objective"]["name"]
    if booster["name"] not in ("gbtree", "dart"):
        raise refuse(f"XGBoost's {booster['name']} booster", "it has no trees")
    if objective not in _LINKS:
        raise refuse(f"XGBoost's objective {objective}", f"the objectives that can are {', '.join(_LINKS)}")
    model, link = booster.get("gbtree", booster)["model"], _LINKS[objective]
    count, width = max(int(settings["num_class"]), 1), int(settings["num_feature"])
    outputs = [settings.get("num_target", 1), *(each["tree_param"]["size_leaf_vector"] for each in model["trees"])]
    if max(map(int, outputs)) > 1:
        raise refuse("An XGBoost model with several outputs to a leaf or a row", "fit one tree for each output")
    refuse_too_large(columns=width, classes=count)
    classes = list(range(max(count, 2))) if objective.startswith(("binary", "multi")) else None
    base = narrowed([float(text) for text in settings["base_score"].strip("[]").split(",")]).tolist()
    if link in ("logistic", "exp"):
        base = [math.log(value / (1 - value) if link == "logistic" else value) for value in base]
    base = np.broadcast_to(base, count).tolist()
    fitted = Fitted("an XGBoost model", width, base, link, classes, goes_left=_below, takes_blanks=True)
    fitted.adds_in_32_bits, fitted.unrecorded_blanks = True, "any"
    fitted.names = [str(name) for name in learner.get("feature_names", ())]
    trees = model["trees"]
    if (best := learner.get("attributes", {}).get("best_iteration")) is not None:
        trees = trees[: (int(best) + 1) * count * int(model["gbtree_model_param"].get("num_parallel_tree", 1))]
        fitted.notes.append(f"Early stopping chose its first {int(best) + 1} rounds, and those are the ones here.")
    refuse_too_large(len(trees), sum(each["left_children"].count(-1) for each in trees))
    weights = booster.get("weight_drop") or [1] * len(trees)
    fitted.trees = [_tree(each, int(model["tree_info"][at]), weights[at]) for at, each in enumerate(trees)]
    _read_categories(fitted, learner.get("feature_types", ()), model.get("cats", {}).get("enc"), frame_categories)
    _find_blanks(fitted)
    return as_log_odds(fitted) if link == "softmax" and count == 2 else fitted


def as_log_odds(fitted: Fitted) -> Fitted:
    """A score for each of two classes, as their difference."""
    trees = [replace(tree, values=tree.values if tree.score else -tree.values, score=0) for tree in fitted.trees]
    return replace(fitted, trees=trees, base=[fitted.base[1] - fitted.base[0]], link="logistic")


def _tree(saved: Mapping[str, Any], score: int, weight: float) -> Tree:
    keys = ("left_children", "right_children", "split_indices")
    left, right, feature = (list(map(int, saved[key])) for key in keys)
    numbers = narrowed(np.array(saved["split_conditions"], float))  # A fork's cut, or a leaf's value.
    blank_left, cover = list(map(bool, saved["default_left"])), list(map(float, saved["sum_hessian"]))
    tree = Tree(left, right, feature, numbers.tolist(), blank_left, weight * numbers[:, None], score, cover=cover)
    places = (saved.get(f"categories_{key}", ()) for key in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*places, strict=True):
        if left[node] >= 0:  # XGBoost sends the listed categories right.
            left[node], right[node], tree.blank_left[node] = right[node], left[node], not tree.blank_left[node]
            tree.codes[node] = frozenset(map(int, saved["categories"][start : start + size]))
    return tree


def _read_categories(fitted: Fitted, types: Any, saved: Any, frame_categories: Mapping[int, list[Any]]) -> None:
    for column in (at for at, kind in enumerate(types) if kind == "c"):
        own = saved[column] if saved else {"values": []}
        if own["values"] and "offsets" not in own:
            fitted.categories[column] = [int(value) for value in own["values"]]
        elif own["values"] and min(own["values"]) >= 0:
            text = bytes(own["values"]).decode("ascii")
            fitted.categories[column] = [text[start:stop] for start, stop in pairwise(own["offsets"])]
        elif column in frame_categories:
            fitted.categories[column] = frame_categories[column]
            lengths = [len(str(each)) for each in frame_categories[column]]
            if own["values"] and lengths != np.diff(own["offsets"]).tolist():
                raise InputError(f"column {column + 1} has other categories than the model was fitted on")
        elif own["values"]:
            raise InputError(
                f"XGBoost cuts short the categories of column {column + 1} when it saves them, as they are not all "
                "ASCII: pass the training frame to rulescore.from_model, or rename them and fit again"
            )
        else:
            sets = (codes for tree in fitted.trees for at, codes in tree.codes.items() if tree.feature[at] == column)
            fitted.codes[column] = list(range(min(max(chain(*sets), default=0), limits.RULES) + 1))


def _find_blanks(fitted: Fitted) -> None:
    """Fitted without blanks, every cut sends them right or, by the exact method, every cut sends them left."""
    cuts = ((tree, node) for tree in fitted.trees for node in tree.forks if node not in tree.codes)
    ways = {(tree.feature[node], tree.blank_left[node]) for tree, node in cuts}
    if not all(blank_left for _, blank_left in ways):
        fitted.learnt_blanks = {feature for feature, blank_left in ways if blank_left}
    fitted.hides_blanks = bool(fitted.categories or fitted.codes) or len(ways) < 10


def take_as_blank(fitted: Fitted, missing: float | None) -> None:
    """For the model's `missing` or, with None, the zeros of a sparse matrix. Its JSON records neither."""
    ways = (-math.inf, math.inf)
    low, high = (0.0 if missing is None else furthest_narrowed_to(np.float32(missing), way) for way in ways)
    fitted.as_blank, fitted.learnt_blanks, fitted.hides_blanks = (low, high), set(), True
    fitted.unrecorded_blanks = None
    for tree in fitted.trees:
        tree.blanking = frozenset(range(len(tree.left)))
