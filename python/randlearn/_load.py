"""Opens a model file as an estimator."""

import os
from typing import Any

import randlearn

from . import _core
from ._base import Estimator
from ._forecaster import Forecaster
from ._panel import PanelForecaster
from ._projection import RandomProjection


def estimator_of(model: _core.Model) -> Any:
    info = model.info()
    return next(
        cls._from_model(model)
        for cls in (getattr(randlearn, public) for public in randlearn.__all__)
        if isinstance(cls, type) and issubclass(cls, Estimator)
        if info["options"]["method"] in cls._methods and info["task"] == cls._task
    )


def load(path: str | os.PathLike[str]) -> Any:
    """Open a file that was saved from Python, from C++ or by the command, as its estimator."""
    saved, learning = _core.load(os.fsencode(path))
    if isinstance(saved, _core.Forecaster):
        kind = PanelForecaster if saved.info()["id_columns"] else Forecaster
        return kind._from_forecaster(saved)
    if isinstance(saved, _core.Projection):
        return RandomProjection._from_projection(saved)
    estimator = estimator_of(saved)
    if learning is not None and estimator._goes_on:
        estimator._keep(learning, in_chunks=True)
    return estimator
