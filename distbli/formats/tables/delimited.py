"""The cells of a table: a workbook, or text with whichever separator it was saved with."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

from distbli.core.errors import InputError
from distbli.formats import limits, locations, streams
from distbli.formats.lines import BadBytes, list_lines
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.tables import workbooks
from distbli.formats.tables.writers import without_guards

HEAD_ROWS = 1000
_SEPARATORS = "\t;,|"
# What people and their scripts write between two words.
_BETWEEN_COLUMNS = (" ||| ", " :: ")  # of which a line may have several
_UNMISTAKABLE = (*_BETWEEN_COLUMNS, " => ", " -> ", " → ")
_SPELT = (*_UNMISTAKABLE, " = ", " - ", " – ", " — ", ": ")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_LONE_QUOTE = re.compile(r'(?<![^\t])"(?![^\t\r\n])')
_NUMBER = re.compile(r"[+-]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?")
_SPANNED_LINES = 100

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Cells:
    """The rows that hold anything, by line number, without empty cells at their ends."""

    rows: list[Row]
    separator: str
    title: str = ""  # of a worksheet
    rest: Iterable[Row] = ()  # the rows after `rows`, which are read as they are asked for

    @classmethod
    def streamed(cls, rows: Iterator[Row], separator: str) -> "Cells":
        """A table of which only the first rows are held."""
        return cls(list(islice(rows, HEAD_ROWS)), separator, rest=rows)

    def held(self, name: str) -> "Cells":
        """The table `name` with all its rows in `rows`. One too large to hold is refused."""
        rows, cells = [], 0
        for row in chain(self.rows, self.rest):
            rows.append(row)
            cells += len(row[1])
            if len(rows) > limits.MAX_HELD_ROWS or cells > limits.MAX_CELLS:
                raise InputError(
                    f"{name}: a glossary or a list of terms is limited to "
                    f"{limits.MAX_HELD_ROWS:,} rows and {limits.MAX_CELLS:,} cells"
                )
        return replace(self, rows=rows, rest=())


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, in any locale's way, or as a percentage."""
    return bool(_NUMBER.fullmatch(cell))


def is_table(loc: Location) -> bool:
    """Whether the name says that the file has columns."""
    return extension(loc) in ("csv", "tsv") or workbooks.is_workbook(loc)


def extension(loc: Location) -> str:
    """The file's extension in lower case, whether it is packed or not."""
    return streams.split_packing(locations.base_name(loc))[0].rpartition(".")[2].lower()


def require_decoded(cells: list[str], place: str) -> None:
    """Refuse the row at `place` if some of its bytes did not decode."""
    for cell in cells:
        if "\ufffd" in cell:
            raise InputError(
                f"{place}: {shown(cell)} has bytes that do not decode; save it as UTF-8 (in Excel, "
                "as CSV UTF-8 or .xlsx)"
            )


def read_cells(loc: Location, encoding: str, errors: BadBytes = "strict") -> Cells:
    """Stream a text file as cells, split at the separator that it declares or most lines have."""
    lines = list_lines(loc, encoding, errors=errors, newline="")
    return _text_cells(lines, loc, separator=None, phrases=False)


def read_tables(loc: Location, encoding: str, separator: str | None = None) -> list[Cells]:
    """Each worksheet of a workbook that holds anything, or a text file as its one table.

    Unlike in `read_cells`, a space never ends a cell, and all rows are held.
    """
    if not workbooks.is_workbook(loc):
        lines = list_lines(loc, encoding, newline="")
        return [_text_cells(lines, loc, separator, phrases=True).held(locations.public(loc))]
    sheets = workbooks.read_workbook(loc)
    return [Cells(rows, "\t", title) for title, rows in sheets.items() if rows]


def _text_cells(lines: Iterator[str], loc: Location, separator: str | None, phrases: bool) -> Cells:
    head, is_csv = list(islice(lines, HEAD_ROWS)), extension(loc) == "csv"
    # Excel's own way to name the separator.
    declared = re.fullmatch(r'"?sep=(.)"?\s*', head[0]) if head else None
    if declared and declared[1] in _SEPARATORS:
        separator, head[0] = declared[1], "\n"
    found = separator or _find_separator(head, () if phrases else _SPELT, is_csv)
    if found == "\t" and separator is None:
        split = _split_at_tabs(chain(head, lines))
    elif len(found) == 1 and found in ";,|":
        split = _split_csv(chain(head, lines), found, locations.public(loc))
    else:
        found = "\t" if phrases and found == " " else found
        split = ((at, _split_line(line, found)) for at, line in enumerate(chain(head, lines), 1))
    return Cells.streamed(_filled(split, is_csv or found == ","), found)


