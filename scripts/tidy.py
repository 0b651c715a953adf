"""Runs clang-tidy on what the develop build compiles, batch by batch.

Usage: tidy.py [COMMIT]

Given a commit, it checks only what the changes since then can affect, and more deeply.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "develop"
TIDY = (
    *(ROOT / ".venv/bin/clang-tidy", "-p", BUILD, "--quiet"),
    "--extra-arg=-fno-caret-diagnostics",
    "--extra-arg=-Wno-unknown-warning-option",
    "--extra-arg=-Wno-deprecated-declarations",
    "--removed-arg=-fschedule-insns",
    "--removed-arg=-fsched-pressure",
)
# The analyser follows the paths through a function until it has used this many steps, by default
# 225,000. Nearly all its time goes to the functions that use them up, and fewer let the whole tree
# fit into CI.
QUICK = [
    f"--extra-arg={word}" for word in ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=25000"]
]
SETTINGS = (".clang-tidy", "*CMake*", "cmake", "requirements-dev.txt", "scripts/tidy.py")


def output(*words: str | Path) -> list[str]:
    return subprocess.check_output(words, cwd=ROOT, text=True).splitlines()


def units() -> dict[Path, str]:
    """Each of our C++ files that is given to the compiler, and the object that it makes."""
    found = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        target = entry["command"].partition(" -o ")[2].split()[0]
        if entry["file"].endswith(".cpp") and "nanobind-static" not in target:
            found[Path(entry["file"])] = target
    return found


def changed_since(commit: str) -> set[Path] | None:
    """None if any file may be affected."""
    try:
        if output("git", "diff", "--name-only", commit, "--", *SETTINGS):
            return None
    except subprocess.CalledProcessError:
        return None
    new = output("git", "ls-files", "--others", "--exclude-standard")
    return {ROOT / name for name in output("git", "diff", "--name-only", commit, "--") + new}


def is_affected(target: str, changed: set[Path]) -> bool:
    state, *files = output("ninja", "-C", BUILD, "-t", "deps", target)
    read = {(BUILD / name.strip()).resolve() for name in files}
    return not state.endswith("(VALID)") or not read.isdisjoint(changed)


def passes(flags: list[str], unit: Path) -> bool:
    faster = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # by a tenth
    done = subprocess.run(
        [*TIDY, *flags, unit], env=faster, stdout=subprocess.PIPE, text=True, check=False
    )
    print(done.stdout, end="", flush=True)
    return done.returncode == 0


def main(commit: str = "") -> None:
    changed = changed_since(commit) if commit else None
    chosen = [unit for unit, to in units().items() if changed is None or is_affected(to, changed)]
    # The largest batches take longest, so they go first.
    chosen.sort(key=lambda unit: -unit.read_text(encoding="utf-8").count('.cpp"'))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(partial(passes, [] if commit else QUICK), chosen)).count(False)
    print(f"clang-tidy passed {len(chosen) - failed} of {len(chosen)} files and batches")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
