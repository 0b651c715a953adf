"""Whether long work draws a progress bar."""

import multiprocessing
import sys
import threading


def shows_progress(verbose: bool | None) -> bool:
    """With None, if someone is watching. Workers stay silent, since their bars would mix."""
    if verbose is not None:
        return bool(verbose)
    stream = sys.stderr
    in_notebook = type(stream).__module__.startswith(("ipykernel", "marimo"))
    return (
        (in_notebook or (hasattr(stream, "isatty") and stream.isatty()))
        and threading.current_thread() is threading.main_thread()
        and multiprocessing.current_process().name == "MainProcess"
    )
