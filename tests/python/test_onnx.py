"""onnxruntime runs each exported graph, and must agree with the library."""

import json
import sys
from pathlib import Path

import kept_files
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import randlearn
from randlearn import _export
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

KEPT = Path(__file__).parents[1] / "models"
RECIPE = "folds:1,linear:20,box:60,stages:30:8:0.2,guide:30,oblique:40,laplace:40,tanh:40"
TABLES = {
    "tables": "bank_marketing beijing_pm25 caravan crash_severity flight_delays injury_settlements "
    "king_county lecture_ratings loan_rates mnist_5k motor_claim_amounts motor_claim_counts "
    "online_shoppers permeability_qsar shuttle sms_spam weight_lifting",
    "classification": "adult magic mammography pendigits pima_diabetes satimage spambase",
    "regression": "abalone airfoil auto_mpg bank8fm bike_sharing_hour california_housing cpu_act "
    "delta_ailerons elevators energy_efficiency kin8nm pol servo wine_quality_white",
}


def cells(column, kind):
    if kind == "tensor(string)":
        return column.astype(object).map(str, na_action="ignore").fillna("").to_numpy(object)
    if pd.api.types.is_datetime64_any_dtype(column):
        column = (column - pd.Timestamp(0, tz=column.dt.tz)).dt.total_seconds()
    return column.to_numpy(float, na_value=np.nan)


def run(graph, frame):
    onnx.checker.check_model(graph, full_check=True)
    assert {opset.domain for opset in graph.opset_import} <= {"", "ai.onnx.ml"}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    feed = {given.name: cells(frame[given.name], given.type) for given in session.get_inputs()}
    return session.run(None, feed)


def assert_agrees(model, X, y=None, exposure=None):
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    given = {} if exposure is None else {"exposure": exposure}
    if exposure is not None:
        frame = frame.assign(**{exposure.name: exposure})
    outputs = run(randlearn.to_onnx(model), frame)
    expected = model.predict(X, **given)
    assert outputs[0].shape == expected.shape
    if not hasattr(model, "classes_"):
        spread = np.std(expected if y is None else np.asarray(y), axis=0)
        assert np.all(np.abs(outputs[0] - expected) <= 1e-4 * spread)
        return
    chances = model.predict_proba(X)
    np.testing.assert_allclose(outputs[1], chances, rtol=0, atol=1e-4)
    clear = np.diff(np.sort(chances)[:, -2:])[:, 0] > 1e-3
    assert outputs[0][clear].tolist() == expected[clear].tolist()


def spoilt(X):
    """With gaps in every column, unseen levels, and numbers far beyond those of the fit."""
    rng = np.random.default_rng(1)
    columns = {}
    for name, column in X.items():
        chance = rng.random(len(X))
        if pd.api.types.is_float_dtype(column):
            column = column.mask(chance < 0.02, column * 30 + 1)
        elif isinstance(column.dtype, pd.CategoricalDtype) or column.dtype == "str":
            column = column.astype(object).mask(chance < 0.05, "never seen")
        columns[name] = column.mask(chance > 0.95)
    return pd.DataFrame(columns)


