"""A pair's sources and its verdict, as the driver holds them: new, or read back from a result.

Large things stay in the run's folder. A unit gets them as a `Translator`, through `Sources.unit`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from distbli.align.projection import Alignment
from distbli.align.verdict import Verdict
from distbli.core.directions import Direction
from distbli.execution.encoders import as_stored
from distbli.execution.pool import Shared
from distbli.pipeline import translators
from distbli.pipeline.bridges import Bridge, composition_of, read_bridges
from distbli.pipeline.load import Library, Loaded
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.memory import to_bridge
from distbli.pipeline.stored import method_of, read_encodings
from distbli.pipeline.translators import Parts
from distbli.pipeline.ways import beside_text
from distbli.pipeline.work import Table
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.bridges import DEPTH, BridgeSource, Leg
from distbli.rank.sources.seeds import Seeds
from distbli.rank.translator import Translator
from distbli.store.dictionaries import as_ranking
from distbli.store.folder import RunFolder
from distbli.store.records import Computed, fingerprint
from distbli.store.results import Row, config_of, provenance_of, read_map, verdict_of
from distbli.store.schemas import (
    ENCODED,
    LINKS,
    SEEDS,
    TEXTS,
    Composition,
    EncodedFiles,
    Piece,
    WordList,
)
from distbli.text.links import Links


@dataclass(frozen=True)
class Outcome:
    """What `results/` and `restarts/` say of how a direction was aligned."""

    verdict: Verdict
    signal: float
    agreement: float | None
    way: str
    start: str
    via: tuple[str, ...]
    source_words: int
    target_words: int
    restarts: list[Row] | None  # None where it was read back, and they are stored

    def reversed(self) -> "Outcome":
        """The same, seen from the target."""
        restarts = self.restarts and [row | {"via": row["via"][::-1]} for row in self.restarts]
        return replace(
            self,
            via=self.via[::-1],
            source_words=self.target_words,
            target_words=self.source_words,
            restarts=restarts,
        )


@dataclass(frozen=True)
class StoredMap:
    """Two tables under vectors/, and their map, which is under maps/ as `key`."""

    source: Table
    target: Table
    alignment: Alignment
    key: str
    trust: float

    def reversed(self) -> "StoredMap":
        """The same, seen from the target."""
        return replace(
            self,
            source=self.target,
            target=self.source,
            alignment=self.alignment.reversed(),
        )


@dataclass(frozen=True)
class StoredLinks:
    """Two texts under texts/, and their links under links/, which run as the pair was aligned."""

    source: Shared
    target: Shared
    links: Shared
    trust: float

    def reversed(self) -> "StoredLinks":
        """The same, seen from the target."""
        return replace(self, source=self.target, target=self.source)


@dataclass(frozen=True)
class StoredEncodings:
    """What an encoder makes of a pair: the source's and the target's terms, and both together."""

    source: Shared
    target: Shared
    alignment: Alignment
    files: EncodedFiles

    @classmethod
    def of(cls, folder: RunFolder, files: EncodedFiles, alignment: Alignment) -> "StoredEncodings":
        """Those of these files."""
        source, target = (shared_encodings(folder, keys) for keys in (files.source, files.target))
        return cls(source, target, alignment, files)

    def reversed(self) -> "StoredEncodings":
        """The same, seen from the target."""
        alignment, files = self.alignment.reversed(), self.files.reversed()
        return StoredEncodings(self.target, self.source, alignment, files)


@dataclass(frozen=True)
class StoredBridges:
    """The legs of a composed direction, which are results of the same folder."""

    source: Shared
    composition: Composition

    @classmethod
    def of(cls, folder: RunFolder, direction: Direction, bridges: list[Bridge]) -> "StoredBridges":
        """Those of these bridges."""
        composition = composition_of(direction, bridges)
        load = partial(_bridge_source, folder, direction[0], bridges)
        source = Shared(fingerprint(direction, composition), load, fetch=load)
        source.fetch_need = to_bridge(bridges)
        return cls(source, composition)


@dataclass(frozen=True)
class Sources:
    """All that a direction has. Each source may be absent."""

    outcome: Outcome
    map: StoredMap | None = None
    text: StoredLinks | None = None
    encodings: StoredEncodings | None = None
    seeds: Shared | None = None  # under seeds/, running as the pair was aligned
    bridges: StoredBridges | None = None  # running as the pair was composed
    is_reversed: bool = False  # whether its files run from the target to the source

    @classmethod
    def of_map(cls, mapped: Mapped) -> "Sources":
        """Those of a pair that has just been mapped."""
        alignment = mapped.alignment
        outcome = Outcome(
            mapped.verdict,
            signal=alignment.signal,
            agreement=alignment.agreement,
            way=mapped.way,
            start=mapped.start,
            via=mapped.via,
            source_words=mapped.source.words,
            target_words=mapped.target.words,
            restarts=mapped.restarts or [],
        )
        trust = mapped.verdict.trust
        stored = StoredMap(mapped.source, mapped.target, alignment, mapped.key, trust)
        return cls(outcome, map=stored)

    @classmethod
    def of_result(cls, library: Library, row: Row) -> "Sources":
        """Those of a finished result, but for its encodings. This reads its map."""
        made = provenance_of(row)
        outcome = Outcome(
            verdict_of(row),
            signal=row["signal"],
            agreement=row["agreement"],
            way=row["way"],
            start=row["start"],
            via=tuple(row["via"]),
            source_words=row["n_src_words"],
            target_words=row["n_tgt_words"],
            restarts=None,
        )
        sources = cls(outcome, is_reversed=made.reversed)
        if made.map:
            source = library.kept(Loaded(made.vectors[0], outcome.source_words))
            target = library.kept(Loaded(made.vectors[1], outcome.target_words))
            alignment = read_map(library.folder, row)
            stored = StoredMap(source, target, alignment, made.map, made.trust["map"])
            sources = replace(sources, map=stored)
        if made.links:
            first, second = map(library.indexed_text, made.texts)
            links = library.record(LINKS, made.links, Links)
            text = StoredLinks(first, second, links, made.trust["text"])
            sources = replace(sources, text=text)
        if made.composition:
            bridges = read_bridges(library.folder, row)
            composed = StoredBridges.of(library.folder, (row["src"], row["tgt"]), bridges)
            sources = replace(sources, bridges=composed)
        if made.seeds:
            sources = replace(sources, seeds=library.record(SEEDS, made.seeds, Seeds))
        return sources

    def with_text(self, linked: "Sources") -> "Sources":
        """These, of a map, with the `linked` text. The pair is aligned if either of them is."""
        of_map, of_text = self.outcome, linked.outcome
        reason = f"of its text, {of_text.verdict.reason}; of its map, {of_map.verdict.reason}"
        has_passed = of_map.verdict.failed_check is None  # which a weak map has not
        is_only_one = of_map.verdict.aligned and not of_text.verdict.aligned
        deciding = of_map if has_passed or is_only_one else of_text
        outcome = replace(
            of_map,
            verdict=replace(deciding.verdict, reason=reason),
            signal=deciding.signal,
            way=beside_text(of_map.way),
        )
        return replace(self, outcome=outcome, text=linked.text)

    def reversed(self) -> "Sources":
        """The same sources, seen from the target."""
        return Sources(
            self.outcome.reversed(),
            map=self.map and self.map.reversed(),
            text=self.text and self.text.reversed(),
            encodings=self.encodings and self.encodings.reversed(),
            seeds=self.seeds,
            bridges=self.bridges,
            is_reversed=not self.is_reversed,
        )

    @property
    def as_aligned(self) -> "Sources":
        """Seen from the side that its files run from."""
        return self.reversed() if self.is_reversed else self

    @property
    def trust(self) -> dict[str, float]:
        """The factor on each source's confidence."""
        sources = {"map": self.map, "text": self.text}
        return {name: source.trust for name, source in sources.items() if source}

    @property
    def vocabularies(self) -> list[WordList]:
        """Where the source's and the target's terms are listed: the map's, or else the text's."""
        if self.map:
            return [
                WordList("vectors", side.fingerprint) for side in (self.map.source, self.map.target)
            ]
        if self.bridges:
            return [lists[0] for lists in self.bridges.composition.word_lists]
        assert self.text
        return [WordList(TEXTS, side.fingerprint) for side in (self.text.source, self.text.target)]

    @property
    def key(self) -> str:
        """Tells its map, links and seeds from any others."""
        if self.bridges:
            return fingerprint(self.bridges.source, self.seeds)
        return fingerprint(
            self.map and self.map.key, self.text and self.text.links, self.seeds, self.trust
        )

    def unit(self, settings: Retrieval, function: Callable[..., Any], *more: Any) -> list[Any]:
        """The function and the arguments of a unit that calls `function(translator, *more)`."""
        stored = self.as_aligned
        name = fingerprint(stored.key, stored.encodings and stored.encodings.files, settings)
        call = translators.with_translator
        return [call, function, name, self.is_reversed, settings, *stored.parts(), *more]

    def translator(self, settings: Retrieval) -> Translator:
        """Its translator, loaded into this process."""
        parts = self.as_aligned.parts()
        loaded = Parts._make(part.load() if isinstance(part, Shared) else part for part in parts)
        translator = translators.build(loaded, settings)
        return translator.reversed() if self.is_reversed else translator

    def parts(self) -> Parts:
        """What its translator is built from, with a `Shared` in place of each large thing."""
        parts: dict[str, Any] = {"trust": self.trust, "seeds": self.seeds}
        if self.map:
            parts |= {"source_table": self.map.source, "target_table": self.map.target}
            parts |= {"alignment": self.map.alignment}
        if self.text:
            parts |= {"source_text": self.text.source, "target_text": self.text.target}
            parts |= {"links": self.text.links}
        if self.encodings:
            parts |= {"source_encodings": self.encodings.source}
            parts |= {"target_encodings": self.encodings.target}
            parts |= {"encoder_alignment": self.encodings.alignment}
        if self.bridges:
            parts |= {"bridges": self.bridges.source}
        return Parts(**parts)


