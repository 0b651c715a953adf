import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from randlearn import ELMRegressor, FitWarning
from reference import left_out_predictions, mse, problem, ridge
from sklearn.datasets import make_friedman1
from sklearn.linear_model import RidgeCV


def ridge_cv_errors(H, y, alphas):
    fitted = RidgeCV(alphas=alphas, gcv_mode="svd", store_cv_results=True).fit(H, y)
    return fitted.cv_results_.reshape(-1, len(alphas)).mean(axis=0)


@pytest.mark.parametrize(("alpha", "expected"), [(1, 3.875), (10, 3.83871)])
def test_known_answer_on_integer_inputs(alpha, expected):
    model = ELMRegressor(weights=np.eye(2), activation="linear", scaling="none", alpha=alpha)
    model.fit(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, -1, 1, 3]))
    assert model.loo_error_ == pytest.approx(expected, abs=1e-5)


@settings(max_examples=30)
@given(
    rows=st.integers(5, 60),
    neurons=st.integers(1, 80),
    alpha=st.sampled_from(["loo", 1e-7, 1e-2, 30.0]),
    outputs=st.integers(1, 3),
    weighted=st.booleans(),
    seed=st.integers(0, 99),
)
@pytest.mark.filterwarnings("ignore:the best `alpha`", "ignore:there are too few rows")
def test_equals_brute_force(rows, neurons, alpha, outputs, weighted, seed):
    X, y = problem(rows, seed=seed)
    Y = np.column_stack([y, 100 + 10 * y**2, X[:, 1] - y])[:, :outputs]
    weights = np.random.default_rng(seed).lognormal(size=rows) if weighted else None
    model = ELMRegressor(neurons, alpha=alpha, precision="float64", random_state=seed)
    H = model.fit(X, Y, weights).features(X)
    squares = (left_out_predictions(H, Y, model.alpha_, weights) - Y) ** 2
    assert model.loo_error_ == pytest.approx(np.average(squares, 0, weights).mean(), rel=1e-8)
    coefficients, intercept = ridge(H, Y, model.alpha_, weights)
    np.testing.assert_allclose(model.predict(X), H @ coefficients + intercept, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(
        model.predict(X), H @ model.coef_.T + model.intercept_, rtol=1e-8, atol=1e-8
    )


@pytest.mark.parametrize(("rows", "neurons"), [(3000, 300), (300, 800), (400, 399), (400, 398)])
@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-8), ("auto", 1e-2)])
def test_tuned_penalty_matches_ridge_cv_and_beats_its_grid(rows, neurons, precision, tolerance):
    X, y = problem(rows, inputs=6)
    model = ELMRegressor(neurons, precision=precision).fit(X, y)
    errors = ridge_cv_errors(model.features(X), y, [model.alpha_, *np.logspace(-6, 4, 101)])
    assert model.loo_error_ == pytest.approx(errors[0], rel=tolerance)
    assert errors[0] <= errors[1:].min() * (1 + tolerance)


@pytest.mark.parametrize(
    ("rows", "neurons", "solver"), [(60, 8, "cholesky"), (20, 200, "dual-eigen")]
)
def test_no_penalty_is_the_pseudo_inverse(rows, neurons, solver):
    X, y = problem(rows)
    model = ELMRegressor(neurons, alpha=0).fit(X, y)
    H = model.features(X)
    assert (model.alpha_, model.report_["solver"]) == (0, solver)
    np.testing.assert_allclose(model.coef_, ridge(H, y, 0)[0], atol=1e-8)
    assert model.loo_error_ == pytest.approx(
        np.mean((left_out_predictions(H, y, 0) - y) ** 2), rel=1e-7
    )


@pytest.mark.parametrize(("rows", "solver"), [(100, "qr"), (20, "dual-svd")])
def test_duplicate_features_get_the_least_norm(rows, solver):
    X, y = problem(rows)
    weights = np.tile(np.random.default_rng(0).normal(size=(4, 6)), 5)
    model = ELMRegressor(weights=weights, alpha=0).fit(X, y)
    H = model.features(X)
    assert model.report_["solver"] == solver
    np.testing.assert_allclose(model.coef_, np.tile(ridge(H[:, :6], y, 0)[0] / 5, 5), atol=1e-9)
    expected = np.mean((left_out_predictions(H[:, :6], y, 0) - y) ** 2)
    assert model.loo_error_ == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(("noise", "precision"), [(3, "float32"), (0.01, "float64")])
