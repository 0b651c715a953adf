"""One sequence or several, laid end to end as the library takes them."""

import numbers
from dataclasses import dataclass, field
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _core
from ._inputs import add_times
from ._values import Values, frame_of, index_times


def _joined(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    frames = [frame for frame in map(frame_of, parts) if frame is not None]
    if len(frames) == len(parts):
        return nw.concat(frames).to_native()
    return np.concatenate([np.asarray(part) for part in parts])


def _is_list(values: Any) -> bool:
    boxed = isinstance(values, np.ndarray) and values.dtype == object and values.ndim == 1
    return boxed or isinstance(values, list | tuple)


def _holds_sequences(X: Any) -> bool:
    if not _is_list(X) or len(X) == 0:
        return getattr(X, "ndim", 0) == 3
    if getattr(X[0], "ndim", 0) == 1:
        raise ValueError(
            "each sequence must have the shape (steps, channels), but these have one dimension; "
            "use x[:, None] for one channel"
        )
    return bool(np.ndim(X[0]) == 2)


def _index_order(parts: list[Any], lengths: list[int]) -> list[int]:
    """The rows of pandas frames as their index of dates orders them, or nothing if they are so."""
    indexes = [times for times in map(index_times, parts) if times is not None]
    if len(indexes) < len(parts) or all((times[:-1] <= times[1:]).all() for times in indexes):
        return []
    if any(dtype.kind == "M" for dtype in np.atleast_1d(parts[0].dtypes)):
        return []
    columns = _core.Columns()
    add_times(columns, 0, "index", Values(np.concatenate(indexes)))
    if lengths:
        columns.set_lengths(lengths)
    return _core.step_order(columns, None)


@dataclass
class Batch:
    rows: Any
    """All steps, or None if there is no input column."""
    lengths: list[int]
    """Empty for the rows of one sequence."""
    many: bool
    order: list[int] = field(default_factory=list)
    """Where an index of dates has sorted the rows, the position that each had."""

    @classmethod
    def of(cls, X: Any, like: Any = None) -> "Batch":
        """A whole number stands for so many steps without inputs, and None for those of `like`."""
        if X is None and like is not None:
            many = (
                isinstance(like, list | tuple) and len(like) > 0 and getattr(like[0], "ndim", 0) > 0
            )
            return cls(None, [len(part) for part in (like if many else [like])], many)
        if isinstance(X, Batch):
            return X
        if isinstance(X, numbers.Integral):
            return cls(None, [int(X)], many=False)
        if not _holds_sequences(X):
            return cls(X, [], many=False)._by_index([X])
        shapes = [np.shape(part) for part in X]
        for i, shape in enumerate(shapes):
            if shape[1:] != shapes[0][1:] or len(shape) != 2:
                raise ValueError(
                    f"sequence {i} has the shape {shape}, unlike {shapes[0]} of the first"
                )
        rows = _joined(list(X)) if shapes[0][1] > 0 else None
        return cls(rows, [shape[0] for shape in shapes], many=True)._by_index(list(X))

    def _by_index(self, parts: list[Any]) -> "Batch":
        self.order = _index_order(parts, self.lengths)
        self.rows = self.sorted(self.rows)
        return self

    def sorted(self, values: Any) -> Any:
        """Values for all steps, in the order of `rows`. Any others stay as they are."""
        if not self.order or values is None or len(values) != len(self.order):
            return values
        return (values.iloc if hasattr(values, "iloc") else np.asarray(values))[self.order]

    def has_steps(self, values: Any) -> bool:
        """Whether `values` has an array for each sequence, with a row for each step."""
        if not self.many or values is None or len(values) != len(self.lengths):
            return False
        if not isinstance(values, list | tuple | np.ndarray):
            return False
        given = [np.shape(part)[:1] for part in values]
        wrong = [i for i, length in enumerate(self.lengths) if given[i] != (length,)]
        if wrong and (len(set(given)) > 1 or np.ndim(values[0]) == 2):
            raise ValueError(
                f"sequence {wrong[0]} has {self.lengths[wrong[0]]} steps, "
                f"but its values have the shape {np.shape(values[wrong[0]])}"
            )
        return not wrong

    def join(self, values: Any) -> Any:
        return _joined(list(values)) if self.has_steps(values) else values

    def step_weights(self, weights: Any) -> Any:
        """From a weight for each step, or one for each sequence."""
        weights = self.join(weights)
        each = self.many and np.shape(weights) == (len(self.lengths),)
        return np.repeat(weights, self.lengths) if each else weights

    def split(self, rows: NDArray[Any]) -> Any:
        """Results for `rows`, in the order and the form that those came in."""
        rows = rows[np.argsort(self.order)] if self.order else rows
        return np.split(rows, np.cumsum(self.lengths)[:-1]) if self.many else rows
