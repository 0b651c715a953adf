"""The values of one column of an array or a data frame, whatever their type."""

import datetime
import re
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from ._options import label_text

_LARGEST_EXACT = 2**53
"""A float holds every whole number up to this one."""

_ZONE_NAME = re.compile(r"UTC|(UTC)?[+-]\d\d:\d\d|(?!dateutil)[A-Za-z_]+(/[\w+-]+)+")


@dataclass
class Values:
    items: NDArray[Any]
    declared: bool = False
    """Whether the column's type says that they are categories."""
    zone: str = ""
    """Of times, which are then in UTC."""
    picks: NDArray[Any] | None = None
    """If `items` has each value once: each row's position among them, or -1 if it is missing."""

    def by_row(self) -> NDArray[Any]:
        if self.picks is None:
            return self.items
        gap = np.array([None])
        return np.asarray(np.append(self.items.astype(object), gap)[self.picks])


def frame_of(data: Any) -> "nw.DataFrame[Any] | None":
    """None unless it is a data frame, of any library that narwhals knows."""
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def names_of(data: Any) -> list[str]:
    """Of a frame's columns, or of a series. A name that is not text is empty."""
    frame = frame_of(data)
    names = [getattr(data, "name", None)] if frame is None else frame.columns
    return [name if isinstance(name, str) else "" for name in names]


def index_times(data: Any) -> NDArray[Any] | None:
    """Those of a pandas index of dates or periods."""
    index: Any = getattr(data, "index", None)
    if not hasattr(index, "day_of_week"):
        return None
    return np.asarray((index.to_timestamp() if hasattr(index, "to_timestamp") else index).values)


def is_missing(value: object) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def unmasked(array: Any) -> Any:
    """A masked array with its hidden cells missing, and anything else as it is."""
    if not isinstance(array, np.ma.MaskedArray):
        return array
    if not np.ma.is_masked(array):
        return array.data
    cells = array.data.astype(array.dtype if array.dtype.kind in "fMm" else object)
    cells[array.mask] = None  # which NumPy turns into NaN or NaT
    return cells


def has_long_integers(array: NDArray[Any], kinds: str = "iu") -> bool:
    """Whether a float would round them. With the kind "f", whether it may have done so."""
    if array.dtype.kind not in kinds or array.itemsize < 8:
        return False
    return bool((array >= _LARGEST_EXACT).any() or (array <= -float(_LARGEST_EXACT)).any())


def values_of(series: Any) -> Values:
    """Of a narwhals series."""
    dtype = series.dtype
    if dtype.is_nested():
        raise ValueError(
            f"column {series.name!r}: the type {dtype} is not supported; "
            "turn it into numbers or categories, or drop it"
        )
    native = series.to_native()
    if str(native.dtype if hasattr(native, "dtype") else "").startswith("period"):
        return Values(native.dt.to_timestamp().to_numpy())
    zone = getattr(dtype, "time_zone", None)
    if zone is not None and (path := re.search(r"zoneinfo/([\w/+-]+)", zone)):  # from dateutil
        zone = path[1]
    if zone is not None and _ZONE_NAME.fullmatch(zone):
        instants = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return Values(instants.to_numpy(), zone=zone)
    items = series.to_numpy()
    if zone is not None or (dtype.is_integer() and has_long_integers(items, "f")):
        # As objects, times keep their offsets and numbers their digits.
        return Values(np.fromiter(series.to_list(), object, len(series)))
    return Values(items, dtype in (nw.Categorical, nw.Enum))


def _pandas_values(series: Any) -> Values:
    """The usual types go past narwhals, which takes longer over a column than a prediction does."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return Values(series.values)
    if dtype.name == "category" and dtype.categories.dtype.kind in "biufO":
        return Values(np.asarray(dtype.categories), True, picks=series.array.codes)
    if dtype.name in ("str", "string"):
        picks, items = series.array.factorize()
        return Values(np.asarray(items, dtype=object), picks=picks)
    return values_of(nw.from_native(series, series_only=True))


def columns_of(frame: "nw.DataFrame[Any]") -> list[Values]:
    if frame.implementation.is_pandas():
        return [_pandas_values(series) for _, series in frame.to_native().items()]
    return [values_of(series) for series in frame.iter_columns()]


def number_kinds(frame: "nw.DataFrame[Any]") -> str:
    """For each column "f" if it has floats, "i" if it has whole numbers, and otherwise "O"."""
    if frame.implementation.is_pandas():
        native = frame.to_native().dtypes.tolist()
        if all(isinstance(dtype, np.dtype) or dtype.kind == "O" for dtype in native):
            return "".join({"f": "f", "i": "i", "u": "i"}.get(dtype.kind, "O") for dtype in native)
    dtypes = frame.schema.dtypes()
    return "".join("f" if d.is_float() else "i" if d.is_integer() else "O" for d in dtypes)


def coded(
    items: NDArray[Any], picks: NDArray[Any] | None = None
) -> tuple[NDArray[np.int32], list[str]]:
    """Each row's position among the sorted texts, or -1, and those texts. See `Values.picks`."""
    if picks is not None:
        picks = picks.astype(np.intp)
        used = np.zeros(len(items) + 1, bool)
        used[picks] = True
        used[-1] = False
        codes = np.full(len(used), -1, np.int32)
        codes[used], levels = coded(items[used[:-1]])
        return codes[picks], levels
    cells = items.tolist()
    if set(map(type, cells)) == {str}:
        levels = sorted(dict.fromkeys(cells))
        return _looked_up(cells, dict(zip(levels, range(len(levels)), strict=True))), levels
    texts = {item: None if is_missing(item) else label_text(item) for item in set(cells)}
    levels = sorted({text for text in texts.values() if text is not None})
    position = {level: code for code, level in enumerate(levels)}
    code_of = {item: -1 if text is None else position[text] for item, text in texts.items()}
    return _looked_up(cells, code_of), levels


def _looked_up(cells: list[Any], codes: dict[Any, int]) -> NDArray[np.int32]:
    return np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))


def as_numbers(items: NDArray[Any], place: str) -> NDArray[Any]:
    if items.dtype.kind in "biuf":
        return items if items.dtype == np.float32 else items.astype(np.float64, copy=False)
    numbers = np.empty(len(items))
    for row, item in enumerate(items.tolist()):
        try:
            numbers[row] = np.nan if is_missing(item) else float(item)
        except ValueError:
            raise ValueError(f"row {row}, {place}: {item!r} is not a number") from None
        except TypeError as error:
            raise TypeError(f"row {row}, {place}: {error}") from None
    return numbers


def holds_texts(items: NDArray[Any]) -> bool:
    """Whether it has words, dates or long codes in it, or only truth values."""
    if items.dtype.kind != "O":
        return items.dtype.kind in "USTb" or has_long_integers(items)
    if items.size and isinstance(items.flat[0], str):
        return True
    cells = items.tolist()
    kinds = {type(item) for item in cells if isinstance(item, str) or not is_missing(item)}
    worded = str | bytes | datetime.date | datetime.time
    if any(issubclass(kind, worded) or kind.__name__ == "Period" for kind in kinds):
        return True
    if int in kinds and any(type(item) is int and abs(item) > _LARGEST_EXACT for item in cells):
        return True
    return bool(kinds) and all(issubclass(kind, bool | np.bool_) for kind in kinds)
