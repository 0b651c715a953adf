"""Rows that are not data give the model of the clean table."""

import io

import numpy as np
import pandas as pd
import pytest
from randlearn import ELMClassifier, ELMRegressor, FitWarning

FIT = "--target y --method elm --neurons 30"
RNG = np.random.default_rng(0)
X = np.arange(1, 101) + 0.5
Y = np.round(3 * X + RNG.normal(size=100), 2)
SHOPS = np.repeat(["north", "south", "east", "west"], 25)
ROWS = [f"{shop},{x},{y}" for shop, x, y in zip(SHOPS, X, Y, strict=True)]
HEADER = "shop,x,y"


def sums(label, first=0, end=100):
    return f"{label},{X[first:end].sum()},{Y[first:end].sum():.1f}"


def with_subtotals(label):
    lines = [HEADER]
    for first in range(0, 100, 25):
        lines += [*ROWS[first : first + 25], sums(label.format(SHOPS[first]), first, first + 25)]
    return [*lines, sums("Grand Total")]


FILES = {
    "totals": ([HEADER, *ROWS, sums("Total")], "line 102"),
    "no label": ([HEADER, *ROWS, sums("")], "line 102"),
    "an unknown label": ([HEADER, *ROWS, sums("Yhteensä")], "line 102"),
    "one total": ([HEADER, *ROWS, f",,{Y.sum():.2f}"], "line 102"),
    "a label among numbers": ([HEADER, *ROWS, f",SUM:,{Y.sum():.2f}"], "line 102"),
    "a stale total": ([HEADER, *ROWS, "Total,9000,27000"], "line 102"),
    "on top": ([HEADER, sums("All shops"), *ROWS], "line 2"),
    "a mean too": (
        [HEADER, *ROWS, sums("Total"), f"Average,{X.mean()},{Y.mean():.1f}"],
        "lines 102, 103",
    ),
    "subtotals": (with_subtotals("{} Total"), "lines 27, 53, 79, 105, 106"),
    "bare subtotals": (with_subtotals(""), "lines 27, 53, 79, 105, 106"),
    "header": ([HEADER, *ROWS[:40], "\ufeffShop,X,Y", *ROWS[40:]], "line 42"),
    "units": ([HEADER, ",m²,kg", *ROWS], "line 2"),
    "signs": ([HEADER, ",-,$", *ROWS], "line 2"),
    "joined": (
        [HEADER, "-,[cm],EUR", *ROWS[:40], HEADER, "-,[cm],EUR", *ROWS[40:]],
        "lines 2, 44",
    ),
}


def write(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_model_of_the_clean_one(cli, tmp_path, name):
    lines, place = FILES[name]
    write(tmp_path / "clean.csv", [HEADER, *ROWS])
    write(tmp_path / "odd.csv", lines)
    clean = cli.json("fit clean.csv", FIT)
    odd = cli.json("fit odd.csv", FIT)
    assert (odd["rows"], odd["loo_error"]) == (100, clean["loo_error"])
    assert clean["warnings"] == []
    assert any(f"odd.csv, {place}: left out" in warning for warning in odd["warnings"])


@pytest.mark.parametrize(
    "name", ["totals", "no label", "one total", "subtotals", "header", "units"]
)
def test_so_does_a_frame(name):
    def fitted(lines):
        frame = pd.read_csv(io.StringIO("\n".join(lines)))
        return ELMRegressor(30).fit(frame[["shop", "x"]], frame["y"])

    with pytest.warns(FitWarning, match=r"rows? \d.*left out"):
        model = fitted(FILES[name][0])
    assert model.loo_error_ == pytest.approx(fitted([HEADER, *ROWS]).loo_error_)


@pytest.mark.parametrize("last", ["Total,5050,15150", ",,15150", ",,15000"])
def test_a_quantity_that_happens_to_count_the_rows(cli, tmp_path, last):
    rows = [f"{'abc'[x % 3]},{x},{3 * x + np.sin(x * x):.2f}" for x in range(1, 101)]
    write(tmp_path / "t.csv", [HEADER, *rows, last])
    cli("fit t.csv --target y -o model")
    assert float(cli("predict model -", input="shop,x\na,10\n").stdout.split()[1]) == pytest.approx(
        30, abs=1.5
    )


def test_a_header_among_texts_is_no_class(cli, tmp_path):
    pairs = [f"{'ab'[i % 2]}{i % 3},{['hot', 'cold'][i % 2]}" for i in range(24)]
    write(tmp_path / "t.csv", ["kind,y", *pairs[:9], "kind,y", *pairs[9:]])
    assert cli.json("fit t.csv --header yes", FIT)["classes"] == ["cold", "hot"]
    assert cli.json("fit t.csv", FIT)["classes"] == ["cold", "hot"]
    frame = pd.read_csv(tmp_path / "t.csv")
    with pytest.warns(FitWarning, match="row 9: left out"):
        model = ELMClassifier(30).fit(frame[["kind"]], frame["y"])
    assert list(model.classes_) == ["cold", "hot"]


def test_predictions_still_line_up(cli, tmp_path):
    write(tmp_path / "clean.csv", [HEADER, *ROWS])
    cli("fit clean.csv -o model", FIT)
    write(tmp_path / "new.csv", [HEADER, ",m²,kg", *ROWS[:50], HEADER, *ROWS[50:], sums("Total")])
    clean = pd.read_csv(io.StringIO(cli("predict model clean.csv").stdout))["y"]
    odd = pd.read_csv(io.StringIO(cli("predict model new.csv").stdout))["y"]
    assert list(np.flatnonzero(odd.isna())) == [0, 51, 102]
    assert list(odd.dropna()) == list(clean)


def test_data_that_only_looks_so_stays(cli, tmp_path):
    brands = [row.replace("west", "Total").replace("east", "Average") for row in ROWS]
    write(tmp_path / "brands.csv", [HEADER, *brands])
    assert cli.json("fit brands.csv", FIT)["rows"] == 100
    write(tmp_path / "odd.csv", FILES["totals"][0])
    assert cli.json("fit odd.csv --all-rows", FIT)["rows"] == 101
    write(tmp_path / "slip.csv", [HEADER, "north,1.O,3", *ROWS])
    assert 'line 2, column "x"' in cli("fit slip.csv", FIT, status=1).stderr


def test_random_tables_lose_no_row():
    from randlearn import _core, _inputs

    rng = np.random.default_rng(1)
    for _ in range(3000):
        shape = rng.integers(5, 40), rng.integers(2, 5)
        table = rng.choice([rng.normal(size=shape), rng.lognormal(0, 2, shape)])
        columns = _core.Columns()
        _inputs.add_numbers(columns, table)
        assert _core.stray_rows(columns, _core.Columns()) is None


def test_a_total_below_many_blocks(cli, tmp_path):
    x = RNG.uniform(1, 2, 260_000)
    rows = [f"{value:.14f},{3 * value:.14f}" for value in x]
    write(tmp_path / "long.csv", ["x,y", *rows, f"{x.sum()},{3 * x.sum()}"])
    report = cli.json("fit long.csv", FIT)
    assert report["rows"] == len(x)
    assert report["loo_rmse"] < 1e-3
