"""The stated error and the intervals hold for new rows, with no option set."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import (
    ELMSVR,
    AutoRegressor,
    ELMClassifier,
    ELMRegressor,
    EnsembleELMRegressor,
    FitWarning,
    GrowingELMRegressor,
    PrunedELMRegressor,
)

quietly = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")


def noisy(rng, rows):
    X = rng.normal(size=(rows, 5))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3] / 2 + rng.normal(size=rows)


def copied(rng, X, y, times=3, jitter=0.01):
    order = rng.permutation(times * len(y))
    X = X.repeat(times, axis=0)
    return (X + rng.normal(0, jitter, X.shape))[order], y.repeat(times)[order]


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def coverage(model, X, y):
    lower, upper = model.predict_interval(X)
    return np.mean((lower <= y) & (y <= upper))


@quietly
@pytest.mark.parametrize(
    "model",
    [
        AutoRegressor(),
        ELMRegressor(),
        ELMRegressor(300, alpha=10),
        EnsembleELMRegressor(4, n_neurons=300),
        PrunedELMRegressor(),
        GrowingELMRegressor(300),
        ELMSVR(300),
    ],
    ids=repr,
)
def test_near_copies_are_held_out_together(model):
    rng = np.random.default_rng(0)
    (X, y), test = noisy(rng, 500), noisy(rng, 4000)
    single = rmse(model.fit(X, y), *test)
    model.fit(*copied(rng, X, y))
    assert model.report_["copies"] >= 990
    assert np.sqrt(model.loo_error_) == pytest.approx(rmse(model, *test), rel=0.15)
    assert rmse(model, *test) < 1.05 * single


@quietly
@pytest.mark.parametrize(
    ("times", "jitter", "of_targets"), [(2, 0, 0), (3, 0.1, 0), (40, 0.01, 0), (5, 0.02, 0.02)]
)
def test_so_are_other_copies(times, jitter, of_targets):
    rng = np.random.default_rng(1)
    (X, y), test = noisy(rng, 400), noisy(rng, 4000)
    X, y = copied(rng, X, y, times, jitter)
    model = ELMRegressor(500).fit(X, y + rng.normal(0, of_targets, len(y)))
    assert np.sqrt(model.loo_error_) == pytest.approx(rmse(model, *test), rel=0.15)
    assert 0.85 < coverage(model, *test) < 0.95


@quietly
def test_and_those_of_classes_and_of_summed_rows():
    rng = np.random.default_rng(2)
    (X, y), test = noisy(rng, 600), noisy(rng, 4000)
    model = ELMClassifier(500).fit(*copied(rng, X, y > 0))
    assert model.loo_accuracy_ == pytest.approx(model.score(test[0], test[1] > 0), abs=0.06)
    model = ELMRegressor(500, sample_rows=6000).fit(*copied(rng, X, y, times=20))
    assert np.sqrt(model.loo_error_) == pytest.approx(rmse(model, *test), rel=0.15)


@pytest.mark.parametrize("inputs", [1, 2, 6])
@pytest.mark.parametrize("kind", ["smooth", "noisy", "rounded", "grid"])
def test_rows_that_are_near_by_chance_are_no_copies(inputs, kind):
    rng = np.random.default_rng(inputs)
    for rows in (60, 500, 3000):
        X = (
            rng.integers(0, 4, (rows, inputs))
            if kind == "grid"
            else rng.normal(size=(rows, inputs))
        )
        y = np.sin(X).sum(axis=1) + (
            0 if kind in ("smooth", "rounded") else rng.normal(0, 0.2, rows)
        )
        model = ELMRegressor(20).fit(X, y.round(2) if kind == "rounded" else y)
        assert model.report_["copies"] == 0


def test_nor_are_claims_of_one_month(data):
    """They have nearly the same inputs, and costs that look alike only beside the largest."""
    table = pd.read_csv(data / "tables/injury_settlements.csv.gz")
    assert ELMRegressor(300).fit(table, table.pop("AggClaim")).report_["copies"] == 0


def walk(seed, rows=1100):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", periods=rows), "x": rng.normal(size=rows)}
    )
    return X, np.cumsum(rng.normal(size=rows)) + X["x"].to_numpy()


@pytest.mark.parametrize("model", [AutoRegressor(), ELMRegressor()], ids=repr)
def test_later_rows_have_their_own_error(model, tmp_path):
    later, among = [], []
    for seed in range(5):
        X, y = walk(seed)
        held = np.arange(1000) % 10 == 5
        model.fit(X[:1000][~held], y[:1000][~held])
        assert model.report_["later_rows"]["error"] > 2 * model.loo_error_
        model.save(tmp_path / "model")
        later.append(coverage(randlearn.load(tmp_path / "model"), X[1000:], y[1000:]))
        among.append(coverage(model, X[:1000][held], y[:1000][held]))
    assert np.mean(later) > 0.8
    assert 0.85 < np.mean(among) < 0.95


def test_but_not_where_time_does_not_matter():
    X, _ = walk(0, 3000)
    y = X["x"].to_numpy() + np.random.default_rng(1).normal(size=3000)
    model = ELMRegressor(300).fit(X[:2500], y[:2500])
    assert model.report_["later_rows"]["error"] < 1.2 * model.loo_error_
    assert 0.85 < coverage(model, X[2500:], y[2500:]) < 0.95


def patients(rng, names, visits=12):
    traits, effects = rng.normal(size=(len(names), 3)), rng.normal(0, 2, len(names))
    X = pd.DataFrame(traits.repeat(visits, axis=0), columns=["a", "b", "c"])
    X["dose"], X["patient"] = rng.normal(size=len(X)), np.repeat(names, visits)
    return X, (X["a"] + X["dose"] + effects.repeat(visits) + rng.normal(0, 0.5, len(X))).to_numpy()


@quietly
@pytest.mark.parametrize("model", [AutoRegressor(), ELMRegressor()], ids=repr)
@pytest.mark.parametrize("name", [str, int])
def test_a_new_entity_has_its_own_error(model, name):
    rng = np.random.default_rng(0)
    names = [name(i) if name is int else f"p{i}" for i in rng.permutation(400) + 1000]
    (X, y), new = patients(rng, names[:100]), patients(rng, names[100:])
    held = np.arange(len(y)) % 6 == 0
    model.fit(X[~held], y[~held])
    stated = model.report_["new_entity"]
    assert stated["column"] == "patient"
    assert np.sqrt(stated["error"]) == pytest.approx(rmse(model, *new), rel=0.3)
    assert coverage(model, *new) > 0.8
    assert 0.83 < coverage(model, X[held], y[held]) < 0.97


def test_the_order_in_time_comes_from_the_dates(cli, tmp_path):
    X, y = walk(0, 600)
    table = X.assign(y=y)
    errors = set()
    for rows in (table, table[::-1], table.sample(frac=1, random_state=0)):
        rows.to_csv(tmp_path / "t.csv", index=False)
        fit = "fit t.csv --target y --validation time"
        errors.add(tuple(round(cli.json(fit, f)["loo_rmse"], 3) for f in ("", "--ignore date")))
    assert len(errors) == 1
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        model = AutoRegressor(validation="time").fit(rows.set_index("date")[["x"]], rows["y"])
    assert np.sqrt(model.loo_error_) == pytest.approx(errors.pop()[1], abs=1e-2)


@quietly
@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (PrunedELMRegressor(), 100),
        (PrunedELMRegressor(alpha=0), 100),
        (GrowingELMRegressor(40, n_candidates=10, stop="size"), 200),
        (GrowingELMRegressor(200, n_candidates=10, stop="size"), 2000),
        (EnsembleELMRegressor(10, n_neurons=100), 40),
    ],
    ids=repr,
)
def test_a_choice_by_the_targets_does_not_flatter(model, rows):
    ratios = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        y = rng.normal(size=rows)
        ratios.append(model.fit(rng.normal(size=(rows, 8)), y).loo_error_ / y.var())
    assert np.median(ratios) > 0.98


def test_the_baseline_and_the_standard_error(cli, tmp_path):
    rng = np.random.default_rng(0)
    models = [ELMRegressor(50).fit(*noisy(rng, 500)) for _ in range(40)]
    stated = np.mean([model.report_["standard_error"] for model in models])
    assert stated == pytest.approx(np.std([m.loo_error_**0.5 for m in models]), rel=0.35)

    X, y = noisy(rng, 500)
    pd.DataFrame(X).add_prefix("x").assign(y=y, c=y > 2).to_csv(tmp_path / "t.csv", index=False)
    fit = cli.json("fit t.csv --target y --ignore c --method elm -o model")
    assert (fit["baseline_rmse"], fit["weighted"]) == (pytest.approx(y.std()), False)
    assert cli.json("evaluate model t.csv")["baseline_rmse"] == pytest.approx(y.std())
    fit = "fit t.csv --target c --ignore y --method elm -o model"
    assert cli.json(fit, "--class-weight balanced")["weighted"]
    assert cli.json(fit)["baseline_accuracy"] == pytest.approx(np.mean(y <= 2))
    test = cli.json("evaluate model t.csv")
    binomial = np.sqrt(test["accuracy"] * (1 - test["accuracy"]) / 499)
    assert test["standard_error"] == pytest.approx(binomial)


@pytest.mark.parametrize("model", [AutoRegressor(), ELMRegressor(100)], ids=repr)
def test_noise_and_leaks_are_named(model):
    rng = np.random.default_rng(0)
    X, y = noisy(rng, 500)
    with pytest.warns(FitWarning, match="no better than a constant"):
        model.fit(X, rng.normal(size=500))
    assert model.importances(X) == pytest.approx([0.2] * 5)
    for leak in (y, 1.2 * y + 5, np.exp(y / 5)):
        with pytest.warns(FitWarning, match="column 5: it all but equals the target"):
            model.fit(np.column_stack([X, leak]), y)
    frame = pd.DataFrame({"x": X[:, 0], "status": np.where(y > 0, "paid", "open")})
    with pytest.warns(FitWarning, match='"status": it all but equals'):
        ELMClassifier(20).fit(frame, y > 0)


@pytest.mark.parametrize("model", [AutoRegressor(), ELMRegressor(200)], ids=repr)
def test_costs_are_never_negative(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    y = np.exp(X[:, 0] + rng.normal(0, 0.7, 3000))
    model.fit(X[:1500], y[:1500])
    assert model.predict(X).min() >= 0
    assert model.predict_interval(X)[0].min() == 0
    assert model.fit(X, y - 1).predict(X).min() < 0


def clean_tables(data):
    for folder in ("regression", "classification"):
        for path in sorted((data / folder).glob("*.csv")):
            table = pd.read_csv(path)
            yield path.stem, table, table.columns[-1], folder
    for name, roles in json.loads((data / "tables/manifest.json").read_text()).items():
        yield name, pd.read_csv(data / f"tables/{name}.csv.gz"), roles["target"], roles["task"]


def test_clean_tables_pay_nothing(cli, tmp_path, data):
    """They are never refused, and are warned only of a model that really is useless."""
    false = ("not data", "far outside", "are empty", "all but equals", "copies")
    for name, table, target, task in clean_tables(data):
        table = table.sample(min(len(table), 6000), random_state=0)
        cut = 2 * len(table) // 3
        table[:cut].to_csv(tmp_path / "train.csv", index=False)
        table[cut:].to_csv(tmp_path / "test.csv", index=False)
        fit = f"fit train.csv --target {target} --task {task} --method elm --neurons 200 -o model"
        fitted, tested = cli.json(fit), cli.json("evaluate model test.csv")
        said = "\n".join(fitted["warnings"] + tested["warnings"])
        assert not [words for words in false if words in said], (name, said)
        if "no better" in said:
            gain = tested.get("r2") or tested["accuracy"] - tested["baseline_accuracy"]
            assert gain < 0.02, name
