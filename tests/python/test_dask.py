import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import randlearn.dask
from distributed import Client, LocalCluster, WorkerPlugin
from randlearn import (
    AutoRegressor,
    ELMClassifier,
    ELMRegressor,
    EnsembleELMClassifier,
    ESNClassifier,
    ESNRegressor,
    _core,
)
from reference import problem
from sklearn.base import clone

UNEVEN = (0, 1, 2500, 0, 37, 1400, 62, 1000, 1000, 0)


@pytest.fixture(scope="module", autouse=True)
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def assert_same(model, local, X, method="predict", atol=1e-7):
    assert model.report_["rows"] == local.report_["rows"]
    assert model.report_["solver"] == local.report_["solver"]
    assert model.alpha_ == pytest.approx(local.alpha_, rel=1e-4)
    np.testing.assert_allclose(getattr(model, method)(X), getattr(local, method)(X), atol=atol)


@pytest.mark.parametrize(
    "options",
    [
        {"sample_rows": "auto"},
        {},
        {"alpha": 0.1, "activation": "tanh+rbf", "plasticity": 0.2},
        {"loo_rows": "all"},
        {"sketch": "srht", "sketch_size": 20},
        {"forgetting": 0.999},
        {"solver": "cg", "precision": "float64"},
    ],
)
def test_an_elm_equals_the_one_machine_model(options):
    X, y = problem(6000)
    y = np.column_stack([y, X[:, 1] ** 2 + y])
    weights = np.random.default_rng(0).choice([0, 1, 3], 6000)
    model = ELMRegressor(50, **{"sample_rows": 700} | options)
    rows = da.from_array(X, (UNEVEN, (3, 1)))
    assert randlearn.dask.fit(model, rows, da.from_array(y, 999), weights) is model
    local = clone(model).fit(X, y, weights)
    assert_same(model, local, X, atol=1e-5)
    assert model.loo_error_ == pytest.approx(local.loo_error_)
    np.testing.assert_array_equal(randlearn.dask.predict(model, rows).compute(), model.predict(X))


def mixed_frame():
    X, y = problem(6000)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(
        kind=np.repeat(["x", "y", "z"], 2000),
        day=pd.date_range("2020-01-01", periods=6000, freq="7h"),
        label=np.where(np.arange(6000) > 5900, "late", np.where(y > 0, "high", "low")),
    )
    frame.loc[::50, "b"] = np.nan
    return frame


@pytest.mark.parametrize(
    "model",
    [
        ELMClassifier(50, sample_rows=700, class_weight="balanced"),
        ELMClassifier(50, class_weight={"late": 4}),
        EnsembleELMClassifier(4, n_neurons=50, sample_rows=700),
    ],
)
def test_parquet_with_categories_dates_and_a_late_class(tmp_path, model):
    frame = mixed_frame()
    dd.from_pandas(frame, npartitions=7).to_parquet(tmp_path / "data")
    stored = dd.read_parquet(tmp_path / "data")
    stored = stored[(stored["kind"] != "y") | (stored["a"] > 3.2)]
    frame = stored.compute()
    X = frame.drop(columns="label")
    local = clone(model).set_params(n_jobs=1).fit(X, frame["label"])  # as in a task
    randlearn.dask.fit(model, stored, "label")
    assert list(model.classes_) == ["high", "late", "low"]
    assert_same(model, local, X, "predict_proba", 1e-5)
    predicted = randlearn.dask.predict(model, stored).compute()
    assert list(predicted) == list(model.predict(X))
    assert predicted.index.equals(frame.index)
    shares = randlearn.dask.predict(model, stored, method="predict_proba").compute()
    np.testing.assert_array_equal(shares[["high", "late", "low"]], model.predict_proba(X))


@pytest.mark.parametrize("scheduler", ["sync", "threads", None])
@pytest.mark.filterwarnings("ignore:.*all but equals")
def test_rows_keep_their_targets_through_a_shuffle(scheduler):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=2000), "k": rng.integers(50, size=2000)})
    rows = dd.from_pandas(frame.assign(y=frame["a"], z=-frame["a"]), npartitions=5)
    keys = dd.from_pandas(pd.DataFrame({"k": range(50), "b": rng.normal(size=50)}), npartitions=4)
    model = ELMRegressor(30, sample_rows=300)
    with dask.config.set(
        {} if scheduler is None else {"scheduler": scheduler, "dataframe.shuffle.method": "disk"}
    ):
        for mixed in (rows.merge(keys, on="k", broadcast=False), rows.set_index("k")):
            assert randlearn.dask.fit(model, mixed, ["y", "z"]).loo_error_ < 0.01
            assert randlearn.dask.fit(model, mixed[["a"]], mixed["y"]).loo_error_ < 0.01