def shop(rows, seed=0):
    """A table with every kind of column that a graph takes, and a target that uses them all."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.lognormal(size=rows),
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.uniform(0, 50, rows)),
            "constant": 1.0,
            "colour": rng.choice(np.array(["Red", "green", "blå", None]), rows),
            "heat": np.where(rng.random(rows) < 0.05, -999, rng.normal(20, 3, rows)),
            "when": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(rng.integers(0, 20_000, rows), "h"),
            "store": pd.Categorical(rng.integers(100, 140, rows)),
            "open": rng.random(rows) < 0.5,
        }
    )
    store = X["store"].astype(int)
    y = np.log(X["size"]) + X["age"].fillna(60) / 25 + (X["colour"] == "Red") + (X["heat"] > 21)
    y += np.sin(store) + 2 * np.cos(store) * X["open"] + 2 * (X["when"].dt.hour == 12)
    return X, (y + 0.1 * rng.normal(size=rows)).to_numpy()


def test_the_list_of_tables_is_whole(data):
    for folder, names in TABLES.items():
        found = [path.name.split(".")[0] for path in (data / folder).glob("*.csv*")]
        assert sorted(found) == names.split()


@pytest.mark.parametrize(
    ("folder", "name"), [(folder, name) for folder in TABLES for name in TABLES[folder].split()]
)
def test_every_shared_table(data, folder, name):
    facts = {"task": folder, "categorical": [], "dates": []}
    if folder == "tables":
        facts = json.loads((data / "tables/manifest.json").read_text())[name]
    X = pd.read_csv(next((data / folder).glob(f"{name}.csv*")), low_memory=False)
    X = X.sample(min(len(X), 1500), random_state=0, ignore_index=True)
    y = X.pop(facts.get("target", X.columns[-1]))
    exposure = X.pop(facts["exposure"]) if "exposure" in facts else None
    X = X.astype(dict.fromkeys(facts["categorical"], "category"))
    for date in X.columns.intersection([*facts["dates"], "dteday", "issue_month"]):
        X[date] = pd.to_datetime(X[date], format="mixed")
    train = slice(2 * len(X) // 3)
    given = {} if exposure is None else {"exposure": exposure[train]}
    options = {"random_state": 0, "n_jobs": 1, "loss": facts.get("loss", "auto")}
    kind = "Classifier" if facts["task"] == "classification" else "Regressor"

    auto = getattr(randlearn, f"Auto{kind}")(recipe=RECIPE, **options)
    auto.fit(X[train], y[train], **given)
    if texts := auto.used_as_.get("text"):
        with pytest.raises(ValueError, match=f'"{texts[0]}".* fit again without it or with an ELM'):
            randlearn.to_onnx(auto)
        if name != "sms_spam":  # which has nothing else
            X = X.drop(columns=texts)
            auto.fit(X[train], y[train], **given)
    rows = pd.concat([X, spoilt(X[train.stop :])], ignore_index=True)
    if exposure is not None:
        exposure = pd.concat([exposure, exposure[train.stop :]], ignore_index=True)
    if name != "sms_spam":
        assert_agrees(auto, rows, y, exposure)
    elm = getattr(randlearn, f"ELM{kind}")(n_neurons=50, **options)
    assert_agrees(elm.fit(X[train], y[train], **given), rows, y, exposure)


@pytest.mark.parametrize(
    ("file", "target", "reading"),
    [
        ("AirQualityUCI.csv", "T", {"sep": ";", "decimal": ",", "usecols": range(2, 15)}),
        ("airquality_R.csv", "Ozone", {}),
        ("auto-mpg.data", "a", {"sep": r"\s+", "names": list("abcdefghi"), "na_values": "?"}),
        ("california_housing_raw.csv", "median_house_value", {}),
        ("daily-min-temperatures.csv", "Temp", {"parse_dates": ["Date"]}),
        ("penguins_raw.csv", "Body Mass (g)", {"parse_dates": ["Date Egg"]}),
        ("titanic_train.csv", "Fare", {}),
        ("winequality-white.csv", "quality", {"sep": ";"}),
    ],
)
def test_tables_as_people_published_them(data, file, target, reading):
    X = pd.read_csv(data / "wild" / file, nrows=500, **reading).dropna(subset=target)
    y = X.pop(target)
    model = randlearn.EnsembleELMRegressor(n_neurons=30, random_state=0, n_jobs=1)
    assert_agrees(model.fit(X[::2], y[::2]), pd.concat([X, spoilt(X)]), y)


@pytest.mark.parametrize(
    "model",
    [
        randlearn.ELMRegressor(60, activation="tanh+sigmoid+relu+cos+rbf+linear"),
        randlearn.ELMRegressor(60, scaling="standard", precision="float64"),
        randlearn.ELMRegressor(60, precision="int8"),
        randlearn.ELMRegressor(60, monotone={"size": 1}),
        randlearn.ELMRegressor(60, loss="huber"),
        randlearn.ELMRegressor(60, loss="quantile", quantile=[0.1, 0.45, 0.5]),
        randlearn.EnsembleELMRegressor(n_neurons=30),
        randlearn.PrunedELMRegressor(n_neurons=40),
        randlearn.GrowingELMRegressor(n_neurons=30),
        randlearn.ELMSVR(n_neurons=40),
        randlearn.AutoRegressor(recipe=RECIPE, loss="quantile", quantile=[0.2, 0.8]),
        randlearn.AutoRegressor(recipe=RECIPE.replace("folds:1", "folds:3"), loss="huber"),
        randlearn.AutoRegressor(recipe=RECIPE, monotone={"size": 1}),
    ],
    ids=lambda model: type(model).__name__,
)
def test_methods_and_losses(model):
    X, y = shop(800)
    assert_agrees(model.set_params(random_state=0).fit(X, y), spoilt(shop(1000, 1)[0]), y)


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
@pytest.mark.parametrize("name", ["years", "size", None])
def test_a_log_link_takes_the_exposure_of_its_fit(loss, name):
    X, y = shop(600)
    exposure = None if name is None else X["size"].rename(name)
    model = randlearn.ELMRegressor(40, loss=loss, random_state=0)
    model.fit(X, np.exp(y / 3), exposure=exposure)
    assert_agrees(model, X, exposure=exposure)


def test_effects_with_pairs():
    X, y = shop(3000)
    model = randlearn.AutoRegressor(recipe=RECIPE, random_state=0).fit(X, np.c_[y, -(y**2)])
    assert model.used_as_["effects"] == ["store"]
    assert model.used_as_["pairs"]
    assert_agrees(model, spoilt(shop(2000, 1)[0]), np.c_[y, -(y**2)])


def test_stages_take_the_same_side_of_every_edge():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(53_000, 30))
    y = np.sign(np.sin(X.sum(axis=1))) + X.sum(axis=1)
    model = randlearn.AutoRegressor(recipe="folds:1,linear:30,stages:60:8:0.5", random_state=0)
    model.fit(X[:3000], y[:3000])
    assert "Scan" in {node.op_type for node in randlearn.to_onnx(model).graph.node}
    assert_agrees(model, X[3000:], y)


@pytest.mark.parametrize("zone", [None, "America/New_York", "+05:30"])
def test_dates_are_read_on_the_clock_of_the_fit(zone):
    def dated(times):
        return pd.DataFrame({"when": times.tz_convert(zone)})

    X = dated(pd.date_range("2020-01-01", periods=3000, freq="7h", tz="UTC"))
    y = (X["when"].dt.hour == 12) + np.sin(X["when"].dt.hour)
    new = dated(pd.date_range("1969-03-01", "2040-01-01", freq="1871min", tz="UTC"))
    for recipe in ("linear:9", "linear:9,stages:50:32:0.5"):
        model = randlearn.AutoRegressor(recipe=recipe, random_state=0).fit(X, y)
        assert_agrees(model, pd.concat([X, spoilt(new)]), y)


@pytest.mark.parametrize("name", ["box", "laplace", "linear", "oblique", "stages", "tanh"])
def test_each_kind_of_member_in_a_kept_file(name):
    model = randlearn.load(KEPT / f"v2/auto-{name}.safetensors")
    assert_agrees(model, spoilt(kept_files.FRAME))


def test_laplace_neurons_agree_at_their_own_centres(data):
    X = pd.read_csv(data / "regression/servo.csv")
    y = X.pop("class")
    model = randlearn.AutoRegressor(recipe="linear:20,guide:200,laplace:200", random_state=0)
    assert "laplace" in [member["activation"] for member in model.fit(X, y).members_]
    assert_agrees(model, X, y)


@pytest.mark.parametrize(
    "labels", [[False, True], [3, 7, 20], [1.0, 2.0], ["low", "mid", "très haut"]], ids=str
)
def test_labels_keep_their_type(labels):
    X, y = shop(600)
    y = np.array(labels)[pd.qcut(y, len(labels), labels=False)]
    for model in (
        randlearn.ELMClassifier(40, random_state=0),
        randlearn.ELMClassifier(40, loss="logistic", random_state=0),
        randlearn.AutoClassifier(recipe=RECIPE, random_state=0),
    ):
        assert_agrees(model.fit(X, y), spoilt(X))
        graph = randlearn.to_onnx(model)
        assert json.loads(graph.metadata_props[0].value) == labels
        assert type(run(graph, X)[0].tolist()[0]) is type(labels[0])


def test_a_class_without_weight_keeps_its_column():
    X, y = shop(300)
    y = pd.qcut(y, 3, labels=False)
    assert_agrees(randlearn.ELMClassifier(30, random_state=0).fit(X, y, sample_weight=y != 1), X)


def test_the_inputs_are_the_columns_in_use_whatever_their_names():
    X, y = shop(300)
    X = X.rename(columns={"size": "prediction", "age": "constant.3", "colour": "a b/ü"})
    model = randlearn.ELMRegressor(30, random_state=0).fit(X, y[:, None])
    graph = randlearn.to_onnx(model)
    assert [given.name for given in graph.graph.input] == X.columns.drop("constant").tolist()
    assert [output.name for output in graph.graph.output] == ["prediction_"]
    assert_agrees(model, X, y)


@pytest.mark.parametrize("rows", [0, 1])
def test_no_row_and_one_row(rows):
    X, y = shop(800)
    model = randlearn.AutoRegressor(recipe=RECIPE, random_state=0).fit(X, y)
    (found,) = run(randlearn.to_onnx(model), X[:rows])
    np.testing.assert_allclose(found, model.predict(X)[:rows], atol=1e-4 * y.std())


def test_usual_spellings_of_levels_and_gaps_match():
    X, y = shop(400)
    model = randlearn.ELMRegressor(30, random_state=0).fit(X, y)
    other = X[:8].assign(
        colour=["red", " Red", "Green", "BLÅ", "NA", "nan", "?", "null"],
        store=["101.0", "101", "7", "", "N/A", "139.0", "#N/A", " "],
        open=["true", "YES", "0", "1.0", "f", "False", "", "perhaps"],
    )
    assert_agrees(model, other, y)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("esn", "ESNRegressor cannot be exported, since the graph has no form for its reservoir"),
        ("convolution", "no form for its convolutions"),
        ("features", "RandomFeatures cannot be exported"),
        ("map-svd", "RandomProjection cannot be exported"),
        ("forecast-months", "Forecaster cannot be exported"),
    ],
)
def test_what_a_graph_cannot_express_is_refused(file, cause):
    with pytest.raises(ValueError, match=f"{cause}.*; save the model, and run it with"):
        randlearn.to_onnx(randlearn.load(KEPT / f"v2/{file}.safetensors"))


def test_what_is_no_fitted_model_is_refused():
    with pytest.raises(NotFittedError):
        randlearn.to_onnx(randlearn.ELMRegressor())
    with pytest.raises(TypeError, match="take the estimator out of a pipeline"):
        randlearn.to_onnx(make_pipeline(randlearn.ELMRegressor()))


def test_the_command_agrees_with_predict_and_remembers_the_gaps_of_the_fit(cli, tmp_path):
    X, y = shop(400)
    X["colour"] = X["colour"].fillna("unknown")
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    cli("fit rows.csv --target y --method elm --missing=-999 --missing unknown -o model")
    assert _export.main([str(tmp_path / "model"), "-o", str(tmp_path / "model.onnx")]) == 0
    expected = np.array(cli("predict model rows.csv").stdout.split()[1:], float)
    (found,) = run(onnx.load(tmp_path / "model.onnx"), X)
    np.testing.assert_allclose(found, expected, atol=1e-4 * y.std())


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("absent", "out", "absent: "),
        ("table.csv", "out", "table.csv: "),
        ("esn", "out", "esn: the ESNRegressor cannot be exported"),
        ("elm", "elm", "elm: the output would replace this input"),
        ("elm", "no/out", "no/out: "),
    ],
)
def test_the_command_fails_in_one_line_and_writes_nothing(
    source, output, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    files = {name: (KEPT / f"v2/{name}.safetensors").read_bytes() for name in ("elm", "esn")}
    files["table.csv"] = b"a,b\n1,2\n"
    for name, content in files.items():
        Path(name).write_bytes(content)
    assert _export.main([source, "-o", output]) == 1
    error = capsys.readouterr().err
    assert error.startswith(f"error: {message}")
    assert error.count("\n") == 1
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_missing_extra_is_named(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert _export.main([str(KEPT / "v2/elm.safetensors"), "-o", str(tmp_path / "out")]) == 1
    assert "pip install 'randlearn[onnx]'" in capsys.readouterr().err
