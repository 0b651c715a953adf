"""Auto beside LightGBM, CatBoost and XGBoost on real tables, on two threads.

It prints its tables for docs/benchmarks.md, and draws its plot.
Usage: tables.py ROW_LATENCY PLOT [--quick] [TABLE...]; --quick leaves out all peers but LightGBM.
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from harness import duration, print_header, print_row, race
from randlearn import AutoClassifier, AutoRegressor
from real_tables import RealTable, manifest, real_table

THREADS = 2
LEAST_BUDGET = 0.1
LEAST_RATIO = 0.5  # since a peer that fails on one table must not decide a mean
QUICK_SECONDS = 1.5  # a fit under this is timed three times
LIGHTGBM, CATBOOST, XGBOOST, AUTO, EQUAL = "LightGBM", "CatBoost", "XGBoost", "Auto", "Auto 1×"
# The trees, their leaves and the rate of LightGBM's other sizes.
SIZES = {
    "LightGBM 25": (25, 31, 0.3),
    "LightGBM 400": (400, 31, 0.04),
    "LightGBM 1000": (1000, 63, 0.02),
}
BUDGETS = {EQUAL: 1, "Auto 10×": 10}
TASKS = {False: "Regression", True: "Classification"}

Contestant = tuple[str, Callable[[], Any], Any]


def peers(table: RealTable) -> Iterator[Contestant]:
    kind = "Classifier" if table.classes else "Regressor"
    trees = table.for_trees()
    plain = trees.set_axis([f"x{i}" for i in range(trees.shape[1])], axis=1)

    def lightgbm_of(count: int = 100, leaves: int = 31, rate: float = 0.1) -> Callable[[], Any]:
        return lambda: getattr(lightgbm, f"LGBM{kind}")(
            n_estimators=count, num_leaves=leaves, learning_rate=rate, n_jobs=THREADS, verbose=-1
        )

    yield LIGHTGBM, lightgbm_of(), plain
    if "--quick" in sys.argv:
        return
    import catboost
    import xgboost

    yield from ((name, lightgbm_of(*size), plain) for name, size in SIZES.items())
    named = list(trees.select_dtypes("category"))
    yield (
        XGBOOST,
        lambda: getattr(xgboost, f"XGB{kind}")(n_jobs=THREADS, enable_categorical=True),
        plain.apply(numbered),
    )
    yield (
        CATBOOST,
        lambda: getattr(catboost, f"CatBoost{kind}")(
            cat_features=[name for name in named if name not in table.texts],
            text_features=table.texts,
            thread_count=THREADS,
            verbose=0,
            allow_writing_files=False,
        ),
        trees.assign(**{name: trees[name].astype(object).fillna("").astype(str) for name in named}),
    )


def numbered(column: Any) -> Any:
    """XGBoost refuses some spellings of a category."""
    if column.dtype != "category":
        return column
    return column.cat.rename_categories(range(len(column.cat.categories)))


def autos(table: RealTable, seconds: float) -> Iterator[Contestant]:
    def auto_of(budget: float | None) -> Callable[[], Any]:
        return lambda: (AutoClassifier if table.classes else AutoRegressor)(budget, n_jobs=THREADS)

    yield AUTO, auto_of(None), table.X
    for name, factor in BUDGETS.items():
        yield name, auto_of(factor * max(seconds, LEAST_BUDGET)), table.X


def trial(table: RealTable, make: Callable[[], Any], X: Any) -> tuple[Any, dict[str, float]]:
    train, y, test = X[: table.train], table.y[: table.train], X[table.train :]
    fit = race({"": lambda: make().fit(train, y)}, 1)[""]
    if fit.seconds < QUICK_SECONDS:
        fit = race({"": lambda: make().fit(train, y)}, 3)[""]
    predicted = race({"": lambda: table.predict(fit.result, test)}, 3)[""]
    return fit.result, {
        "seconds": fit.seconds,
        "predicting": predicted.seconds,
        "error": table.error(predicted.result),
    }


def in_use(table: RealTable, model: Any) -> dict[str, float]:
    """What it takes to keep and to call the model, and how far its own claims hold."""
    X, y = table.X[table.train :], table.y[table.train :]
    with tempfile.TemporaryDirectory() as folder:
        saved, rows = Path(folder) / "model", Path(folder) / "rows.csv"
        model.save(saved)
        dates = X.select_dtypes("datetime")
        seconds = {name: (X[name] - pd.Timestamp(0)).dt.total_seconds() for name in dates}
        X.assign(**seconds)[:2000].to_csv(rows, index=False)
        found = {
            "bytes": float(saved.stat().st_size),
            "row": float(subprocess.check_output([sys.argv[1], saved, rows])),
        }
    if table.classes:
        return found | {"estimate": model.report_["loo_log_loss"]}
    lower, upper = model.predict_interval(X, 0.9)
    return found | {
        "estimate": model.loo_error_**0.5,
        "coverage": np.mean((lower <= y) & (y <= upper)),
    }


def measure(table: RealTable) -> Iterator[dict[str, Any]]:
    found = {name: trial(table, make, X)[1] for name, make, X in peers(table)}
    for name, make, X in autos(table, found[LIGHTGBM]["seconds"]):
        model, found[name] = trial(table, make, X)
        found[name] |= in_use(table, model) if name == AUTO else {"budget": model.time_budget}
    print(table.name, "is done", file=sys.stderr)
    for name, figures in found.items():
        yield {"classes": table.classes, "table": table.name, "model": name, **figures}


def mean_ratio(figure: Any, name: str, to: str = LIGHTGBM, least: float = 0) -> float:
    return float(np.exp(np.log((figure[name] / figure[to]).clip(lower=least)).mean()))


def print_errors(runs: Any) -> None:
    others = [name for name in (AUTO, EQUAL, CATBOOST, XGBOOST) if name in runs.error]
    print_header("Table", LIGHTGBM, *others)
    for classes, some in runs.groupby("classes"):
        errors, seconds = some.error, some.seconds
        for key, row in errors.iterrows():
            times = seconds.loc[key].map(duration)
            cells = (f"{row[name] / row[LIGHTGBM]:.3f}, {times[name]}" for name in others)
            print_row(key[1], f"{row[LIGHTGBM]:.4g}, {times[LIGHTGBM]}", *cells)
        for to in (name for name in (LIGHTGBM, CATBOOST) if name in errors):
            means = (
                f"**{mean_ratio(errors, name, to, LEAST_RATIO):.3f}, "
                f"{mean_ratio(seconds, name, to):.2g}×**"
                for name in (LIGHTGBM, *others)
            )
            print_row(f"**{TASKS[classes]}, over {to}**", *means)


def print_use(runs: Any) -> None:
    print()
    print_header("Table", "A batch", "One row", "File", "Estimate over test error", "Coverage")
    for key, row in runs.xs(AUTO, axis=1, level="model").iterrows():
        print_row(
            key[1],
            f"{row.predicting / runs.predicting[LIGHTGBM][key]:.2f}×",
            duration(row.row),
            f"{row.bytes / 1e6:.2f} MB",
            f"{row.estimate / row.error:.2f}",
            "" if key[0] else f"{row.coverage:.1%}",
        )
    print(
        f"\nA batch takes {mean_ratio(runs.predicting, AUTO):.2f} of LightGBM's time. The median "
        f"row takes {duration(runs.row[AUTO].median())}, and the median file "
        f"{runs.bytes[AUTO].median() / 1e6:.2f} MB. The longest fit took "
        f"{(runs.seconds / runs.budget).max().max():.2f} of its budget."
    )


def draw(runs: Any, path: str) -> None:
    import matplotlib.pyplot as plt

    lines = {
        ("Auto", "#c0392b"): {EQUAL: "budget 1×", AUTO: "default", "Auto 10×": "budget 10×"},
        (LIGHTGBM, "#2471a3"): {LIGHTGBM: "default"}
        | {name: f"{SIZES[name][0]} trees" for name in SIZES},
        (CATBOOST, "#b9770e"): {CATBOOST: "default"},
        (XGBOOST, "#1e8449"): {XGBOOST: "default"},
    }
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for panel, (classes, some) in zip(panels, runs.groupby("classes"), strict=False):
        for (label, colour), names in lines.items():
            points = sorted(
                (
                    mean_ratio(some.seconds, name),
                    mean_ratio(some.error, name, least=LEAST_RATIO),
                    note,
                )
                for name, note in names.items()
            )
            panel.plot(*list(zip(*points, strict=True))[:2], "o-", color=colour, label=label)
            for x, y, note in points:
                offset = (-42, -10) if note == "budget 1×" else (4, 5)
                panel.annotate(
                    note, (x, y), offset, textcoords="offset points", color=colour, size=8
                )
        panel.set(xscale="log", title=f"{TASKS[classes]}, {len(some)} tables")
        panel.set(xlabel="Fit time over that of LightGBM's default")
        panel.set(ylabel=f"{'Log loss' if classes else 'RMSE'} over that of LightGBM's default")
        panel.xaxis.set_major_formatter("{x:g}×")
        panel.margins(0.16)
        panel.grid(alpha=0.25)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
    )
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    warnings.simplefilter("ignore")
    names = [word for word in sys.argv[3:] if not word.startswith("--")] or list(manifest())
    found = pd.DataFrame([run for name in names for run in measure(real_table(name))])
    runs = found.pivot(index=["classes", "table"], columns="model")
    print_errors(runs)
    print_use(runs)
    if "--quick" not in sys.argv:
        draw(runs, sys.argv[2])


if __name__ == "__main__":
    main()
