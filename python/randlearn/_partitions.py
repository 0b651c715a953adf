"""Dask's collections as lists of partitions."""

import itertools
import operator
from dataclasses import dataclass
from typing import Any

import dask
import dask.array as da
import numpy as np
import pandas as pd

_ROLES = ("y", "sample_weight", "exposure")


def is_frame(values: Any) -> bool:
    return bool(dask.is_dask_collection(values)) and hasattr(values, "map_partitions")


def whole_rows(array: Any) -> Any:
    """In chunks along the first axis alone."""
    return array.rechunk(dict.fromkeys(range(1, array.ndim), -1)) if array.ndim > 1 else array


def _runs_in(frame: Any, column: str) -> list[tuple[Any, int]]:
    """The name and the length of each run of rows with one name in `column`."""
    names = frame[column].to_numpy()
    if pd.isna(names).any():
        raise ValueError(f"row {pd.isna(names).argmax()}: the name of the sequence is missing")
    return [(name, sum(1 for _ in run)) for name, run in itertools.groupby(names)]


def sequences_in(frame: Any, column: str) -> tuple[list[Any], list[Any]]:
    """The runs of rows with one name in `column`, without it, and those names."""
    names, lengths = zip(*_runs_in(frame, column), strict=True)
    rows = frame.drop(columns=column)
    cuts = itertools.pairwise([0, *itertools.accumulate(lengths)])
    return [rows.iloc[a:b] for a, b in cuts], list(names)


_Slice = tuple[int, int, int]
"""A partition, its first row and the end."""


def _whole_sequences(parts: list[Any], column: str) -> list[list[_Slice]]:
    """For each partition, the rows of the sequences that start in it, wherever they lie."""
    slices: list[list[_Slice]] = [[] for _ in parts]
    homes: dict[Any, int] = {}
    last = None
    for number, runs in enumerate(
        dask.compute(*(dask.delayed(_runs_in)(p, column) for p in parts))
    ):
        start = 0
        for name, length in runs:
            if name in homes and name != last:
                raise ValueError(
                    f"partition {number}, row {start}: the sequence {name} has already ended; sort "
                    f"the rows by {column!r}, or give each sequence a name of its own"
                )
            home, last = slices[homes.setdefault(name, number)], name
            first = home.pop()[1] if home and home[-1][0] == number else start
            start += length
            home.append((number, first, start))
    return slices


def _joined(cuts: list[tuple[int, int]], *parts: Any) -> Any:
    pieces = [getattr(part, "iloc", part)[a:b] for part, (a, b) in zip(parts, cuts, strict=True)]
    if len(pieces) == 1:
        return pieces[0]
    return pd.concat(pieces) if hasattr(parts[0], "iloc") else np.concatenate(pieces)


def _recut(parts: list[Any], slices: list[list[_Slice]]) -> list[Any]:
    if parts[0] is None:
        return parts
    owns = [own or [(number, 0, 0)] for number, own in enumerate(slices)]
    return [
        dask.delayed(_joined)([(a, b) for _, a, b in own], *(parts[i] for i, _, _ in own))
        for own in owns
    ]


def in_whole_sequences(frame: Any, column: str) -> Any:
    """The data frame, with no sequence in two partitions."""
    parts = _delayed(frame)
    slices = _whole_sequences(parts, column)
    if all(len(own) < 2 for own in slices):
        return frame
    from dask.dataframe import from_delayed

    return from_delayed(_recut(parts, slices), frame._meta, verify_meta=False)


@dataclass
class Partition:
    """Each of the values is delayed."""

    number: int
    first: int
    """The position of its first row, or step, among all."""
    values: tuple[Any, ...]
    """The inputs, and then the `_ROLES`."""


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


def alongside(values: Any, lengths: list[int], name: str) -> list[Any]:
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


def _of_sequences(X: Any, given: tuple[Any, ...]) -> tuple[list[int], list[Any]]:
    """A partition for each array of a list."""

    def each(values: Any, name: str) -> list[Any]:
        if not isinstance(values, list | tuple) or not np.shape(values[0]):
            return alongside(values, [1] * len(X), name)
        if len(values) != len(X):
            raise ValueError(f"X has {len(X)} sequences, but {name} has {len(values)}")
        return [[dask.delayed(part)] for part in values]

    columns = each(X, "X"), *map(each, given, _ROLES)
    return [len(part) for part in X], list(zip(*columns, strict=True))


def _of_collection(
    X: Any, given: tuple[Any, ...], sequence: str | None
) -> tuple[list[int], list[Any]]:
    if not (is_frame(X) or isinstance(X, da.Array)):
        raise TypeError(f"X must be a Dask array or data frame, not {type(X).__name__}")
    named = [_names_in(X, values) for values in given]
    alone = all(names or values is None for names, values in zip(named, given, strict=True))
    parts = X.simplify().to_delayed(optimize_graph=False) if alone else _delayed(X)
    slices = [] if sequence is None else _whole_sequences(parts, sequence)
    if slices:
        ends = {number: end for own in slices for number, _, end in own}
        lengths = [ends.get(number, 0) for number in range(len(parts))]
    elif is_frame(X) or np.isnan(X.shape[0]):
        lengths = list(dask.compute(*map(dask.delayed(_rows_in), parts)))
    else:
        lengths = list(X.chunks[0])
    others = [
        [dask.delayed(operator.getitem)(part, values) for part in parts]
        if names
        else alongside(values, lengths, role)
        for names, values, role in zip(named, given, _ROLES, strict=True)
    ]
    if any(named):
        parts = [part.drop(columns=[*itertools.chain(*named)]) for part in parts]
    if slices:
        parts, *others = (_recut(values, slices) for values in (parts, *others))
        lengths = [sum(end - first for _, first, end in own) for own in slices]
    steps = X.shape[1] if X.ndim == 3 else 1
    return [int(length * steps) for length in lengths], list(zip(parts, *others, strict=True))


def partitions_of(
    X: Any, given: tuple[Any, ...], sequence: str | None
) -> tuple[list[Partition], int]:
    """Those that have any rows, each with whole sequences, and the number of all rows."""
    if isinstance(X, list | tuple) and len(X) > 0:
        lengths, values = _of_sequences(X, given)
    else:
        lengths, values = _of_collection(X, given, sequence)
    starts = [0, *itertools.accumulate(lengths)]
    if starts[-1] == 0:
        raise ValueError("X has no rows")
    found = [Partition(i, starts[i], values[i]) for i, length in enumerate(lengths) if length > 0]
    return found, starts[-1]
