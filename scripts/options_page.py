"""Prints docs/options.md from the library's table of options."""

from randlearn import _core

INTRODUCTION = """\
# Options

<!-- Written by `make docs` from the options that the methods declare. -->

An option has one name in C++ and Python, and a flag on the command line. `none` is Python's `None`.
In Python, the estimator's class sets `method` and `task`. `auto` stands for the best known choice,
which may improve between releases; a named choice keeps its meaning. [Methods](methods.md) explains
what the options do.

| Option | Flag | Default | Takes | Meaning |
|---|---|---|---|---|"""

print(INTRODUCTION)
for name, flag, default, accepts, meaning in _core.options():
    shown = "none" if default is None else default
    print(f"| `{name}` | `{flag}` | {shown} | {accepts} | {meaning} |")
