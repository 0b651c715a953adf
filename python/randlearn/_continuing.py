"""What the forecasters of one series and of many have in common."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import Saveable, forget_fit
from ._options import as_options, warn_of
from ._parameters import Run
from ._progress import shows_progress
from ._results import Backtest, FrameStyle, Picture
from ._summary import facts_html

Self = TypeVar("Self", bound="Continuing")
Path = str | os.PathLike[str]
Names = str | Sequence[str]

_OPTIONS = ("n_neurons", "horizon", "season", "gaps", "n_jobs", "random_state")


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


@dataclass(eq=False, repr=False, kw_only=True)
class Continuing(Run, Saveable):
    known_ahead: Names = "auto"
    gaps: str = "unknown"

    _described: ClassVar[dict[str, tuple[str, str]]] = {
        "known_ahead": (
            "auto or a list of columns",
            "The inputs whose values each forecast gets in `future`. With auto they are those that "
            "`future` holds, and the model keeps all rows so that it can be fitted for them then.",
        )
    }

    def update(self: Self, new_rows: Any) -> Self:
        """Take in later rows, with the columns of the fit, in a small part of a fit's time."""
        check_is_fitted(self)
        self._adopt(self._model.update(self._read(new_rows), self._machine()))
        warn_of(self._model.info()["warnings"])
        return self

    def _read(self, rows: Any) -> _core.Columns:
        raise NotImplementedError

    def _fit(
        self, rows: _core.Columns, ids: Names = (), times: Names = (), targets: Names = ()
    ) -> None:
        forget_fit(self)
        options = {name: getattr(self, name) for name in _OPTIONS}
        if not isinstance(season := options["season"], str) and isinstance(season, Iterable):
            options["season"] = ",".join(map(str, season))
        is_open = isinstance(self.known_ahead, str) and self.known_ahead == "auto"
        self._adopt(
            _core.Forecaster.fit(
                rows,
                listed(ids),
                listed(times),
                listed(targets),
                None if is_open else listed(self.known_ahead),
                as_options(options),
                shows_progress(self.verbose),
            )
        )
        warn_of(self._model.info()["warnings"])

    @classmethod
    def _from_forecaster(cls: type[Self], model: _core.Forecaster) -> Self:
        info = model.info()
        saved = info["options"] | {"known_ahead": info["inputs"]["known_ahead"] or "auto"}
        ids = info["id_columns"]
        saved |= {"id": ids[0] if len(ids) == 1 else ids, "time": info["time_column"]}
        saved |= {"target": info["channels"][0]}
        forecaster = cls(**{name: saved[name] for name in cls._get_param_names() if name in saved})
        forecaster._adopt(model)
        return forecaster

    def _adopt(self, model: _core.Forecaster) -> None:
        info = model.info()
        self._model: _core.Forecaster = model
        self.backtest_: dict[str, Any] = info["backtest"]
        self.season_: int = info["season"]
        self.seasons_: list[float] = info["seasons"]
        self.channels_: list[str] = info["channels"]
        self.inputs_: dict[str, list[str]] = info["inputs"]

    def _machine(self) -> dict[str, Any]:
        return as_options({"n_jobs": self.n_jobs})

    def _style(self) -> FrameStyle:
        return getattr(self, "_style_", None) or FrameStyle()

    def _forecast(self, horizon: int | None, level: float, future: Any) -> _core.Forecast:
        check_is_fitted(self)
        if np.ndim(level) > 0:
            raise TypeError(f"`level` must be one number, such as 0.9, not {level!r}")
        rows = _core.Columns() if future is None else self._read(future)
        made = self._model.forecast(self._steps(horizon), level, rows, self._machine())
        warn_of(made.warnings)
        return made

    def _steps(self, horizon: int | None) -> int:
        """By default, those that the model was fitted for."""
        if horizon is not None:
            return horizon
        info = self._model.info()
        fitted = info["options"]["horizon"]
        return int(min(max(info["season"], 12), 200) if fitted == "auto" else fitted)

    def _backtest(self, channel: int) -> Backtest:
        time = self._model.info()["time_column"]
        tables = [self._style().frame(table, time) for table in self._model.backtest(channel)]
        scores = [self.backtest_[name][channel] for name in ("mase", "seasonal_naive_mase")]
        return Backtest(tables[0], tables[1], tables[2], *scores)

    def _plot(self, path: Path | None, made: _core.Forecast, past: _core.Columns) -> Picture | None:
        svg = self._model.plot(made, past)
        if path is None:
            return Picture(svg)
        _core.write_file(os.fsencode(path), svg)
        return None

    def report(
        self, path: Path, *, horizon: int | None = None, future: Any = None, level: float = 0.9
    ) -> None:
        """Write an HTML page with the forecast's charts and the backtest."""
        made = self._forecast(horizon, level, future)
        _core.write_file(os.fsencode(path), self._model.report(made))

    def _summary(self) -> str:
        """With the plot, unless a forecast needs a `future`."""
        info = self._model.info()
        backtest = info["backtest"]
        facts = [("Series", f"{info['series']:,}, with {info['rows']:,} rows")]
        facts += [("Seasons", ", ".join(f"{season:g}" for season in info["seasons"]))]
        facts += [("Blend", ", ".join(info["members"]))]
        for kind, names in info["inputs"].items():
            facts += [(f"Inputs, {kind.replace('_', ' ')}", ", ".join(names))]
        for name, own, naive in zip(
            info["channels"], backtest["mae"], backtest["seasonal_naive_mae"], strict=True
        ):
            text = f"{own:.4g} mean absolute error, and {naive:.4g} for seasonal naive"
            facts += [(f"Backtest of {name or 'the series'}", text)]
        facts += [("Warning", warning) for warning in info["warnings"]]
        page = facts_html(type(self).__name__, facts)
        if info["inputs"]["known_ahead"]:
            return page
        svg = self._model.plot(self._forecast(None, 0.9, None), _core.Columns())
        return f'{page}<div style="max-width: 56em">{svg}</div>'
