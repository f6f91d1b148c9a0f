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
    """The links and strays of one pair.

    Each language's terms are its vocabulary and then its `phrases`, which only the dictionaries
    list. The source's terms are numbered before the target's.
    """

    phrases: dict[str, pa.Array]  # of the source, and of the target
    links: "Links"
    strays: np.ndarray


class Graph(NamedTuple):
    """The words and phrases of all languages, numbered through them, and their links."""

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
        name: pa.array((w for key in files for w in read_words(folder, key)), pa.string()).unique()
        for name, files in keys.items()
    }


def read_shard(folder: RunFolder, shard: Shard) -> list[PairLinks]:
    """The links of each pair, between those of its terms that can be in a concept."""
    vocabularies = read_vocabularies(folder, shard.keys)
    return [_pair_links(folder, pieces, vocabularies) for pieces in shard.pairs]


def _pair_links(
    folder: RunFolder, pieces: list[Piece], vocabularies: dict[str, pa.Array]
) -> PairLinks:
    import pyarrow.compute as pc

    from distbli.lexicon import links as linking

    src, tgt = pieces[0].src, pieces[0].tgt
    tables = [_likely_entries(folder, piece) for piece in pieces]
    named: dict[str, list[pa.Array]] = defaultdict(list)
    for piece, table in zip(pieces, tables, strict=True):
        named[piece.src] += table["source"].chunks
        named[piece.tgt] += table["target"].chunks
    terms = {name: _extended(vocabularies[name], named[name]) for name in (src, tgt)}
    text, words = _numbered([terms[src], terms[tgt]])
    offsets = {src: 0, tgt: len(terms[src])}

    def numbers(column: pa.ChunkedArray, language: str) -> np.ndarray:
        return pc.index_in(column, terms[language]).to_numpy() + offsets[language]

    ways = []
    for piece, table in zip(pieces, tables, strict=True):
        source, target = numbers(table["source"], piece.src), numbers(table["target"], piece.tgt)
        confidence = table["confidence"].to_numpy()
        # Where the pair has one direction only, that speaks for the other too.
        ways.append(linking.Links(source, target, forward=confidence, backward=confidence))
    links = ways[0] if len(ways) == 1 else linking.both_ways(there=ways[0], back=ways[1])
    is_term = np.array(list(map(linking.is_term, text.to_pylist())), bool)
    links = links.where(is_term[links.source] & is_term[links.target])
    # A copy, as a slice would keep the whole vocabulary in memory.
    phrases = {name: pa.concat_arrays([terms[name][len(vocabularies[name]) :]]) for name in terms}
    return PairLinks(phrases, links, linking.strays(links, words))


def _likely_entries(folder: RunFolder, piece: Piece) -> pa.Table:
    from distbli.lexicon.links import MIN_CONFIDENCE, RANKS

    columns = ["source", "target", "confidence", "rank"]
    table = folder.read_parquet("dictionaries", piece.file_name, columns=columns)
    is_likely = table["confidence"].to_numpy() >= MIN_CONFIDENCE
    return table.filter(pa.array(is_likely & (table["rank"].to_numpy() <= RANKS)))


def _extended(vocabulary: pa.Array, more: list[pa.Array]) -> pa.Array:
    """The vocabulary, and then each further term that it lacks, in the order they come."""
    return pa.concat_arrays([vocabulary, *more]).unique()


def _numbered(vocabularies: list[pa.Array]) -> tuple[pa.Array, "Words"]:
    from distbli.lexicon.links import Words

    text, sizes = pa.concat_arrays(vocabularies), list(map(len, vocabularies))
    language = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    rank = np.concatenate([np.arange(size, dtype=np.int32) for size in sizes])
    return text, Words(language, rank, text.dictionary_encode().indices.to_numpy())


def join_shards(vocabularies: dict[str, pa.Array], shards: Iterable[list[PairLinks]]) -> Graph:
    """All pairs' links in one numbering, without those of strays."""
    import pyarrow.compute as pc

    from distbli.lexicon import links as linking

    names, pairs = list(vocabularies), [pair for shard in shards for pair in shard]
    terms = {
        name: _extended(vocabulary, [pair.phrases[name] for pair in pairs if name in pair.phrases])
        for name, vocabulary in vocabularies.items()
    }
    text, words = _numbered(list(terms.values()))
    compared, is_stray = np.zeros((len(names), len(names)), bool), np.zeros(len(text), bool)
    found = []
    while pairs:  # so that each pair's links are freed as they are numbered anew
        pair = pairs.pop(0)
        src, tgt = map(names.index, pair.phrases)
        compared[src, tgt] = compared[tgt, src] = True
        parts = []
        for name, phrases in pair.phrases.items():
            first = np.searchsorted(words.language, names.index(name))
            listed = len(vocabularies[name])
            places = pc.index_in(phrases, terms[name][listed:]).to_numpy()
            parts += [first + np.arange(listed), first + listed + places]
        number = np.concatenate(parts).astype(np.int32)
        links = pair.links
        found.append(links._replace(source=number[links.source], target=number[links.target]))
        is_stray[number[pair.strays]] = True
    for at, links in enumerate(found):
        found[at] = linking.without_copied(links, words, is_stray)
    return Graph(names, text, words, linking.Links.joined(found), compared)
