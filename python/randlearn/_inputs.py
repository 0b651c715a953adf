"""Turns arrays and data frames into the library's columns, without copying numbers."""

import datetime
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils.validation import validate_data

from . import _core
from ._options import label_text, warn_of

Levels = list[str] | None
"""The categories of a model's input, or None if it is a number. A date has an empty list."""


def is_missing(value: object) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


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


def _coded(values: NDArray[Any]) -> tuple[NDArray[np.int32], list[str]]:
    items = values.tolist()
    texts = {item: label_text(item) for item in set(items) if not is_missing(item)}
    levels = sorted(set(texts.values()))
    position = {level: code for code, level in enumerate(levels)}
    code_of = {item: position[text] for item, text in texts.items()}
    return np.array([code_of.get(item, -1) for item in items], dtype=np.int32), levels


def add_categories(columns: _core.Columns, name: str, values: NDArray[Any]) -> None:
    columns.add_categories(name, *_coded(values), _core.LabelType.text)


def _as_numbers(values: NDArray[Any], place: str) -> NDArray[Any]:
    if values.dtype.kind in "biuf":
        return values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
    numbers = np.empty(len(values))
    for row, item in enumerate(values.tolist()):
        try:
            numbers[row] = np.nan if is_missing(item) else float(item)
        except ValueError:
            raise ValueError(f"row {row}, {place}: {item!r} is not a number") from None
        except TypeError as error:
            raise TypeError(f"row {row}, {place}: {error}") from None
    return numbers


def _holds_texts(values: NDArray[Any]) -> bool:
    """Whether it has words or dates in it, or only truth values."""
    if values.dtype.kind != "O":
        return values.dtype.kind in "USb"
    kinds = {
        type(item) for item in values.tolist() if isinstance(item, str) or not is_missing(item)
    }
    worded = str | bytes | datetime.date | datetime.time
    return any(issubclass(kind, worded) for kind in kinds) or (
        bool(kinds) and all(issubclass(kind, bool | np.bool_) for kind in kinds)
    )


def _split_frame(frame: nw.DataFrame[Any]) -> list[tuple[NDArray[Any], bool]]:
    """Each column's values, and whether its type declares categories."""
    parts = []
    for series in frame.iter_columns():
        if series.dtype.is_nested():
            raise ValueError(
                f"column {series.name!r}: the type {series.dtype} is not supported; "
                "turn it into numbers or categories, or drop it"
            )
        zoned = getattr(series.dtype, "time_zone", None) is not None
        values = (series.dt.replace_time_zone(None) if zoned else series).to_numpy()
        parts.append((values, series.dtype in (nw.Categorical, nw.Enum)))
    return parts


def _split_mixed(X: Any, wants_categories: bool) -> list[tuple[NDArray[Any], bool]] | None:
    """The columns of a table that is not all numbers."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        numeric = all(dtype.is_numeric() for dtype in frame.schema.dtypes())
        return None if (numeric and not wants_categories) or not len(frame) else _split_frame(frame)
    if isinstance(X, list | tuple):
        X = np.asarray(X, dtype=object)
    mixed = isinstance(X, np.ndarray) and (wants_categories or X.dtype.kind in "OUS")
    if not mixed or X.ndim != 2 or X.size == 0:
        return None
    return [(values, False) for values in np.asarray(X).T]


def _add_column(
    columns: _core.Columns,
    position: int,
    name: str,
    values: NDArray[Any],
    known: Levels,
    fitting: bool,
) -> None:
    if values.dtype.kind in "Mm":
        origin = np.zeros((), values.dtype)
        add_numbers(columns, (values - origin) / np.timedelta64(1, "s"), [name])
        if values.dtype.kind == "M":
            columns.read_as(position, _core.Reading.seconds)
    elif known is not None:
        if known and set(map(str.lower, known)) <= {"false", "true"} and values.dtype.kind in "iuf":
            values = np.where(np.isin(values, (0, 1)), (values == 1).astype(object), values)
        add_categories(columns, name, values)
    elif _holds_texts(values) and (fitting or values.dtype.kind != "b"):
        columns.add_texts(name, *_coded(values), not fitting)
    else:
        place = f'column "{name}"' if name else f"column {position}"
        add_numbers(columns, _as_numbers(values, place), [name])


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

    parts = _split_mixed(X, wants_categories)
    if parts is None:
        array = validate_data(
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
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        names = getattr(estimator, "feature_names_in_", [""] * len(parts))
        for position, (name, (values, declared)) in enumerate(zip(names, parts, strict=True)):
            known = [] if fitting and declared else None if levels is None else levels[position]
            _add_column(columns, position, name, values, known, fitting)
        warn_of(columns.warnings(), stacklevel=5)
    if fitting and hasattr(estimator, "feature_names_in_") and hasattr(X, "columns"):
        # Whole numbers may be row numbers or dates; floats are taken as they are.
        for position, dtype in enumerate(nw.from_native(X, eager_only=True).schema.dtypes()):
            if dtype.is_integer():
                columns.read_as(position, _core.Reading.automatic)
    return columns
