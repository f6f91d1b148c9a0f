"""The verdict rests on the words that two tables do not share."""

import numpy as np
import pytest

from distbli import align_vectors

WORDS = 1200
FAST = "method.rounds=[1200]", "method.anneal.words=300", "method.anneal.restarts=1"


@pytest.fixture(scope="module")
def en(narrow_sample):
    return narrow_sample("en", WORDS)


def turned(vectors):
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((100, 100)))[0]
    return vectors @ rotation


def with_strays(table, en, rows):
    """The table, with the English words of these `rows` in place of two of every five."""
    words, vectors = [f"{word}_" for word in table.words], table.vectors.copy()
    places = [row for row in range(len(words)) if row % 5 < 2]
    for place, row, vector in zip(places, rows, turned(en.vectors[rows]), strict=True):
        words[place], vectors[place] = en.words[row], vector
    return words, vectors


def test_english_strays_cannot_carry_the_verdict(narrow_sample, en, caplog):
    table = with_strays(narrow_sample("it", WORDS), en, np.arange(480))
    pair = align_vectors(table, en, *FAST)
    assert pair.signal > 2
    assert not pair.aligned
    assert "only the words that both tables hold were matched" in caplog.text
    assert max(pair.dictionary(top_k=1)["confidence"].to_pylist()) <= 0.05


def test_strays_do_no_harm_where_the_other_words_match_too(en, rng):
    words = [word if row % 5 < 2 else f"{word}_" for row, word in enumerate(en.words)]
    noise = rng.standard_normal(en.vectors.shape) * en.vectors.std() / 2
    assert align_vectors((words, turned(en.vectors + noise)), en, *FAST).aligned


def test_rare_namesakes_do_not_make_a_language_a_copy(narrow_sample, rng):
    """A large table holds nearly every English word, far down and with a poor vector."""
    es, en = narrow_sample("es", 4000), narrow_sample("en", WORDS)
    rare = sorted(set(en.words) - set(es.words))
    vectors = np.vstack([es.vectors, rng.standard_normal((len(rare), 100)) * es.vectors.std()])
    assert align_vectors(([*es.words, *rare], vectors), en, *FAST).aligned


@pytest.mark.parametrize("kind", ["plain", "turned", "head"])
def test_a_copy_of_a_table_is_not_aligned(en, kind, caplog):
    copies = {
        "plain": en,
        "turned": (en.words, turned(en.vectors)),
        "head": (en.words[:600], en.vectors[:600]),
    }
    assert not align_vectors(copies[kind], en, *FAST).aligned
    assert "they are of one language or one is a copy" in caplog.text
