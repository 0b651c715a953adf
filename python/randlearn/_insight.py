"""What a model of a table can say besides its predictions."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._base import Estimator, read_column
from ._named import NamedValues
from ._options import warn_of


class Importances(Estimator):
    def importances(self, X: ArrayLike) -> NamedValues:
        """Each input's share of how much the predictions for `X` change when it is shuffled.

        It is an array in the order of the columns, which also has their `names`, takes a name in
        brackets, and gives `to_dict()`. Columns without names are x0, x1 and so on.
        """
        inputs = self._read(X)
        shares = _core.importances(
            self._model, inputs, self._machine_options(), self._shows_progress()
        )
        names = [name or f"x{col}" for col, (name, _) in enumerate(self._model.info()["inputs"])]
        return NamedValues(shares, names)

    def explain(
        self, X: ArrayLike, background: ArrayLike | None = None, exposure: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """Each column's share of each row's prediction, as Shapley values, and last the base value.

        A row adds up to its prediction, or to the logarithm of that under a log link, or to its
        `decision_function`. Several outputs make a third axis. The rows are compared with those of
        the `background`, by default 16 that resemble the training rows.
        """
        inputs = self._read(X)
        others = _core.Columns() if background is None else self._read(background)
        amounts = read_column(exposure, "exposure")
        shares = _core.explain(
            self._model, inputs, others, amounts, self._machine_options(), self._shows_progress()
        )
        return shares[0] if len(shares) == 1 else np.stack(shares, axis=-1)

    def evaluate(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> dict[str, float]:
        """The model's errors on these rows by name, as `randlearn evaluate` gives them."""
        data = self._test_rows(self._read(X), y, sample_weight, exposure)
        found, warnings = _core.evaluate(
            self._model, data, self._machine_options(), self._shows_progress()
        )
        warn_of(warnings)
        return found


class Intervals(Estimator):
    def predict_interval(
        self, X: ArrayLike, level: float = 0.9, exposure: ArrayLike | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Lower and upper bounds that hold the target for about `level` of new rows."""
        inputs, amounts = self._read(X), read_column(exposure, "exposure")
        lower, upper = _core.predict_interval(
            self._model, inputs, amounts, level, self._machine_options(), self._shows_progress()
        )
        return self._decide(lower), self._decide(upper)
