import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from randlearn import (
    ELMSVR,
    ELMRegressor,
    EnsembleELMRegressor,
    GrowingELMRegressor,
    PrunedELMRegressor,
)
from sklearn.datasets import dump_svmlight_file


def sparse_problem(rows=400, cols=30, density=0.1):
    rng = np.random.default_rng(0)
    X = scipy.sparse.random(
        rows, cols, density, "csr", random_state=0, data_rvs=rng.standard_normal
    )
    return X, np.tanh(X @ rng.normal(size=cols)) + 0.1 * rng.normal(size=rows)


@pytest.mark.filterwarnings("ignore::randlearn.FitWarning")
@pytest.mark.parametrize(
    "model",
    [
        ELMRegressor(300, activation="tanh+rbf+cos+linear"),
        ELMRegressor(50, scaling=None, plasticity=0.3),
        ELMRegressor(50, sample_rows=100),
        EnsembleELMRegressor(3, n_neurons=50),
        PrunedELMRegressor(50),
        GrowingELMRegressor(50),
        ELMSVR(50),
    ],
)
def test_the_model_is_that_of_the_dense_rows(model):
    X, y = sparse_problem()
    dense = model.fit(X.toarray(), y).predict(X.toarray())
    np.testing.assert_allclose(model.predict(X), dense, atol=1e-9)
    np.testing.assert_allclose(model.fit(X, y).predict(X), dense, atol=1e-5)


def test_gaps_disorder_and_float32():
    X, y = sparse_problem()
    X.data[::50] = np.nan
    dense = ELMRegressor(50).fit(X.toarray(), y)
    twice = np.repeat(np.arange(X.nnz), 2)
    halves = scipy.sparse.csr_array((X.data[twice] / 2, X.indices[twice], 2 * X.indptr), X.shape)
    for same in (halves, X.astype(np.float32), X.tocoo()):
        model = ELMRegressor(50).fit(same, y)
        np.testing.assert_allclose(model.features(same), dense.features(X.toarray()), atol=1e-5)
        np.testing.assert_allclose(
            model.predict_interval(same), dense.predict_interval(X), atol=1e-3
        )


def test_chunks_and_bad_entries():
    X, y = sparse_problem()
    model = ELMRegressor(30).partial_fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
    np.testing.assert_array_equal(model.predict(X), ELMRegressor(30).fit(X, y).predict(X))
    X = X.tolil()
    X[7, 3] = np.inf
    with pytest.raises(ValueError, match="row 7, column 3: the value is infinite"):
        model.fit(X, y)


def test_a_table_of_16_gigabytes_when_dense_takes_under_one():
    program = """
import resource, numpy as np, scipy.sparse, randlearn
rng = np.random.default_rng(0)
rows, cols = 40_000, 50_000
entries = np.ones(10 * rows), rng.integers(cols, size=10 * rows), np.arange(rows + 1) * 10
X = scipy.sparse.csr_array(entries, (rows, cols))
model = randlearn.ELMRegressor(50, alpha=1.0).fit(X, rng.normal(size=rows))
assert np.isfinite(model.predict(X)).all()
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 1e6


def test_a_wide_libsvm_file_stays_sparse(cli):
    X, y = sparse_problem(600, 800, 0.02)
    dump_svmlight_file(X, y, str(cli.folder / "data.svm"), zero_based=False)
    cli("fit data.svm --method elm --neurons 40 --alpha 1 --precision float64 -o model")
    predicted = np.array(cli("predict model data.svm").stdout.split()[1:], dtype=float)
    expected = ELMRegressor(40, alpha=1.0, precision="float64").fit(X, y).predict(X)
    np.testing.assert_allclose(predicted, expected, atol=1e-8)
