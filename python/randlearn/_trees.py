"""Echo state networks on trees."""

import json
from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import _core
from ._classifier import Classifier
from ._docstrings import with_parameters
from ._inputs import Levels
from ._parameters import Classes, Common, OwnWeights, TanhUnits
from ._regressor import Regressor
from ._reservoir import Reservoir


def _text_of(position: int, tree: Any) -> str:
    """Dictionaries become JSON without recursion, so that any depth will do."""
    if isinstance(tree, str):
        return tree
    pieces = []
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, bytes):
            pieces.append(node.decode())
            continue
        if not isinstance(node, dict):
            raise ValueError(f"tree {position}: a node must be a dict, not {type(node).__name__}")
        fields = {key: value for key, value in node.items() if key != "children"}
        text = json.dumps(fields, default=lambda value: value.tolist())
        pieces.append(text[:-1] + ("," if fields else "") + '"children":[')
        waiting.append(b"]}")
        for i, child in enumerate(reversed(node.get("children") or ())):
            waiting += [b",", child] if i else [child]
    return "".join(pieces)


@dataclass(eq=False, repr=False)
class _Trees(OwnWeights, TanhUnits, Common, Reservoir):
    _methods = ("tree-esn",)
    n_neurons: int = 500
    _: KW_ONLY
    children: str = "auto"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        return tags

    def _columns(self, X: Any, levels: list[Levels] | None) -> _core.Columns:
        if isinstance(X, str | dict) or getattr(X, "ndim", 1) != 1:
            raise ValueError("X must be a list of trees, each a text or a dict")
        return _core.parse_trees([_text_of(i, tree) for i, tree in enumerate(X)])


@with_parameters
@dataclass(eq=False, repr=False)
class TreeESNRegressor(_Trees, Regressor):
    """A value for each tree.

    `X` is a list of trees: texts such as `"a(b c(d))"`, JSON texts, or dicts with a `label` and
    `children`. `features` gives each tree's mapped states.
    """


@with_parameters
@dataclass(eq=False, repr=False)
class TreeESNClassifier(Classes, _Trees, Classifier):
    """A class for each tree. `X` is as for `TreeESNRegressor`."""
