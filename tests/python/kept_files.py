"""The files that a release wrote, and the questions that they are asked ever after.

To keep those of the installed release: python tests/python/kept_files.py tests/models/v2
"""

import contextlib
import copy
import io
import json
import pickle
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import randlearn as rl
from safetensors import safe_open

ROWS = 120
ASKED = slice(0, 4)


def table(rows=ROWS):
    random = np.random.RandomState(0)  # whose numbers NumPy will never change
    frame = pd.DataFrame(random.uniform(-2, 2, (rows, 3)).round(2), columns=["a", "b", "c"])
    frame["colour"] = random.choice(["red", "green", "blue"], rows)
    signal = np.sin(2 * frame.a) + frame.b * frame.c + (frame.colour == "red")
    frame["y"] = (signal + 0.1 * random.normal(size=rows)).round(2)
    frame["grade"] = np.array(["low", "mid", "high"])[np.digitize(frame.y, [-0.3, 0.8])]
    return frame


TABLE = table()
FRAME = TABLE[["a", "b", "c", "colour"]]
ARRAY = TABLE[["a", "b", "c"]].to_numpy()
Y, GRADE = TABLE.y.to_numpy(), TABLE.grade.to_numpy()
WAVE = np.sin(np.arange(ROWS) * np.pi / 6) + 0.02 * ARRAY[:, 0]
SERIES = 20 + 0.1 * np.arange(60) + 3 * WAVE[:60]
SEQUENCES = list(ARRAY.reshape(20, 6, 3))
TREES = ["a(b c)", "a(c b)", "b(a(c))", "c", "a(b(c c) a)", "b(b b b)", "c(a)", "a(a(a))"] * 2
WIDE = np.random.RandomState(1).normal(size=(ROWS, 130)).round(2)
CASES = [WIDE[2 * i : 2 * i + 2, : 20 + i] for i in range(8)]
TYPED = FRAME.assign(
    a=FRAME.a.where(np.arange(ROWS) % 7 != 1),
    colour=FRAME.colour.astype("category"),
    flag=FRAME.b > 0,
    day=pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(ROWS) * 37 % ROWS * 151, "h"),
)
ZONED = TYPED.assign(day=TYPED.day.dt.tz_localize("UTC").dt.tz_convert("America/New_York"))
LONG = pd.DataFrame(
    {
        "unique_id": np.tile(["a", "b", "c"], 40),
        "ds": pd.date_range("2024-01-01", periods=40).repeat(3),
        "y": 10 + Y + 3 * WAVE,
        "region": np.tile(["north", "north", "south"], 40),
        "visits": ARRAY[:, 1],
        "price": ARRAY[:, 0],
    }
)
FIXED = {"spectral_radius": 0.8, "leak": 0.7, "input_scale": 0.5, "bias_scale": 0.2}


def auto(family):
    return rl.AutoRegressor(recipe=f"folds:1,linear:1,guide:12,{family}:12")


def series(index):
    return pd.Series(SERIES, index, name="sales")


