"""From dictionaries to concepts."""

from contextvars import ContextVar

import numpy as np
import pyarrow as pa
import pytest

from distbli.core.errors import StoreError
from distbli.lexicon import concepts, growing
from distbli.lexicon.concepts import find_concepts
from distbli.lexicon.links import Links, Words, both_ways, is_term, strays, without_copied
from distbli.lexicon.support import support
from distbli.pipeline import lexicon_shards
from distbli.pipeline.lexicon import concept_columns, sources_of_lexicon
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import read_results
from distbli.store.schemas import LEXICON_SCHEMA


def links(*rows):
    """From (source, target, confidence), or with a confidence for each direction."""
    table = np.reshape([(*row, row[2])[:4] for row in rows], (-1, 4)).T
    return Links(*table[:2].astype(np.int32), *table[2:].astype(np.float32))


def lexicon_of(*rows):
    """Concepts as {word: support}, from links between words such as "en bank".

    Two languages are compared if any link joins them.
    """
    names = sorted({name for row in rows for name in row[:2]})
    language = np.unique([name[:2] for name in names], return_inverse=True)[1].astype(np.int32)
    spelling = np.unique([name[3:] for name in names], return_inverse=True)[1]
    found = links(*((names.index(a), names.index(b), *weights) for a, b, *weights in rows))
    compared = np.zeros((language.max() + 1,) * 2, bool)
    compared[language[found.source], language[found.target]] = True
    compared |= compared.T
    members = find_concepts(found, language, compared)
    supports = support(members, Words(language, np.arange(len(names)), spelling), compared)
    groups = {}
    for concept, word, chance in zip(members.concept, members.word, supports, strict=True):
        groups.setdefault(concept, {})[names[word][3:]] = chance
    return list(groups.values())


def word_sets(lexicon):
    return sorted(" ".join(sorted(concept)) for concept in lexicon)


def clique(words, weight):
    words = words.split(", ")
    return [(a, b, weight) for at, a in enumerate(words) for b in words[at + 1 :]]


def test_a_link_has_the_confidence_of_each_direction():
    both = both_ways(links((0, 5, 0.75), (1, 5, 1)), links((5, 0, 0.25), (6, 1, 0.5)))
    assert np.transpose(both).tolist() == [[0, 5, 0.75, 0.25], [1, 5, 1, 0], [1, 6, 0, 0.5]]
    assert not len(both_ways(links(), links()).source)


def test_weak_links_make_no_concept():
    assert word_sets(lexicon_of(("en a", "de x", 0.75), ("en b", "de y", 0.4))) == ["a x"]
    assert lexicon_of(("en b", "de y", 0.4)) == []


def test_a_word_is_in_a_concept_for_each_of_its_senses():
    money, river = "en bank, de geldhaus, fr banque", "en bank, de ufer, fr rive"
    found = lexicon_of(*clique(money, 0.9), *clique(river, 0.7))
    assert word_sets(found) == ["bank banque geldhaus", "bank rive ufer"]


def test_two_words_with_one_translation_are_not_joined_through_it():
    rows = [("en bank", "de sitz", 0.6), ("en bench", "de sitz", 0.9), ("en bank", "de ufer", 0.9)]
    found = lexicon_of(*rows, ("en bank", "fr rive", 0.9), ("en bench", "fr banc", 0.9))
    assert word_sets(found) == ["banc bench sitz", "bank rive sitz ufer"]


def test_the_forms_of_a_word_share_a_concept_behind_the_best():
    rows = [("en house", "fi talo", 0.8, 0.8), ("en house", "fi talossa", 0, 0.99)]
    (house,) = lexicon_of(*rows, ("en house", "fi talon", 0.1, 0.7))
    assert house["talo"] > house["talossa"] > house["talon"] > 0.5


def test_one_more_form_makes_no_second_concept():
    rest = "en good, de gut, es bueno, fr bon"
    form = [("en good", "fi hyvään", 0.9), ("de gut", "fi hyvään", 0.3)]
    found = lexicon_of(*clique(f"{rest}, fi hyvä", 0.95), *form)
    assert word_sets(found) == ["bon bueno good gut hyvä hyvään"]


def test_one_bridge_does_not_merge_two_concepts():
    first, second = clique("aa a, bb b, cc c", 0.95), clique("aa x, bb y, cc z", 0.95)
    found = lexicon_of(*first, *second, ("bb b", "cc z", 0.45))
    assert word_sets(found) == ["a b c", "x y z"]


def test_a_doubtful_word_has_the_doubt_to_itself():
    doubtful = [("aa a", "ee e", 0.6), ("bb b", "ee e", 0.3), ("cc c", "ee e", 0.3)]
    (found,) = lexicon_of(*clique("aa a, bb b, cc c", 0.95), *doubtful)
    assert found.pop("e") < 0.7 < 0.9 < min(found.values())


