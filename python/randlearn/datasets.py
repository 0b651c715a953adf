"""The usual test series of reservoir computing. docs/reservoirs.md has their equations."""

import numpy as np
from numpy.typing import NDArray

from . import _core

__all__ = ["lorenz", "mackey_glass", "narma10", "polynomial"]

_Array = NDArray[np.float64]


def narma10(steps: int, *, random_state: int = 0) -> tuple[_Array, _Array]:
    """Inputs of shape (steps, 1), and the target of each step. It never diverges."""
    values = _core.narma10(steps, random_state)
    return values[:, :1].copy(), values[:, 1].copy()


def polynomial(
    steps: int, *, degree: int = 5, delay: int = 3, random_state: int = 0
) -> tuple[_Array, _Array]:
    """Inputs of shape (steps, 1), and a random polynomial of them now and `delay` steps ago."""
    values = _core.polynomial(steps, random_state, degree, delay)
    return values[:, :1].copy(), values[:, 1].copy()


def mackey_glass(steps: int, *, delay: int = 17, random_state: int = 0) -> _Array:
    """One value for each unit of time."""
    return _core.mackey_glass(steps, random_state, delay)[:, 0]


def lorenz(steps: int, *, random_state: int = 0) -> _Array:
    """x, y and z in shape (steps, 3), 0.02 units of time apart."""
    return _core.lorenz(steps, random_state)
