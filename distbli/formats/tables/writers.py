"""Streaming writers. Each writes a location atomically, or with None to standard output."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.core.errors import InputError
from distbli.formats import locations
from distbli.formats.locations import Location

Batches = Iterable[pa.RecordBatch]

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads a CSV in a legacy code page
_BLOCK_ROWS = 1 << 15
_BLOCK_VALUES = 1 << 18
_BLANK = re.compile(r"[ \t\r\n]")
# Some readers end a line at these, which JSON itself leaves bare.
_UNICODE_BREAK = re.compile("[\x85\u2028\u2029]")
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@'＝＋－＠]|[\t\r\n]|(?:true|false|#[a-z/0]+[!?]?)$|\W*\d[\d\W]*(?:e[+-]?\d+|[ap]m)?$"
    r"|(?:\d+\W?)?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?:\W?\d+)$"
    r"|\d+\W?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*$",
    re.IGNORECASE,
)
_QUOTED_IN_TSV = re.compile(r'^"|[\t\r\n]')
_QUOTED_IN_CSV = re.compile(r'[",;|\t\r\n]')
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_FORMULA_AFTER_BREAK = re.compile(r"(?<=[;\t\r\n])(?=[=+\-@])")
_GUARD_AFTER_BREAK = re.compile(r"(?<=[;\t\r\n])'(?=[=+\-@])")


def write_text(loc: Location | None, blocks: Iterable[str]) -> None:
    """Write these pieces of text as UTF-8."""
    if loc is None:
        sys.stdout.flush()
        for block in blocks:
            # UTF-8 whatever the locale. A notebook's output takes text only.
            if hasattr(sys.stdout, "buffer"):
                sys.stdout.buffer.write(block.encode())
            else:
                sys.stdout.write(block)
        sys.stdout.flush()
        return
    with locations.atomic_output(loc) as stream:
        for block in blocks:
            stream.write(block.encode())


def write_bytes(loc: Location | None, data: bytes) -> None:
    """Write a whole binary file. A terminal is refused."""
    if loc is not None:
        locations.write_bytes(loc, data)
    elif sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
        raise InputError("this format is not text: name a file to write it to")
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)


def guarded(text: str) -> str:
    """A text with the apostrophes by which a spreadsheet keeps it text, as `'=1+1` and `'007`."""
    text = "'" + text if _NOT_TEXT.match(text) else text
    # A spreadsheet that splits at semicolons sees no quotes in mid-line, so `a;=1` needs more.
    return _FORMULA_AFTER_BREAK.sub("'", text)


def without_guards(cell: str) -> str:
    """The text that a cell had before it was `guarded`."""
    cell = _GUARD_AFTER_BREAK.sub("", cell)
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell, 1) else cell


def without_formula_guard(cell: str) -> str:
    """The text that a cell had before `sheet_tsv_cell` kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cells(column: pa.Array, cell: Callable[[Any], str | None]) -> pa.Array:
    """A column as text. `cell` sees each distinct word once; NaN and infinity become null."""
    if pa.types.is_floating(column.type):
        # Arrow prints the shortest digits that give the same value: 0.1, not 0.10000000149.
        return pc.if_else(pc.is_finite(column), column, None).cast(pa.string())
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if pa.types.is_string(column.type):
        distinct = column.dictionary_encode()
        texts = pa.array(map(cell, distinct.dictionary.to_pylist()), pa.string())
        return texts.take(distinct.indices)
    return pa.array([None if v is None else cell(v) for v in column.to_pylist()], pa.string())


def _write_rows(
    loc: Location | None,
    batches: Batches,
    columns: Sequence[str],
    cell: Callable[[Any], str | None],
    *,
    around: Sequence[str],
    missing: str | None,
    header: str = "",
) -> int:
    """Cells between the texts `around`. Without `missing`, an incomplete row is dropped."""
    written = 0

    def blocks() -> Iterator[str]:
        nonlocal written
        for batch in batches:
            for start in range(0, len(batch), _BLOCK_ROWS):
                parts = [around[0]]
                for name, after in zip(columns, around[1:], strict=True):
                    cells = _cells(batch[name].slice(start, _BLOCK_ROWS), cell)
                    parts += [cells if missing is None else cells.fill_null(missing), after]
                lines = pc.binary_join_element_wise(*parts, "").drop_null().to_pylist()
                written += len(lines)
                yield "".join(lines)

    write_text(loc, chain([header], blocks()))
    return written


