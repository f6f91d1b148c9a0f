"""The words and links that a lexicon is made of. A shard reads the dictionaries of a few pairs."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from distbli.store.folder import RunFolder
from distbli.store.results import Row, provenance_of, read_words
from distbli.store.schemas import Piece, WordList

if TYPE_CHECKING:
    from distbli.lexicon.links import Links, Words

# Each language brings in its best pairs only, so that memory grows with languages and not pairs.
_PARTNERS = 24
_SHARD_PAIRS = 8
VectorKeys = dict[str, list[WordList]]  # each language's tables and texts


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
    shards = []
    keys = _vector_keys(row for pair in pairs for row in pair)
    for at in range(0, len(pairs), _SHARD_PAIRS):
        pieces = [list(map(Piece.of, pair)) for pair in pairs[at : at + _SHARD_PAIRS]]
        languages = [name for pair in pieces for name in (pair[0].src, pair[0].tgt)]
        shards.append(Shard(pieces, {name: keys[name] for name in languages}))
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
    """Each language's files. It has several if its vectors changed between two runs."""
    keys: dict[str, dict[WordList, None]] = defaultdict(dict)
    for row in rows:
        for side, name in enumerate((row["src"], row["tgt"])):
            keys[name] |= dict.fromkeys(provenance_of(row).word_lists(side))
    return {name: list(keys[name]) for name in sorted(keys)}


def read_vocabularies(folder: RunFolder, keys: VectorKeys) -> dict[str, pa.Array]:
    """Each language's words, the most frequent first."""
    return {
        name: pa.array(word for key in files for word in read_words(folder, key)).unique()
        for name, files in keys.items()
    }


def read_shard(folder: RunFolder, shard: Shard) -> list[PairLinks]:
    """The links of each pair, between the words of its vocabularies that can be concepts."""
    import pyarrow.compute as pc

    from distbli.lexicon import links as linking

    vocabularies = read_vocabularies(folder, shard.keys)
    is_term = {
        name: np.array(list(map(linking.is_term, words.to_pylist())))
        for name, words in vocabularies.items()
    }

    def entries(piece: Piece, offsets: dict[str, int]) -> "Links":
        columns = ["source", "target", "confidence", "rank"]
        table = folder.read_parquet("dictionaries", piece.file_name, columns=columns)
        is_likely = table["confidence"].to_numpy() >= linking.MIN_WEIGHT
        table = table.filter(pa.array(is_likely & (table["rank"].to_numpy() <= linking.RANKS)))
        # An entry that the vocabulary lacks, such as a phrase, gets -1.
        source = pc.index_in(table["source"], vocabularies[piece.src]).fill_null(-1).to_numpy()
        target = pc.index_in(table["target"], vocabularies[piece.tgt]).fill_null(-1).to_numpy()
        weight = table["confidence"].to_numpy()
        found = linking.Links(source + offsets[piece.src], target + offsets[piece.tgt], weight)
        is_known = (source >= 0) & (target >= 0)
        return found.where(is_known & is_term[piece.src][source] & is_term[piece.tgt][target])

    found = []
    for forward, *backward in shard.pairs:
        offsets = {forward.src: 0, forward.tgt: len(vocabularies[forward.src])}
        back = entries(backward[0], offsets) if backward else None
        links = linking.agreed(entries(forward, offsets), back)
        _, words = _numbered([vocabularies[name] for name in offsets])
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

    names = list(vocabularies)
    sizes = [len(vocabulary) for vocabulary in vocabularies.values()]
    text, words = _numbered(list(vocabularies.values()))
    offsets = np.cumsum([0, *sizes]).astype(np.int32)
    compared, is_stray = np.zeros((len(names), len(names)), bool), np.zeros(len(text), bool)
    found = []
    for pair in (pair for shard in shards for pair in shard):
        src, tgt = names.index(pair.source), names.index(pair.target)
        compared[src, tgt] = compared[tgt, src] = True
        # From the pair's numbering, in which the target's words follow the source's.
        source_shift, target_shift = offsets[src], offsets[tgt] - sizes[src]
        source, target, weight = pair.links
        found.append(linking.Links(source + source_shift, target + target_shift, weight))
        shifts = np.where(pair.strays < sizes[src], source_shift, target_shift)
        is_stray[pair.strays + shifts] = True
    for at, links in enumerate(found):
        found[at] = linking.without_copied(links, words, is_stray)
    return Graph(names, text, words, linking.Links.joined(found), compared)
