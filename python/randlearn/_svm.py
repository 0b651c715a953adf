"""Support vector machines on a random hidden layer."""

from numpy.typing import ArrayLike

from . import _core
from ._classifier import Classifier, ClassWeight
from ._docstrings import with_parameters
from ._insight import Importances, Intervals
from ._options import Seed
from ._regressor import Regressor


class _SVM(Importances):
    _methods = ("elm-svm",)

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self.C_: float = self.report_["C"]
        if self.report_["epsilon"] is not None:
            self.epsilon_: float = self.report_["epsilon"]


@with_parameters
class ELMSVR(_SVM, Intervals, Regressor):
    """Support vector regression on random features, in time linear in the rows.

    `C_` and `epsilon_` are the values that were used. `loo_error_` is an approximation.
    """

    def __init__(
        self,
        n_neurons: int = 1000,
        *,
        epsilon: str | float = "auto",
        C: str | float = "auto",
        activation: str = "tanh",
        weights: str | ArrayLike = "auto",
        biases: ArrayLike | None = None,
        plasticity: str | float | None = None,
        weight_scale: float = 1.0,
        scaling: str = "auto",
        device: str = "cpu",
        cache_mb: str | int = "auto",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())


@with_parameters
class ELMSVC(_SVM, Classifier):
    """A support vector machine on random features, for each class against the rest.

    `C_` is the value that was used. The leave-one-out figures are approximations.
    """

    def __init__(
        self,
        n_neurons: int = 1000,
        *,
        class_weight: ClassWeight = None,
        C: str | float = "auto",
        activation: str = "tanh",
        weights: str | ArrayLike = "auto",
        biases: ArrayLike | None = None,
        plasticity: str | float | None = None,
        weight_scale: float = 1.0,
        scaling: str = "auto",
        device: str = "cpu",
        cache_mb: str | int = "auto",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())
