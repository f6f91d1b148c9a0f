"""What a direction came to, in a run's folder or in memory: its facts, table and sources."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from distbli.core.errors import ConfigError, StoreError
from distbli.core.words import normalise_word
from distbli.lookup.choices import RANKED
from distbli.lookup.translator import LookupTranslator
from distbli.lookup.unseen import WholeTable
from distbli.pipeline.bridges import composition_of, read_bridges
from distbli.pipeline.stored import method_of, ranker_keys
from distbli.store.folder import RunFolder
from distbli.store.results import (
    Row,
    config_of,
    has_dictionary,
    is_weak,
    provenance_of,
    read_point_record,
)
from distbli.store.schemas import TEXTS, Piece


@dataclass(frozen=True)
class Facts:
    """What is known of a direction without loading anything large."""

    src: str
    tgt: str
    aligned: bool
    signal: float
    reason: str  # for the verdict
    lowercase: bool
    top_k: int  # this and the next are the config's dictionary settings
    max_words: int | None

    @property
    def name(self) -> str:
        """The direction as `src-tgt`."""
        return f"{self.src}-{self.tgt}"

    @property
    def warning(self) -> str | None:
        """What to tell whoever uses it although it is unaligned."""
        if self.aligned:
            return None
        return f"{self.name} is unaligned, so do not use its translations: {self.reason}"

    def covers(self, terms: int | None) -> bool:
        """Whether the dictionary settings include so many of the most frequent terms, or all."""
        return self.max_words is None or (terms is not None and terms <= self.max_words)

    def key(self, term: str) -> str:
        """A source term as the run would store it."""
        return normalise_word(term, self.lowercase, self.src)

    def reversed(self) -> "Facts":
        """The same facts of the other direction."""
        return replace(self, src=self.tgt, tgt=self.src)


@dataclass(frozen=True)
class MemoryResult:
    """A direction that `align_vectors` learned. It has no written dictionary."""

    facts: Facts
    loaded: LookupTranslator
    is_written = False

    def written(self, k: int) -> pa.Table:
        return RANKED.empty_table()

    def translator(self) -> LookupTranslator:
        return self.loaded

    def reversed(self) -> "MemoryResult":
        return MemoryResult(self.facts.reversed(), self.loaded.reversed())


@dataclass(frozen=True)
class StoredResult:
    """A direction of a run: that of the result `row`, or with `turned` its reverse.

    It holds nothing large, so hundreds can be listed.
    """

    folder: RunFolder
    row: Row
    results: Mapping[Piece, Row]  # all of the run's
    turned: bool = False

    @cached_property
    def facts(self) -> Facts:
        row, config = self.row, config_of(self.row)
        facts = Facts(
            src=row["src"],
            tgt=row["tgt"],
            aligned=row["status"] == "aligned",
            signal=row["signal"],
            reason=row["reason"],
            lowercase=config["data"]["lowercase"],
            top_k=config["dictionary"]["top_k"],
            max_words=config["dictionary"]["max_words"] or None,
        )
        return facts.reversed() if self.turned else facts

    @property
    def has_text(self) -> bool:
        """Whether it has word links in a parallel text."""
        return provenance_of(self.row).links is not None

    @property
    def rests_on_text(self) -> bool:
        """Whether it or one of its legs has such links, and so may have a text's capitals."""
        made = provenance_of(self.row)
        return any(listed.folder == TEXTS for side in (0, 1) for listed in made.word_lists(side))

    @property
    def remark(self) -> str | None:
        """What to tell whoever uses a weak map, or a composed direction that is not up to date."""
        if is_weak(self.row):
            return f"{self.facts.name} has only a weak map, so go by the confidence of its entries"
        if not (composition := provenance_of(self.row).composition):
            return None
        if Piece.of(self.row) not in self.results:
            return self.row["reason"]
        with suppress(StoreError):  # without a leg, what is written still serves
            bridges = read_bridges(self.folder, self.row)
            if composition_of((self.row["src"], self.row["tgt"]), bridges).key == composition.key:
                return None
        return (
            f"{self.facts.name} was composed from legs that have changed since; its `distbli run` "
            "brings it up to date"
        )

    @property
    def is_written(self) -> bool:
        """Whether the run made its dictionary. A direction that was not run itself has none."""
        return not self.turned and has_dictionary(self.row)

    def written(self, k: int) -> pa.Table:
        """The `RANKED` rows of its dictionary up to rank k."""
        if self.turned:
            return RANKED.empty_table()
        words = "source", "target", "origin"
        table = self.folder.read_piece("dictionaries", Piece.of(self.row), RANKED.names, words)
        return table.filter(pc.less_equal(table["rank"], pa.scalar(k, pa.int32()))).cast(RANKED)

    def translator(self) -> LookupTranslator:
        """What ranks its terms, read anew for each call."""
        from distbli.pipeline.sources import read_translator  # which loads scipy

        tables = self._whole_table(self.row["src"]), self._whole_table(self.row["tgt"])
        stored, model = read_translator(self.folder, self.row), method_of(self.row).encoder
        translator = LookupTranslator(stored, tables, model, self._caution())
        return translator.reversed() if self.turned else translator

    def reversed(self) -> "StoredResult":
        """The other direction: its own result if that has the same map, or else this one turned."""
        back = Piece.of(self.row)._replace(src=self.facts.tgt, tgt=self.facts.src)
        row, alignment = self.results.get(back), provenance_of(self.row).alignment
        # A reverse with a map of its own is passed over: no result may depend on it being there.
        if row and row["provenance"] and provenance_of(row).alignment == alignment:
            return replace(self, row=row, turned=False)
        return replace(self, turned=not self.turned)

    def _caution(self) -> str | None:
        today: dict[str, str] = {}
        with suppress(ConfigError):  # a plug-in that is missing is refused where it is needed
            today = ranker_keys(method_of(self.row))
        if today.items() <= provenance_of(self.row).ranker.items():
            return None
        return (
            f"{self.facts.name} was written by an earlier ranker, so what is worked out now can "
            "differ from it; its `distbli run` brings it up to date"
        )

    def _whole_table(self, language: str) -> WholeTable:
        """The file that a language's vectors were read from, if there is one."""
        row = self.row
        record = read_point_record(self.folder, f"{row['config_id']}_{row['seed']}.json")
        file = provenance_of(row).source_file if language == row["src"] else None
        if record and not method_of(row).reads_text:
            file = file or record["languages"].get(language, {}).get("file")
        encoding = record["config"]["data"]["encoding"] if record else "utf-8"
        return WholeTable(file, language, self.facts.lowercase, encoding)


Result = MemoryResult | StoredResult
