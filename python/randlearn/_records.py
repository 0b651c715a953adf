"""New rows that give a fitted model its columns by name: dicts, and frames without some."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ._values import Values, columns_of, frame_of, unmasked, values_of


def _require(given: Collection[Any], needed: Sequence[str], place: str) -> None:
    for name in needed:
        if name not in given:
            spare = [key for key in given if isinstance(key, str) and key not in needed]
            close = difflib.get_close_matches(name, spare, 1)
            way_out = f"is {close[0]!r} misspelt?" if close else "give None for a missing value"
            raise ValueError(f"{place} has no {name!r}, which the model needs; {way_out}")


def _is_single(value: object) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _values(name: str, cells: Any) -> Values:
    series = nw.from_native(cells, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return values_of(series)
    if isinstance(cells, np.ndarray) and cells.ndim == 1:
        return Values(unmasked(cells))
    if isinstance(cells, Mapping | set):
        raise ValueError(f"column {name!r} is a {type(cells).__name__}; give a value or a list")
    for row, cell in enumerate(cells):
        if not _is_single(cell):
            raise ValueError(f"row {row}, column {name!r}: {cell!r} is not a single value")
    return Values(np.fromiter(cells, object, len(cells)))


def _from_dict(X: Mapping[Any, Any], needed: Sequence[str]) -> dict[str, Values]:
    _require(X, needed, "the dict")
    if all(_is_single(X[name]) for name in needed):
        return {name: _values(name, [X[name]]) for name in needed}
    counts = {
        name: "one value" if _is_single(X[name]) else f"{len(X[name])} rows" for name in needed
    }
    if odd := [name for name in needed if counts[name] != counts[needed[0]]]:
        raise ValueError(
            f"{needed[0]!r} has {counts[needed[0]]}, but {odd[0]!r} has {counts[odd[0]]}; "
            "give each column one value, or lists of one length"
        )
    return {name: _values(name, X[name]) for name in needed}


def _from_dicts(X: Sequence[Any], needed: Sequence[str]) -> dict[str, Values]:
    for row, record in enumerate(X):
        if not isinstance(record, Mapping):
            raise ValueError(f"row {row} is a {type(record).__name__}, but row 0 is a dict")
        _require(record, needed, f"row {row}")
    return {name: _values(name, [record[name] for record in X]) for name in needed}


def columns_by_name(estimator: Any, X: Any) -> dict[str, Values] | None:
    """At least the columns that the model uses. None if X is for scikit-learn's checks instead."""
    is_list = isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)
    names: Sequence[str] = getattr(estimator, "feature_names_in_", ())
    if not (is_list or isinstance(X, Mapping)) or hasattr(X, "toarray"):
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if len(shape) != 2 or shape[0] == 0 or shape[1] >= len(names):
            return None
        frame = frame_of(X)
        if frame is None:
            return None
        absent = estimator._left_out.difference(frame.columns)
        if frame.columns != [name for name in names if name not in absent]:
            return None
        return dict(zip(frame.columns, columns_of(frame), strict=True))
    if len(names) == 0:
        raise ValueError(
            "the model was fitted on columns without names, so it cannot take a dict; "
            "give it an array, or fit it on a data frame"
        )
    needed = [name for name in names if name not in estimator._left_out] or list(names)
    found = _from_dicts(X, needed) if is_list else _from_dict(X, needed)
    if len(found[needed[0]].items) == 0:
        raise ValueError("the dict's columns have no rows")
    return found
