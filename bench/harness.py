"""Data, timing and tables for the benchmarks."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]

# A child starts with the peak of its parent, so a small one stands in between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Split:
    """Standardised on the training rows."""

    X: Array
    y: Array
    X_test: Array
    y_test: Array

    def error(self, predicted: Array) -> float:
        return float(np.mean((predicted.ravel() - self.y_test) ** 2))


def split(table: Array, train: int, seed: int = 0) -> Split:
    """The target is the last column."""
    rows = np.random.default_rng(seed).permutation(table)
    rows = (rows - rows[:train].mean(axis=0)) / rows[:train].std(axis=0)
    X, y = np.ascontiguousarray(rows[:, :-1]), rows[:, -1].copy()
    return Split(X[:train], y[:train], X[train:], y[train:])


def data_file(name: str) -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    path = Path(os.environ.get("RANDLEARN_DATA", default)) / name
    if not path.exists():
        sys.exit(f"{path} is missing; set RANDLEARN_DATA to the folder that holds {name}")
    return path


def california() -> Split:
    path = data_file("regression/california_housing.csv")
    return split(np.loadtxt(path, delimiter=",", skiprows=1), 8000)


def friedman(rows: int, inputs: int, noise: float = 1) -> Split:
    from sklearn.datasets import make_friedman1

    return split(
        np.column_stack(make_friedman1(rows + 10000, inputs, noise=noise, random_state=0)), rows
    )


@dataclass
class Timing:
    seconds: float
    result: Any


def race(runners: Mapping[str, Callable[[], Any]], rounds: int, warm: int = 0) -> dict[str, Timing]:
    """Median times. The runners take turns, so that a slow spell of the machine hits them all.

    Before each turn, `warm` bytes are touched and freed. A virtual machine may hand idle memory
    back to its host, and the next use of it then takes over ten times as long.
    """
    times: dict[str, list[float]] = {name: [] for name in runners}
    results: dict[str, Any] = {}
    for _ in range(rounds):
        for name, run in runners.items():
            time.sleep(0.25)  # until the last runner's BLAS threads stop spinning
            results.pop(name, None)
            np.ones(warm, dtype=np.uint8)
            start = time.perf_counter()
            results[name] = run()
            times[name].append(time.perf_counter() - start)
    return {name: Timing(statistics.median(times[name]), results[name]) for name in runners}


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))


def start_report(error: str) -> None:
    print_header("Work", "randlearn", error, "Peer", "Time", error, "Speed-up")


def fastest(timings: dict[str, Timing], prefix: str) -> Timing:
    entries = [timing for name, timing in timings.items() if name.startswith(prefix)]
    return min(entries, key=lambda timing: timing.seconds)


def report(
    work: str, ours: tuple[float, float], peer: str, theirs: tuple[float, float | None]
) -> None:
    """`ours` and `theirs` are seconds and test errors."""
    ratio = theirs[0] / ours[0]
    print_row(
        work,
        duration(ours[0]),
        f"{ours[1]:.4f}",
        peer,
        duration(theirs[0]),
        "" if theirs[1] is None else f"{theirs[1]:.4f}",
        f"{ratio:.2f}×",
    )


def shuffled(name: str, seed: int, folder: str = "regression") -> Any:
    return pd.read_csv(data_file(f"{folder}/{name}.csv")).sample(frac=1, random_state=seed)


def trial(model: Any, table: Any, train: int) -> tuple[float, float]:
    """The fit's seconds, and the test MSE over the variance of the training targets."""
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    start = time.perf_counter()
    model.fit(X[:train], y[:train])
    seconds = time.perf_counter() - start
    return seconds, np.mean((model.predict(X[train:]) - y[train:]) ** 2) / y[:train].var(ddof=0)
