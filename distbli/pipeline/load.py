"""The load step: each language is read once, kept in the run's folder, and shared by all pairs."""

import asyncio
import socket
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from distbli.core.arrays import WordPair
from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.language import Language, require_enough_words
from distbli.core.messages import LOG
from distbli.core.once import Once
from distbli.evaluation.scores import split_by_source
from distbli.evaluation.sides import right_way_round, turned_notice
from distbli.execution.limits import allowed_cores
from distbli.execution.pool import Shared
from distbli.formats import locations
from distbli.formats.vectors.vector_files import VectorTable, read_vectors
from distbli.pipeline.memory import to_read
from distbli.pipeline.plan import Point
from distbli.pipeline.run_config import Data
from distbli.pipeline.spellings import spellings_file, write_spellings
from distbli.pipeline.texts import Reading, Text
from distbli.pipeline.work import Table, Work
from distbli.store.folder import RunFolder
from distbli.store.journal import Sizes
from distbli.store.records import Computed, DamagedFile, Timing, fingerprint
from distbli.store.results import read_words
from distbli.store.schemas import TEXTS, Piece, WordList
from distbli.text.corpus import EncodedCorpus

_OTHER_FILES = "this machine has other files under these names"
_KEPT_VOCABULARIES = 8
_READERS = 2  # on the driver, which holds as many tables at a time


@dataclass(frozen=True)
class Loaded:
    """A language under vectors/."""

    key: str  # of the content, so that a file saved again redoes nothing
    words: int


def as_language(table: VectorTable, name: str) -> Language:
    """A table that has been read, as the language `name`. Too few words are an error."""
    require_enough_words(name, table.words)
    return Language.of(table.words, table.vectors)


def keep_language(folder: RunFolder, language: Language) -> Loaded:
    """Store a language under vectors/, unless it is there."""
    key = fingerprint(language.words, language.vectors)
    if not folder.has_record("vectors", key):
        folder.write_record("vectors", key, language)
    return Loaded(key, len(language.words))


@dataclass(frozen=True)
class VectorFiles:
    """One language's files and how to read them, for any machine that sees the same `stamps`."""

    name: str
    file: str
    frequencies: str | None
    stamps: dict[str, str | None]
    data: Data
    key: str  # of the unit that reads them

    @classmethod
    def of(cls, point: Point, name: str) -> "VectorFiles":
        """The files of one language of a point."""
        file, order = point.inputs.vectors[name], point.inputs.frequencies.get(name)
        stamps = {path: point.inputs.stamp(path) for path in (file, order) if path}
        return cls(name, file, order, stamps, point.config.data, point.load_key(name))


class Read(NamedTuple):
    """A language as it is stored, and what came of reading its files if that was just done."""

    loaded: Computed[Loaded]
    warnings: Sequence[str] = ()
    stored_bytes: int | None = None


def read_language(folder: RunFolder, files: VectorFiles, owner: Piece | None) -> Read:
    """Read a language's files, and store it under vectors/ with its record under units/."""
    start, data, name = time.time(), files.data, files.name
    table = read_vectors(
        files.file,
        max_words=data.max_words,
        lowercase=data.lowercase,
        encoding=data.encoding,
        frequencies=files.frequencies,
        language=name,
    )
    loaded = keep_language(folder, as_language(table, name))
    write_spellings(folder, loaded.key, table.spellings)
    timing = Timing("load", socket.gethostname(), start, time.time() - start)
    folder.write_record("units", files.key, computed := Computed(loaded, timing, owner))
    stored_bytes = locations.size(folder.path("vectors", f"{loaded.key}.npz"))
    return Read(computed, table.warnings, stored_bytes)


def _if_same(stamps: dict[str, str | None], read: Callable[[], Read]) -> Read:
    """Call `read` if the files have these stamps. On a worker, a path may lead to another file."""
    if any(locations.stamp(file) != stamp for file, stamp in stamps.items()):
        raise InputError(_OTHER_FILES)
    return read()


def _read_text(made: Callable[[], Text], stamp: str) -> EncodedCorpus:
    """Read the text that `made` gives, if this worker's files have the driver's `stamp`."""
    if stamp != (text := made()).files.stamp(text.partner):
        raise InputError(_OTHER_FILES)
    return text.read()


