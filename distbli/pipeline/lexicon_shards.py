"""The words and links that a lexicon is made of. A shard reads the dictionaries of a few pairs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from distbli.store.folder import RunFolder
from distbli.store.results import Row, provenance_of
from distbli.store.schemas import Piece

if TYPE_CHECKING:
    from distbli.lexicon.links import Links, Words

# Each language brings in its best pairs only, so that memory grows with languages and not pairs.
_PARTNERS = 24
_SHARD_PAIRS = 8
VectorKeys = dict[str, list[str]]  # each language's files under vectors/


@dataclass(frozen=True)
class StoredWords:
    """The part of a stored language that can be read without its vectors."""

    words: list[str]


class Shard(NamedTuple):
    """Pairs, each as its one or two directions, and the files of their languages."""

    pairs: list[list[Piece]]
    keys: VectorKeys


class PairLinks(NamedTuple):
    """The links and strays of one pair. Its source's words are numbered before its target's."""

    source: str
    target: str
    links: "Links"
    strays: np.ndarray


class Graph(NamedTuple):
    """The words of all languages, numbered through them, and the links between those words."""

    names: list[str]  # of the languages
    text: pa.Array
    words: "Words"
    links: "Links"
    compared: np.ndarray  # for each two languages, whether a dictionary joins them


def plan_shards(rows: list[Row]) -> tuple[VectorKeys, list[Shard]]:
    """The files of all languages of these aligned directions, and their pairs in shards."""
    pairs = _best_pairs(rows)
    keys = _vector_keys(row for pair in pairs for row in pair)
    shards = []
    for at in range(0, len(pairs), _SHARD_PAIRS):
        some = [list(map(Piece.of, pair)) for pair in pairs[at : at + _SHARD_PAIRS]]
        shards.append(Shard(some, {name: keys[name] for pair in some for name in pair[0][2:]}))
    return keys, shards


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


def _vector_keys(rows: Iterable[Row]) -> VectorKeys:
    """Pairs from before and after a change of vectors may differ in words."""
    keys: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        for name, key in zip((row["src"], row["tgt"]), provenance_of(row).vectors, strict=True):
            keys[name][key] = None
    return {name: list(keys[name]) for name in sorted(keys)}


def read_vocabularies(folder: RunFolder, keys: VectorKeys) -> dict[str, pa.Array]:
    """Each language's words, the most frequent first."""
    return {
        name: pa.array(
            word for key in own for word in folder.read_record("vectors", key, StoredWords).words
        ).unique()
        for name, own in keys.items()
    }


def read_shard(folder: RunFolder, shard: Shard, expects_files: bool = False) -> list[PairLinks]:
    """The links of each pair, without what is no word.

    A missing dictionary has none, or is an error to one who `expects_files`: a network disk may
    not show a new file to every machine at once.
    """
    import pyarrow.compute as pc

    from distbli.lexicon import links as linking

    vocabularies = read_vocabularies(folder, shard.keys)
    is_term = {
        name: np.array(list(map(linking.is_term, own.to_pylist())))
        for name, own in vocabularies.items()
    }

    def entries(piece: Piece, offsets: dict[str, int]) -> "Links":
        columns = ["source", "target", "confidence", "rank"]
        if expects_files:
            table = folder.read_parquet("dictionaries", piece.file_name, columns=columns)
        else:
            table = folder.read_piece("dictionaries", piece, columns)
        is_likely = table["confidence"].to_numpy() >= linking.MIN_WEIGHT
        table = table.filter(pa.array(is_likely & (table["rank"].to_numpy() <= linking.RANKS)))
        source, target = (
            pc.index_in(table[column], vocabularies[name]).to_numpy()
            for column, name in (("source", piece.src), ("target", piece.tgt))
        )
        weight = table["confidence"].to_numpy()
        found = linking.Links(source + offsets[piece.src], target + offsets[piece.tgt], weight)
        return found.where(is_term[piece.src][source] & is_term[piece.tgt][target])

    found = []
    for forward, *backward in shard.pairs:
        offsets = {forward.src: 0, forward.tgt: len(vocabularies[forward.src])}
        back = entries(backward[0], offsets) if backward else None
        links = linking.agreed(entries(forward, offsets), back)
        words = _numbered([vocabularies[name] for name in offsets])[1]
        found.append(PairLinks(forward.src, forward.tgt, links, linking.strays(links, words)))
    return found


def _numbered(vocabularies: list[pa.Array]) -> tuple[pa.Array, "Words"]:
    from distbli.lexicon.links import Words

    text, sizes = pa.concat_arrays(vocabularies), list(map(len, vocabularies))
    language = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    rank = np.concatenate([np.arange(size, dtype=np.int32) for size in sizes])
    return text, Words(language, rank, text.dictionary_encode().indices.to_numpy())


def join_shards(vocabularies: dict[str, pa.Array], shards: Iterable[list[PairLinks]]) -> Graph:
    """All pairs' links in one numbering, without those of strays."""
    from distbli.lexicon import links as linking

    names, sizes = list(vocabularies), [len(own) for own in vocabularies.values()]
    text, words = _numbered(list(vocabularies.values()))
    offsets = np.cumsum([0, *sizes]).astype(np.int32)
    compared, is_stray = np.zeros((len(names), len(names)), bool), np.zeros(len(text), bool)
    found = []
    for pair in (pair for shard in shards for pair in shard):
        a, b = names.index(pair.source), names.index(pair.target)
        compared[a, b] = compared[b, a] = True
        shifts, (source, target, weight) = (offsets[a], offsets[b] - sizes[a]), pair.links
        found.append(linking.Links(source + shifts[0], target + shifts[1], weight))
        is_stray[pair.strays + np.where(pair.strays < sizes[a], *shifts)] = True
    for at, links in enumerate(found):
        found[at] = linking.without_copied(links, words, is_stray)
    return Graph(names, text, words, linking.Links.joined(found), compared)
