"""Signs that a table's words are not plain words with the most frequent first."""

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


def are_numbered_labels(words: Iterable[str]) -> bool:
    """Whether the words are mere labels such as `w1`, `w2`, whose order says nothing."""
    stems = {word.rstrip("0123456789") for word in words}
    return len(stems) == 1 and stems != {""}


def seems_shuffled(words: Sequence[str]) -> bool:
    """Whether the first words are no shorter than the next, as frequent words would be."""
    if len(words) < 10 * _HEAD:
        return False
    lengths = np.array([len(word) for word in words[: 10 * _HEAD]])
    head, rest = lengths[:_HEAD], lengths[_HEAD:]
    # Labels of one length, such as identifiers, say nothing either way.
    return bool(rest.std() > 0.5 and rest.mean() - head.mean() < 0.2 * rest.std())


def has_label_column(words: Sequence[str]) -> bool:
    """Whether most words come with one of a few labels, as in `the DET`. Phrases vary more."""
    spaced = [word.split(" ") for word in words if " " in word]
    if 2 * len(spaced) <= len(words):
        return False
    firsts, lasts = {parts[0] for parts in spaced}, {parts[-1] for parts in spaced}
    return min(len(firsts), len(lasts)) <= min(len(spaced) // 3, 50)
