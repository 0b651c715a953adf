from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

version: str

class LabelType(Enum):
    text = 0
    number = 1
    boolean = 2

class Info(TypedDict):
    task: str
    inputs: list[tuple[str, list[str] | None]]
    labels: list[str]
    label_type: LabelType
    options: dict[str, Any]
    report: dict[str, Any]

class Columns:
    def add_numbers(self, array: NDArray[np.floating[Any]], names: Sequence[str]) -> None: ...
    def add_categories(
        self, name: str, codes: NDArray[np.int32], levels: Sequence[str], type: LabelType, /
    ) -> None: ...

class Model:
    @staticmethod
    def load(path: bytes, /) -> Model: ...
    def save(self, path: bytes, /) -> None: ...
    def info(self) -> Info: ...
    def coefficients(self) -> NDArray[np.float64]: ...
    def intercepts(self) -> list[float]: ...
    def predict(self, inputs: Columns, options: Mapping[str, Any], /) -> NDArray[np.float64]: ...
    def features(self, inputs: Columns, options: Mapping[str, Any], /) -> NDArray[np.float64]: ...
    def classify(self, scores: NDArray[np.float64], /) -> list[int]: ...
    def probabilities(self, scores: NDArray[np.float64], /) -> NDArray[np.float64]: ...

def fit(
    inputs: Columns,
    targets: Columns,
    weights: Columns,
    options: Mapping[str, Any],
    verbose: bool,
    /,
) -> Model: ...
def options() -> list[tuple[str, str, Any, str, str]]: ...
def defaults(method: str, /) -> dict[str, Any]: ...
def nnls(columns: NDArray[np.float64], /) -> list[float]: ...
