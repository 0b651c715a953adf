import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from randlearn import randomized_svd


def with_values(values, rows, cols):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(n, len(values))))[0] for n in (rows, cols))
    return (left * values) @ right.T


@settings(max_examples=200)
@given(
    st.integers(1, 60),
    st.integers(1, 60),
    st.integers(0, 12),
    st.integers(0, 9),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([np.array, scipy.sparse.csr_array]),
    st.sampled_from([1e-15, 1.0, 1e15]),
)
def test_a_matrix_of_low_rank_is_recovered(rows, cols, rank, spare, dtype, form, scale):
    rank = min(rank, rows, cols)
    A = (scale * with_values(0.5 ** np.arange(rank), rows, cols)).astype(dtype)
    asked = min(max(rank + spare, 1), rows, cols)
    U, s, Vt = randomized_svd(form(A), asked)
    tolerance = 1e-4 if dtype == np.float32 else 1e-9
    np.testing.assert_allclose((U * s) @ Vt / scale, A / scale, atol=tolerance)
    np.testing.assert_allclose(s / scale, np.linalg.svd(A / scale)[1][:asked], atol=tolerance)
    for vectors in (U.T, Vt):
        np.testing.assert_allclose(vectors @ vectors.T, np.eye(asked), atol=tolerance)


def test_iterations_approach_the_best_error():
    values = np.arange(1, 301) ** -0.5
    A = with_values(values, 800, 300)
    results = (randomized_svd(A, 20, power_iterations=n) for n in (0, 1, 3))
    errors = [np.linalg.norm(A - (U * s) @ Vt, 2) / values[20] for U, s, Vt in results]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1.001


@pytest.mark.parametrize("values", [0.8 ** np.arange(200), np.arange(1, 201) ** -1.0])
@pytest.mark.parametrize("tolerance", [2, 0.3, 0.02, 1e-9])
@pytest.mark.parametrize("shape", [(500, 200), (200, 500)])
def test_a_tolerance_is_met_with_few_spare_values(values, tolerance, shape):
    A = with_values(values, *shape)
    U, s, Vt = randomized_svd(A, tolerance=tolerance)
    assert np.linalg.norm(A - (U * s) @ Vt, 2) <= tolerance
    assert len(s) <= max(1, np.sum(values > 0.7 * tolerance))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either `n_components` or `tolerance`"),
        ({"n_components": 6}, "a matrix of 9 x 5 has only 5 singular values"),
        ({"tolerance": 1e-20}, "rounding leaves about"),
    ],
)
def test_impossible_requests(options, message):
    with pytest.raises(ValueError, match=message):
        randomized_svd(np.ones((9, 5)), **options)
