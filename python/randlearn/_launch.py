"""How the library starts the converter of `_convert`. Each run imports this, so it stays light."""

import sys


def converter_command() -> str:
    """A line for each word. The converter finds the packages that this process would."""
    start = f"import sys; sys.path[:] = {list(map(str, sys.path))!a}"
    return f"{sys.executable}\n-c\n{start}; from randlearn._convert import main; main()"