def estimators():
    """By name: the estimator, and the arguments of its fit."""
    values, classes = (FRAME, Y), (FRAME, GRADE)
    steps, pooled = (ARRAY, Y), (SEQUENCES, GRADE[:20])
    both = np.column_stack([Y, WAVE])
    return {
        "elm": (rl.ELMRegressor(12, activation="tanh+sigmoid+relu+cos+rbf+linear"), *values),
        "elm-two-targets": (rl.ELMRegressor(8, plasticity=0.3), ARRAY, both),
        "elm-own-weights": (rl.ELMRegressor(weights=np.eye(3), biases=np.ones(3)), ARRAY, Y),
        "elm-sketch": (rl.ELMRegressor(12, sketch="srht", sketch_size=5), *values),
        "elm-float32": (rl.ELMRegressor(8, precision="float32", alpha=1), *values),
        "elm-cg": (rl.ELMRegressor(4, solver="cg", sample_rows=60), *values),
        "elm-typed": (rl.ELMRegressor(6), TYPED, Y),
        "elm-zoned": (rl.ELMRegressor(6), ZONED, Y),
        "elm-classes": (rl.ELMClassifier(8, class_weight={"low": 2}), *classes),
        "elm-truths": (rl.ELMClassifier(8), ARRAY, Y > 0),
        "elm-integers": (rl.ELMClassifier(8), ARRAY, np.digitize(Y, [0, 1]) * 5),
        "ensemble": (rl.EnsembleELMRegressor(n_members=4, n_neurons=8), *values),
        "ensemble-classes": (rl.EnsembleELMClassifier(n_members=4, n_neurons=8), *classes),
        "op-elm": (rl.PrunedELMRegressor(15, alpha=0), *values),
        "trop-elm-classes": (rl.PrunedELMClassifier(15), *classes),
        "em-elm": (rl.GrowingELMRegressor(8, stop="size"), *values),
        "eem-elm-classes": (rl.GrowingELMClassifier(8, n_candidates=3), *classes),
        "svm": (rl.ELMSVR(8), *values),
        "svm-classes": (rl.ELMSVC(8), *classes),
        "auto-linear": (rl.AutoRegressor(recipe="folds:2,linear:6"), *values),
        "auto-span": (rl.AutoRegressor(recipe="folds:1,linear:1,span:6"), WIDE, WIDE.sum(1)),
        **{f"auto-{name}": (auto(name), *values) for name in ("box", "oblique", "laplace", "tanh")},
        "auto-classes": (rl.AutoClassifier(recipe="folds:2,linear:6,box:10"), *classes),
        "auto-truths": (rl.AutoClassifier(recipe="folds:1,linear:6,box:10"), FRAME, Y > 0),
        "esn": (rl.ESNRegressor(6), *steps),
        "esn-stack": (rl.ESNRegressor(8, n_layers=2, topology="ring", **FIXED), *steps),
        "esn-feedback": (rl.ESNRegressor(6, feedback=True, horizon=6), None, WAVE),
        "esn-squashed": (rl.ESNRegressor(6, output_activation="tanh", **FIXED), ARRAY, WAVE / 2),
        "esn-sequences": (rl.ESNClassifier(6), *pooled),
        "r2sp": (rl.R2SPRegressor(15), *steps),
        "r2sp-sequences": (rl.R2SPClassifier(15), *pooled),
        "lsm-rate": (rl.LSMRegressor(12, encoding="rate", step_ms=10, input_scale=1), *steps),
        "lsm-gates": (rl.LSMClassifier(12, neuron="gate"), ARRAY, GRADE),
        "trees": (rl.TreeESNRegressor(6, children="ordered"), TREES, Y[:16]),
        "trees-classes": (rl.TreeESNClassifier(6), TREES, GRADE[:8].tolist() * 2),
        "features": (rl.RandomFeatures(4), FRAME),
        **{
            f"map-{method}": (rl.RandomProjection(2, method=method), ARRAY)
            for method in ("achlioptas", "very-sparse", "sparse-sign", "fjlt", "svd")
        },
        "forecast-array": (rl.Forecaster(3), np.column_stack([SERIES, WAVE[:60]])),
        "forecast-months": (
            rl.Forecaster(3),
            series(pd.period_range("2019", periods=60, freq="M")),
        ),
        "forecast-weekdays": (rl.Forecaster(3), series(pd.bdate_range("2024-01-01", periods=60))),
        "forecast-hours": (
            rl.Forecaster(3),
            series(pd.date_range("2024-01-01", periods=60, freq="h", tz="Europe/Paris")),
        ),
    }


