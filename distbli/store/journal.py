"""What a run has written so far, in pages, so that after a kill it need not all be read again.

A page vouches for a file that has its listed size, and has not been touched since the page was
written. A run that ends moves all this into its indexes, and removes the pages.
"""

import asyncio
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import msgspec
import pyarrow as pa

from distbli.core.errors import StoreError
from distbli.store.folder import JOURNAL, RunFolder
from distbli.store.schemas import FORMAT_VERSION, SCHEMAS, Piece, encode_table, format_of

Sizes = dict[tuple[str, str], int]  # the bytes of each (folder, name)
PAGE_ROWS = 100
_SIZES = b"sizes"


@dataclass
class Published:
    """The stored rows of some directions, and the files that were written."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    sizes: Sizes = field(default_factory=dict)

    def add(self, other: "Published") -> None:
        """Take in what was published later."""
        self.rows += other.rows
        self.sizes |= other.sizes


class Journal:
    """Writes the pages of one run."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._sizes, self._unwritten = Sizes(), Published()

    def has_pages(self) -> bool:
        """Whether the folder holds any."""
        return bool(self._folder.entries(JOURNAL))

    async def add(self, published: Published) -> None:
        """Note some directions, and write a page if one is full."""
        self._sizes |= published.sizes
        self._unwritten.add(published)
        if len(self._unwritten.rows) >= PAGE_ROWS:
            page, self._unwritten = self._unwritten, Published()
            await asyncio.to_thread(write_page, self._folder, page)

    def close(self) -> Sizes:
        """All the files that were added. The pages go, so that indexing need not read them back."""
        self._folder.clear_journal()
        return self._sizes


def write_page(folder: RunFolder, published: Published) -> None:
    """Add a page to the folder's journal."""
    table = pa.Table.from_pylist(published.rows, SCHEMAS["results"])
    sizes = {_SIZES: msgspec.json.encode(list(published.sizes.items()))}
    table = table.replace_schema_metadata(table.schema.metadata | sizes)
    folder.write_bytes(encode_table(table), JOURNAL, f"{uuid.uuid4().hex}.parquet")


def read_journal(folder: RunFolder) -> Published:
    """The rows and the files that the folder's pages still vouch for."""
    pages = sorted(folder.entries(JOURNAL).items(), key=lambda page: page[1].mtime_ns)
    if not pages:
        return Published()
    rows: dict[str, dict[str, Any]] = {}
    claims: dict[tuple[str, str], tuple[int, int]] = {}  # the last page on each file decides
    for name, file in pages:
        page = _read_page(folder, name)
        rows |= {Piece.of(row).file_name: row for row in page.rows}
        claims |= {listed: (size, file.mtime_ns) for listed, size in page.sizes.items()}
    listing, moving = cache(folder.entries), set(folder.being_replaced())

    def is_as_written(place: str, name: str) -> bool:
        file, (size, page_time) = listing(place).get(name), claims[place, name]
        if file is None or file.size != size or name in moving:
            return False
        return max(file.mtime_ns, folder.changed_at(place, name) or 0) <= page_time

    sizes = {
        (place, name): size
        for (place, name), (size, _) in claims.items()
        if is_as_written(place, name)
    }
    return Published([row for name, row in rows.items() if ("results", name) in sizes], sizes)


def _read_page(folder: RunFolder, name: str) -> Published:
    """A page that is damaged, gone or of another format vouches for nothing."""
    with suppress(StoreError, KeyError, msgspec.MsgspecError):
        table = folder.read_parquet(JOURNAL, name)
        if format_of(table.schema) == FORMAT_VERSION and table.schema == SCHEMAS["results"]:
            kind = list[tuple[tuple[str, str], int]]
            sizes = msgspec.json.decode(table.schema.metadata[_SIZES], type=kind)
            return Published(table.to_pylist(), dict(sizes))
    return Published()
