"""Excel workbooks, read and written with every word as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import islice
from typing import Any

import pyarrow as pa

from distbli.core.errors import InputError
from distbli.formats import limits, locations
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.tables.writers import Batches, write_bytes

Rows = list[tuple[int, list[str]]]
Comments = dict[int, dict[int, str]]  # by row, from 1, and column, from 0

# Excel's own limits.
MAX_ROWS = 1 << 20
_MAX_COLUMNS = 1 << 14
_MAX_CELL_LENGTH = 32_767
_CELLS_HELD = 1 << 20
_WIDEST = 40
_ESCAPE = re.compile(r"_x([0-9a-fA-F]{4})_")
# XlsxWriter claims this build of Excel 2007. Any program that saves the file names its own.
_XLSXWRITER_BUILD = "4505"


def is_workbook(loc: Location) -> bool:
    """Whether the name is that of an Excel workbook."""
    return locations.base_name(loc).lower().endswith((".xlsx", ".xlsm"))


def read_workbook(loc: Location, max_rows: int | None = None) -> dict[str, Rows]:
    """For each visible worksheet, the rows that hold anything, by number and as text.

    A formula stands for its result, and an error such as #N/A for an empty cell.
    """
    with _opened(loc) as data:
        return dict(_worksheets(data, locations.public(loc), max_rows))


def read_comments(loc: Location) -> dict[str, Comments]:
    """For each worksheet, the comments that are attached to its cells."""
    from openpyxl.utils.cell import coordinate_to_tuple

    from distbli.formats.tables.workbook_parts import Package

    found: dict[str, Comments] = {}
    with _opened(loc) as data:
        package = Package(data)
        for title, sheet in package.worksheets().items():
            texts: dict[str, str] = {}
            for part in package.related(sheet, "threadedComment").values():
                for reply in package.xml(part).iter("{*}threadedComment"):
                    earlier = texts.get(reply.get("ref"), "")
                    texts[reply.get("ref")] = f"{earlier}\n{reply.findtext('{*}text')}"
            # Excel repeats a thread as a plain comment, with a notice for older programs.
            for part in package.related(sheet, "comments").values():
                for comment in package.xml(part).iter("{*}comment"):
                    texts.setdefault(comment.get("ref"), "".join(comment.itertext("{*}t")))
            for name, text in texts.items():
                row, column = coordinate_to_tuple(name)
                found.setdefault(title, {}).setdefault(row, {})[column - 1] = _as_text(text)
    return found


def was_saved_elsewhere(loc: Location) -> bool:
    """Whether another program than the one behind `write_xlsx` was the last to save a workbook."""
    from distbli.formats.tables.workbook_parts import Package

    with _opened(loc) as data:
        package = Package(data)
        version = package.xml(package.workbook).find("{*}fileVersion")
        is_ours = version is not None and version.get("rupBuild") == _XLSXWRITER_BUILD
        return not is_ours or len(package.worksheets()) > 1


@contextmanager
def _opened(loc: Location) -> Iterator[bytes]:
    # openpyxl has no error of its own for a damaged file, and warns of features that it skips.
    with warnings.catch_warnings(action="ignore"):
        data = read_bytes(loc)
        try:
            yield data
        except InputError:
            raise
        except Exception as error:
            name = locations.public(loc)
            raise InputError(f"{name}: is no sound workbook ({shown(str(error))})") from None


def read_bytes(loc: Location) -> bytes:
    """The bytes of a workbook that is within the limits."""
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


def _load(data: bytes) -> Any:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS
    from openpyxl.xml.functions import iterparse

    class Reader(ExcelReader):  # type: ignore[misc]
        def read_strings(self) -> None:
            """Texts with their escapes. Of those openpyxl undoes one, which garbles the rest."""
            if (part := self.package.find(SHARED_STRINGS)) is not None:
                for _, node in iterparse(self.archive.open(part.PartName[1:])):
                    if node.tag.endswith("}si"):
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()

    reader = Reader(io.BytesIO(data), read_only=True, data_only=True)
    reader.read()
    return reader.wb


def _worksheets(data: bytes, name: str, max_rows: int | None) -> Iterator[tuple[str, Rows]]:
    count = length = 0
    with closing(_load(data)) as book:
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # some programs state them wrongly
            rows: Rows = []
            for number, cells in enumerate(islice(sheet.rows, max_rows), 1):
                texts = ["" if cell.data_type == "e" else _as_text(cell.value) for cell in cells]
                count += len(texts)
                length += sum(map(len, texts))
                if number > MAX_ROWS or count > limits.MAX_CELLS or length > limits.MAX_LIST_BYTES:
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
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    text = str(value).upper() if isinstance(value, bool) else str(value)
    if "_x" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
        # Through UTF-16, as a character beyond it is escaped in two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\r\n", "\n").strip(" \t\r\n")


def write_xlsx(loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
    """Write these columns as one worksheet, words as text; return the rows written."""
    data, count = as_workbook(batches, columns)
    write_bytes(loc, data)
    return count


def as_workbook(batches: Batches, columns: Sequence[str]) -> tuple[bytes, int]:
    """The bytes that `write_xlsx` writes, and the number of rows."""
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
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, count, len(columns) - 1)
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
    return output.getvalue(), count


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_floating(column.type):  # by its shortest digits: 0.1, not 0.10000000149
        digits = column.cast(pa.string()).to_pylist()
        return [None if text in (None, "nan", "inf", "-inf") else float(text) for text in digits]
    return column.to_pylist()


def require_fitting(text: str) -> None:
    """Refuse a text that is too long for a cell."""
    if len(text) > _MAX_CELL_LENGTH:
        raise InputError(f"{shown(text)} is longer than a cell's {_MAX_CELL_LENGTH:,} characters")


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    require_fitting(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    elif text:
        sheet.write_string(row, column, text, style)
