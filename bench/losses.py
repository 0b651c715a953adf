"""Auto under each loss, beside LightGBM with the same objective and a linear model.

It prints its tables for docs/benchmarks.md. Usage: losses.py [PART...], where a part is costs,
quantiles, odds, monotone, speed or explain.
"""

import itertools
import json
import math
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from harness import Array, california, data_file, duration, print_header, print_row, race, split
from randlearn import AutoClassifier, AutoRegressor, ELMClassifier, ELMRegressor
from sklearn import linear_model, metrics
from sklearn.model_selection import GridSearchCV

QUANTILES = (0.1, 0.5, 0.9)
POWERS = {"poisson": 1.0, "tweedie": 1.5, "gamma": 2.0}
TREES: dict[str, Any] = {"verbose": -1, "n_jobs": -1}


@dataclass
class Part:
    X: Any
    for_trees: Any
    y: Array
    exposure: Array


def load(name: str) -> tuple[Part, Part, dict[str, Any]]:
    """Two thirds to train on, the rest, and the table's entry in the manifest."""
    about = json.loads(data_file("tables/manifest.json").read_text())[name]
    X = pd.read_csv(data_file(f"tables/{name}.csv.gz"))
    X = X.iloc[np.random.default_rng(0).permutation(len(X))].reset_index(drop=True)
    y = X.pop(about["target"])
    if about["task"] == "classification":
        y = y == sorted(y.unique())[1]
    exposure = X.pop(about["exposure"]).to_numpy() if "exposure" in about else np.ones(len(X))
    trees: dict[str, Any] = {}
    for column in X:
        if column in about["dates"]:
            when = X[column] = pd.to_datetime(X[column])
            seconds = (when - pd.Timestamp(0)).dt.total_seconds()
            parts = (seconds, when.dt.hour, when.dt.day_of_week, when.dt.dayofyear)
            trees |= {f"{column}_{i}": part for i, part in enumerate(parts)}
            continue
        if column in about["categorical"] or X[column].dtype.kind not in "iufb":
            X[column] = X[column].astype("category")
        trees[column] = X[column]
    frame, cut = pd.DataFrame(trees), 2 * len(X) // 3
    train, test = (
        Part(X[rows], frame[rows], y[rows].to_numpy(float), exposure[rows])
        for rows in (slice(cut), slice(cut, None))
    )
    return train, test, about


def timed(work: Callable[[], Any]) -> tuple[Any, str]:
    time.sleep(0.05)  # until the last model's threads stop spinning
    start = time.perf_counter()
    return work(), duration(time.perf_counter() - start)


def linear_inputs(train: Part, test: Part) -> tuple[Array, Array]:
    """Standardised numbers, and indicators of the 100 commonest levels of each category."""
    both = pd.concat([train.for_trees, test.for_trees])
    for name in both.select_dtypes("category"):
        common = train.for_trees[name].value_counts().index[:100]
        both[name] = both[name].cat.set_categories(common)
    numbers = both.select_dtypes(exclude="category").astype(float)
    seen = numbers[: len(train.y)]
    both[numbers.columns] = ((numbers - seen.mean()) / (seen.std() + 1e-12)).fillna(0)
    dense = pd.get_dummies(both).to_numpy(float)
    return dense[: len(train.y)], dense[len(train.y) :]


