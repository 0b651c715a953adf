import numpy as np
import pandas as pd
import polars as pl
import pytest
from randlearn import ELMRegressor, FitWarning
from reference import problem


@pytest.fixture
def mixed():
    X, y = problem(400)
    colours = np.array(["red", "green", None], dtype=object)[np.arange(400) % 3]
    columns = {"a": X[:, 0], "colour": colours.tolist(), "flag": X[:, 1] > 0, "b": X[:, 3]}
    return columns, y + 3 * (colours == "red") - 2 * columns["flag"]


def test_every_container_gives_the_same_model(mixed):
    columns, y = mixed
    frame = pd.DataFrame(columns)
    model = ELMRegressor(150).fit(frame, y)
    assert model.score(frame, y) > 0.9
    assert model.feature_names_in_.tolist() == list(columns)
    for same in (
        pl.DataFrame(columns),
        frame.astype({"colour": "category"}),
        frame.convert_dtypes(),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
    ):
        np.testing.assert_array_equal(
            ELMRegressor(150).fit(same, y).predict(same), model.predict(frame)
        )
    np.testing.assert_array_equal(model.predict(frame.astype({"flag": int})), model.predict(frame))


def test_memory_layout_does_not_matter():
    X, y = problem()
    X = X.astype(np.float32)
    expected = ELMRegressor(30).fit(X, y).predict(X)
    packed = np.zeros(len(X), dtype=[("pad", "u1"), ("x", "f4", 4)])
    packed["x"] = X
    for same in (
        np.asfortranarray(X),
        X[::-1].copy()[::-1],
        packed["x"],
        X.astype(">f8"),
        X.tolist(),
    ):
        np.testing.assert_array_equal(ELMRegressor(30).fit(same, y).predict(same), expected)


def test_an_unseen_category_lies_among_the_known_ones(mixed):
    columns, y = mixed
    frame = pd.DataFrame(columns)
    model = ELMRegressor(150).fit(frame, y)
    with pytest.warns(UserWarning, match='"colour": 400 of 400 rows .* such as "mauve"'):
        means = [
            model.predict(frame.assign(colour=colour)).mean()
            for colour in ("green", "mauve", "red")
        ]
    assert means == sorted(means)


def test_an_identifier_is_left_out_with_a_warning(mixed):
    columns, y = mixed
    frame = pd.DataFrame(columns)
    with pytest.warns(FitWarning, match='column "id": left out'):
        model = ELMRegressor(30).fit(frame.assign(id=[f"p{i}" for i in range(400)]), y)
    np.testing.assert_array_equal(model.coef_, ELMRegressor(30).fit(frame, y).coef_)


def test_bad_columns_are_named(mixed):
    columns, y = mixed
    frame = pd.DataFrame(columns)
    with pytest.raises(ValueError, match="column 'when'"):
        ELMRegressor().fit(frame.assign(when=pd.Timestamp("2020-01-01")), y)
    frame["b"] = frame["b"].astype(object)
    frame.loc[7, "b"] = "12O0"
    with pytest.raises(ValueError, match="row 7, column \"b\": '12O0' is not a number"):
        ELMRegressor().fit(frame, y)
