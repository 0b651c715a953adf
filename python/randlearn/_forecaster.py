"""Forecasts of time series."""

import os
from dataclasses import KW_ONLY, dataclass
from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import forget_fit
from ._docstrings import with_parameters
from ._inputs import add_categories, add_numbers
from ._options import Seed, as_options, warn_of

_Array = NDArray[np.float64]


def _add_column(columns: _core.Columns, name: str, values: NDArray[Any]) -> None:
    if values.dtype.kind == "m":
        values = (values / np.timedelta64(1, "s")).astype(str)
    elif values.dtype.kind == "M" and np.any(
        (values != values.astype("M8[s]")) & ~np.isnat(values)
    ):
        values = ((values - values[0]) / np.timedelta64(1, "s")).astype(str)
    elif values.dtype.kind == "M":
        whole_days = np.all(values == values.astype("M8[D]"))
        values = np.datetime_as_string(values, unit="D" if whole_days else "s")
    if values.dtype.kind in "biuf" or all(isinstance(value, Number) for value in values):
        add_numbers(columns, values.astype(np.float64), [name])
    else:
        add_categories(columns, name, values)


def _read_series(series: Any) -> _core.Columns:
    """A pandas index gives the times, unless it is one of whole numbers from 0."""
    columns = _core.Columns()
    data = nw.from_native(series, eager_only=True, allow_series=True, pass_through=True)
    if not isinstance(data, nw.DataFrame | nw.Series):
        values = np.where(np.ma.getmask(series), np.nan, np.asarray(series, dtype=np.float64))
        if values.ndim not in (1, 2):
            raise ValueError(f"a series must have 1 or 2 dimensions, not the shape {values.shape}")
        add_numbers(columns, values)
        return columns
    parts = [data] if isinstance(data, nw.Series) else list(data.iter_columns())
    index: Any = nw.maybe_get_index(data)
    if index is not None and all(part.dtype.is_numeric() for part in parts):
        times = np.asarray(index.to_timestamp() if hasattr(index, "to_timestamp") else index)
        if times.dtype.kind not in "iu" or times[:1].any():
            name = str(index.name or "")
            _add_column(columns, name, times if times.dtype.kind in "Mm" else times.astype(str))
    for part in parts:
        zoned = getattr(part.dtype, "time_zone", None) is not None
        cells = (part.dt.to_string("%Y-%m-%d %H:%M:%S%z") if zoned else part).to_numpy()
        _add_column(columns, part.name if isinstance(part.name, str) else "", cells)
    return columns


@with_parameters
@dataclass(eq=False, repr=False)
class Forecaster(BaseEstimator):  # type: ignore[misc]
    """Continues a series with echo state networks that run free, and backtests them.

    Attributes
    ----------
    backtest_ : dict
        Over the last fifth of the series, which no tuning saw: each channel's `mae`, `naive_mae`
        and `seasonal_naive_mae`, from so many `origins`, up to `horizon` steps ahead.
    season_ : int
        The steps in a season, or 1.
    channels_ : list of str
        The names of the forecast's columns, which are empty for an array.
    """

    n_neurons: int = 150
    _: KW_ONLY
    horizon: str | int = "auto"
    season: str | int = "auto"
    n_jobs: int | None = None
    random_state: Seed = 0
    verbose: bool = False

    def fit(self, series: Any, y: None = None) -> "Forecaster":
        """Train on an array of shape (steps,) or (steps, channels), or on a series or frame.

        Dates may be a column, or a pandas index.
        """
        forget_fit(self)
        if y is not None:
            raise ValueError("a forecaster takes the series alone, without y")
        options = as_options(self.get_params())
        del options["verbose"]
        self._adopt(_core.Forecaster.fit(_read_series(series), options, bool(self.verbose)))
        warn_of(self._model.info()["warnings"], stacklevel=2)
        return self

    def forecast(self, horizon: int) -> _Array:
        """The next values, of shape (horizon,) for one channel or else (horizon, channels)."""
        return self._forecast(horizon, 0.9)[0]

    def forecast_interval(self, horizon: int, level: float = 0.9) -> tuple[_Array, _Array]:
        """Lower and upper bounds that are meant to hold the share `level` of the true values."""
        _, lower, upper = self._forecast(horizon, level)
        return lower, upper

    def forecast_times(self, horizon: int) -> list[str]:
        """The next times, spelt as in the series; or without any, row numbers from 1."""
        check_is_fitted(self)
        return self._model.forecast(horizon, 0.9)[0]

    def plot(
        self, path: str | os.PathLike[str], horizon: int, series: Any = None, level: float = 0.9
    ) -> None:
        """Write an SVG picture of the forecast, after the end of `series` if that is given."""
        check_is_fitted(self)
        past = _core.Columns() if series is None else _read_series(series)
        _core.write_file(os.fsencode(path), self._model.plot(horizon, level, past))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. If that fails, a file that was there stays whole."""
        check_is_fitted(self)
        self._model.save(os.fsencode(path))

    @classmethod
    def _from_forecaster(cls, model: _core.Forecaster) -> "Forecaster":
        options = model.info()["options"]
        forecaster = cls(
            **{name: options[name] for name in cls._get_param_names() if name in options}
        )
        forecaster._adopt(model)
        return forecaster

    def _adopt(self, model: _core.Forecaster) -> None:
        info = model.info()
        self._model = model
        self.backtest_: dict[str, Any] = info["backtest"]
        self.season_: int = info["season"]
        self.channels_: list[str] = info["channels"]

    def _forecast(self, horizon: int, level: float) -> list[_Array]:
        check_is_fitted(self)
        _, *arrays = self._model.forecast(horizon, level)
        return [array[:, 0] if len(self.channels_) == 1 else array for array in arrays]
