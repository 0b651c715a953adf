"""Collects the nodes of an ONNX graph."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Array = NDArray[np.float64]
Operand = str | float | NDArray[Any] | np.generic | list[int]
"""The name of a value, or else a constant."""

ROWS = "rows"
"""The dimension whose length is free."""

_ML = "ai.onnx.ml"
_ML_OPERATORS = ("LabelEncoder", "TreeEnsembleRegressor")
_OPSETS = {"": 17, _ML: 3}


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def described(
    name: str, dtype: DTypeLike, shape: Sequence[int | str], doc: str = ""
) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, _element_type(dtype), shape, doc)


class Graph:
    """A call adds a node, and returns the name of its first result."""

    def __init__(self, reserved: Iterable[str]) -> None:
        """The `reserved` names are the columns', which no other value may take."""
        self.proto = onnx.GraphProto(name="randlearn")
        self._taken = set(reserved)
        self._numbers = count()

    def fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def inner(self) -> "Graph":
        """An empty graph for the body of a loop, whose names differ from those of this one."""
        body = Graph(())
        body._taken, body._numbers = self._taken, self._numbers
        return body

    def __call__(self, operator: str, *operands: Operand, **settings: Any) -> str:
        inputs = [self._named(operand) for operand in operands]
        results = 2 if operator == "TopK" else 1
        names = [self.fresh(f"{operator}.{next(self._numbers)}") for _ in range(results)]
        domain = _ML if operator in _ML_OPERATORS else ""
        node = helper.make_node(operator, inputs, names, names[0], domain=domain, **settings)
        self.proto.node.append(node)
        return names[0]

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = self.fresh(f"constant.{next(self._numbers)}")
        self.proto.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self("Cast", value, to=_element_type(dtype))

    def clip(self, value: str, low: Operand, high: Operand) -> str:
        """Unlike the operator of that name, it takes bounds for each column."""
        return self("Min", self("Max", value, low), high)

    def columns(self, matrix: str, positions: Any) -> str:
        return self("Gather", matrix, np.asarray(positions, np.int64), axis=1)

    def beside(self, matrices: Sequence[str]) -> str:
        return matrices[0] if len(matrices) == 1 else self("Concat", *matrices, axis=1)

    def add_input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str], doc: str) -> str:
        self.proto.input.append(described(name, dtype, shape, doc))
        return name

    def add_output(
        self, name: str, value: str, dtype: DTypeLike, shape: Sequence[int | str], doc: str
    ) -> None:
        name = self.fresh(name)
        self.proto.node.append(helper.make_node("Identity", [value], [name], name))
        self.proto.output.append(described(name, dtype, shape, doc))

    def model(self, **fields: Any) -> onnx.ModelProto:
        domains = sorted({node.domain for node in self.proto.node})
        opsets = [helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains]
        oldest = helper.find_min_ir_version_for(opsets)
        return helper.make_model(self.proto, opset_imports=opsets, ir_version=oldest, **fields)
