"""Values keep their meaning on the way in, and new rows are read as the training rows were."""

import decimal
import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import randlearn
from randlearn import AutoRegressor, ELMClassifier, ELMRegressor, FitWarning

FIT = "--target y --method elm --neurons 40 -o model"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def command(cli, tmp_path):
    """Fits on some columns, and returns what predicts for others."""

    def fit(flags="", **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "train.csv", index=False)
        report = cli.json("fit train.csv", FIT, flags)

        def predict(flags="", status=0, **columns):
            pd.DataFrame(columns).to_csv(tmp_path / "new.csv", index=False)
            done = cli("predict model new.csv", flags, status=status)
            predict.errors = done.stderr
            return done.stderr if status else pd.read_csv(io.StringIO(done.stdout))["y"].to_numpy()

        predict.report = report
        return predict

    return fit


def frame(**columns):
    return pd.DataFrame(columns)


def test_per_cents_and_fractions_are_converted(command, rng):
    rate = np.round(rng.uniform(0.02, 0.35, 200), 2)
    fractions, per_cents = [0.05, 0.12, 0.3], ["5%", "12%", "30%"]
    predict = command(rate=rate, y=100 * rate)
    assert predict(rate=per_cents) == pytest.approx(predict(rate=fractions))
    model = ELMRegressor(40).fit(frame(rate=rate), 100 * rate)
    assert model.predict(frame(rate=per_cents)) == pytest.approx([5, 12, 30], abs=0.1)

    for written in (100 * rate, [f"{100 * r:.0f}%" for r in rate]):
        model = ELMRegressor(40).fit(frame(rate=written), 100 * rate)
        assert model.predict(frame(rate=per_cents)) == pytest.approx([5, 12, 30], abs=0.1)
    for bare in (fractions, [5, 12, 30]):
        assert model.predict(frame(rate=bare)) == pytest.approx([5, 12, 30], abs=0.1)


def test_another_unit_is_refused(command, rng):
    seconds = rng.uniform(1.70e9, 1.71e9, 200).round()
    mass = rng.uniform(0, 90, 200)
    predict = command(when=seconds, mass=mass, y=mass + (seconds - 1.7e9) / 1e6)
    message = predict(status=1, when=1000 * seconds[:1], mass=mass[:1])
    assert 'column "when": it seems to be in another unit' in message
    assert "--multiply" in message
    assert '"mass"' in predict(status=1, when=seconds, mass=1000 * mass)
    converted = predict("--multiply when=0.001", when=1000 * seconds, mass=mass)
    assert converted == pytest.approx(predict(when=seconds, mass=mass))

    model = AutoRegressor().fit(mass[:, None], mass)
    with pytest.raises(ValueError, match="1000 times larger"):
        model.predict(1000 * mass[:, None])
    with pytest.warns(FitWarning, match="far outside"):  # a count that has run on
        model.predict(mass[:, None] + 9000)


def test_a_unit_throughout_makes_a_number(command, cli, tmp_path, rng):
    x = rng.uniform(50, 150, 100).round(1)
    for form in ("{} kg", "R$ {}", "{}°C"):
        predict = command(x=x, y=[form.format(value) for value in x + 10])
        assert predict.report["task"] == "regression"
        assert predict(x=[100]) == pytest.approx(110, abs=0.1)
    texts = pd.Series([f"{value} kg" for value in x])
    model = ELMRegressor(40).fit(frame(x=texts), texts)
    assert model.predict(frame(x=["100 KG"])) == pytest.approx(100, abs=0.1)
    with pytest.raises(ValueError, match='in "lb", but the model was fitted on "kg"'):
        model.predict(frame(x=["100 lb"]))
    with pytest.raises(ValueError, match="not in the unit of"):
        model.fit(frame(x=[*texts[:50], *texts[50:].str.replace("kg", "lb")]), x)
    seats = [f"{row}{seat}" for row in range(1, 9) for seat in "ABC"] * 4
    frame(seat=seats).to_csv(tmp_path / "seats.csv", index=False)
    assert cli.json("inspect seats.csv")["columns"][0]["type"] == "category"


def test_a_target_that_is_no_number_and_no_class_is_refused(cli, tmp_path):
    days = pd.date_range("2020-01-01", periods=60)
    for y, cause in ((days, "holds dates"), ([f"ca. {i}" for i in range(60)], "different texts")):
        frame(x=np.sqrt(np.arange(60)), y=y).to_csv(tmp_path / "t.csv", index=False)
        assert cause in cli("fit t.csv", FIT, status=1).stderr
    with pytest.raises(ValueError, match="holds dates"):
        ELMRegressor().fit(np.eye(60), days)


