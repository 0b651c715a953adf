import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from randlearn import (
    ELMClassifier,
    ELMRegressor,
    EnsembleELMClassifier,
    EnsembleELMRegressor,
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
]


def expected_failures(estimator):
    if estimator.alpha != "loo":
        return {}
    reason = "leave-one-out drops a whole row, so a weight is not the same as repeated rows"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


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


@pytest.mark.parametrize(
    "cls", [ELMRegressor, ELMClassifier, EnsembleELMRegressor, EnsembleELMClassifier]
)
def test_constructors_follow_the_option_table(cls):
    absent = {"method", "task"} | ({"class_weight"} if cls._task == "regression" else set())
    table = {
        name: value for name, value in _core.defaults(cls._method).items() if name not in absent
    }
    defaults = {name: p.default for name, p in inspect.signature(cls).parameters.items()}
    assert defaults == table | {"verbose": False}


def test_the_options_page_is_current():
    root = Path(__file__).parents[2]
    page = subprocess.check_output(
        [sys.executable, root / "scripts" / "options_page.py"], text=True
    )
    assert page == (root / "docs" / "options.md").read_text(), "run make docs"
