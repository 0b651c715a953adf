"""EM-ELM and EEM-ELM."""

from dataclasses import KW_ONLY, dataclass

from . import _core
from ._classifier import Classifier
from ._docstrings import with_parameters
from ._insight import Importances, Intervals
from ._parameters import Classes, Neurons
from ._regressor import Regressor


@dataclass(eq=False, repr=False)
class _Growing(Neurons, Importances):
    _methods = ("em-elm", "eem-elm")
    n_neurons: int = 1000
    _: KW_ONLY
    n_candidates: int = 1
    group_size: int = 1
    stop: str = "auto"
    target_error: float | None = None
    warm_start: bool = False
    alpha: str | float = "loo"
    precision: str = "auto"
    cache_mb: str | int = "auto"

    def _method(self) -> str:
        return "em-elm" if self.n_candidates == 1 else "eem-elm"

    def _earlier_model(self) -> _core.Model | None:
        return self._model if self.warm_start and self.__sklearn_is_fitted__() else None


@with_parameters
@dataclass(eq=False, repr=False)
class GrowingELMRegressor(_Growing, Intervals, Regressor):
    """Adds neurons until they stop helping. This is EM-ELM, or with `n_candidates` EEM-ELM."""


@with_parameters
@dataclass(eq=False, repr=False)
class GrowingELMClassifier(Classes, _Growing, Classifier):
    """Adds neurons for all classes at once. This is EM-ELM, or with `n_candidates` EEM-ELM."""
