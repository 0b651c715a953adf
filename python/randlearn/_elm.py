"""The Extreme Learning Machine."""

from dataclasses import KW_ONLY, dataclass
from typing import TypeVar

from numpy.typing import ArrayLike

from ._classifier import Classifier
from ._docstrings import with_parameters
from ._incremental import IncrementalClasses, IncrementalValues
from ._insight import Importances, Intervals
from ._losses import LossRegressor
from ._options import Seed
from ._parameters import Classes, ClassLosses, Sketching, Summed, ValueLosses

Self = TypeVar("Self", bound="ELMRegressor")


@dataclass(eq=False, repr=False)
class _ELM(Summed, Sketching, Importances):
    _methods = ("elm",)
    n_neurons: int = 1000
    activation: str = "tanh"
    weights: str | ArrayLike = "auto"
    plasticity: str | float | None = None
    alpha: str | float = "loo"
    sketch: str | None = None
    sketch_size: str | int | None = None
    precision: str = "auto"
    device: str = "cpu"
    n_jobs: int | None = None
    random_state: Seed = 0
    _: KW_ONLY
    biases: ArrayLike | None = None
    weight_scale: float = 1.0
    scaling: str = "auto"
    loo_rows: str | int = "auto"
    solver: str = "auto"
    cache_mb: str | int = "auto"
    verbose: bool | None = None


@with_parameters
@dataclass(eq=False, repr=False)
class ELMRegressor(IncrementalValues, ValueLosses, _ELM, Intervals, LossRegressor):
    """A random hidden layer with a ridge readout, for one target or many."""

    def fit(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Train on an array or a data frame. `y` has a column for each target.

        Under a log link, a row's target is expected to be in proportion to its `exposure`.
        """
        self._fit(X, y, sample_weight, exposure=exposure)
        return self


@with_parameters
@dataclass(eq=False, repr=False)
class ELMClassifier(IncrementalClasses, ClassLosses, Classes, _ELM, Classifier):
    """A random hidden layer with a ridge readout for each class."""
