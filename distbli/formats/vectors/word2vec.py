"""The word2vec layouts: text (also GloVe's and fastText's `.vec`) and binary."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distbli.core.errors import InputError
from distbli.core.messages import counted
from distbli.formats import limits, streams
from distbli.formats.lines import decode_lines
from distbli.formats.notes import Notes, shown
from distbli.formats.streams import CUT_OFF_ADVICE
from distbli.formats.vectors.selection import Selection

_BLANKS = " \t\r\n"
_SEPARATOR = re.compile(r"[ \t]+")
_HEADER = re.compile(r"[ \t]*([0-9]{1,30})[ \t]+([0-9]{1,30})")
_NUMBER = re.compile(
    r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity|nan(?:\(\w*\))?)",
    re.IGNORECASE | re.ASCII,
)
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_PROBED_ROWS = 5
_WHOLE = re.compile(r"[0-9]{1,18}")
_BLOCK_CHARACTERS = 4 << 20
_MANY = 2_000_000  # values, for which it is worth waiting for numba
# By its place in a row: what a column of numbers is called, and a pattern whose group stays.
_EXTRA_COLUMNS = {
    0: ("the first column", re.compile(r"^()[ \t]*[0-9]+[ \t]+")),
    1: ("the second column", re.compile(r"^(.*?[^ \t])[ \t]+[0-9]+(?=[ \t])")),
    -1: ("the last column", re.compile(r"()[ \t][0-9]+(?=\s*$)")),
}

Line = tuple[int, str]


class _Row(NamedTuple):
    number: int  # of its line
    word: str
    values: str


def _trailing_numbers(line: str) -> int:
    """How many numbers end a row, leaving the first field to be the word."""
    values = _SEPARATOR.split(line.rstrip(_BLANKS))[:0:-1]
    return next((i for i, v in enumerate(values) if not _NUMBER.fullmatch(v)), len(values))


def looks_like_text(head: bytes) -> bool:
    """Whether a file starts like word2vec or GloVe text."""
    lines = [line for line in head.decode("utf-8-sig", "replace").split("\n")[:9] if line.strip()]
    return any(_trailing_numbers(line) >= 2 for line in lines)


def looks_binary(head: bytes, named_bin: bool) -> bool:
    """Whether a header is followed by raw floats. word2vec gives both layouts any name."""
    first, _, rest = head.partition(b"\n")
    header = _HEADER.fullmatch(first.decode("latin-1").rstrip(_BLANKS))
    if not header:
        return False
    dimensions = int(header[2])
    if _trailing_numbers(rest.lstrip().partition(b"\n")[0].decode("latin-1")) >= dimensions:
        return False
    values = rest.partition(b" ")[2]
    return bool(_CONTROL_BYTE.search(values)) or (named_bin and not values.isascii())


def read_text(stream: io.BufferedReader, selection: Selection, encoding: str) -> None:
    """Feed `selection` the rows of word2vec or GloVe text, until it is full."""
    numbered = enumerate(decode_lines(stream, selection.name, encoding, errors="replace"), 1)
    filled = (row for row in numbered if row[1].lstrip(_BLANKS))
    lines = _read_layout(filled, selection)
    claimed = selection.claimed_rows
    seen, last = 0, (0, "\n")
    while size := selection.block_rows():
        block, characters = [], 0
        for last in lines:
            seen += 1
            block.append(last)
            characters += len(last[1])
            if len(block) == size or characters > _BLOCK_CHARACTERS:
                break
        if not block:
            break
        if seen > limits.MAX_ROWS:
            raise InputError(f"{selection.name}: more rows than the limit of {limits.MAX_ROWS:,}")
        if seen < claimed and not last[1].endswith("\n"):
            # It may have lost only digits of its last value, which nothing else would show.
            raise InputError(
                f"{selection.notes.at(last[0])}: the file is cut off in row {seen:,} of "
                f"{claimed:,}; {CUT_OFF_ADVICE}"
            )
        _add_block(block, selection)
    # Without a header, only the next line tells whether a full selection has every row.
    if selection.room() or seen == claimed or (not claimed and next(lines, None) is None):
        selection.found_rows = seen


def _read_layout(lines: Iterator[Line], selection: Selection) -> Iterator[Line]:
    """Tell `selection` the shape that the first lines show, and return the lines of the rows."""
    head = list(islice(lines, 1))
    if not head:
        raise InputError(f"{selection.name}: the file is empty")
    number, first = head[0]
    header = _HEADER.fullmatch(first.rstrip(_BLANKS))
    if header:
        head.clear()
        selection.begin(dimensions=int(header[2]), rows=int(header[1]), unit="line")
    head += islice(lines, _PROBED_ROWS - len(head))
    if header:
        counts = Counter(_trailing_numbers(line) for _, line in head)
        if len(counts) == 1 and len(head) > 1 and min(counts) > selection.dimensions:
            if (column := _extra_column(head)) is None or min(counts) > selection.dimensions + 1:
                raise InputError(
                    f"{selection.notes.at(number)}: the header says {selection.dimensions} "
                    f"dimensions, but the rows have {min(counts)} values"
                )
        else:
            column = 0 if _extra_column(head) == 0 else None
        return _without_column(chain(head, lines), column, selection)
    if "\r" in first.rstrip(_BLANKS) or _trailing_numbers(first) < 2:
        raise InputError(
            f"{selection.notes.at(number)}: {shown(first.rstrip())} is neither a header "
            f"(rows and dimensions) nor a word with its values; {_likely_cause(first)}"
        )
    selection.notes.unit = "line"
    if len(head) > 1 and _numbers_the_columns(first) and "." in head[1][1]:
        selection.notes.count("skipped column names", head.pop(0)[0])
    head = list(_without_column(iter(head), column := _extra_column(head), selection))
    counts = Counter(_trailing_numbers(line) for _, line in head)
    dimensions = next((count for count, _ in counts.most_common() if count >= 2), 1)
    selection.begin(dimensions, unit="line")
    return chain(head, _without_column(lines, column, selection))


def _extra_column(head: list[Line]) -> int | None:
    """The place of a column of row numbers or counts: before the word, after it, or -1 for last."""
    rows = [_SEPARATOR.split(line.strip(_BLANKS)) for _, line in head]
    if len(rows) < 2 or min(map(len, rows)) < 4:
        return None
    for column in (0, 1, -1):
        if not all(_WHOLE.fullmatch(row[column]) for row in rows):
            continue
        numbers = [int(row[column]) for row in rows]
        if column == 0:
            if 2 * sum(not _NUMBER.fullmatch(row[1]) for row in rows) > len(rows):
                return column
        elif max(numbers) > 1 or numbers == list(range(len(rows))):
            # Where many values are whole numbers, these may be a dimension like the others.
            values = [value for row in rows for value in (row[2:] if column == 1 else row[1:-1])]
            if sum("." in value for value in values) > 0.9 * len(values):
                return column
    return None


def _without_column(
    lines: Iterator[Line], column: int | None, selection: Selection
) -> Iterator[Line]:
    if column is None:
        return lines
    selection.extra_column, pattern = _EXTRA_COLUMNS[column]
    remove = partial(pattern.sub, r"\1", count=1)
    return ((number, remove(line)) for number, line in lines)


def _numbers_the_columns(line: str) -> bool:
    """As in `word 0 1 2`, which pandas writes above the rows."""
    dimensions = _trailing_numbers(line)
    counting = [str(number) for number in range(dimensions + 1)]
    return line.split()[-dimensions:] in (counting[:-1], counting[1:])


def _likely_cause(line: str) -> str:
    if "\r" in line.rstrip(_BLANKS):
        return "lines must end in a line feed, not in a carriage return alone"
    if re.search(r"[,;|]\"?-?\d", line):
        return "values need spaces or tabs between them, and a decimal point"
    if odd := [v for v in line.split()[1:] if re.search(r"\d\.\d", v) and not _NUMBER.fullmatch(v)]:
        return f"{shown(odd[0])} is not a plain number"
    return "remove any title or column names"


def _add_block(block: list[Line], selection: Selection) -> None:
    """Parse the rows as `word 1 2 3`, and only if that fails look at each one's spacing."""
    dimensions, wanted = selection.dimensions, []
    is_long = selection.expected_rows() * dimensions > _MANY
    for number, line in block:
        word, _, values = line.rstrip(_BLANKS).partition(" ")
        # A row is only known to be unwanted if its first space ends the word.
        if selection.wants(word) or "\t" in word or values.count(" ") >= dimensions:
            wanted.append(_Row(number, word, values))
    is_regular = all(row.word and "\t" not in row.word for row in wanted)
    vectors = _parse([row.values for row in wanted], dimensions, is_long) if is_regular else None
    if vectors is None:
        rows = [_split_row(line, dimensions, selection.notes) for line in block]
        wanted = [row for row in rows if selection.wants(row.word)]
        vectors = _parse([row.values for row in wanted], dimensions, is_long)
    if vectors is None:
        raise _bad_value(wanted, selection.notes)
    selection.add([row.word for row in wanted], vectors, [row.number for row in wanted])


