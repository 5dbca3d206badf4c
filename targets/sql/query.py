"""A query as a chain of named layers, each of which adds columns to the one before."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...compiler.lowering.schedule import Namer
from ...errors import InputError
from ..header import comment_text
from ..rendering import render
from . import quoting
from .dialect import Dialect
from .fragments import filled, indented

ROW = "src"  # A table's columns are qualified: SQLite would read a misspelt one as a string.
_QUALIFIER = re.compile(r"(\w+\.)?")
_WIDTH = 116
_MOST_LINES = 12  # Of one quoted statement.


def comments(remarks: Iterable[str]) -> list[str]:
    """Users' text as comments. SQL*Plus would act on a semicolon or a hyphen at the end of one."""
    lines = [
        line
        for remark in remarks
        for line in textwrap.wrap(
            comment_text(remark), _WIDTH, subsequent_indent="  ", break_on_hyphens=False, max_lines=_MOST_LINES
        )
    ]
    return [f"-- {line}{' .' * line.endswith((';', '-'))}" for line in lines]


@dataclass
class Select:
    """`columns` maps each quoted name to its expression. With `carried`, that table's columns come first.

    `remarks` has the comments that stand above a column.
    """

    columns: dict[str, str]
    source: str
    carried: str = ""
    where: str = ""
    group_by: Sequence[str] = ()
    fenced: bool = False
    remarks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    order_by: Sequence[str] = ()

    def lines(self) -> list[str]:
        """Columns that are only passed on share a line."""
        passed, lines = [f"{self.carried}.*"] if self.carried else [], []
        for name, value in self.columns.items():
            if value.endswith(name) and _QUALIFIER.fullmatch(value.removesuffix(name)) and not self.remarks.get(name):
                passed.append(value)
                continue
            lines += [filled(f"{each}," for each in passed)] if passed else []
            lines += [*comments(self.remarks.get(name, ())), f"{value} AS {name},"]
            passed = []
        lines += [filled(f"{each}," for each in passed)] if passed else []
        return [*lines[:-1], lines[-1].removesuffix(",")]


@dataclass
class Layer:
    """With no name, `body` is the text of several whole layers."""

    name: str
    remark: str
    body: Select | str
    hint: str = ""


@dataclass
class Query:
    """`last` names the layer that the next one reads, and `width` is its number of columns."""

    dialect: Dialect
    namer: Namer
    layers: list[Layer] = field(default_factory=list)
    last: str = ""
    width: int = 0

    def column(self, wish: str) -> str:
        """A new column's name. It is quoted, since a rule file's name may be any engine's keyword."""
        return quoting.identifier(self.dialect, self.namer(wish))

    def add(self, wish: str, remark: str, body: Select | str, hint: str = "") -> str:
        self.layers.append(Layer(self.namer(f"rs_{wish}"), remark, body, hint))
        return self.layers[-1].name

    def start(self, wish: str, remark: str, select: Select, hint: str = "") -> None:
        """Add the layer that the next one reads."""
        self.last = self.add(wish, remark, select, hint)
        self.width = len(select.columns) + (self.width if select.carried else 0)
        _within(self.dialect, self.width, self.dialect.most_columns, "columns")
        if select.group_by:
            aggregates = sum(len(set(re.findall(r"(MIN|MAX)\(", each))) for each in select.columns.values())
            _within(self.dialect, aggregates, self.dialect.most_aggregates, "aggregates, which is two an input")

    def extend(self, wish: str, remark: str, columns: Mapping[str, str], where: str = "") -> Select:
        select = Select(dict(columns), self.last, carried=self.last, where=where)
        self.start(wish, remark, select)
        return select

    def rows(self, names: Sequence[str], rows: Iterable[Sequence[str]], packed: bool = False) -> str:
        """A SELECT of constants. The first row sets each column's type. If `packed`, as many as fit share a line."""
        first, *others = rows = list(rows)
        named = ", ".join(f"{value} AS {name}" for value, name in zip(first, names, strict=True))
        if self.dialect.rows == "union":
            selects = [f"SELECT {named}{self.dialect.no_table}"]
            selects += [f"UNION ALL SELECT {', '.join(row)}{self.dialect.no_table}" for row in others]
            return filled(selects) if packed else "\n".join(selects)
        tuples = [f"({', '.join(row)})" for row in rows]
        if self.dialect.rows == "structs":
            structs = [f"STRUCT({named})", *(f"STRUCT{each}" for each in tuples[1:])]
            return indented("SELECT * FROM UNNEST([\n" + ",\n".join(structs)) + "\n])"
        listed = filled(f"{each}," for each in tuples)[:-1] if packed else ",\n".join(tuples)
        values = indented(f"(VALUES\n{listed}") + "\n)"
        if self.dialect.rows == "numbered":
            return f"SELECT {', '.join(f'column{at} AS {name}' for at, name in enumerate(names, 1))} FROM {values}"
        return f"SELECT * FROM {values} AS listed({', '.join(names)})"

    def text(self, final: Select, header: Sequence[str], view: str) -> str:
        _within(self.dialect, len(final.columns), self.dialect.most_columns, "columns")
        layers = sum(1 if layer.name else str(layer.body).count("SELECT") for layer in self.layers)
        _within(self.dialect, layers, self.dialect.most_layers, "layers of subqueries")
        values = {"dialect": self.dialect, "layers": self.layers, "final": final, "header": header, "view": view}
        text = render(__file__, "query.sql.j2", **values, comments=comments, indented=indented)
        _within(self.dialect, len(text.encode()), self.dialect.most_bytes, "bytes in a query")
        _within(self.dialect, len(text), self.dialect.longest_view if view else None, "characters in a view")
        return text if self.dialect.blank_lines else re.sub(r"\n+", "\n", text)


def _within(dialect: Dialect, amount: int, limit: int | None, what: str) -> None:
    if limit is not None and amount > limit:
        raise InputError(f"{dialect.title} allows at most {limit:,} {what}, and this file needs more: split it in two")
