import io
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import AutoClassifier, AutoRegressor, FitWarning
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import log_loss, mean_squared_error, roc_auc_score

SMALL = "folds:1,linear:20,guide:60,box:200,oblique:200,laplace:200,tanh:200"


def friedman(rows, inputs=8):
    return make_friedman1(rows, inputs, noise=1, random_state=0)


def error_of(model, X, y, train):
    return mean_squared_error(y[train:], model.fit(X[:train], y[:train]).predict(X[train:]))


def test_it_beats_boosting_and_knows_its_error():
    X, y = friedman(9000)
    model = AutoRegressor()
    error = error_of(model, X, y, 4000)
    assert error < 0.85 * error_of(HistGradientBoostingRegressor(), X, y, 4000)
    assert model.loo_error_ == pytest.approx(error, rel=0.12)


def test_neurons_drawn_to_fit_noise_do_not_flatter_it():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1200, 10)), rng.normal(size=1200)  # few enough to hold out all
    assert AutoRegressor().fit(X, y).loo_error_ > 0.98 * y.var()
    assert AutoClassifier().fit(X, y > 0).loo_accuracy_ < 0.55


def test_the_linear_step_is_ridge_regression():
    X, y = friedman(4000)
    X, weights = (X - X.mean(axis=0)) / X.std(axis=0), np.random.default_rng(0).uniform(1, 2, 4000)
    model = AutoRegressor(recipe="linear:8").fit(X, y, weights)
    centred = (X - np.average(X, 0, weights)) / np.cov(
        X.T, aweights=weights, ddof=0
    ).diagonal() ** 0.5
    mean = np.average(y, weights=weights)
    ridge = Ridge(model.alpha_).fit(centred, y, weights).predict(centred)
    expected = mean + model.members_[0]["weight"] * (ridge - mean)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-3)


def test_one_seed_gives_one_model_and_a_recipe_replays_a_budget():
    X, y = friedman(900)
    one, three, other = (
        AutoRegressor(n_jobs=jobs, random_state=seed).fit(X, y)
        for jobs, seed in ((1, 0), (3, 0), (1, 1))
    )
    np.testing.assert_allclose(one.predict(X), three.predict(X), atol=1e-2)
    assert one.recipe_ == three.recipe_
    assert np.abs(one.predict(X) - other.predict(X)).max() > 0.05
    timed = AutoRegressor(1.0).fit(X, y)
    again = AutoRegressor(recipe=timed.recipe_).fit(X, y)
    np.testing.assert_allclose(again.predict(X), timed.predict(X), atol=1e-2)


def test_a_tiny_budget_gives_a_linear_model_and_says_so():
    with pytest.warns(FitWarning, match="too short for more than a linear model"):
        model = AutoRegressor(1e-6).fit(*friedman(500))
    assert [member["activation"] for member in model.members_] == ["linear"]
    assert model.score(*friedman(500)) > 0.6


@pytest.mark.parametrize("megabytes", [0.03, 0.1])
def test_the_file_keeps_within_its_cap(tmp_path, megabytes):
    X, y = friedman(2000)
    model = AutoRegressor(max_size_mb=megabytes).fit(X, y)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size <= 1e6 * megabytes
    assert model.score(X, y) > 0.85
    np.testing.assert_array_equal(randlearn.load(tmp_path / "model").predict(X), model.predict(X))


def test_groups_are_held_out_together():
    rng = np.random.default_rng(0)
    groups = np.arange(1500) % 150
    X = rng.normal(size=(150, 5))[groups] + 0.01 * rng.normal(size=(1500, 5))
    y = rng.normal(size=150)[groups]
    X[:, 0] = rng.normal(size=1500)  # so that a group's rows are no copies
    y += 0.01 * rng.normal(size=1500)
    assert AutoRegressor().fit(X, y).loo_error_ < 0.1 * y.var()
    assert AutoRegressor().fit(X, y, groups=groups.astype(str)).loo_error_ > 0.7 * y.var()


def test_time_holds_out_the_last_rows():
    X, y = friedman(1200)
    y[1000:] += 20
    assert AutoRegressor(validation="time", recipe=SMALL).fit(X, y).loo_error_ > 300
    assert AutoRegressor(recipe=SMALL).fit(X, y).loo_error_ < 100


def test_thirty_rows():
    X, _ = friedman(1000, 5)
    y = 3 * X[:, 0] + np.sin(4 * X[:, 1])
    assert error_of(AutoRegressor(), X, y, 30) < error_of(RidgeCV(), X, y, 30)


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(600, 5))
    X = factors @ rng.normal(size=(5, 900)) + 3 * rng.normal(size=(600, 900))
    y = factors.sum(axis=1) + rng.normal(size=600)
    assert error_of(AutoRegressor(), X, y, 80) < 1.25 * error_of(RidgeCV([1e2, 1e3, 1e4]), X, y, 80)