def _split_row(line: Line, dimensions: int, notes: Notes) -> _Row:
    """The last `dimensions` fields are the vector, and all before them is the word."""
    number, text = line
    fields = [field for field in text.rstrip(_BLANKS).replace("\t", " ").split(" ") if field]
    lacks_word = text[0] in " \t" and _NUMBER.fullmatch(fields[0])
    found = len(fields) if lacks_word else len(fields) - 1
    if found < dimensions:
        cause = "" if text.endswith("\n") else f"; the file is cut off: {CUT_OFF_ADVICE}"
        if not found:
            cause = f"; {_likely_cause(text)}" if re.search("[,;|\r].", text) else cause
        problem = f"{counted(found, 'value')} where {dimensions} were expected"
        raise InputError(f"{notes.at(number)}: {problem}{cause}")
    word = fields[:-dimensions]
    if len(word) > 1 and _NUMBER.fullmatch(word[-1]):
        notes.count("a word that ends in a number may be a row with too many values", number)
    return _Row(number, " ".join(word), " ".join(fields[-dimensions:]))


def _parse(rows: list[str], dimensions: int, is_long: bool) -> np.ndarray | None:
    """Rows of exactly `dimensions` numbers between single spaces, or None.

    Those of a file that `is_long` go to a kernel first, which gives the same values sooner.
    """
    if not rows:
        return np.empty((0, dimensions))
    data = "\n".join([*rows, ""]).encode(errors="replace")
    if is_long:
        from distbli.formats.vectors import decimals

        if (vectors := decimals.parse(data, len(rows), dimensions)) is not None:
            return vectors
    characters = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(characters <= ord(" "))
    digits = data.translate(None, b" \n")
    count = len(rows) * dimensions
    if len(ends) != count or len(digits) != len(data) - count:
        return None
    if (characters[ends[dimensions - 1 :: dimensions]] != ord("\n")).any():
        return None
    # One Arrow string for each value, which is quicker to convert than a CSV of 300 columns.
    offsets = np.zeros(count + 1, np.int32)
    offsets[1:] = ends - np.arange(count)
    values = pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(digits))
    try:
        # Rounded twice, through float64, to give the very values that gensim and numpy do.
        numbers = values.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    # Not to_numpy(), which imports pandas if it can.
    return np.frombuffer(numbers.buffers()[1], np.float64, count).reshape(-1, dimensions)


