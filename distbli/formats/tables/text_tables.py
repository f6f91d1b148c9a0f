"""Tables as lines of text: TSV, CSV, JSON lines and MUSE's pairs.

Arrow makes the lines, so several threads can. Python sees only the words that may need escaping.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from distbli.formats.locations import Location
from distbli.formats.tables import writers
from distbli.formats.tables.writers import Batches

_BLOCK_ROWS = 1 << 15
# Some readers end a line at these, which JSON itself leaves bare.
_UNICODE_BREAK = re.compile("[\x85\u2028\u2029]")
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Lines(NamedTuple):
    """Some rows of a table, in UTF-8."""

    text: pa.Buffer
    rows: int


class Frame(NamedTuple):
    """The text of a file that is in no cell."""

    header: str
    separator: str  # between the cells of a row
    end: str  # of a row
    labels: Sequence[str] = ()  # before each of its cells


@dataclass(frozen=True)
class TextTable:
    """A way to write rows as text. A word of letters alone never needs `cell`, unless `special`."""

    frame: Callable[[Sequence[str]], Frame]  # for these columns
    cell: Callable[[Any], str | None]  # of any value but a number
    missing: str | None  # None drops a row that lacks a cell
    quote: str = ""  # around a word of letters
    special: str | None = None  # a pattern, which ignores case

    def write(self, loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
        """Write these columns atomically, or with None to standard output; return the rows."""
        return self.write_lines(loc, self.lines(batches, columns), columns)

    def lines(self, batches: Batches, columns: Sequence[str]) -> Iterator[Lines]:
        """These columns of the rows, a block at a time."""
        frame = self.frame(columns)
        for batch in batches:
            for start in range(0, len(batch), _BLOCK_ROWS):
                cells = [self._cells(batch[name].slice(start, _BLOCK_ROWS)) for name in columns]
                for at, label in enumerate(frame.labels):
                    cells[at] = pc.binary_join_element_wise(label, cells[at], "")
                rows = pc.binary_join_element_wise(*cells, frame.separator).drop_null()
                yield Lines(_each_ended(rows, frame.end), len(rows))

    def write_lines(
        self, loc: Location | None, blocks: Iterable[Lines], columns: Sequence[str]
    ) -> int:
        """Like `write`, for rows that have been made into `lines` already."""
        written = 0

        def texts() -> Iterator[bytes | pa.Buffer]:
            nonlocal written
            yield self.frame(columns).header.encode()
            for block in blocks:
                written += block.rows
                yield block.text

        writers.write_utf8(loc, texts())
        return written

    def _cells(self, column: pa.Array) -> pa.Array:
        """A column as text. NaN and infinity count as missing."""
        if pa.types.is_floating(column.type):
            # Arrow prints the shortest digits that give the same value: 0.1, not 0.10000000149.
            cells = pc.if_else(pc.is_finite(column), column, None).cast(pa.string())
        elif pa.types.is_integer(column.type):
            cells = column.cast(pa.string())
        elif pa.types.is_string(column.type):
            cells = self._words(column)
        else:
            texts = [None if value is None else self.cell(value) for value in column.to_pylist()]
            cells = pa.array(texts, pa.string())
        return cells.fill_null(self.missing) if cells.null_count else cells

    def _words(self, words: pa.Array) -> pa.Array:
        needs_cell = pc.invert(pc.utf8_is_alpha(words))
        if self.special:
            is_special = pc.match_substring_regex(words, self.special, ignore_case=True)
            needs_cell = pc.or_(needs_cell, is_special)
        distinct = words.filter(needs_cell).dictionary_encode()
        cells = pa.array(map(self.cell, distinct.dictionary.to_pylist()), pa.string())
        if self.quote:
            words = pc.binary_join_element_wise(self.quote, words, self.quote, "")
        if cells.equals(distinct.dictionary):
            return words
        return pc.replace_with_mask(words, needs_cell, cells.take(distinct.indices))


def _each_ended(rows: pa.Array, end: str) -> pa.Buffer:
    """The rows as one text, with `end` after each."""
    texts = pa.concat_arrays([rows, pa.array([""])])
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), end)[0].as_buffer()


def _delimited(
    text_cell: Callable[[str], str],
    separator: str,
    start: str = "",
    end: str = "\n",
    special: str | None = None,
) -> TextTable:
    def frame(columns: Sequence[str]) -> Frame:
        return Frame(start + separator.join(map(text_cell, columns)) + end, separator, end)

    def cell(value: Any) -> str:
        return text_cell(" ".join(map(str, value)) if isinstance(value, list) else str(value))

    return TextTable(frame, cell, missing="", special=special)


def _json_cell(value: Any) -> str:
    return _UNICODE_BREAK.sub(lambda found: f"\\u{ord(found[0]):04x}", _as_json(value))


def _json_frame(columns: Sequence[str]) -> Frame:
    first, *others = (f"{_json_cell(name)}: " for name in columns)
    return Frame("", ", ", "}\n", labels=["{" + first, *others])


def _muse_cell(word: str) -> str | None:
    """MUSE and VecMap stop at a line whose word has white space, so that pair is left out."""
    return word if word.split() == [word] else None


TSV = _delimited(writers.tsv_cell, "\t")  # with exact words
SHEET_TSV = _delimited(writers.sheet_tsv_cell, "\t")  # in which no word becomes a formula
CSV = _delimited(
    writers.csv_cell, ",", start=writers.BYTE_ORDER_MARK, end="\r\n", special=writers.TRUTH_VALUE
)
JSONL = TextTable(_json_frame, _json_cell, missing="null", quote='"')
MUSE = TextTable(lambda _: Frame("", " ", "\n"), _muse_cell, missing=None)
