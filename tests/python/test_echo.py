"""Echo state networks against reservoirpy and against the equations in NumPy."""

import pickle

import numpy as np
import pytest
import randlearn
from hypothesis import given, settings
from hypothesis import strategies as st
from randlearn import ESNClassifier, ESNRegressor, FitWarning, R2SPRegressor, datasets

FIXED = {"spectral_radius": 0.8, "leak": 0.6, "input_scale": 0.5, "bias_scale": 0.2, "alpha": 1e-3}


def series(steps=400, seed=0):
    X = np.random.default_rng(seed).normal(size=(steps, 2))
    return X, 0.8 * np.tanh(np.roll(X[:, 0], 2) * X[:, 1] + 0.3 * np.roll(X[:, 1], 1))


def matrices(units=23):
    rng = np.random.default_rng(1)
    return {
        "recurrent_weights": rng.normal(size=(units, units))
        * (rng.random((units, units)) < 0.3)
        / 4,
        "input_weights": rng.uniform(-1, 1, (units, 2)),
        "biases": rng.uniform(-1, 1, units),
    }


def fed(**more):
    options = {"feedback": True, "feedback_scale": 0.1, **FIXED, **more}
    return ESNRegressor(30, **options).fit(*series())


@pytest.mark.parametrize("steps", [7, 6000])
@pytest.mark.parametrize("leak", [1, 0.3])
def test_states_equal_reservoirpy(steps, leak):
    from reservoirpy.nodes import Reservoir

    own = matrices()
    model = ESNRegressor(leak=leak, alpha=1, **own).fit(*series())
    X = series(steps, 3)[0]
    peer = Reservoir(
        W=own["recurrent_weights"], Win=own["input_weights"], bias=own["biases"], lr=leak
    )
    np.testing.assert_allclose(model.features(X), peer.run(X), rtol=0, atol=1e-12)
    for name, matrix in own.items():
        np.testing.assert_array_equal(model.reservoir_weights_[name].squeeze(), matrix)


def test_equation_one_with_feedback_and_an_output_activation():
    (X, y), own, back = series(), matrices(), np.linspace(-0.5, 0.5, 23)
    model = ESNRegressor(
        feedback=True,
        feedback_weights=back[:, None],
        output_activation="tanh",
        leak=0.7,
        alpha=0.1,
        washout=20,
        **own,
    ).fit(X, y)

    def run(forced):
        state, last, rows, outputs = np.zeros(23), 0.0, [], []
        for t, x in enumerate(X):
            total = own["recurrent_weights"] @ state + own["input_weights"] @ x + own["biases"]
            state = 0.3 * state + 0.7 * np.tanh(total + back * last)
            rows.append([*state, *x, last])
            outputs.append(np.tanh(model.coef_ @ rows[-1] + model.intercept_))
            last = y[t] if t < forced else outputs[-1]
        return np.array(rows), outputs

    H, target = run(len(X))[0][20:], np.arctanh(y[20:])
    H -= H.mean(axis=0)
    np.testing.assert_allclose(
        model.coef_, np.linalg.solve(H.T @ H + 0.1 * np.eye(26), H.T @ target), atol=1e-9
    )
    for forced in (0, 150, 400):
        np.testing.assert_allclose(model.predict(X, teacher=y[:forced]), run(forced)[1], atol=1e-10)


