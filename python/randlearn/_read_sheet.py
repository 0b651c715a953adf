"""Prints a sheet of a workbook as CSV, with a line for each of its rows."""

import csv
import datetime
import io
from pathlib import Path
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ._convert import STAND_INS, ConversionError, announce

_ONE_LINE = str.maketrans(STAND_INS)


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _asked_for(book: CalamineWorkbook, asked: str) -> CalamineSheet:
    names = book.sheet_names
    fitting = [name for name in names if name.strip().casefold() == asked.strip().casefold()]
    fitting += [name for position, name in enumerate(names, 1) if asked == str(position)]
    if not fitting:
        raise ConversionError(f'there is no sheet "{asked}"; the sheets are {_listed(names)}')
    return book.get_sheet_by_name(fitting[0])


def _first_table(book: CalamineWorkbook, warnings: list[str]) -> CalamineSheet:
    """A sheet of one column or one row is more likely a note, and comes last."""
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    filled = (sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height > 0)
    seen = []
    for sheet in filled:
        seen.append(sheet)
        if min(sheet.width, sheet.height) > 1:
            break
    if not seen:
        raise ConversionError("the workbook has no visible sheet with cells")
    chosen = max(seen, key=lambda sheet: min(sheet.width, sheet.height))
    if len(seen) > 1 or next(filled, None) is not None:
        warnings.append(
            f'of the sheets {_listed(shown)}, "{chosen.name}" is read; `sheet` names another'
        )
    return chosen


def _has_time(value: Any) -> bool:
    """Midnight comes as a date from some workbooks, and as a time from others."""
    return isinstance(value, datetime.datetime) and value.time() != datetime.time()


def _cell(value: Any, with_time: bool, mark: str) -> str:
    if isinstance(value, str):
        return value.translate(_ONE_LINE)
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    if isinstance(value, datetime.date) and not _has_time(value):
        return f"{value:%Y-%m-%d} 00:00:00" if with_time else f"{value:%Y-%m-%d}"
    return str(value)


def print_sheet(out: BinaryIO, path: str, asked: str, mark: str) -> None:
    warnings: list[str] = []
    try:
        with Path(path).open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _asked_for(book, asked) if asked else _first_table(book, warnings)
        rows = sheet.to_python()
    except CalamineError as error:
        raise ConversionError(
            f"this is no workbook that can be read ({error}); "
            "unpack it if it is a zip archive, or save it again without a password"
        ) from None
    if sheet.start is None or not any(cell != "" for row in rows for cell in row):
        raise ConversionError(f'the sheet "{sheet.name}" is empty')
    above = sheet.start[0]
    announce(out, "excel", [above + len(rows)], warnings)
    timed = [any(map(_has_time, column)) for column in zip(*rows, strict=True)]
    text = io.TextIOWrapper(out, encoding="utf-8", newline="")
    text.write("\n" * above)
    csv.writer(text, lineterminator="\n").writerows(
        [_cell(value, with_time, mark) for value, with_time in zip(row, timed, strict=True)]
        for row in rows
    )
    text.detach()
