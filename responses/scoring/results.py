"""A rule file's results for every row of a table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from ...compiler.ir.program import Input, Program, Trait
from ...compiler.long_table import split_names
from ...compiler.lowering.values import Mode
from ...grammar.source import fold
from ...targets.numpy.column_runtime import Given, Result, narrowest, pack, unpack
from ...targets.numpy.columns import ColumnScorer
from ..answers import Answers, Decoder, nobody_answered
from ..cells import distinct_rows, from_texts
from ..columns import Column
from ..matching import Header, unquoted
from ..table import Stored, Table, key_of
from .reasons import reasons
from .rivals import with_rivals

_scorers: WeakKeyDictionary[Program, dict[Mode, ColumnScorer]] = WeakKeyDictionary()


def run(program: Program, given: Mapping[Input, Given], count: int, mode: Mode = "general") -> dict[str, Result]:
    made = _scorers.setdefault(program, {})
    if mode not in made:
        made[mode] = ColumnScorer(program, _estimator, mode=mode)
    return made[mode](given, count)


def _estimator(trait: Trait) -> Any:
    from ...compiler.traits import trait_table
    from .traits import categories_of, score_trait

    table = trait_table(trait)

    def estimate(codes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        categories = categories_of(table, np.column_stack(codes))
        first, inverse, _ = distinct_rows(categories)
        means, errors = score_trait(table, categories[first])
        return means[inverse], errors[inverse]

    return estimate


def score_batch(decoder: Decoder, batch: Table, why: bool = False) -> dict[str, Result]:
    """Each result and status and, for `why`, the inputs that are missing and those that are invalid."""
    program, given = decoder.program, decoder(batch)
    results = run(program, given, len(batch))
    if batch.long and (rivals := decoder.rivals(batch, given)):
        for alert in program.alerts:
            results[alert.name] = with_rivals(alert, results[alert.name], given, rivals, partial(run, program))
    return results | reasons(program, given, len(batch), _estimator) if why else results


def score_results(program: Program, table: Table, why: bool = False) -> tuple[dict[str, Result], Decoder]:
    decoder = Decoder(program, table)
    results = score_batch(decoder, table, why)
    decoder.finish()
    return results, decoder


def score_answers(program: Program, answers: Answers, mode: Mode = "general") -> dict[str, Column]:
    """Inputs are matched by name, and one that `answers` lacks is missing. Its codes are the program's own."""
    position = {fold(name): at for at, name in enumerate(answers.names)}
    given = {}
    for wanted in program.inputs:
        at = position.get(fold(wanted.name))
        given[wanted] = nobody_answered(len(answers)) if at is None else _given(wanted, answers, at)
    return {
        name: Column(name, np.where(unpack(known, len(values)), values, np.nan), labels)
        for name, (values, known, labels) in run(program, given, len(answers), mode).items()
    }


def _given(wanted: Input, answers: Answers, at: int) -> Given:
    """The answers may have been decoded for another file, whose domain is wider or lists its options otherwise."""
    domain, source, values = wanted.domain, answers.inputs[at].domain, np.ascontiguousarray(answers.values[:, at])
    present = ~np.isnan(values)
    if wanted.choices:  # It has no number of its own.
        return Given(np.zeros(len(values), np.int8), pack(present), pack(answers.invalid[:, at]))
    if "options" in (domain.kind, source.kind) and source.labels != domain.labels:
        codes = {fold(label): code for code, label in zip(domain.codes or (), domain.labels, strict=True) if label}
        stored, values = values, np.full(len(values), np.inf)
        for code, label in zip(source.codes or (), source.labels, strict=True):
            values[stored == code] = codes.get(fold(label or ""), np.inf)
    if holes := [code for code, _ in domain.missing if not isinstance(code, str) and domain.kind != "options"]:
        present &= ~np.isin(values, holes)
    with np.errstate(invalid="ignore"):
        codes = values if domain.kind == "real" else values.astype(narrowest(domain.low, domain.high))
    valid = present & (codes == values) & np.isfinite(values) & (codes >= domain.low) & (codes <= domain.high)
    if domain.codes and not domain.unbroken:
        valid &= np.isin(codes, domain.codes)
    return Given(codes, pack(valid & ~answers.invalid[:, at]), pack(answers.invalid[:, at] | (present & ~valid)))


def result_names(results: Iterable[str], taken: Iterable[str], prefix: str | None) -> dict[str, str]:
    """Each result's column name. One that the table already has, in any letter case, is prefixed until it is free."""
    wished = {name: (prefix or "") + name for name in results}
    in_table = set(map(key_of, taken))
    used = in_table | set(map(key_of, wished.values()))
    for name, wish in wished.items():
        if key_of(wish) in in_table:
            candidates = (f"scored{number if number > 1 else ''}_{wish}" for number in range(1, len(used) + 2))
            wished[name] = next(candidate for candidate in candidates if key_of(candidate) not in used)
            used.add(key_of(wished[name]))
    return wished


def as_array(result: Result, is_flag: bool) -> Any:
    """Labels as a dictionary, an alert as booleans, and whole numbers 64 bits wide so that sums of them are safe."""
    values, known, labels = result
    if not is_flag and labels is None and values.dtype.kind == "i":
        values = values.astype(np.int64)
    kind, content = (pa.bool_(), pack(values)) if is_flag else (pa.from_numpy_dtype(values.dtype), values)
    array = pa.Array.from_buffers(kind, len(values), [pa.py_buffer(known), pa.py_buffer(content)])
    return pa.DictionaryArray.from_arrays(array, from_texts(labels), safe=False) if labels is not None else array


def with_results(table: Table, results: Mapping[str, Result], names: Mapping[str, str], flags: Iterable[str]) -> Table:
    """The table's columns, then the results. Those named in `flags` are booleans."""
    flags = set(flags)
    added = [Stored.of(names[name], as_array(result, name in flags)) for name, result in results.items()]
    return replace(table, columns=[*table.columns, *added])


def kept_columns(table: Table, keep: str | Iterable[str] | None) -> list[int] | None:
    """The positions of the columns that go before the results, or None for all of them."""
    if table.long:
        return list(range(table.keys))
    header = Header(table)
    return list(dict.fromkeys(header.require(unquoted(name), " (from --keep)") for name in split_names(keep))) or None


def only(table: Table, positions: list[int] | None) -> Table:
    if positions is None:
        return table
    return replace(table, columns=[table.columns[at] for at in positions], verbatim=None)
