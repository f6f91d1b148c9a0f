"""The word aligner, against a plain version and on texts whose links are known."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest

from distbli.core.links import LinkedWords, WordLinks
from distbli.text import parallel
from distbli.text.link_counts import LONGEST, ZONES, TextSide, expected_links, meetings
from distbli.text.segments import covering_lines, distinct_lines, frozen, occurrences
from distbli.text.text_settings import LinkSettings, PairedLsaSettings
from distbli.text.word_links import word_links


def side_of(lines, unlinked):
    ids, offsets = np.concatenate(lines, dtype=np.int32), np.cumsum([0, *map(len, lines)])
    return TextSide(
        *frozen(ids, offsets), np.arange(len(lines)), np.arange(len(unlinked)), unlinked
    )


def pieces(left, right):
    count = -(-max(len(left), len(right)) // LONGEST)
    for at in range(count):
        cut = [one[len(one) * at // count : len(one) * (at + 1) // count] for one in (left, right)]
        yield from [cut] * all(map(len, cut))


def plain_links(lines, unlinked, forward, back, prior):
    counts, by_zones = np.zeros(forward.shape), np.zeros((2, ZONES, ZONES))
    for left, right in (piece for pair in zip(*lines, strict=True) for piece in pieces(*pair)):
        cells = np.ix_(left, right)
        places = ((np.arange(len(one)) + 0.5) * ZONES // len(one) for one in (left, right))
        zones = np.ix_(*(one.astype(int) for one in places))
        there, here = prior[zones] * forward[cells], prior[zones] * back[cells]
        there /= there.sum(0) + prior[zones].sum(0) * unlinked[1][right]
        here /= (here.sum(1) + prior[zones].sum(1) * unlinked[0][left])[:, None]
        np.add.at(counts, cells, there * here)
        np.add.at(by_zones[0], zones, there * here)
        np.add.at(by_zones[1], zones, 1)
    return counts, by_zones


def test_the_kernel_gives_what_the_formulas_do():
    rng = np.random.default_rng(0)
    lengths = [*rng.integers(1, 12, (60, 2)), (450, 300), (1, 500)]
    lines = [[rng.integers(30, size=pair[at]) for pair in lengths] for at in (0, 1)]
    unlinked, prior = rng.random((2, 30), np.float32) / 10, rng.random((ZONES, ZONES))
    known = rng.random((30, 30)) < 0.3
    forward, back = rng.random((2, 30, 30), np.float32) * known
    rows, columns = np.nonzero(known)
    chances = np.column_stack([forward[known], back[known]])
    found = expected_links(*map(side_of, lines, unlinked), rows << 32 | columns, chances, prior)
    counts, by_zones = plain_links(lines, unlinked, forward, back, prior)
    np.testing.assert_allclose(found[0], counts[known], atol=1e-3)
    np.testing.assert_allclose(found[1], by_zones, atol=1e-3)


def test_no_word_pair_is_lost_as_the_table_grows():
    lines = np.random.default_rng(0).integers(1500, size=(2, 700, 30))
    keys, counts = meetings(*(side_of(list(one), np.ones(1500, np.float32)) for one in lines))
    met, times = np.unique(lines[0][:, :, None] << 32 | lines[1][:, None], return_counts=True)
    assert len(met) > 2**18 and np.array_equal(np.sort(keys), met)
    np.testing.assert_allclose(counts[np.argsort(keys)], times / 30)


def first_links(encode, source, target, **settings):
    corpora = encode("x", source), encode("y", target)
    words = corpora[0].words, corpora[1].words
    links = word_links(corpora, distinct_lines(*corpora), words, LinkSettings(**settings))
    best = links.best(np.arange(len(words[0])), 1)[:, 0]
    return {word: words[1][row] for word, row in zip(words[0], best, strict=True) if row >= 0}


@pytest.mark.parametrize("order", [1, -1])
def test_the_word_order_is_learned_and_parts_words_that_always_meet(encode, parallel_lines, order):
    source = [*parallel_lines[0][:500], *(f"new {line} york" for line in parallel_lines[0][:3])]
    target = [*parallel_lines[1][:500], *(f"neu {line} jork" for line in parallel_lines[1][:3])]
    found = first_links(encode, source, [" ".join(line.split()[::order]) for line in target])
    assert (found.pop("new"), found.pop("york")) == ("neu", "jork")
    assert len(found) == 120 and all(word[1:] == found[word][1:] for word in found)


def test_a_rare_form_leans_on_its_stem(encode, parallel_lines):
    source, target = (list(side[:500]) for side in parallel_lines)
    source += [f"{line} maison" for line in source[:9]] + ["maisons bleues"]
    target += [f"{line} house" for line in target[:9]] + ["blue houses"]
    assert first_links(encode, source, target)["maisons"] == "houses"
    assert first_links(encode, source, target, stem_letters=0)["maisons"] == "blue"


def test_a_repeated_pair_of_lines_counts_once(encode):
    corpora = encode("x", ["a b", "a b", "b a", "a b", ""]), encode("y", list("ccdec"))
    lines = distinct_lines(*corpora)
    assert sorted(lines[0]) == [0, 2, 3] and list(occurrences(corpora[1], lines[1])) == [1, 1, 1]


def test_the_lines_for_lsa_are_few_and_show_every_word(encode, parallel_lines):
    corpora = encode("x", parallel_lines[0]), encode("y", parallel_lines[1])
    kept = covering_lines(corpora, distinct_lines(*corpora), [120, 120], each=3, at_least=0)
    assert len(kept[0]) < 400 and np.array_equal(*kept)
    for side in parallel_lines:
        seen = Counter(word for at in kept[0] for word in side[at].split())
        assert len(seen) == 120 and min(seen.values()) >= 3


def test_memory_does_not_follow_the_tokens(encode, monkeypatch):
    monkeypatch.setattr(parallel, "LSA_LINES", 300)
    peaks = []
    for count in (500, 500, 5000):  # the first loads the kernels
        lines = np.random.default_rng(0).integers(100, size=(count, 30)).tolist()
        text = [" ".join(map(str, line)) for line in lines]
        corpora = [encode(name, text, fold_digits=False) for name in "xy"]
        tracemalloc.start()
        parallel.linked_space(*corpora, PairedLsaSettings(20), 0, None, LinkSettings(rounds=1))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 4500 * 60  # under a byte for each further token


@pytest.mark.parametrize("pairs", [0, 3])
def test_links_are_looked_up_from_either_side(pairs):
    sides = (LinkedWords(np.int32(rows[:pairs]), *[None] * 3) for rows in ([2, 0, 2], [0, 1, 1]))
    links = WordLinks(*sides, counts := np.float32([1, 5, 3][:pairs]), counts)
    table = np.array([[0, 5], [0, 0], [1, 3]]) * bool(pairs)
    best = np.array([[1, -1], [-1, -1], [1, 0]]) if pairs else np.full((3, 2), -1)
    assert np.array_equal(links.best(np.arange(3), 2), best)
    assert np.array_equal(links.look_up(counts, np.arange(3)[:, None], np.arange(2)), table)
    back = links.reversed().look_up(counts, np.arange(2)[:, None], np.arange(3))
    assert np.array_equal(back, table.T)
