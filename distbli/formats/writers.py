"""Streaming writers. Each writes a location atomically, or with None to standard output."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from distbli.errors import InputError
from distbli.formats import locations
from distbli.formats.locations import Location

Batches = Iterable[pa.RecordBatch]

_BLANK = re.compile(r"[ \t\r\n]")
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@'＝＋－＠]|[\t\r\n]|(?:true|false|#[a-z/0]+[!?]?)$|\W*\d[\d\W]*(?:e[+-]?\d+|[ap]m)?$"
    r"|(?:\d+\W?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?:\W?\d+)$"
    r"|\d+\W?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*$",
    re.IGNORECASE,
)


def _write(loc: Location | None, lines: Iterator[str]) -> None:
    blocks = iter(lambda: "".join(islice(lines, 512)).encode(), b"")
    if loc is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(blocks)
        sys.stdout.buffer.flush()
        return
    with locations.atomic_output(loc) as stream:
        for block in blocks:
            stream.write(block)


class _Rows:
    """The rows of `columns` as Python values, counted as they pass."""

    def __init__(self, batches: Batches, columns: Sequence[str]) -> None:
        self._batches, self._columns = batches, columns
        self.count = 0

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for batch in self._batches:
            self.count += len(batch)
            yield from zip(*(_values(batch[name]) for name in self._columns), strict=True)


def _values(column: pa.Array) -> list[Any]:
    if not pa.types.is_floating(column.type):
        return column.to_pylist()
    # Through text, so that a float32 0.1 is written as 0.1 and not as 0.10000000149.
    values = column.cast(pa.string()).cast(pa.float64()).to_pylist()
    return [value if value is not None and value - value == 0 else None for value in values]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _write_table(
    loc: Location | None,
    batches: Batches,
    columns: Sequence[str],
    text_cell: Callable[[str], str],
    separator: str,
    start: str = "",
    end: str = "\n",
) -> int:
    def cell(value: Any) -> str:
        if isinstance(value, list):
            value = " ".join(map(str, value))
        return text_cell(value) if isinstance(value, str) else "" if value is None else str(value)

    rows = _Rows(batches, columns)
    lines = (separator.join(map(cell, row)) + end for row in chain([columns], rows))
    _write(loc, chain([start], lines))
    return rows.count


def write_tsv(loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
    """Tab-separated, with a header and exact words; returns the number of rows.

    Only a word that starts with a quote or holds a tab or a line break is quoted.
    """
    needs_quotes = re.compile(r'^"|[\t\r\n]').search
    return _write_table(loc, batches, columns, lambda t: _quoted(t) if needs_quotes(t) else t, "\t")


def write_csv(loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
    """CSV for spreadsheets, in which an apostrophe keeps `=1+1` or `007` text; returns the rows."""
    needs_quotes = re.compile(r'[",;\t\r\n]').search

    def text_cell(text: str) -> str:
        text = "'" + text if _NOT_TEXT.match(text) else text
        return _quoted(text) if needs_quotes(text) else text

    # Without the byte-order mark, Excel reads the file in a legacy code page.
    return _write_table(loc, batches, columns, text_cell, ",", start="\ufeff", end="\r\n")


def write_jsonl(loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
    """One JSON object on each line, with exact words; returns the number of rows."""
    rows, encode = _Rows(batches, columns), json.JSONEncoder(ensure_ascii=False).encode
    # Some readers end a line at these, which JSON itself leaves bare.
    breaks = re.compile("[\x85\u2028\u2029]")
    lines = (encode(dict(zip(columns, row, strict=True))) for row in rows)
    _write(loc, (breaks.sub(lambda m: f"\\u{ord(m[0]):04x}", line) + "\n" for line in lines))
    return rows.count


def write_muse(
    loc: Location | None, batches: Batches, columns: Sequence[str] = ("source", "target")
) -> int:
    """MUSE's `source target` lines; returns the number written.

    The layout cannot hold a word with white space, so those pairs are left out: MUSE and VecMap
    stop at such a line.
    """
    written = 0

    def lines() -> Iterator[str]:
        nonlocal written
        for source, target in _Rows(batches, columns):
            if source and target and source.split() == [source] and target.split() == [target]:
                written += 1
                yield f"{source} {target}\n"

    _write(loc, lines())
    return written


def write_vectors(loc: Location | None, words: Sequence[str], vectors: np.ndarray) -> None:
    """word2vec text that reads back to the same float32 values.

    Other tools end a word at its first space, so spaces and line breaks in one become underscores.
    """
    if vectors.ndim != 2 or len(words) != len(vectors):
        raise InputError(f"cannot write {len(words):,} words with vectors of shape {vectors.shape}")
    if "" in words:
        raise InputError("cannot write an empty word to a .vec file")
    _write(loc, chain([f"{len(words)} {vectors.shape[1]}\n"], _vector_lines(words, vectors)))


def _vector_lines(words: Sequence[str], vectors: np.ndarray) -> Iterator[str]:
    import pyarrow.compute as pc

    for start in range(0, len(words), 512):
        block = np.ascontiguousarray(vectors[start : start + 512], np.float32)
        # Arrow prints the shortest digits that give the same float32.
        digits = pa.array(block.ravel()).cast(pa.string())
        offsets = np.arange(len(block) + 1, dtype=np.int32) * block.shape[1]
        rows = pc.binary_join(pa.ListArray.from_arrays(offsets, digits), " ").to_pylist()
        for word, row in zip(words[start : start + 512], rows, strict=True):
            yield f"{_BLANK.sub('_', word)} {row}\n"
