import io

import numpy as np
import pandas as pd
import pytest
import randlearn
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from randlearn import ELMRegressor, FitWarning, RandomFeatures, RandomProjection
from reference import problem
from scipy.linalg import hadamard
from scipy.spatial.distance import pdist

KINDS = ["gaussian", "achlioptas", "very-sparse", "sparse-sign", "fjlt", "srht"]


def rows(count, width):
    return np.random.default_rng(0).normal(size=(count, width))


@settings(max_examples=150)
@given(
    st.sampled_from(KINDS),
    st.integers(1, 40),
    st.integers(1, 150),
    st.floats(0, 1),
    st.sampled_from([np.float32, np.float64]),
)
def test_dense_and_sparse_rows_get_one_linear_map(kind, count, width, share, dtype):
    X = np.where(rows(count, width) > 0.5, rows(count, width), 0).astype(dtype)
    model = RandomProjection(max(1, int(share * width)), method=kind).fit(X)
    expected = X.astype(float) @ model.components_.T
    for form in (X, np.asfortranarray(X), scipy.sparse.csr_array(X)):
        projected = model.transform(form)
        assert projected.dtype == dtype
        np.testing.assert_allclose(projected, expected, atol=2e3 * np.finfo(dtype).eps)


@pytest.mark.parametrize("kind", KINDS)
def test_epsilon_holds_and_the_distortion_is_measured(kind):
    X = rows(100, 3000)
    model = RandomProjection(epsilon=0.4, method=kind).fit(X)
    changes = pdist(model.transform(X), "sqeuclidean") / pdist(X, "sqeuclidean") - 1
    assert model.n_components_ == np.ceil(4 * np.log(100) / (0.4**2 / 2 - 0.4**3 / 3))
    assert model.distortion_ == pytest.approx(np.abs(changes).max())
    assert model.report_["rms_distortion"] == pytest.approx(np.sqrt(np.mean(changes**2)))
    assert model.distortion_ < 0.4
    assert abs(changes.mean()) < 0.02


def test_the_entries_follow_their_definitions():
    maps = {
        kind: RandomProjection(64, method=kind).fit(rows(9, 1024)).components_ for kind in KINDS
    }
    for kind, density in [("achlioptas", 1 / 3), ("very-sparse", 1 / 32), ("sparse-sign", 1 / 8)]:
        assert np.mean(maps[kind] != 0) == pytest.approx(density, rel=0.06)
        np.testing.assert_allclose(np.abs(maps[kind][maps[kind] != 0]), (64 * density) ** -0.5)
    # The signs cancel in the product of two rows, which is a Hadamard row again.
    products = 64 * maps["srht"] * maps["srht"][0] @ hadamard(1024)
    assert len(set(products.argmax(axis=1))) == 64
    np.testing.assert_allclose(products.max(axis=1), 1024)


def test_a_missed_epsilon_is_a_warning():
    with pytest.warns(FitWarning, match="`epsilon` is 0.5, but a squared distance changed"):
        RandomProjection(epsilon=0.5, method="very-sparse").fit(np.eye(50, 100_000))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 501}, "is 501, but there are only 500 columns"),
        ({"epsilon": 0.1}, "needs 3948 dimensions for 100 rows, but .* 500 columns; raise it to"),
        ({"epsilon": 0.5, "n_components": 5}, "give just one"),
        ({"method": "elm"}, "makes a model, not a projection"),
    ],
)
def test_impossible_requests(options, message):
    with pytest.raises(ValueError, match=message):
        RandomProjection(**options).fit(rows(100, 500))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_bad_values_are_refused_with_their_place(kind, form):
    X = rows(20, 300)
    model = RandomProjection(2, method=kind).fit(X)
    X[13, 7] = np.nan
    for step in (model.transform, model.fit):
        with pytest.raises(ValueError, match="row 13, column 7: the value is missing"):
            step(form(X))


@pytest.mark.parametrize("kind", [*KINDS, "svd"])
def test_the_command_and_python_share_a_map(cli, kind):
    frame = pd.DataFrame(rows(30, 20)).add_prefix("c")
    frame.assign(name="x").to_csv(cli.folder / "data.csv", index=False)
    done = cli(f"project data.csv --dim 5 --method {kind} --ignore name --save map")
    printed = pd.read_csv(io.StringIO(done.stdout))
    model = RandomProjection(5, method=kind).fit(frame)
    np.testing.assert_allclose(printed, model.transform(frame), atol=1e-12)
    np.testing.assert_allclose(printed, randlearn.load(cli.folder / "map").transform(frame))
    assert "max_distortion" in done.stderr
    again = cli("project - --load map", input=frame.iloc[:, ::-1].to_csv(index=False))
    assert again.stdout == done.stdout
    assert cli.json("inspect map")["max_distortion"] == pytest.approx(model.distortion_)
    assert "projection" in cli("predict map data.csv", status=1).stderr


def test_random_features_are_the_hidden_layer(cli):
    X, y = problem()
    frame = pd.DataFrame(X).add_prefix("c").assign(kind=np.where(y > 0, "a", "b"))
    options = {"n_neurons": 30, "activation": "tanh+rbf", "plasticity": 0.3}
    features = RandomFeatures(**options).fit_transform(frame)
    np.testing.assert_allclose(features, ELMRegressor(**options).fit(frame, y).features(frame))
    frame.to_csv(cli.folder / "data.csv", index=False)
    flags = "--method features --dim 30 --activation tanh+rbf --plasticity 0.3 --save map -o out"
    cli("project data.csv", flags)
    np.testing.assert_allclose(pd.read_csv(cli.folder / "out"), features, atol=1e-12)
    np.testing.assert_array_equal(randlearn.load(cli.folder / "map").transform(frame), features)
    assert "--ignore kind" in cli("project data.csv --dim 2", status=1).stderr
