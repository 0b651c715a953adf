"""What a model of a table can say besides its predictions."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._base import Estimator


class Importances(Estimator):
    def importances(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each input's share of how much the predictions for `X` change when it is shuffled."""
        inputs = self._read(X)
        return np.array(_core.importances(self._model, inputs, self._machine_options()))


class Intervals(Estimator):
    def predict_interval(
        self, X: ArrayLike, level: float = 0.9
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Lower and upper bounds that hold the target for about `level` of new rows."""
        inputs = self._read(X)
        lower, upper = _core.predict_interval(self._model, inputs, level, self._machine_options())
        return self._decide(lower), self._decide(upper)
