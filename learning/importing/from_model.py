"""A fitted model as rules that equal its `predict`, which is checked before they are given."""

import math
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...compiler.ir.program import Program
from ...errors import InputError
from ...grammar import limits
from ...responses.columns import Column
from ...responses.table import Table
from ...rules import Rules, RulesLike
from ...words import some
from ..drafting.declarations import refuse_collisions
from ..drafting.rule_file import Draft, assemble, load_instrument, names_in, outcomes_of
from ..sample.domains import Scales, codes_of, listed_domain
from .converting.model_rules import Writer
from .converting.ordering import question_order
from .converting.reading import Reading
from .converting.single_tree import draft_single_tree
from .converting.stored_blanks import stood_for_blank
from .converting.terms import scores_of
from .converting.verifying import Verifier, random_rows, rows_at_cuts
from .inputs import check_coding, imported_inputs, model_columns, renamed, training_columns
from .libraries.fitted import Fitted
from .libraries.model_files import read_model_file
from .libraries.models import read_model
from .libraries.pipelines import Feature, Tracer, gives_sparse, layers, source_feature, threshold_of
from .libraries.sklearn_models import is_single_tree
from .libraries.xgboost_models import take_as_blank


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
    fitted = read_model(last, None if steps else _in_model_order(X, last), gives_sparse(steps))
    if blank is None and hasattr(X, "toarray") and fitted.adds_in_32_bits and not fitted.as_blank and not steps:
        blank = 0
    if blank is not None and (not fitted.adds_in_32_bits or fitted.as_blank):
        raise InputError("--blank is for an XGBoost model that does not itself say what stood for a blank")
    if fitted.unrecorded_blanks and hasattr(model, "feature_names_in_") and steps:
        fitted.unrecorded_blanks = None
    if thresholds:
        fitted.threshold = threshold_of(thresholds[0], fitted)
    outcomes = _outcomes(fitted, classes, probabilities)
    own = model if steps or not fitted.names and hasattr(last, "n_features_in_") else _columns_of(fitted)
    stored, table = model_columns(own, X, names)
    program, as_given = load_instrument(instrument), _as_given(X, stored)
    narrow = _narrow_columns(as_given)
    if narrow and fitted.weights is not None:  # A linear model is held to what it gives for doubles.
        narrow, as_given = set(), None
    with limits.room_to_recurse(), limits.collector_paused():
        read = partial(_inputs, fitted, steps, stored, renamed(stored, map, X), table, domains, fields, program, narrow)
        found = read()
        if blank is None and fitted.unrecorded_blanks:
            blank = stood_for_blank(found.reading, None if table is None else found.codes(keep_invalid=True))
        if blank is not None and not math.isnan(blank) and not fitted.as_blank:
            take_as_blank(fitted, blank)
            fitted.notes.append(f"XGBoost took {blank:g} for a blank when it was fitted, and so do these rules.")
            found = read()
        reading, is_tree = found.reading, is_single_tree(last)
        grown = [reading.grow(tree) for tree in fitted.trees]
        cautions = found.cautions + check_coding(reading.beyond, reading.inputs, found.columns, program)
        training = None if table is None else found.codes()
        made_up = random_rows(reading, training)
        if is_tree:
            draft = draft_single_tree(last, reading, grown[0], outcomes, result, names_in(program), probabilities)
        else:
            scores = scores_of(reading, grown)
            valid = made_up if training is None else training[~np.isinf(training).any(axis=1)]
            writer = Writer(reading, outcomes, result, names_in(program), scores.places)
            writer.write(scores, question_order(reading, scores, valid if len(valid) else made_up), probabilities)
            draft = writer.draft()
        draft.notes += [*_notes(reading, draft, table), *cautions]
        if len(set(draft.used)) > limits.INPUTS:
            raise InputError(
                f"the model needs more than the limit of {limits.INPUTS:,} inputs: fit it on fewer columns"
            )
        rules = assemble(draft, reading.inputs, title or _title(fitted, is_tree), [_source(fitted)], program)
        named = (hasattr(own, "feature_names_in_") and model is not last) or bool(fitted.categories and not steps)
        named |= bool(fitted.names)  # By itself, a scikit-learn model takes an array sooner than a frame.
        verifier = Verifier(
            model,
            reading,
            list(getattr(own, "feature_names_in_", stored)),
            named,
            outcomes,
            result,
            probabilities,
            is_tree,
            narrow,
            blank,
        )
        if training is not None:
            verifier.check(rules.program, training, "training rows", as_given if blank is None else None)
        probes = np.array([*made_up.tolist(), *rows_at_cuts(reading, grown, made_up)])
        verifier.check(rules.program, probes, "rows made up to lie beside its cuts")
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    return rules


def _in_model_order(X: Any, model: Any) -> Any:
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    return X[names] if names and hasattr(X, "iloc") and names != list(X) and set(names) <= set(X) else X


def _as_given(X: Any, stored: list[str]) -> Any:
    if hasattr(X, "iloc"):
        return X if stored == list(X) else X[stored] if set(stored) <= set(X) else None
    return X if isinstance(X, np.ndarray) else None


def _narrow_columns(rows: Any) -> set[int]:
    """A model that is given 32-bit numbers sees, and scales, those."""
    kinds = () if rows is None else rows.dtypes if hasattr(rows, "iloc") else [rows.dtype] * rows.shape[1]
    return {at for at, kind in enumerate(kinds) if str(kind) == "float32"}


def _columns_of(fitted: Fitted) -> Any:
    """What a scikit-learn model says of its columns, for a model that is none."""
    return SimpleNamespace(n_features_in_=fitted.width, **({"feature_names_in_": fitted.names} if fitted.names else {}))


