"""A program that follows the manual of the first release keeps working: its Python.

The examples stand as they did there, on less data. A change that needs an edit here breaks users.
"""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import randlearn
import randlearn.dask
import scipy.sparse
from randlearn import (
    AutoRegressor,
    ELMRegressor,
    ESNClassifier,
    ESNRegressor,
    RandomFeatures,
    RandomProjection,
    TreeESNClassifier,
    randomized_svd,
)
from reference import assert_ridge, problem
from safetensors import safe_open
from sklearn.svm import SVC

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

X, y = problem(400, noise=0.1)
X_new, y_new = problem(100, noise=0.1, seed=1)
frame, new_frame = (pd.DataFrame(rows, columns=list("abcd")) for rows in (X, X_new))
labels, new_labels = (np.where(values > 0, "up", "down") for values in (y, y_new))
steps, recalled = X[:, :1], np.roll(X[:, 0], 1)
wave = np.sin(np.arange(400) * np.pi / 6)


def r2(predicted, actual=y_new):
    return 1 - np.mean((predicted - actual) ** 2) / np.var(actual)


def test_auto():
    model = AutoRegressor().fit(X, y)
    assert 0 < model.loo_error_ < 0.3 * y.var()
    assert r2(model.predict(X_new)) > 0.7

    model = AutoRegressor(time_budget=0.2).fit(X, y)
    lower, upper = model.predict_interval(X_new, 0.9)
    assert np.mean((lower < y_new) & (y_new < upper)) > 0.75
    assert model.importances(X).argmax() == 0


