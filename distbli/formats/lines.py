"""Text files as lines. This is the one place where a file's bytes become lines of text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import msgspec

from distbli.core.errors import ConfigError, InputError
from distbli.formats import limits, locations, streams
from distbli.formats.locations import Location
from distbli.formats.notes import shown

# What becomes of bytes that do not decode: an error, or U+FFFD.
BadBytes = Literal["strict", "replace"]
ENCODING_ADVICE = (
    "save it as UTF-8 (in Excel, as CSV UTF-8 or .xlsx); a run also takes another encoding in "
    "data.encoding, or in data.dictionary_encoding for gold and seeds"
)
_CHUNK_BYTES = 1 << 20
_STRAY_WORDS = 2


def check_encoding(encoding: str, key: str = "encoding") -> None:
    """Refuse an unknown text encoding, naming the setting `data.<key>` in the error."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise ConfigError(f"data.{key}: {encoding!r} is no text encoding") from None


def decode_lines(
    stream: io.BufferedReader,
    name: str,
    encoding: str,
    *,
    errors: BadBytes = "strict",
    newline: str | None = "\n",
    limit_length: bool = True,
) -> Iterator[str]:
    """Yield each line of the stream `name`, with its ending and without a byte-order mark.

    `errors` and `newline` mean what they do for `open`.
    """
    check_encoding(encoding)
    text = io.TextIOWrapper(stream, encoding, errors, newline)
    most = limits.MAX_LINE_LENGTH + 1 if limit_length else -1
    number = 0
    try:
        while line := text.readline(most):
            number += 1
            if len(line) == most:
                raise InputError(
                    f"{name}, line {number}: longer than the limit of "
                    f"{limits.MAX_LINE_LENGTH:,} characters"
                )
            # UTF-16 passes for UTF-8 with a NUL after each letter.
            if "\0" in line and (number == 1 or errors == "strict"):
                raise InputError(
                    f"{name}, line {number}: is not {encoding} text, but binary or UTF-16; "
                    f"{ENCODING_ADVICE}"
                )
            yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):  # the decoder works ahead of the lines
            number += error.object[: error.start].count(b"\n")
        raise InputError(
            f"{name}, line {number + 1}: is not {encoding} text; {ENCODING_ADVICE}"
        ) from None


def read_lines(loc: Location, encoding: str = "utf-8", member: str | None = None) -> Iterator[str]:
    """Yield every line of raw text, blank ones too, without its ending and of any length.

    Only a line feed ends a line, as a stray carriage return or U+2028 would shift the alignment.
    A file without any line feed is split at its carriage returns.
    """
    with streams.open_bytes(loc, member) as stream:
        lines = decode_lines(stream, locations.public(loc), encoding, limit_length=False)
        for number, line in enumerate(lines, 1):
            if number == 1 and not line.endswith("\n"):
                yield from line.removesuffix("\r").split("\r")
            else:
                yield line.rstrip("\r\n")


def json_objects(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the number and the object of each line of the file `name` that is not blank."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, msgspec.json.decode(line, type=dict)
            except (msgspec.DecodeError, RecursionError):
                problem = f"{shown(line)} is no JSON object"
                raise InputError(f"{name}, line {number}: {problem}") from None


def list_lines(
    loc: Location,
    encoding: str,
    *,
    member: str | None = None,
    errors: BadBytes = "strict",
    newline: str | None = None,
) -> Iterator[str]:
    """Yield the lines of a dictionary or list. One past the limits is refused before any line."""
    _check_list_size(loc, member)
    with streams.open_bytes(loc, member) as stream:
        name = locations.public(loc)
        yield from decode_lines(stream, name, encoding, errors=errors, newline=newline)


def _check_list_size(loc: Location, member: str | None) -> None:
    """Counting the line ends is a hundred times as quick as parsing the rows."""
    size = line_feeds = returns = 0
    with streams.open_bytes(loc, member) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            line_feeds += chunk.count(b"\n")
            returns += chunk.count(b"\r")
            if max(line_feeds, returns) > limits.MAX_LIST_ROWS or size > limits.MAX_LIST_BYTES:
                raise InputError(
                    f"{locations.public(loc)}: larger than the limit of "
                    f"{limits.MAX_LIST_ROWS:,} lines or {limits.MAX_LIST_BYTES >> 20} MiB"
                )


def check_decoded(words: Sequence[str], name: str) -> None:
    """Refuse words that were decoded with "replace", if more than strays hold U+FFFD.

    A sound file has a few, as word2vec cuts long words in mid-letter. In a file of another
    encoding, hardly any word outside ASCII is without one.
    """
    outside_ascii = [word for word in words if not word.isascii()]
    broken = [word for word in outside_ascii if "\ufffd" in word]
    if len(broken) > max(_STRAY_WORDS, len(outside_ascii) // 4):
        raise InputError(
            f"{name}: {len(broken):,} words such as {shown(broken[0])} do not decode; name the "
            "file's encoding, as in data.encoding=latin-1, or save it as UTF-8"
        )
