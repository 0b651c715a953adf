"""Groups of parameters, from which dataclasses make the constructors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ._classifier import ClassWeight
from ._options import Seed

Auto = str | float


@dataclass(eq=False, repr=False, kw_only=True)
class Run:
    n_jobs: int | None = None
    random_state: Seed = 0
    verbose: bool | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Neurons(Run):
    """Of a hidden layer, and where it is computed."""

    activation: str = "tanh"
    weights: str | ArrayLike = "auto"
    weight_scale: float = 1.0
    scaling: str = "auto"
    device: str = "cpu"


@dataclass(eq=False, repr=False, kw_only=True)
class Sketching:
    sketch_basis: str = "auto"
    oversampling: int = 10
    power_iterations: int = 0


@dataclass(eq=False, repr=False, kw_only=True)
class Common(Run):
    links: int = 10
    input_scale: Auto = "auto"
    alpha: Auto = "auto"
    mapping: str = "auto"
    readout: str = "ridge"
    sketch: str | None = None
    sketch_size: int | None = None
    scaling: str | None = "auto"


@dataclass(eq=False, repr=False, kw_only=True)
class TanhUnits:
    spectral_radius: Auto = "auto"
    leak: Auto = "auto"
    bias_scale: Auto = "auto"
    topology: str = "random"
    precision: str = "auto"


@dataclass(eq=False, repr=False, kw_only=True)
class Steps:
    washout: str | int = "auto"
    per: str = "auto"


@dataclass(eq=False, repr=False, kw_only=True)
class OwnWeights:
    recurrent_weights: ArrayLike | None = None
    input_weights: ArrayLike | None = None
    biases: ArrayLike | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Feedback:
    feedback: bool = False
    feedback_scale: Auto = "auto"
    horizon: str | int = "auto"
    output_activation: str = "linear"


@dataclass(eq=False, repr=False, kw_only=True)
class Classes:
    class_weight: ClassWeight = None


@dataclass(eq=False, repr=False, kw_only=True)
class ClassLosses:
    loss: str = "auto"
    monotone: Mapping[Any, int] | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class ValueLosses(ClassLosses):
    loss: str = "squared"
    power: float = 1.5
    quantile: float | Sequence[float] = 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class Summed:
    sample_rows: str | int = "auto"
    forgetting: float = 1.0
