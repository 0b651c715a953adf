"""Ensembles of Extreme Learning Machines."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._classifier import Classifier, ClassWeight
from ._docstrings import with_parameters
from ._incremental import IncrementalClasses, IncrementalValues
from ._insight import Importances, Intervals
from ._options import Seed
from ._regressor import Regressor

_KINDS = "tanh,rbf,relu,cos"


class _Ensemble(Importances):
    _methods = ("ensemble",)

    @property
    def members_(self) -> list[dict[str, Any]]:
        """The members in the model: each one's options, `loo_error` and `weight`."""
        return list(self.report_["members"])

    @property
    def member_weights_(self) -> NDArray[np.float64]:
        """The weight of each of `members_`. All are positive."""
        return np.array([member["weight"] for member in self.members_])


@with_parameters
class EnsembleELMRegressor(IncrementalValues, _Ensemble, Intervals, Regressor):
    """ELMs of several seeds, sizes and kinds, weighed by their leave-one-out predictions."""

    def __init__(
        self,
        n_members: int = 20,
        *,
        n_neurons: int = 1000,
        activation: str = _KINDS,
        weights: str = "auto",
        plasticity: str | float | None = None,
        alpha: str | float = "loo",
        sketch: str | None = None,
        sketch_size: str | int | None = None,
        precision: str = "auto",
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        weight_scale: float = 1.0,
        scaling: str = "auto",
        sketch_basis: str = "auto",
        oversampling: int = 10,
        power_iterations: int = 0,
        sample_rows: str | int = "auto",
        forgetting: float = 1.0,
        cache_mb: str | int = "auto",
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())


@with_parameters
class EnsembleELMClassifier(IncrementalClasses, _Ensemble, Classifier):
    """ELMs of several seeds, sizes and kinds, weighed by their leave-one-out class scores."""

    def __init__(
        self,
        n_members: int = 20,
        *,
        n_neurons: int = 1000,
        activation: str = _KINDS,
        weights: str = "auto",
        plasticity: str | float | None = None,
        alpha: str | float = "loo",
        sketch: str | None = None,
        sketch_size: str | int | None = None,
        precision: str = "auto",
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        class_weight: ClassWeight = None,
        weight_scale: float = 1.0,
        scaling: str = "auto",
        sketch_basis: str = "auto",
        oversampling: int = 10,
        power_iterations: int = 0,
        sample_rows: str | int = "auto",
        forgetting: float = 1.0,
        cache_mb: str | int = "auto",
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())
