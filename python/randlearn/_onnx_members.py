"""A model's members as ONNX nodes. Each kind mirrors its file in src/features."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial, reduce
from itertools import count, takewhile
from typing import Any

import numpy as np

from ._contents import Contents
from ._onnx_graph import ROWS, Array, Graph, described

_LIMITS = 4
"""The columns of a member's readout that follow its coefficients."""
_LAPLACE_TIP = 1e-4
_LANES = 16
_CUT_BASE = 256
_OPENING = 255


@dataclass
class _Member:
    graph: Graph
    contents: Contents
    prefix: str
    inputs: str

    def tensor(self, name: str) -> Array:
        return self.contents.tensors.get(self.prefix + name, np.zeros((0, 0)))

    def positions(self, name: str) -> Any:
        return self.tensor(name).ravel().astype(np.int64)


def _neurons(graph: Graph, inputs: str, activation: str, weights: Array, biases: Array) -> str:
    if activation == "rbf":
        crossed = _neurons(graph, inputs, "linear", -2 * weights, (weights**2).sum(axis=1))
        squares = graph("Add", crossed, graph("ReduceSumSquare", inputs, axes=[1]))
        return graph("Exp", graph("Mul", squares, -biases))
    if activation == "cos":  # not every runtime has Cos for float64
        return graph("Sin", _neurons(graph, inputs, "linear", weights, biases + np.pi / 2))
    sums = graph("Add", graph("MatMul", inputs, weights.T), biases)
    if activation == "linear":
        return sums
    return graph({"tanh": "Tanh", "sigmoid": "Sigmoid", "relu": "Relu"}[activation], sums)


def _rounded_sums(graph: Graph, inputs: str, weights: Array, biases: Array) -> str:
    """Linear neurons as the library computes them: input by input, in float32, rounding once.

    A stage jumps at its edges, so a sum that rounded otherwise would now and then change a leaf.
    """
    body = graph.inner()
    before = body.add_input(body.fresh("sums"), np.float32, [ROWS, len(weights)], "")
    column = body.add_input(body.fresh("column"), np.float32, [ROWS, 1], "")
    factors = body.add_input(body.fresh("factors"), np.float32, [len(weights)], "")
    products = body("Mul", body.cast(column, np.float64), body.cast(factors, np.float64))
    after = body.cast(body("Add", body.cast(before, np.float64), products), np.float32)
    body.proto.output.append(described(after, np.float32, [ROWS, len(weights)]))

    used = np.union1d([0], np.flatnonzero(weights.any(axis=0)))
    columns = graph("Transpose", graph.cast(graph.columns(inputs, used), np.float32))
    shape = graph("Concat", graph("Shape", inputs, end=1), [len(weights)], axis=0)
    sums = graph(
        "Scan",
        graph("Expand", biases.astype(np.float32), shape),
        graph("Unsqueeze", columns, [2]),
        weights.T[used].astype(np.float32),
        body=body.proto,
        num_scan_inputs=2,
    )
    return graph.cast(sums, np.float64)


def _variables(member: _Member, rounded: bool = False) -> str:
    graph, inputs = member.graph, member.inputs
    columns = member.positions("columns")
    parts = [graph.columns(inputs, columns)] if len(columns) else []
    if activation := member.contents.metadata.get(member.prefix + "activation"):
        layer = member.tensor("weights"), member.tensor("biases")[0]
        if rounded and activation == "linear":
            parts.append(_rounded_sums(graph, inputs, *layer))
        else:
            parts.append(_neurons(graph, inputs, activation, *layer))
    return graph.beside(parts)


def _weigh_variables(member: _Member, coefficients: Array) -> str:
    return member.graph("MatMul", _variables(member), coefficients.T)


def _weigh_layer(member: _Member, coefficients: Array) -> str:
    graph = member.graph
    weights, biases = member.tensor("layer.weights"), member.tensor("layer.biases")[0]
    groups = member.contents.field(member.prefix + "neurons")
    kinds = np.repeat([run["activation"] for run in groups], [run["count"] for run in groups])
    sums = []
    for kind in np.unique(kinds).tolist():
        own = kinds == kind
        features = _neurons(graph, member.inputs, kind, weights[own], biases[own])
        sums.append(graph("MatMul", features, coefficients.T[own]))
    return graph("Sum", *sums)


def _squared_lengths(graph: Graph, points: str, width: int) -> str:
    """In float32, and in the order of the library's `dot`."""
    squares = graph("Mul", points, points)
    whole = width - width % _LANES
    runs = [graph.columns(squares, range(at, at + _LANES)) for at in range(0, whole, _LANES)]
    parts = [reduce(partial(graph, "Add"), runs)] if runs else []
    parts += [graph.columns(squares, range(whole, width))] if whole < width else []
    ones = np.ones((min(whole, _LANES) + width - whole, 1), np.float32)
    return graph("MatMul", graph.beside(parts), ones)


def _weigh_laplace(member: _Member, coefficients: Array) -> str:
    """Near a centre the root magnifies rounding, so the squares are rounded as the library's are.

    That takes one product in float32 of [1, point, squared length], summed from left to right.
    """
    graph, centres = member.graph, member.tensor("centres")
    points = graph.cast(_variables(member, rounded=True), np.float32)
    terms = graph.beside([points, _squared_lengths(graph, points, centres.shape[1])])
    factors = np.c_[(centres**2).sum(axis=1) + _LAPLACE_TIP, -2 * centres, np.ones(len(centres))]
    terms = graph("Pad", terms, [0, 1, 0, 0], np.float32(1))
    squares = graph("MatMul", terms, factors.T.astype(np.float32))
    features = graph("Exp", graph("Neg", graph("Sqrt", graph("Relu", squares))))
    return graph("MatMul", graph.cast(features, np.float64), coefficients.T)


