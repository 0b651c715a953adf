"""The Extreme Learning Machine."""

from numpy.typing import ArrayLike

from ._classifier import Classifier, ClassWeight
from ._docstrings import with_parameters
from ._incremental import IncrementalClasses, IncrementalValues
from ._insight import Importances, Intervals
from ._options import Seed
from ._regressor import Regressor


@with_parameters
class ELMRegressor(IncrementalValues, Importances, Intervals, Regressor):
    """A random hidden layer with a ridge readout, for one target or many."""

    _methods = ("elm",)

    def __init__(
        self,
        n_neurons: int = 1000,
        activation: str = "tanh",
        weights: str | ArrayLike = "auto",
        plasticity: str | float | None = None,
        alpha: str | float = "loo",
        sketch: str | None = None,
        sketch_size: str | int | None = None,
        precision: str = "auto",
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        *,
        biases: ArrayLike | None = None,
        weight_scale: float = 1.0,
        scaling: str = "auto",
        loo_rows: str | int = "auto",
        sketch_basis: str = "auto",
        oversampling: int = 10,
        power_iterations: int = 0,
        sample_rows: str | int = "auto",
        solver: str = "auto",
        forgetting: float = 1.0,
        cache_mb: str | int = "auto",
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())


@with_parameters
class ELMClassifier(IncrementalClasses, Importances, Classifier):
    """A random hidden layer with a ridge readout for each class."""

    _methods = ("elm",)

    def __init__(
        self,
        n_neurons: int = 1000,
        activation: str = "tanh",
        weights: str | ArrayLike = "auto",
        plasticity: str | float | None = None,
        alpha: str | float = "loo",
        sketch: str | None = None,
        sketch_size: str | int | None = None,
        precision: str = "auto",
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        *,
        class_weight: ClassWeight = None,
        biases: ArrayLike | None = None,
        weight_scale: float = 1.0,
        scaling: str = "auto",
        loo_rows: str | int = "auto",
        sketch_basis: str = "auto",
        oversampling: int = 10,
        power_iterations: int = 0,
        sample_rows: str | int = "auto",
        solver: str = "auto",
        forgetting: float = 1.0,
        cache_mb: str | int = "auto",
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())
