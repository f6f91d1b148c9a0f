"""One direction of a pair, read back: its written dictionary and the map behind it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from distbli.align.projection import Alignment, Projection
from distbli.align.retrieval import Translator
from distbli.align.settings import MAX_RANK, Retrieval
from distbli.core.arrays import Floats, unit
from distbli.core.errors import require_between
from distbli.core.language import Language
from distbli.store.dictionaries import COLUMNS, as_table
from distbli.store.folder import RunFolder
from distbli.store.results import Row, config_of, provenance_of, read_languages, read_map
from distbli.store.schemas import Piece, Provenance


@dataclass(frozen=True)
class Filter:
    """Which rows of a dictionary are wanted."""

    top_k: int | None = None  # None: as the config has it, or 1 with `mutual`
    max_words: int | None = None  # the most frequent source words
    min_confidence: float = 0.0
    mutual: bool = False  # each word is among the other's top_k

    def __post_init__(self) -> None:
        require_between(self, 1, MAX_RANK, "top_k")
        require_between(self, 1, 1e9, "max_words")
        require_between(self, 0, 1, "min_confidence")


@dataclass(frozen=True)
class Facts:
    """What is known of a direction without loading its vectors."""

    src: str
    tgt: str
    sizes: tuple[int, int]  # of the two vocabularies
    aligned: bool
    signal: float
    lowercase: bool
    top_k: int  # this and the next are the config's dictionary settings
    max_words: int | None

    @property
    def name(self) -> str:
        return f"{self.src}-{self.tgt}"

    def reversed(self) -> "Facts":
        return replace(self, src=self.tgt, tgt=self.src, sizes=self.sizes[::-1])


class MappedPair(ABC):
    """A direction with a learned map. It holds nothing large, so many can be listed."""

    facts: Facts

    @abstractmethod
    def translator(self) -> Translator: ...

    @abstractmethod
    def reversed(self) -> "MappedPair":
        """The same map, read the other way."""

    def written(self, k: int) -> pa.Table | None:
        """Ranks 1 to k of the most frequent words, if a dictionary of that depth is at hand."""
        return None

    def ranked(self, k: int, max_words: int | None = None) -> pa.Table:
        count, k = min(self.facts.sizes[0], max_words or 10**18), min(k, self.facts.sizes[1])
        written = self.written(k)
        if written is not None and len(written) >= count * k:
            return written.slice(0, count * k)
        translator = self.translator()
        found = translator.translate_top(count, k)
        return as_table(translator.source.words[:count], translator.target.words, *found)

    def dictionary(self, wanted: Filter) -> pa.Table:
        k = wanted.top_k or (1 if wanted.mutual else self.facts.top_k)
        table = self.ranked(k, wanted.max_words or self.facts.max_words)
        # In float32, so that a confidence that is printed as 0.7 passes a limit of 0.7.
        keep = pc.greater_equal(table["confidence"], pa.scalar(wanted.min_confidence, pa.float32()))
        if wanted.mutual:
            back = self.reversed().ranked(k)
            own = pc.binary_join_element_wise(table["source"], table["target"], "\0")
            agreed = pc.binary_join_element_wise(back["target"], back["source"], "\0")
            keep = pc.and_(keep, pc.is_in(own, agreed))
        return table.filter(keep)

    def shared_space(self) -> tuple[tuple[list[str], Floats], tuple[list[str], Floats]]:
        """The source's and the target's words with their mapped vectors."""
        translator = self.translator()

        def mapped(language: Language, side: Projection) -> tuple[list[str], Floats]:
            vectors = side.apply(language.words, language.vectors)
            needs_lengths = translator.settings.retrieve == "dot"
            return list(language.words), vectors if needs_lengths else unit(vectors)

        sides = translator.alignment
        return mapped(translator.source, sides.source), mapped(translator.target, sides.target)


def read_translator(folder: RunFolder, made: Provenance) -> Translator:
    source, target = read_languages(folder, made, Language)
    return Translator(
        source,
        target,
        read_map(folder, made, Alignment),
        msgspec.convert(made.retrieval, Retrieval),
    )


@dataclass(frozen=True)
class StoredPair(MappedPair):
    folder: RunFolder
    piece: Piece
    facts: Facts
    made: Provenance
    point: Mapping[Piece, Row]  # the results of the same config and seed
    is_written: bool = True

    @classmethod
    def of(cls, folder: RunFolder, row: Row, point: Mapping[Piece, Row]) -> "StoredPair":
        made, config = provenance_of(row), config_of(row)
        facts = Facts(
            row["src"],
            row["tgt"],
            (row["n_src_words"], row["n_tgt_words"]),
            row["status"] == "aligned",
            row["signal"],
            config["data"]["lowercase"],
            config["dictionary"]["top_k"],
            config["dictionary"]["max_words"] or None,
        )
        return cls(folder, Piece.of(row), facts, made, point)

    def translator(self) -> Translator:
        return read_translator(self.folder, self.made)

    def reversed(self) -> "StoredPair":
        piece, made = self.piece._replace(src=self.piece.tgt, tgt=self.piece.src), self.made
        row = self.point.get(piece)
        # A reverse with a map of its own is passed over: no result may depend on it being there.
        if row and row["status"] != "error":
            other = provenance_of(row)
            if (other.map, other.reversed) == (made.map, not made.reversed):
                return StoredPair.of(self.folder, row, self.point)
        made = replace(
            made, reversed=not made.reversed, vectors=made.vectors[::-1], source_file=None
        )
        return replace(self, piece=piece, facts=self.facts.reversed(), made=made, is_written=False)

    def written(self, k: int) -> pa.Table | None:
        if not self.is_written or min(k, self.facts.sizes[1]) > self.facts.top_k:
            return None
        table = self.folder.read_piece("dictionaries", self.piece, list(COLUMNS))
        return table.filter(pc.less_equal(table["rank"], k)).replace_schema_metadata()

    def source_file(self) -> tuple[str | None, str]:
        """The file that the source vectors were read from, if there is one, and its encoding."""
        name = f"{self.piece.config_id}_{self.piece.seed}.json"
        if not self.folder.has_file("provenance", name):
            return self.made.source_file, "utf-8"
        record = self.folder.read_json("provenance", name)
        config, listed = record["config"], record["languages"].get(self.piece.src, {})
        is_text = "lsa" in config["method"].get("start", ())
        file = None if is_text else self.made.source_file or listed.get("file")
        return file, config["data"]["encoding"]
