"""The regression half of every estimator."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from . import _core
from ._base import Estimator, Lesson, target_names
from ._inputs import add_numbers
from ._options import warn_of
from ._values import coded, holds_texts

Self = TypeVar("Self", bound="Regressor")


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    _task = "regression"

    def fit(self: Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on an array or a data frame. `y` has a column for each target."""
        self._fit(X, y, sample_weight)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """The targets of each row, in the shape that `fit` was given."""
        return self._decide(self._outputs(X))

    def _read_targets(
        self, y: Any, sample_weight: Any, classes: ArrayLike | None
    ) -> tuple[_core.Columns, Lesson]:
        targets = _core.Columns()
        items = np.asarray(y)
        if items.dtype.kind == "M":
            raise ValueError(
                "the target holds dates; make it a number, such as the days since another date"
            )
        if items.dtype.kind in "OUST" and items.ndim in (1, 2) and holds_texts(items.ravel()):
            columns = items.reshape(len(items), -1).T
            for name, column in zip(target_names(y) or [""] * len(columns), columns, strict=True):
                targets.add_texts(name, *coded(column), True)
            warn_of(targets.warnings())
            return targets, Lesson(in_column=items.shape[1:] == (1,))
        values = check_array(y, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
        self._refuse_gaps(np.isnan(values).reshape(len(values), -1).any(axis=1), sample_weight)
        add_numbers(targets, values, target_names(y))
        return targets, Lesson(in_column=values.shape[1:] == (1,))

    def _note(self, lesson: Lesson) -> None:
        self._in_column = lesson.in_column

    def _decide(self, outputs: NDArray[np.float64]) -> NDArray[np.float64]:
        return outputs[:, 0] if self.coef_.ndim == 1 else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        if len(self.coef_) == 1 and not getattr(self, "_in_column", False):
            self.coef_, self.intercept_ = self.coef_[0], float(self.intercept_[0])
