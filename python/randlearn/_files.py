"""Fits from files of any size."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _core
from ._launch import converter_command
from ._load import estimator_of
from ._options import as_options, warn_of
from ._progress import shows_progress

Path = str | os.PathLike[str]


def _texts(value: Any) -> list[str]:
    """A setting as the command would be given it."""
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    if isinstance(value, Mapping):
        return [f"{name}={factor}" for name, factor in value.items()]
    single = isinstance(value, str) or not isinstance(value, Iterable)
    return [str(item) for item in ([value] if single else value)]


def fit_files(
    paths: Path | Iterable[Path],
    target: str | int | Iterable[str | int] | None = None,
    *,
    output: Path | None = None,
    checkpoint: Path | None = None,
    resume: bool = False,
    checkpoint_seconds: float = 5.0,
    grow: Path | None = None,
    verbose: bool | None = None,
    **options: Any,
) -> Any:
    """Do what `randlearn fit` does, and return the model as `load` would.

    `target` is one column or several, by name or by position from 1. `output` gets the model
    file, and gives the `checkpoint` its default name. The `options` are the `method`, by default
    "auto", the parameters of its estimator, and the command's flags for columns and for reading,
    such as `ignore=["id"]` or `sheet="2024"`.
    """
    options["target"] = target
    given = {name: options.pop(name, None) for name in _core.file_settings}
    settings = {name: _texts(value) for name, value in given.items() if value is not None}
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    saved, kept, start = (os.fsencode(path or "") for path in (output, checkpoint, grow))
    job = (saved, kept, bool(resume), checkpoint_seconds, start)
    _core.use_converter(os.fsencode(converter_command()))
    warnings: list[str] = []
    try:
        model = _core.fit_files(
            list(map(os.fsencode, names)),
            settings,
            as_options(options),
            job,
            shows_progress(verbose),
            warnings,
        )
    finally:  # since a wrong guess may be the cause of an error
        warn_of(warnings)
    return estimator_of(model)
