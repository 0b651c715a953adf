"""What all estimators share: options, fitting, the fitted attributes and the model file."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, column_or_1d

from . import _core
from ._inputs import Levels, add_categories, add_numbers, read_inputs
from ._options import as_options, warn_of
from ._progress import shows_progress
from ._strays import without_strays
from ._summary import summary_html
from ._values import Values, names_of, unmasked

Self = TypeVar("Self", bound="Estimator")

_FITTED = ("_model", "_learning", "_learnt_with", "_in_chunks", "_classes", "_declared", "_places")


@dataclass
class Lesson:
    """Rows to learn from, and what only Python knows of them."""

    data: Any = None
    """A `_core.Data`."""
    in_column: bool = False
    """Whether a lone target came as a column."""
    classes: Any = None
    """The labels in their own type, sorted."""
    declared: bool = False
    """Whether the user listed those."""
    per: str | None = None
    continues: bool = False
    """Whether the rows go on with an earlier sequence."""


def read_column(given: ArrayLike | None, role: str) -> _core.Columns:
    """Weights or exposures. The latter keep the name of a series, for the command to find."""
    columns = _core.Columns()
    if given is not None:
        if np.isscalar(given):
            raise ValueError(f"`{role}` needs a value for each row, not the one {given!r}")
        values = check_array(
            unmasked(given), dtype=np.float64, ensure_2d=False, ensure_all_finite=False
        )
        if values.ndim != 1:
            raise ValueError(f"{role} must have one dimension, not shape {values.shape}")
        add_numbers(columns, values, (role == "exposure" and target_names(given)) or [role])
    return columns


def forget_fit(estimator: Any) -> None:
    for name in [name for name in vars(estimator) if name.endswith("_") or name in _FITTED]:
        delattr(estimator, name)


def restore_inputs(estimator: Any, names: list[str]) -> None:
    """Sets scikit-learn's attributes for a loaded model. An unnamed input has an empty name."""
    estimator.n_features_in_ = len(names)
    if names and all(names):
        estimator.feature_names_in_ = np.array(names, dtype=object)


