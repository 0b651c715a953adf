"""Prints the table of projections and of the randomized SVD in docs/benchmarks.md."""

import functools
from typing import Any

import numpy as np
import randlearn
from harness import Array, fastest, race, report, start_report
from scipy.spatial.distance import pdist
from sklearn.random_projection import GaussianRandomProjection
from sklearn.utils.extmath import randomized_svd

RANK = 100


def projections() -> None:
    X = np.random.default_rng(0).standard_normal((10_000, 16_384), dtype=np.float32)
    before = pdist(X[:200], "sqeuclidean")
    models = {
        name: randlearn.RandomProjection(1024, method=name)
        for name in ("srht", "fjlt", "sparse-sign", "gaussian")
    }
    models["peer"] = GaussianRandomProjection(1024, random_state=0)
    timings = race({name: functools.partial(m.fit_transform, X) for name, m in models.items()}, 5)
    results = {
        name: (t.seconds, float(np.std(pdist(t.result[:200], "sqeuclidean") / before)))
        for name, t in timings.items()
    }
    peer = results.pop("peer")
    for name, ours in results.items():
        report(f"`{name}`, float32", ours, "`GaussianRandomProjection`", peer)


def decomposition(dtype: Any) -> None:
    """Singular values fall as 1 / √i, so slowly that the iterations matter."""
    rng = np.random.default_rng(0)
    values = 1 / np.sqrt(np.arange(1, 2001))
    left, right = (np.linalg.qr(rng.standard_normal((n, 2000)))[0] for n in (20_000, 2000))
    A = ((left * values) @ right).astype(dtype)

    def excess(svd: tuple[Array, Array, Array]) -> float:
        """By how many percent the Frobenius error exceeds the least possible."""
        U, s, Vt = (part.astype(np.float64) for part in svd)
        return float(100 * (np.linalg.norm(A - (U * s) @ Vt) / np.linalg.norm(values[RANK:]) - 1))

    for iterations in (7, 2):
        peers = {
            f"peer {normalizer}": functools.partial(
                randomized_svd,
                A,
                RANK,
                n_iter=iterations,
                power_iteration_normalizer=normalizer,
                random_state=0,
            )
            for normalizer in ("LU", "none")
        }
        errors = {name: excess(peer()) for name, peer in peers.items()}
        allowed = min(errors.values())
        ours = next(
            run
            for n in range(8)
            for run in [functools.partial(randlearn.randomized_svd, A, RANK, power_iterations=n)]
            if excess(run()) <= allowed
        )
        sound = {name: peer for name, peer in peers.items() if errors[name] < 1.1 * allowed}
        timings = race({"ours": ours, **sound}, rounds=5)
        theirs = fastest(timings, "peer")
        report(
            f"SVD, {np.dtype(dtype)}, `power_iterations={ours.keywords['power_iterations']}`",
            (timings["ours"].seconds, excess(timings["ours"].result)),
            f"scikit-learn, `n_iter={iterations}`",
            (theirs.seconds, excess(theirs.result)),
        )


if __name__ == "__main__":
    print()
    start_report("Error")
    projections()
    decomposition(np.float64)
    decomposition(np.float32)
