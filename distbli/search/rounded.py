"""The best neighbours of every row and every column of a product, without storing the product.

Vectors are rounded to 8 bits, which moves a cosine by about 0.002. That suffices for picking
training pairs and shortlists; scores that are reported are recomputed in float32.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from distbli.core.arrays import Floats, Ints, Neighbours
from distbli.search import best_lists, tile
from distbli.search.tile import COLUMNS, GROUP, MAX_HALF_LENGTH, ROWS, score_tile

# numba renews its cache only when this file changes, so it must change with the two it inlines.
INLINED_DIGEST = "947d64a293af"

_QUERY_LEVELS, _KEY_LEVELS = 63, 127
_BLOCK = 96 * ROWS  # queries that stay in the second-level cache while all keys pass
_MERGED_ENTRIES = 1 << 24  # each thread has lists of its own for all keys: about 0.5 GB to merge
_SCALE, _PENALTY, _FLOOR = range(3)


@dataclass(frozen=True)
class _Rounded:
    codes: np.ndarray  # int8, padded to whole tiles
    terms: Floats  # (3, padded rows): scale, penalty, floor
    count: int


# No fastmath: with it, LLVM divides in a way of its own on each processor, and the codes differ.
@njit(cache=True, nogil=True)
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


def _round(vectors: Floats, levels: int, multiple: int, penalty: Floats | None) -> _Rounded:
    count, dimensions = vectors.shape
    padded = -(-count // multiple) * multiple
    codes = np.zeros((padded, -(-dimensions // GROUP) * GROUP), np.int8)
    terms = np.zeros((3, padded), np.float32)
    _round_rows(frozen(vectors), levels, codes, terms[_SCALE])
    terms[_PENALTY, :count] = 0 if penalty is None else penalty
    terms[_PENALTY, count:] = np.inf  # padding never enters a list
    terms[_FLOOR] = -np.inf
    return _Rounded(codes, terms, count)


def frozen(array: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """A read-only view: numba then compiles one version for own and for shared arrays."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


_Lists = tuple[Ints, Floats, Floats, int]  # rows, scores, terms, k


# Without its runtime, numba counts no references in the hot loop.
@njit(cache=True, nogil=True, forceinline=True, _nrt=False)  # type: ignore[call-overload]
def _offer(lists: _Lists, word: int, other: int, score: float) -> None:
    rows, scores, terms, k = lists
    if score > terms[_FLOOR, word]:
        best_lists.insert(rows, scores, word, other, score)  # type: ignore[call-arg]
        terms[_FLOOR, word] = scores[word, np.uint64(k)]


@njit(cache=True, nogil=True)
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
    for block in range(start, stop, _BLOCK):
        for column in range(0, len(offsets), COLUMNS):
            for row in range(block, min(block + _BLOCK, stop), ROWS):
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


@njit(cache=True, nogil=True)
def _scan_sums(sums: Floats, start: int, of_queries: _Lists, of_keys: _Lists) -> None:
    """For processors without the tile: the same integer sums, from a float32 product."""
    query_terms, key_terms = of_queries[2], of_keys[2]
    for query in range(start, start + len(sums)):
        scale, penalty = query_terms[_SCALE, query], query_terms[_PENALTY, query]
        row = sums[query - start]
        for key in range(len(row)):
            row[key] = row[key] * (scale * key_terms[_SCALE, key]) - (
                penalty + key_terms[_PENALTY, key]
            )
        for key in range(len(row)):
            if row[key] > min(query_terms[_FLOOR, query], key_terms[_FLOOR, key]):
                _offer(of_queries, query, key, row[key])
                _offer(of_keys, key, query, row[key])


def _empty_lists(side: _Rounded, k: int) -> _Lists:
    terms = side.terms.copy()
    if k == 0:
        terms[_FLOOR] = np.inf
    return *best_lists.empty(len(side.codes), k), terms, k


def _filled(lists: _Lists, side: _Rounded) -> Neighbours:
    rows, scores, _, k = lists
    return Neighbours(rows[: side.count, 1 : k + 1], scores[: side.count, 1 : k + 1])


def search(
    x: Floats,
    y: Floats,
    k: int,
    reverse_k: int,
    penalties: tuple[Floats | None, Floats | None],
    symmetric: bool,
    threads: int,
) -> tuple[Neighbours, Neighbours]:
    """The 8-bit backends of `neighbours.nearest`. `symmetric` rounds y as coarsely as x."""
    queries = _round(x, _QUERY_LEVELS, ROWS, penalties[0])
    keys = _round(y, _QUERY_LEVELS if symmetric else _KEY_LEVELS, COLUMNS, penalties[1])
    of_queries = _empty_lists(queries, min(k, keys.count))
    if tile.SUPPORTED:
        unsigned = queries.codes + np.int8(tile.QUERY_ZERO)
        packed, offsets = tile.pack(keys.codes)
    else:
        floats = keys.codes.astype(np.float32).T

    def scan(start: int, stop: int) -> Neighbours:
        of_keys = _empty_lists(keys, min(reverse_k, queries.count))
        if tile.SUPPORTED:
            _scan_tiles(unsigned, packed, offsets, start, stop, of_queries, of_keys)
        else:
            for row in range(start, stop, 256):
                sums = queries.codes[row : min(row + 256, stop)].astype(np.float32) @ floats
                _scan_sums(sums, row, of_queries, of_keys)
        return _filled(of_keys, keys)

    tiles = len(queries.codes) // ROWS
    affordable = _MERGED_ENTRIES // max(len(keys.codes) * reverse_k, 1)
    threads = max(1, min(threads, len(queries.codes) // (4 * _BLOCK), affordable))
    if threads == 1:
        backward = scan(0, len(queries.codes))
    else:
        bounds = [tiles * part // threads * ROWS for part in range(threads + 1)]
        with ThreadPoolExecutor(threads) as pool:
            parts = list(pool.map(scan, bounds[:-1], bounds[1:]))
        rows, scores = zip(*parts, strict=True)
        backward = Neighbours(np.hstack(rows), np.hstack(scores)).sorted().first(rows[0].shape[1])
    return _filled(of_queries, queries), backward


@njit(cache=True, nogil=True, fastmath=True)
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
