"""Predictions that can only rise or fall with a column."""

import numpy as np
import pandas as pd
import pytest
import randlearn
from hypothesis import given, settings
from hypothesis import strategies as st
from randlearn import AutoClassifier, AutoRegressor, ELMClassifier, ELMRegressor
from scipy.optimize import lsq_linear

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

RULES = {"size": 1, "age": -1}
RECIPE = "folds:2,linear:9,span:5,box:80,guide:30,tanh:60,laplace:30,oblique:60"


def houses(rows, seed=0):
    """The target goes against both rules in places."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["size", "age", "x"])
    X["town"] = rng.choice(list("abc"), rows)
    y = X["size"] * (X.town != "a") + np.sin(3 * X["size"]) + X.age * X.x - X.age
    X.loc[::9, "age"] = np.nan
    X.loc[::11, "size"] = -999
    return X, np.exp(0.3 * y + 0.1 * rng.normal(size=rows))


def fitted(kind, seed):
    X, y = houses(400, seed)
    options = {"monotone": RULES, "random_state": seed}
    if kind == "classes":
        return (
            AutoClassifier(recipe=RECIPE, loss="logistic", **options)
            .fit(X, y > 1)
            .decision_function
        )
    if kind == "elm classes":
        return ELMClassifier(60, **options).fit(X, y > 1).decision_function
    model = {
        "auto": AutoRegressor(recipe=RECIPE),
        "gamma": AutoRegressor(recipe=RECIPE, loss="gamma"),
        "quantiles": AutoRegressor(recipe=RECIPE, loss="quantile", quantile=[0.2, 0.8]),
        "elm": ELMRegressor(80, activation="tanh+sigmoid+relu+cos+linear"),
        "passes": ELMRegressor(40, sample_rows=200, loss="huber"),
        "plastic": ELMRegressor(40, plasticity=0.3),
    }[kind]
    return model.set_params(**options).fit(X, y).predict


@pytest.mark.parametrize(
    "kind", ["auto", "gamma", "quantiles", "classes", "elm", "elm classes", "passes", "plastic"]
)
@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_a_sweep_never_turns_back(kind, seed):
    predict = fitted(kind, seed)
    rows = houses(20, seed + 1)[0]
    rows["x"] *= np.linspace(1, 8, 20)
    sweep = np.sort(np.concatenate([np.linspace(-4, 4, 150), [-2000, -999, -998, -30, 30, 2000]]))
    for name, direction in RULES.items():
        table = rows.iloc[np.repeat(np.arange(20), len(sweep))].assign(**{name: np.tile(sweep, 20)})
        steps = direction * np.diff(predict(table).reshape(20, len(sweep), -1), axis=1)
        assert steps.min() > -1e-12
        assert steps.max() > 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_the_readout_is_the_best_with_those_signs(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2200, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
    W = rng.normal(size=(3, 60))
    W[0, :20] = 0
    model = ELMRegressor(weights=W, biases=rng.normal(size=60), alpha=0.5, monotone={0: 1})
    H = model.set_params(precision="float64").fit(X, y).features(X)
    A = np.block([[H, np.ones((len(X), 1))], [0.5**0.5 * np.eye(60), np.zeros((60, 1))]])
    signs = np.append(np.sign(W[0]), 0)
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    best = lsq_linear(A, np.append(y, np.zeros(60)), bounds, method="bvls", tol=1e-14).x
    assert 0 < np.sum(model.coef_ == 0) < 40
    np.testing.assert_allclose(model.coef_, best[:-1], atol=1e-5)


@pytest.mark.parametrize(
    ("model", "interaction"), [(AutoRegressor(recipe=RECIPE), 1), (ELMRegressor(200), 0)]
)
def test_a_true_rule_costs_little(model, interaction):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (4000, 3))
    y = np.tanh(2 * X[:, 0]) * (1.5 + interaction * np.sin(X[:, 1])) + np.cos(X[:, 1]) - X[:, 2]
    y += 0.3 * rng.normal(size=4000)
    model.set_params(monotone={0: +1, 2: -1, 1: 0}).fit(X[:2000], y[:2000])
    assert np.std(model.predict(X[2000:]) - y[2000:]) < 0.36


def test_a_date_can_be_monotone():
    days = pd.DataFrame({"day": pd.date_range("2020", periods=800)})
    y = np.arange(800) / 100 + (days.day.dt.day_of_week > 4)
    model = ELMRegressor(50, monotone={"day": 1}).fit(days, y)
    assert np.diff(model.predict(days)).min() >= 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"town": 1}}, 'column "town": it holds categories'),
        ({"monotone": {"sise": 1}}, 'did you mean "size"'),
        ({"monotone": {"size": 2}}, "`monotone` must be"),
        ({"monotone": RULES, "activation": "rbf"}, "rbf neurons cannot"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        ELMRegressor(10, **options).fit(*houses(50))


def test_three_classes_cannot_all_rise():
    with pytest.raises(ValueError, match="there are 3 classes"):
        AutoClassifier(monotone=RULES).fit(houses(60)[0], np.arange(60) % 3)


def test_the_command_takes_several_flags(cli, tmp_path):
    X, y = houses(300)
    X.assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    cli("fit data.csv --target y --monotone size=+1 --monotone age=-1 --recipe linear:7 -o model")
    assert randlearn.load(tmp_path / "model").monotone == RULES
