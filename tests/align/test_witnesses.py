"""Seeds and shared words against a map that geometry has accepted."""

from dataclasses import replace

import numpy as np
import pytest

from distbli import align_vectors
from distbli.align.finish import shared_alignment
from distbli.align.witnesses import contradiction
from distbli.core.arrays import Pairs, unit
from distbli.core.language import Language

WORDS = 600
NO_SEEDS = Pairs.of([], [])
PLACE = np.random.default_rng(1).permutation(WORDS)  # of each source row's translation
RIGHT = Pairs.of(range(200), PLACE[:200])
QUICK = "method.rounds=[1000]", "method.anneal.words=500", "method.anneal.restarts=2"


def spelt(prefix, count=WORDS):
    return [prefix + chr(0x4E00 + row) for row in range(count)]


def slipped(words, row=0, offset=1):
    """From `row` on, each word's vector is `offset` rows below it."""
    return words[:row] + np.roll(words[row:], -offset).tolist()


def reordered(words, seed=0):
    return np.random.default_rng(seed).permutation(words).tolist()


@pytest.fixture(scope="module")
def judged():
    """judged(source words, target words, seeds): what they say of a sound map."""
    rng = np.random.default_rng(0)
    meaning = rng.standard_normal((WORDS, 30), np.float32)
    x, y = (unit(meaning + rng.standard_normal(meaning.shape, np.float32) / 2) for _ in "xy")
    sides = Language.of(spelt("x"), x), Language.of(spelt("y"), y[PLACE.argsort()])
    alignment = shared_alignment(*sides, 1.0)

    def judge(source, target, seeds=NO_SEEDS):
        languages = replace(sides[0], words=source), replace(sides[1], words=target)
        return contradiction(*languages, alignment, seeds, ("xx", "yy"))

    return judge


def with_names(prefix):
    """Every third word is a name that other languages share."""
    return [spelt("name")[row] if row % 3 == 0 else one for row, one in enumerate(spelt(prefix))]


X, Y = with_names("x"), np.array(with_names("y"))[PLACE.argsort()].tolist()


def test_a_slip_is_traced_to_its_side_its_size_and_its_row(judged):
    assert judged(X, Y) is None
    found = judged(slipped(X), Y)
    assert "words of xx are one row off their vectors, as" in found
    assert "a row without a word" in found
    found = judged(X, slipped(Y, offset=-2))
    assert "words of yy are 2 rows off their vectors, as" in found
    assert "a word without a row" in found
    assert "one row off their vectors from about word 303 " in judged(slipped(X, 300), Y, RIGHT)


def test_seeds_alone_show_a_slip(judged):
    seeds = Pairs.of(range(200), (PLACE[:200] - 1) % WORDS)
    assert "words of yy are one row off" in judged(spelt("x"), spelt("y"), seeds)
    assert judged(X, Y, seeds) is None  # the names show that the seeds have slipped instead


def test_words_in_any_other_order_are_caught(judged):
    assert "may not belong to their vectors" in judged(reordered(X), Y)
    wrong = Pairs.of(range(200), reordered(range(200)))
    assert "of 200 seed pairs" in judged(spelt("x"), spelt("y"), wrong)


def test_a_sound_map_is_not_condemned(judged):
    x, y = spelt("x"), spelt("y")
    assert judged(x, y) is None
    assert judged(x, y, Pairs.of(range(200), [*PLACE[:100], *range(100)])) is None
    assert judged(X, Y, Pairs.of(range(200), reordered(range(200)))) is None
    for friends in spelt("s", 200), spelt("long", 40):  # false ones: short, or few
        rest = slice(len(friends), None)
        assert judged(friends + x[rest], reordered(friends) + y[rest]) is None
    friends = spelt("long", 200)
    assert judged(x[:400] + friends, y[:400] + reordered(friends), RIGHT) is None
    labels = [f"word{row}" for row in range(WORDS)]
    assert judged(labels, reordered(labels)) is None


@pytest.mark.parametrize("method", ["auto", "unsupervised", "supervised"])
def test_real_words_off_their_vectors_get_no_confidence(method, narrow_sample, gold, caplog):
    es, pt = narrow_sample("es", 1000), narrow_sample("pt", 1000)
    seeds = gold("es", "pt") if method == "supervised" else None
    off = slipped(pt.words), pt.vectors
    pair = align_vectors(
        off,
        es,
        *QUICK,
        method=method,
        names=("pt", "es"),
        seeds=seeds and [(b, a) for a, b in seeds],
    )
    assert pair.signal > 1.35
    assert not pair.aligned
    assert "the words of pt are one row off their vectors" in caplog.text
    induced = [entry for entry in pair.translate(pt.words, 1) if "seeds" not in entry.origin]
    assert max(entry.confidence for entry in induced) <= 0.05


def test_seeds_that_were_spoiled_on_purpose_are_no_witnesses(narrow_sample, gold):
    es, pt = narrow_sample("es", 1000), narrow_sample("pt", 1000)
    seeds = [(f"_{a}", b) for a, b in gold("es", "pt")]
    apart = [f"_{word}" for word in es.words], es.vectors
    assert align_vectors(apart, pt, *QUICK, "method.seeds.noise=1", seeds=seeds).aligned
