"""An inverted index for large vocabularies: a query is compared with a few cells of similar words.

It is scanned by the 8-bit tile, so a pair of words scores what it does in the full search. What is
lost are the neighbours in cells that the query does not visit.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from distbli.core.arrays import Cells, Floats, Ints, Neighbours, Penalties, blocks, unit
from distbli.core.kernels import loop_kernel
from distbli.search import best_lists, rounded, tile
from distbli.search.memory import prefetch
from distbli.search.rounded import FLOOR, PENALTY, QUERY_LEVELS, SCALE
from distbli.search.tile import COLUMNS, ROWS, STRIP, Strip, list_places, score_tile

# As in rounded.py: this file must change with those that it inlines.
INLINED_DIGEST = "325358800f63"

RECALL = 0.98  # the share of sampled words that must reach their nearest neighbour
_SAMPLED, _SAMPLED_AMONG = 600, 50_000
_LEAST_VISITS = 16
_MOST_VISITS = 500  # vectors that need more have no clusters, and all cells are visited
_FIRST_VISITS = 2  # these go first, so that few words of the other cells enter a list
_CELLS_PER_ROOT = 2.5  # of the number of words
_MOST_CELL_WORDS = 250  # which decides from 390,000 words: smaller cells need no more visits there
_TRAINING_WORDS, _TRAINING_ROUNDS = 30, 4  # for each cell
_SECOND_HOMES = 8  # the nearest cells, among which a word's second one is sought
_ASKERS_AHEAD = 6
_AT_ONCE = 20_000


def divide(keys: Floats, queries: Floats) -> Cells:
    """Cells for the unit vectors `keys`, with as many visits as such `queries` need."""
    count = max(1, round(_CELLS_PER_ROOT * len(keys) ** 0.5), len(keys) // _MOST_CELL_WORDS)
    centres = _centres(keys, count)
    between = centres @ centres.T
    homes = np.vstack([_homes(keys[at], centres, between) for at in blocks(len(keys), _AT_ONCE)])
    sample = _spread(queries[:_SAMPLED_AMONG], _SAMPLED)
    best = _nearest(sample, keys, 1).rows[:, 0]
    order = _nearest(sample, centres, min(len(centres), _MOST_VISITS)).rows
    reaches = (order[:, :, None] == homes[best, None, :]).any(axis=2)
    needed = np.where(reaches.any(axis=1), reaches.argmax(axis=1) + 1, len(centres))
    return Cells(centres, homes, max(_LEAST_VISITS, int(np.quantile(needed, RECALL))))


def _nearest(x: Floats, y: Floats, k: int, penalties: Floats | None = None) -> Neighbours:
    return rounded.search(x, y, k, 0, (None, penalties), symmetric=True, threads=1)[0]


def _spread(vectors: Floats, count: int) -> Floats:
    return vectors[np.linspace(0, len(vectors) - 1, min(count, len(vectors))).astype(int)]


def _centres(keys: Floats, count: int) -> Floats:
    """Spherical k-means on an even sample. Nothing is random, so every worker gets the same."""
    sample = _spread(keys, count * _TRAINING_WORDS)
    centres, ones = _spread(sample, count), np.ones(len(sample), np.float32)
    for _ in range(_TRAINING_ROUNDS):
        members = _nearest(sample, centres, 1).rows[:, 0], np.arange(len(sample))
        centres = unit(csr_array((ones, members), (len(centres), len(sample))) @ sample)
    return centres


def _homes(keys: Floats, centres: Floats, between: Floats) -> Ints:
    """Each word's nearest cell, and the one nearest to what that leaves unexplained.

    The second nearest would mostly fail the same queries as the first. `between` holds the
    cosines of all centres.
    """
    rows, cosines = _nearest(keys, centres, _SECOND_HOMES)
    rest = cosines - cosines[:, :1] * between[rows[:, :1], rows]
    rest[:, 0] = -np.inf
    return np.column_stack([rows[:, 0], rows[np.arange(len(rows)), rest.argmax(axis=1)]])


def _by_cell(cells: Ints, count: int) -> tuple[Ints, Ints]:
    """From each word's cells, the words of all cells in a row, and where each cell begins."""
    starts = np.arange(len(cells) + 1) * cells.shape[1]
    table = csr_array((np.ones(cells.size, bool), cells.ravel(), starts), (len(cells), count))
    turned = table.tocsc()
    return turned.indices.astype(np.int32), turned.indptr.astype(np.int32)


class _Keys(NamedTuple):
    """The words of all cells in a row, as `score_tile` reads them."""

    packed: np.ndarray
    offsets: Ints
    terms: Floats
    rows: Ints  # in their table
    bounds: Ints  # of the cells


