import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import randlearn
from hypothesis import given, settings
from hypothesis import strategies as st
from randlearn import (
    ELMClassifier,
    ELMRegressor,
    EnsembleELMRegressor,
    ESNClassifier,
    ESNRegressor,
    FitWarning,
)
from reference import assert_ridge, mse, problem
from sklearn.base import clone

CUTS = st.lists(st.integers(1, 599), unique=True, max_size=8).map(sorted)
FIXED = {"spectral_radius": 0.9, "leak": 0.7, "input_scale": 0.5, "bias_scale": 0.2, "alpha": 0.01}


def in_chunks(model, cuts, *columns):
    model = clone(model)
    for a, b in itertools.pairwise([0, *cuts, len(columns[1])]):
        X, y, *weights = (column[a:b] for column in columns)
        model.partial_fit(X, y, sample_weight=weights[0] if weights else None)
    return model


@pytest.mark.parametrize(
    "model", [ELMRegressor(40), EnsembleELMRegressor(3, n_neurons=40), ESNRegressor(20)]
)
def test_while_the_sample_has_room_chunks_are_one_fit(model):
    X, y = problem(600)
    learnt = in_chunks(model, [1, 2, 50, 51], X, y)
    np.testing.assert_array_equal(learnt.predict(X), clone(model).fit(X, y).predict(X))


@settings(max_examples=25)
@given(CUTS, st.sampled_from([1.0, 0.99, 0.8]), st.sampled_from(["loo", 0.3]))
@pytest.mark.filterwarnings("ignore:.*later rows lie far")
def test_any_chunks_give_the_ridge_solution(cuts, forgetting, alpha):
    X, y = problem(600)
    weights = np.random.default_rng(0).choice([0, 1, 4], 600)
    model = ELMRegressor(20, alpha=alpha if forgetting > 0.9 else 0.3, sample_rows=100)
    learnt = in_chunks(model.set_params(forgetting=forgetting), cuts, X, y, weights)
    assert_ridge(learnt, X, y, weights * forgetting ** np.arange(600)[::-1])


@settings(max_examples=10)
@given(CUTS, st.sampled_from([1.0, 0.99]))
def test_given_the_encoder_chunks_equal_one_fit(cuts, forgetting):
    X, y = problem(600)
    model = ELMRegressor(30, alpha=0.1, scaling=None, forgetting=forgetting)
    learnt = in_chunks(clone(model).set_params(sample_rows=50), cuts, X, y)
    np.testing.assert_allclose(learnt.predict(X), model.fit(X, y).predict(X), atol=1e-8)


@settings(max_examples=15)
@given(CUTS, st.sampled_from([{}, {"feedback": True, "feedback_scale": 0.2}, {"noise": 0.01}]))
def test_a_reservoir_goes_on_where_it_was(cuts, more):
    X, y = problem(600)
    model = ESNRegressor(20, washout=30, scaling=None, forgetting=0.999, **FIXED, **more)
    learnt = in_chunks(clone(model).set_params(sample_rows=100), cuts, X, y)
    np.testing.assert_allclose(learnt.coef_, model.fit(X, y).coef_, atol=1e-7)


def test_lists_are_new_sequences():
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(rng.integers(5, 40), 2)) for _ in range(90)]
    labels = np.digitize([x[:, 0].mean() for x in X], [-0.1, 0.1])
    model = ESNClassifier(15, scaling=None, **FIXED)
    learnt = in_chunks(clone(model).set_params(sample_rows=500), [30, 31, 70], X, labels)
    assert learnt.report_["sequences"] == learnt.report_["rows"] == 90
    np.testing.assert_allclose(learnt.coef_, model.fit(X, labels).coef_, atol=1e-7)


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 1, 0, 2], [1, 0]])
def test_classes_join_as_they_come(order):
    X, _ = problem(150 * len(order))
    labels = np.repeat(order, 150) * 5
    model = ELMClassifier(20, alpha=1.0, sample_rows=100, class_weight={0: 3})
    learnt = in_chunks(model, range(75, len(X), 75), X, labels)
    assert list(learnt.classes_) == sorted(set(labels))
    codes = 2.0 * (labels[:, None] == learnt.classes_) - 1
    assert_ridge(learnt, X, codes[:, 1:] if len(order) == 2 else codes, 1 + 2 * (labels == 0))


