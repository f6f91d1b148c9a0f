"""Scores on a dictionary small enough to work out by hand."""

import numpy as np
import pytest

from distbli.align.finish import project
from distbli.align.maps import Maps
from distbli.align.projection import Alignment, Preparation
from distbli.core.language import Language
from distbli.evaluation.scores import split_by_source, summarise
from distbli.pipeline.score import predictions as predict
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space
from distbli.rank.translator import Translator


def test_every_measure():
    # On an arc, so that a word's k-th translation is its k-th nearest row.
    angles = np.float32([0.0, 0.1, 0.3, 0.7, 1.5])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    source = Language.of(["taxi", "un", "deux", "trois", "quatre"], vectors)
    target = Language.of(["taxi", "one", "two", "three", "four"], vectors)
    as_given, same = Preparation("none", source.centre), np.eye(2, dtype=np.float32)
    sides = project(vectors, vectors, (as_given, as_given), Maps(same, same))
    space = Space.of(source, target, Alignment(*sides, 2, 1), Retrieval("cosine"))
    gold = [("taxi", "taxi"), ("un", "four"), ("un", "one"), ("deux", "one"), ("trois", "taxi")]
    gold += [("quatre", "no vector"), ("no vector", "one"), ("un", "one")]

    predictions = predict(Translator(map=MapSource(space)), gold)
    scores = summarise(predictions, seed_words={"un"})

    assert [one.rank for one in predictions] == [1, 1, 2, 4, None, None]
    assert [one.frequency_rank for one in predictions] == [1, 2, 3, 4, 5, None]
    assert (scores.n_test, scores.p_at_1, scores.p_at_5) == (4, 0.5, 1)
    assert (scores.coverage, scores.p_at_1_all) == (4 / 6, 2 / 6)
    assert scores.mrr == pytest.approx((1 + 1 + 1 / 2 + 1 / 4) / 4)
    assert (scores.p_at_1_different, scores.copy_baseline) == (1 / 3, 1 / 4)
    assert scores.seed_overlap == 1 / 4


def test_a_split_keeps_source_words_apart_whatever_their_order():
    pairs = [(f"s{word}", f"t{sense}") for word in range(40) for sense in range(3)]
    training, test = split_by_source(pairs, 0.25, 0)
    assert (len(training), len(test)) == (90, 30)
    assert not {word for word, _ in training} & {word for word, _ in test}
    assert sorted(split_by_source(pairs[::-1], 0.25, 0)[1]) == sorted(test)
    assert split_by_source(pairs, 0.25, 1)[1] != test
