"""Pairs through shared synsets, from each way in which wordnets are distributed."""

import shutil

import pytest

from distbli.core.errors import InputError
from distbli.formats.tables.dictionary_files import WordPairs, find_dictionaries, read_dictionary

FRENCH = """# A wordnet\tfra\thttp://example.org\tCC0
00000001-n\tfra:lemma\tChat
00000001-n\tfra:def\t0\tun animal
00000001-v\tfra:lemma\trespirer
00000002-n\tlemma\tcrème_glacée
00000003-s\tfra:lemma\tbon
00000004-n\tfra:lemma\tGAP!
"""
INDEX = {
    "noun": "  1 WordNet 3.0 Copyright 2006\ncat n 2 1 @ 2 1 00000001 00000004  \n"
    "ice_cream n 1 0 1 0 00000002\npuss n 1 0 1 0 00000001\n",
    "verb": "run v 1 0 1 0 00000002\n",
    "adj": "good a 1 0 1 0 00000003\n",
    "adv": "",
}
PAIRS = [("chat", "cat"), ("chat", "puss"), ("crème glacée", "ice cream"), ("bon", "good")]


@pytest.fixture
def corpora(tmp_path, write):
    write("corpora/omw/fra/wn-data-fra.tab", "00000001-n\tlemma\tolder\n")
    write("corpora/omw-1.4/fra/wn-data-fra.tab", FRENCH)
    write("corpora/omw-1.4/mcr/wn-data-spa.tab", "00000001-n\tspa:lemma\tgato\n")
    for part, text in INDEX.items():
        write(f"corpora/wordnet/index.{part}", text)
    return tmp_path / "corpora"


@pytest.mark.parametrize("folder", ["", "corpora", "corpora/omw-1.4"])
def test_nltk_folders_serve_the_languages_that_they_hold(tmp_path, corpora, folder):
    folder = tmp_path / folder
    found = find_dictionaries(folder, [("fr", "en"), ("es", "fr"), ("de", "en")], "gold")
    assert found == dict.fromkeys([("fr", "en"), ("es", "fr")], str(folder))
    assert read_dictionary(folder, "fr", "en") == WordPairs(PAIRS)
    assert read_dictionary(folder, "es", "fr-CA").pairs == [("gato", "chat")]


def test_nltks_own_downloads_stay_zipped(tmp_path, corpora):
    for name in ("omw-1.4", "wordnet"):
        shutil.make_archive(tmp_path / "nltk_data/corpora" / name, "zip", corpora, name)
    assert find_dictionaries(tmp_path / "nltk_data", [("fr", "en")], "seeds")
    assert read_dictionary(tmp_path / "nltk_data", "fr", "en") == WordPairs(PAIRS)


def test_a_file_of_the_pairs_name_comes_before_wordnets(corpora, write):
    own = write("corpora/fr-en.txt", "chat cat\n")
    found = find_dictionaries(corpora, [("fr", "en"), ("en", "fr")], "gold")
    assert found == {("fr", "en"): str(own), ("en", "fr"): str(corpora)}


@pytest.mark.parametrize(
    "text", ["\ufeff" + FRENCH.replace("\n", "\t\r\n\r\n"), FRENCH.upper(), "Title\n" + FRENCH]
)
def test_resaved_wordnets_in_a_flat_folder(tmp_path, write, text):
    write("wn-data-fra.tab", text)
    write("wn-wikt-deu.tab", "00000003-a\tdeu:lemma\tgut\n")
    found = read_dictionary(tmp_path, "fr", "de")
    assert found.pairs == [("bon", "gut")] and len(found.warnings) == text.startswith("Title")


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("omw-1.4/fra/wn-data-fra.tab", FRENCH.replace("\t", ";"), "between tabs"),
        ("omw-1.4/fra/wn-data-fra.tab", "00000009-n\tlemma\tx\n", "share no synset"),
        ("wordnet/index.noun", INDEX["noun"].replace("3.0", "3.1"), "is WordNet 3.1"),
        ("wordnet/index.verb", "run,v,1\n", "line 1: .* is not a WordNet index row"),
    ],
)
def test_what_cannot_be_read_names_its_cause(corpora, write, file, text, cause):
    write(f"corpora/{file}", text)
    with pytest.raises(InputError, match=cause):
        read_dictionary(corpora, "fr", "en")
