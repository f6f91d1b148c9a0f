"""Opening a user's Parquet file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from distbli.core.errors import InputError
from distbli.formats import limits, locations
from distbli.formats.locations import Location

_SMALL_FILE_BYTES = 32 << 20


def is_text(kind: pa.DataType) -> bool:
    """Whether an Arrow type holds strings, dictionary-encoded or not."""
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.string_view())


@contextmanager
def open_parquet(loc: Location) -> Iterator[Any]:
    """The `ParquetFile` at `loc`, unless it unpacks to more than the limits allow."""
    import pyarrow.parquet as pq

    with locations.reading(loc, UnicodeDecodeError), locations.open_file(loc) as source:
        file = pq.ParquetFile(source)
        groups = list(map(file.metadata.row_group, range(file.metadata.num_row_groups)))
        allowed = limits.FREE_UNPACKED_BYTES + limits.MAX_UNPACK_RATIO * source.size()
        # Runs of one value take no bytes even before they are compressed. The exact count is in
        # group.column(), but there pyarrow aborts the process on a damaged footer.
        values = sum(group.num_rows * group.num_columns for group in groups)
        if max(values, sum(group.total_byte_size for group in groups)) > allowed:
            raise InputError(
                f"{locations.public(loc)}: unpacks to more than the limit of "
                f"{limits.MAX_UNPACK_RATIO} times its size"
            )
        if len(set(file.schema_arrow.names)) < len(file.schema_arrow):
            raise InputError(f"{locations.public(loc)}: two columns have the same name")
        yield pq.ParquetFile(
            source,
            metadata=file.metadata,
            # A word that is stored once for a million rows stays so until it has been measured.
            read_dictionary=[field.name for field in file.schema_arrow if is_text(field.type)],
            # The head of a large row group is read without the rest. Small files do without, as
            # Arrow fills a buffer of whatever size a damaged page claims.
            buffer_size=1 << 16 if source.size() > _SMALL_FILE_BYTES else 0,
            pre_buffer=False,
        )


def texts(column: pa.Array | pa.ChunkedArray, name: str) -> list[str]:
    """The values of a text column of `open_parquet`'s file, with "" for the missing ones."""
    values = []
    for chunk in getattr(column, "chunks", [column]):
        # Each distinct word is converted once, and shared by its rows.
        encoded = chunk.dictionary_encode()
        indices = encoded.indices.to_pylist()
        used = [index for index in dict.fromkeys(indices) if index is not None]
        words = encoded.dictionary.take(pa.array(used, pa.int64())).to_pylist()
        if any(len(word) > limits.MAX_LINE_LENGTH for word in words):
            raise InputError(
                f"{name}: a word is longer than the limit of {limits.MAX_LINE_LENGTH:,} characters"
            )
        by_index = dict(zip(used, words, strict=True))
        values += [by_index.get(index, "") for index in indices]
    if sum(map(len, values)) > limits.MAX_LIST_BYTES:
        raise InputError(f"{name}: its words pass the limit of {limits.MAX_LIST_BYTES >> 20} MiB")
    return values
