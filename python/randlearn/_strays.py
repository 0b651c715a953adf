"""Leaves the rows that are not data, such as totals, out of a fit."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from . import _core
from ._inputs import add_categories, add_numbers, split_columns
from ._options import warn_of
from ._values import frame_of, names_of


def _as_written(table: Any) -> _core.Columns:
    """Before any text is taken for a number."""
    names = names_of(table)
    if np.ndim(table) == 1:
        table = np.asarray(table)[:, None]
    columns = _core.Columns()
    for position, values in enumerate(split_columns(table, even_numbers=True) or ()):
        name = names[position] if position < len(names) else ""
        if values.items.dtype.kind in "iuf":
            add_numbers(columns, values.by_row().astype(np.float64), [name])
        else:
            add_categories(columns, name, values)
    return columns


def without_strays(gather: Callable[..., Any], X: Any, y: Any, *others: Any) -> Any:
    """The lesson that `gather(X, y, *others)` makes of the rows that are data."""
    if getattr(X, "ndim", 2) != 2 or not hasattr(X, "shape") or y is None:
        return gather(X, y, *others)
    try:
        lesson = gather(X, y, *others)
    except ValueError:
        # The words of such a row may be what was refused.
        strays = None if frame_of(X) is None else _core.stray_rows(_as_written(X), _as_written(y))
        if strays is None:
            raise
    else:
        strays = _core.stray_rows(lesson.data.inputs, lesson.data.targets)
        if strays is None:
            return lesson
    kept, notes = strays
    warn_of(notes)
    return gather(
        *(part if part is None else _safe_indexing(part, kept) for part in (X, y, *others))
    )
