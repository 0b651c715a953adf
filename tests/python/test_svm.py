import numpy as np
import pytest
from randlearn import ELMSVC, ELMSVR, arcsine_kernel
from reference import problem
from scipy.special import erf
from sklearn.svm import SVC, SVR


@pytest.mark.parametrize(("rows", "neurons"), [(400, 30), (60, 200)])
@pytest.mark.parametrize("C", [0.1, 100])
def test_classification_agrees_with_libsvm(rows, neurons, C):
    X, y = problem(rows)
    weights = np.linspace(0.5, 3, rows)
    model = ELMSVC(neurons, C=C).fit(X, y > 0, weights)
    H = model.features(X) / np.sqrt(neurons)
    peer = SVC(kernel="linear", C=C, tol=1e-8).fit(H, y > 0, weights)

    def objective(coefficients, scores):
        return coefficients @ coefficients / 2 + C * weights @ np.maximum(
            0, 1 - np.sign(y) * scores
        )

    ours = objective(model.coef_[0] * np.sqrt(neurons), model.decision_function(X))
    assert ours == pytest.approx(objective(peer.coef_[0], peer.decision_function(H)), rel=1e-4)
    np.testing.assert_allclose(model.decision_function(X), peer.decision_function(H), atol=0.03)


@pytest.mark.parametrize(("rows", "neurons"), [(400, 30), (60, 200)])
@pytest.mark.parametrize(("C", "epsilon"), [(0.05, 2.0), (300, 0.0), (50, 5.0)])
def test_regression_agrees_with_libsvm(rows, neurons, C, epsilon):
    X, y = problem(rows)
    y = 10 * y + 100
    model = ELMSVR(neurons, C=C, epsilon=epsilon).fit(X, y)
    H = model.features(X) / np.sqrt(neurons)
    peer = SVR(kernel="linear", C=C, epsilon=epsilon, tol=1e-8).fit(H, y)

    def objective(coefficients, predicted):
        loss = np.maximum(0, np.abs(y - predicted) - epsilon).sum()
        return coefficients @ coefficients / 2 + C * loss

    ours = objective(model.coef_ * np.sqrt(neurons), model.predict(X))
    assert ours == pytest.approx(objective(peer.coef_[0], peer.predict(H)), rel=1e-4)


def test_each_class_stands_against_the_rest():
    X, y = problem(300)
    labels = np.digitize(y, [-0.6, 0.6])
    scores = ELMSVC(40, C=30).fit(X, labels).decision_function(X)
    for k in range(3):
        alone = ELMSVC(40, C=30).fit(X, labels == k).decision_function(X)
        np.testing.assert_allclose(scores[:, k], alone, atol=0.03)


def test_the_chosen_settings_give_the_same_model_and_a_fair_error():
    X, y = problem(4000)
    model = ELMSVR(200).fit(X[:1000], y[:1000])
    again = ELMSVR(200, C=model.C_, epsilon=model.epsilon_).fit(X[:1000], y[:1000])
    np.testing.assert_allclose(again.predict(X), model.predict(X), atol=1e-2)
    error = np.mean((model.predict(X[1000:]) - y[1000:]) ** 2)
    assert model.loo_error_ == pytest.approx(error, rel=0.2)


def test_the_arcsine_kernel_is_the_limit_of_erf_neurons():
    rows = np.array([[0.5, -1], [1, 0.25]])
    plain = arcsine_kernel(rows, sigma=1, normalize=False)
    assert plain[0, 1] == pytest.approx(0.3121282104)
    assert arcsine_kernel(rows[:1], rows[1:], sigma=1)[0, 0] == pytest.approx(0.5178458176)
    weights = np.random.default_rng(0).normal(size=(3, 400_000))
    H = erf(rows @ weights[:2] + weights[2])
    np.testing.assert_allclose(H @ H.T / 400_000, plain, atol=3e-3)


def test_the_arcsine_kernel_serves_scikit_learn():
    X, y = problem(900)
    model = SVC(kernel=arcsine_kernel, C=10).fit(X[:600], y[:600] > 0)
    assert model.score(X[600:], y[600:] > 0) > 0.8
    with pytest.raises(ValueError, match="row 1, column 0"):
        arcsine_kernel([[0.0], [np.nan]])