def test_pairs_without_a_dictionary_count_against_nothing():
    (found,) = lexicon_of(*((f"{name * 2} {name}", "en word", 0.6) for name in "abcdf"))
    assert len(found) == 6 and all(0.55 < chance < 0.75 for chance in found.values())


def test_languages_that_only_spell_a_word_alike_give_it_less_support():
    (copy,) = lexicon_of(*clique("en a, de a, es a, fi a, fr a", 0.75))
    (translation,) = lexicon_of(*clique("en a, de b, es c, fi d, fr e", 0.75))
    assert copy["a"] < min(translation.values()) - 0.02


def test_support_rises_with_the_confidence():
    for words in ("en a, de b", "en a, de b, es c, fi d, fr e"):
        found = [lexicon_of(*clique(words, weight))[0]["b"] for weight in (0.55, 0.7, 0.85, 0.99)]
        assert found == sorted(found) and found[0] < 0.75 and found[-1] > 0.9


def plain_concepts(found, language):
    """What `find_concepts` gives where all languages are compared, with dictionaries and sets."""
    weight = dict(zip(map(frozenset, np.c_[found[:2]].tolist()), found.weight(), strict=True))
    seeds = [link for link in weight if weight[link] >= concepts.MIN_SEED]
    compared = ~np.eye(language.max() + 1, dtype=bool)
    rank = concepts._head_ranks(np.ravel(list(map(list, seeds))), language, compared)[language]

    def strength(word, firsts):
        others = [first for first in firsts[1:] if language[first] != language[word]]
        voters = [firsts[0]] * growing.HEAD_VOTES + others
        weights = [weight.get(frozenset((word, voter)), 0) for voter in voters]
        of_others = weights[growing.HEAD_VOTES :]
        return np.mean(weights) if not of_others or any(of_others) else 0

    grown, accounted, first_together = [], set(), set()
    for seed in sorted(seeds, key=lambda link: (rank[list(link)].min(), -weight[link])):
        firsts = sorted(seed, key=rank.__getitem__)
        head, members = firsts[0], dict.fromkeys(firsts, weight[seed])
        while free := [w for w in range(len(language)) if language[w] not in language[firsts]]:
            best = max(free, key=lambda word: strength(word, firsts))
            if strength(best, firsts) <= growing.MIN_STRENGTH:
                break
            members[best] = strength(best, firsts)
            firsts.append(best)
        for word in set(np.flatnonzero(language != language[head]).tolist()) - set(firsts):
            if strength(word, firsts) > growing.MIN_STRENGTH:
                members[word] = strength(word, firsts)
        inner = {link for link in weight if link <= members.keys()}
        of_firsts = {link for link in inner if link <= set(firsts)}
        of_head = {link for link in of_firsts if head in link}
        if seed not in accounted and len(of_head - first_together) > len(of_head) / 2:
            grown.append(members)
            first_together |= of_firsts
            for link in inner:
                if min(map(members.get, link)) >= growing.ACCOUNTED_SHARE * weight[link]:
                    accounted.add(link)
    return grown


@pytest.mark.parametrize(("threads", "wave"), [(1, 256), (3, 5)])
def test_the_kernel_gives_what_a_plain_version_does(monkeypatch, threads, wave):
    monkeypatch.setattr(concepts, "_WAVE", wave)
    monkeypatch.setattr(concepts, "THREADS", ContextVar("threads", default=threads))
    rng, language = np.random.default_rng(0), np.repeat(np.arange(4, dtype=np.int32), 8)
    pairs = [(a, b) for a in range(32) for b in range(32) if language[a] < language[b]]
    found = links(*((*pair, *rng.uniform(0.05, 1, 2)) for pair in pairs if rng.random() < 0.25))
    members = find_concepts(found, language, ~np.eye(4, dtype=bool))
    expected = plain_concepts(found, language)
    assert members.concept.max() + 1 == len(expected) > 8 and not members.is_first.all()
    for concept, strengths in enumerate(expected):
        rows = members.concept == concept
        grown = dict(zip(members.word[rows].tolist(), members.strength[rows], strict=True))
        assert grown == pytest.approx(strengths, abs=1e-5)


