"""Which rows form a sequence, and in what order."""

import io

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import ESNClassifier, ESNRegressor, LSMRegressor

FIXED = {"spectral_radius": 0.9, "leak": 0.7, "input_scale": 0.5, "bias_scale": 0.2}
ESN = "--target y --method esn --neurons 20 " + " ".join(
    f"--{name.replace('_', '-')} {value}" for name, value in FIXED.items()
)


def series(steps=300, seed=0, freq="D"):
    x = np.random.default_rng(seed).normal(size=steps)
    dates = pd.date_range("2019-01-01", periods=steps, freq=freq)
    return pd.DataFrame({"date": dates, "x": x, "y": np.roll(x, 1) + x / 2})


def panel(names=range(12), steps=60):
    parts = [series(steps, name).assign(sequence=name) for name in names]
    return pd.concat(parts, ignore_index=True)


def newest_first(frame):
    return frame[::-1]


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


def predicted(cli, *words):
    return pd.read_csv(io.StringIO(cli("predict", *words).stdout))


def write(cli, **frames):
    for name, frame in frames.items():
        frame.to_csv(cli.folder / f"{name}.csv", index=False)


def coefficients(cli, name):
    return randlearn.load(cli.folder / name).coef_


SPELLINGS = {
    "dates": lambda frame: frame,
    "texts": lambda frame: frame.assign(date=frame["date"].dt.strftime("%d/%m/%Y")),
    "digits": lambda frame: frame.assign(date=frame["date"].dt.strftime("%Y%m%d").astype(int)),
    "index": lambda frame: frame.set_index("date"),
    "periods": lambda frame: frame.set_index("date").to_period(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("disorder", [newest_first, shuffled])
def test_dates_order_the_steps(spelling, disorder, tmp_path):
    frame = SPELLINGS[spelling](series()).assign(weight=np.linspace(1, 2, 300))
    plain = ESNRegressor(20, **FIXED).fit(frame[["x"]].to_numpy(), frame["y"], frame["weight"])
    mixed = disorder(frame)
    X = mixed.drop(columns=["y", "weight"])
    ESNRegressor(20, **FIXED).fit(X, mixed["y"], mixed["weight"]).save(tmp_path / "model")
    model, rows = randlearn.load(tmp_path / "model"), frame.index.get_indexer(mixed.index)
    for method in ("predict", "features"):
        expected = getattr(plain, method)(frame[["x"]].to_numpy())
        np.testing.assert_allclose(getattr(model, method)(X), expected[rows], atol=1e-6)


@pytest.mark.parametrize(
    "times",
    [
        {"year": np.arange(300) // 12 + 1990, "month": np.arange(300) % 12 + 1},
        {"timestamp": 1.7e9 + np.arange(300) ** 1.5},
        {"t": np.arange(300) / 10},
        {"date": pd.date_range("2020-01-01", periods=75).repeat(4)},
    ],
)
def test_other_times_order_the_steps(times):
    frame = series().drop(columns="date").assign(**times)
    one, other = (
        ESNRegressor(20, **FIXED).fit(rows.drop(columns="y"), rows["y"])
        for rows in (frame, frame[::-1])
    )
    np.testing.assert_allclose(other.coef_, one.coef_, atol=1e-8)
    assert other.score(frame.drop(columns="y"), frame["y"]) > 0.9


def test_a_temperature_and_a_repeated_hour_reorder_nothing():
    frame = series(400)
    local = pd.date_range("2023-10-27", periods=400, freq="15min", tz="Europe/Paris")
    plain = ESNRegressor(20, **FIXED).fit(frame[["x"]], frame["y"])
    for X in (frame[["x"]].assign(date=local.tz_localize(None)), frame[["x"]]):
        model = ESNRegressor(20, **FIXED).fit(X.rename(columns={"x": "T"}), frame["y"])
        np.testing.assert_allclose(model.coef_, plain.coef_)


@pytest.mark.parametrize("spelling", ["dates", "index"])
def test_feedback_is_taught_in_the_order_of_the_dates(spelling):
    frame = SPELLINGS[spelling](
        series().assign(y=np.sin(np.arange(300) / 4), x=1e-3 * series()["x"])
    )
    X, y = frame.drop(columns="y"), frame["y"]
    model = ESNRegressor(20, feedback=True, feedback_scale=0.5, alpha=1e-4, **FIXED).fit(X, y)
    assert model.score(X[::-1], y[::-1]) == pytest.approx(model.score(X, y))


def test_sequences_with_one_target_are_ordered():
    parts = [series(20, seed) for seed in range(30)]
    X, y = [part[["date", "x"]] for part in parts], [part["x"].iloc[-1] for part in parts]
    one, other = (LSMRegressor(27).fit(given, y) for given in (X, list(map(shuffled, X))))
    np.testing.assert_allclose(other.predict(list(map(newest_first, X))), one.predict(X))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(date=f["date"].mask(f.index == 7)), "7.*the time is missing"),
        (lambda f: shuffled(f.assign(date=f["date"].dt.floor("4D"))), "has the same time as"),
        (lambda f: f.assign(date=np.tile(f["date"][:100], 3)), "give several sequences as such"),
        (lambda f: f.assign(date=[f"week {i} of term" for i in f.index]), "cannot be read as a"),
        (lambda f: f.assign(date=f["date"].astype(str).mask(f.index == 9, "soon")), '"soon"'),
    ],
)
def test_times_that_give_no_order_are_refused(change, message):
    frame = change(series())
    with pytest.raises(ValueError, match=message):
        ESNRegressor(20).fit(frame[["date", "x"]], frame["y"])


