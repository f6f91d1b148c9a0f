"""Lines of any script to tokens, and documents to an encoded corpus."""

import html
from array import array
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import regex

from distbli.core.errors import InputError
from distbli.core.language_tags import language_code
from distbli.core.words import APOSTROPHES, has_dotless_i, normalise_word, with_apostrophe
from distbli.text.corpus import EncodedCorpus
from distbli.text.text_settings import TokenSettings

# In `regex`, \w follows Unicode: it takes in the vowel signs and joiners that `re` splits at.
# They cannot start a word, or the invisible ones inside emoji would become words.
_WORD, _MARK = r"(?![\p{M}\p{Join_Control}])\w+", r"[\p{P}\p{S}]"
_TOKEN = regex.compile(f"{_WORD}|{_MARK}")
# Marks that are letters between two others. French and English put an apostrophe between words.
_INNER_MARKS = {
    **dict.fromkeys(("uk", "be", "uz", "sw", "br", "gn", "qu", "ay"), APOSTROPHES),
    **dict.fromkeys(("ha", "om", "so", "sm", "to", "haw"), APOSTROPHES),
    **dict.fromkeys(("he", "yi"), "'’\"׳״"),
    "ca": "·",
}
# What Moses writes for the characters that its decoder reserves, and around a split hyphen.
_ESCAPE = regex.compile(r"&(?:apos|quot|amp|lt|gt|bar|bra|ket|nbsp|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_OLD_ESCAPES = {"&bar;": "|", "&bra;": "[", "&ket;": "]"}
_JOINER = regex.compile(r"(?: |^)@([-,.])@(?: |$)|(?<=\w)@@ ")
_LOOSE_APOSTROPHE = regex.compile(r"(?<=\p{L}) &apos; ?(?=\p{L})")
_DIGITS = regex.compile(r"\d+")
_SOFT_HYPHEN = "\u00ad"
_CACHED_CHUNKS = 2**18

# Scripts written without spaces, with a mean token length that segmented text stays well below.
_UNSPACED_SCRIPTS = (
    ("Chinese or Japanese", regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]"), 4),
    ("Thai, Lao, Khmer or Burmese", regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"), 10),
)


def tokenise(
    text: str, settings: TokenSettings, lowercase: bool = True, language: str = ""
) -> list[str]:
    """Split text into words and single punctuation marks, or pretokenised text at its spaces.

    Case, and the marks that may stand inside a word, follow the `language`.
    """
    return _split(unescaped(text, language), settings, lowercase, language)


def unescaped(line: str, language: str = "") -> str:
    """A line as it was before Moses or BPE: `l&apos; arc @-@ en` is `l' arc-en`."""
    if "@" in line:
        line = _JOINER.sub(lambda found: found[1] or "", line)
    if "&" not in line:
        return line
    if "'" in _INNER_MARKS.get(language_code(language), ""):
        line = _LOOSE_APOSTROPHE.sub("'", line)
    return _ESCAPE.sub(lambda found: _OLD_ESCAPES.get(found[0]) or html.unescape(found[0]), line)


def has_own_rules(language: str) -> bool:
    """Whether a language's tokens differ from those that any other would get from the same text."""
    return has_dotless_i(language) or language_code(language) in _INNER_MARKS


def _split(text: str, settings: TokenSettings, lowercase: bool, language: str) -> list[str]:
    if not settings.pretokenised:
        text = text.replace(_SOFT_HYPHEN, "")
    text = normalise_word(text, lowercase, language)
    if settings.fold_digits:
        text = _DIGITS.sub("0", text)
    return text.split() if settings.pretokenised else _token_pattern(language).findall(text)


@lru_cache
def _token_pattern(language: str) -> regex.Pattern[str]:
    if not (marks := _INNER_MARKS.get(language_code(language))):
        return _TOKEN
    return regex.compile(rf"{_WORD}(?:(?<=[\p{{L}}\p{{M}}])[{marks}](?=\p{{L}})\w+)*|{_MARK}")


def encode_corpus(
    language: str,
    documents: Iterable[tuple[str, Iterable[str]]],
    settings: TokenSettings,
    lowercase: bool = True,
) -> EncodedCorpus:
    """Tokenise (name, lines) documents into word ids, in one pass and four bytes for each token."""
    first_seen: dict[str, int] = {}
    spelt: dict[str, str] = {}  # a word is one, whichever apostrophe it was typed with
    has_inner_marks = language_code(language) in _INNER_MARKS

    # Most runs between spaces have been seen before, and a look-up is far cheaper than a match.
    @lru_cache(maxsize=_CACHED_CHUNKS)
    def encode_chunk(chunk: str) -> bytes:
        tokens = _split(chunk, settings, lowercase, language)
        if has_inner_marks:
            tokens = [spelt.setdefault(with_apostrophe(t), t) if len(t) > 1 else t for t in tokens]
        return array("i", [first_seen.setdefault(t, len(first_seen)) for t in tokens]).tobytes()

    ids, line_offsets = array("i"), array("q", [0])
    names, document_offsets = [], [0]
    for name, lines in documents:
        for line in lines:
            ids.frombytes(b"".join(map(encode_chunk, unescaped(line, language).split())))
            line_offsets.append(len(ids))
        names.append(name)
        document_offsets.append(len(line_offsets) - 1)
    if not ids:
        raise InputError(f"the text of {language} is empty")

    words, counts, ranked_ids = _in_frequency_order(list(first_seen), np.frombuffer(ids, np.int32))
    if not settings.pretokenised:
        _refuse_unsegmented(language, words, counts)
    offsets = np.array(line_offsets, np.int64), np.array(document_offsets, np.int64)
    return EncodedCorpus(language, words, counts, ranked_ids, *offsets, names)


def _in_frequency_order(
    words: list[str], ids: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    counts = np.zeros(len(words), np.int64)
    np.add.at(counts, ids, 1)  # bincount would first copy the ids at twice their width
    by_spelling = np.array(sorted(range(len(words)), key=words.__getitem__))
    order = by_spelling[np.argsort(-counts[by_spelling], kind="stable")]
    ranks = np.argsort(order).astype(np.int32)
    return [words[at] for at in order], counts[order], ranks[ids]


def _refuse_unsegmented(language: str, words: list[str], counts: np.ndarray) -> None:
    characters = counts * np.array([len(word) for word in words])
    for name, letter, longest_mean in _UNSPACED_SCRIPTS:
        in_script = np.array([letter.search(word) is not None for word in words])
        written = characters[in_script].sum()
        # The first test lets through a text that merely quotes such a script.
        if written > characters.sum() / 4 and written > longest_mean * counts[in_script].sum():
            raise InputError(
                f"the text of {language} looks like {name} without spaces between its words: "
                "segment it into words first, or set tokens.pretokenised=true if that is done"
            )
