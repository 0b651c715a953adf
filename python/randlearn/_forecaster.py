"""Forecasts of time series."""

import os
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import Saveable, forget_fit
from ._docstrings import with_parameters
from ._options import as_options, warn_of
from ._parameters import Run
from ._series import read_series

_Array = NDArray[np.float64]


@with_parameters
@dataclass(eq=False, repr=False)
class Forecaster(Run, Saveable):
    """Continues a series with echo state networks that run free, and backtests them.

    Attributes
    ----------
    backtest_ : dict
        Over the last fifth of the series, which no tuning saw: each channel's `mae` with its
        `standard_error`, `naive_mae` and `seasonal_naive_mae`, from so many `origins`, up to
        `horizon` steps ahead.
    naive_shares_ : list of float
        The share of each channel's forecast that repeats its last value or season.
    season_ : int
        The steps in a season, or 1.
    channels_ : list of str
        The names of the forecast's columns, which are empty for an array.
    """

    n_neurons: int = 150
    _: KW_ONLY
    horizon: str | int = "auto"
    season: str | int = "auto"

    def fit(self, series: Any, y: None = None) -> "Forecaster":
        """Train on an array of shape (steps,) or (steps, channels), or on a series or frame.

        The times may be columns, or a pandas index. NaN or a mask marks a gap.
        """
        forget_fit(self)
        if y is not None:
            raise ValueError("a forecaster takes the series alone, without y")
        options = as_options(self.get_params())
        del options["verbose"]
        self._adopt(_core.Forecaster.fit(read_series(series), options, bool(self.verbose)))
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
        past = _core.Columns() if series is None else read_series(series)
        _core.write_file(os.fsencode(path), self._model.plot(horizon, level, past))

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
        self._model: _core.Forecaster = model
        self.backtest_: dict[str, Any] = info["backtest"]
        self.naive_shares_: list[float] = info["naive_shares"]
        self.season_: int = info["season"]
        self.channels_: list[str] = info["channels"]

    def _forecast(self, horizon: int, level: float) -> list[_Array]:
        check_is_fitted(self)
        _, *arrays = self._model.forecast(horizon, level)
        return [array[:, 0] if len(self.channels_) == 1 else array for array in arrays]
