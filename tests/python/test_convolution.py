"""Labelled series: the estimators, and the files that the command reads."""

import gzip
import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import randlearn
from randlearn import ConvolutionClassifier, ConvolutionFeatures, ConvolutionRegressor
from sklearn.linear_model import Ridge, RidgeClassifierCV
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

FIT = "--method convolution --features 600"


def bumps(cases, channels=1, steps=60, seed=0, noise=0.4):
    """Noise, with one of three shapes somewhere in the last channel."""
    random = np.random.default_rng(seed)
    X, y = noise * random.normal(size=(cases, channels, steps)), np.arange(cases) % 3
    shapes = 2 * np.array([np.hanning(12), -np.hanning(12), np.sin(2.0 * np.arange(12))])
    for case, label, start in zip(X, y, random.integers(steps - 12, size=cases), strict=True):
        case[-1, start : start + 12] += shapes[label]
    return X.round(3), y


def small(kind=ConvolutionClassifier, **options):
    return kind(600, **options)


@pytest.mark.parametrize("channels", [1, 3])
def test_shapes_are_found_anywhere_and_the_estimate_holds(channels):
    (X, y), (X_new, y_new) = bumps(300, channels, noise=1), bumps(1500, channels, seed=1, noise=1)
    model = ConvolutionClassifier(3000).fit(X, y)
    assert model.score(X_new, y_new) > 0.8
    assert model.loo_accuracy_ == pytest.approx(model.score(X_new, y_new), abs=0.06)
    chances = model.predict_proba(X_new)
    assert chances.max(axis=1).mean() == pytest.approx(model.score(X_new, y_new), abs=0.06)


@pytest.mark.parametrize("cases", [50, 900])
def test_the_readout_is_a_ridge_on_the_features_in_either_form(cases):
    X, y = bumps(cases)
    model = small(ConvolutionRegressor, alpha=30.0).fit(X, y - 1.0)
    features = small(ConvolutionFeatures).fit_transform(X)
    assert features.shape == (cases, 600)
    expected = Ridge(30.0).fit(features.astype(float), y - 1.0).predict(features)
    np.testing.assert_allclose(model.predict(X), expected, atol=2e-3)


def test_it_works_in_pipelines_and_searches():
    X, y = bumps(60)
    pipeline = make_pipeline(small(ConvolutionFeatures), RidgeClassifierCV())
    for model in (pipeline, small()):
        assert cross_val_score(model, X, y, cv=3).mean() > 0.9


def long_frame(X):
    cases, _, steps = X.shape
    frame = pd.DataFrame(np.concatenate(X, axis=1).T).rename(columns="c{}".format)
    return frame.assign(sequence=np.repeat([f"s{i}" for i in range(cases)], steps))


def with_dates(X):
    days = np.tile(pd.date_range("2024-01-01", periods=X.shape[2]), len(X))
    return long_frame(X).assign(day=days).sort_values("day", ascending=False, kind="stable")


