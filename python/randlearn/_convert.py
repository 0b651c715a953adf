"""The program that the library runs to read Parquet, Arrow and Excel, and to write the first two.

`columns PATH MARK SHEET` and `sheet PATH MARK SHEET` read the names of a table's files, each ended
by a zero byte. They print a line of JSON with the `format`, each file's `rows` and any `warnings`,
and then the table as CSV, with MARK as its decimal mark. Each row is one line, by `STAND_INS`.

`write FORMAT SOURCE` prints an empty line once it is ready. It reads CSV and a last line with a
letter for each column, as `_write_columns` lists them, and then prints the file.

A fault is one line on standard error. The library adds the name of the file.
"""

import json
import os
import sys
from typing import BinaryIO, NoReturn

STAND_INS = {"\n": "\ufdd0", "\r": "\ufdd1", "\0": "\ufdd2"}

_EXTRAS = {"pyarrow": "parquet", "python_calamine": "excel"}


class ConversionError(Exception):
    """Its text is for the user."""


def announce(out: BinaryIO, form: str, rows: list[int], warnings: list[str]) -> None:
    out.write(json.dumps({"format": form, "rows": rows, "warnings": warnings}).encode() + b"\n")


def _run(action: str, arguments: list[str], given: BinaryIO, out: BinaryIO) -> None:
    if action == "write":
        from ._write_columns import write_columns

        return write_columns(given, out, *arguments)
    path, mark, sheet = arguments
    files = [os.fsdecode(name) for name in given.read().split(b"\0")[:-1]]
    if action == "sheet":
        from ._read_sheet import print_sheet

        return print_sheet(out, path, sheet, mark)
    from ._read_columns import print_columns

    return print_columns(out, path, files, mark)


def _describe(error: Exception) -> str:
    package = str(error.name).partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if package in _EXTRAS:
        return (
            f"this needs the package {package.replace('_', '-')}; "
            f"install it with pip install 'randlearn[{_EXTRAS[package]}]'"
        )
    text = " ".join(str(error).split())
    is_foreseen = isinstance(error, ConversionError | OSError)
    return text if is_foreseen else f"{type(error).__name__}: {text}"


def main() -> NoReturn:
    # pyarrow would import these, which takes longer than most tables do.
    sys.modules.update(pandas=None, numpy=None)  # type: ignore[call-overload]
    status = 0
    try:
        _run(sys.argv[1], sys.argv[2:], sys.stdin.buffer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except Exception as error:
        print(_describe(error), file=sys.stderr, flush=True)
        status = 1
    # A thread of Arrow's may still hold one of our files. If it lets go while Python shuts down,
    # the process aborts or hangs (apache/arrow#34314), so there is no shutdown.
    os._exit(status)
