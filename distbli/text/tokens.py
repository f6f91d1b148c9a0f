"""The plain tokens of LSA and of trained vectors: words and single punctuation marks."""

from dataclasses import dataclass
from functools import cached_property

import regex

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.text.chunks import Chunks, Documents, unescaped
from distbli.text.corpus import EncodedCorpus, in_frequency_order
from distbli.text.marks import MARKS, learn_marks, with_plain_marks
from distbli.text.text_settings import TokenSettings
from distbli.text.unspaced import NO_PIECES, RUN, UNSPACED, Pieces, learn_pieces

# In `regex`, \w follows Unicode: it takes in the vowel signs and joiners that `re` splits at.
# They cannot start a word, or the invisible ones inside emoji would become words.
_WORD, _MARK = r"(?![\p{M}\p{Join_Control}])", r"[\p{P}\p{S}]"
_DIGITS = regex.compile(r"\d+")
_SOFT_HYPHEN = "\u00ad"


@dataclass(frozen=True)
class _Tokeniser:
    settings: TokenSettings
    inner_marks: str  # those that are letters between two others
    pieces: Pieces

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        run, letter = (RUN, rf"[\w--{UNSPACED}]") if self.pieces.syllables else ("(?!)", r"\w")
        inner = regex.escape(self.inner_marks)
        more = rf"(?:(?<=[\p{{L}}\p{{M}}])[{inner}](?=\p{{L}}){letter}+)*" if inner else ""
        return regex.compile(rf"({run})|({_WORD}{letter}+{more}|{_MARK})", regex.V1)

    def split(self, text: str) -> list[str]:
        if self.settings.fold_digits:
            text = _DIGITS.sub("0", text)
        if self.settings.pretokenised:
            return text.split()
        tokens: list[str] = []
        for run, other in self._pattern.findall(text.replace(_SOFT_HYPHEN, "")):
            tokens += self.pieces.split(run) if run else [other]
        return tokens


def tokenise(
    text: str, settings: TokenSettings, lowercase: bool = True, language: str = ""
) -> list[str]:
    """Split a query into words and punctuation marks, or pretokenised text at its spaces."""
    plain = normalise_word(unescaped(text), lowercase, language)
    return _Tokeniser(settings, inner_marks="", pieces=NO_PIECES).split(plain)


def encode_corpus(
    language: str, documents: Documents, settings: TokenSettings, lowercase: bool = True
) -> EncodedCorpus:
    """Tokenise (name, lines) documents into word ids.

    An apostrophe stays inside its word where the text uses it as a letter throughout, and a script
    without spaces is cut into the pieces that the text gives.
    """
    chunks = Chunks.read(documents)
    distinct = [normalise_word(chunk, lowercase, language) for chunk in chunks.distinct]
    learned, counts = ([], []) if settings.pretokenised else (distinct, chunks.counts)
    letters = [mark for mark in learn_marks(learned, counts).letters if mark != "-"]
    tokeniser = _Tokeniser(
        settings,
        inner_marks="".join(MARKS[mark] for mark in letters),
        pieces=learn_pieces(learned, counts),
    )
    spelt: dict[str, str] = {}  # a word is one, whichever apostrophe it was typed with

    def split(chunk: str) -> list[str]:
        tokens = tokeniser.split(chunk)
        return [spelt.setdefault(with_plain_marks(t), t) for t in tokens] if letters else tokens

    unordered, ids, line_offsets = chunks.expand(map(split, distinct))
    if not unordered:
        raise InputError(f"the text of {language} is empty")
    words, word_counts, ranks = in_frequency_order(unordered, ids)
    return EncodedCorpus(
        language=language,
        words=words,
        counts=word_counts,
        ids=ranks[ids],
        line_offsets=line_offsets,
        document_offsets=chunks.document_offsets,
        document_names=chunks.document_names,
    )
