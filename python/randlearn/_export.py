"""`to_onnx`, and the command `randlearn export`. Only a call needs the package onnx."""

import argparse
import os
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from . import _core
from ._load import load

if TYPE_CHECKING:
    import onnx


def to_onnx(model: Any) -> "onnx.ModelProto":
    """A fitted regressor or classifier of tables as an ONNX graph of standard operators.

    The graph has an input for each column that the model uses, with a value for each row: float64
    for a number or the seconds of a date, with NaN for a gap, and a string for a category. Its
    outputs are `prediction`, or `label` and `probabilities`. See docs/deploy.md.
    """
    if find_spec("onnx") is None:
        raise ImportError(
            "an export needs the package onnx; install it with pip install 'randlearn[onnx]'"
        )
    from ._onnx_model import onnx_model

    return onnx_model(model)


def _export(source: str, output: str) -> None:
    model = load(source)
    try:
        graph = to_onnx(model).SerializeToString()
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    _core.write_export(os.fsencode(output), graph, os.fsencode(source))


def main(arguments: list[str]) -> int:
    """Takes the words after `export`, and returns the exit status."""
    parser = argparse.ArgumentParser(
        prog="randlearn export",
        description="Write a model as an ONNX graph, which has an input for each raw column.",
        epilog="example: randlearn export model.safetensors -o model.onnx",
    )
    parser.add_argument("model", metavar="MODEL", help="a file that `randlearn fit` wrote")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the ONNX file")
    given = parser.parse_args(arguments)
    try:
        _export(given.model, given.output)
    except (ImportError, OSError, ValueError) as error:
        print(f"error: {getattr(error, 'strerror', None) or error}", file=sys.stderr)
        return 1
    return 0
