"""What all estimators share: options, fitting, the fitted attributes and the model file."""

import numbers
import os
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._inputs import add_numbers, read_inputs

Self = TypeVar("Self", bound="Estimator")

Seed = int | np.random.RandomState | np.random.Generator | None


class FitWarning(UserWarning):
    """A fit finished, but with something that its user should know."""


def _option_value(name: str, value: Any) -> Any:
    """The value in one of the forms that the library takes, which then checks it."""
    if name == "random_state" and (value is None or isinstance(value, np.random.RandomState)):
        return int(check_random_state(value).randint(2**31))
    if name == "random_state" and isinstance(value, np.random.Generator):
        return int(value.integers(2**31))
    if value is None:
        return None
    if isinstance(value, str | bool):
        return str(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if name in ("weights", "biases"):
        array = np.array(value, dtype=np.float64, ndmin=2, order="C")
        if array.ndim > 2:
            raise ValueError(f"`{name}` has {array.ndim} dimensions, but may have at most 2")
        return array
    if name == "activation":
        raise ValueError(f'`activation` must be text, such as "tanh+relu", not {value!r}')
    return repr(value)


def _read_weights(sample_weight: ArrayLike | None) -> _core.Columns:
    columns = _core.Columns()
    if sample_weight is not None:
        weights = check_array(
            sample_weight, dtype=np.float64, ensure_2d=False, ensure_all_finite=False
        )
        if weights.ndim != 1:
            raise ValueError(f"sample_weight must have one dimension, not shape {weights.shape}")
        add_numbers(columns, weights, ["sample_weight"])
    return columns


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass's constructor takes the library's options by their names, and `verbose`."""

    _method: ClassVar[str]
    _task: ClassVar[str]
    device: str
    n_jobs: int | None
    verbose: bool

    def features(self, X: ArrayLike) -> NDArray[np.float64]:
        """The hidden layer for each row. The outputs are `features(X) @ coef_.T + intercept_`."""
        inputs = self._read(X)
        return self._model.features(inputs, self._machine_options())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. If that fails, a file that was there stays whole."""
        check_is_fitted(self)
        self._model.save(os.fsencode(path))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _keep_parameters(self, arguments: Mapping[str, Any]) -> None:
        """Stores a constructor's arguments unchanged, as scikit-learn requires."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    @classmethod
    def _from_model(cls: type[Self], model: _core.Model) -> Self:
        info = model.info()
        known = cls._get_param_names()
        estimator = cls(**{name: value for name, value in info["options"].items() if name in known})
        names = [name for name, _ in info["inputs"]]
        estimator.n_features_in_ = len(names)
        if all(names):
            estimator.feature_names_in_ = np.array(names, dtype=object)
        estimator._adopt(model)
        return estimator

    def _start_fit(self, X: ArrayLike, y: ArrayLike | None) -> _core.Columns:
        """Forgets any earlier fit, and reads the inputs."""
        for name in [name for name in vars(self) if name.endswith("_") or name == "_model"]:
            delattr(self, name)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return read_inputs(self, X, None)

    def _fit(
        self,
        inputs: _core.Columns,
        targets: _core.Columns,
        sample_weight: ArrayLike | None,
        overrides: Mapping[str, Any],
    ) -> None:
        given = self.get_params(deep=False)
        verbose = bool(given.pop("verbose"))
        options = {name: _option_value(name, value) for name, value in given.items()}
        options |= {"method": self._method, "task": self._task, **overrides}
        self._adopt(_core.fit(inputs, targets, _read_weights(sample_weight), options, verbose))
        for message in self.report_["warnings"]:
            warnings.warn(message, FitWarning, stacklevel=3)

    def _adopt(self, model: _core.Model) -> None:
        info = model.info()
        self._model = model
        self._levels = [levels for _, levels in info["inputs"]]
        self.report_ = info["report"]
        self.alpha_: float = self.report_["alpha"]
        self.loo_error_: float | None = self.report_["loo_error"]
        self.coef_ = model.coefficients()
        self.intercept_: Any = np.array(model.intercepts())

    def _read(self, X: ArrayLike) -> _core.Columns:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        inputs = read_inputs(self, X, self._levels)
        if any(self._levels):
            for message in self._model.check_inputs(inputs):
                warnings.warn(message, UserWarning, stacklevel=4)
        return inputs

    def _machine_options(self) -> dict[str, Any]:
        return {name: _option_value(name, getattr(self, name)) for name in ("device", "n_jobs")}

    def _outputs(self, X: ArrayLike) -> NDArray[np.float64]:
        inputs = self._read(X)
        return self._model.predict(inputs, self._machine_options())


def target_names(y: Any) -> list[str]:
    """The names of a series or of a frame's columns, if they are text."""
    names: list[Any] = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
    return names if all(isinstance(name, str) for name in names) else []
