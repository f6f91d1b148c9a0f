"""How each word of a text behaves, which hints at whether it is a term's plain form and edge.

Plain forms open clauses more often than inflected ones, and other words are made by adding to them.
"""

import numpy as np

from distbli.text.chunks import numbering
from distbli.text.index import PUNCTUATION, IndexedText

_AFFIX_LETTERS = 2
_LONGEST_AFFIX, _SHORTEST_BASE = 3, 3


def at_breaks(text: IndexedText) -> tuple[np.ndarray, np.ndarray]:
    """For each word, how often it opens a line or follows punctuation, and how often it closes."""
    marks = np.flatnonzero(text.tokens.flags[:-1] & PUNCTUATION)
    opening = np.r_[text.line_offsets[:-1], marks + 1]
    closing = np.r_[text.line_offsets[1:], marks] - 1
    opens, closes = (
        np.bincount(text.ids.take(places, mode="clip"), minlength=len(text.words))
        for places in (opening, closing)
    )
    return opens, closes


def affix_groups(text: IndexedText) -> tuple[np.ndarray, np.ndarray]:
    """Two numberings of the words: by their first letters, and by their last ones."""
    starts, ends = numbering(), numbering()
    return (
        np.array([starts[word[:_AFFIX_LETTERS]] for word in text.words]),
        np.array([ends[word[-_AFFIX_LETTERS:]] for word in text.words]),
    )


def word_habits(text: IndexedText) -> dict[str, np.ndarray]:
    """Named logarithms, with one value for each word."""
    habits = {}
    starts, ends = affix_groups(text)
    # A frequent word must not speak for all that begin or end as it does.
    say = 1 / np.sqrt(text.counts)
    for name, seen in zip(("opens", "closes"), at_breaks(text), strict=True):
        expected = text.counts * (seen.sum() / len(text.ids))
        habits[name] = np.log((seen + 1) / (expected + 1))
        for affix, groups in (("start", starts), ("ending", ends)):
            ratios = (np.bincount(groups, seen * say) + 2) / (
                np.bincount(groups, expected * say) + 2
            )
            habits[f"{affix}_{name}"] = np.log(ratios)[groups]

    derived, base_counts = np.zeros(len(text.words)), np.zeros(len(text.words))
    for row, word in enumerate(text.words):
        for cut in range(1, min(_LONGEST_AFFIX, len(word) - _SHORTEST_BASE) + 1):
            for base in (text.rows.get(word[cut:]), text.rows.get(word[:-cut])):
                if base is not None:
                    derived[base] += 1
                    base_counts[row] += text.counts[base]
    habits["derived"] = np.log1p(derived)
    habits["has_base"] = np.log1p(base_counts / text.counts)
    return {name: values.astype(np.float32) for name, values in habits.items()}
