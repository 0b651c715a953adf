"""The hidden layer as a transformer."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from . import _core
from ._base import Estimator
from ._docstrings import with_parameters
from ._parameters import Neurons


@with_parameters
@dataclass(eq=False, repr=False)
class RandomFeatures(Neurons, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """The encoder and hidden layer of the ELM with the same options, for any other readout.

    Attributes
    ----------
    report_ : dict
        The fit's `rows`, `precision` and `warnings`.
    """

    _methods = ("features",)
    _task = "none"
    n_neurons: int = 1000
    _: KW_ONLY
    biases: ArrayLike | None = None
    plasticity: str | float | None = None
    precision: str = "auto"

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> "RandomFeatures":
        """Fit the encoder to an array or a data frame, and draw the neurons. `y` is ignored."""
        self._fit(X, None, None)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.floating[Any]]:
        """A column for each neuron: float32 if that is the `precision`, and otherwise float64."""
        return self.features(X).astype(self.report_["precision"], copy=False)

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self._n_features_out = model.coefficients().shape[1]
