import xml.etree.ElementTree as ET

import numpy as np
import pytest
from randlearn import ESNRegressor, datasets


def with_matrix(W, inputs=None, leak=1):
    inputs = np.ones((len(W), 1)) if inputs is None else inputs
    model = ESNRegressor(recurrent_weights=W, input_weights=inputs, leak=leak, alpha=1, washout=100)
    return model.fit(*datasets.narma10(200))


def test_measures_equal_numpy():
    W = np.random.default_rng(0).normal(size=(70, 70)) / 12
    found = with_matrix(W, leak=0.4).diagnose()
    for name, matrix in {
        "spectral": W,
        "leaky": 0.6 * np.eye(70) + 0.4 * W,
        "absolute": abs(W),
    }.items():
        assert found[f"{name}_radius"] == pytest.approx(
            abs(np.linalg.eigvals(matrix)).max(), rel=1e-5
        )
    assert found["spectral_norm"] == pytest.approx(np.linalg.norm(W, 2), rel=1e-5)
    assert found["spectral_radius"] < found["scaled_norm"] < found["spectral_norm"]


@pytest.mark.parametrize(
    ("W", "radius"),
    [
        (0.9 * np.roll(np.eye(100), 1, axis=0), 0.9),
        (np.random.default_rng(0).dirichlet(np.ones(100), 100) / 2, 0.5),
        (np.eye(200, k=-1), 0),
    ],
    ids=["ring", "positive", "delay line"],
)
def test_the_radius_of_a_matrix_with_a_pattern(W, radius):
    assert with_matrix(W).diagnose()["spectral_radius"] == pytest.approx(radius, abs=1e-9)


@pytest.mark.parametrize(
    ("W", "verdict"),
    [
        ([[0, 10], [-0.012, 1.1]], "possible"),
        ([[0.5, 10], [0, 0.5]], "guaranteed"),
        ([[1.2]], "unstable at rest"),
    ],
)
def test_verdicts(W, verdict):
    found = with_matrix(W).diagnose()
    assert found["echo_states"] == verdict
    assert (found["scaled_norm"] < 1) == (verdict == "guaranteed")


def test_a_delay_line_remembers_its_length():
    found = with_matrix(np.eye(12, k=-1), 1e-3 * np.eye(12, 1)).diagnose()
    assert found["memory_capacity"] == pytest.approx(11, abs=0.05)
    assert found["suggested_washout"] == 12


@pytest.mark.parametrize(("norm", "share"), [(0.3, 0.975), (0.9, 0.826)])
def test_markovian_redundancy(norm, share, tmp_path):
    """Component j is the input of j - 1 steps before."""
    rng = np.random.default_rng(0)
    W = rng.uniform(-1, 1, (100, 100))
    model = with_matrix(W * norm / np.linalg.norm(W, 2), rng.uniform(-0.1, 0.1, (100, 1)))
    X = rng.integers(1, 11, (3100, 1)) / 10
    found, states = model.diagnose(X, plot=tmp_path / "pca.svg"), model.features(X)[100:]
    values = np.linalg.eigvalsh(np.cov(states.T))[::-1]
    np.testing.assert_allclose(found["variance_shares"], values / values.sum(), atol=1e-10)
    assert found["variance_shares"][0] == pytest.approx(share, abs=0.06)
    assert found["effective_dimension"] == pytest.approx(values.sum() ** 2 / (values @ values))
    for lag in range(4):
        correlation = np.corrcoef(states @ found["components"][lag], X[100 - lag : 3100 - lag, 0])
        assert abs(correlation[0, 1]) > 0.97
    assert ET.parse(tmp_path / "pca.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize("seed", range(4))
def test_narma_is_aligned_and_never_diverges(seed):
    X, y = datasets.narma10(200_000, random_state=seed)
    u, sums = X[:, 0], np.convolve(y, np.ones(10), "valid")[:-1]
    np.testing.assert_allclose(y[10:], y[9:-1] * (0.3 + 0.05 * sums) + 1.5 * u[1:-9] * u[10:] + 0.1)
    assert y.max() < 1.5


def test_the_other_generators_follow_their_equations():
    y = datasets.mackey_glass(500)
    slope = 0.2 * y[1:-18] / (1 + y[1:-18] ** 10) - 0.1 * y[18:-1]
    np.testing.assert_allclose((y[19:] - y[17:-2]) / 2, slope, atol=3e-3)
    points = datasets.lorenz(500)
    x, y, z = points[1:-1].T
    slopes = np.column_stack([10 * (y - x), x * (28 - z) - y, x * y - 8 * z / 3])
    assert np.std((points[2:] - points[:-2]) / 0.04 - slopes) < 0.03 * slopes.std()
    X, y = datasets.polynomial(200, degree=3, delay=2)
    terms = np.hstack([X[2:] ** i * X[:-2] ** j for i in range(4) for j in range(4 - i)])
    coefficients = np.linalg.lstsq(terms, y[2:])[0]
    np.testing.assert_allclose(terms @ coefficients, y[2:], atol=1e-12)
    assert np.abs(coefficients).max() < 1
