"""The spelling under which a word is stored, and the looser one by which it is also found."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from distbli.core.arrays import WordPair
from distbli.core.language_tags import language_code

APOSTROPHES = "'’ʼ‘ʻ`"
_APOSTROPHE = re.compile(f"[{APOSTROPHES}]")
_DOTLESS_I = {"tr", "az", "crh", "gag"}
# What keyboards, fonts and word segmenters write for one and the same character.
_SAME_CHARACTER = str.maketrans(
    dict.fromkeys(APOSTROPHES, "'")
    | dict.fromkeys("_\xa0\u2009\u202f", " ")
    | dict.fromkeys("\u2010\u2011", "-")
    | {"ş": "ș", "ţ": "ț", "Ş": "Ș", "Ţ": "Ț", "ي": "ی", "ك": "ک", "ﬁ": "fi", "ﬂ": "fl"}
)
_READING_AIDS = re.compile(
    "[\xad\u200b-\u200f\u2060\ufeff]"  # soft hyphens, and other marks that nobody sees
    "|(?<=[\u0400-\u04ff])[\u0300\u0301]"  # stress marks in Cyrillic
    "|[\u0640\u064b-\u0652\u05b0-\u05bd\u05c1\u05c2]"  # the vowel marks of Arabic and Hebrew
)
_VOCABULARIES_KEPT = 8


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


def loose_spelling(word: str) -> str:
    """What all spellings of one normalised word have in common.

    It is the same for `şcoală` and `școală`, `шко́ла` and `школа`, `trường_học` and `trường học`.
    """
    return _READING_AIDS.sub("", word).translate(_SAME_CHARACTER)


def known_spelling(word: str, known: Collection[str]) -> str:
    """A normalised word as `known` spells it, which may differ as `loose_spelling` allows.

    Its own spelling goes first. A word that is not known in any is returned as it is.
    """
    if word in known:
        return word
    loose = loose_spelling(word)
    if loose in known:
        return loose
    return _other_spellings(_Vocabulary(known)).get(loose, word)


@dataclass(frozen=True, eq=False)
class _Vocabulary:
    """Makes a set or dictionary of words the key of a cache, without hashing all its words."""

    words: Collection[str]

    def __hash__(self) -> int:
        return id(self.words)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Vocabulary) and other.words is self.words


@lru_cache(_VOCABULARIES_KEPT)
def _other_spellings(known: _Vocabulary) -> dict[str, str]:
    """The few words that differ from their loose spelling, by that spelling. The first counts."""
    found: dict[str, str] = {}
    for word in known.words:
        if not (word.isascii() and word.isalnum()) and (loose := loose_spelling(word)) != word:
            found.setdefault(loose, word)
    return found


def known_pairs(
    pairs: Iterable[WordPair], source: Collection[str], target: Collection[str]
) -> list[WordPair]:
    """The pairs, with each word in its `known_spelling` for its side's vocabulary."""
    return [(known_spelling(a, source), known_spelling(b, target)) for a, b in pairs]
