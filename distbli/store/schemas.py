"""The tables of a run. docs/tables.md explains each column."""

from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from distbli.core.directions import Direction

FORMAT_VERSION = 2
VERSION_KEY = "distbli_format_version"
ENCODED, TEXTS, LINKS, SEEDS = "encoded", "texts", "links", "seeds"
# The folders of what results rest on.
SOURCE_FOLDERS = "maps", "vectors", "spellings", ENCODED, TEXTS, LINKS, SEEDS
Files = dict[str, bytes | None]  # a piece's Parquet files by table; None where it has no rows


class Piece(NamedTuple):
    """The four columns that identify one file of each table."""

    config_id: str
    seed: int
    src: str
    tgt: str

    @property
    def file_name(self) -> str:
        """The name of its file in each table."""
        src, tgt = (quote(name, safe="").replace("~", "%7E") for name in (self.src, self.tgt))
        return f"{self.config_id}_{self.seed}_{src}~{tgt}.parquet"

    @property
    def pair(self) -> str:
        """The direction as `src-tgt`."""
        return f"{self.src}-{self.tgt}"

    @classmethod
    def of(cls, row: dict[str, Any]) -> "Piece":
        """The piece that a row of any table belongs to."""
        return cls(*(row[name] for name in cls._fields))


@dataclass(frozen=True)
class EncodedFiles:
    """The names of a result's files under encoded/."""

    source: list[str]  # its shards, in order
    target: list[str]
    alignment: str  # which runs as the result's map does

    def reversed(self) -> "EncodedFiles":
        """The same files, seen from the target."""
        return EncodedFiles(self.target, self.source, self.alignment)


class WordList(NamedTuple):
    """A stored language whose `words` can be read by themselves: a table of vectors, or a text."""

    folder: str
    key: str


@dataclass(frozen=True)
class Composition:
    """The results that one was composed from."""

    key: str  # a fingerprint of their evidence, and of the weights that join them
    legs: dict[str, tuple[Direction, Direction]]  # by bridge language, as each was run
    word_lists: tuple[list[WordList], list[WordList]]  # theirs of the source and of the target


@dataclass(frozen=True)
class Provenance:
    """What one result was made from: the JSON in the results' `provenance` column."""

    inputs: dict[str, str]  # fingerprints of all that the alignment depends on
    gold: str | None  # of the gold dictionary
    reversed: bool  # whether its map, links and seeds run from tgt to src
    map: str | None  # the name of its file under maps/
    vectors: tuple[str, ...]  # with a map, the source's and the target's files under vectors/
    links: str | None  # the name of its file under links/
    texts: tuple[str, ...]  # with links, the source's and the target's files under texts/
    seeds: str | None  # the name of its file under seeds/
    trust: dict[str, float]  # the factor on the confidence of its "map" and of its "text"
    source_file: str | None  # where words beyond the stored ones can be looked up
    versions: dict[str, int]  # of its steps
    ranker: dict[str, str]  # fingerprints of its weights and encoder
    encoded: EncodedFiles | None = None
    composition: Composition | None = None

    @property
    def alignment(self) -> tuple[str | None, ...]:
        """The same for both directions of a pair where they were aligned as one."""
        if self.composition:
            return self.composition.key, self.seeds
        return self.map, self.links, self.seeds

    def word_lists(self, side: int) -> list[WordList]:
        """Where the terms of the source (0) or of the target (1) are listed."""
        if self.composition:
            return self.composition.word_lists[side]
        stored = {"vectors": self.vectors, TEXTS: self.texts}
        return [WordList(folder, keys[side]) for folder, keys in stored.items() if keys]


def format_of(schema: pa.Schema) -> int:
    """The format version that a stored table's schema carries."""
    return int((schema.metadata or {}).get(VERSION_KEY.encode(), FORMAT_VERSION))


def versioned_schema(**columns: pa.DataType) -> pa.Schema:
    """These columns, with the format version."""
    return pa.schema(columns, metadata={VERSION_KEY: str(FORMAT_VERSION)})


def piece_schema(**columns: pa.DataType) -> pa.Schema:
    """These columns after the four of a `Piece`, with the format version."""
    return versioned_schema(config_id=_TEXT, seed=pa.int64(), src=_TEXT, tgt=_TEXT, **columns)


_TEXT, _TEXTS, _INT, _FLOAT = pa.string(), pa.list_(pa.string()), pa.int32(), pa.float64()
_TIME = pa.timestamp("us", "UTC")
SCHEMAS = {
    "results": piece_schema(
        method=_TEXT,
        config=_TEXT,
        status=_TEXT,
        reason=_TEXT,
        failed_check=_TEXT,
        signal=_FLOAT,
        agreement=_FLOAT,
        way=_TEXT,
        start=_TEXT,
        via=_TEXTS,
        n_src_words=_INT,
        n_tgt_words=_INT,
        n_test=_INT,
        coverage=_FLOAT,
        **{f"p_at_{k}": _FLOAT for k in (1, 5, 10, 20, 50, 100)},
        mrr=_FLOAT,
        p_at_1_all=_FLOAT,
        p_at_1_different=_FLOAT,
        copy_baseline=_FLOAT,
        seed_overlap=_FLOAT,
        seconds=_FLOAT,
        error=_TEXT,
        provenance=_TEXT,
    ),
    "restarts": piece_schema(
        restart=_INT,
        start=_TEXT,
        k=_INT,
        n_seeds=_INT,
        loss=_FLOAT,
        sweeps=_INT,
        signal=_FLOAT,
        via=_TEXTS,
        selected=pa.bool_(),
    ),
    "dictionaries": piece_schema(
        source=_TEXT,
        target=_TEXT,
        rank=_INT,
        score=pa.float32(),
        confidence=pa.float32(),
        origin=_TEXT,
        is_copy=pa.bool_(),
    ),
    "predictions": piece_schema(
        source=_TEXT,
        frequency_rank=_INT,
        gold=_TEXTS,
        tested=pa.bool_(),
        predicted=_TEXTS,
        rank=_INT,
        confidence=pa.float32(),
    ),
    "timings": piece_schema(stage=_TEXT, node=_TEXT, start=_TIME, seconds=_FLOAT),
}
# It spans all pairs, so it has one file for each config and seed.
LEXICON_SCHEMA = versioned_schema(
    config_id=_TEXT, seed=pa.int64(), concept=_INT, language=_TEXT, word=_TEXT, support=pa.float32()
)
TABLES = SCHEMAS | {"lexicon": LEXICON_SCHEMA}


def encode_columns(table: str, piece: Piece, columns: dict[str, Any]) -> bytes:
    """One piece of a table as the bytes of a Parquet file."""
    rows = len(next(iter(columns.values())))
    keys = {name: pa.repeat(value, rows) for name, value in piece._asdict().items()}
    return encode_table(pa.table(keys | columns, schema=SCHEMAS[table]))


def encode_rows(table: str, piece: Piece, rows: list[dict[str, Any]]) -> bytes:
    """Rows without the four columns of their piece, as the bytes of a Parquet file."""
    keyed = [piece._asdict() | row for row in rows]
    return encode_table(pa.Table.from_pylist(keyed, SCHEMAS[table]))


def encode_table(table: pa.Table) -> bytes:
    """A table as the bytes of a Parquet file."""
    sink = pa.BufferOutputStream()
    # Scores hardly repeat, so a dictionary of them would only cost time.
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    pq.write_table(
        table, sink, compression="zstd", use_dictionary=repeating, write_page_checksum=True
    )
    return sink.getvalue().to_pybytes()
