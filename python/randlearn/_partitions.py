"""Dask's collections as lists of partitions."""

import itertools
import operator
from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np
import pandas as pd


def is_frame(values: Any) -> bool:
    return bool(dask.is_dask_collection(values)) and hasattr(values, "map_partitions")


def whole_rows(array: Any) -> Any:
    """In chunks along the first axis alone."""
    return array.rechunk(dict.fromkeys(range(1, array.ndim), -1)) if array.ndim > 1 else array


def sequences_in(frame: Any, column: str) -> tuple[list[Any], list[Any]]:
    """The runs of rows with one name in `column`, without it, and those names."""
    names = frame[column].to_numpy()
    if pd.isna(names).any():
        raise ValueError(f"row {pd.isna(names).argmax()}: the name of the sequence is missing")
    starts = [0, *np.flatnonzero(names[1:] != names[:-1]) + 1]
    rows = frame.drop(columns=column)
    parts = [rows.iloc[a:b] for a, b in itertools.pairwise([*starts, len(names)])]
    return parts, list(names[starts])


@dataclass
class Partition:
    """Each of the values is delayed."""

    number: int
    first: int
    """The position of its first row, or step, among all."""
    values: tuple[Any, Any, Any]
    """The inputs, the targets and the weights."""


def _rows_in(part: Any) -> int:
    return int(part.shape[0])


def require_columns(frame: Any, names: list[Any]) -> None:
    if absent := [name for name in names if name not in frame.columns]:
        raise ValueError(f"X has no column {absent[0]!r}; its columns are {list(frame.columns)}")


def check_index(X: Any, values: Any, name: str) -> None:
    """Rows pair up by position, which is wrong if their labels say otherwise."""
    kinds = pd.DataFrame | pd.Series
    if isinstance(X, kinds) and isinstance(values, kinds) and not X.index.equals(values.index):
        raise ValueError(
            f"X and {name} have different indexes; make {name} a column of X and name it, or give "
            "it as an array in the order of X"
        )


def _delayed(values: Any) -> list[Any]:
    if not is_frame(values):
        return list(whole_rows(values).to_delayed().ravel())
    # Optimised apart, X and y would each get their own shuffles and their own cuts of a file.
    return list(values.to_delayed(optimize_graph=False))


def _alongside(values: Any, lengths: list[int], name: str) -> list[Any]:
    if values is None:
        return [None] * len(lengths)
    lazy = dask.is_dask_collection(values)
    if not lazy and not hasattr(values, "iloc"):
        values = np.atleast_1d(values)
    if not is_frame(values) and not np.isnan(values.shape[0]):
        if values.shape[0] != sum(lengths):
            raise ValueError(f"X has {sum(lengths)} rows, but {name} has {values.shape[0]}")
        if not lazy:
            cuts = itertools.pairwise([0, *itertools.accumulate(lengths)])
            return [dask.delayed(getattr(values, "iloc", values)[a:b]) for a, b in cuts]
        values = values.rechunk({0: tuple(lengths)})
    parts = _delayed(values)
    if len(parts) != len(lengths):
        raise ValueError(
            f"X has {len(lengths)} partitions, but {name} has {len(parts)}; partition them alike"
        )
    return parts


def _names_in(X: Any, values: Any) -> list[Any]:
    """The columns that an argument names, if it is not the values themselves."""
    if not is_frame(X) or values is None or hasattr(values, "shape"):
        return []
    names = list(values) if isinstance(values, list | tuple) else [values]
    if len(names) > len(X.columns) or (len(names) > 1 and names[0] not in X.columns):
        return []
    require_columns(X, names)
    return names


def _of_sequences(X: Any, y: Any, weights: Any) -> tuple[list[int], list[Any]]:
    """A partition for each array of a list."""

    def each(values: Any, name: str) -> list[Any]:
        if not isinstance(values, list | tuple) or not np.shape(values[0]):
            return _alongside(values, [1] * len(X), name)
        if len(values) != len(X):
            raise ValueError(f"X has {len(X)} sequences, but {name} has {len(values)}")
        return [[dask.delayed(part)] for part in values]

    columns = each(X, "X"), each(y, "y"), each(weights, "sample_weight")
    return [len(part) for part in X], list(zip(*columns, strict=True))


def _of_collection(X: Any, y: Any, weights: Any) -> tuple[list[int], list[Any]]:
    if not (is_frame(X) or isinstance(X, da.Array)):
        raise TypeError(f"X must be a Dask array or data frame, not {type(X).__name__}")
    named = [_names_in(X, values) for values in (y, weights)]
    alone = named[0] and (named[1] or weights is None)
    parts = X.simplify().to_delayed(optimize_graph=False) if alone else _delayed(X)
    if is_frame(X) or np.isnan(X.shape[0]):
        lengths = list(dask.compute(*map(dask.delayed(_rows_in), parts)))
    else:
        lengths = list(X.chunks[0])
    others = [
        [dask.delayed(operator.getitem)(part, values) for part in parts]
        if names
        else _alongside(values, lengths, role)
        for names, values, role in zip(named, (y, weights), ("y", "sample_weight"), strict=True)
    ]
    if any(named):
        parts = [part.drop(columns=named[0] + named[1]) for part in parts]
    steps = X.shape[1] if X.ndim == 3 else 1
    return [int(length * steps) for length in lengths], list(zip(parts, *others, strict=True))


def partitions_of(X: Any, y: Any, weights: Any) -> tuple[list[Partition], int]:
    """Those that have any rows, and the number of all rows."""
    split = _of_sequences if isinstance(X, list | tuple) and len(X) > 0 else _of_collection
    lengths, values = split(X, y, weights)
    starts = [0, *itertools.accumulate(lengths)]
    if starts[-1] == 0:
        raise ValueError("X has no rows")
    found = [Partition(i, starts[i], values[i]) for i, length in enumerate(lengths) if length > 0]
    return found, starts[-1]
