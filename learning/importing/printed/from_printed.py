"""A printed tree as rules."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ....compiler.ir.program import Input
from ....errors import InputError
from ....grammar import limits
from ....grammar.source import fold
from ....responses.formats.reading import read_table
from ....rules import Rules, RulesLike
from ....words import number_text, some
from ...drafting.declarations import refuse_collisions, refuse_merged_labels
from ...drafting.rule_file import Outcomes, assemble, load_instrument, names_in
from ...sample.domains import Scales, listed_domain
from ...trees.nodes import Region, TreeNode
from ...trees.tree_rules import draft_tree
from ..inputs import check_coding, imported_inputs, stray_cautions
from ..model_table import ModelTable, renamed
from .lines import Line, as_numbers, read_number, read_print
from .rounded_cuts import Cut, read_cuts, withhold_in_doubt

_MORE_DIGITS = {
    "export_text": "To avoid that, print it with decimals=20.",
    "rpart": "To avoid that, print it with print(fit, digits = 17).",
}


def from_printed(
    text: str,
    X: Any = None,
    *,
    domains: Scales = None,
    fields: str | Iterable[str] = (),
    names: Sequence[str] | None = None,
    map: Any = None,
    instrument: RulesLike | None = None,
    result: str = "outcome",
    title: str | None = None,
    unseen_to_larger: bool = False,
) -> Rules:
    """Rules for the output of `print(fit)` in rpart, tree or partykit, of Weka's trees, or of `export_text`.

    A level that a split does not list is refused, unless `unseen_to_larger` sends it down the branch with most rows.
    The other options are those of `from_model`.
    """
    printed = read_print(text)
    lines = printed.lines
    if names is not None:
        _name_columns(lines, names)
    stored = list(dict.fromkeys(line.name for line in lines if line.depth))
    table = ModelTable(stored, renamed(stored, map, X), None if X is None else read_table(X))
    called = dict(zip(stored, table.called, strict=True))
    refuse_collisions(table.called)
    program, columns = load_instrument(instrument), table.read(range(len(stored)), fields)
    levels: dict[str, dict[str, None]] = defaultdict(dict)
    for line in lines:
        if line.operator in ("=", "!="):
            levels[called[line.name]] |= dict.fromkeys(line.values)
    listed = {}
    for name, values in levels.items():
        in_table = name in columns and columns[name].labels  # It can have levels that the print leaves out.
        listed[name] = listed_domain(name, in_table or as_numbers(values) or list(values))
    inputs, strays = imported_inputs(table.called, columns, listed, domains, fields, program)
    classes, places = _outcomes([line for line in lines if line.is_leaf], printed.numeric)
    seen = {old: columns[name] for old, name in called.items() if name in columns}
    cuts = read_cuts(printed, dict(zip(stored, inputs, strict=True)), seen)
    nodes: dict[int, TreeNode] = {}
    cut_at: dict[TreeNode, Cut] = {}
    for line in reversed(lines):
        node = nodes[id(line)] = TreeNode(places[line.outcome] if line.is_leaf else 0, line.rows, line.error)
        if line.children:
            node.feature = stored.index(line.children[0].name)
            children = [nodes[id(child)] for child in line.children]
            node.rows = line.rows = sum(child.rows or 0 for child in children)
            cut = cuts.get(line.children[0].number)
            regions = _regions(line.children, inputs[node.feature], cut, unseen_to_larger)
            node.branches = list(zip(regions, children, strict=True))
            cut_at |= {node: cut} if cut else {}
    root = nodes[id(lines[0])]
    cautions = stray_cautions(strays) + check_coding(_cut_outside_domain(root, inputs), inputs, columns, program)
    draft = draft_tree(root, inputs, classes, result, names_in(program))
    if doubtful := withhold_in_doubt(draft, root, cut_at, inputs, names_in(program)):
        advice = _MORE_DIGITS.get(printed.program, "Give the training table or --scale, which may settle them.")
        cautions.append(f"The cuts on {some(doubtful)} may be rounded: an answer beside one gets no result. {advice}")
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    notes = [
        f"Read from a tree printed by {printed.program}. Numbers have the digits printed. A blank "
        "answer is not guessed at, where that program would choose a way for it.",
    ]
    if unseen_to_larger:
        notes.append("A level that a split did not list goes down its largest branch.")
    return assemble(draft, inputs, title or "Decision tree", [*notes, *cautions], program)


def _cut_outside_domain(root: TreeNode, inputs: Sequence[Input]) -> set[Input]:
    sides = ((inputs[node.feature], region) for node in root.walk() for region, _ in node.branches)
    return {given for given, region in sides if region.codes is None and region.fitted(given.domain).no_values}


def _name_columns(lines: Sequence[Line], names: Sequence[str]) -> None:
    for line in lines[1:]:
        column = re.fullmatch(r"feature_(\d{1,9})", line.name)
        if not column:
            raise InputError(f"the print has its own names, such as {line.name}: to change them, use --map")
        if int(column[1]) >= len(names):
            raise line.fault(f"reads {line.name}, but --names has only {len(names)}")
        line.name = names[int(column[1])]


def _outcomes(leaves: Sequence[Line], numeric: bool) -> tuple[Outcomes, dict[str | None, float]]:
    if numeric:
        return None, {line.outcome: read_number(line.outcome or "", line) for line in leaves}
    names = sorted({line.outcome or "" for line in leaves})
    refuse_merged_labels(names, "the classes")
    return as_numbers(names) or [name.strip() for name in names], {name: at for at, name in enumerate(names)}


def _regions(branches: Sequence[Line], declared: Input, cut: Cut | None, unseen_to_larger: bool) -> list[Region]:
    domain, first = declared.domain, branches[0]
    operators = sorted(line.operator for line in branches)
    is_pair = operators in (["<", ">="], ["<=", ">"]) and domain.kind != "options"
    if cut and is_pair and len({read_number(line.values[0], line) for line in branches}) == 1:
        return [Region(high=cut.first) if "<" in line.operator else Region(low=cut.first) for line in branches]
    if not {"=", "!="}.issuperset(operators) or not math.isfinite(domain.size) or domain.size > limits.RULES:
        raise first.fault(f"starts branches that do not divide the values of {declared.name} between them")
    every = frozenset(domain.values())
    code = {
        fold(text): code
        for code in every
        for text in (domain.label(code), None if domain.kind == "options" else number_text(code))
        if text
    }
    sides = []
    for line in branches:
        if unknown := [value for value in line.values if fold(value.strip()) not in code]:
            raise line.fault(f"has the level {some(unknown)}, which {declared.name} does not have")
        side = frozenset(code[fold(value.strip())] for value in line.values)
        sides.append(every - side if line.operator == "!=" else side)
    if not all(sides):
        raise first.fault(f"does not name the other levels of {declared.name}: give them with --data or --scale")
    if sum(map(len, sides)) > len(frozenset().union(*sides)):
        raise first.fault(f"starts branches that share a level of {declared.name}")
    if unseen := every.difference(*sides):
        if not unseen_to_larger:
            raise first.fault(
                f"has no branch for {declared.name} = {domain.answer(min(unseen))}, and the print does not say where "
                "it goes. To send it down the branch with most rows, add --unseen-to-larger"
            )
        sides[max(range(len(sides)), key=lambda at: branches[at].rows or 0)] |= unseen
    return [Region(codes=side) for side in sides]