LAYOUTS = {
    "list": list,
    "lists": lambda X: X.tolist(),
    "float32": lambda X: X.astype(np.float32),
    "padded": lambda X: np.pad(X, ((0, 0), (0, 0), (0, 5)), constant_values=np.nan),
    "frames": lambda X: [pd.DataFrame(case.T, columns=["u", "v"]) for case in X],
    "long": long_frame,
    "polars": lambda X: pl.from_pandas(long_frame(X)),
    "dated": with_dates,
    "sktime": lambda X: (
        long_frame(X).assign(step=np.tile(np.arange(60), len(X))).set_index(["sequence", "step"])
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_one_model(layout):
    X, y = bumps(30, 2)
    expected = small().fit(X, y).decision_function(X)
    given = LAYOUTS[layout](X)
    found = small().fit(given, y).decision_function(given)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_long_frame_may_repeat_its_labels():
    X, y = bumps(30)
    model = small().fit(long_frame(X), y.repeat(60))
    assert model.score(long_frame(X), y.repeat(60)) == model.score(X[:, 0], y) == 1
    with pytest.raises(ValueError, match="row 1: `y` is missing or changes within its case"):
        small().fit(long_frame(X), np.arange(1800) % 2)


def test_unequal_lengths_gaps_and_odd_cases():
    random = np.random.default_rng(0)

    def ragged(seed):
        X, y = bumps(120, seed=seed)
        cases = [np.hstack([x, 0.4 * random.normal(size=(1, random.integers(90)))]) for x in X]
        return [np.where(random.random(x.shape) < 0.05, np.nan, x) for x in cases], y

    model = ConvolutionClassifier(2000).fit(*ragged(0))
    assert model.score(*ragged(1)) > 0.9
    odd = [
        [1.0],
        [1, 2, 3],
        np.zeros(60),
        [np.nan, 2, np.nan, 3],
        np.sin(np.arange(5000)),
        [1e200, 0],
    ]
    assert np.isfinite(model.predict_proba(odd)).all()
    line = np.arange(60.0)
    np.testing.assert_allclose(
        *model.features([line, np.where(line % 7 == 2, np.nan, line)]), atol=1e-2
    )


@pytest.mark.parametrize("steps", [1, 3, 8])
def test_series_shorter_than_a_kernel(steps):
    X = np.random.default_rng(0).normal(size=(300, steps))
    assert small().fit(X[:200], X[:200, 0] > 0).score(X[200:], X[200:, 0] > 0) > 0.85


def test_constant_series_are_told_apart_by_their_levels_alone():
    levels = np.arange(40) % 2
    X = np.outer(1e9 + levels, np.ones(30))
    assert small().fit(X, levels).score(X, levels) == 1
    assert np.ptp(small().fit(np.ones((40, 30)), levels).predict_proba(X), axis=0).max() == 0


def test_the_units_of_the_channels_change_nothing():
    X, y = bumps(30, 2)
    other = X * np.array([1e-6, 1e5])[:, None] + 7
    np.testing.assert_allclose(
        small().fit(other, y).predict_proba(other), small().fit(X, y).predict_proba(X), atol=1e-2
    )


def rhythms(cases, seed):
    random = np.random.default_rng(seed)
    pace = random.uniform(0.3, 1.2, cases)
    phases = np.outer(pace, np.arange(80)) + random.uniform(0, 7, (cases, 1))
    return np.sin(phases) + 0.5 * random.normal(size=(cases, 80)), pace


def test_regression_has_intervals_and_losses():
    (X, pace), (X_new, new_pace) = rhythms(600, 0), rhythms(1000, 1)
    model = small(ConvolutionRegressor).fit(X, pace)
    assert model.score(X_new, new_pace) > 0.95
    low, high = model.predict_interval(X_new, 0.9)
    assert np.mean((low <= new_pace) & (new_pace <= high)) == pytest.approx(0.9, abs=0.04)
    counts = np.random.default_rng(0).poisson(np.exp(3 * pace))
    rates = small(ConvolutionRegressor, loss="poisson").fit(X, counts).predict(X_new)
    assert np.corrcoef(np.log(rates), new_pace)[0, 1] > 0.9
    logistic = small(loss="logistic").fit(X, pace > 0.75)
    assert logistic.score(X_new, new_pace > 0.75) > 0.9


def test_the_stretch_with_the_shape_decides():
    X, y = bumps(200, noise=0.2)
    case = 0.2 * np.random.default_rng(3).normal(size=(1, 60))
    case[0, 36:48] += 2 * np.sin(2.0 * np.arange(12))
    assert small().fit(X, y).stretch_shares(case, 5, X).argmax() == 3


@pytest.mark.parametrize("kind", [ConvolutionClassifier, ConvolutionRegressor, ConvolutionFeatures])
def test_files_pickles_and_threads_change_nothing(kind, tmp_path):
    X, y = bumps(30, 2)
    model = small(kind, n_jobs=1).fit(X, y)
    model.save(tmp_path / "model")
    same = randlearn.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))
    for other in (*same, small(kind, n_jobs=3).fit(X, y)):
        assert type(other) is kind
        np.testing.assert_array_equal(other.features(X), model.features(X))
    if kind is not ConvolutionFeatures:
        np.testing.assert_array_equal(same[0].predict(X), model.predict(X))


