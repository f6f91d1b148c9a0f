"""The compiled edit distance against rapidfuzz."""

import numpy as np

from distbli.core.edit_distance import similarities
from distbli.core.spelling import Spellings, similarity

# An empty word, the longest that is compared whole, a longer one, and some with no ASCII form.
ODD_WORDS = [
    "",
    "ab" * 32,
    "ba" * 50,
    "\ue000\ue001",
    "\ue001\ue000\ue001",
    "1.5",
    "Straße",
    "東京",
]


def test_it_gives_the_bits_of_rapidfuzz(language, rng):
    words = Spellings.of(ODD_WORDS + language("es").words[:500])
    others = Spellings.of(ODD_WORDS + language("pt").words[:500])
    rows = rng.integers(len(others.lengths), size=(len(words.lengths), 20), dtype=np.int32)
    rows[:, : len(ODD_WORDS)] = np.arange(len(ODD_WORDS))
    expected = similarity(words.romanised[:, None], others.romanised[rows])
    assert np.array_equal(similarities(words, others, rows), expected)
    some = np.array([300, 1, 3])
    assert np.array_equal(similarities(words.take(some), others, rows[some]), expected[some])
    assert 0 < expected[3, 4] < 1