def test_auto_holds_out_groups_or_the_last_rows():
    recipe = "folds:1,linear:8,guide:25,box:60@200"
    by_group = AutoRegressor(recipe=recipe).fit(X, y, groups=np.arange(400) // 8)
    by_time = AutoRegressor(recipe=recipe, validation="time").fit(X, y)
    assert 0 < by_group.loo_error_ != by_time.loo_error_ > 0


def test_a_classifier_is_saved_and_loaded(tmp_path):
    model = randlearn.ELMClassifier(sketch="srht", sketch_size=200, class_weight="balanced")
    model.fit(frame, labels, sample_weight=np.linspace(1, 2, 400))
    probabilities = model.predict_proba(new_frame)
    assert 0.7 < model.loo_accuracy_ <= 1
    model.save(tmp_path / "model.safetensors")
    model = randlearn.load(tmp_path / "model.safetensors")
    np.testing.assert_array_equal(model.predict_proba(new_frame), probabilities)
    np.testing.assert_array_equal(model.predict_proba(pl.from_pandas(new_frame)), probabilities)
    assert model.score(new_frame, new_labels) > 0.7


@pytest.mark.parametrize(
    ("regressor", "classifier", "arguments"),
    [
        ("ELMRegressor", "ELMClassifier", {}),
        ("EnsembleELMRegressor", "EnsembleELMClassifier", {"n_members": 4}),
        ("PrunedELMRegressor", "PrunedELMClassifier", {"alpha": 0}),
        ("GrowingELMRegressor", "GrowingELMClassifier", {"n_candidates": 3}),
        ("ELMSVR", "ELMSVC", {}),
    ],
)
def test_each_kind_of_elm_and_its_attributes(regressor, classifier, arguments):
    model = getattr(randlearn, regressor)(n_neurons=100, **arguments).fit(X, y)
    outputs = model.features(X_new) @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(model.predict(X_new), outputs, atol=1e-3)
    assert r2(outputs) > 0.4
    assert model.alpha_ >= 0
    assert 0 < model.loo_error_ < y.var()
    assert np.all(np.less(*model.predict_interval(X_new, 0.9)))
    assert model.importances(X).sum() == pytest.approx(1)
    assert model.report_.keys() >= {
        *("precision", "solver", "sketch_size", "plasticity_mean", "alpha_at_edge", "loo_rows"),
        *("sample_rows", "dropped_members", "path", "warnings"),
    }

    model = getattr(randlearn, classifier)(n_neurons=100, **arguments).fit(X, labels)
    assert 0.6 < model.loo_accuracy_ <= 1
    assert model.score(X_new, new_labels) > 0.6


def test_members_and_paths():
    model = randlearn.EnsembleELMRegressor(n_neurons=40, n_members=8).fit(X, y)
    assert len(model.members_) == len(model.member_weights_)
    assert len(model.members_) + len(model.report_["dropped_members"]) == 8
    assert randlearn.PrunedELMRegressor(n_neurons=30).fit(X, y).report_["path"]
    assert randlearn.AutoClassifier(time_budget=0.1).fit(X, labels).loo_accuracy_ > 0.5

    model = randlearn.GrowingELMRegressor(n_neurons=10, stop="size", warm_start=True).fit(X, y)
    assert model.report_["path"]
    assert model.set_params(n_neurons=20).fit(X, y).features(X).shape == (400, 20)


@pytest.mark.parametrize(
    ("solver", "arguments"),
    [
        ("cholesky", {"alpha": 1}),
        ("eigen", {"loo_rows": "all"}),
        ("dual-eigen", {"n_neurons": 500}),
        ("qr", {"activation": "linear", "alpha": 0}),
        ("cg", {"solver": "cg", "sample_rows": 200}),
    ],
)
def test_the_names_of_the_solvers(solver, arguments):
    model = ELMRegressor(**{"n_neurons": 10, "precision": "float64", **arguments}).fit(X, y)
    assert (model.report_["solver"], model.report_["precision"]) == (solver, "float64")


def test_errors_and_warnings(tmp_path):
    with pytest.raises(ValueError, match="n_neurons"):
        ELMRegressor(n_neurons=0).fit(X, y)
    with pytest.raises(ValueError, match="row 3"):
        ELMRegressor().fit(X, np.where(np.arange(400) == 3, np.nan, y))
    with pytest.raises(OSError, match="absent"):
        randlearn.load(tmp_path / "absent")
    with pytest.warns(randlearn.FitWarning, match="constant"):
        ELMRegressor(n_neurons=20, verbose=True).fit(frame.assign(e=1.0), y)


def test_a_gpu_is_used_or_its_absence_is_an_error(cli):
    model = ELMRegressor(n_neurons=20, device="cuda")
    if "cuda" in cli("info").stdout:
        assert_ridge(model.fit(X, y), X, y)
    else:
        with pytest.raises(RuntimeError, match="cuda"):
            model.fit(X, y)


def test_the_arcsine_kernel():
    assert SVC(kernel=randlearn.arcsine_kernel).fit(X, labels).score(X_new, new_labels) > 0.6


def test_a_run_goes_on_from_its_state():
    model = ESNRegressor(n_neurons=30, alpha=1e-6).fit(steps, recalled)
    first, state = model.predict(steps[:100], return_state=True)
    rest = model.predict(steps[100:], state=state)
    np.testing.assert_allclose(np.concatenate([first, rest]), model.predict(steps), atol=1e-6)
    assert model.score(steps, recalled) > 0.9
    assert model.features(steps).shape == (400, 30)

    again = ESNRegressor(n_neurons=30, alpha=1e-6, **model.settings_).fit(steps, recalled)
    np.testing.assert_allclose(again.predict(steps), model.predict(steps), atol=1e-6)
    for stepper in (model.stepper(), model.stepper(online=True, forgetting=0.99)):
        np.testing.assert_allclose([stepper.step(row) for row in steps[:100]], first, atol=1e-6)


def test_sequences_of_any_lengths():
    sequences = [X[i * 8 : i * 8 + 4 + i % 5] + 2 * (i % 2) for i in range(40)]
    labels = ["even", "odd"] * 20
    for given in (sequences, [pd.DataFrame(rows, columns=list("abcd")) for rows in sequences]):
        assert ESNClassifier(n_neurons=20).fit(given, labels).score(given, labels) > 0.9
    outputs = ESNRegressor(n_neurons=20).fit(sequences, [rows[:, 0] for rows in sequences])
    assert list(map(len, outputs.predict(sequences))) == list(map(len, sequences))


@pytest.mark.parametrize("kind", ["ESN", "R2SP", "LSM"])
def test_each_reservoir(kind):
    model = getattr(randlearn, f"{kind}Regressor")(n_neurons=30).fit(steps, X[:, 0])
    assert model.score(steps, X[:, 0]) > 0.5
    signs = X[:, 0] > 0
    model = getattr(randlearn, f"{kind}Classifier")(n_neurons=30).fit(steps, signs)
    assert model.score(steps, signs) > 0.7


def test_a_free_run():
    y = wave[:300]
    model = ESNRegressor(n_neurons=20, feedback=True).fit(None, y)
    future = model.predict(len(y) + 100, teacher=y)[len(y) :]
    np.testing.assert_allclose(future, wave[300:], atol=0.1)
    weights = model.reservoir_weights_
    assert weights["biases"].size == 20
    for name in ("recurrent_weights", "input_weights", "feedback_weights"):
        assert len(weights[name]) == 20


def test_a_liquid_shows_its_spikes_and_its_circuit():
    model = randlearn.LSMRegressor(n_neurons=30, input_scale=1, step_ms=10).fit(steps, recalled)
    neurons, times = model.spikes(steps)
    assert 0 < len(neurons) == len(times)
    widths = {name: matrix.shape[1] for name, matrix in model.reservoir_weights_.items()}
    assert (widths["neurons"], widths["synapses"], widths["entries"]) == (2, 6, 3)
    assert "encoder" in widths


def test_trees():
    trees = ["a(b c)", {"label": "a", "children": [{"label": "b"}]}, "(a c b)", "a(b)"] * 5
    labels = ["two", "one"] * 10
    assert TreeESNClassifier().fit(trees, labels).predict(trees).tolist() == labels
    sizes = [3, 2] * 10
    assert (
        randlearn.TreeESNRegressor(children="ordered").fit(trees, sizes).score(trees, sizes) > 0.9
    )


def test_diagnostics():
    found = ESNRegressor(n_neurons=20, spectral_radius=0.5).fit(steps, recalled).diagnose()
    assert found["spectral_radius"] == pytest.approx(0.5, abs=1e-3)
    assert found["echo_states"] in ("guaranteed", "possible")
    assert found.keys() >= {
        *("leaky_radius", "spectral_norm", "absolute_radius", "scaled_norm", "suggested_washout"),
        *("memory_capacity", "variance_shares", "effective_dimension"),
    }


def test_generators():
    for name in ("narma10", "polynomial"):
        assert list(map(len, getattr(randlearn.datasets, name)(50))) == [50, 50]
    assert len(randlearn.datasets.mackey_glass(50)) == 50
    assert randlearn.datasets.lorenz(50).shape == (50, 3)


@pytest.mark.parametrize("form", [np.asarray, pd.Series, pd.DataFrame])
def test_a_forecast(form):
    values = 10 + wave[:144] + 0.05 * X[:144, 0]
    dated = pd.Series(values, pd.date_range("2010-01-01", periods=144, freq="MS"), name="sales")
    model = randlearn.Forecaster(n_neurons=20).fit(form(dated))
    np.testing.assert_allclose(model.forecast(24), 10 + wave[144:168], atol=0.3)
    lower, upper = model.forecast_interval(24, level=0.9)
    assert np.all((lower < model.forecast(24)) & (model.forecast(24) < upper))
    assert model.forecast_times(24)[0] == ("145" if form is np.asarray else "2022-01-01")
    for name in ("mae", "naive_mae", "seasonal_naive_mae"):
        assert len(model.backtest_[name]) == 1


def test_projections():
    X = np.random.default_rng(0).normal(size=(120, 1500))
    for rows in (X, scipy.sparse.csr_array(X)):
        narrow = RandomProjection(epsilon=0.2).fit_transform(rows)
        assert narrow.shape[1] < 1500
        assert np.sum((narrow[0] - narrow[1]) ** 2) == pytest.approx(
            np.sum((X[0] - X[1]) ** 2), 0.2
        )
    left, values, right = randomized_svd(X, 100)
    assert (left.shape, right.shape) == ((120, 100), (100, 1500))
    np.testing.assert_allclose(values, np.linalg.svd(X, compute_uv=False)[:100], rtol=1e-3)
    left, values, right = randomized_svd(X, tolerance=45)
    assert np.linalg.norm(X - left * values @ right, 2) <= 45
    assert RandomFeatures(500).fit_transform(frame).shape == (400, 500)


def test_chunks(tmp_path):
    model = randlearn.ELMRegressor(n_neurons=50, forgetting=0.9999)
    for rows in np.split(np.arange(400), 4):
        model.partial_fit(X[rows], y[rows])
    assert_ridge(model, X, y, 0.9999 ** np.arange(400)[::-1], atol=1e-4)
    model.save(tmp_path / "model.safetensors", resumable=True)
    model = randlearn.load(tmp_path / "model.safetensors").partial_fit(X_new, y_new)
    assert model.report_["rows"] == 500

    model = randlearn.ELMClassifier(n_neurons=20)
    model.partial_fit(X, labels, classes=["down", "flat", "up"])
    assert model.classes_.tolist() == ["down", "flat", "up"]


def test_sparse_rows():
    dense = np.where(X > 0, X, 0)
    for rows in (scipy.sparse.csr_matrix(dense), scipy.sparse.csc_array(dense)):
        assert_ridge(ELMRegressor(n_neurons=20, precision="float64").fit(rows, y), dense, y)
        assert RandomFeatures(20).fit_transform(rows).shape == (400, 20)


def test_dask(tmp_path):
    trips = frame.assign(fare=y, weight=1.0, run=np.arange(400) // 20)
    dd.from_pandas(trips, npartitions=4).to_parquet(tmp_path / "trips")
    whole = dd.read_parquet(tmp_path / "trips")
    table = whole[[*"abcd", "fare"]]
    model = randlearn.dask.fit(randlearn.ELMRegressor(n_neurons=50), table, "fare")
    fares = randlearn.dask.predict(model, table)
    np.testing.assert_allclose(fares.compute(), model.predict(frame), atol=1e-6)
    assert_ridge(model, frame, y, atol=1e-3)

    weighted = randlearn.dask.fit(
        ELMRegressor(n_neurons=50), whole.drop(columns="run"), "fare", sample_weight="weight"
    )
    arrays = randlearn.dask.fit(
        ELMRegressor(n_neurons=50), *(da.from_array(a, 100) for a in (X, y))
    )
    np.testing.assert_allclose(weighted.predict(frame), arrays.predict(X), atol=1e-3)
    runs = randlearn.dask.fit(
        ESNRegressor(n_neurons=10), whole.drop(columns="weight"), "fare", sequence="run"
    )
    assert runs.report_["sequences"] == 20


def test_the_tensors_and_metadata_of_a_model_file(tmp_path):
    def saved(model):
        model.save(tmp_path / "model")
        with safe_open(tmp_path / "model", "numpy") as file:
            assert file.metadata()["format"] == "randlearn"
            assert file.metadata().keys() >= {"format_version", "options", "checksum"}
            return {name: file.get_tensor(name).shape for name in file.keys()} | file.metadata()  # noqa: SIM118

    elm = saved(ELMRegressor(n_neurons=9).fit(X, y))
    assert (elm["layer.weights"], elm["layer.biases"]) == ((9, 4), (1, 9))
    assert (elm["readout.coefficients"], elm["readout.intercepts"]) == ((1, 9), (1, 1))
    assert elm.keys() >= {"info", "encoder", "neurons", "sharpness"}
    esn = saved(ESNRegressor(n_neurons=9).fit(steps, recalled))
    assert esn.keys() >= {"reservoir.stages", "reservoir.links", "reservoir.biases", "recurrence"}
    assert saved(RandomProjection(2).fit(X))["projection.matrix"] == (2, 4)
