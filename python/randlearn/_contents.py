"""What a model's file holds, by the names of docs/model-file.md."""

import json
from typing import Any

from . import _core


class Contents:
    def __init__(self, model: _core.Model) -> None:
        self.model = model
        self.metadata, self.tensors = _core.model_contents(model)
        self.info = self.field("info")
        self.encoder = self.field("encoder")
        self.columns: list[dict[str, Any]] = self.encoder["columns"]

    def field(self, key: str) -> Any:
        return json.loads(self.metadata[key])
