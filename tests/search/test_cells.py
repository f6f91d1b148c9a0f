"""The index against the full search."""

from dataclasses import replace

import numpy as np
import pytest

from distbli.core.arrays import unit
from distbli.search.cells import divide
from distbli.search.neighbours import Indexed, nearest


@pytest.fixture(scope="module")
def split(language):
    vectors = language("fr").top(None)
    x, y = vectors[::4].copy(), np.delete(vectors, np.s_[::4], axis=0)
    return x, Indexed(y, replace(divide(y, x), visits=16))


def visited_keys(x, table):
    cells = nearest(x, table.cells.centres, table.cells.visits, backend="symmetric").forward.rows
    return np.array([np.isin(table.cells.homes, own).any(axis=1) for own in cells])


@pytest.mark.parametrize("k", [1, 8, 20])
def test_it_finds_the_best_of_the_visited_cells_each_once(split, rng, k):
    x, table = split[0][:101], split[1]
    penalties = rng.random(len(x), np.float32) / 9, rng.random(len(table.vectors), np.float32) / 9
    found = nearest(x, table, k, penalties=penalties).forward
    scores = x @ table.vectors.T - penalties[0][:, None] - penalties[1]
    scores[~visited_keys(x, table)] = -np.inf
    assert all(len(set(row)) == k for row in found.rows.tolist())
    np.testing.assert_allclose(found.scores, np.take_along_axis(scores, found.rows, 1), atol=0.015)
    np.testing.assert_allclose(found.scores, -np.sort(-scores)[:, :k], atol=0.015)


def test_the_visits_are_enough_for_nearly_every_nearest_neighbour(split):
    x, y = split[0], split[1].vectors
    cells = divide(y, x)
    assert cells.visits < len(cells.centres) / 2
    found, full = (
        nearest(x, one, 1, backend="symmetric").forward for one in (Indexed(y, cells), y)
    )
    assert np.mean(found.scores == full.scores) > 0.96


def test_vectors_without_clusters_lose_hardly_more(rng):
    x, y = (unit(rng.standard_normal((count, 100), np.float32)) for count in (500, 3000))
    tables = Indexed(y, divide(y, x)), y
    found, full = (nearest(x, one, 1, backend="symmetric").forward for one in tables)
    assert np.mean(found.rows == full.rows) > 0.96


def test_a_words_list_depends_neither_on_other_words_nor_on_its_length(split):
    x, table = split
    together = nearest(x, table, 20).forward
    np.testing.assert_array_equal(
        nearest(x[7::50], table, 5).forward.rows, together.rows[7::50, :5]
    )


def test_a_list_longer_than_the_visited_cells_is_filled(split):
    x, table = split
    rows = nearest(x[:5], table, 2500).forward.rows
    assert [len(set(row)) for row in rows.tolist()] == [2500] * 5


def test_equal_vectors_make_one_large_cell_and_no_trouble(split):
    y = np.repeat(split[0][:3], 700, axis=0)
    found = nearest(y[::700], Indexed(y, divide(y, y)), 10).forward
    assert (found.rows // 700 == np.arange(3)[:, None]).all()