@pytest.mark.parametrize("second", ["{}%", "{}"])
def test_files_in_different_units_are_refused(cli, tmp_path, rng, second):
    rate = rng.uniform(0.01, 0.9, 100).round(2)
    frame(rate=rate, y=rate).to_csv(tmp_path / "a.csv", index=False)
    other = [second.format(round(100 * value)) for value in rate]
    frame(rate=other, y=rate).to_csv(tmp_path / "b.csv", index=False)
    assert 'b.csv, column "rate"' in cli("fit a.csv b.csv", FIT, status=1).stderr


def test_the_same_instants_give_the_same_predictions(command, cli, tmp_path, rng):
    hours = pd.date_range("2023-01-01", periods=1250, freq="7h", tz="America/New_York")
    y = 10 * np.sin(2 * np.pi * hours.hour.to_numpy() / 24)
    model = pickle.loads(pickle.dumps(ELMRegressor(200).fit(frame(at=hours), y)))
    expected = model.predict(frame(at=hours))
    assert expected == pytest.approx(y, abs=0.5)
    utc = hours.tz_convert("UTC")
    for new in (
        frame(at=utc),
        frame(at=hours.tz_convert("dateutil/Asia/Tokyo")),
        frame(at=hours.tz_localize(None)),
        frame(at=utc.strftime("%Y-%m-%dT%H:%M:%SZ")),
        pl.from_pandas(frame(at=hours.tz_convert("Asia/Kolkata"))),
    ):
        assert model.predict(new) == pytest.approx(expected)
    predict = command(at=hours, y=y)  # with offsets, from which the zone is found
    assert predict(at=utc) == pytest.approx(predict(at=hours))
    assert predict(at=hours.tz_localize(None)) == pytest.approx(predict(at=hours))


def test_another_date_order_is_read_where_it_is_certain(command):
    days = pd.date_range("2020-01-01", periods=300)
    predict = command(day=days.strftime("%d/%m/%Y"), y=np.arange(300) / 7)
    expected = predict(day=days[:40])
    assert predict(day=days[:40].strftime("%m/%d/%Y")) == pytest.approx(expected)
    assert predict(day=["02/01/2020"]) == pytest.approx(expected[1])
    assert "new.csv, line 3" in predict(status=1, day=["02/01/2020", "31/31/2020"])


def test_two_digit_years_make_one_span(command):
    years = np.arange(1955, 2004).repeat(3)
    predict = command(born=[f"21/02/{year % 100:02}" for year in years], y=2030 - years)
    assert predict(born=["21/02/56", "21/02/03"]) == pytest.approx([74, 27], abs=0.5)
    assert predict(born=["1956-02-21"]) == pytest.approx(74, abs=0.5)


def test_the_decimal_mark_is_remembered(cli, tmp_path, rng):
    x = rng.uniform(1, 2, 100).round(2)
    model = ELMRegressor(40).fit(frame(x=[str(value).replace(".", ",") for value in x]), x)
    assert model.predict(frame(x=["1,234"])) == pytest.approx(1.234, abs=0.01)
    model.save(tmp_path / "model")
    (tmp_path / "new.csv").write_text('x,other\n"1,234",a\n')
    assert float(cli("predict model new.csv").stdout.split()[1]) == pytest.approx(1.234, abs=0.01)


