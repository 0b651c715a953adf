"""Auto's stages, and how Auto learns from more rows than its sample has."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import AutoClassifier, AutoRegressor
from scipy.stats import norm
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

STAGES = "folds:1,linear:8,stages:150:16:0.15"
SMOOTH = "folds:1,linear:8,guide:60,tanh:150"


def steps(rows, seed=0):
    """Inputs, a target that jumps at thresholds, and that target without its noise."""
    random = np.random.default_rng(seed)
    X = random.uniform(size=(rows, 6))
    truth = 3 * (X[:, 0] > 0.3) * (X[:, 1] < 0.6) + 2 * (np.floor(5 * X[:, 2]) % 2) * X[:, 3]
    return X, truth + random.normal(size=rows), truth


def mse(a, b):
    return np.mean((a - b) ** 2)


def test_sharp_structure_is_fitted_better_than_by_lightgbm():
    (X, y, _), (X_new, y_new, truth) = steps(10_000), steps(10_000, 1)
    model = AutoRegressor().fit(X, y)
    peer = lightgbm.LGBMRegressor(verbose=-1, n_jobs=1).fit(X, y)
    assert mse(model.predict(X_new), truth) < mse(peer.predict(X_new), truth)
    assert model.loo_error_ == pytest.approx(mse(model.predict(X_new), y_new), rel=0.07)


@pytest.mark.parametrize("count", [2, 5])
def test_classes_get_better_probabilities_than_from_lightgbm(count):
    (X, y, _), (X_new, y_new, _) = steps(5000), steps(10_000, 1)
    edges = np.quantile(y, np.arange(1, count) / count)
    ours, theirs = (
        log_loss(
            np.digitize(y_new, edges), model.fit(X, np.digitize(y, edges)).predict_proba(X_new)
        )
        for model in (AutoClassifier(recipe=STAGES), lightgbm.LGBMClassifier(verbose=-1, n_jobs=1))
    )
    assert ours < theirs


def test_the_stages_end_where_the_error_stops_falling():
    X, y, _ = steps(3000)
    model = AutoRegressor(recipe="linear:6,stages:5000:32:0.1").fit(X, y)
    drawn = int(model.recipe_.split("stages:")[1].split(":")[0])
    assert 20 < drawn < 300
    again = AutoRegressor(recipe=model.recipe_, n_jobs=1).fit(X, y)
    np.testing.assert_allclose(again.predict(X), model.predict(X), atol=1e-5)


def test_a_row_gets_one_prediction_alone_in_a_batch_and_from_a_file(tmp_path):
    X, y, _ = steps(2000)
    model = AutoRegressor(recipe=STAGES).fit(X, np.column_stack([y, X[:, 4] > 0.5]))
    model.save(tmp_path / "model")
    expected = model.predict(X)
    np.testing.assert_array_equal(randlearn.load(tmp_path / "model").predict(X), expected)
    np.testing.assert_allclose(
        [model.predict(X[i : i + 1])[0] for i in range(40)], expected[:40], atol=1e-5
    )


def test_weights_count():
    X, y, truth = steps(6000)
    wrong = np.arange(6000) % 2 == 0
    model = AutoRegressor(recipe=STAGES).fit(X, np.where(wrong, -y, y), np.where(wrong, 1e-4, 1))
    assert mse(model.predict(X), truth) < 0.2


def test_quantiles_and_rates():
    (X, y, truth), (X_new, _, new_truth) = steps(8000), steps(4000, 1)
    model = AutoRegressor(loss="quantile", quantile=[0.1, 0.9], recipe=STAGES).fit(X, y)
    assert mse(model.predict(X_new), new_truth[:, None] + norm.ppf([0.1, 0.9])) < 0.2
    exposure = np.random.default_rng(0).uniform(0.5, 4, 8000) * 1e-6
    counts = np.random.default_rng(1).poisson(1e6 * exposure * np.exp(truth / 3))
    model = AutoRegressor(loss="poisson", recipe=STAGES).fit(X, counts, exposure=exposure)
    assert mse(np.log(model.predict(X_new) / 1e6), new_truth / 3) < 0.02


@pytest.mark.parametrize("sample_rows", ["auto", 1000])
def test_a_monotone_column_stays_so(sample_rows):
    X, y, _ = steps(4000)
    model = AutoRegressor(monotone={0: 1, 2: -1}, recipe=STAGES, sample_rows=sample_rows).fit(X, y)
    for column, direction in ((0, 1), (2, -1)):
        grid = np.repeat(X[:100], 50, axis=0)
        grid[:, column] = np.tile(np.linspace(-0.1, 1.1, 50), 100)
        rises = direction * np.diff(model.predict(grid).reshape(100, 50))
        assert rises.min() > -1e-5
        assert rises.max() > 0.01


@pytest.mark.parametrize(
    "step", ["stages:10", "stages:10:1:0.1", "stages:9:200:0.1", "stages:9:8:2"]
)
def test_a_bad_step_is_named(step):
    with pytest.raises(ValueError, match=f'"{step}" is not a step'):
        AutoRegressor(recipe=f"linear:6,{step}").fit(*steps(50)[:2])


@pytest.mark.parametrize("recipe", [STAGES, SMOOTH])
def test_rows_beyond_the_sample_lower_the_error_and_the_estimate_follows(recipe):
    X, truth = make_friedman1(70_000, 6, random_state=0)
    y = truth + 2 * np.random.default_rng(0).normal(size=70_000)
    few = AutoRegressor(recipe=recipe).fit(X[:4000], y[:4000])
    model = AutoRegressor(recipe=recipe, sample_rows=4000).fit(X[:60_000], y[:60_000])
    assert (model.report_["rows"], model.report_["sample_rows"]) == (60_000, 4000)
    X, y, truth = X[60_000:], y[60_000:], truth[60_000:]
    assert mse(model.predict(X), truth) < 0.85 * mse(few.predict(X), truth)
    assert model.loo_error_ == pytest.approx(mse(model.predict(X), y), rel=0.15)
    low, high = model.predict_interval(X, 0.9)
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.9, abs=0.04)


def test_passes_serve_classes_and_a_class_that_the_sample_lacks():
    (X, y, _), (X_new, y_new, _) = steps(40_000), steps(10_000, 1)
    labels, new_labels = np.digitize(y, [0.5, 2.5]), np.digitize(y_new, [0.5, 2.5])
    labels[-1] = 3
    few = AutoClassifier(recipe=STAGES).fit(X[-2000:], labels[-2000:])
    model = AutoClassifier(recipe=STAGES, sample_rows=2000).fit(X, labels)
    assert list(model.classes_) == [0, 1, 2, 3]
    ours, theirs = (
        log_loss(new_labels, one.predict_proba(X_new), labels=range(4)) for one in (model, few)
    )
    assert ours < theirs


def test_passes_serve_rates_and_keep_effects_from_leaking():
    X, _, truth = steps(30_000)
    random = np.random.default_rng(1)
    shop, exposure = random.integers(400, size=30_000), random.uniform(0.5, 2, 30_000)
    rate = np.exp(truth / 3 + 0.3 * random.normal(size=400)[shop])
    frame = pd.DataFrame(X).rename(columns=str).assign(outlet=[f"s{i}" for i in shop])
    counts = random.poisson(exposure * rate)
    model = AutoRegressor(loss="poisson", recipe=STAGES, sample_rows=4000)
    few = clone(model).fit(frame[:4000], counts[:4000], exposure=exposure[:4000])
    model.fit(frame[:25_000], counts[:25_000], exposure=exposure[:25_000])
    assert model.used_as_["effects"] == ["outlet"]
    ours, theirs = (
        mse(np.log(one.predict(frame[25_000:])), np.log(rate[25_000:])) for one in (model, few)
    )
    assert ours < theirs


def test_shards_give_the_model_of_the_array(tmp_path):
    X, y, _ = steps(6000)
    frame = pd.DataFrame(X.round(4)).rename(columns="x{}".format)
    paths = [tmp_path / f"{i}.csv" for i in range(3)]
    for i, path in enumerate(paths):
        frame.assign(y=y.round(4))[2000 * i : 2000 * i + 2000].to_csv(path, index=False)
    model = randlearn.fit_files(paths, target="y", recipe=STAGES, sample_rows=1500)
    local = AutoRegressor(recipe=STAGES, sample_rows=1500).fit(frame, y.round(4))
    assert model.report_["rows"] == 6000
    np.testing.assert_allclose(model.predict(frame), local.predict(frame), atol=1e-3)


@pytest.mark.parametrize("held", ["groups", "time", "budget"])
def test_where_passes_would_mislead_the_search_has_all_rows(held):
    X, y, _ = steps(900)
    options = {"time": {"validation": "time"}, "budget": {"time_budget": 1.0}}.get(held, {})
    model = AutoRegressor(recipe=STAGES, sample_rows=300, **options)
    model.fit(X, y, groups=np.arange(900) % 30 if held == "groups" else None)
    assert model.report_["rows"] == 900
    assert not model.report_.get("sample_rows")
