"""Convolutions beside aeon's MiniRocket and MultiRocket-Hydra, on two threads.

It prints its tables for docs/benchmarks.md. The peers need the packages aeon and torch.
Usage: series.py BUILD [PART...], where BUILD is a build's folder and a part is sets or large.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import MEASURE, Array, data_file, duration, print_header, print_row, race
from randlearn import ConvolutionClassifier

THREADS = 2
SEEDS = 3
SIZES = {"2,500 features": 2500, "Default": 10_000, "30,000 features": 30_000}
MINI, HYDRA = "MiniRocket", "MultiRocket-Hydra"

Cases = tuple[list[Array], Array]


def read(name: str, form: str, part: str) -> Cases:
    """Each case as (channels, steps), without its padding."""
    with gzip.open(data_file(f"cases/{name}_{part}.{form}.gz"), "rt") as file:
        lines = [line.strip() for line in file if line.strip() and line[0] not in "#%@"]
    cases, labels = [], []
    for line in lines:
        if form == "tsv":
            label, *channels = line.replace("\t", ",").split(",", 1)
        else:
            values, label = line.rsplit(":" if form == "ts" else ",", 1)
            channels = values.strip("'").replace("\\n", ":").split(":")
        case = np.array([channel.split(",") for channel in channels], dtype=float)
        cases.append(case[:, : np.flatnonzero(~np.isnan(case).all(axis=0))[-1] + 1])
        labels.append(label)
    return cases, np.array(labels)


def padded(cases: list[Array], steps: int) -> Array:
    """The peers take only one length."""
    return np.array([np.pad(case, ((0, 0), (0, steps - case.shape[1]))) for case in cases])


def contestants() -> dict[str, Callable[..., Any]]:
    import torch
    from aeon.classification import convolution_based as peers

    torch.set_num_threads(THREADS)
    return {
        **{name: partial(ConvolutionClassifier, SIZES[name], n_jobs=THREADS) for name in SIZES},
        MINI: partial(peers.MiniRocketClassifier, n_jobs=THREADS),
        HYDRA: partial(peers.MultiRocketHydraClassifier, n_jobs=THREADS),
    }


def accuracy(
    make: Callable[..., Any], seed: int, X: Any, y: Array, test: Any, labels: Array
) -> Any:
    return np.mean(make(random_state=seed).fit(X, y).predict(test) == labels)


def measure(name: str, form: str) -> list[dict[str, Any]]:
    (train, y), (test, labels) = read(name, form, "TRAIN"), read(name, form, "TEST")
    lengths = {case.shape[1] for case in train + test}
    arrays = padded(train, max(lengths)), padded(test, max(lengths))
    found = []
    for model, make in contestants().items():
        X, X_test = (train, test) if len(lengths) > 1 and model in SIZES else arrays
        some = np.unique(y, return_index=True)[1].repeat(2)
        accuracy(make, 0, arrays[0][some], y[some], arrays[1][:2], labels[:2])  # which compiles it
        for seed in range(1 if model == HYDRA else SEEDS):
            timing = race({"": partial(accuracy, make, seed, X, y, X_test, labels)}, 1)[""]
            found.append(
                {"set": name, "model": model, "accuracy": timing.result, "time": timing.seconds}
            )
    return found


def sets() -> None:
    manifest = json.loads(data_file("cases/manifest.json").read_text())
    runs = pd.DataFrame(
        [run for name in manifest for run in measure(name, manifest[name]["format"])]
    )
    grouped = runs.groupby(["set", "model"])
    shares, times = grouped.accuracy.mean().unstack(), grouped.time.median().unstack()
    names = *SIZES, MINI, HYDRA
    print_header("Set", *names)
    for name, row in shares.iterrows():
        print_row(name, *(f"{row[one]:.1%}, {duration(times[one][name])}" for one in names))
    speeds = np.exp(np.log(times.rdiv(times[MINI], axis=0)).mean())
    print_row(
        "**Mean, and speed over MiniRocket's**",
        *(f"**{shares[one].mean():.2%}, {speeds[one]:.2g}×**" for one in names),
    )


def large(build: Path) -> None:
    """Waves of ten paces in noise."""
    random = np.random.default_rng(0)

    def waves(cases: int) -> tuple[Array, Array]:
        y = random.integers(10, size=cases)
        phases = np.outer(0.1 + 0.02 * y, np.arange(500)) + random.uniform(0, 7, (cases, 1))
        return (np.sin(phases) + 2 * random.normal(size=(cases, 500))).round(4), y

    with tempfile.TemporaryDirectory() as folder:
        ConvolutionClassifier().fit(*waves(200)).save(f"{folder}/model")
        seconds = float(subprocess.check_output([build / "bench/row_latency", f"{folder}/model"]))
        print(f"One case of 500 steps, of ten classes, takes {duration(seconds)} from C++.")
        for _ in range(20):
            X, y = waves(5000)
            pd.DataFrame(X, y).to_csv(f"{folder}/cases.tsv", sep="\t", header=False, mode="a")
        words = [f"{build}/randlearn", "fit", f"{folder}/cases.tsv", "--method", "convolution"]
        start = time.perf_counter()
        said = subprocess.check_output([sys.executable, "-c", MEASURE, *words], text=True)
        print(
            f"100,000 such cases from a file take {duration(time.perf_counter() - start)} and "
            f"{int(said.split()[-1]) * 1.024e-6:.2f} GB.\n{said}"
        )


def main() -> None:
    warnings.simplefilter("ignore")
    parts: dict[str, Callable[[], None]] = {
        "sets": sets,
        "large": partial(large, Path(sys.argv[1])),
    }
    for name in sys.argv[2:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
