import contextlib
import io
import os
import pty
import resource
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import ELMClassifier, ELMRegressor
from reference import problem
from sklearn import metrics

FIT = "fit data.csv --method elm --neurons 40 -o model"


@pytest.fixture
def frame(tmp_path):
    X, y = problem()
    table = pd.DataFrame(
        {"a": X[:, 0], "kind": np.where(X[:, 1] > 0, "p", "q, r"), "b": X[:, 3], "y": y}
    )
    table.loc[3, "a"] = np.nan
    table.to_csv(tmp_path / "data.csv", index=False)
    return table


def read(done):
    return pd.read_csv(io.StringIO(done.stdout))


def errors_in(report):
    """Without their companions, which test_honesty.py checks."""
    others = ("standard_error", "baseline_rmse", "baseline_accuracy", "weighted", "warnings")
    return {name: value for name, value in report.items() if name not in others}


def test_regression_agrees_with_python_and_with_scikit_learn(cli, frame):
    report = cli.json(FIT, "--target y")
    model = ELMRegressor(40).fit(frame.drop(columns="y"), frame["y"])
    assert (report["rows"], report["task"], report["method"]) == (200, "regression", "elm")
    assert (report["alpha"], report["loo_error"]) == (model.alpha_, model.loo_error_)
    assert report["fit_seconds"] > 0
    predicted = read(cli("predict model data.csv"))["y"]
    np.testing.assert_array_equal(predicted, model.predict(frame.drop(columns="y")))
    np.testing.assert_array_equal(
        predicted, randlearn.load(cli.folder / "model").predict(frame.drop(columns="y"))
    )
    square = metrics.mean_squared_error(frame["y"], predicted)
    assert errors_in(cli.json("evaluate model data.csv")) == pytest.approx(
        {
            "rows": 200,
            "mse": square,
            "rmse": square**0.5,
            "mae": metrics.mean_absolute_error(frame["y"], predicted),
            "r2": metrics.r2_score(frame["y"], predicted),
        }
    )
    assert cli.json("inspect model")["alpha"] == report["alpha"]


def test_classification_with_a_model_from_python(cli, frame):
    X, labels = frame.drop(columns="y"), (frame["y"] > 0).map({True: "up", False: 'do"wn'})
    frame.assign(y=labels).to_csv(cli.folder / "data.csv", index=False)
    model = ELMClassifier(40).fit(X, labels)
    model.save(cli.folder / "model")
    printed = read(cli("predict model data.csv --probabilities"))
    assert printed.columns.tolist() == ["y", 'p_do"wn', "p_up"]
    np.testing.assert_array_equal(printed["y"], model.predict(X))
    loss = metrics.log_loss(labels, model.predict_proba(X))
    ranked = labels == "up", model.predict_proba(X)[:, 1]
    assert errors_in(cli.json("evaluate model data.csv")) == pytest.approx(
        {
            "rows": 200,
            "accuracy": model.score(X, labels),
            "log_loss": loss,
            "auc": metrics.roc_auc_score(*ranked),
            "average_precision": metrics.average_precision_score(*ranked),
        }
    )


def test_a_model_fitted_on_an_array_takes_columns_by_position(cli):
    X, y = problem()
    model = ELMRegressor(20).fit(X, y)
    model.save(cli.folder / "model")
    table = pd.DataFrame(X, columns=list("pqrs"))
    np.testing.assert_array_equal(
        read(cli("predict model -", input=table.to_csv(index=False)))["prediction"],
        model.predict(X),
    )
    table.assign(t=y).to_csv(cli.folder / "data.csv", index=False)
    assert cli.json("evaluate model data.csv")["r2"] == pytest.approx(model.score(X, y))


def test_the_task_follows_the_target(cli, frame):
    frame.assign(two=(frame["y"] > 0) * 5, three=np.digitize(frame["y"], [0, 1])).to_csv(
        cli.folder / "data.csv", index=False
    )
    for flags, task in [
        ("kind", "classification"),
        ("two", "classification"),
        ("6", "regression"),
        ("two --task regression", "regression"),
        ("three --task classification", "classification"),
    ]:
        assert cli.json(FIT, "--target", flags)["task"] == task
    assert set(read(cli("predict model data.csv"))["three"]) == {0, 1, 2}


def test_several_targets_weights_and_own_neurons(cli, frame):
    frame.assign(w=np.arange(200) % 2).to_csv(cli.folder / "data.csv", index=False)
    (cli.folder / "w.csv").write_text("1,-1,0.5\n0,1,1\n")
    report = cli.json(FIT, "--target b,y --sample-weight w --ignore a --weights w.csv --alpha 1")
    assert (report["rows"], report["neurons"]) == (100, 3)
    cli("predict model data.csv -o out.csv")
    assert pd.read_csv(cli.folder / "out.csv").columns.tolist() == ["b", "y"]
    assert cli.json("evaluate model data.csv --target 3,4") == cli.json("evaluate model data.csv")


def test_inspect_describes_a_table(cli, frame):
    report = cli.json("inspect data.csv")
    assert report["rows"] == len(frame)
    assert [(c["name"], c["type"], c["missing"]) for c in report["columns"]] == [
        ("a", "number", 1),
        ("kind", "category", 0),
        ("b", "number", 0),
        ("y", "number", 0),
    ]


