"""How a forecaster finds the times of a series, and goes on with them. pandas is the reference."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import randlearn
from pandas.tseries import offsets
from randlearn import FitWarning, Forecaster

pytestmark = [
    pytest.mark.filterwarnings("error::randlearn.FitWarning"),
    pytest.mark.filterwarnings("ignore:.*(backtest|too short):randlearn.FitWarning"),
]

LINE = 100.0 + np.arange(59)
MONTHS = pd.date_range("2018-05-01", periods=60, freq="MS")
DAYS = pd.date_range("2023-01-01", periods=60)
HOURS = pd.date_range("2023-01-30 05:00", periods=60, freq="h")
WEEKS = pd.date_range("2020-06-01", periods=60, freq="W-MON")
QUARTERS = pd.period_range("2001Q2", periods=60, freq="Q")


def fit(series, **options):
    return Forecaster(2, **options).fit(series)


def noise(steps):
    return 20 + np.random.default_rng(0).normal(size=steps)


def where(times, keep):
    return times[keep(times)]


def every(frequency, count=3000, start="2021-01-04", **more):
    return pd.date_range(start, periods=count, freq=frequency, **more)


def office(times):
    return (times.hour >= 8) & (times.hour <= 17)


PATTERNS = {
    "monday to saturday": (where(every("D"), lambda t: t.day_of_week < 6), 60, 6),
    "two weeks of those": (where(every("D"), lambda t: t.day_of_week < 6), 18, 6),
    "sunday to thursday": (where(every("D"), lambda t: ~t.day_of_week.isin([4, 5])), 43, 5),
    "three days a week": (where(every("D"), lambda t: t.day_of_week.isin([0, 2, 4])), 40, 3),
    "office hours": (where(every("h"), office), 75, 10),
    "of working days": (where(every("h"), lambda t: office(t) & (t.day_of_week < 5)), 73, 10),
    "with a lunch break": (where(every("30min"), lambda t: office(t) & (t.hour != 12)), 99, 18),
    "short saturdays": (
        where(every("h"), lambda t: office(t) & (t.day_of_week < 5 + (t.hour < 12))),
        170,
        54,
    ),
    "nights": (where(every("h"), lambda t: (t.hour > 21) | (t.hour < 6)), 60, 8),
    "1st and 15th": (every("SMS", 200), 61, 2),
    "15th and last": (every("SME", 200), 60, 2),
    "thirds of a month": (where(every("D"), lambda t: t.day.isin([1, 11, 21])), 50, 3),
    "third fridays": (every("WOM-3FRI", 200), 40, 12),
    "last mondays": (every(offsets.LastWeekOfMonth(weekday=0), 200), 40, 12),
    "ends of quarters": (every("BQE", 120), 30, 4),
    "summers": (where(every("MS", 300), lambda t: (t.month > 3) & (t.month < 11)), 38, 7),
    "four weeks": (every("28D", 200), 40, 13),
    "tenths of seconds": (every("100ms"), 60, 1),
    "days in paris": (every("D", start="2023-08-29", tz="Europe/Paris"), 60, 7),
    "hours in paris": (every("h", start="2023-10-25", tz="Europe/Paris"), 70, 24),
    "an office in sydney": (
        where(every("h", start="2023-09-20", tz="Australia/Sydney"), office),
        75,
        10,
    ),
}


@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern_of_times_goes_on(name, tmp_path):
    times, rows, season = PATTERNS[name]
    model = fit(pd.Series(noise(rows), times[:rows]).sample(frac=1, random_state=0))
    assert [pd.Timestamp(t).isoformat() for t in model.forecast_times(70)] == [
        t.isoformat() for t in times[rows : rows + 70]
    ]
    assert model.season_ == season
    model.save(tmp_path / "model")
    assert randlearn.load(tmp_path / "model").forecast_times(70) == model.forecast_times(70)


SPELLINGS = {
    "compact": ({"order_date": DAYS.strftime("%Y%m%d").astype(int)}, "20230301"),
    "compact months": ({"p": MONTHS.strftime("%Y%m").astype(int)}, "202304"),
    "compact hours": ({"when": HOURS.strftime("%Y%m%d%H").astype(int)}, "2023020116"),
    "years": ({"year": np.arange(1961, 2021)}, "2020"),
    "years in german": ({"Jahr": np.arange(1961, 2021)}, "2020"),
    "year and month": ({"year": MONTHS.year, "month": MONTHS.month}, "2023-04"),
    "those in german": ({"Jahr": MONTHS.year, "Monat": MONTHS.month}, "2023-04"),
    "days in german": ({"Tag": DAYS.day, "Monat": DAYS.month, "Jahr": DAYS.year}, "2023-03-01"),
    "longer names": (
        {"sale_year": DAYS.year, "sale_month": DAYS.month, "sale_day": DAYS.day},
        "2023-03-01",
    ),
    "names of months": ({"Month": MONTHS.strftime("%B"), "Year": MONTHS.year}, "2023-04"),
    "quarters": ({"year": QUARTERS.year, "quarter": QUARTERS.strftime("Q%q")}, "2016-Q1"),
    "weeks": ({"week": WEEKS.strftime("%G-W%V")}, "2021-W29"),
    "year and week": (dict(WEEKS.isocalendar().astype(int)[["year", "week"]]), "2021-W29"),
    "four parts": (
        {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour},
        "2023-02-01 16:00",
    ),
    "date and time": (
        {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S")},
        "01/02/2023 16.00.00",
    ),
    "date and hour": ({"date": HOURS.date, "hr": HOURS.hour}, "2023-02-01 16:00"),
    "more than it takes": (
        {"date": DAYS, "month": DAYS.month, "day": DAYS.day_name(), "due": DAYS.shift(9)},
        "2023-03-01",
    ),
    "weekdays first": ({"day": DAYS.strftime("%a, %d %b %Y")}, "2023-03-01"),
    "two digits": ({"day": every("YS", 60, "1940").strftime("%d.%m.%y")}, "01.01.99"),
    "fractions": ({"at": every("250ms", 60).strftime("%T.%f").str[:-3]}, "00:00:14.750"),
    "seconds since 1970": ({"timestamp": DAYS.as_unit("s").astype(int)}, "1677628800"),
    "thousandths of those": ({"time_ms": DAYS.as_unit("ms").astype(int)}, "1677628800000"),
    "a count": ({"t": np.arange(60) / 10}, "5.9"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_times_give_the_order_and_are_never_forecast(name, cli):
    columns, following = SPELLINGS[name]
    table = pd.DataFrame({k: np.asarray(v)[:59] for k, v in {"y": LINE, **columns}.items()})
    model = fit(table.sample(frac=1, random_state=0))
    assert (model.channels_, model.forecast_times(1)) == (["y"], [following])
    assert model.forecast(1) == pytest.approx(159, abs=0.01)
    table.assign(z=noise(59), shop="a")[::-1].to_csv(cli.folder / "s.csv", index=False)
    found = cli.json("forecast s.csv --horizon 1 --neurons 2 --target y")
    assert found["times"] == [following]
    assert found["channels"][0]["forecast"] == pytest.approx([159], abs=0.01)


@pytest.mark.parametrize(
    ("times", "following"),
    [(HOURS.strftime("%H:%M"), "16:00"), (HOURS.hour, "16:00"), (MONTHS.month, "04")],
)
def test_times_that_come_round_give_the_direction(times, following):
    table = pd.DataFrame({"month" if following == "04" else "hour": times[:59], "y": LINE})
    for rows in (table, table[::-1]):
        model = fit(rows)
        assert model.forecast_times(1) == [following]
        assert model.forecast(1) == pytest.approx(159, abs=0.01)


def test_an_index_is_the_time_unless_it_is_left_over():
    table = pd.DataFrame({"year": np.arange(2019, 1960, -1), "y": LINE[::-1]}).sort_values("year")
    for series, following in [
        (table, "2020"),
        (table.set_index(np.arange(59)[::-1] * 3), "2020"),
        (table.y, "60"),
        (table.set_index("year")[::-1], "2020"),
        (pd.Series(LINE, table.year.to_numpy()).sample(frac=1, random_state=0), "2020"),
        (pd.Series(LINE, np.arange(59) * 5), "295"),
        (pd.Series(LINE, np.arange(59) ** 2), "60"),
        (pd.Series(LINE, pd.to_timedelta(np.arange(59), "min")), "3540"),
        (pd.Series(LINE, [MONTHS.year[:59].rename("year"), MONTHS.month[:59]]), "2023-04"),
        (pd.Series(LINE, QUARTERS[:59]), "2016-01-01"),
        (pd.DataFrame({"y": LINE, "when": QUARTERS[:59]})[::-1], "2016-01-01"),
    ]:
        model = fit(series)
        assert model.forecast_times(1) == [following]
        assert model.forecast(1) == pytest.approx([159], abs=0.01)


def test_what_only_sounds_like_a_time_is_a_channel():
    table = pd.DataFrame({"time": noise(59), "sales_per_day": LINE, "hr": 3 * noise(59).round()})
    assert fit(table.set_index(DAYS[:59])).channels_ == list(table)
    with pytest.raises(ValueError, match=r'column "y": .* text'):
        fit(table.assign(day=DAYS[:59], y=LINE.astype(str)))


def test_durations_as_times_of_day():
    days = HOURS[:59].normalize()
    model = fit(pd.DataFrame({"day": days, "at": HOURS[:59] - days, "y": LINE})[::-1])
    assert model.forecast_times(1) == ["2023-02-01 16:00:00"]


def test_polars():
    days = pl.datetime_range(
        pl.datetime(2023, 8, 30), pl.datetime(2023, 10, 27), time_zone="Europe/Paris", eager=True
    )
    table = pl.DataFrame({"y": LINE, "day": days}).reverse()
    assert fit(table).forecast_times(3)[2] == "2023-10-30 00:00:00+01:00"
    assert fit(table.with_columns(pl.col("day").dt.date())).forecast_times(1) == ["2023-10-28"]
    with pytest.warns(FitWarning, match="1 of 59 values are missing"):
        model = fit(pl.Series("y", [*range(100, 120), None, *range(121, 159)]))
    assert model.forecast(1) == pytest.approx(159, abs=0.01)


@pytest.mark.parametrize("pattern", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"])
@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", "2023-10-28"),
        ("America/Chicago", "2023-11-04"),
        ("Europe/London", "2023-03-25"),
    ],
)
def test_local_hours_over_a_change_of_the_clocks(zone, start, pattern):
    times = every("h", 6000, start, tz=zone).strftime(pattern).tolist()
    table = pd.DataFrame({"when": times[:59], "y": LINE})
    for rows in (table, table[::-1]):
        model = fit(rows)
        assert model.forecast_times(5941) == times[59:]
        assert model.forecast(1) == pytest.approx(159, abs=0.01)


@pytest.mark.parametrize("left_out", [[-3], [2, 31, 32, 33], range(40, 52)])
def test_days_that_are_left_out_do_not_shift_the_week(left_out):
    week = [10, 12, 14, 16, 30]
    series = pd.Series(week * 20, every("B", 100))
    with pytest.warns(FitWarning, match=f"{len(left_out)} of 100 values are missing"):
        model = Forecaster(20).fit(series.drop(series.index[left_out]))
    np.testing.assert_allclose(model.forecast(5), week, atol=0.05)


def test_times_that_waver_or_stray():
    late = pd.to_timedelta(np.random.default_rng(0).integers(-40, 40, 59), "s")
    assert fit(pd.Series(LINE, HOURS[:59] + late)).forecast_times(1) == ["2023-02-01T16:00:00"]
    days = every("B", 60).union(pd.to_datetime(["2021-01-16"]))
    with pytest.warns(FitWarning, match="row 10, .* outside the pattern .* left out"):
        assert fit(pd.Series(noise(61), days)).forecast_times(1) == ["2021-03-29"]


def test_times_that_cannot_be_read_are_refused(cli):
    def refusal(times, flags=""):
        table = pd.DataFrame({"when": list(times), "y": noise(len(times))})
        table.to_csv(cli.folder / "s.csv", index=False)
        return cli(f"forecast s.csv --horizon 1 --target y {flags}", status=1).stderr

    days = DAYS.strftime("%F").tolist()
    assert 'line 2, column "when": "2023-03-01 (p)" is not' in refusal(
        [days[-1] + " (p)", *days[-2::-1]]
    )
    assert '"FY1980" is not' in refusal([f"FY{year}" for year in range(1980, 2020)])
    assert 'line 32, column "when": the time is repeated from line 6' in refusal(
        [*days[:30], days[4], *days[30:]]
    )
    assert "line 32" in refusal([*days[:30], "2203-01-31", *days[31:]])
    seconds = np.random.default_rng(0).exponential(5000, 60).cumsum().round()
    assert "--ignore" in refusal(DAYS[0] + pd.to_timedelta(seconds, "s"))
    assert "--date-order" in refusal([f"01/{month:02}/2020" for month in range(1, 13)])
    for order, following in [("dmy", "01/01/2021"), ("mdy", "01/13/2020")]:
        for flags in ("", "--time when"):
            done = cli(f"forecast s.csv --horizon 1 --neurons 2 --date-order {order} {flags}")
            assert pd.read_csv(io.StringIO(done.stdout)).when[0] == following


def test_flags_name_the_times_and_the_channels(cli):
    table = pd.DataFrame({"date": DAYS[:59], "k": np.arange(59)[::-1], "hour": LINE % 7, "y": LINE})
    table.to_csv(cli.folder / "s.csv", index=False)
    found = cli.json("forecast s.csv --horizon 1 --neurons 2 --time k")
    assert [(c["name"], round(c["forecast"][0])) for c in found["channels"]] == [("y", 99)]
    found = cli.json("forecast s.csv --horizon 1 --neurons 2 --target hour")
    assert (found["times"], found["channels"][0]["name"]) == (["2023-03-01"], "hour")