def test_chunks_are_sorted_but_must_come_oldest_first():
    frame = series(900)
    X, y = frame[["date", "x"]], frame["y"]
    one, other = (ESNRegressor(20, sample_rows=400, **FIXED) for _ in range(2))
    for rows in np.split(np.arange(900), 3):
        one.partial_fit(X.iloc[rows], y.iloc[rows])
        other.partial_fit(X.iloc[rows[::-1]], y.iloc[rows[::-1]])
    np.testing.assert_allclose(other.coef_, one.coef_)
    with pytest.raises(ValueError, match="older than some that have been taken already"):
        one.partial_fit(X[:300], y[:300])


@pytest.mark.parametrize("frame", [series(), panel()], ids=["one", "several"])
@pytest.mark.parametrize("disorder", [newest_first, shuffled])
def test_the_command_orders_rows_and_lines_its_outputs_up(cli, frame, disorder):
    mixed = disorder(frame)
    write(cli, plain=frame, mixed=mixed)
    cli("fit plain.csv -o plain", ESN)
    assert cli.json("fit mixed.csv -o mixed", ESN)["warnings"] == []
    expected = predicted(cli, "plain plain.csv")["y"][mixed.index]
    np.testing.assert_allclose(predicted(cli, "mixed mixed.csv")["y"], expected, atol=1e-9)
    error = cli.json("evaluate plain plain.csv")["mse"]
    assert cli.json("evaluate mixed mixed.csv")["mse"] == pytest.approx(error)


def test_online_learning_goes_by_the_dates(cli):
    write(cli, plain=series(), mixed=series()[::-1])
    cli("fit plain.csv -o model", ESN)
    one, other = (
        predicted(cli, "model --online", name)["y"] for name in ("plain.csv", "mixed.csv")
    )
    np.testing.assert_array_equal(other[::-1], one)


def test_a_file_of_several_blocks_is_sorted_or_refused(cli):
    frame = series(30_000, freq="h").assign(note="-" * 300)
    write(cli, start=frame[:500], plain=frame, turned=frame[::-1])
    write(cli, late=pd.concat([frame[100:], frame[:100]]))
    cli("fit start.csv --ignore note -o model", ESN)
    one, other = (predicted(cli, "model", name)["y"] for name in ("plain.csv", "turned.csv"))
    np.testing.assert_allclose(other[::-1], one, atol=1e-8)
    said = cli("predict model late.csv -o out.csv", status=1).stderr
    assert 'late.csv, line 29902, column "date": this step is older' in said


@pytest.mark.parametrize("more", ["", "--sample-rows 300"])
@pytest.mark.parametrize("per", ["step", "sequence"])
def test_a_sequence_goes_on_in_the_next_files(cli, per, more):
    frame = panel(range(24), 30).drop(columns="date")
    if per == "sequence":
        frame["y"] = frame.groupby("sequence")["x"].transform("last")
    write(cli, all=frame, a=frame[:100], b=frame[100:110].iloc[:, ::-1], c=frame[:0])
    write(cli, d=frame[110:300], e=frame[300:])
    files = "a.csv b.csv c.csv d.csv e.csv"
    cli("fit all.csv -o whole", ESN, more)
    assert cli.json("fit -o model", files, ESN, more)["sequences"] == 24
    np.testing.assert_allclose(coefficients(cli, "model"), coefficients(cli, "whole"), atol=1e-5)
    np.testing.assert_allclose(predicted(cli, "whole", files), predicted(cli, "whole all.csv"))


