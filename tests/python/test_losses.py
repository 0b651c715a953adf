"""Readouts under each loss, against scikit-learn's linear models and the truth behind the data."""

import pickle

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import AutoClassifier, AutoRegressor, ELMClassifier, ELMRegressor
from scipy.optimize import minimize
from scipy.special import expit, huber, softmax
from sklearn import linear_model, metrics

POWERS = {"poisson": 1, "tweedie": 1.5, "gamma": 2}
SHARES = [0.1, 0.5, 0.9]
RECIPE = "folds:2,linear:4,box:60,guide:30,tanh:60,laplace:40,oblique:40"
MODELS = {
    "elm": lambda **options: ELMRegressor(60, **options),
    "passes": lambda **options: ELMRegressor(60, sample_rows=2100, **options),
    "auto": lambda **options: AutoRegressor(recipe=RECIPE, **options),
}


def signal(X):
    return np.sin(X[:, 0]) + 0.5 * X[:, 1] + 0.3 * X[:, 0] * X[:, 2]


def claims(loss, rows, seed=0):
    """Inputs, targets, exposures and the true means."""
    rng = np.random.default_rng(seed)
    X, exposure = rng.uniform(-2, 2, (rows, 4)), rng.uniform(0.2, 3, rows)
    mean = exposure * np.exp(signal(X) - 1)
    counts = rng.poisson(mean)
    if loss == "poisson":
        return X, counts.astype(float), exposure, mean
    y = rng.gamma(2, mean / 2) if loss == "gamma" else rng.gamma(2 * counts, 0.5)
    return X, 100 * y, exposure, 100 * mean


def skewed(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 4))
    return X, 50 + signal(X) + (1.2 + X[:, 3] / 2) * rng.exponential(size=rows)


