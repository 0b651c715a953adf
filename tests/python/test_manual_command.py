"""A script that follows the manual of the first release keeps working: its commands.

The examples stand as they did there, on less data. A change that needs an edit here breaks users.
"""

import gzip
import io
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
import randlearn
from reference import assert_ridge, problem

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

ELM = "--method elm --neurons 30"
WAVE = np.sin(np.arange(168) * np.pi / 6)


def houses(rows, seed):
    X, y = problem(rows, 3, noise=0.1, seed=seed)
    return pd.DataFrame(X, columns=["area", "age", "view"]).assign(price=10 + y).round(4)


HOUSES, MORE = houses(300, 0), houses(100, 1)
INPUTS, PRICES = HOUSES.drop(columns="price"), HOUSES.price.to_numpy()


@pytest.fixture
def write(cli):
    def write(name, frame, **more):
        frame.to_csv(cli.folder / name, index=False, **more)

    write("houses.csv", HOUSES)
    write("more_houses.csv", MORE)
    write("new_houses.csv", MORE.drop(columns="price"))
    return write


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


def is_picture(path):
    return ET.parse(path).getroot().tag.endswith("svg")


def test_fit_evaluate_and_predict(cli, write):
    fit = cli.json("fit houses.csv --target price --time-budget 2 -o model --report page.html")
    assert fit["recipe"].startswith("folds:")
    assert 0 < fit["loo_error"] < PRICES.var()
    assert "<svg" in (cli.folder / "page.html").read_text()

    cli("predict model new_houses.csv --interval 0.9 -o prices.csv")
    value, lower, upper = pd.read_csv(cli.folder / "prices.csv").to_numpy().T
    assert np.all((lower < value) & (value < upper))
    scores = cli.json("evaluate model more_houses.csv")
    errors = value - MORE.price
    expected = [np.mean(errors**2), np.mean(errors**2) ** 0.5, np.mean(abs(errors))]
    assert [scores[name] for name in ("mse", "rmse", "mae")] == pytest.approx(expected, 1e-4)
    assert scores["r2"] == pytest.approx(1 - scores["mse"] / MORE.price.var(ddof=0), 1e-4)

    assert "importance" in cli("inspect model --data houses.csv").stdout
    assert cli.json("inspect model")["recipe"] == fit["recipe"]
    assert "price" in cli("inspect houses.csv").stdout


def test_classes(cli, write):
    write("digits.csv", INPUTS.assign(digit=np.digitize(INPUTS.area, [-0.5, 0.5])))
    fit = cli.json("fit digits.csv --target digit --task classification -o model", ELM)
    assert fit["loo_accuracy"] > 0.8
    assert cli.json("fit digits.csv --target digit -o other", ELM)["loo_accuracy"] is None
    scores = cli.json("evaluate model digits.csv")
    assert scores["accuracy"] > 0.8
    assert 0 < scores["log_loss"] < 0.5
    probabilities = table(cli("predict model digits.csv --probabilities")).iloc[:, -3:]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


def test_columns_by_name_or_position(cli, write):
    write("wide.csv", HOUSES.assign(zone=np.arange(300) % 3, weight=1 + np.arange(300) % 2))
    predictions = []
    for flags in (
        "--target price --target view --ignore age --categorical zone --sample-weight weight",
        "--target 4,3 --ignore 2 --categorical 5 --sample-weight 6",
    ):
        cli("fit wide.csv -o model", flags, ELM)
        predictions.append(table(cli("predict model wide.csv")))
    assert predictions[0].shape == (300, 2)
    pd.testing.assert_frame_equal(*predictions)


