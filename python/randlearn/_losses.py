"""Regressors whose loss can be chosen, and which so can take an exposure."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import d2_pinball_score, r2_score

from ._options import warn_of
from ._regressor import Regressor


class LossRegressor(Regressor):
    loss: str
    quantile: Any

    def predict(self, X: ArrayLike, exposure: ArrayLike | None = None) -> NDArray[np.float64]:
        """The targets of each row, shaped as in `fit`, or a column for each quantile.

        Under a log link they are for the rows' `exposure`, or without it for one unit.
        """
        return self._decide(self._outputs(X, exposure))

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> float:
        """R², or for quantiles the share of the pinball loss that they save over constants."""
        predicted = self.predict(X, exposure)
        if exposure is None and self.report_.get("exposure") is not None:
            warn_of(["the model was fitted with an exposure; without one, this scores rates"])
        if self.report_.get("loss") != "quantile":
            return float(r2_score(y, predicted, sample_weight=sample_weight))
        columns = predicted.reshape(len(predicted), -1).T
        scores = [
            d2_pinball_score(y, column, sample_weight=sample_weight, alpha=share)
            for column, share in zip(columns, np.atleast_1d(self.quantile), strict=True)
        ]
        return float(np.mean(scores))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self.loss in ("auto", "squared")
        tags.target_tags.positive_only = self.loss in ("poisson", "gamma", "tweedie")
        return tags