def test_a_panel_in_a_file_for_each_month(cli):
    frame = panel().sort_values("date", kind="stable")
    write(cli, all=panel(), a=frame[:372], b=frame[372:])
    cli("fit all.csv -o whole", ESN)
    cli("fit b.csv a.csv -o model", ESN)
    np.testing.assert_allclose(coefficients(cli, "model"), coefficients(cli, "whole"))
    expected = predicted(cli, "whole all.csv")["y"][frame.index]
    np.testing.assert_allclose(predicted(cli, "whole a.csv b.csv")["y"], expected)


def test_a_name_that_comes_again_is_refused_unless_the_files_are_separate(cli):
    frame = panel().drop(columns="date")
    write(cli, a=frame[:360], b=frame[360:].assign(sequence=frame["sequence"] - 6))
    said = cli("fit a.csv b.csv", ESN, status=1).stderr
    assert 'b.csv, line 2, column "sequence": the sequence "0" has already ended in a.csv' in said
    assert cli.json("fit a.csv b.csv --separate-files -o model", ESN)["sequences"] == 12
    assert "--separate-files" in cli("predict model a.csv b.csv", status=1).stderr
    assert len(predicted(cli, "model a.csv b.csv --separate-files")) == 720
    cli("plan a.csv b.csv --separate-files -o plan", ESN)
    for name in "ab":
        cli(f"fit {name}.csv --plan plan -o {name}")
    assert cli.json("merge a b -o model")["sequences"] == 12


def test_parts_do_not_tear_a_sequence(cli):
    frame = panel().drop(columns="date")
    write(cli, a=frame[:100], b=frame[100:360], c=frame[360:])
    cli("plan a.csv b.csv c.csv -o plan", ESN)
    for files in ("a", "b", "c", "ab"):
        cli("fit --plan plan -o", files, *(f"{name}.csv" for name in files))
    assert 'b: the sequence "1" has other steps in a' in cli("merge a b c -o m", status=1).stderr
    assert cli.json("merge ab c -o model")["sequences"] == 12
    cli("fit a.csv b.csv c.csv -o whole", ESN)
    np.testing.assert_allclose(coefficients(cli, "model"), coefficients(cli, "whole"), atol=1e-5)


def test_a_renamed_column_of_sequences_is_not_passed_over(cli):
    write(cli, old=panel(), new=panel().rename(columns={"sequence": "run"}).drop(columns="date"))
    cli("fit old.csv -o model", ESN)
    assert "pass --sequence run" in cli("predict model new.csv", status=1).stderr


def test_every_archive_of_cases_is_refused_as_steps(data):
    for path in (data / "cases").glob("*.tsv.gz"):
        table = pd.read_csv(path, sep="\t", header=None).dropna(axis=1).to_numpy()
        with pytest.raises(ValueError, match=r"seems to be a whole series.*X\[:, :, None\]"):
            ESNClassifier(20).fit(table[:, 1:], table[:, 0])


def test_cases_in_each_layout(cli, data):
    path = data / "cases/SyntheticControl_TRAIN.tsv.gz"
    table = pd.read_csv(path, sep="\t", header=None).to_numpy()
    X, y = table[:, 1:], table[:, 0]
    assert ESNClassifier(60).fit(X[:, :, None], y).loo_accuracy_ > 0.9
    with pytest.raises(ValueError, match="60 channels and only 1 step"):
        ESNClassifier(20).fit(X[:, None, :], y)
    words = ["fit", path, "--target 1 --method esn --neurons 20"]
    assert "set --per to step" in cli(*words, status=1).stderr
    assert cli.json(*words, "--per step")["per"] == "step"


@pytest.mark.parametrize("kind", ["noise", "smooth in space", "smooth in both"])
def test_wide_steps_are_not_taken_for_cases(kind):
    X = np.random.default_rng(0).normal(size=(600, 30))
    X = X if kind == "noise" else X.cumsum(axis=1)
    if kind == "smooth in both":
        X = pd.DataFrame(X).ewm(alpha=0.5).mean().to_numpy()
    y = np.roll(X[:, 10], 0 if kind == "smooth in both" else 1)
    assert ESNRegressor(60).fit(X, y).score(X, y) > 0.5


def test_a_column_that_names_sequences_is_not_taken_for_an_input(cli):
    cases = panel().drop(columns="date").rename(columns={"sequence": "run"})
    shops = panel().sort_values("date").rename(columns={"sequence": "shop"})
    write(
        cli,
        run=cases.assign(y=cases["run"] % 2),
        shop=shops.assign(shop="s" + shops["shop"].astype(str)),
    )
    for name in ("run", "shop"):
        said = cli(f"fit {name}.csv", ESN, status=1).stderr
        assert f'column "{name}": it seems to name several sequences' in said
        assert cli.json(f"fit {name}.csv --sequence {name}", ESN)["sequences"] == 12
