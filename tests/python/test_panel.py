"""Forecasts of many series: what the model learns, what it must not see, and its updates."""

import pickle
import warnings
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import polars as pl
import pytest
import randlearn
from pandas.testing import assert_frame_equal
from randlearn import FitWarning, PanelForecaster

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

KEYS = ["unique_id", "ds"]
WEEK = np.array([0.8, 0.85, 0.9, 1, 1.15, 1.4, 0.9])


def shops(count=12, days=140, seed=0, noise=0.03):
    """Sales at unlike scales, with a weekly pattern, that a promotion raises by a half."""
    random = np.random.default_rng(seed)
    dates = pd.date_range("2024-01-01", periods=days)
    parts = []
    for shop in range(count):
        promo = (random.random(days) < 0.15).astype(float)
        y = 10 ** (shop % 4) * WEEK[dates.day_of_week] * (1 + promo / 2)
        y *= np.exp(random.normal(0, noise, days))
        part = {"unique_id": f"s{shop:02}", "ds": dates, "y": y, "promo": promo}
        parts.append(pd.DataFrame(part)[3 * shop % 40 :])
    return pd.concat(parts, ignore_index=True)


def grid(count, steps, step="D", start="2025-01-01", zone=None):
    times = pd.date_range(start, periods=steps, freq=step, tz=zone)
    return pd.MultiIndex.from_product([range(count), times], names=KEYS).to_frame(index=False)


def split(table, steps=7):
    late = table.groupby("unique_id").cumcount(ascending=False) < steps
    return table[~late], table[late].reset_index(drop=True)


def fit(table, horizon=7, **options):
    return PanelForecaster(horizon, n_neurons=40, **options).fit(table)


def relative_error(forecast, truth):
    both = truth.merge(forecast, on=KEYS)
    assert len(both) == len(truth)
    return (both.forecast / both.y - 1).abs().mean()


def test_a_long_table_goes_in_and_out_in_any_order():
    past, later = split(shops())
    forecast = fit(past).forecast(later.drop(columns="y"), level=0.9)
    assert list(forecast) == [*KEYS, "forecast", "lower", "upper"]
    assert_frame_equal(forecast[KEYS], later[KEYS])
    assert forecast.eval("lower < forecast < upper").all()
    shuffled = fit(past.sample(frac=1, random_state=0))
    future = later.drop(columns="y").sample(frac=1, random_state=1)
    assert_frame_equal(shuffled.forecast(future, level=0.9), forecast)


def test_polars_gives_the_same():
    past = split(shops())[0]
    forecast = fit(pl.from_pandas(past)).forecast()
    assert forecast.schema["ds"] == pl.from_pandas(past).schema["ds"]
    np.testing.assert_array_equal(forecast["forecast"], fit(past).forecast().forecast)


def test_the_unit_of_one_series_changes_only_its_own_forecast():
    past = split(shops())[0].drop(columns="promo")
    factors = np.where(past.unique_id == "s03", 1024, 1)
    scaled = fit(past.assign(y=past.y * factors)).forecast()
    scaled.loc[scaled.unique_id == "s03", "forecast"] /= 1024
    assert_frame_equal(scaled, fit(past).forecast(), rtol=1e-4)


def test_an_input_that_is_known_ahead_is_used():
    past, later = split(shops(), 14)
    model, future = fit(past, 14), later.drop(columns="y")
    assert relative_error(model.forecast(future), later) < 0.035
    assert relative_error(model.forecast(), later) > 0.06
    declared = fit(past, 14, known_ahead=["promo"])
    assert declared.inputs_["known_ahead"] == ["promo"]
    assert_frame_equal(declared.forecast(future), model.forecast(future))


