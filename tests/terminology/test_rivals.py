"""Forms, rivals and breaches in a small memory of a program, in Finnish."""

import random

import pytest

from distbli.glossary.rules import Ruling
from distbli.glossary.sheet_cells import changed_parts
from distbli.lookup.choices import Choice
from distbli.terminology import keyness
from distbli.terminology.breaches import LACKS_APPROVED, USES_REJECTED, Rule, find_breaches
from distbli.terminology.concordance import Concordance
from distbli.terminology.finding import find_terms
from distbli.terminology.inflection import Affixes
from distbli.terminology.usage import usages
from distbli.text.aligner import link_texts
from distbli.text.bitext import Bitext
from distbli.text.index import index_text
from distbli.text.text_settings import LinkSettings

NOUNS = {"layer": "taso", "image": "kuva", "brush": "suti", "curve": "käyrä", "color": "väri"}
VERBS = {"delete": "poista", "copy": "kopioi", "show": "näytä", "hide": "piilota", "move": "siirrä"}
PROPERTIES = {"name": "nimi", "width": "leveys", "height": "korkeus", "opacity": "peitto"}


def linked(pairs, languages=("en", "fi")):
    sides = zip(languages, zip(*pairs, strict=True), strict=True)
    source, target = (index_text(name, [("ui", iter(lines))]) for name, lines in sides)
    return Concordance(Bitext(source, target, link_texts(source, target, [], LinkSettings())))


@pytest.fixture(scope="module")
def messages():
    pairs = []
    for verb, verbi in VERBS.items():
        for noun, nomini in NOUNS.items():
            pairs.append((f"{verb} {noun}", f"{verbi} {nomini}"))
            pairs.append((f"{verb} {noun}s", f"{verbi} {nomini}t"))
            pairs.append((f"{verb} onto {noun}", f"{verbi} {nomini}lle"))
            for name, nimi in PROPERTIES.items():
                nimi = "peittokyky" if (name, verb) == ("opacity", "show") else nimi
                pairs.append((f"{verb} {noun} {name}", f"{verbi} {nomini}n {nimi}"))
        pairs.append((f"{verb} layer mask", f"{verbi} tasomaski"))
    pairs += [("lock layers", "lukitse kerrokset"), ("lock image", "lukitse kuva")]
    random.Random(0).shuffle(pairs)
    return pairs


@pytest.fixture(scope="module")
def program(messages):
    return linked(messages)


def test_forms_are_pooled_under_the_plainest_and_other_words_are_rivals(program):
    layer, opacity, absent = usages(program, ["Layer", "opacity", "zebra"])
    assert layer.variants == [("taso", 30)] and len(layer.occurrences) == 35
    assert opacity.variants == [("peitto", 20), ("peittokyky", 5)]
    assert (absent.variants, list(absent.examples("seepra"))) == ([], [])


def test_an_example_has_the_translation_that_was_asked_for(program):
    (opacity,) = usages(program, ["opacity"])
    assert {example.target.term for example in opacity.examples("Peittokyky")} == {"peittokyky"}
    assert str(next(opacity.examples("peitto"))).endswith("[[peitto]]")
    assert list(opacity.examples("läpinäkyvyys")) == []


def breaches(program, rules):
    return [(b.problem, b.example.target.term) for b in find_breaches(program, rules)]


def test_inflections_and_compounds_keep_to_a_glossary(program):
    rule = Rule(approved=["taso"], rejected=["kerros"])
    assert [problem for problem, _ in breaches(program, {"layer": rule})] == [LACKS_APPROVED]
    rule = Rule(approved=["taso"], rejected=["kerrokset"])
    assert breaches(program, {"layer": rule}) == [(USES_REJECTED, "kerrokset")]


def test_a_word_and_its_compound_are_told_apart(program):
    def found(approved, rejected):
        return breaches(program, {"opacity": Rule(approved, rejected)})

    assert found(["peitto"], []) == [(LACKS_APPROVED, "peittokyky")] * 5
    assert found(["peitto"], ["peittokyky"]) == [(USES_REJECTED, "peittokyky")] * 5
    assert found(["peittokyky"], ["peitto"]) == [(USES_REJECTED, "peitto")] * 20
    assert found(["peitto", "peittokyky"], []) == []


def test_a_longer_term_overrules_its_parts(program):
    rules = {"mask": Rule(["naamio"], [])}
    assert len(breaches(program, rules)) == 5
    assert breaches(program, rules | {"layer mask": Rule(["tasomaski"], [])}) == []


def test_terms_are_found_without_a_list_of_either_language(messages):
    unlisted = linked(messages, ("xx", "yy"))
    assert keyness._against_list(unlisted.source) is None
    terms = find_terms([unlisted], 100)
    assert {"layer mask", "opacity", "brush"} <= set(terms)
    assert "brushs" not in terms and "mask" not in terms


def test_a_text_in_which_nothing_recurs_has_no_terms():
    assert find_terms([linked([("red house", "punainen talo"), ("dog", "koira")])], 10) == []


@pytest.mark.parametrize(
    ("first", "second", "are_akin"),
    [
        ("mgonjwa", "wagonjwa", True),
        ("chauve-souris", "chauves-souris", True),
        ("import", "export", False),
        ("covid19", "covid18", False),
        ("大流行", "大流行病", False),
    ],
)
def test_which_words_are_forms_of_each_other(first, second, are_akin):
    stems = ("toto", "geni", "kulima", "gonjwa")
    words = [prefix + stem for prefix in ("m", "wa") for stem in stems]
    assert Affixes([*words, first, second]).are_akin(first, second) is are_akin


@pytest.mark.parametrize(
    ("origin", "is_ours"),
    [("text", True), ("seeds+text+vocabulary", True), ("via en+pt_BR", True), ("see text", False)],
)
def test_an_origin_is_renewed_unless_it_is_a_note(origin, is_ours):
    old = {"": "taso", "suggested": "taso", "origin": origin}
    choices = [Choice("kerros", 0.5, 0.5, "encoder")]
    assert ("origin" in changed_parts(old, choices, Ruling("fi"), is_commented=False)) is is_ours