def test_generate_follows_friedmans_formula(cli):
    table = read(cli("generate friedman --rows 30000 --noise 0 --seed 3"))
    x = table.to_numpy().T
    assert table.shape == (30000, 11)
    assert not table.duplicated().any()
    np.testing.assert_allclose(
        x[10], 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    )


def test_info_honours_omp_num_threads(cli):
    assert cli.json("info")["version"] == randlearn.__version__
    assert '"threads":1' in cli("info --json", env=os.environ | {"OMP_NUM_THREADS": "1"}).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{FIT} --target yy", 'there is no column "yy"; did you mean "y"?'),
        (f"{FIT} --target 9", "positions run from 1 to 4"),
        (f"{FIT} --target y --nerons 5", 'unknown option "--nerons"; did you mean "--neurons"?'),
        (f"{FIT} --target y --sketch fast", "--sketch must be"),
        ("fit data.csv --target y --neurons 5 -o model", "--neurons"),
        ("fit data.csv --target y --method elm -o data.csv", "would replace this input"),
        ("fitt", 'did you mean "fit"?'),
        ("generate friedman --rows -1", "--rows must be"),
    ],
)
@pytest.mark.usefixtures("frame")
def test_bad_usage(cli, arguments, message):
    done = cli(arguments, status=2)
    assert message in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "data.csv: the file is empty"),
        ("a,y\n1,2\n3\n", "data.csv, line 3: the row has 1 cell"),
        ("a,y\n1,2\n3,inf\n4,5\n", 'data.csv, line 3, column "y": the target is infinite'),
        (
            "a,y\n1,2\n1O,3\n4,5\n",
            'line 3, column "a": "1O" is not a number; correct it, or list it in --missing',
        ),
    ],
)
def test_bad_data_leaves_the_old_model(cli, text, message):
    (cli.folder / "data.csv").write_text(text)
    (cli.folder / "model").write_text("old")
    assert message in cli(FIT, "--target y", status=1).stderr
    assert (cli.folder / "model").read_text() == "old"


@pytest.mark.usefixtures("frame")
def test_a_failed_save_leaves_the_old_model(cli):
    cli(FIT, "--target y")
    old = (cli.folder / "model").read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    assert "model: cannot write" in cli(FIT, "--target b", status=1, preexec_fn=limit).stderr
    assert (cli.folder / "model").read_bytes() == old
    (cli.folder / "model").write_bytes(old[:-9])
    for command in ("predict model data.csv", "inspect model"):
        assert "model: the file is truncated" in cli(command, status=1).stderr


def test_a_closed_pipe_ends_the_command_quietly(cli):
    with subprocess.Popen(
        [*cli.start, "generate", "friedman", "--rows", "9999999"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == -signal.SIGPIPE


def test_long_work_draws_a_bar_on_a_terminal(cli):
    cli("generate friedman --rows 50000 -o data.csv")
    screen, terminal = pty.openpty()
    words = [
        "fit",
        "data.csv",
        "--target",
        "y",
        "--method",
        "elm",
        "--plasticity",
        "loo",
        "-o",
        "m",
    ]
    shown = b""
    with subprocess.Popen(cli.start + words, cwd=cli.folder, stderr=terminal) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):
            while b"%" not in shown:
                shown += os.read(screen, 999)
        process.kill()
    os.close(screen)
    assert b"%" in shown
    left = {path.name for path in cli.folder.iterdir() if not path.name.startswith(".")}
    assert left - {"m.checkpoint"} == {"data.csv"}


@pytest.mark.parametrize("spelling", [("true", "false"), ("TRUE", "FALSE")])
def test_spellings_carry_over_between_the_command_and_python(cli, spelling):
    X, _ = problem()
    table = pd.DataFrame(
        {
            "a": X[:, 0].round(3),
            "flag": X[:, 1] > 0,
            "kind": np.array([" p", " q", "?"])[np.arange(200) % 3],
        }
    )
    labels = (table["flag"] ^ (table["kind"] == "?") ^ (table["kind"] == " p")).rename("y")
    text = table.assign(y=labels).to_csv(index=False)
    (cli.folder / "data.csv").write_text(
        text.replace("True", spelling[0]).replace("False", spelling[1])
    )
    cli(FIT, "--target y")
    assert randlearn.load(cli.folder / "model").score(table, labels) == 1
    ELMClassifier(40).fit(table, labels).save(cli.folder / "model")
    assert cli.json("evaluate model data.csv")["accuracy"] == 1


@pytest.mark.parametrize("labels", [["007", "010"], ["1.1", "1.10", "2"], ["0", "1", "3+"]])
def test_class_labels_keep_their_spelling(cli, labels):
    rows = "".join(f"{i + j / 99},{label}\n" for i, label in enumerate(labels) for j in range(5))
    (cli.folder / "data.csv").write_text("x,y\n" + rows)
    assert cli.json(FIT, "--target 2 --task classification")["classes"] == labels
    assert cli("predict model data.csv").stdout.split()[1::5] == labels
    assert "the model's classes are" in cli("evaluate model -", input="x,y\n1,z\n", status=1).stderr


def test_an_ignored_column_may_hold_anything(cli, frame):
    frame.assign(ticket=["A/5", *range(199)]).to_csv(cli.folder / "data.csv", index=False)
    assert cli.json(FIT, "--target y --ignore ticket")["rows"] == 200
    assert 'such as "s"' in cli("predict model -", input="a,kind,b\n1,s,2\n").stderr
