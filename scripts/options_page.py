"""Prints docs/options.md from the library's table of options and the command's own help."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

import randlearn
from randlearn import _core

COMMAND = Path(randlearn.__file__).parent / "bin" / "randlearn"

INTRODUCTION = """\
# Options and flags

<!-- Written by `make docs` from the options that the methods declare, and the command's help. -->

A **method** is a kind of model, and an **option** is one of its settings. An option has one name in
Python and C++, and a flag on the command line. `randlearn fit --help METHOD` prints those of one
method. The command also has [flags of its own](#the-commands-own-flags), for files and columns.

The command `randlearn fit` and the function `fit_files` use the method `auto` unless you choose
another with `--method` or `method`. In Python an estimator's class sets the method and the task.
Only `randlearn plan` and the C++ function `fit` start from `elm`, and `randlearn project` starts
from `gaussian`. [Methods](methods.md) explains what the methods do.

The value `none` is Python's `None`. The value `auto` stands for the best known choice, which may
improve between releases, while a named choice keeps its meaning. A method refuses an option that
it does not take.
"""

OWN_FLAGS = """
## The command's own flags

`fit_files` takes the flags for columns and for reading as arguments, with underscores for hyphens.
[Data](data.md) gives the rules by which files are read."""

EXPORT = """\
`randlearn export MODEL -o FILE` writes a model as ONNX, and has no other flags. It needs the Python
package with the extra `onnx`. [Deploying a model](deploy.md) describes it."""


def output_of(*words: str) -> str:
    return subprocess.check_output([COMMAND, *words], text=True)


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    print()
    for cells in (heads, ["---"] * len(heads), *rows):
        print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")


def shown(value: object) -> str:
    return f"`{str(value).lower() if value is None or isinstance(value, bool) else value}`"


def who_takes(name: str, defaults: dict[str, dict[str, Any]]) -> str:
    methods = defaultdict(list)
    for method, own in defaults.items():
        if name in own:
            methods[shown(own[name])].append(method)
    return "<br>".join(
        f"{value} for {'every method' if len(some) == len(defaults) else ', '.join(some)}"
        for value, some in methods.items()
    )


def print_options() -> None:
    (_, _, _, methods, _), *options = _core.options()
    defaults = {method: _core.defaults(method) for method in re.split(", | or ", methods)}
    print("## The options of each method")
    rows = [
        [f"`{method}`", ", ".join(f"`{name}`" for name in own if name != "method")]
        for method, own in defaults.items()
    ]
    print_table(["Method", "Options"], rows)
    print("\n## The meaning of each option")
    rows = [
        [
            f"`{name}`<br>`{flag}`",
            re.sub(r" For [^.]*, the default is .*", "", meaning) + f" Takes {accepts}.",
            who_takes(name, defaults),
        ]
        for name, flag, _, accepts, meaning in options
    ]
    print_table(["Option and flag", "Meaning", "Methods that take it, and their default"], rows)


def flag_row(flag: dict[str, str]) -> list[str]:
    names = ", ".join(f"`{name}`" for name in flag["name"].split(","))
    usual = f" The default is `{flag['default']}`." if flag["default"] else ""
    return [names, flag["help"] + usual]


def print_commands() -> None:
    described = {(flag, meaning[:20]) for _, flag, _, _, meaning in _core.options()}
    listed = output_of("--help").partition("Subcommands:")[2]
    shared: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    users = defaultdict(list)
    print(OWN_FLAGS)
    for name in re.findall(r"^  (\w+) ", listed, re.MULTILINE):
        print(f"\n### {name}\n")
        if name == "export":  # which is the Python package's
            print(EXPORT)
            continue
        command = json.loads(output_of(name, "--help", "json"))
        rows, options = [], []
        for flag in command["flags"]:
            if (flag["name"], flag["help"][:20]) in described and flag["name"] != "--method":
                options.append(f"`{flag['name']}`")
            elif flag["group"] == "Options":
                rows.append(flag_row(flag))
            else:
                shared[flag["group"]][flag["name"]] = flag
                users[flag["name"]].append(name)
        also = f" It also takes {', '.join(options)}." if options else ""
        print(command["help"] + (also if len(options) < 12 else " It takes its methods' options."))
        print_table(["Argument or flag", "Meaning"], rows)
    for group, flags in shared.items():
        print(f"\n### {group}")
        rows = [[*flag_row(flag), ", ".join(users[name])] for name, flag in flags.items()]
        print_table(["Flag", "Meaning", "Commands"], rows)


print(INTRODUCTION)
print_options()
print_commands()
