"""The tables of data/tables as each contestant takes them, and the score of a fit."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from harness import data_file


@dataclass
class RealTable:
    """Its rows are shuffled, and the first two thirds are for training."""

    name: str
    X: Any
    y: Any
    classes: bool
    texts: list[str]

    @property
    def train(self) -> int:
        return 2 * len(self.y) // 3

    def for_trees(self) -> Any:
        """With each date as its seconds, hour, weekday and day of the year."""
        columns = {}
        for name, column in self.X.items():
            if pd.api.types.is_datetime64_any_dtype(column):
                columns[f"{name} seconds"] = (column - pd.Timestamp(0)).dt.total_seconds()
                for part in ("hour", "weekday", "dayofyear"):
                    columns[f"{name} {part}"] = getattr(column.dt, part)
            else:
                columns[name] = column
        return pd.DataFrame(columns)

    def predict(self, model: Any, X: Any) -> Any:
        return model.predict_proba(X) if self.classes else model.predict(X)

    def error(self, predicted: Any) -> float:
        """The RMSE or the log loss of the test rows."""
        actual = self.y[self.train :]
        if not self.classes:
            return float(np.sqrt(np.mean((predicted - actual) ** 2)))
        known = np.unique(self.y[: self.train])
        chances = (predicted * (actual[:, None] == known)).sum(axis=1)
        return float(-np.log(np.maximum(chances, 1e-6)).mean())


def manifest() -> Any:
    return json.loads(data_file("tables/manifest.json").read_text())


def real_table(name: str, seed: int = 0) -> RealTable:
    facts = manifest()[name]
    X = pd.read_csv(data_file(f"tables/{name}.csv.gz"), low_memory=False)
    X = X.iloc[np.random.default_rng(seed).permutation(len(X))].reset_index(drop=True)
    y = X.pop(facts["target"]).to_numpy()
    for column in X:
        if column in facts["dates"]:
            X[column] = pd.to_datetime(X[column])
        elif column in facts["categorical"] or not pd.api.types.is_numeric_dtype(X[column]):
            X[column] = X[column].astype("category")
    classes = facts["task"] == "classification"
    y = np.unique(y, return_inverse=True)[1] if classes else y.astype(float)
    return RealTable(name, X, y, classes, facts["text"])
