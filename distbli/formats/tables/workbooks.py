"""Excel workbooks, read and written with every word as text."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any

import pyarrow as pa

from distbli.core.errors import InputError
from distbli.formats import limits, locations, streams
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.tables.writers import Batches, write_bytes

Rows = list[tuple[int, list[str]]]

# Excel's own limits.
MAX_ROWS = 1 << 20
_MAX_COLUMNS = 1 << 14
_MAX_CELL_LENGTH = 32_767
_CELLS_HELD = 1 << 20
_WIDEST = 40


def is_workbook(loc: Location) -> bool:
    """Whether the name is that of an Excel workbook."""
    return locations.base_name(loc).lower().endswith((".xlsx", ".xlsm"))


def read_workbook(loc: Location) -> dict[str, Rows]:
    """For each visible worksheet, the rows that hold anything, by number and as text."""
    name = locations.public(loc)
    # openpyxl has no error of its own for a damaged file, and warns of features that it skips.
    with warnings.catch_warnings(action="ignore"):
        data = _within_limits(loc)
        try:
            return dict(_worksheets(data, name))
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{name}: is no sound workbook ({shown(str(error))})") from None


def has_extras(loc: Location) -> bool:
    """Whether a workbook has more than one worksheet, or comments attached to its cells."""
    members = [member.lower() for member in streams.archive_members(loc)]
    sheets = sum("worksheets/" in member and member.endswith(".xml") for member in members)
    return sheets > 1 or any("comment" in member for member in members)


def _within_limits(loc: Location) -> bytes:
    name = locations.public(loc)
    with locations.reading(loc), locations.open_file(loc) as file:
        data = file.read(min(file.size(), limits.MAX_LIST_BYTES + 1))
    try:
        # zipfile never reads past the size that a member declares.
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        if len(data) <= limits.MAX_LIST_BYTES:
            raise InputError(
                f"{name}: is cut off, has a password or is no workbook; save it again as .xlsx"
            ) from None
        size = len(data)
    allowed = limits.FREE_UNPACKED_BYTES + limits.MAX_UNPACK_RATIO * len(data)
    if size > min(allowed, limits.MAX_LIST_BYTES):
        raise InputError(
            f"{name}: unpacks to more than the limit of {limits.MAX_UNPACK_RATIO} times its size "
            f"or {limits.MAX_LIST_BYTES >> 20} MiB"
        )
    return data


def _worksheets(data: bytes, name: str) -> Iterator[tuple[str, Rows]]:
    import openpyxl

    cells = length = 0
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows: Rows = []
            visible = sheet.sheet_state == "visible"
            for number, values in enumerate(sheet.values if visible else (), 1):
                cells += len(values)
                texts = ["" if value is None else _as_text(value) for value in values]
                length += sum(map(len, texts))
                if number > MAX_ROWS or cells > limits.MAX_CELLS or length > limits.MAX_LIST_BYTES:
                    raise InputError(
                        f"{name}: larger than the limit of {MAX_ROWS:,} rows, "
                        f"{limits.MAX_CELLS:,} cells or {limits.MAX_LIST_BYTES >> 20} MiB of text"
                    )
                while texts and not texts[-1]:
                    texts.pop()
                if texts:
                    rows.append((number, texts))
            yield sheet.title, rows


def _as_text(value: Any) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    text = str(value).upper() if isinstance(value, bool) else str(value)
    return text.replace("_x000D_", "").strip(" \t\r\n")


def write_xlsx(
    loc: Location | None,
    batches: Batches,
    columns: Sequence[str],
    dress: Callable[[Any, Any, int], None] | None = None,
) -> int:
    """Write these columns as one worksheet, words as text; return the rows written.

    `dress(workbook, worksheet, rows)` may add XlsxWriter's formats before the cells are written.
    """
    import xlsxwriter

    held, count = [], 0
    for batch in batches:
        held.append(batch.select(columns))
        if (count := count + len(batch)) >= MAX_ROWS or len(columns) > _MAX_COLUMNS:
            raise InputError(
                f"a worksheet holds {MAX_ROWS - 1:,} rows of {_MAX_COLUMNS:,} columns: export "
                "fewer, as with --top-k 1, or to a folder"
            )
    # Row by row takes longer, but a million rows would not fit into memory.
    mode = "constant_memory" if count * len(columns) > _CELLS_HELD else "in_memory"
    book = xlsxwriter.Workbook(output := io.BytesIO(), {mode: True})
    sheet = book.add_worksheet()
    # Columns formatted as text also keep what a reviewer types, such as 007 or 1/2.
    text, decimal = (book.add_format({"num_format": code}) for code in ("@", "0.00"))
    for at, name in enumerate(columns):
        head = held[0][name][:500] if held else pa.array([], pa.string())
        if pa.types.is_floating(head.type) or pa.types.is_integer(head.type):
            sheet.set_column(at, at, len(name) + 4, decimal if "confidence" in name else None)
        else:
            longest = max(len(word or "") for word in [name + "   ", *head.to_pylist()])
            sheet.set_column(at, at, min(max(longest + 1, 12), _WIDEST), text)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, count, len(columns) - 1)
    if dress:
        dress(book, sheet, count)
    bold = book.add_format({"bold": True, "bottom": 1, "num_format": "@"})
    for at, name in enumerate(columns):
        _write_text(sheet, 0, at, name, bold)
    rows = (row for batch in held for row in zip(*map(_values, batch.columns), strict=True))
    for number, row in enumerate(rows, 1):
        for at, value in enumerate(row):
            if isinstance(value, str):
                _write_text(sheet, number, at, value, text)
            elif value is not None:
                sheet.write_number(number, at, value)
    book.close()
    write_bytes(loc, output.getvalue())
    return count


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_floating(column.type):  # by its shortest digits: 0.1, not 0.10000000149
        digits = column.cast(pa.string()).to_pylist()
        return [None if one in (None, "nan", "inf", "-inf") else float(one) for one in digits]
    return column.to_pylist()


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if len(text) > _MAX_CELL_LENGTH:
        raise InputError(f"{shown(text)} is longer than a cell's {_MAX_CELL_LENGTH:,} characters")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    elif text:
        sheet.write_string(row, column, text, style)
