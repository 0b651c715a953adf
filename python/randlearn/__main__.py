"""Hands over to the native `randlearn` command, and tells it where Python is."""

import os
import sys
from pathlib import Path

from ._launch import converter_command


def main() -> None:
    if sys.argv[1:2] == ["export"]:
        from ._export import main as export

        sys.exit(export(sys.argv[2:]))
    os.environ["RANDLEARN_CONVERTER"] = converter_command()
    os.execv(Path(__file__).parent / "bin" / "randlearn", ["randlearn", *sys.argv[1:]])


if __name__ == "__main__":
    main()
