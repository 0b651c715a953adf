"""Forecasts of many series beside statsforecast and mlforecast, on two threads.

It prints its tables for docs/benchmarks.md. It needs those two packages, and so runs
in an environment of its own: make bench-forecasts.
Usage: forecasts.py [PART...], where a part is peers, single or scale.
"""

import json
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from harness import Timing, data_file, duration, print_header, print_row, race
from randlearn import Forecaster, PanelForecaster

THREADS = 2
KEYS = ["unique_id", "ds"]


@dataclass
class Panel:
    name: str
    train: Any
    test: Any
    horizon: int
    season: int
    inputs: list[str]

    def future(self, rows: Any) -> Any:
        """Where a test row is absent, the inputs stay as they last were."""
        known = pd.concat([self.train, self.test])[KEYS + self.inputs]
        future = rows.merge(known, how="outer", on=KEYS, sort=True)
        future[self.inputs] = future.groupby("unique_id")[self.inputs].ffill()
        return rows.merge(future, on=KEYS)

    def mase(self, forecast: Any) -> float:
        changes = self.train.groupby("unique_id").y.diff(self.season).abs()
        scales = changes.groupby(self.train.unique_id).mean()
        both = self.test.merge(forecast, on=KEYS)
        errors = (both.y - both.forecast).abs().groupby(both.unique_id).mean()
        return float((errors / scales[scales > 0]).mean())

    def coverage(self, forecast: Any) -> float:
        return float(self.test.merge(forecast, on=KEYS).eval("lower <= y <= upper").mean())


def panels() -> list[Panel]:
    found = []
    for name, facts in json.loads(data_file("panels/manifest.json").read_text()).items():
        rows = pd.read_csv(data_file(f"panels/{name}.csv.gz"))
        if not pd.api.types.is_numeric_dtype(rows.ds):
            rows["ds"] = pd.to_datetime(rows.ds)
        is_test = rows.pop("is_test")
        sizes = facts["horizon"], facts["season"]
        found.append(Panel(name, rows[~is_test], rows[is_test], *sizes, facts["covariates"]))
    return found


def ours(panel: Panel, future: Any) -> Any:
    model = PanelForecaster(panel.horizon, panel.season, known_ahead=panel.inputs, n_jobs=THREADS)
    return model.fit(panel.train).forecast(future if panel.inputs else None, level=0.9)


def regular(panel: Panel) -> tuple[Any, Any]:
    """The peers take no gaps, so they get them interpolated. Also returns the frequency."""
    first = panel.train.ds[panel.train.unique_id == panel.train.unique_id.iloc[0]]
    if not pd.api.types.is_numeric_dtype(first):
        return panel.train, pd.infer_freq(first)
    spans = panel.train.groupby("unique_id").ds.agg(lambda ds: [*range(ds.min(), ds.max() + 1)])
    grid = spans.explode().astype(int).reset_index().merge(panel.train, how="left", on=KEYS)
    return grid.assign(**grid[["y", *panel.inputs]].interpolate()), 1


def local_peer(panel: Panel, train: Any, frequency: Any, name: str) -> Any:
    from statsforecast import StatsForecast, models

    if name == "MSTL":
        model = models.MSTL([panel.season, 7 * panel.season], alias="forecast")
    else:
        model = getattr(models, name)(season_length=panel.season, alias="forecast")
    jobs = THREADS if train.unique_id.nunique() > 1 else 1
    peer = StatsForecast([model], frequency, n_jobs=jobs, fallback_model=models.Naive())
    return peer.forecast(panel.horizon, train[[*KEYS, "y"]])


def boosted_peer(panel: Panel, train: Any, frequency: Any, future: Any, differenced: bool) -> Any:
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean
    from mlforecast.target_transforms import Differences, LocalStandardScaler

    season = panel.season
    lags = max(2 * season if season < 12 else season, 4)
    peer = MLForecast(
        {"forecast": LGBMRegressor(objective="l1", n_jobs=THREADS, verbose=-1)},
        frequency,
        lags=[*range(1, lags + 1), *([48, 168] if season == 24 else [])],
        lag_transforms={1: [RollingMean(lags)]},
        date_features=[] if frequency == 1 else ["month", "dayofweek"],
        target_transforms=[Differences([season])] * differenced + [LocalStandardScaler()],
        num_threads=THREADS,
    )
    peer.fit(train, static_features=[])
    return peer.predict(panel.horizon, X_df=future if panel.inputs else None)


