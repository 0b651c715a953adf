"""Files as people save them, through the command."""

import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import randlearn
from reference import problem
from sklearn.datasets import dump_svmlight_file

FILES = Path(__file__).parents[1] / "files"
FIT = "--method elm --neurons 30 -o model"


def predictions(cli, *arguments, **more):
    return pd.read_csv(io.StringIO(cli("predict model", *arguments, **more).stdout)).iloc[:, 0]


@pytest.mark.parametrize(
    "name",
    [
        "clean.csv.gz",
        "german.csv",
        "american.csv",
        "unicode.txt",
        "spaces.dat",
        "titled.csv",
        "houses.arff",
    ],
)
def test_every_form_gives_the_model_of_the_clean_file(cli, name):
    cli("fit", FILES / "clean.csv", "--target price", FIT)
    expected = predictions(cli, FILES / "clean.csv")
    assert expected.nunique() == 24
    of_form = predictions(cli, FILES / name)
    np.testing.assert_array_equal(of_form.drop(8) if name == "titled.csv" else of_form, expected)
    with (FILES / name).open("rb") as file:
        cli("fit - --target price", FIT, stdin=file)
    np.testing.assert_array_equal(predictions(cli, FILES / "clean.csv"), expected)


@pytest.mark.parametrize(
    ("name", "shape", "target", "types"),
    [
        ("AirQualityUCI.csv", (9357, 15), "T --missing=-200", {"Date": "date", "AH": "number"}),
        ("airquality_R.csv", (153, 7), "Ozone", {}),
        ("auto-mpg.data", (398, 9), "1", {"column 4": "number", "column 9": "text"}),
        ("california_housing_raw.csv", (20640, 10), "10", {"ocean_proximity": "category"}),
        ("daily-min-temperatures.csv", (3650, 2), "Temp", {"Date": "date"}),
        ("delta.ailerons.arff", (7129, 6), "Sa", {}),
        ("heart_scale", (270, 14), "label", {}),
        ("labor.arff", (57, 17), "class", {"pension": "category"}),
        ("penguins_raw.csv", (344, 17), "Species", {"Date Egg": "date", "Comments": "text"}),
        ("titanic_train.csv", (891, 12), "Survived", {"Name": "text", "Sex": "category"}),
        ("winequality-white.csv", (4898, 12), "quality", {"density": "number"}),
    ],
)
def test_wild_files_have_their_shapes_and_train(cli, data, name, shape, target, types):
    path = data / "wild" / name
    report = cli.json("inspect", path)
    assert (report["rows"], len(report["columns"])) == shape
    assert types.items() <= {column["name"]: column["type"] for column in report["columns"]}.items()
    cli("fit", path, "--target", target, "--method elm --neurons 200 -o model")
    errors = cli.json("evaluate model", path)
    assert errors["r2"] > 0.35 if "r2" in errors else errors["accuracy"] > 0.8
    assert len(predictions(cli, path)) == shape[0]


def test_csv_spectrum_parses_to_its_json(cli, data):
    paths = sorted((data / "csv-spectrum" / "csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        rows = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_text())
        report = cli.json("inspect", path, "--categorical", ",".join(rows[0]))
        assert report["rows"] == len(rows)
        assert {column["name"]: column["examples"] for column in report["columns"]} == {
            name: [row[name] for row in rows if row[name]] for name in rows[0]
        }


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "f2", "i8", ">i2", "u1", "?"])
def test_npy_of_any_type_and_order(cli, dtype):
    array = np.random.default_rng(0).uniform(-1, 99, (50, 3)).clip(0).astype(dtype)
    for stored in (array, np.asfortranarray(array)):
        np.save(cli.folder / "a.npy", stored)
        columns = cli.json("inspect a.npy")["columns"]
        assert [column["max"] for column in columns] == array.max(axis=0).tolist()
        assert [column["min"] for column in columns] == array.min(axis=0).tolist()


