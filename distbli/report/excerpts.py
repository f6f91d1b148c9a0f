"""The parts of a result that its page shows, read without loading all of it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.core.language import Language
from distbli.store.folder import RunFolder
from distbli.store.schemas import Piece

TRANSLATIONS = 5
FREQUENT_WORDS = 4000


@dataclass(frozen=True)
class Excerpt:
    """The most frequent source words of a dictionary, with their first translations."""

    sources: list[str]
    targets: list[list[str]]
    confidence: list[float]  # of the first translation
    total: int  # source words in the whole dictionary


def read_excerpt(folder: RunFolder, piece: Piece, words: int) -> Excerpt | None:
    """The first `words` source words of a stored dictionary; None if it is missing or empty."""
    if not folder.has_file("dictionaries", piece.file_name):
        return None
    parts, seen, depth = [], 0, 1
    with folder.open_parquet("dictionaries", piece.file_name) as parquet:
        columns = ["source", "target", "rank", "confidence"]
        for batch in parquet.iter_batches(8192, columns=columns, use_threads=False):
            ranks = batch["rank"].to_numpy()
            parts.append(batch.filter(pc.less_equal(batch["rank"], TRANSLATIONS)))
            seen, depth = seen + int(np.sum(ranks == 1)), max(depth, int(ranks.max()))
            if seen > words:
                break
        total = parquet.metadata.num_rows // depth
    if not parts:
        return None
    table = pa.Table.from_batches(parts)
    starts = np.r_[np.flatnonzero(table["rank"].to_numpy() == 1), len(table)][: words + 1]
    first = table.take(starts[:-1])
    targets = pa.ListArray.from_arrays(starts.astype(np.int32), table["target"].combine_chunks())
    confidence = first["confidence"].to_numpy().astype(float).round(2)
    return Excerpt(first["source"].to_pylist(), targets.to_pylist(), confidence.tolist(), total)


def read_frequent(folder: RunFolder, key: str) -> Language:
    """The most frequent words of a stored language."""
    whole: Language = folder.read_record("vectors", key, Language)
    top = slice(FREQUENT_WORDS)
    return Language(whole.words[top], whole.vectors[top].copy(), whole.centre)
