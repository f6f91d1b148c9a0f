"""A user's retrieval and evidence: they give the order, and cannot raise a confidence."""

import numpy as np
import pytest

from distbli.align import starts
from distbli.align.finish import finish
from distbli.align.settings import Finishing
from distbli.core.arrays import Pairs
from distbli.core.errors import ConfigError
from distbli.core.language import Language
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space
from distbli.rank.translator import Translator


def cosines(source, target, sign=1, digits=9):
    return lambda words: np.round(sign * words.vectors @ target.vectors.T, digits)


def favours(source, target, favourites, lam):
    rows = [target.words.index(word) for word in favourites]
    return lambda words, candidates: lam * (candidates == np.array(rows)[words.rows, None])


def faulty(source, target, fault):
    return {
        "shape": lambda words, rows: np.zeros(len(words.words)),
        "ragged": lambda words, rows: [[0], [0, 0]],
        "nan": lambda words, rows: np.full(rows.shape, np.nan),
        "writes": lambda words, rows: target.vectors.fill(0),
    }.get(fault)


@pytest.fixture(scope="module")
def ranked(narrow_sample):
    source, target = (Language.of(*narrow_sample(name, 600)) for name in ("es", "pt"))
    start = starts.from_stage("identical", source, target)
    found = finish(source, target, start, Pairs.of([], []), Finishing(rounds=(600,)), 1.0)

    def rank(k=5, **settings):
        space = Space.of(source, target, found, Retrieval(**settings))
        return Translator(map=MapSource(space, "exact")).translate(source.words, k)

    return rank


@pytest.mark.parametrize("spelling", [False, True])
def test_a_retrieval_ranks_as_the_built_in_one_that_it_copies(ranked, spelling):
    own = ranked(20, retrieve=f"{__name__}:cosines", spelling=spelling)
    built_in = ranked(20, retrieve="cosine", spelling=spelling)
    assert (own.targets == built_in.targets).mean() > 0.999
    usual = ranked(spelling=spelling)
    same = own.targets[:, 0] == usual.targets[:, 0]
    assert 0.5 < same.mean() < 1
    np.testing.assert_allclose(own.confidence[same, 0], usual.confidence[same, 0], atol=1e-4)


def test_a_bad_retrieval_does_not_look_sure(ranked):
    worst = ranked(retrieve=f"{__name__}:cosines", params={"sign": -1})
    assert worst.confidence.max() < 0.05 < 0.5 < ranked().confidence[:, 0].max()


def test_tied_scores_do_not_make_ranks_depend_on_k(ranked):
    coarse = {"retrieve": f"{__name__}:cosines", "params": {"digits": 0}}
    np.testing.assert_array_equal(ranked(3, **coarse).targets, ranked(100, **coarse).targets[:, :3])


@pytest.mark.parametrize("spelling", [False, True])
def test_evidence_moves_a_candidate_with_the_confidence_that_it_had(ranked, spelling):
    usual = ranked(20, spelling=spelling)
    third = usual.targets[:, 2]

    def favoured(lam):
        params = {"favourites": third.tolist(), "lam": lam}
        return ranked(20, evidence=(f"{__name__}:favours",), params=params, spelling=spelling)

    np.testing.assert_equal(vars(favoured(0)), vars(usual))
    moved = favoured(9)
    np.testing.assert_array_equal(moved.targets[:, 0], third)
    np.testing.assert_array_equal(moved.targets[:, 1:3], usual.targets[:, :2])
    np.testing.assert_allclose(moved.scores[:, 0], usual.scores[:, 2] + 9, atol=1e-5)
    # The usual third rank's is capped by those above it.
    assert np.isclose(moved.confidence[:, 0], usual.confidence[:, 2]).mean() > 0.7
    assert moved.confidence[:, 0].mean() < usual.confidence[:, 0].mean() / 4


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        ("shape", ConfigError, r"each word and candidate, in an array of shape \(600, 15\)"),
        ("ragged", ConfigError, "must give a number"),
        ("nan", ConfigError, "infinite or NaN"),
        ("none", ConfigError, "must return the function"),
        ("writes", ValueError, "read-only"),
    ],
)
def test_what_a_plug_in_gives_is_checked(ranked, fault, error, message):
    with pytest.raises(error, match=message):
        ranked(evidence=(f"{__name__}:faulty",), params={"fault": fault})