def test_listed_classes_are_there_from_the_start():
    X, _ = problem(20)
    model = ELMClassifier(10, alpha=1.0).partial_fit(X, ["b"] * 20, classes=["c", "a", "b"])
    assert list(model.classes_) == ["a", "b", "c"]
    assert model.predict_proba(X).argmax(axis=1).tolist() == [1] * 20
    with pytest.raises(ValueError, match="'d', which is not in `classes`"):
        model.partial_fit(X, ["d"] * 20)


def test_one_row_gives_a_constant():
    X, y = problem(5)
    model = ELMRegressor(10).partial_fit(X[:1], y[:1])
    np.testing.assert_allclose(model.predict(X), y[0])
    assert (model.report_["rows"], model.loo_error_) == (1, None)


def test_forgetting_follows_a_change():
    X, y = problem(6000)
    y[3000:] *= -0.3
    errors = [
        mse(in_chunks(model, range(500, 6000, 500), X, y), X[-500:], y[-500:])
        for model in (ELMRegressor(80, forgetting=f, sample_rows=1000) for f in (0.998, 1.0))
    ]
    assert errors[0] < 0.25 * errors[1]


@pytest.mark.parametrize("sample_rows", [100, 400, "auto"])
def test_it_goes_on_after_a_fit_a_pickle_and_a_file(tmp_path, sample_rows):
    X, y = problem(800)
    model = ELMRegressor(20, sample_rows=sample_rows).fit(X[:200], y[:200])
    model = pickle.loads(pickle.dumps(model.partial_fit(X[200:400], y[200:400])))
    model.partial_fit(X[400:600], y[400:600]).save(tmp_path / "model", resumable=True)
    model = randlearn.load(tmp_path / "model").partial_fit(X[600:], y[600:])
    assert model.report_["rows"] == 800
    assert_ridge(model, X, y)
    assert model.fit(X[:50], y[:50]).report_["rows"] == 50


def test_training_rows_are_kept_only_on_request(tmp_path):
    X, y = problem(200)
    model = ELMRegressor(20).fit(X, y)
    model.save(tmp_path / "model")
    assert y[7].tobytes() not in pickle.dumps(model) + (tmp_path / "model").read_bytes()
    for copy in (pickle.loads(pickle.dumps(model)), randlearn.load(tmp_path / "model")):
        with pytest.raises(ValueError, match="resumable=True"):
            copy.partial_fit(X, y)


def test_the_state_does_not_grow():
    X, y = problem(1000)
    model = ELMRegressor(20, sample_rows=500)
    sizes = [len(pickle.dumps(model.partial_fit(X, y))) for _ in range(30)]
    assert sizes[-1] < sizes[0] + 100


@pytest.mark.parametrize("sample_rows", [50, "auto"])
def test_a_bad_chunk_changes_nothing(sample_rows):
    X, y = problem(300)
    model = ELMRegressor(20, sample_rows=sample_rows).partial_fit(X[:100], y[:100])
    bad = X.copy()
    bad[250, 1] = np.inf
    with pytest.raises(ValueError, match="row 250, column 1: the value is infinite"):
        model.partial_fit(bad, y)
    with pytest.raises(ValueError, match="3 features"):
        model.partial_fit(X[:, :3], y)
    with pytest.raises(ValueError, match="2 targets"):
        model.partial_fit(X, X[:, :2])
    assert_ridge(model.partial_fit(X[100:], y[100:]), X, y)


def test_only_the_penalty_may_change():
    X, y = problem(300)
    model = ELMRegressor(20, sample_rows=50).partial_fit(X[:100], y[:100])
    assert model.set_params(alpha=3.0).partial_fit(X[100:], y[100:]).alpha_ == pytest.approx(3)
    with pytest.raises(ValueError, match="`n_neurons` cannot change between chunks"):
        model.set_params(n_neurons=30).partial_fit(X, y)
    with pytest.raises(ValueError, match="`class_weight` cannot be balanced for partial_fit"):
        ELMClassifier(class_weight="balanced").partial_fit(X, y > 0)


def test_frames_bring_new_categories():
    X, y = problem(300)
    frame = pd.DataFrame({"x": X[:, 0], "kind": np.repeat(["b", "a", "c"], 100)})
    learnt = in_chunks(ELMRegressor(20), [100, 200], frame, y)
    np.testing.assert_array_equal(
        learnt.predict(frame), ELMRegressor(20).fit(frame, y).predict(frame)
    )


def test_sorted_rows_are_reported():
    X, y = problem(3000)
    X[:, 0] = np.linspace(0, 1, 3000)
    model = in_chunks(ELMRegressor(20, sample_rows=200), [300], X, y + X[:, 1])
    with pytest.warns(FitWarning, match='column "0": later rows lie far'):
        model.predict(X)
