"""Sums of bytes, the cheap search for the penalty, and the choice of a precision."""

import itertools
import warnings

import numpy as np
import pytest
import randlearn
from randlearn import ELMClassifier, ELMRegressor, EnsembleELMRegressor, ESNRegressor, FitWarning
from reference import left_out_errors, mse, problem, ridge

# Just large enough for auto to consider bytes.
ROWS, NEURONS = 16_000, 360


def divided(X, y, rows=ROWS):
    return (X[:rows], y[:rows]), (X[rows:], y[rows:])


def exact_loo(model, X, y, weights=None):
    errors = left_out_errors(model.features(X), y, model.alpha_, weights)
    return np.average(errors**2, weights=weights)


def uneven_weights(rows):
    return np.exp(2 * np.random.default_rng(1).normal(size=rows))


@pytest.mark.parametrize(
    ("activation", "least"), [("tanh", -1), ("cos", -1), ("sigmoid", 0), ("rbf", 0)]
)
def test_bytes_give_the_ridge_solution_of_features_with_255_levels(activation, least):
    X, y = problem(700, noise=1)
    model = ELMRegressor(37, activation=activation, alpha=3.0, precision="int8").fit(X, y)
    assert model.report_["precision"] == "int8"
    H = model.features(X)
    step = (1 - least) / 254
    rounded = np.rint((H - least) / step) * step + least
    noise = np.mean((rounded - H) ** 2) * len(H)
    coefficients, intercept = ridge(rounded, y, 3 - noise)
    assert (
        np.abs(model.coef_ - coefficients).max()
        < 0.1 * np.abs(ridge(H, y, 3)[0] - coefficients).max()
    )
    np.testing.assert_allclose(model.predict(X), H @ coefficients + intercept, atol=1e-3)


@pytest.mark.parametrize("weighted", [False, True])
def test_bytes_give_the_same_bits_for_any_threads_and_chunks(weighted):
    X, y = problem(9000, noise=1)
    weights = np.random.default_rng(1).choice([0.25, 0.5, 1, 3.25], 9000) if weighted else None
    options = {"alpha": 20.0, "precision": "int8", "sample_rows": 500}
    fits = [ELMRegressor(150, n_jobs=n, **options).fit(X, y, weights) for n in (1, 2, 5)]
    for other in fits[1:]:
        np.testing.assert_array_equal(other.coef_, fits[0].coef_)

    def in_chunks(*ends):
        model = ELMRegressor(150, **options)
        for rows in itertools.starmap(slice, itertools.pairwise([0, 1000, *ends, 9000])):
            model.partial_fit(X[rows], y[rows], weights[rows] if weighted else None)
        return model.coef_

    np.testing.assert_array_equal(in_chunks(), in_chunks(1001, 1003, 4444))


@pytest.mark.parametrize("alpha", ["loo", 10.0])
@pytest.mark.parametrize("weighted", [False, True])
def test_auto_takes_bytes_for_a_noisy_target_and_loses_nothing(alpha, weighted):
    train, test = divided(*problem(ROWS + 20_000, 20, noise=1))
    weights = uneven_weights(ROWS) ** 0.25 if weighted else None
    model = ELMRegressor(NEURONS, alpha=alpha).fit(*train, weights)
    exact = ELMRegressor(NEURONS, alpha=alpha, precision="float64").fit(*train, weights)
    assert model.report_["precision"] == "int8"
    assert mse(model, *test) == pytest.approx(mse(exact, *test), rel=0.005)
    assert model.loo_error_ == pytest.approx(exact_loo(model, *train, weights), rel=0.005)
    assert alpha in ("loo", model.alpha_)


def test_a_long_gentle_slope_below_the_floor_is_followed():
    train, test = divided(*problem(ROWS + 20_000, 8, noise=1))
    exact = ELMRegressor(NEURONS, precision="float64").fit(*train)
    assert mse(ELMRegressor(NEURONS).fit(*train), *test) < 1.003 * mse(exact, *test)


def test_very_uneven_weights_keep_their_light_rows():
    X, y = problem(3000)
    weights = uneven_weights(3000)
    model = ELMRegressor(40, alpha=200.0, precision="int8").fit(X, y, weights)
    H = model.features(X)
    coefficients, intercept = ridge(H, y, 200, weights)
    assert np.std(model.predict(X) - H @ coefficients - intercept) < 0.01


def test_classes_from_bytes_agree_with_float64():
    X, y = problem(6000, noise=0.5)
    labels = np.digitize(y, [-1, 0, 1])
    rough, exact = (
        ELMClassifier(100, alpha=5.0, precision=name).fit(X, labels) for name in ("int8", "float64")
    )
    assert np.std(rough.predict_proba(X) - exact.predict_proba(X)) < 0.003


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_nearly_noiseless_target_gets_float64(noise):
    train, test = divided(*problem(ROWS + 2000, 2, noise))
    model = ELMRegressor(NEURONS).fit(*train)
    assert model.report_["precision"] == "float64"
    assert mse(model, *test) < 1.01 * mse(
        ELMRegressor(NEURONS, precision="float64").fit(*train), *test
    )