def costs() -> None:
    print_header(
        "Table",
        "Loss",
        "Auto",
        "Time",
        "LightGBM",
        "Time",
        "GLM",
        "GLM, with the total",
        "Constant",
    )
    for name in ("motor_claim_counts", "motor_claim_amounts", "injury_settlements"):
        train, test, about = load(name)
        loss, power = about["loss"], POWERS[about["loss"]]
        ours, seconds = timed(
            partial(AutoRegressor(loss=loss).fit, train.X, train.y, exposure=train.exposure)
        )
        # Rates with these weights are the same problem as an offset.
        rates, weights = train.y / train.exposure, train.exposure ** (2 - power)
        trees = lightgbm.LGBMRegressor(objective=loss, **TREES)
        _, theirs = timed(partial(trees.fit, train.for_trees, rates, sample_weight=weights))
        X, X_test = linear_inputs(train, test)
        glm = GridSearchCV(
            linear_model.TweedieRegressor(power=power, link="log", solver="newton-cholesky"),
            {"alpha": np.logspace(-4, 0, 5) * rates.mean() ** (2 - power)},
            cv=3,
        ).fit(X, rates, sample_weight=weights)
        predicted = (
            ours.predict(test.X),
            trees.predict(test.for_trees),
            glm.predict(X_test),
            glm.predict(X_test) * train.y.sum() / (glm.predict(X) @ train.exposure),
            train.y.sum() / train.exposure.sum(),
        )
        errors = [
            f"{metrics.mean_tweedie_deviance(test.y, rate * test.exposure, power=power):.5g}"
            for rate in predicted
        ]
        print_row(name, loss, errors[0], seconds, errors[1], theirs, *errors[2:])


def fit_each(models: list[Any], rows: Part) -> None:
    for model in models:
        model.fit(rows.for_trees, rows.y)


def quantiles() -> None:
    print_header("Table", "Auto", "Rows below", "Time", "LightGBM", "Rows below", "Time")
    ratios = []
    for name in ("king_county", "beijing_pm25", "flight_delays"):
        train, test, _ = load(name)
        model = AutoRegressor(loss="quantile", quantile=QUANTILES)
        ours = timed(partial(model.fit, train.X, train.y))
        trees = [lightgbm.LGBMRegressor(objective="quantile", alpha=q, **TREES) for q in QUANTILES]
        theirs = timed(partial(fit_each, trees, train))
        cells, losses = [], []
        for columns, seconds in (
            (model.predict(test.X).T, ours[1]),
            ([one.predict(test.for_trees) for one in trees], theirs[1]),
        ):
            each = zip(columns, QUANTILES, strict=True)
            losses.append(np.mean([metrics.mean_pinball_loss(test.y, p, alpha=q) for p, q in each]))
            below = ", ".join(f"{100 * np.mean(test.y <= p):.1f}" for p in columns)
            cells += [f"{losses[-1]:.5g}", below, seconds]
        ratios.append(losses[0] / losses[1])
        print_row(name, *cells)
    print(f"\nAuto's pinball loss over LightGBM's: {np.exp(np.mean(np.log(ratios))):.3f}\n")


def miscalibrated(y: Array, probabilities: Array) -> int:
    """The tenths whose mean probability is over 2 standard errors and 2 points from their rate."""
    count = 0
    for rows in np.array_split(np.argsort(probabilities), 10):
        p = probabilities[rows].mean()
        count += abs(p - y[rows].mean()) > max(0.02, 2 * math.sqrt(p * (1 - p) / len(rows)))
    return count


def odds() -> None:
    columns = ("Tenths off", "Time")
    print_header("Table", "Auto", *columns, "Squared loss", *columns, "LightGBM", *columns, "GLM")
    for name in ("bank_marketing", "online_shoppers", "caravan"):
        train, test, _ = load(name)
        cells = []
        for model, X, X_test in (
            (AutoClassifier(), train.X, test.X),
            (AutoClassifier(loss="squared"), train.X, test.X),
            (lightgbm.LGBMClassifier(**TREES), train.for_trees, test.for_trees),
        ):
            seconds = timed(partial(model.fit, X, train.y))[1]
            p = np.asarray(model.predict_proba(X_test))[:, 1]
            cells += [f"{metrics.log_loss(test.y, p):.4f}", str(miscalibrated(test.y, p)), seconds]
        X, X_test = linear_inputs(train, test)
        glm = GridSearchCV(
            linear_model.LogisticRegression(solver="newton-cholesky"),
            {"C": np.logspace(-3, 1, 5)},
            scoring="neg_log_loss",
            cv=3,
        ).fit(X, train.y)
        print_row(name, *cells, f"{metrics.log_loss(test.y, glm.predict_proba(X_test)):.4f}")


