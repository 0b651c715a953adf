"""Ensembles of Extreme Learning Machines."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._classifier import Classifier
from ._docstrings import with_parameters
from ._incremental import IncrementalClasses, IncrementalValues
from ._insight import Importances, Intervals
from ._parameters import Classes, Neurons, Sketching, Summed
from ._regressor import Regressor


@dataclass(eq=False, repr=False)
class _Ensemble(Summed, Sketching, Neurons, Importances):
    _methods = ("ensemble",)
    n_members: int = 20
    _: KW_ONLY
    n_neurons: int = 1000
    activation: str = "tanh,rbf,relu,cos"
    plasticity: str | float | None = None
    alpha: str | float = "loo"
    sketch: str | None = None
    sketch_size: str | int | None = None
    precision: str = "auto"
    cache_mb: str | int = "auto"

    @property
    def members_(self) -> list[dict[str, Any]]:
        """The members in the model: each one's options, `loo_error` and `weight`."""
        return list(self.report_["members"])

    @property
    def member_weights_(self) -> NDArray[np.float64]:
        """The weight of each of `members_`. All are positive."""
        return np.array([member["weight"] for member in self.members_])


@with_parameters
@dataclass(eq=False, repr=False)
class EnsembleELMRegressor(IncrementalValues, _Ensemble, Intervals, Regressor):
    """ELMs of several seeds, sizes and kinds, weighed by their leave-one-out predictions."""


@with_parameters
@dataclass(eq=False, repr=False)
class EnsembleELMClassifier(IncrementalClasses, Classes, _Ensemble, Classifier):
    """ELMs of several seeds, sizes and kinds, weighed by their leave-one-out class scores."""
