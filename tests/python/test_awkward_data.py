import numpy as np
import pytest
from randlearn import ELMRegressor, FitWarning
from reference import mse, problem
from sklearn.exceptions import NotFittedError


@pytest.mark.parametrize("neurons", [299, 300, 3000])
def test_as_many_neurons_as_rows_or_more(neurons):
    X, y = problem(1300, noise=1)
    model = ELMRegressor(neurons).fit(X[:300], y[:300])
    assert mse(model, X[300:], y[300:]) < y.var()
    assert model.report_["solver"].startswith("dual")


@pytest.mark.parametrize(
    "options", [{}, {"activation": "rbf"}, {"plasticity": 0.3}, {"sketch_size": 9}]
)
def test_a_zero_weight_is_a_dropped_row(options):
    X, y = problem()
    weights = (np.arange(len(X)) % 4 > 0).astype(float)
    dropped = ELMRegressor(50, **options).fit(X[weights > 0], y[weights > 0])
    spoilt = np.where(weights[:, None] > 0, X, 1e9)
    weighted = ELMRegressor(50, **options).fit(spoilt, np.where(weights > 0, y, np.nan), weights)
    np.testing.assert_allclose(weighted.predict(X), dropped.predict(X), atol=1e-9)
    assert weighted.loo_error_ == pytest.approx(dropped.loo_error_)


@pytest.mark.parametrize("scale", [1e-20, 7, 1e20])
def test_scaling_weights_and_penalty_together_changes_nothing(scale):
    X, y = problem()
    weights = np.random.default_rng(0).lognormal(size=len(X))
    plain = ELMRegressor(50, alpha=0.3).fit(X, y, weights)
    scaled = ELMRegressor(50, alpha=0.3 * scale).fit(X, y, scale * weights)
    np.testing.assert_allclose(scaled.predict(X), plain.predict(X), atol=1e-9)
    assert scaled.loo_error_ == pytest.approx(plain.loo_error_)


@pytest.mark.parametrize("alpha", ["loo", 0, 1e-12])
@pytest.mark.parametrize("rows", [50, 2000])
@pytest.mark.filterwarnings("ignore::randlearn.FitWarning")
def test_duplicate_constant_and_saturated_features(alpha, rows):
    X, y = problem(rows)
    X = np.column_stack([X, X[:, 0], np.ones(rows)])
    model = ELMRegressor(200, weights="ternary", weight_scale=1e5, alpha=alpha).fit(X, y)
    assert mse(model, X, y) < y.var()


@pytest.mark.parametrize(
    "options", [{}, {"alpha": 0}, {"alpha": 1}, {"sketch_size": 5}, {"activation": "rbf"}]
)
@pytest.mark.parametrize("rows", [10, 3000])
def test_constant_inputs_give_the_mean(options, rows):
    y = problem(rows)[1]
    with pytest.warns(FitWarning) as caught:
        model = ELMRegressor(200, **options).fit(np.ones((rows, 2)), y)
    assert "no input varies" in str(caught[0].message)
    np.testing.assert_allclose(model.predict([[5.0, 1.0]]), y.mean(), atol=1e-9)


@pytest.mark.parametrize("activation", ["tanh", "relu", "cos", "rbf", "linear"])
@pytest.mark.filterwarnings("ignore:.*far outside")
def test_far_values_and_inputs_that_start_to_vary(activation):
    X, y = problem(500)
    y += X[:, 0]
    X[:, 1] = 0.1
    model = ELMRegressor(100, activation).fit(X, y)
    varied = X.copy()
    varied[:, 1] = 1e6
    np.testing.assert_array_equal(model.predict(varied), model.predict(X))
    assert np.abs(model.predict(X * 1e300)).max() < 10 * np.abs(y).max()


