"""Opening a user's Parquet file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from distbli.errors import InputError
from distbli.formats import limits, locations
from distbli.formats.locations import Location


def is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.string_view())


@contextmanager
def open_parquet(loc: Location) -> Iterator[Any]:
    """The `ParquetFile` at `loc`, unless it unpacks to more than the limits allow."""
    import pyarrow.parquet as pq

    with locations.reading(loc, UnicodeDecodeError), locations.open_file(loc) as source:
        # Buffered, so that the head of a large row group is read without the rest.
        file = pq.ParquetFile(source, buffer_size=1 << 16, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        allowed = limits.FREE_UNPACKED_BYTES + limits.MAX_UNPACK_RATIO * source.size()
        if sum(group.total_byte_size for group in groups) > allowed:
            raise InputError(
                f"{locations.public(loc)}: unpacks to more than the limit of "
                f"{limits.MAX_UNPACK_RATIO} times its size"
            )
        if len(set(file.schema_arrow.names)) < len(file.schema_arrow):
            raise InputError(f"{locations.public(loc)}: two columns have the same name")
        yield file