def test_two_hundred_irrelevant_columns():
    X, y = friedman(4000, 205)
    assert error_of(AutoRegressor(), X, y, 2000) < error_of(
        HistGradientBoostingRegressor(), X, y, 2000
    )


def test_heavy_tails():
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy(size=(5000, 5))
    truth = 3 * np.tanh(X[:, 0]) * (X[:, 1] > 0) + np.log1p(np.abs(X[:, 2]))
    y = truth + rng.standard_t(2, 5000)
    ours, boosting = (
        mean_squared_error(truth[3000:], model.fit(X[:3000], y[:3000]).predict(X[3000:]))
        for model in (AutoRegressor(), HistGradientBoostingRegressor())
    )
    assert ours < boosting


def test_a_rare_class_is_ranked_and_calibrated():
    X, y = friedman(12000)
    labels = y > np.quantile(y, 0.99)
    ours, boosting = (
        model.fit(X[:4000], labels[:4000]).predict_proba(X[4000:])[:, 1]
        for model in (AutoClassifier(), HistGradientBoostingClassifier())
    )
    assert roc_auc_score(labels[4000:], ours) > 0.94
    assert log_loss(labels[4000:], ours) < log_loss(labels[4000:], boosting)
    assert ours.mean() == pytest.approx(0.01, rel=0.4)


@pytest.mark.filterwarnings("ignore:.*all but equals")
def test_a_row_is_predicted_alike_in_any_batch():
    X, y = friedman(700)
    model = AutoRegressor(recipe=SMALL).fit(X, np.column_stack([y, X[:, 0] ** 2]))
    np.testing.assert_array_equal(
        np.vstack([model.predict(X[i : i + 1]) for i in range(60)]), model.predict(X)[:60]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "linear:3,boxx:9"}, 'did you mean "box"'),
        ({"recipe": "linear:3,tanh:9"}, "one guide"),
        ({"recipe": "linear:0"}, "not a step"),
        ({"time_budget": -1}, "`time_budget` must be"),
        ({"max_size_mb": 0.001}, "raise it to"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        AutoRegressor(**options).fit(*friedman(50))


def test_it_is_the_commands_default(cli):
    cli("generate friedman --rows 600 -o data.csv")
    table = pd.read_csv(cli.folder / "data.csv")
    report = cli.json("fit data.csv --target y -o model")
    model = AutoRegressor().fit(table.drop(columns="y"), table.y)
    assert (report["method"], report["loo_error"]) == ("auto", model.loo_error_)
    printed = pd.read_csv(io.StringIO(cli("predict model data.csv --interval 0.8").stdout))
    bounds = model.predict_interval(table.drop(columns="y"), 0.8)
    np.testing.assert_allclose(printed[["y_lower", "y_upper"]].T, bounds)
    assert "not saved" in cli("fit data.csv --target y --group x1 --recipe linear:9").stderr


def test_ctrl_c_saves_the_best_model(cli):
    cli("generate friedman --rows 30000 -o data.csv")
    words = [*cli.start, "fit", "data.csv", "--target", "y", "--time-budget", "900", "-o", "model"]
    with subprocess.Popen(words, cwd=cli.folder, stderr=subprocess.PIPE, text=True) as process:
        while True:  # until the command itself, not Python, has a handler
            with open(f"/proc/{process.pid}/status") as file:  # noqa: PTH123
                status = dict(line.split(":", 1) for line in file)
            if "randlearn" in status["Name"] and int(status["SigCgt"], 16) >> signal.SIGINT - 1 & 1:
                break
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stderr.read()
    assert process.returncode == 0
    assert cli.json("evaluate model data.csv")["r2"] > 0.6


def test_xor_and_a_square_are_learnt():
    corners, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    with pytest.warns(FitWarning, match="too few rows"):
        assert AutoClassifier().fit(corners, labels).score(corners, labels) == 1
    x = np.linspace(-1, 1, 100)[:, None]
    assert AutoRegressor().fit(x[::2], x[::2, 0] ** 2).score(x, x[:, 0] ** 2) > 0.999


@pytest.mark.filterwarnings("ignore:.*all but equals")
def test_a_target_in_large_units_does_not_crowd_out_another():
    X, y = friedman(1500)
    model = AutoRegressor(recipe=SMALL).fit(X, np.column_stack([y, 1e4 * X[:, 7]]))
    assert mean_squared_error(y, model.predict(X)[:, 0]) < 2.5
