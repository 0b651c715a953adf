"""Opens a model file as an estimator."""

import os

from . import _core
from ._elm import ELMClassifier, ELMRegressor


def load(path: str | os.PathLike[str]) -> ELMRegressor | ELMClassifier:
    """Open a model file that was saved from Python, from C++ or by the command."""
    model = _core.Model.load(os.fsencode(path))
    if model.info()["task"] == "classification":
        return ELMClassifier._from_model(model)
    return ELMRegressor._from_model(model)
