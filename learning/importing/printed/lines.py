"""The lines of a tree as rpart, tree, partykit, Weka or scikit-learn's `export_text` prints it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ....errors import InputError
from ....grammar import limits

LONGEST_LINE = 2_000
NOT_A_TREE = "not a tree as it is printed by rpart, tree, partykit, Weka or scikit-learn's export_text"
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
_RPART_HEAD = re.compile(r"^.{0,8}node\), split, n, (loss|deviance), yval(, \(yprob\))?", re.MULTILINE)
_WEKA_HEAD = re.compile(r"^(?:J48 (?:un)?pruned tree|REPTree|RandomTree)[ \t]*\n[-=]+[ \t]*$", re.MULTILINE)
_WEKA_LEAF = re.compile(
    rf": (?P<outcome>.{{0,200}}) \((?P<rows>{_NUMBER})(?:/(?P<error>{_NUMBER}))?\)(?: \[[^\]]*\])?$"
)
_WEKA_TEST = re.compile(r"(?P<name>.+?) (?P<operator><=|>=|!=|<|>|=) (?P<value>.+)")
_RPART_TEST = re.compile(r"(?P<name>.+?)(?P<operator>< |>=|=)(?P<value>.+)")
_RPART_CLASS = re.compile(
    rf"(?P<test>.*?[^\s<>:]) ++(?P<rows>\d+) +(?P<error>{_NUMBER}) +(?P<outcome>\S(?:.*?\S)??) ++\([-+ .\deE]+\)"
)
_RPART_MEAN = re.compile(rf"(?P<test>.*?[^\s<>:]) ++(?P<rows>\d+) +(?P<error>{_NUMBER}) +(?P<outcome>{_NUMBER})")
_TREE_TEST = re.compile(rf"(?P<name>.+?)(?P<operator> [<>] (?={_NUMBER}$)|: )(?P<value>.+)")
_PARTY_HEAD = re.compile(r"^\[1\] root(?::.*)?$", re.MULTILINE)
_PARTY_NODE = re.compile(r"(?P<bars>[| ]*)\[(?P<id>\d{1,9})\] (?P<test>.+)")
_PARTY_LEAF = re.compile(
    rf": (?P<outcome>.{{0,200}}) \([nw] = (?P<rows>{_NUMBER}), err = (?P<error>{_NUMBER})(?P<share>%?)\)$"
)
_PARTY_TEST = re.compile(r"(?P<name>.+?) (?P<operator><=|>=|<|>|in) (?P<value>.+)")
_TEXT_NODE = re.compile(r"^(?P<bars>(?:\| *)*\|)-+ (?P<content>.+)$", re.MULTILINE)
_TEXT_LEAF = re.compile(r"(?:weights: \[(?P<weights>[^\]]*)\] )?class: (?P<label>.+)|value: \[(?P<value>[^\]]*)\]")
_TEXT_TEST = re.compile(r"(?P<name>.+) (?P<operator><=|>) +(?P<value>\S+)")
# What R Markdown, reprex, a script's comments or a quotation put before each line.
_MARK = r"[ \t]*(?:> +)*(?:#+[>']?|//|>)"
_MARKED_TREE = re.compile(rf"^{_MARK}[ \t]*(?:node\)|\[1\] root|\||J48|REPTree|RandomTree)", re.MULTILINE)


@dataclass
class Line:
    """A printed node: the test that leads to it, and what it gives."""

    number: int
    depth: int
    name: str = ""
    operator: str = ""
    values: Sequence[str] = ()
    outcome: str | None = None
    rows: float | None = None
    error: float | None = None
    is_leaf: bool = False
    children: list["Line"] = field(default_factory=list)

    @property
    def is_cut(self) -> bool:
        return self.operator in ("<", "<=", ">", ">=")

    def fault(self, problem: str) -> InputError:
        return InputError(f"line {self.number} of the printed tree {problem}")


class Print(NamedTuple):
    """`lines` start with the root, and are nested. A `numeric` tree gives a number and not a class.

    `digits` are the significant ones that rpart or tree rounded its cuts to.
    """

    program: str
    lines: list[Line]
    numeric: bool
    digits: int


def _plain(text: str) -> str:
    """Without marks before the lines, and without the no-break spaces of a print that was copied from a web page."""
    lines = text.removeprefix("\ufeff").replace("\xa0", " ").splitlines()
    if _MARKED_TREE.search("\n".join(lines)) or all(re.match(_MARK, line) for line in lines if line.strip()):
        lines = [re.sub(f"^{_MARK}", "", line) for line in lines]
    return "\n".join(line.strip() for line in lines)


def _program_of(text: str) -> str | None:
    lines = [line for line in text.split("\n") if line and len(line) < LONGEST_LINE]
    text = "\n".join(lines)
    if head := _RPART_HEAD.search(text):
        # They have one heading for a tree of numbers, but only rpart writes >= and =.
        second = re.search(r"^2\) +(.*)", text, re.MULTILINE)
        spaced = second and re.match(r"[^=<]*(?: [<>] |: )", second[1])
        return "tree" if head[1] == "deviance" and (head[2] or spaced) else "rpart"
    if _PARTY_HEAD.search(text):
        return "partykit"
    contents = (node["content"] for node in _TEXT_NODE.finditer(text))
    if any(_TEXT_LEAF.fullmatch(content) or "truncated branch" in content for content in contents):
        return "export_text"
    bare = bool(lines) and bool(_WEKA_TEST.match(lines[0])) and any(map(_WEKA_LEAF.search, lines[:200]))
    return "Weka" if bare or _WEKA_HEAD.search(text) else None


def is_printed_tree(text: str) -> bool:
    return len(text) <= limits.FILE_BYTES and _program_of(_plain(text)) is not None


def read_print(text: str) -> Print:
    text = _plain(text) if len(text) <= limits.FILE_BYTES else ""
    program = _program_of(text)
    if program is None or any(len(line) > LONGEST_LINE for line in text.split("\n")):
        raise InputError(f"this is {NOT_A_TREE}")
    if head := _RPART_HEAD.search(text):
        numeric = head[1] == "deviance" and not head[2]
        lines = list(_rpart_lines(text, program, not numeric))
    elif program == "partykit":
        lines, numeric = list(_party_lines(text)), not re.search(r"err = [\d.]+%", text)
    elif program == "export_text":
        lines, numeric = list(_text_lines(text)), bool(re.search(r"-+ value: \[", text))
    else:
        lines = list(_weka_lines(text))
        outcomes = [line.outcome or "" for line in lines if line.is_leaf]
        are_means = all(re.fullmatch(_NUMBER, each) for each in outcomes) and not as_numbers(outcomes)
        numeric = are_means and "J48" not in text
        for line in lines if numeric else ():
            line.error = None
    _nest(lines)
    leaves = sum(line.is_leaf for line in lines)
    stated = re.search(r"^Number of (?:Leaves|terminal nodes) *:\s*(\d{1,9})$", text, re.MULTILINE)
    if stated and int(stated[1]) != leaves:
        raise InputError(f"the print says that it has {stated[1]} leaves, but shows {leaves}: is a line missing?")
    return Print(program, lines, numeric, _rpart_digits(text, lines) if program == "rpart" else 6)


def _rpart_digits(text: str, lines: Sequence[Line]) -> int:
    """R's `digits`, which is 7 unless the print shows otherwise. Probabilities are padded to it, the smallest least."""

    def significant(number: str) -> int:
        return len(re.sub(r"[eE].*|\D", "", number).strip("0"))

    if "yprob" in text:
        shown = min(map(len, re.findall(r"(?<=[( ])0\.0*+(\d+)(?=[\d. ]*+\))", text)), default=0)
    else:
        shown = max(significant(repr(line.error)) for line in lines)
    # With five classes or more, probabilities have two digits whatever it is.
    return max([shown if shown > 2 else 7, *(significant(line.values[0]) for line in lines if line.is_cut)])


