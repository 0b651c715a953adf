import numpy as np
import pytest
import randlearn
from randlearn import LSMRegressor


def liquid(X, **options):
    options = {"input_scale": 2, "step_ms": 2, "alpha": 1} | options
    return LSMRegressor(**options).fit(X, np.arange(len(X), dtype=float))


def trains(steps):
    return (np.random.default_rng(0).random((steps, 3)) < 0.08).astype(float)


@pytest.mark.filterwarnings("ignore")
def test_spike_times_agree_with_brian2():
    import brian2
    import brian_liquid

    counts = trains(150)
    model = liquid(counts, n_neurons=60, encoding="spikes")
    brian2.prefs.codegen.target = "numpy"
    network, monitor = brian_liquid.build(model, counts)
    network.run(300 * brian2.ms)
    neurons, times = model.spikes(counts)
    assert len(times) > 300
    for neuron in range(60):
        expected = np.asarray(monitor.t / brian2.ms)[np.asarray(monitor.i) == neuron]
        np.testing.assert_allclose(times[neurons == neuron], expected, atol=0.1001)


def test_the_column_is_that_of_maass():
    circuits = [liquid(trains(5), random_state=seed).reservoir_weights_ for seed in range(20)]
    assert circuits[0]["neurons"][:, 0].sum() == 27
    assert np.mean([len(c["synapses"]) for c in circuits]) == pytest.approx(637, rel=0.04)


def test_states_are_filtered_spikes_and_silence_stays_silent():
    counts = trains(50)
    model = liquid(counts, encoding="spikes")
    neurons, times = model.spikes(counts)
    expected = np.bincount(neurons, np.exp((times - 99.9) / 30), 135)
    np.testing.assert_allclose(model.features(counts)[-1], expected, atol=1e-10)
    assert not model.features(np.zeros((200, 3))).any()


KINDS = [{"encoding": name} for name in ("current", "rate", "step-forward")] + [{"neuron": "gate"}]


@pytest.mark.parametrize("kind", KINDS)
def test_chunks_batches_and_files_agree(kind, tmp_path):
    X = np.random.default_rng(0).normal(size=(80, 2))
    model = liquid(X, step_ms=1.3, input_scale=8, **kind)
    whole = model.features(X)
    assert whole.std() > 0.1
    model.save(tmp_path / "model")
    _, state = model.features(X[:31], return_state=True)
    np.testing.assert_array_equal(
        randlearn.load(tmp_path / "model").features(X[31:], state=state), whole[31:]
    )
    np.testing.assert_array_equal(model.features([X[::-1], X, X[:9]])[1], whole)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_each_encoder_carries_a_signal(kind):
    t = np.arange(900)
    X, y = (np.sin(t / 5) + np.sin(t / 13))[:, None], np.sin((t - 2) / 5) + np.sin((t - 2) / 13)
    model = LSMRegressor(**kind).fit(X[:700], y[:700])
    assert np.mean((model.predict(X) - y)[700:] ** 2) < 0.4 * y.var()


def test_gates_follow_their_rule_and_compute_parity():
    X = np.random.default_rng(0).choice([-1.0, 1.0], (3000, 1))
    parity = X[:, 0] * np.roll(X[:, 0], 1) * np.roll(X[:, 0], 2)
    model = randlearn.LSMClassifier(250, neuron="gate", scaling=None).fit(X[:2500], parity[:2500])
    assert np.mean(model.predict(X)[2500:] == parity[2500:]) > 0.9
    weights, states = model.reservoir_weights_, model.features(X[:50])
    total = states[:-1] @ weights["recurrent_weights"].T + X[1:50] @ weights["input_weights"].T
    np.testing.assert_array_equal(states[1:], np.where(total + weights["biases"] >= 0, 1, -1))
    assert (np.count_nonzero(weights["recurrent_weights"], axis=1) == 4).all()
