"""From dictionaries to concepts."""

import numpy as np
import pytest

from distbli.core.errors import StoreError
from distbli.lexicon.concepts import find_concepts
from distbli.lexicon.links import Links, Words, agreed, is_term, strays, without_copied
from distbli.lexicon.support import support
from distbli.pipeline import lexicon_shards
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import read_results


def links(*triples):
    source, target, weight = np.reshape(triples, (-1, 3)).T
    return Links(source.astype(np.int32), target.astype(np.int32), weight.astype(np.float32))


def concepts_of(found, language, compared=None, spelling=None):
    """Sets of word numbers, and each word's support. By default all languages are compared."""
    if compared is None:
        compared = ~np.eye(max(language) + 1, dtype=bool)
    numbers = np.arange(len(language), dtype=np.int32)
    words = Words(np.array(language, np.int32), numbers, np.array(spelling or numbers))
    concept = find_concepts(found, words.language, compared)
    groups = {frozenset(np.flatnonzero(concept == one).tolist()) for one in set(concept)}
    return {one for one in groups if len(one) > 1}, support(found, concept, words, compared)


def clique(words, weight):
    return [(a, b, weight) for a in words for b in words if a < b]


def test_a_link_has_the_mean_confidence_of_both_directions():
    both = agreed(links((0, 5, 0.75), (1, 5, 1), (2, 6, 0.0625)), links((5, 0, 0.25), (6, 1, 1)))
    assert np.transpose(both).tolist() == [[0, 5, 0.5], [1, 5, 0.5], [1, 6, 0.5]]
    assert np.transpose(agreed(links((0, 5, 0.75)), None)).tolist() == [[0, 5, 0.75]]
    assert not len(agreed(links(), links()).weight)


@pytest.mark.parametrize("languages", [[0, 0, 1, 1], [0, 0, 1, 1, 2]])
def test_weak_links_make_no_concept(languages):
    assert concepts_of(links((0, 3, 0.75), (1, 2, 0.375)), languages)[0] == {frozenset({0, 3})}
    assert concepts_of(links(), languages)[0] == set()


@pytest.mark.parametrize("languages", [[0, 0, 1, 1], [0, 0, 1, 1, 2]])
def test_a_word_whose_first_choice_is_taken_gets_its_second(languages):
    groups, _ = concepts_of(links((0, 2, 0.9), (1, 2, 0.8), (1, 3, 0.6)), languages)
    assert groups == {frozenset({0, 2}), frozenset({1, 3})}


def test_one_bridge_does_not_merge_two_concepts():
    found = links(*clique(range(3), 0.95), *clique(range(3, 6), 0.95), (2, 3, 0.9))
    assert concepts_of(found, range(6))[0] == {frozenset({0, 1, 2}), frozenset({3, 4, 5})}


def test_a_chain_does_not_become_one_concept():
    groups, _ = concepts_of(links(*((at, at + 1, 0.6) for at in range(7))), range(8))
    assert max(map(len, groups)) == 2


def test_the_word_that_all_agree_on_beats_that_of_the_strongest_link():
    agreed_on = [(at, 4, 0.85) for at in range(3)]
    found = links(*clique(range(3), 0.95), (0, 3, 0.9), (1, 3, 0.6), *agreed_on)
    assert concepts_of(found, [0, 1, 2, 3, 3])[0] == {frozenset({0, 1, 2, 4})}


def test_a_gap_is_filled_where_other_languages_confirm_a_link():
    sure = *clique(range(4), 0.95), (0, 4, 0.6)
    assert concepts_of(links(*sure), range(5))[0] == {frozenset(range(4))}
    groups, supports = concepts_of(links(*sure, (1, 4, 0.3), (2, 4, 0.3)), range(5))
    assert groups == {frozenset(range(5))}
    assert supports[4] < 0.6 < 0.9 < supports[:4].min()  # and the doubt is its own


def test_pairs_without_a_dictionary_count_against_nothing():
    into_first = np.zeros((6, 6), bool)
    into_first[0, 1:] = into_first[1:, 0] = True
    found = links(*((at, 0, 0.6) for at in range(1, 6)))
    groups, supports = concepts_of(found, range(6), into_first)
    assert groups == {frozenset(range(6))}
    assert supports[1:] == pytest.approx(0.6, abs=0.1)


def test_a_copy_has_less_support_than_a_translation():
    found = links((0, 2, 0.9), (1, 3, 0.9))
    _, supports = concepts_of(found, [0, 0, 1, 1], spelling=[0, 1, 0, 3])
    assert supports[0] < supports[1] - 0.02


def test_markup_punctuation_and_numerals_are_no_terms():
    assert not any(map(is_term, ["</s>", "<unk>", "&amp;", "...", "1920", "3.1", "¦", ""]))
    assert all(map(is_term, ["maison", "家", "e-mail", "l'eau", "mp3", "new york", "हिन्दी"]))


def test_strays_lose_their_copies_and_names_keep_them():
    ranks = {"en with": 10, "en up": 50, "en berlin": 300, "en team": 500, "de mit": 10}
    ranks |= {"de with": 4000, "de up": 3000, "de berlin": 9000, "de team": 600, "de elf": 550}
    ranks |= {"fr with": 5000, "fr avec": 10}
    number = {name: at for at, name in enumerate(ranks)}
    spelling = np.unique([name[3:] for name in ranks], return_inverse=True)[1]
    words = Words(np.repeat([0, 1, 2], [4, 6, 2]), np.array([*ranks.values()], np.int32), spelling)

    def named(*triples):
        return links(*((number[a], number[b], weight) for a, b, weight in triples))

    copies = {"with": 0.9, "up": 0.6, "berlin": 0.9, "team": 0.6}
    en_de = named(
        *((f"en {word}", f"de {word}", weight) for word, weight in copies.items()),
        *(("en with", "de mit", 0.8), ("en team", "de elf", 0.4)),
    )
    for way in (en_de, en_de.reversed()):
        assert sorted(strays(way, words)) == [number["de with"], number["de up"]]
    is_stray = np.isin(np.arange(len(ranks)), strays(en_de, words))
    de_fr = named(("de with", "fr with", 0.9), ("de mit", "fr avec", 0.9))
    assert without_copied(de_fr, words, is_stray).source.tolist() == [number["de mit"]]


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
    chosen = [pair[0] for pair in lexicon_shards._best_pairs(rows)]
    assert len(chosen) <= lexicon_shards._PARTNERS * len(names)
    partners = [sum(name in (row["src"], row["tgt"]) for row in chosen) for name in names]
    assert min(partners) == lexicon_shards._PARTNERS


def test_a_real_run_joins_languages_through_a_shared_one(sample_run):
    folder = RunFolder(sample_run)
    config_id = read_results(folder)[0]["config_id"]
    rows = read_lexicon(folder, config_id, 0).to_pylist()
    concept = next(row["concept"] for row in rows if row["word"] == "guerre")
    assert [row["word"] for row in rows if row["concept"] == concept] == ["war", "guerra", "guerre"]
    assert len({(row["language"], row["word"]) for row in rows}) == len(rows)
    assert all(0 < row["support"] <= 1 and is_term(row["word"]) for row in rows)
    assert concept in sorted({row["concept"] for row in rows})[:500]  # frequent words come first
    with pytest.raises(StoreError, match="no lexicon yet"):
        read_lexicon(folder, config_id, 1)
