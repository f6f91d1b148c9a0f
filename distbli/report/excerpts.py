"""The parts of a result that its page shows, read without loading all of it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distbli.store.folder import RunFolder
from distbli.store.schemas import Piece

_TRANSLATIONS = 5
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


def read_excerpt(folder: RunFolder, piece: Piece, words: int) -> Excerpt:
    """The first `words` source words of a stored dictionary; none if it is missing.

    A source's rows stand together in order of rank, and their number may vary.
    """
    numbers = folder.read_piece("dictionaries", piece, ["rank", "confidence"])
    firsts = np.flatnonzero(numbers["rank"].to_numpy() == 1)
    confidence = numbers["confidence"].to_numpy()[firsts]
    bounds = [*firsts.tolist(), len(numbers)][: words + 1]
    if not bounds[-1]:
        return Excerpt([], [], [], confidence)
    with folder.open_parquet("dictionaries", piece.file_name) as parquet:
        batches = []
        for batch in parquet.iter_batches(8192, columns=["source", "target"], use_threads=False):
            batches.append(batch)
            if sum(map(len, batches)) >= bounds[-1]:
                break
    head = pa.Table.from_batches(batches)
    sources, targets = strings_of(head["source"].take(firsts[:words])), strings_of(head["target"])
    best = [targets[start:end][:_TRANSLATIONS] for start, end in pairwise(bounds)]
    return Excerpt(sources, best, rounded(confidence[:words]), confidence)
