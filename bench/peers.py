"""The peers, each in its fastest setting, on the same encoded inputs and neurons as ours."""

import contextlib
import io
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hpelm
import numpy as np
import scipy.linalg
from harness import Array
from safetensors.numpy import load_file
from sklearn.linear_model import RidgeCV

Predictor = Callable[[Array], Array]

PENALTIES = np.logspace(-3, 3, 25, dtype=np.float32)


@dataclass
class Layer:
    weights: Array
    biases: Array

    @classmethod
    def of(cls, estimator: Any) -> "Layer":
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.safetensors"
            estimator.save(path)
            tensors = load_file(path)
        weights = np.ascontiguousarray(tensors["layer.weights"].T, dtype=np.float32)
        return cls(weights, tensors["layer.biases"][0].astype(np.float32))

    def __call__(self, X: Array) -> Array:
        H: Array = X @ self.weights
        H += self.biases
        np.tanh(H, out=H)
        return H


def ridge_cv(layer: Layer, X: Array, y: Array, mode: str) -> Predictor:
    ridge = RidgeCV(alphas=PENALTIES, gcv_mode=mode).fit(layer(X), y)
    return lambda rows: np.asarray(ridge.predict(layer(rows)))


def gram_script(layer: Layer, X: Array, y: Array) -> Predictor:
    """Exact leave-one-out for 25 penalties, from the eigenvectors of the Gram matrix."""
    H = layer(X)
    mean = H.mean(axis=0)
    H -= mean
    centred = y - y.mean()
    values, V = scipy.linalg.eigh(H.T @ H, driver="evd", overwrite_a=True, check_finite=False)
    Z = H @ V
    inverse = 1 / (np.maximum(values, 0)[:, None] + PENALTIES)
    amounts = (centred @ Z)[:, None] * inverse
    residuals = centred[:, None] - Z @ amounts
    Z *= Z
    errors = np.mean((residuals / (1 - 1 / len(y) - Z @ inverse)) ** 2, axis=0)
    coefficients = V @ amounts[:, errors.argmin()]
    return lambda rows: np.asarray((layer(rows) - mean) @ coefficients + y.mean())


def hpelm_fit(layer: Layer, X: Array, y: Array, penalty: float, batch: int) -> Predictor:
    with contextlib.redirect_stdout(io.StringIO()):
        model = hpelm.ELM(X.shape[1], 1, precision="single", norm=penalty, batch=batch)
        model.add_neurons(len(layer.biases), "tanh", layer.weights, layer.biases)
        model.train(X, y[:, None], "r")
    return lambda rows: np.asarray(model.predict(rows))


def bare_syrk(block: Array, rows: int) -> None:
    """The Gram product of `rows` rows, with nothing else: the block is used again and again."""
    total = np.zeros((block.shape[1], block.shape[1]), dtype=np.float32, order="F")
    for _ in range(rows // len(block)):
        scipy.linalg.blas.ssyrk(1.0, block.T, beta=1.0, c=total, overwrite_c=True)


def hpelm_prune(X: Array, y: Array, neurons: int, precision: str) -> Predictor:
    """With hpelm's own tanh neurons."""
    dtype = np.float32 if precision == "single" else np.float64
    with contextlib.redirect_stdout(io.StringIO()):
        model = hpelm.ELM(X.shape[1], 1, precision=precision)
        model.add_neurons(neurons, "tanh")
        model.train(X.astype(dtype), y[:, None].astype(dtype), "LOO", "OP", "r")
    return lambda rows: np.asarray(model.predict(rows.astype(dtype)))