class Saveable(BaseEstimator):  # type: ignore[misc]
    """Once it is fitted, it holds one of the library's models."""

    _model: Any

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. If that fails, a file that was there stays whole."""
        check_is_fitted(self)
        self._model.save(os.fsencode(path))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram = super()._repr_html_  # absent if scikit-learn is set to show text
        return lambda: self._shown() + str(diagram())

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        shown: dict[str, str] = super()._repr_mimebundle_(**keywords)
        if "text/html" in shown:
            shown["text/html"] = self._shown() + shown["text/html"]
        return shown

    def _shown(self) -> str:
        return self._summary() if self.__sklearn_is_fitted__() else ""

    def _summary(self) -> str:
        """What a notebook shows of the fit, as HTML."""
        return ""


class Estimator(Saveable):
    """A subclass's constructor takes the library's options by their names, and `verbose`."""

    _model: _core.Model
    _methods: ClassVar[tuple[str, ...]]
    _task: ClassVar[str]
    _takes_sparse: ClassVar[bool] = True
    _goes_on: ClassVar[bool] = False
    """Whether more rows can follow a fit."""
    device: str
    n_jobs: int | None
    verbose: bool | None

    def features(self, X: ArrayLike) -> NDArray[np.float64]:
        """The hidden layer for each row. The outputs are `features(X) @ coef_.T + intercept_`."""
        inputs = self._read(X)
        return self._model.features(inputs, self._machine_options(), self._shows_progress())

    def report(
        self,
        path: str | os.PathLike[str],
        X: ArrayLike,
        y: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> None:
        """Write an HTML page with the expected error, and the inputs' effects for the table `X`.

        With `y`, it also shows the errors on these rows.
        """
        data = self._test_rows(self._read(X), y, None, exposure)
        _core.write_report(
            os.fsencode(path), self._model, data, self._machine_options(), self._shows_progress()
        )

    def _summary(self) -> str:
        return summary_html(type(self).__name__, self._model.info())

    @cached_property
    def _left_out(self) -> frozenset[str]:
        """The names of the columns that the fit did not use."""
        info = self._model.info()
        return frozenset(info["inputs"][position][0] for position in info["left_out"])

    def _test_rows(
        self, inputs: _core.Columns, y: Any, sample_weight: Any, exposure: Any
    ) -> _core.Data:
        none = _core.Columns()
        targets = none if y is None else self._read_targets(unmasked(y), sample_weight, None)[0]
        weights = read_column(sample_weight, "sample_weight")
        return _core.Data(inputs, targets, weights, none, read_column(exposure, "exposure"))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self._takes_sparse
        return tags

    @classmethod
    def _from_model(cls: type[Self], model: _core.Model) -> Self:
        info = model.info()
        known = cls._get_param_names()
        estimator = cls(**{name: value for name, value in info["options"].items() if name in known})
        if isinstance(shares := getattr(estimator, "quantile", None), str):
            estimator.set_params(quantile=[float(share) for share in shares.split(",")])
        restore_inputs(estimator, [name for name, _ in info["inputs"]])
        estimator._adopt(model)
        return estimator

    def _method(self) -> str:
        return self._methods[0]

    def _earlier_model(self) -> _core.Model | None:
        """The model that a fit continues, if any."""
        return None

    def _gather(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> Lesson:
        """Checks and converts the arguments of a fit."""
        if y is None and self._task != "none":
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        inputs = self._columns(X, None if self._earlier_model() is None else self._levels)
        targets, lesson = self._read_targets(unmasked(y), sample_weight, classes)
        named = _core.Columns()
        if groups is not None:
            add_categories(named, "groups", Values(column_or_1d(unmasked(groups))))
        weights = read_column(sample_weight, "sample_weight")
        data = _core.Data(inputs, targets, weights, named, read_column(exposure, "exposure"))
        return replace(lesson, data=data)

    def _read_targets(
        self, y: Any, sample_weight: Any, classes: ArrayLike | None
    ) -> tuple[_core.Columns, Lesson]:
        return _core.Columns(), Lesson()

    def _note(self, lesson: Lesson) -> None:
        """Remembers what it takes to give outputs in the form of the lesson's targets."""

    def _overrides(self, lesson: Lesson) -> dict[str, Any]:
        """The options that depend on the data."""
        return {} if lesson.per is None else {"per": lesson.per}

    def _options(self, lesson: Lesson | None) -> dict[str, Any]:
        given = self.get_params(deep=False)
        for name in ("warm_start", "verbose"):
            given.pop(name, None)
        task = {} if self._task == "none" else {"task": self._task}
        overrides = {} if lesson is None else self._overrides(lesson)
        return as_options(given) | {"method": self._method(), **task, **overrides}

    def _refuse_gaps(self, missing: NDArray[np.bool_], sample_weight: ArrayLike | None) -> None:
        """A row of a data frame may lack its target, as in a file; a row of an array may not."""
        if missing.any() and np.asarray(sample_weight).shape == missing.shape:
            missing = missing & (np.asarray(sample_weight) != 0)
        if missing.any() and not hasattr(self, "feature_names_in_"):
            raise ValueError(
                f"row {missing.argmax()}: the target is missing (NaN); "
                "correct it, or remove the row"
            )

    def _columns(self, X: Any, levels: list[Levels] | None) -> _core.Columns:
        """`levels` describes a fitted model, and is None in a fit."""
        return read_inputs(self, X, levels)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any = None, exposure: Any = None
    ) -> None:
        earlier = self._earlier_model()
        if earlier is None:
            forget_fit(self)
        lesson = without_strays(self._gather, X, y, sample_weight, groups, exposure)
        options = self._options(lesson)
        model, learning = _core.fit(
            lesson.data, options, self._shows_progress(), earlier, self._goes_on
        )
        self._note(lesson)
        self._adopt(model)
        if learning is not None:
            self._keep(learning, in_chunks=False)
        warn_of(self.report_["warnings"])

    def _keep(self, learning: _core.Learning, in_chunks: bool) -> None:
        self._learning, self._in_chunks = learning, in_chunks
        self._learnt_with = self.get_params(deep=False)

    def _adopt(self, model: _core.Model) -> None:
        info = model.info()
        self._model = model
        self.__dict__.pop("_left_out", None)
        self._levels = [levels for _, levels in info["inputs"]]
        self.report_ = info["report"]
        if self._task == "none":
            return
        self.alpha_: float = self.report_["alpha"]
        self.loo_error_: float | None = self.report_["loo_error"]
        self.coef_ = model.coefficients()
        self.intercept_: Any = np.array(model.intercepts())

    def _read(self, X: Any) -> _core.Columns:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        inputs = self._columns(X, self._levels)
        warn_of(self._model.check_inputs(inputs))
        return inputs

    def _machine_options(self) -> dict[str, Any]:
        return as_options({"device": getattr(self, "device", "cpu"), "n_jobs": self.n_jobs})

    def _shows_progress(self) -> bool:
        return shows_progress(self.verbose)

    def _decide(self, outputs: NDArray[np.float64]) -> NDArray[Any]:
        """From the model's outputs to what `predict` returns."""
        return outputs

    def _outputs(self, X: Any, exposure: ArrayLike | None = None) -> NDArray[np.float64]:
        inputs = self._read(X)
        return self._model.predict(
            inputs,
            read_column(exposure, "exposure"),
            self._machine_options(),
            self._shows_progress(),
        )


def target_names(y: Any) -> list[str]:
    """The names of a series or of a frame's columns, if they are text."""
    names = names_of(y)
    return names if all(names) else []
