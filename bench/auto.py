"""Auto beside the peers at their defaults, on every table with one target.

It prints its tables for docs/benchmarks.md. Usage: auto.py [--quick] [TABLE...]; --quick leaves
out all peers but scikit-learn's boosting.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from harness import data_file, duration, print_header, print_row
from randlearn import AutoClassifier, AutoRegressor, ELMRegressor
from sklearn import ensemble, neural_network, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SPLITS = 3
BUDGETS = {"Auto 1×": 1, "Auto 10×": 10}
BOOSTING = "Boosting"


def tables() -> Iterator[tuple[Path, bool]]:
    """Each table's file, and whether its target is a class."""
    wanted = [word for word in sys.argv[1:] if not word.startswith("--")]
    for folder in ("regression", "classification"):
        for path in sorted(data_file(folder).glob("*.csv")):
            if path.stem != "energy_efficiency" and (not wanted or path.stem in wanted):
                yield path, folder == "classification"


def for_trees(X: Any) -> Any:
    """Dates as days, and other text as categories."""
    X = X.copy()
    for name in X.select_dtypes(exclude="number"):
        try:
            X[name] = (pd.to_datetime(X[name], format="mixed") - pd.Timestamp(0)).dt.days
        except ValueError:
            X[name] = X[name].astype("category")
    return X


def peers(classes: bool, X: Any) -> Iterator[tuple[str, Any, Any]]:
    kind = "Classifier" if classes else "Regressor"
    yield BOOSTING, getattr(ensemble, f"HistGradientBoosting{kind}")(), X
    if "--quick" in sys.argv:
        return
    renamed = X.set_axis([f"x{i}" for i in range(X.shape[1])], axis=1)
    yield "LightGBM", getattr(lightgbm, f"LGBM{kind}")(verbose=-1, n_jobs=-1), renamed
    dense = pd.get_dummies(X).to_numpy(float)
    yield "Forest", getattr(ensemble, f"RandomForest{kind}")(n_jobs=-1, random_state=0), dense
    for name, model in (
        ("MLP", getattr(neural_network, f"MLP{kind}")(random_state=0)),
        ("SVM", svm.SVC() if classes else svm.SVR()),
    ):
        scaled = make_pipeline(StandardScaler(), model)
        yield (
            name,
            scaled if classes else TransformedTargetRegressor(scaled, transformer=StandardScaler()),
            dense,
        )


def trial(model: Any, X: Any, y: Any, train: int, classes: bool) -> dict[str, float]:
    time.sleep(0.05)  # until the last model's threads stop spinning
    start = time.perf_counter()
    model.fit(X[:train], y[:train])
    found = {"seconds": time.perf_counter() - start}
    X, y = X[train:], y[train:]
    predicted = model.predict(X)
    found["error"] = np.mean(predicted != y) if classes else np.sqrt(np.mean((predicted - y) ** 2))
    if classes and hasattr(model, "predict_proba"):
        found["log loss"] = log_loss(y, model.predict_proba(X), labels=model.classes_)
    if hasattr(model, "recipe_"):
        found["estimate"] = 1 - model.loo_accuracy_ if classes else np.sqrt(model.loo_error_)
    if hasattr(model, "predict_interval") and len(y) >= 1000:
        lower, upper = model.predict_interval(X, 0.9)
        found["coverage"] = np.mean((lower <= y) & (y <= upper))
    return found


def measure(path: Path, classes: bool) -> Iterator[dict[str, Any]]:
    for split in range(SPLITS):
        table = pd.read_csv(path).sample(frac=1, random_state=split)
        X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
        train = min(8000, len(table) * 2 // 3)
        found = {
            name: trial(model, inputs, y, train, classes)
            for name, model, inputs in peers(classes, for_trees(X))
        }
        for name, factor in BUDGETS.items():
            budget = factor * found[BOOSTING]["seconds"]
            model = (AutoClassifier if classes else AutoRegressor)(budget, random_state=split)
            found[name] = trial(model, X, y, train, classes)
            found[name]["of budget"] = found[name]["seconds"] / budget
        if not classes:
            found["ELM"] = trial(ELMRegressor(random_state=split), X, y, train, classes)
        for name, figures in found.items():
            yield {"table": path.stem, "classes": classes, "model": name, **figures}


def print_errors(runs: Any) -> None:
    means = runs[runs.model != "ELM"].groupby(["classes", "table", "model"], sort=False).mean()
    errors, seconds = means.error.unstack(), means.seconds.unstack()
    ratios = errors.div(errors[BOOSTING], axis=0)
    others = [*BUDGETS, *(name for name in errors if name != BOOSTING and name not in BUDGETS)]
    print_header("Table", BOOSTING, *others)
    for key, row in ratios.iterrows():
        times = seconds.loc[key].map(duration)
        cells = (f"{row[name]:.2f}, {times[name]}" for name in others)
        print_row(key[1], f"{errors.loc[key, BOOSTING]:.4g}, {times[BOOSTING]}", *cells)
    for classes, rows in ratios.groupby("classes"):
        cells = (f"**{np.exp(np.log(rows[name]).mean()):.3f}**" for name in others)
        print_row("**Classification**" if classes else "**Regression**", "**1**", *cells)


def print_honesty(runs: Any) -> None:
    print()
    print_header(
        "Model",
        "Most of the budget",
        "Estimate from test error",
        "Its bias",
        "Coverage",
        "Log loss",
    )
    runs = runs.reindex(columns=[*{*runs, "coverage", "log loss"}])
    for name in (*BUDGETS, "ELM", BOOSTING):
        own = runs[runs.model == name]
        gaps, coverage = own.estimate / own.error - 1, own.groupby("table").coverage.mean()
        cells = [
            f"{own['of budget'].max():.2f}×",
            f"{gaps.abs().median():.1%}",
            f"{gaps.median():+.1%}",
            f"{coverage.min():.1%} to {coverage.max():.1%}",
            f"{own['log loss'].mean():.4f}",
        ]
        print_row(name, *("" if "nan" in cell else cell for cell in cells))


def main() -> None:
    warnings.simplefilter("ignore")
    ensemble.HistGradientBoostingRegressor(max_iter=2).fit(np.eye(30), np.arange(30))  # to warm up
    runs = pd.DataFrame([run for path, classes in tables() for run in measure(path, classes)])
    print_errors(runs)
    print_honesty(runs)


if __name__ == "__main__":
    main()
