"""The classification half of every estimator."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from . import _core
from ._base import Estimator, Lesson, target_names
from ._options import label_text
from ._values import is_missing

Self = TypeVar("Self", bound="Classifier")

ClassWeight = str | Mapping[Any, float] | None

_NEVER = -1e3
"""The score of a class that had no weight."""

_LABEL_TYPES = dict.fromkeys("iuf", _core.LabelType.number) | {"b": _core.LabelType.boolean}


def _find_gaps(labels: NDArray[Any]) -> NDArray[np.bool_]:
    if labels.dtype.kind == "O":
        return np.array([is_missing(label) for label in labels], dtype=bool)
    if labels.dtype.kind != "f":
        return np.zeros(len(labels), dtype=bool)
    if np.isinf(labels).any():
        raise ValueError(
            f"row {np.isinf(labels).argmax()}: the target is infinite; "
            "correct it, or remove the row"
        )
    return np.asarray(np.isnan(labels))


def _distinct(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any] | slice]:
    """Labels, and where each row's is among them. NumPy is slow at sorting many objects."""
    if labels.dtype.kind != "O":
        return labels, slice(None)
    items = labels.tolist()
    places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    where = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    return np.fromiter(places, object, len(places)), where


def _classes_from(labels: list[str], label_type: _core.LabelType) -> NDArray[Any]:
    if label_type == _core.LabelType.boolean:
        return np.array([label.lower() == "true" for label in labels])
    if label_type == _core.LabelType.text:
        return np.array(labels, dtype=object)
    whole = all(label.removeprefix("-").isdigit() for label in labels)
    return np.array([int(label) if whole else float(label) for label in labels])


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    _task = "classification"
    class_weight: ClassWeight
    _places: NDArray[np.intp] | slice = slice(None)
    """Where the model's classes are among `classes_`, which also has those without any weight."""

    def fit(self: Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on an array or a data frame. `y` has a label for each row."""
        self._fit(X, y, sample_weight)
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """A score for each class, or for two classes one score, positive for the second."""
        scores = self._outputs(X)
        if not isinstance(self._places, slice):
            scores = self._widened(
                np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores, _NEVER
            )
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the highest score."""
        return self._decide(self._outputs(X))

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """A column for each of `classes_`, calibrated on the leave-one-out scores."""
        scores = self._outputs(X)
        return self._widened(self._model.probabilities(scores), 0)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows that are classified correctly."""
        accuracy = float(super().score(X, y, sample_weight))
        given, known = set(np.ravel(y).tolist()), set(self.classes_.tolist())
        if len(given) == len(known) == 2 and given != known:
            raise ValueError(
                f"y has the labels {sorted(given)}, but the model's classes are {sorted(known)}; "
                "spell the labels as in training"
            )
        return accuracy

    def _widened(self, columns: NDArray[np.float64], fill: float) -> NDArray[np.float64]:
        if isinstance(self._places, slice):
            return columns
        wide = np.full((len(columns), len(self.classes_)), fill, dtype=np.float64)
        wide[:, self._places] = columns
        return wide

    def _read_targets(
        self, y: Any, sample_weight: Any, classes: ArrayLike | None
    ) -> tuple[_core.Columns, Lesson]:
        labels, where = _distinct(column_or_1d(y, warn=True))
        gaps = _find_gaps(labels)
        self._refuse_gaps(gaps[where], sample_weight)
        present = labels[~gaps]
        if gaps.any() and labels.dtype.kind == "O" and not all(isinstance(x, str) for x in present):
            present = np.array(present.tolist())
        # Distinct labels alone would look like a regression target.
        check_classification_targets(present if isinstance(where, slice) else present.repeat(2))
        codes = np.full(len(labels), -1, dtype=np.int32)
        found, codes[~gaps] = np.unique(present, return_inverse=True)
        listed = self._listed(found, classes)
        if listed is not None:
            codes[~gaps] = np.searchsorted(listed, found)[codes[~gaps]]
            found = listed
        levels = [label_text(label) for label in found]
        label_type = _LABEL_TYPES.get(found.dtype.kind, _core.LabelType.text)
        targets = _core.Columns()
        targets.add_categories("".join(target_names(y)), codes[where], levels, label_type)
        return targets, Lesson(classes=found, declared=listed is not None)

    def _listed(self, found: NDArray[Any], classes: ArrayLike | None) -> NDArray[Any] | None:
        """The classes that the user has listed, now or with an earlier chunk."""
        earlier = self._classes if getattr(self, "_declared", False) else None
        listed = earlier if classes is None else np.unique(classes)
        if listed is None:
            return None
        if earlier is not None and not np.array_equal(listed, earlier):
            raise ValueError(f"`classes` is {listed}, but it was {earlier} with an earlier chunk")
        if strays := set(found.tolist()) - set(listed.tolist()):
            raise ValueError(f"y has the label {strays.pop()!r}, which is not in `classes`")
        return listed

    def _note(self, lesson: Lesson) -> None:
        earlier = getattr(self, "_classes", None)
        self._classes: Any = (
            lesson.classes if earlier is None else np.union1d(earlier, lesson.classes)
        )
        self._declared = lesson.declared
        self.classes_: NDArray[Any] = self._classes

    def _decide(self, outputs: NDArray[np.float64]) -> NDArray[Any]:
        return self.classes_[self._places][self._model.classify(outputs)]

    def _overrides(self, lesson: Lesson) -> dict[str, Any]:
        overrides = super()._overrides(lesson)
        if not isinstance(self.class_weight, Mapping):
            return overrides
        weights = {label_text(label): float(weight) for label, weight in self.class_weight.items()}
        levels = [label_text(label) for label in lesson.classes]
        # A fold may lack a class, so a spare name is a mistake only if a class goes without.
        if weights.keys() >= set(levels):
            overrides["class_weight"] = {level: weights[level] for level in levels}
        return overrides

    def _adopt(self, model: _core.Model) -> None:
        super()._adopt(model)
        info = model.info()
        if not hasattr(self, "_classes"):
            self._classes = _classes_from(
                info["labels"] + info["weightless_labels"], info["label_type"]
            )
            if info["weightless_labels"]:
                self._classes.sort()
        # The labels keep their own type.
        self.classes_ = self._classes
        places = np.array(_core.match_labels(info["labels"], list(map(label_text, self._classes))))
        in_order = np.array_equal(places, np.arange(len(self._classes)))
        self._places = slice(None) if in_order else places
        self.loo_accuracy_: float | None = self.report_["loo_accuracy"]
