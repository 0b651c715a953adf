"""`predict --keep`."""

import csv
import io

import numpy as np
import pytest

IDS = ["007", "1e5", "NA", "", " a ", "A", "a", "12345678901234567890", "-a7", "@bob", 'x,"y"\nz']


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def predicted(cli, *arguments):
    return list(csv.reader(io.StringIO(cli("predict model", *arguments).stdout)))


@pytest.fixture
def fitted(cli):
    write(cli.folder / "train.csv", [["x", "y"], *([x / 2, x * x] for x in range(30))])
    cli("fit train.csv --target y --method elm --neurons 10 -o model")
    return cli


def test_cells_come_through_as_they_are_written(fitted):
    rows = [[key, f"{x}.50", "1_0"] for x, key in enumerate(IDS)]
    write(fitted.folder / "new.csv", [["id", "x", "y"], *rows])
    found = predicted(fitted, "new.csv --keep X --keep 1,y")
    assert found[0] == ["x", "id", "y", "y_predicted"]
    assert [row[:3] for row in found[1:]] == [[x, key, y] for key, x, y in rows]
    assert [row[3:] for row in found[1:]] == predicted(fitted, "new.csv")[1:]
    assert 'did you mean "id"' in fitted("predict model new.csv --keep idd", status=2).stderr


def test_a_cell_that_a_spreadsheet_would_run_is_guarded_with_a_warning(fitted):
    write(fitted.folder / "new.csv", [["id", "x"], ["=A1", 1], ["@SUM(A1)", 2], ["-a=", 3]])
    done = fitted("predict model new.csv --keep id")
    assert [line.split(",")[0] for line in done.stdout.split()[1:]] == ["'=A1", "'@SUM(A1)", "-a="]
    assert done.stderr.count("apostrophe") == 1


def test_ids_stay_with_their_rows_across_blocks_files_and_lines_that_are_no_data(fitted):
    count = 60_000
    rows = [[f"k{row}", row % 13, "." * 150] for row in range(count)]
    write(fitted.folder / "a.csv", [["id", "x", "pad"], *rows[:9], [], *rows[9:]])
    (fitted.folder / "b.csv").write_text("x;id\n1;p\nx;id\n;\n2;q\n3;r\n4;s\n5;t\n")
    found = predicted(fitted, "a.csv b.csv --keep id")[1:]
    assert [row[0] for row in found] == [row[0] for row in rows] + ["p", "", "", *"qrst"]
    values = np.array([row[1] for row in found[:count]], float)
    np.testing.assert_allclose(values[13:], values[:-13], atol=1e-3)


def test_a_format_with_types(fitted):
    (fitted.folder / "new.arff").write_text(
        "@relation r\n@attribute id string\n@attribute x numeric\n@data\n007,1.5\n'a b',2\n"
    )
    found = predicted(fitted, "new.arff --keep id,x")
    assert [row[:2] for row in found] == [["id", "x"], ["007", "1.5"], ["a b", "2"]]


def test_sequences(cli):
    x = np.random.default_rng(0).random(120).round(3)
    rows = [[f"s{row // 20}", f"k{row}", x[row], x[row] * 2, row // 20 % 2] for row in range(120)]
    write(cli.folder / "rows.csv", [["sequence", "id", "x", "y", "kind"], *rows])
    fit = "fit rows.csv --method esn --neurons 10 --washout 0 -o model"
    cli(fit, "--target y --ignore id,kind")
    found = predicted(cli, "rows.csv --keep id")[1:]
    assert [row[0] for row in found] == [row[1] for row in rows]
    np.testing.assert_allclose([float(row[1]) for row in found], 2 * x, atol=0.1)
    cli(fit, "--target kind --ignore id,y")
    assert predicted(cli, "rows.csv --keep sequence") == predicted(cli, "rows.csv")
    assert "not that of one row" in cli("predict model rows.csv --keep id", status=2).stderr
