"""Signs that a list of words does not start with the most frequent."""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

import numpy as np

_HEAD = 200


def is_alphabetical(words: Iterable[str]) -> bool:
    """Whether nearly all of the first 200 words are in alphabetical order."""
    # Only the head: further down, words of equal frequency are often in alphabetical order.
    head = list(islice(words, _HEAD))
    rising = sum(a < b or a.lower() < b.lower() for a, b in pairwise(head))
    return len(head) >= 30 and rising >= 0.9 * (len(head) - 1)


def seems_shuffled(words: Sequence[str]) -> bool:
    """Whether the first words are no shorter than the next, as frequent words would be."""
    if len(words) < 10 * _HEAD:
        return False
    lengths = np.array([len(word) for word in words[: 10 * _HEAD]])
    head, rest = lengths[:_HEAD], lengths[_HEAD:]
    # Labels of one length, such as identifiers, say nothing either way.
    return bool(rest.std() > 0.5 and rest.mean() - head.mean() < 0.2 * rest.std())
