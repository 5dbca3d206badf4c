"""Our trees against those that rpart, Weka and the CHAID package printed: see record_reference_trees.py."""

import json
import re

import numpy as np
import pytest

from rulescore import C45Classifier, CARTClassifier, CARTRegressor, CHAIDClassifier
from rulescore.learning.drafting.rule_file import assemble
from rulescore.learning.importing.printed.from_printed import from_printed
from support.reference_trees import C45, CART, CHAID, RECORDED, TIED, chaid_frame, folds_of, frame, sample_of

PRINTED = json.loads(RECORDED.read_text())


def written(model, sample):
    return assemble(model.draft(sample.inputs, sample.classes, "outcome", ()), sample.inputs, "Tree")


def cart(case, **settings):
    rows = frame(case.data)
    sample = sample_of(rows)
    kind = CARTClassifier if sample.classes else CARTRegressor
    return rows, sample, kind(cv=folds_of(rows), **case.settings, **settings).learn(sample)


def rpart_nodes(case):
    """By number: the test that leads to a node, its rows, and whether it is a leaf."""
    nodes = (
        re.match(r" *(\d+)\) (root|\w+(?:< |>=|=)\S+) +(\d+) .*?(\*?)$", line)
        for line in PRINTED["rpart"][str(case)]["tree"]
    )
    return {int(node[1]): (node[2], int(node[3]), bool(node[4])) for node in nodes if node}


@pytest.mark.parametrize("case", C45, ids=str)
def test_c45_grows_the_tree_of_j48(case):
    rows, text = frame(case.data), "\n".join(PRINTED["j48"][str(case)])
    sample = sample_of(rows)
    model = C45Classifier(**case.settings).learn(sample)
    leaves = [(float(n), float(wrong or 0)) for n, wrong in re.findall(r"\(([\d.]+)(?:/([\d.]+))?\)$", text, re.M)]
    assert [(leaf.rows, leaf.error) for _, leaf in model.root.paths()] == leaves
    ours, theirs = (rules.text.partition("DECIDE")[2] for rules in (written(model, sample), from_printed(text, rows)))
    assert ours == theirs


@pytest.mark.parametrize("case", CART, ids=str)
def test_cart_has_the_cp_table_and_pruned_tree_of_rpart(case):
    rows, sample, model = cart(case)
    printed = PRINTED["rpart"][str(case)]
    assert np.array(model.steps) == pytest.approx(np.loadtxt(printed["table"], ndmin=2), abs=1e-7)
    sizes = [size for _, size, is_leaf in rpart_nodes(case).values() if is_leaf]
    assert sorted(leaf.rows for _, leaf in model.root.paths()) == sorted(sizes)
    theirs = from_printed("\n".join(printed["tree"]), rows, unseen_to_larger=True)
    ours, theirs = (list(rules.score_table(rows)["outcome"]) for rules in (written(model, sample), theirs))
    assert ours == (theirs if sample.classes else pytest.approx(theirs, abs=0.0051))


def test_with_tiny_leaves_cart_parts_from_rpart_only_at_ties():
    def impurity(y):
        return len(y) * (y.var(ddof=0) if y.dtype.kind in "if" else 1 - (y.value_counts(normalize=True) ** 2).sum())

    compared = 0
    for case in TIED:
        (rows, sample, model), nodes = cart(case, prune="none"), rpart_nodes(case)
        pending = [(1, model.root, rows)]
        while pending:
            number, node, here = pending.pop()
            if nodes[number][2]:
                continue
            theirs = here.eval(nodes[2 * number][0])
            ours = node.branches[0][0].holds(here[sample.inputs[node.feature].name].to_numpy())
            left = [impurity(here.y[side]) + impurity(here.y[~side]) for side in (ours, theirs)]
            assert left[0] == pytest.approx(left[1])
            compared += 1
            for region, child in node.branches:
                side = region.holds(here[sample.inputs[node.feature].name].to_numpy())
                pending += [(2 * number + at, child, here[side]) for at in (0, 1) if (side == (theirs != at)).all()]
    assert compared > 30


@pytest.mark.parametrize("case", CHAID, ids=str)
def test_chaid_grows_the_tree_of_the_package(case):
    sample = sample_of(chaid_frame(case.data))
    nodes = CHAIDClassifier(**case.settings).learn(sample).root.walk()
    ours = [
        " ".join([sample.inputs[node.feature].name if node.branches else "leaf", *map(str, node.counts)])
        for node in nodes
    ]
    assert ours == PRINTED["chaid"][str(case)]
