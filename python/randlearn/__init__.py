"""Fast learning with random projections, as scikit-learn estimators."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import datasets
    from ._auto import AutoClassifier, AutoRegressor
    from ._echo import ESNClassifier, ESNRegressor, R2SPClassifier, R2SPRegressor
    from ._elm import ELMClassifier, ELMRegressor
    from ._ensemble import EnsembleELMClassifier, EnsembleELMRegressor
    from ._features import RandomFeatures
    from ._forecaster import Forecaster
    from ._growing import GrowingELMClassifier, GrowingELMRegressor
    from ._kernel import arcsine_kernel
    from ._liquid import LSMClassifier, LSMRegressor
    from ._load import load
    from ._options import FitWarning
    from ._projection import RandomProjection, randomized_svd
    from ._pruned import PrunedELMClassifier, PrunedELMRegressor
    from ._svm import ELMSVC, ELMSVR
    from ._trees import TreeESNClassifier, TreeESNRegressor

    __version__: str

__all__ = [
    "ELMSVC",
    "ELMSVR",
    "AutoClassifier",
    "AutoRegressor",
    "ELMClassifier",
    "ELMRegressor",
    "ESNClassifier",
    "ESNRegressor",
    "EnsembleELMClassifier",
    "EnsembleELMRegressor",
    "FitWarning",
    "Forecaster",
    "GrowingELMClassifier",
    "GrowingELMRegressor",
    "LSMClassifier",
    "LSMRegressor",
    "PrunedELMClassifier",
    "PrunedELMRegressor",
    "R2SPClassifier",
    "R2SPRegressor",
    "RandomFeatures",
    "RandomProjection",
    "TreeESNClassifier",
    "TreeESNRegressor",
    "arcsine_kernel",
    "datasets",
    "load",
    "randomized_svd",
]

# Names are imported on first use, so that the command starts without scikit-learn.
_HOMES = {
    "AutoClassifier": "_auto",
    "AutoRegressor": "_auto",
    "ELMClassifier": "_elm",
    "ELMRegressor": "_elm",
    "ELMSVC": "_svm",
    "ELMSVR": "_svm",
    "EnsembleELMClassifier": "_ensemble",
    "EnsembleELMRegressor": "_ensemble",
    "FitWarning": "_options",
    "GrowingELMClassifier": "_growing",
    "GrowingELMRegressor": "_growing",
    "PrunedELMClassifier": "_pruned",
    "PrunedELMRegressor": "_pruned",
    "RandomFeatures": "_features",
    "RandomProjection": "_projection",
    "ESNClassifier": "_echo",
    "ESNRegressor": "_echo",
    "R2SPClassifier": "_echo",
    "R2SPRegressor": "_echo",
    "LSMClassifier": "_liquid",
    "LSMRegressor": "_liquid",
    "TreeESNClassifier": "_trees",
    "TreeESNRegressor": "_trees",
    "Forecaster": "_forecaster",
    "arcsine_kernel": "_kernel",
    "load": "_load",
    "randomized_svd": "_projection",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("._core", __name__).version
    if name in ("datasets", "dask"):
        return importlib.import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
