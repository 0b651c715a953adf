import io
import pickle
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import FitWarning, Forecaster

quiet = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")


def seasonal(steps, seed=0):
    t = np.arange(steps)
    return (
        20
        + 0.05 * t
        + 3 * np.sin(2 * np.pi * t / 7)
        + np.random.default_rng(seed).normal(0, 0.3, steps)
    )


def test_trend_and_season_go_on():
    y = seasonal(228)
    model = Forecaster(30).fit(y[:200])
    assert model.season_ == 7
    assert np.abs(model.forecast(28) - y[200:]).mean() < 0.5
    assert model.forecast_times(2) == ["201", "202"]


def test_the_baselines_of_the_backtest_equal_brute_force():
    y = seasonal(200)
    found = Forecaster(10, horizon=10).fit(y).backtest_
    origins, steps = np.arange(160, 191)[:, None], np.arange(10)
    assert (found["origins"], found["horizon"]) == (31, 10)
    assert found["naive_mae"] == [pytest.approx(abs(y[origins + steps] - y[origins - 1]).mean())]
    assert found["seasonal_naive_mae"] == [
        pytest.approx(abs(y[origins + steps] - y[origins - 7 + steps % 7]).mean())
    ]


@quiet
def test_the_backtest_has_not_seen_its_rows():
    """On noise, no forecast can beat the mean, whose error is the root of 2 / pi."""
    y = np.random.default_rng(0).normal(size=400)
    assert Forecaster(60).fit(y).backtest_["mae"][0] > 0.97 * np.abs(y[320:]).mean()


@quiet
def test_intervals_cover():
    inside = []
    for seed in range(16):
        y = seasonal(310, seed) + np.random.default_rng(100 + seed).normal(0, 0.2, 310).cumsum()
        lower, upper = Forecaster(10, horizon=10).fit(y[:300]).forecast_interval(10, 0.8)
        inside += list((lower <= y[300:]) & (y[300:] <= upper))
    assert 0.68 < np.mean(inside) < 0.93


@quiet
@pytest.mark.parametrize(
    ("frequency", "pattern"),
    [
        ("MS", "%Y-%m"),
        ("ME", "%Y-%m-%d"),
        ("QS", "%d/%m/%Y"),
        ("MS", "%m/%d/%Y"),
        ("B", "%Y%m%d"),
        ("D", "%-m/%-d/%y"),
        ("W", "%d.%m.%Y"),
        ("h", "%Y-%m-%dT%H:%M:%SZ"),
        ("15min", "%Y-%m-%d %H:%M"),
        ("MS", "%b %Y"),
        ("BME", "%Y-%m-%d"),
        ("BMS", "%Y-%m-%d"),
        ("MS", "%Y%m"),
        ("YS", "%Y"),
        ("D", "%d-%b-%Y"),
    ],
)
def test_dates_go_on_as_they_are_spelt(frequency, pattern):
    times = pd.date_range("2020-01-25", periods=55, freq=frequency).strftime(pattern).tolist()
    table = pd.DataFrame({"when": times[:30], "y": seasonal(30)})
    assert Forecaster(2).fit(table).forecast_times(25) == times[30:]


@quiet
def test_an_index_and_newest_first():
    series = pd.Series(seasonal(40), pd.date_range("2024-01-01", periods=40), name="y")
    forward, backward = Forecaster(5).fit(series), Forecaster(5).fit(series[::-1])
    assert forward.forecast_times(1) == backward.forecast_times(1) == ["2024-02-10"]
    np.testing.assert_array_equal(forward.forecast(3), backward.forecast(3))


