import numpy as np
import pandas as pd
import polars as pl
import pytest
from randlearn import ELMClassifier, ELMRegressor, FitWarning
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
        ELMRegressor().fit(pl.DataFrame(columns | {"when": [[1]] * 400}), y)
    frame["b"] = frame["b"].astype(object)
    frame.loc[7, "b"] = "12O0"
    with pytest.raises(ValueError, match=r'row 7, column "b": "12O0" is not a number.* NaN'):
        ELMRegressor().fit(frame, y)


def test_columns_that_cannot_help_are_left_out_with_a_warning(mixed):
    columns, y = mixed
    frame = pd.DataFrame(columns)
    plain = ELMRegressor(30).fit(frame, y)
    for name, values, cause in [
        ("n", np.arange(400), "numbers the rows; to keep it, convert it to floats"),
        ("UserId", np.random.default_rng(0).permutation(9999)[:400], "numbers the rows"),
        ("same", 7.5, "constant"),
        ("note", ["see the note at the top"] * 390 + [f"a b c d e {i}" for i in range(10)], "free"),
    ]:
        with pytest.warns(FitWarning, match=f'"{name}": left out, because .*{cause}'):
            model = ELMRegressor(30).fit(frame.assign(**{name: values}), y)
        np.testing.assert_array_equal(model.coef_, plain.coef_)
    for kept in ({"n": np.arange(400.0)}, {"day": np.arange(400)}):
        assert not np.allclose(ELMRegressor(30).fit(frame.assign(**kept), y).coef_, plain.coef_)


def test_texts_are_typed_as_in_a_file(mixed):
    columns, y = mixed
    frame = pd.DataFrame(columns).assign(b=lambda t: (t.b * 5000).round(2).where(t.index != 3))
    untidy = frame.assign(b=[f"{b:,}" if b == b else "--" for b in frame.b])
    untidy.loc[0, "colour"] = " RED"
    with pytest.warns(FitWarning, match='" RED" is read as "red"'):
        model = ELMRegressor(30).fit(untidy, y)
    expected = ELMRegressor(30).fit(frame, y).predict(frame)
    np.testing.assert_array_equal(model.predict(untidy), expected)


def test_rare_categories_are_treated_as_unseen_ones(mixed):
    columns, y = mixed
    frame = pd.DataFrame(columns)
    frame.loc[[0, 1], "colour"] = ["teal", "plum"]
    model = ELMRegressor(30).fit(frame, y)
    rare, unseen = (frame.copy(), frame.copy())
    unseen.loc[0, "colour"] = "mauve"
    np.testing.assert_array_equal(model.predict(rare), model.predict(unseen))


def test_dates_of_every_type_give_a_trend_and_cycles():
    when = pd.Series(pd.date_range("2020-01-01", periods=2000, freq="17h"))
    y = when.dt.day_of_week // 5 + np.sin(when.dt.day_of_year / 58.13) + np.cos(when.dt.hour / 3.82)
    y += np.arange(2000) / 4000
    frame = pd.DataFrame({"when": when.where(when.index != 9)})
    model = ELMRegressor(300).fit(frame[:1900], y[:1900])
    assert model.score(frame[1900:], y[1900:]) > 0.95
    for same in (
        pl.from_pandas(frame),
        frame.assign(when=frame.when.dt.tz_localize("Asia/Tokyo")),
        frame.assign(when=frame.when.dt.strftime("%a, %d %b %Y %I:%M %p")),
        frame.assign(when=frame.when.dt.strftime("%m/%d/%y %H:%M")),
        frame.astype(object),
    ):
        again = ELMRegressor(300).fit(same[:1900], y[:1900])
        np.testing.assert_array_equal(again.predict(frame), model.predict(same))


@pytest.mark.parametrize("cls", [ELMRegressor, ELMClassifier])
def test_rows_without_a_target_are_counted(mixed, cls):
    columns, y = mixed
    frame, y = pd.DataFrame(columns), pd.Series(y > 0, dtype="Int64").mask(np.arange(400) < 7)
    with pytest.warns(FitWarning, match="7 such rows of 400"):
        model = cls(30).fit(frame, y)
    assert (model.report_["rows"], model.report_["rows_without_target"]) == (393, 7)
    np.testing.assert_allclose(model.coef_, cls(30).fit(frame[7:], y[7:]).coef_, atol=1e-9)
    with pytest.raises(ValueError, match="row 0: the target is missing"):
        cls(30).fit(frame.to_numpy(), y)


def test_an_accent_may_be_stored_apart_from_its_letter():
    joined = pd.DataFrame({"town": ["Zürich", "Genève", "Bern"] * 30, "x": np.arange(90) % 7})
    y = joined.x + 10 * (np.arange(90) % 3)
    apart = joined.assign(town=joined.town.str.normalize("NFD"))
    assert apart.town[0] != joined.town[0]
    model = ELMRegressor(20).fit(joined, y)
    np.testing.assert_array_equal(model.predict(apart), model.predict(joined))
    with pytest.warns(FitWarning, match="is read as"):
        both = ELMRegressor(20).fit(pd.concat([joined[:60], apart[60:]]), y)
    np.testing.assert_array_equal(both.coef_, model.coef_)