def _write_delimited(
    loc: Location | None,
    batches: Batches,
    columns: Sequence[str],
    text_cell: Callable[[str], str],
    separator: str,
    start: str = "",
    end: str = "\n",
) -> int:
    def cell(value: Any) -> str:
        return text_cell(" ".join(map(str, value)) if isinstance(value, list) else str(value))

    header = start + separator.join(map(text_cell, columns)) + end
    around = ["", *[separator] * (len(columns) - 1), end]
    return _write_rows(loc, batches, columns, cell, around=around, missing="", header=header)


def quoted(text: str) -> str:
    """A text between quotes, with its own quotes doubled, as CSV has it."""
    return '"' + text.replace('"', '""') + '"'


def tsv_cell(text: str) -> str:
    """A text between tabs: exact, unless it starts with a quote or holds a tab or a line break."""
    return quoted(text) if _QUOTED_IN_TSV.search(text) else text


def sheet_tsv_cell(text: str) -> str:
    """The same for a spreadsheet too, with an apostrophe before what would be a formula."""
    return tsv_cell("'" + text if _FORMULA.match(text) else text)


def csv_cell(text: str) -> str:
    """A text between commas or semicolons, `guarded`."""
    text = guarded(text)
    return quoted(text) if _QUOTED_IN_CSV.search(text) else text


def write_tsv(loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
    """Write these columns between tabs, with a header and exact words; return the rows written."""
    return _write_delimited(loc, batches, columns, tsv_cell, "\t")


def write_sheet_tsv(loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
    """The same for a spreadsheet too, in which no word must become a formula."""
    return _write_delimited(loc, batches, columns, sheet_tsv_cell, "\t")


def write_csv(loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
    """Write CSV for a spreadsheet, with `guarded` words; return the rows written."""
    return _write_delimited(loc, batches, columns, csv_cell, ",", start=BYTE_ORDER_MARK, end="\r\n")


def write_jsonl(loc: Location | None, batches: Batches, columns: Sequence[str]) -> int:
    """Write one JSON object on each line, with exact words; return the rows written."""
    encode = json.JSONEncoder(ensure_ascii=False).encode

    def cell(value: Any) -> str:
        return _UNICODE_BREAK.sub(lambda found: f"\\u{ord(found[0]):04x}", encode(value))

    keys = [f"{', ' if at else '{'}{cell(name)}: " for at, name in enumerate(columns)]
    return _write_rows(loc, batches, columns, cell, around=[*keys, "}\n"], missing="null")


def write_muse(
    loc: Location | None, batches: Batches, columns: Sequence[str] = ("source", "target")
) -> int:
    """Write MUSE's `source target` lines, and return how many.

    The layout cannot hold a word with white space, so those pairs are left out: MUSE and VecMap
    stop at such a line.
    """

    def cell(word: str) -> str | None:
        return word if word.split() == [word] else None

    return _write_rows(loc, batches, columns, cell, around=["", " ", "\n"], missing=None)


def write_vectors(loc: Location | None, words: Sequence[str], vectors: np.ndarray) -> int:
    """Write word2vec text with exact float32 values; return how many words held white space.

    Other tools end a word at its first space, so spaces and line breaks in one become underscores.
    Where that spelling is another word's, the row is left out.
    """
    if vectors.ndim != 2 or len(words) != len(vectors):
        raise InputError(f"cannot write {len(words):,} words with vectors of shape {vectors.shape}")
    rows = {word: row for row, word in enumerate(words) if not _BLANK.search(word)}
    if "" in rows:
        raise InputError("cannot write an empty word to a .vec file")
    spaced = [row for row, word in enumerate(words) if _BLANK.search(word)]
    if len(rows) + len(spaced) < len(words):
        raise InputError("cannot write a word twice to a .vec file")
    for row in spaced:
        rows.setdefault(_BLANK.sub("_", words[row]), row)
    kept = sorted(rows.items(), key=lambda item: item[1])
    write_text(loc, chain([f"{len(kept)} {vectors.shape[1]}\n"], _vector_blocks(kept, vectors)))
    return len(spaced)


def _vector_blocks(rows: list[tuple[str, int]], vectors: np.ndarray) -> Iterator[str]:
    step = max(1, _BLOCK_VALUES // max(1, vectors.shape[1]))
    for start in range(0, len(rows), step):
        words, at = zip(*rows[start : start + step], strict=True)
        block = np.ascontiguousarray(vectors[list(at)], np.float32)
        digits = pa.array(block.ravel()).cast(pa.string())
        offsets = np.arange(len(block) + 1, dtype=np.int32) * block.shape[1]
        values = pc.binary_join(pa.ListArray.from_arrays(offsets, digits), " ").to_pylist()
        yield "".join(f"{word} {row}\n" for word, row in zip(words, values, strict=True))
