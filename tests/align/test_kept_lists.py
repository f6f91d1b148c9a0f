"""The lists that a quick map keeps, against plain products."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from distbli.align import finish, signal, starts, unshared
from distbli.align.kept_lists import PLACES
from distbli.align.projection import Projection
from distbli.align.settings import Finishing
from distbli.core.arrays import Neighbours, Pairs
from distbli.core.language import Language
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space
from distbli.rank.translator import Translator
from distbli.search.merging import merged

WORDS = 2000


@pytest.fixture(scope="module")
def space(narrow_sample):
    source, target = (Language.of(*narrow_sample(name, WORDS)) for name in ("es", "pt"))
    start = starts.from_stage("identical", source, target)
    settings = Finishing(rounds=(WORDS, WORDS), spelling=True, contrastive=True)
    chance = signal.chance_level(source, target)
    alignment = finish.finish(source, target, start, Pairs.of([], []), settings, chance, quick=True)
    return Space.of(source, target, alignment, Retrieval(spelling=True))


def searching(space):
    """The same map without its lists."""
    source, target = (structs.replace(side.projection, lists=None) for side in sides(space))
    alignment = replace(space.alignment, source=source, target=target)
    return Space.of(space.source.language, space.target.language, alignment, space.settings)


def sides(space):
    return space.source, space.target


def test_merged_lists_are_the_best_of_both_sides_lists(rng):
    scores, penalties = rng.random((60, 90), np.float32), rng.random(90, np.float32)
    near, back = Neighbours.best(scores, 5), Neighbours.best(scores.T, 5)
    is_listed = np.zeros(scores.shape, bool)
    np.put_along_axis(is_listed, near.rows, True, 1)
    np.put_along_axis(is_listed.T, back.rows, True, 1)
    expected = Neighbours.best(np.where(is_listed, scores - penalties, -np.inf), 5).rows
    found = merged(near, back, penalties)
    assert np.array_equal(found.rows, expected)
    assert np.array_equal(found.scores, np.take_along_axis(scores, expected, 1))
    assert not np.array_equal(np.sort(found.rows), np.sort(near.rows))


@pytest.mark.parametrize("is_reversed", [False, True])
def test_the_lists_hold_the_best_by_csls_and_the_namesake(space, is_reversed):
    source, target = sides(space.reversed() if is_reversed else space)
    cosines, lists = source.vectors @ target.vectors.T, source.projection.lists
    scores = 2 * cosines - source.projection.hubness[:, None] - target.projection.hubness
    best = source.projection.best_targets(slice(None), target.projection)
    assert np.mean(best.rows[:, 0] == scores.argmax(axis=1)) > 0.99
    assert np.abs(best.scores - np.take_along_axis(scores, best.rows, 1)).max() < 5e-5
    assert np.diff(best.scores).max() < 1e-4

    words, namesakes = source.language.namesakes_in(target.language)
    asked = np.column_stack([namesakes, best.rows[words, ::-1], cosines[words].argmin(axis=1)])
    kept = lists.cosines(words, asked)
    expected = np.take_along_axis(cosines[words], asked, 1)
    assert len(words) > 100
    assert np.abs(kept - expected)[:, : PLACES + 1].max() < 2e-5
    assert np.isnan(kept[:, -1]).all()


def test_a_dictionary_from_the_lists_is_nearly_that_of_a_search_and_maps_no_word(
    space, monkeypatch
):
    words = space.source.words
    searched = Translator(map=MapSource(searching(space))).translate(words, 10)
    monkeypatch.delattr(Projection, "apply")
    fresh = Space.of(space.source.language, space.target.language, space.alignment, space.settings)
    kept = Translator(map=MapSource(fresh)).translate(words, 10)
    assert np.mean(kept.targets[:, 0] == searched.targets[:, 0]) > 0.98
    assert np.abs(kept.confidence[:, 0] - searched.confidence[:, 0]).mean() < 0.015


def test_the_unshared_words_are_judged_alike_by_the_lists(space):
    languages = space.source.language, space.target.language
    kept = unshared.measure(*languages, space.alignment)
    searched = unshared.measure(*languages, searching(space).alignment)
    assert kept.signal == pytest.approx(searched.signal, rel=0.01)
    assert kept.share == pytest.approx(searched.share, abs=0.01)
