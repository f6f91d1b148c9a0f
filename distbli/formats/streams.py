"""A location as unpacked bytes, within the stated limits."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from distbli.core.errors import InputError
from distbli.formats import archives, limits, locations
from distbli.formats.locations import Location

_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TARS = {".tar": "", ".tgz": ".gz", **{f".tar{suffix}": suffix for suffix in _UNPACKERS}}
ARCHIVE_SUFFIXES = (*_TARS, ".zip")
PACKED_SUFFIXES = (*ARCHIVE_SUFFIXES, *_UNPACKERS)
_DAMAGE = (zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, NotImplementedError)
_BUFFER_BYTES = 1 << 16
_PIECE_BYTES = 16 << 20
CUT_OFF_ADVICE = "download or copy it again"


def split_packing(name: str) -> tuple[str, str]:
    """`fr.vec.gz` as (`fr.vec`, `.gz`); the second part is empty for a plain file."""
    for suffix in PACKED_SUFFIXES:
        if name.lower().endswith(suffix):
            return name[: -len(suffix)], suffix
    return name, ""


class _LargeReads(io.BufferedReader):
    """Asks its file for a MiB at a time, because each read is a request to a remote file system."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, 1 << 20)

    def read1(self, size: int = -1) -> bytes:
        """Text is decoded through this, 8 KiB at a time, and the usual one skips the buffer."""
        return self.read(size) if size >= 0 else super().read1()


class _BoundedUnpacking(io.RawIOBase):
    """Passes on unpacked bytes until they are out of all proportion to the packed ones."""

    def __init__(self, unpacked: Any, packed: Any, start: int, name: str) -> None:
        self._unpacked, self._packed, self._name = unpacked, packed, name
        self._start = start
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._unpacked.read1(len(buffer))
        except EOFError:
            problem = f"the compressed stream is cut off; {CUT_OFF_ADVICE}"
            raise InputError(f"{self._name}: {problem}") from None
        self._size += len(data)
        allowed = limits.MAX_UNPACK_RATIO * (self._packed.tell() - self._start)
        if self._size > min(limits.FREE_UNPACKED_BYTES + allowed, limits.MAX_UNPACKED_BYTES):
            raise InputError(
                f"{self._name}: unpacks to more than the limit of {limits.MAX_UNPACK_RATIO} times "
                f"its size or {limits.MAX_UNPACKED_BYTES >> 30} GiB; unpack it first if sound"
            )
        buffer[: len(data)] = data
        return len(data)


def packing_of(loc: Location) -> str:
    """The end of the name that says how the file is packed, such as `.tar.gz`; empty if plain."""
    return split_packing(locations.base_name(loc))[1]


def archive_members(loc: Location) -> list[str]:
    """The names of all entries in a zip archive, or of the first files in a tar archive."""
    with locations.reading(loc, ValueError, *_DAMAGE), locations.open_file(loc) as file:
        if (packing := packing_of(loc)) not in _TARS:
            return zipfile.ZipFile(file).namelist()
        packed = _LargeReads(file)
        return list(archives.tar_members(_unpacked(packed, _TARS[packing], packed, loc)))


def _unpacked(
    stream: Any, suffix: str, packed: Any, loc: Location, start: int = 0
) -> io.BufferedReader:
    """`stream` unpacked as its `suffix` asks, in proportion to what `packed` gave since `start`."""
    unpacked = _UNPACKERS[suffix](stream) if suffix in _UNPACKERS else stream
    bounded = _BoundedUnpacking(unpacked, packed, start, locations.public(loc))
    return io.BufferedReader(bounded, _BUFFER_BYTES)


@contextmanager
def open_bytes(loc: Location, member: str | None = None) -> Iterator[io.BufferedReader]:
    """The bytes of `loc`, unpacked if its name ends in .gz, .bz2, .xz, .zip or a kind of .tar.

    `member` names the file to take from an archive that holds several.
    """
    name, packing = locations.public(loc), packing_of(loc)
    with locations.reading(loc, *_DAMAGE), ExitStack() as stack:
        packed = stack.enter_context(_LargeReads(locations.open_file(loc)))
        if packing not in ARCHIVE_SUFFIXES:
            yield _unpacked(packed, packing, packed, loc) if packing else packed
            return
        member = member or archives.choose_member(archive_members(loc), name)
        with locations.reading(loc, ValueError, KeyError):
            if packing == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(packed))
                inner = archives.open_zip_member(archive, member, name)
            else:
                whole = _unpacked(packed, _TARS[packing], packed, loc)
                inner = archives.open_tar_member(whole, member)
        start = archive.getinfo(member).header_offset if packing == ".zip" else 0
        yield _unpacked(stack.enter_context(inner), split_packing(member)[1], packed, loc, start)


class Cursor:
    """Reads the fields of a binary file in order, and names the one in which it is cut off."""

    def __init__(self, stream: io.BufferedReader, name: str) -> None:
        self._stream, self._name = stream, name

    def take(self, size: int, what: str) -> bytes:
        """The next `size` bytes. If the file ends first, the error says that it was in `what`."""
        # A damaged header can ask for any size, so memory grows only with what is there.
        pieces = []
        while size > 0 and (piece := self._stream.read(min(size, _PIECE_BYTES))):
            pieces.append(piece)
            size -= len(piece)
        if size > 0:
            raise InputError(f"{self._name}: the file is cut off in {what}; {CUT_OFF_ADVICE}")
        return b"".join(pieces)

    def until(self, end: bytes, what: str) -> bytes:
        """The bytes before the next byte `end`, which is dropped."""
        word = bytearray()
        while (byte := self._stream.read(1) or self.take(1, what)) != end:
            word += byte
            if len(word) > limits.MAX_LINE_LENGTH:
                raise InputError(
                    f"{self._name}: a word in {what} is longer than the limit of "
                    f"{limits.MAX_LINE_LENGTH:,} bytes"
                )
        return bytes(word)

    def skip(self, size: int, what: str) -> None:
        """Pass over `size` bytes of `what`, by seeking where the stream allows it."""
        if self._stream.seekable():
            self._stream.seek(size, io.SEEK_CUR)
            return
        for start in range(0, size, _PIECE_BYTES):
            self.take(min(_PIECE_BYTES, size - start), what)
