"""The lexicon step: the aligned dictionaries of one config and seed, joined into concepts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from distbli.execution.pool import Need, Pool, Shared
from distbli.pipeline.lexicon_shards import (
    Graph,
    PairLinks,
    join_shards,
    plan_shards,
    read_shard,
    read_vocabularies,
)
from distbli.pipeline.versions import unit_key
from distbli.store.concept_table import earlier_lexicon, is_made_from, write_lexicon
from distbli.store.folder import RunFolder
from distbli.store.records import Timing
from distbli.store.results import Row, has_dictionary, provenance_of
from distbli.store.schemas import Piece

_JOINING = Need(6)  # the links as they come, sorted, and as a graph in both directions
_SHARD_BYTES = 3000  # for each word of a pair, while its two dictionaries are open


@dataclass(frozen=True, eq=False)
class StaleLexicon:
    """A lexicon that is to be written, from these aligned `rows`. `key` fingerprints them."""

    folder: RunFolder
    config_id: str
    seed: int
    key: str
    rows: list[Row]

    def write(self) -> None:
        """Build it in this process."""
        earlier = earlier_lexicon(self.folder, self.config_id, self.seed)
        columns = concept_columns(self.folder, self.rows, earlier) if self.rows else None
        write_lexicon(self.folder, self.config_id, self.seed, self.key, columns)

    async def write_on(self, pool: Pool) -> None:
        """Build it on workers: each shard is a shared input of the one unit that joins them."""
        folder = self.folder
        keys, shards = plan_shards(self.rows)
        loads: list[Callable[[], object]] = [
            partial(earlier_lexicon, folder, self.config_id, self.seed),
            partial(read_vocabularies, folder, keys),
            *(partial(read_shard, folder, shard) for shard in shards),
        ]
        inputs = [Shared(f"{self.key} {at}", load, fetch=load) for at, load in enumerate(loads)]
        words = max(row["n_src_words"] + row["n_tgt_words"] for row in self.rows)
        for shared in inputs:
            shared.fetch_stage, shared.fetch_need = "links", Need(fixed=_SHARD_BYTES * words)
        keep = partial(_write, folder, self.config_id, self.seed, self.key)
        arguments = _common_language(self.rows), *inputs
        await pool.call("lexicon", _joined, arguments, need=_JOINING, keep=keep)


def stale_lexicon(
    folder: RunFolder, config_id: str, seed: int, results: Iterable[Row]
) -> StaleLexicon | None:
    """The lexicon that is due, or None if the stored one is from the same dictionaries.

    `results` are all that the folder holds for this config and seed.
    """
    # A dictionary that is missing is left out of the key too, so it is taken in once it is back.
    listed = folder.file_stamps("dictionaries")

    def is_written(name: str) -> bool:
        return name in listed or folder.has_file("dictionaries", name)  # a listing can lag behind

    aligned = (row for row in results if row["status"] == "aligned" and has_dictionary(row))
    rows = sorted((row for row in aligned if is_written(Piece.of(row).file_name)), key=Piece.of)
    sources = [
        (made.alignment, made.reversed, made.vectors, made.versions, made.ranker)
        for made in map(provenance_of, rows)
    ]
    key = unit_key("lexicon", "concept_columns", list(map(Piece.of, rows)), sources)
    is_current = is_made_from(folder, config_id, seed, key)
    return None if is_current else StaleLexicon(folder, config_id, seed, key, rows)


def _write(
    folder: RunFolder, config_id: str, seed: int, key: str, columns: dict[str, Any], _: Timing
) -> None:
    write_lexicon(folder, config_id, seed, key, columns)


def read_graph(folder: RunFolder, rows: list[Row]) -> Graph:
    """The words and links of these aligned directions, without strays and what is no word."""
    keys, shards = plan_shards(rows)
    return join_shards(read_vocabularies(folder, keys), map(partial(read_shard, folder), shards))


def concept_columns(folder: RunFolder, rows: list[Row], earlier: pa.Table) -> dict[str, Any]:
    """The lexicon of these aligned directions. Concepts keep their ids in the `earlier` one."""
    return _concepts(read_graph(folder, rows), _common_language(rows), earlier)


def _joined(
    anchor: str | None,
    earlier: pa.Table,
    vocabularies: dict[str, pa.Array],
    *shards: list[PairLinks],
) -> dict[str, Any]:
    return _concepts(join_shards(vocabularies, shards), anchor, earlier)


def _concepts(graph: Graph, anchor: str | None, earlier: pa.Table) -> dict[str, Any]:
    from distbli.lexicon.concepts import find_concepts
    from distbli.lexicon.numbering import anchor_ids, lasting_ids
    from distbli.lexicon.support import support

    words, links = graph.words, graph.links
    groups = find_concepts(links, words.language, graph.compared)
    members = np.flatnonzero(np.bincount(groups)[groups] > 1)  # a word alone is no concept
    concept = np.unique(groups[members], return_inverse=True)[1].astype(np.int32)
    language = words.language[members]
    anchor_language = None if anchor is None else graph.names.index(anchor)
    ids = lasting_ids(
        wanted=anchor_ids(concept, language, words.rank[members], graph.names, anchor_language),
        concept=concept,
        earlier=_earlier_ids(graph, earlier)[members],
        used=earlier["concept"].unique().to_numpy(),
    )[concept]
    order = np.lexsort((language, ids))
    return {
        "concept": ids[order],
        "language": pa.array(graph.names).take(language[order]),
        "word": graph.text.take(members[order]),
        "support": support(links, groups, words, graph.compared)[members[order]],
    }


def _common_language(rows: list[Row]) -> str | None:
    """The language that every pair has, if any. Of a single pair's two, the target."""
    common = set.intersection(*({row["src"], row["tgt"]} for row in rows))
    if len(common) > 1:
        common = {row["tgt"] for row in rows}
    return common.pop() if len(common) == 1 else None


def _earlier_ids(graph: Graph, earlier: pa.Table) -> np.ndarray:
    """Each word's concept in the earlier lexicon, or -1."""
    import pyarrow.compute as pc

    found = []
    for at, name in enumerate(graph.names):
        stored = earlier.filter(pc.equal(earlier["language"], name))
        text = graph.text.filter(pa.array(graph.words.language == at))
        rows = pc.index_in(text, stored["word"].combine_chunks())
        found.append(stored["concept"].take(rows).fill_null(-1).to_numpy())
    return np.concatenate(found)
