"""The load step: each language is read once, kept in the run's folder, and shared by all pairs."""

import asyncio
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from distbli.core.arrays import WordPair
from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.language import MIN_WORDS, Language
from distbli.evaluation.scores import split_by_source
from distbli.formats.vector_files import VectorTable, read_vectors
from distbli.pipeline.plan import Point
from distbli.pipeline.spellings import write_spellings
from distbli.pipeline.texts import Reading, Text
from distbli.pipeline.work import Table, Work
from distbli.store.folder import RunFolder
from distbli.store.records import Computed, Timing, fingerprint
from distbli.store.schemas import Piece


@dataclass(frozen=True)
class Loaded:
    """A language under vectors/."""

    key: str  # of the content, so that a file saved again redoes nothing
    words: int


def as_language(table: VectorTable, name: str) -> Language:
    """A table that has been read, as the language `name`. Too few words are an error."""
    if len(table.words) < MIN_WORDS:
        raise InputError(
            f"{name} has {len(table.words)} words, and {MIN_WORDS} are the least to align"
        )
    return Language.of(table.words, table.vectors)


def keep_language(folder: RunFolder, language: Language) -> Loaded:
    """Store a language under vectors/, unless it is there."""
    key = fingerprint(language.words, language.vectors)
    if not folder.has_record("vectors", key):
        folder.write_record("vectors", key, language)
    return Loaded(key, len(language.words))


class Library:
    """The inputs of a run. The driver reads the files, since workers may not see them.

    It holds on to each table and text, so that the cluster's copy lasts for the whole run.
    """

    def __init__(self, folder: RunFolder, warn: Callable[[str], None]) -> None:
        self.folder, self.warn = folder, warn
        self._reader = ThreadPoolExecutor(1, "distbli-reader")
        self._loads: dict[str, Future[Computed[Loaded]]] = {}
        self._tables: dict[str, Table] = {}
        self._texts: dict[str, Text] = {}

    def request(self, point: Point, name: str, owner: Piece | None) -> Future[Computed[Loaded]]:
        """Start reading a language's vectors in the background."""
        key = point.load_key(name)
        if key not in self._loads:
            self._loads[key] = self._reader.submit(self._load, point, name, owner)
        return self._loads[key]

    async def table(self, point: Point, name: str, work: Work) -> Table:
        """A language's vectors, once they have been read."""
        loaded = await asyncio.shield(asyncio.wrap_future(self.request(point, name, work.owner)))
        return self.kept(work.note(point.load_key(name), loaded))

    def kept(self, loaded: Loaded) -> Table:
        """A language that is stored already."""
        load = partial(self.folder.read_record, "vectors", loaded.key, Language)
        return self._tables.setdefault(loaded.key, Table(loaded.key, loaded.words, load))

    def text(self, point: Point, name: str, partner: str) -> Text:
        """A language's text that translates `partner`'s. It is read when a unit first needs it."""
        config, sources = point.config, point.inputs.texts
        reading = Reading(config.method.tokens, config.data.lowercase, config.data.encoding)
        text = Text(
            name, sources[name], point.inputs.language_stamp(name) or "", reading, sources[partner]
        )
        return self._texts.setdefault(text.fingerprint, text)

    async def word_pairs(self, point: Point, direction: Direction, role: str) -> list[WordPair]:
        """The "gold" or the "seeds"; where they are the same, its test or its training part."""
        inputs, config = point.inputs, point.config
        if (file := getattr(inputs, role).get(direction)) is None:
            raise InputError(f"data.{role} holds no dictionary for {'-'.join(direction)}")
        read = await asyncio.to_thread(inputs.read_pairs, file, direction)
        for warning in read.warnings:
            self.warn(warning)
        if not await asyncio.to_thread(inputs.seeds_are_gold, direction):
            return read.pairs
        training, test = split_by_source(read.pairs, config.method.seeds.test_share, config.seed)
        return test if role == "gold" else training

    def close(self) -> None:
        """Drop the reads that have not begun."""
        self._reader.shutdown(wait=False, cancel_futures=True)

    def _load(self, point: Point, name: str, owner: Piece | None) -> Computed[Loaded]:
        folder, key, data = self.folder, point.load_key(name), point.config.data
        known = folder.find_record("units", key, Computed[Loaded])
        if known and folder.has_record("vectors", known.value.key):
            return known
        start = time.time()
        table = read_vectors(
            point.inputs.languages[name],
            max_words=data.max_words,
            lowercase=data.lowercase,
            encoding=data.encoding,
            frequencies=point.inputs.frequencies.get(name),
            language=name,
        )
        for warning in table.warnings:
            self.warn(warning)
        loaded = keep_language(folder, as_language(table, name))
        write_spellings(folder, loaded.key, table.spellings)
        timing = Timing("load", socket.gethostname(), start, time.time() - start)
        folder.write_record("units", key, computed := Computed(loaded, timing, owner))
        return computed
