"""Words as a dictionary prints them: with their capitals, in their base form, without markup."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, lru_cache, partial
from typing import NamedTuple

from distbli.core.errors import ConfigError
from distbli.core.review import is_barred, term_key

Lemmatiser = Callable[[str], str]

SUREST = 0.99  # only people are certain
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_MARKUP = re.compile(r"</?\w[^<>]*>|&#?\w+;|^\[[a-zA-Z]{3,4}\]$|[\x00-\x1f\ufffd]")
_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs"}


class Choice(NamedTuple):
    """One translation of a term. An approved one has no score."""

    word: str
    score: float | None
    confidence: float
    origin: str


@lru_cache(1 << 16)
def is_word(text: str) -> bool:
    """Whether a token is neither punctuation nor markup such as `</s>`."""
    return bool(_LETTER_OR_DIGIT.search(text)) and not _MARKUP.search(text)


def lemmatiser(codes: Iterable[str], has_capitals: bool = True) -> Lemmatiser | None:
    """What gives a word's base form, for the first language code that simplemma has, if any.

    Without `has_capitals`, the words come from vectors that are all in lower case.
    """
    try:
        from simplemma.strategies import DefaultStrategy
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
    except ImportError:
        raise ConfigError("base forms need simplemma: pip install 'distbli[lemmas]'") from None
    own = (_SIMPLEMMA_CODES.get(code, code) for code in codes)
    if (code := next((one for one in own if one in SUPPORTED_LANGUAGES), None)) is None:
        return None
    strategy = DefaultStrategy()

    def lemma(word: str) -> str:
        found = strategy.get_lemma(word, code) if word.isalpha() else None
        # German "land" is far more often the noun than an order to land.
        if code == "de" and not has_capitals and found and term_key(found) != word:
            noun = strategy.get_lemma(word.capitalize(), code)
            found = noun if noun == word.capitalize() else found
        # A base form must not cost a word the capitals that its vectors gave it.
        if not found or (term_key(found, code) == term_key(word, code) and not word.islower()):
            return word
        return found

    return lemma


class Forms:
    """How one language's words are shown: by their usual `spellings`, and with `lemma` as those.

    Without `spellings` they stay as they are stored.
    """

    def __init__(
        self,
        spellings: Mapping[str, str] | None = None,
        lemma: Lemmatiser | None = None,
        language: str = "",
    ) -> None:
        self._spellings, self._lemma, self._language = spellings, lemma, language
        self._key = partial(term_key, language=language)
        self.shown = cache(self._shown)

    def _spelt(self, word: str) -> str:
        return self._spellings.get(word, word) if self._spellings else word

    def _shown(self, word: str) -> str:
        return self._lemma(self._spelt(word)) if self._lemma else self._spelt(word)

    def _namesake(self, word: str, term: str) -> str:
        """A word that is spelt as its term is often a name, which has no other form."""
        shown = self.shown(word) if self._key(self.shown(word)) == word else self._spelt(word)
        # A list may give every term a capital, so that alone counts only if no others are known.
        is_name = term != term.lower() and (term != term.capitalize() or not self._spellings)
        return term if is_name and self._spellings is not None else shown

    def allowed(self, found: Iterable[Choice], barred: Collection[str]) -> list[Choice]:
        """The choices that are not `barred` by key or spelling, as they are or are shown."""
        bars = partial(is_barred, barred=barred, language=self._language)
        return [one for one in found if not (bars(one.word) or bars(self.shown(one.word)))]

    def choices(self, term: str, found: Iterable[Choice], barred: Collection[str]) -> list[Choice]:
        """A term's choices as they are shown, best first, without those that are `barred`.

        The forms of one word become one choice, which is right if any of them is.
        """
        pooled: dict[str, Choice] = {}
        own, shown, lemma = self._key(term), self.shown, self._lemma
        for one in self.allowed(found, barred) if barred else found:
            word = self._namesake(own, term) if one.word == own else shown(one.word)
            if word in barred:  # as it took the term's capitals
                continue
            key = self._key(word) if lemma else word
            if first := pooled.get(key):
                either = 1 - (1 - first.confidence) * (1 - one.confidence)
                pooled[key] = first._replace(confidence=min(either, max(first.confidence, SUREST)))
            else:
                pooled[key] = one if word == one.word else Choice(word, *one[1:])
        choices = list(pooled.values())
        return sorted(choices, key=lambda one: -one.confidence) if lemma else choices
