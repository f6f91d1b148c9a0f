"""The cells of a text table, whichever separator it was saved with."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from distbli.core.errors import InputError
from distbli.formats import locations, streams
from distbli.formats.locations import Location

_SEPARATORS = "\t;,|"
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_PROBED_LINES = 1000

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Cells:
    """The rows that hold anything, by line number, without empty cells at their ends."""

    rows: list[Row]
    separator: str


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, in any locale's way, or as a percentage."""
    return bool(re.fullmatch(r"[+-]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?", cell))


def read_cells(loc: Location, encoding: str) -> Cells:
    """Split a text file into cells, at the separator that it declares or that most lines have."""
    name, lines = locations.public(loc), streams.read_lines(loc, encoding)
    # Excel's own way to name the separator.
    declared = re.fullmatch(r'"?sep=(.)"?', lines[0]) if lines else None
    if declared and declared[1] in _SEPARATORS:
        separator, lines[0] = declared[1], ""
    else:
        separator = _find_separator(lines)
    rows = []
    for number, cells in _split(lines, separator, name):
        cells = [cell.strip(" \t") for cell in cells]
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


def _split(lines: list[str], separator: str, name: str) -> Iterator[Row]:
    if separator in " \t":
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
