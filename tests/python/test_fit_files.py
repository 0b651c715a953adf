"""The command's fit and its report, from Python."""

import os
import re
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
import randlearn
from reference import problem


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = problem(900)
    table = pd.DataFrame(X).add_prefix("x").assign(kind=np.where(y > 0, "<b>", "c"), y=y)
    table.to_csv("all.csv", index=False)
    for i in range(3):
        table[300 * i : 300 * (i + 1)].to_csv(f"{i}.csv", index=False, sep=";", decimal=",")
    return table


SHARDS = ["0.csv", "1.csv", "2.csv"]
SUMMED = {"method": "elm", "n_neurons": 30, "sample_rows": 200}


@pytest.mark.parametrize(
    ("paths", "keywords", "flags", "estimator"),
    [
        ("all.csv", {"target": "y"}, "--target y", "AutoRegressor"),
        (
            SHARDS,
            {"target": 5, "ignore": ["y", "x0"], "decimal": "comma", "header": True, **SUMMED},
            "--target 5 --ignore y,x0 --decimal , --method elm --neurons 30 --sample-rows 200",
            "ELMClassifier",
        ),
        (
            ["all.csv"],
            {"target": ["y", "x1"], "multiply": {"x2": 0.5}, "method": "op-elm", "n_neurons": 20},
            "--target y,x1 --multiply x2=0.5 --method op-elm --neurons 20",
            "PrunedELMRegressor",
        ),
    ],
)
def test_the_model_is_the_commands(cli, frame, paths, keywords, flags, estimator):
    cli("fit", *([paths] if isinstance(paths, str) else paths), flags, "-o theirs")
    model = randlearn.fit_files(paths, output=cli.folder / "ours", **keywords)
    assert (cli.folder / "ours").read_bytes() == (cli.folder / "theirs").read_bytes()
    loaded = randlearn.load("theirs")
    assert type(model) is type(loaded) is getattr(randlearn, estimator)
    X = frame[model.feature_names_in_]
    np.testing.assert_array_equal(model.predict(X), loaded.predict(X))


@pytest.mark.usefixtures("frame")
@pytest.mark.parametrize("by_command", [False, True])
def test_a_fit_that_met_a_bad_row_resumes(cli, by_command):
    whole = randlearn.fit_files(SHARDS, "y", ignore="kind", **SUMMED)
    whole.save("whole")
    good = (cli.folder / "2.csv").read_text()
    (cli.folder / "2.csv").write_text(good + "oops;1;1;1;c;1\n")
    with pytest.raises(ValueError, match=r"2.csv, line 302.*list it in `missing`"):
        randlearn.fit_files(SHARDS, "y", ignore="kind", output="model", **SUMMED)
    assert not (cli.folder / "model").exists()
    (cli.folder / "2.csv").write_text(good)
    with pytest.raises(ValueError, match=r"another command.*drop `resume`"):
        randlearn.fit_files(SHARDS, "y", output="model", resume=True, **SUMMED)
    if by_command:
        flags = "--target y --ignore kind --method elm --neurons 30 --sample-rows 200"
        assert "afresh" not in cli("fit", *SHARDS, flags, "-o model --resume").stderr
    else:
        randlearn.fit_files(SHARDS, "y", ignore="kind", output="model", resume=True, **SUMMED)
    assert (cli.folder / "model").read_bytes() == (cli.folder / "whole").read_bytes()
    assert not (cli.folder / "model.checkpoint").exists()


@pytest.mark.filterwarnings("ignore:.*given twice")  # which the interrupt may come after
def test_a_fit_resumes_after_ctrl_c(cli):
    cli("generate friedman --rows 90000 -o data.csv")
    checkpoint = cli.folder / "checkpoint"

    def fit(**more):
        return randlearn.fit_files(
            [cli.folder / "data.csv"] * 3, "y", method="elm", n_neurons=300, **more
        )

    def interrupt():
        deadline = time.monotonic() + 60
        while not checkpoint.exists() and time.monotonic() < deadline:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.warns(randlearn.FitWarning, match="given twice"):
        whole = fit()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint=checkpoint, checkpoint_seconds=0)
    thread.join()
    assert checkpoint.exists()
    with pytest.warns(randlearn.FitWarning, match="given twice"):
        resumed = fit(checkpoint=checkpoint, resume=True)
    np.testing.assert_array_equal(resumed.coef_, whole.coef_)
    assert not checkpoint.exists()


