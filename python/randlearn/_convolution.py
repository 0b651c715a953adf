"""Random convolutions, for series that each have one label or target."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from . import _core
from ._base import Estimator
from ._cases import one_for_each, read_cases, sequence_numbers
from ._classifier import Classifier
from ._docstrings import with_parameters
from ._inputs import Levels
from ._insight import Intervals
from ._losses import LossRegressor
from ._parameters import Classes, Run

Self = TypeVar("Self", bound="_Convolution")


@dataclass(eq=False, repr=False)
class _Cases(Run, Estimator):
    _takes_sparse = False
    n_features: int = 10_000

    def _columns(self, X: Any, levels: list[Levels] | None) -> _core.Columns:
        return read_cases(X)

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self.n_channels_ = len(self._levels)
        for name in ("n_features_in_", "feature_names_in_"):  # which would be of the steps
            self.__dict__.pop(name, None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


@dataclass(eq=False, repr=False)
class _Convolution(_Cases):
    _methods = ("convolution",)
    _: KW_ONLY
    alpha: str | float = "loo"
    max_solved: int = 4000
    loo_rows: str | int = "auto"
    sample_rows: str | int = "auto"
    device: str = "cpu"
    cache_mb: str | int = "auto"

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> Self:
        """Train on cases, with a value of `y` for each.

        `X` has the shape (cases, steps) or (cases, channels, steps), or is a list of arrays
        (channels, steps) of any lengths. It may also be a list of data frames with a row for each
        step, or one long frame whose column "sequence", or first level of the index, names the
        cases. NaN is a gap, or at the end of a series no step at all.
        """
        numbers = sequence_numbers(X)
        self._fit(
            X,
            one_for_each(y, numbers, "y"),
            one_for_each(sample_weight, numbers, "sample_weight"),
            exposure=one_for_each(exposure, numbers, "exposure"),
        )
        return self

    def stretch_shares(
        self, X: Any, stretches: int = 10, background: Any = None
    ) -> NDArray[np.float64]:
        """What each of so many equal stretches of a case adds to its prediction.

        That is what the first target, or the log odds of the predicted class, would lose on
        average if that stretch came from one of the `background` cases, by default those of `X`.
        """
        inputs = self._read(X)
        others = _core.Columns() if background is None else self._read(background)
        return _core.stretch_shares(self._model, inputs, stretches, others, self._machine_options())


@with_parameters
@dataclass(eq=False, repr=False)
class ConvolutionRegressor(_Convolution, Intervals, LossRegressor):
    """Predicts numbers from series, by random convolutions and a ridge readout."""

    _: KW_ONLY
    loss: str = "squared"
    power: float = 1.5
    quantile: float | Sequence[float] = 0.5

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, exposure: ArrayLike | None = None
    ) -> float:
        """R², or for quantiles the share of the pinball loss that they save over constants."""
        numbers = sequence_numbers(X)
        return super().score(
            X,
            one_for_each(y, numbers, "y"),
            one_for_each(sample_weight, numbers, "sample_weight"),
            one_for_each(exposure, numbers, "exposure"),
        )


@with_parameters
@dataclass(eq=False, repr=False)
class ConvolutionClassifier(Classes, _Convolution, Classifier):
    """Labels series, by random convolutions and a ridge readout."""

    _: KW_ONLY
    loss: str = "auto"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of cases that are classified correctly."""
        numbers = sequence_numbers(X)
        weights = one_for_each(sample_weight, numbers, "sample_weight")
        return super().score(X, one_for_each(y, numbers, "y"), weights)


@with_parameters
@dataclass(eq=False, repr=False)
class ConvolutionFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Cases):  # type: ignore[misc]
    """The features of `ConvolutionClassifier` with the same options, for any other readout.

    Attributes
    ----------
    n_channels_ : int
        Of each case.
    report_ : dict
        The fit's `rows` and `warnings`.
    """

    _methods = ("convolution-features",)
    _task = "none"

    def fit(self, X: Any, y: Any = None) -> "ConvolutionFeatures":
        """Draw the features for cases as `ConvolutionClassifier` takes them. `y` is ignored."""
        self._fit(X, None, None)
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        """A row for each case. The columns have about the same deviation."""
        return self.features(X).astype(np.float32)

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        self._n_features_out = model.coefficients().shape[1]
