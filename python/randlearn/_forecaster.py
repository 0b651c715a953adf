"""Forecasts of one series."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._continuing import Continuing, Path
from ._docstrings import with_parameters
from ._results import Backtest, FrameStyle, Picture
from ._series import read_series
from ._values import frame_of

_Array = NDArray[np.float64]


def _plain(array: _Array) -> _Array:
    return array[:, 0] if array.shape[1] == 1 else array


@with_parameters
@dataclass(eq=False, repr=False)
class Forecaster(Continuing):
    """Continues a series, with intervals and a backtest. Each column of numbers is forecast alone.

    Attributes
    ----------
    backtest_ : dict
        From so many `origins` near the end, up to `horizon` steps ahead: each channel's `mae` with
        its `standard_error`, `naive_mae`, `seasonal_naive_mae`, `mase` and `seasonal_naive_mase`.
    season_ : int
        The steps in the shortest season, or 1. `seasons_` lists all.
    channels_ : list of str
        The names of the forecast's columns, which are empty for an array.
    """

    n_neurons: int = 150
    _: KW_ONLY
    horizon: str | int = "auto"
    season: str | int | Sequence[int] = "auto"

    def fit(self, series: Any, y: None = None) -> "Forecaster":
        """Train on an array of shape (steps,) or (steps, channels), or on a series or frame.

        The times may be columns, or a pandas index. NaN or a mask marks a gap.
        """
        if y is not None:
            raise ValueError("a forecaster takes the series alone, without y")
        self._fit(read_series(series))
        self._style_ = FrameStyle.of(frame_of(series), [self._model.info()["time_column"]])
        return self

    def forecast(self, horizon: int, future: Any = None) -> _Array:
        """The next values, of shape (horizon,) for one channel or else (horizon, channels).

        `future` is a frame with the next times and the columns that are known for them. Those are
        then inputs, and are not forecast.
        """
        return _plain(self._forecast(horizon, 0.9, future).arrays()[0])

    def forecast_interval(
        self, horizon: int, level: float = 0.9, future: Any = None
    ) -> tuple[_Array, _Array]:
        """Lower and upper bounds that are meant to hold the share `level` of the true values."""
        _, lower, upper = self._forecast(horizon, level, future).arrays()
        return _plain(lower), _plain(upper)

    def forecast_times(self, horizon: int) -> list[str]:
        """The next times, spelt as in the series; or without any, row numbers from 1."""
        check_is_fitted(self)
        _, codes, texts, *_ = self._model.next_rows(horizon, True)[0]
        return [str(text) for text in np.array(texts)[codes[0].astype(np.intp)]]

    def backtest(self, channel: int = 0) -> Backtest:
        """The forecasts from rolling origins, and their errors by step, as data frames."""
        check_is_fitted(self)
        return self._backtest(channel)

    def plot(
        self,
        path: Path | None = None,
        horizon: int | None = None,
        series: Any = None,
        level: float = 0.9,
        future: Any = None,
    ) -> Picture | None:
        """Draw the forecast after its last rows or `series`: as an SVG file, or in a notebook."""
        past = _core.Columns() if series is None else read_series(series)
        return self._plot(path, self._forecast(horizon, level, future), past)

    def _read(self, rows: Any) -> _core.Columns:
        return read_series(rows)