def test_precision_steps_up_only_when_needed(noise, precision):
    X, y = make_friedman1(6000, 5, noise=noise, random_state=0)
    auto = ELMRegressor(400).fit(X[:4000], y[:4000])
    exact = ELMRegressor(400, precision="float64").fit(X[:4000], y[:4000])
    assert auto.report_["precision"] == precision
    assert auto.loo_error_ == pytest.approx(exact.loo_error_, rel=0.01)
    assert mse(auto, X[4000:], y[4000:]) == pytest.approx(mse(exact, X[4000:], y[4000:]), rel=0.01)


@pytest.mark.parametrize("alpha", ["loo", 1e-9])
def test_forced_float32_warns_where_it_is_not_safe(alpha):
    X, y = make_friedman1(3000, 5, noise=0.01, random_state=0)
    with pytest.warns(FitWarning) as caught:
        model = ELMRegressor(400, alpha=alpha, precision="float32").fit(X, y)
    assert any("float32" in str(warning.message) for warning in caught)
    assert model.score(X, y) > 0.99


def test_the_edges_of_the_range_are_reported():
    X, _ = problem()
    exact = ELMRegressor(4, "linear").fit(X, X @ [1, 2, 3, 4])
    assert exact.report_["alpha_at_edge"]
    assert exact.loo_error_ < 1e-9
    with pytest.warns(FitWarning, match="upper edge"):
        constant = ELMRegressor(20).fit(X, np.full(len(X), 7.0))
    np.testing.assert_allclose(constant.predict(X), 7)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_range_follows_the_spectrum(scale):
    X, y = problem(12000, inputs=70, noise=3)
    y += X[:, 1]
    options = {"weights": np.eye(70), "activation": "linear", "scaling": "none"}
    plain, scaled = ELMRegressor(**options).fit(X, y), ELMRegressor(**options).fit(scale * X, y)
    assert scaled.alpha_ == pytest.approx(plain.alpha_ * scale**2, rel=0.05, abs=0)
    assert scaled.loo_error_ == pytest.approx(plain.loo_error_, rel=1e-4)


@pytest.mark.parametrize("alpha", ["loo", 1.0])
def test_the_cache_changes_nothing(alpha):
    X, y = problem(40000, inputs=50)
    fits = [ELMRegressor(120, alpha=alpha, cache_mb=size).fit(X, y) for size in (0, 10, 512)]
    assert len({(fit.loo_error_, fit.coef_.tobytes()) for fit in fits}) == 1


def test_scoring_a_sample_of_the_rows():
    X, y = problem(20000)
    order = np.argsort(y)
    exact, sampled, skipped = (
        ELMRegressor(200, alpha=1.0, loo_rows=rows).fit(X[order], y[order])
        for rows in ("all", 4000, 0)
    )
    assert [fit.report_["loo_rows"] for fit in (exact, sampled, skipped)] == [20000, 4000, 0]
    assert sampled.loo_error_ == pytest.approx(exact.loo_error_, rel=0.05)
    assert skipped.loo_error_ is None
    np.testing.assert_array_equal(skipped.coef_, exact.coef_)
    with pytest.raises(ValueError, match="`loo_rows` cannot be 0"):
        ELMRegressor(loo_rows=0).fit(X, y)


@pytest.mark.parametrize("seed", range(4))
def test_estimated_leverages_barely_move_the_error(seed):
    rng = np.random.default_rng(seed)
    X, y = problem(4000, inputs=12, seed=seed)
    X, weights = np.exp(X), rng.lognormal(size=4000)
    y[rng.integers(4000)] += 100 * (seed % 2)
    auto, exact = (
        ELMRegressor(600, alpha=3.0, loo_rows=rows).fit(X, y, weights) for rows in ("auto", "all")
    )
    assert auto.loo_error_ != exact.loo_error_
    assert auto.loo_error_ == pytest.approx(exact.loo_error_, rel=3e-3)