def _weigh_boxes(member: _Member, coefficients: Array) -> str:
    """All trees advance together, one depth at a time. The rows run across the matrices."""
    graph = member.graph
    regions, variables, thresholds, slopes = member.tensor("boxes").T
    regions, variables = regions.astype(np.int64), variables.astype(np.int64)
    roots = np.maximum.accumulate(np.where(regions == 0, np.arange(len(regions)), 0))
    parents = np.where(regions == 0, -1, roots + (regions - 1) // 2)
    across = graph("Transpose", graph.cast(_variables(member), np.float32))
    one, half = np.float32(1), np.float32(0.5)
    sums = []
    level = np.flatnonzero(regions == 0)
    inside: Any = one
    while len(level):
        rises = graph("Sub", graph("Gather", across, variables[level]), _upright(thresholds[level]))
        ramps = graph("Clip", graph("Mul", rises, _upright(slopes[level])), -one, one)
        neurons = graph("Mul", ramps, inside)
        sums.append(graph("MatMul", coefficients[:, level], graph.cast(neurons, np.float64)))
        above, level = level, np.flatnonzero(np.isin(parents, level))
        if len(level):
            sides = [graph(side, inside, neurons) for side in ("Add", "Sub")]
            places = np.searchsorted(above, parents[level]) + len(above) * (regions[level] % 2)
            inside = graph("Mul", graph("Gather", graph("Concat", *sides, axis=0), places), half)
    return graph("Transpose", graph("Sum", *sums))


def _upright(values: Array) -> Any:
    return values.astype(np.float32)[:, None]


def _weigh_stages(member: _Member, coefficients: Array) -> str:
    """Each stage is a decision tree, in which a cut turns a leaf into a branch with two leaves."""
    rest, leaves = np.divmod(member.positions("cuts"), _CUT_BASE)
    variables, bins = np.divmod(rest, _CUT_BASE)
    counts = member.positions("edge_counts")
    edges = member.tensor("edges").ravel()[(np.cumsum(counts) - counts)[variables] + bins]
    cuts = list(zip((leaves % _OPENING).tolist(), variables.tolist(), edges.tolist(), strict=True))
    starts = np.flatnonzero(leaves == _OPENING).tolist()

    nodes: dict[str, list[Any]] = defaultdict(list)
    ends: list[tuple[int, int]] = []  # the tree and the node of each feature
    for tree, (start, stop) in enumerate(zip(starts, [*starts[1:], len(cuts)], strict=True)):
        rows = [("LEAF", 0, 0.0, 0, 0)] * (2 * (stop - start) + 1)
        places = [0]
        for k, (leaf, variable, edge) in enumerate(cuts[start:stop]):
            rows[places[leaf]] = ("BRANCH_LEQ", variable, edge, 2 * k + 1, 2 * k + 2)
            places[leaf] = 2 * k + 1
            places.append(2 * k + 2)
        fields = ("modes", "featureids", "values", "truenodeids", "falsenodeids")
        for field, values in zip(fields, zip(*rows, strict=True), strict=True):
            nodes[f"nodes_{field}"] += values
        nodes["nodes_treeids"] += [tree] * len(rows)
        nodes["nodes_nodeids"] += range(len(rows))
        ends += [(tree, place) for place in places]

    # The operator adds in float32, whose range the targets' units may pass.
    scales = np.maximum(np.abs(coefficients).max(axis=1), np.finfo(np.float64).tiny)
    features, outputs = np.nonzero(coefficients.T)
    trees, places = np.array(ends)[features].T.tolist()
    graph = member.graph
    sums = graph(
        "TreeEnsembleRegressor",
        graph.cast(_variables(member, rounded=True), np.float32),
        n_targets=len(coefficients),
        target_treeids=trees,
        target_nodeids=places,
        target_ids=outputs.tolist(),
        target_weights=(coefficients[outputs, features] / scales[outputs]).tolist(),
        **nodes,
    )
    return graph("Mul", graph.cast(sums, np.float64), scales)


KINDS = {
    "layer": _weigh_layer,
    "variables": _weigh_variables,
    "laplace": _weigh_laplace,
    "boxes": _weigh_boxes,
    "stages": _weigh_stages,
}
"""For each kind of feature map: from its coefficients to rows × outputs."""


def member_kinds(contents: Contents) -> dict[str, str]:
    """The kind of each member, under its prefix."""
    blended = (f"blend.{number}." for number in count())
    prefixes = list(takewhile(lambda prefix: prefix + "map" in contents.metadata, blended))
    return {prefix: contents.metadata[prefix + "map"] for prefix in prefixes or [""]}


def summed(graph: Graph, contents: Contents, inputs: str) -> str:
    """Rows × outputs, before the link."""
    intercepts = contents.tensors["readout.intercepts"]
    shape = graph("Concat", graph("Shape", inputs, end=1), [intercepts.size], axis=0)
    terms = [graph("Expand", intercepts, shape)]
    for prefix, kind in member_kinds(contents).items():
        member = _Member(graph, contents, prefix, inputs)
        if not prefix:
            terms.append(KINDS[kind](member, member.tensor("readout.coefficients")))
            continue
        readout = member.tensor("readout")
        coefficients, (offset, low, high, weight) = readout[:, :-_LIMITS], readout.T[-_LIMITS:]
        sums = KINDS[kind](member, coefficients) if coefficients.any() else 0.0
        terms.append(graph("Mul", graph.clip(graph("Add", sums, offset), low, high), weight))
    return reduce(partial(graph, "Add"), terms)
