"""What can be said of a term that has no translation as it stands."""

import re
from collections.abc import Callable, Mapping

from distbli.core.review import term_key
from distbli.lookup.choices import Choice

WORD_BY_WORD = "word by word"
# What a program reads in a user interface's text, and must find unchanged.
_CODE = (
    r"\$?\{(?:[^{}]|\{[^{}]*\})*\}",  # {count}, ${name}, {{name}} and ICU's plurals
    r"%(?:\(\w+\)|\d+\$)?[\d.]*[sdif@](?![a-z])",
    r"</?\w[^<>]*>|&#?\w+;",
    r"\b(?:https?://|www\.)\S+",
)
_MARKS = r"[\s\-‐‑–—/,;:()\[\]\"“”„«»!?¡¿®™*…]|\.(?!\w)"
_BETWEEN = re.compile(f"((?:{'|'.join(_CODE)}|{_MARKS})+)")
_HYPHEN = re.compile("[-‐‑]")
_LONGEST_KNOWN = 6  # words of a glossary's phrase inside a longer one


def split_phrase(term: str, is_known: Callable[[str], bool]) -> list[str]:
    """A term's words at the even places, and what lies between them at the odd ones.

    Placeholders, tags and links are no words. The longest runs of words that are `is_known` stay
    whole: "gift card (5-day)" gives `["gift card", " (", "5", "-", "day", ")", ""]`.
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

    An unknown word stays, and so does a letter that names something, as in "vitamin C". However
    sure its words are, the whole earns no confidence.
    """
    translated = {
        at: best[part].target
        for at, part in enumerate(parts)
        if part in best and (best[part].score is None or not _is_label(parts, at))
    }
    if not translated:
        return None
    pieces = [translated.get(at, part) for at, part in enumerate(parts)]
    for at in range(1, len(parts), 2):
        if whole := _holding_both(parts[at - 1 : at + 2], pieces[at - 1 : at + 2]):
            pieces[at - 1 : at + 2] = "", "", whole
    return Choice("".join(pieces), None, 0.0, WORD_BY_WORD)


def _is_label(parts: list[str], at: int) -> bool:
    """Whether a part is a single letter but no word, unlike the first of "A gift"."""
    letter, beside = parts[at], "".join(parts[max(at - 1, 0) : at + 2])
    is_cased = len(letter) == 1 and letter.lower() != letter.upper()
    return is_cased and (bool(_HYPHEN.search(beside)) or (at > 0 and letter.isupper()))


def _holding_both(typed: list[str], translated: list[str]) -> str | None:
    """Of two neighbours' translations the one that has the other in it, as "T-Shirt" for "shirt".

    Each list is a word, what follows it, and the next word.
    """
    left, mark, right = translated
    is_joined = mark.isspace() or _HYPHEN.fullmatch(mark)
    if not is_joined or not (left and right) or term_key(typed[0]) == term_key(typed[2]):
        return None
    first, second = (re.split(r"[\s\-‐‑_]", term_key(word)) for word in (left, right))
    if second[: len(first)] == first:
        return right
    return left if first[-len(second) :] == second else None