def test_a_series_in_another_order_is_refused():
    frame = mixed_frame().sample(frac=1, random_state=0)
    rows = dd.from_pandas(frame[["a", "c"]], npartitions=3)
    with pytest.raises(ValueError, match="X and y have different indexes"):
        randlearn.dask.fit(ELMRegressor(5), rows, frame["d"])
    with pytest.raises(ValueError, match="X has no column 'typo'"):
        randlearn.dask.fit(ELMRegressor(5), rows, "typo")


def test_unknown_lengths_and_unusable_rows():
    X, y = problem(6000)
    weights = (np.arange(6000) % 9 == 0).astype(float)
    rows, targets, weighed = (da.from_array(values, 1000) for values in (X, y, weights))
    kept = rows[:, 0] > -1
    model = ELMRegressor(20, sample_rows=300)
    randlearn.dask.fit(model, rows[kept], targets[kept], weighed[kept])
    kept = X[:, 0] > -1
    assert_same(model, clone(model).fit(X[kept], y[kept], weights[kept]), X)


def sequences():
    X = np.random.default_rng(0).normal(size=(60, 100, 2))
    return X, np.roll(X[:, :, 0], 1, axis=1) * X[:, :, 1]


@pytest.mark.parametrize("more", [{}, {"noise": 0.01}, {"sample_rows": "auto"}])
def test_a_reservoir_is_split_by_sequence(more):
    X, y = sequences()
    model = ESNRegressor(20, **{"sample_rows": 1500} | more)
    rows = da.from_array(X, ((7, 0, 33, 20), 50, 2))
    randlearn.dask.fit(model, rows, y)
    assert_same(model, clone(model).fit(X, y), X, atol=1e-6)
    np.testing.assert_allclose(randlearn.dask.predict(model, rows).compute(), model.predict(X))


