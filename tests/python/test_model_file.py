import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import ELMClassifier, ELMRegressor
from reference import assert_ridge, problem
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from sklearn.base import clone

KEPT = Path(__file__).parents[1] / "models"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"precision": "float32", "alpha": 9.0},
        {"weights": np.eye(4), "biases": np.ones(4)},
        {"activation": "tanh+rbf", "sketch": "srht", "sketch_size": 9, "plasticity": 0.3},
    ],
)
def test_round_trip(tmp_path, options):
    X, y = problem()
    model = ELMRegressor(30, **options).fit(X, np.column_stack([y, X[:, 0] - y]))
    model.save(tmp_path / "model")
    loaded = randlearn.load(tmp_path / "model")
    for same in (
        loaded,
        pickle.loads(pickle.dumps(model)),
        clone(loaded).fit(X, np.column_stack([y, X[:, 0] - y])),
    ):
        np.testing.assert_array_equal(same.predict(X), model.predict(X))
        assert same.report_ == model.report_


@pytest.mark.parametrize(
    "labels", [[2, 10, -1], ["2", "10", "é,\n"], [True, False], [2**60 + 1, 2**60]]
)
def test_labels_keep_their_type(tmp_path, labels):
    X, y = problem()
    y = np.array(labels)[np.digitize(y, [0, 1][: len(labels) - 1])]
    model = ELMClassifier(30, class_weight={labels[0]: 2}).fit(X, y)
    model.save(tmp_path / "model")
    loaded = randlearn.load(tmp_path / "model")
    assert list(map(repr, loaded.predict(X).tolist())) == list(map(repr, model.predict(X).tolist()))
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_the_file_is_ordinary_safetensors(tmp_path):
    X, y = problem()
    model = ELMRegressor(30, n_jobs=1).fit(X, y)
    model.save(tmp_path / "model")
    tensors = load_file(tmp_path / "model")
    np.testing.assert_array_equal(tensors["readout.coefficients"][0], model.coef_)
    with safe_open(tmp_path / "model", "numpy") as file:
        metadata = file.metadata()
    assert metadata["format_version"] == "2"
    assert "n_jobs" not in metadata["options"]
    assert "device" not in metadata["options"]
    save_file(tensors, tmp_path / "again", metadata)
    np.testing.assert_array_equal(randlearn.load(tmp_path / "again").predict(X), model.predict(X))


def test_file_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        randlearn.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="cannot write"):
        ELMRegressor(5).fit(*problem()).save(tmp_path / "absent" / "model")
    (tmp_path / "table").write_text("a,b\n1,2\n3,4\n")
    with pytest.raises(ValueError, match="table: this is not a randlearn model"):
        randlearn.load(tmp_path / "table")


@pytest.mark.parametrize(
    "name", sorted(path.stem for path in KEPT.glob("v*ion.safetensors") if "tree" not in path.name)
)
def test_kept_files_still_predict_the_same(cli, name):
    flags = "--probabilities" if "classification" in name else ""
    printed = cli("predict", KEPT / f"{name}.safetensors", KEPT / "table.csv", flags).stdout
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(printed)), pd.read_csv(KEPT / f"{name}.csv"), atol=1e-4
    )
    assert randlearn.load(KEPT / f"{name}.safetensors").feature_names_in_[0] == "x1"


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("v1-tree-esn-regression", "predict {model} {folder}/trees.txt"),
        ("v1-forecaster", "forecast {model} --horizon 6"),
        ("v1-features", "project {folder}/table.csv --load {model}"),
        ("v1-gaussian", "project {folder}/table.csv --load {model}"),
        ("v1-srht", "project {folder}/table.csv --load {model}"),
    ],
)
def test_other_kept_files_still_give_the_same(cli, name, command):
    model = KEPT / f"{name}.safetensors"
    printed = cli(*(Path(word.format(model=model, folder=KEPT)) for word in command.split())).stdout
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(printed)), pd.read_csv(KEPT / f"{name}.csv"), atol=1e-4
    )
    assert randlearn.load(model).get_params()["random_state"] == 0


def test_kept_unfinished_fits_go_on(cli):
    table = pd.read_csv(KEPT / "table.csv")
    X, y = table.iloc[:, :5], table["y"]
    cli("merge", KEPT / "v1-part.safetensors", "-o merged")
    cli("fit", KEPT / "table.csv", "--plan", KEPT / "v1-plan.safetensors", "-o part")
    cli("merge part -o again")
    for name in ("merged", "again"):
        assert_ridge(randlearn.load(cli.folder / name), X, y.to_numpy())
    model = randlearn.load(KEPT / "v1-resumable.safetensors").partial_fit(X[:9], y[:9])
    assert_ridge(model, pd.concat([X, X[:9]]), np.concatenate([y, y[:9]]))
    reservoir = randlearn.load(KEPT / "v1-resumable-esn.safetensors")
    assert reservoir.partial_fit(X[["x1"]], y).report_["rows"] == 2 * len(y)