@quiet
def test_channels_files_and_constants(tmp_path):
    y = np.column_stack([seasonal(100), -1e6 * seasonal(100, 1), np.full(100, 5.0)])
    model = Forecaster(10).fit(y)
    np.testing.assert_allclose(model.forecast(9)[:, 2], 5)
    model.save(tmp_path / "model")
    for same in (randlearn.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(same.forecast_interval(30), model.forecast_interval(30))
        assert same.get_params() == model.get_params()


@quiet
@pytest.mark.parametrize("frequency", ["h", "D", "MS"])
def test_times_across_a_change_of_the_clocks(frequency):
    times = pd.date_range("2023-03-25", periods=41, freq=frequency, tz="Europe/Paris")
    model = Forecaster(2).fit(pd.DataFrame({"when": times[:40], "y": seasonal(40)}))
    assert pd.Timestamp(model.forecast_times(1)[0]) == times[40]


def test_an_odd_last_value_is_named_and_cannot_run_away():
    y = seasonal(100)
    y[-1] = 1000
    with pytest.warns(FitWarning, match="the value 1000 at 100 is far from what came before"):
        assert Forecaster(20).fit(y).forecast(12).max() < 1500


def test_bad_series():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=80), "y": seasonal(80)})
    for broken, message in [
        (table.assign(z=np.nan), 'column "z": the column has no value'),
        (table.assign(y=table.y.mask(table.index % 9 == 3, -200)), "row 3, .* -200 looks like a"),
        (table.assign(day=table.day.mask(table.index == 9)), 'row 9, column "day": the time is m'),
        (table.iloc[[*range(30), 4, *range(30, 80)]], "row 30.*repeated from row 4"),
        (table[:5], "needs 12 rows or more, but there are 5"),
    ]:
        with pytest.raises(ValueError, match=message):
            Forecaster(2).fit(broken)


def test_a_gap_at_the_end_is_bridged():
    y = seasonal(207)
    with pytest.warns(FitWarning) as heard:
        model = Forecaster(20).fit(np.r_[y[:197], [np.nan] * 3])
    assert "the last row, at 200, has no value" in str(heard[-1].message)
    assert np.abs(model.forecast(7) - y[200:]).mean() < 0.5


def test_other_columns_do_not_change_a_forecast():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=90), "y": seasonal(90)})
    noise = np.random.default_rng(0).standard_cauchy(90)
    with pytest.warns(FitWarning) as heard:
        wide = Forecaster(20).fit(table.assign(z=noise, note=[f"call {i}" for i in range(90)]))
    assert 'column "note": left out' in str(heard[0].message)
    np.testing.assert_array_equal(wide.forecast(7)[:, 0], Forecaster(20).fit(table).forecast(7))


@quiet
def test_a_known_input_and_an_update():
    offer = np.random.default_rng(1).random(214) < 0.2
    days = pd.date_range("2024-01-01", periods=214)
    table = pd.DataFrame({"day": days, "y": seasonal(214) + 6 * offer, "offer": offer * 1.0})
    model = Forecaster(20).fit(table[:190]).update(table[190:200])
    assert model.forecast_times(1) == ["2024-07-19"]
    assert np.abs(model.forecast(14, table[200:][["day", "offer"]]) - table.y[200:]).mean() < 0.5


@quiet
def test_what_a_mask_hides_is_a_gap():
    y = seasonal(207)
    hidden = np.isin(np.arange(200), [0, 50, 51, 170, 197])
    with pytest.warns(FitWarning, match="4 of 199 values are missing, the first at 51"):
        model = Forecaster(20).fit(np.ma.array(np.where(hidden, 1e6, y[:200]), mask=hidden))
    assert np.abs(model.forecast(7) - y[200:]).mean() < 0.5


@quiet
def test_the_backtest_scores_no_value_that_was_filled_in():
    y = seasonal(200)
    y[[165, 166, 180]] = np.nan
    origins, steps = np.arange(160, 191)[:, None], np.arange(10)
    assert Forecaster(5, horizon=10).fit(y).backtest_["naive_mae"] == [
        pytest.approx(np.nanmean(abs(y[origins + steps] - y[origins - 1])))
    ]


