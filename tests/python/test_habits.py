"""The help, rows as dicts, named importances, the summary and progress bars."""

import io
import pickle
import re
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
import randlearn
import sklearn
from randlearn import ELMClassifier, ELMRegressor, ESNRegressor, _core
from randlearn._progress import shows_progress


def flags_in(text):
    """With the default that the help shows."""
    return dict(re.findall(r"^  (?:-\w,)?(--[\w-]+)(?: ?[=\[]([^\s\]]+))?", text, re.MULTILINE))


def test_the_help_is_brief_and_has_examples(cli):
    text = cli("fit --help").stdout
    assert len(flags_in(text)) == 12
    assert "randlearn fit houses.csv --target price" in text
    assert 'did you mean "ensemble"' in cli("fit --help ensemle", status=2).stderr
    assert cli("fit --method esn --help").stdout == cli("fit --help esn").stdout


@pytest.mark.parametrize("method", ["auto", "elm", "op-elm", "esn", "lsm", "convolution"])
def test_the_help_of_a_method_has_its_options_and_its_defaults(cli, method):
    shown = flags_in(cli("fit --help", method).stdout)
    own = _core.defaults(method)
    for name, flag, *_ in _core.options()[1:]:
        assert (flag in shown) == (name in own)
        if isinstance(own.get(name), int | str) and not isinstance(own[name], bool):
            assert shown[flag] == str(own[name])
    assert ("--group" in shown) == (method == "auto")
    assert set(shown) < set(flags_in(cli("fit --help all").stdout))


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": np.arange(200),
            "area": rng.uniform(30, 200, 200),
            "<town>": rng.choice(["Bath", "York", None], 200),
            "sold": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, 200), "D"),
            "new": rng.random(200) < 0.5,
        }
    )
    y = (X.area * 2 + 40 * (X["<town>"] == "Bath") + 9 * X.new).rename("price")
    with pytest.warns(randlearn.FitWarning, match="numbers the rows"):
        return X, y, ELMRegressor(40).fit(X, y)


def test_rows_may_come_as_dicts_and_without_what_the_fit_left_out(table, tmp_path):
    X, _, fitted = table
    fitted.save(tmp_path / "model")
    expected = fitted.predict(X)
    short = X.drop(columns="id")
    records = short.iloc[:, ::-1].assign(extra="x").to_dict("records")
    as_json = [row | {"sold": row["sold"].date().isoformat()} for row in records]
    for model in (fitted, randlearn.load(tmp_path / "model")):
        for rows in (short, pl.from_pandas(short), records, as_json, X.to_dict("list"), dict(X)):
            np.testing.assert_allclose(model.predict(rows), expected, rtol=1e-6)
        np.testing.assert_allclose(model.predict(as_json[5]), expected[5:6], rtol=1e-5)
    gap = fitted.predict(records[0] | {"area": None})
    np.testing.assert_allclose(gap, fitted.predict(X[:1].assign(area=np.nan)))


def test_a_dict_that_does_not_fit_is_refused(table):
    X, y, model = table
    row = X.iloc[0].to_dict()
    short = {name: value for name, value in row.items() if name != "area"}
    for rows, message in [
        (short | {"aera": 1}, "the dict has no 'area'.*is 'aera' misspelt"),
        ([row, short], "row 1 has no 'area'.*give None"),
        ([row, [1]], "row 1 is a list"),
        ([row | {"area": [1]}], "row 0, column 'area'"),
        (row | {"area": [1, 2]}, "'area' has 2 rows, but '<town>' has one value"),
        (row | {"area": "big"}, '"big" is not a number'),
        (X[:0].to_dict("list"), "no rows"),
        (X.drop(columns="area"), "area"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(rows)
    with pytest.raises(ValueError, match="without names"):
        ELMRegressor(5).fit(X[["area"]].to_numpy(), y).predict({"area": 1})


def test_importances_have_names_and_are_an_array(table):
    X, _, model = table
    found = model.importances(X)
    assert found.names == tuple(X.columns)
    assert list(found.to_dict())[:2] == ["area", "<town>"]
    assert (found["area"], found["id"]) == (found[1], 0)
    assert repr(found).startswith("area  ")
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()
    assert isinstance(found, np.ndarray)
    assert (found.argmax(), found.sum()) == (1, pytest.approx(1))
    assert type(found.sum()) is np.float64
    assert type(found * 2) is type(found[::-1]) is np.ndarray
    assert pd.Series(found, X.columns).idxmax() == "area"
    assert pd.DataFrame({"share": found}).sort_values("share").index[-1] == 1
    assert "area" not in repr(np.sort(found))
    np.testing.assert_allclose(found, found.tolist())


def test_a_notebook_shows_a_summary(table):
    X, y, model = table
    for page in (model._repr_html_(), model._repr_mimebundle_()["text/html"]):
        rows = dict(re.findall(r"<th [^>]*>([^<]*)</th><td [^>]*>([^<]*)</td>", page)[:9])
        assert rows["Task"] == "regression of price"
        assert (rows["Inputs"], rows["Left out"]) == ("area, &lt;town&gt;, sold, new", "id")
        assert float(rows["With no model"].split()[0]) == pytest.approx(y.std(), rel=0.02)
    assert "% correct" in ELMClassifier(9).fit(X[["area"]], y > 200)._repr_html_()
    steps = np.random.default_rng(0).random((200, 1))
    assert "On held-out rows" in ESNRegressor(20).fit(steps, np.roll(steps, 1))._repr_html_()
    assert "Training rows" not in ELMRegressor()._repr_html_()
    with sklearn.config_context(display="text"):
        assert not hasattr(model, "_repr_html_")
        assert list(model._repr_mimebundle_()) == ["text/plain"]


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def test_who_sees_a_bar(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    assert [shows_progress(verbose) for verbose in (None, True, False)] == [False, True, False]
    monkeypatch.setattr(sys, "stderr", Notebook())
    assert [shows_progress(verbose) for verbose in (None, True, False)] == [True, True, False]
    in_worker = []
    worker = threading.Thread(target=lambda: in_worker.append(shows_progress(None)))
    worker.start()
    worker.join()
    assert in_worker == [False]


def test_long_work_draws_a_bar_in_a_notebook_and_erases_it(monkeypatch, tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n" + "".join(f"{x / 2},{x * x}\n" for x in range(50)))
    monkeypatch.setattr(sys, "stderr", Notebook())
    # The work is long because its rows are late.
    late = ["sh", "-c", "sleep 1; cat rows.csv"]
    with subprocess.Popen(late, cwd=tmp_path, stdout=subprocess.PIPE) as rows:
        randlearn.fit_files(f"/dev/fd/{rows.stdout.fileno()}", "y", method="elm", n_neurons=5)
    assert re.fullmatch(r"(\r\w[^\r]*\[[# ]{20}\] +\d+%[^\r]*)+\r +\r", sys.stderr.getvalue())
