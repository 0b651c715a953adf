"""The peer of gpu_speed: the same algorithm in an array library, on data of the same kind.

As ours does, it sums the Gram matrix of all rows, and then scores the penalties on a sample.

Usage: gpu_peer.py cupy|numpy ROWS NEURONS
"""

import importlib
import sys
import time
from typing import Any

import numpy as np

SCORED = 10_000
"""The rows whose leave-one-out errors choose the penalty, as in our fit of a long table."""


def friedman(rows: int, seed: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 32))
    y = (
        10 * np.sin(np.pi * X[:, 0] * X[:, 1])
        + 20 * (X[:, 2] - 0.5) ** 2
        + 10 * X[:, 3]
        + 5 * X[:, 4]
    )
    return X, y + rng.normal(size=rows)


def neurons_like_ours(count: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    fan_in = np.where(
        rng.random(count) < 1 / 3, 32, np.exp(rng.uniform(np.log(0.6), np.log(32.5), count)).round()
    )
    W = rng.normal(size=(32, count)) * (rng.random((32, count)).argsort(axis=0) < fan_in)
    slopes = np.exp(rng.uniform(np.log(0.4), np.log(2.5), count))
    return W * slopes / np.linalg.norm(W, axis=0), slopes * rng.normal(size=count)


def gram(xp: Any, H: Any) -> Any:
    """By syrk, which NumPy picks by itself. CuPy's would copy C-ordered input."""
    if xp is np:
        return H.T @ H
    lower = xp.tril(importlib.import_module("cupy.cublas").syrk("N", H.T, lower=True))
    return lower + xp.tril(lower, -1).T


def fit_and_test(
    xp: Any, dtype: str, train: tuple[Any, Any], test: tuple[Any, Any], layer: tuple[Any, Any]
) -> tuple[float, float]:
    start = time.perf_counter()
    X, y, W, b = (xp.asarray(array).astype(dtype) for array in (*train, *layer))
    centre, scale, level = X.mean(axis=0), X.std(axis=0), y.mean()

    def hidden(rows: Any) -> Any:
        H = (rows - centre) / scale @ W
        H += b
        return xp.tanh(H, out=H)

    H = hidden(X)
    mean = H.mean(axis=0)
    H -= mean
    y -= level
    values, V = xp.linalg.eigh(gram(xp, H))
    penalties = xp.logspace(-2, 6, 25).astype(dtype)
    inverse = 1 / (xp.maximum(values, 0)[:, None] + penalties)
    amounts = (y @ H @ V)[:, None] * inverse
    Z = H[:SCORED] @ V
    residuals = y[:SCORED, None] - Z @ amounts
    errors = ((residuals / (1 - 1 / len(y) - Z**2 @ inverse)) ** 2).sum(axis=0)
    coefficients = V @ amounts[:, int(errors.argmin())]
    float(coefficients[0])  # waits for the device
    seconds = time.perf_counter() - start
    predicted = (hidden(xp.asarray(test[0]).astype(dtype)) - mean) @ coefficients + level
    return seconds, float(((predicted - xp.asarray(test[1])) ** 2).mean())


def main(library: str, rows: str, neurons: str) -> None:
    xp = importlib.import_module(library)
    problem = friedman(int(rows), 1), friedman(20000, 2), neurons_like_ours(int(neurons))
    for dtype in ("float32", "float64"):
        if xp is not np:
            xp.get_default_memory_pool().free_all_blocks()
        seconds, error = min(fit_and_test(xp, dtype, *problem) for _ in range(2))
        print(f"{library} {dtype} {seconds:8.3f} s   test MSE {error:.5f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