def _rpart_lines(text: str, program: str, classifies: bool) -> Iterator[Line]:
    ids: list[int] = []
    for number, written in enumerate(text.split("\n"), 1):
        start = re.match(r"(\d{1,40})\) +", written)
        if not start:
            continue
        node = int(start[1])
        line = Line(number, node.bit_length() - 1, is_leaf=written.endswith("*"))
        if ids and node == 1:
            raise line.fault("starts a second tree: give one at a time")
        del ids[max(line.depth, 0) :]
        if not node or (ids[-1:] or [0]) != [node // 2]:
            raise line.fault("has no parent: is a line missing?")
        ids.append(node)
        found = (_RPART_CLASS if classifies else _RPART_MEAN).fullmatch(written[start.end() :].rstrip(" *"))
        test = found and (_RPART_TEST if program == "rpart" else _TREE_TEST).fullmatch(found["test"])
        if not found or (line.depth and not test):
            raise line.fault(f"is not a node as {program} prints one: was it wrapped or cut short?")
        line.outcome = found["outcome"]
        line.rows, line.error = read_number(found["rows"], line), read_number(found["error"], line)
        if program == "tree" and classifies:
            line.error = None  # It is a deviance, and not a count.
        if test and line.depth:
            # The tree package prints > for the side that also takes the cut itself.
            line.name, sign = test["name"].strip("`"), test["operator"].strip()
            line.operator = {">": ">=", ":": "="}.get(sign, sign)
            line.values = test["value"].split(",") if line.operator == "=" else [test["value"]]
        yield line


def _weka_lines(text: str) -> Iterator[Line]:
    heads = list(_WEKA_HEAD.finditer(text))
    start = heads[0].end() if heads else 0
    lines = list(enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1))
    lines = lines[next((at for at, (_, written) in enumerate(lines) if written), len(lines)) :]
    if len(heads) > 1:
        raise InputError(f"the text holds {len(heads)} trees: give one at a time")
    for position, (number, written) in enumerate(lines):
        if not written:
            break
        indent = written.removesuffix(written.lstrip("| "))
        line = Line(number, indent.count("|") + 1)
        if leaf := _WEKA_LEAF.search(written):
            line.is_leaf, line.outcome, written = True, leaf["outcome"], written[: leaf.start()].rstrip()
            line.rows, line.error = read_number(leaf["rows"], line), read_number(leaf["error"] or "0", line)
        if not position and leaf and not written:
            line.depth = 0
        elif test := _WEKA_TEST.fullmatch(written[len(indent) :]):
            line.name, line.operator, line.values = test["name"], test["operator"], [test["value"]]
            if not position:
                yield Line(number, 0)
        else:
            raise line.fault("is not a node as Weka prints one: was it wrapped or cut short?")
        yield line


