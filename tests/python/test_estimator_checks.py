import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import randlearn
from randlearn import (
    ELMSVC,
    ELMSVR,
    ELMClassifier,
    ELMRegressor,
    EnsembleELMClassifier,
    EnsembleELMRegressor,
    GrowingELMClassifier,
    GrowingELMRegressor,
    PrunedELMClassifier,
    PrunedELMRegressor,
    RandomFeatures,
    RandomProjection,
    _core,
)
from reference import problem
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

ESTIMATORS = [
    ELMRegressor(),
    ELMClassifier(),
    ELMRegressor(alpha=1.0, n_neurons=100),
    ELMClassifier(alpha=1.0, n_neurons=100),
    ELMRegressor(alpha=1.0, n_neurons=60, activation="tanh+rbf", plasticity="random"),
    ELMClassifier(n_neurons=100, sketch="srht", sketch_size=30),
    EnsembleELMRegressor(n_members=5, n_neurons=200),
    EnsembleELMClassifier(n_members=5, n_neurons=200),
    PrunedELMRegressor(),
    PrunedELMClassifier(),
    PrunedELMRegressor(alpha=0),
    GrowingELMRegressor(),
    GrowingELMClassifier(),
    GrowingELMClassifier(n_candidates=5),
    GrowingELMRegressor(50, alpha=1.0, stop="size"),
    randlearn.AutoRegressor(),
    randlearn.AutoClassifier(),
    ELMSVR(),
    ELMSVC(),
    randlearn.ESNRegressor(30),
    randlearn.ESNClassifier(60, spectral_radius=0.1, leak=1, input_scale=1, bias_scale=1),
    randlearn.R2SPRegressor(30, leak=1, bias_scale=1),
    randlearn.LSMClassifier(step_ms=100, input_scale=10),
    RandomFeatures(),
    RandomProjection(),
    RandomProjection(1, method="srht"),
    RandomProjection(1, method="svd"),
]


def expected_failures(estimator):
    options = estimator.get_params()
    if "washout" in options:
        checks = [
            "methods_sample_order_invariance",
            "methods_subset_invariance",
            "sample_weight_equivalence_on_dense_data",
        ]
        return {
            f"check_{name}": "rows are steps, and each depends on those before" for name in checks
        }
    if "recipe" in options:
        return {"check_sample_weight_equivalence_on_dense_data": "rows are held out whole"}
    sized = isinstance(estimator, PrunedELMRegressor)
    if options.get("alpha") != "loo" and options.get("C") != "auto" and not sized:
        return {}
    reason = "leave-one-out drops a whole row, so a weight is not the same as repeated rows"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@estimator_checks.parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_column_names(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_grid_search_over_a_pipeline():
    grid = {"elmregressor__n_neurons": np.array([2, 100])}
    search = GridSearchCV(make_pipeline(StandardScaler(), ELMRegressor()), grid, cv=3)
    assert search.fit(*problem()).best_params_ == {"elmregressor__n_neurons": 100}


PUBLIC = [getattr(randlearn, name) for name in randlearn.__all__]


@pytest.mark.parametrize("cls", [cls for cls in PUBLIC if hasattr(cls, "_task")])
def test_constructors_follow_the_option_table(cls):
    absent = {"method", "task"} | ({"class_weight"} if cls._task == "regression" else set())
    absent |= {"epsilon"} if cls is ELMSVC else set()
    if cls._task == "classification":
        absent |= {"power", "quantile"}
        absent |= {"feedback", "feedback_scale", "feedback_weights", "horizon", "output_activation"}
    table = {}
    for method in reversed(cls._methods):
        table |= {k: value for k, value in _core.defaults(method).items() if k not in absent}
    defaults = {k: p.default for k, p in inspect.signature(cls).parameters.items()}
    if defaults.pop("warm_start", None) is not None:
        table["n_candidates"] = 1
    if "power" in table:
        table["loss"] = "squared"  # which is what auto means for a regression
    assert defaults == table | {"verbose": None}


def test_the_options_page_is_current():
    root = Path(__file__).parents[2]
    page = subprocess.check_output(
        [sys.executable, root / "scripts" / "options_page.py"], text=True
    )
    assert page == (root / "docs" / "options.md").read_text(), "run make docs"