def test_a_point_that_may_mark_thousands_is_refused(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x;y\n1;987\n2;1.234\n3;1.480\n4;1.731\n")
    assert "--decimal" in cli("fit t.csv", FIT, status=1).stderr
    assert cli.json("inspect t.csv --decimal comma")["columns"][1]["max"] == 1731


def test_odd_rows_get_a_prediction_and_one_warning(command, rng):
    age, size = rng.integers(18, 91, 300), rng.normal(size=300)
    predict = command(age=age, size=size, y=age + size)
    ages = np.where(np.arange(300) < 3, 1970, age)
    assert np.isfinite(predict(age=ages, size=size)).all()
    assert predict.errors.count("warning") == 1
    assert '"age": 3 of 300 rows lie far outside' in predict.errors
    assert "at 1970 against 18 to 90" in predict.errors
    model = ELMRegressor(40).fit(frame(age=age, size=size), age + size)
    with pytest.warns(FitWarning, match='"size": 300 of 300 rows are empty') as heard:
        model.predict(frame(age=age, size=np.nan))
    assert len(heard) == 1


def test_a_category_called_na_is_no_gap(command, cli, tmp_path):
    codes, y = ["NA", "EU", "AS", None] * 30, np.array([30.0, 0, 10, -30] * 30)
    noise = np.random.default_rng(0).normal(0, 0.01, 120)
    for column in (pd.Categorical(codes), pd.Series(codes, dtype=object)):
        model = ELMRegressor(40).fit(frame(region=column), y + noise)
        assert model.predict(frame(region=["NA", None])) == pytest.approx([30, -30], abs=0.1)
    predict = command(region=codes, other="a", y=y + noise)
    assert predict(region=["NA", None], other="a") == pytest.approx([30, -30], abs=0.1)
    assert command(x=noise, y=["NA", "EU"] * 60).report["classes"] == ["EU", "NA"]
    assert command(x=noise, y=["NA", "YES", "NO"] * 40).report["classes"] == ["NO", "YES"]


def test_arff_says_what_its_values_mean(cli, tmp_path):
    head = "@relation r\n@attribute kind {NA, '?', b}\n@attribute at date %s\n@data\n"
    rows = "NA,2020-02-01\n'?',2020-03-01\n?,2020-04-01\nb,2020-05-01\n"
    (tmp_path / "t.arff").write_text(head % "yyyy-dd-MM" + rows)
    kind, at = cli.json("inspect t.arff")["columns"]
    assert (kind["categories"], kind["missing"]) == (3, 1)
    assert (at["min"], at["max"]) == ("2020-01-02", "2020-01-05")
    (tmp_path / "t.arff").write_text(head % "yyyy-ww" + rows)
    assert '"ww", which is not supported' in cli("inspect t.arff", status=1).stderr


@pytest.mark.parametrize("code", [-999, -200, 9999, -99.9])
def test_a_gap_code_among_inputs_costs_nothing(rng, code):
    X = rng.uniform(0, 10, (1500, 2))
    y = np.sin(X[:, 0]) + X[:, 1] / 3 + rng.normal(0, 0.1, 1500)
    hidden = (rng.random((1500, 2)) < 0.1) & [True, False]
    coded, gaps = np.where(hidden, code, X), np.where(hidden, np.nan, X)
    assert ELMRegressor(100).fit(coded, y).predict(coded) == pytest.approx(
        ELMRegressor(100).fit(gaps, y).predict(gaps), abs=1e-3
    )
    # If the value is real, it is still told from a gap.
    coded[:100, 0] = np.nan
    model = ELMRegressor(100).fit(coded, X[:, 1] + 5 * (coded[:, 0] == code))
    assert model.predict([[code, 1], [np.nan, 1]]) == pytest.approx([6, 1], abs=0.1)


def test_a_gap_code_in_a_target_is_refused(cli, data, rng):
    fit = ("fit", data / "wild/AirQualityUCI.csv", "--target CO(GT) --method elm --neurons 20")
    message = cli(*fit, status=1).stderr
    assert "-200 looks like a code for a gap" in message
    assert "--missing" in message
    assert cli.json(*fit, "--numeric CO(GT)")["rows"] == 9357
    y = np.where(np.arange(100) % 10 == 3, -999, rng.normal(size=100))
    with pytest.raises(ValueError, match=r"row 3.*-999 looks like a code"):
        ELMRegressor().fit(rng.normal(size=(100, 2)), y)


def test_long_integers_stay_apart(command, rng):
    codes = 2**53 + np.arange(120) % 4
    y = 10.0 * (codes % 4) + rng.normal(0, 0.01, 120)
    assert command(code=codes, y=y)(code=codes[:4]) == pytest.approx([0, 10, 20, 30], abs=0.1)
    for X in (codes[:, None], frame(code=codes), pl.DataFrame({"code": [*codes[:-1], None]})):
        assert ELMRegressor(40).fit(X, y).predict(X[:4]) == pytest.approx(y[:4], abs=0.1)
    assert command(x=y, y=codes).report["classes"] == [str(code) for code in codes[:4]]


def test_masked_cells_are_missing(rng):
    X = rng.normal(size=(100, 3))
    mask = rng.random(X.shape) < 0.1
    masked, gaps = np.ma.array(np.where(mask, 7.0, X), mask=mask), np.where(mask, np.nan, X)
    y = X.sum(axis=1)
    expected = ELMRegressor(20).fit(gaps, y).predict(gaps)
    assert ELMRegressor(20).fit(masked, y).predict(masked) == pytest.approx(expected)
    with pytest.raises(ValueError, match="the target is missing"):
        ELMRegressor(20).fit(X, np.ma.array(y, mask=mask[:, 0]))
    with pytest.raises(ValueError, match="NaN"):
        randlearn.RandomProjection(2).fit(masked)


SPELLINGS = [("False", "True"), ("0", "1"), ("FALSE", "TRUE")]


@pytest.mark.parametrize("trained", [*SPELLINGS[:2], ("no", "yes")])
def test_truth_values_match_however_they_are_spelt(command, rng, trained):
    flag = np.arange(60) % 2
    predict = command(flag=np.array(trained)[flag], y=5 * flag + rng.normal(0, 0.01, 60))
    for spelling in SPELLINGS:
        assert predict(flag=spelling) == pytest.approx([0, 5], abs=0.1)


def test_truth_values_of_any_type(rng):
    flag = np.arange(60) % 2
    types = [bool, "boolean", "bool[pyarrow]", object, "category"]
    frames = [frame(flag=pd.Series(flag == 1).astype(kind)) for kind in types]
    frames += [frame(flag=flag), frame(flag=flag * 1.0)]
    for train in frames:
        model = ELMRegressor(10).fit(train, 5 * flag + rng.normal(0, 0.01, 60))
        for new in frames:
            assert model.predict(new[:2]) == pytest.approx([0, 5], abs=0.1)


def test_periods_strings_and_decimals_are_read(rng):
    months = pd.period_range("2010-01", periods=80, freq="M")
    y = np.arange(80) / 3
    for given, plain in (
        (frame(x=months), frame(x=months.to_timestamp())),
        (
            frame(
                x=pd.array(
                    [decimal.Decimal(i) / 4 for i in range(80)], pd.ArrowDtype(pa.decimal128(6, 2))
                )
            ),
            frame(x=np.arange(80) / 4),
        ),
        (
            np.array([["a"], ["b"]]).repeat(40, 0).astype("T"),
            np.array([["a"], ["b"]]).repeat(40, 0),
        ),
    ):
        expected = ELMRegressor(20).fit(plain, y).predict(plain)
        assert ELMRegressor(20).fit(given, y).predict(given) == pytest.approx(expected)


def test_swapped_polars_columns_are_refused(rng):
    X = pl.DataFrame(rng.normal(size=(50, 2)), schema=["a", "b"])
    model = ELMRegressor(10).fit(X, X["a"] + X["b"])
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(X.select("b", "a"))


def test_a_class_without_weight_keeps_its_column(tmp_path, rng):
    y = np.arange(90) % 3
    X = y[:, None] + rng.normal(0, 0.2, (90, 2))
    model = ELMClassifier(20).fit(X, y, sample_weight=y != 1)
    model.save(tmp_path / "model")
    without = ELMClassifier(20).fit(X[y != 1], y[y != 1])
    for each in (model, randlearn.load(tmp_path / "model")):
        assert list(each.classes_) == [0, 1, 2]
        assert each.predict_proba(X)[:, [0, 2]] == pytest.approx(without.predict_proba(X))
        assert list(each.predict(X)) == list(each.decision_function(X).argmax(axis=1))


def test_labels_that_the_model_has_never_seen(command, cli, tmp_path, rng):
    y = np.arange(200) % 2
    x = y + rng.normal(0, 0.2, 200)
    command(x=x, y=y)
    frame(x=x, y=2 * y - 1).to_csv(tmp_path / "test.csv", index=False)
    assert "spell the labels as in training" in cli("evaluate model test.csv", status=1).stderr
    with pytest.raises(ValueError, match="spell the labels"):
        ELMClassifier(20).fit(x[:, None], y).score(x[:, None], 2 * y - 1)
    frame(x=x, y=y).to_csv(tmp_path / "test.csv", index=False)
    right = cli.json("evaluate model test.csv")["accuracy"]
    frame(x=[*x, 0], y=[*y, 7]).to_csv(tmp_path / "test.csv", index=False)
    report = cli.json("evaluate model test.csv")
    assert report["accuracy"] == pytest.approx(right * 200 / 201)
    assert '1 of 201 rows have "7"' in report["warnings"][0]