class _Queries(NamedTuple):
    """Some queries with their lists, and room for a strip of those that ask one cell."""

    codes: np.ndarray
    scales: Floats
    rows: Ints
    best: Floats
    strip_codes: np.ndarray
    strip_terms: Floats

    @classmethod
    def of(cls, x: Floats, k: int) -> "_Queries":
        coded = rounded.round_table(x, QUERY_LEVELS, 1, None)
        codes, (rows, best) = tile.unsigned(coded.codes), best_lists.empty(len(x), k)
        strip_codes = np.zeros((STRIP, codes.shape[1]), np.int8)
        return cls(
            codes, coded.terms[SCALE], rows, best, strip_codes, np.zeros((3, STRIP), np.float32)
        )


class Index:
    """The unit vectors `keys`, laid out cell by cell for the search."""

    def __init__(self, keys: Floats, cells: Cells) -> None:
        self.keys, self.cells = keys, cells
        members, starts = _by_cell(cells.homes, len(cells.centres))
        sizes = np.diff(starts)
        self._bounds = np.r_[0, np.cumsum(-(-sizes // COLUMNS) * COLUMNS)].astype(np.int32)
        self._rows = np.full(self._bounds[-1], -1, np.int32)  # -1 pads a cell to whole tiles
        self._rows[np.arange(len(members)) + np.repeat(self._bounds[:-1] - starts[:-1], sizes)] = (
            members
        )
        coded = rounded.round_table(keys, QUERY_LEVELS, 1, None)
        self._scales = coded.terms[SCALE, self._rows]
        self._packed, self._offsets = tile.pack(coded.codes[self._rows], coded.halves[self._rows])

    def search(self, x: Floats, k: int, penalties: Penalties, visits: int) -> Neighbours:
        """The k best keys in each query's `visits` nearest cells. Other queries do not matter."""
        if visits >= len(self.cells.centres) / 2:  # as each word is in two, that saves nothing
            return rounded.search(x, self.keys, k, 0, penalties, symmetric=True, threads=1)[0]
        found = Neighbours.empty(len(x), k := min(k, len(self.keys)))
        terms = np.zeros((3, len(self._rows)), np.float32)
        terms[SCALE], terms[FLOOR] = self._scales, np.inf
        if penalties[1] is not None:
            terms[PENALTY] = penalties[1][self._rows]
        terms[PENALTY, self._rows < 0] = np.inf
        keys = _Keys(self._packed, self._offsets, terms, self._rows, self._bounds)
        for part in blocks(len(x), _AT_ONCE):
            visited = _nearest(x[part], self.cells.centres, visits).rows
            queries = _Queries.of(x[part], k)
            for some in np.hsplit(visited, [_FIRST_VISITS]):
                askers, asker_bounds = _by_cell(some, len(self.cells.centres))
                _scan_cells(queries, askers, asker_bounds, keys, k, Strip.empty())
            found.rows[part], found.scores[part] = queries.rows[:, :k], queries.best[:, :k]
        if len(short := np.flatnonzero(found.scores[:, -1] == -np.inf)):  # k outgrew their cells
            found.rows[short], found.scores[short] = _nearest(x[short], self.keys, k, penalties[1])
        if penalties[0] is not None:
            found.scores[:] -= penalties[0][:, None]
        return found


@loop_kernel()
def _scan_cells(
    of_queries: _Queries, askers: Ints, asker_bounds: Ints, of_keys: _Keys, k: int, strip: Strip
) -> None:
    """Score each cell's words for the queries that ask it, and enter the best into their lists."""
    queries, scales, rows, best, block, terms = of_queries
    keys, offsets, key_terms, key_rows, bounds = of_keys
    scores, marks, _, places = strip
    width = np.uint64(COLUMNS)
    for cell in range(len(bounds) - 1):
        for start in range(asker_bounds[cell], asker_bounds[cell + 1], STRIP):
            count = min(STRIP, asker_bounds[cell + 1] - start)
            for at in range(count):
                soon = askers[min(start + at + _ASKERS_AHEAD, len(askers) - 1)]
                prefetch(queries, soon)  # type: ignore[call-arg]
                prefetch(rows, soon)  # type: ignore[call-arg]
                prefetch(best, soon)  # type: ignore[call-arg]
                word = np.uint64(askers[start + at])
                for byte in range(queries.shape[1]):
                    block[at, byte] = queries[word, byte]
                terms[SCALE, at], terms[FLOOR, at] = scales[word], best[word, k - 1]
            for at in range(count, min(count + ROWS, STRIP)):
                terms[FLOOR, at] = np.inf
            for column in range(np.int64(bounds[cell]), np.int64(bounds[cell + 1]), COLUMNS):
                for row in range(0, count, ROWS):
                    score_tile(  # type: ignore[call-arg]  # numba supplies the first argument
                        block, row, keys, offsets, column, terms, key_terms, scores, (marks,), row
                    )
                for found in range(list_places(marks, count, places)):
                    place = places[found]
                    asker, score = place // width, scores[place]
                    word = np.uint64(askers[np.uint64(start) + asker])
                    key = key_rows[np.uint64(column) + place % width]
                    # It may have come from its other cell.
                    if not best_lists.holds(rows, best, word, key, score):  # type: ignore[call-arg]
                        best_lists.insert(rows, best, word, key, score)  # type: ignore[call-arg]
                        terms[FLOOR, asker] = best[word, k - 1]
