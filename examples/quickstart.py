"""Reads handwritten digits, and shows that the leave-one-out estimate foretells the test score."""

import tempfile
from pathlib import Path

import randlearn
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

X_train, X_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
model = randlearn.ELMClassifier().fit(X_train, y_train)
print(f"leave-one-out accuracy {model.loo_accuracy_:.3f}, at alpha {model.alpha_:.3g}")

with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder) / "digits.safetensors")
    loaded = randlearn.load(Path(folder) / "digits.safetensors")
print(f"test accuracy          {loaded.score(X_test, y_test):.3f}")
