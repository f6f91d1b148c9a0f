"""The words in a dictionary's cell, without its labels: `maison {f}`, `house; home [building]`."""

import re

from distbli.formats.markup import has_markup, without_markup

_GRAMMAR = (
    "n|v|m|f|nt|pl|sg|nm|nf|mf|vt|vi|adj|adv|prep|pron|conj|det|art|num|interj|intj|adp|aux|propn|"
    "masc|fem|neut"
)
_PARTS_OF_SPEECH = (
    "noun|verb|adjective|adverb|preposition|pronoun|conjunction|interjection|determiner|article|"
    "numeral|name|proper|phrase|prefix|suffix|particle|past-p|pres-p|masculine|feminine|neuter|"
    "nom|verbe|adjectif|substantiv|nomen|adjektiv|sustantivo|verbo"
)
_LABEL = r"\{[^{}]*\}|\[[^][]*\]|<[^<>]*>|\([^()]*\)"
# `colo(u)r` and `f(x)` keep their brackets; braces and the wide ones of Chinese need no space.
_LABELS = re.compile(
    rf"(?<![^\s])(?:{_LABEL})(?![^\s,;])|\{{[^{{}}]*\}}|（[^（）]*）| # .*|"
    rf"(?<=\w) (?:(?:{_GRAMMAR})\.)+(?=$|[,;])"
)
_ONLY_LABELS = re.compile(
    rf"(?:(?:{_LABEL}|(?:{_GRAMMAR}|{_PARTS_OF_SPEECH})\b)[ .,;/]*+)++", re.IGNORECASE
)
_GENDER = re.compile(rf"[mfn]|(?:(?:{_GRAMMAR})\.)+")
# A slash between short parts or capitals belongs to the word, as in `km/h` and `TCP/IP`.
_BETWEEN_SENSES = re.compile(r"[;；|]| / |(?<=[a-zà-ÿа-я]{3})/(?=[a-zà-ÿа-я]{3})")
_BETWEEN_WORDS = re.compile(r"(?<!\d)[,，、،]|[,，、،](?!\d)")
_LETTER = re.compile(r"[^\W\d_]")
_SPECIAL = re.compile(r"[][{}<>()（;；,，、،/|.#]")
_LONGEST_TERM = 3  # in words; with longer parts, a comma belongs to a sentence
_MOST_IN_A_CELL = 50


def is_label(cell: str) -> bool:
    """Whether a cell says only what kind of word another is, as `noun`, `{f}` and `[zool.]` do."""
    return bool(_ONLY_LABELS.fullmatch(cell))


def cell_pairs(source: str, target: str) -> list[tuple[str, str]]:
    """Each word of the `source` cell with each of the `target` cell."""
    if not _SPECIAL.search(source) and not _SPECIAL.search(target):
        return [(source, target)]
    source, target = _without_labels(source), _without_labels(target)
    sides = _words(source, at_commas=True), _words(target, at_commas=True)
    has_phrase = any(" " in word for side in sides for word in side)
    if has_phrase and all(map(_BETWEEN_WORDS.search, (source, target))):  # "Oui, bien sûr"
        sides = _words(source, at_commas=False), _words(target, at_commas=False)
    return [(a, b) for a in sides[0] for b in sides[1]]


def _without_labels(cell: str) -> str:
    if has_markup(cell):
        cell = without_markup(cell, between_lines="; ") or cell
    bare, removed = _LABELS.subn("", cell)
    return re.sub(" +", " ", bare).strip() if removed and _LETTER.search(bare) else cell


def _words(cell: str, at_commas: bool) -> list[str]:
    words = _parts(cell, _BETWEEN_SENSES)
    if at_commas:
        words = [word for sense in words for word in _listed(sense)]
    return words if len(words) <= _MOST_IN_A_CELL else [cell]


def _listed(sense: str) -> list[str]:
    first, *others = _parts(sense, _BETWEEN_WORDS)
    words = [first, *(word for word in others if not _GENDER.fullmatch(word))]
    is_sentence = any(word.count(" ") >= _LONGEST_TERM or word[-1] in ".!?" for word in words)
    return [sense] if is_sentence else words


def _parts(text: str, between: re.Pattern[str]) -> list[str]:
    """`however,` and `;-)` are one word each, as a vector file may have them."""
    parts = [part.strip() for part in between.split(text)]
    parts = parts[:-1] if len(parts) > 2 and not parts[-1] else parts
    return parts if all(map(_LETTER.search, parts)) else [text]
