"""A location as unpacked bytes or as numbered lines, within the stated limits."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from distbli.core.errors import InputError
from distbli.formats import limits, locations
from distbli.formats.locations import Location

_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
PACKED_SUFFIXES = (*_UNPACKERS, ".zip")
_DAMAGE = (zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
_BUFFER_BYTES = 1 << 16


def split_packing(name: str) -> tuple[str, str]:
    """`fr.vec.gz` as (`fr.vec`, `.gz`); the second part is empty for a plain file."""
    for suffix in PACKED_SUFFIXES:
        if name.lower().endswith(suffix):
            return name[: -len(suffix)], suffix
    return name, ""


class _BoundedUnpacking(io.RawIOBase):
    """Passes on unpacked bytes until they are out of all proportion to the packed ones."""

    def __init__(self, unpacked: Any, packed: Any, name: str) -> None:
        self._unpacked, self._packed, self._name = unpacked, packed, name
        self._start = packed.tell()
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._unpacked.read1(len(buffer))
        except EOFError:
            raise InputError(f"{self._name}: the compressed stream is cut off") from None
        self._size += len(data)
        allowed = limits.MAX_UNPACK_RATIO * (self._packed.tell() - self._start)
        if self._size > min(limits.FREE_UNPACKED_BYTES + allowed, limits.MAX_UNPACKED_BYTES):
            raise InputError(
                f"{self._name}: unpacks to more than the limit of {limits.MAX_UNPACK_RATIO} times "
                f"its size or {limits.MAX_UNPACKED_BYTES >> 30} GiB; unpack it first if sound"
            )
        buffer[: len(data)] = data
        return len(data)


def _open_member(archive: zipfile.ZipFile, name: str, member: str | None) -> Any:
    members = [
        entry
        for entry in archive.namelist()
        if not entry.endswith("/") and not entry.rpartition("/")[2].startswith(".")
    ]
    if member is not None:
        if member not in members:
            raise InputError(f"{name}: the archive has no {member!r}")
        members = [member]
    # fastText's wiki.<lang>.zip holds the same vectors twice, as .vec and as .bin.
    for suffix in (".vec", ".bin", ""):
        matches = [entry for entry in members if entry.endswith(suffix)]
        if len(matches) > 1:
            matches = [m for m in matches if not m.lower().startswith(("readme", "licen"))]
        if len(matches) == 1:
            if archive.getinfo(matches[0]).flag_bits & 1:
                raise InputError(f"{name}: the archive is encrypted; unpack it first")
            return archive.open(matches[0])
    raise InputError(f"{name}: holds {len(members)} files {members[:5]}; unpack the one to read")


def archive_members(loc: Location) -> list[str]:
    """The names of all entries in the zip archive at `loc`."""
    with locations.reading(loc, ValueError, *_DAMAGE), locations.open_file(loc) as file:
        return zipfile.ZipFile(file).namelist()


@contextmanager
def open_bytes(loc: Location, member: str | None = None) -> Iterator[io.BufferedReader]:
    """The bytes of `loc`, unpacked if its name ends in .gz, .bz2, .xz or .zip.

    `member` names the file to take from a zip archive that holds several.
    """
    name = locations.public(loc)
    packing = split_packing(locations.base_name(loc))[1]
    with locations.reading(loc, *_DAMAGE), ExitStack() as stack:
        # Large reads, because each one is a request to a remote file system.
        packed = stack.enter_context(io.BufferedReader(locations.open_file(loc), 1 << 20))
        if not packing:
            yield packed
            return
        if packing == ".zip":
            with locations.reading(loc, ValueError):
                unpacked = _open_member(stack.enter_context(zipfile.ZipFile(packed)), name, member)
        else:
            unpacked = _UNPACKERS[packing](packed)
        bounded = _BoundedUnpacking(stack.enter_context(unpacked), packed, name)
        yield io.BufferedReader(bounded, _BUFFER_BYTES)


class Cursor:
    """Reads the fields of a binary file in order, and names the one in which it is cut off."""

    def __init__(self, stream: io.BufferedReader, name: str) -> None:
        self._stream, self._name = stream, name
        self._buffer, self._position = b"", 0

    def _fill(self, size: int) -> bool:
        """Try to have `size` bytes ahead."""
        while (missing := size - len(self._buffer) + self._position) > 0:
            # A damaged header can ask for any size, so memory grows only with what is there.
            missing = min(missing, max(len(self._buffer), 16 << 20))
            more = self._stream.read(missing) if missing > 1 else self._stream.read1(_BUFFER_BYTES)
            if not more:
                return False
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return True

    def _cut_off(self, what: str) -> InputError:
        return InputError(f"{self._name}: the file is cut off in {what}")

    def at_end(self) -> bool:
        """Whether nothing is left but, at most, a line feed."""
        return not self._fill(2) and self._buffer[self._position :] in (b"", b"\n")

    def take(self, size: int, what: str) -> bytes:
        """The next `size` bytes. If the file ends first, the error says that it was in `what`."""
        if not self._fill(size):
            raise self._cut_off(what)
        self._position += size
        return self._buffer[self._position - size : self._position]

    def until(self, end: bytes, what: str) -> bytes:
        """The bytes before the next `end`, which is dropped."""
        while (stop := self._buffer.find(end, self._position)) < 0:
            ahead = len(self._buffer) - self._position
            if ahead > limits.MAX_LINE_LENGTH:
                raise InputError(
                    f"{self._name}: a word in {what} is longer than the limit of "
                    f"{limits.MAX_LINE_LENGTH:,} bytes"
                )
            if not self._fill(ahead + 1):
                raise self._cut_off(what)
        start, self._position = self._position, stop + 1
        return self._buffer[start:stop]

    def skip(self, size: int, what: str) -> None:
        """Pass over `size` bytes of `what`, by seeking where the stream allows it."""
        ahead = len(self._buffer) - self._position
        if size > ahead and self._stream.seekable():
            self._stream.seek(size - ahead, io.SEEK_CUR)
            self._buffer, self._position = b"", 0
            return
        for start in range(0, size, 1 << 20):
            self.take(min(1 << 20, size - start), what)


def decode_word(word: bytes, codec: str) -> str:
    """Decode a word of a binary file, keeping a byte-order mark and replacing bad bytes."""
    return word.decode(codec.removesuffix("-sig"), "replace")


def text_codec(encoding: str) -> str:
    """The codec for the user's `encoding`; for UTF-8, the one that drops a byte-order mark."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def numbered_lines(
    stream: io.BufferedReader, name: str, encoding: str, *, newline: str | None = "\n"
) -> Iterator[tuple[int, str]]:
    """Each line with its ending and its number. Bytes that do not decode become U+FFFD."""
    text = io.TextIOWrapper(stream, text_codec(encoding), errors="replace", newline=newline)
    number = 0
    try:
        while line := text.readline(limits.MAX_LINE_LENGTH + 1):
            number += 1
            if len(line) > limits.MAX_LINE_LENGTH:
                raise InputError(
                    f"{name}, line {number}: longer than the limit of "
                    f"{limits.MAX_LINE_LENGTH:,} characters"
                )
            if number > limits.MAX_ROWS:
                raise InputError(f"{name}: more lines than the limit of {limits.MAX_ROWS:,}")
            yield number, line
    except UnicodeError as error:
        raise InputError(f"{name}: is not {encoding} ({error}); set data.encoding") from None


def read_lines(
    loc: Location, encoding: str, *, member: str | None = None, newline: str | None = None
) -> list[str]:
    """All lines of a text file, without their endings. One too large to hold is refused."""
    name, lines, size = locations.public(loc), [], 0
    with open_bytes(loc, member) as stream:
        for number, line in numbered_lines(stream, name, encoding, newline=newline):
            size += len(line)
            if number > limits.MAX_LIST_ROWS or size > limits.MAX_LIST_BYTES:
                raise InputError(
                    f"{name}: larger than the limit of {limits.MAX_LIST_ROWS:,} lines "
                    f"or {limits.MAX_LIST_BYTES >> 20} MiB"
                )
            if "\0" in line:
                raise InputError(
                    f"{name}, line {number}: is not {encoding} text; save a workbook or a "
                    "spreadsheet's Unicode text as CSV UTF-8"
                )
            lines.append(line.rstrip("\r\n"))
    return lines
