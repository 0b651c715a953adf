"""Intervals, importances and the report of a fit."""

import re

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import AutoClassifier, AutoRegressor, ELMClassifier, ELMRegressor

REGRESSORS = [
    AutoRegressor(),
    ELMRegressor(200),
    ELMRegressor(200, alpha=1.0),
    randlearn.EnsembleELMRegressor(4, n_neurons=100),
    randlearn.PrunedELMRegressor(100),
    randlearn.GrowingELMRegressor(100),
    randlearn.ELMSVR(100),
]


def uneven(rows):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, size=(rows, 3))
    return X, np.sin(3 * X[:, 0]) + np.exp(X[:, 1]) * rng.normal(size=rows) / 4


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
def test_intervals_cover_and_widen_with_the_noise(model, tmp_path):
    X, y = uneven(14000)
    model.fit(X[:4000], y[:4000]).save(tmp_path / "model")
    X, y = X[4000:], y[4000:]
    for level in (0.5, 0.9):
        lower, upper = randlearn.load(tmp_path / "model").predict_interval(X, level)
        assert np.mean((lower <= y) & (y <= upper)) == pytest.approx(level, abs=0.04)
    np.testing.assert_allclose((model.predict(X) - lower) / (upper - lower), 0.5, atol=0.05)
    assert np.mean((upper - lower)[X[:, 1] > 0.5]) > 2.5 * np.mean((upper - lower)[X[:, 1] < -0.5])


@pytest.mark.filterwarnings("ignore:.*far outside")
def test_intervals_have_a_column_for_each_target_and_widen_far_from_the_data():
    X, y = uneven(1000)
    model = ELMRegressor(100).fit(X, np.column_stack([y, 100 * y]))
    lower, upper = model.predict_interval([[0, 1, 0], [5, 5, 5]])
    np.testing.assert_allclose(upper[:, 1] - lower[:, 1], 100 * (upper - lower)[:, 0], rtol=1e-3)
    assert (upper - lower)[1, 0] > (upper - lower)[0, 0]


def test_a_level_that_cannot_be_met_is_refused():
    X, y = uneven(30)
    with pytest.raises(ValueError, match=r"left-out rows can vouch for a level of 0\.9677"):
        ELMRegressor(10).fit(X, y).predict_interval(X, 0.99)
    with pytest.raises(ValueError, match="between 0 and 1"):
        ELMRegressor(10).fit(X, y).predict_interval(X, 90)
    with pytest.raises(ValueError, match="`loo_rows`"):
        ELMRegressor(10, alpha=1, loo_rows=0).fit(X, y).predict_interval(X)


@pytest.mark.parametrize("cls", [AutoRegressor, ELMRegressor, AutoClassifier, ELMClassifier])
def test_importances_are_shares_of_variance_for_a_sum(cls):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 3)), columns=list("abc")).assign(
        k=rng.choice(list("pq"), 1500)
    )
    y = 2 * frame.a + frame.b + 2 * (frame.k == "p")
    regression = "Regressor" in cls.__name__
    shares = cls().fit(frame, y if regression else y > 1).importances(frame)
    np.testing.assert_allclose(
        shares, np.array([4, 1, 0, 1]) / 6, atol=0.04 if regression else 0.15
    )


@pytest.mark.parametrize(
    ("flags", "chart"), [("--target y", "<circle"), ("--target k --method elm", "&lt;i&gt;")]
)
def test_the_report_has_its_parts_and_keeps_names_as_text(cli, flags, chart):
    X, y = uneven(300)
    table = pd.DataFrame({"<script>": X[:, 0], "k": np.where(X[:, 0] > 0, "<i>", "b"), "y": y})
    table.to_csv(cli.folder / "data.csv", index=False)
    cli("fit data.csv -o model --report page.html", flags)
    page = (cli.folder / "page.html").read_text()
    assert re.findall("<h2>(.*?)</h2>", page)[-3:] == [
        "Importances",
        "Effects",
        "Error against time",
    ]
    assert chart in page
    assert "<script>" not in page
    inputs = cli.json("inspect model --data data.csv")["inputs"]
    assert f"{100 * inputs[0]['importance']:.1f}%" in page
