"""Hands an estimator's parameters to the library, and its warnings back."""

import inspect
import numbers
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

Seed = int | np.random.RandomState | np.random.Generator | None


class FitWarning(UserWarning):
    """A fit finished, but with something that its user should know."""


def label_text(value: object) -> str:
    """A category as a CSV file would spell it."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def _option_value(name: str, value: Any) -> Any:
    """The value in one of the forms that the library takes, which then checks it."""
    if name == "random_state" and (value is None or isinstance(value, np.random.RandomState)):
        return int(check_random_state(value).randint(2**31))
    if name == "random_state" and isinstance(value, np.random.Generator):
        return int(value.integers(2**31))
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, str):
        return str(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if name in ("class_weight", "monotone") and isinstance(value, Mapping):
        return {label_text(label): float(weight) for label, weight in value.items()}
    if name == "quantile" and isinstance(value, Iterable):
        return ",".join(str(share) for share in value)
    if hasattr(value, "toarray"):
        value = value.toarray()
    if name.endswith(("weights", "biases")):
        array = np.array(value, dtype=np.float64, ndmin=2, order="C")
        if array.ndim > 2:
            raise ValueError(f"`{name}` has {array.ndim} dimensions, but may have at most 2")
        return array
    if name == "activation":
        raise ValueError(f'`activation` must be text, such as "tanh+relu", not {value!r}')
    return repr(value)


def as_options(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _option_value(name, value) for name, value in parameters.items()}


def _depth_of_user() -> int:
    """The `stacklevel` of the first caller outside this package and scikit-learn's wrappers."""
    frame, depth = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("randlearn", "sklearn"):
        frame, depth = frame.f_back, depth + 1
    return depth


def warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, FitWarning, stacklevel=_depth_of_user())
