"""Liquid State Machines."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._docstrings import with_parameters
from ._parameters import Auto, Classes, Common, Steps
from ._sequences import SequenceClassifier, SequenceRegressor, Sequences


@dataclass(eq=False, repr=False)
class _Liquid(Steps, Common, Sequences):
    _methods = ("lsm",)
    n_neurons: int = 135
    _: KW_ONLY
    neuron: str = "lif"
    encoding: str = "current"
    step_ms: Auto = "auto"
    weight_scale: float = 1.0
    links: int = 4

    def spikes(self, X: Any) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The neuron and the time in ms of each spike that one sequence causes."""
        inputs = self._read(X)
        found = _core.spike_times(self._model, inputs)
        return found[:, 0].astype(np.int64), found[:, 1]


@with_parameters
@dataclass(eq=False, repr=False)
class LSMRegressor(_Liquid, SequenceRegressor):
    """Maass' column of spiking neurons, or a network of threshold gates, with a linear readout."""


@with_parameters
@dataclass(eq=False, repr=False)
class LSMClassifier(Classes, _Liquid, SequenceClassifier):
    """Maass' column of spiking neurons, or threshold gates, that labels sequences or steps."""
