"""A fitted model as rules that equal its `predict`, which is checked before they are given."""

import os
import warnings
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...compiler.ir.program import Program
from ...errors import InputError
from ...grammar import limits
from ...rules import Rules, RulesLike
from ...words import some
from ..drafting.declarations import refuse_collisions
from ..drafting.rule_file import Draft, assemble, load_instrument, names_in, outcomes_of
from ..sample.domains import Scales, listed_domain
from .converting.model_rules import Results, Writer
from .converting.ordering import question_order
from .converting.reading import Reading
from .converting.single_tree import draft_single_tree
from .converting.stored_blanks import with_stored_blank
from .converting.terms import scores_of
from .converting.verifying import Verifier, random_rows
from .inputs import Strays, check_coding, imported_inputs, stray_cautions
from .libraries.fitted import Fitted
from .libraries.model_files import read_model_file
from .libraries.models import read_model
from .libraries.pipelines import Tracer, gives_sparse, layers, source_feature, threshold_of
from .libraries.sklearn_models import is_single_tree
from .model_table import ModelTable, columns_of, frame_of, model_table


def from_model(
    model: Any,
    X: Any = None,
    *,
    probabilities: bool = False,
    domains: Scales = None,
    fields: str | Iterable[str] = (),
    names: Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    blank: float | None = None,
    map: Any = None,
    instrument: RulesLike | None = None,
    result: str = "outcome",
    title: str | None = None,
) -> Rules:
    """Rules for a tree, a forest, a booster, or a linear or logistic regression, bare or in a pipeline or a search.

    `model` may also be the path of a file that XGBoost or LightGBM saved. `X`, the training table, supplies names and
    domains, and shows which inputs were fitted with blanks. `probabilities` adds `p_CLASS` for each class. `domains`
    overrides the table's, as in {"age": "0..120"}. `fields` are the inputs that are known beforehand, `names` name the
    columns of an array, `classes` rename the model's classes in its order, and `map` ({new name: the model's}) renames
    inputs. `instrument` supplies wording and alerts. `blank` is what stood for a blank when XGBoost was fitted.
    """
    if isinstance(model, str | os.PathLike):
        model = read_model_file(model)
    steps, thresholds, last = layers(model)
    own, count = columns_of([*steps, last])
    frame = frame_of(X, own)
    fitted = read_model(last, None if steps else X if frame is None else frame, gives_sparse(steps))
    if thresholds:
        fitted.threshold = threshold_of(thresholds[0], fitted)
    if not steps and (fitted.names or count is None):
        own, count = fitted.names, fitted.width
    classes = _outcomes(fitted, classes, probabilities)
    table, program = model_table(own, count, X, names, map), load_instrument(instrument)
    results = Results(result, classes, probabilities, names_in(program))
    if fitted.weights is not None and table.narrow:  # A linear model is held to what it gives for doubles.
        table.given = None
    if steps and own:  # A data frame is never sparse.
        fitted.unrecorded_blanks = None
    with limits.room_to_recurse(), limits.collector_paused():
        reading, strays = _reading(fitted, steps, table, domains, fields, program)
        reading = with_stored_blank(reading, blank, is_sparse=hasattr(X, "toarray") and not steps)
        grown = [reading.grow(tree) for tree in fitted.trees]
        cautions = stray_cautions(strays, fitted.as_blank)
        cautions += check_coding(reading.beyond, reading.inputs, reading.columns, program)
        made_up, is_tree = random_rows(reading), is_single_tree(last)
        if is_tree:
            draft = draft_single_tree(last, reading, grown[0], results)
        else:
            scores = scores_of(reading, grown)
            draft = Writer(reading, results, scores.places).write(scores, question_order(reading, scores, made_up))
        draft.notes += [*_notes(reading, draft), *cautions]
        if len(set(draft.used)) > limits.INPUTS:
            raise InputError(f"the model needs over the limit of {limits.INPUTS:,} inputs: fit it on fewer columns")
        rules = assemble(draft, reading.inputs, title or _title(fitted, is_tree), [_source(fitted)], program)
        Verifier(model, table, reading, results, rules.program).verify(grown, made_up)
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    return rules


