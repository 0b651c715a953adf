"""Errors of the reservoir models at their default options, as medians over seeds."""

import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import randlearn
from harness import Array, data_file, duration, print_header, print_row
from randlearn import ESNClassifier, ESNRegressor, datasets
from sklearn.model_selection import KFold, cross_val_predict

SEEDS = range(5)


def nmse(model: Any, X: Array, y: Array, train: int) -> float:
    predicted = model.fit(X[:train], y[:train]).predict(X)[train:]
    return float(np.mean((predicted - y[train:]) ** 2) / y[train:].var())


def narma(seed: int) -> float:
    model = ESNRegressor(400, washout=200, random_state=seed)
    return nmse(model, *datasets.narma10(7200, random_state=seed), 5200)


def laser(seed: int) -> float:
    series = pd.read_csv(data_file("series/santafe_laser.csv")).to_numpy(float)
    return nmse(ESNRegressor(400, random_state=seed), series[:-1], series[1:, 0], 5000)


def mackey_glass(seed: int) -> float:
    """Jaeger's protocol: 20 trials, each forced for 1000 steps and then free for 84."""
    series = datasets.mackey_glass(3000 + 20 * 1084, random_state=seed)
    squashed = np.tanh(series - 1)
    model = ESNRegressor(1000, feedback=True, random_state=seed).fit(None, squashed[:3000])
    trials = squashed[3000:].reshape(20, 1084)
    ends = np.array([model.predict(1084, teacher=trial[:1000])[-1] for trial in trials])
    errors = np.arctanh(ends) - np.arctanh(trials[:, -1])
    return float(np.sqrt(np.mean(errors**2)) / series.std())


def sequences(name: str) -> tuple[list[Array], Array]:
    groups = pd.read_csv(data_file(f"sequences/{name}.csv")).groupby("sequence")
    return [g.iloc[:, 1:-1].to_numpy() for _, g in groups], groups.first().iloc[:, -1].to_numpy()


def labelled(cls: Any, name: str) -> Callable[[int], float]:
    train, test = sequences(f"{name}_train"), sequences(f"{name}_test")
    return lambda seed: cls(random_state=seed).fit(*train).score(*test)


def polynomial(cls: Any, degree: int) -> Callable[[int], float]:
    def error(seed: int) -> float:
        X, y = datasets.polynomial(6000, degree=degree, random_state=seed)
        return nmse(cls(150, random_state=seed), X, y, 4000)

    return error


def skeleton(smiles: str) -> dict[str, Any]:
    """An alkane's carbons as a tree, with the first as its root."""
    root: dict[str, Any] = {"label": "C", "children": []}
    last, branches = root, []
    for symbol in smiles[1:]:
        if symbol == "(":
            branches.append(last)
        elif symbol == ")":
            last = branches.pop()
        else:
            last["children"].append({"label": "C", "children": []})
            last = last["children"][-1]
    return root


def alkanes(seed: int) -> float:
    table = pd.read_csv(data_file("trees/alkanes.csv"))
    trees, y = [skeleton(smiles) for smiles in table.smiles], table.boiling_point_c.to_numpy()
    folds = KFold(10, shuffle=True, random_state=seed)
    predicted = cross_val_predict(randlearn.TreeESNRegressor(random_state=seed), trees, y, cv=folds)
    return float(np.mean(np.abs(predicted - y)))


def inex(seed: int) -> float:
    def read(part: str) -> tuple[list[str], list[str]]:
        text = data_file(f"trees/inex05.{part}.elastic.tree").read_text()
        lines = [line.split(":") for line in text.splitlines()]
        return [tree for _, tree in lines], [label for label, _ in lines]

    return float(
        randlearn.TreeESNClassifier(random_state=seed).fit(*read("train")).score(*read("test"))
    )


def show(task: str, measure: Callable[[int], float], goal: str = "") -> None:
    if not all(word in task for word in sys.argv[1:]):
        return
    start = time.perf_counter()
    results = [measure(seed) for seed in SEEDS]
    print_row(
        task,
        f"{statistics.median(results):.3g}",
        f"{min(results):.3g} to {max(results):.3g}",
        duration((time.perf_counter() - start) / len(results)),
        goal,
    )


def main() -> None:
    warnings.simplefilter("ignore", randlearn.FitWarning)
    print_header("Task", "Median", "Range", "Time a seed", "Goal")
    show("NARMA-10, 400 units, NMSE", narma, "≤ 0.01")
    show("Santa Fe laser, 400 units, NMSE", laser, "≤ 0.005")
    show("Mackey-Glass 17, 1000 units, NRMSE at step 84", mackey_glass, "≤ 0.00028")
    vowels = "japanese_vowels"
    show("Japanese Vowels, ESN, accuracy", labelled(ESNClassifier, vowels), "≥ 0.985")
    show("Japanese Vowels, LSM, accuracy", labelled(randlearn.LSMClassifier, vowels), "≥ 0.9")
    show("ECG200, ESN, accuracy", labelled(ESNClassifier, "ecg200"))
    for degree in (5, 7, 9):
        task = f"Polynomial of degree {degree}, 150 units"
        show(f"{task}, ESN, NMSE", polynomial(ESNRegressor, degree))
        show(f"{task}, R2SP, NMSE", polynomial(randlearn.R2SPRegressor, degree), "≤ the ESN's")
    show("Alkanes, 10 folds, MAE in °C", alkanes, "≤ 3.5")
    show("INEX 2005, accuracy", inex, "≥ 0.9")


if __name__ == "__main__":
    main()
