"""The shared library of the C API, called as C calls it."""

import ctypes
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import randlearn

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

ROOT = Path(__file__).parents[2]
KEPT = ROOT / "tests/models/v2"
LIBRARY = (Path(randlearn.__file__).parent / "bin/randlearn").resolve().parent / "librandlearn_c.so"
HEADER = (ROOT / "c/randlearn.h").read_text()
FUNCTIONS = re.findall(r"^(\w[\w *]+) randlearn_(\w+)\(([^)]*)\);", HEADER, re.M)
KINDS = {int(number): name for name, number in re.findall(r"RANDLEARN_(\w+) = (\d)", HEADER)}


def c_type(declaration):
    if re.fullmatch(r"const char\*( \w+)?", declaration):
        return c_char_p
    plain = {"int": c_int, "size_t": c_size_t, "void": None}
    return c_void_p if "*" in declaration else plain[declaration.split()[0]]


class Api:
    """Has each function of the header, without its prefix."""

    def __init__(self):
        library = ctypes.CDLL(LIBRARY)
        for result, name, arguments in FUNCTIONS:
            function = getattr(library, f"randlearn_{name}")
            function.restype = c_type(result)
            function.argtypes = [c_type(a.strip()) for a in arguments.split(",") if a != "void"]
            setattr(self, name, function)

    def opened(self, estimator):
        content = estimator._model.__getstate__()
        return self.load_bytes(content, len(content))

    def rows(self, model, rows):
        """Passes each cell as a string or a number, as its type is."""
        cells = [cell for row in rows for cell in row]
        texts = [cell.encode() if isinstance(cell, str) else cell for cell in cells]
        strings = (c_char_p * len(cells))(*(t if isinstance(t, bytes) else None for t in texts))
        numbers = np.array([123 if isinstance(t, bytes) else t for t in texts], float)
        out = np.full((len(rows), self.output_count(model)), -7.0)
        arrays = (numbers.ctypes.data, strings, out.shape[1], out.ctypes.data)
        if self.predict(model, len(rows), len(rows[0]), *arrays) != 0:
            assert (out == -7).all()
            raise ValueError(self.last_error().decode())
        return out


@pytest.fixture(scope="module")
def api():
    return Api()


@pytest.fixture(scope="module")
def claims():
    rng = np.random.default_rng(0)
    rows = 900
    words = rng.choice(["flood", "dent", "fire", "theft", "minor", "old", "new", "door"], (rows, 5))
    X = pd.DataFrame(
        {
            "weight": [f"{kilos:,} kg" for kilos in rng.integers(800, 2500, rows)],
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.uniform(18, 80, rows)),
            "same": 1.0,
            "region": rng.choice(["nord", "süd", "west"], rows),
            "class": pd.Categorical(rng.integers(1, 4, rows)),
            "when": pd.date_range("2022-01-01", periods=rows, freq="17h", tz="Europe/Paris"),
            "note": [" ".join(own) for own in words],
        }
    )
    rate = (words == "flood").sum(axis=1) + np.sin(X["when"].dt.hour / 4) + (X["region"] == "süd")
    exposure = pd.Series(rng.uniform(0.5, 2, rows), name="years")
    model = randlearn.AutoRegressor(recipe="linear:20,box:40", loss="poisson", random_state=0)
    model.fit(X, rng.poisson(exposure * np.exp(rate)), exposure=exposure)
    return model, X, exposure


def rows_of(X, exposure):
    cells = X.assign(when=X["when"].map(pd.Timestamp.isoformat), years=exposure)
    return cells.astype(object).to_numpy().tolist()


def test_the_library_shows_the_functions_of_the_header_alone_and_has_a_version(api):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True)
    declared = {f"randlearn_{name}@@RANDLEARN_0" for _, name, _ in FUNCTIONS}
    assert set(symbols.split()) - {"RANDLEARN_0"} == declared
    assert "[librandlearn_c.so.0]" in subprocess.check_output(["readelf", "-d", LIBRARY], text=True)
    assert api.version().decode() == randlearn.__version__


def test_it_describes_the_inputs_and_outputs(api, claims):
    model = api.opened(claims[0])
    inputs = [
        (api.input_name(model, i), KINDS[api.input_kind(model, i)], api.input_unit(model, i))
        for i in range(api.input_count(model))
    ]
    assert inputs == [
        (b"weight", "NUMBER", b"kg"),
        (b"age", "NUMBER", b""),
        (b"same", "UNUSED", b""),
        (b"region", "CATEGORY", b""),
        (b"class", "CATEGORY", b""),
        (b"when", "DATE", b"Europe/Paris"),
        (b"note", "TEXT", b""),
        (b"years", "EXPOSURE", b""),
    ]
    levels = [api.level_name(model, 3, k).decode() for k in range(api.level_count(model, 3))]
    assert levels == ["nord", "süd", "west"]
    assert (api.is_classifier(model), api.output_count(model)) == (0, 1)
    assert api.output_name(model, 0) == b"prediction"
    api.free(model)


