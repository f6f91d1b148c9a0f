"""The best neighbours of every row and every column of a product, without storing the product.

Vectors are rounded to 8 bits, which moves a cosine by about 0.002. That suffices for picking
training pairs and shortlists; scores that are reported are recomputed in float32.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from distbli.core.arrays import Floats, Ints, Neighbours, Penalties
from distbli.core.kernels import kernel
from distbli.search import best_lists, tile
from distbli.search.tile import COLUMNS, GROUP, MAX_HALF_LENGTH, ROWS, score_tile

# numba renews its cache only when this file changes, so it must change with the two it inlines.
INLINED_DIGEST = "41ae88ff0f48"

QUERY_LEVELS, _KEY_LEVELS = 63, 127
BLOCK = 96 * ROWS  # queries that stay in the second-level cache while all keys pass
_MERGED_ENTRIES = 1 << 24  # each thread has lists of its own for all keys: about 0.5 GB to merge
SCALE, PENALTY, FLOOR = range(3)


@dataclass(frozen=True)
class Rounded:
    """A table in 8 bits."""

    codes: np.ndarray  # int8, padded to whole tiles
    terms: Floats  # (3, padded rows): scale, penalty, floor
    count: int


# No fastmath: with it, LLVM divides in a way of its own on each processor, and the codes differ.
@kernel()
def _round_rows(vectors: Floats, levels: int, codes: np.ndarray, scales: Floats) -> None:
    dimensions = vectors.shape[1]
    magnitudes = vectors.view(np.int32)  # as integers, the maximum vectorises
    largest = np.empty(1, np.int32)
    in_first = (np.arange(dimensions) % GROUP < GROUP // 2).astype(np.int32)
    longest = MAX_HALF_LENGTH - np.sqrt(dimensions / 2 + 1) / 2  # rounding can add that much
    for i in range(vectors.shape[0]):
        top = np.int32(1 << 23)
        for d in range(dimensions):
            top = max(top, np.int32(magnitudes[i, d] & 0x7FFFFFFF))
        largest[0] = top
        peak = max(largest.view(np.float32)[0], np.float32(1e-30))
        # Whole numbers, so that the sums do not depend on the processor's order of adding.
        inverse, first, both = np.float32(255) / peak, np.int32(0), np.int32(0)
        for d in range(dimensions):
            above = np.int32(abs(vectors[i, d]) * inverse) + np.int32(1)
            first += above * above * in_first[d]
            both += above * above
        length = np.sqrt(max(first, both - first)) / 255
        scales[i] = peak * max(1 / levels, length / longest)
        inverse = np.float32(1) / scales[i]
        for d in range(dimensions):
            codes[i, d] = np.int8(np.int32(np.rint(vectors[i, d] * inverse)))


def round_table(vectors: Floats, levels: int, multiple: int, penalty: Floats | None) -> Rounded:
    """The vectors as codes between ±`levels`, in a number of rows that `multiple` divides."""
    count, dimensions = vectors.shape
    padded = -(-count // multiple) * multiple
    codes = np.zeros((padded, -(-dimensions // GROUP) * GROUP), np.int8)
    terms = np.zeros((3, padded), np.float32)
    _round_rows(frozen(vectors), levels, codes, terms[SCALE])
    terms[PENALTY, :count] = 0 if penalty is None else penalty
    terms[PENALTY, count:] = np.inf  # padding never enters a list
    terms[FLOOR] = -np.inf
    return Rounded(codes, terms, count)


def frozen(array: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """A read-only view: numba then compiles one version for own and for shared arrays."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


_Lists = tuple[Ints, Floats, Floats, int]  # rows, scores, terms, k


# Without its runtime, numba counts no references in the hot loop.
@kernel(forceinline=True, _nrt=False)
def _offer(lists: _Lists, word: int, other: int, score: float) -> None:
    rows, scores, terms, k = lists
    if score > terms[FLOOR, word]:
        best_lists.insert(rows, scores, word, other, score)  # type: ignore[call-arg]
        terms[FLOOR, word] = scores[word, np.uint64(k)]


