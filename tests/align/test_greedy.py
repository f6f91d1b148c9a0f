"""The paper's method: spectral seeds, greedy iterative mapping and corrected retrieval."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from distbli.align.greedy import GreedyMapping, iterative_mapping
from distbli.align.spectral import distances, spectral_features, spectral_seeds
from distbli.core.arrays import Pairs, unit
from distbli.formats.vectors.vector_files import read_vectors
from distbli.search import dinu


def plain_loss(dx, dy, mapping):
    return np.triu((dx - dy[np.ix_(mapping, mapping)]) ** 2, 1).sum()


def plain_sweep(dx, dy, mapping, order):
    """One word at a time, each to the real target of least loss."""
    for word in order:
        others = np.arange(len(dx)) != word
        costs = ((dx[word, others][:, None] - dy[mapping[others]]) ** 2).sum(axis=0)
        best = costs[:-1].argmin()
        if costs[best] < costs[mapping[word]]:
            mapping[word] = best


@pytest.mark.parametrize(("sources", "targets"), [(300, 280), (33, 70)])
def test_the_blocked_sweep_makes_the_moves_of_a_sequential_one(language, rng, sources, targets):
    x, y = language("fr", sources).vectors, language("es", targets).vectors
    dx, dy = cdist(x, x), cdist(y, y)
    token = np.percentile(dy, 10)
    seeds = Pairs.of(rng.permutation(sources)[:20], rng.permutation(targets)[:20])
    fast = GreedyMapping(dx, dy, seeds, token)
    padded, mapping = np.pad(dy, (0, 1), constant_values=token), fast.mapping.copy()
    losses, moves = [plain_loss(dx, padded, mapping)], 0
    for _ in range(5):
        order = rng.permutation(sources).astype(np.int32)
        moves += fast.sweep(order)
        plain_sweep(dx, padded, mapping, order)
        np.testing.assert_array_equal(fast.mapping, mapping)
        losses.append(fast.loss())
        assert losses[-1] == pytest.approx(plain_loss(dx, padded, mapping))
    assert moves > sources / 2
    assert (np.diff(losses) <= 1e-9).all()


def test_float32_moves_as_float64_does_and_its_loss_never_rises(language, rng):
    dx, dy = (distances(language(name, 400).vectors) for name in ("it", "pt"))
    seeds = Pairs.of(np.arange(100), rng.permutation(400)[:100])
    single = GreedyMapping(dx, dy, seeds, None)
    double = GreedyMapping(dx.astype(float), dy.astype(float), seeds, None)
    losses = [single.loss()]
    for _ in range(6):
        order = rng.permutation(400).astype(np.int32)
        single.sweep(order), double.sweep(order)
        losses.append(single.loss())
    assert (np.diff(losses) <= 0).all()
    assert np.mean(single.mapping == double.mapping) > 0.98


def test_a_shuffled_copy_is_recovered_from_a_few_seeds(language, rng):
    x, shuffle = language("en", 200).vectors, rng.permutation(200)
    seeds = Pairs.of(shuffle[:30], np.arange(30))
    found = iterative_mapping(distances(x), distances(x[shuffle]), seeds, rng, max_sweeps=20)
    assert np.mean(shuffle[found.pairs.target] == found.pairs.source) > 0.95
    assert found.sweeps < 20


def test_shards_of_features_are_the_eigenvalues_of_each_neighbourhood(rng):
    vectors = rng.standard_normal((60, 8), np.float32)
    apart = cdist(vectors, vectors)
    plain = [
        np.linalg.eigvalsh(np.eye(7) - np.exp(-(apart[np.ix_(near, near)] ** 2) / 6))
        for near in np.argsort(apart)[:, :7]
    ]
    shards = [spectral_features(vectors, slice(at, at + 25), 7, 3.0) for at in (0, 25, 50)]
    np.testing.assert_allclose(np.vstack(shards), plain, atol=1e-5)


@pytest.mark.parametrize("k", [10, 20, 30])
def test_seeds_match_the_authors(test_data, k):
    folder = test_data / "paper" / "fr-en-s"
    fr, en = (read_vectors(folder / f"{n}.vec.gz", max_words=2000) for n in ("fr", "en"))
    seeds = spectral_seeds(*(spectral_features(t.vectors, slice(None), k, 10.0) for t in (fr, en)))
    ours = {(fr.words[a], en.words[b]) for a, b in zip(*seeds, strict=True)}
    lines = (folder / f"spectral-seeds-k{k}.txt").read_text("utf-8").splitlines()
    theirs = {tuple(line.split()[:2]) for line in lines}
    assert len(ours & theirs) >= 0.98 * len(theirs)


def test_corrected_retrieval_takes_the_target_that_ranks_the_word_best(rng):
    sources, targets = (unit(rng.standard_normal((n, 12), np.float32)) for n in (100, 150))
    cosines = sources @ targets.T
    ranks = (cosines[None] > cosines[:, None] + 1e-5).sum(axis=1)
    found = dinu.corrected(cosines, dinu.reference_cosines(sources, targets))
    np.testing.assert_allclose(found, cosines / 2 - ranks, atol=1e-5)
    assert (found.argmax(1) != cosines.argmax(1)).any()
