"""Streaming writers, and the cells of tables. A writer replaces a location atomically.

With None for a location it writes to standard output.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.core.errors import InputError
from distbli.formats import locations
from distbli.formats.locations import Location

Batches = Iterable[pa.RecordBatch]

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads a CSV in a legacy code page
TRUTH_VALUE = "^(true|false)$"  # the only words of letters alone that are `guarded`
_BLOCK_VALUES = 1 << 18
_BLANK = re.compile(r"[ \t\r\n]")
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
    write_utf8(loc, map(str.encode, blocks))


def write_utf8(loc: Location | None, blocks: Iterable[bytes | pa.Buffer]) -> None:
    """Write these pieces of text, which are UTF-8 already."""
    if loc is None:
        sys.stdout.flush()
        for block in blocks:
            # UTF-8 whatever the locale. A notebook's output takes text only.
            if hasattr(sys.stdout, "buffer"):
                sys.stdout.buffer.write(block)
            else:
                sys.stdout.write(str(block, "utf-8"))
        sys.stdout.flush()
        return
    with locations.atomic_output(loc) as stream:
        for block in blocks:
            stream.write(block)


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