@kernel()
def _scan_tiles(
    queries: np.ndarray,
    keys: np.ndarray,
    offsets: Ints,
    start: int,
    stop: int,
    of_queries: _Lists,
    of_keys: _Lists,
) -> None:
    query_terms, key_terms = of_queries[2], of_keys[2]
    scores = np.empty((ROWS, COLUMNS), np.float32)
    hits = np.empty(ROWS, np.uint64)
    for block in range(start, stop, BLOCK):
        for column in range(0, len(offsets), COLUMNS):
            for row in range(block, min(block + BLOCK, stop), ROWS):
                score_tile(  # type: ignore[call-arg]  # numba supplies the first argument
                    queries, row, keys, offsets, column, query_terms, key_terms, scores, hits
                )
                for i in range(ROWS):
                    mask = hits[i]
                    while mask:
                        j = trailing_zeros(mask)
                        mask &= mask - np.uint64(1)
                        query, key = np.uint64(row + i), np.uint64(column) + j
                        _offer(of_queries, query, key, scores[i, j])
                        _offer(of_keys, key, query, scores[i, j])


def _empty_lists(side: Rounded, k: int) -> _Lists:
    terms = side.terms.copy()
    if k == 0:
        terms[FLOOR] = np.inf
    return *best_lists.empty(len(side.codes), k), terms, k


def _filled(lists: _Lists, side: Rounded) -> Neighbours:
    rows, scores, _, k = lists
    return Neighbours(rows[: side.count, 1 : k + 1], scores[: side.count, 1 : k + 1])


def search(
    x: Floats,
    y: Floats,
    k: int,
    reverse_k: int,
    penalties: Penalties,
    symmetric: bool,
    threads: int,
) -> tuple[Neighbours, Neighbours]:
    """The 8-bit backends of `neighbours.nearest`. `symmetric` rounds y as coarsely as x."""
    queries = round_table(x, QUERY_LEVELS, ROWS, penalties[0])
    keys = round_table(y, QUERY_LEVELS if symmetric else _KEY_LEVELS, COLUMNS, penalties[1])
    of_queries = _empty_lists(queries, min(k, keys.count))
    unsigned, (packed, offsets) = tile.unsigned(queries.codes), tile.pack(keys.codes)

    def scan(start: int, stop: int) -> Neighbours:
        of_keys = _empty_lists(keys, min(reverse_k, queries.count))
        _scan_tiles(unsigned, packed, offsets, start, stop, of_queries, of_keys)
        return _filled(of_keys, keys)

    tiles = len(queries.codes) // ROWS
    affordable = _MERGED_ENTRIES // max(len(keys.codes) * reverse_k, 1)
    threads = max(1, min(threads, len(queries.codes) // (4 * BLOCK), affordable))
    if threads == 1:
        backward = scan(0, len(queries.codes))
    else:
        bounds = [tiles * part // threads * ROWS for part in range(threads + 1)]
        with ThreadPoolExecutor(threads) as pool:
            parts = list(pool.map(scan, bounds[:-1], bounds[1:]))
        rows, scores = zip(*parts, strict=True)
        backward = Neighbours(np.hstack(rows), np.hstack(scores)).sorted().first(rows[0].shape[1])
    return _filled(of_queries, queries), backward


@kernel(fastmath=True)
def products_of(x: Floats, y: Floats, sources: Ints, targets: Ints) -> Floats:
    """The kernel of `neighbours.pair_products`, for `frozen` arrays."""
    products = np.empty(len(sources), np.float32)
    for at in range(len(sources)):
        query, key = x[sources[at]], y[targets[at]]
        total = np.float32(0)
        for d in range(len(query)):
            total += query[d] * key[d]
        products[at] = total
    return products
