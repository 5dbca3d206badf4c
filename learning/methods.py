"""The learners that `--method` names, and their settings."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib import import_module
from typing import Any, TypedDict

from ..errors import InputError, did_you_mean
from .learner import Learner
from .selection import Selection

# Each learner's module and class. Only the one that is asked for is loaded, with its libraries.
METHODS = {
    "cart": ("trees.cart", "CART"),
    "c45": ("trees.c45", "C45"),
    "chaid": ("trees.chaid", "CHAID"),
    "logistic": ("logistic", "Logistic"),
}
OTHER_NAMES = {"rpart": "cart", "regression": "cart", "j48": "c45", "c4.5": "c45", "multinomial": "logistic"}


class MethodSettings(TypedDict, total=False):
    """None keeps the method's default. Lists are for `stability`, apart from `cv`, where one gives each row's fold."""

    max_depth: int | Sequence[int] | None
    min_split: int | Sequence[int] | None
    min_leaf: int | Sequence[int] | None
    cp: float | Sequence[float] | None
    prune: str | Sequence[str] | None
    cv: int | Sequence[int] | None
    max_questions: int | Sequence[int] | None
    confidence: float | Sequence[float] | None
    alpha: float | Sequence[float] | None
    strict: bool | Sequence[bool]
    penalty: float | None


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value is not False}


def settings_in(options: Mapping[str, Any]) -> dict[str, Any]:
    return given_options({name: options.get(name) for name in MethodSettings.__annotations__})


def method_name(method: str) -> str:
    return OTHER_NAMES.get(method.lower(), method.lower())


def make_learner(
    method: str, numeric: bool, seed: int, select: bool = False, max_items: int | None = None, **settings: Any
) -> Learner:
    """A setting that the method lacks is refused."""
    name = method_name(method)
    if name not in METHODS:
        raise InputError(f"there is no method {method}; {did_you_mean(method, METHODS) or 'use ' + ', '.join(METHODS)}")
    if numeric and name != "cart":
        raise InputError(f"{name} learns classes, and the label is a number: use cart, or add --task classes")
    module, kind = ("trees.cart", "RegressionCART") if numeric else METHODS[name]
    kind = getattr(import_module(f".{module}", __package__), kind)
    given, known = given_options(settings), [setting.name for setting in fields(kind)]
    if unknown := [key for key in given if key not in known]:
        own = ", ".join(flag(key) for key in MethodSettings.__annotations__ if key in known)
        raise InputError(f"{flag(unknown[0])} is not a setting of {name}, which has {own}")
    if "random_state" in known:
        given["random_state"] = seed
    learner = kind(**given)
    return Selection(learner, max_items=max_items, random_state=seed) if select or max_items is not None else learner


def flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")
