"""CART's growth under cross-validation, compiled, for the thousands of trees that `stability` grows.

A set of rows is a row of bits, with each class in its own stretch of words between two `edges`. So the rows of a node
with one value of an input are counted by AND and a count of bits. `_grow` is the twin of `pruning.weigh`, with a stack
in place of recursion, which numba cannot cache. Blanks are treated as in trees/growing.py.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from ..trees.compiling import compiled

Array = np.ndarray
# The columns of a tree's table, and then its rows of each class. Children are consecutive rows, the lower mean first.
# FEATURE, CHOICE and ABOVE are a split, as `Bins` has it. STAYED counts the errors of rows left above at a blank.
ERROR, LOSS, REMAINING, SPLITS, CHILD, FEATURE, CHOICE, ABOVE, SWAPPED, STAYED, STAYED_LOSS, COUNTS = range(12)
TRAINED, TESTED = 0, 1


class RowBits(NamedTuple):
    """`bins` has the rows with each of `values`. An input's bins, and its `sides` if nominal, run between starts."""

    bins: Array
    edges: Array
    values: Array
    starts: Array
    complete: Array
    nominal: Array
    sides: Array
    side_starts: Array


@intrinsic
def _ones(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


count_ones: Any = _ones
# For functions that make no array. Counting references to each view would take as long as their work.
inner: Any = partial(compiled, _nrt=False)


@compiled
def aligned(sets: int, words: int) -> Array:
    """Room for some sets that starts on a cache line, where vectors load a fifth faster."""
    room = np.empty(sets * words + 8, dtype=np.int64)
    start = (8 - np.int64(room.ctypes.data) // 8 % 8) % 8
    return room[start : start + sets * words].reshape(sets, words)


@compiled
def fold_bits(fold_of: Array, places: Array, folds: int, words: int) -> Array:
    """The rows of each fold, and last those held out, whose fold is -1. `places` has each row's bit."""
    bits = np.zeros((folds + 1, words), dtype=np.int64)
    for row in range(len(places)):
        bits[fold_of[row], places[row] >> 6] |= 1 << (places[row] & 63)
    return bits


@inner
def _shared(first: Array, second: Array, start: int, stop: int) -> int:
    total = 0
    for word in range(np.uint64(start), np.uint64(stop)):  # Unsigned, so that the loop needs no test and is vectorised.
        total += count_ones(first[word] & second[word])
    return total


@inner
def _clear(rows: Array) -> None:
    for word in range(np.uint64(len(rows))):
        rows[word] = 0


@inner
def _add(rows: Array, more: Array) -> None:
    for word in range(np.uint64(len(rows))):
        rows[word] |= more[word]


@inner
def _keep(rows: Array, among: Array) -> None:
    for word in range(np.uint64(len(rows))):
        rows[word] &= among[word]


@inner
def _meet(rows: Array, first: Array, second: Array) -> None:
    for word in range(np.uint64(len(rows))):
        rows[word] = first[word] & second[word]


@inner
def _errors(rows: Array, edges: Array, label: int) -> int:
    return _shared(rows, rows, 0, edges[label]) + _shared(rows, rows, edges[label + 1], edges[-1])


@inner
def _commonest(node: Array) -> int:
    label = 0
    for other in range(len(node) - COUNTS):
        if node[COUNTS + other] > node[COUNTS + label]:
            label = other
    return label


@inner
def _total(counts: Array) -> int:
    total = 0
    for count in counts:
        total += count
    return total


@inner
def _fill(node: Array, rows: Array, edges: Array, stayed: int, stayed_loss: int) -> float:
    """Count a new leaf, and give the mean of its classes."""
    size = total = 0
    for at in range(len(edges) - 1):
        count = node[COUNTS + at] = _shared(rows[TRAINED], rows[TRAINED], edges[at], edges[at + 1])
        size, total = size + count, total + at * count
    label = _commonest(node)
    node[STAYED], node[STAYED_LOSS], node[SPLITS], node[CHILD] = stayed, stayed_loss, 0, 0
    node[ERROR] = node[REMAINING] = stayed + size - node[COUNTS + label]
    node[LOSS] = stayed_loss + _errors(rows[TESTED], edges, label)
    return total / max(size, 1)


@inner
def _gain(table: Array, min_leaf: int) -> float:
    """The fall in Gini impurity, where the last two lines of `table` count one side and both. 0 if a side is small."""
    one = both = squares_one = squares_other = squares_both = 0
    for label in range(table.shape[1]):
        part, whole = table[-2, label], table[-1, label]
        one, both, squares_both = one + part, both + whole, squares_both + whole * whole
        squares_one, squares_other = squares_one + part * part, squares_other + (whole - part) ** 2
    if min(one, both - one) < min_leaf:
        return 0.0
    return squares_one / one + squares_other / (both - one) - squares_both / both


@inner
def _count(table: Array, node: Array, rows: Array, data: RowBits, features: Array) -> None:
    """The node's rows by bin and class."""
    bins, edges = data.bins, data.edges
    for feature in features:
        start, stop = data.starts[feature], data.starts[feature + 1]
        counted = stop - 1 if data.complete[feature] else stop  # With no blanks, the last bin has the rest.
        for label in range(table.shape[1]):
            rest = node[COUNTS + label]
            for at in range(start, counted):
                table[at, label] = _shared(rows, bins[at], edges[label], edges[label + 1]) if rest else 0
                rest -= table[at, label]
            if counted < stop:
                table[counted, label] = rest


@inner
def _count_sibling(table: Array, parent: Array) -> None:
    """Turn one child's table into the other's."""
    for at in range(len(table)):
        for label in range(table.shape[1]):
            table[at, label] = parent[at, label] - table[at, label]


@inner
def _choose_split(node: Array, data: RowBits, features: Array, min_leaf: int, table: Array) -> bool:
    """Write the first split with the best gain into the node, if any gains."""
    classes, best = table.shape[1], 1e-9
    for feature in features:
        start, stop = data.starts[feature], data.starts[feature + 1]
        for label in range(classes):
            table[-2, label] = table[-1, label] = 0
            for at in range(start, stop):
                table[-1, label] += table[at, label]
        if data.nominal[feature]:
            for side in data.sides[data.side_starts[feature] : data.side_starts[feature + 1]]:
                for label in range(classes):
                    table[-2, label] = 0
                    for at in range(start, stop):
                        table[-2, label] += table[at, label] * (side >> (at - start) & 1)
                gain = _gain(table, min_leaf)
                if gain > best + 1e-10:
                    best = gain
                    node[FEATURE], node[CHOICE] = feature, side
                    node[ABOVE] = 2 * _total(table[-2]) >= _total(table[-1])
        else:
            for at in range(start, stop - 1):
                for label in range(classes):
                    table[-2, label] += table[at, label]
                gain = _gain(table, min_leaf)
                if gain > best + 1e-10:
                    best = gain
                    node[FEATURE], node[CHOICE] = feature, at
    return best > 1e-9


@inner
def _share_out(node: Array, rows: Array, data: RowBits, table: Array, parts: Array) -> None:
    """Fill `parts` with the rows of each side. Those that lack the answer are on neither."""
    start, stop, nominal = data.starts[node[FEATURE]], data.starts[node[FEATURE] + 1], data.nominal[node[FEATURE]]
    if nominal:  # Levels that the node's rows lack go with the larger side.
        for at in range(start, stop):
            if not _total(table[at]):
                node[CHOICE] = node[CHOICE] & ~(1 << (at - start)) | node[ABOVE] << (at - start)
    else:
        node[ABOVE] = node[CHOICE] + 1
        while not _total(table[node[ABOVE]]):
            node[ABOVE] += 1
    _clear(parts[0, TRAINED])
    _clear(parts[1, TRAINED])
    for at in range(start, stop):
        if nominal:
            first = node[CHOICE] >> (at - start) & 1 == 1
        else:
            first = 2 * data.values[at] < data.values[node[CHOICE]] + data.values[node[ABOVE]]
        _add(parts[0 if first else 1, TRAINED], data.bins[at])
    for side in range(2):
        _meet(parts[side, TESTED], parts[side, TRAINED], rows[TESTED])
        _keep(parts[side, TRAINED], rows[TRAINED])


@inner
def _divide(nodes: Array, at: int, child: int, rows: Array, data: RowBits, table: Array, parts: Array) -> None:
    node = nodes[at]
    _share_out(node, rows, data, table, parts)
    stayed, stayed_loss = node[STAYED], node[STAYED_LOSS]
    if not data.complete[node[FEATURE]]:
        label = _commonest(node)
        stayed, stayed_loss = node[ERROR], node[LOSS]
        for side in range(2):
            stayed -= _errors(parts[side, TRAINED], data.edges, label)
            stayed_loss -= _errors(parts[side, TESTED], data.edges, label)
    first = _fill(nodes[child], parts[0], data.edges, stayed, stayed_loss)
    node[CHILD], node[SWAPPED] = child, not first < _fill(nodes[child + 1], parts[1], data.edges, 0, 0)
    if node[SWAPPED]:
        for column in range(nodes.shape[1]):
            nodes[child, column], nodes[child + 1, column] = nodes[child + 1, column], nodes[child, column]


@inner
def _settle(nodes: Array, complexities: Array, at: int, price: float) -> bool:
    """Give a node whose children are grown its complexity, and say whether its split is kept."""
    node, child = nodes[at], nodes[at, CHILD]
    remaining = nodes[child, REMAINING] + nodes[child + 1, REMAINING]
    splits = nodes[child, SPLITS] + nodes[child + 1, SPLITS] + 1
    for weaker in (child, child + 1) if complexities[child] < complexities[child + 1] else (child + 1, child):
        if (node[ERROR] - remaining) / splits <= complexities[weaker]:
            break
        remaining, splits = remaining + nodes[weaker, ERROR] - nodes[weaker, REMAINING], splits - nodes[weaker, SPLITS]
    complexity = (node[ERROR] - remaining) / splits
    if complexity > price:
        complexities[at], node[REMAINING], node[SPLITS] = complexity, remaining, splits
    return complexity > price


@compiled
def _grow(
    nodes: Array,
    complexities: Array,
    root: int,
    stack: Array,
    data: RowBits,
    features: Array,
    limits: Any,
    price: float,
) -> int:
    """Grow the tree of the rows in `stack[0, 0]` at `root`, and give the first row of `nodes` that it leaves free."""
    min_split, min_leaf, deepest = limits
    tables = np.empty((deepest + 1, len(data.bins) + 2, len(data.edges) - 1), dtype=np.int64)
    # For each depth on the way down: the node, its place among its parent's parts, and its children grown so far.
    path, ceilings = np.zeros((deepest + 1, 3), dtype=np.int64), np.full(deepest + 1, np.inf)
    counted = np.zeros(deepest + 2, dtype=np.bool_)  # Whether the table at a depth is that of an elder sibling.
    path[0, 0], depth, free = root, 0, root + 1
    while depth >= 0:
        at, grown = path[depth, 0], path[depth, 2]
        node, rows, table = nodes[at], stack[depth, path[depth, 1]], tables[depth]
        if grown == 0:
            complexities[at], ceilings[depth] = price, min(ceilings[depth], node[ERROR])
            if ceilings[depth] <= price or depth == deepest or _total(node[COUNTS:]) < max(min_split, 2 * min_leaf):
                depth -= 1
                continue
            if counted[depth] and data.complete[nodes[path[depth - 1, 0], FEATURE]]:
                _count_sibling(table, tables[depth - 1])
            else:
                _count(table, node, rows[TRAINED], data, features)
            counted[depth], counted[depth + 1] = True, False
            if not _choose_split(node, data, features, min_leaf, table):
                depth -= 1
                continue
            _divide(nodes, at, free, rows, data, table, stack[depth + 1])
            ceiling, free = ceilings[depth], free + 2
        elif grown == 1:
            low = nodes[node[CHILD]]
            hope = max((node[ERROR] - low[REMAINING]) / (low[SPLITS] + 1), node[ERROR] - low[ERROR])
            ceiling = min(hope, ceilings[depth])
        else:
            if not _settle(nodes, complexities, at, price):
                free, node[CHILD] = node[CHILD], 0
            depth -= 1
            continue
        path[depth, 2], depth = grown + 1, depth + 1
        path[depth, 0], path[depth, 1], path[depth, 2] = node[CHILD] + grown, grown ^ node[SWAPPED], 0
        ceilings[depth] = ceiling - price
    return free


@compiled
def grow_trees(data: RowBits, folds: Array, features: Array, limits: Any, cp: float, validate: bool) -> Any:
    """The tree of all the `folds`, and if it splits and is to be validated, that of all but each one.

    Gives their table, each node's complexity, and each tree's root. `limits` are min_split, min_leaf and the depth.
    """
    everyone = np.zeros(folds.shape[1], dtype=np.int64)
    for fold in folds:
        for word in range(len(fold)):
            everyone[word] |= fold[word]
    size, edges = _shared(everyone, everyone, 0, len(everyone)), data.edges
    stack = aligned((limits[2] + 2) * 4, len(everyone)).reshape(-1, 2, 2, len(everyone))
    most = 2 * (size // limits[1] + 1) * (len(folds) + 1)
    nodes, complexities = np.empty((most, COUNTS + len(edges) - 1), dtype=np.int64), np.empty(most)
    roots, free = np.zeros(len(folds) + 1, dtype=np.int64), 0
    for tree in range(len(roots)):
        for word in range(len(everyone)):
            tested = folds[tree - 1, word] if tree else 0
            stack[0, 0, TRAINED, word], stack[0, 0, TESTED, word] = everyone[word] & ~tested, tested
        _fill(nodes[free], stack[0, 0], edges, 0, 0)
        price = cp * nodes[0, ERROR] * (_total(nodes[free, COUNTS:]) / size)
        roots[tree], free = free, _grow(nodes, complexities, free, stack, data, features, limits, price)
        if not validate or not nodes[0, CHILD]:
            return nodes[:free], complexities[:free], roots[:1]
    return nodes[:free], complexities[:free], roots
