"""Learning from rows that come in chunks."""

import os
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import Estimator, forget_fit
from ._options import as_options, warn_of

Self = TypeVar("Self", bound="Incremental")

_SOLVED = frozenset(
    {
        *("_model", "_levels", "_per_sequence", "_units", "report_", "alpha_", "coef_"),
        *("intercept_", "loo_error_", "loo_accuracy_", "settings_", "validation_error_"),
    }
)
"""The attributes that come from solving."""

_FREE = ("alpha", "n_jobs", "device", "cache_mb")
"""The options that may change between chunks."""


class Incremental(Estimator):
    """Keeps sums of the rows, and solves only when something asks for the model."""

    _goes_on = True

    def save(self, path: str | os.PathLike[str], *, resumable: bool = False) -> None:
        """Write the model file. If that fails, a file that was there stays whole.

        A `resumable` one also has what `partial_fit` needs, a sample of the rows among it.
        """
        if not resumable:
            super().save(path)
            return
        check_is_fitted(self)
        self._require_learning().save(os.fsencode(path), self._model)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self) or vars(self).get("_learning") is not None

    def __getstate__(self) -> dict[str, Any]:
        """Only a model that is learning in chunks takes training rows along."""
        state = dict(super().__getstate__())
        if not state.get("_in_chunks"):
            state.pop("_learning", None)
        return state

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in _SOLVED and "_model" not in vars(self) and self.__sklearn_is_fitted__():
                self._adopt(self._learning.solve(self._free_options(), self._shows_progress()))
                warn_of(self.report_["warnings"])
            return object.__getattribute__(self, name)

    def _free_options(self) -> dict[str, Any]:
        return as_options({name: getattr(self, name) for name in _FREE if hasattr(self, name)})

    def _require_learning(self) -> _core.Learning:
        learning: _core.Learning | None = vars(self).get("_learning")
        if learning is None:
            raise ValueError(
                "this model has no sums of its rows to add to. They are saved only with "
                "resumable=True, and `fit` keeps none for a Dask collection, a very large table of "
                "few rows, a long single sequence or the cg solver. Start with partial_fit instead"
            )
        return learning

    def _refuse_changes(self) -> None:
        for name, value in self.get_params(deep=False).items():
            before = self._learnt_with.get(name, getattr(type(self), name))
            if name in (*_FREE, "verbose") or before is value or np.array_equal(before, value):
                continue
            raise ValueError(
                f"`{name}` cannot change between chunks; it was {before!r}. To start over, call fit"
            )

    def _learn(self: Self, X: Any, y: Any, sample_weight: Any, classes: ArrayLike | None) -> Self:
        learning = self._require_learning() if self.__sklearn_is_fitted__() else None
        if learning is None:
            forget_fit(self)
        else:
            self._refuse_changes()
        lesson = self._gather(X, y, sample_weight, classes=classes)
        if learning is None:
            learning = _core.Learning(self._options(None) | Estimator._overrides(self, lesson))
        learning.add(lesson.data, lesson.continues, self._free_options(), self._shows_progress())
        for name in _SOLVED:
            self.__dict__.pop(name, None)
        self._note(lesson)
        self._keep(learning, in_chunks=True)
        return self


class IncrementalValues(Incremental):
    def partial_fit(self: Self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from more rows, in bounded memory. If it raises, it has taken none of them.

        For a reservoir, one array goes on with the last sequence, and a list has new ones.
        """
        return self._learn(X, y, sample_weight, None)


class IncrementalClasses(Incremental):
    def partial_fit(
        self: Self, X: Any, y: Any, classes: ArrayLike | None = None, sample_weight: Any = None
    ) -> Self:
        """Learn from more rows, in bounded memory. If it raises, it has taken none of them.

        `classes` lists all labels, so that the model has them from the start. Without it, each
        joins when it first occurs.
        """
        return self._learn(X, y, sample_weight, classes)
