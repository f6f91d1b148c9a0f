"""The lexicon step: the aligned dictionaries of one config and seed, joined into concepts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from distbli.pipeline.versions import VERSIONS
from distbli.store.concept_table import is_made_from, write_lexicon
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.results import Row, provenance_of
from distbli.store.schemas import Piece

if TYPE_CHECKING:
    from distbli.lexicon.concepts import Links

# Each language brings in its best pairs only, so that memory grows with languages and not pairs.
_PARTNERS = 24


@dataclass(frozen=True)
class _Words:
    """The part of a stored language that can be read without its vectors."""

    words: list[str]


def update_lexicon(folder: RunFolder, config_id: str, seed: int, results: Iterable[Row]) -> None:
    """Write the lexicon, unless the stored one is from the same dictionaries.

    `results` are all that the folder holds for this config and seed.
    """
    rows = sorted((row for row in results if row["status"] == "aligned"), key=Piece.of)
    sources = [
        (one.map, one.reversed, one.vectors, one.versions, one.ranker)
        for one in map(provenance_of, rows)
    ]
    key = fingerprint(VERSIONS["lexicon"], list(map(Piece.of, rows)), sources)
    if not is_made_from(folder, config_id, seed, key):
        columns = _concept_columns(folder, _best_pairs(rows)) if rows else None
        write_lexicon(folder, config_id, seed, key, columns)


def _best_pairs(rows: list[Row]) -> list[list[Row]]:
    """The one or two directions of each pair that is among the best of one of its languages."""
    pairs = defaultdict(list)
    for row in rows:
        pairs[frozenset((row["src"], row["tgt"]))].append(row)
    partners: dict[str, int] = defaultdict(int)
    chosen = []
    for pair in sorted(pairs, key=lambda pair: -pairs[pair][0]["signal"]):
        if min(partners[name] for name in pair) < _PARTNERS:
            chosen.append(pairs[pair])
        for name in pair:
            partners[name] += 1
    return chosen


def _vocabularies(folder: RunFolder, rows: Iterable[Row]) -> dict[str, pa.Array]:
    """Most frequent first. Pairs from before and after a change of vectors may differ in words."""
    keys: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        for name, key in zip((row["src"], row["tgt"]), provenance_of(row).vectors, strict=True):
            keys[name][key] = None
    return {
        name: pa.array(
            word for key in keys[name] for word in folder.read_record("vectors", key, _Words).words
        ).unique()
        for name in sorted(keys)
    }


def _concept_columns(folder: RunFolder, pairs: list[list[Row]]) -> dict[str, Any]:
    import pyarrow.compute as pc

    from distbli.lexicon.concepts import Links, agreed, find_concepts

    words = _vocabularies(folder, (row for pair in pairs for row in pair))
    number = {name: at for at, name in enumerate(words)}
    sizes = [len(vocabulary) for vocabulary in words.values()]
    offsets = np.cumsum([0, *sizes]).astype(np.int32)

    def first_choices(row: Row) -> "Links":
        columns = ["source", "target", "confidence", "rank"]
        table = folder.read_piece("dictionaries", Piece.of(row), columns)
        table = table.filter(pc.equal(table["rank"], 1))
        source, target = (
            pc.index_in(table[column], words[name]).to_numpy() + offsets[number[name]]
            for column, name in (("source", row["src"]), ("target", row["tgt"]))
        )
        return Links(source, target, table["confidence"].to_numpy())

    compared = np.zeros((len(words), len(words)), bool)
    found = []
    for forward, *backward in pairs:
        a, b = number[forward["src"]], number[forward["tgt"]]
        compared[a, b] = compared[b, a] = True
        found.append(agreed(first_choices(forward), first_choices(*backward) if backward else None))
    links = Links(*map(np.concatenate, zip(*found, strict=True)))
    del found
    languages = np.repeat(np.arange(len(words), dtype=np.int32), sizes)
    concepts = find_concepts(links, languages, compared)

    language = languages[concepts.word]
    concept = _by_frequency(concepts.concept, concepts.word - offsets[language])
    order = np.lexsort((language, concept))
    return {
        "concept": concept[order],
        "language": pa.array(list(words)).take(language[order]),
        "word": pa.concat_arrays(list(words.values())).take(concepts.word[order]),
        "support": concepts.support[order],
    }


def _by_frequency(labels: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Number the concepts from 0 by the mean frequency rank of their words."""
    _, concept, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.argsort(np.bincount(concept, ranks) / sizes, kind="stable")
    return np.argsort(order)[concept].astype(np.int32)
