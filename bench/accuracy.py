"""Prints the tables of sketches and of ensembles in docs/benchmarks.md."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from harness import california, data_file, duration, print_header, print_row, race, shuffled, trial
from randlearn import ELMRegressor, EnsembleELMRegressor


def lagged_laser() -> Any:
    series = pd.read_csv(data_file("series/santafe_laser.csv")).iloc[:, 0].to_numpy(float)
    return pd.DataFrame(np.lib.stride_tricks.sliding_window_view(series, 13))


def sketches() -> None:
    print_header("Data", "Neurons", "Sketch", "Basis", "Fit", "MSE", "Goal")
    rows: list[tuple[str, int, dict[str, Any], str]] = [
        ("california_housing", 8000, {}, "0.245"),
        ("california_housing", 8000, {"sketch_size": 100, "sketch_basis": "sampled"}, "0.28"),
        ("california_housing", 8000, {"sketch_size": 100, "sketch_basis": "full"}, "0.28"),
        ("california_housing", 8000, {"n_neurons": 100}, ""),
        ("california_housing", 8000, {"n_neurons": 300}, ""),
        ("abalone", 2784, {}, "0.45"),
    ]
    for name, train, options, goal in rows:
        models = [
            ELMRegressor(weights="ternary", random_state=seed, **options) for seed in range(10)
        ]
        seconds, errors = np.transpose(
            [trial(model, shuffled(name, seed), train) for seed, model in enumerate(models)]
        )
        print_row(
            name,
            str(options.get("n_neurons", 1000)),
            str(options.get("sketch_size", "")),
            options.get("sketch_basis", ""),
            duration(float(np.median(seconds))),
            f"{errors.mean():.3f}",
            goal,
        )


def ensembles() -> None:
    print_header("Data", "Ensemble", "Median member", "Best member", "One default ELM", "Kept")
    names = ("n_neurons", "activation", "weight_scale", "random_state")
    for name, table, train in [
        ("california_housing", shuffled("california_housing", 0), 8000),
        ("abalone", shuffled("abalone", 0), 2784),
        ("santafe_laser, 12 lags", lagged_laser(), 5000),
    ]:
        model = EnsembleELMRegressor()
        error = trial(model, table, train)[1]
        members = model.members_ + model.report_["dropped_members"]
        errors = [trial(ELMRegressor(**{n: m[n] for n in names}), table, train)[1] for m in members]
        figures = (error, np.median(errors), min(errors), trial(ELMRegressor(), table, train)[1])
        print_row(name, *(f"{figure:.4f}" for figure in figures), str(len(model.members_)))


def sharing() -> None:
    data = california()
    fit = functools.partial(EnsembleELMRegressor().fit, data.X, data.y)
    model = fit()
    names = ("n_neurons", "activation", "weight_scale", "random_state")
    singles = [
        ELMRegressor(**{n: m[n] for n in names})
        for m in model.members_ + model.report_["dropped_members"]
    ]
    timings = race(
        {"together": fit, "apart": lambda: [one.fit(data.X, data.y) for one in singles]}, 3
    )
    together, apart = (duration(timings[name].seconds) for name in ("together", "apart"))
    print(f"On California, 20 members take {together}, and the same 20 as single fits {apart}.")


if __name__ == "__main__":
    for part in (sketches, ensembles, sharing):
        print()
        part()
