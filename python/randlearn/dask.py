"""Fits and predictions on Dask arrays and data frames, with whichever scheduler is current.

Each task works on one partition, with `n_jobs` threads, or one if that is None.
"""

import contextlib
import copy
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import check_is_fitted

try:
    import dask
    import dask.array as da
    import pandas as pd
except ImportError as error:
    raise ImportError(
        f'randlearn.dask needs {error.name}; install it with pip install "randlearn[dask]"'
    ) from error

from . import _core
from ._base import Estimator, Lesson, forget_fit
from ._options import warn_of
from ._partitions import (
    Partition,
    alongside,
    check_index,
    in_whole_sequences,
    is_frame,
    partitions_of,
    require_columns,
    sequences_in,
    whole_rows,
)

__all__ = ["fit", "predict"]

_Fitted = TypeVar("_Fitted", bound=Estimator)

_FAN_IN = 4


@dataclass
class _Survey:
    """What some partitions have shown."""

    message: bytes
    lesson: Lesson
    """Without its data."""
    attributes: dict[str, Any]


@dataclass
class _Job:
    """What every task of a fit knows."""

    estimator: Estimator
    options: dict[str, Any]
    sequence: str | None

    def gather(self, values: tuple[Any, ...]) -> tuple[Estimator, Lesson]:
        X, y, weights, exposure = values
        check_index(X, y, "y")
        check_index(X, weights, "sample_weight")
        check_index(X, exposure, "exposure")
        if self.sequence is not None:
            X = sequences_in(X, self.sequence)[0]
        estimator = clone(self.estimator)
        return estimator, estimator._gather(X, y, weights, exposure=exposure)


@contextlib.contextmanager
def _within(partition: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"partition {partition}: {error}") from None


def _survey(job: _Job, total: int, reach: float, number: int, first: int, *values: Any) -> _Survey:
    with _within(number):
        estimator, lesson = job.gather(values)
        message = _core.survey(lesson.data, job.options, first, total, reach)
    names = ("n_features_in_", "feature_names_in_")
    attributes = {name: value for name, value in vars(estimator).items() if name in names}
    return _Survey(message, replace(lesson, data=None), attributes)


def _merge_surveys(surveys: list[_Survey]) -> _Survey:
    merged = replace(surveys[0], message=_core.merge_surveys([one.message for one in surveys]))
    for later in surveys[1:]:
        if merged.lesson.classes is not None:
            classes = np.union1d(merged.lesson.classes, later.lesson.classes)
            merged.lesson = replace(merged.lesson, classes=classes)
    return merged


def _tally(job: _Job, plan: bytes, question: bytes, number: int, first: int, *values: Any) -> bytes:
    with _within(number):
        return _core.tally(plan, question, job.gather(values)[1].data, first, job.options)


def _merge_tallies(question: bytes, tallies: list[bytes]) -> bytes:
    return _core.merge_tallies(question, tallies)


