"""Times of the reservoirs beside reservoirpy, rclib and Brian2, and the memory of a long fit."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from typing import Any

import brian_liquid
import numpy as np
import scipy.sparse
from harness import Array, duration, fastest, print_header, print_row, race, report, start_report
from randlearn import ESNRegressor, LSMRegressor, datasets
from reservoirpy.nodes import Reservoir, Ridge

SIZES = (100, 500, 2000)
FIXED: dict[str, Any] = {
    "spectral_radius": 0.9,
    "leak": 0.5,
    "input_scale": 0.1,
    "bias_scale": 0.3,
    "alpha": 1e-6,
    "washout": 100,
}


def peer_of(weights: dict[str, Array], dense: bool) -> Any:
    W = weights["recurrent_weights"]
    sparse = weights["sparse"]
    return Reservoir(
        W=W if dense else sparse,
        Win=weights["input_weights"],
        bias=weights["biases"][0],
        lr=0.5,
        dtype=W.dtype,
    )


def states(units: int, count: int, steps: int, precision: str) -> None:
    X, y = datasets.narma10(count * steps)
    X = X.astype(precision)
    model = ESNRegressor(units, scaling=None, precision=precision, **FIXED).fit(X[:500], y[:500])
    weights = {name: value.astype(precision) for name, value in model.reservoir_weights_.items()}
    weights["sparse"] = scipy.sparse.csr_array(weights["recurrent_weights"])
    batch = X if count == 1 else list(X.reshape(count, steps, 1))
    runners: dict[str, Any] = {"ours": lambda: model.features(batch)}
    for dense in (False, True) if units <= 100 else (False,):
        for workers in (1, os.cpu_count()) if count > 1 else (1,):
            runners[f"peer {dense} {workers}"] = lambda d=dense, w=workers: peer_of(weights, d).run(
                batch, workers=w
            )
    runners["fill"] = lambda: np.ones((len(X), units), dtype=precision)
    timings = race(runners, 3, warm=3 * X.nbytes * units)
    ours, peer = timings["ours"], fastest(timings, "peer")
    gap = np.abs(np.asarray(ours.result) - np.asarray(peer.result)).max()
    print_row(
        f"States, {units} units, {count} × {steps} steps, {precision}",
        duration(ours.seconds),
        duration(peer.seconds),
        duration(timings["fill"].seconds),
        f"{gap:.0e}",
        f"{peer.seconds / ours.seconds:.1f}×",
    )


def by_reservoirpy(units: int, X: Array, y: Array, X_test: Array, solver: str) -> Array:
    reservoir = Reservoir(
        units,
        lr=0.5,
        sr=0.9,
        input_scaling=0.1,
        input_connectivity=1,
        rc_connectivity=10 / units,
        bias=np.random.default_rng(0).uniform(-0.3, 0.3, units),
        seed=0,
    )
    readout = Ridge(1e-6, solver=solver).fit(reservoir.run(X)[100:], y[100:, None])
    return np.ravel(readout.run(reservoir.run(X_test)))


def by_rclib(units: int, X: Array, y: Array, X_test: Array, solver: str) -> Array:
    import rclib

    model = rclib.ESN()
    model.add_reservoir(
        rclib.reservoirs.RandomSparse(units, 0.9, 10 / units, 0.5, 0.1, include_bias=True)
    )
    model.set_readout(rclib.readouts.Ridge(1e-6, include_bias=True, solver=solver))
    model.fit(X, y[:, None], washout_len=100)
    return np.ravel(model.predict(X_test))


def fit_and_predict(units: int) -> None:
    X, y = datasets.narma10(40000)
    X = (X - X.mean()) / X.std()
    data = X[:20000], y[:20000], X[20000:]
    runners: dict[str, Any] = {
        "ours": lambda: ESNRegressor(units, **FIXED).fit(*data[:2]).predict(data[2])
    }
    for solver in ("normal", "cholesky"):
        runners[f"reservoirpy {solver}"] = lambda s=solver: by_reservoirpy(units, *data, s)
    if importlib.util.find_spec("rclib"):
        runners["rclib"] = lambda: by_rclib(units, *data, "cholesky")
    timings = race(runners, 3 if units < 2000 else 1)

    def measured(prefix: str) -> tuple[float, float]:
        timing = fastest(timings, prefix)
        return timing.seconds, np.mean((timing.result - y[20000:])[100:] ** 2) / y.var()

    work = f"Fit and predict, {units} units"
    report(work, measured("ours"), "reservoirpy", measured("reservoirpy"))
    if "rclib" in runners:
        report(work, measured("ours"), "rclib", measured("rclib"))


def liquid() -> None:
    """Brian2 runs as a stand-alone C++ program, by its own clock for the simulation alone."""
    import brian2

    counts = (np.random.default_rng(0).random((10000, 4)) < 0.02).astype(float)
    model = LSMRegressor(1000, encoding="spikes", input_scale=1, alpha=1).fit(
        counts[:200], np.arange(200.0)
    )
    with tempfile.TemporaryDirectory() as folder:
        brian2.set_device("cpp_standalone", directory=folder)
        network, monitor = brian_liquid.build(model, counts)
        network.run(len(counts) * brian2.ms)
        seconds = []
        for _ in range(3):
            brian2.device.run(with_output=False)
            seconds.append(brian2.device._last_run_time)
        spikes = int(monitor.num_spikes)
    ours = race({"ours": lambda: model.spikes(counts)}, 3)["ours"]
    print_header("Work", "randlearn", "Spikes", "Brian2", "Spikes", "Speed-up")
    ratio = np.median(seconds) / ours.seconds
    print_row(
        "A liquid of 1000 neurons for 10 s",
        duration(ours.seconds),
        str(len(ours.result[0])),
        duration(np.median(seconds)),
        str(spikes),
        f"{ratio:.1f}×",
    )


MEMORY = """
import re, sys, time, randlearn
def megabytes(name):
    return int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1e3
X, y = randlearn.datasets.narma10(int(sys.argv[1]))
model = randlearn.ESNRegressor(200)
open("/proc/self/clear_refs", "w").write("5")
before, start = megabytes("VmRSS"), time.perf_counter()
model.fit(X, y)
print(megabytes("VmHWM") - before, time.perf_counter() - start)
"""


def memory() -> None:
    print_header("Steps of a tuned fit, 200 units", "Peak memory beyond the input", "Time")
    for steps in (100_000, 1_000_000):
        printed = subprocess.check_output([sys.executable, "-c", MEMORY, str(steps)])
        megabytes, seconds = map(float, printed.split())
        print_row(f"{steps:,}", f"{megabytes:.0f} MB", duration(seconds))


def main() -> None:
    print_header("Work", "randlearn", "reservoirpy", "`np.ones`", "Difference", "Speed-up")
    for count, steps in ((1, 20000), (64, 300)):
        for units in SIZES:
            for precision in ("float64", "float32"):
                states(units, count, steps, precision)
    start_report("NMSE")
    for units in SIZES:
        fit_and_predict(units)
    liquid()
    memory()


if __name__ == "__main__":
    main()
