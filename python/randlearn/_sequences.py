"""The estimators' methods for sequences."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import Lesson
from ._batch import Batch
from ._classifier import Classifier
from ._inputs import Levels, add_numbers, read_inputs
from ._regressor import Regressor
from ._reservoir import Reservoir
from ._stepper import Stepper

Self = TypeVar("Self", bound="Sequences")

_Array = NDArray[np.float64]


def _state_rows(state: ArrayLike | None) -> _Array:
    return np.empty((0, 0)) if state is None else np.array(state, np.float64, ndmin=2, order="C")


def _padded(values: Any, steps: int) -> _Array:
    given = np.asarray(values, dtype=np.float64)
    given = given[:, None] if given.ndim == 1 else given
    if given.ndim != 2 or len(given) > steps:
        raise ValueError(f"the teacher has the shape {given.shape}, but there are {steps} steps")
    return np.vstack([given, np.full((steps - len(given), given.shape[1]), np.nan)])


class Sequences(Reservoir):
    per: str

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on one array or frame of shape (steps, channels), or on a list of any lengths.

        `y` has a target for each step, in the same form as `X`, or one for each sequence of a list.
        With `feedback`, `X` may be None. Rows are oldest first, unless a column or an index of
        dates gives their order.
        """
        batch = Batch.of(X, like=y)
        if batch.order and not batch.many:  # so that rows that are not data are found in this order
            X, y, sample_weight = batch.rows, batch.sorted(y), batch.sorted(sample_weight)
        self._fit(X, y, sample_weight)
        return self

    def features(
        self,
        X: Any,
        *,
        state: ArrayLike | None = None,
        teacher: Any = None,
        return_state: bool = False,
    ) -> Any:
        """The reservoir's state at each step. The other arguments are those of `predict`."""
        batch = Batch.of(X, like=teacher)
        inputs = self._read(batch)
        out = np.empty((inputs.rows(), self._units), dtype=self.report_["precision"])
        taught = self._teacher(batch, teacher)
        end = _core.run_states(
            self._model, inputs, _state_rows(state), taught, self._machine_options(), out
        )
        return (
            (batch.split(out), end if batch.many else end[0]) if return_state else batch.split(out)
        )

    def predict(
        self,
        X: Any,
        *,
        state: ArrayLike | None = None,
        teacher: Any = None,
        return_state: bool = False,
    ) -> Any:
        """An output for each step, in the same form as `X`, or one for each sequence.

        A run starts from rest, or from a `state` that `return_state` gave. A model with feedback is
        fed the `teacher`, the true outputs of the first steps, and runs free after them or at a
        NaN. If it has no inputs, `X` is the number of steps.
        """
        batch = Batch.of(X, like=teacher)
        inputs = self._read(batch)
        if self._per_sequence and state is None and teacher is None and not return_state:
            return self._decide(
                self._model.predict(
                    inputs, _core.Columns(), self._machine_options(), self._shows_progress()
                )
            )
        taught = self._teacher(batch, teacher)
        outputs, end = _core.run(
            self._model,
            inputs,
            _state_rows(state),
            taught,
            self._machine_options(),
            self._shows_progress(),
        )
        result = batch.split(self._decide(outputs))
        return (result, end if batch.many else end[0]) if return_state else result

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² or accuracy. A model with feedback is fed `y` in its washout, and then runs free."""
        batch = Batch.of(X, like=y)
        teacher = self._washout_of(batch, y) if getattr(self, "feedback", False) else None
        predicted = self.predict(batch, teacher=teacher)
        if not self._per_sequence:
            predicted, y = batch.join(predicted), batch.join(y)
            sample_weight = batch.step_weights(sample_weight)
        measure = r2_score if self._task == "regression" else accuracy_score
        return float(measure(y, predicted, sample_weight=sample_weight))

    def stepper(
        self,
        state: ArrayLike | None = None,
        *,
        online: bool = False,
        forgetting: float = 1.0,
        alpha: float = 1.0,
    ) -> Stepper:
        """Runs one step at a time. With `online`, it can learn by recursive least squares.

        Then errors fade by `forgetting` at each step, and `alpha` holds the readout near this one.
        """
        check_is_fitted(self)
        start = _state_rows(state).ravel()
        return Stepper(self, _core.Stepper(self._model, start, online, forgetting, alpha))

    def _washout_of(self, batch: Batch, y: Any) -> Any:
        """The targets of each sequence's oldest steps, and NaN for the others."""
        inputs = self._read(batch)
        truth = batch.sorted(np.array(batch.join(y), dtype=np.float64))
        ages = np.concatenate([np.arange(length) for length in batch.lengths or [len(truth)]])
        order = np.array(_core.step_order(inputs, self._model) or range(len(ages)))
        truth[order[ages >= self.report_["washout"]]] = np.nan
        return batch.split(truth)

    def _refuse_gaps(self, missing: NDArray[np.bool_], sample_weight: ArrayLike | None) -> None:
        """The library does that, and names the sequence and the step."""

    def _columns(self, X: Any, levels: list[Levels] | None) -> _core.Columns:
        batch = Batch.of(X)
        if batch.rows is None and batch.lengths:
            columns = _core.Columns()
            if levels is None:
                self.n_features_in_ = 0
        else:
            columns = read_inputs(self, batch.rows, levels)
        if batch.lengths:
            columns.set_lengths(batch.lengths)
        return columns

    def _gather(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> Lesson:
        batch = Batch.of(X, like=y)
        per = self.per
        if self.per != "sequence" and batch.has_steps(y):
            per, y = "step", batch.join(y)
        elif self.per == "auto" and batch.many and y is not None and len(y) == len(batch.lengths):
            per = "sequence"
        weights = batch.step_weights(sample_weight) if per == "step" else sample_weight
        lesson = super()._gather(batch, batch.sorted(y), batch.sorted(weights), classes=classes)
        if per == "sequence" and self.per == "auto":
            _core.refuse_steps_as_channels(lesson.data)
        return replace(lesson, per=per, continues=not batch.many)

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        info = model.info()
        self._per_sequence, self._units = info["per_sequence"], info["neurons"]

    def _teacher(self, X: Any, teacher: Any) -> _core.Columns:
        columns = _core.Columns()
        if teacher is None:
            return columns
        batch = Batch.of(X, like=teacher)
        parts = teacher if batch.many else [teacher]
        lengths = batch.lengths or [len(batch.rows)]
        if len(parts) != len(lengths):
            raise ValueError(f"there are {len(parts)} teachers for {len(lengths)} sequences")
        add_numbers(columns, batch.sorted(np.vstack(list(map(_padded, parts, lengths)))))
        return columns


class SequenceRegressor(Sequences, Regressor):
    pass


class SequenceClassifier(Sequences, Classifier):
    def decision_function(self, X: Any) -> Any:
        """A score for each class, or for two classes one score, in the form that `predict` has."""
        return self._shaped(X, super().decision_function)

    def predict_proba(self, X: Any) -> Any:
        """A column for each of `classes_`, calibrated on held-out scores."""
        return self._shaped(X, super().predict_proba)

    def _shaped(self, X: Any, method: Any) -> Any:
        batch = Batch.of(X)
        values = method(batch)
        return values if self._per_sequence else batch.split(values)