def classes(rows, count, seed=0):
    """Inputs, labels and the true probabilities."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 4))
    scores = np.column_stack([np.zeros(rows), 3 * signal(X) - 3, 2 * X[:, 3]])[:, :count]
    return X, np.argmax(scores + rng.gumbel(size=scores.shape), axis=1), softmax(scores, axis=1)


@pytest.mark.parametrize("sample_rows", ["auto", 600])
@pytest.mark.parametrize("loss", POWERS)
def test_a_log_link_matches_the_glm_on_its_features(loss, sample_rows):
    X, y, exposure, _ = claims(loss, 2500)
    weights = np.random.default_rng(1).uniform(0.5, 4, len(y))
    model = ELMRegressor(30, loss=loss, alpha=20, sample_rows=sample_rows)
    model.fit(X, y, weights, exposure=exposure)
    power, H = POWERS[loss], model.features(X)
    working = weights * exposure ** (2 - power)
    glm = linear_model.TweedieRegressor(
        power=power, link="log", alpha=20 / working.sum(), solver="newton-cholesky", tol=1e-12
    ).fit(H, y / exposure, working)
    expected = glm.predict(H) * exposure
    expected *= (weights @ y) / (weights @ expected)
    np.testing.assert_allclose(model.coef_, glm.coef_, atol=1e-4)
    np.testing.assert_allclose(model.predict(X, exposure), expected, rtol=1e-4)
    np.testing.assert_allclose(
        np.log(model.predict(X)), H @ model.coef_ + model.intercept_, atol=1e-5
    )


@pytest.mark.parametrize("precision", ["auto", "float64"])
@pytest.mark.parametrize("count", [2, 3])
def test_classes_match_logistic_regression(count, precision):
    X, labels, _ = classes(2500, count)
    model = ELMClassifier(30, loss="logistic", alpha=2, precision=precision).fit(X, labels)
    H = model.features(X)
    peer = linear_model.LogisticRegression(C=0.5, tol=1e-12, solver="newton-cg").fit(H, labels)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(H), atol=1e-4)


def test_huber_matches_a_general_minimiser():
    X, y = skewed(2500)
    model = ELMRegressor(10, loss="huber", alpha=3).fit(X, y)
    H, width = np.column_stack([model.features(X), np.ones(len(X))]), model.report_["huber_width"]

    def objective(b):
        errors, ridge = H @ b - y, np.append(3 * b[:-1], 0)
        return huber(width, errors).sum() + ridge @ b / 2, np.clip(
            errors, -width, width
        ) @ H + ridge

    best = minimize(objective, np.zeros(11), jac=True, method="BFGS", tol=1e-10).x
    np.testing.assert_allclose(model.predict(X), H @ best, atol=1e-4)


def test_a_quantile_is_nearly_that_of_the_linear_program():
    X, y = skewed(2000)
    model = ELMRegressor(8, loss="quantile", quantile=0.8, alpha=0).fit(X, y)
    H = model.features(X)
    exact = linear_model.QuantileRegressor(quantile=0.8, alpha=0).fit(H, y).predict(H)
    ours, least = (metrics.mean_pinball_loss(y, p, alpha=0.8) for p in (model.predict(X), exact))
    assert least <= ours < 1.005 * least


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("loss", POWERS)
def test_a_log_link_finds_the_rate_keeps_the_total_and_knows_its_error(loss, kind):
    X, y, exposure, _ = claims(loss, 6000)
    model = MODELS[kind](loss=loss).fit(X, y, exposure=exposure)
    assert model.predict(X, exposure).sum() == pytest.approx(y.sum(), rel=1e-4)
    X, y, exposure, mean = claims(loss, 8000, seed=1)
    predicted = model.predict(X, exposure)
    np.testing.assert_allclose(predicted, exposure * model.predict(X))
    assert model.predict(1.5 * X).min() > 0
    error, least = (
        metrics.mean_tweedie_deviance(y, p, power=POWERS[loss]) for p in (predicted, mean)
    )
    assert error < 1.06 * least
    assert abs(model.loo_error_ - error) < 4 * model.report_["standard_error"]
    found = model.evaluate(X, y, exposure=exposure)
    assert found["deviance"] == pytest.approx(error)
    order = np.argsort(model.predict(X))
    curve = [np.append(0, np.cumsum(v[order]) / v.sum()) for v in (exposure, y)]
    assert found["gini"] == pytest.approx(1 - 2 * metrics.auc(*curve))


@pytest.mark.parametrize("kind", MODELS)
def test_quantiles_cover_their_shares_and_never_cross(kind):
    model = MODELS[kind](loss="quantile", quantile=SHARES).fit(*skewed(6000))
    X, y = skewed(8000, seed=1)
    predicted = model.predict(X)
    below = np.mean(y[:, None] <= predicted, axis=0)
    np.testing.assert_allclose(below, SHARES, atol=0.03)
    assert np.all(np.diff(model.predict(np.vstack([X, 1.5 * X]))) >= 0)
    truth = (50 + signal(X))[:, None] - np.outer(1.2 + X[:, 3] / 2, np.log1p(-np.array(SHARES)))
    error, least = (
        np.mean([metrics.mean_pinball_loss(y, p[:, k], alpha=q) for k, q in enumerate(SHARES)])
        for p in (predicted, truth)
    )
    assert error < 1.1 * least
    found = model.evaluate(X, y)
    assert found["pinball_loss"] == pytest.approx(error)
    assert [found[f"coverage_{q}"] for q in SHARES] == pytest.approx(below)
    assert model.score(X, y) == pytest.approx(1 - error / found["baseline_pinball_loss"], abs=0.05)


@pytest.mark.filterwarnings("ignore:.*better than a constant")
@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("loss", ["huber", "quantile"])
@pytest.mark.parametrize("size", [1, 1e20])
def test_wild_targets_are_ignored(size, loss, kind):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (4000, 4))
    y = signal(X) + 0.1 * rng.normal(size=len(X))
    y[::30] += size * rng.uniform(100, 10_000, len(y[::30]))
    model = MODELS[kind](loss=loss).fit(X, y)
    assert metrics.root_mean_squared_error(model.predict(X), signal(X)) < 0.15


@pytest.mark.filterwarnings("ignore::randlearn.FitWarning")
@pytest.mark.parametrize("events", [2, 5, 20])
def test_rare_events_without_a_cause_get_no_wild_rates(events):
    X = np.random.default_rng(0).normal(size=(13_000, 4))
    for seed in range(12):
        y = np.random.default_rng(seed).permutation(3000) < events
        model = ELMRegressor(100, loss="poisson").fit(X[:3000], y)
        assert model.predict(X[3000:]).mean() < 1.5 * y.mean()


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("loss", ["squared", "huber", "quantile", "gamma"])
def test_intervals_miss_as_often_below_as_above(loss, kind):
    (X, y, *rest), (X_new, y_new, *more) = (
        claims(loss, rows, seed) if loss == "gamma" else skewed(rows, seed)
        for rows, seed in ((6000, 0), (8000, 1))
    )
    model = MODELS[kind](loss=loss).fit(X, y, exposure=rest[0] if rest else None)
    lower, upper = model.predict_interval(X_new, 0.9, more[0] if more else None)
    assert [np.mean(y_new < lower), np.mean(y_new > upper)] == pytest.approx([0.05] * 2, abs=0.02)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("model", [ELMClassifier(60), AutoClassifier(recipe=RECIPE)], ids=type)
def test_logistic_probabilities_are_near_the_true_ones(model, count):
    model.set_params(loss="logistic").fit(*classes(6000, count)[:2])
    X, labels, truth = classes(8000, count, seed=1)
    p = model.predict_proba(X)
    assert np.abs(p - truth).mean() < 0.03
    assert p.min() < 0.002
    found = model.evaluate(X, labels)
    assert model.report_["loo_log_loss"] == pytest.approx(found["log_loss"], rel=0.12)
    hot = np.eye(count)[labels]
    columns = slice(1, None) if count == 2 else slice(None)
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(hot[:, columns], p[:, columns]))
    assert found["average_precision"] == pytest.approx(
        metrics.average_precision_score(hot[:, columns], p[:, columns])
    )
    if count == 2:
        np.testing.assert_allclose(p[:, 1], expit(model.decision_function(X)))


def test_the_auc_of_ties_and_weights_and_of_more_rows_than_are_kept():
    X, labels, _ = classes(1_200_000, 2)
    model = ELMClassifier(4).fit(X[:500], labels[:500])
    weights = np.random.default_rng(0).uniform(size=len(X))
    for rows, tolerance in ((X[:3000].round(), 1e-9), (X, 1e-5)):
        given = labels[: len(rows)], model.predict_proba(rows)[:, 1]
        expected = metrics.roc_auc_score(*given, sample_weight=weights[: len(rows)])
        found = model.evaluate(rows, given[0], weights[: len(rows)])
        assert found["auc"] == pytest.approx(expected, abs=tolerance)


@pytest.mark.filterwarnings("ignore::randlearn.FitWarning")
@pytest.mark.parametrize(("count", "budget"), [(2, None), (3, None), (2, 0.1)])
def test_auto_is_logistic_for_classes(count, budget):
    X, labels, _ = classes(300, count)
    model = AutoClassifier(budget).fit(X, labels)
    again = AutoClassifier(recipe=model.recipe_).fit(X, labels)
    assert model.report_["loss"] == again.report_["loss"] == "logistic"
    np.testing.assert_allclose(again.predict_proba(X), model.predict_proba(X), atol=1e-3)


@pytest.mark.filterwarnings("ignore::randlearn.FitWarning")
@pytest.mark.parametrize(
    "model", [ELMClassifier(20), ELMClassifier(20, alpha=0), AutoClassifier()], ids=repr
)
def test_separated_classes_give_finite_weights(model):
    X = np.random.default_rng(0).uniform(1, 2, (200, 2)) * np.repeat([[-1], [1]], 100, axis=0)
    model.set_params(loss="logistic").fit(X, X[:, 0] > 0)
    assert np.isfinite(model.decision_function(10 * X)).all()
    assert model.predict_proba(X)[100:, 1].min() > 0.95


@pytest.mark.filterwarnings("ignore::randlearn.FitWarning")
@pytest.mark.parametrize("cls", [ELMRegressor, AutoRegressor])
@pytest.mark.parametrize("loss", [*POWERS, "huber", "quantile"])
def test_few_rows_constants_and_other_units(loss, cls):
    X, y, *_ = claims("gamma", 60)
    model = cls(loss=loss, **({"n_neurons": 40} if cls is ELMRegressor else {}))
    for rows in (2, 3, 9):
        assert np.isfinite(model.fit(X[:rows], y[:rows]).predict(X)).all()
    np.testing.assert_allclose(model.fit(X, np.full(60, 7.0)).predict(X), 7, rtol=0.01)
    assert np.ptp(model.fit(np.ones((60, 1)), y).predict(X[:, :1])) == 0
    usual = model.fit(X, y).predict(X)
    for unit in (2.0**-40, 2.0**40):
        assert np.corrcoef(model.fit(X, unit * y).predict(X) / unit, usual)[0, 1] > 0.9
    if loss in ("poisson", "tweedie"):
        assert 0 < model.fit(X, 0 * y).predict(X).max() < 1e-3


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(
    ("loss", "column", "value", "message"),
    [
        ("poisson", "cost", -1, 'row 2500, column "cost": -1 is negative.*squared or huber'),
        ("gamma", "cost", 0, 'row 2500, column "cost": .*above 0.*tweedie'),
        ("tweedie", "years", 0, 'row 2500, column "years": the exposure is 0'),
        ("poisson", "years", np.nan, 'row 2500, column "years": the exposure is missing'),
        ("huber", "years", 1, "`exposure` needs .*poisson"),
    ],
)
def test_a_row_that_the_loss_cannot_take_is_named(loss, column, value, message, kind):
    X, y, exposure, _ = claims("gamma", 3000)
    frame = pd.DataFrame({"cost": y, "years": exposure})
    frame.loc[2500, column] = value
    with pytest.raises(ValueError, match=message):
        MODELS[kind](loss=loss).fit(X, frame.cost, exposure=frame.years)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ELMRegressor(loss="logistic"), "is for classes"),
        (ELMClassifier(loss="poisson"), "is for numbers"),
        (ELMRegressor(power=1.2), "only if `loss` is tweedie"),
        (ELMRegressor(quantile=0.9), "only if `loss` is quantile"),
        (ELMRegressor(loss="quantile", quantile=[0.9, 0.1]), "from the lowest up"),
        (ELMRegressor(loss="quantile", quantile=[0.5, 1]), "`quantile` must be"),
        (ELMRegressor(loss="gamma", sketch_size=5), "a `sketch` is for the squared"),
        (ELMRegressor(loss="gamma", loo_rows="all"), "must be auto or 0"),
        (AutoRegressor(loss="gamma", precision="int8"), "int8 is for the squared"),
    ],
)
def test_options_that_do_not_go_together(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.arange(20.0)[:, None], np.arange(20) % 2 + 1)


def test_what_a_loss_rules_out():
    X, y, exposure, _ = claims("poisson", 300)
    model = ELMRegressor(10, loss="poisson")
    with pytest.raises(ValueError, match="cannot be poisson for partial_fit"):
        model.partial_fit(X, y)
    with pytest.raises(ValueError, match="takes one target"):
        model.fit(X, np.column_stack([y, y]))
    model.fit(X, y, exposure=exposure)
    with pytest.raises(ValueError, match="its errors need one too"):
        model.evaluate(X, y)
    with pytest.warns(randlearn.FitWarning, match="scores rates"):
        model.score(X, y)
    with pytest.raises(ValueError, match=r"row 3.*exposure is -1"):
        model.predict(X[:4], [1, 1, 1, -1])
    with pytest.raises(ValueError, match="for each of 4 rows"):
        model.predict(X[:4], [1, 1])


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(
    "options",
    [{"loss": "tweedie", "power": 1.2}, {"loss": "quantile", "quantile": SHARES}],
    ids=str,
)
def test_a_saved_model_keeps_its_loss(tmp_path, options, kind):
    X, y = skewed(2500)
    model = MODELS[kind](**options).fit(X, y)
    model.save(tmp_path / "model")
    for again in (randlearn.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert again.get_params() == model.get_params()
        assert again.evaluate(X, y) == model.evaluate(X, y)
        np.testing.assert_array_equal(again.predict_interval(X), model.predict_interval(X))


def test_later_rows_are_judged_by_the_loss():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"date": pd.date_range("2020", periods=1100), "x": rng.normal(size=1100)})
    y = rng.gamma(50, np.exp(np.cumsum(0.1 * rng.normal(size=1100))))
    model = ELMRegressor(100, loss="gamma").fit(X[:1000], y[:1000])
    assert model.report_["later_rows"]["error"] > 3 * model.loo_error_
    lower, upper = model.predict_interval(X[1000:])
    assert np.mean((lower < y[1000:]) & (y[1000:] < upper)) > 0.6


@pytest.fixture
def policies(tmp_path):
    X, y, exposure, _ = claims("poisson", 3000)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(years=exposure, claims=y).round(4)
    frame.to_csv(tmp_path / "data.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "flags", ["--method elm --neurons 30 --sample-rows 1000", "--recipe linear:4"]
)
def test_the_command_remembers_the_exposure(cli, tmp_path, policies, flags):
    fit = cli.json(
        "fit data.csv --target claims --loss poisson --exposure years -o model --report p.html",
        flags,
    )
    assert (fit["loss"], fit["exposure"], fit["loo_rmse"]) == ("poisson", "years", None)
    assert fit["loo_deviance"] == fit["loo_error"] < fit["baseline_deviance"]
    page = (tmp_path / "p.html").read_text()
    assert all(word in page for word in ("poisson deviance", "Gini", "Lift", "The effect of a"))
    model, X = randlearn.load(tmp_path / "model"), policies[list("abcd")]
    cli("predict model data.csv -o out.csv")
    predicted = pd.read_csv(tmp_path / "out.csv").claims
    np.testing.assert_allclose(predicted, model.predict(X, policies.years), rtol=1e-5)
    assert predicted.sum() == pytest.approx(policies.claims.sum(), rel=1e-4)
    found = cli.json("evaluate model data.csv")
    assert found["deviance"] == pytest.approx(
        metrics.mean_poisson_deviance(policies.claims, predicted), rel=1e-5
    )

    policies.rename(columns={"years": "term"}).to_csv(tmp_path / "new.csv", index=False)
    assert "one unit" in cli("predict model new.csv").stderr
    assert "--exposure" in cli("evaluate model new.csv", status=2).stderr
    assert cli.json("evaluate model new.csv --exposure term")["deviance"] == found["deviance"]
    policies.assign(years=policies.years.where(policies.index != 7)).to_csv(
        tmp_path / "gap.csv", index=False
    )
    assert 'line 9, column "years"' in cli("predict model gap.csv", status=1).stderr
    assert "only some of the files" in cli("predict model data.csv new.csv", status=1).stderr
    lines = (tmp_path / "data.csv").read_text().splitlines()
    (tmp_path / "blank.csv").write_text("\n".join([*lines[:3], ",,,,,", *lines[3:9]]))
    printed = cli("predict model blank.csv").stdout.splitlines()
    assert [line.strip('"') == "" for line in printed] == [i == 3 for i in range(10)]


def test_an_exposure_can_be_an_input_too(cli, tmp_path, policies):
    X = policies.drop(columns="claims")
    model = ELMRegressor(10, loss="poisson").fit(X, policies.claims, exposure=X.years)
    model.save(tmp_path / "model")
    assert cli.json("evaluate model data.csv")["deviance"] == pytest.approx(
        model.evaluate(X, policies.claims, exposure=X.years)["deviance"]
    )
    cli("predict model data.csv")


def test_the_command_names_each_quantile(cli, policies):
    cli(
        "fit data.csv --target a --loss quantile --quantile 0.1 --quantile 0.9 -o m",
        "--method elm --neurons 20",
    )
    assert cli("predict m data.csv").stdout.startswith("a_q0.1,a_q0.9\n")
    assert cli.json("evaluate m data.csv")["coverage_0.9"] == pytest.approx(0.9, abs=0.03)


def test_a_threshold_moves_the_cut(cli, tmp_path, policies):
    policies.assign(claims=np.where(policies.claims > 0, "yes", "no")).to_csv(
        tmp_path / "data.csv", index=False
    )
    cli("fit data.csv --target claims --recipe linear:5 -o model --report p.html")
    assert "Calibration" in (tmp_path / "p.html").read_text()
    cli("predict model data.csv --threshold 0.2 --probabilities -o out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert ((out.claims == "yes") == (out.p_yes >= 0.2)).all()
    cli("fit data.csv --target a --recipe linear:5 -o model")
    assert "two classes" in cli("predict model data.csv --threshold 0.2", status=2).stderr