def test_an_input_of_two_values_in_a_long_series():
    """Its neurons are collinear, and a penalty below their rounding gave wild effects."""
    random = np.random.default_rng(0)
    hours = pd.date_range("2024-01-01", periods=4000, freq="h")
    working = (random.random(200) < 0.7)[np.arange(4000) // 24]
    heat = 5 * np.sin(hours.hour / 24 * 2 * np.pi) + random.normal(0, 0.2, 4000).cumsum()
    y = (50 + np.abs(heat)) * (1 + working * (0.2 + 0.1 * (hours.hour > 8)))
    table = pd.DataFrame({"unique_id": 0, "ds": hours, "y": y, "working": working, "heat": heat})
    told, untold = (fit(table, 48, known_ahead=names) for names in (["working", "heat"], []))
    assert told.backtest().mase < 0.5 * untold.backtest().mase


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_an_input_that_nearly_comes_round_with_the_season(seed):
    """Some shops have opened on a Sunday, and the others never."""
    random, table = np.random.default_rng(seed), grid(8, 207)
    table["open"] = (table.ds.dt.day_of_week != 6) | (random.random(len(table)) < 0.1)
    model = fit(table.assign(y=random.poisson(100, len(table)) * table.open), known_ahead="open")
    assert model.backtest().mase < 0.8 * model.backtest().seasonal_naive_mase
    assert model.forecast(model.future_frame().assign(open=True)).forecast.between(60, 150).all()


def test_inputs_unlike_those_of_the_fit_are_named():
    past, later = split(shops().assign(event=lambda t: np.where(t.ds.dt.day == 3, "fair", "none")))
    model = fit(past, known_ahead=["promo", "event"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.forecast(later)
    for name, value, cause in (("promo", 3, "lies beyond"), ("event", "flood", "is a category")):
        with pytest.warns(FitWarning, match=f'"{name}": .* "s01" at 2024-05-15 {cause}'):
            model.forecast(later.assign(**{name: later[name].mask(later.index == 9, value)}))
    with pytest.raises(ValueError, match='lack the column "promo"'):
        model.update(later.drop(columns="promo"))


def test_an_input_that_is_absent_just_where_nothing_was_sold_is_refused():
    past, later = split(shops())
    sold = past.sample(frac=0.7, random_state=0)
    with pytest.raises(ValueError, match=r'30% of the steps have no row and so no "promo".*; add'):
        fit(sold, gaps="zero").forecast(later)
    assert len(fit(past, gaps="zero").forecast(later)) == len(later)


def test_a_mistyped_year_is_named_where_gaps_are_zeros():
    table = shops().drop(columns="promo")
    table.loc[150, "ds"] = pd.Timestamp("2042-01-06")
    with pytest.warns(FitWarning, match='between 2024-05-19 and .* 2042-01-06 in series "s01"'):
        fit(table, gaps="zero")


@pytest.mark.parametrize("start", ["2025-02-25", "2025-09-23"])
@pytest.mark.parametrize("days", [32, 33, 34, 36])
def test_the_season_follows_the_clocks_when_they_change(start, days):
    """They do so on the 34th day."""
    table = grid(4, 24 * days + 72, "h", start, "Europe/Berlin")
    y = np.random.default_rng(0).normal(10, 0.5, len(table)) + 100 * (table.ds.dt.hour == 9)
    past, later = split(table.assign(y=y), 72)
    assert (fit(past, 72).forecast().forecast - later.y).abs().max() < 5


@pytest.mark.parametrize("back", ["2025-11-01", "2025-12-20"])
def test_a_pause_of_most_of_the_year(back):
    table = grid(30, 365)
    table["y"] = np.random.default_rng(0).poisson(50, len(table))
    past, later = split(table[(table.ds < "2025-04-15") | (table.ds >= back)], 3)
    both = later.merge(fit(past, 3).forecast(level=0.9))
    assert len(both) == len(later)
    assert both.eval("lower <= y <= upper").mean() > 0.8


def test_a_new_id_is_like_its_kind_on_the_same_weekday():
    table = grid(12, 100).assign(kind=lambda t: np.where(t.unique_id < 2, "small", "big"))
    usual = np.where(table.kind == "big", 1000, 100) * np.where(table.ds.dt.day_of_week > 4, 3, 1)
    model = fit(table.assign(y=np.random.default_rng(0).poisson(usual)))
    new = grid(1, 7, start="2025-04-14").assign(unique_id=99, kind="small")
    forecast = model.forecast(pd.concat([model.future_frame(), new])).tail(7)
    np.testing.assert_allclose(forecast.forecast, [100] * 5 + [300] * 2, rtol=0.15)


def test_keys_that_outgrow_their_type():
    table = pd.DataFrame({"unique_id": 1, "ds": np.arange(100, 127, dtype=np.int8), "y": 5.0})
    model = fit(table, 2)
    assert model.forecast().ds.tolist() == [127, 128]
    assert set(model.update(table.assign(unique_id="B7")).forecast().unique_id) == {"1", "B7"}


def test_an_input_that_is_known_up_to_now_is_used():
    """The orders of today are the sales of the day after tomorrow."""
    random = np.random.default_rng(0)
    orders = random.normal(size=(30, 122))
    table = pd.DataFrame(
        {
            "unique_id": np.repeat(np.arange(30), 120),
            "ds": np.tile(np.arange(120), 30),
            "y": 20 + orders[:, :-2].ravel(),
            "orders": orders[:, 2:].ravel(),
        }
    )
    past, later = split(table, 2)
    model = fit(past, 2, season=1)
    assert model.inputs_["past"] == ["orders"]
    assert (model.forecast().forecast - later.y).abs().mean() < 0.3  # 0.8 without them


def test_a_fixed_input_is_used():
    """Walks of one kind drift up and the others down, which their few rows hardly show."""
    steps = np.random.default_rng(0).normal(size=(600, 12)) + np.tile([[0.5], [-0.5]], (300, 1))
    table = pd.DataFrame(steps.cumsum(1)).stack().rename_axis(KEYS).rename("y").reset_index()
    past, later = split(table.assign(kind=np.where(table.unique_id % 2, "a", "b")), 3)
    models = [fit(rows, 3, season=1) for rows in (past, past.drop(columns="kind"))]
    assert models[0].inputs_["fixed"] == ["kind"]
    told, untold = ((model.forecast().forecast - later.y).abs().mean() for model in models)
    drift = np.where(later.kind == "a", -0.5, 0.5) * (later.ds - 8)
    best = (later.unique_id.map(past.groupby("unique_id").y.last()) + drift - later.y).abs().mean()
    assert told - best < 0.7 * (untold - best)


def test_two_seasons_at_once():
    hours = pd.date_range("2024-01-01", periods=24 * 42, freq="h")
    y = 10 + 3 * np.sin(hours.hour / 24 * 2 * np.pi) + 4 * (hours.day_of_week >= 5)
    noise = np.random.default_rng(0).normal(0, 0.1, (3, len(hours)))
    table = pd.concat(
        pd.DataFrame({"unique_id": k, "ds": hours, "y": y + noise[k]}) for k in range(3)
    )
    past, later = split(table, 72)
    model = fit(past, 72)
    assert model.seasons_ == [24, 168]
    assert relative_error(model.forecast(), later) < 0.015


@pytest.mark.parametrize("known_ahead", [[], ["promo"]])
@pytest.mark.parametrize("days", [3, 9, 11, 13, 16])
def test_no_later_value_reaches_the_backtest(known_ahead, days):
    """The series begin at different times, and two end a little early."""
    random = np.random.default_rng(days)
    table = shops().assign(visits=lambda t: t.y * random.uniform(1, 2, len(t)))
    table = table.query(
        "(unique_id != 's05' or ds > '2024-04-28') and (unique_id > 's01' or ds < '2024-05-17')"
    ).copy()
    table.loc[random.random(len(table)) < 0.03, "y"] = np.nan
    moment = table.ds.max() - pd.Timedelta(days=days)
    changed = table.copy()
    for name in ["y", "visits"] + ["promo"] * (not known_ahead):
        late = table.ds > moment
        changed.loc[late, name] = random.normal(0, 1e4, late.sum()) + table[name][late]
    runs = [fit(rows, 2, known_ahead=known_ahead).backtest().forecasts for rows in (table, changed)]
    runs = [run[run.cutoff <= moment] for run in runs]
    assert len(runs[0]) > 50
    assert_frame_equal(*(run.drop(columns="y") for run in runs), check_exact=True)


def test_a_target_in_the_future_is_not_read():
    past, later = split(shops())
    model = fit(past)
    assert_frame_equal(model.forecast(later), model.forecast(later.drop(columns="y")))


def test_the_backtest_adds_up():
    table = shops().drop(columns="promo")
    backtest = fit(table).backtest()
    runs = backtest.forecasts
    assert (runs.ds - runs.cutoff).dt.days.tolist() == runs.steps_ahead.tolist()
    values = table.set_index(KEYS).y
    np.testing.assert_array_equal(runs.y, values[zip(runs.unique_id, runs.ds, strict=True)])
    week_before = zip(runs.unique_id, runs.ds - pd.Timedelta(days=7), strict=True)
    np.testing.assert_array_equal(runs.seasonal_naive, values[week_before])
    for summary, key in ((backtest.by_series, "unique_id"), (backtest.by_step, "steps_ahead")):
        for name, column in (("mae", "forecast"), ("seasonal_naive_mae", "seasonal_naive")):
            errors = (runs[column] - runs.y).abs().groupby(runs[key]).mean()
            np.testing.assert_allclose(summary[name], errors)
    assert backtest.mase == pytest.approx(backtest.by_series.mase.mean())
    assert backtest.mase < 0.8 * backtest.seasonal_naive_mase


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover(level):
    past, later = split(shops(150, noise=0.2).drop(columns="promo"))
    both = later.merge(fit(past).forecast(level=level))
    assert both.eval("lower <= y <= upper").mean() == pytest.approx(level, abs=0.04)


def test_an_absent_row_is_a_gap_unless_it_is_said_to_be_zero():
    past, later = split(shops(noise=0).query("promo == 0").drop(columns="promo"), 1)
    with pytest.warns(FitWarning, match="values are missing.*set `gaps` to zero"):
        model = fit(past)
    assert relative_error(model.forecast(), later) < 0.03
    wide = past.pivot(index="ds", columns="unique_id", values="y").asfreq("D")
    begun = wide.ffill().notna()
    empty = wide.where(wide.notna() | wide.bfill().isna() | ~begun, np.inf).stack().dropna()
    empty = empty.replace(np.inf, np.nan).rename("y").reset_index()
    assert_frame_equal(fit(empty).forecast(), model.forecast())
    zeros = wide.fillna(0)[begun].stack().dropna().rename("y").reset_index()
    assert_frame_equal(fit(past, gaps="zero").forecast(), fit(zeros).forecast())


def test_rare_counts_get_no_negative_forecast():
    table = shops(40).drop(columns="promo")
    table["y"] = np.random.default_rng(0).poisson(0.3, len(table))
    table.loc[table.unique_id == "s00", "y"] = 0
    forecast = fit(table).forecast(level=0.99)
    assert forecast.lower.min() == 0 <= forecast.forecast.min()
    assert (forecast.query("unique_id == 's00'").forecast == 0).all()
    assert forecast.forecast.mean() < 0.1  # as the median of such counts is 0


def test_one_row_and_a_new_id_get_forecasts():
    past = split(shops())[0].drop(columns="promo")
    past = pd.concat([past, past.tail(1).assign(unique_id="young", y=55.0)])
    model = fit(past)
    rows = model.future_frame()
    forecast = model.forecast(pd.concat([rows, rows.tail(7).assign(unique_id="new")]), level=0.9)
    young, new = (forecast[forecast.unique_id == name] for name in ("young", "new"))
    assert young.forecast.between(30, 80).all()
    assert young.eval("lower < 55 < upper").all()
    assert new.ds.tolist() == young.ds.tolist()
    assert new.eval("0 <= lower < forecast < upper").all()


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2020-01-31", periods=70, freq="ME"),
        pd.bdate_range("2024-01-01", periods=70),
        pd.date_range("2024-03-28 12:00", periods=70, freq="h", tz="Europe/Paris"),
        pd.date_range("2024-08-27", periods=70, tz="Europe/Paris"),
        pd.Index(range(0, 350, 5)),
    ],
    ids=["month ends", "business days", "hours", "local days", "numbers"],
)
def test_each_series_goes_on_from_its_own_end(times):
    spans = {"a": (0, 60), "b": (11, 57), "c": (40, 41)}
    table = pd.concat(
        pd.DataFrame({"unique_id": name, "ds": times[first:end], "y": 5.0})
        for name, (first, end) in spans.items()
    )
    expected = [time for _, end in spans.values() for time in times[end : end + 10]]
    assert fit(table, 10).forecast().ds.tolist() == expected


def test_several_columns_of_ids_keep_their_types():
    table = shops(4).drop(columns="promo").rename(columns={"ds": "day", "y": "sold"})
    number = table.pop("unique_id").str[1:].astype(int)
    table = table.assign(shop=2**60 + number // 2, item=np.where(number % 2, "007", "7"))
    forecast = fit(table, 1, id=["shop", "item"], time="day", target="sold").forecast()
    assert set(zip(forecast.shop, forecast.item, strict=True)) == {
        (2**60 + shop, item) for shop in (0, 1) for item in ("007", "7")
    }


def test_an_update_goes_on_from_the_new_rows():
    table = shops(30, 200).drop(columns="promo")
    table["y"] *= np.where(table.ds > "2024-06-20", 3, 1)
    known, later = split(table)
    early, new = split(known, 25)
    model = fit(early)
    for _, day in new.groupby("ds"):
        model.update(day)
    refitted = relative_error(fit(known).forecast(), later)
    assert relative_error(model.forecast(), later) < 1.15 * refitted


def test_an_update_takes_new_series_and_refuses_old_times():
    past, later = split(shops().drop(columns="promo"))
    model = fit(past)
    before = model.forecast()
    with pytest.raises(ValueError, match=r'"s11" is already past the time 2024-05-12; give only'):
        model.update(pd.concat([later, past.tail(1)]))
    assert_frame_equal(model.forecast(), before)
    model.update(later.tail(7).assign(unique_id="s05b"))
    after = model.forecast()
    assert after.query("unique_id == 's05b'").ds.min() == pd.Timestamp("2024-05-20")
    assert_frame_equal(after.query("unique_id != 's05b'").reset_index(drop=True), before)


@pytest.mark.parametrize("known_ahead", ["auto", ["promo"]])
def test_a_saved_model_forecasts_and_updates_alike(known_ahead, tmp_path):
    known, later = split(shops().assign(region=lambda t: t.unique_id.str[-1]))
    early, new = split(known)
    model = fit(early, known_ahead=known_ahead)
    model.save(tmp_path / "model")
    copies = [randlearn.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    expected = model.update(new).forecast(later, level=0.8)
    for copy in copies:
        assert copy.get_params() == model.get_params()
        assert_frame_equal(copy.update(new).forecast(later, level=0.8), expected)
        assert_frame_equal(copy.backtest().by_series, model.backtest().by_series)


def test_faulty_rows_are_refused_with_the_id_and_the_time():
    past, later = split(shops())
    late = past.ds + pd.to_timedelta(5 * (past.index == 150), "h")
    for rows, message in [
        (pd.concat([past, past.loc[[150]]]), r'(?=.*"s01")(?=.*2024-01-14).*repeated.*; '),
        (past.assign(ds=late), r'(?=.*"s01")(?=.*2024-01-14T05:00).*; '),
        (past.assign(y=past.y.mask(past.index == 3, np.inf)), r'row 3, column "y": .* infinite'),
        (past.rename(columns={"ds": "dss"}), r'no column "ds" for the time; .*"dss"'),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(rows)
    model = fit(past, known_ahead="promo")
    for future, message in [
        (later.drop(index=9), r'no row for series "s01" at 2024-05-15; it needs the 7 steps'),
        (later[KEYS], r'lacks the column "promo", .* series "s00" at 2024-05-13 on; add it'),
        (None, r'needs "promo" for each step, from series "s00" at 2024-05-13 on; give them'),
    ]:
        with pytest.raises(ValueError, match=message):
            model.forecast(future)


def test_the_command(cli):
    table = shops().rename(columns={"unique_id": "shop", "ds": "day", "y": "sold"})
    table["shop"] = table.shop.str[1:].replace("03", "<b>&")
    parts = {
        "past": table.day <= "2024-05-10",
        "new": table.day == "2024-05-11",
        "future": table.day > "2024-05-10",
    }
    for name, rows in parts.items():
        table[rows].to_csv(cli.folder / f"{name}.csv", index=False)
    common = "--horizon 7 --future future.csv -o out.csv --save m"
    cli(
        "forecast past.csv --id shop --target sold --neurons 40",
        common,
        "--plot p.svg --report r.html",
    )
    model = fit(table[parts["past"]], id="shop", time="day", target="sold", known_ahead="promo")

    def check():
        written = pd.read_csv(cli.folder / "out.csv", dtype={"shop": str}, parse_dates=["day"])
        expected = model.forecast(table[parts["future"]], level=0.9)
        assert_frame_equal(written, expected, check_dtype=False, rtol=1e-4)

    check()
    cli("forecast m --update new.csv --backtest runs.csv", common)
    model.update(table[parts["new"]])
    check()
    assert len(pd.read_csv(cli.folder / "runs.csv")) == len(model.backtest().forecasts)
    worst = model.backtest().by_series.sort_values("mase").shop.iloc[-1]
    texts = "\n".join(ET.parse(cli.folder / "p.svg").getroot().itertext())
    assert "<b>&" in texts
    assert worst in texts
    page = (cli.folder / "r.html").read_text()
    assert "&lt;b&gt;&amp;" in page
    assert "<b>&" not in page


@pytest.mark.parametrize(
    ("name", "horizon", "season", "bound"),
    [("m3_yearly", 6, 1, 2.695), ("tourism_quarterly", 8, 4, 1.599)],
)
def test_real_panels_are_forecast_as_well_as_by_exponential_smoothing(
    data, name, horizon, season, bound
):
    """The bounds are the MASE of statsforecast's AutoETS."""
    table = pd.read_csv(data / f"panels/{name}.csv.gz")
    past, later = table.query("not is_test")[[*KEYS, "y"]], table.query("is_test")
    both = later.merge(PanelForecaster(horizon).fit(past).forecast())
    scales = past.groupby("unique_id").y.diff(season).abs().groupby(past.unique_id).mean()
    assert ((both.y - both.forecast).abs().groupby(both.unique_id).mean() / scales).mean() < bound
