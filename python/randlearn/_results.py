"""What a forecaster hands back: data frames like those that it was given, and pictures."""

import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _core

Column = tuple[str, NDArray[np.float64], list[str] | None, _core.LabelType, str | None]
"""Its name, its numbers or codes, any levels with their type, and for dates their zone."""


def _usual_library() -> str:
    return "pandas" if importlib.util.find_spec("pandas") else "polars"


def _typed(levels: list[str], kind: _core.LabelType, dtype: Any) -> NDArray[Any]:
    if kind != _core.LabelType.number and not (dtype is not None and dtype.is_integer()):
        return np.array(levels, dtype=object)
    if all(level.lstrip("-").isdigit() for level in levels):
        return np.array([int(level) for level in levels])
    try:
        return np.array(levels, dtype=np.float64)
    except ValueError:  # an id of text has joined those of numbers
        return np.array(levels, dtype=object)


@dataclass
class FrameStyle:
    """The library and the types of the frame that a fit got. A model file does not keep them."""

    library: str = field(default_factory=_usual_library)
    dtypes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: "nw.DataFrame[Any] | None", keys: Sequence[str]) -> "FrameStyle":
        if frame is None:
            return cls()
        dtypes = {name: frame[name].dtype for name in keys if name in frame.columns}
        return cls(str(frame.implementation), dtypes)

    def frame(self, columns: Sequence[Column], time: str = "") -> Any:
        """A column named "cutoff" is like that of the `time`."""
        parts = {
            column[0]: self._series(
                column, self.dtypes.get(time if column[0] == "cutoff" else column[0])
            )
            for column in columns
        }
        return nw.from_dict(parts).to_native() if parts else None

    def _series(self, column: Column, dtype: Any) -> "nw.Series[Any]":
        name, rows, levels, kind, zone = column
        values: NDArray[Any] = rows[0]
        if levels is not None:
            values = _typed(levels, kind, dtype)[values.astype(np.intp)]
        elif zone is not None:
            values = np.round(values * 1e6).astype(np.int64).view("M8[us]")
        is_text = values.dtype == object
        library: Any = self.library
        series: nw.Series[Any] = nw.new_series(
            name,
            values.tolist() if is_text else values,
            nw.String() if is_text and not len(values) else None,
            backend=library,
        )
        if zone:
            series = series.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
        if dtype is None:
            return series
        if is_text:
            return series.cast(dtype) if dtype == nw.Categorical else series
        if dtype.is_integer() and len(values):
            limits = (
                np.iinfo(str(dtype).lower())
                if dtype not in (nw.Int128, nw.UInt128)
                else np.iinfo(np.int64)
            )
            if values.min() < limits.min or values.max() > limits.max:
                return series.cast(nw.Int64)
        return series.cast(dtype) if dtype.is_numeric() or dtype.is_temporal() else series


@dataclass(frozen=True)
class Backtest:
    """Forecasts from rolling origins near the end of each series, each made without later rows.

    Attributes
    ----------
    forecasts : data frame
        The ids, the time, the `cutoff` after which the forecast was made, `steps_ahead`, the true
        value, the `forecast`, and the `seasonal_naive` one, which repeats the last season.
    by_series, by_step : data frame
        The `mae` and the `mase`, each beside that of the seasonal naive forecast.
    mase, seasonal_naive_mase : float
        The means over the series.
    """

    forecasts: Any
    by_series: Any
    by_step: Any
    mase: float
    seasonal_naive_mase: float

    def __repr__(self) -> str:
        return (
            f"<Backtest of {len(self.by_series)} series: MASE {self.mase:.3f}, "
            f"seasonal naive {self.seasonal_naive_mase:.3f}>"
        )


@dataclass(frozen=True, repr=False)
class Picture:
    """A notebook shows it."""

    svg: str

    def _repr_svg_(self) -> str:
        return self.svg
