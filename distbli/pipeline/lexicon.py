"""The lexicon step: the aligned dictionaries of one config and seed, joined into concepts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from distbli.pipeline.versions import VERSIONS
from distbli.store.concept_table import earlier_lexicon, is_made_from, write_lexicon
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.results import Row, provenance_of
from distbli.store.schemas import Piece

if TYPE_CHECKING:
    from distbli.lexicon.links import Links, Words

# Each language brings in its best pairs only, so that memory grows with languages and not pairs.
_PARTNERS = 24


@dataclass(frozen=True)
class _Words:
    """The part of a stored language that can be read without its vectors."""

    words: list[str]


class Graph(NamedTuple):
    """The words of all languages, numbered through them, and the links between those words."""

    names: list[str]  # of the languages
    text: pa.Array
    words: "Words"
    links: "Links"
    compared: np.ndarray  # for each two languages, whether a dictionary joins them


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
        earlier = earlier_lexicon(folder, config_id, seed)
        columns = concept_columns(folder, rows, earlier) if rows else None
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


def read_graph(folder: RunFolder, rows: list[Row]) -> Graph:
    """The words and links of these aligned directions, without strays and what is no word."""
    import pyarrow.compute as pc

    from distbli.lexicon import links as linking

    pairs = _best_pairs(rows)
    vocabularies = _vocabularies(folder, (row for pair in pairs for row in pair))
    names, sizes = list(vocabularies), [len(own) for own in vocabularies.values()]
    offsets = np.cumsum([0, *sizes]).astype(np.int32)
    text = pa.concat_arrays(list(vocabularies.values()))
    language = np.repeat(np.arange(len(names), dtype=np.int32), sizes)
    rank = np.arange(len(text), dtype=np.int32) - offsets[language]
    words = linking.Words(language, rank, text.dictionary_encode().indices.to_numpy())
    is_term = np.concatenate(
        [list(map(linking.is_term, own.to_pylist())) for own in vocabularies.values()]
    )

    def entries(row: Row) -> "Links":
        columns = ["source", "target", "confidence", "rank"]
        table = folder.read_piece("dictionaries", Piece.of(row), columns)
        is_likely = table["confidence"].to_numpy() >= linking.MIN_WEIGHT
        table = table.filter(pa.array(is_likely & (table["rank"].to_numpy() <= linking.RANKS)))
        source, target = (
            pc.index_in(table[column], vocabularies[name]).to_numpy() + offsets[names.index(name)]
            for column, name in (("source", row["src"]), ("target", row["tgt"]))
        )
        found = linking.Links(source, target, table["confidence"].to_numpy())
        return found.where(is_term[source] & is_term[target])

    compared, is_stray = np.zeros((len(names), len(names)), bool), np.zeros(len(text), bool)
    found = []
    for forward, *backward in pairs:
        a, b = names.index(forward["src"]), names.index(forward["tgt"])
        compared[a, b] = compared[b, a] = True
        found.append(linking.agreed(entries(forward), entries(*backward) if backward else None))
        is_stray[linking.strays(found[-1], words)] = True
    for at, links in enumerate(found):
        found[at] = linking.without_copied(links, words, is_stray)
    return Graph(names, text, words, linking.Links.joined(found), compared)


def concept_columns(folder: RunFolder, rows: list[Row], earlier: pa.Table) -> dict[str, Any]:
    """The lexicon of these aligned directions. Concepts keep their ids in the `earlier` one."""
    from distbli.lexicon.concepts import find_concepts
    from distbli.lexicon.numbering import anchor_ids, lasting_ids
    from distbli.lexicon.support import support

    names, text, words, links, compared = graph = read_graph(folder, rows)
    labels = find_concepts(links, words.language, compared)
    members = np.flatnonzero(np.bincount(labels)[labels] > 1)
    concept = np.unique(labels[members], return_inverse=True)[1].astype(np.int32)
    language = words.language[members]
    wanted = anchor_ids(concept, language, words.rank[members], names, _hub(rows, names))
    had = _earlier_ids(graph, earlier)[members]
    ids = lasting_ids(wanted, concept, had, earlier["concept"].unique().to_numpy())[concept]
    order = np.lexsort((language, ids))
    return {
        "concept": ids[order],
        "language": pa.array(names).take(language[order]),
        "word": text.take(members[order]),
        "support": support(links, labels, words, compared)[members[order]],
    }


def _hub(rows: list[Row], names: list[str]) -> int | None:
    """The language that every pair has, if any. Of a single pair's two, the target."""
    common = set.intersection(*({row["src"], row["tgt"]} for row in rows))
    if len(common) > 1:
        common = {row["tgt"] for row in rows}
    return names.index(*common) if len(common) == 1 else None


def _earlier_ids(graph: Graph, earlier: pa.Table) -> np.ndarray:
    """Each word's concept in the earlier lexicon, or -1."""
    import pyarrow.compute as pc

    found = []
    for at, name in enumerate(graph.names):
        own = earlier.filter(pc.equal(earlier["language"], name))
        text = graph.text.filter(pa.array(graph.words.language == at))
        rows = pc.index_in(text, own["word"].combine_chunks())
        found.append(own["concept"].take(rows).fill_null(-1).to_numpy())
    return np.concatenate(found)
