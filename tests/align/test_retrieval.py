"""Whole dictionaries from the 8-bit search, against comparing every word with every other."""

import numpy as np
import pytest

from distbli.align import retrieval, starts
from distbli.align.finish import finish
from distbli.align.retrieval import Translator
from distbli.align.settings import Finishing, Retrieval
from distbli.core.arrays import Pairs


@pytest.fixture(scope="module")
def learned(language):
    source, target = language("es", 900), language("pt", 701)
    for side in (source, target):
        side.vectors[600:640] = side.vectors[100]  # more ties than a shortlist holds
    start = starts.from_stage("identical", source, target)
    return source, target, finish(source, target, start, Pairs.of([], []), Finishing(), 1.0)


@pytest.mark.parametrize("retrieve", ["csls", "cosine", "dot"])
def test_shortlists_lose_only_to_more_ties_than_they_hold(learned, retrieve):
    translator = Translator(*learned, Retrieval(retrieve))
    fast, plain = (
        translator.translate_top(900, 5),
        translator.translate(translator.known(range(900)), 5),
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
    ("settings", "count"),
    [(Retrieval(spelling=True), None), (Retrieval("cosine"), None), (Retrieval("dot"), 800)],
)
def test_both_ways_at_once_give_the_bits_of_each_alone(learned, monkeypatch, settings, count):
    monkeypatch.setattr(retrieval, "_BLOCK_WORDS", 350)  # which leaves a last block of one word
    translator = Translator(*learned, settings)
    both = translator.translate_both_ways(count, 20)
    for together, one in zip(both, (translator, translator.reversed()), strict=True):
        alone = one.translate_top(len(one.source.words[:count]), 20)
        for own, other in zip(together, alone, strict=True):
            np.testing.assert_array_equal(own, other)