@pytest.mark.usefixtures("frame")
@pytest.mark.parametrize(
    ("paths", "keywords", "error", "message"),
    [
        ([], {}, ValueError, "there is no data file"),
        ("absent.csv", {}, FileNotFoundError, "absent.csv"),
        ("all.csv", {"target": None}, ValueError, "`target` is required"),
        ("all.csv", {"target": "yy"}, ValueError, 'did you mean "y"'),
        ("all.csv", {"n_nerons": 5}, ValueError, "n_neurons"),
        ("all.csv", {"method": "gaussian"}, ValueError, "`method` must be"),
        ("all.csv", {"delimiter": ";;"}, ValueError, "`delimiter` must be one character"),
        ("all.csv", {"skip": [1, 2]}, ValueError, "`skip` takes one value"),
        ("all.csv", {"output": "all.csv"}, ValueError, "would replace this input"),
        ("all.csv", {"output": "absent/model"}, FileNotFoundError, "cannot write"),
        ("all.csv", {"output": None, "resume": True}, ValueError, "`resume` needs"),
    ],
)
def test_bad_arguments_leave_no_file(tmp_path, paths, keywords, error, message):
    with pytest.raises(error, match=message):
        randlearn.fit_files(paths, **{"target": "y", "output": "model", **keywords})
    assert sorted(path.name for path in tmp_path.iterdir()) == [*SHARDS, "all.csv"]


@pytest.mark.parametrize(
    ("target", "chart"), [("y", "Predicted against actual"), ("kind", "Confusion matrix")]
)
def test_the_report_shows_left_out_and_given_rows(cli, frame, target, chart):
    def headings():
        return re.findall("<h2>(.*?)</h2>", (cli.folder / "page").read_text())

    X, y = frame.drop(columns=["y", "kind"]), frame[target]
    cls = randlearn.AutoRegressor if target == "y" else randlearn.AutoClassifier
    model = cls().fit(X[:600], y[:600])
    model.report("page", X)
    left_out, given = (
        [f"Measures of the {rows} rows"] * (target != "y") for rows in ("left-out", "given")
    )
    assert headings() == [*left_out, chart, "Importances", "Effects", "Error against time"]
    model.save("model")
    randlearn.load("model").report(cli.folder / "page", X[600:], y[600:])
    assert headings() == [*left_out, "The given rows", *given, chart, "Importances", "Effects"]
    predicted = model.predict(X[600:])
    if target == "y":
        figure = f"{np.sqrt(np.mean((predicted - y[600:]) ** 2)):.3g}"
    else:
        figure = f"{100 * np.mean(predicted != y[600:]):.4g}%"
    page = (cli.folder / "page").read_text()
    assert re.search(f"On these 300 rows the model has [a-z ]*<b>{figure}</b>", page)
    with pytest.raises(ValueError, match="300 rows, but the targets have 5"):
        model.report("page", X[600:], y[:5])
    assert (cli.folder / "page").read_text() == page


def test_a_reservoir_has_no_report(tmp_path):
    X, y = problem()
    with pytest.raises(ValueError, match="for models of tables"):
        randlearn.ESNRegressor(10).fit(X, y).report(tmp_path / "page", X, y)


def test_a_frame_has_the_gaps_that_the_fit_was_told_of(frame):
    rows = np.arange(len(frame))
    empty = frame.assign(x0=frame.x0.mask(rows % 7 == 0), kind=frame.kind.mask(rows % 5 == 0))
    coded = empty.fillna({"x0": -1, "kind": "Unknown"})
    coded.to_csv("coded.csv", index=False)
    model = randlearn.fit_files("coded.csv", target="y", method="elm", missing=["-1", "unknown"])
    np.testing.assert_array_equal(*(model.predict(X.drop(columns="y")) for X in (coded, empty)))


def test_series_have_the_gaps_that_the_fit_was_told_of(tmp_path):
    rng = np.random.default_rng(0)
    coded = rng.normal(size=(40, 30)).round(3)
    coded[::3, 7] = -999
    frame = pd.DataFrame(coded).add_prefix("t").assign(y=coded[:, 20] > 0)
    frame.to_csv(tmp_path / "coded.csv", index=False)
    model = randlearn.fit_files(
        tmp_path / "coded.csv", target="y", method="convolution", wide=True, missing=["-999"]
    )
    empty = np.where(coded == -999, np.nan, coded)
    np.testing.assert_array_equal(*(model.decision_function(X) for X in (coded, empty)))


def test_warnings_point_at_the_callers_line():
    X = pd.DataFrame({"x": np.arange(200) % 17, "kind": ["a", "b"] * 100})
    y = X.x + (X.kind == "a")
    with pytest.warns(randlearn.FitWarning) as in_fit:
        model = randlearn.ELMRegressor(20).fit(X.assign(kind=["a", "b", "A", "b"] * 50), y)
    with pytest.warns(randlearn.FitWarning) as in_score:
        model.score(X.assign(kind="c"), y)
    assert {warning.filename for warning in [*in_fit, *in_score]} == {__file__}


def test_a_page_names_a_target_that_has_no_name(tmp_path):
    X, y = problem()
    counts = np.abs(np.asarray(y)).round()
    randlearn.ELMRegressor(20, loss="poisson").fit(X, counts).report(tmp_path / "page", X, counts)
    page = (tmp_path / "page").read_text()
    assert "Regression of <b>the target</b>" in page
    assert ">Target</text>" in page