def answers(model, inputs):
    """All that a fitted estimator says of the first rows, by the name of the method."""
    if isinstance(model, rl.Forecaster):
        return {
            name: np.asarray(getattr(model, name)(7)).tolist()
            for name in ("forecast", "forecast_interval", "forecast_times")
        }
    if isinstance(model, rl.PanelForecaster):
        first = model.forecast(LONG[-21:].drop(columns="y"), level=0.8)
        later = copy.deepcopy(model).update(LONG[-21:-18]).forecast(LONG[-18:].drop(columns="y"))
        return {
            "times": first.ds.astype(str).tolist(),
            "forecast": first[["forecast", "lower", "upper"]].to_numpy().tolist(),
            "updated": later.forecast.tolist(),
            "backtest": model.backtest().by_series.mase.tolist(),
        }
    if inputs is None:
        return {"predict": model.predict(28, teacher=WAVE[:24])[24:].tolist()}
    names = ["predict", "predict_proba", "predict_interval", "transform"]
    return {
        name: np.asarray(getattr(model, name)(inputs[ASKED])).tolist()
        for name in names
        if hasattr(model, name)
    }


def newer_estimators():
    """As `estimators`, for what format version 1 did not have."""
    row = np.arange(1000)
    shop, kind = row * 7 % 41, row * 3 % 4
    words = np.array(["late", "fine", "cold", "kind", "slow", "good", "rude"])
    X = pd.DataFrame(
        {
            "x": np.cos(row),
            "outlet": [f"s{i}" for i in shop],
            "kind": [f"k{i}" for i in kind],
            "remark": [" ".join(words[[i % 7, i // 7 % 7, i // 49 % 7, i // 343]]) for i in row],
        }
    )
    y = np.sign(X.x) + np.sin(shop) + np.cos(shop * kind) + X.remark.str.count("late")
    recipe = "folds:1,linear:1,stages:8:4:0.5"
    return {
        "auto-effects": (rl.AutoRegressor(recipe=recipe, max_size_mb=0.2), X, y),
        "auto-stages": (rl.AutoClassifier(recipe=recipe), FRAME, GRADE),
        "convolution": (rl.ConvolutionClassifier(250), CASES, GRADE[:8]),
        "convolution-features": (rl.ConvolutionFeatures(60), CASES),
        "panel": (rl.PanelForecaster(3, n_neurons=3, known_ahead=["price"]), LONG[:-21]),
    }


def learners():
    """By name: an estimator, and the rows of which it has the first half when it is kept."""
    summed = {"sample_rows": 20, "alpha": 0.1}
    late_class = np.where(np.arange(ROWS) < 70, np.where(Y > 0, "high", "low"), GRADE)
    return {
        "learning-sample": (rl.ELMRegressor(6, alpha=0.1), FRAME, Y),
        "learning-sums": (rl.ELMRegressor(6, forgetting=0.99, **summed), FRAME, Y),
        "learning-classes": (rl.ELMClassifier(6, **summed), FRAME, late_class),
        "learning-ensemble": (
            rl.EnsembleELMRegressor(n_members=2, n_neurons=6, **summed),
            ARRAY,
            Y,
        ),
        "learning-esn": (rl.ESNRegressor(6, washout=3, **FIXED, **summed), ARRAY, Y),
    }


def command(folder, words, status=0, **more):
    start = [sys.executable, "-m", "randlearn"]
    done = subprocess.run(start + words.split(), cwd=folder, capture_output=True, text=True, **more)
    assert done.returncode == status, done.stderr
    return done.stdout


def printed(text):
    return pd.read_csv(io.StringIO(text)).head(ASKED.stop).to_dict("list")


def spelt_table():
    """Columns that later releases may read otherwise in a new fit, but not for an old model."""
    day = TYPED.day.dt
    return pd.DataFrame(
        {
            "share": [f"{50 + 20 * a:.0f}%" for a in TABLE.a],
            "cost": [f"€{1500 + 200 * b:.2f}".replace(".", ",") for b in TABLE.b],
            "reading": np.where(np.arange(ROWS) % 9 == 2, -999, (10 * TABLE.c).round()).astype(int),
            "region": TABLE.colour.map({"red": "NA", "green": "EU", "blue": "AS"}),
            "open": np.where(TABLE.a > 0, "True", "False"),
            "born": [f"{13 + i % 15}/02/{55 + i * 17 % 45}" for i in range(ROWS)],
            "when": day.strftime("%Y-%m-%dT%H:%M:%S-05:00"),
            "level": np.where(np.arange(ROWS) % 5 == 3, "unknown", np.arange(ROWS) % 11),
            "y": TABLE.y.map("{:.2f}".format).str.replace(".", ","),
        }
    )


TIMES = {
    "years": np.arange(1960, 2020),
    "quarters": pd.period_range("2005", periods=60, freq="Q").astype(str),
    "month-ends": pd.date_range("2019-01-31", periods=60, freq="ME").strftime("%d/%m/%Y"),
    "month-names": pd.date_range("2019-01-01", periods=60, freq="MS").strftime("%b %Y"),
}

# By name: what makes a file with the command, and what uses it.
COMMANDS = {
    "spelt": (
        "fit spelt.csv --target y --missing unknown --method elm --neurons 6 -o {file}",
        "predict {file} spelt.csv --interval 0.8",
    ),
    "libsvm": ("fit rows.svm --method elm --neurons 6 -o {file}", "predict {file} rows.svm"),
    "named-sequences": (
        "fit runs.csv --target grade --sequence run --method esn --neurons 6 -o {file}",
        "predict {file} runs.csv --probabilities",
    ),
    **{
        f"forecast-{name}": (
            f"forecast {name}.csv --horizon 3 --neurons 3 --save {{file}}",
            "forecast {file} --horizon 5",
        )
        for name in TIMES
    },
}

SHARDS = "0.csv 1.csv 2.csv"
SUMMED = "--neurons 6 --alpha 0.1 --sample-rows 20"
ELM = f"--target y --ignore grade --method elm {SUMMED}"
PLANS = {
    "elm": ELM,
    "ensemble": f"--target grade --ignore y --method ensemble --members 2 {SUMMED}",
}
# By the stage at which it stopped: the fit. One with a pipe has the last shard as its input.
CHECKPOINTS = {
    "survey": f"fit {SHARDS} {ELM}",
    "pass": f"fit {SHARDS} {ELM}",
    "pipe": f"fit 0.csv 1.csv - {ELM}",
}


def write_inputs(folder):
    def write(name, frame, **more):
        frame.to_csv(folder / name, index=False, float_format="%.2f", **more)

    for i in range(3):
        write(f"{i}.csv", TABLE[40 * i : 40 * i + 40])
    write("spelt.csv", spelt_table(), sep=";")
    write("runs.csv", FRAME.assign(run=np.arange(ROWS) // 6, grade=GRADE[:20].repeat(6)))
    for name, times in TIMES.items():
        write(f"{name}.csv", pd.DataFrame({"time": times, "sales": SERIES}))
    lines = (f"{y} 1:{a} 2:{b} 3:{c}\n" for y, (a, b, c) in zip(Y, ARRAY, strict=True))
    (folder / "rows.svm").write_text("".join(lines))


def resume(folder, stage):
    last = (folder / "2.csv").read_text()
    command(folder, f"{CHECKPOINTS[stage]} -o model --resume", input=last)
    return printed(command(folder, "predict model 0.csv"))


def stop_in_a_pass(folder):
    """Kills fits until one leaves sums of only some of the shards."""
    words = f"{CHECKPOINTS['pass']} -o model --checkpoint-seconds 0".split()
    checkpoint = folder / "model.checkpoint"

    def is_in_a_pass():
        with contextlib.suppress(Exception), safe_open(checkpoint, "numpy") as file:
            passes = json.loads(file.metadata()["progress"])["answers"]
            return len(passes) == 1 and not passes[0]["finished"]
        return False

    while not is_in_a_pass():
        checkpoint.unlink(missing_ok=True)
        with subprocess.Popen([sys.executable, "-m", "randlearn", *words], cwd=folder) as process:
            while process.poll() is None and not is_in_a_pass():
                pass
            process.kill()


def stop_at_a_bad_row(folder, stage):
    good = (folder / "2.csv").read_text()
    bad = good + "oops,1,1,red,1,low\n"
    (folder / "2.csv").write_text(bad)
    command(folder, f"{CHECKPOINTS[stage]} -o model", status=1, input=bad)
    (folder / "2.csv").write_text(good)


def visits():
    """With a zone, a unit, a code for a gap, an entity, and a cost that drifts."""
    row = np.arange(160)
    X = pd.DataFrame(
        {
            "at": pd.date_range("2023-02-01", periods=160, freq="31h", tz="Europe/Paris"),
            "shop": [f"s{i % 10}" for i in row],
            "share": [f"{1 + 7 * i % 40}%" for i in row],
            "level": np.where(row % 9 == 0, -999, np.cos(row)),
        }
    )
    return X, 3 * np.sin(row / 20) ** 2 + np.cos(row % 10) ** 2


def visit_answers(model):
    new = visits()[0][:4].assign(shop=["s1", "new"] * 2, share=[0.05, 0.1, 0.2, 0.3])
    new["at"] = new["at"].dt.tz_convert("UTC") + pd.to_timedelta([0, 0, 210, 210], "D")
    lower, upper = model.predict_interval(new)
    return {"lower": lower.tolist(), "upper": upper.tolist()}


def keep_estimators(kept):
    model = rl.ELMRegressor(30, alpha=0.1).fit(*visits())
    model.save(kept / "visits.safetensors")
    yield "visits", visit_answers(model)
    for name, (model, *data) in (estimators() | newer_estimators()).items():
        model.fit(*data).save(kept / f"{name}.safetensors")
        if name.startswith("auto-") and name[5:] not in ("classes", "truths", "effects"):
            assert name[5:] in [member["activation"] for member in model.members_], name
        first_of_class = type(model).__name__ not in (path.stem for path in kept.glob("*.pickle"))
        if first_of_class:
            (kept / f"{type(model).__name__}.pickle").write_bytes(pickle.dumps((name, model)))
        yield name, answers(model, data[0])
    for name, (model, X, y) in learners().items():
        model.partial_fit(X[:60], y[:60]).save(kept / f"{name}.safetensors", resumable=True)
        (kept / f"{name}.pickle").write_bytes(pickle.dumps((name, model)))
        yield name, answers(model.partial_fit(X[60:], y[60:]), X)


def keep_commands(kept, folder):
    write_inputs(folder)
    for name, (make, use) in COMMANDS.items():
        command(folder, make.format(file=kept / f"{name}.safetensors"))
        yield name, printed(command(folder, use.format(file=kept / f"{name}.safetensors")))
    for name, flags in PLANS.items():
        plan = kept / f"plan-{name}.safetensors"
        parts = [str(kept / f"part-{name}-{i}.safetensors") for i in range(3)]
        command(folder, f"plan {SHARDS} {flags} -o {plan}")
        for i, part in enumerate(parts):
            command(folder, f"fit {i}.csv --plan {plan} -o {part}")
        command(folder, f"merge {' '.join(parts)} -o model")
        yield f"plan-{name}", printed(command(folder, "predict model 0.csv"))
    for stage in CHECKPOINTS:
        stop_in_a_pass(folder) if stage == "pass" else stop_at_a_bad_row(folder, stage)
        shutil.copy(folder / "model.checkpoint", kept / f"checkpoint-{stage}.safetensors")
        yield f"checkpoint-{stage}", resume(folder, stage)


def keep(kept):
    kept.mkdir()
    warnings.simplefilter("ignore", rl.FitWarning)
    with tempfile.TemporaryDirectory() as folder:
        found = [*keep_estimators(kept), *keep_commands(kept, Path(folder))]
    lines = (f"{json.dumps(name)}: {json.dumps(said)}" for name, said in found)
    (kept / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    keep(Path(sys.argv[1]).resolve())
