"""OP-ELM and TROP-ELM."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from ._classifier import Classifier
from ._docstrings import with_parameters
from ._insight import Importances, Intervals
from ._parameters import Classes, Neurons
from ._regressor import Regressor


@dataclass(eq=False, repr=False)
class _Pruned(Neurons, Importances):
    _methods = ("trop-elm", "op-elm")
    n_neurons: int = 300
    _: KW_ONLY
    alpha: str | float = "loo"
    activation: str = "linear+sigmoid+rbf"
    biases: ArrayLike | None = None
    plasticity: str | float | None = None
    precision: str = "auto"
    cache_mb: str | int = "auto"

    def _method(self) -> str:
        return "op-elm" if self.alpha == 0 else "trop-elm"


@with_parameters
@dataclass(eq=False, repr=False)
class PrunedELMRegressor(_Pruned, Intervals, Regressor):
    """Ranks the neurons, and keeps just the best. This is TROP-ELM, or with `alpha=0` OP-ELM."""


@with_parameters
@dataclass(eq=False, repr=False)
class PrunedELMClassifier(Classes, _Pruned, Classifier):
    """Ranks the neurons for all classes at once. This is TROP-ELM, or with `alpha=0` OP-ELM."""
