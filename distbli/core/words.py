"""The one spelling under which a word is stored and looked up."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache

from distbli.core.arrays import WordPair
from distbli.core.language_tags import language_code

APOSTROPHES = "'’ʼ‘ʻ`"
_APOSTROPHE = re.compile(f"[{APOSTROPHES}]")
_DOTLESS_I = {"tr", "az", "crh", "gag"}


@lru_cache(1024)
def has_dotless_i(language: str) -> bool:
    """Whether the language pairs I with ı and İ with i, as Turkish does."""
    return language_code(language) in _DOTLESS_I


def normalise_word(word: str, lowercase: bool = True, language: str = "") -> str:
    """Compose accents (NFC), and lowercase as `language` does. Spaces of every kind stay."""
    if word.isascii() and "I" not in word:
        return word.lower() if lowercase else word
    word = unicodedata.normalize("NFC", word)
    if not lowercase:
        return word
    if language and has_dotless_i(language):
        # The dot above is also left in files that were lowercased without regard to the language.
        word = word.replace("I", "ı").lower().replace("i\u0307", "i")
    # Lowercasing can leave a letter and an accent that compose only in lower case.
    return unicodedata.normalize("NFC", word.lower())


def normalise_words(words: Sequence[str], lowercase: bool = True, language: str = "") -> list[str]:
    """`normalise_word` of each word, in a fraction of the time."""
    together = normalise_word("\0".join(words), lowercase, language).split("\0")
    if len(together) == len(words):
        return together
    return [normalise_word(word, lowercase, language) for word in words]


def with_apostrophe(word: str, apostrophe: str = "'") -> str:
    """The word with this apostrophe in place of any other."""
    return _APOSTROPHE.sub(apostrophe, word)


def known_spelling(word: str, known: Container[str]) -> str:
    """A normalised word with the apostrophe that `known` has in it, as keyboards differ in that."""
    if word in known or not _APOSTROPHE.search(word):
        return word
    spellings = (with_apostrophe(word, mark) for mark in APOSTROPHES)
    return next((spelling for spelling in spellings if spelling in known), word)


def known_pairs(
    pairs: Iterable[WordPair], source: Container[str], target: Container[str]
) -> list[WordPair]:
    """The pairs, with each word in its `known_spelling` for its side's vocabulary."""
    return [(known_spelling(a, source), known_spelling(b, target)) for a, b in pairs]
