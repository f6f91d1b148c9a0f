import numpy as np
import pytest

from distbli.core.arrays import unit_rows
from distbli.core.errors import ConfigError, InputError
from distbli.text import skipgram
from distbli.text.paired import TermVectors
from distbli.text.skipgram import count_steps, sentences, train_step, vocabulary
from distbli.text.text_settings import EmbedSettings

SETTINGS = EmbedSettings(dimensions=16, epochs=2, window=3, subsample=0)


@pytest.fixture(scope="module")
def topics():
    """Lines drawn from one of two sets of words, which share no n-gram."""
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(list(s), 8)) for s in ["abcdefghijklm", "nopqrstuvwxyz"] * 300]


def train_vectors(corpus, settings, seed=0, threads=1):
    training = None
    for _ in range(count_steps(corpus, settings)):
        training = train_step(corpus, settings, seed, threads, training)
    return TermVectors(vocabulary(corpus, settings), training.vectors)


def share_nearest_in_topic(table):
    rows = [at for at, word in enumerate(table.words) if len(word) == 1]
    vectors = unit_rows(table.vectors[rows])
    first_topic = np.array([table.words[at] < "n" for at in rows])
    nearest = (vectors @ vectors.T - 2 * np.eye(len(rows))).argmax(axis=1)
    return np.mean(first_topic == first_topic[nearest])


def test_vectors_learn_from_context_in_frequency_order(encode, topics):
    corpus = encode("xx", [*topics, "rare"])
    table = train_vectors(corpus, SETTINGS)
    assert [*table.words, "rare"] == corpus.words
    assert table.vectors.shape == (26, 16) and table.vectors.dtype == np.float32
    assert share_nearest_in_topic(table) == 1


def test_the_end_of_a_very_long_line_is_trained_on(encode, topics):
    line = "filler " * 10_000 + " ".join(topics[::2] + topics[1::2])
    assert share_nearest_in_topic(train_vectors(encode("xx", [line]), SETTINGS)) == 1


def test_the_seed_fixes_the_vectors(encode, topics):
    corpus = encode("xx", topics)
    first, again, other = (train_vectors(corpus, SETTINGS, seed=s).vectors for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_subwords_can_be_turned_off(encode, topics):
    settings = EmbedSettings(dimensions=16, epochs=2, subsample=0, max_ngram=0)
    assert share_nearest_in_topic(train_vectors(encode("xx", topics), settings)) == 1


def test_several_threads_learn_too(encode, topics):
    assert share_nearest_in_topic(train_vectors(encode("xx", topics), SETTINGS, threads=2)) == 1


def test_steps_read_every_token_once_an_epoch_and_never_join_lines(encode):
    corpus = encode("xx", ["a b c", "", "d e", "f", ""])
    read = [
        " ".join(line) for cut in ((0, 4), (4, 13), (13, 18)) for line in sentences(corpus, *cut)
    ]
    assert read == ["a b c", "d", "e", "f", "a b c", "d e", "f", "a", "b c", "d e", "f"]


def test_a_step_goes_on_from_the_one_before(encode, topics, monkeypatch):
    """The last step sees one topic only, so it is the earlier ones that know the other."""
    monkeypatch.setattr(skipgram, "_STEP_TOKENS", 1)
    monkeypatch.setattr(skipgram, "_STEP_TOKENS_PER_WORD", 80)
    corpus = encode("xx", sorted(topics))
    assert count_steps(corpus, SETTINGS) == 5
    assert share_nearest_in_topic(train_vectors(corpus, SETTINGS)) == 1


def test_a_tiny_text_is_refused(encode):
    with pytest.raises(InputError, match="xx is too small to train on: 1 of its words"):
        train_vectors(encode("xx", ["a a a a a b"]), SETTINGS)


def test_missing_gensim_names_the_extra(monkeypatch):
    monkeypatch.setattr(skipgram, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match=r"distbli\[text\]"):
        skipgram.require_gensim()
