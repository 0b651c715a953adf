"""Repeats both experiments of the Compressive ELM paper with `randlearn tradeoff`.

It writes each one's page, numbers and plots, and prints the tables of docs/benchmarks.md.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from harness import data_file, duration, print_header, print_row

COMMON = (
    "--neurons 2,5,10,20,50,100,200,300,500,700,1000 --weights ternary --scaling standard "
    "--time-limit 1e9"
)
VARIANTS = {
    "ELM": "--alpha 0",
    "OP-ELM": "--method op-elm --activation tanh",
    "TROP-ELM": "--method trop-elm --activation tanh",
    "TR-ELM": "--alpha loo",
    "BIP(0.2)": "--plasticity fixed",
    "BIP(rand)": "--plasticity random",
    "BIP(CV)": "--plasticity loo",
}
SKETCHES = (
    "--methods elm --sketches gaussian,fjlt,srht --sketch-sizes 50,100,200,400,600 "
    "--sketch-basis full --train-rows 8000"
)
PLOTS = ("training-time", "prediction-time", "neurons")


def experiment(name: str, flags: list[str], arguments: argparse.Namespace) -> Any:
    """The numbers of one sweep, on a table whose target has unit variance, as the paper's has."""
    table = pd.read_csv(data_file(f"regression/{name}.csv"))
    target = table.columns[-1]
    table[target] = (table[target] - table[target].mean()) / table[target].std()
    page, numbers = (arguments.output / f"{name}.{kind}" for kind in ("html", "csv"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"{name}.csv"
        table.to_csv(path, index=False)
        command = [arguments.randlearn, "tradeoff", path, "--target", target, *flags]
        command += [*COMMON.split(), "--repeats", arguments.repeats, "-o", page, "--csv", numbers]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    for plot, svg in zip(PLOTS, re.findall("<svg.*?</svg>", page.read_text(), re.S), strict=True):
        (arguments.output / f"{name}-{plot}.svg").write_text(svg + "\n")
    return pd.read_csv(numbers)


def summarise(numbers: Any) -> None:
    print()
    print_header(
        "Model",
        "MSE at 100",
        "MSE at 1000",
        "Its mean",
        "Fit",
        "Predict",
        "Kept",
        "Sizes on the front",
    )
    for name, rows in numbers.groupby("model", sort=False):
        small, large = (rows[rows.neurons == size] for size in (100, 1000))
        last = large.iloc[0]
        print_row(
            name,
            "".join(f"{error:.3f}" for error in small.test_error),
            f"{last.test_error:.3f}" if last.test_error < 10 else f"{last.test_error:.1e}",
            f"{last.test_error_mean:.3f}"
            if last.test_error_mean < 10
            else f"{last.test_error_mean:.1e}",
            duration(last.fit_seconds),
            duration(last.predict_seconds),
            f"{last.kept_neurons:.0f}",
            ", ".join(map(str, rows.neurons[rows.fit_seconds_front])),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("randlearn", help="the command")
    parser.add_argument("--repeats", default="10", help="random splits; the paper has 200")
    parser.add_argument("--output", type=Path, default=Path("build/paper"), help="a folder")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    variants = [f"--variant={name}: {flags}" for name, flags in VARIANTS.items()]
    summarise(experiment("abalone", variants, arguments))
    summarise(experiment("california_housing", SKETCHES.split(), arguments))
    print(f"\nThe pages, numbers and plots are in {arguments.output}.")


if __name__ == "__main__":
    main()
