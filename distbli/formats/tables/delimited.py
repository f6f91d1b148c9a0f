"""The cells of a table: a workbook, or text with whichever separator it was saved with."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from distbli.core.errors import InputError
from distbli.formats import kinds, limits, locations
from distbli.formats.lines import BadBytes, list_lines
from distbli.formats.locations import Location
from distbli.formats.markup import without_markup
from distbli.formats.tables import workbooks
from distbli.formats.tables.writers import without_guards

HEAD_ROWS = 1000
_SEPARATORS = "\t;,|"
# What people and their scripts write between two words.
_BETWEEN_COLUMNS = (" ||| ", " :: ")  # of which a line may have several
_UNMISTAKABLE = (*_BETWEEN_COLUMNS, " => ", " -> ", " → ")
_SPELT = (*_UNMISTAKABLE, " = ", " - ", " – ", " — ", ": ")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_QUOTED_CELL = re.compile(r'(?<![^\t])"(?:[^"\t]|"")++" *(?![^\t\r\n])')
_LONE_QUOTE = re.compile(r'(?<![^\t])"(?![^\t\r\n])')
_NUMBER = re.compile(r"[+-]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?")
_SPANNED_LINES = 100
# The lines that open Anki's exports, as `#html:true` and `#tags column:3`.
_ANKI_SETTING = re.compile(r"#(separator|html|columns|tags|notetype|deck|\w+ column):(.*?)\r?\n?")
_ANKI_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
_TABLES_READ = "a table is read from text with a row on each line, CSV, TSV and .xlsx"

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
    return kinds.extension(locations.base_name(loc))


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
    if (kind := kinds.kind_of(loc)) != "text":
        raise kinds.not_read_here(loc, kind, _TABLES_READ)
    head, is_csv = list(islice(lines, HEAD_ROWS)), extension(loc) == "csv"
    if separator and not is_table(loc):  # a list of terms, whose quotes are their own
        split = (line.rstrip("\r\n").split(separator) for line in chain(head, lines))
        return Cells.streamed(_filled(enumerate(split, 1), is_csv=False), separator)
    settings = _take_settings(head)
    found = settings.get("separator") or find_separator(head, () if phrases else _SPELT, is_csv)
    if found == " " and phrases:
        found = "," if is_csv and not any("," in _outside_quotes(line) for line in head) else "\t"
    rows = split_rows(chain(head, lines), found, locations.public(loc))
    if settings.keys() - {"separator"}:
        rows = ((number, _anki_fields(cells, settings)) for number, cells in rows)
    return Cells.streamed(_filled(rows, is_csv or found == ","), found)


def _take_settings(head: list[str]) -> dict[str, str]:
    """What Excel's `sep=;` or Anki's first lines declare. Those lines are left blank."""
    settings = {}
    for place, line in enumerate(head):
        if place == 0 and (excel := re.fullmatch(rf'"?sep=([{_SEPARATORS}])"?\s*', line)):
            settings["separator"] = excel[1]
        elif not (anki := _ANKI_SETTING.fullmatch(line)):
            break
        elif anki[1] != "separator":
            settings[anki[1]] = anki[2].strip()
        elif separator := _ANKI_SEPARATORS.get(anki[2].strip().lower()):
            settings["separator"] = separator
        head[place] = "\n"
    return settings


def _anki_fields(cells: list[str], settings: dict[str, str]) -> list[str]:
    """The fields of a note without its deck, tags and the like, and without HTML and sounds."""
    others = {value for name, value in settings.items() if name.endswith(" column")}
    fields = [text for number, text in enumerate(cells, 1) if str(number) not in others]
    fields = [re.sub(r"\[sound:[^][]*\]", "", text) for text in fields]
    if settings.get("html") == "true":
        return [without_markup(text, between_lines="; ") for text in fields]
    return fields


def split_rows(lines: Iterator[str], separator: str, name: str) -> Iterator[Row]:
    """Yield the number and the cells of each row in these lines, which have their endings."""
    if separator == "\t":
        return _split_at_tabs(lines)
    if separator in (",", ";", "|"):
        return _split_csv(lines, separator, name)
    return ((number, _split_line(line, separator)) for number, line in enumerate(lines, 1))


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


def find_separator(lines: list[str], spelt: tuple[str, ...], is_csv: bool) -> str:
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
    else:  # the spaces around it may be missing at the end of a line
        most = -1 if separator in _BETWEEN_COLUMNS else 1
        line = line.replace("\xa0", " ")  # as French has it before a colon
        cells = [cell.strip() for cell in f"{line} ".split(separator, most)]
    return list(map(_unquoted, cells)) if '"' in line else cells


def _split_at_tabs(lines: Iterator[str]) -> Iterator[Row]:
    """Between tabs a quote is text, unless it can only be a spreadsheet's way to quote a cell."""
    ahead = deque(islice(lines, _SPANNED_LINES))
    widths = Counter(line.count("\t") + 1 for line in ahead if line.strip() and '"' not in line)
    width = max(widths, key=lambda width: widths[width], default=0)
    quotes_all = 2 * sum(bool(_QUOTED_CELL.search(line)) for line in ahead) > len(ahead)
    number = 0
    while line := ahead.popleft() if ahead else next(lines, ""):
        cells, used = line.rstrip("\r\n").split("\t"), 1
        if '"' in line and not (len(cells) >= width and _LONE_QUOTE.search(line)):
            ahead.extend(islice(lines, _SPANNED_LINES - len(ahead)))
            cells, used = _quoted_row([line, *ahead], width, quotes_all) or (cells, 1)
            for _ in range(used - 1):
                ahead.popleft()
        yield number + 1, cells
        number += used


def _quoted_row(lines: list[str], width: int, quotes_all: bool) -> tuple[list[str], int] | None:
    """The cells of the first row, and how many lines they take; None if its quotes are text."""
    reader = csv.reader(map(_with_line_feed, lines), "excel-tab", strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    taken = [line.rstrip("\r\n").split("\t") for line in lines[: reader.line_num] if line.strip()]
    if reader.line_num > 1:
        # `"big” dog` in one row and `screen 15"` in a later one would enclose all between them.
        has_rows_inside = any("\t" in cell and re.search("[\r\n]", cell) for cell in cells)
        if has_rows_inside or len(cells) < 2 or all(len(row) >= width > 1 for row in taken):
            return None
    elif len(cells) < len(taken[0]):  # a tab between quotes
        return (cells, 1) if len(cells) >= max(width, 2) else None
    elif not quotes_all:
        # A spreadsheet has no reason to quote `"quoted"`, so there the quotes were typed.
        both = zip(cells, taken[0], strict=True)
        cells = [bare if re.search('[",;]', bare) else typed for bare, typed in both]
    return cells, reader.line_num


def _split_csv(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    ended = map(_with_line_feed, lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            if reader.line_num > number and _has_rows_inside(cells, separator):
                raise csv.Error(f"it takes in the rows up to line {reader.line_num}")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: a quote is not closed, or a cell is too long ({error})"
        ) from None


def _has_rows_inside(cells: list[str], separator: str) -> bool:
    """Whether each line of a row is as wide as the row. In prose, a space follows a comma."""
    lines = re.split("[\r\n]+", separator.join(cells))
    between = re.compile(rf"{re.escape(separator)}(?! )")
    return len(cells) > 1 and all(len(between.split(line)) >= len(cells) for line in lines)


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