def test_groups_and_time_are_held_out(cli, write):
    write("shops.csv", HOUSES.assign(shop=np.arange(300) // 6))
    fit = "fit shops.csv --target price --recipe folds:1,linear:3,box:40 -o model"
    by_group = cli.json(fit, "--group shop")["loo_error"]
    assert 0 < by_group != cli.json(fit, "--ignore shop --validation time")["loo_error"] > 0


def test_a_model_grows(cli, write):
    cli("fit houses.csv --target price --method em-elm --stop size --neurons 10 -o model")
    cli("fit houses.csv --target price --grow model --neurons 20 -o larger")
    assert randlearn.load(cli.folder / "larger").features(INPUTS).shape == (300, 20)


def test_exit_statuses_and_streams(cli, write):
    (cli.folder / "model").write_text("precious")
    (cli.folder / "bad.csv").write_text(HOUSES.to_csv(index=False) + "1,2,3,4,5\n")
    for status, words in [
        (2, "fit houses.csv --target price --no-such-flag -o model"),
        (2, "fit houses.csv --target price --neurons 0 -o model"),
        (2, "no-such-command"),
        (1, "fit bad.csv --target price -o model"),
        (1, "fit absent.csv --target price -o model"),
        (1, "predict model houses.csv"),
    ]:
        done = cli(words, status=status)
        assert (done.stdout, bool(done.stderr)) == ("", True)
    assert (cli.folder / "model").read_text() == "precious"

    words = [*cli.start, "generate", "friedman", "--rows", "1000000"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_info(cli):
    said = cli("info").stdout
    assert randlearn.__version__ in said
    assert "cpu" in said


def test_tradeoff(cli, write):
    words = "tradeoff houses.csv --target price -o report.html --csv report.csv --repeats 2"
    more = "--neurons 10,20 --sketch-sizes 5 --time-limit 30 --variant"
    assert isinstance(cli.json(words, more, b"plain: --alpha 0"), dict)
    assert "plain" in (cli.folder / "report.csv").read_text()
    assert "randlearn fit" in (cli.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ("--format csv", HOUSES.to_csv(index=False).encode()),
        ("--charset utf-16le", HOUSES.to_csv(index=False).encode("utf-16le")),
        ("--delimiter ; --decimal ,", HOUSES.to_csv(index=False, sep=";", decimal=",").encode()),
        ("--skip 2 --header yes", b"a,b,c,d\n1,2,3,4\n" + HOUSES.to_csv(index=False).encode()),
        ("--numeric age", gzip.compress(HOUSES.to_csv(index=False, sep="\t").encode())),
        ("--missing gone", HOUSES.to_csv(index=False).encode() + b"1,2,3,gone\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_flags_that_say_how_a_file_is_read(cli, flags, text):
    (cli.folder / "data").write_bytes(text)
    cli("fit data --target price --precision float64 -o model", ELM, flags)
    assert_ridge(randlearn.load(cli.folder / "model"), INPUTS, PRICES)


def test_the_order_of_dates_is_remembered(cli, write):
    days = pd.to_datetime([f"2024-{1 + i % 12}-{1 + i // 12}" for i in range(144)])
    write("days.csv", pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days.month}))
    cli("fit days.csv --target y -o model", ELM, status=1)
    cli("fit days.csv --target y -o model --date-order dmy", ELM)
    assert table(cli("predict model -", input="day\n02/07/2024\n")).y[0] == pytest.approx(7, abs=1)


@pytest.mark.parametrize("form", ["arff", "libsvm", "npy"])
def test_other_formats(cli, form):
    rows, path = HOUSES.to_numpy(), cli.folder / "data"
    if form == "npy":
        with path.open("wb") as file:
            np.save(file, rows)
    elif form == "libsvm":
        path.write_text("".join(f"{y} 1:{a} 2:{b} 3:{c}\n" for a, b, c, y in rows))
    else:
        head = "".join(f"@attribute {name} numeric\n" for name in HOUSES)
        path.write_text(f"@relation r\n{head}@data\n{HOUSES.to_csv(index=False, header=False)}")
    for flags in ("", f"--format {form}"):
        cli("fit data -o model", ELM, flags, "--target 4" if form == "npy" else "")
        assert cli.json("evaluate model data")["r2"] > 0.5


def test_trees(cli):
    lines = ["3:a(b($) c(d($)))", "4:(a b)", "3:a(b c(d))", "4\ta(b)"] * 5
    (cli.folder / "trees.txt").write_text("\n".join(lines))
    objects = ['{"label": "a", "children": [{"label": "b"}], "target": 3}'] * 9
    objects += ['{"label": "b", "target": 4}'] * 9
    (cli.folder / "trees.json").write_text("\n".join(objects))
    for name in ("trees.txt", "trees.json"):
        cli("fit", name, "--method tree-esn --neurons 20 -o model")
        assert cli.json("evaluate model", name)["accuracy"] == 1


def test_a_reservoir(cli):
    cli("generate narma10 --rows 1000 -o narma.csv")
    fit = cli.json("fit narma.csv --target y --method esn --neurons 50 -o model.safetensors")
    assert 0 < fit["validation_error"] < 0.01
    said = cli("inspect model.safetensors --data narma.csv --plot states.svg --json").stdout
    assert is_picture(cli.folder / "states.svg")
    for name in (
        *("spectral_radius", "leaky_radius", "spectral_norm", "absolute_radius", "scaled_norm"),
        *("echo_states", "suggested_washout", "memory_capacity", "variance_shares"),
        "effective_dimension",
    ):
        assert f'"{name}"' in said
    plain = table(cli("predict model.safetensors narma.csv"))
    online = table(cli("predict model.safetensors narma.csv --online --forgetting 0.999"))
    assert len(plain) == len(online) == 1000
    assert not plain.equals(online)

    cli("fit narma.csv --target y --method esn --neurons 20 --feedback -o model")
    free, taught = (table(cli("predict model narma.csv", flag)) for flag in ("", "--teacher"))
    assert not free.equals(taught)


@pytest.mark.parametrize(("column", "flag"), [("sequence", ""), ("run", "--sequence run")])
def test_sequences(cli, write, column, flag):
    runs = np.arange(300) // 10
    write("runs.csv", (INPUTS + (runs % 2)[:, None]).assign(**{column: runs}, odd=runs % 2))
    for per, rows in (("", 30), ("--per step", 300)):
        cli("fit runs.csv --target odd --method esn --neurons 10 -o model", flag, per)
        assert len(table(cli("predict model runs.csv"))) == rows


@pytest.mark.parametrize("name", ["friedman", "narma10", "mackey-glass", "lorenz", "polynomial"])
def test_generate(cli, name):
    rows = table(cli("generate", name, "--rows 50"))
    assert (len(rows), rows.columns[-1]) == (50, "z" if name == "lorenz" else "y")


def test_forecast(cli, write):
    months = pd.date_range("2010-01-01", periods=144, freq="MS")
    series = pd.DataFrame({"month": months, "sales": 10 + WAVE[:144] + 0.05 * HOUSES.age[:144]})
    write("series.csv", series)
    small = "--horizon 24 --neurons 20"
    done = cli("forecast series.csv --plot forecast.svg --save model.safetensors", small)
    first = table(done)
    assert (first.shape, first.iloc[0, 0]) == ((24, 4), "2022-01-01")
    np.testing.assert_allclose(first.sales, 10 + WAVE[144:], atol=0.3)
    assert "backtest" in done.stderr
    assert is_picture(cli.folder / "forecast.svg")

    longer = table(cli("forecast model.safetensors --horizon 36 --interval 0.8"))
    np.testing.assert_allclose(longer.sales[:24], first.sales)
    assert np.all(longer.iloc[:24, 3] < first.iloc[:, 3])
    assert isinstance(cli.json("forecast model.safetensors --horizon 36"), dict)

    write("series.csv", series.assign(other=HOUSES.view[:144]))
    for flags in ("--target sales --time month", "--ignore other --season 12"):
        pd.testing.assert_frame_equal(table(cli("forecast series.csv", small, flags)), first)


@pytest.mark.parametrize(
    "method",
    ["gaussian", "achlioptas", "very-sparse", "sparse-sign", "srht", "fjlt", "svd", "features"],
)
def test_project(cli, write, method):
    write("wide.csv", pd.DataFrame(problem(40, 30)[0]).add_prefix("x"))
    cli("project wide.csv --dim 10 -o narrow.csv --save map.safetensors --method", method)
    again = table(cli("project wide.csv --load map.safetensors"))
    assert again.shape == (40, 10)
    pd.testing.assert_frame_equal(again, pd.read_csv(cli.folder / "narrow.csv"), atol=1e-5)


def test_project_to_a_stated_error(cli, write):
    X = problem(10, 400)[0]
    write("wide.csv", pd.DataFrame(X).add_prefix("x"))
    narrow = table(cli("project wide.csv --epsilon 0.5")).to_numpy()
    assert np.sum((narrow[0] - narrow[1]) ** 2) == pytest.approx(np.sum((X[0] - X[1]) ** 2), 0.5)
    flags = "--method svd --tolerance 20 --oversampling 5 --power-iterations 2"
    assert 0 < table(cli("project wide.csv", flags)).shape[1] <= 10


def test_many_files_pipes_and_shards(cli, write):
    for i in range(3):
        write(f"shard-{i}.csv.gz", HOUSES[100 * i : 100 * i + 100])
    shards = "shard-0.csv.gz shard-1.csv.gz shard-2.csv.gz"
    flags = f"--target price --sample-rows 100 --precision float64 {ELM}"

    fit = cli.json("fit", shards, flags, "-o files --resume")
    assert (fit["sample_rows"], fit["loo_rows"]) == (100, 100)
    assert not (cli.folder / "files.checkpoint").exists()
    cli("predict files new_houses.csv more_houses.csv -o predictions.csv")
    assert len(pd.read_csv(cli.folder / "predictions.csv")) == 200
    cli("fit -", flags, "-o pipe", input=HOUSES.to_csv(index=False))
    cli("plan", shards, flags, "-o plan")
    for i in range(3):
        cli(f"fit shard-{i}.csv.gz --plan plan -o part-{i}")
    cli("merge part-0 part-1 part-2 -o merged")
    for name in ("files", "pipe", "merged"):
        assert_ridge(randlearn.load(cli.folder / name), INPUTS, PRICES)
