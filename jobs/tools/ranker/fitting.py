"""Fit a `distbli.rank.network.Network` by AdamW, in numpy."""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

_BATCH = 256
_RATE, DECAY = 0.01, 0.05
_BLUR = 0.5  # of a column's spread
_RANGE = (0.0002, 0.9998)

Gradient = Callable[..., np.ndarray]


def listwise(logits: np.ndarray, right: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """The gradient of −log(the right candidates' share of a softmax over the rivals)."""
    top = np.where(rivals, logits, -1e4).max(axis=1, keepdims=True)
    every = np.exp((logits - top).clip(-40, 0)) * rivals
    good = every * right
    return every / every.sum(axis=1, keepdims=True) - good / good.sum(axis=1, keepdims=True)


def logistic(logits: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The gradient of the cross-entropy. The first rank counts as much as the others together."""
    pull = 1 / (1 + np.exp(-logits.clip(-30, 30))) - right
    pull[:, 1:] /= pull.shape[1] - 1
    return pull


def fit_network(
    names: Sequence[str],
    table: np.ndarray,
    gradient: Gradient,
    given: Sequence[np.ndarray],
    hidden: Sequence[int],
    epochs: int,
    blurred: Collection[str] = (),
    decay: float = DECAY,
) -> dict[str, Any]:
    """The JSON of a network for a float32 (words, candidates, columns) table, which it overwrites.

    `gradient(logits, *given)` is that of the loss. The `blurred` columns get noise, so that those
    which describe a whole pair cannot be used to tell the few pairs apart.
    """
    rng = np.random.default_rng(0)
    some = table[:: max(1, len(table) // 20_000)].reshape(-1, len(names)).astype(np.float64)
    low, high = np.quantile(some, _RANGE, axis=0).round(4)
    some = some.clip(low, high)
    mean, spread = some.mean(axis=0), np.maximum(some.std(axis=0), 0.01 * (high - low) + 1e-3)
    spread = np.where((low == 0) & (high == 1), np.maximum(spread, 0.25), spread)  # rare flags
    np.clip(table, np.float32(low), np.float32(high), out=table)
    table -= np.float32(mean)
    table /= np.float32(spread)
    noisy = [at for at, name in enumerate(names) if name in blurred]

    params = []
    for inputs, outputs in pairwise([len(names), *hidden, 1]):
        params.append(rng.standard_normal((inputs, outputs), np.float32) / inputs**0.5)
        params.append(np.zeros(outputs, np.float32))
    first, second = ([np.zeros_like(one) for one in params] for _ in range(2))
    batch = min(_BATCH, len(table))
    orders = (rng.permutation(len(table))[: len(table) // batch * batch] for _ in range(epochs))
    batches = np.concatenate(list(orders)).reshape(-1, batch)
    for step, rows in enumerate(batches, 1):
        inputs = table[rows]
        inputs[..., noisy] += _BLUR * rng.standard_normal((batch, 1, len(noisy)), np.float32)
        slopes = _slopes(params, inputs, gradient, [one[rows] for one in given])
        rate = _RATE * min(step / 50, 1) * (1 - step / len(batches))
        for value, slope, mean_slope, mean_square in zip(
            params, slopes, first, second, strict=True
        ):
            mean_slope += 0.1 * (slope - mean_slope)
            mean_square += 0.01 * (slope * slope + 1e-20 - mean_square)
            size = np.sqrt(mean_square / (1 - 0.99**step)) + 1e-8
            value -= rate * (mean_slope / size + decay * (value.ndim > 1) * value)

    # The first layer takes over the centring and scaling.
    params[0] = params[0] / spread[:, None]
    params[1] = params[1] - mean @ params[0]
    plain = [np.asarray(one.T, np.float64).round(4).tolist() for one in params]
    ranges = dict(zip(names, np.column_stack([low, high]).tolist(), strict=True))
    return {"columns": ranges, "layers": list(zip(plain[::2], plain[1::2], strict=True))}


def _slopes(
    params: list[np.ndarray], inputs: np.ndarray, gradient: Gradient, given: list[np.ndarray]
) -> list[np.ndarray]:
    values = [inputs.reshape(-1, inputs.shape[-1])]
    for at in range(0, len(params), 2):
        out = values[-1] @ params[at]
        out += params[at + 1]
        values.append(np.maximum(out, 0, out=out) if at + 2 < len(params) else out)
    pull = gradient(values.pop().reshape(len(inputs), -1), *given)
    pull = pull.astype(np.float32).reshape(-1, 1) / len(inputs)
    pull[np.abs(pull) < 1e-12] = 0  # subnormal numbers are slow
    slopes: list[np.ndarray] = []
    ones = np.ones(len(pull), np.float32)
    for at in range(len(params) - 2, -1, -2):
        before = values.pop()
        slopes[:0] = before.T @ pull, ones @ pull
        if at:
            pull = pull * params[at].T if pull.shape[1] == 1 else pull @ params[at].T
            pull *= before > 0
    return slopes
