"""Words as a dictionary prints them: with their capitals, in their base form, without markup."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

from distbli.core.errors import ConfigError
from distbli.core.markup import is_word
from distbli.core.review import term_key
from distbli.lookup.choices import Choice

Lemmatiser = Callable[[str], str]

SUREST = 0.99  # only people are certain
_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs"}


def lemmatiser(codes: Iterable[str], has_capitals: bool = True) -> Lemmatiser | None:
    """What gives a word's base form, for the first language code that simplemma has, if any.

    Without `has_capitals`, the words come from vectors that are all in lower case.
    """
    try:
        from simplemma.strategies import DefaultStrategy
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
    except ImportError:
        raise ConfigError("base forms need simplemma: pip install 'distbli[lemmas]'") from None
    names = (_SIMPLEMMA_CODES.get(code, code) for code in codes)
    if (code := next((name for name in names if name in SUPPORTED_LANGUAGES), None)) is None:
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
    """How one language's stored words are printed.

    `spellings` has those with capitals, as `{"preis": "Preis"}`. `lemma` gives base forms.
    """

    def __init__(
        self, language: str, spellings: Mapping[str, str], lemma: Lemmatiser | None = None
    ) -> None:
        self._language, self._spellings = language, spellings
        self._lemma = cache(lemma) if lemma else None

    def shown(self, word: str) -> str:
        """A stored word as it is printed."""
        spelt = self._spellings.get(word) or " ".join(
            self._spellings.get(part, part) for part in word.split(" ")
        )
        return self._lemma(spelt) if self._lemma else spelt

    def translating(self, term: str, word: str) -> str:
        """The same as a translation of `term`. One that is spelt as its term is often a name."""
        if word != term_key(term, self._language):
            return self.shown(word)
        # A list may give every term a capital, so that alone counts only if no others are known.
        if term != term.lower() and (term != term.capitalize() or not self._spellings):
            return term
        is_own_base_form = term_key(self.shown(word), self._language) == word
        return self.shown(word) if is_own_base_form else self._spellings.get(word, word)

    def printed(self, term: str, choices: Iterable[Choice]) -> list[Choice]:
        """A term's choices as they are printed, best first, without punctuation and markup.

        The forms of one word become one choice, which is right if any of them is.
        """
        pooled: dict[str, Choice] = {}
        for choice in choices:
            if not is_word(choice.target):
                continue
            target = self.translating(term, choice.target)
            key = term_key(target, self._language) if self._lemma else target
            if first := pooled.get(key):
                either = 1 - (1 - first.confidence) * (1 - choice.confidence)
                pooled[key] = first._replace(confidence=min(either, max(first.confidence, SUREST)))
            else:
                pooled[key] = Choice(target, choice.score, choice.confidence, choice.origin)
        if not self._lemma:
            return list(pooled.values())
        return sorted(pooled.values(), key=lambda choice: -choice.confidence)
