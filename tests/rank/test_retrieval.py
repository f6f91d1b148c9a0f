"""Whole dictionaries from the 8-bit search, against comparing every word with every other."""

from dataclasses import replace

import numpy as np
import pytest

from distbli.align import starts
from distbli.align.finish import finish
from distbli.align.settings import Finishing
from distbli.core.arrays import Pairs
from distbli.rank import ranker
from distbli.rank.candidates import ranked_both_ways
from distbli.rank.ranker import translate
from distbli.rank.retrieval import Retrieval
from distbli.rank.space import Space


@pytest.fixture(scope="module")
def learned(language):
    source, target = language("es", 900), language("pt", 701)
    for side in (source, target):
        side.vectors[600:640] = side.vectors[100]  # more ties than a shortlist holds
    start = starts.from_stage("identical", source, target)
    return source, target, finish(source, target, start, Pairs.of([], []), Finishing(), 1.0)


@pytest.mark.parametrize("retrieve", ["csls", "cosine", "dot"])
def test_shortlists_lose_only_to_more_ties_than_they_hold(learned, retrieve):
    space = Space.of(*learned, Retrieval(retrieve))
    fast, plain = (
        translate(space, space.top(900), 5),
        translate(space, space.known(range(900)), 5, "exact"),
    )
    vectors = learned[1].vectors  # as tied words may swap
    same = (vectors[fast.rows] == vectors[plain.rows]).all(axis=2)
    assert same.mean() > 0.999
    # Ties that fill a shortlist can keep out a word that beats them by less than the rounding.
    crowded_out = ~same & (vectors[fast.rows] == vectors[100]).all(axis=2)
    loss = np.abs(fast.scores - plain.scores)
    assert loss[~crowded_out].max() < 1e-4
    assert loss.max() < 0.01


@pytest.mark.parametrize(
    "settings", [Retrieval(spelling=True), Retrieval("cosine"), Retrieval("cosine", spelling=True)]
)
def test_both_ways_at_once_give_the_bits_of_each_alone(learned, monkeypatch, settings):
    monkeypatch.setattr(ranker, "BLOCK_WORDS", 350)  # which leaves a last block of one word
    space = Space.of(*learned, settings)
    both = ranked_both_ways(space, 20)
    for found, one in zip((both, both[::-1]), (space, space.reversed()), strict=True):
        together = translate(replace(one), one.top(None), 20, found=found)
        for own, other in zip(together, translate(one, one.top(None), 20), strict=True):
            np.testing.assert_array_equal(own, other)


@pytest.mark.parametrize("settings", [Retrieval(spelling=True), Retrieval("dinu", identity=True)])
def test_a_words_ranks_depend_neither_on_k_nor_on_the_other_words(learned, settings):
    space, rows = Space.of(*learned, settings), np.arange(5, 900, 7)
    whole, deep = translate(space, space.top(None), 10), translate(space, space.known(rows), 100)
    vectors = learned[1].vectors  # as tied words may swap
    np.testing.assert_array_equal(vectors[deep.rows[:, :10]], vectors[whole.rows[rows]])
    untied = ~(vectors[deep.rows[:, :20]] == vectors[100]).all(axis=2).any(axis=1)
    sure = deep.confidence[untied, :10], whole.confidence[rows[untied]]
    np.testing.assert_allclose(*sure, atol=1e-5)
    assert all(len(set(ranks)) == 100 for ranks in deep.rows.tolist())
