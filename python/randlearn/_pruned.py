"""OP-ELM and TROP-ELM."""

from numpy.typing import ArrayLike

from ._classifier import Classifier, ClassWeight
from ._docstrings import with_parameters
from ._insight import Importances, Intervals
from ._options import Seed
from ._regressor import Regressor


class _Pruned(Importances):
    _methods = ("trop-elm", "op-elm")
    alpha: str | float

    def _method(self) -> str:
        return "op-elm" if self.alpha == 0 else "trop-elm"


@with_parameters
class PrunedELMRegressor(_Pruned, Intervals, Regressor):
    """Ranks the neurons, and keeps just the best. This is TROP-ELM, or with `alpha=0` OP-ELM."""

    def __init__(
        self,
        n_neurons: int = 300,
        *,
        alpha: str | float = "loo",
        activation: str = "linear+sigmoid+rbf",
        weights: str | ArrayLike = "auto",
        biases: ArrayLike | None = None,
        plasticity: str | float | None = None,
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
class PrunedELMClassifier(_Pruned, Classifier):
    """Ranks the neurons for all classes at once. This is TROP-ELM, or with `alpha=0` OP-ELM."""

    def __init__(
        self,
        n_neurons: int = 300,
        *,
        class_weight: ClassWeight = None,
        alpha: str | float = "loo",
        activation: str = "linear+sigmoid+rbf",
        weights: str | ArrayLike = "auto",
        biases: ArrayLike | None = None,
        plasticity: str | float | None = None,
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
