"""Parquet, Arrow and Excel through the installed command. Other libraries write the files."""

import datetime
import decimal
import io
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import randlearn

FIT = "--target price --method elm --neurons 20"


@pytest.fixture
def installed(cli):
    cli.start = [sys.executable, "-m", "randlearn"]
    return cli


@pytest.fixture
def houses(tmp_path):
    rng = np.random.default_rng(0)
    rows = 120
    frame = pd.DataFrame(
        {
            "id": [f"h{number:03}" for number in range(rows)],
            "area\n(m²)": rng.uniform(30, 200, rows).round(3),
            "rooms": pd.array(rng.integers(1, 6, rows), "Int64"),
            "town": pd.Categorical(rng.choice(['Å, "old"', "two\nlines", "Bath"], rows)),
            "garden": rng.random(rows) < 0.5,
            "sold": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D"),
            "seen": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 99, rows), "h"),
        }
    )
    frame["price"] = (frame.iloc[:, 1] * 2 + 30 * frame.garden + rng.normal(size=rows)).round(2)
    frame.loc[[3, 40, 90], ["rooms", "town"]] = None
    frame.to_csv(tmp_path / "houses.csv", index=False)
    return frame


def write_book(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if pd.isna(cell) else cell for cell in row])
    book.save(path)


def rows_of(frame):
    return [list(frame.columns), *frame.astype(object).to_numpy().tolist()]


def write_parts(frame, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    (path / ".part-0.parquet.crc").write_bytes(b"PAR1\x15")
    for part in range(12):
        frame[10 * part : 10 * part + 10].to_parquet(path / f"part-{part}.parquet")


def write_stream(frame, path):
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, 50)


WRITERS = {
    "parquet": lambda frame, path: frame.set_axis(frame.index**2).to_parquet(
        path, row_group_size=7
    ),
    "arrow": lambda frame, path: frame.to_feather(path),
    "stream": write_stream,
    "polars": lambda frame, path: pl.from_pandas(frame).write_ipc(path),
    "folder": write_parts,
    "excel": lambda frame, path: write_book(
        path, {"Data": [[], ["Houses"], [], *rows_of(frame)[:50], [], *rows_of(frame)[50:]]}
    ),
}


@pytest.mark.parametrize("form", WRITERS)
def test_the_model_is_that_of_the_same_table_as_csv(installed, houses, form):
    WRITERS[form](houses, installed.folder / "table")  # the content decides, not the name
    installed("fit houses.csv --ignore id -o csv.model", FIT)
    installed("fit table --ignore id -o other.model", FIT)
    models = [(installed.folder / f"{name}.model").read_bytes() for name in ("csv", "other")]
    assert models[0] == models[1]


def test_every_command_reads_and_writes_them(installed, houses):
    folder = installed.folder
    houses.to_parquet(folder / "houses.parquet")
    installed("fit houses.csv -o model", FIT)
    series = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60), "y": np.arange(60) % 7})
    series.to_csv(folder / "series.csv", index=False)
    series.to_parquet(folder / "series.parquet")
    for command, output, read in [
        ("predict model houses.{} --keep id --interval 0.8", "out.parquet", pd.read_parquet),
        ("project series.{} --ignore day --method features --dim 2", "out.arrow", pd.read_feather),
        ("forecast series.{} --horizon 3", "out.parquet", pd.read_parquet),
    ]:
        text = installed(command.format("csv")).stdout
        installed(command.format("parquet"), "-o", output)
        found = read(folder / output)
        if "day" in found:
            assert found.day[0] == datetime.date(2024, 3, 1)
            found["day"] = found.day.astype(str)
        expected = pd.read_csv(io.StringIO(text))
        pd.testing.assert_frame_equal(found, expected, rtol=1e-14, atol=0, check_dtype=False)
    scores = [installed.json(f"evaluate model houses.{form}") for form in ("csv", "parquet")]
    assert scores[0] == scores[1]


def test_many_rows_stream_and_python_reads_them_too(installed):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90_000, 5)), columns=list("abcde"))
    frame["y"] = np.sin(frame.a) + frame.b
    paths = [installed.folder / name for name in ("rows.csv", "rows.parquet")]
    pa.csv.write_csv(pa.table(frame), paths[0])
    frame.to_parquet(paths[1], row_group_size=20_000)
    assert paths[0].stat().st_size > 9 << 20  # more than a block
    models = [randlearn.fit_files(path, "y", method="elm", n_neurons=10) for path in paths]
    assert models[1].report_["rows"] == len(frame) > models[1].report_["sample_rows"] > 0
    np.testing.assert_array_equal(models[0].coef_, models[1].coef_)
    frame.loc[88_887, "c"] = np.inf
    frame.to_parquet(paths[1])
    with pytest.raises(ValueError, match=r'rows\.parquet, row 88888, column "c"'):
        randlearn.fit_files(paths[1], "y", method="elm", n_neurons=10)


