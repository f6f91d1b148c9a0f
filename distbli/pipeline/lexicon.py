"""The lexicon step: the aligned dictionaries of one config and seed, joined into concepts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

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

_JOINING = Need(8)  # the links as they come, joined, sorted, and arranged by word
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

    rows = [row for row in sources_of_lexicon(results) if is_written(Piece.of(row).file_name)]
    sources = [
        (made.alignment, made.reversed, made.vectors, made.versions, made.ranker)
        for made in map(provenance_of, rows)
    ]
    key = unit_key("lexicon", "concept_columns", list(map(Piece.of, rows)), sources)
    is_current = is_made_from(folder, config_id, seed, key)
    return None if is_current else StaleLexicon(folder, config_id, seed, key, rows)


def sources_of_lexicon(results: Iterable[Row]) -> list[Row]:
    """The aligned directions that have a dictionary from evidence of their own, in order.

    One that was composed through a third language would only repeat what its legs say.
    """
    aligned = (row for row in results if row["status"] == "aligned" and has_dictionary(row))
    direct = (row for row in aligned if not (row["way"] or "").startswith("via"))
    return sorted(direct, key=Piece.of)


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
    from distbli.lexicon.numbering import Membership, anchor_ids, lasting_ids
    from distbli.lexicon.support import MIN_FURTHER, support

    words = graph.words
    members = find_concepts(graph.links, words.language, graph.compared)
    with threadpool_limits(1):  # also outside a unit, since BLAS rounds by its number of threads
        supports = support(members, words, graph.compared)
    is_kept = members.is_first | (supports >= MIN_FURTHER)
    concept, word, supports = members.concept[is_kept], members.word[is_kept], supports[is_kept]
    language = words.language[word]
    anchor_language = None if anchor is None else graph.names.index(anchor)
    earlier_word = _word_numbers(graph, earlier)
    still_there = earlier_word >= 0
    ids = lasting_ids(
        wanted=anchor_ids(concept, language, words.rank[word], graph.names, anchor_language),
        now=Membership(concept, word),
        earlier=Membership(earlier["concept"].to_numpy()[still_there], earlier_word[still_there]),
        used=earlier["concept"].unique().to_numpy(),
    )[concept]
    order = np.lexsort((-supports, language, ids))
    return {
        "concept": ids[order],
        "language": pa.array(graph.names).take(language[order]),
        "word": graph.text.take(word[order]),
        "support": supports[order],
    }


def _common_language(rows: list[Row]) -> str | None:
    """The language that every pair has, if any. Of a single pair's two, the target."""
    common = set.intersection(*({row["src"], row["tgt"]} for row in rows))
    if len(common) > 1:
        common = {row["tgt"] for row in rows}
    return common.pop() if len(common) == 1 else None


def _word_numbers(graph: Graph, lexicon: pa.Table) -> np.ndarray:
    """The graph's number for the word in each row of a stored lexicon, or -1."""
    import pyarrow.compute as pc

    numbers = np.full(len(lexicon), -1, np.int32)
    for at, name in enumerate(graph.names):
        rows = np.flatnonzero(pc.equal(lexicon["language"], name).to_numpy())
        words = np.flatnonzero(graph.words.language == at)
        places = pc.index_in(lexicon["word"].take(rows), graph.text.take(words))
        numbers[rows] = pa.array(words).take(places).fill_null(-1).to_numpy()
    return numbers
