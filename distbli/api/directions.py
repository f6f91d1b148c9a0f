"""One direction of a pair, read back: its written dictionary and the map behind it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from distbli.api.tables import LOG
from distbli.core.arrays import Floats
from distbli.core.errors import ConfigError, require_between
from distbli.core.words import normalise_word
from distbli.pipeline.stored import method_of, ranker_keys, read_space
from distbli.rank.ranker import translate
from distbli.rank.retrieval import MAX_RANK
from distbli.rank.space import Side, Space
from distbli.store.dictionaries import COLUMNS, as_table
from distbli.store.folder import RunFolder
from distbli.store.results import Row, config_of, contradiction_of, provenance_of
from distbli.store.schemas import Piece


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
    contradiction: str | None = None  # what the words say against the map
    by_language: bool = True  # whether case follows the languages, as it did not in release 0.1.0

    @property
    def rules(self) -> tuple[str, str]:
        """The languages by whose rules the two vocabularies were lowercased."""
        return (self.src, self.tgt) if self.by_language else ("", "")

    def key(self, word: str) -> str:
        """A source word as the vocabulary would have it."""
        return normalise_word(word, self.lowercase, self.rules[0])

    @property
    def warning(self) -> str:
        """What to tell whoever uses it although it is unaligned."""
        reason = f": {self.contradiction}" if self.contradiction else ""
        return f"{self.name} is unaligned, so do not use its translations{reason}"

    @property
    def name(self) -> str:
        """The direction as `src-tgt`."""
        return f"{self.src}-{self.tgt}"

    def reversed(self) -> "Facts":
        """The same facts of the other direction."""
        return replace(self, src=self.tgt, tgt=self.src, sizes=self.sizes[::-1])


class MappedPair(ABC):
    """A direction with a learned map. It holds nothing large, so many can be listed."""

    facts: Facts

    @abstractmethod
    def space(self) -> Space:
        """Both languages in their shared space, which is read and mapped anew for each call."""

    @abstractmethod
    def reversed(self) -> "MappedPair":
        """The same map, read the other way."""

    def space_to_rank(self) -> Space:
        """The `space`, for translations that are not in the written dictionary."""
        return self.space()

    def written(self, k: int) -> pa.Table | None:
        """Ranks 1 to k of the most frequent words, if a dictionary of that depth is at hand."""
        return None

    def ranked(self, k: int, max_words: int | None = None) -> pa.Table:
        """Ranks 1 to k of the `max_words` most frequent words: as written, or else from the map."""
        count, k = min(self.facts.sizes[0], max_words or 10**18), min(k, self.facts.sizes[1])
        written = self.written(k)
        if written is not None and len(written) >= count * k:
            return written.slice(0, count * k)
        space = self.space_to_rank()
        queries = space.top(count)
        return as_table(queries.words, space.target.words, *translate(space, queries, k))

    def dictionary(self, wanted: Filter) -> pa.Table:
        """The rows of the dictionary that pass the filter."""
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
        space = self.space()

        def mapped(side: Side) -> tuple[list[str], Floats]:
            return list(side.words), side.vectors * (
                side.lengths if space.settings.retrieve == "dot" else 1
            )

        return mapped(space.source), mapped(space.target)


@dataclass(frozen=True)
class StoredPair(MappedPair):
    """A direction of a run: that of the result `row`, or with `turned` its reverse."""

    folder: RunFolder
    row: Row
    point: Mapping[Piece, Row]  # the results of the same config and seed
    turned: bool = False

    @cached_property
    def facts(self) -> Facts:  # type: ignore[override]
        row, config = self.row, config_of(self.row)
        facts = Facts(
            row["src"],
            row["tgt"],
            (row["n_src_words"], row["n_tgt_words"]),
            row["status"] == "aligned",
            row["signal"],
            config["data"]["lowercase"],
            config["dictionary"]["top_k"],
            config["dictionary"]["max_words"] or None,
            contradiction_of(row),
            provenance_of(row).is_by_language,
        )
        return facts.reversed() if self.turned else facts

    def space(self) -> Space:
        space = read_space(self.folder, self.row)
        return space.reversed() if self.turned else space

    def space_to_rank(self) -> Space:
        today: dict[str, str] = {}
        with suppress(ConfigError):  # a plug-in that is missing is refused where it is needed
            today = ranker_keys(method_of(self.row))
        if not today.items() <= provenance_of(self.row).ranker.items():
            LOG.warning(
                f"{self.facts.name} was written by an earlier ranker, so what is worked out now "
                "can differ from it; its `distbli run` brings it up to date without aligning again"
            )
        return self.space()

    def reversed(self) -> "StoredPair":
        back = Piece.of(self.row)._replace(src=self.facts.tgt, tgt=self.facts.src)
        row = self.point.get(back)
        # A reverse with a map of its own is passed over: no result may depend on it being there.
        if (
            row
            and row["status"] != "error"
            and provenance_of(row).map == provenance_of(self.row).map
        ):
            return replace(self, row=row, turned=False)
        return replace(self, turned=not self.turned)

    def written(self, k: int) -> pa.Table | None:
        if self.turned or min(k, self.facts.sizes[1]) > self.facts.top_k:
            return None
        table = self.folder.read_piece("dictionaries", Piece.of(self.row), list(COLUMNS))
        return table.filter(pc.less_equal(table["rank"], k)).replace_schema_metadata()

    def source_file(self) -> tuple[str | None, str]:
        """The file that the source vectors were read from, if there is one, and its encoding."""
        name = f"{self.row['config_id']}_{self.row['seed']}.json"
        own = None if self.turned else provenance_of(self.row).source_file
        if method_of(self.row).reads_text or not self.folder.has_file("provenance", name):
            return own, "utf-8"
        record = self.folder.read_json("provenance", name)
        listed = record["languages"].get(self.facts.src, {})
        return own or listed.get("file"), record["config"]["data"]["encoding"]