def test_many_languages_get_the_same_concepts_on_any_number_of_threads(monkeypatch):
    rng, languages, words, found = np.random.default_rng(0), 40, 12, []
    for a, b in zip(*np.triu_indices(languages, 1), strict=True):
        for shift, weights in enumerate(
            [rng.uniform(0.5, 1, words), rng.uniform(0.05, 0.6, words)]
        ):
            targets = b * words + np.roll(np.arange(words), shift)
            found.append(np.c_[a * words + np.arange(words), targets, weights])
    language = np.repeat(np.arange(languages, dtype=np.int32), words)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(concepts, "THREADS", ContextVar("threads", default=threads))
        members = find_concepts(links(*np.vstack(found)), language, ~np.eye(languages, dtype=bool))
        results.append(np.c_[members].tolist())
    assert results[0] == results[1]
    firsts = members.word[members.is_first & (members.concept < words)].reshape(words, languages)
    assert sorted(map(set, (firsts % words).tolist()), key=min) == [{at} for at in range(words)]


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
    en_fr = named(("en with", "fr with", 0.9), ("en with", "fr avec", 0.8))
    is_stray = np.isin(np.arange(len(ranks)), [*strays(en_de, words), *strays(en_fr, words)])
    de_fr = named(("de with", "fr with", 0.9), ("de mit", "fr avec", 0.9))
    assert len(without_copied(en_de, words, is_stray).source) == len(en_de.source) - 2
    assert without_copied(de_fr, words, is_stray).source.tolist() == [number["de mit"]]


def test_a_name_that_is_quoted_from_one_language_keeps_its_links_to_the_others():
    ranks = np.array([100, 3000, 3500, 4000], np.int32)  # "portugal" in pt, en, de and fi
    words = Words(np.arange(4), ranks, spelling=np.zeros(4, int))
    is_stray = np.array([False, True, False, True])
    kept = without_copied(links((0, 1, 0.7), (1, 2, 0.9), (1, 3, 0.9)), words, is_stray)
    assert (kept.source.tolist(), kept.target.tolist()) == ([1], [2])


def test_planted_concepts_survive_wrong_links():
    rng, languages, words, found = np.random.default_rng(0), 8, 300, []
    for a, b in zip(*np.triu_indices(languages, 1), strict=True):
        targets, wrong = np.arange(words), rng.choice(words, words // 5, replace=False)
        targets[wrong] = rng.permutation(wrong)
        weights = rng.uniform(0.5, 1, words) - 0.2 * (targets != np.arange(words))
        found.append(np.c_[a * words + np.arange(words), b * words + targets, weights])
    language = np.repeat(np.arange(languages, dtype=np.int32), words)
    members = find_concepts(links(*np.vstack(found)), language, ~np.eye(languages, dtype=bool))
    concept, meaning = members.concept[members.is_first], members.word[members.is_first] % words
    groups = [meaning[concept == number] for number in range(concept.max() + 1)]
    whole = {group[0] for group in groups if len(group) == languages and len(set(group)) == 1}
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
    firsts = {row["language"]: row["word"] for row in rows[::-1] if row["concept"] == concept}
    assert firsts == {"en": "war", "es": "guerra", "fr": "guerre"}
    order = [(row["concept"], row["language"], -row["support"]) for row in rows]
    assert order == sorted(order)
    assert len({(row["concept"], row["language"], row["word"]) for row in rows}) == len(rows)
    assert len({(row["language"], row["word"]) for row in rows}) < len(rows)
    assert all(0 < row["support"] <= 1 and is_term(row["word"]) for row in rows)
    assert concept in sorted({row["concept"] for row in rows})[:500]  # frequent words come first
    with pytest.raises(StoreError, match="no lexicon yet"):
        read_lexicon(folder, config_id, 1)


def test_a_pair_through_a_third_language_is_no_source(sample_run):
    rows = sources_of_lexicon(read_results(RunFolder(sample_run)))
    assert len(rows) > 1
    assert sources_of_lexicon([rows[0] | {"way": "via en"}, *rows[1:]]) == rows[1:]


def test_phrases_that_no_word_list_has_join_concepts_and_keep_their_ids(sample_run, monkeypatch):
    def entries(folder, piece):
        terms = {
            "en": ["layer mask", "house"],
            "fr": ["masque de calque", "maison"],
            "es": ["máscara de capa", "casa"],
        }
        step = -1 if "es" in piece.pair else 1  # so that the pairs number their phrases otherwise
        source, target = ([*terms[name], f"{name} {piece.pair}"][::step] for name in piece[2:])
        confidence = pa.array([0.9, 0.9, 0.1][::step], pa.float32())
        return pa.table({"source": source, "target": target, "confidence": confidence})

    monkeypatch.setattr(lexicon_shards, "_likely_entries", entries)
    folder = RunFolder(sample_run)
    config_id = read_results(folder)[0]["config_id"]
    rows = sources_of_lexicon(row for row in read_results(folder) if row["config_id"] == config_id)
    french = [row for row in rows if "es" not in (row["src"], row["tgt"])]
    before = pa.table(concept_columns(folder, french, LEXICON_SCHEMA.empty_table()))
    after = pa.table(concept_columns(folder, rows, before))
    assert after["word"].to_pylist() == [
        *("house", "casa", "maison"),
        *("layer mask", "máscara de capa", "masque de calque"),
    ]
    assert after["concept"].unique() == before["concept"].unique()
