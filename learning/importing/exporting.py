"""`export`: a saved model or a printed tree, as rules."""

import warnings
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any, TypedDict, Unpack

from ...errors import InputError, refuse_unknown_keywords
from ...files import PathLike
from ...rules import Rules
from ..methods import flag, given_options
from .inputs import ModelOptions
from .libraries.model_files import text_of
from .libraries.models import SavedModel, is_saved_model
from .printed.from_printed import from_printed
from .printed.lines import NOT_A_TREE, is_printed_tree

_EXACT_ONLY = ("classes", "probabilities", "blank")  # The options that only `from_model` takes.


class DistillOptions(TypedDict, total=False):
    max_depth: int | None
    max_questions: int | None
    min_leaf: int | None
    holdout: float | None
    seed: int | None
    weight: str | None
    cluster: str | None


class ExportOptions(ModelOptions, DistillOptions, total=False):
    unseen_to_larger: bool


def export(
    file: PathLike, data: Any = None, *, trust: bool = False, distill: bool = False, **keywords: Unpack[ExportOptions]
) -> Rules:
    """Loading a pickle can run any code in it, so one is refused without `trust`. `data` is the training table.

    The other options are those of `from_model`, `from_printed` or `distill`, whichever the file calls for.
    """
    refuse_unknown_keywords(export, keywords, ExportOptions.__annotations__)
    options = given_options(keywords)
    if not distill:
        _refuse(options, DistillOptions.__annotations__, "goes with --distill")
    text = text_of(Path(file))
    if text is not None and not is_saved_model(text):
        if not is_printed_tree(text):
            raise InputError(f"{file} is text, but {NOT_A_TREE}, nor a file from XGBoost's or LightGBM's save_model")
        _refuse(given_options({**options, "distill": distill}), ("distill", *_EXACT_ONLY), "is not for a printed tree")
        return from_printed(text, data, **options)
    _refuse(options, ("unseen_to_larger",), "is for a printed tree")
    if text is not None and distill:
        raise InputError("--distill needs a model that can predict, so give it the pickled model")
    if text is None and not trust:
        raise InputError(
            f"{file} is not text. If it is a pickled model, loading it can run any code that it holds: add --trust "
            "if you made it yourself or trust whoever did"
        )
    model = _unpickled(file) if text is None else SavedModel(text, str(file))
    if isinstance(model, str | PurePath):
        raise InputError(f"a {type(model).__name__} is not a fitted model")
    if distill:
        from . import distilling

        _refuse(options, _EXACT_ONLY, "does not go with --distill")
        training = distilling.distill(model, data, **options)
        for message in training.warnings:
            warnings.warn(message, stacklevel=2)
        return training.rules
    from .from_model import from_model

    return from_model(model, data, **options)


def _refuse(options: dict[str, Any], names: Iterable[str], reason: str) -> None:
    if given := [name for name in names if name in options]:
        raise InputError(f"{flag(given[0])} {reason}")


def _unpickled(file: PathLike) -> Any:
    import joblib

    try:
        return joblib.load(file)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # Unpickling runs the file's own code, which can raise anything.
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        raise InputError(f"{file} could not be loaded as a pickle or a joblib file ({reason})") from None