def _outcomes(fitted: Fitted, classes: Sequence[Any] | None, probabilities: bool) -> Any:
    if fitted.classes is None and (probabilities or classes is not None):
        raise InputError("the model gives a number, so it has no classes and no probabilities")
    if probabilities and fitted.link == "largest":
        raise InputError(f"{fitted.name} gives no probabilities that can be exported: fit a LogisticRegression")
    if fitted.classes is None:
        return None
    if classes is not None and not len(set(classes)) == len(classes) == len(fitted.classes):
        known = some(fitted.classes)
        raise InputError(f"the model's classes are {known}: give a different name for each, in that order")
    return outcomes_of(SimpleNamespace(classes_=fitted.classes if classes is None else list(classes)))


def _reading(
    fitted: Fitted, steps: list[Any], table: ModelTable, domains: Scales, fields: Any, instrument: Program | None
) -> tuple[Reading, Strays]:
    """The inputs that reach the model, how it reads them, and their stray codes."""
    tracer, narrow = Tracer(), table.narrow
    features = [source_feature(source, source in narrow) for source in range(len(table.stored))]
    for step in steps:
        features = tracer.trace(step, features)
    features, categories = tracer.encode_for(fitted, features), tracer.categories
    names = {source: table.called[source] for source in sorted({feature.source for feature in features})}
    refuse_collisions(names.values())
    columns = table.read(names, fields)
    listed = {name: listed_domain(name, categories[source]) for source, name in names.items() if source in categories}
    for at, codes in fitted.codes.items():
        if (name := names[features[at].source]) not in listed:
            seen = np.unique(columns[name].values[~columns[name].missing]).tolist() if name in columns else []
            listed[name] = listed_domain(name, sorted({*codes, *seen}))
    kinds = {each.name: str(getattr(each.cells, "type", "")) for each in table.table.columns} if table.table else {}
    for name in (name for source, name in names.items() if kinds.get(table.stored[source]) == "bool"):
        listed.setdefault(name, listed_domain(name, [0, 1]))  # Only this domain takes false and true.
    inputs, strays = imported_inputs(list(names.values()), columns, listed, domains, fields, instrument)
    for (source, name), given in zip(names.items(), inputs, strict=True):
        is_text = given.domain.kind == "options" or (name in listed and name in columns and columns[name].labels)
        if is_text and source not in categories:
            raise InputError(
                f"the model takes {table.stored[source]} as a number, but it is given as text: pass the table that the "
                "model itself was fitted on, or export the whole pipeline"
            )
    return Reading(fitted, features, dict(zip(names, inputs, strict=True)), categories, columns), strays


def _title(fitted: Fitted, is_tree: bool) -> str:
    if fitted.weights is not None:
        return "Logistic regression" if fitted.link in ("logistic", "softmax") else "Linear model"
    return "Decision tree" if is_tree else "Forest" if fitted.divisor > 1 else "Boosted trees"


def _source(fitted: Fitted) -> str:
    exact = fitted.rows and "Hist" not in fitted.name and "LightGBM" not in fitted.name  # Those may count a sample.
    return f"Exported from {fitted.name}{f' fitted on {fitted.rows:,} rows' if exact else ''}."


def _notes(reading: Reading, draft: Draft) -> list[str]:
    fitted, notes = reading.fitted, list(reading.fitted.notes)
    real = [one.name for one in reading.inputs if one.domain.kind == "real" and one.name in draft.used]
    if real and fitted.trees:
        notes.append(
            f"Cuts on {some(real)} have long decimals because they are exactly where the model changes sides. "
            "An input with a whole-number domain, such as 0..120, gets whole cuts."
        )
    if fitted.threshold:
        notes.append(f"The classes part at the model's own threshold, {fitted.threshold.value:.6g}.")
    if reading.training is None and fitted.takes_blanks:
        notes.append(
            "Without the training table, a blank is given a branch only where the model shows that it learnt one."
        )
    return notes