class Library:
    """The inputs of a run. Workers read languages where they can, and otherwise the driver does.

    It holds on to each table and text, so that the cluster's copy lasts for the whole run.
    """

    def __init__(self, folder: RunFolder, warn: Callable[[str], None] = LOG.warning) -> None:
        self.folder, self.warn = folder, warn
        self._readers = ThreadPoolExecutor(min(allowed_cores(), _READERS), "distbli-reader")
        self.loads = Once()  # of languages, by `Point.load_key`
        self.written: Sizes = {}  # the tables that it has stored, which need no check
        self._tables: dict[str, Table] = {}
        self._texts: dict[str, Text] = {}
        self._records: WeakValueDictionary[str, Shared] = WeakValueDictionary()
        self._vocabulary = lru_cache(_KEPT_VOCABULARIES)(self._read_vocabulary)

    async def table(self, point: Point, name: str, work: Work) -> Table:
        """A language's vectors, once they have been read."""
        key = point.load_key(name)
        loaded = await self.loads(key, partial(self._load, point, name, work))
        return self.kept(work.note(key, loaded))

    async def _load(self, point: Point, name: str, work: Work) -> Computed[Loaded]:
        files = VectorFiles.of(point, name)
        stored = await asyncio.to_thread(self._stored, files)
        read = stored or await self._read(files, work)
        for warning in read.warnings:
            self.warn(warning)
        if read.stored_bytes:
            self.written["vectors", f"{read.loaded.value.key}.npz"] = read.stored_bytes
        return read.loaded

    def _stored(self, files: VectorFiles) -> Read | None:
        known = self.folder.find_record("units", files.key, Computed[Loaded])
        if known is None or not self.folder.has_record("vectors", known.value.key):
            return None
        return Read(known) if self.folder.is_whole(*spellings_file(known.value.key)) else None

    async def _read(self, files: VectorFiles, work: Work) -> Read:
        if None not in files.stamps.values() and (read := await self._on_worker(files, work)):
            return read
        on_driver = self._readers.submit(read_language, self.folder, files, work.owner)
        return await asyncio.wrap_future(on_driver)

    async def _on_worker(self, files: VectorFiles, work: Work) -> Read | None:
        need = to_read(files.data.max_words, await asyncio.to_thread(locations.size, files.file))
        arguments = files.stamps, partial(read_language, self.folder, files, work.owner)
        done = await work.cache.pool.with_files("load", _if_same, arguments, need)
        return done[0] if done else None

    def kept(self, loaded: Loaded) -> Table:
        """A language that is stored already."""
        if loaded.key not in self._tables:
            load = partial(self.folder.read_record, "vectors", loaded.key, Language)
            self._tables[loaded.key] = Table(loaded.key, loaded.words, load, fetch=load)
        return self._tables[loaded.key]

    def record(self, place: str, key: str, kind: type) -> Shared:
        """The stored record of this type in the folder `place`, as a unit's input."""
        load = partial(self.folder.read_record, place, key, kind)
        shared = Shared(key, load, fetch=load)
        return self._records.setdefault(key, shared)

    def indexed_text(self, key: str) -> Shared:
        """A text under texts/, as a unit's input."""
        from distbli.rank.sources.text import ListedText  # which loads numba

        return self.record(TEXTS, key, ListedText)

    def texts(self, point: Point, pair: Direction, indexed: bool = False) -> list[Text]:
        """The texts of a pair that translate each other. Each is read when a unit needs it."""
        data, (src, tgt) = point.config.data, pair
        reading = Reading(
            point.config.method.tokens, data.lowercase, data.encoding, is_indexed=indexed
        )
        return [self._text(point, src, tgt, reading), self._text(point, tgt, src, reading)]

    def _text(self, point: Point, name: str, partner: str, reading: Reading) -> Text:
        files = point.inputs.texts
        stamp = point.inputs.text_stamp(name, partner) or ""
        made = partial(Text, name, files[name], stamp, reading, files[partner])
        text = made()
        text.fetch, text.fetch_stage = partial(_read_text, made, stamp), "load"
        # An indexed text is stored, and all later units take that record.
        return text if reading.is_indexed else self._texts.setdefault(text.fingerprint, text)

    async def word_pairs(
        self, point: Point, direction: Direction, role: str, vocabularies: Sequence[WordList]
    ) -> list[WordPair]:
        """The "gold" or the "seeds" between the direction's `vocabularies`, the right way round.

        Where gold and seeds are the same, it is their test or their training part.
        """
        return await asyncio.to_thread(self._word_pairs, point, direction, role, vocabularies)

    def _word_pairs(
        self, point: Point, direction: Direction, role: str, vocabularies: Sequence[WordList]
    ) -> list[WordPair]:
        inputs, config = point.inputs, point.config
        if (file := getattr(inputs, role).get(direction)) is None:
            raise InputError(f"data.{role} holds no dictionary for {'-'.join(direction)}")
        read, name = inputs.read_pairs(file, direction), locations.public(file)
        for warning in read.warnings:
            self.warn(warning)
        source, target = map(self._vocabulary, vocabularies)
        pairs = right_way_round(read.pairs, source, target, direction, name)
        if pairs != read.pairs:
            self.warn(turned_notice(direction, name))
        if not inputs.seeds_are_gold(direction):
            return pairs
        training, test = split_by_source(pairs, config.method.seeds.test_share, config.seed)
        return test if role == "gold" else training

    async def gold(
        self, point: Point, piece: Piece, vocabularies: Sequence[WordList]
    ) -> list[WordPair] | None:
        """A direction's gold: this run's, or else what its stored result was scored on, if any."""
        direction = piece.src, piece.tgt
        if direction in point.inputs.gold:
            return await self.word_pairs(point, direction, "gold", vocabularies)
        stored = await asyncio.to_thread(self._stored_gold, piece)
        if stored and direction in point.inputs.seeds:
            seeds = await self.word_pairs(point, direction, "seeds", vocabularies)
            if set(stored) <= set(seeds):
                self.warn(f"{piece.pair} is no longer scored, as all of its gold is now seeds")
                return None
        return stored or None

    def _stored_gold(self, piece: Piece) -> list[WordPair]:
        try:
            rows = self.folder.read_piece("predictions", piece, ["source", "gold"]).to_pylist()
        except DamagedFile:
            self.warn(f"{piece.pair} needs data.gold to be scored: its predictions were damaged")
            return []
        return [(row["source"], translation) for row in rows for translation in row["gold"]]

    def _read_vocabulary(self, listed: WordList) -> set[str]:
        return set(read_words(self.folder, listed))

    def close(self) -> None:
        """Drop the reads that have not begun."""
        self._readers.shutdown(wait=False, cancel_futures=True)