def monotone() -> None:
    train, test, _ = load("king_county")
    rising = {"sqft_living": 1, "grade": 1}
    signs = [rising.get(name, 0) for name in train.for_trees]
    print_header("Model", "RMSE", "Falls", "Time")
    contestants: list[tuple[str, Any, str]] = [
        *(
            (f"Auto, monotone, seed {seed}", AutoRegressor(monotone=rising, random_state=seed), "X")
            for seed in range(3)
        ),
        (
            "LightGBM, monotone",
            lightgbm.LGBMRegressor(monotone_constraints=signs, **TREES),
            "for_trees",
        ),
        ("Auto, free", AutoRegressor(), "X"),
    ]
    for name, model, field in contestants:
        seconds = timed(partial(model.fit, getattr(train, field), train.y))[1]
        X, falls = getattr(test, field), 0
        for column in rising:
            sweep = np.linspace(0, 1.5 * X[column].max(), 40)
            curves = [model.predict(X[:300].assign(**{column: value})) for value in sweep]
            falls += int(np.sum(np.diff(curves, axis=0) < -1e-6))
        print_row(
            name,
            f"{metrics.root_mean_squared_error(test.y, model.predict(X)):,.0f}",
            str(falls),
            seconds,
        )


def speed() -> None:
    data = california()
    positive, classes = data.y - data.y.min() + 0.1, data.y > 0
    fits = {"squared": partial(ELMRegressor().fit, data.X, data.y)}
    for loss in ("poisson", "gamma", "tweedie", "huber", "quantile"):
        fits[loss] = partial(ELMRegressor(loss=loss).fit, data.X, positive)
    fits["logistic"] = partial(ELMClassifier(loss="logistic").fit, data.X, classes)
    fits["squared, monotone"] = partial(ELMRegressor(monotone={0: 1}).fit, data.X, data.y)
    times = race(fits, rounds=5)
    print_header("Loss", "Time", "Over the squared one")
    for name, timing in times.items():
        print_row(
            name, duration(timing.seconds), f"{timing.seconds / times['squared'].seconds:.1f}×"
        )


def exact_shares(predict: Callable[[Array], Array], row: Array, background: Array) -> Array:
    count = len(row)
    masks = np.array(list(itertools.product([False, True], repeat=count)))
    points = np.where(masks[:, None], row, background).reshape(-1, count)
    worth = predict(points).reshape(len(masks), -1).mean(axis=1)
    weight = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0])
    sizes = masks.sum(axis=1, keepdims=True)
    return np.asarray(worth @ np.where(masks, weight[sizes - 1], -weight[sizes]))


def explain() -> None:
    print_header("Table", "Columns", "1000 rows", "From every subset")
    for name in ("california_housing", "wine_quality_white"):
        table = np.loadtxt(data_file(f"regression/{name}.csv"), delimiter=",", skiprows=1)
        data = split(table, min(8000, 2 * len(table) // 3))
        model = AutoRegressor().fit(data.X, data.y)
        rows, background = data.X_test[:30], data.X[:16]
        exact = np.array([exact_shares(model.predict, row, background) for row in rows])
        error = np.linalg.norm(model.explain(rows, background)[:, :-1] - exact) / np.linalg.norm(
            exact
        )
        seconds = timed(partial(model.explain, data.X_test[:1000]))[1]
        print_row(name, str(rows.shape[1]), seconds, f"{error:.1%}")
    train, test, _ = load("king_county")
    model = AutoRegressor().fit(train.X, train.y)
    print_row(
        "king_county", str(test.X.shape[1]), timed(partial(model.explain, test.X[:1000]))[1], ""
    )


def main() -> None:
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (costs, quantiles, odds, monotone, speed, explain)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
