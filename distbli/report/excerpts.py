"""The parts of a result that its page shows, read without loading all of it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.core.language import Language
from distbli.store.folder import RunFolder
from distbli.store.schemas import Piece

TRANSLATIONS = 5
FREQUENT_WORDS = 4000
# Examples come from the head of a list by frequency. In any language those words are everyday
# ones, while a spread over all of it turns up obscenities.
EXAMPLE_POOL = 300


@dataclass(frozen=True)
class Excerpt:
    """The most frequent source words of a dictionary, with their first translations."""

    sources: list[str]
    targets: list[list[str]]
    confidence: list[float]  # of the first translation
    all_confidences: np.ndarray  # the same, for every source word of the dictionary

    @property
    def total(self) -> int:
        """The number of source words in the whole dictionary."""
        return len(self.all_confidences)


def example_rows(size: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced positions at the head of `size` words in order of frequency.

    The very top, where the function words are, is left out if enough words remain.
    """
    pool = min(size, EXAMPLE_POOL)
    skipped = min(pool // 3, max(pool - most, 0))
    return np.linspace(skipped, pool - 1, min(pool, most)).astype(np.int64)


def strings_of(column: pa.Array | pa.ChunkedArray) -> list[str]:
    """A column of strings as a list, several times sooner than by `to_pylist`."""
    return column.to_numpy(zero_copy_only=False).tolist()


def lists_of(column: pa.ChunkedArray) -> list[list[str]]:
    """A column of lists of strings as lists. A null gives an empty one."""
    flat = strings_of(pc.list_flatten(column))
    ends = pc.list_value_length(column).fill_null(0).to_numpy().cumsum().tolist()
    return [flat[start:end] for start, end in pairwise([0, *ends])]


def rounded(confidence: np.ndarray) -> list[float]:
    """Confidences with the two decimals that a page shows."""
    return confidence.astype(float).round(2).tolist()


def read_excerpt(folder: RunFolder, piece: Piece, words: int) -> Excerpt | None:
    """The first `words` source words of a stored dictionary; None if it is missing or empty."""
    if not folder.has_file("dictionaries", piece.file_name):
        return None
    parts, seen, depth = [], 0, 1
    with folder.open_parquet("dictionaries", piece.file_name) as parquet:
        columns = ["source", "target", "rank"]
        for batch in parquet.iter_batches(8192, columns=columns, use_threads=False):
            ranks = batch["rank"].to_numpy()
            parts.append(batch.filter(ranks <= TRANSLATIONS))
            seen, depth = seen + int(np.sum(ranks == 1)), max(depth, int(ranks.max()))
            if seen > words:
                break
        if not parts:
            return None
        # Every word has equally many rows.
        confidence = parquet.read(["confidence"], use_threads=False)[0].to_numpy()[::depth]
    width = min(depth, TRANSLATIONS)
    table = pa.Table.from_batches(parts).slice(0, words * width)
    sources = strings_of(table["source"].take(np.arange(0, len(table), width)))
    targets = table["target"].to_numpy().reshape(-1, width).tolist()
    return Excerpt(sources, targets, rounded(confidence[:words]), confidence)


def read_frequent(folder: RunFolder, key: str) -> Language:
    """The most frequent words of a stored language."""
    whole: Language = folder.read_record("vectors", key, Language)
    top = slice(FREQUENT_WORDS)
    return Language(whole.words[top], whole.vectors[top].copy(), whole.centre)
