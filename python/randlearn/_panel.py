"""Forecasts of many series."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import narwhals.stable.v2 as nw
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._continuing import Continuing, Names, Path, listed
from ._docstrings import with_parameters
from ._results import Backtest, FrameStyle, Picture
from ._series import read_long
from ._values import frame_of


@with_parameters
@dataclass(eq=False, repr=False)
class PanelForecaster(Continuing):
    """Continues all series of a long table with one shared model, with intervals and a backtest.

    The table is a pandas or Polars frame with a row for each series and time, in any order. Its
    other columns are inputs.

    Attributes
    ----------
    backtest_ : dict
        The summary of `backtest()`, as for a `Forecaster`.
    season_ : int
        The steps in the shortest season, or 1. `seasons_` lists all.
    inputs_ : dict
        The inputs that are `fixed` for a series, known only in the `past`, and `known_ahead`.
    """

    horizon: str | int
    season: str | int | Sequence[int] = "auto"
    id: Names = "unique_id"
    time: Names = "ds"
    target: str = "y"
    _: KW_ONLY
    n_neurons: int = 400

    _described: ClassVar[dict[str, tuple[str, str]]] = Continuing._described | {
        "id": ("a column or a list of them", "What tells the series apart."),
        "time": ("a column or a list of them", "The dates, their parts, or numbers of steps."),
        "target": ("a column", "What is forecast."),
    }

    def fit(self, frame: Any, y: None = None) -> "PanelForecaster":
        """Train on the long table. An absent row or an empty cell is a gap."""
        if y is not None:
            raise ValueError("a forecaster takes the table alone; name its column in `target`")
        if not listed(self.id):
            raise ValueError("`id` must name a column; for one series, use a Forecaster")
        self._fit(self._read(frame), self.id, self.time, [self.target])
        self._style_ = FrameStyle.of(self._frame(frame), listed(self.id) + listed(self.time))
        return self

    def forecast(
        self, future: Any = None, level: float | None = None, *, horizon: int | None = None
    ) -> Any:
        """A long frame of the steps after each series' last row: the id, the time and "forecast".

        With a `level` such as 0.9, it also has the bounds "lower" and "upper". `future` has the
        rows of `future_frame()`, with the inputs that are known for them.
        """
        made = self._forecast(horizon, 0.9 if level is None else level, future)
        names = ["forecast"] if level is None else ["forecast", "lower", "upper"]
        values = [
            (name, array.T, None, _core.LabelType.number, None)
            for name, array in zip(names, made.arrays(), strict=False)
        ]
        return self._style().frame([*made.keys(), *values])

    def future_frame(self, horizon: int | None = None) -> Any:
        """The ids and the times that a forecast has, and so that its `future` needs."""
        check_is_fitted(self)
        return self._style().frame(self._model.next_rows(self._steps(horizon), False))

    def backtest(self) -> Backtest:
        """The forecasts from rolling origins, and their errors by series and by step."""
        check_is_fitted(self)
        return self._backtest(0)

    def plot(
        self, path: Path | None = None, *, future: Any = None, level: float = 0.9
    ) -> Picture | None:
        """Draw the largest series and the worst ones: as an SVG file, or else in a notebook."""
        return self._plot(path, self._forecast(None, level, future), _core.Columns())

    def _frame(self, rows: Any) -> "nw.DataFrame[Any]":
        keys = listed(self.id) + listed(self.time)
        if any(name in keys for name in getattr(getattr(rows, "index", None), "names", ())):
            rows = rows.reset_index([n for n in rows.index.names if n in keys and n not in rows])
        if (frame := frame_of(rows)) is None:
            raise TypeError(
                f"the rows must be a pandas or Polars data frame, not a {type(rows).__name__}"
            )
        return frame

    def _read(self, rows: Any) -> _core.Columns:
        return read_long(self._frame(rows), listed(self.id))
