"""The spellings under which a vocabulary may hold a term that somebody typed."""

import re
from collections.abc import Iterator

from distbli.core.words import APOSTROPHES, normalise_word, with_apostrophe
from distbli.formats.vectors.word_marks import without_tag

_HYPHEN = re.compile("[-‐‑]")
_WITH_DOTLESS_I = "tr"


def same_spellings(term: str, language: str, lowercase: bool) -> Iterator[str]:
    """The term as a run would store it, and then with other apostrophes or rules of case.

    A table need not have been lowercased by the rules of the name that it now has.
    """
    yield normalise_word(term, lowercase, language)
    keys = [normalise_word(term, lowercase, rules) for rules in (language, "", _WITH_DOTLESS_I)]
    keys.append(normalise_word(without_tag(term) or term, lowercase, language))
    for key in dict.fromkeys(keys):
        yield from dict.fromkeys([key, *(with_apostrophe(key, mark) for mark in APOSTROPHES)])


def near_spellings(term: str) -> list[str]:
    """The term joined or capitalised in other ways: `gift_card`, `email`, `Preis`."""
    plain = _HYPHEN.sub("-", " ".join(term.split()))
    joined = [plain, re.sub("[ _]", "-", plain), re.sub("[ -]", "_", plain), plain.replace("-", "")]
    cased = (spelling for text in joined for spelling in (text, text.lower(), text.capitalize()))
    return [spelling for spelling in dict.fromkeys(cased) if spelling and spelling != term]