@quiet
def test_a_series_that_has_gone_flat_stays_so(data):
    table = pd.read_csv(data / "panels/m3_monthly.csv.gz").query("unique_id == 'N2446'")
    for seed in (0, 1, 8):
        model = Forecaster(horizon=18, random_state=seed).fit(table[~table.is_test][["ds", "y"]])
        assert np.abs(model.forecast(18) - 7150).max() < 300


@quiet
def test_the_choice_of_a_blend_does_not_flatter_the_backtest():
    """Nothing beats the last value of a random walk, though the better of two would seem to."""
    walks = np.random.default_rng(0).normal(size=(400, 60)).cumsum(axis=1)
    found = [Forecaster(5).fit(walk).backtest_ for walk in walks]
    assert sum(one["mae"][0] for one in found) > sum(one["naive_mae"][0] for one in found)


@quiet
def test_counts_stay_at_zero_or_above():
    counts = np.random.default_rng(0).poisson(np.linspace(30, 0.2, 80)).astype(float)
    counts[[70, 71]] = np.nan
    model = Forecaster(10).fit(counts)
    assert model.forecast(60).min() >= 0
    assert model.forecast_interval(60, 0.99)[0].min() == 0


def test_a_wild_file_with_codes_for_gaps(cli, data):
    lines = (data / "wild/AirQualityUCI.csv").read_text().splitlines()
    (cli.folder / "air.csv").write_text("\n".join(lines[:500] + lines[-3:]))
    command = "forecast air.csv --horizon 2 --neurons 5 --target CO(GT)"
    assert "--missing" in cli(command, status=1).stderr
    found = cli.json(command, "--missing=-200")
    assert (found["times"][0], found["season"]) == ("31/03/2004 13.00.00", 24)
    assert "values are missing" in found["warnings"][0]


def test_a_value_that_is_vouched_for_is_no_code(cli):
    y = np.where(np.arange(40) % 9 == 3, -999, seasonal(40))
    pd.DataFrame({"y": y}).to_csv(cli.folder / "s.csv", index=False)
    assert "--numeric" in cli("forecast s.csv --horizon 1", status=1).stderr
    assert cli.json("forecast s.csv --horizon 1 --neurons 2 --numeric y")["rows"] == 40


def test_outputs(cli):
    pd.DataFrame({"a\vb\x01<\uffff": seasonal(40)}).to_csv(cli.folder / "s.csv", index=False)
    command = "forecast s.csv --horizon 2 --neurons 2"
    cli(command, "--plot p.svg")
    assert "Forecast of a b <" in "".join(ET.parse(cli.folder / "p.svg").getroot().itertext())
    for flags in ("-o f --plot f", "-o f --save ./f", "--plot f --save f"):
        assert "each needs a file of its own" in cli(command, flags, status=2).stderr
    assert not (cli.folder / "f").exists()


def test_the_command(cli, data):
    path = data / "series/airline_passengers.csv"
    done = cli("forecast --horizon 12 --plot p.svg --save m", path)
    table = pd.read_csv(io.StringIO(done.stdout))
    assert list(table) == ["month", "passengers", "passengers_lower", "passengers_upper"]
    assert table.month[[0, 11]].tolist() == ["1961-01", "1961-12"]
    assert table.eval("passengers_lower < passengers < passengers_upper").all()
    assert "seasonal_naive_mae" in done.stderr
    assert cli("forecast m --horizon 12").stdout == done.stdout
    (channel,) = cli.json("forecast m --horizon 12")["channels"]
    assert channel["backtest_mae"] < channel["seasonal_naive_mae"]
    assert channel["forecast"] == pytest.approx(table.passengers.tolist())
    assert cli.json("inspect m")["season"] == 12
    assert "Forecast of passengers" in "".join(ET.parse(cli.folder / "p.svg").getroot().itertext())
    assert "this is a forecaster" in cli("predict m", path, status=1).stderr
