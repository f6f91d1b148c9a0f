"""Concept ids outlast a new language."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli.formats.tables.writers import write_vectors
from distbli.lexicon.numbering import SLOTS, Membership, anchor_ids, lasting_ids

WORDS = 150


def ints(*values):
    return np.array(values, np.int32)


def test_the_anchor_is_the_hubs_word_or_else_the_most_frequent():
    words = ints(0, 0, 1, 1), ints(0, 1, 1, 2), ints(7, 3, 9, 5), ["aa", "bb", "cc"]
    assert (anchor_ids(*words, anchor_language=None) // SLOTS).tolist() == [3, 5]
    assert (anchor_ids(*words, anchor_language=0) // SLOTS).tolist() == [7, 5]


def ids(wanted, now, earlier):
    """Concepts are strings with a letter for each word: a list now, and by id `earlier`."""

    def membership(concepts):
        rows = [(number, ord(word)) for number, words in concepts for word in words]
        return Membership(*np.array(rows, np.int32).reshape(-1, 2).T)

    now, before = membership(enumerate(now)), membership(earlier.items())
    return lasting_ids(ints(*wanted), now, before, used=ints(*earlier)).tolist()


def test_the_larger_part_of_a_split_concept_keeps_its_id():
    assert ids([7, 20], ["ab", "cde"], {7: "abcde"}) == [8, 7]


def test_one_shared_word_passes_an_id_on_only_if_it_is_the_anchor():
    assert ids([7, 20], ["ab", "cd"], {7: "ax", 9: "cy"}) == [7, 20]


def test_new_concepts_take_neither_each_others_id_nor_that_of_one_that_is_gone():
    assert ids([5, 5], ["ab", "cd"], {5: ""}) == [6, 7]


def test_concepts_that_share_words_each_keep_their_id():
    assert ids([7, 7], ["ade", "abcx"], {7: "abc", 8: "ade"}) == [8, 7]
    assert ids([1, 2], ["abcx", "ab"], {7: "ab"}) == [1, 7]


@pytest.fixture
def lexicon_of(without_ray, rng, tmp_path):
    """Runs pairs of noisy copies of one table, in which each language has its own frequencies."""
    meanings, names = rng.standard_normal((WORDS, 16)), ["aa", "bb", "cc", "dd"]
    (tmp_path / "vectors").mkdir(), (tmp_path / "seeds").mkdir()
    for name in names:
        order = rng.permutation(WORDS)
        vectors = meanings[order] + 0.1 * rng.standard_normal(meanings.shape)
        write_vectors(tmp_path / "vectors" / f"{name}.vec", [f"{name}{n}" for n in order], vectors)
        for other in names:
            lines = (f"{name}{at} {other}{at}\n" for at in range(50))
            (tmp_path / "seeds" / f"{name}-{other}.txt").write_text("".join(lines))

    def run(pairs, fresh=False):
        if fresh:
            shutil.rmtree(tmp_path / "out" / "lexicon")
        data = [f"data.{name}={tmp_path / name}" for name in ("vectors", "seeds")]
        without_ray("run", *data, "method=supervised", f"pairs={pairs}", f"out={tmp_path / 'out'}")
        table = pq.read_table(tmp_path / "out" / "lexicon").to_pydict()
        return dict(zip(table["word"], table["concept"], strict=True))

    return run


def share_kept(before, after):
    assert len(after) > len(before) + 0.9 * WORDS > 2.7 * WORDS
    return np.mean([after.get(word) == concept for word, concept in before.items()])


def test_a_folder_keeps_its_ids_where_the_anchors_change(lexicon_of):
    before = lexicon_of("[bb-cc,cc-dd,dd-bb]")
    assert share_kept(before, lexicon_of("[aa-*]")) > 0.95
    assert 0.6 < share_kept(before, lexicon_of("[aa-*]", fresh=True)) < 0.9  # a quarter changes


def test_runs_into_one_language_agree_without_an_earlier_lexicon(lexicon_of):
    before = lexicon_of("[bb-cc]")
    assert share_kept(before, lexicon_of("[*-cc]", fresh=True)) > 0.95
