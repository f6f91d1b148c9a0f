"""Raw text: a folder holding `<lang>.txt`, or a folder `<lang>/` of documents, plain or packed."""

import re
import unicodedata
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass

from pyarrow.fs import FileInfo, FileType

from distbli.core.errors import InputError
from distbli.core.language_tags import Fit
from distbli.formats import archives, kinds, streams
from distbli.formats.lines import read_lines
from distbli.formats.locations import is_file, join, list_folder, public
from distbli.formats.text.bitexts import READ_AS_TEXT, Bitext

# The name of a language's only document when it is `<lang>.txt`, so that two such files pair.
SINGLE_DOCUMENT = "text"
_LITTER = re.compile(r"(~|(^|/)(__macosx|desktop\.ini|thumbs\.db))(/|\Z)", re.IGNORECASE)
# eBible's mark for a verse that is translated together with the one before it.
_JOINED_VERSE = "<range>"


@dataclass(frozen=True)
class Document:
    """A file, under the name that it shares with its translations."""

    name: str  # its path within the language's folder, without ".gz" or the like
    location: str
    language_location: str  # the folder or the file that the language was found as
    member: str | None = None  # of an archive
    bitext: Bitext | None = None  # where the file has several languages,
    tags: tuple[str, ...] = ()  # its tags for this one,
    fit: Fit = Fit.EXACT  # and how well their variety fits

    @property
    def files(self) -> tuple[str, ...]:
        """Every location that its lines rest on."""
        return self.bitext.files if self.bitext else (self.location,)

    @property
    def part(self) -> str:
        """Which part of its file it is, for a message."""
        if self.bitext:
            return " and ".join(map(self.bitext.describe, self.tags))
        return f"lines of text in {self.member}" if self.member else "lines of text"


def language_of_text(name: str) -> str:
    """`fr` for a file called `fr.txt` or `fr.txt.xz`; empty for any other file."""
    stem, _, extension = _unpacked_name(name).rpartition(".")
    return stem if extension.lower() == "txt" and archives.is_data(name) else ""


def find_languages(folder: str) -> dict[str, str]:
    """The location of each language's text in `folder`, by language name in sorted order."""
    found: dict[str, str] = {}
    for name, info in _entries(folder, recursive=False):
        language = name if info.type == FileType.Directory else language_of_text(name)
        if not language:
            continue
        location = join(folder, name)
        if language in found:
            raise InputError(
                f"{public(found[language])} and {public(location)} are both the text of "
                f"{language}: keep one"
            )
        found[language] = location
    if not found:
        raise InputError(
            f"{public(folder)} holds no <lang>.txt and no folder <lang>/ of documents; "
            f"{READ_AS_TEXT}"
        )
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
        name = unicodedata.normalize("NFC", _unpacked_name(relative))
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
        if pair[0].bitext is not None and pair[0].bitext == pair[1].bitext:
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
    return ((document.name, lines_of(document, encoding)) for document in documents)


def lines_of(document: Document, encoding: str) -> Generator[str, None, None]:
    """Stream a document's lines. Of a bitext, there is one for each unit, which may be blank."""
    if document.bitext:
        for unit in document.bitext.units(encoding):
            yield next(filter(None, map(unit.get, document.tags)), "")
        return
    if (kind := kinds.kind_of(document.location, document.member)) != "text":
        raise kinds.not_read_here(document.location, kind, READ_AS_TEXT)
    for line in read_lines(document.location, encoding, document.member):
        yield "" if line == _JOINED_VERSE else line


def _count_lines(document: Document, encoding: str) -> tuple[int, int]:
    """The number of lines, and the number of the last that is not blank."""
    number = last_filled = 0
    for number, line in enumerate(lines_of(document, encoding), start=1):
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


def _unpacked_name(name: str) -> str:
    return streams.split_packing(name)[0]
