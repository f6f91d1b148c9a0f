"""Frequency lists, which put a table of vectors in order."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from distbli.core.errors import InputError
from distbli.formats import locations
from distbli.formats.lines import check_decoded
from distbli.formats.locations import Location
from distbli.formats.notes import Notes, shown
from distbli.formats.tables import workbooks
from distbli.formats.tables.columns import cell, first_named
from distbli.formats.tables.delimited import Row, is_number, read_cells, read_tables
from distbli.formats.tables.headers import TITLE_ROWS, Header, find_header

_WORD_NAMES = ("word", "words", "token", "term", "form", "lemma")
_COUNT_NAMES = ("count", "frequency", "freq", "occurrences")
_RANK_NAMES = ("rank", "ranking", "position", "frequency rank", "rang")
_GROUPING = re.compile(r"(?<=[0-9])[' \xa0\u202f](?=[0-9]{3})")

# A line's number, its word and its count or rank as written.
Entry = tuple[int, str, str]


class _Columns(NamedTuple):
    kind: str  # of the numbers: "counts" or "ranks"
    word: int
    number: int


@dataclass(frozen=True)
class FrequencyList:
    """Words, most frequent first."""

    words: list[str]
    layout: str  # for a message
    warnings: tuple[str, ...] = ()


def read_frequency_list(loc: Location, encoding: str, head_only: bool = False) -> FrequencyList:
    """Read a list whose rows have counts, ranks or neither; with `head_only`, its first rows."""
    notes = Notes(locations.public(loc))
    sheets = read_tables(loc, encoding) if workbooks.is_workbook(loc) else []
    table = sheets[0] if sheets else read_cells(loc, encoding, errors="replace")
    rest = () if head_only else table.rest
    header = find_header(table, _only_named_columns if table.separator == " " else _named_columns)
    # Between spaces a phrase shifts the columns, so there a header only says what the numbers are.
    if header and table.separator != " ":
        entries: Iterator[Entry] | None = _under_header(header, rest)
    else:
        entries = _by_position(header.rows if header else table.rows, rest, table.separator, notes)
    if entries is None:
        words = [table.separator.join(cells) for _, cells in chain(table.rows, rest)]
        words = words[1:] if words and words[0].lower() in _WORD_NAMES else words
        layout = "words in order"
    else:
        words, numbers = _words_and_numbers(entries, notes.name)
        kind = header.layout.kind if header else _kind_of(numbers, notes)
        words, layout = _in_order(words, numbers, kind), f"words with {kind}"
    if not any(words):
        raise InputError(f"{notes.name}: the frequency list has no words")
    check_decoded(words, notes.name)
    return FrequencyList(words, layout, notes.messages())


def _is_count(cell: str) -> bool:
    return is_number(_GROUPING.sub("", cell))


def _named_columns(names: list[str], rows: list[Row]) -> _Columns | None:
    word = first_named(_WORD_NAMES, names)
    for kind, known in (("counts", _COUNT_NAMES), ("ranks", _RANK_NAMES)):
        number = first_named(known, names)
        if word is not None and number is not None:
            return _Columns(kind, word, number)
    return None


def _only_named_columns(names: list[str], rows: list[Row]) -> _Columns | None:
    """Between spaces, a title such as `word frequency list` could pass for a header."""
    known = (*_WORD_NAMES, *_COUNT_NAMES, *_RANK_NAMES)
    return _named_columns(names, rows) if all(name.lower() in known for name in names) else None


def _under_header(header: Header[_Columns], rest: Iterable[Row]) -> Iterator[Entry]:
    for number, cells in chain(header.rows, rest):
        if cells != header.names:
            yield number, cell(cells, header.layout.word), cell(cells, header.layout.number)


def _by_position(
    rows: list[Row], rest: Iterable[Row], separator: str, notes: Notes
) -> Iterator[Entry] | None:
    """The entries of rows such as `the 5000` and `5000 the`. None for a plain list of words."""
    counted = [row for row in rows if len(row[1]) > 1 and any(map(_is_count, row[1]))]
    if 2 * len(counted) <= len(rows):
        return None
    start = min(rows.index(counted[0]), TITLE_ROWS)
    for number, cells in rows[:start]:
        if not cells[0].startswith("#"):
            notes.count("skipped rows without a count, as a title", number)
    rows = rows[start:]
    count_last = 2 * sum(_is_count(cells[-1]) for _, cells in rows) > len(rows)
    is_wide = count_last and all(len(cells) > 2 for _, cells in rows)
    word_cells = slice(-1) if count_last else slice(1, None)
    if is_wide and all(cells[0].isdecimal() for _, cells in rows):  # `1 the 5000`
        word_cells = slice(1, -1)
    elif is_wide and all(_is_count(cells[-2]) for _, cells in rows):  # `the 5000 1`
        word_cells = slice(-2)

    def entry(number: int, cells: list[str]) -> Entry:
        word, count = cells[word_cells], cells[-1 if count_last else 0]
        return number, " ".join(word if separator == " " else word[:1]), count

    return (entry(number, cells) for number, cells in chain(rows, rest))


def _words_and_numbers(entries: Iterator[Entry], name: str) -> tuple[list[str], np.ndarray]:
    words, cells = [], []
    for number, word, written in entries:
        cell = written if written.isdecimal() else _GROUPING.sub("", written).removesuffix("%")
        if not is_number(cell) or "%" in cell:
            raise InputError(
                f"{name}, line {number}: {shown(written)} is not a count; each row needs a word "
                "and its count"
            )
        words.append(word)
        cells.append(cell)
    # Whether `1.200` is a fraction shows only in the column as a whole.
    thousands = ""
    for mark, decimal in (",.", ".,"):
        grouped = re.compile(rf"(0|[1-9]\d{{0,2}}([{mark}]\d{{3}})*)([{decimal}]\d+)?")
        if any(mark in cell for cell in cells) and all(map(grouped.fullmatch, cells)):
            thousands = thousands or mark
    numbers = np.empty(len(cells))
    for row, cell in enumerate(cells):
        try:
            numbers[row] = float(cell.replace(thousands, "").replace(",", "."))
        except ValueError:
            raise InputError(
                f"{name}: {shown(cell)} of {shown(words[row])} is not a count, as the other rows "
                "write theirs"
            ) from None
    return words, np.clip(numbers, -1e300, 1e300)


def _kind_of(numbers: np.ndarray, notes: Notes) -> str:
    """Whether numbers without a header are "ranks", with any ties and gaps, or "counts"."""
    rising, falling = (numbers[1:] > numbers[:-1]).sum(), (numbers[1:] < numbers[:-1]).sum()
    if not rising or (numbers % 0.5).any() or numbers.min() < 0:
        return "counts"
    # Counts have many ties among the lowest, and wide gaps among the highest.
    low, high = np.array_split(np.sort(numbers), 2)
    tied_low = len(np.unique(low)) < 0.5 * len(low) and len(np.unique(low)) < len(np.unique(high))
    is_dense = numbers.max() - numbers.min() < 3 * len(numbers)
    if tied_low:
        return "counts"
    if falling <= rising / 10:
        return "ranks" if is_dense or numbers[0] <= 1 else "counts"
    if not is_dense or rising <= falling / 10:
        return "counts"
    raise InputError(
        f"{notes.name}: its numbers could be ranks or counts; add a header `word,rank` or "
        "`word,count`"
    )


def _in_order(words: list[str], numbers: np.ndarray, kind: str) -> list[str]:
    has_total = bool(words) and words[-1].lower() == "total" and numbers[-1] == numbers[:-1].sum()
    if has_total and kind == "counts":
        numbers = numbers[:-1]
    order = np.argsort(numbers if kind == "ranks" else -numbers, kind="stable")
    return [words[row] for row in order]
