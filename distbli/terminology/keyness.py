"""How typical of a text each of its words is, as against the language at large."""

from typing import NamedTuple

import numpy as np

from distbli.core.language_tags import all_codes, language_code
from distbli.terminology.concordance import Concordance
from distbli.terminology.word_links import WordLinks
from distbli.text.index import IndexedText

_RAREST = 3e-7  # the frequency of a word that a list lacks
_COVERED = 0.7  # of a text's tokens, by a list that is in the text's own script and spelling
_EVERYDAY = 2e-4  # from this frequency on, a word must be `_TYPICAL` of the text to be a term
_TYPICAL = 5.0  # times as frequent as elsewhere
_FUNCTION = 2.5e-3
_AS_LOG_RATIO = 6  # which puts the product of the two on a list's scale
_BLAND = 0.3  # clustering times length, where the average word's length is 1
_EVERYDAY_SHARE = 0.0005  # of a text's tokens


class Keyness(NamedTuple):
    """Arrays with a value for each word of a text."""

    log_ratios: np.ndarray  # of its frequency in the text to that in the language at large
    is_everyday: np.ndarray  # so that no term starts or ends with it


def keyness(concordance: Concordance) -> Keyness:
    """The keyness of the source's words.

    It comes from wordfreq's list of the language. Without one, each word is as typical as its
    translation, and without a list of either language the text alone must tell.
    """
    text = concordance.source
    if listed := _against_list(text):
        return listed
    guessed = _from_text(text, concordance.links)
    if not (translated := _against_list(concordance.target)):
        return guessed
    rows = concordance.links.translations
    # A word that is translated in many ways may be linked most often to a rare one.
    alike = np.minimum(concordance.target.counts[rows] / text.counts, 1)
    log_ratios = np.where(rows >= 0, translated.log_ratios[rows] * np.sqrt(alike), 0)
    is_everyday = concordance.links.is_function | (translated.is_everyday[rows] & (rows >= 0))
    return Keyness(log_ratios, is_everyday)


def _against_list(text: IndexedText) -> Keyness | None:
    import wordfreq

    listed = wordfreq.available_languages("small")
    codes = [code for code in all_codes(language_code(text.language)) if code in listed]
    if not codes:
        return None
    known = wordfreq.get_frequency_dict(codes[0], "small")
    general = np.array([known.get(word.casefold().strip("'"), 0) for word in text.words])
    has_letters = np.array([any(map(str.isalpha, word)) for word in text.words])
    tokens = text.counts[has_letters].sum()
    if text.counts[has_letters & (general > 0)].sum() <= _COVERED * tokens:
        return None
    ratios = text.counts / tokens / np.maximum(general, _RAREST)
    is_everyday = (general >= _FUNCTION) | ((general >= _EVERYDAY) & (ratios < _TYPICAL))
    return Keyness(np.log(ratios), is_everyday)


def _from_text(text: IndexedText, links: WordLinks) -> Keyness:
    """Everyday words are short, spread evenly and often left untranslated."""
    lines = text.line_of(text.tokens.places)  # word by word
    words = np.repeat(np.arange(len(text.words)), text.counts)
    all_lines = len(text.line_offsets) - 1
    is_soon = (np.diff(words) == 0) & (np.diff(lines) < 0.2 * all_lines / text.counts[words[1:]])
    # The share of a word's gaps that are under a fifth of their mean; by chance it is 18%.
    soon = np.bincount(words[1:][is_soon], minlength=len(text.words))
    clustering = (soon + 1) / (text.counts + 4)
    letters = np.array([len(word) for word in text.spellings.letters])
    length = letters / np.average(letters, weights=text.counts * ~text.punctuation)
    is_frequent = text.counts >= _EVERYDAY_SHARE * len(text.ids)
    is_everyday = links.is_function | (
        is_frequent & ~links.is_steady & (clustering * length < _BLAND)
    )
    return Keyness(_AS_LOG_RATIO * clustering * np.minimum(length, 2), is_everyday)
