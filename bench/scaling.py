"""Millions of rows of Friedman data with 16 inputs, beside a bare syrk.

Usage: scaling.py COMMAND [PART...], where a part is csv, flat, auto, exact, wide or dask. The files
take 4 GB in the temporary folder.
"""

import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import randlearn
from harness import MEASURE, Array, duration, print_header, print_row, race
from pyarrow import csv
from scipy.linalg import blas
from sklearn.datasets import make_friedman1

INPUTS = 16
TEST_ROWS = 200_000


def friedman(rows: int, seed: int = 0) -> tuple[Array, Array]:
    X, y = make_friedman1(rows, INPUTS, noise=1, random_state=seed)
    return X, y


def test_error(model: Any) -> float:
    X, y = friedman(TEST_ROWS, 1)
    return float(np.mean((model.predict(X) - y) ** 2))


def syrk(rows: int, neurons: int, precision: str) -> Callable[[], None]:
    """Over one block again and again, in the layout and of the size that are fastest."""
    precision = "float32" if precision == "int8" else precision
    multiply = blas.dsyrk if precision == "float64" else blas.ssyrk
    total = np.zeros((neurons, neurons), precision, order="F")

    def run(block: Array, transposed: bool, count: int) -> None:
        for start in range(0, count, block.size // neurons):
            rest = block[: count - start] if transposed else block[:, : count - start]
            multiply(1, rest, 1, total, trans=transposed, overwrite_c=True)

    ways = {}
    for size in (2048, 16384):
        block = np.random.default_rng(0).random((size, neurons)).astype(precision)
        ways[f"{size}"] = partial(run, block.T, False)
        ways[f"{size} transposed"] = partial(run, np.asfortranarray(block), True)
    trials = race({name: partial(way, 16384) for name, way in ways.items()}, 3)
    return partial(ways[min(trials, key=lambda name: trials[name].seconds)], rows)


def from_csv(command: str) -> None:
    print_header("Rows", "File", "Time", "For a million", "Memory", "Test MSE")
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder) / "data.csv", Path(folder) / "model"
        for rows in (1_000_000, 3_000_000, 10_000_000):
            generate = f"generate friedman --inputs {INPUTS} --rows {rows} -o"
            subprocess.run([command, *generate.split(), data], check=True)
            fit = [command, "fit", str(data), "--target=y", "--method=elm", "--neurons=500"]
            start = time.perf_counter()
            printed = subprocess.check_output(
                [sys.executable, "-c", MEASURE, *fit, "--json", "-o", model]
            ).splitlines()
            seconds = time.perf_counter() - start
            assert json.loads(printed[0])["rows"] == rows
            peak = int(printed[1]) * 1024 / 1e6
            loaded = randlearn.load(model)
            del loaded.feature_names_in_
            print_row(
                f"{rows:,}",
                f"{data.stat().st_size / 1e9:.2f} GB",
                duration(seconds),
                duration(seconds * 1e6 / rows),
                f"{peak:.0f} MB",
                f"{test_error(loaded):.4f}",
            )


def flat_memory(command: str) -> None:
    """The peak of each command that only reads its file."""
    jobs = ["predict model data -o out", "evaluate model data", "inspect data"]
    jobs.append("inspect model --data data")
    print_header("Rows", "File", *(f"`{job}`" for job in jobs))
    with tempfile.TemporaryDirectory() as folder:

        def peak(job: str) -> str:
            words = [sys.executable, "-c", MEASURE, str(Path(command).resolve()), *job.split()]
            return (
                f"{int(subprocess.check_output(words, cwd=folder).split()[-1]) * 1.024e-3:.0f} MB"
            )

        peak(f"generate friedman --inputs {INPUTS} --rows 20000 -o data")
        peak("fit data --target y --method elm --neurons 500 -o model")
        for rows in (500_000, 3_000_000):
            peak(f"generate friedman --inputs {INPUTS} --rows {rows} -o data")
            size = (Path(folder) / "data").stat().st_size
            print_row(f"{rows:,}", f"{size / 1e9:.2f} GB", *map(peak, jobs))


def auto(command: str) -> None:
    """A smooth target, and one with thresholds besides, for which the stages do the work."""

    def rows_of(count: int, seed: int, sharp: bool) -> tuple[Array, Array]:
        X, y = friedman(count, seed)
        return X, y + sharp * 4 * (np.floor(7 * X[:, 5]) % 2) * (X[:, 6] > 0.4) * X[:, 7]

    print_header("Data", "Rows", "Time", "Peak memory", "Test MSE", "Estimate")
    with tempfile.TemporaryDirectory() as folder:
        for sharp, count in itertools.product((False, True), (200_000, 2_000_000, 6_000_000)):
            table = np.column_stack(rows_of(count, 0, sharp)).round(6)
            names = [*(f"x{i}" for i in range(INPUTS)), "y"]
            csv.write_csv(pa.table(list(table.T), names), f"{folder}/data")
            words = [str(Path(command).resolve()), "fit", "data", "--target", "y", "-o", "model"]
            start = time.perf_counter()
            said = subprocess.check_output([sys.executable, "-c", MEASURE, *words], cwd=folder)
            seconds = time.perf_counter() - start
            model: Any = randlearn.load(f"{folder}/model")
            X, y = rows_of(TEST_ROWS, 1, sharp)
            error = np.mean((model.predict(pd.DataFrame(X, columns=names[:-1])) - y) ** 2)
            print_row(
                "With thresholds" if sharp else "Smooth",
                f"{count:,}",
                duration(seconds),
                f"{int(said.split()[-1]) * 1.024e-3:.0f} MB",
                f"{error:.4f}",
                f"{model.loo_error_:.4f}",
            )


