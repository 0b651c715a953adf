"""Times the ELM beside its peers, and prints the table of docs/performance.md.

Usage: speed.py PATH_OF_ROW_LATENCY
"""

import functools
import multiprocessing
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
    for work, name, peer, prefix, target in [
        ("Fit, penalty tuned", "tuned", "hidden layer + `RidgeCV`", "ridge", 7),
        ("Fit, penalty tuned", "tuned", "NumPy Gram script", "script", 1.5),
        ("Fit, penalty fixed", "fixed", "hpelm", "hpelm", 1.3),
        ('The same, with `loo_rows="all"`', "exact", "hpelm", "hpelm", None),
        ("Fit, Gaussian sketch of 100", "sketch", "NumPy Gram script", "script", 6),
    ]:
        ours, theirs = timings[name], fastest(timings, prefix)
        report(
            work,
            (ours.seconds, data.error(ours.result.predict(data.X_test))),
            peer,
            (theirs.seconds, data.error(theirs.result(single.X_test))),
            target,
        )


def predictions(data: Split, single: Split, layer: peers.Layer, row_latency: str) -> None:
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
        5,
    )
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model")
        seconds = float(subprocess.check_output([row_latency, Path(folder) / "model"]))
    report(
        "Predict one row, from C++",
        (seconds, errors[0]),
        "hpelm",
        (timings["rows"].seconds / len(rows), errors[1]),
        10,
    )


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def extra_megabytes(data: Split) -> float:
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = megabytes("VmRSS")
    ELMRegressor(alpha=PENALTY).fit(data.X, data.y)
    return megabytes("VmHWM") - before


def many_rows() -> None:
    data = friedman(200_000, 32)
    with multiprocessing.get_context("spawn").Pool(1) as fresh:  # with no spare memory to reuse
        extra = fresh.apply(extra_megabytes, (data,))

    block = np.random.default_rng(0).standard_normal((200_000, 1000), dtype=np.float32)
    timings = race(
        {
            "ours": lambda: ELMRegressor(alpha=PENALTY).fit(data.X, data.y),
            **{
                f"syrk {n}": functools.partial(peers.bare_syrk, block[:n], 200_000)
                for n in (4000, 200_000)
            },
        },
        rounds=5,
    )
    ours = timings["ours"]
    report(
        "Fit, penalty fixed, 200,000 × 32",
        (ours.seconds, data.error(ours.result.predict(data.X_test))),
        "a bare `ssyrk`",
        (fastest(timings, "syrk").seconds, None),
        1 / 1.2,
    )
    print(
        f"\nThat fit ran in {ours.result.report_['precision']}, "
        f"and took {extra:.0f} MB beyond its input (target: under 150)."
    )


def main() -> None:
    data = california()
    single = encoded(data)
    layer = peers.Layer.of(ELMRegressor(alpha=PENALTY).fit(data.X, data.y))
    start_report("MSE")
    fits(data, single, layer)
    predictions(data, single, layer, sys.argv[1])
    many_rows()


if __name__ == "__main__":
    main()
