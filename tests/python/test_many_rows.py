"""Fits to more rows than their sample has."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from randlearn import (
    ELMClassifier,
    ELMRegressor,
    EnsembleELMRegressor,
    ESNClassifier,
    ESNRegressor,
    FitWarning,
)
from reference import assert_ridge, left_out_errors, mse, problem
from sklearn.datasets import make_friedman1


@pytest.mark.parametrize("alpha", ["loo", 0.5])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_readout_is_that_of_all_rows(alpha, weighted):
    X, y = problem(6000)
    weights = np.random.default_rng(0).choice([0, 0.5, 7], 6000) if weighted else None
    model = ELMRegressor(60, alpha=alpha, sample_rows=1500, precision="float64").fit(X, y, weights)
    assert (model.report_["sample_rows"], model.report_["loo_rows"]) == (1500, 1500)
    assert alpha == "loo" or model.alpha_ == pytest.approx(alpha)
    assert_ridge(model, X, y, weights)
    errors = left_out_errors(model.features(X), y, model.alpha_, weights)
    assert model.loo_error_ == pytest.approx(np.average(errors**2, weights=weights), rel=0.03)


def test_the_sample_finds_a_penalty_as_good_as_any():
    X, y = problem(8000, noise=2)
    model = ELMRegressor(200, sample_rows=1000).fit(X, y)
    H = model.features(X)
    curve = [
        np.mean(left_out_errors(H, y, a) ** 2) for a in [model.alpha_, *np.logspace(-4, 3, 15)]
    ]
    assert curve[0] < 1.001 * min(curve)


@pytest.mark.parametrize("alpha", ["loo", 0.5])
def test_every_row_is_scored_on_request(alpha):
    X, y = problem(5000)
    weights = np.random.default_rng(0).uniform(1, 9, 5000)
    model = ELMRegressor(60, alpha=alpha, sample_rows=300, loo_rows="all", precision="float64")
    errors = left_out_errors(model.fit(X, y, weights).features(X), y, model.alpha_, weights)
    assert model.report_["loo_rows"] == 5000
    assert model.loo_error_ == pytest.approx(np.average(errors**2, weights=weights), rel=1e-6)


def test_the_ladder_is_climbed_with_sums():
    X, y = problem(4000, inputs=1, noise=0)
    model = ELMRegressor(80, sample_rows=500).fit(X, y)
    assert model.report_["solver"] == "qr"
    assert mse(model, X[np.abs(X[:, 0]) < 2], y[np.abs(X[:, 0]) < 2]) < 1e-10


@pytest.mark.parametrize(
    "model",
    [
        ELMRegressor(80, activation="tanh+rbf", plasticity="loo"),
        ELMRegressor(200, sketch="srht", sketch_size=60),
        ELMRegressor(200, sketch="gaussian"),
        EnsembleELMRegressor(4, n_neurons=80),
    ],
)
def test_a_sample_costs_little_accuracy(model):
    X, y = problem(8000)

    def error(rows, seed):
        model.set_params(sample_rows=rows, random_state=seed).fit(X[:5000], y[:5000])
        return mse(model, X[5000:], y[5000:])

    sampled, whole = (sum(error(rows, seed) for seed in range(6)) for rows in (1500, "auto"))
    assert sampled < 1.15 * whole


def test_a_class_that_the_sample_lacks_is_learnt_and_balanced():
    X, y = problem(9000)
    labels = np.where(y > 0, "high", "low").astype(object)
    X[:3], labels[:3] = [3, -3, 3, -3], "rare"
    model = ELMClassifier(40, sample_rows=100, class_weight="balanced", alpha=1.0).fit(X, labels)
    assert list(model.classes_) == ["high", "low", "rare"]
    weights = 3000 / pd.Series(labels).map(pd.Series(labels).value_counts()).to_numpy()
    assert_ridge(model, X, 2.0 * (labels[:, None] == model.classes_) - 1, weights)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_an_input_that_is_constant_in_the_sample_still_counts(form):
    X, y = problem(20_000, inputs=2)
    X[:, 1] = np.isin(np.arange(20_000), [5, 9000, 15_000])
    y += 100 * X[:, 1]
    model = ELMRegressor(40, sample_rows=100).fit(form(X), y)
    assert model.predict(X[X[:, 1] == 1]).min() > 90


@pytest.mark.filterwarnings("ignore:the model is no better")  # one sequence is a whole class
@pytest.mark.parametrize("class_weight", ["balanced", {2: 9}])
def test_a_reservoir_weighs_the_classes_of_all_sequences(class_weight):
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(rng.integers(5, 20), 1)) for _ in range(300)]
    labels = np.where(np.arange(300) == 7, 2, [x.mean() > 0 for x in X])
    model = ESNClassifier(10, alpha=0.1, scaling=None, class_weight=class_weight, sample_rows=300)
    sampled = model.fit(X, labels).coef_
    whole = model.set_params(sample_rows="auto", **model.settings_).fit(X, labels)
    np.testing.assert_allclose(sampled, whole.coef_, atol=1e-7)


def test_row_numbers_and_gaps_are_seen_through_the_sample():
    X, y = problem(3000)
    y[[5, 2000]] = np.nan
    frame = pd.DataFrame(X, columns=list("abcd")).assign(count=np.arange(3000))
    with pytest.warns(FitWarning) as said:
        model = ELMRegressor(20, sample_rows=200).fit(frame, y)
    assert "only numbers the rows" in str(said[0].message)
    assert "row 5, column 0: the target is missing; 2 such rows of 3000" in str(said[1].message)
    assert (model.report_["rows"], model.report_["rows_without_target"]) == (2998, 2)


@pytest.mark.parametrize("row", range(2000, 2010))
def test_a_bad_value_is_placed_whether_it_is_sampled_or_not(row):
    X, y = problem(3000)
    X[row, 2] = np.inf
    with pytest.raises(ValueError, match=f"^row {row}, column 2: the value is infinite"):
        ELMRegressor(10, sample_rows=1500).fit(X, y)


def test_many_sequences_are_tuned_on_some_and_fitted_on_all():
    inputs = list(np.random.default_rng(0).normal(size=(30, 200, 2)))
    targets = [np.roll(x[:, 0], 2) * x[:, 1] for x in inputs]
    model = ESNRegressor(40, sample_rows=2000, scaling=None, alpha=0.1).fit(inputs, targets)
    assert (model.report_["sample_rows"], model.report_["sequences"]) == (2000, 30)
    given = model.settings_ | {"washout": model.report_["washout"]}
    whole = ESNRegressor(40, scaling=None, alpha=0.1, **given).fit(inputs, targets)
    np.testing.assert_allclose(model.coef_, whole.coef_, atol=1e-7)


def awkward(kind):
    X, y = make_friedman1(50_000, 8, noise=1, random_state=0)
    rng = np.random.default_rng(1)
    if kind == "outliers":
        X = np.column_stack([X, rng.random((50_000, 10)) < 1e-3])
        X[:, 5:8] += rng.standard_t(1.5, (50_000, 3))
        y += 5 * X[:, 8:].sum(axis=1)
    if kind == "targets":
        y = np.column_stack([y, 1e3 * (X[:, 0] * X[:, 1] + rng.normal(size=50_000))])
    order = np.argsort(X[:40_000, 3]) if kind == "sorted" else np.arange(40_000)
    return X[order], y[order], X[40_000:], y[40_000:]


@pytest.mark.parametrize("kind", ["plain", "sorted", "outliers", "targets"])
@pytest.mark.parametrize("alpha", ["loo", 0.1])
def test_conjugate_gradients_reach_the_exact_error(kind, alpha):
    X, y, X_test, y_test = awkward(kind)
    quick, exact = (
        ELMRegressor(300, alpha=alpha, solver=solver, sample_rows=2400).fit(X, y)
        for solver in ("cg", "exact")
    )
    assert quick.report_["solver"] == "cg"
    assert mse(quick, X_test, y_test) == pytest.approx(mse(exact, X_test, y_test), rel=0.005)
    if kind != "targets":
        # A sample misses the few rows that the model can only fit by seeing them.
        truth = np.mean(left_out_errors(quick.features(X), y, quick.alpha_) ** 2)
        assert quick.loo_error_ == pytest.approx(truth, rel=0.05 if kind == "outliers" else 0.005)
    else:
        assert quick.loo_error_ == pytest.approx(exact.loo_error_, rel=0.005)


def test_conjugate_gradients_in_float64_solve_the_weighted_problem():
    X, y = problem(20_000)
    weights = np.random.default_rng(0).exponential(30, 20_000)
    model = ELMRegressor(100, alpha=5.0, solver="cg", precision="float64").fit(X, y, weights)
    assert model.report_["solver"] == "cg"
    assert_ridge(model, X, y, weights, atol=2e-3)


def test_the_exact_solver_takes_over_from_a_poor_preconditioner():
    X, y = problem(20_000, noise=0.01)
    with pytest.warns(FitWarning, match="did not converge"):
        model = ELMRegressor(200, alpha=1e-4, solver="cg", sample_rows=20).fit(X, y)
    assert model.report_["solver"] == "cholesky"
    assert_ridge(model, X, y, atol=1e-4)


def test_what_rules_conjugate_gradients_out_is_named():
    with pytest.raises(ValueError, match="cg cannot have an `alpha` of 0"):
        ELMRegressor(10, alpha=0, solver="cg").fit(*problem(3000))


def test_a_counter_that_is_kept_is_scaled_by_its_own_values():
    x = np.arange(5000)
    frame = pd.DataFrame({"shop": np.array(["a", "b"])[x % 2], "x": x})
    y = np.sin(x / 300)
    model = ELMRegressor(200, sample_rows=500).fit(frame, y)
    assert model.score(frame, y) > 0.99
