"""Prints the tables of pruned, growing and SVM readouts in docs/benchmarks.md."""

import functools
from typing import Any

import numpy as np
import pandas as pd
import peers
from harness import (
    Split,
    california,
    fastest,
    print_header,
    print_row,
    race,
    report,
    shuffled,
    start_report,
    trial,
)
from randlearn import ELMSVC, ELMRegressor, GrowingELMRegressor, PrunedELMRegressor
from sklearn.svm import SVC


def pruning(data: Split) -> None:
    timings = race(
        {
            "op": lambda: PrunedELMRegressor(300, alpha=0).fit(data.X, data.y),
            "trop": lambda: PrunedELMRegressor(300).fit(data.X, data.y),
            **{
                f"hpelm {precision}": functools.partial(
                    peers.hpelm_prune, data.X, data.y, 300, precision
                )
                for precision in ("single", "double")
            },
        },
        rounds=5,
    )
    peer = fastest(timings, "hpelm")
    for work, name in [("OP-ELM", "op"), ("TROP-ELM", "trop")]:
        report(
            f"{work}, 300 neurons",
            (timings[name].seconds, data.error(timings[name].result.predict(data.X_test))),
            "hpelm's OP-ELM",
            (peer.seconds, data.error(peer.result(data.X_test))),
        )


def growth(data: Split) -> None:
    penalties: dict[str, str | float] = {"tuned": "loo", "fixed": 1.0}
    for name, penalty in penalties.items():
        grown = GrowingELMRegressor(1000, group_size=50, stop="size", alpha=penalty)
        models = {"grown": grown, "once": ELMRegressor(1000, alpha=penalty)}
        fits = {key: functools.partial(model.fit, data.X, data.y) for key, model in models.items()}
        ours, theirs = (
            (timing.seconds, data.error(timing.result.predict(data.X_test)))
            for timing in race(fits, rounds=11).values()
        )
        report(f"EM-ELM to 1000 by 50s, penalty {name}", ours, "our ELM of 1000", theirs)


def margins() -> None:
    table = shuffled("adult", 0, "classification")
    X, y, train = table.iloc[:, :-1], table.iloc[:, -1], len(table) * 2 // 3
    numbers = X.select_dtypes("number")
    scaled = (numbers - numbers[:train].mean()) / numbers[:train].std()
    coded = np.hstack([scaled, pd.get_dummies(X.select_dtypes(exclude="number"))]).astype(float)
    timings = race(
        {
            "ours": lambda: ELMSVC().fit(X[:train], y[:train]),
            "peer": lambda: SVC(cache_size=4000).fit(coded[:train], y[:train]),
        },
        rounds=3,
    )
    ours, peer = timings.values()
    report(
        f"`ELMSVC`, adult, {train:,} rows",
        (ours.seconds, 1 - ours.result.score(X[train:], y[train:])),
        "`SVC`, RBF kernel",
        (peer.seconds, 1 - peer.result.score(coded[train:], y[train:])),
    )


def accuracy(data: Split) -> None:
    print_header("Model", "Data", "Figure", "Value", "Goal")
    penalties: dict[str, str | float] = {"OP-ELM": 0, "TROP-ELM": "loo"}
    for name, penalty in penalties.items():
        models: list[Any] = [
            PrunedELMRegressor(100, alpha=penalty, random_state=s) for s in range(10)
        ]
        errors = [trial(model, shuffled("abalone", s), 2784)[1] for s, model in enumerate(models)]
        figure = "Median test MSE of 10 splits"
        print_row(f"{name}, 100 neurons", "Abalone", figure, f"{np.median(errors):.3f}", "0.47")
    for name, count, goal in [("EM-ELM", 1, ""), ("EEM-ELM", 10, "Below EM-ELM's")]:
        model = GrowingELMRegressor(50, n_candidates=count, stop="size").fit(data.X, data.y)
        error = np.mean((model.predict(data.X) - data.y) ** 2)
        print_row(f"{name}, 50 neurons", "California", "Training MSE", f"{error:.3f}", goal)


if __name__ == "__main__":
    houses = california()
    print()
    start_report("Error")
    pruning(houses)
    growth(houses)
    margins()
    print()
    accuracy(houses)
