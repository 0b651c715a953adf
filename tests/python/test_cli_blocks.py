"""`evaluate` and `inspect` judge a file of several blocks as a whole."""

import gzip

import numpy as np
import pandas as pd
import pytest
from randlearn import ELMClassifier, ELMRegressor, ESNRegressor
from sklearn import metrics

ROWS = 24_000


@pytest.fixture
def frame():
    """Sorted by its target. A column of padding makes it 24 MB, which is three blocks."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 2, (2, ROWS)).round(6)
    y = (a + b**2 + rng.normal(0, 0.1, ROWS)).round(6)
    table = pd.DataFrame({"pad": "x" * 960, "a": a, "b": b, "w": rng.integers(0, 4, ROWS), "y": y})
    return table.sort_values("y", ignore_index=True)


def run(cli, frame, command, status=0):
    frame.to_csv(cli.folder / "data.csv", index=False)
    return cli(command, status=status).stderr if status else cli.json(command)


def saved(cli, model, frame):
    model.fit(frame[["a", "b"]][::20], frame["y"][::20]).save(cli.folder / "model")
    return model


def standard_error(sums, weights):
    deviations = (sums - weights * sums.sum() / weights.sum()) / weights.sum()
    return np.sqrt(np.sum(deviations**2) * len(sums) / (len(sums) - 1))


def test_weighted_errors_and_gaps(cli, frame):
    model = saved(cli, ELMRegressor(20), frame)
    frame.loc[[5, 20_000], "y"] = np.nan
    report = run(cli, frame, "evaluate model data.csv --sample-weight w")
    assert (report["rows"], report["rows_without_target"]) == (ROWS - 2, 2)
    assert f"2 such rows of {ROWS}" in report["warnings"][0]
    kept = frame.dropna().query("w > 0")
    y, w, predicted = kept["y"], kept["w"], model.predict(kept[["a", "b"]])
    square = metrics.mean_squared_error(y, predicted, sample_weight=w)
    expected = {
        "mse": square,
        "mae": metrics.mean_absolute_error(y, predicted, sample_weight=w),
        "r2": metrics.r2_score(y, predicted, sample_weight=w),
        "baseline_rmse": np.sqrt(np.cov(y, aweights=w, ddof=0)),
        "standard_error": standard_error(w * (predicted - y) ** 2, w) / (2 * square**0.5),
    }
    assert {name: report[name] for name in expected} == pytest.approx(expected, rel=1e-9)


def test_labels_are_judged_over_all_blocks(cli, frame):
    frame["y"] = np.repeat(["low", "high"], ROWS // 2)
    model = saved(cli, ELMClassifier(20), frame)
    # The last block alone would seem to spell "low" otherwise.
    frame.loc[ROWS - 100 :, "y"] = "other"
    report = run(cli, frame, "evaluate model data.csv")
    assert report["accuracy"] == pytest.approx(np.mean(model.predict(frame[["a", "b"]]) == frame.y))
    assert report["baseline_accuracy"] == pytest.approx(0.5)
    assert f'100 of {ROWS} rows have "other"' in report["warnings"][0]
    said = run(cli, frame.replace("high", "up"), "evaluate model data.csv", status=1)
    assert f'{ROWS // 2} of {ROWS} rows have "up", "other"' in said


@pytest.mark.parametrize("column", ["a", "y"])
def test_units_are_judged_over_all_blocks(cli, frame, column):
    saved(cli, ELMRegressor(20), frame)
    wrong = frame.assign(**{column: frame[column] * 1000})
    assert "another unit" in run(cli, wrong, "evaluate model data.csv", status=1)
    partly = pd.concat([frame[:15_000], wrong[15_000:]])
    assert run(cli, partly, "evaluate model data.csv")["rows"] == ROWS


def test_a_late_code_for_a_gap_is_refused(cli, frame):
    saved(cli, ELMRegressor(20), frame)
    frame.loc[20_000, "y"] = -999
    said = run(cli, frame, "evaluate model data.csv", status=1)
    assert 'line 20002, column "y": -999 looks like a code for a gap' in said


def test_a_long_series_keeps_its_state(cli, frame):
    frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    frame["y"] = frame["a"].shift(2, fill_value=1.5)
    X, y = frame[["a", "b"]], frame["y"]
    model = ESNRegressor(20, washout=50).fit(X[:1000], y[:1000])
    model.save(cli.folder / "model")
    report = run(cli, frame, "evaluate model data.csv")
    squares = ((model.predict(X) - y) ** 2)[50:]
    runs = squares.groupby(np.arange(len(squares)) // (len(squares) // 30 + 1))
    assert report["mse"] == pytest.approx(squares.mean())
    error = standard_error(runs.sum(), runs.size()) / (2 * squares.mean() ** 0.5)
    assert report["standard_error"] == pytest.approx(error)


def test_importances_come_from_all_blocks(cli, frame):
    shares = saved(cli, ELMRegressor(20), frame).importances(frame[["a", "b"]])
    inputs = run(cli, frame, "inspect model --data data.csv")["inputs"]
    np.testing.assert_allclose([one["importance"] for one in inputs], shares, atol=0.03)


@pytest.mark.parametrize("packed", [False, True])
def test_columns_are_described_over_all_blocks(cli, frame, packed):
    # Only the last block shows that the month comes first.
    days = pd.Timestamp("2020-03-01") + pd.to_timedelta(frame.index // 1700, "D")
    frame = frame.assign(
        n=frame.index,
        day=days.strftime("%m/%d/%Y"),
        kind=np.repeat(["p", "q", "P", "r"], ROWS // 4),
        b=frame["b"].mask(frame.index == 20_000, -999).mask(frame.index % 8000 == 1),
    )
    text = frame.to_csv(index=False).encode()
    (cli.folder / "data").write_bytes(gzip.compress(text, 1) if packed else text)
    report = cli.json("inspect data")
    assert (report["rows"], report["compression"]) == (ROWS, "gzip" if packed else None)
    found = {column.pop("name"): column for column in report["columns"]}
    assert (found["y"]["min"], found["y"]["max"]) == (frame["y"].min(), frame["y"].max())
    assert (found["b"]["missing"], found["b"]["note"]) == (3, "-999 may mark a gap")
    assert (found["day"]["min"], found["day"]["max"]) == ("2020-03-01", "2020-03-15")
    assert found["kind"]["categories"] == 3
    assert found["pad"]["note"] == "left out: constant"
    assert found["n"]["note"] == "left out: row numbers"


def test_libsvm_through_a_pipe_has_its_late_columns(cli):
    text = f"1 1:0.{'5' * 200} 2:1\n" * 50_000 + "0 7:1\n"
    assert cli("inspect - --json", input=text).stdout.count('"name"') == 8
