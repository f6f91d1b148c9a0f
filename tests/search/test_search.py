"""The 8-bit search against a plain product."""

import hashlib
import inspect

import numpy as np
import pytest

from distbli.core.arrays import Pairs, unit
from distbli.search import best_lists, cells, csls, memory, neighbours, rounded, tile
from distbli.search.csls import Shortlists
from distbli.search.neighbours import nearest

# The manual's figure for vectors of 300 dimensions, as a root mean square. Of thousands of
# cosines, the worst is off by up to six times that.
ROUNDING = 0.002


def units(rng, *shape):
    return unit(rng.standard_normal(shape, np.float32))


def extremes(rng, dimensions):
    even, one_half = np.ones(dimensions), np.arange(dimensions) % 4 < 2
    x = np.vstack([even, one_half, ~one_half, rng.choice([-1, 1], dimensions)])
    return unit(np.vstack([x, -x, units(rng, 3, dimensions)]).astype(np.float32))


def plain_scores(x, y):
    queries, keys = rounded.round_table(x, 63, 1, None), rounded.round_table(y, 127, 1, None)
    sums = queries.codes.astype(int) @ keys.codes.astype(int).T
    return sums.astype(np.float32) * np.outer(queries.terms[0], keys.terms[0])


def assert_best(found, scores, k, rounding=ROUNDING):
    k = min(k, scores.shape[1])
    assert found.rows.shape == (len(scores), k)
    assert all(len(set(row)) == k for row in found.rows.tolist())
    exact = np.take_along_axis(scores, found.rows, 1)
    for error in (found.scores - exact, exact + np.sort(-scores)[:, :k]):
        assert np.sqrt(np.mean(error**2)) < rounding
        assert np.abs(error).max() < 6 * rounding


@pytest.mark.parametrize(
    ("backend", "rounding"), [("rounded", ROUNDING), ("symmetric", ROUNDING), ("exact", 1e-6)]
)
@pytest.mark.parametrize("k", [1, 8, 10, 25])
@pytest.mark.parametrize("shape", [(1, 1, 300), (5, 3, 299), (67, 130, 301), (700, 650, 300)])
def test_both_directions_find_the_best_whatever_the_shape(rng, shape, k, backend, rounding):
    x, y = units(rng, shape[0], shape[2]), units(rng, shape[1], shape[2])
    penalties = rng.random(len(x), np.float32) / 50, rng.random(len(y), np.float32) / 50
    scores = x @ y.T - penalties[0][:, None] - penalties[1]
    forward, backward = nearest(x, y, k, k, penalties, backend)
    assert_best(forward, scores, k, rounding)
    assert_best(backward, scores.T, k, rounding)


@pytest.mark.parametrize("dimensions", [2, 7, 33])
def test_few_dimensions_are_rounded_more_coarsely(rng, dimensions):
    x, y = units(rng, 67, dimensions), units(rng, 130, dimensions)
    assert_best(nearest(x, y, 8).forward, x @ y.T, 8, 2 * ROUNDING)


def test_real_cosines_are_off_by_what_the_manual_says(language):
    x, y = np.split(language("fr").top(4000), 2)
    for backend in ("rounded", "symmetric"):
        assert_best(nearest(x, y, 10, backend=backend).forward, x @ y.T, 10)


def test_compiled_kernels_cannot_outlive_the_code_that_they_inline():
    sources = "".join(map(inspect.getsource, (tile, best_lists, memory)))
    assert hashlib.sha256(sources.encode()).hexdigest()[:12] == rounded.INLINED_DIGEST
    assert cells.INLINED_DIGEST == rounded.INLINED_DIGEST


def test_recall_on_real_vectors(language):
    x, y = language("fr").top(4000)[:1000], language("fr").top(4000)[1000:]
    exact = np.argsort(-x @ y.T)[:, :10]
    found = nearest(x, y, 14).forward.rows
    assert np.mean([np.isin(*both).mean() for both in zip(exact, found, strict=True)]) > 0.999


def test_threads_give_the_same_bits(rng):
    x, y = units(rng, 5000, 20), units(rng, 300, 20)
    x[2500:] = x[:2500]  # ties, which must fall the same way
    alone = nearest(x, y, 4, 4)
    token = neighbours.THREADS.set(2)
    try:
        np.testing.assert_array_equal(nearest(x, y, 4, 4)[1], alone[1])
    finally:
        neighbours.THREADS.reset(token)


@pytest.mark.parametrize("dimensions", [3, 64, 300, 4097, 16_384])
def test_the_largest_products_do_not_overflow(rng, dimensions):
    x = extremes(rng, dimensions)
    found = nearest(x, x, len(x)).forward
    exact = np.take_along_axis(x @ x.T, found.rows, 1)
    np.testing.assert_allclose(found.scores, exact, rtol=dimensions**0.5 / 150, atol=4 * ROUNDING)
    np.testing.assert_array_equal(found.scores, -np.sort(-plain_scores(x, x)))


def test_the_tile_gives_the_bits_of_a_plain_product_of_the_codes(rng):
    x, y = units(rng, 200, 50), units(rng, 190, 50)
    np.testing.assert_array_equal(
        nearest(x, y, 5).forward.scores, -np.sort(-plain_scores(x, y))[:, :5]
    )


def test_shared_read_only_arrays_are_accepted_and_rescored_exactly(rng):
    x, y = units(rng, 30, 9), units(rng, 40, 9)
    x.flags.writeable = y.flags.writeable = False
    rows = nearest(x, y, 3).forward.rows
    exact = np.take_along_axis(x @ y.T, rows, 1)
    np.testing.assert_allclose(neighbours.products(x, y, rows), exact, atol=1e-6)
    assert neighbours.pair_products(x, y, Pairs.of([], [])).shape == (0,)


def test_mutual_pairs_are_those_of_plain_csls(language, rng):
    x = language("es").top(1500)
    y = unit(x[rng.permutation(1500)] + 0.12 * rng.standard_normal(x.shape, np.float32))
    cosines = x @ y.T
    hubness = [np.sort(table)[:, -10:].mean(axis=1) for table in (cosines, cosines.T)]
    scores = 2 * cosines - hubness[0][:, None] - hubness[1]
    plain = {(i, j) for i, j in enumerate(scores.argmax(1)) if scores[:, j].argmax() == i}
    fast = set(zip(*csls.mutual_pairs(csls.first_choices(csls.neighbours(x, y))), strict=True))
    assert len(fast & plain) > 0.99 * len(fast | plain)


def test_kept_shortlists_follow_a_small_change_and_never_serve_other_words(language, rng):
    x, y = np.split(language("fr").top(2000), [900])
    moved = unit(x + 0.003 * rng.standard_normal(x.shape, np.float32))
    kept = Shortlists()
    kept.nearest_both_ways(x, y, 10)
    forward, backward = kept.nearest_both_ways(moved, y, 10)
    assert_best(forward, moved @ y.T, 10)
    assert_best(backward, y @ moved.T, 10)
    assert_best(kept.nearest_both_ways(x[100:], y, 10)[0], x[100:] @ y.T, 10)
    kept.forget()
    assert_best(kept.nearest_both_ways(x[:800], y, 10)[0], x[:800] @ y.T, 10)
