"""Labelled series as people hold them, turned into a column for each channel."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _core
from ._batch import Batch
from ._inputs import add_numbers, add_times
from ._values import columns_of, frame_of, names_of, unmasked

_SHAPES = "(cases, steps), (cases, channels, steps), or a list of (channels, steps)"


def sequence_numbers(X: Any) -> NDArray[np.intp] | None:
    """For a long frame, the number of each row's case, in the order in which they first appear."""
    if getattr(getattr(X, "index", None), "nlevels", 1) == 2:
        names = np.asarray(X.index.get_level_values(0))
    elif (frame := frame_of(X)) is not None and "sequence" in frame.columns:
        if frame["sequence"].is_null().any():
            raise ValueError(
                f"row {frame['sequence'].is_null().arg_max()}: the sequence is missing"
            )
        names = frame["sequence"].to_numpy()
    else:
        return None
    _, firsts, numbers = np.unique(names, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[numbers]


def one_for_each(values: Any, numbers: NDArray[np.intp] | None, role: str) -> Any:
    """A long frame may repeat the value of a case in each of its rows."""
    if numbers is None or values is None or len(values) != len(numbers):
        return values
    items, firsts = np.asarray(values), np.unique(numbers, return_index=True)[1]
    differs = (items != items[firsts][numbers]).reshape(len(items), -1).any(axis=1)
    if differs.any():
        raise ValueError(f"row {differs.argmax()}: `{role}` is missing or changes within its case")
    return values.iloc[firsts] if hasattr(values, "iloc") else items[firsts]


def _from_steps(steps: Any, lengths: list[int]) -> _core.Columns:
    columns = _core.Columns()
    frame = nw.from_native(steps, eager_only=True)
    for position, (name, values) in enumerate(zip(names_of(steps), columns_of(frame), strict=True)):
        if values.items.dtype.kind in "Mm":
            add_times(columns, position, name, values)
        else:
            add_numbers(columns, _floats(values.by_row(), f'column "{name}"'), [name])
    columns.set_lengths(lengths)
    return columns.as_cases()


def _from_long_frame(X: Any, numbers: NDArray[np.intp]) -> _core.Columns:
    if getattr(getattr(X, "index", None), "nlevels", 1) == 2:
        order = np.lexsort((X.index.get_level_values(1), numbers))
        return _from_steps(X.iloc[order].reset_index(drop=True), np.bincount(numbers).tolist())
    steps = nw.from_native(X, eager_only=True).drop("sequence")
    rows = np.argsort(numbers, kind="stable")
    if getattr(getattr(X, "index", None), "dtype", np.dtype(int)).kind == "M":
        rows = np.lexsort((X.index, numbers))
    return _from_steps(steps[rows].to_native(), np.bincount(numbers).tolist())


def _floats(values: Any, place: str) -> NDArray[np.float64]:
    try:
        if np.iscomplexobj(values):
            raise TypeError("complex numbers are not supported")
        return np.asarray(unmasked(values), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{place} must hold real numbers: {error}") from None


def _from_list(X: Any) -> _core.Columns:
    cases = [np.atleast_2d(_floats(case, f"case {i}")) for i, case in enumerate(X)]
    for i, case in enumerate(cases):
        if case.ndim != 2 or len(case) != len(cases[0]):
            raise ValueError(
                f"case {i} has the shape {case.shape}, but case 0 has {len(cases[0])} channels; "
                "each must be (channels, steps)"
            )
    columns = _core.Columns()
    starts = np.cumsum([0, *(case.shape[1] for case in cases)])
    for channel in np.concatenate(cases, axis=1):
        columns.add_series(np.ascontiguousarray(channel), starts)
    return columns


def read_cases(X: Any) -> _core.Columns:
    if (numbers := sequence_numbers(X)) is not None:
        return _from_long_frame(X, numbers)
    if not hasattr(X, "__len__") or hasattr(X, "tocsr") or len(X) == 0:
        raise ValueError(f"X must be dense and have a case or more, with the shape {_SHAPES}")
    if isinstance(X, list | tuple) or (
        getattr(X, "dtype", None) == np.dtype(object) and X.ndim == 1
    ):
        if all(frame_of(case) is not None for case in X):
            batch = Batch.of(list(X))
            return _from_steps(batch.rows, batch.lengths)
        if np.ndim(next(iter(X))) > 0:
            return _from_list(X)
    array = _floats(X, "X")
    if array.ndim not in (2, 3) or array.shape[1] == 0:
        raise ValueError(f"X has the shape {array.shape}, but must be {_SHAPES}")
    columns = _core.Columns()
    starts = np.arange(len(array) + 1) * array.shape[-1]
    for channel in array[None] if array.ndim == 2 else array.swapaxes(0, 1):
        columns.add_series(channel.ravel(), starts)
    return columns