def test_strings_and_numbers_give_what_predict_gives(api, claims):
    estimator, X, exposure = claims
    X = X.copy()
    X.loc[::7, "region"], X.loc[1::7, "region"], X.loc[2::7, "region"] = "ost", "", " NORD"
    X.loc[::5, "note"] = "a flood at the door"
    expected = estimator.predict(X, exposure)
    rows = rows_of(X, exposure)
    for i in range(0, len(rows), 2):  # the other form of each cell
        weight, age, _, _, kind, *_ = rows[i]
        rows[i][:3] = float(weight[:-3].replace(",", "")), str(age), "anything"
        rows[i][4:6] = str(kind), X["when"][i].timestamp()
    model = api.opened(estimator)
    np.testing.assert_allclose(api.rows(model, rows)[:, 0], expected, rtol=1e-6)
    alone = [api.rows(model, [row])[0, 0] for row in rows[:50]]
    np.testing.assert_allclose(alone, expected[:50], rtol=1e-5)
    api.free(model)


def test_a_classifier_of_an_array_gives_probabilities(api, tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 3))
    estimator = randlearn.ELMClassifier(30, random_state=0)
    estimator.fit(X, np.array(["a", "b", "c"])[X.argmax(axis=1)]).save(tmp_path / "model")
    model = api.load(bytes(tmp_path / "model"))
    assert api.is_classifier(model) == 1
    assert [api.output_name(model, k) for k in range(3)] == [b"a", b"b", b"c"]
    out = np.empty((300, 3))
    assert api.predict(model, 300, 3, X.ctypes.data, None, 3, out.ctypes.data) == 0
    np.testing.assert_allclose(out, estimator.predict_proba(X), atol=1e-6)
    with pytest.raises(ValueError, match=r'^row 0, column 2: "x" is not a number'):
        api.rows(model, [[1, 2, "x"]])
    api.free(model)


def test_it_reads_cells_as_the_command_read_the_file(api, cli, tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        [
            f"{rng.uniform(0, 9):.3f}".replace(".", ","),
            f"{day % 28 + 1:02}/0{day % 9 + 1}/2021",
            str(rng.choice(["-200", "1", "2,5", "4"])),
            str(rng.choice(["EU", "NA", "AS", "void"])),
        ]
        for day in range(200)
    ]
    lines = [";".join([*row, str(i % 28 + len(row[2]))]) for i, row in enumerate(rows)]
    (tmp_path / "rows.csv").write_text("\n".join(["a;day;b;area;y", *lines]))
    cli("fit rows.csv --target y --method elm --missing=-200 --missing void -o model")
    expected = np.array(cli("predict model rows.csv").stdout.split()[1:], float)
    model = api.load(bytes(tmp_path / "model"))
    found = [api.rows(model, [row])[0, 0] for row in rows]
    np.testing.assert_allclose(found, expected, atol=1e-3)
    numbers = [[a, day, float(b.replace(",", ".")), area] for a, day, b, area in rows]
    np.testing.assert_allclose(api.rows(model, numbers)[:, 0], expected, atol=1e-3)
    api.free(model)


@pytest.mark.parametrize(
    ("col", "cell", "message"),
    [
        (0, "heavy", 'row 1, column "weight": "heavy" is not a number; correct it, or pass an'),
        (1, np.inf, 'row 1, column "age": .*infinite'),
        (3, b"\xff", 'row 1, column "region": the string is not UTF-8'),
        (5, "soon", 'row 1, column "when": "soon" is not a date'),
        (7, 0, 'row 1, column "years": the exposure is 0'),
    ],
)
def test_a_bad_cell_is_named(api, claims, col, cell, message):
    model = api.opened(claims[0])
    rows = rows_of(*claims[1:])[:3]
    rows[1][col] = cell
    with pytest.raises(ValueError, match=message):
        api.rows(model, rows)
    api.free(model)


def test_misuse_is_an_error(api, claims):
    model = api.opened(claims[0])
    array = np.ones(8)
    room = array.ctypes.data
    for call, failure, message in [
        (lambda: api.load(None), None, "`path` is NULL"),
        (lambda: api.load(b"/no/model"), None, "/no/model: "),
        (lambda: api.load_bytes(b"nonsense", 8), None, "model"),
        (lambda: api.load(bytes(KEPT / "esn.safetensors")), None, "takes models of tables"),
        (lambda: api.load(bytes(KEPT / "convolution.safetensors")), None, "takes models of tables"),
        (lambda: api.load(bytes(KEPT / "forecast-months.safetensors")), None, "forecaster"),
        (lambda: api.input_count(None), 0, "`model` is NULL"),
        (lambda: api.input_kind(model, 8), -1, "there is no input 8; there are 8"),
        (lambda: api.level_name(model, 3, 3), None, "there is no level 3"),
        (lambda: api.output_name(model, 1), None, "there is no output 1"),
        (lambda: api.predict(model, 1, 7, room, None, 1, room), -1, "the model has 8 and 1"),
        (lambda: api.predict(model, 1, 8, None, None, 1, room), -1, "both NULL"),
        (lambda: api.predict(model, 1, 8, room, None, 1, None), -1, "`predictions` is NULL"),
        (lambda: api.predict(model, 2**64 - 1, 8, room, None, 1, room), -1, "at most"),
    ]:
        assert call() == failure
        assert message in api.last_error().decode()
    assert api.predict(model, 0, 8, None, None, 1, None) == 0
    api.free(model)
    api.free(None)


def test_threads_share_a_model_and_keep_their_own_errors(api, claims):
    model = api.opened(claims[0])
    rows = rows_of(*claims[1:])[:200]
    expected = api.rows(model, rows)

    def work(number):
        for _ in range(5):
            assert api.input_name(model, 100 + number) is None
            np.testing.assert_array_equal(api.rows(model, rows), expected)
            assert f"no input {100 + number};" in api.last_error().decode()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(api.last_error).result() == b""
    api.free(model)
