"""Dask's collections as lists of partitions."""

import itertools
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


def _delayed(values: Any) -> list[Any]:
    if not is_frame(values):
        return list(whole_rows(values).to_delayed().ravel())
    # Full optimisation joins a file's partitions by their width, which differs between X and y.
    return list(values.simplify().to_delayed(optimize_graph=False))


def _alongside(values: Any, lengths: list[int], name: str) -> list[Any]:
    if values is None:
        return [None] * len(lengths)
    if not dask.is_dask_collection(values):
        values = da.from_array(np.asarray(values), chunks=-1)
    if not is_frame(values) and not np.isnan(values.shape[0]):
        if values.shape[0] != sum(lengths):
            raise ValueError(f"X has {sum(lengths)} rows, but {name} has {values.shape[0]}")
        values = values.rechunk({0: tuple(lengths)})
    parts = _delayed(values)
    if len(parts) != len(lengths):
        raise ValueError(
            f"X has {len(lengths)} partitions, but {name} has {len(parts)}; partition them alike"
        )
    return parts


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
    if is_frame(X):
        named = [values for values in (y, weights) if isinstance(values, str)]
        y, weights = (X[values] if isinstance(values, str) else values for values in (y, weights))
        X = X.drop(columns=named) if named else X
    parts = _delayed(X)
    if is_frame(X) or np.isnan(X.shape[0]):
        lengths = list(dask.compute(*map(dask.delayed(_rows_in), parts)))
    else:
        lengths = list(X.chunks[0])
    others = _alongside(y, lengths, "y"), _alongside(weights, lengths, "sample_weight")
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
