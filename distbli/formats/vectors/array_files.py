"""Vectors that are stored as arrays: `.npy` with a word list, and Parquet."""

import io
from tokenize import TokenError

import numpy as np
import pyarrow as pa

from distbli.core.arrays import despite_threads
from distbli.core.errors import InputError
from distbli.formats import locations, streams
from distbli.formats.lines import list_lines
from distbli.formats.locations import Location
from distbli.formats.parquet import is_text, open_parquet, texts
from distbli.formats.vectors.selection import HeadSelection, Selection, add_rows

_WORD_COLUMNS = ("word", "token", "term", "key", "text")
_VECTOR_COLUMNS = ("vector", "embedding", "vectors", "embeddings")
_NOT_DIMENSIONS = {"count", "freq", "frequency", "rank", "id", "index", "__index_level_0__"}


def read_npy(stream: io.BufferedReader, loc: Location, selection: Selection, encoding: str) -> None:
    """Feed `selection` the rows of a `.npy` stream, named by the word list beside `loc`."""
    word_list = locations.word_list_beside(loc)
    if word_list is None:
        raise InputError(
            f"{selection.name}: needs its words beside it, one on each line, in a file of the same "
            f"name ending in {' or '.join(locations.WORD_LIST_SUFFIXES)}"
        )
    rows, by_column, dtype = read_npy_header(stream, selection)
    lines = list_lines(word_list, encoding, errors="replace", newline="\n")
    words = _without_counts([line.rstrip("\r\n") for line in lines], rows, word_list)
    if isinstance(selection, HeadSelection):
        selection.choose(words[: selection.room()])
        return
    cursor, dimensions = streams.Cursor(stream, selection.name), selection.dimensions
    if by_column:
        # What numpy saves for a transposed array or a pandas frame.
        chosen = selection.choose(words)
        columns = [
            np.frombuffer(cursor.take(rows * dtype.itemsize, "the array"), dtype)[list(chosen)]
            for _ in range(dimensions)
        ]
        add_rows(selection, list(chosen.values()), np.stack(columns, axis=1))
        return
    start = 0
    while size := min(selection.block_rows(), rows - start):
        data = cursor.take(size * dimensions * dtype.itemsize, "the array")
        block = np.frombuffer(data, dtype).reshape(size, dimensions)
        add_rows(selection, words[start : start + size], block, start + 1)
        start += size


def read_npy_header(stream: io.BufferedReader, selection: Selection) -> tuple[int, bool, np.dtype]:
    """Read a `.npy` header; return the rows, whether they are stored by column, and the type."""
    with locations.reading(selection.name, ValueError, TypeError, SyntaxError, TokenError):
        old = np.lib.format.read_magic(stream) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        size = stream.read(2 if old else 4)
        header = size + stream.read(min(int.from_bytes(size, "little"), 1 << 16))
        shape, by_column, dtype = despite_threads(lambda: read(io.BytesIO(header)))
    if dtype.hasobject:
        raise InputError(f"{selection.name}: holds pickled objects, which are never loaded")
    if len(shape) != 2 or dtype.kind not in "fi":
        raise InputError(
            f"{selection.name}: holds {dtype} of shape {shape}, not a row of signed numbers a word"
        )
    if 0 in shape:
        raise InputError(f"{selection.name}: has no vectors")
    selection.begin(shape[1], shape[0])
    return shape[0], by_column, dtype


def _without_counts(words: list[str], rows: int, loc: str) -> list[str]:
    """The `rows` words in these lines of `loc`. word2vec and GloVe write a count after each."""
    if len(words) != rows:
        words = [word for word in words if word.strip(" \t")]
    if len(words) != rows:
        raise InputError(
            f"{locations.public(loc)}: {len(words):,} words for an array of {rows:,} rows; "
            "it needs one word on each line, a line feed after each, and no title"
        )
    split = [word.replace("\t", " ").rstrip(" ").rpartition(" ") for word in words]
    if all(word and count.isdecimal() for word, _, count in split):
        words = [word for word, _, _ in split]
    return [word.strip(" \t") for word in words]


def read_parquet(loc: Location, selection: Selection) -> None:
    """Feed `selection` a Parquet file's words and vectors: one list column, or many of numbers."""
    with open_parquet(loc) as file:
        word_column, value_columns = _choose_columns(file.schema_arrow, selection.name)
        selection.notes.unit, start = "row", 0
        for batch in file.iter_batches(1024, columns=[word_column, *value_columns]):
            if not selection.dimensions:
                first = batch[value_columns[0]][0]
                wide = len(value_columns) > 1
                dimensions = len(value_columns) if wide else len(first.as_py() or ())
                selection.begin(dimensions, file.metadata.num_rows)
            if isinstance(selection, HeadSelection):  # converting arrays would import pandas
                first_words = batch[word_column][: selection.room()].to_pylist()
                selection.choose(word or "" for word in first_words)
                return
            while len(batch) and (size := selection.block_rows()):
                block, batch = batch[:size], batch[size:]
                words = texts(block[word_column], selection.name)
                vectors = _matrix(block.select(value_columns), selection, start)
                add_rows(selection, words, vectors, start + 1)
                start += len(block)
            if not selection.room():
                return


def _choose_columns(schema: pa.Schema, name: str) -> tuple[str, list[str]]:
    def chosen(candidates: list[str], preferred: tuple[str, ...]) -> list[str]:
        named = [column for column in candidates if column.lower() in preferred]
        return named if len(candidates) > 1 else candidates

    def is_number(kind: pa.DataType) -> bool:
        return pa.types.is_floating(kind) or pa.types.is_signed_integer(kind)

    def is_vector(kind: pa.DataType) -> bool:
        kind = getattr(kind, "storage_type", kind)
        return pa.types.is_nested(kind) and is_number(getattr(kind, "value_type", pa.null()))

    words = chosen([field.name for field in schema if is_text(field.type)], _WORD_COLUMNS)
    lists = [field.name for field in schema if is_vector(field.type)]
    numbers = [f for f in schema if is_number(f.type) and f.name.lower() not in _NOT_DIMENSIONS]
    numbers = [field for field in numbers if pa.types.is_floating(field.type)] or numbers
    if len(words) == 1 and len(chosen(lists, _VECTOR_COLUMNS)) == 1:
        return words[0], chosen(lists, _VECTOR_COLUMNS)
    if len(words) == 1 and not lists and len(numbers) > 1:
        return words[0], [field.name for field in numbers]
    raise InputError(
        f"{name}: needs a text column 'word' and a column 'vector' of number lists (or a column "
        f"for each dimension), but has {schema.names[:8]}"
    )


def _matrix(block: pa.RecordBatch, selection: Selection, start: int) -> np.ndarray:
    if block.num_columns > 1:
        return np.stack([column.to_numpy(zero_copy_only=False) for column in block.columns], 1)
    lists = getattr(block[0], "storage", block[0])
    lengths = np.array(lists.value_lengths().fill_null(0))
    if (lengths != selection.dimensions).any():
        row = int(np.argmax(lengths != selection.dimensions))
        raise InputError(
            f"{selection.notes.at(start + row + 1)}: {lengths[row]} values where "
            f"{selection.dimensions} were expected"
        )
    return lists.flatten().to_numpy(zero_copy_only=False).reshape(len(block), -1)