@pytest.mark.parametrize(
    ("form", "place"),
    [("parquet", "table, row 106"), ("folder", "table/part-10.parquet, row 6"),
     ("excel", "table, row 111")],
)  # fmt: skip
def test_an_error_names_the_users_file_and_row(installed, houses, form, place):
    houses["price"] = houses.price.astype(str)
    houses.loc[105, "price"] = "12O0"
    WRITERS[form](houses, installed.folder / "table")
    assert f'{place}, column "price": "12O0"' in installed("fit table", FIT, status=1).stderr


def test_types_that_csv_lacks(installed):
    summer = datetime.datetime(2024, 7, 1, 10, 0, 0, 500_000, datetime.timezone.utc)
    key = uuid.UUID(int=7)
    cells = {
        "zoned": (pa.array([summer], pa.timestamp("ns", "Europe/Paris")),
                  "2024-07-01 12:00:00.500+02:00"),
        "clock": (pa.array([datetime.time(9, 30)]), "09:30:00"),
        "wait": (pa.array([datetime.timedelta(minutes=1.5)]), "90"),
        "money": (pa.array([decimal.Decimal("1.50")]), "1.50"),
        "small": (pa.array([0.1], pa.float32()), "0.1"),
        "long": (pa.array([2**63 + 1], pa.uint64()), "9223372036854775809"),
        "key": (pa.array([key.bytes], pa.uuid()), str(key)),
        "blob": (pa.array([b"\xff\x00"]), "ff00"),
        "list": (pa.array([[1, 2]]), "[1, 2]"),
        "nothing": (pa.nulls(1), ""),
    }  # fmt: skip
    part = installed.folder / "parts" / "shop=a%2Fb"
    part.mkdir(parents=True)
    columns = {name: array for name, (array, _) in cells.items()}
    pq.write_table(pa.table(columns | {"x": [1.5]}), part / "0.parquet")
    (installed.folder / "train.csv").write_text("x,price\n1,1\n2,2\n3,4\n4,5\n")
    installed("fit train.csv -o model", FIT)
    done = installed("predict model parts --keep shop --keep", ",".join(cells))
    found = pd.read_csv(io.StringIO(done.stdout), dtype=str, keep_default_na=False).iloc[0]
    assert found[:-1].to_dict() == {"shop": "a/b"} | {n: text for n, (_, text) in cells.items()}
    assert 'column "list" holds lists' in done.stderr


def test_periods_are_dates(installed):
    months = pd.period_range("2020-11", periods=3, freq="M")
    pd.DataFrame({"y": [1, 2, 4]}, months.rename("month")).to_parquet(installed.folder / "table")
    month = installed.json("inspect table")["columns"][1]
    assert (month["type"], month["min"], month["max"]) == ("date", "2020-11-01", "2021-01-01")


def test_a_comma_in_texts_leaves_numbers_alone(installed):
    rows = [["text", "number"], ["1,5", 1.234], ["2,25", 2.345], ["3,5", 3.456]]
    write_book(installed.folder / "book.xlsx", {"A": rows})
    pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(installed.folder / "table")
    for command in ("book.xlsx", "book.xlsx --decimal comma", "table --decimal comma"):
        columns = installed.json("inspect", command)["columns"]
        assert [column["min"] for column in columns] == [1.5, 1.234]
    write_book(installed.folder / "book.xlsx", {"A": [rows[0], ["1,5", "39.751"], ["2,5", "581"]]})
    assert "decimals or thousands" in installed("fit book.xlsx --target 2", status=1).stderr
    column = installed.json("inspect book.xlsx --decimal comma")["columns"][1]
    assert column["max"] == 39751


def test_the_choice_of_a_sheet(installed):
    table = [["a", "b"], [1, 2], [3, 5]]
    sheets = {"Cover": [], "Notes": [["Read"], ["this"]], "2023": table[:2], "New": table}
    write_book(installed.folder / "book.xlsx", sheets)
    first = installed.json("inspect book.xlsx")
    assert (first["format"], first["rows"]) == ("excel", 1)
    assert '"2023" is read; --sheet names another' in first["warnings"][0]
    for asked, rows in [("new", 2), ("4", 2), ("2023", 1)]:
        report = installed.json("inspect book.xlsx --sheet", asked)
        assert (report["rows"], report["warnings"]) == (rows, [])
    assert '"Notes", "2023", "New"' in installed("inspect book.xlsx --sheet x", status=1).stderr
    assert '"Cover" is empty' in installed("inspect book.xlsx --sheet 1", status=1).stderr


