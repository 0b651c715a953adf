"""Models that choose everything themselves, within a time budget."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import _safe_indexing

from ._classifier import Classifier
from ._docstrings import with_parameters
from ._insight import Importances, Intervals
from ._losses import LossRegressor
from ._parameters import Classes, ClassLosses, Run, ValueLosses
from ._values import index_times

Self = TypeVar("Self", bound="_Auto")


@dataclass(eq=False, repr=False)
class _Auto(Run, Importances):
    _methods = ("auto",)
    _takes_sparse = False
    time_budget: float | None = None
    _: KW_ONLY
    max_size_mb: float | None = None
    validation: str = "random"
    recipe: str | None = None
    sample_rows: str | int = "auto"
    precision: str = "auto"
    device: str = "cpu"
    cache_mb: str | int = "auto"
    _attributes = """\
Attributes
----------
loo_error_ : float
    The mean squared error on held-out rows, in the target's units; classes are coded -1 and 1.
    A regression under another loss has its mean deviance or pinball loss instead.
recipe_ : str
    The steps that were run. As `recipe`, with the same data and seed, it gives the same model.
members_ : list of dict
    Each member's family as `activation`, and its `n_neurons`, `alpha`, `loo_error` and `weight`.
used_as_ : dict
    The names of the columns under the use that is made of them: "number", "date", "category",
    "effects", "frequency", "text" or "left_out". Those with joint effects are also in "pairs".
report_ : dict
    The rest of what the fit found, such as its `search` and its `warnings`.
"""

    def fit(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Train on an array or a data frame. Rows of one of `groups` are held out together.

        Under a log link, a row's target is expected to be in proportion to its `exposure`.
        """
        arguments = [X, y, sample_weight, groups, exposure]
        if self.validation == "time" and (times := index_times(X)) is not None:
            order = np.argsort(times, kind="stable")
            arguments = [a if a is None else _safe_indexing(a, order) for a in arguments]
        self._fit(*arguments)
        return self

    @property
    def recipe_(self) -> str:
        return str(self.report_["recipe"])

    @property
    def used_as_(self) -> dict[str, list[str]]:
        return dict(self.report_["used_as"])

    @property
    def members_(self) -> list[dict[str, Any]]:
        return list(self.report_["members"])


@with_parameters
@dataclass(eq=False, repr=False)
class AutoRegressor(ValueLosses, _Auto, Intervals, LossRegressor):
    """A blend of random features of several families, drawn where the data needs them."""


@with_parameters
@dataclass(eq=False, repr=False)
class AutoClassifier(ClassLosses, Classes, _Auto, Classifier):
    """A blend of random features of several families, drawn where the classes meet."""
