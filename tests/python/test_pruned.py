import numpy as np
import pytest
from randlearn import PrunedELMClassifier, PrunedELMRegressor, RandomFeatures
from reference import left_out_predictions, mse, positions_among, problem, ridge

pytestmark = pytest.mark.filterwarnings("ignore:.*optimistic:randlearn.FitWarning")


def least_angle_order(H, Y, count):
    """MRSR on the rows themselves, with each step's length found by bisection."""
    H = (H - H.mean(0)) / H.std(0)
    Y = (Y - Y.mean(0)) / Y.std(0)
    order, fit = [int(np.linalg.norm(H.T @ Y, axis=1).argmax())], np.zeros_like(Y)
    while len(order) < count:
        way = H[:, order] @ np.linalg.lstsq(H[:, order], Y, rcond=None)[0] - fit
        low, high = 0.0, 1.0
        for _ in range(50):
            scores = np.linalg.norm(H.T @ (Y - fit - (low + high) / 2 * way), axis=1)
            level, scores[order] = scores[order[0]], 0
            low, high = (
                (low, (low + high) / 2) if scores.max() > level else ((low + high) / 2, high)
            )
        fit += low * way
        order.append(int(scores.argmax()))
    return order


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("alpha", [0, 0.5])
def test_every_prefix_is_scored_as_by_brute_force(targets, alpha):
    X, y = problem(60)
    Y = np.column_stack([y, 3 * X[:, 1] ** 2, X[:, 2] - y])[:, :targets]
    model = PrunedELMRegressor(16, alpha=alpha).fit(X, Y)
    H = RandomFeatures(16, activation=model.activation).fit_transform(X)
    order = least_angle_order(H, Y, 16)
    errors = [
        np.mean((left_out_predictions(H[:, order[:size]], Y, alpha) - Y) ** 2)
        for size in range(1, 17)
    ]
    np.testing.assert_allclose(model.report_["path"]["loo_error"], errors, rtol=1e-6)
    assert positions_among(model.features(X), H) == sorted(order[: np.argmin(errors) + 1])


@pytest.mark.parametrize("alpha", [0, "loo"])
def test_the_readout_is_the_weighted_fit_to_the_kept_neurons(alpha):
    X, y = problem(500)
    weights = np.random.default_rng(0).uniform(0.5, 2, 500)
    model = PrunedELMRegressor(100, alpha=alpha).fit(X, y, weights)
    H = model.features(X)
    coefficients, intercept = ridge(H, y, model.alpha_, weights)
    assert H.shape[1] == len(model.coef_) < 100
    np.testing.assert_allclose(model.predict(X), H @ coefficients + intercept, atol=1e-4)


def test_a_linear_target_is_met_by_the_linear_neurons():
    X = problem(300, 6)[0]
    model = PrunedELMRegressor(alpha=0, scaling="standard").fit(X, X @ np.arange(1.0, 7))
    assert np.sum(np.abs(model.coef_) > 1e-6) == 6
    assert mse(model, 1.2 * X, 1.2 * X @ np.arange(1.0, 7)) < 1e-10


def test_a_tuned_penalty_is_no_worse_by_leave_one_out():
    X, y = problem(400, noise=1)
    plain, tuned = (PrunedELMRegressor(100, alpha=alpha).fit(X, y) for alpha in (0, "loo"))
    assert tuned.alpha_ > plain.alpha_ == 0
    assert tuned.loo_error_ <= plain.loo_error_


def test_classes_share_their_neurons():
    X, y = problem(1500)
    labels = np.digitize(y, [-0.6, 0.6])
    model = PrunedELMClassifier(100).fit(X[:1000], labels[:1000])
    assert model.coef_.shape[0] == 3
    assert model.score(X[1000:], labels[1000:]) == pytest.approx(model.loo_accuracy_, abs=0.06)
    assert model.loo_accuracy_ > 0.7
