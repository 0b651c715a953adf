"""Each column's share of a prediction."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import AutoClassifier, AutoRegressor, ELMClassifier, ELMRegressor
from safetensors.numpy import load_file

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

RECIPE = "folds:1,linear:8,box:200,guide:50,tanh:100,laplace:100,oblique:100"


def mixed(rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    X["same"] = 1.0
    X["town"] = rng.choice(["north", "south", "=east"], rows)
    X["day"] = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 400, rows), "D")
    y = np.exp(0.5 * (X.a * X.b + np.sin(X.c) + (X.town == "south")).clip(-3, 3))
    X.loc[::7, "c"] = np.nan
    return X, y


def shapley(predict, row, background):
    """By every subset of the columns."""
    count = len(row)
    masks = np.array(list(itertools.product([False, True], repeat=count)))
    worth = {tuple(mask): predict(np.where(mask, row, background)).mean() for mask in masks}
    shares = np.zeros(count)
    for mask, col in itertools.product(masks, range(count)):
        if not mask[col]:
            gain = worth[tuple(mask | (np.arange(count) == col))] - worth[tuple(mask)]
            shares[col] += gain / (count * math.comb(count - 1, mask.sum()))
    return shares


@pytest.mark.parametrize("model", [AutoRegressor(recipe=RECIPE), ELMRegressor(200)], ids=type)
def test_the_shares_of_eight_columns_are_shapley_values(model):
    X = np.random.default_rng(0).normal(size=(3000, 8))
    y = np.sin(X[:, 0]) * X[:, 1] + np.abs(X[:, 2] + X[:, 3] - X[:, 4]) + X[:, 5] * (X[:, 6] > 0)
    model.fit(X, y)
    rows, background = X[:6], X[-20:]
    exact = np.array([shapley(model.predict, row, background) for row in rows])
    found = model.explain(rows, background)
    assert np.linalg.norm(found[:, :-1] - exact) < 0.05 * np.linalg.norm(exact)
    np.testing.assert_allclose(found[:, -1], model.predict(background).mean(), atol=1e-5)


@pytest.mark.parametrize(
    ("model", "cuts"),
    [
        (AutoRegressor(recipe=RECIPE), None),
        (AutoRegressor(recipe=RECIPE, loss="quantile", quantile=[0.45, 0.5]), None),
        (ELMRegressor(50, loss="gamma"), None),
        (ELMRegressor(50, precision="float64"), None),
        (randlearn.EnsembleELMRegressor(n_members=3, n_neurons=20), None),
        (AutoClassifier(recipe=RECIPE, loss="logistic"), [1]),
        (ELMClassifier(50), [1, 1.5]),
    ],
    ids=str,
)
def test_the_shares_add_up_and_depend_on_no_other_row(tmp_path, model, cuts):
    X, y = mixed(600)
    model.fit(X, y if cuts is None else np.digitize(y, cuts))
    shares = model.explain(X[:30])
    outputs = getattr(model, "decision_function", model.predict)(X[:30])
    if getattr(model, "loss", "") == "gamma":
        outputs = np.log(outputs)
        twice = model.explain(X[:30], exposure=np.full(30, 2))
        np.testing.assert_allclose(twice.sum(axis=1), outputs + np.log(2), atol=1e-5)
    assert shares.shape[:2] == (30, 7)
    np.testing.assert_allclose(shares.sum(axis=1), outputs, atol=1e-5)
    assert np.all(shares[:, 3] == 0)
    assert np.ptp(shares[:, -1], axis=0).max() < 1e-5
    model.save(tmp_path / "model")
    alone = randlearn.load(tmp_path / "model").explain(X[5:6])
    np.testing.assert_allclose(alone, shares[5:6], atol=1e-5)


@pytest.mark.parametrize("columns", [4, 8])
def test_each_row_is_near_its_shapley_values_where_three_columns_interact(columns):
    X = np.random.default_rng(2).normal(size=(3000, columns))
    model = ELMRegressor(300).fit(X, X[:, 0] * X[:, 1] * X[:, 2])
    for row, found in zip(X[:8], model.explain(X[:8], X[-40:]), strict=True):
        exact = shapley(model.predict, row, X[-40:])
        assert np.linalg.norm(found[:-1] - exact) < 0.05 * np.linalg.norm(exact)


def test_a_column_without_weight_gets_nothing():
    X = np.random.default_rng(0).normal(size=(300, 4))
    W = np.random.default_rng(1).normal(size=(4, 20)) * [[1], [1], [0], [1]]
    shares = ELMRegressor(weights=W).fit(X, X.sum(axis=1)).explain(X)
    assert np.abs(shares[:, 2]).max() < 1e-6
    assert np.abs(shares[:, 0]).mean() > 0.3


def test_the_own_background_is_typical_and_holds_no_training_row(tmp_path):
    X = np.random.default_rng(0).normal(size=(2000, 5))
    y = X[:, 0] + X[:, 1] ** 2
    model = ELMRegressor(100, scaling="none").fit(X, y)
    assert abs(model.explain(X[:1])[0, -1] - y.mean()) < 0.15 * y.std()
    model.save(tmp_path / "model")
    background = load_file(tmp_path / "model")["background"]
    assert (background[:, None] == X).sum(axis=2).max() == 1


def test_a_model_of_the_first_release_needs_a_background():
    model = randlearn.load(Path(__file__).parents[1] / "models/v1/elm-float32.safetensors")
    X = mixed(20)[0][list("abc")].assign(colour="red").fillna(0)
    with pytest.raises(ValueError, match="give some typical ones as `background`"):
        model.explain(X)
    np.testing.assert_allclose(model.explain(X, X).sum(axis=1), model.predict(X), atol=1e-5)


def test_the_command_writes_the_shares_and_draws_the_effects(cli, tmp_path):
    X, y = mixed(600)
    X.assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    X[:9].to_csv(tmp_path / "few.csv", index=False)
    cli("fit data.csv --target y -o model --report page.html --recipe", RECIPE)
    page = (tmp_path / "page.html").read_text()
    assert "The effect of a" in page
    assert "<td>south</td>" in page
    model = randlearn.load(tmp_path / "model")
    for flags, background in (("", None), ("--background few.csv", X[:9])):
        cli("predict model few.csv --explain -o out.csv", flags)
        out = pd.read_csv(tmp_path / "out.csv")
        assert list(out) == ["y", *(f"share_{name}" for name in X), "base"]
        np.testing.assert_allclose(out.iloc[:, 1:], model.explain(X[:9], background), atol=1e-5)
