"""Turns the command's CSV into Parquet or Arrow.

A column's letter is `n` for numbers, `v` for cells that were copied verbatim, and `t` for other
texts. Those become whole numbers, truth values or times if all of them are written so. Verbatim
cells stay text, unless the file that they came from has a type for them.
"""

import csv
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from ._read_columns import Part

_BLOCK_BYTES = 32 << 20  # of text, for each row group
_PLAIN_TYPES = (pa.int64(), pa.bool_(), pa.date32(), pa.timestamp("s"))


def _candidates(name: str, letter: str, source: Any) -> list[Any]:
    if letter == "t":
        return list(_PLAIN_TYPES)
    if letter == "n" or source is None or name not in source.names:
        return []
    kind = source.field(name).type
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    plain = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return [kind] if plain else []


def _holds(kind: Any, texts: Any, letter: str) -> bool:
    try:
        values = texts.cast(kind)
    except pa.ArrowException:
        return False
    return letter == "v" or bool(values.cast(pa.string()).equals(pc.ascii_lower(texts)))


def _take_letters(spool: Any) -> str:
    end = spool.seek(0, os.SEEK_END)
    spool.seek(max(0, end - _BLOCK_BYTES))
    letters = spool.read().rpartition(b"\n")[2]
    spool.truncate(end - len(letters))
    return str(letters.decode())


def write_columns(given: BinaryIO, out: BinaryIO, form: str, source: str) -> None:
    out.write(b"\n")
    out.flush()
    known = None
    if source:
        with Path(source).open("rb") as file:
            is_workbook = file.read(2) in (b"PK", b"\xd0\xcf")
        known = None if is_workbook else Part(source, source).schema
    # A type must suit all rows, and so they are read twice.
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(given, spool)
        letters = _take_letters(spool)
        spool.seek(0)
        header = io.TextIOWrapper(spool, encoding="utf-8", newline="")
        names = next(csv.reader(header))
        header.detach()
        places = [str(col) for col in range(len(names))]
        read_as = [pa.float64() if letter == "n" else pa.string() for letter in letters]

        def batches() -> Iterator[Any]:
            spool.seek(0)
            yield from pyarrow.csv.open_csv(
                spool,
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=_BLOCK_BYTES,
                    column_names=places,
                    skip_rows_after_names=1,
                ),
                pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict(zip(places, read_as, strict=True)),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )

        types = [_candidates(*pair, known) for pair in zip(names, letters, strict=True)]
        for batch in batches() if any(types) else ():
            types = [
                [kind for kind in kinds if _holds(kind, batch[col], letters[col])]
                for col, kinds in enumerate(types)
            ]
        schema = pa.schema(
            (name, [*kinds, usual][0])
            for name, kinds, usual in zip(names, types, read_as, strict=True)
        )
        with (pq.ParquetWriter if form == "parquet" else pa.ipc.new_file)(out, schema) as writer:
            for batch in batches():
                columns = [batch[col].cast(kind) for col, kind in enumerate(schema.types)]
                writer.write_batch(pa.record_batch(columns, schema=schema))