def _filled(rows: Iterable[Row], is_csv: bool) -> Iterator[Row]:
    for number, cells in rows:
        if len(cells) == 2 and cells[0].isalnum() and cells[1].isalnum():  # which is most rows
            yield number, cells
            continue
        cells = [cell.strip(" \t") for cell in cells]
        if is_csv:
            cells = [without_guards(cell) if "'" in cell else cell for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _find_separator(lines: list[str], spelt: tuple[str, ...], is_csv: bool) -> str:
    """The separator that most lines have outside quotes, or else a space."""
    filled = [line.strip(" \r\n") for line in lines if line.strip(" \t\r\n")]
    filled = [line for line in filled if not line.startswith("# ")] or filled
    bare = [_outside_quotes(line) if '"' in line else line for line in filled]
    text = "\n".join(bare)

    def lines_with(mark: str) -> int:
        return sum(mark in line for line in bare) if mark in text else 0

    counts = {mark: lines_with(mark) for mark in (*_SEPARATORS, *spelt)}
    if 2 * counts["\t"] >= max(len(filled), 1):
        return "\t"
    if spelt and 2 * lines_with(" ") < len(filled):
        counts |= {mark: lines_with(mark) for mark in "=:"}
    edged = (line for line in bare if "|" in line[:1] + line[-1:])
    if 2 * sum(not line.endswith(" |||") for line in edged) > len(filled):
        counts.pop(" ||| ", None)  # a table of bars, with empty columns
    common = [mark for mark, count in counts.items() if 2 * count > len(filled)]
    # In a CSV they may be a cell's text, as in `fr -> en`.
    if not is_csv and (unmistakable := [mark for mark in common if mark in _UNMISTAKABLE]):
        return unmistakable[0]

    def plausibility(mark: str) -> tuple[int, bool, int]:
        # Between a cell's several translations, people put a space after the comma or semicolon.
        is_tight = mark in _SEPARATORS and 2 * lines_with(f"{mark} ") <= counts[mark]
        return counts[mark], is_tight, 0 if is_tight else -sum(line.find(mark) for line in bare)

    best = max(common, key=plausibility, default=" ")
    # In `chat cat 0,9` and `the 1,500` the comma belongs to a number.
    scored = all(re.fullmatch(r"(\S+ ){1,2}\d+(,\d+)+", line) for line in bare if best in line)
    return " " if scored else best


def _outside_quotes(line: str) -> str:
    # Only between commas or semicolons is a tab known to be inside the quotes.
    line = re.sub(r'(?:(?<=[,;])|^(?=.*"[,;]))"(?:[^"]|"")*+"(?![^,;])', "x", line)
    return re.sub(r'(?<![^\t;,| ])"(?:[^"\t]|"")*+"(?![^\t;,| ])', "x", line)


def _split_line(line: str, separator: str) -> list[str]:
    """Here a lone quote is a word, so quotes count only around a whole cell."""
    line = line.rstrip("\r\n")
    if separator == " ":
        cells = list(filter(None, line.replace("\t", " ").split(" ")))
        if '"' in line and not all(_QUOTED.fullmatch(cell) or is_number(cell) for cell in cells):
            return cells
    elif separator == "\t":
        cells = line.split("\t")
    else:  # the spaces around it may be missing at the end of a line
        most = -1 if separator in _BETWEEN_COLUMNS else 1
        line = line.replace("\xa0", " ")  # as French has it before a colon
        cells = [cell.strip() for cell in f"{line} ".split(separator, most)]
    return list(map(_unquoted, cells)) if '"' in line else cells


def _split_at_tabs(lines: Iterator[str]) -> Iterator[Row]:
    """A spreadsheet quotes a cell with a tab or a line break, but to a script a quote is a word."""
    ahead: deque[str] = deque()
    number = width = 0
    while line := ahead.popleft() if ahead else next(lines, ""):
        first = number = number + 1
        cells = _split_line(line, "\t")
        if '"' in line and not (len(cells) >= width and _LONE_QUOTE.search(line)):
            ahead.extend(islice(lines, _SPANNED_LINES - len(ahead)))
            reader = csv.reader(
                map(_with_line_feed, chain([line], ahead)), "excel-tab", strict=True
            )
            with suppress(csv.Error):
                if len(quoted := next(reader)) > 1:
                    cells, number = quoted, number + reader.line_num - 1
            for _ in range(number - first):
                ahead.popleft()
        width = width or len(cells)
        yield first, cells


def _split_csv(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    ended = map(_with_line_feed, lines)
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


def _with_line_feed(line: str) -> str:
    """A line as the csv module needs it, without the spaces that may follow a closing quote."""
    text = line.rstrip("\r\n")
    bare = text.rstrip(" ")
    if bare.endswith('"') and bare[-2:-1] not in "\t,;":
        text = bare
    return text + ("\r" if line.endswith("\r") else "\n")


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
