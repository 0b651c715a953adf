"""What the estimators with a reservoir share."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import Estimator


class Reservoir(Estimator):
    _takes_sparse = False
    _attributes = """\
Attributes
----------
alpha_ : float
    The penalty that was used.
settings_ : dict
    The radius, leak and scales, tuned or given. As parameters, they save the search.
validation_error_ : float or None
    With a target at every step: the mean squared error on held-out steps that chose nothing.
loo_error_ : float or None
    With a target for each sequence or tree: the mean squared error of left-out ones, by a
    search that did not see them.
coef_, intercept_ : ndarray
    The readout: of the states, the inputs and the outputs fed back, or of the mapped states.
report_ : dict
    What else the fit chose, such as its `washout` and `mapping`, and its `warnings`.
"""

    @property
    def reservoir_weights_(self) -> dict[str, NDArray[np.float64]]:
        """The matrices by name, as docs/reservoirs.md lists them."""
        check_is_fitted(self)
        return _core.reservoir_weights(self._model)

    def diagnose(
        self,
        X: Any = None,
        *,
        teacher: ArrayLike | None = None,
        plot: str | os.PathLike[str] | None = None,
    ) -> dict[str, Any]:
        """The radius, the echo state conditions, a washout, the memory capacity and the PCA.

        The PCA is of the states on `X`, or else on random inputs. `plot` names an SVG file for it.
        """
        check_is_fitted(self)
        inputs = _core.Columns() if X is None else self._read(X)
        taught = self._teacher(X, teacher)
        found, svg = _core.diagnose(self._model, inputs, taught, self._machine_options())
        if plot is not None:
            _core.write_file(os.fsencode(plot), svg)
        return found | {"variance_shares": np.array(found["variance_shares"])}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags

    def _teacher(self, X: Any, teacher: Any) -> _core.Columns:
        if teacher is not None:
            raise ValueError("this model has no `feedback`, so it takes no true outputs")
        return _core.Columns()

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self.settings_: dict[str, float] = self.report_["settings"]
        self.validation_error_: float | None = self.report_["validation_error"]
