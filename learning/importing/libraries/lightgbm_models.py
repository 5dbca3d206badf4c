"""LightGBM's text file and its JSON dump, read without LightGBM. A live model is saved to text first."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....errors import InputError
from .fitted import Fitted, Link, Tree, refuse, refuse_too_large
from .sklearn_models import codes_in
from .xgboost_models import as_log_odds

_ZERO = float(np.float32(1e-35))  # LightGBM takes anything this small for 0.
_LINKS: dict[str, Link] = {
    **dict.fromkeys("regression regression_l1 huber fair quantile mape".split(), "identity"),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "exp"),
    **dict.fromkeys(["binary", "cross_entropy"], "logistic"),
    "multiclass": "softmax",
}
_BLANK_KINDS = ("None", "Zero", "NaN")


def _at_most(value: Any, threshold: Any) -> Any:
    return np.where(np.abs(value) <= _ZERO, 0.0, value) <= threshold


def is_lightgbm_text(text: str) -> bool:
    return bool(re.match(r"\s*tree\s+version=v\d", text))


def read_lightgbm_text(text: str, frame_categories: Mapping[int, list[Any]]) -> Fitted:
    body, ended, rest = text.replace("\r\n", "\n").partition("\nend of trees")
    if not ended:
        raise ValueError("it ends before its last tree")
    refuse_too_large(body.count("\nTree="), sum(map(int, re.findall(r"\nnum_leaves=(\d{1,9})", body))))
    head, *blocks = map(_settings, body.split("\nTree="))
    if len(head.get("tree_sizes", "").split()) not in (0, len(blocks)):
        raise ValueError("it lacks some of its trees")
    pandas = re.search(r"^pandas_categorical:(.*)", rest, re.MULTILINE)
    document = head | {
        "average_output": "average_output" in head,
        "feature_names": head["feature_names"].split(" "),
        "pandas_categorical": json.loads(pandas[1]) if pandas else None,
    }
    known = {
        column: [int(code) for code in text.split(":")]
        for column, text in enumerate(head["feature_infos"].split(" "))
        if text != "none" and not text.startswith("[")
    }
    declared = re.search(r"^\[categorical_feature: ([\d,]+)\]", rest, re.MULTILINE)
    known = {int(column): [] for column in (declared[1].split(",") if declared else ())} | known
    return _model(document, [_nodes_of_text(block) for block in blocks], known, frame_categories)


def _settings(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def read_lightgbm_json(document: Mapping[str, Any], frame_categories: Mapping[int, list[Any]]) -> Fitted:
    trees = document["tree_info"]
    refuse_too_large(len(trees), sum(int(each["num_leaves"]) for each in trees))
    infos = [document["feature_infos"].get(name, {}).get("values") for name in document["feature_names"]]
    known = {column: [int(code) for code in codes] for column, codes in enumerate(infos) if codes}
    return _model(document, [_nodes_of_json(each["tree_structure"]) for each in trees], known, frame_categories)


def _nodes_of_text(block: Mapping[str, str]) -> list[dict[str, Any]]:
    """The forks and then the leaves, with the keys of the JSON dump, and children as positions."""
    column = {key: text.split() for key, text in block.items()}
    forks, nodes = int(block["num_leaves"]) - 1, []
    for at in range(forks):
        kind, threshold = int(column["decision_type"][at]), float(column["threshold"][at])
        children = (int(column[side][at]) for side in ("left_child", "right_child"))
        node: dict[str, Any] = {
            "children": [child if child >= 0 else forks + ~child for child in children],
            "split_feature": column["split_feature"][at],
            "threshold": threshold,
            "default_left": bool(kind & 2),
            "missing_type": _BLANK_KINDS[kind >> 2 & 3],
            "internal_count": column["internal_count"][at],
        }
        if kind & 1:
            start, stop = map(int, column["cat_boundaries"][int(threshold) : int(threshold) + 2])
            node["codes"] = codes_in([int(word) for word in column["cat_threshold"][start:stop]])
        nodes.append(node)
    linear = {"leaf_coeff": []} if block.get("is_linear", "0") != "0" else {}
    return nodes + [{"leaf_value": value, **linear} for value in column["leaf_value"]]


def _nodes_of_json(root: Mapping[str, Any]) -> list[dict[str, Any]]:
    nodes = [dict(root)]
    for node in nodes:
        if "left_child" in node:
            node["children"] = [len(nodes), len(nodes) + 1]
            nodes += [dict(node["left_child"]), dict(node["right_child"])]
            if node["decision_type"] == "==":
                node["codes"] = frozenset(map(int, str(node.pop("threshold")).split("||")))
    return nodes


def _model(
    document: Mapping[str, Any],
    trees: Sequence[list[dict[str, Any]]],
    known: dict[int, list[int]],
    frame_categories: Mapping[int, list[Any]],
) -> Fitted:
    objective, *settings = str(document.get("objective", "custom")).split()
    if objective not in _LINKS or "sqrt" in settings:
        named = objective + " with reg_sqrt" * ("sqrt" in settings)
        raise refuse(f"LightGBM's objective {named}", f"the objectives that can are {', '.join(_LINKS)}")
    if any("leaf_coeff" in node for nodes in trees for node in nodes):
        raise refuse("LightGBM's linear_tree", "its leaves are not numbers")
    count, names = int(document["num_tree_per_iteration"]), [str(name) for name in document["feature_names"]]
    refuse_too_large(columns=len(names), classes=count)
    if count < 1 or (count > 1) != (objective == "multiclass"):
        raise ValueError("its classes do not fit its objective")
    classes = list(range(max(count, 2))) if objective in ("binary", "multiclass") else None
    fitted = Fitted("a LightGBM model", len(names), [0.0] * count, _LINKS[objective], classes, goes_left=_at_most)
    fitted.takes_blanks, fitted.as_blank = True, (-_ZERO, _ZERO)
    fitted.names = [] if names == [f"Column_{at}" for at in range(len(names))] else names
    fitted.rows = max((int(nodes[0].get("internal_count", 0)) for nodes in trees), default=0) or None
    factor = next((float(each.partition(":")[2]) for each in settings if each.startswith("sigmoid:")), 1.0)
    factor /= len(trees) // count if document["average_output"] else 1
    fitted.trees = [_tree(fitted, nodes, at % count, factor) for at, nodes in enumerate(trees)]
    fitted.hides_blanks = any(tree.blanking for tree in fitted.trees)
    _read_categories(fitted, document.get("pandas_categorical") or [], known, frame_categories)
    return as_log_odds(fitted) if count == 2 else fitted


def _tree(fitted: Fitted, nodes: list[dict[str, Any]], score: int, factor: float) -> Tree:
    left, right = ([node.get("children", (-1, -1))[side] for node in nodes] for side in (0, 1))
    features = [int(node.get("split_feature", 0)) for node in nodes]
    thresholds = [float(node.get("threshold", 0)) for node in nodes]
    values = np.array([[factor * float(node.get("leaf_value", 0))] for node in nodes])
    tree = Tree(left, right, features, thresholds, [], values, score)
    for at, node in enumerate(nodes):
        kind = node.get("missing_type", "None")
        fitted.learnt_blanks |= {features[at]} if kind == "NaN" else set()
        if "codes" in node:
            tree.codes[at] = node["codes"]
        elif kind == "Zero":
            tree.blanking |= {at}
        blank_left = thresholds[at] >= 0 if kind == "None" else bool(node["default_left"])  # With none seen, it is 0.
        tree.blank_left.append(blank_left and "codes" not in node)
    return tree


def _read_categories(
    fitted: Fitted, pandas: list[list[Any]], known: dict[int, list[int]], frame_categories: Mapping[int, list[Any]]
) -> None:
    """The model lists the categories of each categorical column of its frame, but not which columns those were."""
    columns = sorted(frame_categories if len(frame_categories) == len(pandas) else known) if pandas else []
    if len(columns) != len(pandas):
        raise InputError(
            "the model does not say which of its columns were pandas categories: pass the training frame to "
            "rulescore.from_model"
        )
    fitted.categories = {column: list(values) for column, values in zip(columns, pandas, strict=True)}
    coded = (at for at, codes in known.items() if codes and at not in columns)
    fitted.codes = {at: [code for code in known[at] if code >= 0] for at in coded}