@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e9)])
@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-10), ("auto", 1e-3)])
def test_units_do_not_matter(scale, offset, precision, tolerance):
    X, y = problem(3000)
    plain = ELMRegressor(200, precision=precision).fit(X, y)
    moved = ELMRegressor(200, precision=precision).fit(X * scale + offset, y * scale + offset)
    assert mse(plain, X, (moved.predict(X * scale + offset) - offset) / scale) < tolerance


def test_a_missing_input_is_filled_and_marked():
    X, y = problem(1000)
    X[::3, 2] = np.nan
    y[::3] += 5
    assert ELMRegressor(200).fit(X[:800], y[:800]).score(X[800:], y[800:]) > 0.9
    assert np.isfinite(ELMRegressor(20).fit(*problem()).predict(np.full((1, 4), np.nan))).all()


def test_bad_values_are_refused_with_their_place():
    X, y = problem()
    model = ELMRegressor(20).fit(X, y)
    infinite, gap = X.copy(), y.copy()
    infinite[17, 2], gap[5] = np.inf, np.nan
    with pytest.raises(ValueError, match="row 17, column 2: the value is infinite"):
        model.predict(infinite)
    with pytest.raises(ValueError, match="row 17, column 2: the value is infinite"):
        model.fit(infinite, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.raises(ValueError, match=r"row 5.*missing \(NaN\)"):
        model.fit(X, gap)
    with pytest.raises(ValueError, match=r"row 0.*weight must be a finite number from 0 up"):
        model.fit(X, y, -np.ones(len(X)))


@pytest.mark.parametrize("options", [{}, {"alpha": 1}, {"sketch_size": 3}])
@pytest.mark.parametrize("rows", [5, 200])
def test_overflow_is_an_error(options, rows):
    X, y = problem(rows)
    with pytest.raises(ValueError, match="overflow"):
        ELMRegressor(10, "relu", scaling="none", **options).fit(X * 1e200, y)


def test_a_second_fit_forgets_the_first():
    model = ELMRegressor(30).fit(*problem(inputs=7, seed=1)).fit(*problem())
    np.testing.assert_array_equal(model.coef_, ELMRegressor(30).fit(*problem()).coef_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neurons": 0}, "`n_neurons` must be a whole number"),
        ({"n_neurons": True}, "`n_neurons` must be a whole number"),
        ({"alpha": [1, 2]}, "`alpha` must be loo, auto or a number"),
        ({"activation": "tanhh"}, 'did you mean "tanh"'),
        ({"weights": np.ones((3, 5))}, "4 encoded inputs"),
        ({"activation": "relu", "plasticity": "fixed"}, "tanh and sigmoid"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        ELMRegressor(**options).fit(*problem())


@pytest.mark.parametrize(
    "resample", [np.arange(600) % 300, np.random.default_rng(0).integers(300, size=300)]
)
def test_copied_rows_do_not_pass_for_a_perfect_fit(resample):
    X, y = problem(2000, noise=0.5)
    with pytest.warns(FitWarning, match="exact copies"):
        model = ELMRegressor().fit(X[resample], y[resample])
    distinct, counts = np.unique(resample, return_counts=True)
    assert model.loo_error_ == pytest.approx(
        ELMRegressor().fit(X[distinct], y[distinct], counts).loo_error_, rel=0.01
    )
    assert model.report_["rows"] == len(resample)
    assert mse(model, X[300:], y[300:]) < 0.5 * y.var()


def test_equal_rows_of_few_values_are_not_copies():
    X = np.random.default_rng(0).integers(2, size=(400, 4))
    assert ELMRegressor().fit(X, X.sum(axis=1) % 2).loo_error_ < 1e-6


def test_one_wild_value_does_not_flatten_its_column():
    X, y = problem(2000)
    clean = mse(ELMRegressor(200).fit(X[:500], y[:500]), X[500:], y[500:])
    X[7, 0] = 1e5
    assert mse(ELMRegressor(200).fit(X[:500], y[:500]), X[500:], y[500:]) < 1.5 * clean
