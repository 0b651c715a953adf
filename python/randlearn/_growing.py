"""EM-ELM and EEM-ELM."""

from . import _core
from ._classifier import Classifier, ClassWeight
from ._docstrings import with_parameters
from ._insight import Importances, Intervals
from ._options import Seed
from ._regressor import Regressor


class _Growing(Importances):
    _methods = ("em-elm", "eem-elm")
    n_candidates: int
    warm_start: bool

    def _method(self) -> str:
        return "em-elm" if self.n_candidates == 1 else "eem-elm"

    def _earlier_model(self) -> _core.Model | None:
        return self._model if self.warm_start and self.__sklearn_is_fitted__() else None


@with_parameters
class GrowingELMRegressor(_Growing, Intervals, Regressor):
    """Adds neurons until they stop helping. This is EM-ELM, or with `n_candidates` EEM-ELM."""

    def __init__(
        self,
        n_neurons: int = 1000,
        *,
        n_candidates: int = 1,
        group_size: int = 1,
        stop: str = "auto",
        target_error: float | None = None,
        warm_start: bool = False,
        alpha: str | float = "loo",
        activation: str = "tanh",
        weights: str = "auto",
        weight_scale: float = 1.0,
        scaling: str = "auto",
        precision: str = "auto",
        device: str = "cpu",
        cache_mb: str | int = "auto",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())


@with_parameters
class GrowingELMClassifier(_Growing, Classifier):
    """Adds neurons for all classes at once. This is EM-ELM, or with `n_candidates` EEM-ELM."""

    def __init__(
        self,
        n_neurons: int = 1000,
        *,
        class_weight: ClassWeight = None,
        n_candidates: int = 1,
        group_size: int = 1,
        stop: str = "auto",
        target_error: float | None = None,
        warm_start: bool = False,
        alpha: str | float = "loo",
        activation: str = "tanh",
        weights: str = "auto",
        weight_scale: float = 1.0,
        scaling: str = "auto",
        precision: str = "auto",
        device: str = "cpu",
        cache_mb: str | int = "auto",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())
