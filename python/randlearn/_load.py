"""Opens a model file as an estimator."""

import os

from . import _core
from ._classifier import Classifier
from ._elm import ELMClassifier, ELMRegressor
from ._ensemble import EnsembleELMClassifier, EnsembleELMRegressor
from ._regressor import Regressor

_CLASSES: list[type[Regressor | Classifier]] = [
    ELMRegressor,
    ELMClassifier,
    EnsembleELMRegressor,
    EnsembleELMClassifier,
]


def load(path: str | os.PathLike[str]) -> Regressor | Classifier:
    """Open a model file that was saved from Python, from C++ or by the command."""
    model = _core.Model.load(os.fsencode(path))
    info = model.info()
    kind = (info["options"]["method"], info["task"])
    return next(cls for cls in _CLASSES if (cls._method, cls._task) == kind)._from_model(model)
