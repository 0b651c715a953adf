import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from randlearn import ELMRegressor
from reference import problem


def fitted(seed=0, **options):
    X, y = problem(3000, inputs=8, noise=1)
    return ELMRegressor(300, random_state=seed, **options).fit(X, y).predict(X)


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


@pytest.mark.parametrize("options", [{}, {"alpha": 5.0}, {"sketch": "fjlt", "sketch_size": 40}])
def test_threads_change_only_the_rounding(options):
    for precision, tolerance in [("float64", 1e-7), ("auto", 1e-2)]:
        one, eight = (fitted(n_jobs=n, precision=precision, **options) for n in (1, 8))
        np.testing.assert_allclose(one, eight, atol=tolerance)
    np.testing.assert_array_equal(fitted(n_jobs=8, **options), eight)


def test_fits_in_parallel_threads():
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(
            list(pool.map(fitted, range(8))), [fitted(seed) for seed in range(8)]
        )


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fit_a_fork_a_fit():
    before = fitted()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(fitted).get(timeout=120), before)
    np.testing.assert_array_equal(fitted(), before)


def thread_count():
    return len(list(Path("/proc/self/task").iterdir()))


def test_sixty_fits_leave_no_memory_or_threads():
    for _ in range(5):
        fitted()
    memory, threads = resident_megabytes(), thread_count()
    for _ in range(60):
        fitted()
    assert resident_megabytes() < memory + 20
    # The kernel lists a thread for a moment after it has been joined.
    deadline = time.monotonic() + 5
    while thread_count() > threads and time.monotonic() < deadline:
        time.sleep(0.01)
    assert thread_count() <= threads


@pytest.mark.parametrize(
    ("name", "rows"), [("ELMRegressor", "3000000"), ("EnsembleELMRegressor", "3000")]
)
def test_a_fit_releases_the_gil_and_stops_on_ctrl_c(name, rows):
    # The fit would take minutes, and the thread that interrupts it needs the GIL.
    script = """
import os, signal, sys, threading, numpy as np, randlearn
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).normal(size=(int(sys.argv[2]), 2))
model = getattr(randlearn, sys.argv[1])(n_neurons=3000, plasticity="loo")
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    model.fit(X, X[:, 0])
except KeyboardInterrupt:
    print("stopped", hasattr(model, "coef_"))
print(model.set_params(n_neurons=5).fit(X[:99], X[:99, 0]).predict(X[:7]).shape)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, name, rows], capture_output=True, text=True, timeout=120
    )
    assert done.stdout == "stopped False\n(7,)\n", done.stderr
