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


def run(*words: str | Path, quiet: bool = False) -> dict[str, Any]:
    errors = subprocess.DEVNULL if quiet else None
    done = subprocess.run([*words, "--json"], stdout=subprocess.PIPE, stderr=errors, check=False)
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
    quick = ("--method", "elm", "--neurons", "1", "--alpha", "1", "--loo-rows", "0")
    task = run(command, "fit", data, *options, *quick)["task"]

    # Once the rows are shuffled, totals could no longer be told from data.
    no_data = set(run(command, "inspect", data, quiet=True)["left_out_lines"])
    with data.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(file, skipinitialspace=True)
        header, *rows = (
            row for row in reader if any(map(str.strip, row)) and reader.line_num not in no_data
        )
    random.Random(0).shuffle(rows)
    cut = len(rows) * 3 // 4
    train = write(folder / "train.csv", [header, *rows[:cut]])
    test = write(folder / "test.csv", [header, *rows[cut:]])
    fit = run(command, "fit", train, *options, "--task", task)
    scores = run(command, "evaluate", model, test)

    print(f"\n{data.name}: {task} of {target}; {cut} rows to train, {len(rows) - cut} to test")
    print(f"fit time             {fit['fit_seconds']:.3f} s ({fit['neurons']} neurons)")
    doubt = fit["standard_error"]
    if task == "regression":
        print(f"estimated error      {fit['loo_rmse']:.4g} ± {doubt:.2g} (RMSE)")
        print(f"test error           {scores['rmse']:.4g} (RMSE; R² {scores['r2']:.3f})")
        print(f"with no model        {scores['baseline_rmse']:.4g}")
    else:
        print(f"estimated error      {1 - fit['loo_accuracy']:.2%} ± {doubt:.2%}")
        print(f"test error           {1 - scores['accuracy']:.2%}")
        print(f"with no model        {1 - scores['baseline_accuracy']:.2%}")


def main(command: str, data: str = "", target: str = "") -> None:
    if bool(data) != bool(target):
        sys.exit("give both: make demo DATA=file.csv TARGET=column")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        demo(command, Path(data) if data else digits(folder), target or "digit", folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
