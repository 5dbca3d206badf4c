"""scikit-learn's trees, forests, boosters and linear models, read into the one form."""

from typing import Any

import numpy as np

from ....errors import InputError
from ....grammar import limits
from ...sample.domains import means_blank
from .fitted import MOST_TREES, Fitted, Link, Tree, narrowed_at_most, refuse, refuse_too_large

_SUPPORTED = "it is not a tree, a random forest, extra trees, gradient boosting, or a linear or logistic regression"
_NOT_LINEAR = {"RANSACRegressor", "SGDOneClassSVM"}


def is_single_tree(model: Any) -> bool:
    return any(kind.__name__ == "BaseDecisionTree" for kind in type(model).__mro__)


def read_sklearn(model: Any) -> Fitted:
    kinds = {kind.__name__: kind.__module__ for kind in type(model).__mro__ if kind.__module__.startswith("sklearn.")}
    if is_single_tree(model):
        read, needs = _forest, "tree_"
    elif kinds.keys() & {"ForestClassifier", "ForestRegressor"}:
        read, needs = _forest, "estimators_"
    elif "BaseGradientBoosting" in kinds:
        read, needs = _boosting, "estimators_"
    elif "BaseHistGradientBoosting" in kinds:
        read, needs = _histogram_boosting, "_predictors"
    elif next(iter(kinds.values()), "").startswith("sklearn.linear_model") and not kinds.keys() & _NOT_LINEAR:
        read, needs = _linear, "coef_"
    else:
        raise refuse(model, _SUPPORTED)
    if not hasattr(model, needs):
        raise InputError(f"this {type(model).__name__} is not fitted: call its fit first")
    classes = () if is_single_tree(model) else getattr(model, "classes_", ())
    refuse_too_large(columns=model.n_features_in_, classes=len(classes))
    return read(model)


def _start(model: Any, base: Any, link: Link, **fields: Any) -> Fitted:
    classes = np.asarray(model.classes_).tolist() if hasattr(model, "classes_") else None
    name = f"a scikit-learn {type(model).__name__}"
    return Fitted(name, model.n_features_in_, np.ravel(base).astype(float).tolist(), link, classes, **fields)


def _link(model: Any, loss: Any = None) -> Link:
    if hasattr(model, "classes_"):
        return "logistic" if len(model.classes_) == 2 else "softmax"
    return "exp" if type(getattr(loss, "link", None)).__name__ == "LogLink" else "identity"


def _refuse_outputs(model: Any, count: int) -> None:
    if count != 1:
        raise InputError(f"this {type(model).__name__} has {count} outputs: fit one model for each")


def _tree(tree: Any, values: np.ndarray, score: int = 0) -> Tree:
    lists = (tree.children_left, tree.children_right, tree.feature, tree.threshold)
    left, right, feature, threshold = (each.tolist() for each in lists)
    return Tree(left, right, feature, threshold, tree.missing_go_to_left.astype(bool).tolist(), values, score)


def _learnt_blanks(tree: Tree, rows: np.ndarray) -> set[int]:
    """With no blanks in training, scikit-learn sends a blank to the larger child. Anything else was learnt."""
    larger_left = rows[tree.left] > rows[tree.right]
    learnt = (np.isinf(tree.threshold) | (larger_left != tree.blank_left)) & (np.array(tree.left) >= 0)
    learnt[list(tree.codes)] = False
    return set(np.array(tree.feature)[learnt].tolist())


