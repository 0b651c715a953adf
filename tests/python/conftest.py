import json
import os
import subprocess
from pathlib import Path

import hypothesis
import pytest
import randlearn

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    default = Path(__file__).resolve().parents[3] / "shared" / "data"
    folder = Path(os.environ.get("RANDLEARN_DATA", default))
    if not (folder / "regression").is_dir():
        stop = pytest.fail if os.environ.get("RANDLEARN_REQUIRE_DATA") else pytest.skip
        stop(f"no data sets in {folder}; set RANDLEARN_DATA")
    return folder


class Command:
    """Runs `randlearn` in the test's own folder."""

    def __init__(self, folder):
        self.folder = folder
        # Not by `python -m randlearn`, which would import scikit-learn for each call.
        self.start = [str(Path(randlearn.__file__).parent / "bin" / "randlearn")]

    def __call__(self, *arguments, status=0, **more):
        words = [word for a in arguments for word in (a.split() if isinstance(a, str) else [a])]
        done = subprocess.run(
            self.start + words, cwd=self.folder, capture_output=True, text=True, **more
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)


@pytest.fixture
def cli(tmp_path):
    return Command(tmp_path)
