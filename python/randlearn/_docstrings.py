"""Writes an estimator's list of parameters from the library's table of options."""

import inspect
import textwrap
from typing import TypeVar

from . import _core

Class = TypeVar("Class", bound=type)

_ATTRIBUTES = """\
Attributes
----------
alpha_ : float
    The penalty that was used.
loo_error_ : float or None
    The leave-one-out mean squared error, in the target's units; classes are coded -1 and 1.
coef_, intercept_ : ndarray
    The linear readout of `features(X)`.
report_ : dict
    What the fit chose, such as its `precision`, `solver` and `sketch_size`, and its `warnings`.
"""


def with_parameters(cls: Class) -> Class:
    """A docstring that has no attributes of its own gets those of a model with a readout."""
    described = {name: (accepts, text) for name, _, _, accepts, text in _core.options()}
    described["method"] = (", ".join(getattr(cls, "_methods", ())), "The kind of map.")
    described["verbose"] = (
        "True, False or None",
        "Whether long work draws a progress bar. None means in a terminal or a notebook.",
    )
    described["warm_start"] = ("True or False", "Whether `fit` grows the fitted model further.")
    described.update(getattr(cls, "_described", {}))
    summary, heading, attributes = inspect.cleandoc(cls.__doc__ or "").partition("Attributes\n")
    lines = [summary.strip(), "", "Parameters", "----------"]
    for name, parameter in inspect.signature(cls).parameters.items():
        accepts, text = described[name]
        lines.append(f"{name} : {accepts}, default={parameter.default!r}")
        lines.append(textwrap.fill(text, 88, initial_indent="    ", subsequent_indent="    "))
    usual = getattr(cls, "_attributes", _ATTRIBUTES)
    cls.__doc__ = "\n".join([*lines, "", heading + attributes or usual])
    return cls
