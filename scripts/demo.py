"""Trains on three quarters of a table with the command, and tests on the rest.

Usage: demo.py COMMAND [DATA [TARGET [FLAG...]]]

The flags say how the file is read, as --sheet and --missing do, or are --ignore or --categorical.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from randlearn._launch import converter_command

Rows = list[list[Any]]

LAYOUT = ("--sheet", "--format", "--charset", "--delimiter", "--header", "--skip")
"""These concern the user's file, and not the CSV files that are made of it."""
MEANING = ("--decimal", "--date-order", "--missing", "--multiply")
"""These concern the cells, which those files have as the user wrote them."""


def run_text(*words: str | Path, quiet: bool = False) -> str:
    """A quiet command shows its messages only if it fails."""
    errors = subprocess.PIPE if quiet else None
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=errors, text=True, check=False)
    if done.returncode != 0:
        sys.stderr.write(done.stderr or "")
        sys.exit(done.returncode)
    return done.stdout


def run(*words: str | Path, quiet: bool = False) -> dict[str, Any]:
    return dict(json.loads(run_text(*words, "--json", quiet=quiet)))


def write(path: Path, rows: Rows) -> Path:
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


def taken_out(names: tuple[str, ...], flags: list[str]) -> tuple[list[str], list[str]]:
    """The flags of these names, and the others."""
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    for name in names:
        parser.add_argument(name, dest=name, action="append", default=[])
    found, others = parser.parse_known_args(flags)
    return [f"{name}={value}" for name in names for value in vars(found)[name]], others


def as_plain_csv(command: str, model: Path, data: Path, flags: list[str]) -> tuple[Rows, list[str]]:
    """The header and the rows of any table, and the flags that keep its columns' meaning."""
    table = run(command, "inspect", data, *flags, quiet=True)
    columns = table["columns"]
    keep = [f"--keep={column['name']}" for column in columns]
    copy = model.with_name("copy.csv")
    run_text(command, "predict", model, data, *flags, *keep, "-o", copy, quiet=True)
    with copy.open(newline="", encoding="utf-8") as file:
        # The rows that are no data, such as totals, have come out empty.
        rows = [
            row[: len(columns)]
            for row in csv.reader(file)
            if any(map(str.strip, row[: len(columns)]))
        ]
    if table["decimal"] == "," and not any(flag.startswith("--decimal") for flag in flags):
        return rows, ["--decimal=comma"]
    declared = columns if table["format"] == "arff" else []
    return rows, [f"--categorical={c['name']}" for c in declared if c["type"] == "category"]


def demo(command: str, data: Path, target: str, flags: list[str], folder: Path) -> None:
    model = folder / "model.safetensors"
    layout, others = taken_out(LAYOUT, flags)
    cells, others = taken_out(MEANING, others)
    # A tiny fit to the file itself, so that any complaint names the user's own rows.
    quick = ("--method", "elm", "--neurons", "1", "--alpha", "1", "--loo-rows", "0", "-o", model)
    named = ["--target", target] if target else []
    first = run(command, "fit", data, *flags, *named, *quick)
    task, target = first["task"], ",".join(first["targets"])

    (header, *rows), types = as_plain_csv(command, model, data, layout + cells)
    random.Random(0).shuffle(rows)
    cut = len(rows) * 3 // 4
    train = write(folder / "train.csv", [header, *rows[:cut]])
    test = write(folder / "test.csv", [header, *rows[cut:]])
    options = ("--target", target, "--task", task, "-o", model)
    reading = ("--header=yes", "--all-rows", *cells)
    fit = run(command, "fit", train, *reading, *types, *others, *options)
    scores = run(command, "evaluate", model, test, *reading)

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


def main(command: str, data: str = "", target: str = "", *flags: str) -> None:
    if target and not data:
        sys.exit("give the file too: make demo DATA=file.csv TARGET=column")
    os.environ["RANDLEARN_CONVERTER"] = converter_command()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = Path(data) if data else digits(folder)
        demo(command, path, target if data else "digit", list(flags), folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
