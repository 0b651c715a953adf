"""Support vector machines on a random hidden layer."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from . import _core
from ._classifier import Classifier
from ._docstrings import with_parameters
from ._insight import Importances, Intervals
from ._parameters import Classes, Neurons
from ._regressor import Regressor


@dataclass(eq=False, repr=False)
class _SVM(Neurons, Importances):
    _methods = ("elm-svm",)
    n_neurons: int = 1000
    _: KW_ONLY
    C: str | float = "auto"
    biases: ArrayLike | None = None
    plasticity: str | float | None = None
    cache_mb: str | int = "auto"

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self.C_: float = self.report_["C"]
        if self.report_["epsilon"] is not None:
            self.epsilon_: float = self.report_["epsilon"]


@with_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class ELMSVR(_SVM, Intervals, Regressor):
    """Support vector regression on random features, in time linear in the rows.

    `C_` and `epsilon_` are the values that were used. `loo_error_` is an approximation.
    """

    epsilon: str | float = "auto"


@with_parameters
@dataclass(eq=False, repr=False)
class ELMSVC(Classes, _SVM, Classifier):
    """A support vector machine on random features, for each class against the rest.

    `C_` is the value that was used. The leave-one-out figures are approximations.
    """
