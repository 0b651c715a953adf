"""Fast learning with random projections, as scikit-learn estimators."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
    from ._public import __all__ as __all__

    __version__: str


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that the command starts without scikit-learn."""
    if name == "__version__":
        return importlib.import_module("._core", __name__).version
    if name in ("datasets", "dask"):
        return importlib.import_module(f".{name}", __name__)
    if name == "__all__" or not name.startswith("_"):
        public = importlib.import_module("._public", __name__)
        if name in ("__all__", *public.__all__):
            return getattr(public, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]
