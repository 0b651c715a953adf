"""The error that a reservoir reports holds for new data."""

import numpy as np
import pytest
from randlearn import ESNClassifier, ESNRegressor, FitWarning, datasets

FIXED = {"spectral_radius": 0.9, "leak": 0.7, "input_scale": 0.5, "bias_scale": 0.2}

quiet = pytest.mark.filterwarnings("ignore:.*the model is no better")


def test_the_steps_that_are_reported_on_choose_nothing():
    X, y = datasets.narma10(1000)
    changed = np.concatenate([y[:800], y[800:][::-1]])
    model = ESNRegressor(40).fit(X, y)
    with pytest.warns(FitWarning, match="the model is no better"):
        other = ESNRegressor(40).fit(X, changed)
    assert other.settings_ == model.settings_
    assert other.alpha_ == pytest.approx(model.alpha_)

    earlier = ESNRegressor(
        40, alpha=model.alpha_, washout=model.report_["washout"], **model.settings_
    )
    errors = earlier.fit(X[:800], y[:800]).predict(X)[800:] - y[800:]
    report = model.report_
    assert report["validation_error"] == pytest.approx(np.mean(errors**2), rel=0.05)
    assert report["baseline_error"] == pytest.approx(y[800:].var())
    assert 0.02 < report["standard_error"] / np.sqrt(report["validation_error"]) < 0.2
    assert not report["weighted"]
    assert ESNRegressor(40).fit(X, y, np.linspace(1, 2, 1000)).report_["weighted"]


@quiet
@pytest.mark.parametrize("options", [{}, {"readout": "pruned", **FIXED}])
def test_noise_is_reported_as_noise(options):
    ratios = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(110, 10, 3)), rng.normal(size=110)
        ratios.append(ESNRegressor(30, **options).fit(X, y).loo_error_ / y.var())
    assert np.mean(ratios) > 0.995


def test_a_classifier_shows_its_baseline():
    X, y = np.random.default_rng(0).normal(size=(120, 10, 1)), np.arange(120) % 4 == 0
    with pytest.warns(FitWarning, match="the model is no better"):
        report = ESNClassifier(20).fit(X, y).report_
    accuracy = report["loo_accuracy"]
    assert report["baseline_accuracy"] == pytest.approx(0.75)
    assert report["standard_error"] == pytest.approx(np.sqrt(accuracy * (1 - accuracy) / 119))


def noisy(count, seed, steps=10):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, steps, 2))
    return X, 1.5 * X[:, -1, 0] + rng.normal(size=count)


@pytest.mark.parametrize("jitter", [0, 0.01, 0.05])
@pytest.mark.parametrize("count", [60, 300])
def test_copies_of_a_sequence_are_held_out_together(jitter, count):
    (X, y), rng = noisy(count, 0), np.random.default_rng(1)
    rows = rng.permutation(np.arange(count).repeat(3))
    single = ESNRegressor(80, **FIXED).fit(X, y)
    model = ESNRegressor(80, **FIXED).fit(X[rows] + rng.normal(0, jitter, X[rows].shape), y[rows])
    assert (single.report_["copies"], model.report_["copies"]) == (0, 2 * count)
    assert not model.report_["weighted"]
    assert model.loo_error_ == pytest.approx(single.loo_error_, rel=0.1)
    assert model.score(*noisy(1000, 2)) > single.score(*noisy(1000, 2)) - 0.03


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_copies_with_a_target_at_each_step_are_held_out_together(jitter):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10, 30, 1))
    y = 2 * X[:, :, 0] + rng.normal(size=(10, 30))
    X = X.repeat(3, axis=0) + rng.normal(0, jitter, (30, 30, 1))
    model = ESNRegressor(200).fit(X, y.repeat(3, axis=0))
    assert model.report_["copies"] == 20
    assert model.validation_error_ > 0.7


def test_the_few_patterns_of_a_task_are_no_copies():
    X = np.random.default_rng(0).integers(2, size=(300, 4, 1))
    model = ESNClassifier(40).fit(X, X.sum(axis=(1, 2)) % 2)
    assert (model.report_["copies"], model.loo_accuracy_) == pytest.approx((0, 1))


def test_a_count_is_never_predicted_below_zero():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1))
    y = rng.poisson(5 * np.maximum(X[:, 0], 0)).astype(float)
    options = {"feedback": True, "feedback_scale": 0.1, "alpha": 30, **FIXED}
    model, shifted = (ESNRegressor(20, **options).fit(X, y - shift) for shift in (0, 1))
    unbounded = shifted.predict(X) + 1
    assert unbounded.min() < 0
    np.testing.assert_allclose(model.predict(X), np.maximum(unbounded, 0), atol=0.05)
    np.testing.assert_allclose(model.features(X), shifted.features(X), atol=1e-8)
    stepper = model.stepper()
    np.testing.assert_allclose([stepper.step(x) for x in X], model.predict(X), atol=1e-10)
    cases = ESNRegressor(20, alpha=30, **FIXED).fit(X[:, None], y)
    assert cases.predict(X[:, None]).min() == 0


@pytest.mark.filterwarnings("ignore:.*far outside the training range")
def test_a_late_negative_target_lifts_the_floor():
    X = np.random.default_rng(0).uniform(size=(1000, 1))
    model = ESNRegressor(10, sample_rows=200, alpha=1e-6, **FIXED).partial_fit(X, X[:, 0])
    assert model.predict(X - 1).min() == 0
    assert model.partial_fit(X - 1, X[:, 0] - 1).predict(X - 1).min() < -0.9