def _forest(model: Any) -> Fitted:
    _refuse_outputs(model, model.n_outputs_)
    members = getattr(model, "estimators_", [model])
    if any(np.any(getattr(member, "is_categorical_", None)) for member in members):
        raise refuse(model, "it splits on categories itself, where an encoder is needed")
    classes = len(getattr(model, "classes_", ()))
    scores = classes if classes > 2 else 1
    if not is_single_tree(model):
        refuse_too_large(len(members) * scores, sum(member.tree_.n_leaves for member in members) * scores)
    elif model.tree_.n_leaves > 10 * limits.RULES:
        raise InputError(f"the tree has {model.tree_.n_leaves:,} leaves, over the limit of {limits.RULES:,} rules")
    fitted = _start(model, [0] * scores, "votes" if classes else "identity", goes_left=narrowed_at_most)
    fitted.divisor, fitted.takes_blanks = len(members), True
    fitted.rows = int(getattr(model, "_n_samples", members[0].tree_.n_node_samples[0]))
    for member in members:
        values = member.tree_.value[:, 0, :]
        shares = values / values.sum(axis=1, keepdims=True) if classes else values
        fitted.trees.append(_tree(member.tree_, shares[:, -scores:]))
        fitted.learnt_blanks |= _learnt_blanks(fitted.trees[-1], member.tree_.n_node_samples)
    return fitted


def _boosting(model: Any) -> Fitted:
    if model.init not in (None, "zero"):
        raise refuse(model, "it starts from another model, its `init`")
    refuse_too_large(model.estimators_.size, sum(member.tree_.n_leaves for member in model.estimators_.flat))
    factor = 2 if model.loss == "exponential" else 1  # Its scores are half the log odds.
    base = factor * model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    fitted = _start(model, base, _link(model), goes_left=narrowed_at_most, tie_goes_to_second=True)
    for (_, score), member in np.ndenumerate(model.estimators_):
        fitted.trees.append(_tree(member.tree_, factor * model.learning_rate * member.tree_.value[:, 0, :], score))
    return fitted


def _histogram_boosting(model: Any) -> Fitted:
    members = [(score, member) for stage in model._predictors for score, member in enumerate(stage)]
    refuse_too_large(len(members), sum(int(member.nodes["is_leaf"].sum()) for _, member in members))
    fitted = _start(model, model._baseline_prediction, _link(model, model._loss), takes_blanks=True)
    fitted.rows = int(members[0][1].nodes["count"][0])
    columns = np.arange(fitted.width)
    if model._preprocessor is not None:  # It puts the categorical columns first.
        columns = np.argsort(~model.is_categorical_, kind="stable")
        encoder = model._preprocessor.named_transformers_["encoder"]
        for column, known in zip(columns.tolist(), encoder.categories_, strict=False):
            fitted.categories[column] = [value for value in known.tolist() if not means_blank(value)]
            fitted.learnt_blanks |= {column} if len(fitted.categories[column]) < len(known) else set()
    for score, member in members:
        nodes = member.nodes
        left, right = (np.where(nodes["is_leaf"], -1, nodes[side].astype(int)).tolist() for side in ("left", "right"))
        features, blank_left = columns[nodes["feature_idx"]].tolist(), nodes["missing_go_to_left"].astype(bool).tolist()
        tree = Tree(left, right, features, nodes["num_threshold"].tolist(), blank_left, nodes["value"][:, None], score)
        for node in np.flatnonzero(nodes["is_categorical"]).tolist():
            tree.codes[node] = codes_in(member.raw_left_cat_bitsets[nodes["bitset_idx"][node]].tolist())
        fitted.trees.append(tree)
        fitted.learnt_blanks |= _learnt_blanks(tree, nodes["count"])
    return fitted


def codes_in(words: list[int]) -> frozenset[int]:
    """The members of a set that is held as words of 32 bits."""
    return frozenset(32 * at + bit for at, word in enumerate(words) if word for bit in range(32) if word >> bit & 1)


def _linear(model: Any) -> Fitted:
    weights = np.atleast_2d(model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_).astype(float)
    if (count := np.count_nonzero(weights)) > MOST_TREES:
        raise InputError(f"the model has {count:,} weights, over the limit of {MOST_TREES:,}: fit it on fewer columns")
    if hasattr(model, "classes_"):
        is_logistic = "LogisticRegression" in [kind.__name__ for kind in type(model).__mro__]
        is_logistic |= getattr(model, "loss", None) == "log_loss" and len(weights) == 1
        link = _link(model) if is_logistic else "largest"
    else:
        _refuse_outputs(model, len(weights))
        link = _link(model, getattr(model, "_base_loss", None))
    return _start(model, np.broadcast_to(model.intercept_, len(weights)), link, weights=weights)
