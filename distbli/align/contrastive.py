"""Contrastive tuning of both maps (after Li et al. 2022), against hard negatives only."""

import numpy as np

from distbli.align.arrays import Floats, Ints, Pairs, lengths, unit
from distbli.align.maps import Maps
from distbli.align.search import nearest_both_ways

STEPS = 8
BATCH = 1024
NEGATIVES = 4
SHARPNESS = 15.0
STEP_SIZE = 2.0
WORDS = 20_000


def tune(x: Floats, y: Floats, maps: Maps, pairs: Pairs, rng: np.random.Generator) -> Maps:
    """Descend the cross-entropy of each word's partner among its nearest rivals, both ways."""
    pairs = pairs.where((pairs.source < WORDS) & (pairs.target < WORDS))
    if not pairs.size:
        return maps
    x, y = unit(x[:WORDS] @ maps.source), unit(y[:WORDS] @ maps.target)
    forward, backward = nearest_both_ways(x, y, NEGATIVES)
    left, right = (np.eye(x.shape[1], dtype=np.float32) for _ in range(2))
    for _ in range(STEPS):
        source, target = pairs.where(rng.permutation(pairs.size)[:BATCH])
        choices = np.column_stack([target, forward.rows[source]])
        ahead = gradients(x[source], y, choices, left, right)
        choices = np.column_stack([source, backward.rows[target]])
        back = gradients(y[target], x, choices, right, left)
        left -= STEP_SIZE * (ahead[0] + back[1]) / 2
        right -= STEP_SIZE * (ahead[1] + back[0]) / 2
    return Maps(maps.source @ left, maps.target @ right)


def gradients(queries: Floats, keys: Floats, choices: Ints, left: Floats, right: Floats) -> Maps:
    """Of the mean −log softmax(SHARPNESS·cos(query·left, key·right)) at each first choice."""
    chosen = keys[choices.ravel()]
    a, b = queries @ left, chosen @ right
    a_lengths, b_lengths = lengths(a), lengths(b)
    a, b = a / a_lengths, (b / b_lengths).reshape(*choices.shape, -1)
    cosines = np.einsum("id,ijd->ij", a, b)
    pull = np.exp(SHARPNESS * cosines)
    pull[:, 1:][choices[:, 1:] == choices[:, :1]] = 0  # the partner is no rival of its own
    pull /= pull.sum(axis=1, keepdims=True)
    pull[:, 0] -= 1
    pull *= SHARPNESS / len(queries)
    along_a = np.einsum("ij,ijd->id", pull, b) - (pull * cosines).sum(axis=1, keepdims=True) * a
    along_b = pull[:, :, None] * (a[:, None] - cosines[:, :, None] * b)
    return Maps(
        queries.T @ (along_a / a_lengths), chosen.T @ (along_b.reshape(len(chosen), -1) / b_lengths)
    )
