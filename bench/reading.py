"""The time to read 200 MB of numeric CSV, beside pandas. Usage: reading.py COMMAND"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import duration, print_header, print_row, race

SIZE = 200_000_000


def write(path: Path, form: str) -> None:
    rows = np.random.default_rng(0).normal(size=(20_000, 20)) * 10.0 ** (np.arange(20) % 4)
    block = "".join(",".join(form % value for value in row) + "\n" for row in rows)
    with path.open("w") as file:
        file.write(",".join(f"x{col}" for col in range(20)) + "\n")
        for _ in range(SIZE // len(block) + 1):
            file.write(block)


def inspect(command: str, path: Path, threads: int) -> Any:
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    return json.loads(
        subprocess.check_output([command, "inspect", path, "--json"], env=environment)
    )


def by_pandas(path: Path, engine: str, threads: int) -> Any:
    with contextlib.suppress(pd.errors.OptionError):  # older versions have only one thread
        pd.set_option("mode.max_threads", threads)
    return pd.read_csv(path, engine=engine)


def compare(command: str, path: Path, title: str) -> None:
    cores = len(os.sched_getaffinity(0))
    timings = race(
        {
            "one": lambda: inspect(command, path, 1),
            "all": lambda: inspect(command, path, cores),
            "c alone": lambda: by_pandas(path, "c", 1),
            "c": lambda: by_pandas(path, "c", cores),
            "pyarrow": lambda: by_pandas(path, "pyarrow", cores),
        },
        5,
        warm=4 * SIZE,
    )
    for ours, threads, engine in (
        ("one", 1, "c alone"),
        ("all", cores, "c"),
        ("all", cores, "pyarrow"),
    ):
        report, frame = timings[ours].result, timings[engine].result
        assert report["rows"] == len(frame)
        gap = np.abs(np.array([column["max"] for column in report["columns"]]) / frame.max() - 1)
        ratio = timings[engine].seconds / timings[ours].seconds
        print_row(
            title,
            str(threads),
            duration(timings[ours].seconds),
            f"`{engine.split()[0]}`",
            duration(timings[engine].seconds),
            f"{gap.max():.0e}",
            f"{ratio:.1f}×",
        )


def main() -> None:
    print_header(
        "Numbers", "Threads", "randlearn", "pandas' engine", "Time", "Difference", "Speed-up"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "numbers.csv"
        for title, form in (("6 digits", "%.6g"), ("17 digits", "%.17g")):
            write(path, form)
            compare(sys.argv[1], path, title)


if __name__ == "__main__":
    main()
