"""What must hold for the pruned, growing and SVM readouts alike."""

import pickle

import numpy as np
import pandas as pd
import pytest
import randlearn
from reference import mse, problem

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

METHODS = {
    "op-elm": ("PrunedELMRegressor", "PrunedELMClassifier", {"alpha": 0}),
    "trop-elm": ("PrunedELMRegressor", "PrunedELMClassifier", {}),
    "em-elm": ("GrowingELMRegressor", "GrowingELMClassifier", {}),
    "eem-elm": ("GrowingELMRegressor", "GrowingELMClassifier", {"n_candidates": 10}),
    "elm-svm": ("ELMSVR", "ELMSVC", {}),
}


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


def make(method, classes=False, **options):
    return getattr(randlearn, METHODS[method][classes])(**METHODS[method][2], **options)


@pytest.mark.parametrize("classes", [False, True])
def test_the_command_python_and_the_file_agree(cli, method, classes):
    X, y = problem()
    frame, y = pd.DataFrame(X).add_prefix("x"), np.digitize(y, [0, 1]).astype(str) if classes else y
    frame.assign(y=np.char.add("c", y) if classes else y).to_csv(
        cli.folder / "data.csv", index=False
    )
    report = cli.json(f"fit data.csv --target y --method {method} --neurons 40 -o model")
    model = make(method, classes, n_neurons=40).fit(frame, y)
    loaded = pickle.loads(pickle.dumps(randlearn.load(cli.folder / "model")))
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert (report["method"], report["loo_error"]) == (method, model.loo_error_)
    np.testing.assert_array_equal(loaded.coef_, model.coef_)
    outputs = loaded.decision_function(frame) if classes else loaded.predict(frame)
    np.testing.assert_allclose(outputs, model.features(frame) @ model.coef_.T + model.intercept_)


def test_as_many_neurons_as_rows(method):
    X, y = problem(2300, noise=1)
    assert mse(make(method, n_neurons=300).fit(X[:300], y[:300]), X[300:], y[300:]) < y.var()


def test_xor_and_a_parabola(method):
    X = np.random.default_rng(0).uniform(-1, 1, size=(900, 2))
    labels = X[:, 0] * X[:, 1] > 0
    assert make(method, True).fit(X[:600], labels[:600]).score(X[600:], labels[600:]) > 0.9
    assert make(method).fit(X[:600], X[:600, 0] ** 2).score(X[600:], X[600:, 0] ** 2) > 0.99


def test_random_labels(method):
    labels = np.random.default_rng(1).integers(2, size=2000)
    model = make(method, True, n_neurons=100).fit(problem(2000)[0], labels)
    assert model.loo_accuracy_ == pytest.approx(0.5, abs=0.05)


def test_a_zero_weight_is_a_dropped_row(method):
    X, y = problem()
    kept = np.arange(len(X)) % 4 > 0
    dropped = make(method, n_neurons=50).fit(X[kept], y[kept])
    weighted = make(method, n_neurons=50).fit(X, np.where(kept, y, np.nan), kept)
    np.testing.assert_allclose(weighted.predict(X), dropped.predict(X), atol=1e-7)


def test_class_weights_reach_the_fit(method):
    X, y = problem(600, noise=1)
    plain, tilted = (
        make(method, True, n_neurons=50, class_weight=weights).fit(X, y > 0).predict(X).mean()
        for weights in (None, {True: 8})
    )
    assert tilted > plain + 0.15


def test_duplicate_constant_and_saturated_features(method):
    X, y = problem(400)
    X = np.column_stack([X, X[:, 0], np.ones(400)])
    model = make(method, n_neurons=100, weights="ternary", weight_scale=1e5).fit(X, y)
    assert mse(model, X, y) < y.var()
    assert np.abs(model.predict(X * 1e300)).max() < 10 * np.abs(y).max()
    level = make(method, n_neurons=20).fit(np.ones((400, 2)), y).predict([[5.0, 1.0]])
    assert level == pytest.approx(y.mean(), abs=0.15)
    assert make(method, n_neurons=20).fit(X, np.full(400, 3.0)).predict(X) == pytest.approx(3)


def test_threads_change_only_the_rounding(method):
    X, y = problem(1500)
    one, many = (make(method, n_neurons=60, n_jobs=n).fit(X, y).predict(X) for n in (1, 8))
    np.testing.assert_allclose(one, many, atol=1e-2 if method == "elm-svm" else 1e-6)


def test_one_class_is_refused(method):
    with pytest.raises(ValueError, match="one class"):
        make(method, True).fit(problem()[0], ["a"] * 200)
