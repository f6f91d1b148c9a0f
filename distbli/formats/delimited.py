"""The cells of a table: a workbook, or text with whichever separator it was saved with."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from distbli.core.errors import InputError
from distbli.formats import locations, streams, workbooks
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.writers import without_guards

_SEPARATORS = "\t;,|"
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_OPEN_QUOTE = re.compile(r'(?:^|\t)"[^"\t](?:[^"\t]|"")*+(?:\t|$)')
_PROBED_LINES = 1000

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Cells:
    """The rows that hold anything, by line number, without empty cells at their ends."""

    rows: list[Row]
    separator: str
    title: str = ""  # of a worksheet


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, in any locale's way, or as a percentage."""
    return bool(re.fullmatch(r"[+-]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?", cell))


def is_table(loc: Location) -> bool:
    """Whether the name says that the file has columns."""
    return _extension(loc) in ("csv", "tsv") or workbooks.is_workbook(loc)


def require_decoded(cells: list[str], place: str) -> None:
    """Refuse the row at `place` if some of its bytes did not decode."""
    for cell in cells:
        if "\ufffd" in cell:
            raise InputError(
                f"{place}: {shown(cell)} has bytes that do not decode; save it as UTF-8 (in Excel, "
                "as CSV UTF-8 or .xlsx)"
            )


def read_cells(loc: Location, encoding: str) -> Cells:
    """Split a text file into cells, at the separator that it declares or that most lines have."""
    return _text_cells(loc, streams.read_lines(loc, encoding), None, phrases=False)


def read_tables(loc: Location, encoding: str, separator: str | None = None) -> list[Cells]:
    """Each worksheet of a workbook that holds anything, or a text file as its one table.

    Unlike in `read_cells`, a space never ends a cell.
    """
    if not workbooks.is_workbook(loc):
        return [_text_cells(loc, streams.read_lines(loc, encoding), separator, phrases=True)]
    sheets = workbooks.read_workbook(loc)
    return [Cells(rows, "\t", title) for title, rows in sheets.items() if rows]


def _extension(loc: Location) -> str:
    return streams.split_packing(locations.base_name(loc))[0].rpartition(".")[2].lower()


def _text_cells(loc: Location, lines: list[str], separator: str | None, phrases: bool) -> Cells:
    # Excel's own way to name the separator.
    declared = re.fullmatch(r'"?sep=(.)"?', lines[0]) if lines else None
    if declared and declared[1] in _SEPARATORS:
        separator, lines[0] = declared[1], ""
    found = separator or _find_separator(lines)
    # Where a table has quoted cells, as spreadsheets write them, one may span lines.
    spans = phrases and separator is None and found == "\t"
    separator = "\t" if phrases and found == " " else found
    rows, is_csv = [], _extension(loc) == "csv"
    for number, cells in _split(lines, separator, locations.public(loc), spans):
        cells = [cell.strip(" \t") for cell in cells]
        if is_csv:
            cells = [without_guards(cell) if "'" in cell else cell for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    return Cells(rows, separator)


def _find_separator(lines: list[str]) -> str:
    """The separator that most lines have outside quotes, or else a space."""
    filled = [line.strip(" ") for line in lines[:_PROBED_LINES] if line.strip(" \t")]
    filled = [line for line in filled if not line.startswith("# ")] or filled
    bare = [re.sub(r'(?<![^\t;,| ])"[^"\t]*"(?![^\t;,| ])', "x", line) for line in filled]
    counts = {separator: sum(separator in line for line in bare) for separator in _SEPARATORS}
    if 2 * counts["\t"] >= max(len(filled), 1):
        return "\t"
    best = max(counts, key=counts.__getitem__)
    # In `chat cat 0,9` and `the 1,500` the comma belongs to a number.
    scored = all(re.fullmatch(r"(\S+ ){1,2}\d+(,\d+)+", line) for line in bare if best in line)
    return best if 2 * counts[best] > len(filled) and not scored else " "


def _split(lines: list[str], separator: str, name: str, spans: bool) -> Iterator[Row]:
    if separator in " \t" and not (spans and any(map(_OPEN_QUOTE.search, lines))):
        # Here a lone quote is a word, so quotes count only around a whole cell.
        for number, line in enumerate(lines, 1):
            cells = line.split("\t") if separator == "\t" else line.replace("\t", " ").split(" ")
            cells = [cell for cell in cells if cell or separator == "\t"]
            yield number, [_unquoted(cell) for cell in cells] if '"' in line else cells
        return
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: a quote is not closed, or a cell is too long ({error})"
        ) from None


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
