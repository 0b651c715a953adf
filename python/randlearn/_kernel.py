"""The kernel of an infinitely wide hidden layer."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from . import _core
from ._values import unmasked


def arcsine_kernel(
    X: ArrayLike, Y: ArrayLike | None = None, *, sigma: float = 10.0, normalize: bool = True
) -> NDArray[np.float64]:
    """The limit of the ELM kernel for erf neurons, as in `SVC(kernel=arcsine_kernel)`.

    Parameters
    ----------
    X, Y : arrays of standardised rows
        Without `Y`, the kernel is that of `X` with itself.
    sigma : float
        The deviation of the neurons' normal weights and biases. From 10 up, little changes.
    normalize : bool
        Whether to scale the kernel so that it is 1 between a row and itself.
    """
    a, b = (
        check_array(unmasked(rows), dtype=np.float64, order="C", ensure_all_finite=False)
        for rows in (X, X if Y is None else Y)
    )
    return _core.arcsine_kernel(a, b, float(sigma), bool(normalize))