def _reduce(
    partitions: list[Partition], task: Callable[..., Any], *given: Any, merge: Callable[..., Any]
) -> Any:
    """Runs the task on each partition, and merges neighbours in a tree, in a fixed order."""
    level = [dask.delayed(task)(*given, one.number, one.first, *one.values) for one in partitions]
    while len(level) > 1:
        level = [merge(level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    return level[0].compute()


def _shared(value: Any) -> Any:
    """One task's result, which travels to each worker once."""
    return dask.delayed(value, traverse=False)


def _full_survey(partitions: list[Partition], job: Any, total: int) -> tuple[_Survey, bool]:
    """Also whether its sample has every row."""
    reach = 1.0
    while True:
        found = _reduce(partitions, _survey, job, total, reach, merge=dask.delayed(_merge_surveys))
        sampled, capacity = _core.survey_counts(found.message)
        if sampled == min(capacity, total):
            return found, sampled == total
        reach *= max(2, 1.2 * capacity / (sampled + 1))


def _check_form(estimator: Estimator, X: Any, sequence: str | None) -> None:
    recurrent = hasattr(estimator, "washout")
    split = sequence is not None or isinstance(X, list | tuple) or getattr(X, "ndim", 2) == 3
    if recurrent != split:
        raise ValueError(
            "a reservoir takes whole sequences: an array of shape (sequences, steps, channels), a "
            "list of arrays, or a data frame with the column that `sequence` names"
            if recurrent
            else f"{type(estimator).__name__} takes a table, not sequences"
        )
    if sequence is not None and sequence not in getattr(X, "columns", ()):
        raise ValueError(f"`sequence` is {sequence!r}, but X has no such column")


def _check_exposure(estimator: Estimator, exposure: Any) -> None:
    if exposure is not None and not hasattr(estimator, "power"):
        raise ValueError(f"{type(estimator).__name__} takes no `exposure`; ELMRegressor does")


def _fit_whole(survey: bytes, options: dict[str, Any]) -> _core.Model:
    return _core.fit_survey(survey, options, False, lambda plan, question: b"")


def fit(
    estimator: _Fitted,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    sequence: str | None = None,
) -> _Fitted:
    """Fit Auto, an ELM, an ensemble or an ESN, and return it. The model is that of its `fit`.

    `X` is a Dask array or data frame. `y`, `sample_weight` and `exposure` have a value for each of
    its rows, or name its columns. An ESN takes an array of shape (sequences, steps, channels), a
    list of arrays, or a data frame whose column `sequence` names them.
    """
    if not isinstance(estimator, Estimator):
        raise TypeError(
            f"expected Auto, an ELM, an ensemble or an ESN, not {type(estimator).__name__}"
        )
    options = estimator._options(None)
    _core.check_summed(options, "randlearn.dask")
    _check_form(estimator, X, sequence)
    _check_exposure(estimator, exposure)
    partitions, total = partitions_of(X, (y, sample_weight, exposure), sequence)
    for_tasks = {"n_jobs": options["n_jobs"] or 1}
    job = _shared(_Job(clone(estimator), options | for_tasks, sequence))
    survey, whole = _full_survey(partitions, job, total)
    options |= estimator._overrides(survey.lesson)

    def ask(plan: bytes, question: bytes) -> bytes:
        asked = _shared(question)
        merge = functools.partial(dask.delayed(_merge_tallies), asked)
        return bytes(_reduce(partitions, _tally, job, _shared(plan), asked, merge=merge))

    if whole:
        model = dask.delayed(_fit_whole)(_shared(survey.message), options | for_tasks).compute()
    else:
        model = _core.fit_survey(survey.message, options, estimator._shows_progress(), ask)
    forget_fit(estimator)
    estimator.__dict__.update(survey.attributes)
    estimator._note(survey.lesson)
    estimator._adopt(model)
    warn_of(estimator.report_["warnings"])
    return estimator


def _predict_array(X: Any, exposure: Any, estimator: Any, method: str, meta: Any) -> Any:
    if X.shape[0] == 0:
        return meta
    if exposure is not None:
        return estimator.predict(X, exposure)
    return np.asarray(getattr(estimator, method)(X))


def _inputs_in(X: Any, estimator: Any) -> list[str]:
    """The model's columns, but for those that its fit left out and the frame lacks."""
    names = getattr(estimator, "feature_names_in_", ())
    return [name for name in names if name in X.columns or name not in estimator._left_out]


def _predict_frame(
    X: Any, estimator: Any, method: str, sequence: str | None, exposure: str | None, meta: Any
) -> Any:
    if len(X) == 0:
        return meta
    index, more = X.index, () if exposure is None else (X[exposure],)
    if hasattr(estimator, "feature_names_in_"):
        X = X[[*_inputs_in(X, estimator), *([] if sequence is None else [sequence])]]
    if sequence is None:
        values = getattr(estimator, method)(X, *more)
    else:
        parts, names = sequences_in(X, sequence)
        values = getattr(estimator, method)(parts)
        index = pd.Index(names, name=sequence) if estimator._per_sequence else index
        values = values if estimator._per_sequence else np.concatenate(values)
    if meta.ndim == 1:
        return pd.Series(values, index, meta.dtype, meta.name)
    return pd.DataFrame(values, index, meta.columns)


def _outputs_of(estimator: Any, method: str) -> tuple[list[Any] | None, Any]:
    """The names of a prediction's columns, if it has any, and its type."""
    if method == "predict_proba" and is_classifier(estimator):
        return list(estimator.classes_), np.float64
    if method != "predict":
        raise ValueError(f"`method` must be predict, or predict_proba for classes, not {method!r}")
    if is_classifier(estimator):
        return None, estimator.classes_.dtype
    return (None if estimator.coef_.ndim == 1 else list(range(len(estimator.coef_)))), np.float64


def predict(
    estimator: Estimator,
    X: Any,
    *,
    method: str = "predict",
    exposure: Any = None,
    sequence: str | None = None,
) -> Any:
    """The lazy result of the estimator's `predict` or `predict_proba`, for each partition.

    An array gives an array, and a list a list. A data frame gives a series or a frame with its
    index, or with the names of the sequences if the model has one output for each. The column
    `sequence` is computed at once, to find the sequences that span partitions.

    The `exposure` of an array is another, and that of a data frame is a column's name, by default
    the one of the fit. Without any, a model with a log link predicts rates.
    """
    check_is_fitted(estimator)
    _check_exposure(estimator, exposure)
    _check_form(estimator, X, sequence)
    solved = estimator._model  # which solves a model that is learning in chunks
    columns, dtype = _outputs_of(estimator, method)
    light = copy.copy(estimator)
    light._model = solved
    light.__dict__.pop("_learning", None)
    light.n_jobs = light.n_jobs or 1
    model = _shared(light)
    per_sequence = getattr(estimator, "_per_sequence", False)
    if isinstance(X, list | tuple):
        each = [predict(estimator, da.asarray(part)[None], method=method) for part in X]
        return da.concatenate(each) if per_sequence else [one[0] for one in each]
    if is_frame(X):
        if exposure is None and estimator.report_.get("exposure") in X.columns:
            exposure = estimator.report_["exposure"]
        if not isinstance(exposure, str | None):
            raise ValueError("the `exposure` of a data frame must be the name of its column")
        require_columns(X, [*_inputs_in(X, estimator), *filter(None, [exposure])])
        X = X if sequence is None else in_whole_sequences(X, sequence)
        index = pd.Index(X._meta[sequence]) if per_sequence else X._meta.index
        meta = pd.DataFrame(index=index, columns=columns, dtype=dtype)
        if columns is None:
            meta = pd.Series(index=index, dtype=dtype, name="prediction")
        result = X.map_partitions(
            _predict_frame, model, method, sequence, exposure, meta, meta=meta
        )
        return result.clear_divisions() if per_sequence else result
    if not isinstance(X, da.Array):
        raise TypeError(f"X must be a Dask array or data frame, not {type(X).__name__}")
    steps = X.shape[1:2] if X.ndim == 3 and not per_sequence else ()
    meta = np.empty((0, *steps, *([] if columns is None else [len(columns)])), dtype)
    X = whole_rows(X)
    exposures = alongside(exposure, list(X.chunks[0]), "exposure")
    blocks = [
        da.from_delayed(
            dask.delayed(_predict_array)(part, amounts, model, method, meta),
            (rows, *meta.shape[1:]),
            meta=meta,
        )
        for part, rows, amounts in zip(X.to_delayed().ravel(), X.chunks[0], exposures, strict=True)
    ]
    return da.concatenate(blocks)