def test_kept_columns_and_labels_have_their_types_in_parquet(installed):
    folder = installed.folder
    frame = pd.DataFrame({"id": 2**60 + np.arange(40), "code": "=1+1", "x": np.arange(40) / 7})
    frame.assign(y=(frame.x > 3).astype(int)).to_csv(folder / "train.csv", index=False)
    frame.to_parquet(folder / "new.parquet")
    installed("fit train.csv --target y --ignore id,code --method elm --neurons 5 -o model")
    installed("predict model new.parquet --keep id,code --probabilities -o out.parquet")
    found = pd.read_parquet(folder / "out.parquet")
    pd.testing.assert_frame_equal(found[["id", "code"]], frame[["id", "code"]])
    assert found.dtypes[2:].tolist() == [np.int64, np.float64, np.float64]


def test_bad_files_are_refused_and_nothing_is_half_written(installed, houses):
    folder = installed.folder
    installed("fit houses.csv -o model", FIT)
    whole = houses.to_parquet()
    (folder / "cut").write_bytes(whole[:-20])
    (folder / "scratched").write_bytes(whole[:5] + bytes(2000) + whole[2005:])
    houses[:0].to_parquet(folder / "empty")
    write_parts(houses, folder / "mixed")
    houses.drop(columns="rooms").to_parquet(folder / "mixed" / "part-5.parquet")
    write_parts(houses, folder / "unfinished")
    (folder / "unfinished" / "part-3.parquet").write_bytes(b"")
    with zipfile.ZipFile(folder / "archive", "w") as archive:
        archive.write(folder / "houses.csv")
    (folder / "out.parquet").write_text("old")
    for name, cause in {
        "cut": "may be damaged or cut short",
        "scratched": "may be damaged or cut short",
        "empty": "no rows",
        "mixed": '"rooms", but its part part-5.parquet does not',
        "unfinished": "its part part-3.parquet cannot be read",
        "archive": "unpack it if it is a zip archive",
    }.items():
        error = installed("predict model", name, "-o out.parquet", status=1).stderr
        assert error.startswith(f"error: {name}: ")
        assert cause in error
        assert error.count("\n") == 1
    assert (folder / "out.parquet").read_text() == "old"
    assert "only read" in installed("predict model houses.csv -o a.xlsx", status=2).stderr
    replacing = installed("predict model mixed -o mixed/part-0.parquet", status=2)
    assert "would replace this input" in replacing.stderr


def test_a_conversion_does_not_depend_on_how_python_shuts_down(installed, houses, monkeypatch):
    """Arrow's threads abort about one shutdown in a thousand. Here every one would abort."""
    folder = installed.folder
    (folder / "sitecustomize.py").write_text("import atexit, os; atexit.register(os.abort)")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=":")
    installed("generate friedman --rows 5 -o rows.parquet")
    assert installed.json("inspect rows.parquet")["rows"] == 5
    (folder / "cut").write_bytes(houses.to_parquet()[:-20])
    assert "may be damaged or cut short" in installed("inspect cut", status=1).stderr


def test_what_is_missing_is_named(cli, houses):
    houses.to_parquet(cli.folder / "a.parquet")
    write_book(cli.folder / "a.xlsx", {"A": rows_of(houses)})
    commands = {
        "inspect a.parquet": "parquet",
        "inspect a.xlsx": "excel",
        "generate friedman --rows 5 -o b.parquet": "parquet",
    }
    # The native command, and then the package's in a Python without any other package.
    for start in (cli.start, [sys.executable, "-S", "-m", "randlearn"]):
        if "-S" in start:
            (cli.folder / "randlearn").symlink_to(randlearn.__path__[0])
        cli.start = start
        for command, extra in commands.items():
            assert f"pip install 'randlearn[{extra}]'" in cli(command, status=1).stderr
    assert not (cli.folder / "b.parquet").exists()


def test_the_native_command_lists_export(cli):
    assert "export" in cli("--help").stdout
    assert "pip install 'randlearn[onnx]'" in cli("export model -o a.onnx", status=2).stderr


def test_the_command_starts_without_any_other_package():
    code = "import sys, randlearn.__main__; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyarrow", "python_calamine", "randlearn._core"} & set(modules)


def test_the_demo_takes_what_the_command_takes(cli, houses):
    houses.to_csv(cli.folder / "german.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    write_book(cli.folder / "a.xlsx", {"Notes": [["x"]], "B": [["Houses"], [], *rows_of(houses)]})
    demo = [sys.executable, Path(__file__).parents[2] / "scripts" / "demo.py", *cli.start]
    results = [
        subprocess.check_output([*demo, *words.split(), "--ignore=id"], cwd=cli.folder, text=True)
        for words in ("german.csv price", "a.xlsx price --sheet B")
    ]
    assert "regression of price; 90 rows to train, 30 to test" in results[0]
    assert results[0].partition("estimated")[2] == results[1].partition("estimated")[2] != ""
