import numpy as np
import pandas as pd
import pytest
import randlearn
from hypothesis import given, settings
from hypothesis import strategies as st
from randlearn import ELMRegressor, EnsembleELMClassifier, EnsembleELMRegressor, FitWarning, _core
from reference import left_out_predictions, mse, problem
from scipy.optimize import nnls


def rebuilt(member):
    names = ("n_neurons", "activation", "weight_scale", "random_state")
    return ELMRegressor(**{name: member[name] for name in names})


def all_members(model):
    return model.members_ + model.report_["dropped_members"]


@settings(max_examples=300)
@given(
    rows=st.integers(1, 60),
    columns=st.integers(1, 30),
    spread=st.sampled_from([None, 1e-2, 1e-6, 1e-10, 1e-14, 0]),
    seed=st.integers(0, 9999),
)
def test_nnls_matches_scipy_and_is_optimal(rows, columns, spread, seed):
    rng = np.random.default_rng(seed)
    A = rng.normal(size=(rows, columns))
    if spread is not None:
        A = A[:, np.arange(columns) % 3 % columns] + spread * rng.normal(size=A.shape)
    b = A @ rng.normal(0.3, 1, columns) + rng.normal(size=rows)
    x = np.array(_core.nnls(np.vstack([A.T, b])))
    expected = nnls(A, b, maxiter=10000)[0]
    slack = 1e-12 * (np.linalg.norm(b) + np.linalg.norm(A) * max(x.sum(), expected.sum()))
    gradient = A.T @ (b - A @ x) / np.linalg.norm(A)
    assert (x >= 0).all()
    assert gradient.max() <= slack
    assert np.abs(gradient[x > 0]).max(initial=0) <= slack
    assert np.linalg.norm(b - A @ x) <= np.linalg.norm(b - A @ expected) + slack
    if rows >= columns and spread in (None, 1e-2):
        np.testing.assert_allclose(x, expected, rtol=1e-6, atol=1e-8)


def test_weights_are_the_nnls_of_brute_force_leave_one_out():
    X, y = problem(80)
    Y = np.column_stack([y + 50, 3 * y * X[:, 1]])
    weights = np.random.default_rng(0).lognormal(size=80)
    model = EnsembleELMRegressor(n_members=8, n_neurons=40).fit(X, Y, weights)
    members = [rebuilt(member).fit(X, Y, weights) for member in all_members(model)]
    mean, root = np.average(Y, 0, weights), np.sqrt(weights)[:, None]
    left_out = [left_out_predictions(m.features(X), Y, m.alpha_, weights) for m in members]
    A = np.column_stack([((p - mean) * root).ravel() for p in left_out])
    expected, distance = nnls(A, ((Y - mean) * root).ravel())
    assert (
        model.loo_error_ > 1.001 * distance**2 / weights.sum() / 2
    )  # not flattered by the weights
    np.testing.assert_allclose([m["weight"] for m in all_members(model)], expected, atol=1e-5)
    combined = mean + sum(w * (m.predict(X) - mean) for w, m in zip(expected, members, strict=True))
    np.testing.assert_allclose(model.predict(X), combined, atol=1e-4)


def test_members_differ_and_those_without_weight_are_gone():
    model = EnsembleELMRegressor(n_neurons=100).fit(*problem())
    members = pd.DataFrame(all_members(model))
    assert members["random_state"].nunique() == len(members) == 20
    assert members["n_neurons"].nunique() > 10
    assert set(members["activation"]) == {"tanh", "rbf", "relu", "cos"}
    assert 0 < len(model.members_) < 20
    assert (model.member_weights_ > 0).all()
    assert len(model.coef_) == sum(member["n_neurons"] for member in model.members_)


def test_the_error_estimate_foretells_the_test_error():
    ratios = []
    for seed in range(20):
        X, y = problem(2200, noise=0.5, seed=seed)
        model = EnsembleELMRegressor(n_neurons=40, random_state=seed).fit(X[:200], y[:200])
        ratios.append(model.loo_error_ / mse(model, X[200:], y[200:]))
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


