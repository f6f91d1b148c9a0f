"""Whole dictionaries from the 8-bit search, against comparing every word with every other."""

import numpy as np
import pytest

from distbli.align import starts
from distbli.align.finish import finish
from distbli.align.settings import Finishing
from distbli.core.arrays import Pairs
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources import in_space
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space
from distbli.rank.translator import Translator


@pytest.fixture(scope="module")
def learned(language):
    source, target = language("es", 900), language("pt", 701)
    for side in (source, target):
        side.vectors[600:640] = side.vectors[100]  # more ties than a shortlist holds
    start = starts.from_stage("identical", source, target)
    return source, target, finish(source, target, start, Pairs.of([], []), Finishing(), 1.0)


def translate(source, k, words=None):
    return Translator(map=source).translate(words or source.vocabulary, k)


def vectors_of(ranking, language):
    """Of each target, as tied words may swap."""
    return language.vectors[np.vectorize(language.rows.get)(ranking.targets)]


@pytest.mark.parametrize("retrieve", ["csls", "cosine", "dot"])
def test_shortlists_lose_only_to_more_ties_than_they_hold(learned, retrieve):
    space, target = Space.of(*learned, Retrieval(retrieve)), learned[1]
    fast, plain = translate(MapSource(space), 5), translate(MapSource(space, "exact"), 5)
    same = (vectors_of(fast, target) == vectors_of(plain, target)).all(axis=2)
    assert same.mean() > 0.999
    # Ties that fill a shortlist can keep out a word that beats them by less than the rounding.
    crowded_out = ~same & (vectors_of(fast, target) == target.vectors[100]).all(axis=2)
    loss = np.abs(fast.scores - plain.scores)
    assert loss[~crowded_out].max() < 1e-4
    assert loss.max() < 0.01


@pytest.mark.parametrize(
    "settings", [Retrieval(spelling=True), Retrieval("cosine"), Retrieval("cosine", spelling=True)]
)
def test_both_ways_at_once_give_the_bits_of_each_alone(learned, monkeypatch, settings):
    monkeypatch.setattr(in_space, "BLOCK_WORDS", 350)  # which leaves a last block of one word
    together = MapSource(Space.of(*learned, settings)).searched_in_full(20)
    alone = MapSource(Space.of(*learned, settings))
    assert together.searched
    for first, second in ((together, alone), (together.reversed(), alone.reversed())):
        np.testing.assert_equal(vars(translate(first, 20)), vars(translate(second, 20)))


@pytest.mark.parametrize("settings", [Retrieval(spelling=True), Retrieval("dinu", identity=True)])
def test_a_words_ranks_depend_neither_on_k_nor_on_the_other_words(learned, settings):
    source, rows = MapSource(Space.of(*learned, settings)), np.arange(5, 900, 7)
    whole, deep = translate(source, 10), translate(source, 100, source.vocabulary[5::7])
    vectors = vectors_of(deep, learned[1])
    np.testing.assert_array_equal(vectors[:, :10], vectors_of(whole, learned[1])[rows])
    untied = ~(vectors[:, :20] == learned[1].vectors[100]).all(axis=2).any(axis=1)
    sure = deep.confidence[untied, :10], whole.confidence[rows[untied]]
    np.testing.assert_allclose(*sure, atol=1e-5)
    assert all(len(set(ranks)) == 100 for ranks in deep.targets.tolist())
