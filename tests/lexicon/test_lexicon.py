"""From first choices to concepts."""

import numpy as np
import pytest

from distbli.core.errors import StoreError
from distbli.lexicon.concepts import Links, agreed, find_concepts
from distbli.pipeline import lexicon
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import read_results


def links(*triples):
    source, target, weight = np.reshape(triples, (-1, 3)).T
    return Links(source.astype(np.int32), target.astype(np.int32), weight.astype(np.float32))


def concepts_of(found, language, compared=None):
    """Sets of word numbers, and each word's support. By default all languages are compared."""
    if compared is None:
        compared = ~np.eye(max(language) + 1, dtype=bool)
    concepts = find_concepts(found, np.array(language, np.int32), compared)
    groups = {frozenset(concepts.word[concepts.concept == c].tolist()) for c in concepts.concept}
    return groups, dict(zip(concepts.word.tolist(), concepts.support.tolist(), strict=True))


def test_two_directions_keep_mutual_first_choices():
    both = agreed(links((0, 5, 0.75), (1, 5, 1), (2, 6, 1)), links((5, 0, 0.25), (6, 1, 1)))
    assert np.transpose(both).tolist() == [[0, 5, 0.5]]


def test_one_direction_keeps_the_surest_source_of_each_target():
    one = agreed(links((0, 5, 0.5), (1, 5, 0.75), (2, 6, 0.25)), None)
    assert np.transpose(one).tolist() == [[1, 5, 0.75], [2, 6, 0.25]]


@pytest.mark.parametrize("languages", [[0, 0, 1, 1], [0, 0, 1, 1, 2]])
def test_weak_links_make_no_concept(languages):
    groups, support = concepts_of(links((0, 3, 0.75), (1, 2, 0.125)), languages)
    assert groups == {frozenset({0, 3})}
    assert support == {0: 0.75, 3: 0.75}
    assert concepts_of(links(), languages) == (set(), {})


def test_one_bridge_does_not_merge_two_concepts():
    triangles = [(a + at, b + at, 0.95) for at in (0, 3) for a, b in ((0, 1), (1, 2), (0, 2))]
    groups, _ = concepts_of(links(*triangles, (2, 3, 0.9)), range(6))
    assert groups == {frozenset({0, 1, 2}), frozenset({3, 4, 5})}


def test_a_chain_does_not_become_one_concept():
    groups, _ = concepts_of(links(*((at, at + 1, 0.5) for at in range(7))), range(8))
    assert max(map(len, groups)) == 2


def test_the_stronger_of_two_words_of_a_language_wins():
    groups, support = concepts_of(links((0, 1, 1), (1, 2, 0.75), (0, 3, 0.625)), [0, 1, 2, 2])
    assert groups == {frozenset({0, 1, 2})}
    assert support == {0: 0.5, 1: 0.875, 2: 0.375}


def test_pairs_without_a_dictionary_count_against_nothing():
    into_first = np.zeros((6, 6), bool)
    into_first[0, 1:] = into_first[1:, 0] = True
    groups, support = concepts_of(
        links(*((at, 0, 0.5) for at in range(1, 6))), range(6), into_first
    )
    assert groups == {frozenset(range(6))}
    assert set(support.values()) == {0.5}


def test_planted_concepts_survive_wrong_links():
    rng, languages, words, found = np.random.default_rng(0), 8, 300, []
    for a, b in zip(*np.triu_indices(languages, 1), strict=True):
        targets, wrong = np.arange(words), rng.choice(words, words // 5, replace=False)
        targets[wrong] = rng.permutation(wrong)
        weights = rng.uniform(0.5, 1, words) - 0.2 * (targets != np.arange(words))
        found.append(np.c_[a * words + np.arange(words), b * words + targets, weights])
    groups, _ = concepts_of(links(*np.vstack(found)), np.repeat(range(languages), words))
    assert all(len({word // words for word in group}) == len(group) for group in groups)
    whole = [g for g in groups if len(g) == languages and len({word % words for word in g}) == 1]
    assert len(whole) > 0.85 * words


def test_links_grow_with_the_languages_and_not_the_pairs():
    names = [f"l{at}" for at in range(100)]
    rng = np.random.default_rng(0)
    rows = [{"src": a, "tgt": b, "signal": rng.random()} for a in names for b in names if a < b]
    chosen = [pair[0] for pair in lexicon._best_pairs(rows)]
    assert len(chosen) <= lexicon._PARTNERS * len(names)
    partners = [sum(name in (row["src"], row["tgt"]) for row in chosen) for name in names]
    assert min(partners) == lexicon._PARTNERS


def test_a_real_run_joins_languages_through_a_shared_one(sample_run):
    folder = RunFolder(sample_run)
    config_id = read_results(folder)[0]["config_id"]
    rows = read_lexicon(folder, config_id, 0).to_pylist()
    concept = next(row["concept"] for row in rows if row["word"] == "guerre")
    assert [row["word"] for row in rows if row["concept"] == concept] == ["war", "guerra", "guerre"]
    assert len({(row["language"], row["word"]) for row in rows}) == len(rows)
    assert all(0 < row["support"] <= 1 for row in rows)
    with pytest.raises(StoreError, match="no lexicon yet"):
        read_lexicon(folder, config_id, 1)
