"""Candidates from parallel texts with their right answers, for `fit_links.py`."""

import csv
import gzip
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
from score_terms import key

from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.formats.text.text_files import find_languages, list_documents, read_documents
from distbli.text.aligner import link_texts
from distbli.text.bitext import Bitext
from distbli.text.entries import function_words
from distbli.text.index import IndexedText, index_text
from distbli.text.text_settings import LinkSettings

Gold = dict[str, list[str]]  # each term's translations

_MOST_TERMS = 1500  # of one Hansard text, in each direction
_LARGE_TEXT, _MOST_OF_LARGE = 10**6, 8000  # tokens, and the terms of such a text
_MOST_PHRASES = 150
_FREQUENT_WORDS = 2000
_WRONG_SEGMENTS = 0.05
# Users' texts have all sizes and faults. Each cut takes one debate in so many, from the second
# number on, and gives the third share of its lines a wrong partner.
HANSARD_CUTS = [
    (1, 0, 0.0),
    (8, 1, 0.0),
    (40, 3, 0.0),
    (60, 18, 0.4),
    (100, 4, 0.0),
    (210, 9, 0.0),
    (414, 33, 0.0),
]


@dataclass(frozen=True)
class Examples:
    """Some terms of one text. Arrays are (terms, places)."""

    terms: list[str]
    keys: np.ndarray
    present: np.ndarray
    evidence: dict[str, np.ndarray]
    right: np.ndarray


def examine(bitext: Bitext, gold: Gold) -> Examples:
    """The candidates of the gold's terms, and which of them it lists."""
    found = bitext.candidates(list(gold))
    right = np.zeros(found.keys.shape, bool)
    for row, translations in enumerate(gold.values()):
        listed = {key(translation) for translation in translations}
        right[row] = [key(candidate) in listed for candidate in found.keys[row]]
    return Examples(list(gold), found.keys, found.present, found.evidence, right & found.present)


def read_half(path: Path, half: str) -> Gold:
    """The `fit` or `test` half of a gold file as `score_terms.py` reads them."""
    gold = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["half"] == half:
                gold[row["source"]].append(row["target"])
    return dict(gold)


def read_words(path: Path, source: IndexedText, target: IndexedText) -> Gold:
    """A dictionary's words that the source has, whether or not the target has a translation."""
    gold = defaultdict(list)
    for word, translation in read_dictionary(path, source.language, target.language).pairs:
        if word in source.rows:
            gold[word].append(translation)
    return dict(gold)


def inverted(gold: Gold) -> Gold:
    """The gold of the other direction."""
    back = defaultdict(list)
    for term, translations in gold.items():
        for translation in translations:
            back[translation].append(term)
    return dict(back)


def composed_phrases(bitext: Bitext, gold: Gold) -> Gold:
    """Phrases of two listed words, where a line has their listed translations next to each other.

    The golds have few phrases, and these teach that a translation covers all of its term.
    One more word may stand between the two, as in `masque de calque`.
    """
    source, target = bitext.source, bitext.target
    listed = {
        source.rows[word]: {key(translation) for translation in translations}
        for word, translations in gold.items()
        if word in source.rows
    }
    is_listed = np.isin(source.ids, list(listed))
    places = np.flatnonzero(is_listed[:-1] & is_listed[1:])
    lines = source.line_of(places)
    is_content, target_keys = ~function_words(source), [key(word) for word in target.words]
    phrases = defaultdict(list)
    for place, line in zip(places, lines, strict=True):
        first, second = source.ids[place : place + 2]
        if not (is_content[first] and is_content[second]) or listed[first] & listed[second]:
            continue
        start, end = target.line_offsets[line : line + 2].tolist()
        words = [target_keys[row] for row in target.ids[start:end]]
        for (i, one), (j, other) in product(enumerate(words), repeat=2):
            if one in listed[first] and other in listed[second] and abs(i - j) <= 2:
                span = target.written(start + min(i, j), start + max(i, j) + 1)
                phrases[source.written(int(place), int(place) + 2).lower()].append(span)
    commonest = sorted(phrases, key=lambda phrase: -len(phrases[phrase]))[:_MOST_PHRASES]
    return {phrase: phrases[phrase] for phrase in commonest}


def read_side(text: Path, language: str, every: int = 1, first: int = 0) -> list[str]:
    """The lines of one language, from one document in `every`."""
    documents = list_documents(find_languages(str(text))[language])[first::every]
    return [line for _, lines in read_documents(documents) for line in lines]


@lru_cache(2)
def _indexed(language: str, lines: tuple[str, ...]) -> IndexedText:
    return index_text(language, [("text", lines)])


def linked(sides: dict[str, list[str]]) -> Bitext:
    """Two languages' lines, aligned with the default settings."""
    source, target = (_indexed(language, tuple(lines)) for language, lines in sides.items())
    return Bitext(source, target, link_texts(source, target, [], LinkSettings()))


def with_segments(source: list[str], target: list[str], gold: Gold) -> tuple[list[str], list[str]]:
    """The lines, and a third of the gold's terms as lines of their own, as software has them."""
    rng = random.Random(0)
    terms = rng.sample(sorted(gold), len(gold) // 3)
    partners = [rng.choice(terms) if rng.random() < _WRONG_SEGMENTS else term for term in terms]
    return source + terms, target + [gold[term][0] for term in partners]


def hansard_cut(text: Path, every: int, first: int, wrong_share: float) -> Bitext:
    """Some of the debates, French into English."""
    french, english = (read_side(text, language, every, first) for language in ("fr", "en"))
    wrong = random.Random(0).sample(range(len(french)), int(wrong_share * len(french)))
    for at, line in zip(sorted(wrong), [french[at] for at in wrong], strict=True):
        french[at] = line
    return linked({"fr": french, "en": english})


def hansard_examples(bitext: Bitext, golds: Path) -> Iterator[Examples]:
    """Both directions' examples, from a folder with fr-en.txt and en-fr.txt."""
    for way in (bitext, bitext.reversed()):
        name = f"{way.source.language}-{way.target.language}.txt"
        gold = read_words(golds / name, way.source, way.target)
        most = _MOST_OF_LARGE if len(way.source.ids) > _LARGE_TEXT else _MOST_TERMS
        words = random.Random(0).sample(sorted(gold), min(len(gold), most))
        # The open files drop a copy wherever anything else is listed, so it may well be right.
        heaviest = way.candidates(words).keys[:, 0]
        doubted = {w for w, first in zip(words, heaviest, strict=True) if first == w not in gold[w]}
        yield examine(way, {word: gold[word] for word in words if word not in doubted})


def number_examples(bitext: Bitext) -> Examples:
    """The frequent numbers, which no gold lists. Each is its own translation."""
    words = bitext.source.words[:_FREQUENT_WORDS]
    return examine(bitext, {word: [word] for word in words if word.isdigit()} or {"1": ["1"]})