@pytest.mark.parametrize(
    "more", [{"feedback": False}, {}, {"n_layers": 3}, {"precision": "float32"}]
)
def test_whole_chunks_and_steps_agree(more, tmp_path):
    model, X = fed(**more), series(90, 5)[0]
    whole = model.predict(X)
    first, state = model.predict(X[:37], return_state=True)
    model.save(tmp_path / "model")
    for same in (model, randlearn.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose([*first, *same.predict(X[37:], state=state)], whole, atol=1e-12)
    stepper = model.stepper()
    np.testing.assert_allclose([stepper.step(x) for x in X[:37]], first, atol=1e-12)
    np.testing.assert_array_equal(stepper.state, state)
    np.testing.assert_array_equal(model.features(X[37:], state=state), model.features(X)[37:])


@settings(max_examples=15)
@given(
    st.lists(st.integers(1, 60), min_size=1, max_size=40),
    st.booleans(),
    st.sampled_from(["auto", "float32"]),
)
def test_sequences_together_or_apart(lengths, feedback, precision):
    model = fed(feedback=feedback, precision=precision)
    batch = [series(length, seed)[0] for seed, length in enumerate(lengths)]
    for together, X in zip(model.features(batch), batch, strict=True):
        np.testing.assert_array_equal(together, model.features(X))


def test_a_reservoir_with_two_attractors_is_not_cut():
    """One early pulse sets it for good, so parts that start from rest would be wrong."""
    X = np.full((20000, 1), 0.0)
    X[:, 0] = 3 * (np.arange(20000) < 2000) - 0.01
    model = ESNRegressor(recurrent_weights=[[2.0]], input_weights=[[1.0]], leak=1, alpha=1).fit(
        X, np.arange(20000.0)
    )
    assert model.features(X).min() > 0.9


def test_a_fit_to_many_sequences_equals_weighted_ridge():
    batch = [series(length, length) for length in (50, 8, 120, 31)]
    X, y = [x for x, _ in batch], [np.column_stack([t, x[:, 0] ** 2]) for x, t in batch]
    weights = [np.linspace(0, 2, len(x)) for x in X]
    with pytest.warns(FitWarning, match="1 of the 4 sequences are no longer than the `washout`"):
        model = ESNRegressor(20, washout=10, scaling=None, **FIXED).fit(X, y, weights)
    H = np.vstack([np.hstack([s, x])[10:] for s, x in zip(model.features(X), X, strict=True)])
    w, target = np.concatenate([w[10:] for w in weights]), np.vstack([t[10:] for t in y])
    H -= np.average(H, axis=0, weights=w)
    expected = np.linalg.solve(H.T * w @ H + 1e-3 * np.eye(22), H.T * w @ target)
    np.testing.assert_allclose(model.coef_.T, expected, atol=1e-7)
    assert [p.shape for p in model.predict(X)] == [t.shape for t in y]


@pytest.mark.parametrize("topology", ["random", "ring", "orthogonal"])
@pytest.mark.parametrize(("units", "links"), [(10, 1), (60, 2), (200, 10)])
@pytest.mark.parametrize("seed", range(3))
def test_the_spectral_radius_is_met(topology, units, links, seed):
    model = ESNRegressor(units, links=links, topology=topology, random_state=seed, **FIXED)
    W = model.fit(*series(50)).reservoir_weights_["recurrent_weights"]
    assert np.abs(np.linalg.eigvals(W)).max() == pytest.approx(0.8, rel=1e-4)
    assert np.count_nonzero(W, axis=1).max() <= links
    if topology != "random":
        np.testing.assert_allclose(W @ W.T, 0.64 * np.eye(units), atol=1e-12)


def test_each_layer_drives_the_next_within_a_step():
    X, y = series(40)
    model = ESNRegressor(12, n_layers=3, scaling=None, **FIXED).fit(X, y)
    weights, state = model.reservoir_weights_, np.zeros(12)
    assert not weights["recurrent_weights"][:4, 4:].any()
    for x, found in zip(X, model.features(X), strict=True):
        for layer in np.split(np.arange(12), 3):
            total = (
                weights["recurrent_weights"] @ state
                + weights["input_weights"] @ x
                + weights["biases"][0]
            )
            state[layer] = 0.4 * state[layer] + 0.6 * np.tanh(total[layer])
        np.testing.assert_allclose(found, state, atol=1e-13)


@pytest.mark.parametrize("forgetting", [1, 0.97])
def test_online_learning_equals_weighted_ridge(forgetting):
    model = ESNRegressor(15, scaling=None, **FIXED).fit(*series())
    X, y = series(120, 8)
    stepper = model.stepper(online=True, forgetting=forgetting, alpha=0.5)
    for x, truth in zip(X, -y, strict=True):
        stepper.step(x)
        stepper.learn(truth)
    H, ages = (
        np.column_stack([model.features(X), X, np.ones(120)]),
        forgetting ** np.arange(120)[::-1],
    )
    change = np.linalg.solve(
        H.T * ages @ H + 0.5 * forgetting**120 * np.eye(18), H.T * ages @ (-y - model.predict(X))
    )
    learnt = stepper.estimator()
    np.testing.assert_allclose(
        [*learnt.coef_ - model.coef_, learnt.intercept_ - model.intercept_], change, atol=1e-8
    )


def test_noise_reaches_the_training_alone():
    X, y = series()
    plain, noisy = (ESNRegressor(30, noise=noise, **FIXED).fit(X, y) for noise in (0, 0.1))
    np.testing.assert_array_equal(noisy.features(X), plain.features(X))
    assert np.linalg.norm(noisy.coef_) < 0.8 * np.linalg.norm(plain.coef_)


def test_tuning_beats_the_start_and_its_settings_repeat_the_fit():
    X, y = datasets.narma10(2500)
    model = ESNRegressor(100).fit(X[:2000], y[:2000])
    error = np.mean((model.predict(X) - y)[2000:] ** 2)
    assert error < 0.15 * y.var()
    assert 0.5 < model.validation_error_ / error < 2
    again = ESNRegressor(100, alpha=model.alpha_, n_jobs=1, **model.settings_).fit(
        X[:2000], y[:2000]
    )
    np.testing.assert_allclose(again.predict(X)[100:], model.predict(X)[100:], atol=1e-4)


def test_the_washout_gets_sane_outputs_in_every_way_of_running():
    y = datasets.mackey_glass(1501)
    X, y = y[:-1, None], y[1:]
    model = ESNRegressor(60).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.99
    whole = model.predict(X)
    first, state = model.predict(X[:5], return_state=True)
    stepper = pickle.loads(pickle.dumps(model)).stepper(state)
    np.testing.assert_allclose([*first, *map(stepper.step, X[5:])], whole, atol=1e-6)
    np.testing.assert_allclose(model.predict(X[5:], state=state), whole[5:], atol=1e-6)


@pytest.mark.filterwarnings("ignore::randlearn.FitWarning")
def test_tuning_on_few_sequences_does_not_flatter_the_error():
    noise = [list(np.random.default_rng(seed).normal(size=(30, 20, 2))) for seed in range(12)]
    found = [ESNClassifier(30).fit(X, np.arange(30) % 2).loo_accuracy_ for X in noise]
    assert 0.38 < np.mean(found) < 0.6


def test_feedback_is_validated_running_free():
    """A slow random wander is easy one step ahead, but cannot be foreseen."""
    y = np.convolve(np.random.default_rng(0).normal(size=3000), 0.95 ** np.arange(200), "valid")
    with pytest.warns(FitWarning, match="the model is no better"):
        model = ESNRegressor(20, feedback=True).fit(None, y)
    assert model.validation_error_ > 0.5 * y.var()


def test_a_free_run_follows_mackey_glass():
    y = datasets.mackey_glass(1600) + np.random.default_rng(0).normal(0, 1e-3, 1600)
    model = ESNRegressor(100, feedback=True).fit(None, y[:1500])
    assert np.mean((model.predict(1600, teacher=y[:1500]) - y)[1500:] ** 2) < 0.01 * y.var()


def test_r2sp_beats_an_esn_on_the_polynomial():
    X, y = datasets.polynomial(3000, degree=5, delay=5)
    esn, r2sp = (
        np.mean((cls(90).fit(X[:2000], y[:2000]).predict(X) - y)[2000:] ** 2)
        for cls in (ESNRegressor, R2SPRegressor)
    )
    assert r2sp < esn


@pytest.mark.parametrize("more", [{"readout": "pruned"}, {"sketch": "srht", "sketch_size": 40}])
def test_other_readouts(more):
    X, y = datasets.narma10(1500)
    model = ESNRegressor(80, **FIXED | {"leak": 1} | more).fit(X, y)
    assert np.mean((model.predict(X) - y)[100:] ** 2) < 0.5 * y.var()
    assert (np.count_nonzero(model.coef_) < 81) == ("readout" in more)


def waves(count, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(["slow", "fast"], count)
    speeds = np.where(labels == "slow", 0.3, 0.8)
    return [
        np.sin(s * np.arange(rng.integers(20, 50)) + rng.random() * 6)[:, None] for s in speeds
    ], labels


@pytest.mark.parametrize("cls", [ESNClassifier, randlearn.R2SPClassifier, randlearn.LSMClassifier])
def test_a_label_for_each_sequence(cls, tmp_path):
    model = cls(60).fit(*waves(60, 0))
    X, y = waves(40, 1)
    assert model.score(X, y) > 0.9
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()
    assert model.predict(X[3]).tolist() == [model.predict(X)[3]]
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        randlearn.load(tmp_path / "model").predict_proba(X), model.predict_proba(X)
    )


def test_a_label_for_each_step():
    X, y = waves(30, 0)
    steps = [np.repeat(label, len(x)) for x, label in zip(X, y, strict=True)]
    model = ESNClassifier(50).fit(X, steps)
    assert [len(p) for p in model.predict_proba(X)] == [len(x) for x in X]
    assert model.score(X, steps) > 0.85


def test_a_value_for_each_sequence_is_linear_in_the_mapped_states():
    X, _ = waves(40, 0)
    model = ESNRegressor(20, mapping="last+sum", **FIXED).fit(X, [len(x) for x in X])
    mapped = [[*states[-1], *states.sum(axis=0)] for states in model.features(X)]
    np.testing.assert_allclose(model.predict(X), mapped @ model.coef_ + model.intercept_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"washout": 400}, "`washout` is 400, but the longest sequence has only 400 steps"),
        ({"leak": 1.5}, "`leak` must be"),
        ({"topology": "rign"}, "`topology` must be random, ring or orthogonal"),
        ({"output_activation": "sigmoid"}, "outside the range of the `output_activation`"),
        ({"recurrent_weights": np.ones((3, 4))}, "`recurrent_weights` is 3 x 4, but must be 3 x 3"),
        ({"recurrent_weights": np.zeros((3, 3)), "spectral_radius": 1}, "spectral radius of 0"),
        ({"mapping": "mean"}, "`mapping` needs a target for each sequence"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        ESNRegressor(10, **options).fit(*series())


def test_bad_data_is_named_by_its_position():
    X, y = series(50)
    broken = X.copy()
    broken[17, 1] = np.nan
    with pytest.raises(ValueError, match="sequence 1, step 17, column 1: the value is missing"):
        ESNRegressor(10).fit([X, broken], [y, y])
    with pytest.raises(ValueError, match="step 17, column 1: the value is missing"):
        fed().predict(broken)
    with pytest.raises(ValueError, match="step 17, column 0: the target is missing"):
        ESNRegressor(10).fit(X, broken[:, 1])
    with pytest.raises(ValueError, match="sequence 1 has 50 steps"):
        ESNRegressor(10).fit([X, X], [y, y[1:]])
    with pytest.raises(ValueError, match="sequence 1 has no steps"):
        fed().predict([X, X[:0]])


def test_a_diverging_free_run_is_named_by_its_step():
    y = 1.05 ** np.arange(100)
    own = {"recurrent_weights": [[0.0]], "feedback_weights": [[0.0]]}
    model = ESNRegressor(feedback=True, leak=1, alpha=0, washout=1, **own).fit(None, y)
    step = np.argmax(1.05 ** np.arange(500) > y.max() + 10 * np.ptp(y))
    with pytest.raises(ValueError, match=f"step {step}: the free run diverges"):
        model.predict(500, teacher=y)
