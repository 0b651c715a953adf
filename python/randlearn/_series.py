"""Turns a time series into the library's columns, which then finds the times among them."""

import datetime
from collections.abc import Sequence
from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _core
from ._inputs import add_categories, add_numbers, add_times
from ._values import (
    Values,
    as_numbers,
    columns_of,
    has_long_integers,
    is_missing,
    unmasked,
    values_of,
)

_FIRST_YEAR = 1500
_LAST_YEAR = 2200


def _add_column(
    columns: _core.Columns, position: int, name: object, values: Values, is_index: bool = False
) -> None:
    """Durations and the numbers of an index go as text, which is never a channel."""
    name = name if isinstance(name, str) else ""
    if values.picks is not None or values.declared:
        add_categories(columns, name, values)
        return
    items = values.items
    if items.dtype.kind == "M" and np.any(items > items.astype("M8[us]")):
        items = items - items[0]  # as seconds since 1970 have no room for nanoseconds
    if items.dtype.kind == "m" and _are_times_of_day(items):
        durations = items.astype("m8[us]").tolist()
        items = np.array([(datetime.datetime.min + each).time() for each in durations])
    kind = items.dtype.kind
    if kind == "m":
        items = items / np.timedelta64(1, "s")
    elif kind == "O" and all(isinstance(item, Number) or is_missing(item) for item in items):
        items = as_numbers(items, name)
    if kind == "M":
        add_times(columns, position, name, values)
    elif kind == "m" or is_index or items.dtype.kind not in "biuf":
        add_categories(columns, name, Values(items))
    else:
        add_numbers(columns, as_numbers(items, name), [name])


def _are_times_of_day(durations: NDArray[Any]) -> bool:
    within = (durations >= np.timedelta64(0)) & (durations < np.timedelta64(1, "D"))
    return bool(within.all()) and len(np.unique(durations)) < len(durations)


def _is_leftover(numbers: NDArray[Any]) -> bool:
    """Whether these are the numbers that the rows had before they were sorted or filtered."""
    ordered = np.unique(numbers)
    if len(ordered) < max(len(numbers), 2):
        return True
    steps = np.diff(ordered)
    if ordered[0] >= _FIRST_YEAR and (ordered[-1] <= _LAST_YEAR or ordered[0] >= 100 * _FIRST_YEAR):
        return False  # years, or dates such as 202412
    if steps.max() == 1:
        return bool(ordered[0] == 0 or np.any(numbers != ordered))
    return bool(np.mean(steps == steps.min()) < 0.9)


def _index_levels(index: Any, parts: list[nw.Series[Any]]) -> list[Any]:
    """The levels of a pandas index that may tell the time."""
    if index.nlevels > 1:
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        return [level for level in levels if level.nunique() > 1]
    if any(part.name == index.name for part in parts if index.name is not None):
        return []
    if index.dtype.kind in "iu":
        return [] if index.name is None and _is_leftover(np.asarray(index)) else [index]
    dated = index.dtype.kind == "M" or hasattr(index, "to_timestamp")
    dated = dated or (len(index) > 0 and isinstance(index[0], datetime.date))
    return [index] if dated or all(part.dtype.is_numeric() for part in parts) else []


def read_long(frame: "nw.DataFrame[Any]", ids: Sequence[str]) -> _core.Columns:
    """A table of many series, whose index counts for nothing."""
    columns = _core.Columns()
    for position, (name, values) in enumerate(zip(frame.columns, columns_of(frame), strict=True)):
        if name in ids and (values.items.dtype.kind in "MmOb" or has_long_integers(values.items)):
            add_categories(columns, name, values)
        else:
            _add_column(columns, position, name, values)
    return columns


def read_series(series: Any) -> _core.Columns:
    columns = _core.Columns()
    data = nw.from_native(series, eager_only=True, allow_series=True, pass_through=True)
    if not isinstance(data, nw.DataFrame | nw.Series):
        values = np.asarray(unmasked(series), dtype=np.float64)
        if values.ndim not in (1, 2):
            raise ValueError(f"a series must have 1 or 2 dimensions, not the shape {values.shape}")
        add_numbers(columns, values)
        return columns
    parts: list[Any] = [data] if isinstance(data, nw.Series) else list(data.iter_columns())
    index = nw.maybe_get_index(data)
    levels = [] if index is None else _index_levels(index, parts)
    parts[:0] = [nw.from_native(level.to_series(), series_only=True) for level in levels]
    for position, part in enumerate(parts):
        _add_column(columns, position, part.name, values_of(part), position < len(levels))
    return columns
