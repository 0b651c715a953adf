"""Prints Parquet and Arrow files as one table of CSV, a batch of rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from ._convert import STAND_INS, ConversionError, announce

_CELLS_IN_BATCH = 1 << 20
_UNITS = ("day", "second", "millisecond", "microsecond", "nanosecond")
_TICKS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


class Part:
    """One file. In a folder, one such as year=2024/a.parquet has the column `year` too."""

    def __init__(self, file: str, whole: str) -> None:
        self.file = file
        self.name = "it" if file == whole else f"its part {Path(file).relative_to(whole)}"
        folders = () if file == whole else Path(file).relative_to(whole).parent.parts
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        self.keys = {key: value.replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs}
        with self._open() as (form, reader):
            self.format: str = form
            self.schema = reader.schema_arrow if form == "parquet" else reader.schema

    @contextmanager
    def _open(self) -> Iterator[tuple[str, Any]]:
        try:
            with Path(self.file).open("rb") as source:
                start = source.read(4)
                source.seek(0)
                if start == b"ARRO":
                    yield "arrow", pa.ipc.open_file(source)
                elif start == b"\xff" * 4:
                    yield "arrow", pa.ipc.open_stream(source)
                else:
                    yield "parquet", pq.ParquetFile(source, pre_buffer=False, buffer_size=1 << 16)
        except (pa.ArrowException, OSError) as error:
            raise ConversionError(
                f"{self.name} cannot be read, and may be damaged or cut short: {error}"
            ) from None

    def rows(self) -> int:
        with self._open() as (form, reader):
            if form == "parquet":
                return int(reader.metadata.num_rows)
        return sum(batch.num_rows for batch in self.batches())

    def batches(self, names: list[str] | None = None) -> Iterator[Any]:
        size = max(1000, _CELLS_IN_BATCH // max(1, len(self.schema)))
        with self._open() as (form, reader):
            if form == "parquet":
                for group in range(reader.num_row_groups):
                    yield from reader.iter_batches(size, [group], names, use_threads=False)
                return
            count = getattr(reader, "num_record_batches", None)
            for batch in reader if count is None else map(reader.get_batch, range(count)):
                yield from (batch.slice(row, size) for row in range(0, batch.num_rows, size))

    def names(self) -> list[str]:
        """Without the row numbers that pandas stores for an index that has no name."""
        own = [
            field.name
            for field in self.schema
            if not (field.name.startswith("__index_level_") and pa.types.is_integer(field.type))
            if field.name != "__null_dask_index__"
        ]
        return own + [key for key in self.keys if key not in own]


def _names_of(parts: list[Part]) -> list[str]:
    names = parts[0].names()
    if not names:
        raise ConversionError("it has no columns")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ConversionError(f'two columns have the name "{twice}"; rename one')
    for part in parts[1:]:
        if odd := sorted(set(names) ^ set(part.names())):
            has, lacks = (parts[0], part) if odd[0] in names else (part, parts[0])
            raise ConversionError(
                f'{has.name} has the column "{odd[0]}", but {lacks.name} does not; '
                "a folder must hold the parts of one table"
            )
    return names


def _time_units(parts: list[Part]) -> dict[str, str]:
    """For each column of timestamps, the coarsest unit that holds them all, as CSV would have."""
    places: dict[str, int] = {}
    for part in parts:
        names = [field.name for field in part.schema if pa.types.is_timestamp(field.type)]
        for batch in part.batches(names) if names else ():
            for name in names:
                times = batch[name]
                place = max(places.get(name, 0), 0 if times.type.tz is None else 1)
                instants = times.cast(pa.timestamp(times.type.unit))
                while not instants.equals(pc.floor_temporal(instants, unit=_UNITS[place])):
                    place += 1
                places[name] = place
    return {name: _UNITS[place] for name, place in places.items()}


def _period_starts(ordinals: Any, frequency: str) -> Any:
    """pandas stores a period as its number since 1970."""
    months = {"M": 1, "Q-DEC": 3, "Y-DEC": 12, "A-DEC": 12}.get(frequency)
    if frequency == "D":
        return ordinals.cast(pa.int32()).cast(pa.date32())
    if months is None:
        raise ConversionError(f"periods of {frequency} cannot be read; save them as timestamps")
    starts = (None if n is None else divmod(n * months, 12) for n in ordinals.to_pylist())
    return pa.array([s and f"{1970 + s[0]:04}-{s[1] + 1:02}" for s in starts], pa.string())


def _text_of(value: object) -> str | None:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    return None if value is None else str(value)


def _cells(column: Any, field: Any, unit: str | None, mark: str) -> Any:
    """The column in a type that pyarrow writes as the library reads it."""
    if pa.types.is_dictionary(column.type):
        return _cells(column.dictionary, field, unit, mark).take(column.indices)
    kind, notes = column.type, field.metadata or {}
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        return _period_starts(column, json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    if pa.types.is_timestamp(kind) and unit is not None:
        short = {"second": "s", "millisecond": "ms", "microsecond": "us", "nanosecond": "ns"}
        column = column.cast(pa.date32() if unit == "day" else pa.timestamp(short[unit], kind.tz))
        if kind.tz is None:
            return column
        text = pc.replace_substring_regex(column.cast(pa.string()), r"([+-]\d\d)(\d\d)$", r"\1:\2")
        return pc.replace_substring(text, "Z", "+00:00")
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    if pa.types.is_duration(kind):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        column = pc.divide(ticks, _TICKS[kind.unit])
    if pa.types.is_float16(kind):
        column = column.cast(pa.float32())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(kind):
        return column if mark == "." else pc.replace_substring(column.cast(pa.string()), ".", mark)
    if pa.types.is_boolean(kind):
        return pc.if_else(column, "True", "False")
    if pa.types.is_integer(kind) or pa.types.is_date(kind) or pa.types.is_null(kind):
        return column
    if str(kind) not in ("string", "large_string", "string_view"):
        column = pa.array(map(_text_of, column.to_pylist()), pa.large_string())
    return _on_one_line(column.cast(pa.large_string()))


def _on_one_line(texts: Any) -> Any:
    for character, stand_in in STAND_INS.items():
        texts = pc.replace_substring(texts, character, stand_in)
    return texts


def print_columns(out: BinaryIO, path: str, files: list[str], mark: str) -> None:
    parts = [Part(file, path) for file in files]
    names = _names_of(parts)
    units = _time_units(parts)
    warnings = [
        f'column "{field.name}" holds lists or records, which are read as text; '
        "give each of their values a column, or `ignore` it"
        for field in parts[0].schema
        if pa.types.is_nested(field.type)
    ]
    announce(out, parts[0].format, [part.rows() for part in parts], warnings)
    header = _on_one_line(pa.array(names, pa.string())).to_pylist()
    out.write(",".join('"' + name.replace('"', '""') + '"' for name in header).encode() + b"\n")
    rows_only = pyarrow.csv.WriteOptions(include_header=False)
    for part in parts:
        stored = set(part.schema.names)
        for batch in part.batches():
            columns = [
                _cells(batch[name], part.schema.field(name), units.get(name), mark)
                if name in stored
                else _on_one_line(pa.repeat(part.keys[name], batch.num_rows))
                for name in names
            ]
            pyarrow.csv.write_csv(pa.record_batch(columns, names), out, rows_only)
