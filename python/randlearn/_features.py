"""The hidden layer as a transformer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from . import _core
from ._base import Estimator
from ._docstrings import with_parameters
from ._options import Seed


@with_parameters
class RandomFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """The encoder and hidden layer of the ELM with the same options, for any other readout.

    Attributes
    ----------
    report_ : dict
        The fit's `rows`, `precision` and `warnings`.
    """

    _methods = ("features",)
    _task = "none"

    def __init__(
        self,
        n_neurons: int = 1000,
        *,
        activation: str = "tanh",
        weights: str | ArrayLike = "auto",
        biases: ArrayLike | None = None,
        plasticity: str | float | None = None,
        weight_scale: float = 1.0,
        scaling: str = "auto",
        precision: str = "auto",
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self._keep_parameters(locals())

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
