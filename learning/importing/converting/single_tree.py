"""A scikit-learn tree as a DECIDE with one IF for each leaf, and its probabilities as conditional values."""

from typing import Any

import numpy as np

from ....grammar import syntax
from ...drafting.rule_file import Draft
from ...trees.nodes import TreeNode
from ...trees.tree_rules import draft_tree
from ..libraries.fitted import refuse_too_large
from .model_rules import Results, Writer, probability_name
from .reading import Reading
from .terms import with_leaves

_PLACES = 9


def draft_single_tree(model: Any, reading: Reading, root: TreeNode, results: Results) -> Draft:
    """`root` is the grown tree. Its nodes are given their outcomes and figures."""
    tree, classes, writer = model.tree_, results.classes, Writer(reading, results, _PLACES)
    values, rows = tree.value[:, 0, :], tree.n_node_samples
    chances = []
    if classes is None:
        squared = model.criterion in ("squared_error", "friedman_mse")
        outcomes, errors = values[:, 0], (rows * tree.impurity).tolist() if squared else [None] * len(rows)
    else:
        shares, outcomes = values / values.sum(axis=1, keepdims=True), values.argmax(axis=1)
        if threshold := reading.fitted.threshold:
            reached = values[:, threshold.position] >= threshold.value
            outcomes = np.where(reached, threshold.position, 1 - threshold.position)
        errors = (rows * (1 - shares[np.arange(len(shares)), outcomes])).tolist()
        if results.probabilities:
            refuse_too_large(1, tree.n_leaves * len(classes))
            chances = [with_leaves(root, column) for column in np.rint(shares.T * 10**_PLACES).tolist()]
    figures = list(zip(outcomes.tolist(), rows.tolist(), errors, strict=True))
    for node in root.walk():
        node.value, node.rows, node.error = figures[int(node.value)]
    draft = draft_tree(root, reading.inputs, classes, results.name, writer.taken)
    conditionals = [writer.conditional(each) for each in chances]
    asked = [node.feature for node in root.walk() if node.branches and reading.inputs[node.feature].name in draft.used]
    decide, only_if = draft.statements[0], None
    if writer.used.union(asked) & reading.follows:
        assert isinstance(decide, syntax.Decide)
        only_if = decide.only_if = writer.any_answer(list(dict.fromkeys(asked)))
    writer.statements += draft.statements
    for outcome, value in zip(classes or (), conditionals, strict=False):
        writer.score(probability_name(outcome), value, only_if, spaced=True)
    if tree.weighted_n_node_samples[0] != rows[0] or getattr(model, "class_weight", None):
        draft.notes.append("The rows were weighted, and so are the figures beside each rule, apart from n.")
    return Draft(writer.statements, [*draft.used, *writer.draft().used], draft.warnings, draft.notes)
