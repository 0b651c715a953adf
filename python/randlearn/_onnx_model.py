"""A whole model as an ONNX graph: what is refused, the link, and the outputs."""

import json
from typing import Any

import numpy as np
import onnx
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._base import Estimator, Saveable
from ._contents import Contents
from ._onnx_encoder import encoded, input_names
from ._onnx_graph import ROWS, Graph
from ._onnx_members import KINDS, member_kinds, summed

_LOG_LOSSES = ("poisson", "gamma", "tweedie")
_PLAIN_LOSSES = ("squared", "huber", "quantile", "logistic")
_LEAST_LOGARITHM = -700.0
_ELSEWHERE = "save the model, and run it with the command, from Python or from C++"


def _contents_of(model: Any) -> Contents:
    """Refuses what a graph cannot express."""
    name = type(model).__name__
    if not isinstance(model, Saveable):
        raise TypeError(
            f"expected one of randlearn's estimators, but got {name}; open a file with "
            "randlearn.load, and take the estimator out of a pipeline or a search"
        )
    check_is_fitted(model)
    if not isinstance(model, Estimator) or model._task == "none":
        raise ValueError(
            f"the {name} cannot be exported, since ONNX is for regressors and classifiers of "
            f"tables; {_ELSEWHERE}"
        )
    contents = Contents(model._model)
    if others := set(member_kinds(contents).values()) - KINDS.keys():
        raise ValueError(
            f"the {name} cannot be exported, since the graph has no form for its {min(others)}; "
            f"{_ELSEWHERE}"
        )
    if (loss := contents.info["loss"]["name"]) not in _LOG_LOSSES + _PLAIN_LOSSES:
        raise ValueError(f"the graph has no form for the loss {loss}; {_ELSEWHERE}")
    texts = [
        json.dumps(code["name"] or col, ensure_ascii=False)
        for col, code in enumerate(contents.columns)
        if f"effects.{col}.tokens" in contents.tensors
    ]
    if texts:
        raise ValueError(
            f"column{'s' * (len(texts) > 1)} {', '.join(texts)}: the model reads the words and "
            "letters of this text, which no standard ONNX operator can hash; fit again without "
            "it or with an ELM, or run the model through the C API"
        )
    if not any(code["used"] for code in contents.columns):
        raise ValueError(
            "the model uses none of its columns, so a graph would have no input; "
            "use its one prediction as a constant"
        )
    return contents


def _exposure(graph: Graph, contents: Contents) -> str:
    name = contents.info["exposure"] or "exposure"
    numbers = [
        code["name"] for code in contents.columns if code["used"] and not code["categorical"]
    ]
    if name not in numbers:
        doc = "The exposure, above 0. With 1 the prediction is a rate."
        name = graph.add_input(graph.fresh(name), np.float64, [ROWS], doc)
    return graph("Unsqueeze", name, [1])


def _add_prediction(graph: Graph, contents: Contents, values: str, flat: bool) -> None:
    loss, outputs = contents.info["loss"], contents.tensors["readout.intercepts"].size
    if loss["name"] in _LOG_LOSSES:
        values = graph("Exp", graph("Max", values, _LEAST_LOGARITHM))
    if len(loss["quantiles"]) > 1:
        values = graph("TopK", values, [outputs], largest=0)
    if floors := contents.field("floors"):
        values = graph("Max", values, np.array(floors, np.float64))
    if contents.info["exposure"] is not None:
        values = graph("Mul", values, _exposure(graph, contents))
    doc = f"The targets {json.dumps(contents.info['targets'], ensure_ascii=False)}"
    doc += f", at the quantiles {loss['quantiles']}." if loss["quantiles"] else "."
    if flat:
        graph.add_output("prediction", graph("Squeeze", values, [1]), np.float64, [ROWS], doc)
    else:
        graph.add_output("prediction", values, np.float64, [ROWS, outputs], doc)


def _portable(classes: Any) -> Any:
    """The labels in a type that every runtime has."""
    classes = np.array(classes.tolist()) if classes.dtype == object else classes
    if classes.dtype.kind in "biuf":
        return classes.astype({"b": bool, "f": np.float64}.get(classes.dtype.kind, np.int64))
    return classes.astype(str).astype(object)


def _add_classes(graph: Graph, contents: Contents, scores: str, model: Any) -> None:
    classes = _portable(model.classes_)
    places = np.arange(len(classes))[model._places]
    if len(places) == 2:
        scores = graph.beside([graph("Neg", scores), scores])
    best = graph("ArgMax", scores, axis=1, keepdims=0)
    labels = graph("Gather", classes[places], best)
    graph.add_output("label", labels, classes.dtype, [ROWS], "The likeliest class.")
    chances = graph("Softmax", graph("Mul", scores, float(contents.field("sharpness"))), axis=1)
    if not isinstance(model._places, slice):  # a class without weight has the probability 0
        chances = graph("MatMul", chances, np.eye(len(classes))[places])
    doc = f"Of the classes {json.dumps(classes.tolist(), ensure_ascii=False)}."
    graph.add_output("probabilities", chances, np.float64, [ROWS, len(classes)], doc)


def onnx_model(model: Any) -> onnx.ModelProto:
    contents = _contents_of(model)
    names = zip(input_names(contents), contents.columns, strict=True)
    graph = Graph(name for name, code in names if code["used"])
    sums = summed(graph, contents, encoded(graph, contents))
    classifies = model._task == "classification"
    if classifies:
        _add_classes(graph, contents, sums, model)
    else:
        _add_prediction(graph, contents, sums, flat=model.coef_.ndim == 1)
    result = graph.model(producer_name="randlearn", producer_version=_core.version)
    if classifies:
        result.metadata_props.add(
            key="classes", value=json.dumps(_portable(model.classes_).tolist())
        )
    return result