def _party_lines(text: str) -> Iterator[Line]:
    count = 0
    for number, written in enumerate(text.split("\n"), 1):
        node = _PARTY_NODE.fullmatch(written)
        if not node or not (node["bars"] or _PARTY_HEAD.match(written)):
            continue
        line, test, count = Line(number, node["bars"].count("|")), node["test"], count + 1
        if int(node["id"]) != count:
            raise line.fault("is out of order: is a line missing, or is there a second tree?")
        if leaf := _PARTY_LEAF.search(test):
            line.is_leaf, line.outcome, test = True, leaf["outcome"], test[: leaf.start()]
            line.rows, error = read_number(leaf["rows"], line), read_number(leaf["error"], line)
            line.error = line.rows * error / 100 if leaf["share"] else error
        found = _PARTY_TEST.fullmatch(test)
        if (not leaf and re.search(r":( |$)", test)) or (line.depth and not found):
            raise line.fault("is not a node with one class or one number, as partykit's ctree prints one")
        if found and line.depth:
            line.name, line.operator = found["name"].strip("`"), found["operator"].replace("in", "=")
            line.values = found["value"].split(", ") if line.operator == "=" else [found["value"]]
        yield line


def _text_lines(text: str) -> Iterator[Line]:
    """`export_text` gives a leaf a line of its own, under the test that leads to it."""
    above = Line(1, 0)
    for number, written in enumerate(text.split("\n"), 1):
        if not (node := _TEXT_NODE.fullmatch(written)):
            continue
        line, content = Line(number, node["bars"].count("|")), node["content"]
        if content.startswith("truncated branch"):
            raise line.fault("leaves out a branch: print it again with export_text(model, max_depth=1000)")
        if leaf := _TEXT_LEAF.fullmatch(content):
            if above.is_leaf or line.depth != above.depth + 1:
                raise line.fault("has no parent: is a line missing?")
            if "," in (leaf["value"] or ""):
                raise line.fault("has several outputs: fit one tree for each")
            outcome = leaf["value"] or re.sub(r"^(-?\d+)\.0$", r"\1", leaf["label"] or "")
            above.is_leaf, above.outcome = True, {"False": "0", "True": "1"}.get(outcome, outcome)
            if weights := [read_number(each, line) for each in (leaf["weights"] or "").split(",") if each]:
                above.rows, above.error = sum(weights), sum(weights) - max(weights)
        elif test := _TEXT_TEST.fullmatch(content):
            if test["value"] == "inf":
                raise line.fault("parts blanks from answers, and the print does not say where other blanks go")
            yield above
            above, line.name, line.operator, line.values = line, test["name"], test["operator"], [test["value"]]
        else:
            raise line.fault("is not a node as export_text prints one: was it wrapped or cut short?")
    yield above


def _nest(lines: Sequence[Line]) -> None:
    if not lines or len(lines) > 2 * limits.RULES:
        raise InputError(f"a printed tree must have from 1 to {2 * limits.RULES:,} nodes, and this has {len(lines):,}")
    path = [lines[0]]
    for line in lines[1:]:
        del path[line.depth :]
        if not path or len(path) != line.depth or path[-1].is_leaf:
            raise line.fault("has no parent: is a line missing?")
        path[-1].children.append(line)
        path.append(line)
    for line in lines:
        if not line.is_leaf and (len(line.children) < 2 or len({child.name for child in line.children}) > 1):
            raise line.fault("needs two or more branches on one input: is a line missing?")


def read_number(text: str, line: Line) -> float:
    if not re.fullmatch(_NUMBER, text.strip()) or not abs(float(text)) < limits.EXACT:
        raise line.fault(f"has {text} where a number is needed")
    return float(text)


def as_numbers(texts: Iterable[str]) -> list[float] | None:
    """The numbers that the texts spell, if each does so in the plainest way."""
    texts = list(texts)
    plain = all(re.fullmatch(r"0|-?[1-9]\d{0,14}", text) for text in texts)
    return [float(text) for text in texts] if plain else None
