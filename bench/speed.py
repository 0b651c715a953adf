"""Times the ELM beside its peers, and prints the table of docs/benchmarks.md.

Usage: speed.py PATH_OF_ROW_LATENCY, or speed.py avx2 to hold every contestant to AVX2.
"""

import ctypes
import functools
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import peers
from harness import (
    Array,
    Split,
    california,
    fastest,
    friedman,
    print_row,
    race,
    report,
    start_report,
)
from randlearn import ELMRegressor

PENALTY = 1.0
BATCHES = (500, 2000, 8000)


def encoded(data: Split) -> Split:
    """What the hidden layer sees, in float32, so that the peers compute the same features."""
    identity = np.eye(data.X.shape[1])
    encoder = ELMRegressor(weights=identity, activation="linear", scaling="soft", alpha=1.0)
    encoder.fit(data.X, data.y)
    parts = (encoder.features(data.X), data.y, encoder.features(data.X_test), data.y_test)
    return Split(*(part.astype(np.float32) for part in parts))


def fits(data: Split, single: Split, layer: peers.Layer) -> None:
    def fit(**options: float | str) -> Callable[[], ELMRegressor]:
        return lambda: ELMRegressor().set_params(**options).fit(data.X, data.y)

    same = (layer, single.X, single.y)
    timings = race(
        {
            "tuned": fit(),
            "script": lambda: peers.gram_script(*same),
            "sketch": fit(sketch="gaussian", sketch_size=100),
            "fixed": fit(alpha=PENALTY),
            "exact": fit(alpha=PENALTY, loo_rows="all"),
            **{
                f"hpelm {n}": functools.partial(peers.hpelm_fit, *same, PENALTY, n) for n in BATCHES
            },
        },
        rounds=21,
    )
    modes = {
        f"ridge {mode}": functools.partial(peers.ridge_cv, *same, mode) for mode in ("svd", "eigen")
    }
    timings |= race(modes, rounds=3)
    exact = ELMRegressor(precision="float64").fit(data.X, data.y)
    print_row(
        "Fit, penalty tuned, in float64",
        "",
        f"{data.error(exact.predict(data.X_test)):.4f}",
        *[""] * 5,
    )
    for work, name, peer, prefix in [
        ("Fit, penalty tuned", "tuned", "hidden layer + `RidgeCV`", "ridge"),
        ("Fit, penalty tuned", "tuned", "NumPy Gram script", "script"),
        ("Fit, penalty fixed", "fixed", "hpelm", "hpelm"),
        ('The same, with `loo_rows="all"`', "exact", "hpelm", "hpelm"),
        ("Fit, Gaussian sketch of 100", "sketch", "NumPy Gram script", "script"),
    ]:
        ours, theirs = timings[name], fastest(timings, prefix)
        report(
            work,
            (ours.seconds, data.error(ours.result.predict(data.X_test))),
            peer,
            (theirs.seconds, data.error(theirs.result(single.X_test))),
        )


def predictions(data: Split, single: Split, layer: peers.Layer, row_latency: str | None) -> None:
    model = ELMRegressor(alpha=PENALTY).fit(data.X, data.y)
    rivals = {n: peers.hpelm_fit(layer, single.X, single.y, PENALTY, n) for n in (100, *BATCHES)}
    rows: list[Array] = list(single.X_test[:2000, None])
    timings = race(
        {
            "ours": lambda: model.predict(data.X_test),
            "rows": lambda: [rivals[100](row) for row in rows],
            **{f"hpelm {n}": functools.partial(rivals[n], single.X_test) for n in rivals},
        },
        rounds=15,
    )
    ours, theirs = timings["ours"], fastest(timings, "hpelm")
    errors = data.error(ours.result), data.error(theirs.result)
    report(
        f"Predict {len(data.y_test):,} rows",
        (ours.seconds, errors[0]),
        "hpelm",
        (theirs.seconds, errors[1]),
    )
    if not row_latency:
        return
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model")
        seconds = float(subprocess.check_output([row_latency, Path(folder) / "model"]))
    report(
        "Predict one row, from C++",
        (seconds, errors[0]),
        "hpelm",
        (timings["rows"].seconds / len(rows), errors[1]),
    )


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def wide_fit(data: Split, precision: str = "auto") -> ELMRegressor:
    return ELMRegressor(2000, alpha=PENALTY, solver="exact", precision=precision).fit(
        data.X, data.y
    )


def extra_megabytes(data: Split) -> float:
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = megabytes("VmRSS")
    wide_fit(data)
    return megabytes("VmHWM") - before


def low_noise() -> None:
    data = friedman(8000, 10, noise=0.1)
    timings = race(
        {
            name: functools.partial(ELMRegressor(precision=name).fit, data.X, data.y)
            for name in ("auto", "float64")
        },
        rounds=7,
    )
    fits = [(one.seconds, data.error(one.result.predict(data.X_test))) for one in timings.values()]
    ended_in = timings["auto"].result.report_["precision"]
    report(
        f"Fit, little noise, ending in {ended_in}",
        fits[0],
        '`precision="float64"`',
        fits[1],
    )
    predict = {
        name: functools.partial(one.result.predict, data.X_test) for name, one in timings.items()
    }
    ours, theirs = race(predict, rounds=15).values()
    report(
        f"Predict {len(data.y_test):,} rows with it",
        (ours.seconds, fits[0][1]),
        '`precision="float64"`',
        (theirs.seconds, fits[1][1]),
    )


def many_rows() -> None:
    data = friedman(200_000, 32)
    block = np.random.default_rng(0).standard_normal((10_000, 2000), dtype=np.float32)
    timings = race(
        {
            **{name: functools.partial(wide_fit, data, name) for name in ("auto", "float32")},
            "syrk": functools.partial(peers.bare_syrk, block, 200_000),
        },
        rounds=3,
    )
    for name in ("auto", "float32"):
        model = timings[name].result
        report(
            f"Fit, penalty fixed, 200,000 × 2000, {model.report_['precision']}",
            (timings[name].seconds, data.error(model.predict(data.X_test))),
            "a bare `ssyrk`",
            (timings["syrk"].seconds, None),
        )
    with multiprocessing.get_context("spawn").Pool(1) as fresh:  # with no spare memory to reuse
        extra = fresh.apply(extra_megabytes, (data,))
    print(f"\nThe first of those took {extra:.0f} MB beyond its input.")


def hold_to_avx2() -> None:
    """OpenBLAS and NumPy read their settings as they load, so the script starts again."""
    simd = np.show_config("dicts")["SIMD Extensions"]
    known = sorted(simd.get("found", []) + simd.get("not found", []))
    wide = " ".join(name for name in known if "512" in name or name == "X86_V4")
    settings = {"OPENBLAS_CORETYPE": "Haswell", "NPY_DISABLE_CPU_FEATURES": wide}
    if not settings.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | settings)
    better_than_avx2 = ctypes.c_int64((1 << 9) - 1)
    ctypes.CDLL("libhwy.so.1")._ZN3hwy14DisableTargetsEl(better_than_avx2)  # hwy::DisableTargets


def main() -> None:
    if sys.argv[1] == "avx2":
        hold_to_avx2()
    data = california()
    single = encoded(data)
    layer = peers.Layer.of(ELMRegressor(alpha=PENALTY).fit(data.X, data.y))
    start_report("MSE")
    fits(data, single, layer)
    predictions(data, single, layer, None if sys.argv[1] == "avx2" else sys.argv[1])
    low_noise()
    many_rows()


if __name__ == "__main__":
    main()
