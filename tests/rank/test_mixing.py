"""A word's kin, and how much of a term a target covers, on words that can be followed by hand."""

import numpy as np
import pytest

from distbli.align.finish import shared_alignment
from distbli.core.language import Language
from distbli.rank.coverage import coverage
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.kin import Kin
from distbli.rank.space import Space
from distbli.text.aligner import link_texts
from distbli.text.bitext import Bitext
from distbli.text.index import index_text
from distbli.text.text_settings import LinkSettings

WORDS = {
    "core": "kern",
    "density": "dichte",
    "holds": "gilt",
    "work": "arbeit",
    "time": "zeit",
    "mountain": "gebirge",
    "kitchen": "küche",
    "window": "fenster",
    "garden": "garten",
    "butterfly": "schmetterling",
    "1984": "1984",
}


@pytest.fixture(scope="module")
def space():
    vectors = np.eye(len(WORDS), dtype=np.float32)
    source, target = Language.of(list(WORDS), vectors), Language.of(list(WORDS.values()), vectors)
    return Space.of(source, target, shared_alignment(source, target, signal=2), Retrieval())


@pytest.mark.parametrize(
    ("term", "target", "of_term", "of_target"),
    [
        ("core density", "kerndichte", 1, 1),
        ("core density", "dichte", 0.5, 1),
        ("core density", "kerndichte gilt", 1, 2 / 3),
        ("work time", "arbeitszeit", 1, 1),
        ("window", "fensters", 1, 1),
        ("core", "", 0, 0),
    ],
)
def test_coverage_counts_the_words_of_phrases_and_compounds(
    space, term, target, of_term, of_target
):
    found = coverage([term], np.array([[target]], object), space)
    assert found["term_covered"][0, 0] == pytest.approx(of_term, abs=0.05)
    assert found["target_covered"][0, 0] == pytest.approx(of_target, abs=0.05)


def test_words_without_vectors_cover_each_other_by_their_spelling(space):
    found = coverage(["perfusion"], np.array([["perfusionsrate", "machen"]], object), space)
    assert found["term_covered"][0].tolist() == pytest.approx([0.9, 0], abs=0.05)


@pytest.fixture(scope="module")
def kin():
    rng = np.random.default_rng(0)
    lines = [rng.choice(list(WORDS), 3, replace=False) for _ in range(300)]
    german = index_text("de", [("text", [" ".join(map(WORDS.get, line)) for line in lines])])
    english = index_text("en", [("text", list(map(" ".join, lines)))])
    bitext = Bitext(german, english, link_texts(german, english, [], LinkSettings()))
    return Kin(bitext, seeds=[("eichhörnchen", "squirrel")])


def test_other_forms_and_spellings_are_lent_a_translation(kin):
    expected = {
        "gebirges": "mountain",
        "schmeterling": "butterfly",
        "kuche": "kitchen",
        "eichhörnchens": "squirrel",
    }
    lent = kin.translate(list(expected), 2)
    assert dict(zip(lent.terms, lent.targets[:, 0], strict=True)) == expected


def test_nothing_is_lent_to_a_word_by_itself_nor_to_a_stranger_a_phrase_or_a_number(kin):
    assert not kin.translate(["gebirge", "wolke", "gebirge fenster", "19845", ""], 2).answered.any()


def test_what_a_word_is_lent_does_not_depend_on_the_other_words(kin):
    alone, among = kin.translate(["gebirges"], 3), kin.translate(["gärten", "gebirges"], 3)
    assert alone.entries(0) == among.entries(1)


def test_a_text_of_numbers_has_no_kin():
    lines = [f"{number % 30} {number % 7}" for number in range(100)]
    source, target = (index_text(name, [("text", lines)]) for name in ("de", "en"))
    bitext = Bitext(source, target, link_texts(source, target, [], LinkSettings()))
    assert not Kin(bitext, seeds=[]).translate(["gebirge"], 2).answered.any()