def test_bad_cases_are_named():
    X, y = bumps(30, 2)
    model = small().fit(X, y)
    empty, wild = X.copy(), X.copy()
    empty[4], wild[7, 1, 3] = np.nan, np.inf
    for bad, said in (
        (empty, "row 4: the case has no values"),
        (wild, "row 7, column 1: the value is infinite"),
        ([*X[:5], X[5, :1], *X[6:]], r"case 5 has the shape \(1, 60\), but case 0 has 2 channels"),
        (X[:, 0, 0], "must be .cases, steps."),
        (X.astype(complex), "must hold real numbers"),
    ):
        with pytest.raises(ValueError, match=said):
            small().fit(bad, y)
        with pytest.raises(ValueError, match=said):
            model.predict(bad)
    with pytest.raises(ValueError, match="the case has 1 channel, but the model takes 2"):
        model.predict(X[:, :1])


def joined(values, separator=",", gap="?"):
    return separator.join(gap if np.isnan(value) else str(value) for value in values)


def as_ts(X, y):
    head = "# A remark\n@problemName Bumps\n@missing true\n@classLabel true 0 1 2\n@data\n"
    return head + "".join(f"{':'.join(map(joined, x))}:{k}\n" for x, k in zip(X, y, strict=True))


def as_arff(X, y):
    steps = "".join(f"@attribute t{i} numeric\n" for i in range(X.shape[2]))
    head = f"@relation r\n@attribute x relational\n{steps}@end x\n@attribute c {{0,1,2}}\n@data\n"
    rows = ("'" + "\\n".join(map(joined, x)) + f"',{k}\n" for x, k in zip(X, y, strict=True))
    return head + "".join(rows)


def as_flat_arff(X, y):
    steps = "".join(f"@attribute t{i} numeric\n" for i in range(X.shape[2]))
    rows = "".join(f"{joined(x[0])},{k}\n" for x, k in zip(X, y, strict=True))
    return f"@relation r\n{steps}@attribute c {{0,1,2}}\n@data\n{rows}"


def as_ucr(X, y):
    return "".join(f"{k}\t" + joined(x[0], "\t", "NaN") + "\n" for x, k in zip(X, y, strict=True))


def as_wide(X, y):
    frame = pd.DataFrame(X[:, 0]).rename(columns="at {}".format)
    return frame.assign(batch=np.arange(len(y)) % 7, kind=y).to_csv(index=False)


def as_long(X, y):
    frame = long_frame(X).rename(columns={"sequence": "run"})
    frame = frame.assign(kind=y.repeat(X.shape[2]), t=np.tile(np.arange(X.shape[2]), len(X)))
    return frame.to_csv(index=False)


CLASSES = "--target kind --task classification"
FILES = {
    "ts": (as_ts, 2, ""),
    "arff": (as_arff, 2, ""),
    "flat.arff": (as_flat_arff, 1, ""),
    "tsv": (as_ucr, 1, ""),
    "wide.csv": (as_wide, 1, f"--wide --ignore batch {CLASSES}"),
    "long.csv": (as_long, 2, f"--sequence run {CLASSES}"),
}


