"""Turns arrays and data frames into the library's columns, without copying numbers."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from . import _core
from ._options import warn_of
from ._records import columns_by_name
from ._values import (
    Values,
    as_numbers,
    coded,
    columns_of,
    frame_of,
    has_long_integers,
    holds_texts,
    number_kinds,
    unmasked,
)

Levels = list[str] | None
"""The categories of a model's input, or None if it is a number. A date has an empty list."""


def add_numbers(columns: _core.Columns, array: NDArray[Any], names: Sequence[str] = ()) -> None:
    """Adds a 1-D or 2-D array of float32 or float64."""
    if not array.flags.aligned or any(stride % array.itemsize for stride in array.strides):
        array = array.copy()
    columns.add_numbers(array[:, None] if array.ndim == 1 else array, names)


def sparse_parts(X: Any) -> tuple[NDArray[Any], NDArray[np.int32], NDArray[np.int64], int]:
    """The values, their columns, the rows' starts and the width of a matrix in CSR form."""
    return (
        np.require(X.data, requirements=["C", "A"]),
        np.require(X.indices, np.int32, ["C", "A"]),
        np.require(X.indptr, np.int64, ["C", "A"]),
        X.shape[1],
    )


def add_categories(columns: _core.Columns, name: str, values: Values) -> None:
    columns.add_categories(name, *coded(values.items, values.picks), _core.LabelType.text)


def add_times(columns: _core.Columns, position: int, name: str, values: Values) -> None:
    """Adds dates or durations, as seconds."""
    items = values.items
    if np.datetime_data(items.dtype)[0] in "YM":
        items = items.astype(f"{items.dtype.kind}8[s]")
    add_numbers(columns, (items - np.zeros((), items.dtype)) / np.timedelta64(1, "s"), [name])
    if items.dtype.kind == "M":
        columns.read_as(position, _core.Reading.seconds)
        columns.set_zone(position, values.zone)


def _is_plain(frame: "nw.DataFrame[Any]", fitting: bool) -> bool:
    """Whether floats can hold all of it. A fitted model has settled that."""
    kinds = number_kinds(frame)
    if "O" in kinds:
        return False
    whole = [col for col, kind in enumerate(kinds) if fitting and kind == "i"]
    return not whole or not has_long_integers(frame[:, whole].to_numpy(), "iuf")


def split_columns(X: Any, even_numbers: bool, fitting: bool = True) -> list[Values] | None:
    """The columns of a table, unless it is all plain numbers."""
    if (frame := frame_of(X)) is not None:
        if not len(frame) or (not even_numbers and _is_plain(frame, fitting)):
            return None
        return columns_of(frame)
    if isinstance(X, list | tuple):
        X = np.asarray(X, dtype=object)
    if not isinstance(X, np.ndarray) or X.ndim != 2 or X.size == 0:
        return None
    mixed = even_numbers or X.dtype.kind in "OUSTMm" or (fitting and has_long_integers(X))
    return [Values(items) for items in np.asarray(X).T] if mixed else None


def _add_column(
    columns: _core.Columns,
    position: int,
    name: str,
    values: Values,
    known: Levels,
    model: _core.Model | None,
) -> None:
    items = values.items
    if items.dtype.kind in "Mm":
        add_times(columns, position, name, values)
    elif known is not None:
        add_categories(columns, name, values)
    elif holds_texts(items):
        decimal = "" if model is None else model.decimal(position)
        columns.add_texts(name, *coded(items, values.picks), model is not None, decimal)
    else:
        place = f'column "{name}"' if name else f"column {position}"
        add_numbers(columns, as_numbers(values.by_row(), place), [name])


def _add_named(
    columns: _core.Columns, estimator: Any, named: dict[str, Values], levels: list[Levels]
) -> None:
    """A column that the fit left out may be absent, and is then empty."""
    gaps = Values(np.full(len(next(iter(named.values())).by_row()), np.nan))
    for position, name in enumerate(estimator.feature_names_in_):
        _add_column(
            columns, position, name, named.get(name, gaps), levels[position], estimator._model
        )


def validated(estimator: Any, X: Any, *, reset: bool, **accepted: Any) -> Any:
    """scikit-learn's `validate_data`, which misses masks, and in some versions a frame's names."""
    frame = frame_of(X)
    if frame is None or frame.implementation.is_pandas():
        return validate_data(estimator, unmasked(X), reset=reset, **accepted)
    names = frame.columns
    if reset:
        estimator.n_features_in_ = len(names)
        estimator.feature_names_in_ = np.array(names, dtype=object)
    elif list(getattr(estimator, "feature_names_in_", names)) != names:
        raise ValueError(
            "The feature names should match those that were passed during fit, in their order: "
            f"expected {list(estimator.feature_names_in_)}, but got {names}"
        )
    elif len(names) != estimator.n_features_in_:
        raise ValueError(
            f"X has {len(names)} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input"
        )
    return X if accepted.pop("skip_check_array", False) else check_array(X, **accepted)


def _is_plainly_valid(estimator: Any, X: Any) -> bool:
    """Whether scikit-learn's checks, which take longer than a small prediction, can go."""
    return (
        type(X) is np.ndarray
        and X.dtype in (np.float64, np.float32)
        and X.shape[1:] == (estimator.n_features_in_,)
        and len(X) > 0
        and not hasattr(estimator, "feature_names_in_")
    )


def read_inputs(estimator: Any, X: Any, levels: list[Levels] | None) -> _core.Columns:
    """Checks X as scikit-learn does. `levels` describes a fitted model, and is None in a fit."""
    fitting = levels is None
    reset = fitting and not hasattr(estimator, "n_features_in_")  # or else it is a later chunk
    columns = _core.Columns()
    wants_categories = levels is not None and levels.count(None) < len(levels)
    if not (fitting or wants_categories) and _is_plainly_valid(estimator, X):
        add_numbers(columns, X)
        return columns

    if levels is not None and (named := columns_by_name(estimator, X)) is not None:
        _add_named(columns, estimator, named, levels)
        warn_of(columns.warnings())
        return columns

    parts = split_columns(unmasked(X), wants_categories, fitting)
    if parts is None:
        array = validated(
            estimator,
            X,
            reset=reset,
            accept_sparse="csr" if getattr(estimator, "_takes_sparse", False) else False,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
        )
        if scipy.sparse.issparse(array):
            columns.add_sparse(*sparse_parts(array))
            return columns
        add_numbers(columns, array, list(getattr(estimator, "feature_names_in_", ())))
    else:
        validated(estimator, X, reset=reset, skip_check_array=True)
        names = getattr(estimator, "feature_names_in_", [""] * len(parts))
        model = None if levels is None else estimator._model
        for position, (name, values) in enumerate(zip(names, parts, strict=True)):
            known = ([] if values.declared else None) if levels is None else levels[position]
            _add_column(columns, position, name, values, known, model)
        warn_of(columns.warnings())
    if fitting and hasattr(estimator, "feature_names_in_") and (frame := frame_of(X)) is not None:
        # Whole numbers may be row numbers or dates; floats are taken as they are.
        for position, kind in enumerate(number_kinds(frame)):
            if kind == "i" and (parts is None or parts[position].items.dtype != object):
                columns.read_as(position, _core.Reading.automatic)
    return columns
