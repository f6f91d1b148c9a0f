"""What some publishers put around each word: a part of speech, a language, or a word's start."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from distbli.core.language_tags import language_code
from distbli.formats.languages import is_language

# Enough to get past the single bytes that a subword vocabulary starts with.
PROBED_WORDS = 400
# Universal Dependencies, the Penn Treebank, Mystem and the entities of sense2vec; then frWac.
_TAGS = (
    "ADJ|ADP|ADV|AUX|C?CONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X|"
    r"NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB[RS]?|[PW]?DT|IN|CC|CD|MD|TO|PRP\$?|WP|WRB|RP|POS|"
    "[SAV]|[SA]PRO|ADVPRO|ANUM|PR|PERSON|ORG|GPE|LOC|NORP|DATE|CARDINAL|PRODUCT|EVENT"
)
_TAGGED = re.compile(rf"(.+)(?:[_|/#](?:{_TAGS})|[_#](?:[nvarpdc]|adj|adv|nc|npp|pro|cl|et))")
_LANGUAGE = r"(?P<language>[a-z]{2,3}(?:-[A-Za-z]{2,4})?)"
_CONCEPT = re.compile(rf"/c/{_LANGUAGE}/(?P<word>[^/]*)(?:/.*)?")
_PREFIXED = re.compile(rf"{_LANGUAGE}(?::|__)(?P<word>.+)")
# These are also common in identifiers, so they count only in a file of several languages.
_JOINED = re.compile(rf"{_LANGUAGE}_(?P<word>.+)"), re.compile(rf"(?P<word>.+)[_@]{_LANGUAGE}")
_CONTROL = re.compile(r"<[^<>]+>|\[(PAD|UNK|CLS|SEP|MASK|unused\d+)\]")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no space to start a word with.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
# Byte-level vocabularies write each byte that cannot be printed as a letter from U+0100 on.
_BYTES = {256 + at: byte for at, byte in enumerate(b for b in range(256) if b not in _PRINTABLE)}


@dataclass(frozen=True)
class Marks:
    """How a file marks its words. `plain` gives a row's word, or "" if the row is to be skipped."""

    description: str
    plain: Callable[[str], str]
    languages: tuple[str, ...] = ()  # those that the first rows name


def find_marks(words: Sequence[str], language: str = "") -> Marks | None:
    """The marks on the first `words` of a file that is read for `language`; None for plain ones."""
    words = words[:PROBED_WORDS]
    if marks := find_labels(words, language):
        return marks

    def is_common(is_marked: Callable[[str], object]) -> bool:
        return sum(len(word) > 1 and bool(is_marked(word)) for word in words) > len(words) / 25

    pieces = "subword pieces, of which those that start a word are kept"
    if is_common(lambda word: word[0] == "▁"):
        return Marks(pieces, _started_word)
    if is_common(lambda word: word[0] == "Ġ") and not any(word[:1] == "ġ" for word in words[257:]):
        return Marks(pieces, _started_bytes)
    if is_common(lambda word: word.endswith("</w>")):
        return Marks("subword pieces, of which those that end a word are kept", _ended_word)
    if is_common(lambda word: word.endswith("@@")) or {"[CLS]", "[SEP]"} <= set(words):
        return Marks("subword pieces, of which the whole words are kept", _whole_word)
    if any(word.startswith("ENTITY/") for word in words):
        return Marks("entities, which are skipped", _unless_entity)
    return None


def find_labels(words: Sequence[str], language: str = "") -> Marks | None:
    """The marks that name a language or a part of speech, which a dictionary may have too."""
    words = [word for word in words[:PROBED_WORDS] if not _CONTROL.fullmatch(word)]
    for pattern in (_CONCEPT, _PREFIXED, *_JOINED):
        named = Counter(found["language"] for found in map(pattern.fullmatch, words) if found)
        if named.total() <= 0.8 * len(words):
            continue
        known = tuple(name for name in named if pattern is _CONCEPT or is_language(name))
        fewest_languages = 2 if pattern in _JOINED else 1
        if sum(named[name] for name in known) > 0.8 * len(words) and len(known) >= fewest_languages:
            code = language_code(language or (known[0] if len(known) == 1 else "?"))
            plain = partial(_word_of_language, pattern, code)
            return Marks(f"words with their language, of which {code} is kept", plain, known)
    if sum(map(bool, map(_TAGGED.fullmatch, words))) > 0.6 * len(words):
        return Marks("words with parts of speech, which are dropped", without_tag)
    return None


def without_tag(word: str) -> str:
    """`maison` for `maison_NOUN`, and nothing for markup such as `</s>`."""
    tagged = _TAGGED.fullmatch(word)
    word = tagged[1].replace("::", " ").strip(" ") if tagged else word
    return "" if _CONTROL.fullmatch(word) else word


def _word_of_language(pattern: re.Pattern[str], code: str, row: str) -> str:
    found = pattern.fullmatch(row)
    if not found or language_code(found["language"]) != code:
        return ""
    if pattern is not _CONCEPT:
        return without_tag(found["word"])
    # ConceptNet writes # for each digit of a number.
    return "" if "##" in found["word"] else found["word"].replace("_", " ").strip(" ")


def _unless_entity(word: str) -> str:
    return "" if word.startswith("ENTITY/") else word


def _started_word(piece: str) -> str:
    return piece.lstrip("▁") if piece.startswith("▁") or _UNSPACED.match(piece) else ""


def _started_bytes(piece: str) -> str:
    if not piece.startswith("Ġ"):
        return ""
    try:
        return piece[1:].translate(_BYTES).encode("latin-1").decode().strip()
    except UnicodeError:  # part of a character
        return ""


def _ended_word(piece: str) -> str:
    return piece.removesuffix("</w>") if piece.endswith("</w>") else ""


def _whole_word(piece: str) -> str:
    is_part = piece.endswith("@@") or piece.startswith("##") or _CONTROL.fullmatch(piece)
    return "" if is_part else piece
