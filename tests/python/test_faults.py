"""Too little memory, a full disk and a kill."""

import re
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from randlearn import ELMRegressor


def test_a_fit_that_cannot_fit_names_one_that_does(cli):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (500_000_000,) * 2)

    cli("generate friedman --rows 6000 -o data.csv")
    fit = "fit data.csv --target y --method elm --threads 1 -o model --neurons"
    message = cli(fit, "5000", status=2, preexec_fn=limit).stderr
    advice = re.search(r"needs about [\d.]+ GB of memory.* --neurons of (\d+) would fit", message)
    cli(fit, advice[1], preexec_fn=limit)


def test_python_is_refused_before_any_work():
    X = np.random.default_rng(0).normal(size=(900_000, 1))
    with pytest.raises(ValueError, match=r"TB of memory.*`n_neurons` of \d+ would fit"):
        ELMRegressor(800_000).fit(X, X[:, 0])


def test_a_full_disk_is_reported(cli):
    done = cli("generate friedman --rows 9 -o /dev/full", status=1)
    assert "/dev/full: cannot write: No space left" in done.stderr


def test_a_kill_during_a_write_leaves_the_old_file(cli):
    (cli.folder / "out.csv").write_text("old")
    words = [*cli.start, "generate", "friedman", "--rows", "99999999", "-o", "out.csv"]
    with subprocess.Popen(words, cwd=cli.folder) as process:
        drafts = Path(f"/proc/{process.pid}/fd")

        def has_written(link):
            try:
                return str(cli.folder) in str(link.readlink()) and link.stat().st_size > 0
            except OSError:
                return False

        while not any(map(has_written, drafts.iterdir())):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert (cli.folder / "out.csv").read_text() == "old"


def test_a_model_header_past_the_limit_is_refused(cli):
    (cli.folder / "m.safetensors").write_bytes((2**40).to_bytes(8, "little") + b"{}")
    assert "the limit is 100000000" in cli("inspect m.safetensors", status=1).stderr