def compare(panel: Panel) -> dict[str, Timing]:
    """Of mlforecast's two settings, the better error is paired with the shorter time."""
    train, frequency = regular(panel)
    rows = PanelForecaster(panel.horizon).fit(panel.train[[*KEYS, "y"]]).future_frame()
    future = panel.future(rows)
    quick: dict[str, Callable[[], Any]] = {
        kind: partial(boosted_peer, panel, train, frequency, future, kind == "differenced")
        for kind in ("scaled", "differenced")
    }
    timings = race({"ours": partial(ours, panel, future), **quick}, 3)
    boosted = [timings.pop(kind) for kind in quick]
    best = min((each.result for each in boosted), key=panel.mase)
    for name in ("AutoETS", "MSTL" if panel.season == 24 else "AutoTheta"):
        timings |= race({name: partial(local_peer, panel, train, frequency, name)}, 1)
    return timings | {"mlforecast": Timing(min(each.seconds for each in boosted), best)}


def peers() -> None:
    print_header("Panel", "randlearn", "Covered", "AutoETS", "AutoTheta or MSTL", "mlforecast")
    over_ets, over_best = [], []
    for panel in panels():
        timings = compare(panel)
        errors = [panel.mase(timing.result) for timing in timings.values()]
        cells = [
            f"{error:.3f}, {duration(timing.seconds)}"
            for error, timing in zip(errors, timings.values(), strict=True)
        ]
        print_row(panel.name, cells[0], f"{panel.coverage(timings['ours'].result):.1%}", *cells[1:])
        over_ets.append(errors[0] / errors[1])
        over_best.append(errors[0] / min(errors[1:]))
    print(f"\nMASE over AutoETS's: {geometric_mean(over_ets):.3f}, at most {max(over_ets):.3f}")
    print(f"MASE over the best peer's: {geometric_mean(over_best):.3f}\n")


def single() -> None:
    """Up to 100 series of each panel, each alone and without inputs."""
    print_header("Panel", "Alone", "Covered", "Time a series", "In the panel", "AutoETS")
    for panel in panels():
        if panel.inputs:
            continue
        groups = list(panel.train.groupby("unique_id"))
        together = ours(panel, None)
        alone = []
        start = time.perf_counter()
        for name, rows in groups[:: len(groups) // 100 + 1]:
            model = Forecaster(horizon=panel.horizon, season=panel.season, n_jobs=THREADS)
            values = model.fit(rows.y.to_numpy()).forecast(panel.horizon)
            alone.append((name, values, *model.forecast_interval(panel.horizon)))
        seconds = (time.perf_counter() - start) / len(alone)
        together = together[together.unique_id.isin([each[0] for each in alone])]
        columns = np.hstack([each[1:] for each in sorted(alone, key=lambda each: each[0])])
        own = together.sort_values(KEYS)
        own = own.assign(forecast=columns[0], lower=columns[1], upper=columns[2])
        train, frequency = regular(panel)
        peer = local_peer(panel, train[train.unique_id.isin(own.unique_id)], frequency, "AutoETS")
        first, *others = (f"{panel.mase(forecast):.3f}" for forecast in (own, together, peer))
        print_row(panel.name, first, f"{panel.coverage(own):.1%}", duration(seconds), *others)
    print()


def sales(series: int, days: int) -> Any:
    """Counts with a level, a weekly pattern and a yearly one for each series."""
    random = np.random.default_rng(0)
    y = np.empty((series, days))
    steps = np.arange(days)
    for row in y:
        shape = random.normal(0, 0.2, 7)[steps % 7] + random.normal(0, 0.01, days).cumsum()
        shape += 0.3 * np.sin(2 * np.pi * (steps / 365.25 + random.random()))
        row[:] = random.poisson(np.exp(random.normal(2, 1) + shape))
    dates = np.tile(pd.date_range("2022-01-01", periods=days), series)
    ids = np.repeat(np.arange(series), days)
    return pd.DataFrame({"unique_id": ids, "ds": dates, "y": y.ravel()}, copy=False)


def kilobytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def one_scale(series: int) -> None:
    rows = sales(series, 1001)
    last = rows.ds == rows.ds.iloc[-1]
    rows, day = rows[~last].reset_index(drop=True), rows[last]
    Path("/proc/self/clear_refs").write_text("5")  # which resets the peak
    before = kilobytes("VmRSS")
    model = PanelForecaster(28, n_jobs=THREADS)
    steps = {"fit": lambda: model.fit(rows), "forecast": model.forecast}
    timings = race(steps | {"update": lambda: model.update(day)}, 1)
    times = [duration(timing.seconds) for timing in timings.values()]
    print_row(f"{series:,}", *times, f"{(kilobytes('VmHWM') - before) / 1e6:.2f} GB")


def scale() -> None:
    print_header("Series", "Fit", "Forecast", "Update by a day", "Memory beyond the input")
    for series in (3000, 10_000, 30_000):
        subprocess.run([sys.executable, __file__, str(series)], check=True)


def main() -> None:
    warnings.simplefilter("ignore")
    parts = {"peers": peers, "single": single, "scale": scale}
    for part in sys.argv[1:] or parts:
        one_scale(int(part)) if part.isdigit() else parts[part]()


if __name__ == "__main__":
    main()
