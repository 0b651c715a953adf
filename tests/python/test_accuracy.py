import numpy as np
import pandas as pd
import pytest
from randlearn import ELMRegressor


def standardised_error(path, train, **options):
    table = pd.read_csv(path)
    errors = []
    for seed in range(10):
        rows = table.sample(frac=1, random_state=seed)
        X, y = rows.iloc[:, :-1], rows.iloc[:, -1]
        model = ELMRegressor(1000, weights="ternary", random_state=seed, **options).fit(
            X[:train], y[:train]
        )
        errors.append(np.mean((model.predict(X[train:]) - y[train:]) ** 2) / y[:train].var(ddof=0))
    return np.mean(errors)


@pytest.mark.parametrize(
    ("name", "train", "options", "most"),
    [
        ("california_housing", 8000, {}, 0.245),
        ("california_housing", 8000, {"sketch": "gaussian", "sketch_size": 100}, 0.28),
        (
            "california_housing",
            8000,
            {"sketch": "srht", "sketch_size": 100, "sketch_basis": "full"},
            0.28,
        ),
        ("abalone", 2784, {}, 0.45),
    ],
)
@pytest.mark.filterwarnings("ignore:.*height.*far outside")
def test_mean_error_over_ten_splits(data, name, train, options, most):
    assert standardised_error(data / "regression" / f"{name}.csv", train, **options) <= most


def test_the_command_on_california(cli, data):
    path = data / "regression" / "california_housing.csv"
    flags = "--target median_house_value --method elm --sketch srht --sketch-size 200 -o model"
    assert cli.json("fit", path, flags)["sketch_size"] == 200
    assert cli.json("evaluate model", path)["r2"] > 0.75
