"""A language's text, which is read when a unit first needs it."""

import socket
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from threading import Event

from distbli.execution.pool import STOPPED, Shared
from distbli.formats.text import text_files
from distbli.formats.text.corpora import TextFiles
from distbli.store.records import Timing, fingerprint
from distbli.text.corpus import EncodedCorpus
from distbli.text.text_settings import TokenSettings
from distbli.text.tokens import encode_corpus


@dataclass(frozen=True)
class Reading:
    """How files become tokens."""

    tokens: TokenSettings
    lowercase: bool
    encoding: str
    max_documents: int | None = None  # the first ones in name order
    is_indexed: bool = False  # so that it can be searched, and printed as it was written


class Text(Shared):
    """A language's text as a unit's input. With a `partner`, the part that translates that."""

    def __init__(
        self,
        language: str,
        files: TextFiles,
        stamp: str,
        reading: Reading,
        partner: TextFiles | None = None,
    ) -> None:
        self.language, self.files, self.reading, self.partner = language, files, reading, partner
        documents = [document.name for document in self.documents()] if files.published else []
        super().__init__(fingerprint(language, stamp, reading, documents), self.read)

    def documents(self) -> list[text_files.Document]:
        """All its documents, in name order."""
        return self.files.documents(self.partner)

    def read(self) -> EncodedCorpus:
        """Read and tokenise the files."""
        start, reading = time.time(), self.reading
        documents = self.documents()[: reading.max_documents]
        stopped = STOPPED.get(Event())
        read = text_files.read_documents(documents, reading.encoding)
        lines = ((name, _until(stopped, document)) for name, document in read)
        if reading.is_indexed:
            from distbli.text.index import index_text  # which loads numba

            encoded: EncodedCorpus = index_text(
                self.language,
                lines,
                lowercase=reading.lowercase,
                pretokenised=reading.tokens.pretokenised,
            )
        else:
            encoded = encode_corpus(self.language, lines, reading.tokens, reading.lowercase)
        self.timing = Timing("load", socket.gethostname(), start, time.time() - start)
        return encoded


def _until(stopped: Event, lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if stopped.is_set():
            raise CancelledError
        yield line


def check_parallel(source: Text, target: Text, *, by_line: bool = True) -> None:
    """Refuse texts that do not match, by their files' names and before the slow tokenising."""
    pairs = text_files.pair_documents(source.documents(), target.documents())
    if by_line:
        text_files.check_line_counts(pairs[: source.reading.max_documents], source.reading.encoding)
