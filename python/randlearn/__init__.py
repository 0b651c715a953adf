"""Fast learning with random projections, as scikit-learn estimators."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._base import FitWarning
    from ._elm import ELMClassifier, ELMRegressor
    from ._ensemble import EnsembleELMClassifier, EnsembleELMRegressor
    from ._load import load

    __version__: str

__all__ = [
    "ELMClassifier",
    "ELMRegressor",
    "EnsembleELMClassifier",
    "EnsembleELMRegressor",
    "FitWarning",
    "load",
]

# Names are imported on first use, so that the command starts without scikit-learn.
_HOMES = {
    "ELMClassifier": "_elm",
    "ELMRegressor": "_elm",
    "EnsembleELMClassifier": "_ensemble",
    "EnsembleELMRegressor": "_ensemble",
    "FitWarning": "_base",
    "load": "_load",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("._core", __name__).version
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
