"""Test problems, and independent solutions in NumPy."""

import numpy as np


def problem(rows=200, inputs=4, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, inputs))
    return X, np.sin(2 * X[:, 0]) + X[:, 0] * X[:, -1] + noise * rng.normal(size=rows)


def ridge(H, y, alpha, weights=None):
    """Coefficients and intercept. With no penalty, those of least norm."""
    weights = np.ones(len(H)) if weights is None else weights
    mean, level = np.average(H, 0, weights), np.average(y, 0, weights)
    root = np.sqrt(weights)
    A = np.vstack([(H - mean) * root[:, None], np.sqrt(alpha) * np.eye(H.shape[1])])
    b = np.concatenate([((y - level).T * root).T, np.zeros((H.shape[1], *y.shape[1:]))])
    coefficients = np.linalg.lstsq(A, b, rcond=None)[0]
    return coefficients, level - mean @ coefficients


def left_out_predictions(H, y, alpha, weights=None):
    """By one refit for each row."""
    weights = np.ones(len(H)) if weights is None else weights
    predictions = np.empty(y.shape)
    for row in range(len(H)):
        others = np.arange(len(H)) != row
        coefficients, intercept = ridge(H[others], y[others], alpha, weights[others])
        predictions[row] = H[row] @ coefficients + intercept
    return predictions


def mse(model, X, y):
    return np.mean((model.predict(X) - y) ** 2)


def positions_among(columns, candidates):
    """Where each column is among the candidates, in rising order."""
    return sorted(int(np.abs(candidates.T - column).max(1).argmin()) for column in columns.T)


def left_out_errors(H, y, alpha, weights=None):
    """By the leverages, for many rows."""
    weights = np.ones(len(H)) if weights is None else weights
    A = np.column_stack([H, np.ones(len(H))])
    penalty = np.diag([alpha] * H.shape[1] + [0])
    solved = np.linalg.solve(A.T * weights @ A + penalty, A.T)
    return (y - A @ (solved @ (weights * y))) / (1 - weights * np.sum(A * solved.T, axis=1))


def assert_ridge(model, X, y, weights=None, atol=1e-6):
    """The model's outputs are those of ridge regression on its own features."""
    H = model.features(X)
    coefficients, intercept = ridge(H, y, model.alpha_, weights)
    outputs = H @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(outputs, H @ coefficients + intercept, atol=atol)