@pytest.mark.filterwarnings("ignore:the best `alpha`")
def test_a_member_that_fails_is_reported_and_skipped():
    X, y = problem()
    options = {"n_members": 4, "n_neurons": 30, "scaling": "none"}
    with pytest.warns(
        FitWarning, match=r"member [24] \(\d+ relu neurons\) was skipped: .*overflow"
    ):
        model = EnsembleELMRegressor(activation="tanh,relu", **options).fit(X * 1e200, y)
    assert [member["activation"] for member in all_members(model)] == ["tanh", "tanh"]
    assert np.isfinite(model.predict(X * 1e200)).all()
    with pytest.raises(ValueError, match="every member failed"):
        EnsembleELMRegressor(activation="relu", **options).fit(X * 1e200, y)


@pytest.mark.filterwarnings("ignore:the best `alpha`")
def test_pure_noise_still_gives_a_model():
    X, _ = problem()
    y = np.random.default_rng(5).normal(size=len(X))
    assert EnsembleELMRegressor(n_neurons=30).fit(X, y).predict(X).std() < 0.3


def test_threads_change_only_the_rounding():
    X, y = problem(500)
    options = {"n_neurons": 60, "plasticity": "fixed", "sketch_size": 30}
    one, five = (EnsembleELMRegressor(n_jobs=n, **options).fit(X, y).predict(X) for n in (1, 5))
    np.testing.assert_allclose(one, five, atol=1e-6)


def test_the_command_and_python_share_a_classifier(cli):
    X, y = problem(400)
    frame, labels = (
        pd.DataFrame(X.round(4), columns=list("abcd")),
        np.array(list("pqr"))[np.digitize(y, [-0.5, 0.5])],
    )
    frame.assign(y=labels).to_csv(cli.folder / "data.csv", index=False)
    report = cli.json("fit data.csv --target y --method ensemble --members 6 --neurons 80 -o model")
    model = EnsembleELMClassifier(n_members=6, n_neurons=80).fit(frame, labels)
    loaded = randlearn.load(cli.folder / "model")
    assert (report["method"], report["members"]) == ("ensemble", model.members_)
    assert type(loaded) is EnsembleELMClassifier
    assert loaded.get_params() == model.get_params()
    np.testing.assert_allclose(loaded.predict_proba(frame), model.predict_proba(frame))
    assert model.loo_accuracy_ > 0.65
    refusal = cli("fit data.csv --target y --method elm --members 6 -o model", status=2).stderr
    assert "--members applies only if --method is ensemble" in refusal


@pytest.mark.parametrize(
    ("name", "train"), [("california_housing", 8000), ("abalone", 2784), ("santafe_laser", 5000)]
)
def test_beats_its_median_member(data, name, train):
    if name == "santafe_laser":
        series = pd.read_csv(data / "series" / f"{name}.csv").iloc[:, 0].to_numpy(float)
        table = pd.DataFrame(np.lib.stride_tricks.sliding_window_view(series, 13))
    else:
        table = pd.read_csv(data / "regression" / f"{name}.csv").sample(frac=1, random_state=0)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = EnsembleELMRegressor().fit(X[:train], y[:train])
    errors = [
        mse(rebuilt(m).fit(X[:train], y[:train]), X[train:], y[train:]) for m in all_members(model)
    ]
    assert mse(model, X[train:], y[train:]) < np.median(errors)


@pytest.mark.filterwarnings("ignore::randlearn.FitWarning")
def test_wild_members_do_not_swamp_the_estimate():
    model = EnsembleELMRegressor(alpha=0, n_neurons=250).fit(*problem(300))
    errors = [member["loo_error"] for member in all_members(model)]
    assert max(errors) > 1000 * min(errors)
    assert model.loo_error_ < 2 * min(errors)
