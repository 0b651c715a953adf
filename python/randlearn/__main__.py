"""Hands over to the native `randlearn` command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores this signal, and a new program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "randlearn", ["randlearn", *sys.argv[1:]])


if __name__ == "__main__":
    main()