def test_sequences_in_lists_and_frames():
    X, _ = sequences()
    labels = (X[:, -5:, 0].mean(axis=1) > 0).astype(int)
    local = ESNClassifier(20, sample_rows=3000).fit(X, labels)
    listed = randlearn.dask.fit(clone(local), [da.from_array(x, 60) for x in X], labels)
    assert_same(listed, local, X, "decision_function", 1e-6)
    predicted = randlearn.dask.predict(listed, [da.from_array(x, 60) for x in X[:5]])
    assert list(predicted.compute()) == list(local.predict(X[:5]))

    frame = pd.DataFrame(X.reshape(-1, 2), columns=["u", "v"])
    frame = frame.assign(run=np.arange(6000) // 100, y=labels.repeat(100))
    rows = dd.from_pandas(frame, chunksize=1000)
    framed = randlearn.dask.fit(clone(local), rows, "y", sequence="run")
    np.testing.assert_allclose(framed.coef_, local.coef_, atol=1e-6)
    predicted = randlearn.dask.predict(framed, rows, sequence="run").compute()
    assert dict(predicted) == dict(enumerate(local.predict(X)))
    cut = dd.from_pandas(frame, chunksize=1050)
    framed = randlearn.dask.fit(clone(local), cut, "y", sequence="run")
    np.testing.assert_allclose(framed.coef_, local.coef_, atol=1e-6)
    assert randlearn.dask.predict(framed, cut, sequence="run").compute().equals(predicted)
    with pytest.raises(ValueError, match="takes whole sequences"):
        randlearn.dask.fit(clone(local), rows, "y")


@pytest.mark.parametrize("named", [True, False])
def test_a_sequence_spans_partitions(named):
    X, y = (values[:6] for values in sequences())
    frame = pd.DataFrame(X.reshape(-1, 2), columns=["u", "v"]).assign(run=np.arange(600) // 100)
    rows = dd.from_pandas(frame.assign(y=(y + X[:, :, 0]).ravel()), chunksize=40)
    local = ESNRegressor(20, sample_rows=400).fit(X, y + X[:, :, 0])
    given = (rows, "y") if named else (rows[["u", "v", "run"]], rows["y"])
    model = randlearn.dask.fit(clone(local), *given, sequence="run")
    assert model.report_["sequences"] == 6
    predicted = randlearn.dask.predict(model, rows, sequence="run").compute()
    np.testing.assert_allclose(predicted, np.concatenate(local.predict(X)), atol=1e-6)
    assert predicted.index.equals(frame.index)
    again = rows.assign(run=rows["run"] % 4)
    with pytest.raises(ValueError, match="partition 10, row 0: the sequence 0 has already ended"):
        randlearn.dask.fit(clone(local), again, "y", sequence="run")


@pytest.mark.parametrize("cls", [ELMClassifier, ELMRegressor])
def test_a_model_that_learnt_in_chunks_predicts(cls):
    X, y = problem(600)
    model = cls(20).partial_fit(X, y > 0)
    predicted = randlearn.dask.predict(model, da.from_array(X, (200, 4))).compute()
    np.testing.assert_array_equal(predicted, model.predict(X))


def watch(client, on_result):
    """Calls `on_result(key, value)` in the workers, for each task that they finish."""

    class Watcher(WorkerPlugin):
        def setup(self, worker):
            self.worker = worker

        def transition(self, key, start, finish, **more):
            if (start, finish) == ("executing", "memory"):
                on_result(str(key), self.worker.data[key])

    client.register_plugin(Watcher(), name="watcher")


def test_a_worker_is_killed_while_it_holds_sums(client, tmp_path):
    def kill_once(key, value):
        if key.startswith("_tally"):
            try:
                (tmp_path / "killed").touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

    X, y = problem(6000)
    model = ELMRegressor(50, sample_rows=700)
    watch(client, kill_once)
    randlearn.dask.fit(model, da.from_array(X, (500, 4)), y)
    client.unregister_worker_plugin("watcher")
    assert (tmp_path / "killed").exists()
    assert_same(model, clone(model).fit(X, y), X)
    client.wait_for_workers(2)


def test_only_sums_and_a_sample_travel(client, tmp_path):
    def record(key, value):
        if key.startswith(("_tally", "_survey")):
            (tmp_path / key).write_text(str(len(getattr(value, "message", value))))

    X = da.random.default_rng(0).normal(size=(400_000, 10), chunks=(50_000, 10))
    watch(client, record)
    randlearn.dask.fit(ELMRegressor(20, alpha=1e3, sample_rows=500), X, X[:, 0] ** 2)
    client.unregister_worker_plugin("watcher")
    sizes = [int(path.read_text()) for path in tmp_path.iterdir()]
    assert len(sizes) == 16
    assert sum(sizes) < X.nbytes / 100


@pytest.mark.parametrize("sample_rows", [100, "auto"])
def test_the_device_is_the_workers(sample_rows):
    X, y = problem(1000)
    model = ELMRegressor(20, device="cuda", sample_rows=sample_rows)
    try:
        local = clone(model).fit(X, y)
    except RuntimeError:
        with pytest.raises(RuntimeError, match="`device` is cuda") as refusal:
            randlearn.dask.fit(model, da.from_array(X, (300, 4)), y)
        assert refusal.traceback[-1].name in ("_tally", "_fit_whole")
    else:
        assert_same(randlearn.dask.fit(model, da.from_array(X, (300, 4)), y), local, X)


def test_auto_equals_the_one_machine_model():
    X, y = problem(6000)
    model = AutoRegressor(recipe="linear:4,stages:40:8:0.2,guide:20,tanh:30", sample_rows=1000)
    local = clone(model).fit(X, y)
    randlearn.dask.fit(model, da.from_array(X, (UNEVEN, 4)), y)
    assert_same(model, local, X, atol=1e-3)
    assert model.loo_error_ == pytest.approx(local.loo_error_, rel=1e-3)
    lazy = randlearn.dask.predict(model, da.from_array(X, (UNEVEN, 4)))
    np.testing.assert_allclose(lazy.compute(), model.predict(X), atol=1e-5)


def test_bad_input_is_named():
    X, y = problem(1000)
    rows = da.from_array(X, (300, 4))
    with pytest.raises(ValueError, match="there can be no `time_budget`"):
        randlearn.dask.fit(AutoRegressor(5), rows, y)
    with pytest.raises(ValueError, match="X has 1000 rows, but y has 999"):
        randlearn.dask.fit(ELMRegressor(), rows, y[1:])
    with pytest.raises(ValueError, match="X has no rows"):
        randlearn.dask.fit(ELMRegressor(), rows[:0], y[:0])
    X[650, 1] = np.inf
    with pytest.raises(ValueError, match="partition 2: row 50, column 1: the value is infinite"):
        randlearn.dask.fit(ELMRegressor(10, sample_rows=50), da.from_array(X, (300, 4)), y)
    with pytest.raises(ValueError, match=r"damaged|truncated|not a randlearn"):
        _core.merge_surveys([b"not a message"])


@pytest.mark.parametrize(
    "options",
    [{"loss": "tweedie"}, {"loss": "quantile", "quantile": [0.2, 0.8], "monotone": {"a": 1}}],
)
def test_a_loss_takes_passes_over_the_partitions(options):
    X, y = problem(6000)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(y=np.exp(y / 3))
    named = {"exposure": "years"} if options["loss"] == "tweedie" else {}
    rows = frame.assign(years=np.linspace(1, 2, 6000)) if named else frame
    model = ELMRegressor(30, sample_rows=700, precision="float64", **options)
    randlearn.dask.fit(model, dd.from_pandas(rows, npartitions=3), "y", **named)
    local = clone(model).fit(frame[list("abcd")], frame.y, exposure=rows.get("years"))
    assert_same(model, local, frame[list("abcd")], atol=1e-5)
    expected = model.predict(frame[list("abcd")], rows.get("years"))
    lazy = randlearn.dask.predict(model, dd.from_pandas(rows, npartitions=2))
    np.testing.assert_allclose(lazy.compute(), expected)
    if named:
        local.fit(X, frame.y, exposure=rows.years)
        lazy = randlearn.dask.predict(local, da.from_array(X, 2500), exposure=rows.years)
        np.testing.assert_allclose(lazy.compute(), local.predict(X, rows.years))
