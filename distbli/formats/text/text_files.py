"""Raw text: a folder holding `<lang>.txt`, or a folder `<lang>/` of documents, plain or gzip."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pyarrow.fs import FileInfo, FileType

from distbli.core.errors import InputError
from distbli.core.language_tags import language_code
from distbli.formats import streams
from distbli.formats.lines import decode_lines
from distbli.formats.locations import is_file, join, list_folder, public
from distbli.formats.text import xml_units

# The name of a language's only document when it is `<lang>.txt`, so that two such files pair.
SINGLE_DOCUMENT = "text"
_LITTER = re.compile(r"(~|(^|/)(__macosx|desktop\.ini|thumbs\.db))(/|\Z)", re.IGNORECASE)
_NOT_LANGUAGES = {"readme", "license", "licence"}


@dataclass(frozen=True)
class Document:
    """A file, under the name that it shares with its translations."""

    name: str  # its path within the language's folder, without ".gz"
    location: str
    language_location: str  # the folder or the file that the language was found as
    member: str | None = None  # of an archive
    # In a file of several languages: this one's in a TMX, or its place in a line with `divider`.
    side: str | int | None = None
    divider: str = ""


def find_languages(folder: str) -> dict[str, str]:
    """The location of each language's text in `folder`, by language name in sorted order."""
    found: dict[str, str] = {}
    for name, info in _entries(folder, recursive=False):
        language, plain = name, _without_gz(name)
        if info.type != FileType.Directory:
            if not plain.lower().endswith(".txt"):
                continue
            language = plain[: -len(".txt")]
        if language.lower() in _NOT_LANGUAGES:
            continue
        location = join(folder, name)
        if language in found:
            raise InputError(
                f"{public(found[language])} and {public(location)} are both the text of "
                f"{language}: keep one"
            )
        found[language] = location
    if not found:
        raise InputError(f"{public(folder)} holds no <lang>.txt and no folder <lang>/ of documents")
    return dict(sorted(found.items()))


def list_documents(location: str) -> list[Document]:
    """The documents of a language that `find_languages` found, in name order."""
    if is_file(location):
        return [Document(SINGLE_DOCUMENT, location, location)]
    found: dict[str, Document] = {}
    for relative, info in _entries(location, recursive=True):
        if info.type != FileType.File:
            continue
        # macOS decomposes the accents of file names, which must still pair.
        name = unicodedata.normalize("NFC", _without_gz(relative))
        document = Document(name, join(location, *relative.split("/")), location)
        if name in found:
            raise InputError(
                f"{public(found[name].location)} and {public(document.location)} "
                "are the same document twice: keep one"
            )
        found[name] = document
    if not found:
        raise InputError(f"{public(location)} holds no documents")
    return [found[name] for name in sorted(found)]


def pair_documents(
    source: list[Document], target: list[Document]
) -> list[tuple[Document, Document]]:
    """Pair each source document with the target of the same name. One left alone is an error."""
    for has, lacks in ((source, target), (target, source)):
        names = {document.name for document in lacks}
        if alone := [document for document in has if document.name not in names]:
            raise InputError(_no_partner(alone, lacks[0]))
    if not source:
        raise InputError("no corpus has both languages of the pair")
    partners = {document.name: document for document in target}
    return [(document, partners[document.name]) for document in source]


def check_line_counts(pairs: Iterable[tuple[Document, Document]], encoding: str = "utf-8") -> None:
    """Refuse partners whose numbers of lines differ by more than blank lines at the end."""
    for pair in pairs:
        if pair[0].side is not None and pair[0].location == pair[1].location:
            continue  # each line or unit holds both
        lines, filled = zip(*(_count_lines(d, encoding) for d in pair), strict=True)
        if max(filled) > min(lines):
            raise InputError(
                f"{public(pair[0].location)} has {lines[0]} lines but {public(pair[1].location)} "
                f"has {lines[1]}: parallel files must match line for line, blank lines included"
            )


def read_documents(
    documents: Iterable[Document], encoding: str = "utf-8"
) -> Iterator[tuple[str, Iterator[str]]]:
    """(name, lines) for each document; a file is opened when its lines are first asked for."""
    return ((document.name, _lines_of(document, encoding)) for document in documents)


def _lines_of(document: Document, encoding: str) -> Iterator[str]:
    if isinstance(document.side, str):
        return _segments(document.location, document.member, document.side)
    lines = read_lines(document.location, encoding, document.member)
    return lines if document.side is None else _one_side(lines, document, document.side)


def _segments(location: str, member: str | None, language: str) -> Iterator[str]:
    """A line for each unit, which is blank if the unit lacks the language."""
    code, is_variety = language_code(language), not language.isalpha()
    for unit in xml_units.read_units(location, member):
        own = (text for tag, text in unit if language_code(tag) == code)
        own = (text for tag, text in unit if tag.lower() == language.lower()) if is_variety else own
        yield next(own, "")


def _one_side(lines: Iterator[str], document: Document, side: int) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        sides = line.split(document.divider, 2)
        if len(sides) < 2 and line.strip():
            raise InputError(
                f"{public(document.location)}, line {number}: has no {document.divider!r} between "
                "its two sides"
            )
        yield sides[side].strip() if len(sides) > 1 else ""


def read_lines(location: str, encoding: str = "utf-8", member: str | None = None) -> Iterator[str]:
    """Stream every line, blank ones too, without its ending.

    Only a line feed ends a line, as a stray carriage return or U+2028 would shift the alignment.
    A file without any line feed is split at its carriage returns.
    """
    with streams.open_bytes(location, member) as stream:
        lines = decode_lines(stream, public(location), encoding, limit_length=False)
        for number, line in enumerate(lines, 1):
            if number == 1 and not line.endswith("\n"):
                yield from line.removesuffix("\r").split("\r")
            else:
                yield line.rstrip("\r\n")


def _count_lines(document: Document, encoding: str) -> tuple[int, int]:
    """The number of lines, and the number of the last that is not blank."""
    number = last_filled = 0
    for number, line in enumerate(_lines_of(document, encoding), start=1):
        if line.strip():
            last_filled = number
    return number, last_filled


def _no_partner(alone: list[Document], other: Document) -> str:
    first = alone[0]
    if any(d.location == d.language_location for d in (first, other)):
        return (
            f"{public(first.language_location)} and {public(other.language_location)} cannot be "
            "paired: make both single files, or both folders of documents"
        )
    expected = join(other.language_location, *first.name.split("/"))
    more = f" ({len(alone)} documents have none)" if len(alone) > 1 else ""
    return f"{public(first.location)} has no partner {public(expected)}{more}"


def _entries(folder: str, *, recursive: bool) -> list[tuple[str, FileInfo]]:
    """(relative path, info) of what a folder holds, but for what systems and editors leave."""
    entries = list_folder(folder, recursive=recursive).items()
    return [(name, info) for name, info in entries if not _LITTER.search(name)]


def _without_gz(name: str) -> str:
    return name[: -len(".gz")] if name.lower().endswith(".gz") else name
