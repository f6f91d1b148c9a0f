"""Maps, annealing, contrastive tuning and spelling, each against its definition."""

import numpy as np
import pytest
from scipy.stats import ortho_group

from distbli.align import anneal, contrastive, maps
from distbli.align.projection import Preparation
from distbli.align.refine import one_deletion_apart
from distbli.align.settings import Finishing
from distbli.core import spelling
from distbli.core.arrays import normalise, unit


def test_procrustes_and_least_squares_recover_their_map(rng):
    x = rng.standard_normal((200, 10), np.float32)
    turn, skew = ortho_group.rvs(10, random_state=0), rng.standard_normal((10, 6))
    np.testing.assert_allclose(maps.procrustes(x, np.float32(x @ turn)).source, turn, atol=1e-4)
    np.testing.assert_allclose(maps.least_squares(x, np.float32(x @ skew)).source, skew, atol=1e-4)


def test_reweighting_undoes_any_linear_distortion(rng):
    x = rng.standard_normal((5000, 10), np.float32)
    y = np.float32(x @ (ortho_group.rvs(10, random_state=0) * np.linspace(1, 3, 10)))
    found = maps.reweighted(x, y)
    assert np.einsum("ij,ij->i", unit(x @ found.source), unit(y @ found.target)).min() > 0.999


@pytest.mark.parametrize("stage", [maps.procrustes, maps.least_squares, maps.reweighted])
def test_maps_stay_finite_with_one_pair_and_unequal_dimensions(rng, stage):
    found = stage(rng.standard_normal((1, 9), np.float32), rng.standard_normal((1, 5), np.float32))
    assert found.source.shape == (9, 5) and found.target.shape == (5, 5)
    assert np.isfinite(found.source).all() and np.isfinite(found.target).all()


def test_the_prior_factors_multiply_to_the_prior():
    left, right = anneal._prior_factors(30, 40, 3.0)
    a, b = np.log(np.arange(30) + 20)[:, None], np.log(np.arange(40) + 20)
    np.testing.assert_allclose(left @ right.T, -3 * (a - b) ** 2 / 2, atol=1e-4)


def test_balancing_is_two_plain_sinkhorn_scalings(rng):
    logits = 4 * rng.standard_normal((70, 90), np.float32)
    plain = np.exp(logits.astype(float))
    for _ in range(2):
        plain /= plain.sum(axis=1, keepdims=True)
        plain /= plain.sum(axis=0)
    rows, columns = anneal._balance(logits)
    np.testing.assert_allclose(rows[:, None] * logits * columns, plain, rtol=1e-3, atol=1e-9)


def test_annealing_finds_a_hidden_rotation(language, rng):
    x = normalise(language("en").top(500))
    y = np.float32(x @ ortho_group.rvs(x.shape[1], random_state=0))
    shuffle = np.argsort(np.arange(500) + 60 * rng.standard_normal(500))
    found = anneal.anneal(x, y[shuffle], anneal.SCHEDULES[0], None, rng)
    assert np.mean(shuffle[(x @ found @ y[shuffle].T).argmax(1)] == np.arange(500)) > 0.9


def test_contrastive_gradients_equal_finite_differences(rng):
    x, y = rng.standard_normal((7, 5)), rng.standard_normal((12, 5))
    targets = np.array([rng.permutation(12)[:4] for _ in x])
    sources, targets = np.r_[0:7, 2], np.vstack([targets, targets[2, ::-1]])  # pairs that recur
    contests = contrastive.Contests.of(sources.repeat(4).reshape(8, 4), targets)
    both = np.eye(5) + 0.1 * rng.standard_normal((2, 5, 5))

    def loss(left, right):
        cosines = np.take_along_axis(unit(x[sources] @ left) @ unit(y @ right).T, targets, 1)
        logits = contrastive.SHARPNESS * cosines
        return np.mean(np.log(np.exp(logits).sum(axis=1)) - logits[:, 0])

    step = 1e-6 * rng.standard_normal(both.shape)
    predicted = 2 * np.vdot(contrastive.gradients(x, y, maps.Maps(*both), contests), step)
    assert loss(*(both + step)) - loss(*(both - step)) == pytest.approx(predicted, rel=1e-4)


def test_spelling_compares_across_scripts():
    own = spelling.romanise(["Москва", "θέατρο", "école", "maison"])
    other = spelling.romanise(["moskva", "theatre", "ecole", "house"])
    assert spelling.similarity(own, other) == pytest.approx([1, 6 / 7, 1, 1 / 6], abs=1e-6)


def test_one_deletion_apart():
    source = np.array(["haus", "nation", "a", "xyz"], object)
    target = np.array(["house", "haus", "natio", "notion", "b", "hau"], object)
    found = one_deletion_apart(source, target)
    assert list(zip(source[found.source], target[found.target], strict=True)) == [
        ("haus", "haus"),
        ("haus", "hau"),
        ("nation", "natio"),
        ("nation", "notion"),
    ]


def test_letter_counts_extend_a_vector_by_an_eighth_each(language):
    fr, en = language("fr", 100), language("en", 100)
    prepared = Preparation.of(fr, en, Finishing(letters=True))
    extended = prepared.apply(["elle"], fr.vectors[:1])[0]
    counts = 8 * extended[300:] / np.linalg.norm(extended[:300])
    assert np.linalg.norm(extended) == pytest.approx(1)
    assert counts == pytest.approx([{"e": 2, "l": 2}.get(c, 0) for c in prepared.alphabet], 1e-4)
