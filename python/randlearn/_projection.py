"""Random projections and the randomized SVD, of dense and sparse matrices."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import Saveable, forget_fit, restore_inputs
from ._docstrings import with_parameters
from ._inputs import sparse_parts, validated
from ._options import Seed, as_options, warn_of
from ._values import unmasked

Floats = NDArray[np.floating[Any]]

_ACCEPTED = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": False}


def _rows_of(X: Any) -> _core.Rows:
    if not scipy.sparse.issparse(X):
        return _core.Rows.dense(np.require(X, requirements=["C", "A"]))
    return _core.Rows.sparse(*sparse_parts(X))


@with_parameters
@dataclass(eq=False, repr=False)
class RandomProjection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Saveable):  # type: ignore[misc]
    """A random linear map to fewer dimensions, which nearly keeps the distances between rows.

    Give `n_components` or `epsilon`. With neither, the size is that for an `epsilon` of 0.1, but no
    more than the number of columns. Input is dense or sparse, and float32 stays float32.

    Attributes
    ----------
    n_components_ : int
        The number of output columns.
    distortion_ : float
        The largest relative change in a squared distance, among up to 200 of the fit's rows.
    report_ : dict
        The `max_distortion`, the `rms_distortion`, the `pairs` of rows behind them, and `warnings`.
    """

    _methods = ("gaussian", "achlioptas", "very-sparse", "sparse-sign", "fjlt", "srht", "svd")
    n_components: str | int = "auto"
    _: KW_ONLY
    method: str = "gaussian"
    epsilon: str | float = "auto"
    tolerance: float | None = None
    oversampling: int = 10
    power_iterations: int | None = None
    n_jobs: int | None = None
    random_state: Seed = 0

    def fit(self, X: Any, y: Any = None) -> "RandomProjection":
        """Draw the map for the shape of `X`, and measure its distortion. `y` is ignored."""
        forget_fit(self)
        rows = _rows_of(validated(self, X, reset=True, **_ACCEPTED))
        options = as_options(self.get_params())
        if self.power_iterations is None:
            del options["power_iterations"]
        names = list(getattr(self, "feature_names_in_", ()))
        self._adopt(_core.Projection.fit(rows, options, names))
        warn_of(self.report_["warnings"])
        return self

    def transform(self, X: Any) -> Floats:
        """The projected rows, as a dense array."""
        check_is_fitted(self)
        return self._apply(validated(self, X, reset=False, **_ACCEPTED))

    @property
    def components_(self) -> Floats:
        """The map as a dense matrix, made on request: `transform(X)` is `X @ components_.T`."""
        check_is_fitted(self)
        return self._apply(scipy.sparse.identity(self.n_features_in_, format="csr")).T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @classmethod
    def _from_projection(cls, projection: _core.Projection) -> "RandomProjection":
        info = projection.info()
        estimator = cls(**{name: info["options"][name] for name in cls._get_param_names()})
        if estimator.method != "svd":
            estimator.power_iterations = None
        restore_inputs(estimator, info["names"] or [""] * info["inputs"])
        estimator._adopt(projection)
        return estimator

    def _adopt(self, projection: _core.Projection) -> None:
        info = projection.info()
        self._model: _core.Projection = projection
        self.n_components_: int = info["outputs"]
        self._n_features_out = self.n_components_
        self.report_: dict[str, Any] = info["report"]
        self.distortion_: float = self.report_["max_distortion"]

    def _apply(self, X: Any) -> Floats:
        out: Floats = np.empty((X.shape[0], self.n_components_), dtype=X.dtype)
        self._model.transform(_rows_of(X), out, as_options({"n_jobs": self.n_jobs}))
        return out


def randomized_svd(
    X: Any,
    n_components: int | None = None,
    *,
    tolerance: float | None = None,
    oversampling: int = 10,
    power_iterations: int = 3,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> tuple[Floats, Floats, Floats]:
    """U, s and Vt, such that a dense or sparse `X` is about `(U * s) @ Vt`, in the type of `X`.

    Parameters
    ----------
    n_components : int
        The rank.
    tolerance : float
        Instead of a rank: the spectral norm of the error to allow, in the units of `X`.
    oversampling : int
        Extra columns in the sketch, dropped at the end.
    power_iterations : int
        Extra passes that sharpen the basis. All their results are used, so fewer are needed than
        in scikit-learn.
    """
    options = {
        "n_components": "auto" if n_components is None else n_components,
        "tolerance": tolerance,
        "oversampling": oversampling,
        "power_iterations": power_iterations,
        "n_jobs": n_jobs,
        "random_state": random_state,
    }
    X = check_array(unmasked(X), **_ACCEPTED)
    U, s, Vt = _core.randomized_svd(_rows_of(X), as_options(options))
    return U.astype(X.dtype, copy=False), np.array(s, X.dtype), Vt.astype(X.dtype, copy=False)
