"""Frequency lists, which put a table of vectors in order."""

import re

from distbli.errors import InputError
from distbli.formats import locations
from distbli.formats.delimited import is_number, read_cells
from distbli.formats.locations import Location
from distbli.formats.notes import shown

_TITLE_ROWS = 5


def read_frequencies(loc: Location, encoding: str) -> list[str]:
    """Words, most frequent first, from rows of `word`, `word count` or `count word`."""
    name, table = locations.public(loc), read_cells(loc, encoding)
    rows = table.rows
    if not rows:
        raise InputError(f"{name}: the frequency list is empty")
    counted = [row for row in rows if len(row[1]) > 1 and any(map(is_number, row[1]))]
    if 2 * len(counted) <= len(rows):
        return [table.separator.join(cells) for _, cells in rows]
    # Whatever stands above the first count is a title or names the columns.
    rows = rows[min(rows.index(counted[0]), _TITLE_ROWS) :]
    count_last = 2 * sum(is_number(cells[-1]) for _, cells in rows) > len(rows)
    # As in `1 the 5000`, where a rank comes before the word.
    ranked = count_last and all(len(cells) > 2 and cells[0].isdecimal() for _, cells in rows)
    words, counts = [], []
    for number, cells in rows:
        count = _count(cells[-1 if count_last else 0]) if len(cells) > 1 else None
        if count is None:
            raise InputError(
                f"{name}, line {number}: {shown(table.separator.join(cells))} is not a word and "
                "its count"
            )
        word = cells[ranked:-1] if count_last else cells[1:]
        words.append(" ".join(word) if table.separator == " " else word[0])
        counts.append(count)
    if counts == list(range(int(counts[0] > 0), int(counts[0] > 0) + len(counts))):
        return words  # The numbers are ranks.
    return [words[row] for row in sorted(range(len(words)), key=lambda row: -counts[row])]


def _count(cell: str) -> float | None:
    if re.fullmatch(r"[1-9]\d{0,2}([,' \xa0\u202f]\d{3})+|\d{1,3}(\.\d{3}){2,}", cell):
        cell = re.sub(r"\D", "", cell)
    try:
        return float(cell.removesuffix("%").replace(",", ".")) if is_number(cell) else None
    except ValueError:
        return None
