"""Echo state networks, with and without static layers."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from ._docstrings import with_parameters
from ._incremental import IncrementalClasses, IncrementalValues
from ._parameters import Auto, Classes, Common, Feedback, OwnWeights, Steps, Summed, TanhUnits
from ._sequences import SequenceClassifier, SequenceRegressor


@dataclass(eq=False, repr=False)
class _Echo(Steps, TanhUnits, Common):
    n_neurons: int = 500
    _: KW_ONLY
    n_layers: int = 1
    noise: float = 0.0


@dataclass(eq=False, repr=False, kw_only=True)
class _Static(_Echo):
    input_layer_scale: Auto = "auto"
    state_layer_scale: Auto = "auto"


@with_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class ESNRegressor(IncrementalValues, Summed, OwnWeights, Feedback, _Echo, SequenceRegressor):
    """An echo state network, which tunes itself on held-out steps or sequences."""

    _methods = ("esn",)
    feedback_weights: ArrayLike | None = None


@with_parameters
@dataclass(eq=False, repr=False)
class ESNClassifier(IncrementalClasses, Summed, Classes, OwnWeights, _Echo, SequenceClassifier):
    """An echo state network that labels each sequence, or each step."""

    _methods = ("esn",)


@with_parameters
@dataclass(eq=False, repr=False)
class R2SPRegressor(Feedback, _Static, SequenceRegressor):
    """A reservoir for memory, with static layers on its inputs and states for non-linearity."""

    _methods = ("r2sp",)


@with_parameters
@dataclass(eq=False, repr=False)
class R2SPClassifier(Classes, _Static, SequenceClassifier):
    """A reservoir with static layers on its inputs and states, which labels sequences or steps."""

    _methods = ("r2sp",)
