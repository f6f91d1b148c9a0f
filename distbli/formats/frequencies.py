"""Frequency lists, which put a table of vectors in order."""

import re

from distbli.core.errors import InputError
from distbli.formats import locations
from distbli.formats.delimited import Cells, is_number, read_cells
from distbli.formats.locations import Location
from distbli.formats.notes import Notes, is_misdecoded, shown

_TITLE_ROWS = 5
_WORD_NAMES = ("word", "token", "term", "form", "lemma")
_COUNT_NAMES = ("count", "frequency", "freq", "occurrences")
_GROUPING = re.compile(r"(?<=[0-9])[' \xa0\u202f](?=[0-9]{3})")

# A line's number, its word and its count as written.
Entry = tuple[int, str, str]


def read_frequencies(loc: Location, encoding: str) -> tuple[list[str], tuple[str, ...]]:
    """A list's words, most frequent first, and warnings. Rows may have counts or not."""
    name, table = locations.public(loc), read_cells(loc, encoding)
    notes = Notes(name)
    entries = _under_header(table)
    if entries is None:
        entries = _by_position(table, notes)
    if entries is None:
        words = [table.separator.join(cells) for _, cells in table.rows]
        words = words[1:] if words and words[0].lower() in _WORD_NAMES else words
    else:
        words = [word for _, word, _ in entries]
        words = _in_order(words, _counts(entries, name)) if words else []
    if not any(words):
        raise InputError(f"{name}: the frequency list has no words")
    if is_misdecoded(sum("\ufffd" in word for word in words), len(words)):
        notes.add("undecodable bytes became U+FFFD; save it as UTF-8")
    return words, notes.messages()


def _is_count(cell: str) -> bool:
    return is_number(_GROUPING.sub("", cell))


def _under_header(table: Cells) -> list[Entry] | None:
    for start, (_, cells) in enumerate(table.rows[:_TITLE_ROWS]):
        names = [cell.lower() for cell in cells]
        word, count = (
            next((names.index(name) for name in known if name in names), -1)
            for known in (_WORD_NAMES, _COUNT_NAMES)
        )
        # Between spaces a phrase shifts the columns, and a title may hold these words too.
        if min(word, count) >= 0 and table.separator != " ":
            rows = [(n, row + [""] * len(names)) for n, row in table.rows[start + 1 :]]
            return [(n, row[word], row[count]) for n, row in rows if row[: len(cells)] != cells]
    return None


def _by_position(table: Cells, notes: Notes) -> list[Entry] | None:
    """None for a plain list of words."""
    rows = table.rows
    counted = [row for row in rows if len(row[1]) > 1 and any(map(_is_count, row[1]))]
    if 2 * len(counted) <= len(rows):
        return None
    start = min(rows.index(counted[0]), _TITLE_ROWS)
    for number, cells in rows[:start]:
        if cells[-1].lower() not in (*_WORD_NAMES, *_COUNT_NAMES):
            notes.count("skipped rows without a count, as a title", number)
    rows = rows[start:]
    count_last = 2 * sum(_is_count(cells[-1]) for _, cells in rows) > len(rows)
    # As in `1 the 5000`, where a rank comes before the word.
    ranked = count_last and all(len(cells) > 2 and cells[0].isdecimal() for _, cells in rows)
    entries = []
    for number, cells in rows:
        word, count = (cells[ranked:-1], cells[-1]) if count_last else (cells[1:], cells[0])
        entries.append((number, " ".join(word if table.separator == " " else word[:1]), count))
    return entries


def _counts(entries: list[Entry], name: str) -> list[float]:
    cells = [_GROUPING.sub("", count).removesuffix("%") for _, _, count in entries]
    # Whether `1.200` is a fraction shows only in the column as a whole.
    for mark, decimal in (",.", ".,"):
        grouped = re.compile(rf"(0|[1-9]\d{{0,2}}([{mark}]\d{{3}})*)([{decimal}]\d+)?")
        if any(mark in cell for cell in cells) and all(map(grouped.fullmatch, cells)):
            cells = [cell.replace(mark, "") for cell in cells]
            break
    counts = []
    for (number, _, written), cell in zip(entries, cells, strict=True):
        if not is_number(cell) or cell.count(",") + cell.count(".") > 1 or "%" in cell:
            raise InputError(
                f"{name}, line {number}: {shown(written)} is not a count; each row needs a word "
                "and its count"
            )
        counts.append(float(cell.replace(",", ".")))
    return counts


def _in_order(words: list[str], counts: list[float]) -> list[str]:
    first = int(counts[0] > 0)
    if counts == list(range(first, first + len(counts))):
        return words  # The numbers are ranks.
    if words[-1].lower() == "total" and counts[-1] == sum(counts[:-1]):
        words = words[:-1]
    return [words[row] for row in sorted(range(len(words)), key=lambda row: -counts[row])]
