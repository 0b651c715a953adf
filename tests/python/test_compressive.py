import numpy as np
import pytest
from randlearn import ELMRegressor
from reference import left_out_predictions, problem, ridge

SKETCHES = ["gaussian", "fjlt", "srht", "sparse-sign"]


def best_basis(H, size):
    return np.linalg.svd(H - H.mean(axis=0), full_matrices=False)[2][:size].T


@pytest.mark.parametrize("sketch", SKETCHES)
def test_power_iterations_reach_the_truncated_svd(sketch):
    X, y = problem(150)
    model = ELMRegressor(
        100, sketch=sketch, sketch_size=12, sketch_basis="full", power_iterations=12, alpha=0.1
    ).fit(X, y)
    H = model.features(X)
    V = best_basis(H, 12)
    np.testing.assert_allclose(model.coef_, V @ ridge(H @ V, y, 0.1)[0], atol=1e-6)
    expected = np.mean((left_out_predictions(H @ V, y, 0.1) - y) ** 2)
    assert model.loo_error_ == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("sketch", SKETCHES)
@pytest.mark.parametrize("basis", ["sampled", "full"])
def test_one_pass_comes_near_the_truncated_svd(sketch, basis):
    X, y = problem(4000)
    model = ELMRegressor(300, sketch=sketch, sketch_size=60, sketch_basis=basis).fit(X, y)
    H = model.features(X)
    Z = H @ best_basis(H, 60)
    coefficients, intercept = ridge(Z, y, model.alpha_)
    assert np.mean((model.predict(X) - y) ** 2) < 1.3 * np.mean(
        (Z @ coefficients + intercept - y) ** 2
    )


@pytest.mark.parametrize("sketch", SKETCHES)
@pytest.mark.parametrize("rows", [20, 300])
def test_a_sketch_of_full_size_loses_nothing(sketch, rows):
    X, y = problem(rows)
    full = ELMRegressor(40, alpha=0.5).fit(X, y)
    sketched = ELMRegressor(40, alpha=0.5, sketch=sketch, sketch_size=40).fit(X, y)
    np.testing.assert_allclose(sketched.predict(X), full.predict(X), atol=1e-8)


def test_auto_size_grows_until_the_error_stops_improving():
    X, y = problem(3000, inputs=2, noise=0.5)
    auto = ELMRegressor(600, sketch_size="auto").fit(X, y)
    size = auto.report_["sketch_size"]
    assert 32 < size < 600
    assert auto.loo_error_ == ELMRegressor(600, sketch_size=size).fit(X, y).loo_error_
    assert auto.loo_error_ < 1.02 * ELMRegressor(600).fit(X, y).loo_error_


def test_a_sketch_wider_than_the_layer_is_refused():
    with pytest.raises(ValueError, match="`sketch_size` is 50, but there are only 10 neurons"):
        ELMRegressor(10, sketch_size=50).fit(*problem())


def test_more_than_two_billion_features():
    X, y = problem(2_200_000, inputs=1, noise=0.1)
    model = ELMRegressor(1000, sketch_size=16, alpha=100.0, loo_rows=1000).fit(X, y)
    assert len(X) * len(model.coef_) > 2**31
    assert model.score(X[-5000:], y[-5000:]) > 0.98
