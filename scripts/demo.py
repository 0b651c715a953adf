"""Trains on three quarters of a table with the command, and tests on the rest.

Usage: demo.py COMMAND [DATA TARGET]
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


def run(*words: str | Path) -> dict[str, Any]:
    done = subprocess.run([*words, "--json"], stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return dict(json.loads(done.stdout))


def write(path: Path, rows: list[list[Any]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def digits(folder: Path) -> Path:
    from sklearn.datasets import load_digits

    data = load_digits()
    rows = [
        [*pixels, f"digit {label}"] for pixels, label in zip(data.data, data.target, strict=True)
    ]
    return write(folder / "digits.csv", [[*data.feature_names, "digit"], *rows])


def demo(command: str, data: Path, target: str, folder: Path) -> None:
    model = folder / "model.safetensors"
    options = ("--target", target, "-o", model)
    # A tiny fit to the file itself, so that any complaint names the user's own lines.
    quick = ("--method", "elm", "--neurons", "1", "--alpha", "1")
    task = run(command, "fit", data, *options, *quick)["task"]

    with data.open(newline="", encoding="utf-8-sig") as file:
        header, *rows = (
            row for row in csv.reader(file, skipinitialspace=True) if any(map(str.strip, row))
        )
    random.Random(0).shuffle(rows)
    cut = len(rows) * 3 // 4
    train = write(folder / "train.csv", [header, *rows[:cut]])
    test = write(folder / "test.csv", [header, *rows[cut:]])
    fit = run(command, "fit", train, *options, "--task", task)
    scores = run(command, "evaluate", model, test)

    print(f"\n{data.name}: {task} of {target}; {cut} rows to train, {len(rows) - cut} to test")
    print(f"fit time             {fit['fit_seconds']:.3f} s ({fit['neurons']} neurons)")
    if task == "regression":
        print(f"estimated error      {fit['loo_rmse']:.4g} (RMSE)")
        print(f"test error           {scores['rmse']:.4g} (RMSE; R² {scores['r2']:.3f})")
    else:
        print(f"estimated error      {1 - fit['loo_accuracy']:.2%}")
        print(f"test error           {1 - scores['accuracy']:.2%}")


def main(command: str, data: str = "", target: str = "") -> None:
    if bool(data) != bool(target):
        sys.exit("give both: make demo DATA=file.csv TARGET=column")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        demo(command, Path(data) if data else digits(folder), target or "digit", folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
