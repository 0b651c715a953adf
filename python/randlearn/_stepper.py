"""A fitted reservoir, one step at a time."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._options import label_text


class Stepper:
    """Comes from an estimator's `stepper`, and holds the state of one running sequence."""

    def __init__(self, estimator: Any, stepper: _core.Stepper) -> None:
        self._estimator = copy.copy(estimator)
        self._stepper = stepper
        self._levels = estimator._levels if any(estimator._levels) else None

    def step(self, x: Any = ()) -> Any:
        """The prediction for the next step's inputs."""
        if self._levels is not None:
            x = [self._number(value, levels) for value, levels in zip(x, self._levels, strict=True)]
        return self._estimator._decide(self._stepper.step(np.array(x, np.float64, ndmin=1)))[0]

    def teach(self, y: ArrayLike) -> None:
        """Gives the truth of the last step, to be fed back in place of the prediction."""
        self._stepper.teach(self._outputs(y))

    def learn(self, y: ArrayLike) -> None:
        """The same, and updates the readout. The stepper must be `online`."""
        self._stepper.learn(self._outputs(y))

    @property
    def state(self) -> NDArray[np.float64]:
        return self._stepper.state().ravel()

    def estimator(self) -> Any:
        """A fitted estimator with the readout as it is now."""
        return type(self._estimator)._from_model(self._stepper.model())

    @staticmethod
    def _number(value: Any, levels: list[str] | None) -> Any:
        if levels is None:
            return value
        return levels.index(label_text(value)) if label_text(value) in levels else -1

    def _outputs(self, y: Any) -> NDArray[np.float64]:
        if self._estimator._task == "regression":
            return np.array(y, np.float64, ndmin=1)
        classes = self._estimator.classes_[self._estimator._places]
        if y not in classes:
            raise ValueError(f"{y!r} is not one of the classes {classes.tolist()}")
        return np.where(classes == y, 1.0, -1.0)[1 if len(classes) == 2 else 0 :]
