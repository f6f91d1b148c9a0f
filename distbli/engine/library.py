"""Each language is read once, kept in the run's folder, and shared by every pair and point."""

import asyncio
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from distbli.core.errors import InputError
from distbli.core.language import MIN_WORDS, Language
from distbli.engine.plan import Point
from distbli.engine.pool import Shared
from distbli.engine.units import Ledger
from distbli.formats.vector_files import VectorTable, read_vectors
from distbli.store.folder import RunFolder
from distbli.store.records import Computed, Timing, fingerprint
from distbli.store.schemas import Piece


class Table(Shared):
    """A language, wherever it is kept."""

    def __init__(self, key: str, words: int, load: Callable[[], Language]) -> None:
        super().__init__(key, load)
        self.words = words


@dataclass(frozen=True)
class Loaded:
    key: str  # of the content, so that a file saved again redoes nothing
    words: int


def as_language(table: VectorTable, name: str) -> Language:
    if len(table.words) < MIN_WORDS:
        raise InputError(
            f"{name} has {len(table.words)} words, and {MIN_WORDS} are the least to align"
        )
    return Language.of(table.words, table.vectors)


def keep_language(folder: RunFolder, language: Language) -> Loaded:
    key = fingerprint(language.words, language.vectors)
    if not folder.has_record("vectors", key):
        folder.write_record("vectors", key, language)
    return Loaded(key, len(language.words))


def kept_table(folder: RunFolder, loaded: Loaded) -> Table:
    return Table(
        loaded.key, loaded.words, lambda: folder.read_record("vectors", loaded.key, Language)
    )


class Library:
    """The driver reads the files, since workers may not see them."""

    def __init__(self, folder: RunFolder, warn: Callable[[str], None]) -> None:
        self._folder, self._warn = folder, warn
        self._reader = ThreadPoolExecutor(1, "distbli-reader")
        self._loads: dict[str, Future[Computed[Loaded]]] = {}
        self._tables: dict[str, Table] = {}  # which keeps their shared copies for the whole run

    def request(self, point: Point, name: str, owner: Piece) -> Future[Computed[Loaded]]:
        """Start reading in the background."""
        key = point.load_key(name)
        if key not in self._loads:
            self._loads[key] = self._reader.submit(self._load, point, name, owner)
        return self._loads[key]

    async def table(self, point: Point, name: str, ledger: Ledger) -> Table:
        loaded = await asyncio.shield(asyncio.wrap_future(self.request(point, name, ledger.owner)))
        ledger.note(point.load_key(name), loaded.timing, loaded.owner)
        return self._tables.setdefault(loaded.value.key, kept_table(self._folder, loaded.value))

    def close(self) -> None:
        self._reader.shutdown(wait=False, cancel_futures=True)

    def _load(self, point: Point, name: str, owner: Piece) -> Computed[Loaded]:
        folder, key, data = self._folder, point.load_key(name), point.config.data
        known = folder.find_record("units", key, Computed[Loaded])
        if known and folder.has_record("vectors", known.value.key):
            return known
        start = time.time()
        table = read_vectors(
            point.inputs.languages[name],
            max_words=data.max_words,
            lowercase=data.lowercase,
            encoding=data.encoding,
            frequencies=(data.frequencies or {}).get(name),
        )
        for warning in table.warnings:
            self._warn(warning)
        loaded = keep_language(folder, as_language(table, name))
        timing = Timing("load", socket.gethostname(), start, time.time() - start)
        folder.write_record("units", key, computed := Computed(loaded, timing, owner))
        return computed