def test_files_without_names_are_matched_by_position(cli):
    X, y = problem()
    X = np.where(X > 0, X, 0).round(4)
    expected = randlearn.ELMRegressor(30).fit(X, y.round(4)).predict(X)
    np.save(cli.folder / "all.npy", np.column_stack([y.round(4), X]))
    np.savetxt(cli.folder / "inputs.txt", X)
    cli("fit all.npy --target 1", FIT)
    for name in ("all.npy", "inputs.txt"):
        np.testing.assert_allclose(predictions(cli, name), expected)
    assert "takes 4, or 5" in cli("predict model -", input="1,2\n", status=1).stderr

    dump_svmlight_file(X, y.round(4), str(cli.folder / "all.svm"))
    cli("fit all.svm", FIT)
    np.testing.assert_allclose(predictions(cli, "all.svm"), expected)
    assert (
        predictions(cli, "-", input="0 0:1\n")[0] == predictions(cli, "-", input="0 0:1 3:0\n")[0]
    )


def test_predict_matches_names_and_keeps_every_row(cli):
    cli("fit", FILES / "clean.csv", "--target price --missing 900", FIT)
    rows = "Day,extra,TOWN,size\n2023-01-01,x,köln,900\n,,,\n2023-01-01,1,Köln,\n,,,\n"
    predicted = predictions(cli, "-", input=rows)
    assert len(predicted) == 3
    assert predicted[0] == predicted[2]
    assert 'columns "size", "day"' in cli("predict model -", input="town\nÅre\n", status=1).stderr


def test_the_order_of_dates_is_asked_for_once(cli):
    text = "day,y\n" + "".join(f"{d}/{m}/2020,{m}\n" for d in range(1, 13) for m in range(1, 13))
    assert "set --date-order" in cli("fit - --target y", FIT, input=text, status=1).stderr
    cli("fit - --target y --date-order dmy", FIT, input=text)
    assert predictions(cli, "-", input="day\n2/11/2020\n")[0] == pytest.approx(11, abs=0.5)
    done = cli("fit - --target y", FIT, input=text + "soon,1\n", status=1)
    assert 'line 146, column "day": "soon" is not a date' in done.stderr


def test_rows_without_a_target_are_counted(cli):
    text = "x,y\n" + "".join(f"{i / 7},{i if i % 10 else ''}\n" for i in range(50))
    (cli.folder / "data.csv").write_text(text)
    assert "5 such rows of 50" in cli("fit data.csv --target y", FIT).stderr
    for report in (cli.json("inspect model"), cli.json("evaluate model data.csv")):
        assert (report["rows"], report["rows_without_target"]) == (45, 5)


def test_labels_stay_text_in_a_spreadsheet(cli):
    labels = ["=1+1", "@x", "-1", "+a"]
    rows = "".join(f"{i + j / 99},{label}\n" for i, label in enumerate(labels) for j in range(5))
    cli("fit - --target 2 --task classification", FIT, input="x,=y\n" + rows)
    written = cli("predict model -", input="x\n0\n1\n2\n3\n").stdout.split()
    assert written == ["'=y", "'=1+1", "'@x", "-1", "'+a"]


def test_bad_archives_and_arrays_are_refused(cli):
    packed = gzip.compress(b"a,b\n" + b"1,2\n" * 999)
    whole = (FILES / "array.npy").read_bytes()
    np.save(cli.folder / "objects.npy", np.array([{}]))
    for content, message in [
        (packed[:-9], "gzip data is truncated"),
        (packed[:-5] + b"xxxxx", "gzip data is damaged"),
        (gzip.compress(b"0" * 60_000_000), "more than 200 times its size"),
        (whole[:-1], "truncated: 3 rows of 2 columns take 48 bytes"),
        (whole.replace(b"(3, 2), }      ", b"(9999999999, 2)"), "truncated"),
        ((cli.folder / "objects.npy").read_bytes(), "has the type"),
    ]:
        (cli.folder / "file").write_bytes(content)
        assert message in cli("inspect file", status=1).stderr
    (cli.folder / "file").write_bytes(packed + gzip.compress(b"3,4\n"))
    assert cli.json("inspect file")["rows"] == 1000


def test_a_model_remembers_its_decimal_mark_and_names_that_are_numbers(cli):
    text = "7\t5\ty\n" + "".join(f"{i}.500\t{i % 3}\t{i},5\n" for i in range(1, 30))
    cli("fit - --target y --header yes", FIT, input=text)
    assert predictions(cli, "-", input="5\t7\n0\t9.500\n").tolist() == [pytest.approx(9.5, abs=0.5)]