@pytest.mark.parametrize("form", FILES)
def test_the_command_reads_each_form_as_python_does_the_array(cli, form):
    write, channels, flags = FILES[form]
    (X, y), (X_new, y_new) = bumps(30, channels), bumps(20, channels, seed=1)
    X[3, :, 50:], X[4, 0, 9], X_new[2, :, 55:] = np.nan, np.nan, np.nan
    (cli.folder / f"train.{form}.gz").write_bytes(gzip.compress(write(X, y).encode()))
    (cli.folder / f"test.{form}").write_text(write(X_new, y_new).replace("\n", "\r\n"))
    assert cli.json(f"fit train.{form}.gz {FIT} {flags} -o model")["rows"] == 30
    model = small().fit(X, y)
    found = pd.read_csv(io.StringIO(cli(f"predict model test.{form} --probabilities").stdout))
    np.testing.assert_allclose(found.iloc[:, -3:], model.predict_proba(X_new), atol=2e-3)
    assert ("run" in found) == (form == "long.csv")
    accuracy = cli.json(f"evaluate model test.{form}")["accuracy"]
    assert accuracy == pytest.approx(model.score(X_new, y_new))
    if form in ("ts", "tsv", "arff", "flat.arff"):
        model.save(cli.folder / "python")
        assert cli.json(f"evaluate python test.{form}")["accuracy"] == accuracy


@pytest.mark.parametrize("form", ["ts", "tsv", "long.csv"])
def test_shards_are_summed_into_the_model_of_the_array(cli, form):
    write, channels, flags = FILES[form]
    X, y = bumps(900, channels)
    X[::5, :, 57:] = np.nan
    text = write(X, y).splitlines(keepends=True)
    head = text[: {"ts": 5, "tsv": 0, "long.csv": 1}[form]]
    (cli.folder / f"0.{form}").write_text("".join(text[:400]))
    (cli.folder / f"1.{form}").write_text("".join(head + text[400:]))
    cli(f"fit 0.{form} 1.{form} {FIT} {flags} --max-solved 40 --sample-rows 100 -o model")
    model = randlearn.load(cli.folder / "model")
    assert (model.report_["rows"], model.report_["sample_rows"]) == (900, 100)
    expected = small(max_solved=40, sample_rows=100).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("1,2,3:0", "line 8: the case has 1 channel, but those of this file have 2"),
        ("?,?:NaN:0", "line 8: the case has no values"),
        ("1,2:3,x:0", 'line 8, channel 2: "x" is not a number'),
        ("1,2,3", "line 8: there is no label"),
    ],
)
def test_a_bad_line_is_named(cli, line, said):
    (cli.folder / "bad.ts").write_text(as_ts(*bumps(2, 2)) + line)
    assert f"bad.ts, {said}" in cli(f"fit bad.ts {FIT}", status=1).stderr


def test_the_command_says_what_a_file_needs(cli):
    X, y = bumps(30, 2)
    for name, text in (
        ("two.ts", as_ts(X, y)),
        ("one.ts", as_ts(X[:, :1], y)),
        ("rows.csv", as_wide(X, y)),
    ):
        (cli.folder / name).write_text(text)
    assert "need a --method of convolution" in cli("fit two.ts", status=2).stderr
    assert "give --wide" in cli(f"fit rows.csv --target kind {FIT}", status=2).stderr
    assert [one["type"] for one in cli.json("inspect two.ts")["columns"][:2]] == ["series"] * 2
    cli(f"fit two.ts {FIT} -o model --report page.html")
    said = cli("predict model one.ts", status=1).stderr
    assert "one.ts, line 6: the case has 1 channel, but the model takes 2" in said
    page = (cli.folder / "page.html").read_text()
    assert "Confusion matrix" in page
    assert page.count("predicted as") >= 3


def test_a_ts_file_may_have_a_number_as_its_target(cli):
    X, pace = rhythms(100, 0)
    text = as_ts(X[:, None].round(3), pace).replace("@classLabel true 0 1 2", "@targetLabel true")
    (cli.folder / "paces.ts").write_text(text)
    assert cli.json(f"fit paces.ts {FIT} -o model")["loo_rmse"] < 0.4 * pace.std()
    assert "label_lower" in cli("predict model paces.ts --interval 0.8").stdout
