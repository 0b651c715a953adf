import numpy as np
import pytest
from randlearn import ELMClassifier, ELMRegressor
from reference import mse, problem
from safetensors.numpy import load_file
from scipy import special, stats

ACTIVATIONS = {
    "tanh": np.tanh,
    "sigmoid": special.expit,
    "relu": lambda s: np.maximum(s, 0),
    "cos": np.cos,
    "linear": lambda s: s,
}


@pytest.fixture
def layer_of(tmp_path):
    def read(model):
        model.save(tmp_path / "model")
        return load_file(tmp_path / "model")["layer.weights"]

    return read


@pytest.mark.parametrize("activation", [*ACTIVATIONS, "rbf"])
def test_own_weights_follow_the_formula(activation):
    X, y = problem()
    rng = np.random.default_rng(1)
    W, b = rng.normal(size=(4, 9)), rng.uniform(0.1, 1, 9)
    model = ELMRegressor(weights=W, biases=b, activation=activation, alpha=1).fit(5 + 3 * X, y)
    Z = stats.zscore(X)
    radial = np.exp(-b * ((Z[:, :, None] - W) ** 2).sum(axis=1))
    expected = radial if activation == "rbf" else ACTIVATIONS[activation](Z @ W + b)
    np.testing.assert_allclose(model.features(5 + 3 * X), expected, atol=1e-12)


@pytest.mark.parametrize("weights", ["auto", "gaussian", "uniform", "binary", "ternary"])
@pytest.mark.parametrize(
    "activation", ["tanh", "sigmoid", "relu", "cos", "rbf", "tanh:3+rbf+linear"]
)
def test_every_kind_learns(weights, activation):
    X, y = problem(1500, inputs=3)
    model = ELMRegressor(200, activation, weights).fit(X[:1000], y[:1000])
    # Three inputs have few sign patterns, and cosines along one span only two dimensions.
    few_features = activation == "cos" and weights in ("binary", "ternary")
    assert model.score(X[1000:], y[1000:]) > (0.7 if few_features else 0.85)


@pytest.mark.parametrize(("weights", "signs"), [("binary", {0, 1}), ("ternary", {-1, 0, 1})])
def test_sign_weights(layer_of, weights, signs):
    W = layer_of(ELMRegressor(100, weights=weights).fit(*problem()))
    assert set(np.sign(W).ravel()) == signs
    np.testing.assert_allclose(np.linalg.norm(W, axis=1), 1)


def test_ternary_weights_find_an_interaction_among_many_inputs():
    X = np.random.default_rng(0).normal(size=(7000, 30))
    y = X[:, 28] * X[:, 29]
    assert ELMRegressor(weights="ternary").fit(X[:6000], y[:6000]).score(X[6000:], y[6000:]) > 0.5


@pytest.mark.parametrize("weights", ["auto", "gaussian", "ternary"])
@pytest.mark.parametrize("inputs", [4, 40])
def test_a_wider_layer_extends_a_narrower_one(layer_of, weights, inputs):
    X, y = problem(inputs=inputs)
    narrow, wide = (layer_of(ELMRegressor(n, weights=weights, alpha=1).fit(X, y)) for n in (30, 90))
    np.testing.assert_array_equal(narrow, wide[:30])


def test_two_groups_with_one_seed_differ(layer_of):
    W = layer_of(ELMRegressor(40, "tanh+tanh").fit(*problem()))
    assert not np.allclose(W[:20], W[20:])


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
@pytest.mark.parametrize(("plasticity", "mean"), [("fixed", 0.2), (0.5, 0.5)])
def test_plasticity_matches_the_published_regression(activation, plasticity, mean):
    X, y = problem(5000)
    W = np.random.default_rng(2).uniform(-1, 1, (4, 6))
    model = ELMRegressor(weights=W, activation=activation, plasticity=plasticity, alpha=1).fit(X, y)
    S = stats.zscore(X) @ W
    targets = stats.truncexpon(1 / mean, scale=mean).ppf((np.arange(5000) + 0.5) / 5000)
    lines = np.array([np.polyfit(np.sort(s), special.logit(targets), 1) for s in S.T])
    H = model.features(X) if activation == "sigmoid" else (model.features(X) + 1) / 2
    # The library fits each line on a sample of the rows.
    np.testing.assert_allclose(H, special.expit(S * lines[:, 0] + lines[:, 1]), atol=0.04)


def test_random_plasticity_gives_each_neuron_its_own_mean():
    X, y = problem(1000)
    means = ELMRegressor(200, "sigmoid", plasticity="random").fit(X, y).features(X).mean(axis=0)
    assert means.min() < 0.1
    assert means.max() > 0.38


def test_plasticity_by_leave_one_out_takes_the_best_of_twenty():
    X, y = problem()
    errors = {
        k / 20: ELMRegressor(30, plasticity=k / 20).fit(X, y).loo_error_ for k in range(1, 21)
    }
    model = ELMRegressor(30, plasticity="loo").fit(X, y)
    assert model.report_["plasticity_mean"] == min(errors, key=errors.get)
    assert model.loo_error_ == min(errors.values())


def test_defaults_learn_xor_and_a_parabola():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (900, 2))
    labels = X[:, 0] * X[:, 1] > 0
    assert ELMClassifier().fit(X[:600], labels[:600]).score(X[600:], labels[600:]) > 0.95
    x = np.linspace(-3, 3, 401)[:, None]
    assert mse(ELMRegressor().fit(x[::2], x[::2, 0] ** 2), x[1::2], x[1::2, 0] ** 2) < 1e-8


@pytest.mark.filterwarnings("ignore:there are too few rows")
def test_defaults_learn_the_four_corners_of_xor():
    X, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert ELMClassifier().fit(X, labels).predict(X).tolist() == labels
    np.testing.assert_allclose(ELMRegressor().fit(X, labels).predict(X), labels, atol=0.1)