def start_table() -> None:
    print_header("Rows × neurons", "Solver", "Time", "Test MSE", "Bare `syrk`", "Ratio")


def exact() -> None:
    X, y = friedman(1_000_000)
    model = randlearn.ELMRegressor(1000)
    precision = model.fit(X, y).report_["precision"]
    times = race({"ours": partial(model.fit, X, y), "syrk": syrk(len(X), 1000, precision)}, 5)
    ratio = times["ours"].seconds / times["syrk"].seconds
    start_table()
    print_row(
        "1,000,000 × 1000",
        f"{model.report_['solver']}, {precision}",
        duration(times["ours"].seconds),
        f"{test_error(model):.4f}",
        duration(times["syrk"].seconds),
        f"{ratio:.2f}× as long",
    )


def wide() -> None:
    X, y = friedman(500_000)
    whole, chosen = (randlearn.ELMRegressor(4000, solver=name) for name in ("exact", "auto"))
    times = race({"exact": partial(whole.fit, X, y)}, 1)
    times |= race({"syrk": syrk(len(X), 4000, whole.report_["precision"])}, 1)
    times |= race({"auto": partial(chosen.fit, X, y)}, 3)
    start_table()
    for name, model in (("exact", whole), ("auto", chosen)):
        gain = times["syrk"].seconds / times[name].seconds
        print_row(
            "500,000 × 4000",
            f"{model.report_['solver']}, {model.report_['precision']}",
            duration(times[name].seconds),
            f"{test_error(model):.4f}",
            duration(times["syrk"].seconds),
            f"{gain:.2f}× as fast",
        )


def with_dask() -> None:
    import dask
    import dask.array as da
    import randlearn.dask
    from distributed import Client, LocalCluster, WorkerPlugin

    rows, partitions = 1_000_000, 16

    class Scales(WorkerPlugin):  # type: ignore[misc]
        """Adds up the results that may have to travel."""

        def setup(self, worker: Any) -> None:
            self.worker, worker.made = worker, 0

        def transition(self, key: Any, start: str, finish: str, **more: Any) -> None:
            if (start, finish) == ("executing", "memory") and str(key).startswith("_"):
                value = self.worker.data[key]
                self.worker.made += len(getattr(value, "message", value))

    def partition(seed: int) -> Array:
        return np.column_stack(friedman(rows // partitions, seed + 2))

    shape = (rows // partitions, INPUTS + 1)
    parts = [da.from_delayed(dask.delayed(partition)(i), shape, float) for i in range(partitions)]
    table = da.concatenate(parts)
    whole = table.compute(scheduler="synchronous")

    def fit(client: Any, held: Any) -> Any:
        with client.as_current():
            return randlearn.dask.fit(randlearn.ELMRegressor(1000), held[:, :-1], held[:, -1])

    def cluster(workers: int) -> Any:
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        )

    with cluster(1) as small, cluster(2) as large, Client(small) as one, Client(large) as two:
        clients, rounds = {"1": one, "2": two}, 3
        for client in clients.values():
            client.register_plugin(Scales())
        runners = {name: partial(fit, one, one.persist(table)) for name, one in clients.items()}
        local = randlearn.ELMRegressor(1000, n_jobs=2)
        times = race(runners | {"local": partial(local.fit, whole[:, :-1], whole[:, -1])}, rounds)
        print_header("Workers", "Time", "Test MSE", "Results of all tasks", "Speed-up")
        for name, timing in times.items():
            made = (
                clients[name].run(lambda dask_worker: dask_worker.made) if name in clients else {}
            )
            gain = times["1"].seconds / timing.seconds
            print_row(
                name if made else "None: two threads of one process",
                duration(timing.seconds),
                f"{test_error(timing.result):.4f}",
                f"{sum(made.values()) / rounds / 1e6:.0f} MB" if made else "",
                f"{gain:.2f}×",
            )


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "csv": partial(from_csv, sys.argv[1]),
        "flat": partial(flat_memory, sys.argv[1]),
        "auto": partial(auto, sys.argv[1]),
        "exact": exact,
        "wide": wide,
        "dask": with_dask,
    }
    for name in sys.argv[2:] or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
