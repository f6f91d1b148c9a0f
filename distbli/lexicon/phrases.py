"""What can be said of a term that has no translation as it stands."""

import re
from collections.abc import Callable, Mapping

from distbli.lexicon.word_forms import Choice

WORD_BY_WORD = "word by word"
_BETWEEN = re.compile(r"([\s\-‐‑–/,;:()\[\]\"“”!?®™]+)")
_HYPHEN = re.compile("[-‐‑]")
_LONGEST_KNOWN = 6  # words of a glossary's phrase inside a longer one


def other_spellings(term: str) -> list[str]:
    """The ways in which a vocabulary may spell the same term: `gift_card`, `email`, `Preis`."""
    plain = _HYPHEN.sub("-", " ".join(term.replace("’", "'").split()))
    joined = [plain, *(re.sub("[ -]", mark, plain) for mark in "-_"), plain.replace("-", "")]
    cased = (one for text in joined for one in (text, text.lower(), text.capitalize()))
    return [one for one in dict.fromkeys(cased) if one and one != term]


def split_phrase(term: str, is_known: Callable[[str], bool]) -> list[str]:
    """A term's words at the even places, and what lies between them at the odd ones.

    The longest runs of words that are `is_known` stay whole.
    """
    pieces, parts, at = _BETWEEN.split(term), [], 0
    while at < len(pieces):
        ends = range(min(len(pieces), at + 2 * _LONGEST_KNOWN - 1), at + 1, -2)
        end = next((end for end in ends if is_known("".join(pieces[at:end]))), at + 1)
        parts += ["".join(pieces[at:end]), *pieces[end : end + 1]]
        at = end + 1
    return parts


def has_letters(part: str) -> bool:
    """Whether a part of a phrase is to be translated, unlike a number or a sign."""
    return any(map(str.isalpha, part))


def word_by_word(parts: list[str], best: Mapping[str, Choice]) -> Choice | None:
    """The `split_phrase` parts with each word's `best` translation; None if no word has one.

    An unknown word stays. However sure its words are, the whole earns no confidence.
    """
    if not any(part in best for part in parts):
        return None
    text = "".join(best[part].word if part in best else part for part in parts)
    return Choice(text, None, 0.0, WORD_BY_WORD)
