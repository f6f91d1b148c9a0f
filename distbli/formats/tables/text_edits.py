"""Changing cells of a CSV or TSV file. Every other cell keeps its very characters."""

import re
from itertools import pairwise

from distbli.formats.lines import list_lines
from distbli.formats.locations import Location
from distbli.formats.tables.delimited import Cells
from distbli.formats.tables.writers import BYTE_ORDER_MARK, csv_cell, sheet_tsv_cell


class TextTable:
    """The file at `loc`, which was read as `table`. A row's number is that of its first line."""

    def __init__(self, loc: Location, table: Cells) -> None:
        lines, self._separator = list(list_lines(loc, "utf-8", newline="")), table.separator
        self._line_end = "\r\n" if lines[0].endswith("\r\n") else "\n"
        if not lines[-1].endswith(("\r", "\n")):
            lines[-1] += self._line_end
        starts = [number for number, _ in table.rows]
        self._before = "".join(lines[: starts[0] - 1])
        self._rows: dict[int, list[str]] = {}  # the cells as they are written, quotes included
        self._ends: dict[int, str] = {}  # a row's line end, and any blank lines after it
        mark = re.escape(table.separator)
        cell = re.compile(rf' *"(?:[^"]|"")*" *(?=[{mark}\r\n])|[^{mark}\r\n]*')
        for start, following in pairwise([*starts, len(lines) + 1]):
            text, cells = "".join(lines[start - 1 : following - 1]), list[str]()
            while found := cell.match(text):
                cells.append(found[0])
                if not (text := text[found.end() :]).startswith(table.separator):
                    break
                text = text[1:]
            self._rows[start], self._ends[start] = cells, text
        self.last_row = len(lines)
        self._width = max(len(cells) for _, cells in table.rows)

    def is_computed(self, row: int, column: int) -> bool:
        """Whether a cell holds a formula, or the error of one."""
        cells = self._rows.get(row, [])
        return column < len(cells) and cells[column].lstrip('" ').startswith(("=", "#", "Err:"))

    def set(self, row: int, column: int, value: str | float | None) -> None:
        """Give a cell a text or a number, or empty it."""
        if row not in self._rows:
            self._rows[row], self._ends[row] = [""] * self._width, self._line_end
            self.last_row = row
        cells = self._rows[row]
        cells += [""] * (column + 1 - len(cells))
        if isinstance(value, str):
            cells[column] = sheet_tsv_cell(value) if self._separator == "\t" else csv_cell(value)
        else:
            cells[column] = "" if value is None else f"{value:.12g}"

    def add_column(self, header_row: int, name: str) -> int:
        """Start a column to the right of all others, and return its place."""
        self._width += 1
        for number, cells in self._rows.items():
            if number >= header_row:
                cells += [""] * (self._width - len(cells))
        self.set(header_row, self._width - 1, name)
        return self._width - 1

    def to_bytes(self) -> bytes:
        """The file with its changes."""
        start = "" if self._separator == "\t" else BYTE_ORDER_MARK
        rows = (self._separator.join(cells) + self._ends[row] for row, cells in self._rows.items())
        return (start + self._before + "".join(rows)).encode()