def shared_encodings(folder: RunFolder, keys: list[str]) -> Shared:
    """A language's encodings as a unit's input, from the names of their shards."""
    load = partial(read_encodings, folder, keys)
    return Shared(fingerprint(keys), load, fetch=load)


def read_translator(folder: RunFolder, row: Row) -> Translator:
    """The translator of a finished result, from its source to its target."""
    made, settings = provenance_of(row), method_of(row).part(Retrieval)
    sources = Sources.of_result(Library(folder), row)
    if made.encoded and settings.encoder:
        found = folder.read_record(ENCODED, made.encoded.alignment, Computed[Alignment]).value
        found = found.reversed() if made.reversed else found
        sources = replace(sources, encodings=StoredEncodings.of(folder, made.encoded, found))
        settings = replace(settings, encoder=as_stored(settings.encoder, made.ranker.get("model")))
    return sources.translator(settings)


def _bridge_source(folder: RunFolder, src: str, bridges: list[Bridge]) -> BridgeSource:
    return BridgeSource(
        {
            language: (read_leg(folder, first, src), read_leg(folder, second, language))
            for language, first, second in bridges
        }
    )


def read_leg(folder: RunFolder, row: Row, src: str) -> Leg:
    """A finished result as a leg from `src`, which is either of its languages."""
    translator = read_translator(folder, row)
    if row["src"] != src:
        return Leg(translator.reversed())
    if config_of(row)["dictionary"]["top_k"] < DEPTH:
        return Leg(translator)
    return Leg(translator, as_ranking(folder.read_piece("dictionaries", Piece.of(row)), DEPTH))