def _outcomes(fitted: Fitted, classes: Sequence[Any] | None, probabilities: bool) -> Any:
    if fitted.classes is None and (probabilities or classes is not None):
        raise InputError("the model gives a number, so it has no classes and no probabilities")
    if probabilities and fitted.link == "largest":
        raise InputError(f"{fitted.name} gives no probabilities that can be exported: fit a LogisticRegression")
    if fitted.classes is None:
        return None
    if classes is not None and not len(set(classes)) == len(classes) == len(fitted.classes):
        raise InputError(
            f"the model's classes are {some(fitted.classes)}: give a different name for each, in that order"
        )
    return outcomes_of(SimpleNamespace(classes_=fitted.classes if classes is None else list(classes)))


@dataclass
class _Inputs:
    reading: Reading
    columns: dict[str, Column]
    called: list[str]
    cautions: list[str]

    def codes(self, keep_invalid: bool = False) -> np.ndarray:
        """The training rows in the inputs' codes. An answer outside its domain is infinite, unless it is kept."""
        columns = [self.columns[self.called[source]] for source in self.reading.sources]
        codes = np.array(list(map(codes_of, columns, self.reading.inputs))).T
        return (
            np.where(np.isinf(codes), np.array([each.values for each in columns]).T, codes) if keep_invalid else codes
        )


def _inputs(
    fitted: Fitted,
    steps: list[Any],
    stored: list[str],
    called: list[str],
    table: Table | None,
    domains: Scales,
    fields: str | Iterable[str],
    instrument: Program | None,
    narrow: set[int],
) -> _Inputs:
    tracer, features = Tracer(), [source_feature(position, position in narrow) for position in range(len(stored))]
    for step in steps:
        features = tracer.trace(step, features)
    features, categories = tracer.encode_for(fitted, features), tracer.categories
    sources = sorted({feature.source for feature in features})
    names = [called[source] for source in sources]
    refuse_collisions(names)
    columns = training_columns(table, [stored[source] for source in sources], names, fields)
    listed = {
        called[source]: listed_domain(called[source], categories[source]) for source in sources if source in categories
    }
    for at, codes in fitted.codes.items():
        if (name := called[features[at].source]) not in listed:
            seen = np.unique(columns[name].values[~columns[name].missing]).tolist() if name in columns else []
            listed[name] = listed_domain(name, sorted({*codes, *seen}))
    booleans = {each.name for each in table.columns if str(getattr(each.cells, "type", "")) == "bool"} if table else ()
    for name in (called[source] for source in sources if stored[source] in booleans):
        listed.setdefault(name, listed_domain(name, [0, 1]))  # Only this domain takes false and true.
    found, cautions = imported_inputs(names, columns, listed, domains, fields, instrument)
    for source, given in zip(sources, found, strict=True):
        is_text = given.domain.kind == "options" or (
            called[source] in listed and getattr(columns.get(called[source]), "labels", None)
        )
        if is_text and source not in categories:
            raise InputError(
                f"the model takes {stored[source]} as a number, but it is given as text: pass the table that the model "
                "itself was fitted on, or export the whole pipeline"
            )
    in_table = {source for source in sources if table is not None and columns[called[source]].missing.any()}
    blanks = _blanks(fitted, features, in_table, None if table is None else len(table))
    return _Inputs(
        Reading(fitted, features, dict(zip(sources, found, strict=True)), categories, blanks), columns, called, cautions
    )


def _blanks(fitted: Fitted, features: list[Feature], in_table: set[int], rows: int | None) -> set[int]:
    """The sources whose blank the model has a way for, because it was fitted with blanks or has them imputed."""
    prepared = {feature.source for feature in features if feature.takes_blank}
    if not fitted.takes_blanks:
        return prepared - {feature.source for feature in features if not feature.takes_blank}
    raw = {feature.source for at, feature in enumerate(features) if not feature.encoded or at in fitted.categories}
    learnt = {features[at].source for at in fitted.learnt_blanks}
    if rows is not None and rows == fitted.rows:
        learnt = in_table
    elif (
        learnt or fitted.hides_blanks
    ):  # Otherwise the table may be the one from before its incomplete rows were dropped.
        learnt |= in_table
    return prepared | (learnt & raw)


def _title(fitted: Fitted, is_tree: bool) -> str:
    if fitted.weights is not None:
        return "Logistic regression" if fitted.link in ("logistic", "softmax") else "Linear model"
    return "Decision tree" if is_tree else "Forest" if fitted.divisor > 1 else "Boosted trees"


def _source(fitted: Fitted) -> str:
    exact = fitted.rows and "Hist" not in fitted.name and "LightGBM" not in fitted.name  # Those may count a sample.
    return f"Exported from {fitted.name}{f' fitted on {fitted.rows:,} rows' if exact else ''}."


def _notes(reading: Reading, draft: Draft, table: Table | None) -> list[str]:
    fitted, notes = reading.fitted, list(reading.fitted.notes)
    real = [one.name for one in reading.inputs if one.domain.kind == "real" and one.name in draft.used]
    if real and fitted.trees:
        notes.append(
            f"Cuts on {some(real)} have long decimals because they are exactly where the model changes sides. "
            "An input with a whole-number domain, such as 0..120, gets whole cuts."
        )
    if fitted.threshold:
        notes.append(f"The classes part at the model's own threshold, {fitted.threshold.value:.6g}.")
    if table is None and fitted.takes_blanks:
        notes.append(
            "Without the training table, a blank is given a branch only where the model shows that it learnt one."
        )
    return notes
