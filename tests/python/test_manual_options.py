"""Each option of the first release has one name in Python, a flag, and one meaning in both."""

import numpy as np
import pandas as pd
import pytest
import randlearn
from reference import problem

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

# Any other flag is the name with hyphens.
FLAGS = {
    "n_members": "--members",
    "n_neurons": "--neurons",
    "n_candidates": "--candidates",
    "n_layers": "--layers",
    "n_jobs": "--threads",
    "random_state": "--seed",
}
RANDOM = np.random.default_rng(0)
OWN = {
    "recurrent_weights": RANDOM.normal(size=(12, 12)) / 9,
    "input_weights": RANDOM.normal(size=(12, 3)),
    "feedback_weights": RANDOM.normal(size=(12, 1)) / 9,
}

# The method, its estimator, and options that are set together.
FITS = {
    ("auto", "AutoRegressor"): [
        {"recipe": "linear:3,box:12", "max_size_mb": 1, "validation": "time", "random_state": 3},
    ],
    ("elm", "ELMRegressor"): [
        {"activation": "tanh:3+rbf", "weights": "gaussian", "weight_scale": 2, "scaling": "soft"},
        {"activation": "sigmoid", "weights": "ternary", "plasticity": 0.3, "scaling": "none"},
        {"weights": RANDOM.normal(size=(3, 12)), "biases": np.ones(12), "alpha": 0.5},
        {"sketch": "fjlt", "sketch_size": 4, "sketch_basis": "full", "oversampling": 2},
        {"sketch_size": "auto", "power_iterations": 1, "precision": "float32", "loo_rows": "all"},
        {"sample_rows": 50, "solver": "exact", "forgetting": 0.99, "cache_mb": 0, "n_jobs": 1},
        {"device": "cpu", "random_state": 7, "alpha": "loo"},
    ],
    ("elm", "ELMClassifier"): [
        {"class_weight": "balanced"},
        {"class_weight": {"up": 3, "down": 1}},
    ],
    ("ensemble", "EnsembleELMRegressor"): [{"n_members": 3, "activation": "relu,cos"}],
    ("op-elm", "PrunedELMRegressor"): [{"alpha": 0}],
    ("trop-elm", "PrunedELMRegressor"): [{}],
    ("em-elm", "GrowingELMRegressor"): [{"stop": "size", "target_error": 0.9, "group_size": 2}],
    ("eem-elm", "GrowingELMRegressor"): [{"n_candidates": 3, "stop": "bic"}],
    ("elm-svm", "ELMSVR"): [{"C": 3, "epsilon": 0.2}],
    ("esn", "ESNRegressor"): [
        {"links": 3, "spectral_radius": 0.7, "leak": 0.6, "input_scale": 0.4, "bias_scale": 0.1},
        {"topology": "ring", "n_layers": 2, "noise": 0.01, "washout": 4, "readout": "pruned"},
        {"feedback": True, "feedback_scale": 0.1, "horizon": 5, "output_activation": "tanh"},
        {"feedback": True, "per": "step", "alpha": 1, **OWN},
    ],
    ("r2sp", "R2SPRegressor"): [{"input_layer_scale": 0.5, "state_layer_scale": 0.7}],
    ("lsm", "LSMRegressor"): [
        {"neuron": "gate", "links": 3, "weight_scale": 0.8},
        {"encoding": "step-forward", "step_ms": 5, "input_scale": 2},
    ],
}


def flags_of(options, folder):
    for name, value in options.items():
        yield FLAGS.get(name, "--" + name.replace("_", "-"))
        if isinstance(value, np.ndarray):
            np.savetxt(folder / f"{name}.csv", value, delimiter=",")
            yield f"{name}.csv"
        elif isinstance(value, dict):
            yield ",".join(f"{label}={weight}" for label, weight in value.items())
        elif value is not True:
            yield str(value)


@pytest.mark.parametrize(
    ("method", "estimator", "options"),
    [(*key, options) for key, sets in FITS.items() for options in sets],
    ids=lambda value: value if isinstance(value, str) else "+".join(value),
)
def test_the_command_and_python_fit_the_same_model(cli, method, estimator, options):
    X, y = problem(150, 3)
    frame = pd.DataFrame(X.round(3), columns=list("abc"))
    classes = estimator.endswith("Classifier")
    y = np.where(y > 0.5, "up", "down") if classes else (0.9 * np.tanh(y)).round(3)
    frame.assign(y=y).to_csv(cli.folder / "rows.csv", index=False)
    if method != "auto":
        options = {"n_neurons": 12, **options}
    cli("fit rows.csv --target y -o model --method", method, *flags_of(options, cli.folder))
    models = randlearn.load(cli.folder / "model"), getattr(randlearn, estimator)(**options)
    models[1].fit(frame, y)
    outputs = [(model.predict_proba if classes else model.predict)(frame) for model in models]
    np.testing.assert_allclose(*outputs, atol=1e-4)