def test_rounding_errors_do_not_pass_for_features():
    """With few values in an input, they can tell its values apart, but the model lacks them."""
    rng = np.random.default_rng(0)
    hours = rng.integers(0, 24, (ROWS + 5000, 1))
    train, test = divided(hours, rng.normal(size=24)[hours[:, 0]] + rng.normal(size=len(hours)))
    for alpha in ("loo", 0.1):
        model = ELMRegressor(NEURONS, alpha=alpha).fit(*train)
        exact = ELMRegressor(NEURONS, alpha=alpha, precision="float64").fit(*train)
        assert mse(model, *test) < 1.005 * mse(exact, *test)
        assert model.loo_error_ == pytest.approx(exact.loo_error_, rel=0.01)


@pytest.mark.parametrize(
    ("rows", "neurons", "scale"), [(ROWS, NEURONS, 1e-2), (4000, 150, 1e-3), (1000, 40, 1e-4)]
)
def test_a_valley_far_below_the_floor_is_found(rows, neurons, scale):
    """Such flat neurons are linear but for a trace, and the error is level between the two."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    y = X[:, 0] + 0.5 * X[:, 1] * X[:, 2] + rng.normal(size=rows)
    assert ELMRegressor(neurons, weight_scale=scale).fit(X, y).loo_error_ < 1.12  # linear: 1.25


def test_no_step_is_taken_for_a_gain_that_does_not_matter():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 10))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.1 * rng.normal(size=len(X))
    model = ELMRegressor(400).fit(X, y)
    assert model.report_["solver"] == "tridiagonal"
    assert (
        model.loo_error_
        < 1.005 * ELMRegressor(400, alpha=1e-9, precision="float64").fit(X, y).loo_error_
    )


@pytest.mark.parametrize(("rows", "noise"), [(900, 0.3), (5000, 1), (5000, 0.02)])
def test_tuning_without_eigenvectors_finds_the_penalty_of_exact_leave_one_out(rows, noise):
    X, y = problem(rows, 5, noise)
    X[:5] *= 8  # rows of high leverage
    Y = np.column_stack([y, 3 * y + X[:, 1]])
    model = ELMRegressor(300).fit(X, Y)
    exact = ELMRegressor(300, precision="float64").fit(X, Y)
    assert (model.report_["solver"], exact.report_["solver"] != "tridiagonal") == (
        "tridiagonal",
        True,
    )
    assert model.loo_error_ == pytest.approx(exact.loo_error_, rel=0.01)
    at_its_penalty = ELMRegressor(300, alpha=model.alpha_, precision="float64").fit(X, Y)
    assert at_its_penalty.loo_error_ < 1.003 * exact.loo_error_


def test_exact_leave_one_out_stays_on_offer():
    X, y = problem(3000, 5, 0.02)
    model = ELMRegressor(300, loo_rows="all").fit(X, y)
    assert model.loo_error_ == pytest.approx(exact_loo(model, X, y), rel=1e-4)


def test_a_float64_fit_predicts_in_float32_only_where_that_changes_nothing(tmp_path):
    for noise, single in [(0.03, True), (0, False)]:
        X, y = problem(3000, 3, noise)
        model = ELMRegressor(300, alpha=1e-3 if single else "loo").fit(X, y)
        assert model.report_["precision"] == "float64"
        H = model.features(X)
        assert np.array_equal(H, H.astype(np.float32)) == single
        exact = ELMRegressor(300, alpha=model.alpha_, precision="float64").fit(X, y)
        np.testing.assert_allclose(model.predict(X), exact.predict(X), atol=1e-4)
        model.save(tmp_path / "model")
        np.testing.assert_array_equal(
            randlearn.load(tmp_path / "model").predict(X), model.predict(X)
        )


def test_chosen_bytes_warn_where_they_limit_the_fit():
    X, y = problem(2000, 2, 0)
    with pytest.warns(FitWarning, match="int8 rounding limits this fit; set `?precision`? to auto"):
        ELMRegressor(100, precision="int8").fit(X, y)
    with pytest.warns(FitWarning, match="alpha`? was raised"):
        assert ELMRegressor(100, alpha=1e-9, precision="int8").fit(X, y).alpha_ > 1e-3


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (ELMRegressor(activation="tanh+relu", precision="int8"), "relu or linear neurons"),
        (ELMRegressor(sketch_size=5, precision="int8"), "sketch"),
        (EnsembleELMRegressor(activation="relu", precision="int8"), "relu or linear neurons"),
        (randlearn.PrunedELMRegressor(precision="int8"), "relu or linear neurons"),
        (ESNRegressor(precision="int8"), "reservoir"),
    ],
)
def test_bytes_are_refused_for_features_without_bounds(model, cause):
    with pytest.raises(ValueError, match=f"cannot be int8.*{cause}"):
        model.fit(*problem())


def test_an_ensemble_takes_bytes_for_the_members_with_bounds():
    X, y = problem(2000, noise=1)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = EnsembleELMRegressor(n_neurons=60, n_members=4, precision="int8").fit(X, y)
    exact = EnsembleELMRegressor(n_neurons=60, n_members=4).fit(X, y)
    assert model.loo_error_ == pytest.approx(exact.loo_error_, rel=0.01)


@pytest.mark.parametrize("weighted", [False, True])
def test_auto_can_sum_its_boxes_and_tanh_neurons_as_bytes(weighted):
    train, test = divided(*problem(8000, noise=0.5), rows=3000)
    weights = uneven_weights(3000) ** 0.25 if weighted else None
    rough, usual = (
        randlearn.AutoRegressor(recipe="linear:8,box:100,guide:30,tanh:100", precision=name).fit(
            *train, weights
        )
        for name in ("int8", "auto")
    )
    assert (rough.report_["precision"], usual.report_["precision"]) == ("int8", "float32")
    assert 0 < abs(mse(rough, *test) / mse(usual, *test) - 1) < (0.02 if weighted else 0.005)
    with pytest.raises(ValueError, match="cannot be float64"):
        randlearn.AutoRegressor(precision="float64").fit(*train)


@pytest.mark.filterwarnings("ignore:.*copies")
def test_copies_do_not_multiply_the_noise_of_bytes():
    X, y = problem(500, noise=1)
    many = np.tile(X, (100, 1)), np.tile(y, 100)
    rough, exact = (
        ELMRegressor(40, alpha=30.0, precision=name).fit(*many) for name in ("int8", "float64")
    )
    assert rough.report_["copies"] > 0
    assert np.std(rough.predict(X) - exact.predict(X)) < 0.03


def test_a_class_can_join_one_that_needs_every_digit():
    X = np.random.default_rng(0).normal(size=(9000, 1))
    labels = np.where(X[:, 0] > 0, "high", "low")
    model = ELMClassifier(40, weight_scale=0.01, sample_rows=2000).fit(X, labels)
    model.partial_fit(X[:3000] / 10 + 2.5, ["top"] * 3000)
    assert list(model.predict([[-1], [1], [2.5]])) == ["low", "high", "top"]


def test_more_rows_keep_the_compromise_of_a_fit():
    X, y = problem(60_001, 20, noise=3)
    model = ELMRegressor(200, alpha=0.1).fit(X[1:], y[1:])
    assert model.report_["precision"] == "int8"
    assert model.partial_fit(X[:1], y[:1]).alpha_ == 0.1
    with pytest.raises(ValueError, match="int8 sums cannot hold"):
        model.partial_fit(X[:1], [1e9])


def test_weights_that_follow_the_classes_do_not_flatter_the_accuracy():
    X, y = problem(8000, 12, noise=1)
    (X, labels), test = divided(X, y > 1, rows=4000)
    model = ELMClassifier(200, activation="rbf", weight_scale=3, class_weight="balanced")
    right = model.fit(X, labels).predict(test[0]) == test[1]
    balanced = (right[test[1]].mean() + right[~test[1]].mean()) / 2
    assert model.report_["loo_accuracy"] == pytest.approx(balanced, abs=0.04)
    with pytest.raises(ValueError, match="cannot be int8 with `class_weight`"):
        model.set_params(precision="int8").fit(X, labels)


def test_a_target_beyond_the_digits_is_no_wrong_answer():
    X, y = problem(40_000, 8, noise=1)
    options = {"alpha": 10.0, "sample_rows": 3000}
    y[12_345] = 1e7  # which the sample lacks, so that it sets no scale
    model = ELMRegressor(256, **options).fit(X, y)
    exact = ELMRegressor(256, precision="float64", **options).fit(X, y)
    np.testing.assert_allclose(model.coef_, exact.coef_, rtol=1e-4)
    with pytest.raises(ValueError, match="targets are beyond the range of int8"):
        ELMRegressor(256, precision="int8", **options).fit(X, y)


def test_bytes_serve_files_and_saved_sums(cli, tmp_path):
    cli("generate friedman --rows 6000 --noise 3 -o data.csv")
    report = cli.json(
        "fit data.csv --target y --method elm --neurons 80 --precision int8",
        "--sample-rows 1000 --loo-rows all -o model",
    )
    exact = cli.json(
        "fit data.csv --target y --method elm --neurons 80 --sample-rows 1000",
        "--loo-rows all -o exact",
    )
    assert (report["precision"], exact["precision"]) == ("int8", "float64")
    assert report["loo_error"] == pytest.approx(exact["loo_error"], rel=0.003)

    X, y = problem(6000, noise=1)
    model = ELMRegressor(80, precision="int8", sample_rows=1000).fit(X[:3000], y[:3000])
    model.save(tmp_path / "half", resumable=True)
    resumed = randlearn.load(tmp_path / "half").partial_fit(X[3000:], y[3000:])
    np.testing.assert_array_equal(resumed.coef_, model.partial_fit(X[3000:], y[3000:]).coef_)
