"""A language's text. The driver reads it when a unit first needs it, as workers may not see it."""

import socket
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from threading import Event

from distbli.execution.pool import STOPPED, Shared
from distbli.formats import text_files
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


class Text(Shared):
    """A language's text as a unit's input. `stamp` changes when the files at `location` do."""

    def __init__(self, language: str, location: str, stamp: str, reading: Reading) -> None:
        super().__init__(fingerprint(language, stamp, reading), self.read)
        self.language, self.location, self.reading = language, location, reading
        self.timing: Timing | None = None  # once it has been read

    def read(self) -> EncodedCorpus:
        """Read and tokenise the files."""
        start, reading = time.time(), self.reading
        documents = text_files.list_documents(self.location)[: reading.max_documents]
        stopped = STOPPED.get(Event())
        read = text_files.read_documents(documents, reading.encoding)
        lines = ((name, _until(stopped, own)) for name, own in read)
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
    sides = (text_files.list_documents(text.location) for text in (source, target))
    pairs = text_files.pair_documents(*sides)
    if by_line:
        text_files.check_line_counts(pairs[: source.reading.max_documents], source.reading.encoding)
