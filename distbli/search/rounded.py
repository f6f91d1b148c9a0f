"""The best neighbours of every row and every column of a product, without storing the product.

Vectors are rounded to 8 bits, which moves a cosine by about 0.002. That suffices for picking
training pairs and shortlists; scores that are reported are recomputed in float32.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from distbli.core.arrays import Floats, Ints, Neighbours, Penalties
from distbli.core.kernels import inlined_kernel, loop_kernel
from distbli.search import best_lists, tile
from distbli.search.memory import prefetch
from distbli.search.tile import (
    COLUMNS,
    GROUP,
    MAX_HALF_LENGTH,
    ROWS,
    STRIP,
    Strip,
    list_places,
    score_tile,
)

# numba renews its cache only when this file changes, so it must change with those it inlines.
INLINED_DIGEST = "325358800f63"

QUERY_LEVELS, _KEY_LEVELS = 63, 127
BLOCK = 4 * STRIP  # queries that stay in the second-level cache while all keys pass
_MERGED_ENTRIES = 1 << 24  # each thread has lists of its own for all keys: about 0.5 GB to merge
_PAIRS_AHEAD = 4
SCALE, PENALTY, FLOOR = range(3)


@dataclass(frozen=True)
class Rounded:
    """A table in 8 bits."""

    codes: np.ndarray  # int8, padded to whole tiles
    terms: Floats  # (3, padded rows): scale, penalty, floor
    halves: Ints  # (padded rows, 2): the sum of the codes in each half of a row
    count: int


# No fastmath: with it, LLVM divides in a way of its own on each processor, and the codes differ.
@loop_kernel()
def _round_rows(
    vectors: Floats, levels: int, in_first: Ints, codes: np.ndarray, scales: Floats, halves: Ints
) -> None:
    """`in_first` has all bits set for the dimensions of the first half.

    Sums are cast back to 32 bits, since numba widens them, and vectors would hold half as many.
    """
    dimensions = vectors.shape[1]
    longest = MAX_HALF_LENGTH - np.sqrt(dimensions / 2 + 1) / 2  # rounding can add that much
    for i in range(vectors.shape[0]):
        top = np.int32(0)  # as integers, the maximum vectorises
        for d in range(dimensions):
            top = max(top, np.float32(abs(vectors[i, d])).view(np.int32))
        peak = max(np.int32(top).view(np.float32), np.float32(1e-30))
        # Whole numbers, so that the sums do not depend on the processor's order of adding.
        inverse, first, both = np.float32(255) / peak, np.uint32(0), np.uint32(0)
        for d in range(dimensions):
            above = np.int32(abs(vectors[i, d]) * inverse) + 1
            first = np.uint32(first + (above * above & in_first[d]))
            both = np.uint32(both + above * above)
        length = np.sqrt(max(first, both - first)) / 255
        scales[i] = peak * max(1 / levels, length / longest)
        inverse, of_first, of_both = np.float32(1) / scales[i], np.int32(0), np.int32(0)
        for d in range(dimensions):
            code = np.int32(np.rint(vectors[i, d] * inverse))
            codes[i, d] = code
            of_first, of_both = np.int32(of_first + (code & in_first[d])), np.int32(of_both + code)
        halves[i, 0], halves[i, 1] = of_first, of_both - of_first


def round_table(vectors: Floats, levels: int, multiple: int, penalty: Floats | None) -> Rounded:
    """The vectors as codes between ±`levels`, in a number of rows that `multiple` divides."""
    count, dimensions = vectors.shape
    padded = -(-count // multiple) * multiple
    codes = np.zeros((padded, -(-dimensions // GROUP) * GROUP), np.int8)
    terms = np.zeros((3, padded), np.float32)
    halves = np.zeros((padded, 2), np.int32)
    in_first = np.where(np.arange(dimensions) % GROUP < GROUP // 2, -1, 0).astype(np.int32)
    _round_rows(frozen(vectors), levels, in_first, codes, terms[SCALE], halves)
    terms[PENALTY, :count] = 0 if penalty is None else penalty
    terms[PENALTY, count:] = np.inf  # padding never enters a list
    terms[FLOOR] = -np.inf
    return Rounded(codes, terms, halves, count)


def frozen(array: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """A read-only view: numba then compiles one version for own and for shared arrays."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


_Lists = tuple[Ints, Floats, Floats, int]  # rows, scores, terms, k


@inlined_kernel
def _enter(lists: _Lists, word: int, other: int, score: float) -> None:
    rows, scores, terms, k = lists
    best_lists.insert(rows, scores, word, other, score)  # type: ignore[call-arg]
    terms[FLOOR, word] = scores[word, np.uint64(k - 1)]


@loop_kernel()
def _scan_tiles(
    queries: np.ndarray,
    keys: np.ndarray,
    offsets: Ints,
    start: int,
    stop: int,
    of_queries: _Lists,
    of_keys: _Lists,
    strip: Strip,
) -> None:
    query_terms, key_terms = of_queries[2], of_keys[2]
    scores, query_marks, key_marks, places = strip
    marks, width = (query_marks, key_marks), np.uint64(COLUMNS)
    for block in range(start, stop, BLOCK):
        end = min(block + BLOCK, stop)
        for column in range(0, len(offsets), COLUMNS):
            for soon in range(column, column + COLUMNS):
                prefetch(of_keys[0], soon)  # type: ignore[call-arg]
                prefetch(of_keys[1], soon)  # type: ignore[call-arg]
            row = block
            while row < end:
                # Floors rise fast at first, and a long strip would mark much by old ones.
                rows = min(STRIP, end - row, max(4 * ROWS, row - start))
                for at in range(0, rows, ROWS):
                    score_tile(  # type: ignore[call-arg]  # numba supplies the first argument
                        queries,
                        row + at,
                        keys,
                        offsets,
                        column,
                        query_terms,
                        key_terms,
                        scores,
                        marks,
                        at,
                    )
                corner = np.uint64(row), np.uint64(column)
                for place in places[: list_places(query_marks, rows, places)]:
                    query, key = corner[0] + place // width, corner[1] + place % width
                    _enter(of_queries, query, key, scores[place])
                for place in places[: list_places(key_marks, rows, places)]:
                    query, key = corner[0] + place // width, corner[1] + place % width
                    _enter(of_keys, key, query, scores[place])
                row += rows


def _empty_lists(side: Rounded, k: int) -> _Lists:
    terms = side.terms.copy()
    if k == 0:
        terms[FLOOR] = np.inf
    return *best_lists.empty(len(side.codes), k), terms, k


def _filled(lists: _Lists, side: Rounded) -> Neighbours:
    rows, scores, _, k = lists
    return Neighbours(rows[: side.count, :k], scores[: side.count, :k])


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
    unsigned, (packed, offsets) = tile.unsigned(queries.codes), tile.pack(keys.codes, keys.halves)

    def scan(start: int, stop: int) -> Neighbours:
        of_keys = _empty_lists(keys, min(reverse_k, queries.count))
        _scan_tiles(unsigned, packed, offsets, start, stop, of_queries, of_keys, Strip.empty())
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


@loop_kernel(fastmath=True)
def write_products(x: Floats, y: Floats, sources: Ints, targets: Ints, products: Floats) -> None:
    """The kernel of `neighbours.pair_products`, for `frozen` arrays."""
    last = len(sources) - 1
    for at in range(len(sources)):
        prefetch(y, targets[min(at + _PAIRS_AHEAD, last)])  # type: ignore[call-arg]
        query, key = x[sources[at]], y[targets[at]]
        total = np.float32(0)
        for d in range(len(query)):
            total += query[d] * key[d]
        products[at] = total