def _bad_value(rows: list[_Row], notes: Notes) -> InputError:
    for number, _, values in rows:
        for value in values.split(" "):
            if not _NUMBER.fullmatch(value):
                hint = "; use a decimal point" if re.fullmatch(r"-?\d+,\d+", value) else ""
                return InputError(f"{notes.at(number)}: {shown(value)} is not a number{hint}")
    return InputError(f"{notes.at(rows[0].number)}: a value on or after this line is not a number")


def read_binary(stream: io.BufferedReader, selection: Selection, encoding: str) -> None:
    """Feed `selection` the rows of a binary word2vec file, until it is full."""
    claimed, dimensions = map(int, stream.readline().split())
    selection.begin(dimensions, claimed)
    cursor, row = streams.Cursor(stream, selection.name), 0
    start = _first_of_row(stream)
    while start and row < claimed and (size := selection.block_rows()):
        words, values, places = [], [], []
        for _ in range(min(size, claimed - row)):
            row += 1
            written = b"" if start == b" " else start + cursor.until(b" ", f"row {row}")
            word = written.decode(encoding, "replace")
            vector = cursor.take(4 * dimensions, f"row {row}")
            if selection.wants(word):
                words.append(word)
                values.append(vector)
                places.append(row)
            if not (start := _first_of_row(stream)):
                break
        selection.add(words, np.frombuffer(b"".join(values), "<f4").reshape(-1, dimensions), places)
    if not start:
        selection.found_rows = row
    elif selection.room():
        raise InputError(
            f"{selection.name}: data follows the {claimed:,} rows of {dimensions} float32 values "
            "that the header announces"
        )


def _first_of_row(stream: io.BufferedReader) -> bytes:
    """The first byte of the next row, or none. The C tool puts a line feed before it."""
    byte = stream.read(1)
    return stream.read(1) if byte == b"\n" else byte
